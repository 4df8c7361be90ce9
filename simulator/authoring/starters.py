"""`bots new` and `rules new`: write a commented bot or house rule for an author to begin with."""

import shlex
from importlib.resources import files
from pathlib import Path
from typing import Literal

from simulator.errors import BadInputError
from simulator.files import make_executable, write_file
from simulator.paths import local_path
from simulator.typed_values import as_toml

_SUFFIXES = {"python": ".py", "javascript": ".js"}


def write_starter(
    name: str, what: Literal["bot", "house rule"] = "bot", language: str | None = None
) -> tuple[Path, str]:
    """Write NAME.py or NAME.js. Return its path, and that path quoted for a shell command."""
    if language is None:
        language = "javascript" if what == "bot" and name.lower().endswith(".js") else "python"
    suffix = _SUFFIXES[language]
    path = local_path(name if name.lower().endswith(suffix) else name + suffix)
    if path.name.startswith(".") or ":" in path.name or not name.isprintable():
        raise BadInputError(f"{name!r} cannot name a {what}'s file; try a word, such as mine")
    if path.exists() or path.is_symlink():
        raise BadInputError(f"{path} already exists; choose another name")

    template = files("simulator.authoring") / "templates" / f"{what.replace(' ', '_')}{suffix}.txt"
    text = template.read_text("utf-8")
    file = str(path) if path.is_absolute() else f"./{path}"
    placeholders = {
        "@CHEAPER@": f"{file}:price=3",
        "@SWEEP@": f"sweep.rules.house_rules=[[],[{as_toml(file)}]]",
        "@FILE@": file,
    }
    for placeholder, argument in placeholders.items():
        text = text.replace(placeholder, shlex.quote(argument))
    write_file(path, text)
    if text.startswith("#!"):
        make_executable(path)
    return path, shlex.quote(file)
