"""Random dynamic programs give the same answers once refined, and a second run changes nothing.
Where no shape hangs on a run-time value, no `?` is left. In some programs the input and the
slices may be empty, and those go through `prerun` and the canonicaliser as well.

RUN: %python %s
"""

import itertools
import random
import re
import sys

import numpy as np

from support.builder import INDEX, Builder, Value, function_text, parse_type, tensor
from support.compare import differences
from support.generic_form import Module
from support.oracle import Call, run_calls
from support.tensors import DYNAMIC, Tensor
from support.tools import mlir_opt, prerun_opt

T, I1 = tensor("f32", DYNAMIC, DYNAMIC), parse_type("i1")
X, FLAG, COUNT = Value("%x", T), Value("%flag", I1), Value("%count", INDEX)
PROGRAMS_PER_KIND = 12
# The oracle does not verify between its passes.
BUFFERIZE = (
    "--pass-pipeline=builtin.module(func.func(tosa-to-linalg,tosa-to-arith),"
    "convert-elementwise-to-linalg,"
    "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops},canonicalize)"
)


class Generator(Builder):
    """Values are matrices. With `varies`, their shapes may hang on %flag, %count and the input."""

    def __init__(self, chance, name, varies, has_zeros):
        super().__init__()
        self.chance, self.entry, self.varies, self.has_zeros = chance, name, varies, has_zeros
        self.shape = chance.choice([(2, 3), (0, 3), (2, 0)]) if has_zeros else (2, 3)
        self.helpers = []
        # The constants of the function that is being built.
        self.c0 = self.c1 = self.c2 = self.half = None

    def extents(self, x):
        return [self.op("tensor.dim", x, axis) for axis in (self.c0, self.c1)]

    def halves(self, rows, columns):
        return self.filled(T, self.half, [rows, columns])

    def flip(self, x):
        return self.transpose(x, [1, 0], self.halves(*self.extents(x)[::-1]))

    def gram(self, x):
        rows, other = self.extents(x)[0], self.flip(x)
        return self.linalg("matmul", [x, other], self.halves(rows, rows))

    def stack(self, x):
        return self.concat(0, x, self.same_shape(x))

    def halve(self, x):
        rows, columns = self.extents(x)
        return self.slice(x, [0, 0], [self.op("arith.ceildivui", rows, self.c2), columns])

    def tail(self, x):
        """The rows after the first two, which may be none, at the very end."""
        rows, columns = self.extents(x)
        start = self.op("arith.minui", rows, self.c2)
        return self.slice(x, [start, 0], [self.op("arith.subi", rows, start), columns])

    def append_tail(self, x):
        return self.concat(0, *self.chance.sample([x, self.tail(x)], 2))

    def regroup(self, x):
        rows, columns = self.extents(x)
        flat = self.collapse(x, [[0, 1]], [DYNAMIC])
        shape = self.op("tensor.from_elements", columns, rows, to=tensor("index", 2))
        return self.op("tensor.reshape", flat, shape, to=T)

    def widen(self, x):
        return self.pad(x, [self.c1, 0], [0, 1], self.half, T)

    def same_shape(self, x):
        choice = self.chance.randrange(4)
        if choice == 0:
            return self.op("arith.mulf", x, self.halves(*self.extents(x)))
        if choice == 1:
            return self.flip(self.flip(x))
        if choice == 2:
            return self.op("tosa.abs", x)
        piece = self.halve(x)
        sizes = "[{}, {}]".format(*self.extents(piece))
        out = self.halves(*self.extents(x))
        head = f"tensor.insert_slice {piece} into {out}[0, 0] {sizes} [1, 1]"
        return self.emit(f"{head} : {T} into {T}", T)

    def in_branch(self, x, depth):
        is_decided = self.chance.random() < 0.5
        is_wide = self.emit("arith.cmpi ult, {}, {} : index".format(*self.extents(x)), I1)

        def arm():
            return self.step(x, depth + 1) if is_decided or self.varies else self.same_shape(x)

        return self.branch(is_wide if is_decided else FLAG, T, arm, arm)

    def in_loop(self, x, depth):
        body = (lambda carried: self.step(carried, depth + 2)) if self.varies else self.same_shape
        return self.loop(f"{self.c0} to {COUNT} step {self.c1}", x, body)

    def in_callee(self, x, depth):
        number = self.chance.randrange(len(self.helpers) + 1)
        if number == len(self.helpers):
            lines, result = self.function_body(lambda: self.step(X, depth + 1))
            number = len(self.helpers)
            name, arguments = f"{self.entry}_helper{number}", [X, FLAG, COUNT]
            self.helpers.append(function_text(name, arguments, lines, [result], is_private=True))
        return self.call(f"{self.entry}_helper{number}", [x, FLAG, COUNT], [T])[0]

    def step(self, x, depth):
        if depth < 3 and self.chance.random() < 0.5:
            nestings = self.in_branch, self.in_loop, self.in_callee, self.in_callee
            return self.chance.choice(nestings)(x, depth)
        ops = self.flip, self.gram, self.stack, self.halve, self.regroup, self.widen
        ops += (self.tail, self.append_tail) * 2 * self.has_zeros
        return self.chance.choice([*ops, self.same_shape])(x)

    def function_body(self, body):
        outer = self.c0, self.c1, self.c2, self.half
        with self.region() as region:
            self.c0, self.c1, self.c2 = map(self.index, range(3))
            self.half = self.exactly(parse_type("f32"), 0.5)
            result = body()
        self.c0, self.c1, self.c2, self.half = outer
        return region.lines, result

    def program(self):
        def body():
            x = self.emit(f"tensor.cast {source.typed} to {T}", T)
            for _ in range(5):
                x = self.step(x, 0)
            return x

        rows, columns = self.shape
        rows = DYNAMIC if self.varies and self.chance.random() < 0.5 else rows
        source = Value("%input", tensor("f32", rows, columns))
        lines, result = self.function_body(body)
        entry = function_text(self.entry, [source, FLAG, COUNT], lines, [result])
        return "".join([entry, *self.helpers])


def matrix(rows, columns):
    return Tensor.of("f32", (np.arange(rows * columns).reshape(rows, columns) - 2) / 4)


def check(seed, varies, has_zeros):
    chance = random.Random(seed)
    names = [f"program{number}" for number in range(PROGRAMS_PER_KIND)]
    generators = [Generator(chance, name, varies, has_zeros) for name in names]
    text = "\n".join(generator.program() for generator in generators)
    refined = prerun_opt(text, "--ts-refine-shapes", "--verify-diagnostics")
    assert prerun_opt(refined, "--ts-refine-shapes") == refined, f"seed {seed}: not idempotent"
    if not varies:
        # All that may be left is what keeps a public function's signature.
        inner = re.sub(r"func\.func @.*|tensor\.cast.*\n *return .*", "", refined)
        assert "?" not in inner, f"seed {seed}:\n{inner}"

    calls = [
        Call(each.entry, [matrix(*each.shape), Tensor.of("i1", flag), Tensor.of("index", count)])
        for each in generators
        for flag, count in ((0, 2), (1, 1), (1, 0))
    ]
    # Stock lowering sees through the cast of the input, and would stumble on its zeros.
    dynamic = re.sub(r"(%input ?: )tensor<\S+>", rf"\1{T}", text)
    expected = run_calls(Module.parse(dynamic), calls)
    results = [refined]
    if has_zeros:
        results.append(mlir_opt(prerun_opt(text, "--prerun"), "--canonicalize"))
        for result in results:
            mlir_opt(result, BUFFERIZE)
    for result in results:
        for call, wanted, got in zip(calls, expected, run_calls(Module.parse(result), calls)):
            assert not differences(wanted, got), (seed, call.function, differences(wanted, got))


for seed in map(int, sys.argv[1:] or [0]):
    for varies, has_zeros in itertools.product((False, True), repeat=2):
        check(seed, varies, has_zeros)
