# RUN: %python %s
"""Random calls, loops and branches that hide weight work give the same answers after Prerun.

They still bufferize, and a second run changes nothing.

    python test/sink/random_programs.py [COUNT [FIRST_SEED]]
"""

import json
import random
import sys
import tempfile

import numpy as np

from support.bufferized import SPLIT, bufferizable
from support.builder import INDEX, Builder, Value, function_text, join, parse_type, tensor, types_of
from support.compare import differences
from support.generic_form import Module
from support.oracle import Call, run_calls
from support.tensors import Tensor
from support.tools import mlir_opt, prerun_opt

LAYERS = 4
M, STACK = tensor("i32", 2, 2), tensor("i32", LAYERS, 2, 2)
I1, I32 = parse_type("i1"), parse_type("i32")
X, P, S = Value("%x", M), Value("%p", M), Value("%s", STACK)
C, N = Value("%c", I1), Value("%n", INDEX)


class Program(Builder):
    """A step takes the activation, and the weights, stacks and flags in scope, as one list."""

    def __init__(self, seed):
        super().__init__()
        self.random = random.Random(seed)
        self.entry, self.text, self.callees = f"case{seed}", "", []
        self.has_late_weights = seed % 3 == 0
        with self.region() as region:
            scope = [C, N, *([P, S] if self.has_late_weights else [])]
            result = self.steps(X, [*scope, self.fresh(M), self.fresh(STACK), self.flag()], 0)
        marks = {P: "prerun.const", S: "prerun.const"} if self.has_late_weights else {}
        self.text += function_text(self.entry, [X, P, S, C, N], region.lines, [result], marks)

    def chance(self, probability):
        return self.random.random() < probability

    def fresh(self, type):
        numbers = [self.random.randint(-9, 9) for _ in range(np.prod(type.extents))]
        return self.exactly(type, np.reshape(numbers, type.extents))

    def pick(self, scope, type):
        return self.random.choice([each for each in scope if each.type == type])

    def flag(self):
        if self.chance(0.5):
            return self.exactly(I1, self.random.randint(0, 1))
        element = self.extract(self.fresh(M), self.index(0), self.index(1))
        return self.emit(f"arith.cmpi sgt, {element}, {self.exactly(I32, 0)} : i32", I1)

    def layer(self, stack, index):
        window = f"[{index}, 0, 0] [1, 2, 2] [1, 1, 1]"
        if self.chance(0.5):
            return self.emit(f"tensor.extract_slice {stack}{window} : {STACK} to {M}", M)
        return self.collapse(self.slice(stack, [index, 0, 0], [1, 2, 2]), [[0, 1], [2]], [2, 2])

    def weight(self, scope):
        kind = self.random.randrange(8)
        if kind < 2:
            return self.layer(self.pick(scope, STACK), self.pick(scope, INDEX))
        if kind == 2:
            return self.transpose(self.weight(scope), [1, 0])
        if kind == 3:
            name = self.random.choice(["add", "mul"])
            return self.linalg(name, [self.weight(scope), self.weight(scope)], self.empty(M))
        return self.fresh(M) if kind == 4 else self.pick(scope, M)

    def steps(self, x, scope, depth):
        scope = list(scope)
        for _ in range(self.random.randint(1, 3 if depth < 2 else 2)):
            x = self.random.choice(self.PLAIN + self.NESTED * (depth < 3))(self, x, scope, depth)
        return x

    def use(self, x, scope, depth):
        weight = self.transpose(self.weight(scope), [1, 0])
        product = self.linalg("matmul", [x, weight], self.filled(M, 1))
        return self.linalg("add", [product, x], x)

    def write_weight(self, x, scope, depth):
        """Bufferization has to copy the weight, wherever that ends up."""
        return self.linalg("add", [x, self.linalg("matmul", [x, x], self.weight(scope))], x)

    def select(self, x, scope, depth):
        arms = [self.weight(scope), self.linalg("mul", [x, x], self.empty(M))]
        self.random.shuffle(arms)
        return self.linalg("add", [x, self.op("arith.select", self.pick(scope, I1), *arms)], x)

    def arm(self, x, scope, depth):
        return lambda: self.steps(x, scope, depth + 1)

    def in_branch(self, x, scope, depth):
        arm = self.arm(x, scope, depth)
        return self.branch(self.pick(scope, I1), M, arm, arm)

    def in_switch(self, x, scope, depth):
        selector = self.op("arith.index_castui", self.pick(scope, I1), to=INDEX)
        one, other = (self.block(self.arm(x, scope, depth)) for _ in range(2))
        return self.emit(f"scf.index_switch {selector} -> {M} case 1 {one} default {other}", M)

    def new_callee(self, depth):
        """It may hand back a weight: its own, or one that it was given."""
        name = f"{self.entry}_{self.name()[1:]}"
        with self.region([M, M, M, STACK, I1, INDEX]) as region:
            x, *scope = region.arguments
            results = [self.steps(x, scope, depth + 1)]
            if self.chance(0.3):
                results.append(self.weight(scope))
        is_private = self.chance(0.8)
        self.text += function_text(name, region.arguments, region.lines, results, {}, is_private)
        self.callees.append((name, len(results)))
        return self.callees[-1]

    def in_callee(self, x, scope, depth):
        reuses = self.callees and self.chance(0.5)
        name, count = self.random.choice(self.callees) if reuses else self.new_callee(depth)
        others = [self.pick(scope, type) for type in (STACK, I1, INDEX)]
        operands = [x, self.weight(scope), self.weight(scope), *others]
        x, *weights = self.call(name, operands, [M] * count)
        scope += weights * 3
        return x

    def carried(self, scope):
        return [self.pick(scope, type) for type in (M, STACK) if self.chance(0.6)]

    def counted_loop(self, x, scope, depth):
        first, step = self.random.randint(0, 1), self.random.randint(1, 2)
        end = self.random.choice([LAYERS, LAYERS - 1, first])
        dialect = self.random.choice(["scf", "scf", "affine"])
        bounds = [first, end, step]
        if dialect == "scf":
            bounds = [self.index(first), N if depth == 0 and self.chance(0.3) else self.index(end)]
            bounds.append(self.index(step))
        state = [x, *self.carried(scope)]
        with self.region([INDEX, *(each.type for each in state)]) as region:
            i, y, *kept = region.arguments
            index = self.op("arith.subi", self.index(LAYERS - 1), i) if self.chance(0.3) else i
            y = self.steps(y, [*scope, *kept * 3, *[index] * 6], depth + 1)
        pairs = join(f"{a} = {b}" for a, b in zip(region.arguments[1:], state))
        head = "{}.for {} = {} to {} step {}".format(dialect, i, *bounds)
        body = region.text(f"{dialect}.yield {join([y, *kept])} : {types_of(state)}")
        text = f"{head} iter_args({pairs}) -> ({types_of(state)}) {body}"
        x, *kept = self.emit_all(text, [each.type for each in state])
        scope += kept * 2
        return x

    def while_loop(self, x, scope, depth):
        state = [self.index(0), x, *self.carried(scope)]
        types = [each.type for each in state]
        with self.region(types) as region:
            again = self.emit(f"arith.cmpi ult, {region.arguments[0]}, {self.index(3)} : index", I1)
        passed = f"{join(region.arguments)} : {join(types)}"
        test = region.text(f"scf.condition({again}) {passed}", labelled=True)
        with self.region(types) as region:
            i, y, *kept = region.arguments
            y = self.steps(y, [*scope, *kept * 3, *[i] * 6], depth + 1)
            i = self.op("arith.addi", i, self.index(1))
        body = region.text(f"scf.yield {join([i, y, *kept])} : {join(types)}", labelled=True)
        _, x, *kept = self.op_all("scf.while", state, types, regions=f"({test}, {body})")
        scope += kept * 2
        return x

    PLAIN = (use,) * 4 + (write_weight, select)
    NESTED = in_branch, in_switch, in_callee, in_callee, in_callee, counted_loop, while_loop


def answers(text, names):
    numbers = np.random.default_rng(0)
    weights = [Tensor.of("i32", numbers.integers(-9, 9, type.extents)) for type in (M, M, STACK)]
    calls = [
        Call(name, [*weights, Tensor.of("i1", c), Tensor.of("index", n)])
        for name in names
        for c, n in ((0, 3), (1, 0))
    ]
    return run_calls(Module.parse(mlir_opt(text, "--lower-affine")), calls)


def main(count=24, first=0):
    programs = {p.entry: p.text for p in map(Program, range(first, first + count))}
    names = sorted(programs)
    parts, before = SPLIT.join(programs.values()), "\n".join(programs.values())
    sound = bufferizable(parts)
    assert len(sound) > count // 2, f"only {len(sound)} programs bufferize to begin with"
    for flag in "--prerun-fold", "--prerun-hoist", "--prerun":
        broken = sorted(sound - bufferizable(prerun_opt(parts, flag, "--split-input-file")))
        assert not broken, f"{flag} breaks {broken}:\n{min(map(programs.get, broken), key=len)}"

    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        after = prerun_opt(before, f"--prerun=report={file.name}")
        counts = json.load(open(file.name))["counts"]
    assert counts["folded"] > count and counts["hoisted"] > 0, counts
    assert prerun_opt(after, "--prerun") == after, "a second run changes the programs"
    pairs = zip(answers(before, names), answers(after, names), strict=True)
    wrong = sorted({names[n // 2] for n, pair in enumerate(pairs) if differences(*pair)})
    assert not wrong, f"other answers from {wrong}:\n{min(map(programs.get, wrong), key=len)}"


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
