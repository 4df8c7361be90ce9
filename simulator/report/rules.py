"""The rules in words: each setting for a designer, and a rulebook for someone who plays."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from simulator.game.rules import Rules
from simulator.records.manifest import RuleEntry
from simulator.typed_values import as_toml
from simulator.words import counted, listed

#: A house rule's summary is cut to this many characters.
MAX_SUMMARY_LENGTH = 600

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
_STACK_MATCH = {
    "beside": "It must match a visible piece beside it.",
    "beneath": "One of its pieces must cover a piece of the same kind.",
    "none": "It needs no match.",
}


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


def rulebook(rules: Rules, files: Mapping[str, RuleEntry]) -> list[tuple[str, str]]:
    """Return headings with their paragraphs. `files` has each house rule's, by its version."""
    functions = {name for rule in rules.house_rules for name in files[rule.version].functions}
    sections = {
        "Scoring": _scoring(rules),
        "Turns": _turns(rules, functions),
        "Laying": _laying(rules),
        "Smarties": _smarties(rules),
        "Trading": _trading(rules),
    }
    book = [(heading, " ".join(sentences)) for heading, sentences in sections.items()]
    for rule in rules.house_rules:
        summary = files[rule.version].summary or "Its file does not say more."
        summary = summary[:MAX_SUMMARY_LENGTH]
        for name, value in rule.parameters:
            summary = summary.replace(f"`{name}`", str(value))
        book.insert(0, (f"House rule {rule.label}", summary))
    return [(heading, text) for heading, text in book if text]


def _scoring(rules: Rules) -> Iterator[str]:
    yield "An area is a group of pieces of one kind that touch along their edges."
    yield "A side scores a point for each piece in the largest area of its colour."
    if rules.sides == 2 and rules.neutral_scoring:
        contacts = "along more edges" if rules.neutral_contacts == "edges" else "with more pieces"
        yield (
            "The kind that nobody picked is neutral: each of its areas goes to the side whose "
            f"colour touches it {contacts}, at a point a piece, and on equal contacts to "
            f"{rules.neutral_ties}."
        )
    if any(rules.handicap):
        yield f"The sides start with {listed(rules.handicap)} points."
    if rules.tie_break == "none":
        tie = "it is shared"
    else:
        tie = "the second-largest areas decide, and so on"
    yield f"The highest score at the end takes the win; on equal scores {tie}."


def _turns(rules: Rules, functions: Collection[str]) -> Iterator[str]:
    if rules.players == 4:
        yield "Seats 0 and 2 play against seats 1 and 3. Partners do not see each other's hands."
    order = f"Seats play in the order {', '.join(map(str, rules.order))}"
    if "starting_seat" in functions:
        yield f"{order}. A house rule says who begins each round after the first."
    else:
        yield f"{order}, over and over."
    unless = ", unless a house rule ends it sooner" if "game_over" in functions else ""
    yield (
        f"Each holds {counted(rules.hand_size, 'tile')}, places one a turn, turned any way, and "
        f"draws another. The game ends after {rules.turns} tiles{unless}."
    )
    third = "; the third is seat 2's" if rules.sides == 3 else ""
    yield f"After their first tiles, seats 0 and 1 each pick a colour{third}."


def _laying(rules: Rules) -> Iterator[str]:
    yield (
        f"A tile is laid on four empty cells, and must touch the table along "
        f"{counted(rules.min_contacts, 'edge')} or more. At least one must join two pieces of the "
        "same kind, unless no tile in the hand can do that."
    )
    yield f"Tiles {'may' if rules.half_offsets else 'may not'} be laid half a tile out of line."


def _smarties(rules: Rules) -> Iterator[str]:
    if not (rules.stacking or rules.securing):
        return
    if len(set(rules.smarties)) == 1:
        yield f"Each seat has {rules.smarties[0]}."
    else:
        yield f"The seats have {listed(rules.smarties)}."
    if rules.shared_smarties and rules.players == 4:
        yield "Partners pool theirs."
    if rules.stacking:
        yield (
            "For one smartie, a tile may be stacked on four pieces, which must belong to "
            f"{counted(rules.stack_min_tiles, 'tile')} or more, none with a smartie. "
            f"{_STACK_MATCH[rules.stack_match]} Only top pieces count."
        )
    if rules.securing:
        unless = "" if rules.stack_and_secure else ", unless it has just stacked"
        yield (
            f"After placing, a seat may secure any visible tile with a smartie{unless}. Nothing "
            "can then be stacked on it."
        )


def _trading(rules: Rules) -> Iterator[str]:
    if rules.trading and rules.players == 3:
        yield (
            "From turn 2, before placing, a seat may offer one tile to another, and announce only "
            "how many of its pieces have that seat's colour. The other refuses, or offers a tile "
            "back in the same way. The first seat then accepts or declines."
        )
