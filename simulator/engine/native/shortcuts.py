"""Work that Numba does for every function, and that kernels can do without."""

import gc
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any

from numba import types
from numba.core.compiler import Compiler
from numba.core.typed_passes import NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes

from simulator.engine.native.checks import in_engine
from simulator.engine.native.lanes import LanesType
from simulator.engine.native.linking import InlineLibrary, KernelLibrary, tune_llvm
from simulator.engine.native.structs import RowType

_SIMPLE = (types.Integer, types.Boolean, LanesType, RowType)
_resolve = types.Function.get_call_type
_resolved: dict[tuple[Any, ...], Any] = {}


def _resolve_once(function: Any, context: Any, arguments: Any, keywords: Any) -> Any:
    """For each `a + b`, Numba tries every meaning of `+` that it knows, several times over."""
    is_operator = getattr(function.typing_key, "__module__", None) == "_operator"
    if not (is_operator and all(isinstance(each, _SIMPLE) for each in arguments)):
        return _resolve(function, context, arguments, keywords)
    key = (id(function), context, *arguments)
    if key not in _resolved:
        _resolved[key] = _resolve(function, context, arguments, keywords), function
    return _resolved[key][0]


@contextmanager
def hurried() -> Iterator[None]:
    """Compile faster within this block, to the same code."""
    tune_llvm()
    usual = gc.get_threshold(), types.Function.get_call_type
    gc.set_threshold(200_000)  # of Numba's millions of objects, few are garbage
    types.Function.get_call_type = _resolve_once
    try:
        yield
    finally:
        gc.set_threshold(*usual[0])
        types.Function.get_call_type = usual[1]


class KernelCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        tune_llvm()
        library = InlineLibrary if self.state.flags.forceinline else KernelLibrary
        self.state.library = library(self.state.targetctx.codegen(), function.__qualname__)
        # The engine's vectors are written out, and its other loops are too short to gain.
        self.state.library.vectorize = not in_engine(function.__module__)
        return super().compile_extra(function)

    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = _shortened(pipeline.passes, self.state.func_id.code)
        pipeline.finalize()
        return [pipeline]


def _shortened(passes: list[tuple[Any, str]], code: CodeType) -> list[tuple[Any, str]]:
    """Without the slow passes that are for whole arrays and for nested functions."""
    nests = any(map(inspect.iscode, code.co_consts))
    idle = (NopythonRewrites,) if nests else (NopythonRewrites, InlineClosureLikes)
    return [(step, name) for step, name in passes if step not in idle]
