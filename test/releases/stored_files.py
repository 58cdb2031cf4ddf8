# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
# The bytecode was written by MLIR 22.
# REQUIRES: mlir-22
"""What earlier releases stored opens today, and gives the same answers.

Inputs/store.sh wrote each folder of Inputs with the tool of the commit that names it.
"""

import unittest
from pathlib import Path

import numpy as np

from support import safetensors
from support.generic_form import Module
from support.lowering import lower_to_llvm
from support.oracle import Call, run_calls
from support.runtime import run_printing
from support.tensors import Tensor
from support.tools import ToolError, prerun_opt

INPUTS = Path(__file__).parent / "Inputs"
BASE = INPUTS / "base.safetensors"
WEIGHTS = safetensors.read(BASE)
W, B, OFFSETS = (WEIGHTS[name].numbers for name in ("w", "b", "offsets"))
X = np.arange(256).reshape(16, 16) % 7
Y = (X @ W.T - OFFSETS) * B

SHAPES = """shape[4,2,3]
shape[2,3]
partial_tensor_shape = [-1, 3]
partial_tensor_shape = Unknown rank
-1 4 2 24 1 0""".split()

MAIN = f"""func.func @main() {{
  %x = arith.constant dense<{X.astype(float).tolist()}> : tensor<16x16xf32>
  %y = call @forward(%x) : (tensor<16x16xf32>) -> tensor<16x16xf32>
  affine.for %i = 0 to 16 {{
    affine.for %j = 0 to 16 {{
      %element = tensor.extract %y[%i, %j] : tensor<16x16xf32>
      vector.print %element : f32
    }}
  }}
  return
}}"""


def opened(path, *flags):
    return prerun_opt("", str(path), *flags)


def parameters_of(path):
    """The value of `parameters=` for a stored module."""
    own = [path.with_suffix(suffix) for suffix in (".safetensors", ".index.json")]
    files = [BASE] * (path.stem == "overlaid") + [file for file in own if file.exists()]
    return ",".join(map(str, files))


def with_main(module):
    return module.rstrip().removesuffix("}") + MAIN + "}"


class StoredFiles(unittest.TestCase):
    def stored(self, *names):
        """Each release's text and bytecode of each name."""
        for name in names:
            paths = sorted(INPUTS.glob(f"*/{name}.mlir*"))
            self.assertTrue(paths, name)
            yield from paths

    def same_today(self, names, today):
        """Each distinct module that `today` makes of them. Running one costs more than that."""
        return {today(path): path for path in self.stored(*names)}.items()

    def check_calls(self, text, path, weights={}):
        call = Call("forward", [Tensor.of("f32", X)])
        for (y,) in run_calls(Module.parse(text), [call, call], weights):
            np.testing.assert_array_equal(y.numbers, Y, str(path))

    def check_printed(self, text, path, **environment):
        printed = run_printing(lower_to_llvm(with_main(text)), **environment).split()
        self.assertEqual(list(map(float, printed)), Y.ravel().tolist(), path)

    def test_shapes(self):
        source = opened(INPUTS / "shapes.mlir")
        for path in self.stored("shapes", "generic_shapes"):
            self.assertEqual(opened(path), source, path)
        compiled = lower_to_llvm(prerun_opt(source, "--ts-lower"))
        self.assertEqual(run_printing(compiled).split(), SHAPES)

    def test_folded(self):
        for text, path in self.same_today(["folded"], lambda path: opened(path, "--prerun")):
            self.check_calls(text, path)

    def test_hoisted(self):
        def today(path):
            text = opened(path, "--prerun=hoist")
            self.assertEqual(text, opened(path), f"{path} was hoisted again")
            return text

        for text, path in self.same_today(["hoisted"], today):
            self.check_calls(text, path, WEIGHTS)

    def test_hoisted_and_then_bound(self):
        flag = f"--prerun=parameters={BASE}"
        for text, path in self.same_today(["hoisted"], lambda path: opened(path, flag)):
            self.check_calls(text, path)

    def test_exports_put_back(self):
        def today(path):
            return opened(path, f"--prerun-fold=parameters={parameters_of(path)}")

        for text, path in self.same_today(["exported", "sharded", "arguments", "overlaid"], today):
            self.check_calls(text, path)

    def test_exports_mapped(self):
        def today(path):
            return opened(path, f"--prerun-lower-parameters=parameters={parameters_of(path)}")

        for text, path in self.same_today(["exported", "sharded", "overlaid"], today):
            self.check_printed(text, path)

    def test_compiled_model_with_the_new_runtime(self):
        for text, path in self.same_today(["lowered"], opened):
            export = path.with_name("exported.safetensors")
            self.check_printed(text, path, PRERUN_PARAMETERS=str(export))

    def test_fingerprints_still_refuse(self):
        tuned = WEIGHTS | {"w": Tensor.of("f32", W + 1)}
        safetensors.write("tuned.safetensors", tuned)
        export = "--prerun=parameters=tuned.safetensors export=other.safetensors"
        opened(INPUTS / "model.mlir", export)
        for path in self.stored("overlaid"):
            for module, files, message in [
                (path.with_stem("exported"), "other.safetensors", "is not this module's export"),
                (path, f"tuned.safetensors,{path.with_suffix('.safetensors')}", "base"),
            ]:
                with self.assertRaisesRegex(ToolError, message):
                    opened(module, f"--prerun-lower-parameters=parameters={files}")


if __name__ == "__main__":
    unittest.main()
