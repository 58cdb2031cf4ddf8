"""Compares folding with execution on seeded random programs.

    python3 -m property.programs --count 20000

Program N is the same in every run, so `--first N --count 1` repeats a failure.
"""

import argparse
import functools
import multiprocessing
import sys
import tempfile
from collections import Counter
from pathlib import Path

from property.programs.check import Failure, check, shrink
from property.programs.generator import generate
from property.programs.program import ModuleText
from support import safetensors

_BATCH = 100


def _describe(failure: Failure, folder: Path) -> str:
    """Saves a reproducer, and shows it with its long lines cut."""
    module, path = ModuleText([failure.program]), folder / f"{failure.program.name}.mlir"
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(module.text)
    if module.parameters:
        safetensors.write(path.with_suffix(".safetensors"), module.parameters)
    lines = [
        line if len(line) < 300 else f"{line[:100]}...{line[-100:]}"
        for line in module.text.split("\n")
    ]
    return "\n".join([f"{path}: {failure.kind}: {failure.detail}", *lines])


def _run_batch(options: argparse.Namespace, seeds: range) -> tuple[Counter[str], list[str]]:
    programs = {program.name: program for program in map(generate, seeds)}
    undefined = sum(program.is_undefined for program in programs.values())
    totals = Counter({"undefined": undefined})
    failures = {each.program.name: each for each in check([*programs.values()], options.partial)}
    totals.update(failure.kind for failure in failures.values())
    shrunk = [shrink(each, programs[name], options.partial) for name, each in failures.items()]
    return totals, [_describe(failure, options.failures) for failure in shrunk]


def main() -> None:
    parser = argparse.ArgumentParser("python3 -m property.programs", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first program's seed")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument(
        "--partial",
        action="store_true",
        help="make one constant a run-time input, and execute what the prerun pass leaves",
    )
    default = Path(tempfile.gettempdir(), "prerun-failures")
    parser.add_argument("--failures", type=Path, default=default, help="where reproducers go")
    options = parser.parse_args()

    seeds = range(options.first, options.first + options.count)
    batches = [seeds[start : start + _BATCH] for start in range(0, len(seeds), _BATCH)]
    totals: Counter[str] = Counter()
    with multiprocessing.Pool(options.jobs) as pool:
        outcomes = pool.imap(functools.partial(_run_batch, options), batches)
        for batch, (counts, reports) in zip(batches, outcomes):
            totals += counts
            for report in reports:
                print(report, flush=True)
            if batch.stop % 1000 == 0:
                print(f"checked up to program {batch.stop - 1}", file=sys.stderr)
    defined = options.count - totals["undefined"]
    share = 1 - (totals["not folded"] + totals["tool failed"]) / max(defined, 1)
    print(
        f"{options.count} programs, {totals['undefined']} of them undefined on purpose:",
        *[f"{share:.2%} of the rest folded,"] * (not options.partial),
        f"{totals['wrong']} wrong, {totals['tool failed']} failed a tool",
    )
    sys.exit(totals.total() > totals["undefined"])


if __name__ == "__main__":
    main()
