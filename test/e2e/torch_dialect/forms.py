# RUN: %python %s
"""One small model in several forms: torch-mlir's raw import and its backend
contract, as an object and as text, and a module of IREE's. Each front end compiles the result."""

import io

import iree.compiler
import iree.runtime
import numpy as np
import torch
from iree.compiler import ir
from torch_mlir import fx
from torch_mlir.passmanager import PassManager

import prerun


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.randn(64, 32))
        self.narrow = torch.nn.Parameter(torch.randn(64, 32).bfloat16())
        self.register_buffer("keeps", torch.rand(64, 32) < 0.5)
        self.register_buffer("packed", torch.randint(0, 256, (64,), dtype=torch.uint8))
        self.register_buffer("order", torch.randperm(64))

    def forward(self, x):
        first, second = (self.weight * self.keeps).split([40, 24])
        mixed = torch.cat([second, first]).index_select(0, self.order)
        scale = (self.packed >> 4).float() + self.weight.max(1).values
        y = x @ (mixed * scale[:, None]).t() + x @ (self.narrow.t() * 0.5).float()
        rows = (self.weight[:, 0] * 2).expand(16, 64)
        return (y[:, None] + rows) * torch.full((16, 64), 3.0)


def check(form, module, result):
    print(form, result.report, sep="\n", flush=True)
    assert result.report.counts["folded"] > 10
    stayed = {entry.reason for entry in result.report.ops if entry.outcome == "stayed"}
    assert {"widening", "broadcast"} <= stayed <= {"widening", "broadcast", "fill"}, stayed
    text = io.BytesIO()
    module.operation.print(file=text, binary=True)
    assert b"torch.aten.cat" not in text.getvalue()
    flags = ["--iree-llvmcpu-target-cpu=host"]
    compiled = iree.compiler.compile_str(
        text.getvalue(), target_backends=["llvm-cpu"], input_type="torch", extra_args=flags
    )
    actual = iree.runtime.load_vm_flatbuffer(compiled, driver="local-sync").main(x.numpy())
    np.testing.assert_allclose(actual.to_host(), model(x).detach(), rtol=1e-4, atol=1e-3)


torch.manual_seed(0)
model, x = Model(), torch.randn(5, 32)
program = torch.export.export(model, (x,), dynamic_shapes=[{0: torch.export.Dim("batch")}])

raw = fx.export_and_import(program, import_symbolic_shape_expressions=True)
result = prerun.optimize(raw)
check("raw", result.module, result)
assert prerun.optimize(result.module).report.counts["folded"] == 0
assert prerun.optimize(str(raw)).report.counts == result.report.counts

result = prerun.optimize(fx.export_and_import(program, output_type="torch"))
check("backend contract", result.module, result)
lowering = "builtin.module(torch-backend-to-linalg-on-tensors-backend-pipeline)"
PassManager.parse(lowering, result.module.context).run(result.module.operation)

result = prerun.optimize(ir.Module.parse(str(raw), ir.Context()))
check("IREE's module", result.module, result)
