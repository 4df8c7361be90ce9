"""The rules in force, for someone who has never read any."""

from collections.abc import Iterator, Mapping

from simulator.game.rules import Rules
from simulator.words import counted, listed

_STACK_MATCH = {
    "beside": "It must match a visible piece beside it.",
    "beneath": "One of its pieces must cover a piece of the same kind.",
    "none": "It needs no match.",
}
_MAX_LETTERS = 600


def rulebook(rules: Rules, summaries: Mapping[str, str]) -> list[tuple[str, str]]:
    """Headings and paragraphs. `summaries` are the house rules', by version."""
    sections = {
        "Scoring": _scoring(rules),
        "Turns": _turns(rules),
        "Laying": _laying(rules),
        "Smarties": _smarties(rules),
        "Trading": _trading(rules),
    }
    book = [(heading, " ".join(sentences)) for heading, sentences in sections.items()]
    for rule in rules.house_rules:
        summary = summaries.get(rule.version, "")[:_MAX_LETTERS] or "Its file does not say more."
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
    tie = (
        "the second-largest areas decide, and so on"
        if rules.tie_break != "none"
        else "it is shared"
    )
    yield f"The highest score at the end takes the win; on equal scores {tie}."


def _turns(rules: Rules) -> Iterator[str]:
    if rules.players == 4:
        yield "Seats 0 and 2 play against seats 1 and 3. Partners do not see each other's hands."
    yield f"Seats play in the order {', '.join(map(str, rules.order))}, over and over."
    yield (
        f"Each holds {counted(rules.hand_size, 'tile')}, places one a turn, turned any way, and "
        f"draws another. The game ends after {rules.turns} tiles."
    )
    third = "; the third is seat 2's" * (rules.sides == 3)
    yield f"After their first tiles, seats 0 and 1 each pick a colour{third}."


def _laying(rules: Rules) -> Iterator[str]:
    yield (
        f"A tile is laid on four empty cells, and must touch the table along "
        f"{counted(rules.min_contacts, 'edge')} or more. At least one must join two pieces of the "
        "same kind, unless no tile in the hand can do that."
    )
    yield f"Tiles may {'not ' * (not rules.half_offsets)}be laid half a tile out of line."


def _smarties(rules: Rules) -> Iterator[str]:
    if not (rules.stacking or rules.securing):
        return
    same = len(set(rules.smarties)) == 1
    yield (
        f"Each seat has {rules.smarties[0]}."
        if same
        else f"The seats have {listed(rules.smarties)}."
    )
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
