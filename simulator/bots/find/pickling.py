"""Pickles functions and classes by value, so that equal code and values give equal bytes.

A bot's identity is a hash of those bytes. cloudpickle does the work, but what it writes also
depends on the cell's file name and line numbers, the order of sets and a random id for each class.
It also refers to the user's own modules by name, and a worker does not have those.
"""

import dis
import functools
import inspect
import io
import linecache
import pickle
import re
import sys
import threading
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, TypeVar

import cloudpickle

from simulator.bots.load.objects import HELPERS, declaration_helpers, relocate_code
from simulator.bots.outside import installed_folders

_PROTOCOL = 5
_CACHED_FUNCTION = type(functools.cache(len))
#: cloudpickle has one registry of the modules to pickle by value, for the whole process.
_registry_lock = threading.Lock()


def pickle_by_value(value: object) -> tuple[bytes, str]:
    """Return the pickle, and the listing of the source of every function in it.

    Raises PicklingError, with the cause, if the value would not work in another process.
    """
    file = io.BytesIO()
    pickler = _Pickler(file)
    with _registry_lock:
        try:
            pickler.dump(value)
        except Exception as error:  # a value's own __reduce__ can raise anything
            raise pickle.PicklingError(str(error)) from None
        finally:
            for module in pickler.registered:
                cloudpickle.unregister_pickle_by_value(module)
    return file.getvalue(), "".join(pickler.listing)


class _Reference(NamedTuple):
    """A persistent id, for which `load.objects` supplies the object."""

    kind: str
    key: object = None


class _ListedCode(NamedTuple):
    """Code that is given the listing's path as its file name when it is loaded."""

    code: CodeType

    def __reduce__(self) -> tuple[Any, ...]:
        return relocate_code, (self.code, 0, _Reference("listing"))


class _Pickler(pickle._Pickler):  # the pickler in C does not let sets be overridden
    dispatch_table = cloudpickle.Pickler.dispatch_table

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, _PROTOCOL)
        self.listing: list[str] = []
        self.registered: list[ModuleType] = []
        self._cloudpickler = cloudpickle.Pickler(io.BytesIO(), _PROTOCOL)
        # The keys of these two are the ids of objects.
        self._stable_names = _stable_names()
        self._namespace_numbers: dict[int, int] = {}

    def persistent_id(self, value: Any) -> tuple[str, object] | None:
        reference = value if type(value) is _Reference else self._stable_names.get(id(value))
        return None if reference is None else (reference.kind, reference.key)

    def memoize(self, value: object) -> None:
        if type(value) is not str:  # it is chance whether two equal strings are one object
            super().memoize(value)  # type: ignore[misc]

    def reducer_override(self, value: Any) -> Any:
        if type(value) in (int, float, str, bool):
            return NotImplemented
        if type(value) in (set, frozenset):
            return type(value), (sorted(value, key=repr),)
        if isinstance(value, FunctionType | type):
            return self._reduce_definition(value)
        if isinstance(value, TypeVar):
            return _without_random_id(self.dispatch_table[TypeVar](value))
        if _is_local_module(value):
            return self._reduce_module(value)
        if isinstance(value, _CACHED_FUNCTION):
            return HELPERS["cache"], (value.__wrapped__, value.cache_parameters())
        if isinstance(value, functools.cached_property):  # it holds a lock
            return type(value), (value.func,), {"attrname": value.attrname}
        if "targetoptions" in getattr(value, "__dict__", ()) and hasattr(value, "py_func"):
            return _reduce_numba_function(value)
        return NotImplemented

    def _reduce_definition(self, definition: FunctionType | type) -> Any:
        module = sys.modules.get(definition.__module__)
        by_value = cloudpickle.list_registry_pickle_by_value()
        if module and _is_local_module(module) and module.__name__ not in by_value:
            cloudpickle.register_pickle_by_value(module)
            self.registered.append(module)
        reduced = self._cloudpickler.reducer_override(definition)
        if reduced is NotImplemented:  # it is installed, and is pickled by name
            return reduced
        if isinstance(definition, type):
            return _without_random_id(reduced)
        return self._adjust_function(definition, reduced)

    def _adjust_function(self, function: FunctionType, reduced: Any) -> tuple[Any, ...]:
        """Take out of cloudpickle's form of a function all that depends on where it was defined."""
        make, (code, _, *arguments), (attributes, slots), *rest = reduced
        _refuse_local_imports(code)
        del slots["__module__"]
        submodules = slots["_cloudpickle_submodules"]
        submodules[:] = sorted((m for m in submodules if not _is_lazy(m)), key=lambda m: m.__name__)
        namespace = self._reference_to("globals", function.__globals__)
        return make, (self._add_to_listing(code), namespace, *arguments), (attributes, slots), *rest

    def _reduce_module(self, module: ModuleType) -> tuple[Any, ...]:
        contents = {name: each for name, each in vars(module).items() if not name.startswith("__")}
        return HELPERS["identity"], (self._reference_to("module", vars(module)),), contents

    def _reference_to(self, kind: str, namespace: dict[str, Any]) -> _Reference:
        numbers = self._namespace_numbers
        return _Reference(kind, numbers.setdefault(id(namespace), len(numbers)))

    def _add_to_listing(self, code: CodeType) -> _ListedCode:
        """List a function's own lines, so that the rest of its file or cell does not matter."""
        first = code.co_firstlineno
        ends = (end for each in _with_nested(code) for _, end, _, _ in each.co_positions())
        last = max(end or first for end in ends)
        lines = linecache.getlines(code.co_filename)[first - 1 : last]
        shift = len(self.listing) + 1 - first
        blank_lines = last - first + 2 - len(lines)  # one, and more if the source is unknown
        self.listing += lines + ["\n"] * blank_lines
        return _ListedCode(relocate_code(code, shift, ""))


def _stable_names() -> dict[int, _Reference]:
    """Return, by id, this package's objects that a pickle may need, under names that will last."""
    helpers, public = HELPERS, {}
    if api := sys.modules.get("simulator.api"):  # otherwise the bot holds nothing of it
        helpers = HELPERS | declaration_helpers()
        for name, value in vars(api.encoding).items():
            if inspect.isfunction(value) and value.__module__ == api.encoding.__name__:
                public[f"encoding.{name}"] = value
        for name in api.__all__:
            if callable(value := getattr(api, name)) or inspect.ismodule(value):
                public[name] = value
    return {
        **{id(value): _Reference("helper", key) for key, value in helpers.items()},
        **{id(value): _Reference("api", name) for name, value in public.items()},
    }


def _is_local_module(module: object) -> bool:
    """Tell whether this is a module of the user's own, as opposed to an installed one."""
    if not isinstance(module, ModuleType) or module.__name__.partition(".")[0] == "simulator":
        return False
    path = vars(module).get("__file__") or next(iter(vars(module).get("__path__", [])), None)
    return bool(path) and not str(path).startswith(installed_folders())


def _is_lazy(module: ModuleType) -> bool:
    """Tell whether a submodule loads on first use, as `numpy.random` does.

    cloudpickle lists one only if something has used it before, which is chance.
    """
    parent, _, name = module.__name__.rpartition(".")
    namespace = vars(sys.modules[parent]) if parent in sys.modules else {}
    return "__getattr__" in namespace and name in namespace.get("__all__", ())


def _with_nested(code: CodeType) -> list[CodeType]:
    nested = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [code, *(each for constant in nested for each in _with_nested(constant))]


def _refuse_local_imports(code: CodeType) -> None:
    for instruction in (i for each in _with_nested(code) for i in dis.get_instructions(each)):
        if instruction.opname == "IMPORT_NAME":
            top = instruction.argval.partition(".")[0]
            if top in sys.modules:
                is_local = _is_local_module(sys.modules[top])
            else:
                is_local = Path(f"{top}.py").is_file()
            if is_local:
                raise pickle.PicklingError(
                    f"{code.co_name} imports the local module {top}, which travels only if it is "
                    "imported outside the function"
                )


def _without_random_id(reduced: Any) -> Any:
    """Drop the id by which cloudpickle would also share one class between separate loads."""
    if isinstance(reduced, str) or "cloudpickle" not in reduced[0].__module__:
        return reduced
    make, arguments, *rest = reduced
    if rest:
        attributes, _ = rest[0]
        attributes.pop("__slotnames__", None)  # it is there only once an instance has been pickled
    arguments = tuple(
        None if type(each) is str and re.fullmatch("[0-9a-f]{32}", each) else each
        for each in arguments
    )
    return make, arguments, *rest


def _reduce_numba_function(function: Any) -> Any:
    """Pickle it as its Python function. Numba would add a random id, and fails on a kernel."""
    from simulator.engine.native.compiler import inline, kernel

    options = function.targetoptions
    if type(function).__module__.startswith("simulator."):
        if function.py_func.__module__.startswith("simulator."):
            return NotImplemented
        return inline if options.get("forceinline") else kernel, (function.py_func,)
    if not getattr(function, "_can_compile", False):  # it was given its signatures
        return NotImplemented
    return type(function), (function.py_func, function.locals, options)
