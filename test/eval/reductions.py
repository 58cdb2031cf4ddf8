# RUN: %python %s
"""Every way of running a reduction, on rows with ties, NaNs and zeros, against mlir-runner."""

import sys

import numpy as np

from support import op_cases
from support.builder import Builder
from support.reductions import BODIES, reduce_with, running_sum, widened_extreme
from support.tensors import Tensor

RANDOM = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 0)


def rows(element, count, length):
    """Each row has few distinct numbers, of one of several kinds."""
    if element.startswith("i"):
        kinds = [range(-8, 8), [-3, -1], [0], [-8, 7], range(8)]
    else:
        kinds = [
            RANDOM.normal(size=40) * 9,
            [-0.0] * 30 + [0.0, -1],
            [0.0] * 30 + [-0.0, 2],
            [*RANDOM.normal(size=length // 3 + 2), RANDOM.choice([np.nan, -np.nan])],
            [np.nan],
            [-np.inf, -np.inf, np.inf, 1],
            RANDOM.random(40) * 900,
            RANDOM.normal(size=40) * 1e-6,
        ]
    start = 0 if count >= len(kinds) else RANDOM.integers(4)
    return np.array([RANDOM.choice(kinds[(start + n) % len(kinds)], length) for n in range(count)])


def case(element, count, length, axis=1, names=BODIES, first=None):
    b, numbers = Builder(), rows(element, count, length)
    data = Tensor.of(element, np.ascontiguousarray(numbers if axis else numbers.T))
    x = b.constant(data.type, data)
    results = []
    for name in names:
        start = RANDOM.choice([-7, 0, 7]) if first is None else first
        best, *others = reduce_with(b, name, x, axis, start)
        # minnumf may give either zero.
        if name in ("torch_argmin", "min_number") and not x.type.element.is_integer:
            best = b.op("arith.addf", best, b.exactly(best.type, 0))
        results += [best, *others]
    if "sum" in names and element not in ("f16", "bf16"):
        results += running_sum(b, x, axis)
    if "absmax" in names and element in ("f16", "bf16"):
        results += [widened_extreme(b, name, x, axis) for name in ("absmax", "max")]
    label = f"{element} {count}x{length} along {axis}"
    return op_cases.Case(label, b.current.lines, results)


SELECTIONS = list(BODIES)[:10]
FEW = ["tosa_argmax", "torch_argmax", "jax_last_argmin", "sum", "sum_positive", "max"]
EXTREMES = ["max", "absmax", "min_number", "torch_argmax"]
op_cases.check(
    [
        [
            case("f32", 24, 70),
            case("f32", 7, 4500),
            case("f32", 8, 70, names=SELECTIONS, first=np.nan),
            case("f32", 1100, 8, names=FEW),
            case("f32", 600, 40, axis=0, names=FEW),
            case("f32", 1, 140_000, names=FEW),
            case("f32", 4, 20_000, names=["count_records", "swapped_max"]),
            case("f32", 20, 9000, axis=0, names=[*EXTREMES, "sum"]),
            case("f64", 5, 90),
            case("f16", 9, 70, names=EXTREMES),
            case("f16", 40, 11, axis=0, names=EXTREMES, first=np.nan),
            case("f16", 16, 200, names=FEW),
            case("f16", 200, 5, names=["product"]),
            case("f16", 1100, 3, axis=0, names=FEW),
            case("f16", 3, 3000, names=["sum", "difference", "alternating_sum"]),
            case("i8", 1, 140_000, names=[*FEW, "last_min"]),
            case("i4", 5, 70),
            case("i16", 5, 70, names=["every_op"]),
        ],
        [
            case("bf16", 8, 70, names=[*FEW, "product"]),
            case("bf16", 70, 2000, axis=0, names=EXTREMES),
            case("bf16", 3, 3000, names=["sum", "alternating_sum"]),
        ],
    ]
)
