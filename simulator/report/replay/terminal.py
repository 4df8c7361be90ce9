"""A replay in a terminal: in colour if the terminal supports that, and otherwise in letters."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from simulator.game.notation import PlacedTile
from simulator.report.decks import PIECE_COLOURS, draw_pieces, supports_colour
from simulator.report.replay.game import Replay
from simulator.report.replay.scenes import Cell, Scene
from simulator.words import counted, listed, printable

_TABLE_COLOUR = "#5f8787"
_SIDE_COLOURS = ("#00afff", "#ff5f87", "#5fd75f")

_COLOUR_KEY = "■ scores   ▲ stacked   ● secured   [ ] the latest tile"
_LETTER_KEY = "D dark, M milk, W white; small letters have a smartie; [ ] is the latest tile"


def print_replay(replay: Replay, turn: int | None = None, *, every_turn: bool = False) -> None:
    """Print the table after `turn`, by default the last. `every_turn` adds those before it."""
    last = replay.scene_after(turn)
    console = Console(highlight=False, soft_wrap=True)
    in_colour = supports_colour(console)
    width = console.width if console.is_terminal else None
    console.print(Text(printable(replay.title), style="bold"))
    for line in (replay.subtitle, *replay.unusual_rules):
        console.print(Text(printable(line)))
    for scene in replay.scenes[0 if every_turn else last : last + 1]:
        heading = "The deal" if scene.turn is None else f"Turn {scene.turn}"
        blocks = [
            [Text.assemble((f"{heading}. ", "bold"), "\n".join(scene.events))],
            list(_table_lines(replay, scene, in_colour, width)),
            list(_seat_lines(replay, scene, in_colour)),
            list(_neutral_lines(scene)),
        ]
        if scene is replay.scenes[-1]:
            blocks.append([Text(printable(replay.ending), style="bold")])
        for block in filter(None, blocks):
            console.print(Text("\n").join([Text(), *block]))


def _table_lines(
    replay: Replay, scene: Scene, in_colour: bool, width: int | None
) -> Iterator[Text]:
    top = {
        (tile.x + corner % 2, tile.y + corner // 2): (tile, kind)
        for tile in scene.tiles
        for corner, kind in enumerate(tile.face)
    }
    if not top:
        return
    owners = {smartie.tile: replay.rules.side_of(smartie.seat) for smartie in scene.smarties}
    scoring = {cell for area in scene.areas if area.scored_by for cell in area.cells}

    def piece(cell: Cell) -> Text:
        if cell not in top:
            return Text("   ", f"on {_TABLE_COLOUR}") if in_colour else Text(" . ")
        tile, kind = top[cell]
        left, right = _brackets(tile, cell, scene.turn)
        if not in_colour:
            return Text(left + (kind.lower() if tile.turn in owners else kind) + right)
        body, mark = PIECE_COLOURS[kind]
        middle = ("■" if cell in scoring else "·", mark)
        if tile.turn in owners:
            middle = ("▲" if tile.stacked else "●", _SIDE_COLOURS[owners[tile.turn]])
        ink = "#000000" if kind == "W" else "#ffffff"
        return Text.assemble(left, middle, right, style=f"bold {ink} on {body}")

    xs, ys = (range(min(values), max(values) + 1) for values in zip(*top, strict=True))
    # A table wider than the terminal continues below, because wrapped rows could not be read.
    max_columns = len(xs) if width is None else max((width - 5) // 3, 1)
    for start in range(0, len(xs), max_columns):
        columns = xs[start : start + max_columns]
        yield Text("    " + "".join(f"{x:3}" if x > -100 else "  …" for x in columns), "dim")
        for y in ys:
            row = Text.assemble((f"{y:4} ", "dim"), *(piece((x, y)) for x in columns))
            if not in_colour:
                row.rstrip()
            yield row
    yield Text(_COLOUR_KEY if in_colour else _LETTER_KEY, "dim")


def _brackets(tile: PlacedTile, cell: Cell, latest: int | None) -> tuple[str, str]:
    """Return what stands left and right of a piece: brackets enclose the latest tile."""
    if tile.turn != latest:
        return " ", " "
    return ("[", " ") if cell[0] == tile.x else (" ", "]")


def _seat_lines(replay: Replay, scene: Scene, in_colour: bool) -> Iterator[Text]:
    for seat, bot in enumerate(replay.bots):
        side, left = replay.rules.side_of(seat), scene.smarties_left[seat]
        colour = scene.colours[side]
        score = f"{scene.scores[side]} = {scene.score_breakdown(side)}"
        yield Text.assemble(
            ("● " if in_colour else "", _SIDE_COLOURS[side]),
            (f"Seat {seat}, {printable(bot)}: ", "bold"),
            f"{colour or 'no colour yet'}, score {score}; {counted(left, 'smartie')}",
        )
        for half in (slice(0, 2), slice(2, 4)) if scene.hands[seat] else ():
            faces = (draw_pieces(face[half], in_colour) for face in scene.hands[seat] if face)
            yield Text("  ").join([Text(), *faces])


def _neutral_lines(scene: Scene) -> Iterator[Text]:
    if scene.neutral:
        yield Text(f"Neutral is {scene.neutral}. Its areas go to the side with more contacts:")
    for area, contacts in scene.contacts.items():
        x, y = min(area.cells)
        touching = ", ".join(f"{c} {n}" for c, n in zip(scene.colours, contacts, strict=True))
        owners = listed(scene.colours[side] for side in area.scored_by) or "nobody"
        yield Text(f"{len(area.cells):4} at ({x}, {y}): {touching}, so to {owners}")
