"""Times the whole `prerun` pass on real models with resource weights, through each interface."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from support.models import model_names, seed_model
from support.tools import BUILD, PRERUN_OPT, ROOT, run_tool, stock_tool

# Their weights do not fit in a text file; the `large` suite has them.
_TOO_LARGE = "deepseek_r1_1p5b_tosa", "llama2_7b_linalg"


def _command_milliseconds(*command: str | Path) -> float:
    start = time.perf_counter()
    run_tool([*command, "--emit-bytecode", "-o", os.devnull])
    return 1e3 * (time.perf_counter() - start)


def _python(*arguments: str | Path) -> str:
    return run_tool([sys.executable, *arguments], environment={"PYTHONPATH": str(ROOT / "python")})


def _python_command_milliseconds(model: Path) -> float:
    start = time.perf_counter()
    _python("-m", "prerun", model, "-o", os.devnull)
    return 1e3 * (time.perf_counter() - start)


def _time_in_python(before: str, timed: str) -> float:
    clock = "time.perf_counter()"
    return float(
        _python("-c", f"import time; {before}; t = {clock}; {timed}; print(1e3 * ({clock} - t))")
    )


def _print_python_overheads(runs: int) -> None:
    empty = "prerun.optimize('module {}')"
    print("\n| In Python | Time |\n|---|--:|")
    for label, before, timed in [
        ("`import prerun`", "pass", "import prerun"),
        ("The first call, on an empty module", "import prerun", empty),
        ("A later call", f"import prerun; {empty}", empty),
    ]:
        print(f"| {label} | {min(_time_in_python(before, timed) for _ in range(runs)):.1f} ms |")


def _cells(model: Path, runs: int) -> list[float]:
    stock, plugin = stock_tool("mlir-opt"), f"--load-pass-plugin={BUILD / 'lib' / 'libprerun.so'}"
    timers = [
        lambda: _command_milliseconds(stock, model),
        lambda: _command_milliseconds(stock, plugin, "-p", "builtin.module(prerun)", model),
        lambda: _command_milliseconds(PRERUN_OPT, "--prerun", model),
        lambda: float(run_tool([BUILD / "bin" / "test-embedded_run", model])),
        lambda: _python_command_milliseconds(model),
        lambda: _time_in_python(
            "import prerun; prerun.optimize('module {}')", f"prerun.optimize({str(model)!r})"
        ),
    ]
    return [min(timer() for _ in range(runs)) for timer in timers]


def run(arguments: list[str]) -> None:
    names = [name for name in model_names() if name not in _TOO_LARGE]
    parser = argparse.ArgumentParser("./dev bench interfaces", description=__doc__)
    parser.add_argument("--only", action="append", choices=names, help="may be repeated")
    parser.add_argument("--runs", type=int, default=5, help="the fastest counts")
    options = parser.parse_args(arguments)

    print(
        "| Model | Size | `mlir-opt`, no pass | Plugin | `prerun-opt` | C API, pass alone ", end=""
    )
    print("| `prerun` | `prerun.optimize` |\n|---|--:|--:|--:|--:|--:|--:|--:|")
    for name in options.only or names:
        with tempfile.TemporaryDirectory() as folder:
            text, model = seed_model(name, "resource", Path(folder)).path, Path(folder, "model")
            run_tool([stock_tool("mlir-opt"), text, "--emit-bytecode", "-o", model])
            cells = " | ".join(f"{ms:.0f} ms" for ms in _cells(model, options.runs))
            print(f"| `{name}` | {model.stat().st_size / 2**20:.1f} MiB | {cells} |", flush=True)
    _print_python_overheads(options.runs)
