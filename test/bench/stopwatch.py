"""Measures an action, or a process."""

import tempfile
import time
from pathlib import Path
from typing import Callable, Sequence

from support.tools import run_tool


def best_time(
    action: Callable[[], object],
    clear: Callable[[], object],
    runs: int,
    patience: float = 0.6,
    clock: Callable[[], float] = time.perf_counter,
) -> float:
    """`clear` removes an earlier run's files. No run starts once `patience` seconds are used."""
    times: list[float] = []
    while len(times) < runs and sum(times) < patience:
        clear()
        start = clock()
        action()
        times.append(clock() - start)
    return min(times)


def process_usage(command: Sequence[str | Path], limit: int = 900) -> tuple[float, float]:
    """Its seconds, and its peak resident MiB, which include the mapped pages that it has read."""
    # A child of this process would start with this process's peak.
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        run_tool(["time", "-f", "%M", "-o", peak.name, "timeout", str(limit), *command])
        return time.perf_counter() - start, int(peak.read()) / 1024
