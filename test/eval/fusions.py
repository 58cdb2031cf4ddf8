# RUN: %python %s
"""Random bodies of cheap f32 ops and conversions, which run as fusions, against NumPy. Values are
read several times, and also by ops that no fusion has."""

import os
from functools import partial

import numpy as np

from support.builder import Builder, tensor
from support.compare import difference
from support.elements import ELEMENTS
from support.op_cases import Case, outcomes
from support.tensors import Tensor, Type


def extreme(sign, x, y):
    """The minimum for a sign of 1, in which -0 is below +0."""
    x, y = sign * x, sign * y
    return sign * np.where(x == y, np.where(np.signbit(x), x, y), np.minimum(x, y))


def extreme_number(sign, x, y):
    return np.where(np.isnan(x), y, np.where(np.isnan(y), x, extreme(sign, x, y)))


RANDOM = np.random.default_rng(0)
F32 = ELEMENTS["f32"]
# Rows that are shorter than a block, that fill blocks, that overlap, and that span axes.
SHAPES = [(1, 3, 100), (2, 3, 96), (1, 5, 128), (1, 2, 1100), (3, 2, 131), (5, 70, 2), (9, 9, 7)]
STORED = "f32 f32 bf16 f16 i8 i16 i32".split()
BINARY = dict(addf=np.add, subf=np.subtract, mulf=np.multiply, divf=np.divide)
BINARY |= dict(maximumf=partial(extreme, -1), minimumf=partial(extreme, 1))
BINARY |= dict(maxnumf=partial(extreme_number, -1), minnumf=partial(extreme_number, 1))
UNARY = {
    "arith.negf": np.negative,
    "math.absf": np.abs,
    "math.sqrt": np.sqrt,
    "math.floor": np.floor,
    "math.ceil": np.ceil,
    "math.trunc": np.trunc,
    "math.roundeven": np.rint,
}
# With NaNs whose payloads would round to an infinity or carry into the sign.
CORNERS = [0, 1 << 31, 1, 0x7F7FFFFF, 0x7F800000, 0x7F800001, 0x7FFFFFFF, 0xFFFFFFFF, 0x477FF000]


def narrowed(x, name):
    if name != "bf16":
        return Tensor.of(name, x)
    bits = x.view(np.uint32).astype(np.uint64)
    nearest = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    return Tensor(ELEMENTS[name], np.where(np.isnan(x), 0x7FC0, nearest).astype(np.uint16))


def drawn(name, shape):
    if ELEMENTS[name].is_integer:
        return Tensor.of(name, RANDOM.integers(-(1 << 31), 1 << 31, shape))
    x = RANDOM.normal(0, 9, shape).astype(np.float32)
    x.view(np.uint32).flat[RANDOM.integers(x.size, size=x.size // 50)] = RANDOM.choice(CORNERS)
    return narrowed(x, name)


def operand(b, shape):
    """It is whole, cut out of longer rows, or the same along some axes."""
    axes = [[0, 1, 2], [0, 1, 2], [0, 1], [0], [2], [1, 2]][RANDOM.integers(6)]
    extents = [shape[axis] for axis in axes]
    data = drawn(RANDOM.choice(STORED), [*extents[:-1], extents[-1] + RANDOM.choice([0, 3])])
    value = b.slice(b.constant(data.type, data), [0] * len(axes), extents)
    bits = data.bits[..., : extents[-1]]
    bits = bits.reshape([n if axis in axes else 1 for axis, n in enumerate(shape)])
    return value, axes, Tensor(data.element, np.broadcast_to(bits, shape))


def widened(b, value, data):
    if data.element.is_float:
        wide = value if data.element == F32 else b.op("arith.extf", value, to=F32)
        return wide, data.numbers.astype(np.float32)
    if RANDOM.random() < 0.5:
        return b.op("arith.uitofp", value, to=F32), data.bits.astype(np.float32)
    return b.op("arith.sitofp", value, to=F32), data.numbers.astype(np.float32)


def stored(b, value, x, name):
    if name == "f32":
        return value, Tensor.of(name, x)
    if ELEMENTS[name].is_float:
        return b.op("arith.truncf", value, to=ELEMENTS[name]), narrowed(x, name)
    for op, limit in ("arith.maxnumf", -99.5), ("arith.minnumf", 99.5):
        value = b.op(op, value, b.exactly(Type(F32), limit))
    x = np.fmin(np.fmax(x + 0, -99.5), 99.5) + 0.25
    value = b.op("arith.addf", value, b.exactly(Type(F32), 0.25))
    return b.op("arith.fptosi", value, to=ELEMENTS[name]), Tensor.of(name, x)


def step(b, known):
    """Mostly on the latest value, so that it is held."""
    pair = [known[-1 if RANDOM.random() < 0.7 else RANDOM.integers(len(known))]]
    pair.insert(RANDOM.integers(2), known[RANDOM.integers(len(known))])
    (u, x), (v, y) = pair
    kind = RANDOM.random()
    if kind < 0.55:
        name = RANDOM.choice([*BINARY])
        return b.op(f"arith.{name}", u, v), BINARY[name](x, y)
    if kind < 0.7:
        name = RANDOM.choice([*UNARY])
        return b.op(name, u), UNARY[name](x)
    if kind < 0.74:
        # A NaN's bits are free, so an integer is made only of numbers.
        is_number = b.op("arith.cmpf", u, u, to=ELEMENTS["i1"], attributes="predicate = 7")
        u = b.op("arith.negf", b.op("arith.select", is_number, u, known[0][0]))
        bits = Tensor(ELEMENTS["i32"], (-np.where(np.isnan(x), known[0][1], x)).view(np.uint32))
        return widened(b, b.op("arith.bitcast", u, to=bits.element), bits)
    if kind < 0.8:
        is_less = b.op("arith.cmpf", u, v, to=ELEMENTS["i1"], attributes="predicate = 4")
        return b.op("arith.select", is_less, v, u), np.where(x < y, y, x)
    return widened(b, *stored(b, u, x, RANDOM.choice(["bf16", "f16"] * 3 + ["i16", "i32"])))


def row(number):
    b, shape, name = Builder(), SHAPES[number % len(SHAPES)], RANDOM.choice(STORED)
    values, maps, data = zip(*(operand(b, shape) for _ in range(RANDOM.integers(1, 4))))
    expected = []

    def body(*elements):
        known = [widened(b, *pair) for pair in zip(elements, data)]
        for x in RANDOM.choice([0.0, -0.0, -3.5, np.inf]), 1.7:
            known.insert(0, (b.exactly(Type(F32), x), np.full(shape, x, np.float32)))
        for _ in range(RANDOM.choice([1, 3, 8, 20, 60])):
            known.append(step(b, known))
        result, bits = stored(b, *known[-1], name)
        expected.append(bits)
        return result

    result = b.generic(values, b.empty(tensor(name, *shape)), [*maps, range(3)], body)
    if number % 3:
        return Case(f"case {number}", b.current.lines, [result]), expected[0]
    # The result's rows then lie apart.
    bits = np.concatenate([expected[0].bits] * 2, 2)
    case = Case(f"case {number}", [], [b.concat(2, result, result)])
    case.lines = b.current.lines
    return case, Tensor(ELEMENTS[name], bits)


with np.errstate(all="ignore"):
    rows = [*map(row, range(140))]
for os.environ["PRERUN_ISA"] in "baseline", "avx2", "avx512":
    for (case, expected), outcome in zip(rows, outcomes([case for case, _ in rows])):
        assert not isinstance(outcome, str), (case.label, outcome)
        assert not (how := difference(expected, outcome[0])), (case.label, how)
