"""Imports a bot's files as a package of their own, so that two bots' `helper.py` never meet.

Each of the bot's modules gets an `__import__` that redirects the names of its other files into that
package. Functions keep their module's builtins, so an import in the middle of a game works too.

One bot may be imported several times. The module names are always the same, since pickles and
compiled code refer to them, so `sys.modules` holds those of the import that was last activated.
"""

import builtins
import importlib
import importlib.abc
import importlib.util
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager, nullcontext
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import PurePosixPath
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

from simulator.bots.load import objects
from simulator.bots.source import MODULE_SUFFIXES, PACKAGE_PREFIX, LocalFiles, is_reserved_module
from simulator.shipped_files import SHIPPED_WEIGHTS

if TYPE_CHECKING:
    from simulator.bots.match.loaded import LoadedBot


def package_name(files: LocalFiles) -> str:
    """Return a name that is the same in every process, as the cache of compiled code needs.

    The built-in bots share one package, so that their helpers are compiled once.
    """
    return PACKAGE_PREFIX + ("built_in" if files.is_built_in else files.digest[:16])


class BotPackage(importlib.abc.MetaPathFinder):
    """One import of a bot's files."""

    _active: ClassVar[dict[str, "BotPackage"]] = {}  # by package name

    def __init__(self, files: LocalFiles) -> None:
        self.files = files
        #: What `load_bot` has returned to this bot's code, by the argument of the call.
        self.loaded_bots: dict[object, LoadedBot] = {}
        self._name = package_name(files)
        self._main_name = _main_module_name(files)
        self._module_names = {self._name}
        self._inactive_modules: dict[str, ModuleType] = {}
        self._redirects = _redirects(files)
        self._builtins = vars(builtins) | {"__import__": self._import}
        if files.is_built_in:  # it is imported in the caller's process, whose output is a result
            self._builtins["print"] = _print_to_stderr
        self._importlib = ModuleType("importlib")
        vars(self._importlib).update(
            import_module=self._import_module, __getattr__=lambda name: getattr(importlib, name)
        )

    @classmethod
    def calling(cls) -> "BotPackage | None":
        """Return the package of the innermost bot on the call stack, if there is one."""
        for frame, _ in traceback.walk_stack(sys._getframe()):
            top = str(frame.f_globals.get("__name__", "")).partition(".")[0]
            if top in cls._active:
                return cls._active[top]
        return None

    def load(self) -> ModuleType:
        """Run the bot's own file, and return its module."""
        if self.files.is_built_in:
            sys.meta_path.insert(0, self)
        self.activate()
        package = ModuleSpec(self._name, None, is_package=True)
        package.submodule_search_locations = [str(self.files.folder)]
        sys.modules.setdefault(self._name, importlib.util.module_from_spec(package))
        with self.bare_names():
            return importlib.import_module(self._main_name)

    def activate(self) -> None:
        """Put this import's modules into `sys.modules`, in place of another's of the same bot."""
        other = self._active.get(self._name)
        if other is self or self.files.is_built_in:
            return
        if other:
            names = other._module_names & sys.modules.keys()
            other._inactive_modules = {name: sys.modules.pop(name) for name in names}
            sys.meta_path.remove(other)
        sys.modules.update(self._inactive_modules)
        sys.meta_path.insert(0, self)
        self._active[self._name] = self

    def main_module(self) -> ModuleType | None:
        return sys.modules.get(self._main_name)

    @contextmanager
    def bare_names(self) -> Iterator[None]:
        """Let `open` and `pickle` find the bot's files by their bare names, as it loads data."""
        finder = _AliasFinder(self._redirects)
        _remove_aliases()
        sys.meta_path.insert(0, finder)
        try:
            with chdir(self.files.main.parent) if self._has_data() else nullcontext():
                yield
        finally:
            sys.meta_path.remove(finder)
            _remove_aliases()

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not fullname.startswith(f"{self._name}."):
            return None
        self._module_names.add(fullname)
        if fullname == self._main_name:
            file = str(self.files.main)
        else:
            spec = PathFinder.find_spec(fullname, path)
            if spec is None or not spec.origin or not spec.origin.endswith(".py"):
                return spec
            file = spec.origin
        loader = _Loader(fullname, file, self._builtins)
        return importlib.util.spec_from_file_location(fullname, file, loader=loader)

    def _has_data(self) -> bool:
        data = {name for name in self.files.names if not name.endswith(MODULE_SUFFIXES)}
        if self.files.is_built_in:
            # They open it by its full path. Changing folder would disturb the caller's threads.
            data.discard(SHIPPED_WEIGHTS)
        return bool(data)

    def _import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        if name in objects.STUB_MODULES:
            return objects
        top = name.partition(".")[0]
        if level == 0 and top in self._redirects:
            full_name = _redirect(name, self._redirects)
            module = builtins.__import__(full_name, globals, locals, fromlist)
            if fromlist == []:  # the caller is C code, such as pickle, which then looks up `name`
                sys.modules[name] = sys.modules[full_name]
            return module if fromlist else sys.modules[self._redirects[top]]
        module = builtins.__import__(name, globals, locals, fromlist, level)
        return self._importlib if module is importlib else module

    def _import_module(self, name: str, package: str | None = None) -> ModuleType:
        package = package and _redirect(package, self._redirects)
        return importlib.import_module(_redirect(name, self._redirects), package)


class _Loader(SourceFileLoader):
    """Runs a module with the bot's own builtins."""

    def __init__(self, fullname: str, path: str, own_builtins: dict[str, Any]) -> None:
        super().__init__(fullname, path)
        self._builtins = own_builtins

    def get_code(self, fullname: str) -> CodeType:
        # No bytecode cache: it misses an edit made within the second, and litters the folder.
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._builtins
        super().exec_module(module)


class _AliasFinder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Lets code that is not the bot's, such as a library, import its modules by bare names."""

    def __init__(self, redirects: Mapping[str, str]) -> None:
        self._redirects = redirects

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        redirected = _redirect(fullname, self._redirects)
        if redirected != fullname and importlib.util.find_spec(redirected):
            return ModuleSpec(fullname, self)
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        sys.modules[name] = importlib.import_module(_redirect(name, self._redirects))


def _remove_aliases() -> None:
    """Remove every entry of `sys.modules` that holds a bot's module under a bare name."""
    of_bots = {
        id(module) for name, module in sys.modules.items() if name.startswith(PACKAGE_PREFIX)
    }
    for name, module in list(sys.modules.items()):
        if id(module) in of_bots and not name.startswith(PACKAGE_PREFIX):
            del sys.modules[name]


def _main_module_name(files: LocalFiles) -> str:
    main = PurePosixPath(files.entry.main).with_suffix("")
    parts = main.parent.parts if main.name == "__init__" and main.parent.name else main.parts
    return ".".join([package_name(files), *(part.replace(".", "_") for part in parts)])


def _redirects(files: LocalFiles) -> dict[str, str]:
    """Map each top-level name by which the bot imports its own files to the module's full name."""
    package = package_name(files)
    modules = (name for name in files.names if name.endswith(MODULE_SUFFIXES))
    tops = {name.split("/")[0].split(".")[0] for name in modules}
    redirects = {top: f"{package}.{top}" for top in tops if not is_reserved_module(top)}
    if files.entry.package:
        redirects[files.entry.package] = package
    return redirects


def _redirect(name: str, redirects: Mapping[str, str]) -> str:
    top, dot, rest = name.partition(".")
    return redirects.get(top, top) + dot + rest


def _print_to_stderr(*values: object, file: Any = None, **options: Any) -> None:
    print(*values, file=file or sys.stderr, **options)
