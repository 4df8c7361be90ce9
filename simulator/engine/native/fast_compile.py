"""Make Numba compile kernels several times faster, by leaving out work that they do not need.

Numba optimises every function by itself, and then again within each of its callers. With the
libraries here, an `@inline` function is optimised only within its callers, and a `@kernel` only by
itself. `KernelCompiler` also skips two slow passes, and `faster_compilation` speeds up the
inference of types.

All this relies on Numba's internals, so `compiler.py` imports it only on tested releases.
"""

import gc
import hashlib
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType, SimpleNamespace
from typing import Any, NamedTuple

from llvmlite import binding as llvm
from llvmlite import ir
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.typed_passes import NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes

from simulator.engine.native.checks import in_engine
from simulator.engine.native.lanes import LanesType
from simulator.engine.native.structs import RowType

#: Prefixes of variables that Numba fills in at run time, but only in libraries of its own.
_SET_BY_NUMBA = ("numba.dynamic.globals", ".numba.unresolved$", "_ZN08NumbaEnv")


class MachineCode(NamedTuple):
    """A kernel's object file. It is cached with each caller, and Numba calls it to load it."""

    symbol: str
    data: bytes

    def __call__(self) -> None:
        if self.symbol not in _loaded:
            engine = cpu_target.target_context.codegen()._engine._ee
            engine.add_object_file(llvm.ObjectFileRef.from_data(self.data))
            _loaded[self.symbol] = self


_loaded: dict[str, MachineCode] = {}


#: LLVM assumes long loops and predictable branches. Each option, with our value and its default.
_LLVM_OPTIONS = {"unroll-threshold-aggressive": ("600", "300")}
if llvm.get_process_triple().startswith("x86"):
    _LLVM_OPTIONS["x86-cmov-converter"] = ("false", "true")


@contextmanager
def _tuned_llvm() -> Iterator[None]:
    """Set the options within this block only, since they also hold for the user's own code."""

    def set_options(which: int) -> None:
        for name, values in _LLVM_OPTIONS.items():
            llvm.set_option("schokoly", f"-{name}={values[which]}")

    with global_compiler_lock:
        set_options(0)
        try:
            yield
        finally:
            set_options(1)


def _mark_loops_as_short(module: ir.Module) -> None:
    """Keep LLVM from unrolling a loop of unknown length. It reads that off the loop's branch."""
    mark = ir.MDValue(module, [], str(len(module.metadata)))
    mark.operands = (mark, module.add_metadata(["llvm.loop.unroll.runtime.disable"]))
    for block in (block for function in module.functions for block in function.blocks):
        if isinstance(block.terminator, ir.Branch | ir.ConditionalBranch):
            block.terminator.set_metadata("llvm.loop", mark)


class InlineLibrary(JITCodeLibrary):  # type: ignore[misc]
    """The LLVM code of an `@inline` function, which is linked into each of its callers."""

    _linking_libraries: list[Any]
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def add_ir_module(self, module: ir.Module) -> None:
        _mark_loops_as_short(module)
        super().add_ir_module(module)

    def finalize(self) -> None:
        for library in self._linking_libraries:
            self._reload_init.update(library._reload_init)
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def _optimize_functions(self, module: Any) -> None:
        """Run only cheap passes, so that callers copy less and unused variables can be found."""
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())

    def _get_module_for_linking(self) -> Any:
        return self._with_callees(llvm.Linkage.linkonce_odr)

    def _with_callees(self, linkage: Any) -> Any:
        module = llvm.parse_assembly(str(self._codegen._create_empty_module("kernel")))
        for part in self._parts(set()):
            module.link_in(part, preserve=True)
        for function in module.functions:
            if not function.is_declaration:
                function.linkage = linkage
        return module

    def _parts(self, seen: set[object]) -> Iterator[Any]:
        yield self._final_module
        for library in self._linking_libraries:
            if library not in seen:
                seen.add(library)
                ours = isinstance(library, InlineLibrary)
                yield from library._parts(seen) if ours else [library._get_module_for_linking()]


class KernelLibrary(InlineLibrary):
    """The machine code of a `@kernel`. Its callers link in only a stub that calls it.

    The code is named by a hash of its instructions, so two bots with the same helper share it.
    """

    #: Whether LLVM may vectorise plain loops.
    vectorize = True

    def add_ir_module(self, module: ir.Module) -> None:
        self._function = next(each for each in module.functions if not each.is_declaration)
        super().add_ir_module(module)

    def finalize(self) -> None:
        super().finalize()
        module = self._with_callees(llvm.Linkage.internal)
        function = module.get_function(self._function.name)
        function.linkage = llvm.Linkage.external
        _drop_unused(module, self._codegen)
        if any(each.name.startswith(_SET_BY_NUMBA) for each in module.global_variables):
            return  # it cannot stand alone, so it is linked into its callers
        for each in (*module.functions, *module.global_variables):
            if not each.is_declaration:
                each.name = ""
        digest = hashlib.sha256(module.as_bitcode()).hexdigest()
        function.name = symbol = f"{self.name}.{digest[:24]}"
        code = _loaded.get(symbol) or MachineCode(symbol, self._emit(module))
        code()
        self._reload_init.add(code)
        self._final_module, self._linking_libraries = self._stub(symbol), []

    def _emit(self, module: Any) -> bytes:
        passes, builder = self._codegen._module_pass_manager(loop_vectorize=self.vectorize)
        passes.run(module, builder)
        data: bytes = self._codegen._tm.emit_object(module)
        return data

    def _stub(self, symbol: str) -> Any:
        module, shape = self._codegen._create_empty_module("stub"), self._function.ftype
        stub = ir.Function(module, shape, self._function.name)
        stub.attributes.add("alwaysinline")
        builder = ir.IRBuilder(stub.append_basic_block())
        builder.ret(builder.call(ir.Function(module, shape, symbol), stub.args))
        return llvm.parse_assembly(str(module))


def _drop_unused(module: Any, codegen: Any) -> None:
    for variable in module.global_variables:
        if not variable.is_declaration:
            variable.linkage = llvm.Linkage.internal
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, codegen._pass_builder())


_SIMPLE = (types.Integer, types.Boolean, LanesType, RowType)
_resolve = types.Function.get_call_type
_resolved: dict[tuple[Any, ...], Any] = {}


def _resolve_once(function: Any, context: Any, arguments: Any, keywords: Any) -> Any:
    """Cache the types of operators. Numba would try every overload of `+` for each `a + b`."""
    is_operator = getattr(function.typing_key, "__module__", None) == "_operator"
    if not (is_operator and all(isinstance(each, _SIMPLE) for each in arguments)):
        return _resolve(function, context, arguments, keywords)
    key = (id(function), context, *arguments)
    if key not in _resolved:
        _resolved[key] = _resolve(function, context, arguments, keywords), function
    return _resolved[key][0]


@contextmanager
def faster_compilation() -> Iterator[None]:
    """Speed up compilation within this block, without changing the code that it gives."""
    usual = gc.get_threshold(), types.Function.get_call_type
    gc.set_threshold(200_000)  # Numba makes millions of objects, and few become garbage
    types.Function.get_call_type = _resolve_once
    try:
        with _tuned_llvm():
            yield
    finally:
        gc.set_threshold(*usual[0])
        types.Function.get_call_type = usual[1]


class KernelCompiler(Compiler):  # type: ignore[misc]
    """Numba's pipeline, with the libraries above and without the passes that kernels never need."""

    def compile_extra(self, function: Any) -> Any:
        library = InlineLibrary if self.state.flags.forceinline else KernelLibrary
        self.state.library = library(self.state.targetctx.codegen(), function.__qualname__)
        # The engine uses `Lanes` where vectors help, and its other loops are too short to gain.
        self.state.library.vectorize = not in_engine(function.__module__)
        return super().compile_extra(function)

    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = _without_slow_passes(pipeline.passes, self.state.func_id.code)
        pipeline.finalize()
        return [pipeline]


def _without_slow_passes(passes: list[tuple[Any, str]], code: CodeType) -> list[tuple[Any, str]]:
    """Drop the slow pass for array expressions, and that for nested functions if there are none."""
    nests = any(map(inspect.iscode, code.co_consts))
    skipped = (NopythonRewrites,) if nests else (NopythonRewrites, InlineClosureLikes)
    return [(step, name) for step, name in passes if step not in skipped]
