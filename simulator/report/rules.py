"""The settings of the rules, in words for a designer."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from simulator.game.rules import Rules
from simulator.typed_values import as_toml

#: What each setting decides, and whether its default is an assumption of ours.
_MEANINGS = {
    "players": ("How many play; four play as two teams", False),
    "deck": ("The tiles; their real faces are not published", True),
    "unplayed_tiles": ("Tiles left unseen at the bottom of the pile", False),
    "hand_size": ("Tiles in a hand", False),
    "smarties": ("Smarties for each seat", False),
    "shared_smarties": ("Partners spend from one pool", True),
    "half_offsets": ("A tile may be laid half a tile out of line", True),
    "min_contacts": ("Edges that a laid tile must share with the table", False),
    "stacking": ("Tiles may be stacked", False),
    "securing": ("Tiles may be secured", False),
    "trading": ("Three players may trade", False),
    "stack_min_tiles": ("Different tiles that a stack must rest on", True),
    "stack_match": ("Where a stack must match a piece", True),
    "stack_and_secure": ("One turn may both stack and secure", True),
    "neutral_scoring": ("Areas of the third kind score", False),
    "neutral_contacts": ("What is counted to win a neutral area", True),
    "neutral_ties": ("Who gets a neutral area on equal contacts", True),
    "tie_break": ("What decides between equal scores", True),
    "handicap": ("Points added to each side's score", False),
    "turn_order": ("The order in which the seats play, over and over", False),
    "house_rules": ("Further rules that forbid placements or give points", False),
}
#: The assumptions that no setting changes.
FIXED_ASSUMPTIONS = (
    "Pieces touch along an edge, whatever their height, and never at a corner.",
    "A stack never overhangs.",
    "A hand with no matching place is laid without a match.",
    "Colours are picked on the first two turns, before drawing.",
    "Any piece of a side's colour counts towards a neutral area, not only its largest area.",
    "Partners sit opposite each other, and do not see each other's hands.",
    "A trade is one offer a turn, once colours are known. Each tile is announced aloud by how many "
    "of its pieces have the receiver's colour, and whoever offered first has the last word.",
)


class Setting(NamedTuple):
    name: str
    value: str  # as TOML
    meaning: str
    marks: list[str]  # any of "assumed", "changed" and "swept"


def rule_settings(rules: Rules, swept: Collection[str] = ()) -> Iterator[Setting]:
    defaults = Rules(players=rules.players).settings()
    values = rules.settings() | {"house_rules": [rule.label for rule in rules.house_rules]}
    for name, value in values.items():
        meaning, assumed = _MEANINGS.get(name, ("", False))
        marks = {"assumed": assumed, "changed": value != defaults.get(name), "swept": name in swept}
        yield Setting(name, as_toml(value), meaning, [mark for mark in marks if marks[mark]])
