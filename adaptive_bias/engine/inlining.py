"""How numba compiles a function that will only ever be inlined into a kernel.

By default it would vectorise, unroll and generate machine code for every helper on its own. That
is wasted time, and leaves loops in a form that LLVM can no longer vectorise across lanes.
"""

# mypy: disable-error-code="misc"

from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary, RuntimeLinker
from numba.core.compiler import Compiler


class _HelperLibrary(JITCodeLibrary):
    """If numba ever renames these hooks, helpers simply get its full treatment again."""

    _final_module: Any

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes = llvm.create_new_module_pass_manager()
        passes.add_always_inliner_pass()
        passes.add_global_dead_code_eliminate_pass()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        options = llvm.create_pipeline_tuning_options()
        passes.run(self._final_module, llvm.create_pass_builder(self._codegen._tm, options))

    def _finalize_final_module(self) -> None:
        module, values = self._final_module, list(self._final_module.global_variables)
        # Functions that call each other in a circle do so by address, so they need their code.
        if not any(value.name.startswith(RuntimeLinker.PREFIX) for value in values):
            # Otherwise numba needs only somewhere to note the function's environment.
            cells = "\n".join(str(value) for value in values if "NumbaEnv" in value.name)
            self._final_module = llvm.parse_assembly(cells)
        super()._finalize_final_module()
        self._final_module = module


class HelperCompiler(Compiler):
    """numba's ``pipeline_class`` for such functions."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), "helper")
