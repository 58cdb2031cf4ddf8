# RUN: %python %s
"""A complex function is within one ULP of its larger part, with long double as the exact value.
It stays where upstream's formula gives something else."""

import os
from math import inf, nan, pi

import numpy as np

from support import mlir_21
from support.op_cases import expect, op, outcomes, written
from support.tensors import Tensor

EXACT = {
    **{name: getattr(np, name) for name in "abs cos exp log sin sqrt tan tanh".split()},
    "atan2": lambda y, x: -1j * np.log((x + 1j * y) / np.sqrt(x * x + y * y)),
    "expm1": lambda z: 2 * np.exp(z / 2) * np.sinh(z / 2),
    "log1p": lambda z: np.log(1 + z),
    "pow": np.power,
    "powi": lambda z: 1 / (z * z * z),
    "rsqrt": lambda z: 1 / np.sqrt(z),
    "sign": lambda z: z / abs(z),
}
FAULTY = "faulty-conversion"
RANDOM = np.random.default_rng(0)


def call(name, *numbers, part="f32"):
    type = f"complex<{part}>"
    tensors = [Tensor.of(part, [z.real, z.imag]) for z in map(complex, numbers)]
    operands = [f"{type} = ({each.literal()[1:-1]})" for each in tensors]
    operands += ["i32 = -3"] * (name == "powi")
    return op(f"complex.{name}", operands, part if name == "abs" else type)


def ordinary():
    for name in EXACT:
        for part in ["f32", "f64"] * 8 * (not mlir_21.lacks(f"complex.{name}")):
            count = 2 if name in ("atan2", "pow") else 1
            parts = RANDOM.uniform(-3, 3, (count, 2)) * RANDOM.choice([1, 0.1])
            yield name, part, [complex(*each) for each in parts.astype(np.float32)]
    # The last is the f64 that is nearest to a multiple of pi/2.
    for angle in 3e9, -1e22, 1.7e308, 6381956970095103 * 2.0**797:
        yield "exp", "f64", [complex(0.5, angle)]


ORDINARY = [*ordinary()]
BATCHES = [[call(name, *numbers, part=part) for name, part, numbers in ORDINARY]]


def check_accuracy():
    for (name, part, numbers), outcome in zip(ORDINARY, outcomes(BATCHES[0])):
        assert not isinstance(outcome, str), (name, numbers, outcome)
        exact = EXACT[name](*map(np.clongdouble, numbers))
        got = outcome[0].numbers.ravel()
        wanted = np.array([exact.real, exact.imag])[: len(got)]
        ulp = np.spacing(abs(wanted).max().astype(got.dtype))
        assert abs(got - wanted).max() <= ulp, (name, part, numbers)


def check_instruction_sets():
    results = []
    for os.environ["PRERUN_ISA"] in "baseline", "avx2", "avx512":
        results.append([result.data for (result,) in outcomes(BATCHES[0])])
    assert results[0] == results[1] == results[2]


def edges():
    single_pi = float(np.float32(pi))
    # The sign of a zero picks the side of a branch cut.
    yield call("sqrt", complex(-4, 0.0)), [0.0, 2.0]
    yield call("sqrt", complex(-4, -0.0)), [0.0, -2.0]
    yield call("log", complex(-1, 0.0)), [0.0, single_pi]
    yield call("log", complex(-1, -0.0)), [0.0, -single_pi]
    yield call("log", 0), [-inf, 0.0]
    yield call("exp", complex(-inf, 0)), [0.0, 0.0]
    yield call("exp", complex(nan, 1)), [nan, nan]
    yield call("abs", complex(3 * 2.0**100, 4 * 2.0**100)), 5 * 2.0**100
    yield call("sign", 0), [0.0, 0.0]
    yield call("pow", 0, 0), [1.0, 0.0]
    yield call("div", 2.0**100 * (1 + 1j), 2.0**100 * (1 + 1j)), [1.0, 0.0]
    yield call("mul", 2.0**100, 2.0**100), [inf, 0.0]
    # A step of the formula overflows, although the result does not.
    yield call("mul", 2.0**100 * (1 + 1j), 2.0**100 * (1 + 1j)), FAULTY
    yield call("cos", 89j), FAULTY
    yield call("exp", 89 + 1j), FAULTY
    yield call("log", 3e38 + 3e38j), FAULTY
    yield call("sign", 3e38 + 3e38j), FAULTY
    # The formula cancels.
    yield call("sin", 1e-9j), FAULTY
    yield call("log1p", -1 + 1e-6j), FAULTY
    yield written(
        "f16, f16",
        """%z = complex.constant [-3.0 : f16, 4.0 : f16] : complex<f16>
           %root = complex.sqrt %z : complex<f16>
           %re = complex.re %root : complex<f16>
           %im = complex.im %root : complex<f16>
           %r:2 = scf.execute_region -> (f16, f16) { scf.yield %re, %im : f16, f16 }""",
    ), [1.0, 2.0]
    for last, result in ("0.0", [5.0, 13.0, 1.0]), ("0x7FC00000", [5.0, 13.0, nan]):
        yield written(
            "3xf32",
            f"""%z = arith.constant dense<[(3.0, 4.0), (-5.0, 12.0), (1.0, {last})]>
                  : tensor<3xcomplex<f32>>
                %e = tensor.empty() : tensor<3xf32>
                %r = linalg.map {{ complex.abs }} ins(%z : tensor<3xcomplex<f32>>)
                  outs(%e : tensor<3xf32>)""",
        ), result


if __name__ == "__main__":
    check_accuracy()
    check_instruction_sets()
    expect(edges())
