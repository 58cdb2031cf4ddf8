# REQUIRES: wheel
# RUN: %python %s
"""The installed wheel needs nothing but the C library, and exports only its own names."""

import re
import sysconfig
import unittest
import zlib
from importlib import metadata
from pathlib import Path

import prerun
from support.tools import ROOT, run_tool

LIBRARY = Path(prerun.__file__).with_name("libprerun_python.so")


class Wheel(unittest.TestCase):
    def test_needs(self):
        needed = set(re.findall(r"NEEDED.*\[(\w+)", run_tool(["readelf", "-d", LIBRARY])))
        self.assertLessEqual(needed, {"libc", "libm", "libdl", "libpthread", "ld"})
        undefined = re.findall(r" U (\S+)", run_tool(["nm", "-D", LIBRARY]))
        self.assertEqual([name for name in undefined if not re.match("Py|.*@GLIBC", name)], [])

    def test_exports(self):
        names = run_tool(["nm", "-D", "--defined-only", "-j", LIBRARY]).split()
        self.assertIn("prerunJobRun", names)
        self.assertEqual([name for name in names if not name.startswith("prerun")], [])

    def test_contents(self):
        contents = LIBRARY.read_bytes()
        self.assertLess(len(zlib.compress(contents, 1)), 50e6)
        self.assertNotIn(bytes(ROOT) + b"/", contents)
        self.assertTrue(LIBRARY.with_name("py.typed").exists())
        self.assertIn("Tag: py3-none-", metadata.distribution("prerun").read_text("WHEEL"))

    def test_command(self):
        version = run_tool([Path(sysconfig.get_path("scripts"), "prerun"), "--version"])
        self.assertEqual(version, f"prerun {metadata.version('prerun')}\n")


unittest.main()
