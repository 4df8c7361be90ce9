"""Filling the templates, and writing what comes of them."""

from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from simulator import __version__
from simulator.errors import BadInputError
from simulator.report.tables import printable


def render(template: str, **values: object) -> str:
    """Every value is escaped, unless it is `Markup`."""
    return _templates().get_template(template).render(values, version=__version__)


def check_page_path(path: Path) -> None:
    """BadInputError if a page written there would replace something that is no page."""
    if path.is_dir():
        raise BadInputError(f"{path} is a folder; name a file, such as {path / 'page.html'}")
    if path.is_file() and path.stat().st_size and path.suffix.lower() not in (".html", ".htm"):
        raise BadInputError(f"{path} exists and is not an .html file; choose another name")


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("simulator.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates


def _shown(value: object) -> object:
    """A name that turns the writing direction must not take the sentence around it along."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return "\n".join(map(printable, value.split("\n")))
    return value
