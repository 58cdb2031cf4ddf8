"""The torch dialect, and the linalg and TOSA that torch-mlir makes of it."""

from typing import Any

from torch_mlir import ir, passmanager
from torch_mlir.dialects import torch

from .base import FrontEnd


class TorchMlir(FrontEnd):
    ir = ir
    pass_manager = passmanager.PassManager
    lowered_dialects = ("torch", "torch_c")
    pipeline = """builtin.module(
        func.func(torch-decompose-complex-ops, canonicalize),
        torch-backend-to-linalg-on-tensors-backend-pipeline)"""

    def new_context(self) -> Any:
        context = ir.Context()
        torch.register_dialect(context)
        return context


ADAPTER = TorchMlir()
