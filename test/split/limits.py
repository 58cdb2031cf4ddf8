# RUN: %python %s
"""Split lifts only what fold will store or hoist will move."""

import json
import tempfile
import unittest
from pathlib import Path

import numpy as np

from support.generic_form import Module
from support.tensors import Tensor
from support.tools import prerun_opt


def model(size, body, element="f32", source=None):
    """A square generic whose body has %x, a constant %row and a constant %column."""
    vector, matrix = f"tensor<{size}x{element}>", f"tensor<{size}x{size}xf32>"
    values = [Tensor.of(element, np.arange(size) % 100 + first).dense() for first in (0, 1)]
    row = f"%rows = arith.constant {source or values[0]} : {vector}"
    argument = f", %rows: {vector} {{prerun.const}}" if source == "argument" else ""
    return f"""func.func @main(%xs: {matrix}{argument}) -> {matrix} {{
      {"" if argument else row}
      %columns = arith.constant {values[1]} : {vector}
      %0 = linalg.generic {{iterator_types = ["parallel", "parallel"], indexing_maps = [
          affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>,
          affine_map<(i, j) -> (i, j)>]}}
          ins(%xs, %rows, %columns : {matrix}, {vector}, {vector}) outs(%xs : {matrix}) {{
      ^bb0(%x: f32, %row: {element}, %column: {element}, %out: f32):
        {body}
        %y = arith.maximumf %x, %term : f32
        linalg.yield %y : f32
      }} -> {matrix}
      return %0 : {matrix}
    }}"""


OUTER_PRODUCT = """%a = math.sqrt %row : f32
    %b = math.absf %column : f32
    %term = arith.mulf %a, %b : f32"""
QUOTIENT = """%q = arith.divsi %column, %row : i32
    %term = arith.sitofp %q : i32 to f32"""


class Limits(unittest.TestCase):
    def check(self, text, left, reasons, options=""):
        """`left` is what remains in the body, besides the op that reads %x."""
        with tempfile.NamedTemporaryFile(suffix=".json") as file:
            result = prerun_opt(text, f"--prerun-split={options} report={file.name}")
            entries = json.loads(Path(file.name).read_text())["ops"]
        self.assertEqual(prerun_opt(result, f"--prerun-split={options}"), result)
        generic = Module.parse(result).functions["main"].blocks[0].ops[-2]
        self.assertEqual([op.name for op in generic.blocks[0].ops[:-2]], left)
        self.assertEqual({e["reason"] for e in entries if e["outcome"] == "stayed"}, reasons)

    def test_a_small_product_is_lifted_whole(self):
        self.check(model(16, OUTER_PRODUCT), [], set())

    def test_a_large_product_gives_way_to_its_factors(self):
        self.check(model(256, OUTER_PRODUCT), ["arith.mulf"], {"max-growth"})
        self.check(model(256, OUTER_PRODUCT), [], set(), "max-growth=inf")
        self.check(model(256, OUTER_PRODUCT, source="argument"), ["arith.mulf"], {"max-growth"})

    def test_work_is_limited(self):
        self.check(model(64, OUTER_PRODUCT), ["arith.mulf"], {"max-work"}, "max-work=1000")

    def test_a_weight_is_not_widened(self):
        body = "%n = arith.muli %row, %row : i8\n%term = arith.sitofp %n : i8 to f32"
        self.check(model(512, body, "i8"), ["arith.sitofp"], {"widening"})

    def test_an_elided_weight_stops_only_what_follows_from_it(self):
        text = model(16, OUTER_PRODUCT, source="dense_resource<__elided__>")
        self.check(text, ["math.sqrt", "arith.mulf"], {"elided"})

    def test_a_constant_argument_is_for_hoist(self):
        self.check(model(16, OUTER_PRODUCT, source="argument"), [], set())

    def test_a_division_by_zero_stays(self):
        self.check(model(4, QUOTIENT, "i32"), ["arith.divsi", "arith.sitofp"], {"division"})

    def test_what_may_trap_needs_values(self):
        text = model(4, QUOTIENT, "i32", "argument")
        self.check(text, ["arith.divsi", "arith.sitofp"], {"no-value"})


unittest.main()
