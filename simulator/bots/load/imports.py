"""The bots that this process has imported: one import for each name and set of parameters."""

import gc
import inspect
import os
import re
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from simulator.bots.load.package import BotPackage, package_name
from simulator.bots.load.process_state import ProcessState, restore_default_state
from simulator.bots.opened_files import OpenedFiles
from simulator.bots.parameters import ARGUMENTS
from simulator.bots.source import LocalFiles, digest_of
from simulator.errors import BadInputError
from simulator.game.played import storable

#: Where to send a line for the user, such as that compiling has begun.
Notify = Callable[[str], None] | None

#: How many sets of parameters stay imported for one name.
_MAX_IMPORTS = 4
_SEEDING = re.compile(rb"(?i)seed\w*\(|import.*seed|set_?state")


class ImportedBot:
    """One import of a bot's files, which shares no module with another.

    Without `own_state` it runs in the `ProcessState` of its caller, as a built-in bot always does.
    """

    def __init__(self, files: LocalFiles, *, own_state: bool = True) -> None:
        from simulator.bots.match.strategy import Strategy  # it imports Numba, which is slow

        self.files = files
        self.is_claimed = False  # whether a name and a set of parameters have taken it
        self.opened: OpenedFiles | None = None
        self._package = BotPackage(files)
        self._state: ProcessState | None = None
        self._is_prepared = False
        if own_state and not files.is_built_in:
            self.opened = OpenedFiles()
            self._state = ProcessState(
                self._package.main_module, self.opened, own_generators=_may_seed(files)
            )
        with self._running():
            module = self._import_module()
            self.read_on_import = tuple(self.outside_files())
            # Compiled code holds the values of its globals, even those read from outside files.
            stamps = (f"{path} {Path(path).stat().st_ctime_ns}" for path in self.read_on_import)
            self.strategy = Strategy(module, "".join([package_name(files), files.digest, *stamps]))

    def activate(self) -> None:
        """Put its modules and its state in force. Call this before any of its code runs."""
        self._package.activate()
        if self._state:
            self._state.activate()

    def prepare(self, parameters: Mapping[str, Any], notify: Notify = None) -> None:
        """Compile it if it is a compiled bot, and run its `setup`."""
        if not self._is_prepared:
            if program := self.strategy.program:
                program.arguments = parameters.get(ARGUMENTS, [])
            with self._running(), self._package.bare_names():
                self.strategy.prepare(notify)
            self._is_prepared = True

    def outside_files(self) -> list[str]:
        """Return the files that it has read so far and that are not its own."""
        return self.opened.read_outside(self.files.folder) if self.opened else []

    def _import_module(self) -> ModuleType:
        from simulator.bots.match.programs import module_for

        files = self.files
        if files.is_built_in:
            _check_unchanged(files)
        module = module_for(files.main) if files.entry.is_program else self._package.load()
        if files.entry.attribute:
            named = getattr(module, files.entry.attribute)
            setattr(module, "Bot" if inspect.isclass(named) else "choose", named)
        return module

    @contextmanager
    def _running(self) -> Iterator[None]:
        with load_errors(self.files):
            try:
                self.activate()
                yield
            finally:
                if self._state:
                    restore_default_state()


#: By package name and digest.
_first_imports: dict[tuple[str, str], ImportedBot] = {}
#: By digest and name, and then by parameters, the most recently used last.
_own_imports: dict[tuple[str, str], dict[str, ImportedBot]] = {}
#: Built-in bots are imported in the caller's process, which may have many threads.
_lock = threading.RLock()


def first_import(files: LocalFiles) -> ImportedBot:
    """Return the import that describes a bot and owns its compiled code. It is never dropped."""
    with _lock:
        if (key := (package_name(files), files.digest)) not in _first_imports:
            _first_imports[key] = ImportedBot(files)
        return _first_imports[key]


def prepared_import(
    files: LocalFiles, name: str, parameters: Mapping[str, Any], notify: Notify = None
) -> ImportedBot:
    """Return the import that plays under this name with these parameters, ready to play."""
    from simulator.bots.match.strategy import prepare_engine

    with _lock:
        imported = first_import(files)
        # Compiled code can keep nothing in its globals, so one import serves all who play it.
        if not (files.is_built_in or imported.strategy.is_all_compiled):
            imported = _own_import(imported, files, name, repr(parameters))
        imported.prepare(parameters, notify)
        prepare_engine(notify)  # last, since another process may be compiling it meanwhile
    return imported


def _own_import(first: ImportedBot, files: LocalFiles, name: str, parameters: str) -> ImportedBot:
    recent = _own_imports.setdefault((files.digest, name), {})
    own = recent.pop(parameters, None) or (ImportedBot(files) if first.is_claimed else first)
    recent[parameters], first.is_claimed = own, True
    own.strategy.deciders = first.strategy.deciders  # so that nothing is compiled twice
    for oldest in list(recent)[:-_MAX_IMPORTS]:
        del recent[oldest]
        gc.collect()  # a module is a reference cycle, and may hold a large model
    return own


@contextmanager
def load_errors(files: LocalFiles) -> Iterator[None]:
    """Turn whatever goes wrong into a BadInputError of one line, which points into these files."""
    try:
        yield
    except (Exception, SystemExit) as error:
        is_ours = isinstance(error, BadInputError)
        raised = error.__cause__ if is_ours and error.__cause__ else error
        places = [
            f"{frame.filename}, line {frame.lineno}"
            for frame in traceback.extract_tb(raised.__traceback__)
            if frame.filename.startswith(f"{files.folder}{os.sep}")
        ]
        place = places[-1] if places else files.main
        is_plain = is_ours or files.entry.is_program
        cause = str(error) if is_plain else f"{type(error).__name__}: {error}"
        raise BadInputError(for_the_author(f"cannot load {place}: {cause}", [files])) from error


def for_the_author(message: str, copies: Sequence[LocalFiles]) -> str:
    """Make an error name the author's files instead of the copies that ran, and add any hint."""
    if re.search("FileNotFoundError|ENOENT|MODULE_NOT_FOUND", message):
        message += " (A bot runs from a copy of its files: is this one in its DATA?)"
    for copy in (each for host in copies for each in host.with_loads()):
        message = message.replace(str(copy.folder), copy.origin)
        # Numba gives paths relative to the working folder.
        message = message.replace(f'"{os.path.relpath(copy.folder)}/', f'"{copy.origin}/')
        message = message.replace(f"{package_name(copy)}.", "")
    return storable(message)


def _may_seed(files: LocalFiles) -> bool:
    """Tell whether the bot's code seems to seed a random generator."""
    return any(map(_SEEDING.search, files.read_code()))


def _check_unchanged(files: LocalFiles) -> None:
    """A built-in bot plays from this machine's own files, which may differ from the caller's."""
    contents = {name: (files.folder / name).read_bytes() for name in files.names}
    if digest_of(files.entry, contents, files.loads) != files.digest:
        raise BadInputError("its files here are not those that the run began with")
