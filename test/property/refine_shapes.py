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

from support.compare import differences
from support.generic_form import Module
from support.oracle import Call, run_calls
from support.tensors import Tensor
from support.tools import mlir_opt, prerun_opt

T = "tensor<?x?xf32>"
PROGRAMS_PER_KIND = 12
# The oracle does not verify between its passes.
BUFFERIZE = (
    "--pass-pipeline=builtin.module(func.func(tosa-to-linalg,tosa-to-arith),"
    "convert-elementwise-to-linalg,"
    "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops},canonicalize)"
)


class Generator:
    """Values are matrices. With `varies`, their shapes may hang on %flag, %count and the input."""

    def __init__(self, chance, name, varies, has_zeros):
        self.chance, self.name, self.varies, self.has_zeros = chance, name, varies, has_zeros
        self.shape = chance.choice([(2, 3), (0, 3), (2, 0)]) if has_zeros else (2, 3)
        self.names = (f"%v{number}" for number in itertools.count())
        self.helpers = []
        self.lines = []

    def emit(self, text):
        name = next(self.names)
        self.lines.append(f"{name} = {text}")
        return name

    def extents(self, x):
        return [self.emit(f"tensor.dim {x}, %c{d} : {T}") for d in (0, 1)]

    def filled(self, rows, columns):
        empty = self.emit(f"tensor.empty({rows}, {columns}) : {T}")
        return self.emit(f"linalg.fill ins(%half : f32) outs({empty} : {T}) -> {T}")

    def transpose(self, x):
        out = self.filled(*self.extents(x)[::-1])
        return self.emit(f"linalg.transpose ins({x} : {T}) outs({out} : {T}) permutation = [1, 0]")

    def gram(self, x):
        rows, other = self.extents(x)[0], self.transpose(x)
        out = self.filled(rows, rows)
        return self.emit(f"linalg.matmul ins({x}, {other} : {T}, {T}) outs({out} : {T}) -> {T}")

    def stack(self, x):
        return self.emit(f"tensor.concat dim(0) {x}, {self.same_shape(x)} : ({T}, {T}) -> {T}")

    def halve(self, x):
        rows, columns = self.extents(x)
        half = self.emit(f"arith.ceildivui {rows}, %c2 : index")
        return self.emit(f"tensor.extract_slice {x}[0, 0] [{half}, {columns}] [1, 1] : {T} to {T}")

    def tail(self, x):
        """The rows after the first two, which may be none, at the very end."""
        rows, columns = self.extents(x)
        start = self.emit(f"arith.minui {rows}, %c2 : index")
        left = self.emit(f"arith.subi {rows}, {start} : index")
        ranges = f"[{start}, 0] [{left}, {columns}] [1, 1]"
        return self.emit(f"tensor.extract_slice {x}{ranges} : {T} to {T}")

    def append_tail(self, x):
        parts = ", ".join(self.chance.sample([x, self.tail(x)], 2))
        return self.emit(f"tensor.concat dim(0) {parts} : ({T}, {T}) -> {T}")

    def regroup(self, x):
        rows, columns = self.extents(x)
        flat = self.emit(f"tensor.collapse_shape {x} [[0, 1]] : {T} into tensor<?xf32>")
        shape = self.emit(f"tensor.from_elements {columns}, {rows} : tensor<2xindex>")
        return self.emit(
            f"tensor.reshape {flat}({shape}) : (tensor<?xf32>, tensor<2xindex>) -> {T}"
        )

    def pad(self, x):
        body = "{ ^bb0(%i: index, %j: index): tensor.yield %half : f32 }"
        return self.emit(f"tensor.pad {x} low[%c1, 0] high[0, 1] {body} : {T} to {T}")

    def same_shape(self, x):
        choice = self.chance.randrange(4)
        if choice == 0:
            return self.emit(f"arith.mulf {x}, {self.filled(*self.extents(x))} : {T}")
        if choice == 1:
            return self.transpose(self.transpose(x))
        if choice == 2:
            return self.emit(f"tosa.abs {x} : ({T}) -> {T}")
        piece = self.halve(x)
        sizes = "[{}, {}]".format(*self.extents(piece))
        out = self.filled(*self.extents(x))
        return self.emit(
            f"tensor.insert_slice {piece} into {out}[0, 0] {sizes} [1, 1] : {T} into {T}"
        )

    def block(self, body, terminator="scf.yield"):
        outer, self.lines = self.lines, []
        self.lines.append(f"{terminator} {body()} : {T}")
        inner, self.lines = self.lines, outer
        return "{\n" + "\n".join(inner) + "\n}"

    def branch(self, x, depth):
        is_decided = self.chance.random() < 0.5
        condition = self.emit("arith.cmpi ult, {}, {} : index".format(*self.extents(x)))
        step = self.step if is_decided or self.varies else lambda x, _: self.same_shape(x)
        arms = [self.block(lambda: step(x, depth + 1)) for _ in range(2)]
        return self.emit(
            f"scf.if {condition if is_decided else '%flag'} -> {T} {' else '.join(arms)}"
        )

    def loop(self, x, depth):
        counter, carried = next(self.names), next(self.names)
        step = self.step if self.varies else lambda x, _: self.same_shape(x)
        body = self.block(lambda: step(carried, depth + 2))
        head = f"{counter} = %c0 to %count step %c1 iter_args({carried} = {x})"
        return self.emit(f"scf.for {head} -> {T} {body}")

    def call(self, x, depth):
        number = self.chance.randrange(len(self.helpers) + 1)
        if number == len(self.helpers):
            body = self.block(lambda: self.prologue() or self.step("%x", depth + 1), "return")
            number = len(self.helpers)
            head = f"@{self.name}_helper{number}(%x: {T}, %flag: i1, %count: index)"
            self.helpers.append(f"func.func private {head} -> {T} {body}")
        callee = f"@{self.name}_helper{number}"
        return self.emit(f"func.call {callee}({x}, %flag, %count) : ({T}, i1, index) -> {T}")

    def step(self, x, depth):
        if depth < 3 and self.chance.random() < 0.5:
            return self.chance.choice([self.branch, self.loop, self.call, self.call])(x, depth)
        ops = self.transpose, self.gram, self.stack, self.halve, self.regroup, self.pad
        ops += (self.tail, self.append_tail) * 2 * self.has_zeros
        return self.chance.choice([*ops, self.same_shape])(x)

    def prologue(self):
        self.lines += [f"%c{number} = arith.constant {number} : index" for number in range(3)]
        self.lines.append("%half = arith.constant 0.5 : f32")

    def program(self):
        def body():
            self.prologue()
            x = self.emit(f"tensor.cast %input : {source} to {T}")
            for _ in range(5):
                x = self.step(x, 0)
            return x

        rows, columns = self.shape
        source = (
            f"tensor<{'?' if self.varies and self.chance.random() < 0.5 else rows}x{columns}xf32>"
        )
        head = f"@{self.name}(%input: {source}, %flag: i1, %count: index) -> {T}"
        return f"func.func {head} {self.block(body, 'return')}\n" + "\n".join(self.helpers)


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
        Call(each.name, [matrix(*each.shape), Tensor.of("i1", flag), Tensor.of("index", count)])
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
