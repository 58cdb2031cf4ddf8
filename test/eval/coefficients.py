# RUN: %python %s | diff %S/../../passes/eval/kernels/coefficients.h -
"""Prints the kernels' coefficients. Each polynomial is a Taylor series that is shortened by
Chebyshev economisation, in exact arithmetic, so it owes nothing to a math library."""

import functools
import textwrap
from fractions import Fraction
from math import comb, factorial


def arctangent_of_inverse(n, one):
    return sum((-1) ** k * (one // n ** (2 * k + 1)) // (2 * k + 1) for k in range(400))


ONE = 1 << 1500
PI = Fraction(16 * arctangent_of_inverse(5, ONE) - 4 * arctangent_of_inverse(239, ONE), ONE)


def economised(term, low, high, degree):
    """Takes from the series the multiple of a Chebyshev polynomial that cancels its last term."""
    low, high = Fraction(low), Fraction(high)
    series = [Fraction(term(k)) for k in range(4 * degree + 8)]
    shift, scale = (low + high) / (low - high), 2 / (high - low)
    chebyshev = [[1], [shift, scale]]
    while len(chebyshev) < len(series):
        before, last = chebyshev[-2:]
        columns = zip([*last, 0], [0, *last], [*before, 0, 0])
        chebyshev.append([2 * (shift * a + scale * b) - c for a, b, c in columns])
    while len(series) > degree + 1:
        cancelling = chebyshev[len(series) - 1]
        factor = series[-1] / cancelling[-1]
        series = [a - factor * b for a, b in zip(series[:-1], cancelling)]
    return series


def exponential(first):
    return lambda k: Fraction(1, factorial(k + first))


def area_tangent(first):
    return lambda k: Fraction(2, 2 * (k + first) + 1)


def logarithm(k):
    return Fraction(-((-1) ** k), k + 2)


@functools.cache
def hyperbolic_tangent(k):
    """The coefficient of x^(2k + 3), since the derivative is 1 - tanh^2."""
    earlier = [1, *map(hyperbolic_tangent, range(k))]
    return Fraction(-sum(a * b for a, b in zip(earlier, reversed(earlier))), 2 * k + 3)


def arctangent(k):
    return Fraction(-((-1) ** k), 2 * k + 3)


def arcsine(k):
    return Fraction(comb(2 * k, k), 4**k * (2 * k + 1))


def sine(k):
    return Fraction((-1) ** k, factorial(2 * k + 1))


def error_function(k):
    return Fraction((-1) ** k, factorial(k) * (2 * k + 1))


EXP, LOG, ATAN = ("-0.3467", "0.3467"), (0, "0.02945"), (0, "0.1716")
POLYNOMIALS = [
    ("SINGLE_EXPM1", "(exp(x) - 1 - x) / x^2, in x", exponential(2), *EXP, 5),
    ("SINGLE_LOG1P", "(log(1 + x) - x) / x^2, in x", logarithm, "-0.25", "0.5", 9),
    ("SINGLE_TANH", "(tanh(x) - x) / x^3, in x^2", hyperbolic_tangent, 0, "0.5625", 5),
    ("SHORT_EXPM1", "(exp(x) - 1) / x, in x", exponential(1), *EXP, 6),
    ("LONG_EXPM1", "(exp(x) - 1 - x - x^2 / 2) / x^3, in x", exponential(3), *EXP, 9),
    ("SHORT_ATANH", "2 atanh(x) / x, in x^2", area_tangent(0), *LOG, 4),
    ("LONG_ATANH", "2 (atanh(x) - x) / x^3, in x^2", area_tangent(1), *LOG, 7),
    (
        "LONGEST_ATANH",
        "2 (atanh(x) - x - x^3 / 3 - x^5 / 5) / x^7, in x^2",
        area_tangent(3),
        *LOG,
        6,
    ),
    ("SHORT_ATAN", "(atan(x) - x) / x^3, in x^2", arctangent, *ATAN, 5),
    ("LONG_ATAN", "(atan(x) - x) / x^3, in x^2", arctangent, *ATAN, 11),
    ("SHORT_ASIN", "asin(x) / x, in x^2", arcsine, 0, "0.25", 7),
    ("SHORT_SIN", "sin(x) / x, in x^2", sine, 0, "2.47", 5),
    ("SHORT_ERF", "sqrt(pi) erf(x) / 2x, in x^2", error_function, 0, "15.4", 20),
]


def define(name, meaning, numbers):
    lines = textwrap.wrap(", ".join(numbers), 95, break_on_hyphens=False)
    print(f"/// {meaning}.\n#define {name}", *lines, sep=" \\\n  ", end="\n\n")


GUARD = "PRERUN_EVAL_KERNELS_COEFFICIENTS_H"
print("// Printed by test/eval/coefficients.py. A polynomial starts with its constant term.\n")
print(f"#ifndef {GUARD}\n#define {GUARD}\n\n// clang-format off\n")
for name, meaning, term, low, high, degree in POLYNOMIALS:
    numbers = [float(x).hex() for x in economised(term, low, high, degree)]
    define(name, f"{meaning} from {low} to {high}", numbers)
words = [f"{int(2 ** (64 * n) / (2 * PI)) % 2**64:#x}" for n in range(20)]
define("TURNS_PER_RADIAN", "1 / (2 pi) in words of 64 bits, from its whole part on", words)
print(f"// clang-format on\n\n#endif // {GUARD}")
