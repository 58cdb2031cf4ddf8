"""Times weight-only work from file to file, in Prerun and in its peers.

Each time is the best of several runs, less the tool's start-up. Files stay in the page cache. Every
tool's results must equal those of the others.
"""

import argparse
import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from bench.catalogue import WORKLOADS, Workload
from bench.contenders import CONTENDERS, Attempt, Job
from support import safetensors
from support.compare import differences
from support.models import seeded_weight
from support.tensors import Tensor

# A contender is not run again once it has used this long.
_PATIENCE_SECONDS = 3


@dataclass
class Timing:
    seconds: float
    start_up: float


def _prepare(workload: Workload, folder: Path) -> Job:
    names = [[f"w{g}_{n}" for n in range(len(group))] for g, group in enumerate(workload.groups)]
    types = {name: t for row, group in zip(names, workload.groups) for name, t in zip(row, group)}
    seeds = {name: seed for seed, name in enumerate(types)}
    results = [workload.mlir(*group)[1] for group in workload.groups]
    job = Job(workload, folder / "weights.safetensors", names, results, folder / "outputs")
    safetensors.write_each(job.weights, types, lambda name: seeded_weight(types[name], seeds[name]))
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


def _time(attempt: Attempt, job: Job, repeats: int) -> Timing:
    start_up = _best_time(attempt.start, job.outputs, repeats)
    return Timing(_best_time(attempt.perform, job.outputs, repeats) - start_up, start_up)


def measure(workload: Workload, repeats: int) -> dict[str, Timing]:
    """Leaves out the contenders that cannot do the work."""
    timings = {}
    with tempfile.TemporaryDirectory() as folder:
        job = _prepare(workload, Path(folder))
        first: list[Tensor] | None = None
        for name, contender in CONTENDERS.items():
            attempt = contender(job)
            timing = _time(attempt, job, repeats)
            if results := attempt.results():
                first = first or results
                if faults := differences(first, results):
                    raise SystemExit(f"{workload.name}: {name} disagrees: {faults[0]}")
                timings[name] = timing
    return timings


def _print_row(*cells: str) -> None:
    print(f"{cells[0]:<14}" + "".join(f"{cell:>15}" for cell in cells[1:]), flush=True)


def run(arguments: list[str]) -> None:
    by_name = {workload.name: workload for workload in WORKLOADS}
    parser = argparse.ArgumentParser("./dev bench workloads", description=__doc__)
    parser.add_argument("--only", action="append", choices=by_name, help="may be repeated")
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args(arguments)

    _print_row("workload", "input", *CONTENDERS, "our start-up")
    for name in options.only or by_name:
        timings = measure(by_name[name], options.repeats)
        if "Prerun" not in timings:
            raise SystemExit(f"{name}: Prerun left work undone")
        size = sum(type.size for group in by_name[name].groups for type in group)
        cells = [
            f"{timings[tool].seconds * 1e3:.0f} ms" if tool in timings else "does not fold"
            for tool in CONTENDERS
        ]
        start_up = f"{timings['Prerun'].start_up * 1e3:.0f} ms"
        _print_row(name, f"{size / 2**20:.0f} MiB", *cells, start_up)
