# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""A report is written through whatever its path leads to."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from support.tools import PRERUN_OPT

MODEL = """
func.func @main() -> i32 {
  %one = arith.constant 1 : i32
  %two = arith.addi %one, %one : i32
  return %two : i32
}
"""


class Destinations(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(dir="."))
        self.report = self.folder / "report.json"

    def write(self, status=0, flag="--prerun=", **keywords):
        command = [PRERUN_OPT, f"{flag}report={self.report}", "-o", os.devnull]
        done = subprocess.run(command, input=MODEL, stderr=subprocess.PIPE, text=True, **keywords)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def assert_report(self, text):
        self.assertEqual(json.loads(text)["counts"]["folded"], 1)

    def test_a_caller_that_holds_the_file_open(self):
        with self.report.open("w+") as reader:
            self.write()
            self.assert_report(reader.read())

    def test_a_failed_write_is_an_error(self):
        self.report.symlink_to("/dev/full")
        self.assertRegex(self.write(1).stderr, "cannot write the report .*No space left")

    def test_no_pass_writes_over_its_input(self):
        self.report.write_text("")
        for name in "prerun", "prerun-fold", "prerun-split", "prerun-absorb", "prerun-hoist":
            done = self.write(1, f"--{name}=param-names={self.report} ")
            self.assertIn("input", done.stderr)
            self.assertEqual(self.report.read_text(), "")

    def test_a_link_to_standard_output(self):
        self.report.symlink_to("/dev/stdout")
        self.assert_report(self.write(stdout=subprocess.PIPE).stdout)
        with (self.folder / "redirected").open("w+") as output:
            self.write(stdout=output)
            self.assert_report(output.read())

    def test_a_named_pipe(self):
        os.mkfifo(self.report)
        with open(os.open(self.report, os.O_RDONLY | os.O_NONBLOCK)) as reader:
            self.write()
            self.assert_report(reader.read())


unittest.main()
