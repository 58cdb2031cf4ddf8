# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Where a large weight decides a branch, a size or a loop, a dry run still foretells the report."""

import json
import unittest
from pathlib import Path

import numpy as np

from support import safetensors
from support.rewrites import findings
from support.tensors import Tensor
from support.tools import ToolError, prerun_opt

T, ONE = "tensor<2048x1024xf32>", "tensor<1xf32>"
safetensors.write(
    "w.safetensors", {"w": Tensor.of("f32", np.arange(2**21).reshape(2048, -1) % 3)}
)


def model(type, body):
    """%m is the largest element of the weight, and %c whether that is above 1."""
    return f"""func.func @main(%x: {type}, %w: {T} {{prerun.param = "w"}}) -> {type} {{
      %z = arith.constant dense<0.0> : tensor<f32>
      %one = arith.constant 1.0 : f32
      %s = linalg.reduce {{arith.maximumf}} ins(%w : {T}) outs(%z : tensor<f32>) dimensions = [0, 1]
      %m = tensor.extract %s[] : tensor<f32>
      %c = arith.cmpf ogt, %m, %one : f32
      {body}
      return %r : {type}
    }}"""


def report(text, options):
    prerun_opt(text, f"--prerun=parameters=w.safetensors report=r.json max-work=inf {options}")
    return json.loads(Path("r.json").read_text())


class DryRun(unittest.TestCase):
    def assert_foretells(self, text):
        dry, real = report(text, "dry-run"), report(text, "")
        self.assertEqual(real["counts"]["stayed"], 0)
        self.assertEqual(findings(dry), findings(real))

    def test_branch(self):
        body = f"""%r = scf.if %c -> {T} {{
              %n = arith.negf %w : {T}
              %y = arith.mulf %x, %n : {T}
              scf.yield %y : {T}
            }} else {{
              scf.yield %x : {T}
            }}"""
        self.assert_foretells(model(T, body))

    def test_size(self):
        body = f"""%i = arith.extui %c : i1 to i64
            %n = arith.index_cast %i : i64 to index
            %p = tensor.extract_slice %x[0] [%n] [1] : {ONE} to tensor<?xf32>
            %q = math.absf %p : tensor<?xf32>
            %r = tensor.cast %q : tensor<?xf32> to {ONE}"""
        self.assert_foretells(model(ONE, body))

    def test_count_of_trips(self):
        body = """%i = arith.fptosi %m : f32 to i32
            %c0 = arith.constant 0 : i32
            %c1 = arith.constant 1 : i32
            %r = scf.for %k = %c0 to %i step %c1 iter_args(%a = %x) -> f32 : i32 {
              %b = arith.mulf %a, %a : f32
              scf.yield %b : f32
            }"""
        self.assert_foretells(model("f32", body))

    def test_loop_that_would_never_end_on_zero(self):
        body = """%top = arith.constant 64.0 : f32
            %r = scf.while (%v = %m) : (f32) -> f32 {
              %below = arith.cmpf olt, %v, %top : f32
              scf.condition(%below) %v : f32
            } do {
            ^bb0(%v: f32):
              %n = arith.addf %v, %v : f32
              scf.yield %n : f32
            }"""
        self.assert_foretells(model("f32", body))

    def test_export_to_a_missing_folder(self):
        with self.assertRaisesRegex(ToolError, "cannot write the export"):
            report(model("f32", "%r = math.absf %m : f32"), "dry-run export=none/w.safetensors")


unittest.main()
