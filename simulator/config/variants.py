"""Expands a config into its variants: their names, their changes and their checked rules.

Changes to bots' parameters are only passed on. `tournament.variants` applies them to the bots.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, Self

from simulator.config.keys import (
    FACE_PREFIX,
    HOUSE_RULE_PREFIX,
    RULE_PREFIX,
    SWITCH_PREFIX,
    axis_keys,
    split_parameter_key,
    switch_key,
)
from simulator.config.model import Config
from simulator.errors import BadInputError, unknown
from simulator.game.decks import deck_text, tiles_of
from simulator.game.faces import rotations, tile_of
from simulator.game.house_rules import HouseRule
from simulator.game.rule_files import RuleFile
from simulator.game.rules import Rules
from simulator.specs import RuleSpec
from simulator.typed_values import as_label

BASE = "base"

#: Values by key, such as `{"rules.players": 3, "bots.thrifty.price": 4}`.
Changes = Mapping[str, Any]
#: A point of the grid: the number of its step on each axis.
Point = tuple[int, ...]


@dataclass(frozen=True)
class VariantSpec:
    """A variant as the config describes it, without its bots."""

    given_name: str | None  # NAME, if it comes from [variants.NAME]
    changes: Changes  # from the base variant
    rules: Rules
    #: Its value for every key that any variant changes. It is None for a bot's parameter, and
    #: for that of a house rule that is not in force.
    swept: Changes

    @property
    def name(self) -> str:
        return self.given_name or default_name(self.changes)

    def with_keys(self, new_keys: Mapping[str, str]) -> Self:
        """Return the variant with every key replaced by its entry in `new_keys`."""
        changes = unique_changes((new_keys[key], value) for key, value in self.changes.items())
        swept = {new_keys[key]: value for key, value in self.swept.items()}
        return replace(self, changes=changes, swept=swept)


class SpecMaker:
    """Makes any one variant of a config. Each house rule's file is read only once.

    A house rule whose path is in `copies` is taken from there, and not read.
    """

    def __init__(self, config: Config, copies: Mapping[str, RuleFile] = {}) -> None:
        self.config = config
        #: For each axis of the grid, the changes of each step.
        self.axes = [_axis_steps(axis, steps) for axis, steps in config.sweep.items()]
        #: The number of the axis that changes each key.
        self.axis_of = unique_changes(
            (key, number) for number, axis in enumerate(config.sweep) for key in axis_keys(axis)
        )
        named = (key for changes in config.variants.values() for key in changes)
        self.swept_keys = list(dict.fromkeys([*self.axis_of, *named]))
        self._find_rule = cache(partial(HouseRule.find, copies=copies))

    def changes_at(self, point: Point) -> Changes:
        steps = (axis[step] for axis, step in zip(self.axes, point, strict=True))
        return {key: value for step in steps for key, value in step.items()}

    def spec(self, changes: Changes, given_name: str | None = None) -> VariantSpec:
        """Return the base with these changes. Raises BadInputError if that is impossible."""
        config = self.config
        try:
            settings = changed_rules(config.rules, changes)
            rules = _variant_rules(settings, {**config.parameters, **changes}, self._find_rule)
        except BadInputError as error:
            if not changes:
                raise
            raise impossible_variant(given_name or default_name(changes), error) from None
        return VariantSpec(
            given_name, changes, rules, _swept_values(self.swept_keys, settings, rules)
        )

    def specs(self, points: Iterable[Point]) -> list[VariantSpec]:
        """Return the base, these points of the grid and the named variants. Some may be equal."""
        grid = [self.spec(self.changes_at(point)) for point in points]
        named = [self.spec(changes, name) for name, changes in self.config.variants.items()]
        return [self.spec({}), *grid, *named]

    def part(self, names: Collection[str], changes: Changes) -> VariantSpec:
        """Return a variant that has only these settings, and no other that could rule it out."""
        settings = changed_rules(self.config.rules, changes)
        own = {"hand_size": 1} | {name: settings[name] for name in names if name in settings}
        rules = _variant_rules(own, {**self.config.parameters, **changes}, self._find_rule)
        return VariantSpec(None, changes, rules, _swept_values(list(changes), own, rules))

    def house_rules(self) -> list[HouseRule]:
        """Return every house rule that some variant may have.

        Raises BadInputError for a parameter's value that no rule of its name would take.
        """
        config = self.config
        steps = [{}, *(step for axis in self.axes for step in axis), *config.variants.values()]
        listed = (changed_rules(config.rules, step).get("house_rules", ()) for step in steps)
        rules = [self._find_rule(rule) for rule in dict.fromkeys(chain.from_iterable(listed))]
        for key, value in (pair for step in (config.parameters, *steps) for pair in step.items()):
            if key.startswith(HOUSE_RULE_PREFIX):
                name, parameter = split_parameter_key(key)
                if not (named := [rule for rule in rules if rule.name.lower() == name.lower()]):
                    raise _not_in_force(key, rules)
                named[0].with_parameters({parameter: value})
        return rules


def check_parameters_in_force(config: Config, specs: Sequence[VariantSpec]) -> None:
    """Refuse a parameter of a house rule that is in force in none of the variants that set it."""
    for key in [*config.parameters, *specs[0].swept]:
        if key.startswith(HOUSE_RULE_PREFIX):
            users = [spec for spec in specs if key in spec.changes or key in config.parameters]
            if all(_house_rule_index(key, spec.rules.house_rules) is None for spec in users):
                raise _not_in_force(key, (r for spec in users for r in spec.rules.house_rules))


def merge_equal_variants(
    specs: Sequence[VariantSpec],
    bot_identities: Sequence[Hashable],
    warn: Callable[[str], None] | None = None,
) -> dict[int, str]:
    """Keep the first of the variants that have the same rules and the same `bot_identities`.

    Return a unique name for each variant that is kept, by its index in `specs`.
    """
    firsts: dict[Hashable, int] = {}
    namers: dict[int, VariantSpec] = {}  # for each one that is kept, the spec whose name it takes
    for index, (spec, bots) in enumerate(zip(specs, bot_identities, strict=True)):
        first = firsts.setdefault((spec.rules, bots), index)
        namer = namers.setdefault(first, spec)
        if first == index or not spec.given_name:
            continue
        if namer.changes and not namer.given_name:  # the user's name is better than the grid's
            namers[first] = spec
        elif warn:
            warn(f"Variant {spec.name!r} is the same as {namer.name!r}, and is played as that.")
    return dict(zip(namers, _unique_names(list(namers.values())), strict=True))


def base_rules(config: Config, copies: Mapping[str, RuleFile] = {}) -> Rules:
    """Return the rules of the base variant. `copies` is as for `SpecMaker`."""
    return _variant_rules(config.rules, config.parameters, partial(HouseRule.find, copies=copies))


def build_rules(settings: Mapping[str, Any], house_rules: Sequence[HouseRule]) -> Rules:
    """Build rules with these house rules in place of those in the settings, which are not read."""
    return Rules.parse({**settings, "house_rules": house_rules})


def changed_rules(base: Mapping[str, Any], changes: Changes) -> dict[str, Any]:
    """Return the settings of `[rules]` with the changes to rules and to their members applied."""
    settings, faces, switches = dict(base), {}, {}
    for key, value in changes.items():
        match key.split("."):
            case ["rules", rule]:
                settings[rule] = value
            case ["rules", "deck", face]:
                faces[face] = value
            case ["rules", "house_rules", _]:
                switches[key] = value
    for key, on in switches.items():
        settings["house_rules"] = _switched(settings.get("house_rules", ()), key, on)
    if faces:
        settings["deck"] = _changed_deck(settings.get("deck", Rules.deck), faces)
    if "rules.players" in changes and settings.get("handicap") in ([0, 0], [0, 0, 0]):
        del settings["handicap"]  # zeros mean no handicap, for any number of sides
    return settings


def unique_changes(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Collect keys and values into a dict. A key that comes twice is a BadInputError."""
    changes = {}
    for key, value in pairs:
        if key in changes:
            raise BadInputError(f"{key} is given twice")
        changes[key] = value
    return changes


def impossible_variant(name: str, cause: BadInputError) -> BadInputError:
    return BadInputError(f"variant {name!r} is impossible: {cause}")


def find_bot_name(key: str, written: str, names: Collection[str]) -> str:
    """Return the name among `names` that the user means. Errors begin with `key`.

    The letter case may differ and the parameters may be left out, if only one bot then matches.
    """
    if written in names:
        return written
    matches = [n for n in names if written.lower() in (n.lower(), n.partition(":")[0].lower())]
    if len(matches) > 1:
        raise BadInputError(f"{key} could mean {' or '.join(matches)}; tell them apart by name=")
    if not matches:
        raise BadInputError(f"{key}: {unknown('bot', written, names)}")
    return matches[0]


def _variant_rules(
    settings: Mapping[str, Any], changes: Changes, find_rule: Callable[[str], HouseRule]
) -> Rules:
    """Build rules, applying the changes to the parameters of the house rules in force."""
    house_rules = list(map(find_rule, settings.get("house_rules", ())))
    for key, value in changes.items():
        if (index := _house_rule_index(key, house_rules)) is not None:
            _, parameter = split_parameter_key(key)
            house_rules[index] = house_rules[index].with_parameters({parameter: value})
    return build_rules(settings, house_rules)


def _not_in_force(key: str, in_force: Iterable[HouseRule]) -> BadInputError:
    name, _ = split_parameter_key(key)
    names = sorted({rule.name for rule in in_force})
    cause = unknown("house rule", name, names) if names else "none is in force"
    return BadInputError(f"{key}: {cause}; rules.house_rules lists those in force")


def _axis_steps(axis: str, steps: list[Any]) -> list[Changes]:
    keys = axis_keys(axis)
    return [dict(zip(keys, step if keys[1:] else [step], strict=True)) for step in steps]


def _switched(house_rules: Sequence[str], key: str, on: bool | str) -> list[str]:
    """Turn one house rule on or off. One that is on already keeps its parameters."""
    others = [rule for rule in house_rules if switch_key(rule) != key]
    if not on:
        return others
    own = [rule for rule in house_rules if on is True or RuleSpec.parse(rule).target == on]
    own = [rule for rule in own if rule not in others]
    return others + (own or [key.removeprefix(SWITCH_PREFIX) if on is True else on])


def _changed_deck(deck: str, faces: Mapping[str, Any]) -> str:
    """Set the copies of some tiles. A tile that the deck has keeps its rotation there."""
    if len({tile_of(face) for face in faces}) < len(faces):
        raise BadInputError(f"two of the faces {', '.join(faces)} are one tile, turned")
    copies = Counter(tiles_of(deck))
    listed_as = {tile_of(face): face for face in copies}
    for face, count in faces.items():
        copies[listed_as.get(tile_of(face), face)] = count
    return deck_text(copies)


def _house_rule_index(key: str, house_rules: Sequence[HouseRule]) -> int | None:
    """Return the index of the rule that a key names, or None if it names none that is in force."""
    if not key.startswith(HOUSE_RULE_PREFIX):
        return None
    name, _ = split_parameter_key(key)
    matches = [index for index, rule in enumerate(house_rules) if rule.name.lower() == name.lower()]
    if len(matches) > 1:
        raise BadInputError(f"{key} could mean either of two house rules of that name")
    return matches[0] if matches else None


def _swept_values(keys: list[str], settings: Mapping[str, Any], rules: Rules) -> dict[str, Any]:
    """Return a variant's value for each key, as a config would give it."""
    # A total of smarties stays a total, which a chart can put on an axis.
    by_rule = rules.settings() | {"smarties": settings.get("smarties", Rules.smarties)}
    values: dict[str, Any] = dict.fromkeys(keys)
    for key in keys:
        if (index := _house_rule_index(key, rules.house_rules)) is not None:
            rule, (_, parameter) = rules.house_rules[index], split_parameter_key(key)
            values[key] = dict(rule.parameters)[rule.parameter_name(parameter)]
        elif key.startswith(SWITCH_PREFIX):
            values[key] = key in map(switch_key, settings.get("house_rules", ()))
        elif key.startswith(FACE_PREFIX):
            faces = rotations(key.rpartition(".")[2])
            values[key] = sum(tile in faces for tile in rules.tiles)
        elif key.startswith(RULE_PREFIX):
            values[key] = by_rule[key.removeprefix(RULE_PREFIX)]
    return values


def default_name(changes: Changes) -> str:
    """Name a variant by its changes, as in `smarties=6 thrifty.price=4`."""
    labels = (f"{key.partition('.')[2]}={_label(key, value)}" for key, value in changes.items())
    return " ".join(labels) or BASE


def _label(key: str, value: Any) -> str:
    if key.startswith(SWITCH_PREFIX):
        return as_label(bool(value))
    if key == "rules.house_rules":  # without their folders, which a report must not give away
        specs = map(RuleSpec.parse, value)
        return "+".join(str(RuleSpec(Path(s.target).stem, s.parameters)) for s in specs) or "none"
    is_table = isinstance(value, str) and value.startswith("{")
    return value if is_table else as_label(value)


def _unique_names(specs: Sequence[VariantSpec]) -> list[str]:
    """Return the variants' names. Digests tell apart house rules whose files have the same name."""
    names = [spec.name for spec in specs]
    counts = Counter(names)
    given = {spec.given_name for spec in specs}
    for index, (name, spec) in enumerate(zip(names, specs, strict=True)):
        digests = [rule.digest for rule in spec.rules.house_rules if not rule.is_shipped]
        if counts[name] > 1 and digests and name not in given:
            names[index] = f"{name} ({' '.join(digests)})"
    for name, count in Counter(names).items():
        if count > 1:
            raise BadInputError(f"two variants are named {name!r}; rename [variants.{name}]")
    return names
