"""Reads the tables of docs/supported-ops.md, which test/eval/supported_ops.py keeps true."""

import re

from support.tools import ROOT


def _names_in(cell: str) -> list[str]:
    return re.findall(r"`(.+?)`", cell)


def _rows(heading: str) -> list[tuple[list[str], str]]:
    """Per row of the table under the heading: the names in its first cell, and its second cell."""
    section = (ROOT / "docs/supported-ops.md").read_text().split(f"## {heading}\n")[1]
    cells = re.findall(r"^\| (`.*?) \| (.+) \|$", section.split("\n## ")[0], re.MULTILINE)
    return [(_names_in(first), second) for first, second in cells]


def ops_that_fold() -> list[str]:
    rows = _rows("Ops that fold")
    return [f"{dialect}.{name}" for (dialect,), cell in rows for name in _names_in(cell)]


def ops_that_stay() -> list[str]:
    return [name for names, _ in _rows("Ops that stay") for name in names]
