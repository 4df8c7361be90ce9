"""The commented bot or house rule that an author begins with."""

import shlex
from importlib.resources import files
from pathlib import Path

from simulator.errors import BadInputError
from simulator.files import write_file
from simulator.typed_values import as_toml

_TEMPLATES = {"bot": "starter.py.txt", "house rule": "rule_starter.py.txt"}


def write_starter(name: str, what: str = "bot") -> tuple[Path, str]:
    """Write NAME.py. Returns its path, and the word by which a shell names it."""
    path = Path(name if name.lower().endswith(".py") else f"{name}.py")
    if path.name.startswith(".") or ":" in path.name or not name.isprintable():
        raise BadInputError(f"{name!r} cannot name a {what}'s file; try a word, such as mine")
    if path.exists() or path.is_symlink():
        raise BadInputError(f"{path} already exists; choose another name")
    file = str(path) if path.is_absolute() else f"./{path}"
    starter = files("simulator.plugins").joinpath(_TEMPLATES[what]).read_text("utf-8")
    words = {
        "@CHEAPER@": f"{file}:price=3",
        "@SWEEP@": f"sweep.rules.house_rules=[[],[{as_toml(file)}]]",
        "@FILE@": file,
    }
    for mark, word in words.items():
        starter = starter.replace(mark, shlex.quote(word))
    write_file(path, starter)
    return path, shlex.quote(file)
