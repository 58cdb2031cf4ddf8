# UNSUPPORTED: sanitizer
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""The manual's commands run, its links lead somewhere, and the README's example is true."""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

import numpy as np

from support import safetensors
from support.manual import code_blocks
from support.tensors import Tensor
from support.tools import BUILD, ROOT, mlir_opt, prerun_opt

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# ./dev e2e runs their commands.
TUTORIALS = sorted((ROOT / "docs" / "tutorials").glob("*.md"))
INPUTS = {
    "dynamic.mlir": "func.func @main(%x: tensor<?x32x32x3xf32>) { return }",
    "shapes.mlir": """func.func @main() {
      %shape = ts.build_shape [2, 3]
      ts.print_shape %shape
      return
    }""",
}
WEIGHTS = {"fc.weight": np.eye(32, 16), "fc.bias": np.eye(16, 32, 1)}


def blocks(page, language):
    return [text for kind, text in code_blocks(page) if kind == language]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(unittest.TestCase):
    def test_commands(self):
        os.symlink(BUILD, "build")
        os.symlink(ROOT / "examples", "examples")
        shutil.copy(ROOT / "examples" / "embed" / "embed.c", ".")
        (model,) = blocks(ROOT / "docs" / "checkpoints.md", "mlir")
        for name, text in {**INPUTS, "model.mlir": model}.items():
            Path(name).write_text(text)
        weights = {name: Tensor.of("f32", values) for name, values in WEIGHTS.items()}
        safetensors.write("model.safetensors", weights)
        home = os.getcwd()
        environment = {
            **os.environ,
            "HOME": home,
            "PKG_CONFIG_PATH": f"{home}/.local/lib/pkgconfig",
        }
        dev = (ROOT / "dev").read_text()
        for page in PAGES:
            for block in blocks(page, "sh"):
                with self.subTest(page=page.name, block=block):
                    # ./dev is what runs this test, and the rest would change the machine.
                    for command in re.findall(r"\./dev (\w+)", block):
                        self.assertIn(f"\n{command})", dev)
                    if re.search(r"\b(sudo|micromamba)\b", block):
                        continue
                    script = re.sub(r"^.*\./dev .*$", "", block, flags=re.M)
                    done = subprocess.run(
                        ["bash", "-euo", "pipefail", "-c", script],
                        env=environment,
                        capture_output=True,
                        text=True,
                    )
                    self.assertEqual(done.returncode, 0, done.stderr)
                    self.assertNotIn("Request ignored", done.stderr)
        self.assertEqual(
            {*safetensors.read("folded.safetensors")}, {"fc.weight.transpose", "fc.bias"}
        )

    def test_links(self):
        for page in [*PAGES, *TUTORIALS, ROOT / "CHANGELOG.md"]:
            prose = re.sub(r"```.*?```|`[^`\n]*`", "code", page.read_text(), flags=re.S)
            for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
                with self.subTest(page=page.name, link=path, anchor=anchor):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))

    def test_before_and_after(self):
        before, after = blocks(PAGES[0], "mlir")
        self.assertEqual(prerun_opt(before, "--prerun"), mlir_opt(after))


unittest.main()
