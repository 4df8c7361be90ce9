"""Decks for people to check against the box, and how tiles are drawn in a terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from simulator.game.decks import DECKS, lopsided_remarks, pieces_in, tiles_of
from simulator.words import listed, printable

#: At most this many of a sweep's decks are drawn.
MAX_DECKS = 4
#: For each kind of piece, its colour and the colour of the mark on it.
PIECE_COLOURS = {
    "D": ("#3d1c0e", "#7a4c30"),
    "M": ("#9c5a28", "#cf9560"),
    "W": ("#fff0d7", "#d7af87"),
}
#: The columns that a tile and the gap after it take, in colour and in letters.
_COLOUR_TILE_WIDTH, _LETTER_TILE_WIDTH = 9, 5
_MAX_WIDTH = 110


class DeckSummary(NamedTuple):
    title: str
    copies: list[tuple[str, int]]  # each face, and how many tiles have it
    totals: str
    remarks: list[str]


def summarise_decks(variants: Iterable[tuple[str, str, Sequence[str]]]) -> list[DeckSummary]:
    """Summarise each distinct deck, given each variant's name, deck and remarks on that deck.

    The decks that have remarks come first.
    """
    names: dict[str, list[str]] = {}
    remarks: dict[str, list[str]] = {}
    for name, deck, variant_remarks in variants:
        names.setdefault(deck, []).append(name)
        remarks.setdefault(deck, []).extend(variant_remarks)
    summaries = []
    for deck in names:
        title = f"The deck {deck}" if deck in DECKS else "The deck"
        if len(names) > 1:
            title += f", in {listed(names[deck], 2)}"[:80]
        tiles = tiles_of(deck)
        pieces = listed(f"{count} {colour}" for colour, count in pieces_in(deck).items())
        summaries.append(
            DeckSummary(
                title=title,
                copies=list(Counter(tiles).items()),
                totals=f"{len(tiles)} tiles, with {pieces} pieces",
                remarks=[*dict.fromkeys(remarks[deck]), *lopsided_remarks(deck)],
            )
        )
    return sorted(summaries, key=lambda summary: not summary.remarks)


def deck_remarks(decks: Sequence[DeckSummary]) -> list[str]:
    odd = [deck for deck in decks if deck.remarks]
    remarks = [remark for deck in odd[:MAX_DECKS] for remark in deck.remarks]
    if len(odd) > MAX_DECKS:
        remarks.append(f"{len(odd) - MAX_DECKS:,} more decks look odd.")
    return remarks


def print_decks(decks: Sequence[DeckSummary], *, stderr: bool = False) -> None:
    console = Console(highlight=False, soft_wrap=True, stderr=stderr)
    tiles_per_row = max(min(console.width, _MAX_WIDTH) // _COLOUR_TILE_WIDTH, 1)
    for deck in decks[:MAX_DECKS]:
        heading = Text.assemble((f"{printable(deck.title)}: ", "bold"), deck.totals)
        lines = _deck_lines(deck, supports_colour(console), tiles_per_row)
        console.print(Text("\n").join([Text(), heading, *lines]))
    if len(decks) > MAX_DECKS:
        console.print(Text(f"\nMore decks, not shown: {len(decks) - MAX_DECKS:,}."))


def supports_colour(console: Console) -> bool:
    """Tell whether pieces can be drawn in colour. The 16 basic colours have no brown."""
    return console.color_system in ("256", "truecolor") and not console.no_color


def draw_pieces(kinds: str, in_colour: bool) -> Text:
    """Draw a row of pieces, such as "DM"."""
    if not in_colour:
        return Text(kinds)
    colours = (PIECE_COLOURS[kind] for kind in kinds)
    return Text.assemble(*((" ■ ", f"{mark} on {body}") for body, mark in colours))


def _deck_lines(deck: DeckSummary, in_colour: bool, tiles_per_row: int) -> Iterator[Text]:
    width = _COLOUR_TILE_WIDTH if in_colour else _LETTER_TILE_WIDTH
    for start in range(0, len(deck.copies), tiles_per_row):
        tiles = [
            (draw_pieces(face[:2], in_colour), draw_pieces(face[2:], in_colour), Text(f"×{copies}"))
            for face, copies in deck.copies[start : start + tiles_per_row]
        ]
        yield Text()
        for cells in zip(*tiles, strict=True):
            line = Text().join(cell + " " * (width - len(cell)) for cell in cells)
            if not in_colour:
                line.rstrip()
            yield line
