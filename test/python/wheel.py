# REQUIRES: wheel
# RUN: %python %s
"""The installed wheel needs only the C library, and exports only its own names."""

import re
import sysconfig
import unittest
import zlib
from importlib import metadata
from pathlib import Path

import prerun
from support.tools import ROOT, run_tool

LIBRARY = Path(prerun.__file__).with_name("libprerun_python.so")
SLEEF = LIBRARY.with_name("libsleef.so.3")


class Wheel(unittest.TestCase):
    def test_needs(self):
        needed = set(re.findall(r"NEEDED.*\[(\w+)", run_tool(["readelf", "-d", LIBRARY, SLEEF])))
        self.assertLessEqual(needed, {"libc", "libm", "libdl", "libpthread", "ld", "libsleef"})
        self.assertIn(f"=> {SLEEF} ", run_tool(["ldd", LIBRARY]))
        undefined = re.findall(r" U (\S+)", run_tool(["nm", "-D", LIBRARY]))
        self.assertEqual(
            [name for name in undefined if not re.match("Py|Sleef_|.*@GLIBC", name)], []
        )

    def test_exports(self):
        names = run_tool(["nm", "-D", "--defined-only", "-j", LIBRARY]).split()
        self.assertIn("prerunJobRun", names)
        self.assertEqual([name for name in names if not name.startswith("prerun")], [])

    def test_contents(self):
        contents = LIBRARY.read_bytes()
        self.assertLess(len(zlib.compress(contents, 1)), 50e6)
        self.assertNotIn(bytes(ROOT) + b"/", contents)
        self.assertTrue(LIBRARY.with_name("py.typed").exists())
        self.assertIn("Boost", metadata.distribution("prerun").read_text("licenses/LICENSE.sleef"))

    def test_tag(self):
        about = metadata.distribution("prerun").read_text("WHEEL")
        tagged = re.search(r"Tag: py3-none-manylinux_2_(\d+)_", about)
        needed = re.findall(r"@GLIBC_2\.(\d+)", run_tool(["nm", "-D", LIBRARY, SLEEF]))
        self.assertLessEqual(max(map(int, needed)), int(tagged[1]))

    def test_command(self):
        version = run_tool([Path(sysconfig.get_path("scripts"), "prerun"), "--version"])
        self.assertEqual(version, f"prerun {metadata.version('prerun')}\n")


unittest.main()
