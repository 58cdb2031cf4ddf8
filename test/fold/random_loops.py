# RUN: %python %s
"""Random loops that bufferize before Prerun do so after it, and give the same answers.

    python test/fold/random_loops.py [COUNT [FIRST_SEED]]
"""

import random
import re
import sys

from support.bufferized import SPLIT, bufferizable, run_main
from support.builder import INDEX, Builder, Value, function_text, parse_type, tensor
from support.tools import prerun_opt

V, I1, I32 = tensor("i32", 4), parse_type("i1"), parse_type("i32")
# Every function has these arguments.
X, P, C, N = Value("%x", V), Value("%p", V), Value("%c", I1), Value("%n", INDEX)
SHAPE = Value("%shape", tensor("index", 1))
TYPES = f"({V}, {V}, i1, index, {SHAPE.type}) -> {V}"
# And it begins with these constants.
C0, C1, W, SEVEN = Value("%c0", INDEX), Value("%c1", INDEX), Value("%w", V), Value("%seven", I32)
PRELUDE = f"""%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%w = arith.constant dense<[1, 2, 3, 5]> : {V}
%seven = arith.constant 7 : i32"""


class Program(Builder):
    """Each step takes the tensor that a loop carries, and gives one in the same buffer."""

    def __init__(self, seed):
        super().__init__()
        self.random = random.Random(seed)
        self.entry = f"case{seed}"
        self.text = ""
        self.add_function(self.entry, lambda: self.random.choice(self.LOOPS)(self, X, 0))

    def add_function(self, name, body):
        with self.region() as region:
            result = body()
        lines, marks = [PRELUDE, *region.lines], {P: "prerun.const"}
        self.text += function_text(
            name, [X, P, C, N, SHAPE], lines, [result], marks, name != self.entry
        )

    def binary(self, a, b, destination):
        return self.linalg(self.random.choice(["add", "mul", "sub"]), [a, b], destination)

    def weight(self):
        return self.random.choice([W, W, P])

    def weight_work(self):
        return self.binary(self.weight(), self.weight(), self.empty(V))

    def put(self, element, state, position):
        return self.op("tensor.insert", element, state, position, to=V)

    def steps(self, state, depth):
        for _ in range(self.random.randint(1, 3 if depth < 2 else 2)):
            kinds = self.PLAIN + (self.NESTED + self.LOOPS if depth < 2 else ())
            state = self.random.choice(kinds)(self, state, depth)
        return state

    def overwrite(self, state, depth):
        return self.binary(self.weight(), self.weight(), state)

    def fill(self, state, depth):
        return self.linalg("fill", [SEVEN], state)

    def update(self, state, depth):
        return self.binary(state, self.weight_work(), state)

    def elementwise(self, state, depth):
        return self.op("arith.addi", state, self.weight())

    def insert(self, state, depth):
        return self.put(SEVEN, state, C1)

    def reshape(self, state, depth):
        return self.op("tensor.reshape", state, SHAPE, to=V)

    def regroup(self, state, depth):
        return self.collapse(self.expand(state, [[0, 1]], [2, 2]), [[0, 1]], [4])

    def select(self, state, depth):
        return self.op("arith.select", C, state, state)

    def read_either(self, state, depth):
        """Puts weight work in one alias set with the carried tensor."""
        other = self.weight_work()
        if self.random.choice([True, False]):
            either = self.op("arith.select", C, other, state)
        else:
            either = self.branch(C, V, lambda: state, lambda: other)
        return self.put(self.extract(either, C1), state, C0)

    def read_broadcast(self, state, depth):
        """Split could read the broadcast's source, which has been overwritten by then."""

        def scale(element, _):
            return self.op("arith.muli", element, self.op("arith.index_cast", N, to=I32))

        state, wide = self.overwrite(state, depth), tensor("i32", 3, 4)
        spread = self.broadcast(state, self.empty(wide), [0])
        state = self.put(SEVEN, state, N)
        scaled = self.generic([spread], self.empty(wide), [[0, 1], [0, 1]], scale)
        return self.put(self.extract(scaled, C1, N), state, C0)

    def in_branch(self, state, depth):
        return self.branch(C, V, lambda: self.steps(state, depth + 1), lambda: state)

    def in_switch(self, state, depth):
        same, other = self.block(lambda: state), self.block(lambda: self.steps(state, depth + 1))
        return self.emit(f"scf.index_switch {N} -> {V} case 1 {same} default {other}", V)

    def in_region(self, state, depth):
        body = self.block(lambda: self.steps(state, depth + 1))
        return self.emit(f"scf.execute_region -> {V} {body}", V)

    def in_callee(self, state, depth):
        name = f"{self.entry}_{self.name()[1:]}"
        self.add_function(name, lambda: self.steps(X, depth + 1))
        return self.call(name, [state, P, C, N, SHAPE], [V])[0]

    def for_loop(self, state, depth):
        return self.loop(f"{C0} to {N} step {C1}", state, lambda x: self.steps(x, depth + 1))

    def affine_loop(self, state, depth):
        return self.loop("0 to 2", state, lambda x: self.steps(x, depth + 1), "affine")

    def while_loop(self, state, depth):
        with self.region([V, INDEX]) as region:
            before, i = region.arguments
            again = self.emit(f"arith.cmpi ult, {i}, {N} : index", I1)
            before = self.steps(before, depth + 1) if self.random.random() < 0.5 else before
        test = region.text(f"scf.condition({again}) {before}, {i} : {V}, index", labelled=True)
        with self.region([V, INDEX]) as region:
            after, j = region.arguments
            after, j = self.steps(after, depth + 1), self.op("arith.addi", j, C1)
        body = region.text(f"scf.yield {after}, {j} : {V}, index", labelled=True)
        return self.op_all("scf.while", [state, C0], [V, INDEX], regions=f"({test}, {body})")[0]

    def forall(self, state, depth):
        with self.region([INDEX, V]) as region:
            i, shared = region.arguments
            part = self.steps(self.slice(shared, [i], [4]), depth + 1)
        insert = f"tensor.parallel_insert_slice {part} into {shared}[{i}] [4] [1] : {V} into {V}"
        head = f"scf.forall ({i}) in (1) shared_outs({shared} = {state}) -> {V}"
        return self.emit(f"{head} {region.text(f'scf.forall.in_parallel {{ {insert} }}')}", V)

    PLAIN = (overwrite,) * 4 + (fill, update, elementwise, insert, reshape, regroup, select)
    PLAIN += read_either, read_broadcast
    NESTED = in_branch, in_switch, in_region, in_callee, in_callee
    LOOPS = for_loop, affine_loop, while_loop, forall


def answers(text, names):
    """Calls each function with both values of its condition."""
    calls = [
        f"""%x{n}{c} = bufferization.alloc_tensor() copy(%x) : {V}
        %y{n}{c} = call @{name}(%x{n}{c}, %p, %{c}, %n, %shape) : {TYPES}
        call @show(%y{n}{c}) : ({V}) -> ()"""
        for n, name in enumerate(names)
        for c in ("true", "false")
    ]
    body = re.sub(r"^module {$|^}$", "", text, flags=re.M) if "module {" in text else text
    lines = run_main(
        f"""{body}
        func.func private @show(%y: {V}) {{
          {PRELUDE}
          %elements = vector.transfer_read %y[%c0], %seven {{in_bounds = [true]}}
            : {V}, vector<4xi32>
          vector.print %elements : vector<4xi32>
          return
        }}
        func.func @main() {{
          %x = arith.constant dense<[3, 1, 4, 9]> : {V}
          %p = arith.constant dense<[2, 7, 6, 8]> : {V}
          %shape = arith.constant dense<4> : tensor<1xindex>
          %n = arith.constant 2 : index
          %true = arith.constant true
          %false = arith.constant false
          {chr(10).join(calls)}
          return
        }}"""
    ).splitlines()
    return dict(zip(names, zip(lines[::2], lines[1::2]), strict=True))


def main(count=40, first=0):
    programs = {p.entry: p.text for p in map(Program, range(first, first + count))}
    names = sorted(bufferizable(SPLIT.join(programs.values())))
    assert len(names) > count // 2, f"only {len(names)} programs bufferize to begin with"
    texts = [programs[name] for name in names]
    for flag in "--prerun-split", "--prerun-fold=max-growth=inf", "--prerun-hoist", "--prerun":
        after = prerun_opt(SPLIT.join(texts), flag, "--split-input-file")
        broken = sorted({*names} - bufferizable(after))
        assert not broken, f"{flag} breaks {broken}:\n{min(map(programs.get, broken), key=len)}"
    before = "\n".join(texts)
    after = prerun_opt(before, "--prerun")
    assert prerun_opt(after, "--prerun") == after, "a second run changes the programs"
    expected, actual = answers(before, names), answers(after, names)
    wrong = [name for name in names if expected[name] != actual[name]]
    assert not wrong, f"other answers from {wrong}:\n{min(map(programs.get, wrong), key=len)}"


main(*map(int, sys.argv[1:]))
