"""Times real checkpoints without and with Prerun: under stock MLIR, IREE and XLA."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from bench.runtimes import MODELS, Job
from support.tensors import relative_error
from support.tools import BUILD, ROOT, ToolError, llvm_prefix, run_tool

Figures = dict[str, float]

# Each runtime's title and its ways to compile without Prerun, of which the fastest call counts.
RUNTIMES = {
    "mlir": ("Stock MLIR and LLVM", ["in_place", "packed"]),
    "iree": ("IREE", ["alone"]),
    "xla": ("XLA", ["alone"]),
    "onnx_runtime": ("ONNX Runtime", ["alone"]),
}
_REFERENCE = "onnx_runtime"
_COLUMNS = {
    "compile": "s to compile",
    "first": "ms to first answer",
    "memory": "Peak MiB",
}


def in_own_process(module: str, *arguments: str | Path) -> str:
    paths = [ROOT / "python", ROOT / "examples" / "real-model", *sys.path]
    environment = {
        "PYTHONPATH": os.pathsep.join(map(str, paths)),
        "PATH": os.pathsep.join(
            [str(BUILD / "bin"), str(llvm_prefix() / "bin"), os.environ["PATH"]]
        ),
    }
    command = [sys.executable, "-m", f"bench.runtimes.{module}", *arguments]
    return run_tool(command, environment=environment)


def measure(runtime: str, variant: str, name: str, exports: Path) -> Figures:
    """Compiles, runs, and checks the answer against PyTorch's."""
    figures: Figures = {}
    with tempfile.TemporaryDirectory(dir=exports) as folder:
        job = Job(exports / name, Path(folder), variant)
        for step in "compile", "call":
            in_own_process(runtime, step, job.export, job.folder, variant)
            figures |= json.loads(job.figures.read_text())
        error = relative_error(np.load(job.answer), np.load(job.expected))
    if not error < MODELS[name].tolerance:
        raise ToolError(f"the answer differs from PyTorch's by {error:.1e} of the largest")
    print(f"{name}, {runtime}, {variant}: {figures['call']:.2f} ms", file=sys.stderr)
    return figures


def number(figures: Figures | None, key: str) -> str:
    if not figures:
        return "-"
    value = figures[key]
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 or key == 'compile' else 2}f}"


def print_table(runtime: str, names: list[str], exports: Path) -> None:
    title, baselines = RUNTIMES[runtime]
    failures = []

    def attempt(variant: str, name: str) -> Figures | None:
        try:
            return measure(runtime, variant, name, exports)
        except ToolError as error:
            lines = str(error).splitlines()
            reason = next((line for line in lines if " error: " in line), lines[-1])
            failures.append(f"- {name}, {variant}: {reason[:200]}")
            return None

    rows = []
    for name in names:
        tried = [figures for variant in baselines if (figures := attempt(variant, name))]
        old = min(tried, key=lambda figures: figures["call"], default=None)
        row = [MODELS[name].title, number(old, "call")]
        if runtime != _REFERENCE:
            new = attempt("prerun", name)
            row[1] += f" → {number(new, 'call')}"
            row.append(f"{old['call'] / new['call']:.2f}" if old and new else "-")
            row += [f"{number(old, key)} → {number(new, key)}" for key in _COLUMNS]
        rows.append(row)

    head = ["Model", "ms a call", "Speed-up", *_COLUMNS.values()][: len(rows[0])]
    print(f"### {title}\n\n| {' | '.join(head)} |\n|---|{'--:|' * (len(head) - 1)}")
    print("".join(f"| {' | '.join(row)} |\n" for row in rows))
    print("".join(f"{line}\n" for line in failures), end="\n" * bool(failures), flush=True)


def run(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="checkpoints", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="MODEL", help=f"of {', '.join(MODELS)}")
    parser.add_argument("--runtime", action="append", choices=RUNTIMES, help="by default, all")
    parser.add_argument(
        "--exports",
        type=Path,
        default=BUILD / "checkpoints",
        help="the folder that keeps the exported models between runs",
    )
    options = parser.parse_args(arguments)
    if unknown := set(options.names) - set(MODELS):
        parser.error(f"no model {', '.join(unknown)}; choose from {', '.join(MODELS)}")

    names, exports = options.names or list(MODELS), options.exports.resolve()
    if missing := [name for name in names if not (exports / name).exists()]:
        print(f"Exporting {', '.join(missing)} to {exports}", file=sys.stderr)
        in_own_process("export", exports, *missing)
    for runtime in options.runtime or RUNTIMES:
        print_table(runtime, names, exports)
