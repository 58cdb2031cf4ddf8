# RUN: %python %s
"""Random loops that bufferize before Prerun do so after it, and give the same answers.

    python test/fold/random_loops.py [COUNT [FIRST_SEED]]
"""

import random
import re
import subprocess
import sys

from support.bufferized import BUFFERIZE, run_main
from support.tools import prerun_opt, stock_tool

V, M = "tensor<4xi32>", "tensor<2x2xi32>"
ARGUMENTS = f"%x: {V}, %p: {V} {{prerun.const}}, %c: i1, %n: index, %shape: tensor<1xindex>"
TYPES = f"({V}, {V}, i1, index, tensor<1xindex>) -> {V}"
PRELUDE = f"""
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %w = arith.constant dense<[1, 2, 3, 5]> : {V}
  %seven = arith.constant 7 : i32"""


class Program:
    """Each step takes the tensor that a loop carries, and gives one in the same buffer."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.name = f"case{seed}"
        self.count = 0
        self.functions = []
        self.lines = []
        result = self.random.choice(self.LOOPS)(self, "%x", 0)
        self.finish_function(self.name, "", result)
        self.text = "\n".join(self.functions)

    def finish_function(self, name, visibility, result):
        body = "\n".join([PRELUDE, *self.lines, f"return {result} : {V}"])
        self.functions.append(f"func.func {visibility} @{name}({ARGUMENTS}) -> {V} {{{body}\n}}")

    def fresh(self):
        self.count += 1
        return f"%v{self.count}"

    def emit(self, text):
        self.lines.append(f"{(name := self.fresh())} = {text}")
        return name

    def binary(self, a, b, destination):
        op = self.random.choice(["add", "mul", "sub"])
        return self.emit(f"linalg.{op} ins({a}, {b} : {V}, {V}) outs({destination} : {V}) -> {V}")

    def weight(self):
        return self.random.choice(["%w", "%w", "%p"])

    def weight_work(self):
        return self.binary(self.weight(), self.weight(), self.emit(f"tensor.empty() : {V}"))

    def steps(self, state, depth):
        for _ in range(self.random.randint(1, 3 if depth < 2 else 2)):
            kinds = self.PLAIN + (self.NESTED + self.LOOPS if depth < 2 else ())
            state = self.random.choice(kinds)(self, state, depth)
        return state

    def region(self, state, depth, end="scf.yield"):
        self.lines.append(f"{end} {self.steps(state, depth + 1)} : {V} }}")

    def overwrite(self, state, depth):
        return self.binary(self.weight(), self.weight(), state)

    def fill(self, state, depth):
        return self.emit(f"linalg.fill ins(%seven : i32) outs({state} : {V}) -> {V}")

    def update(self, state, depth):
        return self.binary(state, self.weight_work(), state)

    def elementwise(self, state, depth):
        return self.emit(f"arith.addi {state}, {self.weight()} : {V}")

    def insert(self, state, depth):
        return self.emit(f"tensor.insert %seven into {state}[%c1] : {V}")

    def reshape(self, state, depth):
        return self.emit(f"tensor.reshape {state}(%shape) : ({V}, tensor<1xindex>) -> {V}")

    def regroup(self, state, depth):
        m = self.emit(f"tensor.expand_shape {state} [[0, 1]] output_shape [2, 2] : {V} into {M}")
        return self.emit(f"tensor.collapse_shape {m} [[0, 1]] : {M} into {V}")

    def select(self, state, depth):
        return self.emit(f"arith.select %c, {state}, {state} : {V}")

    def read_either(self, state, depth):
        """Puts weight work in one alias set with the carried tensor."""
        other = self.weight_work()
        by_select = f"arith.select %c, {other}, {state} : {V}"
        by_branch = (
            f"scf.if %c -> {V} {{ scf.yield {state} : {V} }} else {{ scf.yield {other} : {V} }}"
        )
        either = self.emit(self.random.choice([by_select, by_branch]))
        element = self.emit(f"tensor.extract {either}[%c1] : {V}")
        return self.emit(f"tensor.insert {element} into {state}[%c0] : {V}")

    def read_broadcast(self, state, depth):
        """Split could read the broadcast's source, which has been overwritten by then."""
        state = self.overwrite(state, depth)
        wide = "tensor<3x4xi32>"
        empty = self.emit(f"tensor.empty() : {wide}")
        spread = self.emit(
            f"linalg.broadcast ins({state} : {V}) outs({empty} : {wide}) dimensions = [0]"
        )
        state = self.emit(f"tensor.insert %seven into {state}[%n] : {V}")
        scaled = self.emit(
            f"""linalg.generic {{iterator_types = ["parallel", "parallel"], indexing_maps =
              [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>]}}
              ins({spread} : {wide}) outs({self.emit(f"tensor.empty() : {wide}")} : {wide}) {{
            ^bb0(%a: i32, %b: i32):
              %factor = arith.index_cast %n : index to i32
              %product = arith.muli %a, %factor : i32
              linalg.yield %product : i32
            }} -> {wide}"""
        )
        element = self.emit(f"tensor.extract {scaled}[%c1, %n] : {wide}")
        return self.emit(f"tensor.insert {element} into {state}[%c0] : {V}")

    def branch(self, state, depth):
        result = self.emit(f"scf.if %c -> {V} {{")
        self.region(state, depth)
        self.lines.append(f"else {{ scf.yield {state} : {V} }}")
        return result

    def switch(self, state, depth):
        result = self.emit(f"scf.index_switch %n -> {V} case 1 {{ scf.yield {state} : {V} }}")
        self.lines.append("default {")
        self.region(state, depth)
        return result

    def execute(self, state, depth):
        result = self.emit(f"scf.execute_region -> {V} {{")
        self.region(state, depth)
        return result

    def call(self, state, depth):
        name = f"{self.name}_{self.fresh()[1:]}"
        outer, self.lines = self.lines, []
        self.finish_function(name, "private", self.steps("%x", depth + 1))
        self.lines = outer
        return self.emit(f"func.call @{name}({state}, %p, %c, %n, %shape) : {TYPES}")

    def for_loop(self, state, depth):
        i, carried = self.fresh(), self.fresh()
        result = self.emit(
            f"scf.for {i} = %c0 to %n step %c1 iter_args({carried} = {state}) -> {V} {{"
        )
        self.region(carried, depth)
        return result

    def affine_loop(self, state, depth):
        i, carried = self.fresh(), self.fresh()
        result = self.emit(f"affine.for {i} = 0 to 2 iter_args({carried} = {state}) -> {V} {{")
        self.region(carried, depth, "affine.yield")
        return result

    def while_loop(self, state, depth):
        result, i, before, j, after = (self.fresh() for _ in range(5))
        self.lines.append(
            f"{result}:2 = scf.while ({before} = {state}, {i} = %c0)"
            f" : ({V}, index) -> ({V}, index) {{"
        )
        again = self.emit(f"arith.cmpi ult, {i}, %n : index")
        before = self.steps(before, depth + 1) if self.random.random() < 0.5 else before
        self.lines.append(f"scf.condition({again}) {before}, {i} : {V}, index")
        self.lines.append(f"}} do {{ ^bb0({after}: {V}, {j}: index):")
        after, following = self.steps(after, depth + 1), self.emit(f"arith.addi {j}, %c1 : index")
        self.lines.append(f"scf.yield {after}, {following} : {V}, index }}")
        return f"{result}#0"

    def forall(self, state, depth):
        i, shared = self.fresh(), self.fresh()
        result = self.emit(f"scf.forall ({i}) in (1) shared_outs({shared} = {state}) -> {V} {{")
        part = self.emit(f"tensor.extract_slice {shared}[{i}] [4] [1] : {V} to {V}")
        part = self.steps(part, depth + 1)
        self.lines.append(
            f"scf.forall.in_parallel {{ tensor.parallel_insert_slice {part} into"
            f" {shared}[{i}] [4] [1] : {V} into {V} }} }}"
        )
        return result

    PLAIN = (overwrite,) * 4 + (fill, update, elementwise, insert, reshape, regroup, select)
    PLAIN += read_either, read_broadcast
    NESTED = branch, switch, execute, call, call
    LOOPS = for_loop, affine_loop, while_loop, forall


SPLIT = "\n// -----\n"


def bufferizable(text):
    """The names of the programs that bufferize, each on its own."""
    command = [stock_tool("mlir-opt"), BUFFERIZE, "--split-input-file"]
    output = subprocess.run(command, input=text, capture_output=True, text=True).stdout
    return set(re.findall(r"func\.func @(case\d+)\(", output))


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
    programs = {p.name: p.text for p in map(Program, range(first, first + count))}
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
