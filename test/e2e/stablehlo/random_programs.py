# RUN: %python %s
"""Seeded random programs give what the reference interpreter gives, and mostly fold.

Arguments: the first seed and the number of programs."""

import sys

import ml_dtypes
import prerun
from Inputs import programs, reference


def check(program, run):
    """Returns how many ops folded, and how many stayed."""
    result = prerun.optimize(program.text(), max_growth="inf")
    pairs = zip(program.results, run(result.module), run(program.text()), strict=True)
    for value, got, wanted in pairs:
        tolerance = floor = 0.0
        if value.ulps and value.element in programs.INEXACT:
            info = ml_dtypes.finfo((programs.FLOATS | programs.COMPLEX)[value.element])
            tolerance, floor = value.ulps * float(info.eps), float(info.smallest_normal)
        assert reference.agree(got, wanted, tolerance, floor), (value.op, got, wanted)
    return result.report.counts["folded"], result.report.counts["stayed"]


first, count = map(int, sys.argv[1:] or (0, 40))
seeds = range(first, first + count)
counts = [check(programs.Program(seed, 50), reference.interpret) for seed in seeds]
folded, stayed = map(sum, zip(*counts))
print(f"{folded} ops folded, {stayed} stayed")
assert folded >= 0.85 * (folded + stayed)

# XLA is the judge of the convolution layouts that the interpreter cannot run.
for seed in seeds[:3]:
    program = programs.Program(seed, 20, ["convolution"], is_for_xla=True)
    assert check(program, reference.run_in_xla)[0] > 0
