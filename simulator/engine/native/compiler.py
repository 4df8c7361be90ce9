"""The decorators that compile a function: `@inline`, `@kernel` and `@entry`.

A *kernel* is a compiled function that only compiled code can call. Under `@inline` it is copied
into each caller. Under `@kernel` it gets machine code of its own, which its callers share. An
*entry* is a compiled function that Python can call. It is compiled on first use, together with the
kernels that it calls, and cached on disk.

Stored bots are pickled with references to `inline` and `kernel`, so those two names and the name of
this module must not change.
"""

import inspect
import os
import threading
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, suppress
from functools import update_wrapper
from pathlib import Path
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar, cast, get_args

import numpy as np
from filelock import FileLock
from numba import from_dtype, types, version_info
from numba.core.errors import NumbaError, TypingError
from numba.core.registry import CPUDispatcher

from simulator.engine.native import cache
from simulator.engine.native.checks import API, in_engine, is_trusted, is_users
from simulator.engine.native.fingerprints import fingerprint, jitted_functions_in
from simulator.engine.native.primitives import INT
from simulator.engine.native.structs import SCRATCH, Struct, StructType

_NUMBA_IS_TESTED = (0, 66) <= version_info.short <= (0, 68)
#: `fast_compile` saves most of the time to compile. It relies on Numba's internals, so it is not
#: even imported on a release that it was not tested with.
FAST_COMPILE = _NUMBA_IS_TESTED and not os.environ.get("SCHOKOLY_STOCK_NUMBA")
if FAST_COMPILE:
    from simulator.engine.native.fast_compile import KernelCompiler, faster_compilation
else:
    from numba.core.compiler import Compiler as KernelCompiler  # type: ignore[no-redef]

    faster_compilation = nullcontext  # type: ignore[assignment]

Function = TypeVar("Function", bound=Callable[..., Any])
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
#: Shows a message to the user.
Notify = Callable[[str], None]
CompileError = NumbaError

_OPTIONS = {"nopython": True, "no_cfunc_wrapper": True}
#: The engine allocates nothing and never divides by zero, so it needs no support for either.
_ENGINE_OPTIONS: dict[str, Any] = _OPTIONS | {"_nrt": False, "error_model": "numpy"}


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """A function that is compiled for whatever types its compiled callers pass."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        # A bot's kernel may call a function that makes arrays, which inherits its options.
        allocates = not in_engine(function.__module__)
        options = _ENGINE_OPTIONS | {"no_cpython_wrapper": True, "_nrt": allocates} | options
        options["boundscheck"] = is_users(function.__module__)
        super().__init__(function, targetoptions=options, pipeline_class=KernelCompiler)

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        # Without this, Numba would compile a separate copy for each constant argument.
        found = super().get_call_template([types.unliteral(a) for a in arguments], keywords)
        if "scratch" in self.py_func.__code__.co_names:
            for returned in (each.return_type for each in self.nopython_signatures):
                if SCRATCH in (returned if isinstance(returned, types.BaseTuple) else [returned]):
                    raise TypingError(f"{self.__name__} makes a scratch row, so it can return none")
        return found

    def __call__(self, *arguments: object) -> None:
        raise TypeError(f"{self.__name__} can be called only from compiled code")


class _CheckedKernel(_Kernel):
    """The copy of a kernel that a user's bot calls, with `require` and all indices checked."""

    def __init__(self, unchecked: _Kernel) -> None:
        function = unchecked.py_func
        copy = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
        update_wrapper(copy, function).__module__ = API
        super().__init__(copy, forceinline=unchecked.targetoptions["forceinline"])
        self._unchecked = unchecked

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        # Numba accepts any value with the right fields. Without this check, a tuple that holds the
        # real table could pass for a draft.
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
        """Give built-in bots the unchecked kernel, and all other callers this copy.

        Numba reads this when it meets the kernel's name, so the caller is on top of its stack.
        """
        stack = self.typingctx.callstack
        trusted = len(stack) and is_trusted(stack[0].func_id.func.__module__)
        return types.Dispatcher(self._unchecked if trusted else self)


def kernel(function: Function) -> Function:
    """Compile a helper once, for compiled functions to call. Python cannot call it."""
    return cast(Function, _Kernel(function, forceinline=False))


def inline(function: Function) -> Function:
    """Compile a small or hot helper into each compiled caller. Python cannot call it."""
    return cast(Function, _Kernel(function, forceinline=True))


def with_checks(name: str, value: Any) -> Any:
    """Return what `simulator.api` exports under `name` for a value from the engine.

    A kernel is replaced by a copy that checks its arguments. A plain function is given the name,
    for `help`. Anything else is returned as it is.
    """
    if inspect.isfunction(value):
        value.__name__ = value.__qualname__ = name
    return _CheckedKernel(value) if isinstance(value, _Kernel) else value


class Compiled:
    """A function that is compiled for one signature, once on each machine, and cached on disk.

    `key` must change whenever the function's sources outside the engine do. With a key of None, the
    function is never cached.
    """

    _lock = threading.RLock()

    def __init__(
        self, function: Callable[..., Any], signature: Any, key: str | None, options: dict[str, Any]
    ) -> None:
        self._function, self._signature, self._key = function, signature, key
        self._dispatcher = CPUDispatcher(function, targetoptions=options)
        self._result: Any = None

    def load(self, before_compiling: Callable[[], None] = lambda: None) -> Any:
        """Return Numba's `CompileResult`, from the cache if it is there, or else by compiling."""
        with self._lock:
            if self._result is None:
                self._result = self._from_disk_or_source(before_compiling)
        return self._result

    def is_cached(self) -> bool:
        return bool(self._result or ((file := self._file()) and file.exists()))

    def _file(self) -> Path | None:
        function = f"{self._signature} {fingerprint(self._function)}"
        return cache.file_for(f"{FAST_COMPILE} {self._key}", function)

    def _from_disk_or_source(self, before_compiling: Callable[[], None]) -> Any:
        if self._key is None:
            return self._compile()
        file = self._file()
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
        for helper in jitted_functions_in(self._function):
            if is_users(helper.py_func.__module__):
                helper.targetoptions["boundscheck"] = True
        with faster_compilation():
            self._dispatcher.compile(self._signature)
        return self._dispatcher.overloads[self._dispatcher.signatures[0]]


class EntryPoint(Compiled, Generic[Arguments, Result]):
    """A compiled function that Python calls. Its arguments must be of their annotated types."""

    def __init__(
        self, function: Callable[Arguments, Result], nogil: bool = False, key: str | None = ""
    ) -> None:
        hints = inspect.get_annotations(function)
        signature = tuple(type_of(hints[name]) for name in inspect.signature(function).parameters)
        super().__init__(function, signature, key, _ENGINE_OPTIONS | {"nogil": nogil})

    def __call__(self, *arguments: Arguments.args, **_: Arguments.kwargs) -> Result:
        result: Result = (self._result or self.load()).entry_point(*arguments)
        return result


def entry(function: Callable[Arguments, Result]) -> EntryPoint[Arguments, Result]:
    """Compile a function, or an existing kernel, so that Python can call it."""
    return EntryPoint(inspect.unwrap(function))


def nogil_entry(function: Callable[Arguments, Result]) -> EntryPoint[Arguments, Result]:
    """Compile an entry that releases the GIL, so that other threads run during a long call."""
    return EntryPoint(function, nogil=True)


def address_of(
    function: Callable[..., Any],
    takes: tuple[type, ...],
    key: str,
    notice: Callable[[], None],
) -> tuple[int, object]:
    """Compile a function for `call_at`. It takes structures and integers, and returns an integer.

    `takes` lists the types of its arguments, `key` is as for `Compiled`, and `notice` is called
    first if the function is not in the cache. Returns its address, and an object that must be kept
    for as long as the address is used.
    """
    signature = INT(*map(type_of, takes))
    options = _OPTIONS | {"boundscheck": is_users(function.__module__)}
    result = Compiled(function, signature, key, options).load(notice)
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name), result


def _is_struct(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, Struct)


def type_of(hint: Any) -> Any:
    """Return the Numba type for an annotation."""
    if hint is int:
        return INT
    if hint is bool:
        return types.boolean
    if _is_struct(hint):
        return StructType(hint)
    if hasattr(hint, "_jit_type"):
        return hint._jit_type
    (scalar,) = get_args(get_args(hint)[-1]) or get_args(hint)  # NDArray[scalar], always flat
    return from_dtype(np.dtype(scalar))[::1]
