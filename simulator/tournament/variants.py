"""Loads a config's bots, and attaches them to its variants."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

from simulator.bots.bot import Bot
from simulator.bots.find.objects import from_object
from simulator.bots.make import make_bots, with_parameters
from simulator.bots.source import BotSource
from simulator.config.keys import BOT_PREFIX, split_parameter_key
from simulator.config.model import MAX_VARIANTS, Config
from simulator.config.variants import (
    Changes,
    Point,
    SpecMaker,
    VariantSpec,
    check_parameters_in_force,
    find_bot_name,
    impossible_variant,
    merge_equal_variants,
    unique_changes,
)
from simulator.errors import BadInputError
from simulator.game.rule_files import RuleFile
from simulator.game.rules import Rules
from simulator.records.variants import rules_table
from simulator.tournament.conditions import Condition
from simulator.tournament.grid import Grid
from simulator.typed_values import as_toml


@dataclass(frozen=True)
class Variant:
    """One set of rules with the bots that play it."""

    number: int
    name: str
    rules: Rules
    bots: tuple[Bot, ...]
    #: Its value for every key that any variant changes, as a config would give it.
    swept: dict[str, Any]
    #: Remarks on how its deck was written, such as on a tile that was entered twice.
    deck_remarks: Sequence[str] = ()
    #: Its point of the grid, if a search proposed it.
    steps: Point | None = None

    @property
    def identity(self) -> Hashable:
        """This is equal for variants that play the same games."""
        return self.rules, *(bot.identity for bot in self.bots)


def pack_objects(config: Config) -> Config:
    """Turn each bot that was given as a function or a class into files, and name it in `bots`."""
    bots, sources = list(config.bots), dict(config.origin.bot_sources)
    for position, bot in config.origin.bot_objects.items():
        bots[position], source = from_object(bot)
        sources[source.target] = source
    origin = replace(config.origin, bot_objects={}, bot_sources=sources)
    return config.model_copy(update={"bots": bots}).with_origin(origin)


def resolve_variants(
    config: Config,
    *,
    base_only: bool = False,
    bot_copies: Mapping[str, BotSource] = {},
    rule_copies: Mapping[str, RuleFile] = {},
    notify: Callable[[str], None] | None = None,
) -> list[Variant]:
    """Return the distinct variants of a config, with their bots loaded.

    All the rules are checked before any bot is loaded. The copies, which are by target or path,
    are used in place of the originals.
    """
    if base_only:
        config = config.model_copy(update={"sweep": {}, "require": [], "variants": {}})
    maker = SpecMaker(config, rule_copies)
    grid = Grid(maker)
    if (count := grid.size + len(config.variants)) > MAX_VARIANTS:
        raise BadInputError(
            f"the sweep has {count:,} variants{' that meet require' * bool(config.require)}, and "
            f"the most is {MAX_VARIANTS:,}; use fewer axes or larger steps, narrow it with "
            "require, or search it with `tune --trials N`"
        )
    specs = maker.specs(grid.points())
    if not config.require:  # which may rightly leave out every variant that has some house rule
        check_parameters_in_force(config, specs)
    return load_bots(config, bot_copies).variants(specs, config, notify)


def meeting_require(config: Config, variants: Sequence[Variant]) -> list[Variant]:
    """Return those that meet the config's conditions. The base and named variants need not."""
    if not config.require:
        return list(variants)
    maker = SpecMaker(config)
    # The conditions know a bot's parameter by the config's spelling. The axes' keys come first.
    swept = [dict(zip(maker.axis_of, each.swept.values(), strict=False)) for each in variants]
    table = rules_table([variant.rules for variant in variants], swept)
    met = (Condition(text, maker).met_in(table) for text in config.require)
    return list(compress(variants, map(all, zip(*met, strict=True))))


class BaseBots:
    """The base variant's bots, from which those of the other variants are made."""

    def __init__(self, bots: Sequence[Bot]) -> None:
        self._bots = {bot.name: bot for bot in bots}
        self._cache: dict[str, Bot] = {}  # by a bot's name and its changed parameters

    def standard_key(self, key: str) -> str:
        """Return a key with the bot's own spelling of its name and of its parameter."""
        if not key.startswith(BOT_PREFIX):
            return key
        name, parameter = split_parameter_key(key)
        bot = self._bots[find_bot_name(key, name, self._bots)]
        return f"{BOT_PREFIX}{bot.name}.{bot.description.parameter_name(parameter)}"

    def variants(
        self,
        specs: Sequence[VariantSpec],
        config: Config,
        notify: Callable[[str], None] | None = None,
    ) -> list[Variant]:
        """Return the distinct variants among these, with their bots."""
        standard_keys = {key: self.standard_key(key) for key in specs[0].swept}
        if any(key != standard for key, standard in standard_keys.items()):
            specs = [spec.with_keys(standard_keys) for spec in specs]
        bots = [self._for_variant(spec) for spec in specs]
        identities = [tuple(bot.identity for bot in each) for each in bots]
        variants: list[Variant] = []
        for index, name in merge_equal_variants(specs, identities, notify).items():
            rules, swept = specs[index].rules, _with_bot_values(specs[index].swept, bots[index])
            remarks = config.origin.deck_remarks.get(rules.deck, ())
            variants.append(Variant(len(variants), name, rules, bots[index], swept, remarks))
        return variants

    def _for_variant(self, spec: VariantSpec) -> tuple[Bot, ...]:
        try:
            return self.with_changes(spec.changes)
        except BadInputError as error:
            raise impossible_variant(spec.name, error) from None

    def with_changes(self, changes: Changes) -> tuple[Bot, ...]:
        """Return the bots with the changes applied. The keys must be standard ones."""
        by_bot: dict[str, dict[str, Any]] = {}
        for key, value in changes.items():
            if key.startswith(BOT_PREFIX):
                name, parameter = split_parameter_key(key)
                by_bot.setdefault(name, {})[parameter] = value
        bots = dict(self._bots)
        for name, parameters in by_bot.items():
            if (cache_key := as_toml([name, parameters])) not in self._cache:
                self._cache[cache_key] = with_parameters(bots[name], parameters)
            bots[name] = self._cache[cache_key]
        return tuple(bots.values())


def load_bots(config: Config, copies: Mapping[str, BotSource] = {}) -> BaseBots:
    """Load the bots, and apply the changes to their parameters that hold in every variant."""
    sources = {**config.origin.bot_sources, **copies}
    bots = BaseBots(make_bots(config.bots, sources, config.origin.folder))
    changes = ((bots.standard_key(key), value) for key, value in config.parameters.items())
    return BaseBots(bots.with_changes(unique_changes(changes)))


def _with_bot_values(swept: Changes, bots: Sequence[Bot]) -> dict[str, Any]:
    """Fill in the values of the swept parameters of bots."""
    values, by_name = dict(swept), {bot.name: bot for bot in bots}
    for key in swept:
        if key.startswith(BOT_PREFIX):
            name, parameter = split_parameter_key(key)
            values[key] = by_name[name].value(parameter)
    return values
