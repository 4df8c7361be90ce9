"""The commented bot that an author begins with."""

import shlex
from importlib.resources import files
from pathlib import Path

from simulator.errors import BadInputError
from simulator.files import write_file


def write_starter(name: str) -> tuple[Path, str]:
    """Write NAME.py. Returns its path, and the word by which a shell gives it to `--bot`."""
    path = Path(name if name.lower().endswith(".py") else f"{name}.py")
    if path.name.startswith(".") or ":" in path.name or not name.isprintable():
        raise BadInputError(f"{name!r} cannot name a bot's file; try a word, such as mine")
    if path.exists() or path.is_symlink():
        raise BadInputError(f"{path} already exists; choose another name")
    bot = str(path) if path.is_absolute() else f"./{path}"
    starter = files("simulator.plugins").joinpath("starter.py.txt").read_text("utf-8")
    starter = starter.replace("@CHEAPER@", shlex.quote(f"{bot}:price=3"))
    write_file(path, starter.replace("@FILE@", shlex.quote(bot)))
    return path, shlex.quote(bot)
