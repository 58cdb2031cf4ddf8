"""Times weight-only work from file to file, in Prerun and in its peers.

Each time is the best of several runs. Files stay in the page cache. Every tool's results must agree
with Prerun's.
"""

import argparse
import shutil
import sys
import tempfile
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Iterable, Iterator, Mapping

from bench.catalogue import WORKLOADS, Workload
from bench.chart import draw_chart
from bench.commands import INTERFACES
from bench.contenders import CONTENDERS, ENCODER, FLOOR, OURS, PEERS, Job
from bench.stopwatch import best_time
from bench.tables import print_table
from support import safetensors
from support.compare import differences
from support.tensors import Tensor
from support.tools import ToolError, run_tool

# Either is enough.
_LEAD_AIM, _FLOOR_AIM = 2, 1.1
_IMPORTS = {
    "PyTorch": "torch",
    "NumPy": "numpy, ml_dtypes",
    "ONNX Runtime": "onnxruntime",
    ENCODER: "iree.runtime",
}


@dataclass
class Row:
    input_bytes: int
    # By tool, for those that did the work. Start-up is left out of `times`.
    times: dict[str, float] = field(default_factory=dict)
    start_ups: dict[str, float] = field(default_factory=dict)
    compile_seconds: float = 0
    # By tool, for those that failed or gave other results.
    faults: dict[str, str] = field(default_factory=dict)
    remark: str = ""


def _prepare(workload: Workload, folder: Path, compile_limit: float) -> Job:
    cases = enumerate(workload.cases)
    names = [[f"w{c}_{n}" for n in range(len(case.inputs))] for c, case in cases]
    job = Job(workload, folder / "weights.safetensors", names, folder / "outputs", compile_limit)
    types, seeds = job.types, {name: seed for seed, name in enumerate(job.types)}
    safetensors.write_each(job.weights, types, lambda name: workload.seed(types[name], seeds[name]))
    job.outputs.mkdir()
    return job


def _empty(folder: Path) -> None:
    shutil.rmtree(folder)
    folder.mkdir()


def measure(workload: Workload, tools: Iterable[str], runs: int, compile_limit: float) -> Row:
    """Prerun must be the first of the tools."""
    row = Row(sum(type.size for case in workload.cases for type in case.inputs))
    row.remark = workload.remark
    with tempfile.TemporaryDirectory() as folder:
        job = _prepare(workload, Path(folder), compile_limit)
        best = partial(best_time, clear=partial(_empty, job.outputs), runs=runs)
        ours: list[Tensor] = []
        for tool in tools:
            try:
                attempt = CONTENDERS[tool](job)
                start_up, seconds = best(attempt.start, patience=0.3), best(attempt.perform)
                results = attempt.results()
            except ToolError as error:
                row.faults[tool] = " ".join(str(error).splitlines()[:2]).replace(folder, "")[:200]
                continue
            if tool == OURS:
                ours = results or []
            if not ours:
                row.faults[OURS] = "it left work undone"
                break
            if results and (found := differences(ours, results, tolerance=workload.tolerance)):
                row.faults[tool] = found[0]
            elif results:
                # The start-up's own noise can exceed a short job.
                row.times[tool] = max(seconds - start_up, min(seconds, 1e-3))
                row.start_ups[tool] = start_up
                row.compile_seconds += attempt.compile_seconds
    return row


def _milliseconds(seconds: float | None) -> str:
    return "-" if seconds is None else f"{seconds * 1e3:,.0f}"


def _beside_peers(name: str, row: Row, tools: Iterable[str]) -> list[str]:
    cells = ["see below" if t in row.faults else _milliseconds(row.times.get(t)) for t in tools]
    peers, verdicts = [row.times[peer] for peer in PEERS if peer in row.times], ["-", "-", "no"]
    if peers:
        lead, over_floor = min(peers) / row.times[OURS], row.times[OURS] / row.times[FLOOR]
        # Where next to nothing is written, the floor tells nothing.
        has_floor = row.times[FLOOR] > 1e-3
        is_met = lead >= _LEAD_AIM or has_floor and over_floor <= _FLOOR_AIM
        shown = f"{over_floor:.2f}x" if has_floor else "-"
        verdicts = [f"{lead:.1f}x", shown, "yes" if is_met else "no"]
    return [name, f"{row.input_bytes / 2**20:.0f}", *cells, *verdicts]


def _whole_jobs(rows: Mapping[str, Row]) -> Iterator[list[str]]:
    for name, row in rows.items():
        whole = {tool: seconds + row.start_ups[tool] for tool, seconds in row.times.items()}
        compiling = row.compile_seconds if ENCODER in whole else None
        times = [*map(whole.get, INTERFACES), compiling, whole.get(ENCODER)]
        lead = f"{row.times[ENCODER] / row.times[OURS]:.1f}x" if ENCODER in whole else "-"
        yield [name, *map(_milliseconds, times), lead]


def _start_ups(rows: Iterable[Row], tools: Iterable[str]) -> Iterator[list[str]]:
    for tool in tools:
        if tool in _IMPORTS:
            command = [sys.executable, "-c", f"import {_IMPORTS[tool]}"]
            yield [tool, _milliseconds(best_time(partial(run_tool, command), lambda: None, 2, 5))]
        elif tool != FLOOR:
            seen = [row.start_ups[tool] for row in rows if tool in row.start_ups]
            yield [tool, _milliseconds(min(seen, default=None))]


def print_rows(rows: Mapping[str, Row], tools: Iterable[str]) -> None:
    shown = [OURS, *(tool for tool in tools if tool in PEERS), FLOOR]
    print("Milliseconds, less each tool's start-up and the compiling of IREE's encoder.")
    print(f"The aim is a lead of {_LEAD_AIM}x, or at most {_FLOOR_AIM}x the time of writing:\n")
    head = ["Input, MiB", *shown, "Lead on peer", "Over floor"]
    print_table(
        ["Workload", *(f"{title}:" for title in head), "Aim met"],
        (_beside_peers(name, row, shown) for name, row in rows.items()),
    )
    faults = [
        f"- {n}, {tool}: {how}\n" for n, row in rows.items() for tool, how in row.faults.items()
    ]
    remarks = [f"- {name}: {row.remark}\n" for name, row in rows.items() if row.remark] + faults
    print("".join(remarks), end="\n" * bool(remarks))
    print("Milliseconds for whole processes of Prerun, and for the two steps of IREE's encoder.")
    print("The lead leaves out both tools' start-up, and IREE's compiling:\n")
    head = [*INTERFACES, "IREE, compiling", "IREE, encoding", "Lead on encoder"]
    print_table(["Workload", *(f"{title}:" for title in head)], _whole_jobs(rows))


def run(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("./dev bench workloads", description=__doc__)
    parser.add_argument("--only", action="append", choices=WORKLOADS, help="may be repeated")
    parser.add_argument("--without", action="append", choices=PEERS, default=[])
    parser.add_argument("--slow-peers", action="store_true", help="run those that take long too")
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--compile-limit", type=float, default=10, help="seconds for iree-compile")
    parser.add_argument("--chart", type=Path, help="where to draw the times, as SVG or PNG")
    options = parser.parse_args(arguments)

    tools, rows = [tool for tool in CONTENDERS if tool not in options.without], {}
    for name in options.only or WORKLOADS:
        print(name, file=sys.stderr)
        workload = WORKLOADS[name]()
        skipped = [] if options.slow_peers else [t for t in tools if t in workload.slow_peers]
        own = [tool for tool in tools if tool not in skipped]
        rows[name] = measure(workload, own, options.repeats, options.compile_limit)
        rows[name].faults |= dict.fromkeys(skipped, "too slow to run without `--slow-peers`")
    print_rows(rows, tools)
    print_table(["Tool", "Start-up, ms:"], _start_ups(rows.values(), tools))
    if options.chart:
        draw_chart({name: row.times for name, row in rows.items()}, options.chart)
