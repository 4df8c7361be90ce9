"""The rules in force, in words for someone who plays."""

from collections.abc import Collection, Iterator, Mapping

from simulator.game.rules import Rules
from simulator.records.manifest import RuleEntry
from simulator.report.rules import MAX_SUMMARY_LENGTH
from simulator.words import counted, listed

_STACK_MATCH = {
    "beside": "It must match a visible piece beside it.",
    "beneath": "One of its pieces must cover a piece of the same kind.",
    "none": "It needs no match.",
}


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
