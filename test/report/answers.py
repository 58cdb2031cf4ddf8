# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""The gains, the exactness, the hints and the graph of a report."""

import json
import re
import unittest
from pathlib import Path

import numpy as np

from support import mlir_21, safetensors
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


def extern(name, type):
    return f"ml_program.global private @{name}(#ml_program.extern<{type}>) : {type}\n"


def save(type, **arrays):
    safetensors.write("w.safetensors", {k: Tensor.of(type, v) for k, v in arrays.items()})


V, M, LONG = "tensor<4xf32>", "tensor<4x4xf32>", "tensor<40000xf32>"
WEIGHT = f"%w = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : {V}\n"
LOOP = f"""%r = affine.for %i = 0 to 1000 iter_args(%y = %w) -> {V} {{
  %z = arith.addf %y, %w : {V}
  affine.yield %z : {V}
}}"""
SCALED_PRODUCT = f"""%w = ml_program.global_load_const @w : {M}
%scale = arith.constant dense<3.0> : {M}
%zero = arith.constant dense<0.0> : {M}
%y = linalg.matmul ins(%x, %w : {M}, {M}) outs(%zero : {M}) -> {M}
%r = arith.mulf %y, %scale : {M}"""
ADAPTED_PRODUCT = """%w = ml_program.global_load_const @w : {w}
%a = ml_program.global_load_const @a : {a}
%b = ml_program.global_load_const @b : {b}
%zero = arith.constant dense<0.0> : {w}
%thin = arith.constant dense<0.0> : {a}
%y = linalg.matmul ins(%x, %w : {w}, {w}) outs(%zero : {w}) -> {w}
%down = linalg.matmul ins(%x, %a : {w}, {a}) outs(%thin : {a}) -> {a}
%up = linalg.matmul ins(%down, %b : {a}, {b}) outs(%zero : {w}) -> {w}
%r = arith.addf %y, %up : {w}"""
TWO_INDICES = f"""%w = arith.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0]> : tensor<5xf32>
%r = affine.for %i = 0 to 2 iter_args(%y = %x) -> {V} {{
  %s = affine.for %j = 0 to 2 iter_args(%z = %y) -> {V} {{
    %a = tensor.extract_slice %w[%i] [4] [1] : tensor<5xf32> to {V}
    %b = tensor.extract_slice %w[%j] [4] [1] : tensor<5xf32> to {V}
    %c = arith.mulf %a, %b : {V}
    %d = arith.addf %z, %c : {V}
    affine.yield %d : {V}
  }}
  affine.yield %s : {V}
}}"""
GUARDED = """%r = scf.if %c -> tensor<i32> {
  %q = arith.divsi %w, %w : tensor<i32>
  scf.yield %q : tensor<i32>
} else {
  scf.yield %w : tensor<i32>
}"""
CLASSIFIER = (ROOT / "examples/classifier.mlir").read_text()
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

    def test_a_pool_visits_its_window(self):
        x, y = "tensor<1x5x5x2xf32>", "tensor<1x2x2x2xf32>"
        window = (
            "kernel = array<i64: 3, 3>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>"
        )
        text = main(f"%x: {x}", f"%r = tosa.max_pool2d %x {{{window}}} : ({x}) -> {y}", y)
        self.assertEqual(figures(run(text)["calls"][0]["before"]), [1, 8 * 9, 4 * 50, 4 * 8])

    def test_a_constant_that_is_folded_again_is_not_counted(self):
        report = run(CLASSIFIER)
        before, after = 4 * (24 + 4 * 4 + 12), 4 * (24 + 8 + 12)
        self.assertEqual((report["model_bytes_before"], report["freed_bytes"]), (before, before))
        self.assertEqual((report["model_bytes_after"], report["stored_bytes"]), (after, after))
        self.assertEqual(report["constants"], 3)


class Exactness(unittest.TestCase):
    def kinds(self, text, options=""):
        report = run(text, options)
        self.assertEqual(report["bit_exact"], not report["inexact"])
        return {one["kind"]: one["count"] for one in report["inexact"]}

    def test_absorbed(self):
        self.assertEqual(self.kinds(CLASSIFIER), {"absorbed": 3})
        self.assertEqual(self.kinds(CLASSIFIER, "exact=true"), {})

    def test_folds(self):
        total = f"tosa.reduce_sum %w {{axis = 0 : i32}} : ({V}) -> tensor<1xf32>"
        for op, result, kinds in (
            (f"math.exp %w : {V}", V, {"transcendental": 1}),
            (f"tosa.tanh %w : ({V}) -> {V}", V, {"transcendental": 1}),
            (total, "tensor<1xf32>", {"sum-order": 1}),
            (f"math.sqrt %w : {V}", V, {}),
        ):
            self.assertEqual(self.kinds(main("", f"{WEIGHT}%r = {op}", result)), kinds, op)

    def test_a_branch_that_a_transcendental_chooses(self):
        body = f"""{WEIGHT}%one = arith.constant 1.0 : f32
            %limit = arith.constant 2.71828175 : f32
            %e = math.exp %one : f32
            %c = arith.cmpf oge, %e, %limit : f32
            %r = scf.if %c -> {V} {{
              %n = arith.negf %w : {V}
              %y = arith.mulf %x, %n : {V}
              scf.yield %y : {V}
            }} else {{
              scf.yield %x : {V}
            }}"""
        self.assertEqual(self.kinds(main(f"%x: {V}", body, V)), {"transcendental": 1})

    def test_only_a_narrowed_checkpoint_counts(self):
        save("f32", w=np.arange(4) / 3)
        for type, kinds in ("tensor<4xf16>", {"narrowed": 1}), ("tensor<4xf64>", {}):
            text = main(f'%w: {type} {{prerun.param = "w"}}', f"%r = arith.negf %w : {type}", type)
            self.assertEqual(self.kinds(text, "parameters=w.safetensors"), kinds)


class Hints(unittest.TestCase):
    GIVEN = "parameters=w.safetensors"
    NAMED = f'%w: {LONG} {{prerun.param = "w"}}'
    NEGATION = f"%r = arith.negf %w : {LONG}"

    def setUp(self):
        save("f32", w=np.arange(40000) / 3)

    def follow(self, text, options, weights, expected, filled=None):
        """All that stays has these weights and this option, and nothing stays once it is given."""
        ops = stayed(run(text, options))
        self.assertTrue(ops)
        for op in ops:
            self.assertEqual((op["option"], op["weights"]), (expected, weights))
        self.assertEqual(stayed(run(text, f"{options} {filled or expected}")), [])

    def test_growth(self):
        twice, wide, rows = "tensor<80000xf32>", "tensor<40000xf64>", "tensor<2x40000xf32>"
        concat = f"tensor.concat dim(0) %w, %w : ({LONG}, {LONG}) -> {twice}"
        broadcast = f"linalg.broadcast ins(%w : {LONG}) outs(%e : {rows}) dimensions = [0]"
        for body, result, option in (
            (f"%r = {concat}", twice, "max-growth=157KiB"),
            (f"%r = arith.extf %w : {LONG} to {wide}", wide, "max-growth=inf"),
            (f"%e = tensor.empty() : {rows}\n%r = {broadcast}", rows, "max-growth=inf"),
        ):
            self.follow(main(self.NAMED, body, result), self.GIVEN, ["w"], option)
        fill = f"%one = arith.constant 1.0 : f32\n%r = tensor.splat %one : {V}"
        self.follow(main("", fill, V), "", [], "max-growth=inf")

    def test_work(self):
        text = main("", f"{WEIGHT}{LOOP}", V)
        self.follow(text, "max-work=10", [self.location(2)], "max-work=inf")

    def test_weights_without_values(self):
        for before, weight in (
            (extern("w", LONG), f"ml_program.global_load_const @w : {LONG}"),
            ("", f"arith.constant dense_resource<w> : {LONG}"),
        ):
            text = before + main("", f"%w = {weight}\n{self.NEGATION}", LONG)
            for filled in self.GIVEN, "hoist=true":
                self.follow(text, "", ["w"], "parameters=FILE", filled)

    def test_a_scale_names_the_filter_that_holds_it_back(self):
        save("f32", w=np.arange(16).reshape(4, 4) + 1)
        text = extern("w", M) + main(f"%x: {M}", SCALED_PRODUCT, M)
        self.follow(
            text,
            "",
            ["w", self.location(4, 10)],
            "parameters=FILE",
            self.GIVEN,
        )

    def test_an_adapter_names_its_matrices(self):
        shapes = {"w": (4, 4), "a": (4, 1), "b": (1, 4)}
        save("f32", **{name: np.ones(shape) for name, shape in shapes.items()})
        types = {name: "tensor<{}x{}xf32>".format(*shape) for name, shape in shapes.items()}
        text = "".join(extern(name, type) for name, type in types.items())
        text += main(f"%x: {M}", ADAPTED_PRODUCT.format(**types), M)
        self.follow(text, "", ["w", "a", "b"], "parameters=FILE", self.GIVEN)

    def test_a_small_parameter_keeps_its_name(self):
        save("f32", a=np.ones(4), b=np.ones(4))
        arguments = ", ".join(f'%{name}: {V} {{prerun.param = "{name}"}}' for name in "ab")
        body = f'%s = arith.negf %a : {V}\n%r = "their.op"(%b) : ({V}) -> {V}'
        (op,) = stayed(run(main(arguments, body, V), self.GIVEN))
        self.assertEqual((op["weights"], op["option"]), (["b"], "lower-with=their:PIPELINE"))

    def test_a_small_global_keeps_its_name(self):
        save("f32", b=np.ones(4))
        declared = f"ml_program.global private @b(#ml_program.extern<{V}>) : {V}\n"
        body = f'%b = ml_program.global_load_const @b : {V}\n%r = "their.op"(%b) : ({V}) -> {V}'
        (op,) = stayed(run(declared + main("", body, V), self.GIVEN))
        self.assertEqual(op["weights"], ["b"])

    def test_what_only_the_back_end_computes(self):
        type = "tensor<3xui8>"
        body = f"""%u = "tosa.const"() <{{values = dense<[200, 100, 5]> : {type}}}> : () -> {type}
          %r = tosa.clamp %u {{min_val = 10 : ui8, max_val = 150 : ui8}} : ({type}) -> {type}"""
        self.follow(main("", body, type), "", [self.location(2)], "hoist=true")

    def test_what_cannot_be_hoisted(self):
        type = "tensor<?xf32>"
        text = main(f"%w: {type} {{prerun.const}}", f"%r = arith.negf %w : {type}", type)
        self.follow(text, "", ["argument 0"], "input-shapes=SHAPES", "input-shapes=4")
        save("i32", w=np.array(3))
        Path("names.txt").write_text("w\n-\n")
        text = main("%w: tensor<i32> {prerun.const}, %c: i1", GUARDED, "tensor<i32>")
        filled = f"param-names=names.txt {self.GIVEN}"
        self.follow(text, "", ["argument 0"], "param-names=FILE parameters=FILE", filled)

    def test_steps_that_other_passes_take(self):
        linked = LAYERS.replace("{", "attributes {llvm.linkage = #llvm.linkage<weak>} {", 1)
        fully = "unroll-full" if mlir_21.IS_USED else "unroll-factor=-1"
        unroll = f"func.func(affine-loop-unroll{{{fully}}})"
        for text, word, passes in (
            (linked, "inline", "inline{default-pipeline=cse}"),
            (main(f"%x: {V}", TWO_INDICES, V), "unroll", f"{unroll},{unroll}"),
        ):
            (op,) = stayed(run(text))
            self.assertIn(word, op["hint"])
            changed = prerun_opt(text, f"--pass-pipeline=builtin.module({passes})")
            self.assertEqual(stayed(run(changed)), [])

    @staticmethod
    def location(line, column=6):
        return f'"<stdin>":{line}:{column}'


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

    def test_an_op_that_was_absorbed_is_no_run_time_op(self):
        graph = run(CLASSIFIER, suffix="dot")
        self.assertEqual(
            re.findall(r'label="([^"]*)".*fontcolor=white', graph), [r"linalg.matmul\n"] * 2
        )
        self.assertIn("ops 11 &rarr; 5", graph)
        self.assertIn("not bit-exact: 3 ops absorbed", graph)

    def test_the_name_of_a_function_stays_text(self):
        text = main("", f"{WEIGHT}%r = arith.negf %w : {V}", V).replace("@main", r'@"<b>&\5CG"')
        self.assertIn("one call of @&#60;b&#62;&#38;&#92;G:", run(text, suffix="dot"))


unittest.main()
