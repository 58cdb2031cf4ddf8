# RUN: %python %s
"""The growth rule, on weights large enough for it to matter."""

import re
import unittest

import numpy as np

from support.builder import Builder, parse_type, tensor
from support.tools import prerun_opt


class Function(Builder):
    """Builds @main from elementwise and layout ops on distinct weights."""

    def weight(self, element, *shape):
        random = np.random.default_rng(len(self.current.lines))
        return self.exactly(tensor(element, *shape), random.integers(1, 99, shape))

    def cast(self, op, x, element):
        return self.op(op, x, to=tensor(element, *x.shape))

    def transposed(self, x):
        return self.transpose(x, [1, 0])

    def repeated(self, x, rows):
        return self.broadcast(x, self.empty(x.type_with(rows, *x.shape)), [0])

    def rows(self, x, first, count):
        return self.slice(x, [first, 0], [count, x.shape[1]])

    def poison(self):
        return self.emit("ub.poison : f32", parse_type("f32"))

    def packed(self, x, padding, tile=32):
        rows, columns = x.shape
        output = self.empty(x.type_with(-(-rows // tile), columns, tile))
        return self.emit(
            f"linalg.pack {x} padding_value({padding.typed}) inner_dims_pos = [0] "
            f"inner_tiles = [{tile}] into {output} : {x.type} -> {output.type}",
            output.type,
        )

    def padded(self, x, padding, rows):
        type = x.type_with(rows, x.shape[1])
        return self.emit(
            f"tensor.pad {x} low[0, 0] high[{rows - x.shape[0]}, 0] {{\n"
            f"^bb0(%i: index, %j: index):\n tensor.yield {padding.typed}\n}} : {x.type} to {type}",
            type,
        )

    def left(self, results, options=""):
        """The ops that remain, apart from constants. A second run must change nothing."""
        text = self.current.function("main", results)
        self.folded = prerun_opt(text, f"--prerun-fold={options}")
        assert prerun_opt(self.folded, f"--prerun-fold={options}") == self.folded
        ops = re.findall(r"^ +%\w+ = ([\w.]+)", self.folded, re.M)
        return [op for op in ops if op not in ("arith.constant", "tensor.empty")]


class Growth(unittest.TestCase):
    def setUp(self):
        self.f = Function()

    def test_a_freed_source_pays_for_its_result(self):
        f = self.f
        self.assertEqual(f.left([f.transposed(f.weight("f32", 200, 100))], "max-growth=0"), [])

    def test_a_live_source_does_not(self):
        f = self.f
        w = f.weight("f32", 200, 100)
        results = [w, f.transposed(w)]
        self.assertEqual(f.left(results), ["linalg.transpose"])
        self.assertEqual(f.left(results, "max-growth=79999"), ["linalg.transpose"])
        self.assertEqual(f.left(results, "max-growth=80000"), [])
        self.assertEqual(f.left(results, "max-growth=1MiB"), [])

    def test_a_small_value_folds_beside_one_that_stays(self):
        f = self.f
        w = f.weight("f32", 200, 100)
        self.assertEqual(f.left([w, f.transposed(w), f.rows(w, 3, 1)]), ["linalg.transpose"])

    def test_values_that_share_a_source_are_judged_together(self):
        f = self.f
        w = f.weight("f32", 100, 100)
        results = [f.op(op, w) for op in ("arith.negf", "math.sqrt", "math.log", "math.sin")]
        self.assertEqual(f.left(results[:2]), [])
        self.assertEqual(len(f.left(results)), 4)

    def test_one_costly_value_does_not_hold_back_its_group(self):
        f = self.f
        tied, own, scale = (f.weight("f32", 200, 100) for _ in range(3))
        results = [
            tied,
            scale,
            f.op("arith.mulf", tied, scale),
            f.op("arith.divf", own, scale),
        ]
        self.assertEqual(f.left(results), ["arith.mulf"])

    def test_repeated_work_is_stored_once(self):
        f = self.f
        w = f.weight("f32", 200, 100)
        self.assertEqual(f.left([f.transposed(w), f.transposed(w)], "max-growth=0"), [])
        self.assertEqual(len(re.findall(r'"0x', f.folded)), 1)

    def test_slices_free_their_own_ranges(self):
        f = self.f
        w = f.weight("f32", 600, 100)
        results = [f.transposed(f.rows(w, first, 200)) for first in (0, 200)]
        self.assertEqual(f.left(results, "max-growth=0"), [])

    def test_a_slice_frees_no_more(self):
        f = self.f
        part = f.rows(f.weight("f32", 600, 100), 0, 200)
        self.assertEqual(f.left([f.concat(0, part, part)]), ["tensor.concat"])

    def test_a_broadcast_stays_from_1_kib_up(self):
        f = self.f
        row = f.op("arith.negf", f.weight("f32", 16))
        self.assertEqual(f.left([f.repeated(row, 15)]), [])
        wide = f.repeated(row, 16)
        self.assertEqual(f.left([wide]), ["linalg.broadcast"])
        self.assertEqual(f.left([f.transposed(wide)]), ["linalg.broadcast", "linalg.transpose"])
        self.assertEqual(f.left([wide], "max-growth=inf"), [])

    def test_dequantisation_stays_however_many_ops_it_takes(self):
        f = self.f
        wide = f.cast("arith.sitofp", f.transposed(f.weight("i8", 32, 32)), "f32")
        scaled = f.op("arith.mulf", wide, f.repeated(f.weight("f32", 32), 32))
        half = f.cast("arith.truncf", scaled, "f16")
        expected = ["arith.sitofp", "linalg.broadcast", "arith.mulf", "arith.truncf"]
        self.assertEqual(f.left([half]), expected)
        self.assertEqual(f.left([half], "max-growth=inf"), [])

    def test_a_wide_intermediate_is_no_obstacle(self):
        f = self.f
        wide = f.op("math.sqrt", f.cast("arith.extf", f.weight("f16", 300, 300), "f32"))
        self.assertEqual(f.left([f.cast("arith.truncf", wide, "f16")], "max-growth=0"), [])

    def test_a_fill_stays_but_arithmetic_on_it_is_a_splat(self):
        f = self.f
        one = f.exactly(parse_type("f32"), 1)
        fill = f.op("tensor.splat", one, to=tensor("f32", 1 << 20, 1 << 20))
        self.assertEqual(f.left([fill]), ["tensor.splat"])
        self.assertEqual(f.left([fill], "max-growth=inf"), [])
        self.assertEqual(f.left([f.op("arith.negf", fill)], "max-growth=0"), [])
        self.assertIn("dense<-1.000000e+00>", f.folded)

    def test_the_padding_of_a_pack_is_free_up_to_a_quarter(self):
        f = self.f
        zero = f.exactly(parse_type("f32"), 0)
        fits, too_short = (f.packed(f.weight("f32", rows, 100), zero) for rows in (52, 48))
        self.assertEqual(f.left([fits], "max-growth=0"), [])
        self.assertEqual(f.left([f.op("arith.negf", fits)], "max-growth=0"), [])
        self.assertEqual(f.left([too_short], "max-growth=1599"), ["linalg.pack"])
        self.assertEqual(f.left([too_short], "max-growth=1600"), [])

    def test_a_pad_is_free_only_as_part_of_a_lowered_pack(self):
        f = self.f
        padded = f.padded(f.weight("f32", 60, 100), f.exactly(parse_type("f32"), 0), 64)
        self.assertEqual(f.left([padded], "max-growth=0"), ["tensor.pad"])
        tiles = f.expand(padded, [[0, 1], [2]], [2, 32, 100])
        self.assertEqual(f.left([f.transpose(tiles, [0, 2, 1])], "max-growth=0"), [])

    def test_poison_padding_is_stored_as_zeros(self):
        f = self.f
        w, poison = f.exactly(tensor("f32", 3, 1), [[1], [2], [3]]), f.poison()
        self.assertEqual(f.left([f.packed(w, poison, 4), f.padded(w, poison, 4)]), [])
        numbers = re.findall(r"(\d)\.0+e\+00", self.f.folded)
        self.assertEqual(numbers, list("12301230"))

    def test_other_poison_stays(self):
        f = self.f
        self.assertEqual(f.left([f.op("arith.negf", f.poison())]), ["ub.poison", "arith.negf"])

    def test_results_are_inline_below_1_kib(self):
        f = self.f
        small, large = (f.op("arith.negf", f.weight("f32", size)) for size in (255, 256))
        f.left([small, large])
        self.assertRegex(f.folded, r"dense<.*> : tensor<255xf32>")
        self.assertRegex(f.folded, r"dense_resource<folded.negf> : tensor<256xf32>")


unittest.main()
