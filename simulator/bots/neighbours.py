"""Which files belong to a bot, read from its code without running it."""

import ast
import importlib.machinery
import json
import os
import re
import stat
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from simulator.bots.source import Entry
from simulator.errors import BadInputError

MAX_BYTES = 256 * 2**20
MAX_FILES = 10_000

CODE_SUFFIXES = (".py", *importlib.machinery.EXTENSION_SUFFIXES)
#: How a program lists its files: in a comment, or in a text within a binary.
_DATA_COMMENT = re.compile(rb"(?:#|//|--|/\*|;|%)[ \t]*DATA[ \t]*=[ \t]*(\[[^]\n]*\])")


def may_be_neighbour(module: str) -> bool:
    """No file beside a bot stands in for the standard library or for this package."""
    return module != "simulator" and module not in sys.stdlib_module_names


class BotFiles:
    """A bot's own file, and every file in its folder that it imports, however indirectly.

    Where the folder is shared with other software, `within` names the one package to take from.
    """

    def __init__(self, folder: Path, main: str, within: str | None = None) -> None:
        self.files: dict[str, bytes] = {}
        self._folder, self._main, self._within = folder, main, within
        self._package: str | None = None
        self._bytes = 0
        self._is_python = not Entry(main).is_program
        if self._is_python:
            self._add(self._module_files(PurePosixPath(main).parent.parts))
        self._add([main])

    def entry(self, attribute: str | None) -> Entry:
        return Entry(self._main, self._package, attribute)

    def written_data(self) -> object:
        """The bot's DATA if it is written out, or `...` if only running the file can tell."""
        if not self._is_python:
            comment = _DATA_COMMENT.search(self.files[self._main])
            with suppress(ValueError):
                return json.loads(comment[1]) if comment else []
            return None
        tree = self._parse(self._main)
        mentions = [
            node
            for node in ast.walk(tree)
            if (isinstance(node, ast.Name) and node.id == "DATA" and type(node.ctx) is ast.Store)
            or (isinstance(node, ast.alias) and (node.asname or node.name) == "DATA")
            or (isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "DATA")
        ]
        for node in tree.body:
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value is not None:
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                if targets == mentions:
                    try:
                        return ast.literal_eval(node.value)
                    except (ValueError, TypeError):
                        break
        return ... if mentions else []

    def add_data(self, data: object) -> None:
        """Take in the files and folders that the bot's DATA lists."""
        bot = self._folder / self._main
        listed = [data] if isinstance(data, str) else data
        if not isinstance(listed, list | tuple | set) or any(type(x) is not str for x in listed):
            raise BadInputError(f'{bot}: DATA must be a list of files, such as ["weights.npz"]')
        for name in listed:
            path = Path(os.path.normpath(bot.parent / name))
            if not path.is_relative_to(bot.parent):
                raise BadInputError(f"{bot}: DATA file {name!r} must lie in the bot's own folder")
            if not path.exists():
                raise BadInputError(f"{bot}: DATA file {name!r} is not beside the bot")
            for file in files_under(path) if path.is_dir() else [path]:
                self._add([file.relative_to(self._folder).as_posix()])

    def _add(self, names: list[str]) -> None:
        while names:
            if (name := names.pop()) not in self.files:
                self.files[name] = self._read(self._folder / name)
                if self._is_python and (name.endswith(".py") or name == self._main):
                    names.extend(self._imported_by(name))

    def _read(self, path: Path) -> bytes:
        try:
            self._bytes += path.stat().st_size
            if self._bytes > MAX_BYTES or len(self.files) >= MAX_FILES:
                raise BadInputError(
                    f"{self._folder / self._main}: a bot may have {MAX_FILES:,} files and "
                    f"{MAX_BYTES >> 20} MB in all; let it open larger data by an absolute path"
                )
            if not path.is_file():
                raise BadInputError(f"cannot read {path}: it is not an ordinary file")
            return path.read_bytes()
        except OSError as error:
            raise BadInputError(f"cannot read {path}: {error.strerror}") from None

    def _parse(self, name: str) -> ast.Module:
        try:
            with warnings.catch_warnings(action="ignore"):  # they are given when it is imported
                return ast.parse(self.files[name])
        except (SyntaxError, ValueError) as error:
            line = f", line {error.lineno}" if getattr(error, "lineno", None) else ""  # type: ignore[union-attr]
            raise BadInputError(
                f"cannot load {self._folder / name}{line}: {type(error).__name__}: {error.args[0]}"
            ) from None

    def _imported_by(self, name: str) -> Iterator[str]:
        here = PurePosixPath(name).parts
        for level, module in _imports(self._parse(name)):
            if level:
                yield from self._module_files((*here[:-level], *module))
            elif may_be_neighbour(module[0]) and self._within in (None, module[0]):
                found = self._module_files(module)
                by_folder = module[0] == self._folder.name and self._within is None
                if not found and by_folder and (found := self._module_files(module[1:])):
                    self._package = module[0]
                yield from found

    def _module_files(self, module: tuple[str, ...]) -> list[str]:
        """The files that importing this module would run, its packages' included."""
        found = []
        for depth in range(1, len(module) + 1):
            stem = "/".join(module[:depth])
            names = [f"{stem}/__init__.py", *(stem + suffix for suffix in CODE_SUFFIXES)]
            found += [name for name in names if (self._folder / name).is_file()][:1]
        return found


def _imports(tree: ast.Module) -> Iterator[tuple[int, tuple[str, ...]]]:
    """How many leading dots, and the parts of its name, for all that the code may import."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from ((0, tuple(alias.name.split("."))) for alias in names)
            case ast.ImportFrom(module, names, level):
                package = module.split(".") if module else []
                yield from ((level, (*package, alias.name)) for alias in names)
            case ast.Call(
                ast.Name("import_module" | "__import__") | ast.Attribute(_, "import_module"),
                [ast.Constant(str(name)), *_],
            ):
                bare = name.lstrip(".")
                yield len(name) - len(bare), tuple(bare.split("."))


def is_executable(file: Path) -> bool:
    return bool(file.stat().st_mode & stat.S_IXUSR)


def files_under(folder: Path) -> Iterator[Path]:
    """Leaves out what tools drop there, which would change the bot's identity."""
    for path in folder.rglob("*"):
        parts = path.relative_to(folder).parts
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
            yield path
