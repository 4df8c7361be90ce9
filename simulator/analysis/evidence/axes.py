"""The shape of a sweep, read from its variants: what each changes, and which lie along an axis."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from simulator.records.manifest import VariantEntry
from simulator.typed_values import as_toml

PLAYERS = "rules.players"
HANDICAP = "rules.handicap"
HOUSE_RULES = "rules.house_rules"
SMARTIES = "rules.smarties"


class Scale(NamedTuple):
    """Where some variants lie along one key: at numbers, or at labels in order."""

    title: str
    places: dict[int, float | str]  # by variant, in order


def swept_keys(entries: Sequence[VariantEntry]) -> list[str]:
    return list(dict.fromkeys(key for entry in entries for key in entry.swept))


def short(key: str) -> str:
    """`rules.smarties` as `smarties`."""
    return key.partition(".")[2] or key


def bot_of(key: str) -> str:
    """The bot whose parameter this is; empty for a rule."""
    return short(key).rpartition(".")[0] if key.startswith("bots.") else ""


def changes(entry: VariantEntry, base: VariantEntry) -> dict[str, Any]:
    return {k: value for k, value in entry.swept.items() if _plain(entry, k) != _plain(base, k)}


def spelt(changed: dict[str, Any]) -> str:
    pairs = ((key, value) for key, value in changed.items() if value is not None)
    return ", ".join(f"{short(key)} = {_text(key, value, as_toml(value))}" for key, value in pairs)


def is_named(entry: VariantEntry) -> bool:
    """Whether the user named it. The grid's own names only repeat the swept values."""
    return not entry.name.startswith(tuple(f"{short(key)}=" for key in entry.swept))


def label(entry: VariantEntry, base: VariantEntry) -> str:
    return entry.name if is_named(entry) else spelt(changes(entry, base)) or entry.name


def slice_along(
    entries: Sequence[VariantEntry], keys: Sequence[str], base: VariantEntry
) -> list[VariantEntry]:
    """The most variants that differ in these keys alone; of equally many, those nearest `base`."""
    held = [key for key in swept_keys(entries) if key not in keys]
    slices: dict[tuple[str, ...], dict[tuple[str, ...], VariantEntry]] = defaultdict(dict)
    for entry in entries:
        if all(entry.swept.get(key) is not None for key in keys):
            place = tuple(_plain(entry, key) for key in keys)
            slices[tuple(_plain(entry, key) for key in held)].setdefault(place, entry)
    return min(
        (list(found.values()) for found in slices.values()),
        key=lambda found: (-len(found), len(changes(found[0], base).keys() - set(keys))),
        default=[],
    )


def is_ordered(entries: Sequence[VariantEntry], key: str) -> bool:
    """Whether a line may join the key's values: numbers, or lists that rise in every place."""
    if not any(isinstance(place, str) for place in scale_of(entries, key).places.values()):
        return True
    values = list(_values(entries, key).values())
    if key == "rules.turn_order" or not all(map(_is_numbers, values)):
        return False
    return all(
        len(lower) == len(higher) and all(a <= b for a, b in zip(lower, higher, strict=True))
        for lower, higher in pairwise(sorted(values))
    )


def scale_of(entries: Sequence[VariantEntry], key: str) -> Scale:
    values = _values(entries, key)
    if all(type(value) in (int, float) for value in values.values()):
        return Scale(short(key), _in_order(values))
    if key == HANDICAP and all(len(set(value[1:])) == 1 for value in values.values()):
        ahead = {variant: value[0] - value[1] for variant, value in values.items()}
        if len(set(ahead.values())) == len(set(map(tuple, values.values()))):
            return Scale("Head start of the first seat, in points", _in_order(ahead))
    if all(isinstance(value, list) for value in values.values()):
        values = dict(sorted(values.items(), key=lambda item: _list_order(item[1])))
    if key == HANDICAP:
        by_seat = {v: "/".join(map(str, value)) for v, value in values.items()}
        return Scale("Head start by seat, in points", {**by_seat})
    texts = {
        v: _text(key, value, value if type(value) is str else as_toml(value))
        for v, value in values.items()
    }
    return Scale(short(key), {**texts})


def _values(entries: Sequence[VariantEntry], key: str) -> dict[int, Any]:
    """By variant. Beside smarties by seat, a total is shared out too."""
    if key == SMARTIES and any(isinstance(entry.swept[key], list) for entry in entries):
        return {entry.variant: entry.rules["smarties"] for entry in entries}
    return {entry.variant: entry.swept[key] for entry in entries}


def _is_numbers(value: Any) -> bool:
    return isinstance(value, list) and all(type(item) in (int, float) for item in value)


def _text(key: str, value: Any, usual: str) -> str:
    return (" + ".join(value) or "none") if key == HOUSE_RULES else usual


def _in_order(places: dict[int, Any]) -> dict[int, float | str]:
    return dict(sorted(places.items(), key=lambda item: item[1]))


def _list_order(items: list[Any]) -> list[float]:
    return [item for item in items if isinstance(item, int | float)]


def _plain(entry: VariantEntry, key: str) -> str:
    """A value in a form that compares. Zeros are no handicap, for any number of sides."""
    value = entry.swept.get(key)
    if key == SMARTIES and isinstance(value, list) and len(set(value)) == 1:
        value = sum(value)  # the total that is shared out so
    return "" if value is None or (key == HANDICAP and not any(value)) else as_toml(value)
