"""Small models for the tests of the Python package."""

import numpy as np

WEIGHT = np.arange(512, dtype=np.float32).reshape(32, 16)

#: Returns twice the parameter "w", and "b" as it is.
DOUBLING = """
func.func @main(%w: tensor<32x16xf32> {prerun.param = "w"},
                %b: tensor<32x16xf32> {prerun.param = "b"})
    -> (tensor<32x16xf32>, tensor<32x16xf32>) {
  %0 = arith.addf %w, %w : tensor<32x16xf32>
  return %0, %b : tensor<32x16xf32>, tensor<32x16xf32>
}"""


def returning(shaped: str, name: str = "w") -> str:
    """Returns one parameter, of a type such as 4x4xf32."""
    return f"""
    func.func @main(%w: tensor<{shaped}> {{prerun.param = "{name}"}}) -> tensor<{shaped}> {{
      return %w : tensor<{shaped}>
    }}"""
