# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""A large conversion is checked as it is stored. One element out of range must still leave its op,
and only that op."""

import json
import os
import unittest
from pathlib import Path

import numpy as np

from support import safetensors
from support.constants import Constants
from support.generic_form import Module
from support.tensors import Tensor
from support.tools import prerun_opt

SHAPE = 2500, 2000
WEIGHT, BYTES = "tensor<2500x2000xf32>", "tensor<2500x2000xi8>"


def model(ops, results):
    types = ", ".join(results.values())
    return f"""func.func @main(%a: {WEIGHT} {{prerun.param = "a"}},
                               %b: {WEIGHT} {{prerun.param = "b"}}) -> ({types}) {{
      {ops}
      return {", ".join(results)} : {types}
    }}"""


def quantised(result, source):
    return f"""{result}_whole = math.roundeven {source} : {WEIGHT}
      {result} = arith.fptosi {result}_whole : {WEIGHT} to {BYTES}
    """


BOTH = model(quantised("%p", "%a") + quantised("%q", "%b"), {"%p": BYTES, "%q": BYTES})


class LateChecks(unittest.TestCase):
    def setUp(self):
        random = np.random.default_rng(0)
        self.a, self.b = (random.uniform(-128.4, 127.4, SHAPE).astype(np.float32) for _ in "ab")

    def fold(self, text, export):
        """The ops that stay, with their reasons, and the constants that the module returns."""
        safetensors.write("in", {"a": Tensor.of("f32", self.a), "b": Tensor.of("f32", self.b)})
        options = "parameters=in report=report.json" + " export=out" * export
        module = Module.parse(prerun_opt(text, f"--prerun-fold={options}"))
        report = json.loads(Path("report.json").read_text())
        exported = safetensors.read("out") if export else {}
        self.assertEqual(report["exported_tensors"], len(exported))
        self.assertLessEqual(set(os.listdir()), {"in", "out", "report.json"})
        ops, constants = module.functions["main"].blocks[0].ops, Constants(module, exported)
        values = {op.result_name: constants.value(op) for op in ops[:-1]}
        kept = [(op["op"], op["reason"]) for op in report["ops"] if op["outcome"] == "stayed"]
        return kept, [values[name] for name in ops[-1].operands]

    def assert_quantised(self, tensor, source):
        np.testing.assert_array_equal(tensor.bits.view(np.int8), np.rint(source).astype(np.int8))

    def test_values_in_range(self):
        for export in True, False:
            kept, (p, q) = self.fold(BOTH, export)
            self.assertEqual(kept, [])
            self.assert_quantised(p, self.a)
            self.assert_quantised(q, self.b)

    def test_one_element_out_of_range(self):
        for export, wrong in (True, 127.6), (True, np.nan), (True, 65541), (False, -129):
            self.b[-1, -20] = wrong
            kept, (p, q) = self.fold(BOTH, export)
            self.assertEqual((kept, q), ([("arith.fptosi", "poison")], None))
            self.assert_quantised(p, self.a)

    def test_a_repeat_that_a_slice_reads(self):
        self.b[-1, -20] = 200
        corner = "tensor<2x2xi8>"
        ops = quantised("%p", "%b") + quantised("%q", "%b")
        ops += f"%r = tensor.extract_slice %q[0, 0] [2, 2] [1, 1] : {BYTES} to {corner}"
        _, values = self.fold(model(ops, {"%p": BYTES, "%r": corner}), True)
        self.assertEqual(values, [None, None])


unittest.main()
