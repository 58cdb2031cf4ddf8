"""Reads the time of each pass from MLIR's own timer."""

import json
import os
import subprocess

from support.tools import PRERUN_OPT


def pass_milliseconds(module: str, *passes: str) -> dict[str, float]:
    # The verifier is off: it would be counted as part of each pass, and is not always linear.
    command = [
        str(PRERUN_OPT),
        *passes,
        "--verify-each=false",
        "--mlir-very-unsafe-disable-verifier-on-parsing",
        "--mlir-print-assume-verified",
        "--mlir-disable-threading",
        "--mlir-timing",
        "--mlir-timing-display=list",
        "--mlir-output-format=json",
        f"-o={os.devnull}",
    ]
    done = subprocess.run(command, input=module, text=True, capture_output=True, check=True)
    return {row["name"]: 1e3 * row["wall"]["duration"] for row in json.loads(done.stderr) if row}
