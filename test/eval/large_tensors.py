# RUN: %python %s
"""Paths that only large tensors take, against mlir-runner: ops on the parts of a concatenation,
uneven packing, reductions along rows, operands that are read in place, products in bands, work that
is computed ahead, and vector sin, cos and exp."""

import unittest

import numpy as np

from support import oracle
from support.compare import differences
from support.constants import Constants
from support.generic_form import Module
from support.tensors import Tensor
from support.tools import prerun_opt

RANDOM = np.random.default_rng(0)


def generic(maps, inputs, result, body):
    names, types = ", ".join(inputs), ", ".join(inputs.values())
    maps = ", ".join(f"affine_map<(i, j) -> ({own})>" for own in maps)
    arguments = ", ".join(f"%x{n}: f32" for n in range(len(inputs) + 1))
    return f"""%empty = tensor.empty() : {result}
      %out = linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel"]}}
        ins({names} : {types}) outs(%empty : {result}) {{
      ^bb0({arguments}):
        {body}
        linalg.yield %y : f32
      }} -> {result}"""


class LargePaths(unittest.TestCase):
    def check(self, inputs, ops, result):
        tensors = {name: Tensor.of("f32", numbers) for name, numbers in inputs.items()}
        body = f"{ops}\nreturn %out : {result}\n}}"
        arguments = ", ".join(f"{name}: {tensor.type}" for name, tensor in tensors.items())
        executed = Module.parse(f"func.func @f({arguments}) -> {result} {{\n{body}")
        expected = oracle.run(executed, "f", list(tensors.values()))
        constants = "".join(
            f"{name} = arith.constant {tensor.dense()} : {tensor.type}\n"
            for name, tensor in tensors.items()
        )
        text = f"func.func @f() -> {result} {{\n{constants}{body}"
        for isa in ("baseline", "avx512"):
            folded = prerun_opt(
                text, "--prerun-fold=max-growth=inf", environment={"PRERUN_ISA": isa}
            )
            module = Module.parse(folded)
            constant, _ = module.functions["f"].blocks[0].ops
            self.assertEqual(differences(expected, [Constants(module).value(constant)]), [])

    def test_ops_on_a_concatenation(self):
        a, b, joined = "tensor<301x130xf32>", "tensor<301x1xf32>", "tensor<301x261xf32>"
        inputs = {"%a": RANDOM.random((301, 130)), "%b": RANDOM.random((301, 1))}
        ops = f"""%joined = tensor.concat dim(1) %a, %b, %a : ({a}, {b}, {a}) -> {joined}
          %other = tensor.concat dim(1) %b, %a, %a : ({b}, {a}, {a}) -> {joined}
          %square = arith.mulf %joined, %joined : {joined}
          %sum = arith.addf %square, %other : {joined}
          """ + generic(
            ["j, i", "i", "i, j"],
            {"%sum": joined, "%scale": "tensor<261xf32>"},
            "tensor<261x301xf32>",
            "%root = math.rsqrt %x1 : f32\n%y = arith.mulf %x0, %root : f32",
        )
        self.check({**inputs, "%scale": RANDOM.random(261)}, ops, "tensor<261x301xf32>")

    def test_uneven_packing(self):
        result = "tensor<19x38x16x8xf32>"
        ops = f"""%empty = tensor.empty() : {result}
          %pad = arith.constant 7.0 : f32
          %out = linalg.pack %a padding_value(%pad : f32) outer_dims_perm = [1, 0]
            inner_dims_pos = [1, 0] inner_tiles = [16, 8] into %empty
            : tensor<301x291xf32> -> {result}"""
        self.check({"%a": RANDOM.random((301, 291))}, ops, result)

    def test_extremes_along_rows(self):
        for rows, columns in (301, 259), (8, 10_007):
            numbers, result = RANDOM.normal(size=(rows, columns)), f"tensor<{rows}xf32>"
            numbers[0, -1], numbers[1, 100], numbers[2, 7] = 50, np.nan, -np.nan
            numbers[3], numbers[4], numbers[5, 9] = abs(numbers[3]), -abs(numbers[4]), -np.inf
            for op, first in ("maximum", -9), ("minimum", 9), ("maxnum", -9), ("minnum", 9):
                if op.endswith("mum"):
                    numbers[6], numbers[7], numbers[6, 70], numbers[7, 70] = 0.0, -0.0, -0.0, 0.0
                else:
                    numbers[6:8] = 1
                ops = f"""%first = arith.constant dense<{first}.0> : {result}
                  %out = linalg.reduce {{ arith.{op}f }} ins(%a : tensor<{rows}x{columns}xf32>)
                    outs(%first : {result}) dimensions = [1]"""
                self.check({"%a": numbers}, ops, result)

    def test_a_maximum_over_transposed_axes(self):
        turned, result = "tensor<20x3x5x70xf32>", "tensor<20xf32>"
        ops = f"""%empty = tensor.empty() : {turned}
          %turned = linalg.transpose ins(%a : tensor<20x70x3x5xf32>) outs(%empty : {turned})
            permutation = [0, 2, 3, 1]
          %first = arith.constant dense<-9.0> : {result}
          %out = linalg.reduce {{ arith.maximumf }} ins(%turned : {turned}) outs(%first : {result})
            dimensions = [1, 2, 3]"""
        self.check({"%a": RANDOM.normal(size=(20, 70, 3, 5))}, ops, result)

    def test_slices_and_broadcasts_that_are_read_in_place(self):
        part, column, row = "tensor<90x203xf32>", "tensor<90xf32>", "tensor<203xf32>"
        inputs = {"%a": RANDOM.random((99, 300)), "%c": RANDOM.random(90), "%r": RANDOM.random(203)}
        for body in (
            "%p = arith.mulf %x1, %x0 : f32\n%y = arith.subf %p, %x2 : f32",
            "%p = arith.divf %x0, %x1 : f32\n%y = arith.subf %x1, %p : f32",
            "%p = arith.addf %x2, %x1 : f32\n%y = math.fma %p, %x0, %x2 : f32",
        ):
            ops = f"""%part = tensor.extract_slice %a[2, 31] [90, 203] [1, 1]
              : tensor<99x300xf32> to {part}
              """ + generic(
                ["i, j", "i", "j", "i, j"], {"%part": part, "%c": column, "%r": row}, part, body
            )
            ops = (
                ops.replace("%out =", "%inner =")
                + f"""
              %out = tensor.concat dim(1) %inner, %part : ({part}, {part}) -> tensor<90x406xf32>"""
            )
            self.check(inputs, ops, "tensor<90x406xf32>")

    def test_products_with_ragged_edges(self):
        for rows, depth, columns in (107, 531, 279), (23, 16, 1093), (5, 300, 7):
            left, result = f"tensor<{rows}x{depth}xf32>", f"tensor<{rows}x{columns}xf32>"
            for shape, subscripts in ((depth, columns), "k, j"), ((columns, depth), "j, k"):
                maps = ", ".join(
                    f"affine_map<(i, j, k) -> ({own})>" for own in ("i, k", subscripts, "i, j")
                )
                ops = f"""%out = linalg.matmul indexing_maps = [{maps}]
                  ins(%a, %b : {left}, tensor<{shape[0]}x{shape[1]}xf32>)
                  outs(%c : {result}) -> {result}"""
                shapes = {"%a": (rows, depth), "%b": shape, "%c": (rows, columns)}
                self.check({n: RANDOM.normal(size=s) for n, s in shapes.items()}, ops, result)

    def test_vector_transcendentals_give_libms_bits(self):
        any_bits = RANDOM.integers(0, 1 << 32, 30_001, np.uint32).view(np.float32)
        near_zeros = np.arange(10_000) * (np.pi / 4)
        ordinary = [RANDOM.uniform(-110, 110, 40_000), RANDOM.uniform(0, 4e8, 20_000), near_zeros]
        numbers = np.concatenate([*(part.astype(np.float32) for part in ordinary), any_bits])
        for function in "sin", "cos", "exp":
            type = "tensor<100001xf32>"
            self.check({"%a": numbers}, f"%out = math.{function} %a : {type}", type)


unittest.main()
