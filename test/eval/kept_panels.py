# RUN: %python %s
"""A shallow product keeps its right-hand factors from tile to tile. Its sums are still those that
NumPy gets a term at a time."""

import os

import numpy as np

from support.builder import Builder, tensor
from support.op_cases import Case, outcomes

RANDOM = np.random.default_rng(0)
NAMES = {"float16": "f16", "float32": "f32", "float64": "f64", "int8": "i8", "int32": "i32"}


def constant(b, x, is_transposed=False):
    stored = np.ascontiguousarray(x.T if is_transposed else x)
    type = tensor(NAMES[x.dtype.name], *stored.shape)
    value = b.emit(f'arith.constant dense<"0x{stored.tobytes().hex()}"> : {type}', type)
    return b.transpose(value, [1, 0]) if is_transposed else value


def merge(left, right, sums, transposed=""):
    """W + left right. `transposed` has a letter for each operand that is stored that way."""
    b, total = Builder(), np.zeros((len(left), right.shape[1]), sums)
    weight = (RANDOM.normal(size=total.shape) * 9).astype(sums)
    for k in range(len(right)):
        total += left[:, k, None].astype(sums) * right[k].astype(sums)
    w, x, y = (constant(b, each, n in transposed) for n, each in zip("wlr", (weight, left, right)))
    product = b.linalg("matmul", [x, y], b.exactly(w.type, 0))
    result = b.op("arith.addf" if w.type.element.is_float else "arith.addi", w, product)
    label = f"{left.dtype} {left.shape} {right.shape} {transposed}"
    return Case(label, b.current.lines, [result]), weight + total


def two_products():
    """They share the memory of one panel."""
    b, pairs = Builder(), [factors(70, 9, 300, "i4") for _ in range(2)]
    zeros = b.exactly(tensor("i32", 70, 300), 0)
    products = [b.linalg("matmul", [constant(b, x) for x in pair], zeros) for pair in pairs]
    result = b.op("arith.subi", *products)
    return Case("two", b.current.lines, [result]), np.subtract(*(x @ y for x, y in pairs))


def factors(rows, depth, columns, dtype):
    scale = 40 if np.dtype(dtype).kind == "i" else 1
    return [
        (RANDOM.normal(size=s) * scale).astype(dtype) for s in ((rows, depth), (depth, columns))
    ]


def merges():
    # Several columns of tiles, and a last tile of a few rows.
    for shape, transposed in ((75, 5, 1100), "w"), ((100, 128, 300), "r"), ((67, 33, 70), "l"):
        for source, sums in ("f4", "f4"), ("f2", "f4"), ("f2", "f2"), ("i1", "i4"), ("f8", "f8"):
            yield merge(*factors(*shape, source), sums, transposed * (source != "f2"))
    # Some tiles allow a faster kernel, for which the factors are packed in another way.
    left, right = factors(130, 8, 270, "i4")
    left[30:60] <<= 14
    yield merge(left, right, "i4")
    left, right = factors(130, 8, 270, "f2")
    left[30:60] *= 900
    yield merge(left, right, "f2")


rows = [*merges(), two_products()]
for os.environ["PRERUN_ISA"] in "baseline", "avx2", "avx512":
    for (case, expected), outcome in zip(rows, outcomes([case for case, _ in rows])):
        assert outcome[0].data == expected.tobytes(), case.label
