"""The torch dialect, and the linalg and TOSA that torch-mlir makes of it."""

from typing import Any

from torch_mlir import ir, passmanager
from torch_mlir.dialects import torch

from .base import TORCH_TO_LINALG, FrontEnd


class TorchMlir(FrontEnd):
    ir = ir
    pass_manager = passmanager.PassManager
    lowered_dialects = ("torch", "torch_c")
    pipeline = TORCH_TO_LINALG

    def new_context(self) -> Any:
        context = ir.Context()
        torch.register_dialect(context)
        return context


ADAPTER = TorchMlir()
