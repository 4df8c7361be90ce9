"""From what the user calls a bot to its files."""

import importlib.machinery
import importlib.metadata
import importlib.util
import os
import re
import site
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from simulator.bots.copies import edited_since
from simulator.bots.guard import ask_guard
from simulator.bots.loading import computed_data
from simulator.bots.mentions import mentions_in
from simulator.bots.neighbours import BotFiles, is_executable, may_be_neighbour
from simulator.bots.source import IN_MEMORY, BotSource, Entry
from simulator.errors import BadInputError, nearest, unknown
from simulator.shipped_files import STRATEGIES
from simulator.specs import BotSpec

ENTRY_POINTS = "schokoly.strategies"

#: The files in strategies/, as this process first saw them.
_imported: dict[str, bytes] = {}


def built_in_bots() -> dict[str, str]:
    """The built-in bots' files, by name."""
    return {path.stem.lower(): path.name for path in sorted(STRATEGIES.glob("[!_.]*.py"))}


def installed_bots() -> dict[str, importlib.metadata.EntryPoint]:
    """Other packages' bots, by name in lower case."""
    points = importlib.metadata.entry_points(group=ENTRY_POINTS)
    return {point.name.lower(): point for point in points}


def find_source(target: str) -> BotSource:
    """A file, a built-in bot, an installed bot or a module, tried in that order."""
    return with_loads(_own_files(target))


def with_loads(source: BotSource, hosts: Sequence[Path] = ()) -> BotSource:
    """The source with the bots that it may load. `hosts` are those that load it."""
    loads, hosts = {}, [*hosts, source.path]
    folder = Path() if source.origin == IN_MEMORY else source.path.parent
    for target, is_sure in mentions_in(source):
        if target.lower() in built_in_bots() or not (is_sure or _may_be_a_bot(target, folder)):
            continue
        try:
            if (found := _own_files(near(target, folder))).path not in hosts:
                loads[target] = with_loads(found, hosts)
        except BadInputError as error:
            if is_sure:
                raise BadInputError(f"{source.path} loads another bot: {error}") from None
    return replace(source, loads=loads) if loads else source


def near(target: str, folder: Path) -> str:
    """A path made absolute: from this folder if the file is there, else from the working one."""
    if not (spec := BotSpec(target, {})).is_path:
        return target
    there = spec.relative_to(folder).target
    return there if os.path.isfile(there) else spec.relative_to(Path()).target  # noqa: PTH113


@cache
def built_in_files(name: str) -> BotSource:
    return _gather(name, name, STRATEGIES, built_in_bots()[name], built_in=True)


def _may_be_a_bot(target: str, folder: Path) -> bool:
    with suppress(OSError, ValueError):
        if BotSpec(target, {}).is_path:
            path = Path(near(target, folder))
            return path.is_file() and (path.suffix.lower() == ".py" or _is_script(path))
    return False


def _is_script(path: Path) -> bool:
    """On some file systems every file is executable, the weights too."""
    with path.open("rb") as file:
        return is_executable(path) and file.read(4).startswith((b"#!", b"\x7fELF"))


def _own_files(target: str) -> BotSource:
    if (spec := BotSpec(target, {})).is_path:
        return _from_file(target, Path(spec.relative_to(Path()).target))
    if (name := target.lower()) in built_in_bots():
        return _built_in(name)
    if re.fullmatch(r"\w+@[0-9a-f]{12}", target):
        raise BadInputError(f"the bot {target} was a Python object; give the function or class")
    installed = installed_bots()
    if point := installed.get(name):
        if source := _from_module(target, name, point.module, point.attr):
            return source
        raise BadInputError(f"installed bot {name!r} needs the missing module {point.module!r}")
    if source := _from_module(target, target.rpartition(".")[2], target):
        return source
    if (nearby := Path(f"{target.replace('.', '/')}.py")).name in _names_in(nearby.parent):
        raise BadInputError(f"unknown bot {target!r}; did you mean the file './{nearby}'?")
    if os.path.isfile(target):  # noqa: PTH113 - never raises
        raise BadInputError(f"unknown bot {target!r}; did you mean the file './{target}'?")
    raise unknown("bot", target, [*built_in_bots(), *installed])


def _built_in(name: str) -> BotSource:
    source = built_in_files(name)
    changed = [n for n, data in source.files.items() if _imported.setdefault(n, data) != data]
    if changed or edited_since(source):
        # This process goes on with the code that it has imported, so this is a user's bot now.
        return _gather(name, name, STRATEGIES, built_in_bots()[name])
    return source


def _from_file(target: str, path: Path) -> BotSource:
    if Entry(path.name).is_program and os.path.isfile(path):  # noqa: PTH113 - never raises
        if not is_executable(path):
            raise BadInputError(
                f"{path} is not Python, so it must be an executable program: give it a first line "
                "such as #!/usr/bin/env node, and chmod +x it"
            )
        return _gather(target, path.stem, path.parent, path.name)
    beside = _names_in(path.parent)
    if path.name not in beside:
        advice = f"; did you mean {meant!r}?" if (meant := nearest(path.name, beside)) else ""
        raise BadInputError(f"there is no bot file {str(path)!r}{advice}")
    return _gather(target, path.stem, path.parent, path.name)


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(path.name for path in folder.iterdir() if path.suffix.lower() == ".py")
    except (OSError, ValueError):
        return []


def _from_module(
    target: str, stem: str, module: str, attribute: str | None = None
) -> BotSource | None:
    parts = module.split(".")
    if not (all(parts) and may_be_neighbour(parts[0]) and (path := _module_file(parts))):
        return None
    folder = path.parents[len(parts) - (path.name != "__init__.py")]
    shared = str(folder) in (*site.getsitepackages(), site.getusersitepackages())
    within = parts[0] if shared else None
    return _gather(target, stem, folder, path.relative_to(folder).as_posix(), within, attribute)


def _module_file(parts: Sequence[str]) -> Path | None:
    """Where a module's source is. Unlike an import, this runs none of its packages."""
    importable = parts[0].isidentifier() and parts[0] != "__main__"
    spec = importlib.util.find_spec(parts[0]) if importable else None
    for part in parts[1:]:
        if spec is None or spec.submodule_search_locations is None:
            return None
        spec = importlib.machinery.PathFinder.find_spec(part, list(spec.submodule_search_locations))
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None


def _gather(
    target: str,
    stem: str,
    folder: Path,
    main: str,
    within: str | None = None,
    attribute: str | None = None,
    *,
    built_in: bool = False,
) -> BotSource:
    found = BotFiles(folder, main, within)

    def source() -> BotSource:
        files = dict(sorted(found.files.items()))
        executable = frozenset(name for name in files if is_executable(folder / name))
        entry = found.entry(attribute)
        return BotSource(target, stem, str(folder), entry, files, built_in, executable=executable)

    if (data := found.written_data()) is ...:
        data = ask_guard(computed_data, source().at(folder), about=str(folder / main))
    found.add_data(data)
    return source()
