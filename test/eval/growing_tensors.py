# RUN: %python %s
"""A tensor that grows in place never changes another that shares its memory."""

import sys

import numpy as np

from support import op_cases
from support.builder import Builder
from support.tensors import Tensor

RANDOM = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 0)


def fresh(b, shape):
    data = Tensor.of("i32", RANDOM.integers(0, 999, shape))
    return b.constant(data.type, data)


def window(x, shape):
    offsets = [int(RANDOM.integers(whole - part + 1)) for whole, part in zip(x.shape, shape)]
    return f"{offsets} {list(shape)} [1, 1]"


def sliced(b, x, shape):
    type = x.type_with(*shape)
    return b.emit(f"tensor.extract_slice {x}{window(x, shape)} : {x.type} to {type}", type)


def part_for(b, x, shape):
    """It may read the memory that it goes into."""
    return sliced(b, x, shape) if RANDOM.random() < 0.5 else fresh(b, shape)


def grown(b, x, axis):
    part, whole = list(x.shape), list(x.shape)
    part[axis] = int(RANDOM.integers(1, 3))
    whole[axis] += part[axis]
    u, v = [x, part_for(b, x, part)][:: 1 if RANDOM.random() < 0.7 else -1]
    type = x.type_with(*whole)
    return b.emit(f"tensor.concat dim({axis}) {u}, {v} : ({u.type}, {v.type}) -> {type}", type)


def overwritten(b, x):
    part = part_for(b, x, [2, 3])
    place = window(x, part.shape)
    return b.emit(f"tensor.insert_slice {part} into {x}{place} : {part.type} into {x.type}", x.type)


def scattered(b, x):
    """Replaces one row."""
    whole, row = (
        b.expand(y, [[0, 1], [2]], [1, *y.shape]) for y in (x, part_for(b, x, [1, x.shape[1]]))
    )
    place = b.exactly(x.type_with(1, 1), int(RANDOM.integers(x.shape[0])))
    result = b.op("tosa.scatter", whole, place, row, to=whole.type)
    return b.emit(
        f"tensor.collapse_shape {result} [[0, 1], [2]] : {result.type} into {x.type}", x.type
    )


def case(axes):
    """Most steps go on from the last value, and the others branch off an earlier one."""
    b = Builder()
    values, results = [b.op("arith.muli", *[fresh(b, [20, 20])] * 2)], []
    for _ in range(24):
        x, kind = values[-1 if RANDOM.random() < 0.75 else -min(len(values), 3)], RANDOM.random()
        if kind < 0.3:
            x = scattered(b, x) if kind < 0.15 else overwritten(b, x)
        else:
            x = grown(b, x, int(RANDOM.choice(axes)))
        values.append(x)
        if RANDOM.random() < 0.3:
            results.append(b.op("arith.addi", x, x) if RANDOM.random() < 0.5 else x)
    return op_cases.Case(f"growth along {axes}", b.current.lines, [*results, values[-1]])


op_cases.check([[case(axes) for axes in ([0], [1], [0, 1])]])
