"""Compares folded TOSA ops with TOSA's reference model, on seeded cases.

    python3 -m property.tosa --count 100000

Case N is the same in every run, so `--first N --count 1` repeats a failure.
"""

import argparse
import sys

from property.tosa import check, elementwise_ops, layout_ops, tensor_ops
from property.tosa.case import Case
from property.tosa.draw import Draw

_BATCH = 250
_FAMILIES = [*elementwise_ops.FAMILIES, *tensor_ops.FAMILIES, *layout_ops.FAMILIES]
_OPS = [(name, make) for make, names, weight in _FAMILIES for name in names.split() * weight]


def _generate(seed: int) -> Case:
    name, make = _OPS[seed % len(_OPS)]
    return make(Draw(seed), name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=5000)
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    names: set[str] = set()
    stayed = failed = 0
    for start in range(0, len(seeds), _BATCH):
        batch = seeds[start : start + _BATCH]
        cases = [_generate(seed) for seed in batch]
        folded = check.fold_all(cases)
        names |= {case.name for case, got in zip(cases, folded) if got}
        stayed += folded.count(None)
        for n, fault in check.faults(cases, folded).items():
            print(f"// Case {batch[n]}: {fault}\n{check.as_function('main', cases[n])}")
            failed += 1
    print(f"{len(seeds)} cases: {stayed} stayed, {len(names)} kinds of op folded, {failed} failed")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
