"""Runs a module's @main as the plainest stock pipeline bufferizes it, and prints what it prints.

    python -m support.bufferized < MODULE.mlir

The oracle hides faults of bufferization: it reads constants from a file, copies results, and lets
loops allocate. Here constants are read-only memory, and a loop must write in place.
"""

import re
import subprocess
import sys

from support.tools import mlir_opt, run_tool, runner_libraries_flag, stock_tool

BUFFERIZE = (
    "--pass-pipeline=builtin.module("
    "func.func(tosa-to-scf,tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor),"
    "lower-affine,convert-elementwise-to-linalg,"
    "one-shot-bufferize{bufferize-function-boundaries"
    " function-boundary-type-conversion=identity-layout-map})"
)

SPLIT = "\n// -----\n"

_TO_LLVM = """convert-bufferization-to-memref scf-forall-to-for convert-linalg-to-loops
    convert-vector-to-scf expand-strided-metadata lower-affine convert-scf-to-cf
    convert-vector-to-llvm finalize-memref-to-llvm convert-to-llvm
    reconcile-unrealized-casts""".split()


def bufferizable(text: str) -> set[str]:
    """The functions @caseN of the parts of `text`, between SPLITs, that bufferize."""
    command = [str(stock_tool("mlir-opt")), BUFFERIZE, "--split-input-file"]
    output = subprocess.run(command, input=text, capture_output=True, text=True).stdout
    return set(re.findall(r"func\.func @(case\d+)\(", output))


def run_main(text: str) -> str:
    lowered = mlir_opt(mlir_opt(text, BUFFERIZE), *(f"--{name}" for name in _TO_LLVM))
    flags = "-O0", "--entry-point-result=void", runner_libraries_flag()
    return run_tool([stock_tool("mlir-runner"), *flags], lowered)


if __name__ == "__main__":
    print(run_main(sys.stdin.read()), end="")
