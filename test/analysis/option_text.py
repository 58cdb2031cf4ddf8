# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Slips in the text of options, and file names that only look like them."""

import os
import subprocess
import unittest

from support.tools import PRERUN_OPT, ToolError, prerun_opt

MODEL = "func.func @main(%x: f32) { return }"


class OptionText(unittest.TestCase):
    def assert_refused(self, message, flag, **keywords):
        before = os.listdir()
        with self.assertRaisesRegex(ToolError, "(?s)error: .*" + message):
            prerun_opt(MODEL, flag, **keywords)
        self.assertEqual(os.listdir(), before)

    def test_a_comma_after_any_text_option(self):
        names = "parameters param-names export report entry const-args input-shapes max-growth"
        for name in names.split():
            self.assert_refused("not a comma.*'exact=true'", f"--prerun={name}=a,exact=true")

    def test_other_separators(self):
        for rest in ",exact", ";exact=true", ",report=out/r.json", "\nhoist", ",exatc=true":
            self.assert_refused("runs into another option", f"--prerun-fold=export=a{rest}")
        self.assert_refused("runs into another option", '--prerun=export="a max-growth=0"')
        self.assert_refused("ends in a comma", "--prerun=export=a, exact=true")

    def test_passes_with_options_of_their_own(self):
        for flag in (
            "--ts-refine-shapes=entry=main,input-shapes=scalar",
            "--copy-attributes-to-gpu=include=a,exclude=b",
        ):
            self.assert_refused("runs into another option", flag)

    def test_a_misspelt_option_after_a_comma(self):
        for tail in "max_growth=0", "Exact=True":
            self.assert_refused("runs into another option", f"--prerun=export=e.safetensors,{tail}")

    def test_empty_values(self):
        for option in "export=", "parameters= exact", 'report=""', "max-growth=":
            self.assert_refused("has an empty value", f"--prerun={option}")

    def test_a_printed_pipeline_runs(self):
        command = [PRERUN_OPT, "--prerun=exact", "--dump-pass-pipeline"]
        printed = subprocess.run(command, input=MODEL, capture_output=True, text=True).stderr
        self.assertIn("export= ", printed)
        prerun_opt(MODEL, "--pass-pipeline=" + printed[printed.index("builtin.module") :])

    def test_stray_quotes(self):
        for text in "\u201ca\u201d", '"a':
            self.assert_refused("stray quote", f"--prerun=export={text}")

    def test_real_names_with_commas(self):
        os.mkdir("lr=1,exact=true")
        for path in "a,b.safetensors", "a,exact.safetensors", "lr=1,exact=true/a.safetensors":
            prerun_opt(MODEL, f"--prerun=export={path}")
            self.assertTrue(os.path.exists(path))
        os.rename(path, "in,hoist")
        prerun_opt(MODEL, "--prerun=parameters=in,hoist")

    def test_instruction_set(self):
        message = "PRERUN_ISA=AVX is not baseline, avx2 or avx512"
        self.assert_refused(message, "--prerun", environment={"PRERUN_ISA": "AVX"})
        prerun_opt(MODEL, "--prerun", environment={"PRERUN_ISA": ""})


unittest.main()
