"""Finds a bot's source by its target: a path, or the name of a built-in bot or of a module."""

import importlib.machinery
import importlib.metadata
import importlib.util
import os
import re
import site
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from simulator.bots.find.dependencies import FileCollector, load_candidates, without_parameters
from simulator.bots.load import jobs
from simulator.bots.program_files import PROGRAM_STARTS, check_startable
from simulator.bots.source import (
    IN_MEMORY,
    BotSource,
    Entry,
    is_executable,
    is_reserved_module,
    originals_changed,
)
from simulator.bots.supervise.client import shared_client
from simulator.errors import BadInputError, closest_name, unknown
from simulator.shipped_files import STRATEGIES
from simulator.specs import BotSpec

ENTRY_POINTS = "schokoly.strategies"

#: The files in strategies/ as this process first read them. The built-in bots share some.
_first_read: dict[str, bytes] = {}


def built_in_bots() -> dict[str, str]:
    """Return the built-in bots' file names, by the name of the bot."""
    return {path.stem.lower(): path.name for path in sorted(STRATEGIES.glob("[!_.]*.py"))}


def installed_bots() -> dict[str, importlib.metadata.EntryPoint]:
    """Return the bots that other packages declare, by name in lower case."""
    points = importlib.metadata.entry_points(group=ENTRY_POINTS)
    return {point.name.lower(): point for point in points}


@cache
def built_in_source(name: str) -> BotSource:
    return replace(_collect(name, name, STRATEGIES, built_in_bots()[name]), built_in=True)


def find_source(target: str) -> BotSource:
    """Read a bot's files and those of the bots that it loads, or raise BadInputError.

    The target is tried as a path, a built-in bot, an installed bot and a module, in that order.
    """
    return with_loaded_bots(_find_own_files(target))


def with_loaded_bots(source: BotSource, hosts: Sequence[Path] = ()) -> BotSource:
    """Add the users' bots that a source may load. `hosts` are the bots that load this one."""
    loads, hosts = {}, [*hosts, source.path]
    folder = Path() if source.origin == IN_MEMORY else source.path.parent
    for target, is_certain in load_candidates(source):
        if target.lower() in built_in_bots() or not (is_certain or is_bot_file(target, folder)):
            continue
        try:
            found = _find_own_files(resolve_target(target, folder))
            if found.path not in hosts:
                loads[target] = with_loaded_bots(found, hosts)
        except BadInputError as error:
            if is_certain:
                raise BadInputError(f"{source.path} loads another bot: {error}") from None
    outside = source.outside - {str(each.path) for each in loads.values()}  # those are copied
    return replace(source, loads=loads, outside=outside) if loads else source


def loaded_built_ins(source: BotSource, parameter_texts: Iterable[str]) -> dict[str, str] | None:
    """Return the digests of the built-in bots that a bot may load, or None if it loads no bot."""
    if not load_candidates(source):
        return None
    targets = [*_nested_candidates(source), *map(without_parameters, parameter_texts)]
    names = built_in_bots().keys() & {target.lower() for target in targets}
    return {name: find_source(name).digest for name in names}


def resolve_target(target: str, folder: Path) -> str:
    """Make a path absolute: from `folder` if the file is there, else from the working folder."""
    spec = BotSpec(target, {})
    if not spec.is_path:
        return target
    in_folder = spec.relative_to(folder).target
    return in_folder if _is_file(in_folder) else spec.relative_to(Path()).target


def _nested_candidates(source: BotSource) -> Iterator[str]:
    yield from (candidate.target for candidate in load_candidates(source))
    for loaded in source.loads.values():
        yield from _nested_candidates(loaded)


def _is_file(path: str | Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 - unlike Path.is_file, it never raises


def is_bot_file(target: str, folder: Path) -> bool:
    """Tell whether the target is the path of a Python file or of a program."""
    with suppress(OSError, ValueError):
        if BotSpec(target, {}).is_path:
            path = Path(resolve_target(target, folder))
            return path.is_file() and (path.suffix.lower() == ".py" or _is_program(path))
    return False


def _is_program(path: Path) -> bool:
    # The mode alone is not enough: on some file systems every file is executable.
    with path.open("rb") as file:
        return is_executable(path) and file.read(8).startswith(PROGRAM_STARTS)


def _find_own_files(target: str) -> BotSource:
    spec, name = BotSpec(target, {}), target.lower()
    if spec.is_path:
        return _from_file(target, Path(spec.relative_to(Path()).target))
    if name in built_in_bots():
        return _from_built_in(name)
    if re.fullmatch(r"\w+@[0-9a-f]{12}", target):
        raise BadInputError(f"the bot {target} was a Python object; give the function or class")
    installed = installed_bots()
    if point := installed.get(name):
        if source := _from_module(target, name, point.module, point.attr):
            return source
        raise BadInputError(f"installed bot {name!r} needs the missing module {point.module!r}")
    if source := _from_module(target, target.rpartition(".")[2], target):
        return source
    for file in (f"{target.replace('.', '/')}.py", target):
        if _is_file(file):
            raise BadInputError(f"unknown bot {target!r}; did you mean the file './{file}'?")
    raise unknown("bot", target, [*built_in_bots(), *installed])


def _from_built_in(name: str) -> BotSource:
    source = built_in_source(name)
    changed = [n for n, data in source.files.items() if _first_read.setdefault(n, data) != data]
    if changed or originals_changed(source):
        # This process cannot import the edited code again, so it plays from a copy as a user's bot.
        return _collect(name, name, STRATEGIES, built_in_bots()[name])
    return source


def _from_file(target: str, path: Path) -> BotSource:
    if Entry(path.name).is_program and _is_file(path):
        check_startable(path)
    elif path.name not in (present := _python_files_in(path.parent)):
        advice = f"; did you mean {meant!r}?" if (meant := closest_name(path.name, present)) else ""
        raise BadInputError(f"there is no bot file {str(path)!r}{advice}")
    return _collect(target, path.stem, path.parent, path.name)


def _python_files_in(folder: Path) -> list[str]:
    try:
        return sorted(path.name for path in folder.iterdir() if path.suffix.lower() == ".py")
    except (OSError, ValueError):
        return []


def _from_module(
    target: str, stem: str, module: str, attribute: str | None = None
) -> BotSource | None:
    parts = module.split(".")
    if not all(parts) or is_reserved_module(parts[0]) or not (path := _module_file(parts)):
        return None
    depth = len(parts) if path.name == "__init__.py" else len(parts) - 1
    folder = path.parents[depth]
    is_shared = str(folder) in (*site.getsitepackages(), site.getusersitepackages())
    main = path.relative_to(folder).as_posix()
    return _collect(target, stem, folder, main, parts[0] if is_shared else None, attribute)


def _module_file(parts: Sequence[str]) -> Path | None:
    """Find a module's source file. Unlike an import, this runs none of its packages."""
    importable = parts[0].isidentifier() and parts[0] != "__main__"
    spec = importlib.util.find_spec(parts[0]) if importable else None
    for part in parts[1:]:
        if spec is None or spec.submodule_search_locations is None:
            return None
        spec = importlib.machinery.PathFinder.find_spec(part, list(spec.submodule_search_locations))
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None


def _collect(
    target: str,
    stem: str,
    folder: Path,
    main: str,
    only_package: str | None = None,
    attribute: str | None = None,
) -> BotSource:
    """Read the bot's own file, the files that it imports, and those in its DATA."""
    collector = FileCollector(folder, main, only_package)
    data = collector.declared_data()
    if data is ...:
        code = collector.source(target, stem, attribute).at_origin()
        data = shared_client.request("load", partial(jobs.evaluate_data, code), code.main)
    collector.add_data(data)
    return collector.source(target, stem, attribute)
