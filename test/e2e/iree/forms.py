# RUN: rm -rf %t && mkdir %t
# RUN: cd %t && %python %s
"""IREE compiles and runs each form of export and of hoisting, from the torch dialect and linalg."""

import unittest
from pathlib import Path

import iree.turbine.aot as aot
import numpy as np
import torch
from Inputs.runner import run
from safetensors.torch import save_file

import prerun


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.randn(33, 41))
        self.scale = torch.nn.Parameter(torch.randn(33, 41))
        self.plain = torch.nn.Parameter(torch.randn(33, 33))
        self.register_buffer("counts", torch.randint(-9, 9, (33, 33)))

    def forward(self, x):
        y = x @ (self.weight * self.scale.exp()).t() @ self.plain
        return torch.where(self.scale[:, :33] > 0, y, y * -self.counts)


torch.manual_seed(0)
MODEL, INPUT = Model(), torch.randn(33, 41)
save_file(MODEL.state_dict(), "base.safetensors")
aot.externalize_module_parameters(MODEL)
EXPORTED = aot.export(MODEL, args=(INPUT,))
TORCH = str(EXPORTED.mlir_module)
EXPORTED.import_to("iree_internal")
LINALG = str(EXPORTED.mlir_module)


class Forms(unittest.TestCase):
    def check(self, outcome, files, parameters=None, **options):
        for name, text in ("torch", TORCH), ("linalg", LINALG):
            with self.subTest(name):
                path = Path(f"{self._testMethodName}.{name}.mlir")
                result = prerun.optimize(text, parameters, output=path, **options)
                self.assertTrue(result.report.counts[outcome], result.report)
                answer = run(path, [f"model={file}.safetensors" for file in files], [INPUT])
                np.testing.assert_allclose(answer, MODEL(INPUT).detach(), rtol=1e-4, atol=1e-2)

    def test_export(self):
        self.check("folded", ["out"], "base.safetensors", export="out.safetensors")

    def test_overlay(self):
        options = {"export": "over.safetensors", "overlay": True}
        self.check("folded", ["base", "over"], "base.safetensors", **options)

    def test_inline(self):
        self.check("folded", [], MODEL.state_dict(), export=False)

    def test_initializer(self):
        self.check("hoisted", ["base"], hoist=True)

    def test_constant_of_a_parameter(self):
        text = """util.func public @main(%x: !t) -> !t {
          %w = flow.tensor.constant #stream.parameter.named<"weight"> : !t
          %s = flow.tensor.constant #stream.parameter.named<"other"::"scale"> : !t
          %n = arith.negf %w : !t
          %m = arith.mulf %n, %x : !t
          %y = arith.addf %m, %s : !t
          util.return %y : !t
        }""".replace("!t", "tensor<33x41xf32>")
        wanted = (MODEL.scale - MODEL.weight * INPUT).detach()
        for file, options in (
            ("op", {"parameters": "base.safetensors", "export": "op.safetensors"}),
            ("base", {"parameters": "base.safetensors", "export": False}),
            ("base", {"hoist": True}),
        ):
            prerun.optimize(text, output="op.mlir", **options)
            files = [f"{file}.safetensors", f"other={file}.safetensors"]
            np.testing.assert_allclose(run(Path("op.mlir"), files, [INPUT]), wanted, atol=1e-5)


unittest.main()
