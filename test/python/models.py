# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""The kinds of model that `optimize` takes, its options, its errors and its report."""

import os
import pickle
import subprocess
import sys
import unittest
from html.parser import HTMLParser
from pathlib import Path
from unittest import mock

import numpy as np

import prerun
from support.python_models import DOUBLING, WEIGHT
from support.tools import PRERUN_OPT, ROOT, run_tool

CLASSIFIER = ROOT / "examples" / "classifier.mlir"
WEIGHTS = {"w": WEIGHT, "b": WEIGHT}
SUM = """func.func @main() -> i32 {
  %0 = arith.constant 2 : i32
  %1 = arith.addi %0, %0 : i32
  return %1 : i32
}"""
RANGE = """func.func @main() -> tensor<20000xindex> {
  %0 = tensor.generate {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<20000xindex>
  return %0 : tensor<20000xindex>
}"""


class Kinds(unittest.TestCase):
    def test_each_kind_comes_back(self):
        expected = run_tool([PRERUN_OPT, "--prerun", CLASSIFIER]).rstrip()
        run_tool([PRERUN_OPT, CLASSIFIER, "--emit-bytecode", "-o", "model.mlirbc"])
        for model in CLASSIFIER, str(CLASSIFIER), CLASSIFIER.read_text():
            self.assertEqual(prerun.optimize(model).module.rstrip(), expected)
        self.assertEqual(
            prerun.optimize(CLASSIFIER.read_bytes()).module.decode().rstrip(), expected
        )
        bytecode = Path("model.mlirbc").read_bytes()
        for model in "model.mlirbc", bytecode, bytearray(bytecode):
            Path("out.mlirbc").write_bytes(prerun.optimize(model).module)
            self.assertEqual(run_tool([PRERUN_OPT, "out.mlirbc"]).rstrip(), expected)

    def test_the_manuals_example(self):
        page = (ROOT / "docs" / "python.md").read_text()
        example = page.split("```python")[1].split("```")[0]
        self.assertIn("@fc.weight.transpose", run_tool([sys.executable, "-c", example]))

    def test_text_of_one_line(self):
        self.assertIn("constant 4", prerun.optimize(SUM.replace("\n", " ")).module)

    def test_locations_stay_only_if_there_were_some(self):
        self.assertNotIn("loc(", prerun.optimize(SUM).module)
        self.assertIn('loc("end")', prerun.optimize(SUM[:-2] + ' loc("end") }').module)

    def test_booleans_are_not_in_hex(self):
        mask = np.random.default_rng(0).random((3, 5, 9)) < 0.5
        text = f"""func.func @main() -> tensor<3x5x9xi1> {{
          %0 = arith.constant dense<{mask.astype(int).tolist()}> : tensor<3x5x9xi1>
          return %0 : tensor<3x5x9xi1>
        }}"""
        self.assertIn(str(mask.astype(int).tolist()).replace(" ", ""), prerun.optimize(text).module)

    def test_text_needs_no_numpy(self):
        code = f"import prerun, sys; prerun.optimize({SUM!r}); assert 'numpy' not in sys.modules"
        subprocess.run([sys.executable, "-c", code], check=True)


class Options(unittest.TestCase):
    def test_python_forms(self):
        dynamic = "func.func @main(%x: tensor<?x?xf32>, %y: tensor<?xf32>) { return }"
        shaped = prerun.optimize(dynamic, input_shapes=[(2, np.int64(3)), [4]]).module
        self.assertIn("tensor<2x3xf32>, %arg1: tensor<4xf32>", shaped)
        scalar = dynamic.replace("?x?x", "")
        self.assertIn("<4xf32>", prerun.optimize(scalar, input_shapes=[(), (4,)]).module)
        for growth in float("inf"), "inf", 1 << 20, 1e6:
            self.assertEqual(prerun.optimize(RANGE, max_growth=growth).report.counts["folded"], 1)
        self.assertEqual(prerun.optimize(RANGE, max_growth=4096).report.counts["folded"], 0)
        self.assertEqual(prerun.optimize(CLASSIFIER, exact=True).report.counts["absorbed"], 0)
        self.assertEqual(prerun.optimize(CLASSIFIER, exact=False).report.counts["absorbed"], 3)
        self.assertEqual(prerun.optimize(CLASSIFIER, exact=None).report.counts["absorbed"], 3)

    def test_names_as_a_list(self):
        plain = DOUBLING.replace(' {prerun.param = "w"}', "").replace(' {prerun.param = "b"}', "")
        result = prerun.optimize(plain, {"a b": WEIGHT}, param_names=["a b", None])
        self.assertEqual(list(result.parameters), ["a b.addf"])
        self.assertIn("main_pre_run", prerun.optimize(plain, const_args=range(2)).module)

    def test_mistakes(self):
        self.assertRaisesRegex(TypeError, "'growth'.*max_growth", prerun.optimize, SUM, growth=1)
        self.assertRaisesRegex(prerun.Error, "not a size", prerun.optimize, SUM, max_growth=-1)
        self.assertRaisesRegex(prerun.Error, "not true or false", prerun.optimize, SUM, exact="no")
        self.assertRaisesRegex(ValueError, "NUL", prerun.optimize, SUM, entry="main\0x")
        self.assertRaises(TypeError, prerun.optimize, SUM, entry=object())
        self.assertRaises(TypeError, prerun.optimize, SUM, export=3)


@mock.patch.dict(sys.modules, {"jax": None, "torch_mlir": None, "iree": None})
class Errors(unittest.TestCase):
    def test_diagnostics_have_locations(self):
        Path("bad.mlir").write_text(SUM.replace("-> i32", "-> f32"))
        with self.assertRaises(prerun.Error) as caught:
            prerun.optimize("bad.mlir")
        self.assertRegex(caught.exception.diagnostics[0], r"^bad.mlir:4:3: error: type of return")
        copy = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual(copy.diagnostics, caught.exception.diagnostics)

    def test_what_is_no_model(self):
        for model in None, 3, WEIGHT, [SUM]:
            self.assertRaisesRegex(TypeError, "takes MLIR as text", prerun.optimize, model)
        self.assertRaises(FileNotFoundError, prerun.optimize, "absent.mlir")
        self.assertRaises(IsADirectoryError, prerun.optimize, Path(os.curdir))

    def test_damaged_input(self):
        prerun.optimize(CLASSIFIER, output="whole.mlirbc")
        whole = Path("whole.mlirbc").read_bytes()
        for size in range(4, len(whole), 37):
            self.assertRaises(prerun.Error, prerun.optimize, whole[:size])
        for text in (
            b"\xff\xfe{",
            "\udc80{",
            '"',
            "module {" * 10**5,
            "#a = " + "[" * 10**6 + "\n",
        ):
            self.assertRaises(prerun.Error, prerun.optimize, text)

    def test_a_crash_of_the_reader_is_an_error(self):
        text = f"#map = affine_map<(d0) -> ({'- ' * 10**6}d0)>\n"
        self.assertRaisesRegex(prerun.Error, "reader crashed", prerun.optimize, text)
        self.assertIn("constant 4", prerun.optimize(SUM).module)

    def test_deepest_nesting(self):
        self.assertIn("module", prerun.optimize("module {" * 1000 + "}" * 1000).module)

    def test_missing_front_ends(self):
        for advice, text in [
            ("pip install jax", "%0 = stablehlo.iota dim = 0 : tensor<2xi32>"),
            ("pip install jax", '%0 = "stablehlo.iota"() : () -> tensor<2xi32>'),
            ("pip install jax", b"ML\xefR\rStableHLO_v1.9.0\0builtin\0vhlo\0"),
            ("pip install torch-mlir", "%0 = torch.constant.int 1"),
            ("pip install iree-base-compiler", "util.global private @g : i32\n"),
        ]:
            self.assertRaisesRegex(prerun.MissingFrontEndError, advice, prerun.optimize, text)

    def test_warnings(self):
        text = """func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>, %c: i1) {
          scf.if %c {
            %0 = arith.addf %x, %y : tensor<?xf32>
          }
          return
        }"""
        with self.assertWarnsRegex(prerun.PrerunWarning, "3:.*cannot take the shapes") as caught:
            prerun.optimize(text, input_shapes=[[2], [3]])
        self.assertEqual(caught.filename, __file__)


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


class Reports(unittest.TestCase):
    def test_fields(self):
        report = prerun.optimize(DOUBLING, WEIGHTS).report
        self.assertEqual((report.counts["folded"], report["exported_bytes"]), (1, 4096))
        self.assertEqual(report.ops[-1][:8:2], ("arith.addf", "folded", [], None))
        self.assertRegex(str(report), "^prerun: 1 folded")
        self.assertEqual(pickle.loads(pickle.dumps(report)).to_dict(), report.to_dict())

    def test_the_gains_and_the_answers(self):
        report = prerun.optimize(CLASSIFIER, entry="classify", check=True).report
        (call,) = report.calls
        self.assertEqual((call["before"]["ops"], call["after"]["ops"]), (11, 5))
        self.assertEqual((report.bit_exact, len(report.checks)), (False, 1))
        self.assertEqual({op.option for op in report.ops if op.hint}, {"max-growth=inf"})
        text = Elements(report._repr_html_()).text
        for part in "ops115-54.55%", "not bit-exact: 3 ops absorbed", "check passed":
            self.assertIn(part, text)

    def test_names_stay_text(self):
        name = "<script>&amp;"
        text = DOUBLING.replace('"w"', f'"{name}"').replace("f32>\n  ret", 'f32> loc("<i>")\n ret')
        page = Elements(prerun.optimize(text, {name: WEIGHT, "b": WEIGHT})._repr_html_())
        self.assertFalse(page.tags & {"script", "i"})
        self.assertIn(f'{name}.addf at "<i>"', page.text)


unittest.main()
