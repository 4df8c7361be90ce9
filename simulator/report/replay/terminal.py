"""A game's scenes in the terminal: in chocolate where it has the colours, else in letters."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from simulator.game.notation import PlacedTile
from simulator.progress import printable
from simulator.report.chocolate import CHOCOLATE, half_face, has_browns
from simulator.report.replay.scenes import Cell, Scene
from simulator.report.replay.story import Story
from simulator.words import counted, listed

_TABLE = "#5f8787"
_SIDES = ("#00afff", "#ff5f87", "#5fd75f")

_COLOUR_KEY = "■ scores   ▲ stacked   ● secured   [ ] the latest tile"
_LETTER_KEY = "D dark, M milk, W white; small letters have a smartie; [ ] is the latest tile"


def print_replay(story: Story, turn: int | None = None, *, every_turn: bool = False) -> None:
    """Print the table after `turn`, by default the last; or every scene up to that one."""
    place = story.scenes.index(story.scene(turn))
    console = Console(highlight=False, soft_wrap=True)
    painted = has_browns(console)
    console.print(Text(printable(story.title), style="bold"))
    console.print(Text(printable(story.setting)))
    for scene in story.scenes[0 if every_turn else place : place + 1]:
        heading = "The deal" if scene.turn is None else f"Turn {scene.turn}"
        last = scene is story.scenes[-1]
        blocks = [
            [Text.assemble((f"{heading}. ", "bold"), "\n".join(scene.events))],
            list(_table(story, scene, painted, console.width if console.is_terminal else None)),
            list(_seats(story, scene, painted)),
            list(_neutral(scene)),
            [Text(printable(story.ending), style="bold")] * last,
        ]
        for block in filter(None, blocks):
            console.print(Text("\n").join([Text(), *block]))


def _table(story: Story, scene: Scene, painted: bool, room: int | None) -> Iterator[Text]:
    top = {
        (tile.x + corner % 2, tile.y + corner // 2): (tile, kind)
        for tile in scene.tiles
        for corner, kind in enumerate(tile.face)
    }
    if not top:
        return
    owners = {smartie.tile: story.rules.side_of(smartie.seat) for smartie in scene.smarties}
    scoring = {cell for area in scene.areas if area.scored_by for cell in area.cells}

    def piece(cell: Cell) -> Text:
        if cell not in top:
            return Text("   ", f"on {_TABLE}") if painted else Text(" . ")
        tile, kind = top[cell]
        left, right = _brackets(tile, cell, scene.turn)
        if not painted:
            return Text(left + (kind.lower() if tile.turn in owners else kind) + right)
        body, mark = CHOCOLATE[kind]
        middle = ("■" if cell in scoring else "·", mark)
        if tile.turn in owners:
            middle = ("▲" if tile.stacked else "●", _SIDES[owners[tile.turn]])
        ink = "#000000" if kind == "W" else "#ffffff"
        return Text.assemble(left, middle, right, style=f"bold {ink} on {body}")

    xs, ys = (range(min(values), max(values) + 1) for values in zip(*top, strict=True))
    # A table wider than the terminal goes on below, since wrapped rows could not be read.
    across = len(xs) if room is None else max((room - 5) // 3, 1)
    for start in range(0, len(xs), across):
        columns = xs[start : start + across]
        yield Text("    " + "".join(f"{x:3}" if x > -100 else "  …" for x in columns), "dim")
        for y in ys:
            row = Text.assemble((f"{y:4} ", "dim"), *(piece((x, y)) for x in columns))
            if not painted:
                row.rstrip()
            yield row
    yield Text(_COLOUR_KEY if painted else _LETTER_KEY, "dim")


def _brackets(tile: PlacedTile, cell: Cell, latest: int | None) -> tuple[str, str]:
    if tile.turn != latest:
        return " ", " "
    return ("[", " ") if cell[0] == tile.x else (" ", "]")


def _seats(story: Story, scene: Scene, painted: bool) -> Iterator[Text]:
    for seat, bot in enumerate(story.bots):
        side, left = story.rules.side_of(seat), scene.smarties_left[seat]
        colour = scene.colours[side]
        score = f"{colour or 'no colour yet'}, score {scene.scores[side]} = {scene.sum_of(side)}"
        yield Text.assemble(
            ("● " * painted, _SIDES[side]),
            (f"Seat {seat}, {printable(bot)}: ", "bold"),
            f"{score}; {counted(left, 'smartie')}",
        )
        for half in (slice(0, 2), slice(2, 4)) if scene.hands[seat] else ():
            faces = (half_face(face[half], painted) for face in scene.hands[seat] if face)
            yield Text("  ").join([Text(), *faces])


def _neutral(scene: Scene) -> Iterator[Text]:
    if scene.neutral:
        yield Text(f"Neutral is {scene.neutral}. Its areas go to the side with more contacts:")
    for area, contacts in scene.contacts.items():
        x, y = min(area.cells)
        touching = ", ".join(f"{c} {n}" for c, n in zip(scene.colours, contacts, strict=True))
        owners = listed(scene.colours[side] for side in area.scored_by) or "nobody"
        yield Text(f"{len(area.cells):4} at ({x}, {y}): {touching}, so to {owners}")
