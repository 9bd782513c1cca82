"""Every use of Numba's private interfaces. Run the tests before raising its version ceiling.

Left alone, Numba optimises every helper and makes machine code for it, then does both again inside
each function above it. That more than doubles the wait before a first fit, so the compilers here
optimise each kernel once, as a whole. Two processor instructions that Numba lacks are here too.
"""

import gc
import inspect
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils, event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import intrinsic

from hornbeam import progress
from hornbeam.arrays import Index

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_SCALARS = {int: types.int64, Index: types.int64, float: types.float64}


def jit_kernel(function: Any, cache: bool) -> Any:
    return numba.njit(cache=cache, pipeline_class=_KernelCompiler, **_OPTIONS)(function)


def jit_helper(function: Any, inline: bool) -> Any:
    """Arguments annotated as int or float are widened to 64 bits.

    So a helper is compiled once, and not for each constant or narrow integer that it is given.
    """
    own = {"no_cpython_wrapper": True, "forceinline": inline, "pipeline_class": _HelperCompiler}
    compiled = numba.njit(**own, **_OPTIONS)(function)
    wanted = [_SCALARS.get(p.annotation) for p in inspect.signature(function).parameters.values()]
    template_for = compiled.get_call_template

    def widened_template(given: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        widened = (wide or types.unliteral(each) for wide, each in zip(wanted, given, strict=False))
        return template_for(tuple(widened), keywords)

    compiled.get_call_template = widened_template
    return compiled


class _WhileCompiling(event.Listener):  # type: ignore[misc]
    """Gives notice, and pauses the garbage collector, which would take a good part of the time."""

    paused_for: object = None

    def on_start(self, happening: Any) -> None:
        dispatcher = happening.data["dispatcher"]
        if dispatcher.py_func.__module__.startswith("hornbeam."):
            progress.announce_compiling()
            if gc.isenabled():
                gc.disable()
                self.paused_for = dispatcher

    def on_end(self, happening: Any) -> None:
        if happening.data["dispatcher"] is self.paused_for:
            self.paused_for = None
            gc.enable()


event.register("numba:compile", _WhileCompiling())


class _HelperLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Only ever linked into a kernel."""

    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    _final_module: Any

    def _finalize_final_module(self) -> None:
        # Numba needs the module's globals in memory, but LLVM skips functions marked like this.
        for_linking = self._final_module.clone()
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = llvm.Linkage.available_externally
        super()._finalize_final_module()
        self._final_module = for_linking


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        # Private copies of the helpers can lose the many arguments that they never read.
        for function in self._final_module.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = llvm.Linkage.internal
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        # Our inner loops run over a few classes or columns, too few for either to pay.
        tuning.loop_vectorization = tuning.loop_unrolling = False
        tuning.slp_vectorization = tuning.loop_interleaving = False
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _HelperCompiler(Compiler):  # type: ignore[misc]
    library_type: type = _HelperLibrary

    def define_pipelines(self) -> Any:
        self.state.library = self.library_type(self.state.targetctx.codegen(), "hornbeam")
        self.state.library.enable_object_caching()
        return super().define_pipelines()


class _KernelCompiler(_HelperCompiler):
    library_type = _KernelLibrary


def _address(context: Any, builder: Any, signature: Any, arguments: Any, pointer: Any) -> Any:
    """The address of `array.flat[index]`, the first two arguments."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(array.data, [index]), pointer)


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    """`prefetch(array, index)` starts to load an element that will be needed soon."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        flag = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = _address(context, builder, signature, arguments, cgutils.voidptr_t)
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # read, keep close, data

    return types.void(array, index), generate


def _add_four(typing: Any, array: Any, index: Any, amounts: Any) -> Any:
    """`add_four(array, index, amounts)` adds to four adjacent floats in one instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        four = ir.VectorType(ir.DoubleType(), 4)
        vector = four(ir.Undefined)
        for lane, amount in enumerate(cgutils.unpack_tuple(builder, arguments[2])):
            vector = builder.insert_element(vector, amount, cgutils.int32_t(lane))
        address = _address(context, builder, signature, arguments, four.as_pointer())
        builder.store(builder.fadd(builder.load(address, align=8), vector), address, align=8)

    return types.void(array, index, amounts), generate


def _add_four_in_python(array: Any, index: int, amounts: Any) -> None:
    array.reshape(-1)[int(index) : int(index) + 4] += amounts


prefetch: Any = (lambda *_: None) if numba.config.DISABLE_JIT else intrinsic(_prefetch)
add_four: Any = _add_four_in_python if numba.config.DISABLE_JIT else intrinsic(_add_four)
