# RUN: %python %s
"""Each real function is within one ULP of the exact value, for which long double stands, and has
the same bits on each instruction set."""

import ctypes
import ctypes.util
import os

import numpy as np

from support.op_cases import op, outcomes
from support.tensors import Tensor


class LongDouble(ctypes.c_longdouble):
    """ctypes would round a result of the base class to a Python float."""


def from_libm(name):
    function = getattr(ctypes.CDLL(ctypes.util.find_library("m")), name)
    function.argtypes, function.restype = [ctypes.c_longdouble], LongDouble
    return lambda xs: np.frombuffer(b"".join(bytes(function(float(x))) for x in xs), np.longdouble)


NAMES = "cbrt cos cosh exp exp2 expm1 log log10 log1p log2 sin sinh tan tanh".split()
EXACT = {
    **{name: getattr(np, name) for name in NAMES},
    **{f"a{name}": getattr(np, f"arc{name}") for name in "cos cosh sin sinh tan tanh tan2".split()},
    **{"erf": from_libm("erfl"), "erfc": from_libm("erfcl"), "powf": np.power, "fpowi": np.power},
}
EXACT["remf"] = np.fmod
PART = 500
COUNT = 8 * PART + 3
RANDOM = np.random.default_rng(0)


def drawn(element):
    """Ordinary numbers, any bits, and those where a function overflows or changes method."""
    limits = np.finfo({"f16": np.float16, "f32": np.float32, "f64": np.float64}[element])
    largest, least = float(limits.max), float(limits.smallest_subnormal)
    special = [0, 0.5, 1, 2, 3, least, float(limits.tiny), largest, np.inf, np.nan]

    def uniform(limit=1, count=PART):
        return RANDOM.uniform(0, limit, count)

    def small():
        return (uniform() - 0.5) * 2.0 ** RANDOM.integers(-60, 2, PART)

    parts = [
        *(uniform(), uniform(4), uniform(30, PART + 3), small(), 1 + small()),
        np.frombuffer(RANDOM.bytes(PART * limits.bits // 8), limits.dtype),
        np.log(largest) + small(),
        RANDOM.choice(special, PART),
    ]
    return RANDOM.permutation(np.concatenate(parts)) * RANDOM.choice([-1, 1], COUNT)


def operands_of(name, element):
    if name == "fpowi":
        exponents = RANDOM.integers(-(2**62), 2**62, COUNT) >> RANDOM.integers(0, 64, COUNT)
        exponents[::2] = RANDOM.integers(-300, 300, COUNT)[::2]
        return [Tensor.of(element, drawn(element)), Tensor.of("i64", exponents)]
    count = 1 + (name in ("atan2", "powf", "remf"))
    return [Tensor.of(element, drawn(element)) for _ in range(count)]


def case(name, operands):
    specs = [f'{COUNT}x{x.element} = "0x{x.data.hex()}"' for x in operands]
    dialect = "arith" if name == "remf" else "math"
    return op(f"{dialect}.{name}", specs, f"{COUNT}x{operands[0].element}")


def results_under(isa, cases):
    os.environ["PRERUN_ISA"] = isa
    return [result.numbers for (result,) in outcomes(cases)]


def same(a, b):
    return (np.isnan(a) & np.isnan(b)) | ((a == b) & (np.signbit(a) == np.signbit(b)))


np.seterr(all="ignore")
rows = [(name, operands_of(name, element)) for name in EXACT for element in ("f16", "f32", "f64")]
cases = [case(*row) for row in rows]
by_isa = [results_under(isa, cases) for isa in ("baseline", "avx2", "avx512")]
for (name, operands), result, *others in zip(rows, *by_isa):
    assert all(same(result, other).all() for other in others), (name, result.dtype)
    exact = EXACT[name](*(x.numbers.astype(np.longdouble) for x in operands))
    nearest = exact.astype(result.dtype)
    ulp = np.spacing(
        np.minimum(abs(nearest), np.finfo(result.dtype).max * 0.75).astype(result.dtype)
    )
    is_near = (abs(result - exact) <= ulp) & (np.signbit(result) == np.signbit(nearest))
    is_right = same(result, nearest) | (is_near & (exact != 0) & (name != "remf"))
    assert is_right.all(), (name, [x.numbers[~is_right] for x in operands], result[~is_right])
