# RUN: %python %s
"""When a scale may go into the weights, and when it is left."""

import json
import tempfile
import unittest
from pathlib import Path

import numpy as np

from support.tensors import Tensor
from support.tools import prerun_opt

ABSORBED = {("absorbed", None)}
RANGE, PRECISION = {("stayed", "range")}, {("stayed", "precision")}


def constant(name, numbers, element):
    value = Tensor.of(element, np.array(numbers, np.float64))
    return f"%{name} = arith.constant {value.dense()} : {value.type}"


def model(weights=((1, 2), (3, 4)), scales=((2, 3),), element="f32", layers=1, **changes):
    """`layers` products with one filter, each followed by (y - 1) * scales... + 1."""
    size, op = len(weights), changes.get("op", "mulf")
    scales = [np.resize(scale, size) for scale in scales]
    matrix, row = f"tensor<{size}x{size}x{element}>", f"tensor<1x{size}x{element}>"
    filter_type = changes.get("filter_type", matrix)
    lines = [changes.get("filter", constant("w", weights, element))]
    lines += [constant("zero", np.zeros((1, size)), element)]
    lines += [constant("one", np.ones((1, size)), element)]
    for layer in range(layers):
        lines += [
            f"%p{layer} = linalg.matmul ins(%x{layer}, %w : {row}, {filter_type})"
            f" outs(%zero : {row}) -> {row}",
            f"%y{layer}_0 = arith.subf %p{layer}, %one : {row}",
        ]
        for n, scale in enumerate(scales):
            lines += [
                constant(f"s{layer}_{n}", [scale * (layer + 1)], element),
                f"%y{layer}_{n + 1} = arith.{op} %y{layer}_{n}, %s{layer}_{n} : {row}",
            ]
        lines += [f"%x{layer + 1} = arith.addf %y{layer}_{len(scales)}, %one : {row}"]
    body = "\n".join(lines)
    return f"""func.func @main(%x0: {row}{changes.get("argument", "")}) -> {row} {{
      {body}
      return %x{layers} : {row}
    }}"""


def noise(size):
    return np.random.default_rng(size).uniform(1, 2, (size, size))


class Limits(unittest.TestCase):
    def check(self, text, outcomes, options=""):
        with tempfile.NamedTemporaryFile(suffix=".json") as file:
            result = prerun_opt(text, f"--prerun-absorb={options} report={file.name}")
            self.assertEqual(
                {
                    (e["outcome"], e.get("reason"))
                    for e in json.loads(Path(file.name).read_text())["ops"]
                },
                outcomes,
            )
        self.assertEqual(prerun_opt(result, f"--prerun-absorb={options}"), result)
        if all(outcome == "stayed" for outcome, _ in outcomes):
            self.assertEqual(result, prerun_opt(text))

    def test_each_float_type(self):
        for element in "f16", "bf16", "f32", "f64":
            self.check(model(scales=[(0.5, -1)], element=element), ABSORBED)
        self.check(model(element="f8E4M3FN"), set())

    def test_exact(self):
        self.check(model(), set(), "exact=true")

    def test_a_zero_scale_is_no_underflow(self):
        self.check(model(scales=[(0, 1e-30), (1e-30, 1)]), ABSORBED)

    def test_numbers_that_are_not_finite_change_nothing(self):
        for scale in np.inf, np.nan:
            self.check(model(scales=[(2, scale)]), RANGE)
        self.check(model(scales=[(2, 0)], op="divf"), RANGE)

    def test_a_scale_that_leaves_the_range_changes_nothing(self):
        self.check(model(scales=[(1, 1e30), (1, 1e30)]).replace("%p0, %one", "%p0, %zero"), RANGE)
        self.check(model(scales=[(1, 1e-30), (1, 1e-30)]), RANGE)
        self.check(model(scales=[(1, 1e-200), (1, 1e-200)], element="f64"), RANGE)

    def test_weights_may_not_overflow(self):
        self.check(model(((1, 1), (1e15, 1)), [(-100, 1)]), ABSORBED)
        self.check(model(((1, 1), (1e18, 1)), [(-100, 1)]), RANGE)
        self.check(model(((1, 1), (1e38, 1)), [(0.5, 100)]), ABSORBED)

    def test_f16_sums_keep_their_range(self):
        for scale in 2, 0.25:
            self.check(model(scales=[(1, scale)], element="f16"), RANGE)
            self.check(model(scales=[(1, scale)], element="bf16"), ABSORBED)

    def test_weights_may_not_underflow(self):
        self.check(model(noise(8) / 1000, [(1, 0.5)], "f16"), RANGE)
        self.check(model(noise(8) / 100, [(1, 0.5)], "f16"), ABSORBED)
        self.check(model(((1, 1e-30), (1, 1)), [(1, 1e-20)]), RANGE)

    def test_narrow_numbers_must_be_exact(self):
        self.check(model(scales=[(0.75,)], element="bf16"), PRECISION)
        self.check(model(scales=[(2**-12,)], element="bf16"), PRECISION)

    def test_a_large_shift_stays(self):
        self.check(model(scales=[(2, 1000)]), ABSORBED)
        self.check(model(scales=[(2, 2000)]), PRECISION)

    def test_a_shared_filter_is_copied_within_the_growth_rule(self):
        self.check(model(noise(100), layers=2), ABSORBED)
        self.check(model(noise(200), layers=2), {("stayed", "max-growth")})
        self.check(model(noise(200), layers=2), ABSORBED, "max-growth=inf")
        self.check(model(noise(100), layers=3), ABSORBED | {("stayed", "max-growth")})
        self.check(model(noise(100), layers=3), {("stayed", "max-growth")}, "max-growth=32KiB")

    def test_a_splat_filter_stays_small(self):
        self.check(model(np.ones((200, 200))), {("stayed", "max-growth")})
        self.check(model(np.ones((200, 200)), [(2,)]), ABSORBED)

    def test_work_is_limited(self):
        self.check(model(noise(100)), {("stayed", "max-work")}, "max-work=5000")

    def test_a_dequantised_filter_is_not_stored(self):
        widened = constant("q", noise(32) * 50, "i8")
        widened += "\n%w = arith.sitofp %q : tensor<32x32xi8> to tensor<32x32xf32>"
        self.check(model(noise(32), filter=widened), {("stayed", "widening")})

    def test_a_filter_narrower_than_the_sums_takes_their_type(self):
        narrow = constant("w", noise(2), "f16")
        self.check(model(filter=narrow, filter_type="tensor<2x2xf16>"), ABSORBED)

    def test_an_unknown_filter_is_left_alone(self):
        elided = "%w = arith.constant dense_resource<__elided__> : tensor<2x2xf32>"
        self.check(model(filter=elided), {("stayed", "elided")})
        argument = ", %w: tensor<2x2xf32>"
        self.check(model(filter="", argument=argument), {("stayed", "no-filter")})
        self.check(
            model(filter="", argument=argument + " {prerun.const}"), {("stayed", "no-value")}
        )

    def test_an_unknown_term_stops_the_chain(self):
        scale = constant("s0_0", [(2, 3)], "f32")
        text = model(argument=", %s0_0: tensor<1x2xf32> {prerun.const}").replace(scale, "")
        self.check(text, ABSORBED | {("stayed", "no-value")})
        elided = "%s0_0 = arith.constant dense_resource<__elided__> : tensor<1x2xf32>"
        self.check(model().replace(scale, elided), ABSORBED | {("stayed", "elided")})

    def test_integers(self):
        text = model(element="i32")
        self.check(
            text.replace("subf", "subi").replace("mulf", "muli").replace("addf", "addi"), set()
        )


unittest.main()
