"""Pieces in a terminal: in chocolate where it has the colours, else in letters."""

from rich.console import Console
from rich.text import Text

#: A piece's colour, and that of the mark pressed into it.
CHOCOLATE = {"D": ("#3d1c0e", "#7a4c30"), "M": ("#9c5a28", "#cf9560"), "W": ("#fff0d7", "#d7af87")}


def has_browns(console: Console) -> bool:
    """Sixteen colours have none."""
    return console.color_system in ("256", "truecolor") and not console.no_color


def half_face(kinds: str, painted: bool) -> Text:
    if not painted:
        return Text(kinds)
    return Text.assemble(*((" ■ ", "{1} on {0}".format(*CHOCOLATE[kind])) for kind in kinds))
