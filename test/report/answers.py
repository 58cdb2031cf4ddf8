# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""The gains, the exactness, the hints and the graph of a report."""

import json
import re
import unittest
from pathlib import Path

import numpy as np

from support import safetensors
from support.tensors import Tensor
from support.tools import ROOT, prerun_opt


def run(text, options="", suffix="json"):
    prerun_opt(text, "--allow-unregistered-dialect", f"--prerun=report=r.{suffix} {options}")
    written = Path(f"r.{suffix}").read_text()
    return json.loads(written) if suffix == "json" else written


def stayed(report):
    return [op for op in report["ops"] if op["outcome"] == "stayed"]


def figures(cost):
    return [cost[key] for key in ("ops", "arithmetic", "bytes_read", "bytes_written")]


def main(arguments, body, result):
    return f"func.func @main({arguments}) -> {result} {{\n{body}\nreturn %r : {result}\n}}\n"


def save(type, **arrays):
    safetensors.write("w.safetensors", {k: Tensor.of(type, v) for k, v in arrays.items()})


V = "tensor<4xf32>"
LAYERS = f"""
func.func private @layer(%x: {V}, %w: {V}) -> {V} {{
  %n = arith.negf %w : {V}
  %y = arith.mulf %x, %n : {V}
  return %y : {V}
}}
func.func @main(%x: {V}, %count: index) -> {V} {{
  %w = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : {V}
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c9 = arith.constant 9 : index
  %r = scf.for %i = %c0 to %c9 step %c2 iter_args(%y = %x) -> {V} {{
    %z = func.call @layer(%y, %w) : ({V}, {V}) -> {V}
    scf.yield %z : {V}
  }}
  return %r : {V}
}}
"""
SCAN = """
%zero = "stablehlo.constant"() <{value = dense<0> : !i}> : () -> !i
%n, %r = "stablehlo.while"(%zero, %x) ({
^bb0(%i: !i, %y: !x):
  %end = "stablehlo.constant"() <{value = dense<7> : !i}> : () -> !i
  %more = "stablehlo.compare"(%i, %end)
    <{comparison_direction = #stablehlo<comparison_direction LT>}> : (!i, !i) -> tensor<i1>
  "stablehlo.return"(%more) : (tensor<i1>) -> ()
}, {
^bb0(%i: !i, %y: !x):
  %one = "stablehlo.constant"() <{value = dense<1> : !i}> : () -> !i
  %next = "stablehlo.add"(%i, %one) : (!i, !i) -> !i
  %z = "stablehlo.dot_general"(%y, %w) <{dot_dimension_numbers = #stablehlo.dot<
    lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}> : (!x, !w) -> !x
  "stablehlo.return"(%next, %z) : (!i, !x) -> ()
}) : (!i, !x) -> (!i, !x)
"""


class Gains(unittest.TestCase):
    def test_through_a_loop_and_a_call(self):
        report = run(LAYERS)
        (call,) = report["calls"]
        self.assertEqual(figures(call["before"]), [5 * 2, 5 * 8, 5 * 48, 5 * 32])
        self.assertEqual(figures(call["after"]), [5, 5 * 4, 5 * 32, 5 * 16])
        self.assertEqual((report["model_bytes_before"], report["model_bytes_after"]), (16, 16))
        self.assertEqual((report["notes"], report["bit_exact"]), ([], True))

    def test_lower_bounds(self):
        cost = run(LAYERS.replace("to %c9", "to %count"))["calls"][0]["before"]
        self.assertEqual((cost["arithmetic"], cost["unknown_control_flow"]), (8, True))
        type = "tensor<?x4xf32>"
        text = main(f"%x: {type}", f"%r = arith.negf %x : {type}", type)
        for options, expected in ("", (4, True)), ("input-shapes=3x4", (12, False)):
            cost = run(text, options)["calls"][0]["before"]
            self.assertEqual((cost["arithmetic"], cost["dynamic_shapes"]), expected)

    def test_the_products_of_other_dialects(self):
        types = "!i = tensor<i32>\n!x = tensor<2x3xf32>\n!w = tensor<3x3xf32>\n"
        cost = run(types + main("%x: !x, %w: !w", SCAN, "!x"))["calls"][0]["before"]
        self.assertEqual(cost["arithmetic"], 7 * (2 + 2 * 2 * 3 * 3))
        x, w, y = (f"!torch.vtensor<[{shape}],f32>" for shape in ("5,2,3", "5,3,4", "5,2,4"))
        body = f'%r = "torch.aten.bmm"(%x, %w) : ({x}, {w}) -> {y}'
        cost = run(main(f"%x: {x}, %w: {w}", body, y))["calls"][0]["before"]
        self.assertEqual(figures(cost), [1, 2 * 5 * 2 * 3 * 4, 4 * (30 + 60), 4 * 40])


class Exactness(unittest.TestCase):
    def kinds(self, text, options=""):
        report = run(text, options)
        self.assertEqual(report["bit_exact"], not report["inexact"])
        return {one["kind"]: one["count"] for one in report["inexact"]}

    def test_absorbed(self):
        text = (ROOT / "examples/classifier.mlir").read_text()
        self.assertEqual(self.kinds(text), {"absorbed": 3})
        self.assertEqual(self.kinds(text, "exact=true"), {})

    def test_folds(self):
        weight = f"%w = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : {V}\n"
        total = f"tosa.reduce_sum %w {{axis = 0 : i32}} : ({V}) -> tensor<1xf32>"
        for op, result, kinds in (
            (f"math.exp %w : {V}", V, {"transcendental": 1}),
            (f"tosa.tanh %w : ({V}) -> {V}", V, {"transcendental": 1}),
            (total, "tensor<1xf32>", {"sum-order": 1}),
            (f"math.sqrt %w : {V}", V, {}),
        ):
            self.assertEqual(self.kinds(main("", f"{weight}%r = {op}", result)), kinds, op)

    def test_only_a_narrowed_checkpoint_counts(self):
        save("f32", w=np.arange(4) / 3)
        for type, kinds in ("tensor<4xf16>", {"narrowed": 1}), ("tensor<4xf64>", {}):
            text = main(f'%w: {type} {{prerun.param = "w"}}', f"%r = arith.negf %w : {type}", type)
            self.assertEqual(self.kinds(text, "parameters=w.safetensors"), kinds)


class Hints(unittest.TestCase):
    def follow(self, text, options, weights, expected, filled=None):
        ops = stayed(run(text, options))
        self.assertTrue(ops)
        for op in ops:
            self.assertRegex(op["option"], expected)
            self.assertEqual(op["weights"], weights)
        self.assertEqual(stayed(run(text, f"{options} {filled or ops[0]['option']}")), [])

    def test_each_option_takes_the_op(self):
        save("f32", w=np.arange(40000) / 3)
        given, type = "parameters=w.safetensors", "tensor<40000xf32>"
        argument, twice = f'%w: {type} {{prerun.param = "w"}}', "tensor<80000xf32>"
        body = f"%n = arith.negf %w : {type}\n%r = tensor.concat dim(0) %n, %w"
        text = main(argument, f"{body} : ({type}, {type}) -> {twice}", twice)
        self.follow(text, given, ["w"], "^max-growth=157KiB$")
        wide = "tensor<40000xf64>"
        text = main(argument, f"%r = arith.extf %w : {type} to {wide}", wide)
        self.follow(text, given, ["w"], "^max-growth=inf$")
        text = f"ml_program.global private @w(#ml_program.extern<{type}>) : {type}\n" + main(
            "", f"%w = ml_program.global_load_const @w : {type}\n%r = arith.negf %w : {type}", type
        )
        self.follow(text, "", ["w"], "^parameters=FILE$", given)
        self.follow(text, "", ["w"], "^parameters=FILE$", "hoist=true")

    def test_a_dynamic_weight(self):
        type = "tensor<?xf32>"
        text = main(f"%w: {type} {{prerun.const}}", f"%r = arith.negf %w : {type}", type)
        self.follow(text, "", ["argument 0"], "^input-shapes=", "input-shapes=4")


class Graph(unittest.TestCase):
    def test_a_pattern_is_drawn_once_and_names_stay_text(self):
        lines = []
        for layer in range(30):
            lines.append(f"%a{layer}_0 = arith.negf %w{layer} : {V}")
            lines += [f"%a{layer}_{i + 1} = arith.negf %a{layer}_{i} : {V}" for i in range(20)]
            lines.append(f"%x{layer + 1} = arith.mulf %x{layer}, %a{layer}_20 : {V}")
        weights = [f'%w{n}: {V} {{prerun.param = "\\22<\\5CN&{n}"}}' for n in range(30)]
        body = "\n".join([*lines, f"%r = arith.negf %x30 : {V}"])
        graph = run(main(", ".join([f"%x0: {V}", *weights]), body, V), suffix="dot")
        self.assertEqual(re.findall(r"(\d+) &times;", graph), ["30"])
        self.assertIn("18 ops not drawn", graph)
        self.assertIn(r'label="\"<\\N&amp;0\n4xf32\n"', graph)


unittest.main()
