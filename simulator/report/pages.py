"""Rendering the HTML templates, and saving a page or showing it in a notebook."""

import re
from dataclasses import dataclass, field
from functools import cache
from html import escape
from os import PathLike
from pathlib import Path

import jinja2
from markupsafe import Markup

from simulator import __version__
from simulator.errors import BadInputError
from simulator.files import write_file
from simulator.paths import local_path
from simulator.words import printable

#: The height of a page's frame in a notebook, in pixels.
_FRAME_HEIGHT = 720


@dataclass(frozen=True)
class Page:
    """A self-contained HTML file. A notebook shows it in a frame."""

    title: str
    html: str = field(repr=False)

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the page and return its path. An existing file is replaced only if it is HTML."""
        write_file(file := page_path(path), self.html)
        return file

    def _repr_html_(self) -> str:
        # In a frame, a link to a section would otherwise lead to the notebook's own address.
        framed = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        framed = framed.replace('<body class="', '<body class="compact ', 1)
        return (
            f'<iframe sandbox="allow-scripts" title="{escape(printable(self.title))}" '
            f'style="width: 100%; height: {_FRAME_HEIGHT}px; border: 0" '
            f'srcdoc="{escape(framed)}"></iframe>'
        )


def render(template: str, **values: object) -> str:
    """Fill a template. Every value is escaped, unless it is `Markup`."""
    return _templates().get_template(template).render(values, version=__version__)


def page_path(given: str | PathLike[str]) -> Path:
    """Return the path, or raise BadInputError if a page there would replace another file."""
    path = local_path(given)
    if path.is_dir():
        raise BadInputError(f"{path} is a folder; name a file, such as {path / 'page.html'}")
    if path.is_file() and path.stat().st_size and path.suffix.lower() not in (".html", ".htm"):
        raise BadInputError(f"{path} exists and is not an .html file; choose another name")
    return path


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("simulator.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_make_printable,
    )
    templates.filters["pictured"] = _with_tile_pictures
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates


def _with_tile_pictures(text: str) -> Markup:
    """Escape a text, and draw each tile that it names, such as DDMW, in place of its letters."""

    def picture(face: re.Match[str]) -> str:
        pieces = (
            f'<use href="#piece-{kind}" x="{n % 2}" y="{n // 2}"/>'
            for n, kind in enumerate(face[0])
        )
        return (
            f'<svg class="face" viewBox="0 0 2 2" role="img"><title>{face[0]}</title>'
            f"{''.join(pieces)}</svg>"
        )

    return Markup(re.sub(r"\b[DMW]{4}\b", picture, escape(printable(text), quote=False)))


def _make_printable(value: object) -> object:
    """Escape control characters, so that a name cannot reverse the text around it."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return "\n".join(map(printable, value.split("\n")))
    return value
