# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %if sanitizer %{ Conversions %}
"""A checkpoint's floats are converted to the model's type."""

import json
import resource
import subprocess
import unittest
from pathlib import Path

import numpy as np

from support import safetensors
from support.checkpoints import CheckpointTest, model_of, save
from support.models import seed_model
from support.tensors import Tensor, Type
from support.tools import PRERUN_OPT

FLOATS = ["f16", "bf16", "f32", "f64"]
FILE, EXPORT = "parameters=in.safetensors", " export=out.safetensors"

TRANSPOSED = """
ml_program.global private @w(#ml_program.extern<tensor<RxCxf32>>) : tensor<RxCxf32>
func.func @main() -> tensor<CxRxf32> {
  %w = ml_program.global_load_const @w : tensor<RxCxf32>
  %t = tosa.transpose %w {perms = array<i32: 1, 0>} : (tensor<RxCxf32>) -> tensor<CxRxf32>
  return %t : tensor<CxRxf32>
}"""


def transposed(rows, columns):
    return TRANSPOSED.replace("RxC", f"{rows}x{columns}").replace("CxR", f"{columns}x{rows}")


def nearest(element, numbers):
    """NumPy has no bf16, whose last place is 7 bits below the first."""
    if element == "bf16":
        last_place = np.maximum(np.frexp(numbers)[1] - 8, -133)
        numbers = np.ldexp(np.rint(np.ldexp(numbers.astype("f8"), -last_place)), last_place)
    return Tensor.of(element, numbers)


def limit():
    resource.setrlimit(resource.RLIMIT_DATA, (128 << 20, 128 << 20))


class Conversions(CheckpointTest):
    def test_every_pair_rounds_once_to_nearest_even(self):
        random = np.random.default_rng(0)
        # Ties of bf16, f16 and f32, and numbers so near them that two roundings would go wrong.
        ties = [1 + k * 2.0**-bits for bits in (8, 11, 24) for k in (1, 3)]
        numbers = [tie + step for tie in ties for step in (0, 2.0**-40, -(2.0**-40))]
        numbers += [np.inf, -np.inf, -0.0, 2.0**-24, 2.0**-25, 1e-42, 1e-300]
        numbers += list(random.normal(size=1000) * 10.0 ** random.integers(-8, 4, 1000))
        stored, types = {}, {}
        for source in FLOATS:
            for target in FLOATS:
                for count in (0, 1, 25, len(numbers)):
                    name = f"{source}.{target}.{count}"
                    stored[name] = Tensor.of(source, np.array(numbers[:count]))
                    types[name] = f"tensor<{count}x{target}>"
        save("in.safetensors", stored)
        for options, name in ((FILE, "prerun"), (FILE + EXPORT, "prerun"), (FILE, "prerun-split")):
            for key, result in zip(types, self.results(model_of(types), options, name)):
                expected = nearest(key.split(".")[1], stored[key].numbers)
                self.assertEqual(result.bits.tobytes(), expected.bits.tobytes(), key)

    def test_overflow_is_an_error(self):
        for source, target, largest, too_large in [
            ("f32", "f16", 65519.996, 65520),
            ("bf16", "f16", 65280, 65536),
            ("f32", "bf16", 3.396e38, 3.3962e38),
            ("f64", "f32", 3.4028235e38, 3.4028236e38),
        ]:
            for count in (3, 5000):
                model = model_of({"w": f"tensor<{count}x{target}>"})
                numbers = [np.nan, np.inf] + [0] * (count - 3)
                save("in.safetensors", {"w": Tensor.of(source, numbers + [-largest])})
                result = self.results(model, FILE)[0].numbers
                self.assertTrue(np.isnan(result[0]) and np.isfinite(result[-1]))
                save("in.safetensors", {"w": Tensor.of(source, numbers + [-too_large])})
                self.assertIn("parameter 'w' overflows", self.error(model, FILE + EXPORT))
                self.assertFalse(Path("out.safetensors").exists())

    def test_a_widened_weight_is_the_source_of_what_folds(self):
        weight = Tensor.of("bf16", np.arange(512 * 256).reshape(512, 256))
        save("in.safetensors", {"model.w": weight})
        for export in ("", EXPORT):
            options = f"{FILE} max-growth=0 report=report.json{export}"
            (result,) = self.results(transposed(512, 256), options)
            np.testing.assert_array_equal(result.numbers, weight.numbers.T)
        expected = {"name": "w", "match": "prefix", "stored_name": "model.w"}
        expected |= {"file": "in.safetensors", "stored_type": "bfloat16", "type": "float32"}
        self.assertEqual(json.loads(Path("report.json").read_text())["parameters"], [expected])
        table = self.run_prerun(transposed(512, 256), FILE + " report=-", "-o", "/dev/null")
        self.assertIn("renamed 1 parameter (prefix): 'w', stored as 'model.w'", table.stderr)
        self.assertIn("converted 1 parameter from bfloat16 to float32: 'w'", table.stderr)

    def test_a_model_folds_as_with_a_converted_file(self):
        for name in ("small_cnn_tosa", "small_cnn_linalg", "small_transformer"):
            model = seed_model(name, "global", Path(name))
            weights = safetensors.read(model.parameters)
            outcomes = []
            for element in ("f16", "f32"):
                halves = {key: value.numbers.astype("f2") for key, value in weights.items()}
                save("in.safetensors", {key: Tensor.of(element, halves[key]) for key in halves})
                self.output(model.path.read_text(), FILE + EXPORT + " report=report.json")
                counts = json.loads(Path("report.json").read_text())["counts"]
                exported = safetensors.read("out.safetensors")
                outcomes.append((counts, {key: bytes(exported[key].data) for key in exported}))
            self.assertGreater(counts["folded"], 0)
            self.assertEqual(*outcomes)

    def test_a_mutable_global_and_a_scalar(self):
        model = """
        ml_program.global public mutable @state(#ml_program.extern<!w>) : !w
        func.func @main(%s: f32 {prerun.param = "s"}) -> f32 { return %s : f32 }
        """.replace(
            "!w", "tensor<512xf32>"
        )
        save("in.safetensors", {"state": Tensor.of("f16", range(512)), "s": Tensor.of("f64", 0.5)})
        state, text = Tensor.of("f32", range(512)), self.output(model, FILE + " max-work=1")
        self.assertIn(state.data.hex().upper(), text)
        self.assertIn("5.000000e-01 : f32", text)
        self.output(model, FILE + EXPORT + " max-work=1")
        self.assertEqual(safetensors.read("out.safetensors")["state"].data, state.data)


class Memory(CheckpointTest):
    def test_an_export_makes_no_copy(self):
        header = safetensors.header({"w": Type.parse("tensor<8192x8192xbf16>")})
        with open("in.safetensors", "wb") as file:
            file.write(header)
            file.truncate(len(header) + 2 * 8192**2)
        for model in (transposed(8192, 8192), model_of({"w": "tensor<8192x8192xf32>"})):
            Path("model.mlir").write_text(model)
            command = [PRERUN_OPT, f"--prerun={FILE}{EXPORT}", "model.mlir", "-o", "/dev/null"]
            subprocess.run([*command, "--mlir-disable-threading"], check=True, preexec_fn=limit)
            self.assertGreater(Path("out.safetensors").stat().st_size, 4 * 8192**2)
            Path("out.safetensors").unlink()


unittest.main()
