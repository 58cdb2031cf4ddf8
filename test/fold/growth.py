# RUN: %python %s
"""The growth rule, on weights large enough for it to matter."""

import json
import re
import tempfile
import unittest
from pathlib import Path

import numpy as np

from support.builder import Builder, parse_type, tensor
from support.tools import ToolError, prerun_opt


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

    def copies(self, count, op="arith.negf", rows=100):
        """Weights of 400 bytes a row that a call reads both as they are and through `op`."""
        weights = [self.weight("f32", rows, 100) for _ in range(count)]
        return [*weights, *(self.op(op, w) for w in weights)]

    def report(self, results, flag):
        with tempfile.NamedTemporaryFile(suffix=".json") as file:
            prerun_opt(self.current.function("main", results), f"{flag} report={file.name}")
            return json.loads(Path(file.name).read_text())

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
        self.assertEqual(len(f.left(results, "max-growth=39999")), 4)
        self.assertEqual(len(f.left(results)), 3)
        self.assertEqual(f.left(results, "max-growth=120000"), [])

    def test_one_budget_covers_the_model(self):
        f = self.f
        results = f.copies(4)
        self.assertEqual(len(f.left(results)), 3)
        self.assertEqual(len(f.left(results, "max-growth=119999")), 2)
        self.assertEqual(f.left(results, "max-growth=160000"), [])
        self.assertNotIn("prerun.growth", f.folded)

    def test_packed_weights_stay_packed(self):
        f = self.f
        four, mask = (f.exactly(tensor("i8", 256, 128), number) for number in (4, 15))
        layers = [f.weight("i8", 256, 128) for _ in range(8)]
        results = [
            f.concat(1, f.op("arith.andi", w, mask), f.op("arith.shrui", w, four)) for w in layers
        ]
        self.assertEqual(f.left(results).count("arith.shrui"), 6)

    def test_the_budget_goes_where_it_saves_the_most_work(self):
        for order in ("arith.negf", "math.sin"), ("math.sin", "arith.negf"):
            f = Function()
            results = [value for op in order for value in f.copies(1, op)]
            self.assertEqual(f.left(results), ["arith.negf"])

    def test_so_it_does_within_a_group(self):
        f = self.f
        w = f.weight("f32", 100, 100)
        results = [w, f.op("arith.mulf", w, w), f.op("math.sin", w), f.op("arith.negf", w)]
        self.assertEqual(f.left(results), ["arith.mulf", "arith.negf"])

    def test_what_does_not_fit_leaves_room_for_what_does(self):
        f = self.f
        self.assertEqual(f.left(f.copies(1, "math.sin", 200) + f.copies(1)), ["math.sin"])

    def test_what_one_weight_saves_another_may_spend(self):
        f = self.f
        half = f.cast("arith.truncf", f.weight("f32", 200, 100), "f16")
        self.assertEqual(f.left([half, *f.copies(2)], "max-growth=0"), ["arith.negf"])

    def test_a_percentage_is_of_the_weights(self):
        f = self.f
        results = [*f.copies(4), f.exactly(tensor("f32", 1000, 1000), 1)]
        for option, count in ("24.9%", 4), ("25%", 3), ("50%", 2), ("100%", 0):
            self.assertEqual(len(f.left(results, f"max-growth={option}")), count, option)
        for option in "%", "1.%", "-1%", "1%%", "1KiB%", "inf%":
            with self.assertRaisesRegex(ToolError, "is not a size"):
                f.left(results, f"max-growth={option}")

    def test_the_default_is_one_percent_of_large_weights(self):
        for rows, left in (19700, ["arith.negf"]), (19800, []):
            f = Function()
            type = tensor("f32", rows, 100)
            elided = f.emit(f"arith.constant dense_resource<__elided__> : {type}", type)
            self.assertEqual(f.left([elided, *f.copies(1, rows=200)]), left)

    def test_a_later_run_goes_on_with_the_same_budget(self):
        f = self.f
        f.left(f.copies(4))
        self.assertIn("prerun.growth = {spent = 40000 : i64, weights = 160000 : i64}", f.folded)
        for option, count in ("119999", 2), ("75%", 1), ("160000", 0):
            again = prerun_opt(f.folded, f"--prerun-fold=max-growth={option}")
            self.assertEqual(again.count("= arith.negf"), count, option)

    def test_the_fold_and_hoisting_share_the_budget(self):
        f = self.f
        type = tensor("f32", 100, 100)
        with f.region([type]) as body:
            results = [*f.copies(1), *body.arguments, f.op("math.absf", *body.arguments)]
        text = body.function("main", results)
        for size, hoists in (79999, False), (80000, True):
            flag = f"--prerun=const-args=0 max-growth={size}"
            output = prerun_opt(text, flag)
            self.assertNotIn("arith.negf", output)
            self.assertEqual("@main_pre_run" in output, hoists)
            self.assertEqual(prerun_opt(output, flag), output)

    def test_the_report_names_the_budget_that_would_do(self):
        f = self.f
        results = f.copies(4)
        self.assertEqual(f.report(results, "--prerun=")["needed_growth_bytes"], 160000)
        enough = f.report(results, "--prerun=max-growth=160000")
        self.assertEqual((enough["needed_growth_bytes"], enough["counts"]["stayed"]), (0, 0))

    def test_absorb_shares_the_budget_and_is_in_the_report(self):
        f = self.f
        row = tensor("f32", 1, 100)
        with f.region([row]) as body:
            w, zero = f.weight("f32", 100, 100), f.exactly(row, 0)
            product = f.linalg("matmul", [*body.arguments, w], zero)
            results = [w, f.op("arith.mulf", product, f.weight("f32", 1, 100)), *f.copies(1)]
            report = f.report(results, "--prerun=")
            self.assertEqual(report["counts"]["stayed"], 1)
            self.assertEqual(report["needed_growth_bytes"], 79600)
            counts = f.report(results, "--prerun=max-growth=79600")["counts"]
            self.assertEqual([counts[key] for key in ("absorbed", "stayed")], [1, 0])
        output = prerun_opt(body.function("main", results), "--prerun")
        self.assertEqual(prerun_opt(output, "--prerun"), output)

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

    def assert_stores(self, element, results, left):
        self.assertEqual(self.f.left(results), left)
        stored = re.findall(r"dense_resource<.*> : tensor<\w+x(\w+)>", self.f.folded)
        self.assertEqual(stored, [element])

    def test_a_quantise_dequantise_pair_keeps_the_quantised_weight(self):
        f = self.f
        w = f.concat(0, f.weight("f32", 16, 32), f.weight("f32", 16, 32))
        scale = f.repeated(f.weight("f32", 32), 32)
        narrow = f.cast("arith.fptosi", f.op("arith.divf", w, scale), "i8")
        wide = f.op("arith.mulf", f.cast("arith.sitofp", narrow, "f32"), scale)
        self.assert_stores("i8", [wide], ["linalg.broadcast", "arith.sitofp", "arith.mulf"])
        self.assertEqual(f.left([wide], "max-growth=inf"), [])

    def test_so_does_a_round_trip_through_bf16(self):
        f = self.f
        narrow = f.cast("arith.truncf", f.weight("f32", 32, 32), "bf16")
        self.assert_stores("bf16", [f.cast("arith.extf", narrow, "f32")], ["arith.extf"])

    def test_so_do_tosa_casts(self):
        f = self.f
        narrow = f.cast("tosa.cast", f.weight("f32", 32, 32), "i8")
        self.assert_stores("i8", [f.cast("tosa.cast", narrow, "f32")], ["tosa.cast"])

    def test_so_do_quant_casts(self):
        f = self.f
        w, narrow = f.weight("f32", 32, 32), "tensor<32x32x!quant.uniform<i8:f32, 1.0:-9>>"
        q = f.emit(f"quant.qcast {w.typed} to {narrow}", w.type)
        wide = f.emit(f"quant.dcast {q} : {narrow} to {w.type}", w.type)
        self.assert_stores("i8", [wide], ["quant.scast", "quant.dcast"])

    def test_a_mask_from_two_ranges_is_no_narrow_weight(self):
        f = self.f
        rows = f.repeated(f.weight("i64", 40), 40)
        mask = f.op(
            "arith.cmpi",
            rows,
            f.transposed(rows),
            to=tensor("i1", 40, 40),
            attributes="predicate = 2",
        )
        self.assertEqual(f.left([f.cast("arith.uitofp", mask, "f32")]), [])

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
        fits = f.packed(f.weight("f32", 52, 100), zero)
        self.assertEqual(f.left([fits], "max-growth=0"), [])
        self.assertEqual(f.left([f.op("arith.negf", fits)], "max-growth=0"), [])

    def test_padding_past_a_quarter_is_charged(self):
        f = self.f
        too_short = f.packed(f.weight("f32", 48, 100), f.exactly(parse_type("f32"), 0))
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
