# RUN: %python %s
"""A body that narrows a weight and widens it again leaves the narrow weight."""

import unittest

import numpy as np

from support.compare import differences
from support.oracle import run
from support.rewrites import rewrite
from support.tensors import Tensor
from support.tools import prerun_opt

T, S = "tensor<32x32xf32>", "tensor<32xf32>"
random = np.random.default_rng(0)

QUANTISE = """%0 = arith.divf %a, %s : f32
    %1 = math.roundeven %0 : f32
    %2 = arith.fptosi %1 : f32 to i32
    %3 = arith.trunci %2 : i32 to i8
    %4 = arith.extsi %3 : i8 to i32
    %5 = arith.sitofp %4 : i32 to f32
    %r = arith.mulf %5, %s : f32"""
ROUND = """%0 = arith.truncf %a : f32 to bf16
    %r = arith.extf %0 : bf16 to f32"""
RESIDUE = """%0 = arith.truncf %a : f32 to bf16
    %1 = arith.extf %0 : bf16 to f32
    %r = arith.subf %a, %1 : f32"""


def noise(*shape):
    return Tensor.of("f32", random.uniform(0.1, 3, shape))


def model(body, where):
    """The body is constant and "alone" or "transposed", or else "fused" with the input."""
    last = "arith.addf %r, %b" if where == "fused" else "arith.negf %r"
    return f"""
    #id = affine_map<(i, j) -> (i, j)>
    func.func @main(%x: {T}) -> {T} {{
      %w = arith.constant {noise(32, 32).dense()} : {T}
      %scales = arith.constant {noise(32).dense()} : {S}
      %e = tensor.empty() : {T}
      %d = linalg.generic {{indexing_maps = [#id, affine_map<(i, j) -> (i)>, #id, #id],
                           iterator_types = ["parallel", "parallel"]}}
          ins(%w, %scales, {"%x" if where == "fused" else "%e"} : {T}, {S}, {T}) outs(%e : {T}) {{
      ^bb0(%a: f32, %s: f32, %b: f32, %o: f32):
        {body}
        %last = {last} : f32
        linalg.yield %last : f32
      }} -> {T}
      %t = linalg.transpose ins(%d : {T}) outs(%e : {T}) permutation = [1, 0]
      %y = linalg.matmul ins(%x, {"%t" if where == "transposed" else "%d"} : {T}, {T})
                         outs(%x : {T}) -> {T}
      return %y : {T}
    }}"""


def adapter(base):
    down, up = "tensor<32x2xf32>", "tensor<2x32xf32>"
    return f"""
      %down = arith.constant {noise(32, 2).dense()} : {down}
      %up = arith.constant {noise(2, 32).dense()} : {up}
      %few = arith.constant dense<0.0> : {down}
      %zeros = arith.constant dense<0.0> : {T}
      %low = linalg.matmul ins(%x, %down : {T}, {down}) outs(%few : {down}) -> {down}
      %update = linalg.matmul ins(%low, %up : {down}, {up}) outs(%zeros : {T}) -> {T}
      %sum = arith.addf {base}, %update : {T}
    """


def stored(result):
    ops = result.after.functions["main"].walk()
    types = [op.result_types[0] for op in ops if op.name == "arith.constant"]
    return [type for type in types if "32x32" in type]


class RoundTrips(unittest.TestCase):
    def check(self, text, element, options=""):
        result, x = rewrite(text, options), noise(32, 32)
        self.assertEqual(stored(result), [f"tensor<32x32x{element}>"])
        self.assertFalse(differences(*(run(m, "main", [x]) for m in (result.before, result.after))))
        return result

    def test_the_narrow_weight_is_stored(self):
        for body, element in (QUANTISE, "i8"), (ROUND, "bf16"):
            for where in "alone", "transposed", "fused":
                with self.subTest(element=element, where=where):
                    result = self.check(model(body, where), element)
                    if where == "transposed":
                        self.assertNotIn("linalg.transpose", result.op_names("main"))

    def test_an_adapter_is_not_merged_into_a_weight_that_stays_narrow(self):
        text = model(ROUND, "alone").replace("return %y", adapter("%y") + "return %sum")
        self.assertEqual(rewrite(text).reasons("stayed")[0], "widening")

    def test_an_adapter_is_merged_once_split_has_freed_its_weight(self):
        base = f"%base = linalg.matmul ins(%x, %w : {T}, {T}) outs(%y : {T}) -> {T}"
        text = model(ROUND, "fused").replace("return %y", f"{base} {adapter('%base')} return %sum")
        report = rewrite(text, "max-growth=2KiB")
        self.assertEqual(len(report.reasons("absorbed")), 3)
        self.assertNotIn("max-growth", report.reasons("stayed"))

    def test_a_body_that_needs_the_wide_weight_folds_whole(self):
        for where in "alone", "fused":
            self.check(model(RESIDUE, where), "f32")

    def test_a_weight_that_is_the_destination_too_is_not_stored_twice(self):
        self.check(model(QUANTISE, "alone").replace("outs(%e", "outs(%w", 1), "f32")

    def test_without_the_growth_rule_it_folds_whole(self):
        self.check(model(QUANTISE, "alone"), "f32", "max-growth=inf")

    def test_an_op_that_stays_is_not_cut(self):
        output = prerun_opt(model(QUANTISE, "alone"), "--prerun=max-work=1 hoist=false")
        self.assertEqual(output.count("linalg.generic"), 1)


unittest.main()
