"""The shape of a sweep: what each variant changes, and which variants form lines and grids."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations, pairwise
from typing import Any, NamedTuple

from simulator.analysis.evidence.measurements import VariantGroup
from simulator.analysis.runs import Runs
from simulator.config.keys import axis_keys
from simulator.records.labels import is_named, value_labels
from simulator.records.manifest import RuleEntry, VariantEntry
from simulator.typed_values import as_toml
from simulator.words import capital

PLAYERS = "rules.players"
HANDICAP = "rules.handicap"
_SMARTIES = "rules.smarties"

_KEY_TITLES = {
    HANDICAP: "head start",
    "rules.hand_size": "tiles in hand",
    "rules.unplayed_tiles": "tiles left unplayed",
    "rules.min_contacts": "edges that a tile must touch",
    "rules.stack_min_tiles": "tiles that a stack must rest on",
}

_MAX_KEYS = 6
_MAX_GRIDS = 3
#: The share of a grid's cells that must hold a variant.
_MIN_GRID_FILL = 0.7

#: Some of the variants of each group.
Selection = list[tuple[VariantGroup, list[VariantEntry]]]


class Scale(NamedTuple):
    """Where some variants lie along one key: at numbers, or at labels."""

    title: str
    positions: Mapping[int, float | str]  # by variant, in the order of the axis


class SweepShape:
    """Sorts a sweep's variants into lines along one key, grids over two, and single changes."""

    def __init__(self, runs: Runs, groups: Sequence[VariantGroup], base: VariantEntry) -> None:
        entries = [entry for group in groups for entry in group.entries]
        keys = swept_keys(entries)
        # An axis of the config's grid has several keys if they move together.
        axes = [axis_keys(axis) for sweep in runs.configured("sweep") for axis in sweep]

        #: By key, the variants that differ in that key alone. The longest lines come first.
        self.lines = _find_lines(groups, keys, {key for axis in axes for key in axis})
        #: By pair of keys, the variants that differ in those two alone.
        self.grids = _find_grids(entries, keys, base)

        linked = {key for axis in axes if len(axis) > 1 for key in axis}
        on_lines = {e.variant for line in self.lines.values() for _, some in line for e in some}

        def is_single(entry: VariantEntry, group: VariantGroup) -> bool:
            if is_named(entry):
                return True
            changed = changes(entry, group.base)
            if len(changed) == 1 and changed.keys().isdisjoint(self.lines):
                return True
            return entry.variant not in on_lines and not linked.isdisjoint(changed)

        singles = ((g, [entry for entry in g.others if is_single(entry, g)]) for g in groups)
        #: The named variants, and the changes along one axis that lie on no line.
        self.singles: Selection = [(group, some) for group, some in singles if some]


def swept_keys(entries: Sequence[VariantEntry]) -> list[str]:
    return list(dict.fromkeys(key for entry in entries for key in entry.swept))


def short_key(key: str) -> str:
    """Shorten `rules.smarties` to `smarties`."""
    return key.partition(".")[2] or key


def bot_of_key(key: str) -> str:
    """Return the bot whose parameter this key sets, or "" for a rule."""
    return short_key(key).rpartition(".")[0] if key.startswith("bots.") else ""


def changes(
    entry: VariantEntry, base: VariantEntry, ignoring: Collection[str] = ()
) -> dict[str, Any]:
    """Return the swept values in which a variant differs from the base."""
    return {
        key: value
        for key, value in entry.swept.items()
        if key not in ignoring and _comparable(entry, key) != _comparable(base, key)
    }


def changed_bots(entry: VariantEntry, base: VariantEntry) -> set[str]:
    """Return the bots whose parameters a variant changes, and "" if it changes a rule."""
    return {bot_of_key(key) for key in changes(entry, base)}


def key_title(key: str) -> str:
    """Return what a chart calls a swept key, such as `tiles in hand`."""
    match key.split("."):
        case ["rules", "deck", face]:
            return f"copies of tile {face}"
        case ["rules", "house_rules", rule]:
            return f"the rule “{rule.replace('_', ' ')}”"
        case ["house_rules", *rule, parameter]:
            return f"{parameter} in the rule “{'.'.join(rule).replace('_', ' ')}”"
        case ["bots", *bot, parameter]:
            return f"{'.'.join(bot)}'s {parameter}"
    return _KEY_TITLES.get(key, short_key(key).replace("_", " "))


def scale_along(
    entries: Sequence[VariantEntry], key: str, house_rules: Mapping[str, RuleEntry] = {}
) -> Scale:
    """Place the variants on an axis for this key."""
    values = _values(entries, key)
    if all(type(value) in (int, float) for value in values.values()):
        return Scale(
            capital(key_title(key)) + ", in all" * (key == _SMARTIES), _sorted_by_value(values)
        )
    if key == HANDICAP and all(len(set(value[1:])) == 1 for value in values.values()):
        head_starts = {variant: value[0] - value[1] for variant, value in values.items()}
        if len(set(head_starts.values())) == len(set(map(tuple, values.values()))):
            return Scale("Head start of the first seat, in points", _sorted_by_value(head_starts))
    if all(isinstance(value, list) for value in values.values()):
        values = dict(sorted(values.items(), key=lambda item: _numbers_in(item[1])))
    if key == HANDICAP:
        by_seat = {variant: "/".join(map(str, value)) for variant, value in values.items()}
        return Scale("Head start by seat, in points", by_seat)
    if key == _SMARTIES:
        return Scale("Smarties by seat", {v: "/".join(map(str, n)) for v, n in values.items()})
    # Each value's first variant stands for it, since two values may have the same words.
    by_number = {entry.variant: entry for entry in entries}
    firsts = {as_toml(value): by_number[variant] for variant, value in reversed(values.items())}
    words = dict(zip(firsts, value_labels([*firsts.values()], key, house_rules), strict=True))
    return Scale(capital(key_title(key)), {v: words[as_toml(value)] for v, value in values.items()})


def _find_lines(
    groups: Sequence[VariantGroup], keys: Sequence[str], grid_keys: Collection[str]
) -> dict[str, Selection]:
    lines: dict[str, Selection] = defaultdict(list)
    for key in (key for key in keys if key != PLAYERS):
        min_points = 2 if key in grid_keys else 3
        for group in sorted(groups, key=lambda group: group.players):
            entries = _largest_slice(group.entries, [key], group.base)
            if len(entries) >= min_points and _is_ordered(entries, key):
                lines[key].append((group, entries))
    longest_first = sorted(lines, key=lambda key: -len(lines[key][0][1]))
    return {key: lines[key] for key in longest_first[:_MAX_KEYS]}


def _find_grids(
    entries: Sequence[VariantEntry], keys: Sequence[str], base: VariantEntry
) -> dict[tuple[str, str], list[VariantEntry]]:
    grids = {}
    for pair in combinations(sorted(keys[:_MAX_KEYS], key=lambda key: key == PLAYERS), 2):
        cells = _largest_slice(entries, pair, base)
        columns, rows = (len(set(scale_along(cells, key).positions.values())) for key in pair)
        # Two lines that cross are not a grid.
        if cells and len(cells) >= max(columns + rows, _MIN_GRID_FILL * columns * rows):
            grids[pair] = cells
    # Lines are already drawn for each number of players, so that key is the last resort.
    pairs = [pair for pair in grids if PLAYERS not in pair] or list(grids)
    return {pair: grids[pair] for pair in pairs[:_MAX_GRIDS]}


def _largest_slice(
    entries: Sequence[VariantEntry], keys: Sequence[str], base: VariantEntry
) -> list[VariantEntry]:
    """Find the most variants that differ only in these keys. Ties go to those nearest `base`."""
    fixed_keys = [key for key in swept_keys(entries) if key not in keys]
    slices: dict[tuple[str, ...], dict[tuple[str, ...], VariantEntry]] = defaultdict(dict)
    for entry in entries:
        if all(entry.swept.get(key) is not None for key in keys):
            position = tuple(_comparable(entry, key) for key in keys)
            slices[tuple(_comparable(entry, key) for key in fixed_keys)].setdefault(position, entry)
    return min(
        (list(found.values()) for found in slices.values()),
        key=lambda found: (-len(found), len(changes(found[0], base, ignoring=keys))),
        default=[],
    )


def _is_ordered(entries: Sequence[VariantEntry], key: str) -> bool:
    """Tell whether a line may join the key's values: numbers, or lists that rise everywhere."""
    if not any(isinstance(at, str) for at in scale_along(entries, key).positions.values()):
        return True
    values = list(_values(entries, key).values())
    if key == "rules.turn_order" or not all(map(_is_list_of_numbers, values)):
        return False
    return all(
        len(lower) == len(higher) and all(a <= b for a, b in zip(lower, higher, strict=True))
        for lower, higher in pairwise(sorted(values))
    )


def _values(entries: Sequence[VariantEntry], key: str) -> dict[int, Any]:
    """Return the key's value by variant. If any gives smarties by seat, all are given by seat."""
    if key == _SMARTIES and any(isinstance(entry.swept[key], list) for entry in entries):
        return {entry.variant: entry.rules["smarties"] for entry in entries}
    return {entry.variant: entry.swept[key] for entry in entries}


def _comparable(entry: VariantEntry, key: str) -> str:
    """Write a swept value so that values that mean the same are equal."""
    value = entry.swept.get(key)
    if key == _SMARTIES and isinstance(value, list) and len(set(value)) == 1:
        value = sum(value)  # [6, 6] is the same as a total of 12
    if value is None or (key == HANDICAP and not any(value)):  # so are [0, 0] and [0, 0, 0]
        return ""
    return as_toml(value)


def _is_list_of_numbers(value: Any) -> bool:
    return isinstance(value, list) and all(type(item) in (int, float) for item in value)


def _numbers_in(items: list[Any]) -> list[float]:
    return [item for item in items if isinstance(item, int | float)]


def _sorted_by_value(positions: Mapping[int, float]) -> dict[int, float]:
    return dict(sorted(positions.items(), key=lambda item: item[1]))
