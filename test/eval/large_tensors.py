# RUN: %python %s
"""Paths that only large tensors take, against mlir-runner: ops on the parts of a concatenation,
uneven packing, reductions along rows, work that is computed ahead, and vector sin, cos and exp."""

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

    def test_a_maximum_along_rows(self):
        for rows, columns in (301, 259), (3, 10_007):
            numbers, result = RANDOM.normal(size=(rows, columns)), f"tensor<{rows}xf32>"
            numbers[0, -1], numbers[1, 100] = 50, np.nan
            ops = f"""%low = arith.constant dense<-9.0> : {result}
              %out = linalg.reduce {{ arith.maximumf }} ins(%a : tensor<{rows}x{columns}xf32>)
                outs(%low : {result}) dimensions = [1]"""
            self.check({"%a": numbers}, ops, result)

    def test_vector_transcendentals_give_libms_bits(self):
        any_bits = RANDOM.integers(0, 1 << 32, 30_001, np.uint32).view(np.float32)
        numbers = np.concatenate([RANDOM.uniform(-110, 110, 70_000).astype(np.float32), any_bits])
        for function in "sin", "cos", "exp":
            type = "tensor<100001xf32>"
            self.check({"%a": numbers}, f"%out = math.{function} %a : {type}", type)


unittest.main()
