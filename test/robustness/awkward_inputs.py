# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Files, paths and modules as people have them, from the command line."""

import json
import os
import subprocess
import unittest
from pathlib import Path

import numpy as np

from support import safetensors
from support.elements import ELEMENTS
from support.tensors import Tensor
from support.tools import PRERUN_OPT

W = np.arange(600, dtype=np.float32).reshape(20, 30)
FOLDED = W.T.tobytes().hex().upper()
MODEL = """
func.func @main(%w: tensor<20x30xf32> {prerun.param = "w"}) -> tensor<30x20xf32> {
  %t = tosa.transpose %w {perms = array<i32: 1, 0>} : (tensor<20x30xf32>) -> tensor<30x20xf32>
  return %t : tensor<30x20xf32>
}
"""


def save(path):
    Path(path).parent.mkdir(exist_ok=True)
    safetensors.write(path, {"w": Tensor(ELEMENTS["f32"], W.view(np.uint32))})


def run(*arguments, model=MODEL, **keywords):
    command = [PRERUN_OPT, *arguments]
    return subprocess.run(command, input=model, capture_output=True, text=True, **keywords)


class AwkwardInputs(unittest.TestCase):
    def setUp(self):
        save("w.st")

    def output(self, *arguments, **keywords):
        done = run(*arguments, **keywords)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def assert_refused(self, message, options, **keywords):
        done = run(f"--prerun={options}", **keywords)
        self.assertEqual((done.returncode, done.stdout), (1, ""), done.stderr)
        self.assertRegex(done.stderr, message)

    def assert_exported(self, path, count=1):
        tensors = safetensors.read(path).values()
        self.assertEqual([t.bits.tobytes() for t in tensors], [W.T.tobytes()] * count)

    def test_index_as_people_save_it(self):
        save("a model/part 1.safetensors")
        index = {"weight_map": {"w": "part 1.safetensors"}, "note": [1], "metadata": {"x": None}}
        for keys in index, reversed(index):
            text = json.dumps({key: index[key] for key in keys}, indent="\t") + "\n"
            for newline, encoding in ("\n", "utf-8"), ("\r\n", "utf-8-sig"):
                Path("a model/index.json").write_text(text, encoding, newline=newline)
                self.assertIn(FOLDED, self.output('--prerun=parameters="a model/index.json"'))

    def test_paths_with_spaces(self):
        save("my files/w é.st")
        Path("my files/a model.mlir").write_text(MODEL)
        options = 'parameters="my files/w é.st" export="my files/o t.st" report="my files/r r.json"'
        for flag in f"--prerun={options}", f"--pass-pipeline=builtin.module(prerun{{{options}}})":
            self.output(flag, "my files/a model.mlir")
            self.assert_exported("my files/o t.st")
            self.assertEqual(json.loads(Path("my files/r r.json").read_text())["constants"], 1)
            os.remove("my files/o t.st")

    def test_missing_files_and_folders(self):
        for option in "parameters", "param-names", "export", "report":
            first = "" if option == "parameters" else "parameters=w.st "
            path = "nowhere/x.dot"
            self.assert_refused(f"error: .*'{path}'.*No such file", f"{first}{option}={path}")

    def test_a_folder_for_a_file(self):
        os.makedirs("folder.dot", exist_ok=True)
        for options in "parameters=", "parameters=w.st export=", "parameters=w.st report=":
            self.assert_refused("error: .*'folder.dot'", options + "folder.dot")

    def test_unwritable_folder(self):
        os.makedirs("locked", 0o555, exist_ok=True)
        # Root writes anywhere, unless it gives that right up.
        as_user = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override"]
        for option in "export", "report":
            flag = f"--prerun=parameters=w.st {option}=locked/x.dot"
            command = [*as_user, PRERUN_OPT, flag]
            done = subprocess.run(command, input=MODEL, capture_output=True, text=True)
            if done.stderr.startswith("setpriv:"):
                self.skipTest(done.stderr)
            self.assertEqual(done.returncode, 1)
            self.assertRegex(done.stderr, "error: .*'locked/x.dot'.*Permission denied")
        self.assertEqual(os.listdir("locked"), [])

    def test_a_run_that_cannot_report_exports_nothing(self):
        self.assert_refused("report", "parameters=w.st export=early.st report=nowhere/r.json")
        self.assertFalse(Path("early.st").exists())

    def test_export_to_standard_output(self):
        self.assert_refused("export=- is not a file", "parameters=w.st export=-")

    def test_version(self):
        self.assertRegex(self.output("--version"), r"LLVM version[\s\S]*Prerun version \d+\.\d+")

    def test_misspelt_options(self):
        for name in "max_growth", "parameter", "Export":
            self.assert_refused(f"no such option {name}", f"{name}=1")
        self.assert_refused("'maybe' is invalid", "hoist=maybe")

    def test_bytecode(self):
        self.output("--emit-bytecode", "-o", "in.mlirbc")
        self.output("--prerun=parameters=w.st", "in.mlirbc", "--emit-bytecode", "-o", "out.mlirbc")
        self.assertIn(FOLDED, self.output("--prerun", "out.mlirbc"))
        self.output("--prerun=export=out.st", "out.mlirbc")
        self.assert_exported("out.st")

    def test_an_input_whose_locations_name_another_file_is_not_overwritten(self):
        for flag in "--emit-bytecode", "--mlir-print-debuginfo":
            self.output(flag, "-o", "input")
            before = Path("input").read_bytes()
            done = run("--prerun=parameters=w.st export=input", "input")
            self.assertIn("would overwrite an input", done.stderr)
            self.assertEqual(Path("input").read_bytes(), before)

    def test_split_input_file(self):
        model = f"// {'-' * 5}\n".join([MODEL, "", MODEL])
        text = self.output("--prerun=parameters=w.st", "--split-input-file", model=model)
        self.assertEqual(text.count(FOLDED), 2)

    def test_nested_modules(self):
        model = f"module @a {{ {MODEL} }} module @b {{ module {{ {MODEL} }} }}"
        self.assertNotIn("tosa.transpose", self.output("--prerun=parameters=w.st", model=model))
        text = self.output("--prerun=parameters=w.st export=out.st", model=model)
        self.assertEqual(text.count("ml_program.global private"), 2)
        self.assertIn(FOLDED, self.output("--prerun=parameters=out.st", model=text))

    def test_a_pass_on_each_nested_module(self):
        model = f"module {{ {MODEL} }}\n" * 8
        pipeline = "--pass-pipeline=builtin.module(builtin.module(prerun{parameters=w.st}))"
        self.assertEqual(self.output(pipeline, model=model).count("dense_resource<"), 8)

    def test_unregistered_ops(self):
        model = MODEL.replace(
            "return %t :",
            """%u = "their.op"(%t) ({
                 %one = arith.constant 1 : i32
                 "their.end"(%one) : (i32) -> ()
               }) {kind = #their.kind<a>} : (tensor<30x20xf32>) -> !their.type
               %v = "their.back"(%u) : (!their.type) -> tensor<30x20xf32>
               "their.unused"() : () -> ()
               return %v :""",
        )
        text = self.output("--prerun=parameters=w.st", "--allow-unregistered-dialect", model=model)
        self.assertIn(FOLDED, text)
        self.assertEqual(text.count('"their.'), 4)

    def test_empty_input(self):
        self.output("--prerun=parameters=w.st export=out.st", model="")
        self.assert_exported("out.st", 0)


unittest.main()
