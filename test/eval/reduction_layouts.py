# RUN: %python %s
"""Reductions over random axes and windows, which decide how their input is read."""

import math
import sys

import numpy as np

from support import op_cases
from support.builder import Builder, generic_text, tensor
from support.reductions import BODIES, Step
from support.tensors import Tensor, Type

RANDOM = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 0)
NAMES = ["sum", "max", "absmax", "torch_argmax", "tosa_argmax", "last_min", "sum_positive"]


def seeded(b, element, shape):
    kinds = [RANDOM.normal(size=50) * 9, [-0.0, 0.0, -1], [*RANDOM.normal(size=300), -np.nan]]
    numbers = range(-100, 100) if element.startswith("i") else kinds[RANDOM.integers(3)]
    data = Tensor.of(element, RANDOM.choice(numbers, shape))
    return b.constant(data.type, data)


def loop_extents():
    extents = []
    while not 3000 < math.prod(extents) < 200_000:
        extents = RANDOM.choice([2, 3, 4, 7, 16, 33, 70, 130, 1100], RANDOM.integers(2, 5)).tolist()
    return extents


def dimensions(loops, reduced, kept):
    """A subscript and an extent for each dimension of the input."""
    found, kind = [(f"d{d}", extent) for d, extent in enumerate(loops)], RANDOM.random()
    k, r = RANDOM.choice(kept), RANDOM.choice(reduced)
    if kind < 0.4:
        stride = int(RANDOM.integers(1, 3))
        found[k] = f"d{k} * {stride} + d{r}", (loops[k] - 1) * stride + loops[r]
        del found[r]
    elif kind < 0.6:
        found[r] = f"{loops[r] - 1} - d{r}", loops[r]
    return found[:: -1 if RANDOM.random() < 0.3 else 1]


def case(element):
    b, loops = Builder(), loop_extents()
    every = list(range(len(loops)))
    reduced = sorted(RANDOM.choice(every, RANDOM.integers(1, len(loops)), replace=False).tolist())
    kept = [d for d in every if d not in reduced]
    subscripts, extents = zip(*dimensions(loops, reduced, kept))
    # The second input only gives the loops their extents.
    inputs, results = [seeded(b, element, extents), b.empty(tensor(element, *loops))], []
    for name in RANDOM.choice(NAMES, 3, replace=False):
        body, shape = BODIES[name], [loops[d] for d in kept]
        outputs = [seeded(b, element, shape), b.filled(tensor("i32", *shape), 5)]
        outputs = outputs[: body.__code__.co_argcount - 2]
        with b.region([Type(each.type.element) for each in [*inputs, *outputs]]) as region:
            x, _, *carried = region.arguments
            updates = body(Step(b, reduced[-1]), x, *carried)
        maps = [subscripts, every, *[kept] * len(outputs)]
        text = generic_text(inputs, outputs, maps, reduced, region, updates)
        results += b.emit_all(text, [each.type for each in outputs])
    return op_cases.Case(
        f"{element} {loops} over {reduced}: {subscripts}", b.current.lines, results
    )


op_cases.check([[case(element) for element in ["f32", "f32", "f16", "f64", "i8", "i32"] * 2]])
