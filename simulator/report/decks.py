"""A deck for people to check against the box: its tiles as pictures, and what they add up to."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from simulator.game.decks import DECKS, on_lopsided, pieces_in, tiles_of
from simulator.progress import printable
from simulator.report.chocolate import half_face, has_browns
from simulator.words import listed

#: Of a sweep's decks, so many are pictured, the odd ones first.
MAX_DECKS = 4
_TILE_WIDTH = 9


class ShownDeck(NamedTuple):
    title: str
    copies: list[tuple[str, int]]
    totals: str
    remarks: list[str]


def shown_decks(variants: Iterable[tuple[str, str, Sequence[str]]]) -> list[ShownDeck]:
    """Each distinct one, from each variant's name, deck and `deck_remarks`."""
    names: dict[str, list[str]] = {}
    remarks: dict[str, dict[str, None]] = {}
    for name, deck, own in variants:
        names.setdefault(deck, []).append(name)
        remarks.setdefault(deck, {}).update(dict.fromkeys(own))
    decks = []
    for deck, users in names.items():
        tiles, pieces = tiles_of(deck), (f"{n} {colour}" for colour, n in pieces_in(deck).items())
        title = f"The deck {deck}" if deck in DECKS else "The deck"
        decks.append(
            ShownDeck(
                title + f", in {listed(users, 2)}"[:80] * (len(names) > 1),
                list(Counter(tiles).items()),
                f"{len(tiles)} tiles, with {listed(pieces)} pieces",
                [*remarks[deck], *on_lopsided(deck)],
            )
        )
    return sorted(decks, key=lambda deck: not deck.remarks)


def deck_remarks(decks: Sequence[ShownDeck]) -> list[str]:
    odd = [deck for deck in decks if deck.remarks]
    more = [f"{len(odd) - MAX_DECKS:,} more decks look odd."] * (len(odd) > MAX_DECKS)
    return [*(remark for deck in odd[:MAX_DECKS] for remark in deck.remarks), *more]


def print_decks(decks: Sequence[ShownDeck], *, stderr: bool = False) -> None:
    console = Console(highlight=False, soft_wrap=True, stderr=stderr)
    for deck in decks[:MAX_DECKS]:
        heading = Text.assemble((f"{printable(deck.title)}: ", "bold"), deck.totals)
        rows = _rows(deck, has_browns(console), max(min(console.width, 110) // _TILE_WIDTH, 1))
        console.print(Text("\n").join([Text(), heading, *rows]))
    if left_out := len(decks[MAX_DECKS:]):
        console.print(Text(f"\nMore decks, not shown: {left_out:,}."))


def _rows(deck: ShownDeck, painted: bool, across: int) -> Iterator[Text]:
    for start in range(0, len(deck.copies), across):
        lines = [Text(), Text(), Text(), Text()]
        for face, copies in deck.copies[start : start + across]:
            halves = (half_face(half, painted) for half in (face[:2], face[2:]))
            for line, cell in zip(lines[1:], (*halves, Text(f"×{copies}")), strict=True):
                line.append(cell).append(" " * ((_TILE_WIDTH if painted else 5) - len(cell)))
        if not painted:
            for line in lines:
                line.rstrip()
        yield from lines
