"""From a kernel's LLVM code to machine code, with no work done twice.

Numba would optimise every function by itself, and then again within each of its callers. Here an
`@inline` function is optimised only within its callers, and a `@kernel` only by itself.
"""

import hashlib
from collections.abc import Iterator
from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

from llvmlite import binding as llvm
from llvmlite import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target

#: Variables that Numba fills in at run time, and only in the libraries that it makes itself.
_SET_BY_NUMBA = ("numba.dynamic.globals", ".numba.unresolved$", "_ZN08NumbaEnv")


class MachineCode(NamedTuple):
    """An object file. It is stored with all that calls it, and Numba calls it to load it."""

    symbol: str
    data: bytes

    def __call__(self) -> None:
        if self.symbol not in _loaded:
            engine = cpu_target.target_context.codegen()._engine._ee
            engine.add_object_file(llvm.ObjectFileRef.from_data(self.data))
            _loaded[self.symbol] = self


_loaded: dict[str, MachineCode] = {}


@cache
def tune_llvm() -> None:
    """The kernels' loops are short and their choices unforeseeable. LLVM assumes the opposite."""
    llvm.set_option("schokoly", "-unroll-runtime=false")
    llvm.set_option("schokoly", "-unroll-threshold=600")
    if llvm.get_process_triple().startswith("x86"):
        llvm.set_option("schokoly", "-x86-cmov-converter=false")


class InlineLibrary(JITCodeLibrary):  # type: ignore[misc]
    """One function's code, which goes whole into each caller."""

    _linking_libraries: list[Any]
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def finalize(self) -> None:
        for library in self._linking_libraries:
            self._reload_init.update(library._reload_init)
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def _optimize_functions(self, module: Any) -> None:
        """Only tidy up, so that callers copy less and unused variables can be told from used."""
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
    """A function with machine code of its own. Callers get a stub that leads there.

    The code is named by a hash of what it does, so two bots with the same helper share it.
    """

    #: Whether LLVM may make vector code of plain loops.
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
            return  # so it is linked into its callers after all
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
