"""The imports of bots that this process holds: one for each name and set of parameters."""

import gc
import inspect
import os
import re
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from simulator.bots.importing import BotPackage, package_name
from simulator.bots.source import BotSource, Unpacked, code_among
from simulator.bots.surroundings import Surroundings, leave
from simulator.errors import BadInputError
from simulator.game.played import storable
from simulator.shipped_files import STRATEGIES

Notify = Callable[[str], None] | None

#: Of one name, so many sets of parameters stay imported.
_MAX_IMPORTS = 4


class ImportedBot:
    """One import of a bot's files, which shares nothing with another.

    A `guest` does share the surroundings of whoever loads it.
    """

    def __init__(self, bot: Unpacked, *, guest: bool = False) -> None:
        from simulator.bots.match.programs import module_for
        from simulator.bots.match.strategy import Strategy

        self.bot, self.is_taken, self._is_prepared = bot, False, False
        self._package = BotPackage(bot)
        self.surroundings = None
        if bot.folder != STRATEGIES and not guest:
            self.surroundings = Surroundings(self._package.main, seeds=_may_seed(bot))
        with self._running():
            if bot.folder == STRATEGIES:
                _check_unchanged(bot)
            is_program = bot.entry.is_program
            module = module_for(bot.folder / bot.entry.main) if is_program else self._package.load()
            if bot.entry.attribute:
                named = getattr(module, bot.entry.attribute)
                setattr(module, "Bot" if inspect.isclass(named) else "choose", named)
            # Compiled code holds what its globals were, wherever they were read from.
            stamps = (f"{path} {Path(path).stat().st_ctime_ns}" for path in self.outside())
            self.strategy = Strategy(module, "".join([package_name(bot), bot.digest, *stamps]))

    def enter(self) -> None:
        self._package.make_current()
        if self.surroundings:
            self.surroundings.enter()

    def prepare(self, notify: Notify = None) -> None:
        if not self._is_prepared:
            with self._running(), self._package.at_home():
                self.strategy.prepare(notify)
            self._is_prepared = True

    def outside(self) -> list[str]:
        return self.surroundings.outside(self.bot.folder) if self.surroundings else []

    @contextmanager
    def _running(self) -> Iterator[None]:
        with blamed_on(self.bot):
            try:
                self.enter()
                yield
            finally:
                if self.surroundings:
                    leave()


#: By package and digest. The first import of a bot describes it, and owns its compiled code.
_firsts: dict[tuple[str, str], ImportedBot] = {}
#: By digest and name, and then by parameters, the latest last.
_imports: dict[tuple[str, str], dict[str, ImportedBot]] = {}
#: Built-in bots are loaded in the caller's process, which may have many threads.
_lock = threading.RLock()


def first_import(bot: Unpacked) -> ImportedBot:
    with _lock:
        if (key := (package_name(bot), bot.digest)) not in _firsts:
            _firsts[key] = ImportedBot(bot)
        return _firsts[key]


def own_import(bot: Unpacked, name: str, parameters: object, notify: Notify = None) -> ImportedBot:
    """The import that plays under this name with these parameters, and for no other."""
    from simulator.bots.match.strategy import prepare_engine

    with _lock:
        own = first = first_import(bot)
        prepare_engine(notify)
        if first.surroundings and not first.strategy.is_all_compiled:  # it can remember things
            kept = _imports.setdefault((bot.digest, name), {})
            key = repr(parameters)
            if key in kept:
                own = kept.pop(key)
            elif first.is_taken:
                own = ImportedBot(bot)
            kept[key], first.is_taken = own, True
            own.strategy.deciders = first.strategy.deciders
            for old in list(kept)[:-_MAX_IMPORTS]:
                del kept[old]
                gc.collect()  # a module is a cycle, and may hold a large model
        own.prepare(notify)
    return own


@contextmanager
def blamed_on(bot: Unpacked) -> Iterator[None]:
    """Turn whatever goes wrong into one line that points into the bot's files."""
    try:
        yield
    except (Exception, SystemExit) as error:
        ours = isinstance(error, BadInputError)
        frames = traceback.extract_tb(((ours and error.__cause__) or error).__traceback__)
        places = [
            f"{frame.filename}, line {frame.lineno}"
            for frame in frames
            if frame.filename.startswith(f"{bot.folder}{os.sep}")
        ]
        place = places[-1] if places else bot.folder / bot.entry.main
        cause = str(error) if ours or bot.entry.is_program else f"{type(error).__name__}: {error}"
        raise BadInputError(as_originals(f"cannot load {place}: {cause}", [bot])) from error


def as_originals(text: str, bots: Sequence[Unpacked]) -> str:
    """Name the files that the author edits, not the copies that ran."""
    if re.search("FileNotFoundError|ENOENT|MODULE_NOT_FOUND", text):  # the original may be there
        text += " (A bot runs from a copy of its files: is this one in its DATA?)"
    if re.search(r"Can't get attribute .* on <module '__main__'", text):
        text += " (It was pickled by a script: define that at the top level of the bot's own file.)"
    for bot in (each for host in bots for each in host.with_loads()):
        text = text.replace(str(bot.folder), bot.origin)
        text = text.replace(f'"{os.path.relpath(bot.folder)}/', f'"{bot.origin}/')  # Numba's way
        text = text.replace(f"{package_name(bot)}.", "")
    return storable(text)


def _may_seed(bot: Unpacked) -> bool:
    code = ((bot.folder / name).read_bytes() for name in code_among(bot.files, bot.origin))
    return any(re.search(rb"(?i)seed\w*\(|import.*seed|set_?state", each) for each in code)


def _check_unchanged(bot: Unpacked) -> None:
    files = {name: (bot.folder / name).read_bytes() for name in bot.files}
    if BotSource("", "", "", bot.entry, files).digest != bot.digest:
        raise BadInputError("its files here are not those that the run began with")
