# RUN: %python %s
"""The growth rule, on weights large enough for it to matter."""

import re
import unittest

import numpy as np

from support.tools import prerun_opt

SIZES = {"i8": np.int8, "f16": np.float16, "f32": np.float32}


class Function:
    """Builds @main from elementwise and layout ops on distinct weights."""

    def __init__(self):
        self.lines, self.types = [], {}

    def add(self, text, element, shape):
        name, type = f"%v{len(self.lines)}", f"tensor<{'x'.join(map(str, shape))}x{element}>"
        self.lines.append(f"{name} = {text.replace('TYPE', type)}")
        self.types[name] = (type, element, shape)
        return name

    def weight(self, element, *shape):
        data = np.random.default_rng(len(self.lines)).integers(1, 99, shape).astype(SIZES[element])
        return self.add(f'arith.constant dense<"0x{data.tobytes().hex()}"> : TYPE', element, shape)

    def unary(self, op, x):
        return self.add(f"{op} {x} : TYPE", *self.types[x][1:])

    def binary(self, op, x, y):
        return self.add(f"{op} {x}, {y} : TYPE", *self.types[x][1:])

    def cast(self, op, x, element):
        return self.add(f"{op} {x} : {self.types[x][0]} to TYPE", element, self.types[x][2])

    def structured(self, op, x, shape, rest):
        type, element, _ = self.types[x]
        empty = self.add("tensor.empty() : TYPE", element, shape)
        return self.add(f"{op} ins({x} : {type}) outs({empty} : TYPE) {rest}", element, shape)

    def transpose(self, x):
        return self.structured(
            "linalg.transpose", x, self.types[x][2][::-1], "permutation = [1, 0]"
        )

    def broadcast(self, x, rows):
        return self.structured("linalg.broadcast", x, (rows, *self.types[x][2]), "dimensions = [0]")

    def rows(self, x, first, count):
        type, element, (_, columns) = self.types[x]
        text = f"tensor.extract_slice {x}[{first}, 0] [{count}, {columns}] [1, 1] : {type} to TYPE"
        return self.add(text, element, (count, columns))

    def doubled(self, x):
        type, element, (rows, columns) = self.types[x]
        text = f"tensor.concat dim(0) {x}, {x} : ({type}, {type}) -> TYPE"
        return self.add(text, element, (2 * rows, columns))

    def left(self, results, options=""):
        """The ops that remain, apart from constants. A second run must change nothing."""
        types = ", ".join(self.types[result][0] for result in results)
        lines = "\n".join(self.lines)
        text = (
            f"func.func @main() -> ({types}) {{\n{lines}\nreturn {', '.join(results)} : {types}\n}}"
        )
        self.folded = prerun_opt(text, f"--prerun-fold={options}")
        assert prerun_opt(self.folded, f"--prerun-fold={options}") == self.folded
        ops = re.findall(r"^ +%\w+ = ([\w.]+)", self.folded, re.M)
        return [op for op in ops if op not in ("arith.constant", "tensor.empty")]


class Growth(unittest.TestCase):
    def setUp(self):
        self.f = Function()

    def test_a_freed_source_pays_for_its_result(self):
        f = self.f
        self.assertEqual(f.left([f.transpose(f.weight("f32", 200, 100))], "max-growth=0"), [])

    def test_a_live_source_does_not(self):
        f = self.f
        w = f.weight("f32", 200, 100)
        results = [w, f.transpose(w)]
        self.assertEqual(f.left(results), ["linalg.transpose"])
        self.assertEqual(f.left(results, "max-growth=79999"), ["linalg.transpose"])
        self.assertEqual(f.left(results, "max-growth=80000"), [])
        self.assertEqual(f.left(results, "max-growth=1MiB"), [])

    def test_a_small_value_folds_beside_one_that_stays(self):
        f = self.f
        w = f.weight("f32", 200, 100)
        self.assertEqual(f.left([w, f.transpose(w), f.rows(w, 3, 1)]), ["linalg.transpose"])

    def test_values_that_share_a_source_are_judged_together(self):
        f = self.f
        w = f.weight("f32", 100, 100)
        results = [f.unary(op, w) for op in ("arith.negf", "math.sqrt", "math.log", "math.sin")]
        self.assertEqual(f.left(results[:2]), [])
        self.assertEqual(len(f.left(results)), 4)

    def test_one_costly_value_does_not_hold_back_its_group(self):
        f = self.f
        tied, own, scale = (f.weight("f32", 200, 100) for _ in range(3))
        results = [
            tied,
            scale,
            f.binary("arith.mulf", tied, scale),
            f.binary("arith.divf", own, scale),
        ]
        self.assertEqual(f.left(results), ["arith.mulf"])

    def test_repeated_work_is_stored_once(self):
        f = self.f
        w = f.weight("f32", 200, 100)
        self.assertEqual(f.left([f.transpose(w), f.transpose(w)], "max-growth=0"), [])
        self.assertEqual(len(re.findall(r'"0x', f.folded)), 1)

    def test_slices_free_their_own_ranges(self):
        f = self.f
        w = f.weight("f32", 600, 100)
        results = [f.transpose(f.rows(w, first, 200)) for first in (0, 200)]
        self.assertEqual(f.left(results, "max-growth=0"), [])

    def test_a_slice_frees_no_more(self):
        f = self.f
        part = f.rows(f.weight("f32", 600, 100), 0, 200)
        self.assertEqual(f.left([f.doubled(part)]), ["tensor.concat"])

    def test_a_broadcast_stays_from_1_kib_up(self):
        f = self.f
        row = f.unary("arith.negf", f.weight("f32", 16))
        self.assertEqual(f.left([f.broadcast(row, 15)]), [])
        wide = f.broadcast(row, 16)
        self.assertEqual(f.left([wide]), ["linalg.broadcast"])
        self.assertEqual(f.left([f.transpose(wide)]), ["linalg.broadcast", "linalg.transpose"])
        self.assertEqual(f.left([wide], "max-growth=inf"), [])

    def test_dequantisation_stays_however_many_ops_it_takes(self):
        f = self.f
        wide = f.cast("arith.sitofp", f.transpose(f.weight("i8", 32, 32)), "f32")
        scaled = f.binary("arith.mulf", wide, f.broadcast(f.weight("f32", 32), 32))
        half = f.cast("arith.truncf", scaled, "f16")
        expected = ["arith.sitofp", "linalg.broadcast", "arith.mulf", "arith.truncf"]
        self.assertEqual(f.left([half]), expected)
        self.assertEqual(f.left([half], "max-growth=inf"), [])

    def test_a_wide_intermediate_is_no_obstacle(self):
        f = self.f
        wide = f.unary("math.sqrt", f.cast("arith.extf", f.weight("f16", 300, 300), "f32"))
        self.assertEqual(f.left([f.cast("arith.truncf", wide, "f16")], "max-growth=0"), [])

    def test_a_fill_stays_but_arithmetic_on_it_is_a_splat(self):
        f = self.f
        f.lines.append("%one = arith.constant 1.0 : f32")
        fill = f.add("tensor.splat %one : TYPE", "f32", (1 << 20, 1 << 20))
        self.assertEqual(f.left([fill]), ["tensor.splat"])
        self.assertEqual(f.left([fill], "max-growth=inf"), [])
        self.assertEqual(f.left([f.unary("arith.negf", fill)], "max-growth=0"), [])
        self.assertIn("dense<-1.000000e+00>", f.folded)

    def test_results_are_inline_below_1_kib(self):
        f = self.f
        small, large = (f.unary("arith.negf", f.weight("f32", size)) for size in (255, 256))
        f.left([small, large])
        self.assertRegex(f.folded, r"dense<.*> : tensor<255xf32>")
        self.assertRegex(f.folded, r"dense_resource<folded.negf> : tensor<256xf32>")


unittest.main()
