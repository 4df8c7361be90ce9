"""The commented bot or house rule that an author begins with."""

import shlex
from importlib.resources import files
from pathlib import Path

from simulator.errors import BadInputError
from simulator.files import make_executable, write_file
from simulator.typed_values import as_toml

_STEMS = {"bot": "starter", "house rule": "rule_starter"}
_SUFFIXES = {"python": ".py", "javascript": ".js"}


def write_starter(name: str, what: str = "bot", language: str | None = None) -> tuple[Path, str]:
    """Write NAME.py, or NAME.js. Returns its path, and the word by which a shell names it."""
    is_javascript = what == "bot" and name.lower().endswith(".js")
    suffix = _SUFFIXES[language or ("javascript" if is_javascript else "python")]
    path = Path(name if name.lower().endswith(suffix) else name + suffix)
    if path.name.startswith(".") or ":" in path.name or not name.isprintable():
        raise BadInputError(f"{name!r} cannot name a {what}'s file; try a word, such as mine")
    if path.exists() or path.is_symlink():
        raise BadInputError(f"{path} already exists; choose another name")
    file = str(path) if path.is_absolute() else f"./{path}"
    starter = (
        files("simulator.authoring").joinpath(f"{_STEMS[what]}{suffix}.txt").read_text("utf-8")
    )
    words = {
        "@CHEAPER@": f"{file}:price=3",
        "@SWEEP@": f"sweep.rules.house_rules=[[],[{as_toml(file)}]]",
        "@FILE@": file,
    }
    for mark, word in words.items():
        starter = starter.replace(mark, shlex.quote(word))
    write_file(path, starter)
    if starter.startswith("#!"):
        make_executable(path)
    return path, shlex.quote(file)
