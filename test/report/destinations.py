# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""A report file is replaced whole. What cannot be replaced is written through."""

import json
import os
import resource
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

    def write(self, status=0, prefix=(), **keywords):
        command = [*prefix, PRERUN_OPT, f"--prerun=report={self.report}", "-o", os.devnull]
        done = subprocess.run(command, input=MODEL, stderr=subprocess.PIPE, text=True, **keywords)
        if done.stderr.startswith("setpriv:"):
            self.skipTest(done.stderr)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def assert_report(self, text):
        self.assertEqual(json.loads(text)["counts"]["folded"], 1)

    def test_a_reader_keeps_the_earlier_file(self):
        self.report.write_text("earlier")
        self.report.chmod(0o640)
        with self.report.open() as reader:
            self.write()
            self.assertEqual(reader.read(), "earlier")
        self.assert_report(self.report.read_text())
        self.assertEqual(self.report.stat().st_mode & 0o777, 0o640)
        self.assertEqual(os.listdir(self.folder), ["report.json"])

    def test_a_failed_write_leaves_the_earlier_file(self):
        self.report.write_text("earlier")
        done = self.write(1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)))
        self.assertRegex(done.stderr, "cannot write the report .*File too large")
        self.assertEqual(self.report.read_text(), "earlier")
        self.assertEqual(os.listdir(self.folder), ["report.json"])

    def test_a_link_stays_and_its_file_is_replaced(self):
        self.report.symlink_to("target")
        self.write()
        with self.report.open() as first:
            self.write()
            self.assertEqual(os.fstat(first.fileno()).st_nlink, 0)
        self.assertTrue(self.report.is_symlink())
        self.assert_report((self.folder / "target").read_text())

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

    def test_a_writable_file_in_a_locked_folder(self):
        self.report.write_text("earlier")
        self.folder.chmod(0o555)
        self.addCleanup(self.folder.chmod, 0o755)
        # Root writes anywhere, unless it gives that right up.
        self.write(prefix=[] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override"])
        self.assert_report(self.report.read_text())


unittest.main()
