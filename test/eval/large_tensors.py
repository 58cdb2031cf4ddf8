# RUN: %python %s
"""Paths that only large tensors take, against mlir-runner: ops on the parts of a concatenation,
uneven packing, reductions along rows, operands that are read in place, products in bands, and work
that is computed ahead."""

import unittest

import numpy as np

from support import oracle
from support.builder import Builder, affine_map, join, parse_type, tensor
from support.compare import differences
from support.constants import Constants
from support.generic_form import Module
from support.tensors import Tensor
from support.tools import prerun_opt

RANDOM = np.random.default_rng(0)


def reduce_rows(b, x, op, first):
    start = b.exactly(x.type_with(x.shape[0]), first)
    axes = f"dimensions = {list(range(1, len(x.shape)))}"
    return b.linalg(f"reduce {{ arith.{op}f }}", [x], start, axes)


class LargePaths(unittest.TestCase):
    def check(self, inputs, build):
        """`build` takes a builder and a value for each input, and gives the result."""
        tensors = [Tensor.of("f32", numbers) for numbers in inputs]
        b = Builder()
        with b.region([each.type for each in tensors]) as body:
            result = build(b, *body.arguments)
        expected = oracle.run(Module.parse(body.function("f", [result])), "f", tensors)
        with b.region() as body:
            result = build(b, *(b.constant(each.type, each) for each in tensors))
        text = body.function("f", [result])
        for isa in ("baseline", "avx512"):
            folded = prerun_opt(
                text, "--prerun-fold=max-growth=inf", environment={"PRERUN_ISA": isa}
            )
            module = Module.parse(folded)
            constant, _ = module.functions["f"].blocks[0].ops
            self.assertEqual(differences(expected, [Constants(module).value(constant)]), [])

    def test_ops_on_a_concatenation(self):
        def build(b, wide, narrow, scale):
            def scaled(x, variance, _):
                return b.op("arith.mulf", x, b.op("math.rsqrt", variance))

            joined, other = b.concat(1, wide, narrow, wide), b.concat(1, narrow, wide, wide)
            sum = b.op("arith.addf", b.op("arith.mulf", joined, joined), other)
            out = b.empty(tensor("f32", 261, 301))
            return b.generic([sum, scale], out, [[1, 0], [0], [0, 1]], scaled)

        self.check(map(RANDOM.random, [(301, 130), (301, 1), 261]), build)

    def test_uneven_packing(self):
        def build(b, x):
            out, pad = b.empty(tensor("f32", 19, 38, 16, 8)), b.exactly(parse_type("f32"), 7)
            text = f"""linalg.pack {x} padding_value({pad.typed}) outer_dims_perm = [1, 0]
              inner_dims_pos = [1, 0] inner_tiles = [16, 8] into {out} : {x.type} -> {out.type}"""
            return b.emit(text, out.type)

        self.check([RANDOM.random((301, 291))], build)

    def test_extremes_along_rows(self):
        for rows, columns in (301, 259), (8, 10_007):
            numbers = RANDOM.normal(size=(rows, columns))
            numbers[0, -1], numbers[1, 100], numbers[2, 7] = 50, np.nan, -np.nan
            numbers[3], numbers[4], numbers[5, 9] = abs(numbers[3]), -abs(numbers[4]), -np.inf
            for op, first in ("maximum", -9), ("minimum", 9), ("maxnum", -9), ("minnum", 9):
                if op.endswith("mum"):
                    numbers[6], numbers[7], numbers[6, 70], numbers[7, 70] = 0.0, -0.0, -0.0, 0.0
                else:
                    numbers[6:8] = 1
                self.check([numbers], lambda b, x: reduce_rows(b, x, op, first))

    def test_a_maximum_over_transposed_axes(self):
        def build(b, x):
            return reduce_rows(b, b.transpose(x, [0, 2, 3, 1]), "maximum", -9)

        self.check([RANDOM.normal(size=(20, 70, 3, 5))], build)

    def test_slices_and_broadcasts_that_are_read_in_place(self):
        def build(b, whole, column, row):
            part, maps = b.slice(whole, [2, 31], [90, 203]), [[0, 1], [0], [1], [0, 1]]
            inputs, out = [part, column, row], b.empty(part.type)
            inner = b.generic(inputs, out, maps, lambda x, c, r, _: body(b.op, x, c, r))
            return b.concat(1, inner, part)

        inputs = [RANDOM.random(shape) for shape in [(99, 300), 90, 203]]
        for body in (
            lambda op, x, c, r: op("arith.subf", op("arith.mulf", c, x), r),
            lambda op, x, c, r: op("arith.subf", c, op("arith.divf", x, c)),
            lambda op, x, c, r: op("math.fma", op("arith.addf", r, c), x, r),
        ):
            self.check(inputs, build)

    def test_products_with_ragged_edges(self):
        for rows, depth, columns in (107, 531, 279), (23, 16, 1093), (5, 300, 7):
            for shape, subscripts in ((depth, columns), [2, 1]), ((columns, depth), [1, 2]):
                maps = join(affine_map(3, own) for own in ([0, 2], subscripts, [0, 1]))
                head = f"matmul indexing_maps = [{maps}]"
                inputs = [RANDOM.normal(size=s) for s in ((rows, depth), shape, (rows, columns))]
                self.check(inputs, lambda b, x, y, start: b.linalg(head, [x, y], start))


unittest.main()
