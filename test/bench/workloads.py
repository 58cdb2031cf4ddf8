"""Times weight-only work from file to file, in Prerun and in its peers.

Each time is the best of several runs, less the tool's start-up. Files stay in the page cache. Every
tool's results must equal Prerun's.
"""

import argparse
import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterable

from bench.catalogue import WORKLOADS, Workload
from bench.chart import draw_chart
from bench.contenders import CONTENDERS, FLOOR, OURS, PEERS, Job
from support import safetensors
from support.compare import differences
from support.tensors import Tensor

# A contender is not run again once it has used this long.
_PATIENCE_SECONDS = 3
_NOT_FOLDED, _NOT_INSTALLED = "-", "not installed"


@dataclass
class Row:
    input_bytes: int
    # Per contender: seconds, or why there are none.
    times: dict[str, float | str]
    start_up: float = 0


def _prepare(workload: Workload, folder: Path) -> Job:
    cases = workload.cases
    names = [[f"w{c}_{n}" for n in range(len(case.inputs))] for c, case in enumerate(cases)]
    types = {name: t for row, case in zip(names, cases) for name, t in zip(row, case.inputs)}
    seeds = {name: seed for seed, name in enumerate(types)}
    job = Job(workload, folder / "weights.safetensors", names, folder / "outputs")
    safetensors.write_each(job.weights, types, lambda name: workload.seed(types[name], seeds[name]))
    job.outputs.mkdir()
    return job


def _best_time(action: Callable[[], object], outputs: Path, repeats: int) -> float:
    times: list[float] = []
    while len(times) < repeats and sum(times) < _PATIENCE_SECONDS:
        shutil.rmtree(outputs)
        outputs.mkdir()
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(workload: Workload, tools: Iterable[str], repeats: int) -> Row:
    row = Row(sum(type.size for case in workload.cases for type in case.inputs), {})
    with tempfile.TemporaryDirectory() as folder:
        job = _prepare(workload, Path(folder))
        ours: list[Tensor] = []
        for tool in tools:
            try:
                attempt = CONTENDERS[tool](job)
                start_up = _best_time(attempt.start, job.outputs, repeats)
                seconds = _best_time(attempt.perform, job.outputs, repeats) - start_up
            except ModuleNotFoundError:
                row.times[tool] = _NOT_INSTALLED
                continue
            results = attempt.results()
            if tool == OURS:
                ours, row.start_up = results or [], start_up
            if not ours:
                raise SystemExit("Prerun left work undone")
            if results and (faults := differences(ours, results, tolerance=workload.tolerance)):
                raise SystemExit(f"{tool} disagrees: {faults[0]}")
            row.times[tool] = seconds if results else _NOT_FOLDED
    return row


def _print_row(*cells: str) -> None:
    print(f"| {cells[0]:<15} |" + "".join(f" {cell:>12} |" for cell in cells[1:]), flush=True)


def _cells(row: Row) -> list[str]:
    times = {tool: seconds for tool, seconds in row.times.items() if not isinstance(seconds, str)}
    peers = [times[peer] for peer in PEERS if peer in times]
    return [
        f"{row.input_bytes / 2**20:.0f} MiB",
        *(f"{times[t] * 1e3:.0f} ms" if t in times else str(row.times[t]) for t in row.times),
        f"{min(peers) / times[OURS]:.1f}x" if peers else _NOT_FOLDED,
        f"{times[OURS] / times[FLOOR]:.2f}x",
    ]


def run(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("./dev bench workloads", description=__doc__)
    parser.add_argument("--only", action="append", choices=WORKLOADS, help="may be repeated")
    parser.add_argument("--without", action="append", choices=PEERS, default=[])
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--chart", type=Path, help="where to draw the times, as SVG")
    options = parser.parse_args(arguments)

    tools = [tool for tool in CONTENDERS if tool not in options.without]
    _print_row("Workload", "Input", *tools, "Lead on peer", "Over floor")
    _print_row("---", *["--:"] * (len(tools) + 3))
    rows = {}
    for name in options.only or WORKLOADS:
        rows[name] = measure(WORKLOADS[name](), tools, options.repeats)
        _print_row(name, *_cells(rows[name]))
    print(f"\nPrerun's start-up: {min(row.start_up for row in rows.values()) * 1e3:.0f} ms")
    if options.chart:
        draw_chart({name: row.times for name, row in rows.items()}, options.chart)
