# RUN: rm -rf %t && mkdir %t
# RUN: cd %t && %python %s
"""IREE compiles a torch model that takes its export, or its prepared weights, as arguments."""

from pathlib import Path

import numpy as np
from Inputs.runner import run

import prerun

TEXT = """func.func @main(%w: !v {prerun.param = "w"}, %x: !v) -> !v {
  %t = torch.aten.t %w : !v -> !v
  %y = torch.aten.mm %x, %t : !v, !v -> !v
  return %y : !v
}""".replace(
    "!v", "!torch.vtensor<[32,32],f32>"
)
w, x = np.random.default_rng(0).standard_normal((2, 32, 32), np.float32)
path = Path("model.mlir")

result = prerun.optimize(TEXT, {"w": w}, output=path)
np.testing.assert_allclose(run(path, [], [x, result.parameters["w.t"]]), x @ w.T, atol=1e-4)

prerun.optimize(TEXT, output=path)
prepared = run(path, [], [w], "main_pre_run")
np.testing.assert_array_equal(prepared, w.T)
np.testing.assert_allclose(run(path, [], [x, prepared]), x @ w.T, atol=1e-4)
