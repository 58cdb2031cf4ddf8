# RUN: %python %s
"""The package makes of each module what prerun-opt does.

In the wheel, whose symbols are hidden, this shows that MLIR's traits have kept their identity. A
constant, terminator or symbol table that is no longer known as one changes the output, or hangs.
"""

import unittest

import prerun
from support.tools import PRERUN_OPT, ROOT, run_tool

TRAITS = """
module @outer {
  func.func private @square(%x: f32) -> f32 {
    %0 = arith.mulf %x, %x : f32
    return %0 : f32
  }
  func.func @main(%x: f32, %n: index) -> (f32, f32, !ts.shape) {
    %three = arith.constant 3.0 : f32
    %nine = call @square(%three) : (f32) -> f32
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %x) -> f32 {
      %root = math.sqrt %nine : f32
      %next = arith.addf %s, %root : f32
      scf.yield %next : f32
    }
    %shape = ts.build_shape [2, 3]
    return %nine, %sum, %shape : f32, f32, !ts.shape
  }
}"""


class SameAsTool(unittest.TestCase):
    def test_modules(self):
        paths = [ROOT / "examples" / "classifier.mlir", *(ROOT / "test" / "cases").glob("*.mlir")]
        self.assertGreater(len(paths), 5)
        for name, text in {"traits": TRAITS, **{path: path.read_text() for path in paths}}.items():
            with self.subTest(name):
                printed = run_tool([PRERUN_OPT, "--allow-unregistered-dialect"], text)
                expected = run_tool([PRERUN_OPT, "--prerun=hoist"], printed)
                result = prerun.optimize(printed, hoist=True)
                self.assertEqual(result.module.rstrip(), expected.rstrip())

    def test_traits(self):
        self.assertEqual(prerun.optimize(TRAITS).report.counts["folded"], 2)


unittest.main()
