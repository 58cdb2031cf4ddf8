"""Times every op that folds, in each type, beside the faster of PyTorch and NumPy.

Every tool goes from a safetensors file to another, in this process. A large row is one op on about
two million elements, and a small row is 50 independent ops on about a thousand. A ratio is Prerun's
time over the peer's, so the worst rows come first.
"""

import argparse
import dataclasses
import json
import os
import random
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Iterator, Sequence

from bench.eager import NumPy, PyTorch
from bench.sweep.families import FAMILIES, ops_without_a_row
from bench.sweep.timing import Row, Timer
from bench.sweep.work import LARGE, SMALL
from bench.tables import print_table
from support.tools import ROOT

_SIZES = {size.name: size for size in (LARGE, SMALL)}


def _measure(timer: Timer, options: argparse.Namespace) -> Iterator[Row]:
    for family in options.family or FAMILIES:
        for size in [_SIZES[options.size]] if options.size else _SIZES.values():
            print(f"{family}, {size.name}", file=sys.stderr)
            for work in FAMILIES[family](size):
                ops = [
                    op
                    for op in work.spellings
                    if re.search(options.filter, f"{op} {work.signature}")
                ]
                if ops:
                    yield from timer.rows(family, work, ops, size)


def _print_rows(title: str, rows: Sequence[Row], most: int) -> None:
    worst = sorted(rows, key=lambda row: -row.ratio)[: most or None]
    if worst:
        print(f"### {title}: the worst {len(worst)} of {len(rows)}\n")
        head = ["Family", "Op", "Types", "Peer", "Prerun, ms:", "Peer, ms:", "Ratio:"]
        print_table(
            head,
            (
                [
                    row.family,
                    f"`{row.op}`",
                    row.signature,
                    row.peer,
                    f"{row.seconds * 1e3:.1f}",
                    f"{row.peer_seconds * 1e3:.1f}",
                    f"{row.ratio:.2f}",
                ]
                for row in worst
            ),
        )


def _summary(rows: Sequence[Row]) -> Iterator[list[str]]:
    for family in FAMILIES:
        for size in _SIZES:
            own = [row for row in rows if (row.family, row.size) == (family, size)]
            if own:
                slower = [row.is_ordered for row in own if row.ratio > 1]
                counts = len(own), slower.count(False), slower.count(True)
                ratios = [row.ratio for row in own]
                figures = statistics.median(ratios), max(ratios)
                yield [family, size, *map(str, counts), *(f"{x:.2f}" for x in figures)]


def _print_report(rows: Sequence[Row], most: int) -> None:
    timed = [row for row in rows if not row.fault]
    head = ["Family", "Size", "Rows:", "Slower:", "Slower, fixed order:", "Median ratio:", "Worst:"]
    print_table(head, _summary(timed))
    for size in _SIZES:
        for is_ordered, remark in (False, ""), (True, ", whose sums have a fixed order"):
            own = [row for row in timed if (row.size, row.is_ordered) == (size, is_ordered)]
            _print_rows(f"{size.title()} rows{remark}", own, most)
    if faulty := [row for row in rows if row.fault]:
        print("### Rows without a ratio\n")
        print_table(
            ["Family", "Op", "Types", "Why"],
            ([row.family, f"`{row.op}`", row.signature, row.fault] for row in faulty),
        )
    print(f"Ops without a row: {', '.join(ops_without_a_row()) or 'none'}.")


def run(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("./dev bench sweep", description=__doc__)
    parser.add_argument("--family", action="append", choices=FAMILIES, help="may be repeated")
    parser.add_argument("--size", choices=_SIZES)
    parser.add_argument(
        "--filter",
        default="",
        help="a pattern for an op and its types: 'exp .*f16'",
    )
    parser.add_argument("--worst", type=int, default=25, help="rows in each table; 0 shows all")
    parser.add_argument("--json", type=Path, help="where to write every row")
    parser.add_argument("--cpu-time", action="store_true", help="on one core of a busy machine")
    options = parser.parse_args(arguments)

    if options.cpu_time and len(cores := os.sched_getaffinity(0)) > 1:
        # Threads that spin while they wait would count, and NumPy has already started its own.
        os.sched_setaffinity(0, [random.choice([*cores])])
        os.execv(sys.executable, sys.orig_argv)
    clock = time.process_time if options.cpu_time else time.perf_counter
    sys.path.append(str(ROOT / "python"))
    with tempfile.TemporaryDirectory() as folder:
        timer = Timer(Path(folder), [PyTorch(), NumPy()], clock)
        rows = list(_measure(timer, options))
    if options.json:
        options.json.write_text(json.dumps([dataclasses.asdict(row) for row in rows], indent=1))
    _print_report(rows, options.worst)
    print(f"Prerun's times leave out the {timer.start_up * 1e3:.1f} ms that an empty module takes.")
