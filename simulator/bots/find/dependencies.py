"""Reads from a bot's code, without running it, which files it needs and which bots it may load."""

import ast
import os
import pickletools
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from simulator.bots.find import spelt_paths
from simulator.bots.program_files import declared
from simulator.bots.source import (
    IN_MEMORY,
    MAX_BYTES,
    MAX_FILES,
    MODULE_SUFFIXES,
    BotSource,
    Entry,
    files_under,
    is_executable,
    is_private,
    is_reserved_module,
)
from simulator.errors import BadInputError

_MAX_TARGET_LENGTH = 1000


class FileCollector:
    """Collects a bot's own file, and every file in its folder that it imports, however indirectly.

    In a folder that other software shares, `only_package` names the one package to take files from.
    """

    def __init__(self, folder: Path, main: str, only_package: str | None = None) -> None:
        self._folder, self._main, self._only_package = folder, main, only_package
        self._files: dict[str, bytes] = {}
        self._outside: set[str] = set()
        self._bytes = 0
        self._package: str | None = None
        self._is_python = not Entry(main).is_program
        if self._is_python:
            self._add(self._module_files(PurePosixPath(main).parent.parts))
        self._add([main])

    def source(self, target: str, stem: str, attribute: str | None) -> BotSource:
        """Return what has been collected so far."""
        files = dict(sorted(self._files.items()))
        executable = frozenset(name for name in files if is_executable(self._folder / name))
        private = frozenset(name for name in files if is_private(self._folder / name))
        entry = Entry(self._main, self._package, attribute)
        if self._is_python:
            spelt = spelt_paths.in_python(files)
        else:
            spelt = spelt_paths.in_program(self._main, files)
        return BotSource(
            target,
            stem,
            str(self._folder),
            entry,
            files,
            executable=executable,
            private=private,
            outside=frozenset(self._outside | spelt),
        )

    def declared_data(self) -> object:
        """Return the bot's DATA, unchecked, or `...` if only running its file can tell."""
        if self._is_python:
            return _literal_data(self._parse(self._main))
        try:
            return declared("DATA", "[", self._files[self._main]) or []
        except ValueError:
            return None  # which `add_data` refuses

    def add_data(self, data: object) -> None:
        """Add the files and folders that the bot's DATA lists."""
        bot = self._folder / self._main
        names = [data] if isinstance(data, str) else data
        if not isinstance(names, list | tuple | set) or any(type(x) is not str for x in names):
            raise BadInputError(f'{bot}: DATA must be a list of files, such as ["weights.npz"]')
        for name in names:
            written = Path(os.path.expanduser(name))  # noqa: PTH111 - it never raises
            path = Path(os.path.normpath(bot.parent / written))
            if not path.is_relative_to(bot.parent):
                if not written.is_absolute():
                    raise BadInputError(
                        f"{bot}: DATA file {name!r} must lie in the bot's own folder, or be given "
                        "by an absolute path"
                    )
                if not os.path.exists(path):  # noqa: PTH110 - it never raises
                    raise BadInputError(f"{bot}: DATA file {name!r} does not exist")
                self._outside.add(str(path))
                continue
            if not path.exists():
                raise BadInputError(f"{bot}: DATA file {name!r} is not beside the bot")
            for file in files_under(path) if path.is_dir() else [path]:
                self._add([file.relative_to(self._folder).as_posix()])

    def _add(self, names: list[str]) -> None:
        while names:
            if (name := names.pop()) not in self._files:
                self._files[name] = self._read(self._folder / name)
                if self._is_python and (name.endswith(".py") or name == self._main):
                    names.extend(self._imported_by(name))

    def _read(self, path: Path) -> bytes:
        try:
            self._bytes += path.stat().st_size
            if self._bytes > MAX_BYTES or len(self._files) >= MAX_FILES:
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
            return _parse_quietly(self._files[name])
        except (SyntaxError, ValueError) as error:
            line = f", line {number}" if (number := getattr(error, "lineno", None)) else ""
            raise BadInputError(
                f"cannot load {self._folder / name}{line}: {type(error).__name__}: {error.args[0]}"
            ) from None

    def _imported_by(self, name: str) -> Iterator[str]:
        importer = PurePosixPath(name).parts
        for dots, module in _imports(self._parse(name)):
            if dots:
                yield from self._module_files((*importer[:-dots], *module))
            elif not is_reserved_module(module[0]) and self._only_package in (None, module[0]):
                found = self._module_files(module)
                # In the folder `kit`, `import kit.helper` may mean the `helper.py` beside the bot.
                names_folder = module[0] == self._folder.name and self._only_package is None
                if not found and names_folder and (found := self._module_files(module[1:])):
                    self._package = module[0]
                yield from found

    def _module_files(self, module: tuple[str, ...]) -> list[str]:
        """Return the files that importing this module would run, including its packages'."""
        found = []
        for depth in range(1, len(module) + 1):
            stem = "/".join(module[:depth])
            for name in (f"{stem}/__init__.py", *(stem + suffix for suffix in MODULE_SUFFIXES)):
                if (self._folder / name).is_file():
                    found.append(name)
                    break
        return found


class LoadCandidate(NamedTuple):
    """A string in a bot's code that may reach `load_bot`."""

    target: str
    is_certain: bool  # it is written as the argument of the call


def load_candidates(source: BotSource) -> list[LoadCandidate]:
    """Return every string in the code of a bot that uses `load_bot`, and none for any other bot.

    Any string may reach the call, by way of a list, a default or a constant. One too many only
    copies a spare file, while one too few would let an edited bot keep its host's rating.
    """
    is_object = source.origin == IN_MEMORY
    suffix = ".pickle" if is_object else ".py"
    code = [data for name, data in source.files.items() if name.lower().endswith(suffix)]
    if source.entry.is_program or not any(b"load_bot" in data for data in code):
        return []
    read = _candidates_in_pickle if is_object else _candidates_in_python
    found = {candidate for data in code for candidate in read(data)}
    return sorted(each for each in found if 0 < len(each.target) < _MAX_TARGET_LENGTH)


def without_parameters(text: str) -> str:
    """Return a bot's target. Unlike `BotSpec.parse`, this accepts the first part of an f-string."""
    return re.split(r":(?![^:=]*/)", text, maxsplit=1)[0].strip()


def _candidates_in_pickle(data: bytes) -> Iterator[LoadCandidate]:
    for _, value, _ in pickletools.genops(data):
        if isinstance(value, str):
            yield LoadCandidate(without_parameters(value), is_certain=False)


def _candidates_in_python(code: bytes) -> Iterator[LoadCandidate]:
    for node in ast.walk(_parse_quietly(code)):
        match node:
            case ast.Constant(str(text)):
                yield LoadCandidate(without_parameters(text), is_certain=False)
            case ast.Call(
                ast.Name("load_bot") | ast.Attribute(_, "load_bot"), [ast.Constant(str(text)), *_]
            ):
                yield LoadCandidate(without_parameters(text), is_certain=True)


def _parse_quietly(code: bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # they are shown when the bot is imported
        return ast.parse(code)


def _literal_data(tree: ast.Module) -> object:
    """Return the value of DATA if one literal is all that sets it, else `...`; `[]` if unset."""
    changes = [node for node in ast.walk(tree) if _may_change_data(node)]
    if not changes:
        return []
    for node in tree.body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value is not None:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            if targets == changes:
                with suppress(ValueError, TypeError):
                    return ast.literal_eval(node.value)
    return ...


def _may_change_data(node: ast.AST) -> bool:
    match node:
        case ast.Name("DATA", ast.Store()) | ast.Attribute(ast.Name("DATA")):
            return True
        case ast.alias(name, asname):
            return (asname or name) == "DATA"
    return False


def _imports(tree: ast.Module) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Yield the number of leading dots and the parts of the name, for all that may be imported."""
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
