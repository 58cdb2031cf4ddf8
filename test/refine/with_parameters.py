"""Under `prerun`, input shapes and the shapes of loaded parameters refine a model together.

RUN: %python %s %t.safetensors
"""

import sys
from pathlib import Path

from support import safetensors
from support.tensors import Tensor
from support.tools import prerun_opt

MODEL = """
func.func @main(%w: tensor<?xf32> {prerun.param = "w"}, %x: tensor<?xf32>) -> tensor<?xf32> {
  %negated = arith.negf %w : tensor<?xf32>
  %both = tensor.concat dim(0) %negated, %x : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %both : tensor<?xf32>
}"""

path = Path(sys.argv[1])
safetensors.write(path, {"w": Tensor.of("f32", [1, 2, 3])})
for shapes in "2", "?,2":
    folded = prerun_opt(MODEL, f"--prerun=parameters={path} input-shapes={shapes}")
    assert "dense<[-1.000000e+00, -2.000000e+00, -3.000000e+00]>" in folded, folded
    assert "(tensor<3xf32>, tensor<2xf32>) -> tensor<5xf32>" in folded, folded
    assert prerun_opt(folded, "--prerun") == folded
