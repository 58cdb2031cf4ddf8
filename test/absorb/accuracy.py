# Seeded products with arithmetic after them, in each float type, on the numbers that make moving
# that arithmetic dangerous. The answers before and after are both compared with wider arithmetic.
# Given numbers, it runs that seed with that many cases of each kind.
# RUN: %python %s

import operator
import sys
from dataclasses import dataclass

import numpy as np

from support.builder import Builder, tensor
from support.generic_form import Module
from support.oracle import Call, run_calls
from support.tensors import Tensor
from support.tools import prerun_opt

SEED, COUNT = map(int, sys.argv[1:]) if len(sys.argv) > 1 else (0, 4)
random = np.random.default_rng(SEED)
ROWS, CHANNELS = 48, 4
# Per type: its digits, and its largest power of two.
TYPES = {"f16": (11, 15), "bf16": (8, 127), "f32": (24, 127), "f64": (53, 1023)}
LINKS = {"addf": operator.add, "subf": operator.sub, "mulf": operator.mul, "divf": operator.truediv}


def pick(*choices):
    return choices[random.integers(len(choices))]


def vector(low, high):
    return random.uniform(low, high, CHANNELS)


@dataclass
class Case:
    x: np.ndarray
    w: np.ndarray
    links: list
    bias: np.ndarray | float = 0.0
    # An op on the result that its last bit can change.
    consumer: str = ""


def ordinary(digits, top):
    depth = pick(9, 16, 48)
    links = [("subf", vector(-1, 1)), ("divf", vector(1, 2)), ("mulf", vector(0.5, 1))]
    links += [("addf", vector(0.5, 1))]
    x, w = random.normal(0, 1, (ROWS, depth)), random.uniform(0.1, 0.5, (depth, CHANNELS))
    return Case(x, w * random.choice([-1, 1], w.shape), links, pick(0.0, vector(-1, 1)))


def exact_numbers(digits, top):
    case = ordinary(digits, top)
    case.links = [(op, 2.0 ** -random.integers(0, 2, CHANNELS)) for op, _ in case.links]
    case.links[1] = "divf", -1
    return case


def large_mean(digits, top):
    case, mean = ordinary(digits, top), 2.0 ** random.uniform(2, min(digits, top - 4))
    case.x += mean
    case.w = pick(case.w, np.eye(*case.w.shape))
    case.links[0] = "subf", mean * case.w.sum(0)
    return case


def large_bias(digits, top):
    case = ordinary(digits, top)
    case.x = np.abs(case.x) / 2.0 ** random.uniform(0, 8)
    case.w = np.abs(case.w)
    case.links = case.links[pick(1, 3) :] + [("addf", vector(1, 2) * 2.0 ** random.uniform(0, 12))]
    return case


def one_hot(digits, top):
    """The sums are exact, and lie near the mean."""
    case, mean = ordinary(digits, top), pick(2, 12)
    case.x = np.eye(len(case.w))[random.integers(len(case.w), size=ROWS)]
    case.w, case.links[0] = case.w + mean, ("subf", mean)
    return case


def tiny_scale(digits, top):
    case, scale = ordinary(digits, top), 2.0 ** -(top * random.uniform(0.1, 1))
    case.x /= pick(1, 64, 1024)
    scale = pick(vector(1, 2) * scale, 2.0 ** np.ceil(np.log2(scale)))
    case.links = case.links[: pick(0, 1)] + [("mulf", scale)]
    return case


def whole_numbers(digits, top):
    depth = pick(1, 4, 16)
    x, w = random.integers(-3, 4, (ROWS, depth)), random.integers(-2, 3, (depth, CHANNELS))
    w = pick(w, random.uniform(-1, 1, w.shape))
    return Case(x, w, [("subf", pick(0, 1, 5)), ("divf", pick(3, 41, 0.7, 8))])


def near_overflow(digits, top):
    """Pairs of products that nearly cancel, each of which would overflow if it were scaled."""
    size, scale, depth, low = 2.0 ** (top - 3), pick(0.5, 0.7, 32, 34), pick(2, 8), pick(0.99, 0.7)
    in_weights = top > 15 or pick(True, False)
    x = random.uniform(low, low + 0.01, (ROWS, depth)) * (2 if in_weights else size)
    w = random.uniform(low, low + 0.01, (depth, CHANNELS)) * (size if in_weights else 2)
    w[1::2] *= -1
    return Case(x, w, [("mulf", scale)])


def with_a_consumer(digits, top):
    """The product meets the first term exactly, or misses it by a multiple of the second."""
    divisors = random.integers(3, 20, CHANNELS)
    x = 1 + random.integers(0, 3, (ROWS, CHANNELS)) * divisors
    consumer = pick("math.floor", "math.ceil", "math.trunc", "math.sqrt", "math.log")
    return Case(x, np.eye(CHANNELS), [("subf", 1), ("divf", divisors)], consumer=consumer)


def lost_addend(digits, top):
    """The product is -1 or 0, and reaches that through a larger partial sum."""
    first = pick(0, 1)
    small = 2.0 ** -(digits + random.uniform(0, 2)) if first else pick(1e-4, 1e-5)
    x = np.tile([3000, -3000] if not first else [3, -4], (ROWS, 1))
    return Case(
        x, np.ones((2, CHANNELS)), [("addf", first), ("addf", small), ("mulf", pick(0.5, 0.75))]
    )


def rounding_by_adding(digits, top):
    case, large = ordinary(digits, top), 1.5 * 2.0 ** (digits - pick(1, 3))
    case.links = [("addf", large), ("subf", large), ("mulf", 0.75)]
    return case


KINDS = [
    ordinary,
    exact_numbers,
    large_mean,
    large_bias,
    one_hot,
    tiny_scale,
    whole_numbers,
    near_overflow,
]
MUST_KEEP_BITS = [with_a_consumer, lost_addend, rounding_by_adding]


def rounded(element, numbers, shape):
    return Tensor.of(element, np.broadcast_to(np.array(numbers, np.float64), shape))


def spell(name, element, case):
    b = Builder()

    def constant(numbers, shape):
        data = rounded(element, numbers, shape)
        return b.constant(data.type, data)

    def spread(numbers):
        return b.broadcast(constant(numbers, (CHANNELS,)), empty, [0])

    with b.region([tensor(element, *case.x.shape)]) as body:
        w, empty = constant(case.w, case.w.shape), b.empty(tensor(element, ROWS, CHANNELS))
        y = b.linalg("matmul", [*body.arguments, w], spread(case.bias))
        for op, term in case.links:
            y = b.op(f"arith.{op}", y, spread(term))
        if case.consumer:
            y = b.op(case.consumer, y)
    return body.function(name, [y])


def compute_wide(element, case):
    """The answers, and the sum of the magnitudes of all that goes into each."""

    def wide(numbers, shape=(CHANNELS,)):
        return rounded(element, numbers, shape).numbers.astype(np.longdouble)

    x, w = wide(case.x, case.x.shape), wide(case.w, case.w.shape)
    y, size = x @ w + wide(case.bias), abs(x) @ abs(w) + abs(wide(case.bias))
    for op, term in case.links:
        y = LINKS[op](y, wide(term))
        size = LINKS["addf" if op == "subf" else op](size, abs(wide(term)))
    return y, size


def fault(kind, element, case, before, after):
    if kind in MUST_KEEP_BITS:
        return None if np.array_equal(before.bits, after.bits) else "the bits changed"
    exact, size = compute_wide(element, case)
    assert np.isfinite(before.numbers).all(), "the case itself overflows"
    if not np.isfinite(after.numbers).all():
        return "it overflows"
    old, new = (abs(value.numbers.astype(np.longdouble) - exact) for value in (before, after))
    digits, _ = TYPES[element]
    if digits < 24:
        ratio = np.sqrt((new**2).mean() / max((old**2).mean(), 1e-300))
        return f"the error grew {ratio:.2f} times" if ratio > 2 else None
    roundings = len(case.w) + len(case.links) + 1
    is_close = new <= np.maximum(old, size * roundings * 2.0**-digits)
    return None if is_close.all() else "the error passes that of reordering the sum"


def check(element):
    cases = {
        f"{kind.__name__}_{n}": (kind, kind(*TYPES[element]))
        for kind in KINDS + MUST_KEEP_BITS
        for n in range(COUNT)
    }
    sources = {name: spell(name, element, case) for name, (_, case) in cases.items()}
    text = "".join(sources.values())
    result = prerun_opt(text, "--prerun")
    assert prerun_opt(result, "--prerun") == result, f"a second run changes the {element} module"
    original, changed = Module.parse(text), Module.parse(result)
    calls = [Call(name, [rounded(element, c.x, c.x.shape)]) for name, (_, c) in cases.items()]
    faults = []
    for name, (before,), (after,) in zip(
        cases, *(run_calls(m, calls) for m in (original, changed))
    ):
        kind, case = cases[name]
        must_go = kind is exact_numbers or (kind is ordinary and element in ("f32", "f64"))
        if must_go and "arith.divf" in {op.name for op in changed.functions[name].walk()}:
            faults.append(f"{element}: nothing is absorbed in\n{sources[name]}")
        if how := fault(kind, element, case, before, after):
            faults.append(f"{element}: {how} in\n{sources[name]}")
    return faults


if faults := [fault for element in TYPES for fault in check(element)]:
    sys.exit("\n".join(faults))
