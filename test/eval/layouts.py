# RUN: %python %s
"""Copies and gathers of many shapes, against NumPy: short rows, small planes and odd extents each
take another path."""

import os

import numpy as np

from support.builder import Builder, parse_type, tensor
from support.op_cases import Case, outcomes

RANDOM = np.random.default_rng(0)
EXTENTS = [1, 2, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 33, 70, 130]
INDEX = parse_type("index")


def drawn(*shape, size=None):
    dtype = np.dtype(f"i{size or RANDOM.choice([1, 2, 4, 8])}")
    return np.frombuffer(RANDOM.bytes(int(np.prod(shape)) * dtype.itemsize), dtype).reshape(shape)


def any_shape():
    while True:
        shape = RANDOM.choice(EXTENTS, RANDOM.integers(2, 6))
        if 300 < shape.prod() < 6000:
            return shape.tolist()


def type_like(x):
    return tensor(f"i{8 * x.itemsize}", *x.shape)


def constant(b, x):
    return b.emit(f'arith.constant dense<"0x{x.tobytes().hex()}"> : {type_like(x)}', type_like(x))


def transpose(b):
    x = drawn(*any_shape())
    order = RANDOM.permutation(x.ndim).tolist()
    return b.transpose(constant(b, x), order), x.transpose(order)


def filter_transpose(b):
    """Between the layouts of a convolution's filter, whose window is too short for a vector."""
    x = drawn(*RANDOM.choice([5, 12, 17, 20], 2), 3, RANDOM.choice([2, 3]))
    order = [2, 3, 1, 0]
    if RANDOM.random() < 0.5:
        x, order = np.ascontiguousarray(x.transpose(order)), [3, 2, 0, 1]
    return b.transpose(constant(b, x), order), x.transpose(order)


def view(b):
    """Each axis is kept, cut, stepped over, reversed or repeated."""
    x = drawn(*any_shape())
    expected, subscripts = x, []
    for axis, n in enumerate(x.shape):
        start, step, count = [
            (0, 1, n),
            (n > 1, 1, max(n - 1, 1)),
            (0, 2, (n + 1) // 2),
            (n - 1, -1, n),
            (n - 1, 0, n),
        ][RANDOM.integers(5)]
        expected = expected.take(start + step * np.arange(count), axis)
        subscripts.append((int(start), step))

    def body(_):
        at = [
            b.op("index.add", b.op("index.mul", b.loop_index(axis), b.index(step)), b.index(start))
            for axis, (start, step) in enumerate(subscripts)
        ]
        return b.extract(source, *at)

    source = constant(b, x)
    return b.generic([], b.empty(type_like(expected)), [range(x.ndim)], body), expected


def concatenation(b):
    x = drawn(*any_shape())
    y = drawn(*x.shape[:-1], RANDOM.choice(EXTENTS[:8]), size=x.itemsize)
    return b.concat(x.ndim - 1, constant(b, x), constant(b, y)), np.concatenate([x, y], -1)


def gather(b):
    """The indices vary along some of the axes."""
    x = drawn(*any_shape())
    axis = int(RANDOM.integers(x.ndim))
    varying = [d for d in range(x.ndim) if d == axis or RANDOM.random() < 0.3]
    shape = [n if d in varying else 1 for d, n in enumerate(x.shape)]
    indices = RANDOM.integers(0, x.shape[axis], shape).astype(f"i{RANDOM.choice([2, 4, 8])}")

    def body(index, _):
        at = [b.loop_index(d) for d in range(x.ndim)]
        at[axis] = b.op("arith.index_cast", index, to=INDEX)
        return b.extract(source, *at)

    source, keys = constant(b, x), constant(b, indices.reshape([shape[d] for d in varying]))
    result = b.generic([keys], b.empty(type_like(x)), [varying, range(x.ndim)], body)
    return result, np.take_along_axis(x, np.broadcast_to(indices, x.shape), axis)


def positions(b):
    shape = any_shape()

    def body(_):
        product = b.op("index.mul", b.loop_index(0), b.loop_index(len(shape) - 1))
        total = b.op("index.add", product, b.op("index.mul", b.loop_index(1), b.index(-7)))
        return b.op("arith.index_cast", total, to=parse_type("i64"))

    at = np.indices(shape)
    result = b.generic([], b.empty(tensor("i64", *shape)), [range(len(shape))], body)
    return result, at[0] * at[-1] - 7 * at[1]


def code_book(b, highest=12):
    """Enough narrow indices for a table, most of whose keys are outside the book."""
    book, codes = drawn(16, size=4), RANDOM.integers(-3, 12, 20_000).astype(np.int8)
    codes[-5] = highest

    def body(code, _):
        at = b.op("index.add", b.op("arith.index_cast", code, to=INDEX), b.index(3))
        return b.extract(source, at)

    source = constant(b, book)
    result = b.generic([constant(b, codes)], b.empty(tensor("i32", 20_000)), [[0], [0]], body)
    return result, book[codes + 3] if highest < 13 else "out-of-range"


def row(build):
    b = Builder()
    result, expected = build(b)
    return Case(f"{build.__name__} to {result.type}", b.current.lines, [result]), expected


BUILDERS = [transpose, view, gather] * 50 + [filter_transpose, concatenation, positions] * 25
rows = [*map(row, [*BUILDERS, code_book, lambda b: code_book(b, highest=13)])]
for os.environ["PRERUN_ISA"] in "baseline", "avx512":
    for (case, expected), outcome in zip(rows, outcomes([case for case, _ in rows])):
        if isinstance(expected, str):
            assert outcome == expected, (case.label, outcome)
        else:
            assert np.array_equal(outcome[0].numbers, expected), case.label
