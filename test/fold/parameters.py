# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""`parameters=` and `export=`: what is bound, what is written, and what is refused."""

import os
import subprocess
import unittest
from pathlib import Path

import numpy as np

from support import mlir_21, safetensors
from support.elements import ELEMENTS
from support.tensors import Tensor
from support.tools import PRERUN_OPT, mlir_opt


def tensor(element, array):
    return Tensor(ELEMENTS[element], array.view(ELEMENTS[element].storage))


RANDOM = np.random.default_rng(0)
W, KEPT, DEAD, STATE = (RANDOM.random((20, 30), np.float32) for _ in range(4))
BIAS, BYTES = np.float32([1.5, 2.5]), RANDOM.integers(0, 256, 2048, np.uint8)
WEIGHTS = {"fc/w.ü": W, "kept": KEPT, "dead": DEAD, "state": STATE, "bias": BIAS}

MODEL = """
!w = tensor<20x30xf32>
!t = tensor<30x20xf32>
ml_program.global private @"fc/w.ü"(#ml_program.extern<!w>) : !w
ml_program.global private @dead(#ml_program.extern<!w>) : !w
ml_program.global private @bias(#ml_program.extern<tensor<2xf32>>) : tensor<2xf32>
ml_program.global private mutable @state(#ml_program.extern<!w>) : !w
func.func @main(%x: !w, %kept: !w {prerun.param = "kept"},
                %bytes: tensor<2048xi8> {prerun.param = "bytes"})
    -> (!t, !w, tensor<2xf32>, tensor<2048xi8>) {
  %w = ml_program.global_load_const @"fc/w.ü" : !w
  %bias = ml_program.global_load_const @bias : tensor<2xf32>
  %state = ml_program.global_load @state : !w
  %e = tensor.empty() : !t
  %t = linalg.transpose ins(%w : !w) outs(%e : !t) permutation = [1, 0]
  %0 = arith.addf %x, %kept : !w
  %1 = arith.addf %0, %state : !w
  return %t, %1, %bias, %bytes : !t, !w, tensor<2xf32>, tensor<2048xi8>
}
"""


def save(path, **changes):
    tensors = {name: tensor("f32", array) for name, array in WEIGHTS.items()}
    tensors = {**tensors, "bytes": tensor("ui8", BYTES), **changes}
    safetensors.write(path, {name: data for name, data in tensors.items() if data is not None})


def fold(options, model=MODEL, *flags):
    Path("model.mlir").write_text(mlir_21.from_22(model))
    command = [PRERUN_OPT, f"--prerun-fold={options}", "model.mlir", *flags]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def hex_of(array):
    return np.ascontiguousarray(array).tobytes().hex().upper()


class Parameters(unittest.TestCase):
    def setUp(self):
        for name in os.listdir():
            os.remove(name)
        save("in.safetensors")

    def folded(self, *arguments):
        done = fold(*arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def assert_refused(self, message, options="", model=MODEL):
        Path("model.mlir").write_text(model)
        before = {name: Path(name).read_bytes() for name in os.listdir()}
        options = options or "parameters=in.safetensors export=out.safetensors"
        done = fold(options, model, "-o", "out.mlir")
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertRegex(done.stderr, r"model.mlir:\d+:\d+: error: .*" + message)
        self.assertEqual({name: Path(name).read_bytes() for name in os.listdir()}, before)

    def test_without_export_the_output_holds_its_values(self):
        text = self.folded("parameters=in.safetensors")
        self.assertIn("@main(%arg0: tensor<20x30xf32>) ->", text)
        for array in (W.T, KEPT, STATE, BYTES):
            self.assertIn(hex_of(array), text)
        for absent in ("extern", "global_load_const", hex_of(W), hex_of(DEAD)):
            self.assertNotIn(absent, text)
        self.assertIn("dense<[1.500000e+00, 2.500000e+00]>", text)
        mlir_opt(text, "--convert-elementwise-to-linalg", "--one-shot-bufferize")

    def test_export_holds_the_live_large_constants(self):
        text = self.folded("parameters=in.safetensors export=out.safetensors")
        written = safetensors.read("out.safetensors")
        expected = {"fc/w.ü.transpose": W.T, "kept": KEPT, "state": STATE, "bytes": BYTES}
        self.assertEqual(written.keys(), expected.keys())
        for name, array in expected.items():
            self.assertEqual(hex_of(written[name].bits), hex_of(array))
        self.assertEqual(str(written["bytes"].element), "ui8")
        self.assertEqual(text.count("ml_program.global private"), 4)
        self.assertNotIn("dense_resource", text)

        self.assertEqual(self.folded("parameters=out.safetensors export=again.st", text), text)
        self.assertEqual(Path("again.st").read_bytes(), Path("out.safetensors").read_bytes())

    def test_export_takes_constants_from_the_ir(self):
        model = f"""func.func @main(%x: tensor<512xi32>) -> (tensor<512xi8>, !w, !w, !w, !w) {{
          %a = arith.constant dense<"0x{hex_of(W)}"> : !w
          %same = "tosa.const"() <{{values = dense<"0x{hex_of(W)}"> : !w}}> : () -> !w
          %splat = arith.constant dense<1.0> : !w
          %elided = arith.constant dense_resource<__elided__> : !w
          %multiplier = arith.constant dense<"0x{hex_of(BYTES)}"> : tensor<512xi32>
          %shift = arith.constant dense<30> : tensor<512xi8>
          %in = arith.constant dense<0> : tensor<1xi32>
          %out = arith.constant dense<0> : tensor<1xi8>
          %y = tosa.rescale %x, %multiplier, %shift, %in, %out {{scale32 = true, per_channel = true,
            rounding_mode = SINGLE_ROUND, input_unsigned = false, output_unsigned = false}}
            : (tensor<512xi32>, tensor<512xi32>, tensor<512xi8>, tensor<1xi32>, tensor<1xi8>)
            -> tensor<512xi8>
          return %y, %a, %same, %splat, %elided : tensor<512xi8>, !w, !w, !w, !w
        }}""".replace(
            "!w", "tensor<20x30xf32>"
        )
        text = self.folded("export=out.safetensors", model)
        written = safetensors.read("out.safetensors")
        self.assertEqual([hex_of(data.bits) for data in written.values()], [hex_of(W)])
        self.assertEqual(text.count("global_load_const @constant :"), 2)
        for kept in (hex_of(BYTES), "dense<1.000000e+00>", "__elided__"):
            self.assertIn(kept, text)

    def test_callers_follow_a_changed_signature(self):
        model = """func.func private @inner(%b: !v {prerun.param = "bias"}, %x: !v) -> !v {
          %0 = arith.addf %b, %x : !v
          return %0 : !v
        }
        func.func @main(%b: !v {prerun.param = "bias"}, %x: !v) -> !v {
          %0 = call @inner(%b, %x) {arg_attrs = [{my.b}, {my.x}]} : (!v, !v) -> !v
          return %0 : !v
        }""".replace(
            "!v", "tensor<2xf32>"
        )
        self.assertIn(
            "call @inner(%arg0) {arg_attrs = [{my.x}]}",
            self.folded("parameters=in.safetensors", model),
        )

    def test_without_parameters_externs_stay(self):
        self.assertEqual(self.folded(""), mlir_opt(MODEL))
        self.assert_refused("parameter 'fc/w.ü' has no value", "export=out.safetensors")

    def test_bad_files_are_refused(self):
        whole = Path("in.safetensors").read_bytes()
        for broken in (
            whole[:-1],
            whole[:20],
            whole + b"x",
            whole.replace(b"[20, 30]", b"[21, 30]"),
        ):
            Path("in.safetensors").write_bytes(broken)
            self.assert_refused("in.safetensors")

    def test_wrong_parameters_are_refused(self):
        for wrong in (None, tensor("f32", KEPT.T.copy()), tensor("i32", KEPT.astype(np.int32))):
            save("in.safetensors", kept=wrong)
            self.assert_refused("'kept'")

    def test_a_short_blob_is_refused_even_if_nothing_folds(self):
        model = """func.func @main() -> tensor<200xi32> {
          %0 = arith.constant dense_resource<short> : tensor<200xi32>
          return %0 : tensor<200xi32>
        }
        {-# dialect_resources: { builtin: { short: "0x040000000100000002000000" } } #-}"""
        for options in ("export=out.safetensors", "max-growth=inf"):
            self.assert_refused("resource 'short' holds 8 bytes", options, model)

    def test_inputs_are_never_overwritten(self):
        os.symlink("in.safetensors", "link")
        for target in ("in.safetensors", "./link", "model.mlir"):
            self.assert_refused("overwrite an input", f"parameters=in.safetensors export={target}")

    def test_the_output_is_not_replaced(self):
        done = fold("parameters=in.safetensors export=out", MODEL, "-o", "out")
        self.assertIn("export=out is also the tool's input or output", done.stderr)

    def test_one_path_takes_one_export(self):
        options = "parameters=in.safetensors export=out.safetensors"
        done = fold(options, MODEL + "// " + "-" * 5 + "\nmodule {}", "--split-input-file")
        self.assertIn("would overwrite what this invocation exported", done.stderr)
        self.assertFalse(Path("out.safetensors").exists())

    def test_bad_options_are_named(self):
        for option in ("max-growth=-1", "max-growth=1XB", "max-work=many", "report=out.txt"):
            self.assert_refused(option + " is not", option)


unittest.main()
