"""Imports a bot's files as a package of their own, so that two bots' `helper.py` never meet.

Each of its modules gets an `__import__` that sends a neighbour's name into that package. It stays
with the module's functions, so imports made late, in the middle of a game, go there too.

One bot may be imported many times, always under the same names, which pickles and compiled code
refer to. `sys.modules` holds the modules of whichever import was last made current.
"""

import builtins
import importlib
import importlib.abc
import importlib.machinery
import importlib.util
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager, nullcontext
from pathlib import PurePosixPath
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

from simulator.bots.neighbours import CODE_SUFFIXES, may_be_neighbour
from simulator.bots.source import Unpacked
from simulator.shipped_files import STRATEGIES

if TYPE_CHECKING:
    from simulator.bots.match.loaded import LoadedBot

_PREFIX = "schokoly_bot_"
#: The built-in bots share one package, so that their helpers are compiled once.
_BUILT_IN = _PREFIX + "built_in"
_NEED_NO_HOME = ("casual.py", "expert.py", "master.py", "mcts.py")


def package_name(bot: Unpacked) -> str:
    """The same in every process, as the cache of compiled code needs."""
    return _BUILT_IN if bot.folder == STRATEGIES else _PREFIX + bot.digest[:16]


class BotPackage(importlib.abc.MetaPathFinder):
    _current: ClassVar[dict[str, "BotPackage"]] = {}

    def __init__(self, bot: Unpacked) -> None:
        self.bot = bot
        #: What its code has had from `load_bot`, by what it asked for.
        self.loaded: dict[object, LoadedBot] = {}
        self._name = package_name(bot)
        self._names = {self._name}
        self._set_aside: dict[str, ModuleType] = {}
        code = [name for name in bot.files if name.endswith(CODE_SUFFIXES)]
        # Those that are shipped load in the caller's process, whose threads share its folder.
        is_shipped = self._name == _BUILT_IN and bot.entry.main in _NEED_NO_HOME
        self._has_data = len(code) < len(bot.files) and not is_shipped
        tops = {name.split("/")[0].split(".")[0] for name in code}
        self._inside = {top: f"{self._name}.{top}" for top in tops if may_be_neighbour(top)}
        if bot.entry.package:
            self._inside[bot.entry.package] = self._name
        self._importlib = ModuleType("importlib")
        vars(self._importlib).update(
            import_module=self._import_module, __getattr__=lambda name: getattr(importlib, name)
        )
        self._builtins = vars(builtins) | {"__import__": self._import}
        main = PurePosixPath(bot.entry.main).with_suffix("")
        parts = main.parent.parts if main.name == "__init__" and main.parent.name else main.parts
        self._main = ".".join([self._name, *(part.replace(".", "_") for part in parts)])

    @classmethod
    def calling(cls) -> "BotPackage | None":
        """That of the innermost bot on the stack, if any."""
        modules = (
            frame.f_globals.get("__name__", "")
            for frame, _ in traceback.walk_stack(sys._getframe())
        )
        packages = (cls._current.get(str(module).partition(".")[0]) for module in modules)
        return next(filter(None, packages), None)

    def load(self) -> ModuleType:
        """Run the bot's own file."""
        if self._name == _BUILT_IN:
            sys.meta_path.insert(0, self)
        self.make_current()
        package = importlib.machinery.ModuleSpec(self._name, None, is_package=True)
        package.submodule_search_locations = [str(self.bot.folder)]
        sys.modules.setdefault(self._name, importlib.util.module_from_spec(package))
        with self.at_home():
            return importlib.import_module(self._main)

    def make_current(self) -> None:
        other = self._current.get(self._name)
        if other is self or self._name == _BUILT_IN:
            return
        if other:
            other._set_aside = {n: sys.modules.pop(n) for n in other._names if n in sys.modules}
            sys.meta_path.remove(other)
        sys.modules.update(self._set_aside)
        sys.meta_path.insert(0, self)
        self._current[self._name] = self

    def main(self) -> ModuleType | None:
        return sys.modules.get(self._main)

    @contextmanager
    def at_home(self) -> Iterator[None]:
        """While a bot loads its data, `open` and `pickle` find its files by their bare names."""
        aliases = _Aliases(self._inside)
        home = (self.bot.folder / self.bot.entry.main).parent
        _take_back_aliases()
        sys.meta_path.insert(0, aliases)
        try:
            with chdir(home) if self._has_data else nullcontext():
                yield
        finally:
            sys.meta_path.remove(aliases)
            _take_back_aliases()

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if not fullname.startswith(f"{self._name}."):
            return None
        self._names.add(fullname)
        if fullname == self._main:
            file = str(self.bot.folder / self.bot.entry.main)
        else:
            spec = importlib.machinery.PathFinder.find_spec(fullname, path)
            if spec is None or not spec.origin or not spec.origin.endswith(".py"):
                return spec
            file = spec.origin
        loader = _Loader(fullname, file, self._builtins)
        return importlib.util.spec_from_file_location(fullname, file, loader=loader)

    def _import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level == 0 and top in self._inside:
            module = builtins.__import__(_moved(name, self._inside), globals, locals, fromlist)
            if fromlist == []:  # C code, such as pickle's, which then looks for the bare name
                sys.modules[name] = sys.modules[_moved(name, self._inside)]
            return module if fromlist else sys.modules[self._inside[top]]
        module = builtins.__import__(name, globals, locals, fromlist, level)
        return self._importlib if module is importlib else module

    def _import_module(self, name: str, package: str | None = None) -> ModuleType:
        inside = self._inside
        return importlib.import_module(_moved(name, inside), package and _moved(package, inside))


class _Loader(importlib.machinery.SourceFileLoader):
    def __init__(self, fullname: str, path: str, own_builtins: dict[str, Any]) -> None:
        super().__init__(fullname, path)
        self._builtins = own_builtins

    def get_code(self, fullname: str) -> CodeType:
        # No bytecode cache: it misses an edit made within the second, and litters the folder.
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._builtins
        super().exec_module(module)


class _Aliases(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Lends a bot's modules to code that is not the bot's, under their bare names."""

    def __init__(self, inside: Mapping[str, str]) -> None:
        self._inside = inside

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        inside = _moved(fullname, self._inside)
        found = inside != fullname and importlib.util.find_spec(inside)
        return importlib.machinery.ModuleSpec(fullname, self) if found else None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        sys.modules[name] = importlib.import_module(_moved(name, self._inside))


def _take_back_aliases() -> None:
    own = {id(module) for name, module in sys.modules.items() if name.startswith(_PREFIX)}
    for name, module in list(sys.modules.items()):
        if id(module) in own and not name.startswith(_PREFIX):
            del sys.modules[name]


def _moved(name: str, inside: Mapping[str, str]) -> str:
    top, dot, rest = name.partition(".")
    return inside.get(top, top) + dot + rest
