# RUN: %python %s
"""A batch norm in f32 after a product in half precision, on seeded inputs that include the ones
whose sums are exact or cancel. Where it is absorbed, the error is at most twice the original's."""

import itertools
import unittest
from dataclasses import dataclass

import numpy as np

from support.builder import Builder, tensor
from support.oracle import Call, run_calls
from support.rewrites import rewrite
from support.tensors import Tensor

ROWS, DEPTH, CHANNELS = 64, 16, 4
F32 = tensor("f32").element
INPUTS = "ordinary", "one_hot", "large_mean"
random = np.random.default_rng(0)


def rounded(element, numbers):
    return Tensor.of(element, numbers).numbers.astype(np.float64)


@dataclass
class Norm:
    half: str
    inputs: str
    # narrow, wide, or rounded: wide sums that are cast to half precision before the norm.
    sums: str
    # Where the norm and its casts lie: in a generic, in ops on tensors, or in TOSA.
    style: str = "generic"
    has_exact_scale: bool = False
    has_wide_result: bool = False
    channels: int = CHANNELS

    def __post_init__(self):
        count = self.channels
        x, w = random.normal(0, 1, (ROWS, DEPTH)), random.uniform(0.1, 0.5, (DEPTH, count))
        w, mean = w * random.choice([-1, 1], w.shape), random.uniform(-1, 1, count)
        if self.inputs == "one_hot":
            x, w, mean = np.eye(DEPTH)[random.integers(DEPTH, size=ROWS)], w + 12, mean + 12
        if self.inputs == "large_mean":
            x += 30
            mean = 30 * w.sum(0)
        scale = random.uniform(0.5, 1.5, count)
        if self.has_exact_scale:
            scale = random.choice([0.5, -1], count)
        self.x, self.w = rounded(self.half, x), rounded(self.half, w)
        self.terms = [rounded("f32", each) for each in (mean, scale, random.uniform(-1, 1, count))]

    def exact(self):
        mean, scale, shift = self.terms
        return (self.x @ self.w - mean) * scale + shift

    def spell(self, name):
        b = Builder()
        half, is_tosa = tensor(self.half).element, self.style == "tosa"
        sums = tensor(self.half if self.sums == "narrow" else "f32", ROWS, self.channels)
        result = F32 if self.has_wide_result else half

        def cast(y, to):
            op = "tosa.cast" if is_tosa else "arith.extf" if to == F32 else "arith.truncf"
            return y if y.type.element == to else b.op(op, y, to=to)

        def norm(y, *terms):
            y = cast(y, F32)
            for op, term in zip(("sub", "mul", "add"), terms):
                y = b.tosa_binary(op, y, term) if is_tosa else b.op(f"arith.{op}f", y, term)
            return cast(y, result)

        def generic(inputs, element, body):
            maps = [[0, 1], *[[1]] * (len(inputs) - 1), [0, 1]]
            return b.generic(inputs, b.empty(tensor(element, *sums.shape)), maps, body)

        with b.region([tensor(half, ROWS, DEPTH)]) as body:
            (x,) = body.arguments
            if is_tosa:
                w = b.exactly(tensor(half, 1, *self.w.shape), self.w, "tosa.const")
                y = b.tosa_product(
                    "matmul", [b.tosa_reshape(x, (1, *x.shape)), w], (1, *sums.shape)
                )
                terms = [
                    b.exactly(tensor(F32, 1, self.channels), t, "tosa.const") for t in self.terms
                ]
                y = norm(b.tosa_reshape(y, sums.shape), *terms)
            else:
                y = b.linalg(
                    "matmul", [x, b.exactly(tensor(half, *self.w.shape), self.w)], b.filled(sums, 0)
                )
                terms = [b.exactly(tensor(F32, self.channels), t) for t in self.terms]
            if self.style == "generic":
                if self.sums == "rounded":
                    y = generic([y], half, lambda y, _: cast(y, half))
                y = generic([y, *terms], result, lambda *scalars: norm(*scalars[:-1]))
            if self.style == "tensors":
                empty = b.empty(tensor(F32, *sums.shape))
                terms = [b.broadcast(term, empty, [0]) for term in terms]
                y = norm(cast(y, half) if self.sums == "rounded" else y, *terms)
        return body.function(name, [y])


def error(norm, numbers):
    return np.sqrt(((numbers - norm.exact()) ** 2).mean())


def each_norm(sums, styles=("generic", "tensors"), **fields):
    choices = itertools.product(("f16", "bf16"), INPUTS, sums, styles)
    return [Norm(*choice, **fields) for choice in choices]


class HalfCasts(unittest.TestCase):
    def check(self, norms, reason=None, options=""):
        result = rewrite("".join(norm.spell(f"f{n}") for n, norm in enumerate(norms)), options)
        calls = [Call(f"f{n}", [Tensor.of(norm.half, norm.x)]) for n, norm in enumerate(norms)]
        answers = (run_calls(module, calls) for module in (result.before, result.after))
        for norm, call, (before,), (after,) in zip(norms, calls, *answers):
            names = result.op_names(call.function)
            self.assertEqual("arith.subf" in names or "tosa.sub" in names, bool(reason), norm)
            self.assertLessEqual(error(norm, after.numbers), 2 * error(norm, before.numbers), norm)
        if reason:
            self.assertEqual(set(result.reasons("stayed")) - {"fill", "broadcast"}, {reason})
        return result

    def test_f32_sums_take_any_scale_in_an_f32_filter(self):
        result = self.check(each_norm(["wide", "rounded"]))
        for name in result.after.functions:
            self.assertEqual(result.op_names(name).count("arith.truncf"), 1)

    def test_an_f32_filter_obeys_the_growth_rule(self):
        norms = [Norm("f16", "ordinary", "rounded", channels=32)]
        self.check(norms, "widening")
        self.check(norms, options="max-growth=inf")

    def test_a_power_of_two_leaves_the_filter_narrow(self):
        self.check(each_norm(["narrow", "wide", "rounded"], has_exact_scale=True, channels=32))
        self.check([Norm("f16", kind, "narrow", "tosa", True) for kind in INPUTS])

    def test_narrow_sums_take_no_other_scale(self):
        self.check([*each_norm(["narrow"]), Norm("f16", "ordinary", "narrow", "tosa")], "precision")

    def test_a_rounding_does_not_move_to_an_answer_that_had_none(self):
        self.check(each_norm(["rounded"], has_wide_result=True), "precision")

    def test_a_rounded_filter_would_pass_the_bound_even_with_exact_sums(self):
        for half in "f16", "bf16":
            norm = Norm(half, "one_hot", "rounded")
            mean, scale, shift = norm.terms
            original = (rounded(half, norm.x @ norm.w) - mean) * scale + shift
            absorbed = norm.x @ rounded(half, norm.w * scale) + (shift - mean * scale)
            old, new = (error(norm, rounded(half, y)) for y in (original, absorbed))
            self.assertGreater(new, 4 * old)


unittest.main()
