"""Finds Prerun's build and MLIR's stock tools, and runs them.

The stock tools never load the plugin here, so they stay independent of what they check, and need
no sanitizer runtime.
"""

import functools
import os
import subprocess
from pathlib import Path
from typing import Mapping, Sequence

from support import mlir_21

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PRERUN_BUILD", ROOT / "build"))
SHARED = Path(os.environ.get("PRERUN_SHARED", ROOT.parent / "shared"))
PRERUN_OPT = BUILD / "bin" / "prerun-opt"


class ToolError(RuntimeError):
    """A tool failed, crashed or ran out of time."""


def run_tool(
    command: Sequence[str | Path],
    text: str = "",
    *,
    environment: Mapping[str, str] = {},
    descriptors: Sequence[int] = (),
    timeout: float = 900,
) -> str:
    """Feeds `text` to the command and returns what it prints."""
    name = Path(command[0]).name
    try:
        done = subprocess.run(
            command,
            input=text.encode(),
            capture_output=True,
            env={**os.environ, **environment},
            pass_fds=descriptors,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise ToolError(f"{name} took more than {timeout} s") from None
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        errors = "\n".join(line[:400] for line in lines[:40])
        raise ToolError(f"{name} ended with status {done.returncode}:\n{errors}")
    return done.stdout.decode()


@functools.cache
def llvm_prefix() -> Path:
    """MLIR 22, whatever Prerun was built with: older ones cannot run the small floats."""
    return Path(run_tool(["llvm-config-22", "--prefix"]).strip())


def runner_libraries_flag() -> str:
    names = "runner_utils", "c_runner_utils", "apfloat_wrappers"
    return "--shared-libs=" + ",".join(f"{llvm_prefix()}/lib/libmlir_{name}.so" for name in names)


def stock_tool(name: str) -> Path:
    return llvm_prefix() / "bin" / name


def mlir_opt(text: str, *flags: str) -> str:
    return run_tool([stock_tool("mlir-opt"), *flags], text)


def prerun_opt(text: str, *flags: str, environment: Mapping[str, str] = {}) -> str:
    output = run_tool([PRERUN_OPT, *flags], mlir_21.from_22(text), environment=environment)
    return mlir_21.to_22(output)
