"""Runs cases on TOSA's reference model, with floats computed in f64."""

import functools
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Sequence

import numpy as np

from property.tosa.case import Case
from support.builder import Builder
from support.tools import ROOT, ToolError, run_tool

# None where the model finds the result unpredictable.
Answer = list[np.ndarray] | None

_UNPREDICTABLE = "REQUIRE() fails"


@functools.cache
def _tool(name: str) -> Path:
    """The programs themselves start far sooner than the package's scripts for them."""
    for path in ROOT.glob(f"build/tosa-tools/lib/python*/site-packages/tosa_tools/bin/{name}"):
        return path
    raise ToolError(f"{name} is not in build/tosa-tools, where `./dev test` installs it")


def _module(cases: Sequence[Case]) -> str:
    b = Builder()
    results = [value for case in cases for value in case.build(b)]
    return b.current.function("main", results)


def _run(cases: Sequence[Case], folder: Path) -> list[Answer]:
    """The cases are one graph, unless the model does not accept that."""
    text = _module(cases)
    run_tool([_tool("tosa-translate"), "--serialize", "-o", folder / "graph.tosa"], text)
    names = [f"TosaOutput_{n}" for n in range(sum(len(case.results) for case in cases))]
    description = {"tosa_file": "graph.tosa", "ifm_name": [], "ifm_file": [], "ofm_name": names}
    (folder / "graph.json").write_text(json.dumps({**description, "ofm_file": names}))
    flags = f"--test_desc={folder}/graph.json", "--precise_mode=1", "--tosa_level=EIGHTK"
    done = subprocess.run(
        [_tool("tosa_reference_model"), "--terminate_early", *flags],
        capture_output=True,
        # Without a path, the model finds no debugger to start when it aborts.
        env={"OMP_NUM_THREADS": "1", "PATH": str(folder)},
        timeout=120,
    )
    if not done.returncode:
        outputs = (np.load(folder / name) for name in names)
        return [[next(outputs).reshape(type.extents) for type in case.results] for case in cases]
    if len(cases) > 1:
        half = len(cases) // 2
        return _run(cases[:half], folder) + _run(cases[half:], folder)
    log = (done.stdout + done.stderr).decode(errors="replace")
    if _UNPREDICTABLE not in log:
        raise ToolError(f"the reference model fails on\n{text}{log[:1000]}")
    return [None]


def answers(cases: Sequence[Case]) -> list[Answer]:
    if not cases:
        return []
    with tempfile.TemporaryDirectory() as folder:
        return _run([case.for_reference() for case in cases], Path(folder))
