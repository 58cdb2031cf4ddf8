# RUN: %python %s
"""A merge into half-precision weights at most doubles the error, on awkward numbers too."""

from dataclasses import dataclass
from typing import Optional

import numpy as np

from support.builder import Builder, tensor
from support.oracle import Call, run_calls
from support.rewrites import rewrite
from support.tensors import Tensor

TOKENS, DEPTH, WIDTH, RANK = 4, 387, 125, 4
random = np.random.default_rng(0)


@dataclass
class Case:
    name: str
    # Why it stays, or None if it is merged.
    reason: Optional[str]
    element: str = "bf16"
    # These scale W, A, B and the inputs, as NumPy broadcasts them.
    w: object = 1
    a: object = 1
    b: object = 1
    x: object = 1
    # What the model does to its argument, which is in f32 only for "cast".
    source: str = "cast"
    sums: str = "f32"

    def spell(self):
        b = Builder()
        self.matrices = [
            Tensor.of(element, random.normal(0, 0.03, shape) * scale).numbers.astype(np.float64)
            for element, shape, scale in (
                (self.element, (DEPTH, WIDTH), self.w),
                ("f32", (DEPTH, RANK), self.a),
                ("f32", (RANK, WIDTH), self.b),
            )
        ]

        def cast(x, element):
            op = "arith.extf" if element == "f32" else "arith.truncf"
            return (
                x if str(x.type.element) == element else b.op(op, x, to=tensor(element, *x.shape))
            )

        def linear(x, element, numbers, sums="f32"):
            w = b.exactly(tensor(element, *numbers.shape), numbers)
            return b.linalg("matmul", [x, w], b.filled(tensor(sums, TOKENS, numbers.shape[1]), 0))

        self.argument = "f32" if self.source == "cast" else self.element
        with b.region([tensor(self.argument, TOKENS, DEPTH)]) as body:
            x = cast(body.arguments[0], self.element)
            if self.source == "halved":
                x = b.op("arith.mulf", x, b.filled(x.type, 0.5))
            w, down, up = self.matrices
            y = cast(cast(linear(x, self.element, w, self.sums), self.element), "f32")
            update = linear(linear(cast(x, "f32"), "f32", down), "f32", up)
            y = cast(b.op("arith.addf", y, update), self.element)
        return body.function(self.name, [y])

    def inputs(self):
        """Plain ones, those that the adapter responds to most, and of both what W cancels."""
        w, down, _ = self.matrices
        x = random.normal(0, 1, (TOKENS, DEPTH))
        basis = np.linalg.qr(w)[0]
        along = down.T / down.std()
        kinds = [x * self.x, x + 20, x * np.eye(TOKENS, DEPTH), along]
        kinds += [each - each @ basis @ basis.T for each in (x, along)]
        return [Tensor.of(self.argument, each) for each in kinds]

    def error(self, x, y):
        w, down, up = self.matrices
        exact = x.numbers.astype(np.float64) @ (w + down @ up) / (1 + (self.source == "halved"))
        return np.sqrt(((y.numbers - exact) ** 2).mean())


def every(step, count, there, elsewhere):
    return np.where(np.arange(count) % step == 0, there, elsewhere)


CASES = [
    Case("plain", None),
    Case("plain_f16", None, "f16"),
    Case("small_f16", None, "f16", b=0.03),
    Case("large_update", None, b=100),
    Case("heavy_tails", None, w=random.standard_t(4, (DEPTH, WIDTH))),
    Case("outlier_channels", None, x=every(64, DEPTH, 300, 1)),
    Case("zero_columns", None, b=every(2, WIDTH, 1, 0)),
    # The inputs are exact, so nothing hides the weights' rounding where the products cancel.
    Case("argument", "widening", source="argument"),
    Case("halved", "widening", source="halved"),
    Case("half_sums", "precision", sums="bf16"),
    Case("swallowed", "precision", b=0.02),
    Case("all_but_lost", "precision", b=1e-4),
    Case("swallowed_in_odd_columns", "precision", b=every(2, WIDTH, 0.5, 0.015)),
    Case("swallowed_by_outliers", "precision", w=every(64, WIDTH, 60, 1)[::-1]),
    Case("near_overflow", "range", "f16", w=5e5, b=2e4, x=1e-3),
]
rows = every(64, DEPTH, 1e-5, 1)[:, None]
CASES += [Case("subnormal_rows", "range", "f16", w=rows, a=rows, x=every(64, DEPTH, 1e4, 0))]

result = rewrite("".join(case.spell() for case in CASES), "max-growth=0")
trials = [(case, x) for case in CASES for x in case.inputs()]
calls = [Call(case.name, [x]) for case, x in trials]
answers = (run_calls(module, calls) for module in (result.before, result.after))
for (case, x), (before,), (after,) in zip(trials, *answers):
    if np.isfinite(before.numbers).all():
        ratio = case.error(x, after) / case.error(x, before)
        assert ratio <= 2, (case.name, ratio)

for case in CASES:
    assert result.op_names(case.name).count("linalg.matmul") == (3 if case.reason else 1), case.name
reasons = [reason for reason in result.reasons("stayed") if reason != "fill"]
assert sorted(reasons) == sorted(case.reason for case in CASES if case.reason), reasons
