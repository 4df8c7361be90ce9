"""Pickles functions and classes by value, so that equal code and values give equal bytes.

cloudpickle does the work. What it writes also depends on the cell's file name, the order of sets
and a random id for each class, and it leaves out local modules, which a worker does not have.
"""

import dis
import functools
import importlib
import io
import linecache
import pickle
import re
import site
import sys
import sysconfig
import threading
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, TypeVar

import cloudpickle

_PROTOCOL = 5
_CACHED = type(functools.cache(len))
_registry_lock = threading.Lock()


class Pickled(NamedTuple):
    data: bytes
    listing: str  # the source of every function in it, to which their line numbers refer


def dump(value: object) -> Pickled:
    """PicklingError, with the cause, if it would not work in another process."""
    pickler = _Pickler(file := io.BytesIO())
    with _registry_lock:
        try:
            pickler.dump(value)
        except Exception as error:  # a value's own __reduce__ can raise anything
            where = f" (in or after {pickler.reached!r})" if pickler.reached else ""
            raise pickle.PicklingError(f"{error}{where}") from None
        finally:
            for module in pickler.registered:
                cloudpickle.unregister_pickle_by_value(module)
    return Pickled(file.getvalue(), "".join(pickler.listing))


def load(path: Path, listing: Path, module_name: str) -> Any:
    """Each call gives new functions, classes and globals. They claim to be of that module."""
    modules: dict[int, ModuleType] = {}

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, reference: tuple[str, Any]) -> object:
            kind, key = reference
            if kind == "listing":
                return str(listing)
            if kind == "api":
                return getattr(importlib.import_module("simulator.api"), key)
            module = modules.setdefault(key, ModuleType(module_name))
            return module if kind == "module" else vars(module)

    with path.open("rb") as file:
        return Unpickler(file).load()


def is_local(module: object) -> bool:
    """Whether it is the user's own, and not installed."""
    if not isinstance(module, ModuleType) or module.__name__.partition(".")[0] == "simulator":
        return False
    place = vars(module).get("__file__") or next(iter(vars(module).get("__path__", [])), None)
    return bool(place) and not str(place).startswith(installed_folders())


@functools.cache
def installed_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return tuple(f"{folder}/" for folder in folders)


class _Reference(NamedTuple):
    """What `load` supplies."""

    kind: str
    key: object = None


class _InListing(NamedTuple):
    code: CodeType

    def __reduce__(self) -> tuple[Any, ...]:
        return _moved, (self.code, 0, _Reference("listing"))


class _Pickler(pickle._Pickler):  # the one in C does not let sets be overridden
    dispatch_table = cloudpickle.Pickler.dispatch_table

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, _PROTOCOL)
        self.listing: list[str] = []
        self.registered: list[ModuleType] = []
        self.reached = ""
        self._cloud = cloudpickle.Pickler(io.BytesIO(), _PROTOCOL)
        self._namespaces: dict[int, int] = {}
        self._globals: dict[int, str] = {}
        api = vars(sys.modules["simulator.api"]) if "simulator.api" in sys.modules else {}
        # By their public names, which later releases keep.
        self._api = {id(api[n]): n for n in api.get("__all__", []) if callable(api[n])}

    def persistent_id(self, value: Any) -> tuple[str, object] | None:
        if type(value) is _Reference:
            return value.kind, value.key
        return ("api", self._api[id(value)]) if id(value) in self._api else None

    def memoize(self, value: object) -> None:
        if type(value) is not str:  # whether two equal texts are one object is chance
            super().memoize(value)  # type: ignore[misc]

    def reducer_override(self, value: Any) -> Any:
        if type(value) in (int, float, str, bool):
            return NotImplemented
        self.reached = self._globals.get(id(value), self.reached)
        if type(value) in (set, frozenset):
            return type(value), (sorted(value, key=repr),)
        if isinstance(value, FunctionType | type):
            self._register(sys.modules.get(value.__module__))
            reduced = self._cloud.reducer_override(value)
            if reduced is NotImplemented:
                return reduced
            is_class = isinstance(value, type)
            return _untracked(reduced) if is_class else self._function(value, reduced)
        if isinstance(value, TypeVar):
            return _untracked(self.dispatch_table[TypeVar](value))
        if is_local(value):
            own = {name: each for name, each in vars(value).items() if not name.startswith("__")}
            self._globals |= {id(each): name for name, each in own.items()}
            return _same, (self._namespace("module", vars(value)),), own
        if isinstance(value, _CACHED):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, functools.cached_property):  # it holds a lock
            return type(value), (value.func,), {"attrname": value.attrname}
        if "targetoptions" in getattr(value, "__dict__", ()) and hasattr(value, "py_func"):
            return _jitted(value)
        return NotImplemented

    def _register(self, module: ModuleType | None) -> None:
        by_value = cloudpickle.list_registry_pickle_by_value()
        if module and is_local(module) and module.__name__ not in by_value:
            cloudpickle.register_pickle_by_value(module)
            self.registered.append(module)

    def _namespace(self, kind: str, namespace: dict[str, Any]) -> _Reference:
        return _Reference(kind, self._namespaces.setdefault(id(namespace), len(self._namespaces)))

    def _function(self, function: Any, reduced: tuple[Any, ...]) -> tuple[Any, ...]:
        make, (code, _, *arguments), (attributes, slots), *rest = reduced
        _refuse_local_imports(code)
        self._globals |= {id(each): name for name, each in slots["__globals__"].items()}
        del slots["__module__"]
        imported = slots["_cloudpickle_submodules"]
        imported[:] = sorted((m for m in imported if not _is_lazy(m)), key=lambda m: m.__name__)
        namespace = self._namespace("globals", function.__globals__)
        return make, (self._listed(code), namespace, *arguments), (attributes, slots), *rest

    def _listed(self, code: CodeType) -> _InListing:
        """Add a function's own lines to the listing, so that the rest of its file may change."""
        first = code.co_firstlineno
        last = max(end or first for each in _within(code) for _, end, _, _ in each.co_positions())
        lines = linecache.getlines(code.co_filename)[first - 1 : last]
        shift = len(self.listing) + 1 - first
        self.listing += [*lines, *["\n"] * (last - first + 2 - len(lines))]
        return _InListing(_moved(code, shift, ""))


def _within(code: CodeType) -> list[CodeType]:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [code, *(each for constant in inner for each in _within(constant))]


def _refuse_local_imports(code: CodeType) -> None:
    for step in (step for each in _within(code) for step in dis.get_instructions(each)):
        if step.opname == "IMPORT_NAME":
            top = step.argval.partition(".")[0]
            if is_local(sys.modules.get(top)) or (
                top not in sys.modules and Path(f"{top}.py").is_file()
            ):
                raise pickle.PicklingError(
                    f"{code.co_name} imports the local module {top}, which travels only if it is "
                    "imported outside the function"
                )


def _is_lazy(module: ModuleType) -> bool:
    """Such as `numpy.random`, which needs no import, and is there or not by what ran before."""
    parent, _, name = module.__name__.rpartition(".")
    offered = vars(sys.modules[parent]) if parent in sys.modules else {}
    return "__getattr__" in offered and name in offered.get("__all__", ())


def _untracked(reduced: Any) -> Any:
    """A class without its random id, by which cloudpickle would also share it between loads."""
    if isinstance(reduced, str) or "cloudpickle" not in reduced[0].__module__:
        return reduced
    make, arguments, *rest = reduced
    if rest:
        rest[0][0].pop("__slotnames__", None)  # left by pickling an instance
    untracked = (
        None if type(a) is str and re.fullmatch("[0-9a-f]{32}", a) else a for a in arguments
    )
    return make, tuple(untracked), *rest


def _jitted(function: Any) -> Any:
    """Numba pickles its functions with a random id, and cannot pickle a kernel."""
    from simulator.engine.native.compiler import inline, kernel

    options = function.targetoptions
    if type(function).__module__.startswith("simulator."):
        if function.py_func.__module__.startswith("simulator."):
            return NotImplemented
        return inline if options.get("forceinline") else kernel, (function.py_func,)
    if not getattr(function, "_can_compile", False):  # it was given its signatures
        return NotImplemented
    return type(function), (function.py_func, function.locals, options)


# Stored runs refer to the next three by name.


def _moved(code: CodeType, lines: int, file: str) -> CodeType:
    inner = tuple(_moved(c, lines, file) if isinstance(c, CodeType) else c for c in code.co_consts)
    first = code.co_firstlineno + lines
    return code.replace(co_filename=file, co_firstlineno=first, co_consts=inner)


def _same(value: object) -> object:
    return value


def _cached(function: Any, options: dict[str, Any]) -> object:
    return functools.lru_cache(**options)(function)
