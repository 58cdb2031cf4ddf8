"""Times the whole `prerun` pass on real models with resource weights, through each interface."""

import argparse
import os
import tempfile
import time
from pathlib import Path

from support.models import model_names, seed_model
from support.tools import BUILD, PRERUN_OPT, run_tool, stock_tool

# Their weights do not fit in a text file; the `large` suite has them.
_TOO_LARGE = "deepseek_r1_1p5b_tosa", "llama2_7b_linalg"


def _command_milliseconds(*command: str | Path) -> float:
    start = time.perf_counter()
    run_tool([*command, "--emit-bytecode", "-o", os.devnull])
    return 1e3 * (time.perf_counter() - start)


def _cells(model: Path, runs: int) -> list[float]:
    stock, plugin = stock_tool("mlir-opt"), f"--load-pass-plugin={BUILD / 'lib' / 'libprerun.so'}"
    timers = [
        lambda: _command_milliseconds(stock, model),
        lambda: _command_milliseconds(stock, plugin, "-p", "builtin.module(prerun)", model),
        lambda: _command_milliseconds(PRERUN_OPT, "--prerun", model),
        lambda: float(run_tool([BUILD / "bin" / "test-embedded_run", model])),
    ]
    return [min(timer() for _ in range(runs)) for timer in timers]


def run(arguments: list[str]) -> None:
    names = [name for name in model_names() if name not in _TOO_LARGE]
    parser = argparse.ArgumentParser("./dev bench interfaces", description=__doc__)
    parser.add_argument("--only", action="append", choices=names, help="may be repeated")
    parser.add_argument("--runs", type=int, default=5, help="the fastest counts")
    options = parser.parse_args(arguments)

    print("| Model | Size | `mlir-opt`, no pass | Plugin | `prerun-opt` | C API, pass alone |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in options.only or names:
        with tempfile.TemporaryDirectory() as folder:
            text, model = seed_model(name, "resource", Path(folder)).path, Path(folder, "model")
            run_tool([stock_tool("mlir-opt"), text, "--emit-bytecode", "-o", model])
            cells = " | ".join(f"{ms:.0f} ms" for ms in _cells(model, options.runs))
            print(f"| `{name}` | {model.stat().st_size / 2**20:.1f} MiB | {cells} |", flush=True)
