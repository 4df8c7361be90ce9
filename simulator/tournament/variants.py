"""The variants of a config, with their bots loaded."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from simulator.bots.bot import Bot
from simulator.bots.copies import restore_rule_files, restore_sources
from simulator.bots.entering import make_bots, with_parameters
from simulator.bots.objects import from_object
from simulator.config import house_rules
from simulator.config.house_rules import RuleFinder
from simulator.config.keys import keys_of
from simulator.config.model import MAX_VARIANTS, Config
from simulator.config.variants import BASE, Changes, bot_named, changed_rules
from simulator.errors import BadInputError
from simulator.game.faces import tile_of
from simulator.game.rules import Rules
from simulator.records.parts import BOTS
from simulator.typed_values import as_toml, as_word


@dataclass(frozen=True)
class Variant:
    number: int
    name: str
    rules: Rules
    bots: tuple[Bot, ...]
    #: Its value for every key that any variant changes, as a config would give it.
    swept: dict[str, Any]
    #: What was odd in how its deck was written.
    deck_remarks: Sequence[str] = ()


def pack_objects(config: Config) -> Config:
    """The config with each function or class among its bots packed into files, and named."""
    bots, sources = list(config.bots), dict(config.sources)
    for position, bot in config.objects.items():
        bots[position], source = from_object(bot)
        sources[source.target] = source
    return config.model_copy(update={"bots": bots, "objects": {}, "sources": sources})


def resolve_variants(
    config: Config,
    *,
    base_only: bool = False,
    copies: Path | None = None,
    notify: Callable[[str], None] | None = None,
) -> list[Variant]:
    """The base, the grid and the named variants, in that order. Equal ones are one variant.

    `copies` is a run's folder, whose bots and house rules then stand in for the originals.
    """
    if base_only:
        config = config.model_copy(update={"sweep": {}, "variants": {}})
    _check_size(config)
    sources = config.sources | (restore_sources(copies / BOTS) if copies else {})
    finder = RuleFinder(restore_rule_files(copies) if copies else {})
    bots = _Bots(make_bots(config.bots, sources, config.folder))
    bots = _Bots(bots.changed(bots.spelt(config.parameters.items())))
    sweep = _axes(config.sweep, bots)
    named = {name: bots.spelt(changes.items()) for name, changes in config.variants.items()}
    firsts = (steps[0] for steps in sweep)
    keys = list(dict.fromkeys(key for changes in (*firsts, *named.values()) for key in changes))

    variants: dict[object, Variant] = {}
    for name, changes, is_named in _wanted(sweep, named):
        try:
            settings = changed_rules(config.rules, changes)
            rules = finder.rules(settings, {**config.parameters, **changes})
            players = bots.changed(changes)
        except BadInputError as error:
            if not changes:
                raise
            raise BadInputError(f"variant {name!r} is impossible: {error}") from None
        same = (rules, *(bot.identity for bot in players))
        if (first := variants.get(same)) is None:
            swept = {key: _value(key, settings, rules, players) for key in keys}
            remarks = config.deck_remarks.get(rules.deck, ())
            variants[same] = Variant(len(variants), name, rules, players, swept, remarks)
        elif is_named and first.number and first.name not in named:
            variants[same] = replace(first, name=name)  # the user's name for it is the better
        elif is_named and notify:
            notify(f"Variant {name!r} is the same as {first.name!r}, and is played as that.")
    finder.check_used([*config.parameters, *keys])
    names = Counter(variant.name for variant in variants.values())
    for key, variant in variants.items():  # two files of one name, in different folders
        digests = " ".join(filter(None, (rule.digest for rule in variant.rules.house_rules)))
        if names[variant.name] > 1 and digests and variant.name not in named:
            variants[key] = replace(variant, name=f"{variant.name} ({digests})")
    for name, count in Counter(variant.name for variant in variants.values()).items():
        if count > 1:
            raise BadInputError(f"two variants are named {name!r}; rename [variants.{name}]")
    return list(variants.values())


def _check_size(config: Config) -> None:
    grid = math.prod(map(len, config.sweep.values())) if config.sweep else 0
    if (count := grid + len(config.variants)) > MAX_VARIANTS:
        raise BadInputError(
            f"the sweep has {count:,} variants, and the most is {MAX_VARIANTS:,}; "
            "use fewer axes or larger steps"
        )


def _axes(sweep: Mapping[str, list[Any]], bots: "_Bots") -> list[list[Changes]]:
    """For each axis, the changes that each of its steps makes."""
    bots.spelt((key, None) for axis in sweep for key in keys_of(axis))  # no key is on two axes
    return [
        [bots.spelt(zip(keys, step if keys[1:] else [step], strict=True)) for step in steps]
        for keys, steps in zip(map(keys_of, sweep), sweep.values(), strict=True)
    ]


def _wanted(
    sweep: list[list[Changes]], named: Mapping[str, Changes]
) -> Iterator[tuple[str, Changes, bool]]:
    yield BASE, {}, False
    for steps in product(*sweep):
        changes = {key: value for step in steps for key, value in step.items()}
        labels = (f"{key.partition('.')[2]}={_label(key, value)}" for key, value in changes.items())
        yield " ".join(labels), changes, False
    for name, own_changes in named.items():
        yield name, own_changes, True


def _label(key: str, value: Any) -> str:
    if key == house_rules.LIST:
        return house_rules.label_of(value)
    return value if isinstance(value, str) and value.startswith("{") else as_word(value)


def _value(key: str, settings: Mapping[str, Any], rules: Rules, bots: Sequence[Bot]) -> Any:
    if key.startswith("bots."):
        name, parameter = _bot_key(key)
        return next(bot for bot in bots if bot.name == name).value(parameter)
    if key.startswith(house_rules.PREFIX):
        return house_rules.value_in(rules, key)
    rule, _, face = key.removeprefix("rules.").partition(".")
    if face:
        return sum(tile_of(tile) == tile_of(face) for tile in rules.tiles)
    if rule == "smarties":  # a total stays a total, which a chart can put on an axis
        return settings.get(rule, Rules.smarties)
    return rules.settings()[rule]


def _bot_key(key: str) -> tuple[str, str]:
    name, _, parameter = key.removeprefix("bots.").rpartition(".")
    return name, parameter


class _Bots:
    """The base variant's bots, and what changes of their parameters make of them."""

    def __init__(self, bots: Sequence[Bot]) -> None:
        self._bots = {bot.name: bot for bot in bots}
        self._changed: dict[str, Bot] = {}

    def spelt(self, changes: Iterable[tuple[str, Any]]) -> dict[str, Any]:
        """The changes, with bots and parameters under their own names."""
        spelt: dict[str, Any] = {}
        for key, value in changes:
            if key.startswith("bots."):
                name, parameter = _bot_key(key)
                bot = self._bots[bot_named(key, name, self._bots)]
                key = f"bots.{bot.name}.{bot.description.parameter_name(parameter)}"
            if key in spelt:
                raise BadInputError(f"{key} is given twice")
            spelt[key] = value
        return spelt

    def changed(self, changes: Changes) -> tuple[Bot, ...]:
        wanted: dict[str, dict[str, Any]] = {}
        for key, value in changes.items():
            if key.startswith("bots."):
                name, parameter = _bot_key(key)
                wanted.setdefault(name, {})[parameter] = value
        bots = dict(self._bots)
        for name, parameters in wanted.items():
            if (known := as_toml([name, parameters])) not in self._changed:
                self._changed[known] = with_parameters(bots[name], parameters)
            bots[name] = self._changed[known]
        return tuple(bots.values())
