"""The rules in force, in words for someone who has never played.

The page of `play` finds each section's pictures by its heading.
"""

from collections.abc import Collection, Iterator, Mapping

from simulator.game.rules import Rules
from simulator.records.labels import rule_sentence
from simulator.records.manifest import RuleEntry
from simulator.words import counted, listed

_STACK_MATCH = {
    "beside": "One of its pieces must lie beside a piece of the same colour.",
    "beneath": "One of its pieces must cover a piece of the same colour.",
    "none": "It needs no match.",
}


def rulebook(rules: Rules, files: Mapping[str, RuleEntry]) -> list[tuple[str, str]]:
    """Return headings with their paragraphs. `files` has each house rule's, by its version."""
    functions = {name for rule in rules.house_rules for name in files[rule.version].functions}
    sections = {
        "Tiles": _tiles(rules),
        "Scoring": _scoring(rules),
        "Neutral areas": _neutral_areas(rules),
        "Turns": _turns(rules, functions),
        "Laying": _laying(rules),
        "Smarties": _smarties(rules),
        "Stacking": _stacking(rules),
        "Securing": _securing(rules),
        "Trading": _trading(rules),
    }
    book = [("House rule", rule_sentence(rule, files[rule.version])) for rule in rules.house_rules]
    book += [(heading, " ".join(sentences)) for heading, sentences in sections.items()]
    return [(heading, text) for heading, text in book if text]


def _tiles(rules: Rules) -> Iterator[str]:
    yield "The players add tiles to one chocolate bar. Each wants a large area of one colour."
    yield "A tile has four squares, called pieces, in the colours dark, milk and white."
    third = ", and the third is seat 2's" if rules.sides == 3 else ""
    yield f"After their first tiles, seats 0 and 1 each pick a colour{third}."
    if rules.players == 4:
        yield "Seats 0 and 2 play against seats 1 and 3. Partners do not see each other's tiles."


def _scoring(rules: Rules) -> Iterator[str]:
    yield "Pieces of one colour that touch along their edges form an area."
    yield "You score a point for each piece in your colour's largest area."
    if any(rules.handicap):
        yield f"The sides start with {listed(rules.handicap)} points."
    if rules.tie_break == "none":
        tie = "equal scores share the win"
    else:
        tie = "on equal scores the second-largest areas decide, and so on"
    yield f"The highest score at the end wins; {tie}."


def _neutral_areas(rules: Rules) -> Iterator[str]:
    if rules.sides == 2 and rules.neutral_scoring:
        contacts = "along more edges" if rules.neutral_contacts == "edges" else "with more pieces"
        yield (
            "The colour that nobody picked is neutral. Each of its areas goes to the colour that "
            f"touches it {contacts}, at a point a piece. In a tie it goes to {rules.neutral_ties}."
        )


def _turns(rules: Rules, functions: Collection[str]) -> Iterator[str]:
    yield (
        f"You hold {counted(rules.hand_size, 'tile')}. On your turn you place one, turned any way, "
        "and draw another."
    )
    order = f"Seats play in the order {', '.join(map(str, rules.order))}"
    if "starting_seat" in functions:
        yield f"{order}. A house rule says who begins each round after the first."
    else:
        yield f"{order}, over and over."
    unless = ", unless a house rule ends it sooner" if "game_over" in functions else ""
    yield f"The game ends after {rules.turns} tiles{unless}."


def _laying(rules: Rules) -> Iterator[str]:
    yield (
        "Lay a tile beside the others, so that its pieces touch theirs along at least "
        f"{counted(rules.min_contacts, 'edge')}. At one edge the colours must match, unless none "
        "of your tiles can do that."
    )
    yield f"It {'may' if rules.half_offsets else 'may not'} lie half a tile out of line."


def _smarties(rules: Rules) -> Iterator[str]:
    if not (rules.stacking or rules.securing):
        return
    uses = ["stack a tile"] * rules.stacking + ["secure a tile"] * rules.securing
    yield f"A smartie is a round sweet, which you spend to {' or to '.join(uses)}."
    if len(set(rules.smarties)) == 1:
        yield f"Each seat has {rules.smarties[0]}."
    else:
        yield f"The seats have {listed(rules.smarties)}."
    if rules.shared_smarties and rules.players == 4:
        yield "Partners pool theirs."


def _stacking(rules: Rules) -> Iterator[str]:
    if rules.stacking:
        yield (
            "For a smartie, you may put your tile on top of others, to join your areas or to cut "
            f"a rival's. It must rest on at least {counted(rules.stack_min_tiles, 'tile')}, none "
            f"with a smartie, and not overhang. {_STACK_MATCH[rules.stack_match]} Only the top "
            "pieces count."
        )


def _securing(rules: Rules) -> Iterator[str]:
    if rules.securing:
        unless = "" if rules.stack_and_secure else ", unless you have just stacked"
        yield (
            f"After placing, you may put a smartie on any tile that has none{unless}. Nobody can "
            "then stack on it."
        )


def _trading(rules: Rules) -> Iterator[str]:
    if rules.trading and rules.players == 3:
        yield (
            "Once the colours are picked, you may begin your turn by offering someone a tile, face "
            "down. You announce only how many of its pieces have their colour. They refuse, or "
            "offer a tile back in the same way. You then accept or decline."
        )
