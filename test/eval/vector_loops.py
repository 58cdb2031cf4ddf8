# RUN: %python %s
"""Kernels that take a short cut on some values, and tables for narrow lanes, against plain Python
integers and NumPy."""

import os
import random

import numpy as np

from support.compare import difference
from support.elements import ELEMENTS
from support.op_cases import op, outcomes
from support.tensors import Tensor

RANDOM = random.Random(0)
COUNT = 301


def truncated(x, y):
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


def drawn(bits, is_signed):
    """Of every length, and often just beside a power of two."""
    length = RANDOM.randint(1, bits - is_signed)
    size = RANDOM.choice([RANDOM.getrandbits(length) | 1, (1 << length) - 1, 1 << length - 1])
    return size * RANDOM.choice([1, -1] if is_signed else [1])


def spec(numbers, element):
    return f'{len(numbers)}x{element} = "0x{numbers.tobytes().hex()}"'


def integers():
    for width, bits in (8, 8), (16, 16), (32, 32), (64, 50), (64, 53), (64, 64):
        for name, is_signed, function in [
            ("arith.divui", False, lambda x, y: x // y),
            ("arith.remui", False, lambda x, y: x % y),
            ("arith.ceildivui", False, lambda x, y: -(-x // y)),
            ("arith.divsi", True, truncated),
            ("arith.remsi", True, lambda x, y: x - y * truncated(x, y)),
            ("arith.floordivsi", True, lambda x, y: x // y),
            ("arith.ceildivsi", True, lambda x, y: -(-x // y)),
            ("math.ipowi", True, lambda x, y: pow(x, abs(y), 1 << width) * (y > 0 or abs(x) == 1)),
            ("math.ctlz", False, lambda x: width - x.bit_length()),
            ("math.cttz", False, lambda x: (x & -x).bit_length() - 1),
            ("math.ctpop", False, int.bit_count),
        ]:
            arity = 1 if name.startswith("math.c") else 2
            columns = [[drawn(bits, is_signed) for _ in range(COUNT)] for _ in range(arity)]
            *operands, expected = (
                np.array([x % (1 << width) for x in column], f"u{width // 8}")
                for column in [*columns, [*map(function, *columns)]]
            )
            yield op(name, [spec(x, f"i{width}") for x in operands], f"{COUNT}xi{width}"), expected


def casts():
    for letter, dtype in ("s", np.int64), ("u", np.uint64):
        numbers = np.array([drawn(64, letter == "s") for _ in range(COUNT)], dtype)
        for element, to in ("f32", np.float32), ("f64", np.float64):
            floats = numbers.astype(np.longdouble).astype(to)
            yield op(f"arith.{letter}itofp", [spec(numbers, "i64")], f"{COUNT}x{element}"), floats
            floats = floats * to(0.999)
            case = op(f"arith.fpto{letter}i", [spec(floats, element)], f"{COUNT}xi64")
            yield case, floats.astype(dtype)


def tables():
    halves = np.resize(np.arange(0x7C00, dtype=np.uint16), 8 << 16).view(np.float16)
    roots = np.sqrt(halves.astype(np.float32)).astype(np.float16)
    with np.errstate(divide="ignore"):
        yield op("math.rsqrt", [spec(halves, "f16")], f"{len(halves)}xf16"), 1 / roots
    codes = np.resize(np.arange(0x7C, dtype=np.uint8), 20_011)
    roots = np.sqrt((codes.astype(np.uint16) << 8).view(np.float16).astype(np.float32))
    bits = roots.astype(np.float16).view(np.uint16)
    nearest = ((bits + 0x7F + (bits >> 8 & 1)) >> 8).astype(np.uint8)
    yield op("math.sqrt", [spec(codes, "f8E5M2")], f"{len(codes)}xf8E5M2"), nearest


def overflows(element, values):
    """`values` are the finite ones, ascending. Past the last tie a number takes the next code, or
    saturates if there is none."""
    tie, last = np.float32(values[-1] + (values[-1] - values[-2]) / 2), len(values) - 1
    past = last + (element.specials != "none")
    below, above = np.nextafter(tie, np.array([0, np.inf], np.float32))
    pairs = [(below, last), (tie, past if last % 2 else last), (0, 0)]
    pairs += [(above, past), (np.finfo(np.float32).max, past)]
    if element.specials != "none":
        pairs = 20 * [*pairs, (np.inf, past)] + [(np.nan, element.encode(np.nan))]
    numbers, codes = (np.resize(column, COUNT) for column in zip(*pairs))
    case = op("arith.truncf", [spec(numbers.astype(np.float32), "f32")], f"{COUNT}x{element}")
    yield case, codes.astype(element.storage)


def narrow_floats():
    """Every tie and both of its neighbours. What rounds to zero keeps its sign if it can."""
    for element in ELEMENTS.values():
        if not element.is_float or element.size > 2 or element.specials == "powers of two":
            continue
        values = element.decode(np.arange(1 << element.width - 1, dtype=element.storage))
        values = values[np.isfinite(values)].astype(np.float64)
        codes = np.arange(len(values) - 1, dtype=element.storage)
        ties = ((values[:-1] + values[1:]) / 2).astype(np.float32)
        numbers = np.concatenate([np.nextafter(ties, -1), ties, np.nextafter(ties, np.inf)])
        nearest = np.concatenate([codes, codes + codes % 2, codes + 1])
        sign = np.array(1 << element.width - 1, element.storage)
        negated = nearest | sign * ((nearest > 0) | (element.specials != "nan for -0"))
        numbers, nearest = (
            np.resize(np.concatenate(both), max(COUNT, 2 * len(nearest)))
            for both in ([numbers, -numbers], [nearest, negated])
        )
        yield op("arith.truncf", [spec(numbers, "f32")], f"{len(numbers)}x{element}"), nearest
        yield from overflows(element, values)
        codes = np.arange(1 << element.width, dtype=element.storage)
        codes = np.concatenate([np.tile(codes[np.isfinite(element.decode(codes))], 5), codes])
        case = op("arith.extf", [spec(codes, element)], f"{len(codes)}xf32")
        yield case, element.decode(codes).astype(np.float32)


rows = [*integers(), *casts(), *tables(), *narrow_floats()]
for os.environ["PRERUN_ISA"] in "baseline", "avx2", "avx512":
    for (case, expected), outcome in zip(rows, outcomes([case for case, _ in rows])):
        expected = Tensor(outcome[0].element, expected.view(outcome[0].bits.dtype))
        assert not (how := difference(expected, outcome[0])), (case.label[:80], how)
