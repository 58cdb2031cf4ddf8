"""Runs a module of the LLVM dialect with Prerun's runtime."""

import os

from support.tools import BUILD, run_tool, runner_libraries_flag, stock_tool


def run_printing(compiled: str, **environment: str) -> str:
    """What its @main prints."""
    libraries = f"{runner_libraries_flag()},{BUILD}/lib/libprerun_runtime.so"
    if preload := os.environ.get("PRERUN_PRELOAD"):
        environment.update(LD_PRELOAD=preload, ASAN_OPTIONS="detect_leaks=0")
    command = stock_tool("mlir-runner"), "--entry-point-result=void", libraries
    return run_tool(command, compiled, environment=environment)
