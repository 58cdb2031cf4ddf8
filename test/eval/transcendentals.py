# RUN: %python %s
"""Each real function is within one ULP of the exact value, for which long double stands."""

import ctypes
import ctypes.util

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
COUNT = 4000
RANDOM = np.random.default_rng(0)


def operands_of(name, element):
    def drawn():
        return RANDOM.uniform(-1, 1, COUNT) * 2.0 ** RANDOM.integers(-2, 3, COUNT)

    if name == "fpowi":
        exponents = Tensor.of("i32", 150 * drawn())
        return [Tensor.of(element, 1 + drawn() / 50), exponents]
    return [Tensor.of(element, drawn()) for _ in range(1 + (name in ("atan2", "powf")))]


def spec(tensor):
    return f'{COUNT}x{tensor.element} = "0x{tensor.data.hex()}"'


rows = [(name, operands_of(name, element)) for name in EXACT for element in ("f16", "f32", "f64")]
cases = [op(f"math.{name}", [*map(spec, xs)], f"{COUNT}x{xs[0].element}") for name, xs in rows]
for (name, operands), (result,) in zip(rows, outcomes(cases)):
    with np.errstate(all="ignore"):
        exact = EXACT[name](*(x.numbers.astype(np.longdouble) for x in operands))
        nearest = exact.astype(result.numbers.dtype)
        ulps = abs(result.numbers - exact) / np.spacing(abs(nearest))
    finite = np.isfinite(nearest)
    assert np.array_equal(result.numbers[~finite], nearest[~finite], equal_nan=True), name
    assert ulps[finite].max() <= 1, (name, result.element.name, ulps[finite].max())
