"""What people call a variant: its `label`, and its changes to the rules in words."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from simulator.game.decks import DECKS, tiles_of
from simulator.game.faces import tile_of
from simulator.game.house_rules import HouseRule
from simulator.game.rules import Rules
from simulator.records.manifest import RuleEntry, VariantEntry
from simulator.typed_values import as_label
from simulator.words import capital, counted, listed

#: The labels of the default rules, and of a base whose unusual rules all of its variants share.
TODAY, STARTING = "Today's rules", "Starting rules"
ORDINALS = ("first", "second", "third", "fourth")

_MAX_LABEL_LENGTH = 64
_MAX_SENTENCE_LENGTH = 600
#: A deck that differs from another in more tiles is described as a whole.
_MAX_TILES_NAMED = 3
_MAX_TILES_LISTED = 16

#: For each setting that is a choice, the words for each of its values.
_CHOICES: dict[str, dict[object, str]] = {
    "shared_smarties": {
        True: "partners pool their smarties",
        False: "partners keep their smarties",
    },
    "half_offsets": {True: "tiles may lie out of line", False: "tiles must lie in line"},
    "stacking": {True: "stacking allowed", False: "no stacking"},
    "securing": {True: "securing allowed", False: "no securing"},
    "trading": {True: "trading allowed", False: "no trading"},
    "stack_match": {
        "beside": "a stack matches a piece beside it",
        "beneath": "a stack matches a piece beneath it",
        "none": "a stack needs no match",
    },
    "stack_and_secure": {
        True: "a turn may both stack and secure",
        False: "no securing after a stack",
    },
    "neutral_scoring": {True: "neutral areas score", False: "neutral areas do not score"},
    "neutral_contacts": {
        "edges": "most edges win a neutral area",
        "pieces": "most pieces win a neutral area",
    },
    "neutral_ties": {
        "nobody": "nobody scores a tied neutral area",
        "both": "both score a tied neutral area",
    },
    "tie_break": {"none": "equal scores share the win", "next-area": "the next area breaks a tie"},
}
#: For each setting that is a count: its phrase, and what is counted.
_COUNTS = {
    "players": ("{}", "player"),
    "unplayed_tiles": ("{} left unplayed", "tile"),
    "hand_size": ("{} in hand", "tile"),
    "min_contacts": ("a tile must touch along {}", "edge"),
    "stack_min_tiles": ("a stack rests on {} or more", "tile"),
}


class Change(NamedTuple):
    """One way in which a variant differs from another."""

    key: str  # in a config, such as "rules.deck" or "bots.thrifty.price"
    brief: str  # for a label
    sentence: str

    @property
    def is_rule(self) -> bool:
        return self.key.startswith("rules.")


def variant_labels(
    entries: Sequence[VariantEntry], house_rules: Mapping[str, RuleEntry], base: int = 0
) -> list[str]:
    """Return a different label for each variant: the user's name for it, or what it changes.

    `house_rules` has each rule's entry, by its version.
    """
    # An entry that only adds bots to an earlier one is the same variant, and has that one's name.
    firsts = {entry.name: entry for entry in reversed(entries)}
    same = [firsts[entry.name] if entry.earlier_bots else entry for entry in entries]
    own = list({entry.variant: entry for entry in same}.values())
    rules = entries[base].rules
    varied = {name for entry in own for name in rules if entry.rules[name] != rules[name]}
    labels = [_label(e, entries[base], varied if own[1:] else None, house_rules) for e in own]
    by_number = dict(zip((e.variant for e in own), _numbered(labels, own), strict=True))
    return [by_number[entry.variant] for entry in same]


def value_labels(
    entries: Sequence[VariantEntry], key: str, house_rules: Mapping[str, RuleEntry]
) -> list[str]:
    """Return a different label for each variant, which says only its value for a swept key."""
    section, _, name = key.partition(".")
    if section == "rules" and name in entries[0].rules:
        labels = [
            as_one_label(unusual_rules(e, house_rules, [name])) or "As today" for e in entries
        ]
    else:
        labels = [_without_folders(as_label(entry.swept[key])) for entry in entries]
    return _numbered(labels, entries)


def is_named(entry: VariantEntry) -> bool:
    """Tell whether the user named the variant. A generated name only repeats the swept values."""
    generated = (f"{key.partition('.')[2]}=" in entry.name for key in entry.swept)
    return entry.name != "base" and not any(generated)


def changes_from(
    base: VariantEntry, entry: VariantEntry, house_rules: Mapping[str, RuleEntry]
) -> list[Change]:
    """Put into words how a variant's rules and bots differ from those of `base`."""
    changes = list(_rule_changes(base.rules, entry.rules, house_rules))
    for key, value in entry.swept.items():
        if key.startswith("bots.") and value is not None and value != base.swept.get(key):
            bot, _, parameter = key.removeprefix("bots.").rpartition(".")
            text = _without_folders(f"{bot} with {parameter} {as_label(value)}")
            changes.append(Change(key, text, f"The bot {text}."))
    return changes


def unusual_rules(
    entry: VariantEntry, house_rules: Mapping[str, RuleEntry], among: Collection[str] | None = None
) -> list[Change]:
    """Put into words how a variant's rules, or those `among` them, differ from the defaults."""
    usual = Rules(players=entry.rules["players"]).settings()
    rules = {name: value for name, value in entry.rules.items() if among is None or name in among}
    return list(_rule_changes(usual, usual | rules, house_rules))


def rule_sentence(rule: HouseRule, entry: RuleEntry | None) -> str:
    """Return what a house rule says, with the values of its parameters filled in."""
    text = entry.summary[:_MAX_SENTENCE_LENGTH] if entry else ""
    text = text or f"{capital(rule.name.replace('_', ' '))}."
    unmentioned = []
    for name, value in rule.parameters:
        if f"`{name}`" not in text:
            unmentioned.append(f"{name} {as_label(value)}")
        if name == "points":
            text = re.sub(r"`points`(?! (more |extra )?point)", "`points` points", text)
        if value == 1:
            text = re.sub(rf"\b(first|last|next|every) `{name}` (\w+)s\b", r"\1 \2", text)
            text = re.sub(rf"`{name}` ((?:more |extra )?\w+[^\Wsi])s\b", r"1 \1", text)
        text = text.replace(f"`{name}`", as_label(value))
    text = text.replace("`", "")
    return f"{text.removesuffix('.')} ({', '.join(unmentioned)})." if unmentioned else text


def _numbered(labels: list[str], entries: Sequence[VariantEntry]) -> list[str]:
    """Add their variants' numbers to the labels that are the same."""
    while len(counts := Counter(labels)) < len(labels):  # a user's name may look numbered too
        labels = [
            label if counts[label] == 1 else f"{label} (variant {entry.variant})"
            for entry, label in zip(entries, labels, strict=True)
        ]
    return labels


def _label(
    entry: VariantEntry,
    base: VariantEntry,
    varied: Collection[str] | None,
    house_rules: Mapping[str, RuleEntry],
) -> str:
    if is_named(entry):
        return _without_folders(entry.name)
    if entry is not base:
        changes = changes_from(base, entry, house_rules)
        same_table = entry.rules["players"] == base.rules["players"]
        if same_table and entry.rules != base.rules and not unusual_rules(entry, house_rules):
            changes = [Change("rules.", TODAY, ""), *(c for c in changes if not c.is_rule)]
        return as_one_label(changes) or "The same rules"
    changes = unusual_rules(base, house_rules, varied)
    return as_one_label(changes) or (STARTING if unusual_rules(base, house_rules) else TODAY)


def as_one_label(changes: Sequence[Change]) -> str:
    """Make a label of some changes. What has to be cut is the words, and never a number."""
    briefs = [change.brief for change in changes]
    # The longest phrases give way, but each keeps enough to be recognised.
    room = _MAX_LABEL_LENGTH
    while room > 30 and sum(min(len(brief), room) + 2 for brief in briefs) > _MAX_LABEL_LENGTH + 2:
        room -= 1
    label = "; ".join(_shortened(brief, room) for brief in briefs)
    return capital(label) if changes and changes[0].is_rule else label


def _shortened(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    # End with a clause if that keeps half of the room, or else with a word.
    ends = (re.match(rf"(.{{{length // 2},{length - 1}}}){end} ", text) for end in ("[.,;:]", ""))
    start = next((found[1] for found in ends if found), text[: length - 1])
    numbers = re.findall(r"-?\d+(?:\.\d+)?", text[len(start) :])
    return f"{start}… ({', '.join(numbers[:4])})" if numbers else f"{start}…"


def _rule_changes(
    old: Mapping[str, Any], new: Mapping[str, Any], house_rules: Mapping[str, RuleEntry]
) -> Iterator[Change]:
    if old["players"] != new["players"]:  # what merely follows from that is no change of its own
        before, after = (Rules(players=rules["players"]).settings() for rules in (old, new))
        followed = {name: after[name] for name in after if old[name] == before[name]}
        old = {**old, **followed, "players": old["players"]}
    for name, value in new.items():
        if value == old[name]:
            continue
        if name == "house_rules":
            yield from _house_rule_changes(old[name], value, house_rules)
        elif name == "deck":
            yield from _deck_changes(old[name], value)
        else:
            brief = _setting(name, value, new["players"])
            yield Change(f"rules.{name}", brief, _sentence(name, brief, old[name], new))


def _sentence(name: str, brief: str, was: Any, rules: Mapping[str, Any]) -> str:
    if name == "handicap" and any(rules[name]):
        side = "team" if rules["players"] == 4 else "seat"
        starts = (
            f"the {ORDINALS[n]} {side} starts with {counted(points, 'point')}"
            for n, points in enumerate(rules[name])
            if points
        )
        return f"{capital(listed(starts))}."
    if name == "smarties":
        return f"{capital(brief)}, in place of {listed(was if len(set(was)) > 1 else was[:1])}."
    if name == "turn_order" and not isinstance(rules[name], str):
        return f"{capital(brief)}, where A is the first seat."
    return capital(f"{brief}, in place of {was}." if name in _COUNTS else f"{brief}.")


def _setting(name: str, value: Any, players: int) -> str:
    if name in _CHOICES:
        return _CHOICES[name][value]
    if name in _COUNTS:
        phrase, thing = _COUNTS[name]
        return phrase.format(counted(value, thing))
    if name == "smarties":
        if len(set(value)) > 1:
            return f"{listed(value)} smarties by seat"
        return f"{counted(value[0], 'smartie')} each" if value[0] else "no smarties"
    if name == "handicap":
        side = "team" if players == 4 else "seat"
        starts = [f"{ORDINALS[n]} {side} {points:+}" for n, points in enumerate(value) if points]
        unit = "point" if {*map(abs, value)} == {0, 1} else "points"
        return f"{', '.join(starts)} {unit}" if starts else "no head start"
    if name == "turn_order":
        return _turn_order(value, players)
    return f"{name.replace('_', ' ')} {as_label(value)}"


def _turn_order(order: str | Sequence[int], players: int) -> str:
    if isinstance(order, str):
        return "turns go clockwise" if order == "clockwise" else "turn order reverses each round"
    rounds = 0
    while list(order[rounds * players :][:players]) == list(range(players)):
        rounds += 1
    letters = "".join("ABCD"[seat] for seat in order)
    if rounds > 2:
        return f"turn order {letters[rounds * players :]} after round {rounds}"
    return f"turn order {letters}"


def _house_rule_changes(
    old: Sequence[str], new: Sequence[str], entries: Mapping[str, RuleEntry]
) -> Iterator[Change]:
    for rule in (HouseRule.recorded(text) for text in new if text not in old):
        sentence = rule_sentence(rule, entries.get(rule.version))
        yield Change("rules.house_rules", sentence.removesuffix("."), sentence)
    kept = {HouseRule.recorded(text).version for text in new}
    for rule in map(HouseRule.recorded, old):
        if rule.version not in kept:
            sentence = rule_sentence(rule, entries.get(rule.version))
            yield Change(
                "rules.house_rules",
                f"without “{rule.name.replace('_', ' ')}”",
                f"Without the rule “{sentence}”",
            )


def _deck_changes(old: str, new: str) -> Iterator[Change]:
    faces = {tile_of(face): face for deck in (new, old) for face in tiles_of(deck)}
    before, after = (Counter(map(tile_of, tiles_of(deck))) for deck in (old, new))
    changed = [tile for tile in faces if before[tile] != after[tile]]
    if new in DECKS or not 0 < len(changed) <= _MAX_TILES_NAMED:
        name = f"the {new} deck" if new in DECKS else f"another deck of {after.total()} tiles"
        copies = listed((f"{faces[tile]} ×{after[tile]}" for tile in changed), _MAX_TILES_LISTED)
        details = f", which has {copies}" if changed and new not in DECKS else ""
        yield Change("rules.deck", name, f"Played with {name}{details}.")
        return
    for tile in changed:
        now = f"{after[tile]} {'copy' if after[tile] == 1 else 'copies'} of tile {faces[tile]}"
        yield Change("rules.deck", now, f"{now}, in place of {before[tile] or 'none'}.")


def _without_folders(text: str) -> str:
    return re.sub(r"""(?<![^\s="'\[,:])~?/[^"'=,]*/""", "", text)
