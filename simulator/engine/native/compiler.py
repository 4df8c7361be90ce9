"""The three kinds of compiled function: `@inline`, `@kernel` and `@entry`."""

import inspect
import os
import threading
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, suppress
from functools import update_wrapper
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar, cast, get_args

import numpy as np
from filelock import FileLock
from numba import from_dtype, types, version_info
from numba.core.errors import NumbaError, TypingError
from numba.core.registry import CPUDispatcher

from simulator.engine.native import cache
from simulator.engine.native.checks import API, in_engine, is_trusted
from simulator.engine.native.fingerprints import fingerprint
from simulator.engine.native.primitives import INT
from simulator.engine.native.structs import Struct, StructType

#: The shortcuts save most of the time to compile, but reach so deep into Numba that they are not
#: even imported on a release that they were not tested with.
SHORTCUTS = (0, 66) <= version_info.short <= (0, 68) and not os.environ.get("SCHOKOLY_STOCK_NUMBA")
if SHORTCUTS:
    from simulator.engine.native.shortcuts import KernelCompiler, hurried
else:
    from numba.core.compiler import Compiler as KernelCompiler  # type: ignore[no-redef]

    hurried = nullcontext  # type: ignore[assignment]

Function = TypeVar("Function", bound=Callable[..., Any])
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Notify = Callable[[str], None]
CompileError = NumbaError

_OPTIONS = {"nopython": True, "no_cfunc_wrapper": True}
#: The engine allocates nothing and never divides by zero.
_BARE: dict[str, Any] = _OPTIONS | {"_nrt": False, "error_model": "numpy"}


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        # A bot's kernel may call a function that makes arrays, which inherits its options.
        allocates = not in_engine(function.__module__)
        options = _BARE | {"no_cpython_wrapper": True, "_nrt": allocates} | options
        super().__init__(function, targetoptions=options, pipeline_class=KernelCompiler)

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        # Numba would compile a copy for each constant that a caller passes.
        return super().get_call_template([types.unliteral(a) for a in arguments], keywords)

    def __call__(self, *arguments: object) -> None:
        raise TypeError(f"{self.__name__} can be called only from compiled code")


class _Checked(_Kernel):
    def __init__(self, unchecked: _Kernel) -> None:
        function = unchecked.py_func
        copy = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
        update_wrapper(copy, function).__module__ = API
        super().__init__(copy, forceinline=unchecked.targetoptions["forceinline"])
        self._unchecked = unchecked

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        # Numba takes anything with the right fields: a tuple with the real table, for a draft.
        names = inspect.signature(self.py_func).parameters
        for name, given in (dict(zip(names, arguments, strict=False)) | dict(keywords)).items():
            hint = self.py_func.__annotations__.get(name)
            wanted = [each for each in get_args(hint) or [hint] if _is_struct(each)]
            if wanted and given not in map(StructType, wanted):
                kinds = " or ".join(each.__name__ for each in wanted)
                raise TypingError(f"api.{self.__name__} takes a {kinds} as {name}, not {given}")
        return super().get_call_template(arguments, keywords)

    @property
    def _numba_type_(self) -> Any:
        """Numba asks this when it meets the name, while the caller is on top of its stack."""
        stack = self.typingctx.callstack
        trusted = len(stack) and is_trusted(stack[0].func_id.func.__module__)
        return types.Dispatcher(self._unchecked if trusted else self)


def kernel(function: Function) -> Function:
    """Compile a function for other compiled functions to call."""
    return cast(Function, _Kernel(function, forceinline=False))


def inline(function: Function) -> Function:
    """A kernel small or hot enough to be copied into each caller."""
    return cast(Function, _Kernel(function, forceinline=True))


def checked(name: str, offered: Any) -> Any:
    """What bots get under this name: of a kernel, a copy that checks its arguments."""
    if inspect.isfunction(offered):
        offered.__name__ = offered.__qualname__ = name
    return _Checked(offered) if isinstance(offered, _Kernel) else offered


class Compiled:
    """A function compiled for one signature, once a machine, and then loaded from disk.

    `key` stands for its sources outside the engine. With None, it is never kept on disk.
    """

    _lock = threading.RLock()

    def __init__(
        self, function: Callable[..., Any], signature: Any, key: str | None, options: dict[str, Any]
    ) -> None:
        self._function, self._signature, self._key = function, signature, key
        self._dispatcher = CPUDispatcher(function, targetoptions=options)
        self._result: Any = None

    def load(self, before_compiling: Callable[[], None] = lambda: None) -> Any:
        """Numba's `CompileResult`."""
        with self._lock:
            if self._result is None:
                self._result = self._from_disk_or_source(before_compiling)
        return self._result

    def _from_disk_or_source(self, before_compiling: Callable[[], None]) -> Any:
        if self._key is None:
            return self._compile()
        key = f"{SHORTCUTS} {self._key}"
        file = cache.file_for(key, f"{self._signature} {fingerprint(self._function)}")
        if result := file and cache.load(file):
            return result
        before_compiling()
        if file is None:
            return self._compile()
        with ExitStack() as held:
            with suppress(OSError):
                held.enter_context(FileLock(file.with_suffix(".lock")))
            if result := cache.load(file):  # another process was compiling it
                return result
            result = self._compile()
            cache.save(file, result)
        return result

    def _compile(self) -> Any:
        with hurried():
            self._dispatcher.compile(self._signature)
        return self._dispatcher.overloads[self._dispatcher.signatures[0]]


class EntryPoint(Compiled, Generic[Arguments, Result]):
    """A kernel that Python calls. Its arguments are not checked: they must be as annotated."""

    def __init__(
        self, function: Callable[Arguments, Result], nogil: bool = False, key: str | None = ""
    ) -> None:
        hints = inspect.get_annotations(function)
        signature = tuple(type_of(hints[name]) for name in inspect.signature(function).parameters)
        super().__init__(function, signature, key, _BARE | {"nogil": nogil})

    def __call__(self, *arguments: Arguments.args, **_: Arguments.kwargs) -> Result:
        result: Result = (self._result or self.load()).entry_point(*arguments)
        return result


def entry(function: Callable[Arguments, Result]) -> EntryPoint[Arguments, Result]:
    """Let Python call a function, which may also be a kernel."""
    return EntryPoint(inspect.unwrap(function))


def long_entry(function: Callable[Arguments, Result]) -> EntryPoint[Arguments, Result]:
    """An entry that lets other threads run meanwhile."""
    return EntryPoint(function, nogil=True)


def address_of(
    function: Callable[..., Any],
    takes: tuple[type, ...],
    key: str,
    notice: Callable[[], None],
) -> tuple[int, object]:
    """Compile a function from structures and integers to an integer, for `call_at`.

    Returns its address, and an object that must live for as long as the address is used.
    """
    signature = INT(*map(type_of, takes))
    result = Compiled(function, signature, key, dict(_OPTIONS)).load(notice)
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name), result


def _is_struct(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, Struct)


def type_of(hint: Any) -> Any:
    if hint is int:
        return INT
    if hint is bool:
        return types.boolean
    if _is_struct(hint):
        return StructType(hint)
    if hasattr(hint, "_facade_type"):
        return hint._facade_type
    (scalar,) = get_args(get_args(hint)[-1]) or get_args(hint)  # NDArray[scalar], always flat
    return from_dtype(np.dtype(scalar))[::1]
