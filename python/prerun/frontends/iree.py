"""IREE's compiler, and what iree-turbine exports: the torch dialect, with `util.global` weights."""

import sys
from collections.abc import Sequence
from typing import Any

from iree.compiler import ir, passmanager

from .base import TORCH_TO_LINALG, FrontEnd


def _is_export_output(model: Any) -> bool:
    exporter = sys.modules.get("iree.turbine.aot.exporter")
    return isinstance(model, getattr(exporter, "ExportOutput", ()))


class Iree(FrontEnd):
    ir = ir
    pass_manager = passmanager.PassManager
    lowered_dialects = ("torch", "torch_c")
    pipeline = TORCH_TO_LINALG

    def takes(self, model: Any) -> bool:
        return _is_export_output(model) or super().takes(model)

    def unwrap(self, model: Any) -> Any:
        return super().unwrap(model.mlir_module if _is_export_output(model) else model)

    def wrap(self, module: Any, like: Any, names: Sequence[str | None] | None) -> Any:
        if not _is_export_output(like):
            return super().wrap(module, like, names)
        from iree.turbine.aot import CompiledModule

        # A subclass without members adopts a module as it is.
        adopter = type(CompiledModule)("Optimized", (CompiledModule,), {})
        compiled = adopter(module_op=module.operation, import_to="torch_ir")
        phase = CompiledModule.get_info(like.compiled_module).current_import_phase
        CompiledModule.get_info(compiled).current_import_phase = phase
        return type(like)(like.session, compiled, importer_uses_session=like._importer_uses_session)


ADAPTER = Iree()
