"""A shorter way through Numba's compiler, so that the first run takes seconds.

Numba optimises and generates code for every function, and again in each caller that it is linked into. Here a step
is only translated, and the kernel that uses it is optimised once. This and the cache use Numba's internals, which
is why pyproject.toml names the versions that they are tested with.
"""

from typing import Any

from numba.core import codegen, compiler, registry, types


class _KernelLibrary(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _StepLibrary(_KernelLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class KernelCompiler(compiler.Compiler):
    library: type = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class StepCompiler(KernelCompiler):
    library = _StepLibrary

    def compile_extra(self, function: Any) -> Any:
        # Python never calls a step, but Numba files each version under a built-in function of its own.
        self.state.targetctx.get_executable = lambda *_: object().__sizeof__
        return super().compile_extra(function)


class Step(registry.CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """One version serves a variable and a constant of the same type."""
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)
