"""Every `ts` op gives the same result folded, run under mlir-runner, and worked out in Python.

RUN: %python %s
"""

import itertools
import math
import random
import re
import subprocess
from dataclasses import dataclass

from support.tools import PRERUN_OPT, ROOT, prerun_opt, run_tool, runner_libraries_flag, stock_tool

SHAPE, PARTIAL = "!ts.shape", "!ts.partial_shape"
CASES_PER_OP = 14
FOLDERS = "--canonicalize", "--sccp", "--prerun-fold"
TO_LLVM = (
    "--ts-lower",
    "--one-shot-bufferize=bufferize-function-boundaries",
    "--convert-scf-to-cf",
    "--convert-vector-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)
RUNNER = [
    stock_tool("mlir-runner"),
    "--entry-point-result=void",
    runner_libraries_flag(),
]
FAILS = object()
chance = random.Random(4)


@dataclass
class Case:
    op: str
    lines: list
    type: str
    expected: object


def any_shape(extents=(0, 1, 1, 2, 3, 7, 65536, 2**31, 2**32 - 1, 2**63 - 1)):
    rank = chance.choice([0, 1, 2, 2, 3, 3, 4, 10, 64])
    return [chance.choice(extents if rank < 10 else (1,) * 6 + extents) for _ in range(rank)]


def blurred(shape, others):
    """Much the same shape, so that both outcomes of an op are common."""
    if chance.random() < 0.2:
        shape = shape[1:]
    return [chance.choice(others) if chance.random() < 0.3 else extent for extent in shape]


def partial_of(shape):
    return None if chance.random() < 0.15 else blurred(shape, [-1, -1, -1, 5])


def build(name, type, shape):
    if shape is None:
        return f"{name} = ts.build_unranked_partial_shape"
    return f"{name} = ts.build_{'shape' if type == SHAPE else 'partial_shape'} {shape}"


def merged(a, b):
    if a is None or b is None:
        return b if a is None else a
    if len(a) != len(b) or any(x != y and -1 not in (x, y) for x, y in zip(a, b)):
        return FAILS
    return [y if x == -1 else x for x, y in zip(a, b)]


def broadcast(a, b):
    pairs = list(itertools.zip_longest(a[::-1], b[::-1], fillvalue=1))[::-1]
    if any(x != y and 1 not in (x, y) for x, y in pairs):
        return FAILS
    return [y if x == 1 else x for x, y in pairs]


def cases_of_shapes():
    a = any_shape()
    b, p, q = blurred(a, [1, 1, 1, 4]), partial_of(a), partial_of(a)
    index, count = chance.randrange(-1, len(a) + 1), math.prod(a)
    extent = a[index] if 0 <= index < len(a) else FAILS
    inputs = [build("%a", SHAPE, a), build("%b", SHAPE, b), f"%i = arith.constant {index} : i32"]
    inputs += [build("%p", PARTIAL, p), build("%q", PARTIAL, q)]
    for text, type, expected in [
        ("get_rank %a", "i64", len(a)),
        (f"get_rank %p : {PARTIAL}", "i64", -1 if p is None else len(p)),
        ("get_dimension %a, %i", "i64", extent),
        (f"get_dimension %a, {index % 2**31}", "i64", extent),
        ("get_num_elements %a", "i64", count if count < 2**63 else FAILS),
        ("equal_shape %a, %b", "i1", int(a == b)),
        ("to_shape %p", SHAPE, FAILS if p is None or -1 in p else p),
        ("to_partial_shape %a", PARTIAL, a),
        ("broadcast %b, %a", SHAPE, broadcast(b, a)),
        ("merge %p, %q", PARTIAL, merged(p, q)),
        (f"merge %b, %q : {SHAPE}, {PARTIAL}", PARTIAL, merged(b, q)),
        ("is_compatible %p, %q", "i1", int(merged(p, q) is not FAILS)),
    ]:
        yield Case(text.split()[0], [*inputs, f"%r = ts.{text}"], type, expected)


def cases_of_tensors():
    shape = [chance.randrange(4) for _ in range(chance.randrange(5))]
    asserted = partial_of(shape)
    type = f"tensor<{''.join(f'{extent}x' for extent in shape)}i8>"
    tensor = f"%t = tensor.empty() : {type}"
    yield Case("shape_of", [tensor, f"%r = ts.shape_of %t : {type}"], SHAPE, shape)
    lines = [tensor, build("%p", PARTIAL, asserted)]
    lines += [f"%e = ts.ensure_shape %t, %p : {type}, {PARTIAL}", f"%r = ts.shape_of %e : {type}"]
    yield Case("ensure_shape", lines, SHAPE, merged(shape, asserted))


def program(cases):
    prints = {SHAPE: "ts.print_shape %r", PARTIAL: "ts.print_partial_shape %r"}
    text = ""
    for number, case in enumerate(cases):
        body = [*case.lines, prints.get(case.type, f"vector.print %r : {case.type}"), "return"]
        text += f"func.func @case{number}() {{\n" + "\n".join(body) + "\n}\n"
    calls = "".join(f"call @case{number}() : () -> ()\n" for number in range(len(cases)))
    return f"{text}func.func @main() {{\n{calls}return\n}}\n"


def printed(case):
    if case.type == SHAPE:
        return f"shape{case.expected}".replace(" ", "")
    if case.type == PARTIAL:
        return (
            f"partial_tensor_shape = {'Unknown rank' if case.expected is None else case.expected}"
        )
    return str(case.expected)


def unfolded_ops(text):
    return set(re.findall(r"\bts\.(?!build|print)(\w+) %", text))


def check_results(cases):
    text = program(cases)
    folded = {flag: prerun_opt(text, flag) for flag in (*FOLDERS, "--ts-refine-shapes")}
    for flag, module in folded.items():
        # These two fold only to constants, and the tensor that ensure_shape gives is none.
        allowed = {"ensure_shape"} if flag in ("--sccp", "--prerun-fold") else set()
        assert unfolded_ops(module) <= allowed, f"{flag} leaves {unfolded_ops(module)}"
    for name, module in {"unfolded": text, **folded}.items():
        lines = run_tool(RUNNER, prerun_opt(module, *TO_LLVM)).splitlines()
        for case, line in zip(cases, lines, strict=True):
            assert line == printed(case), f"{name}: {case} printed {line}"


def check_failures(cases):
    for flag in FOLDERS:
        functions = prerun_opt(program(cases), flag).split("func.func")[1:]
        for case, function in zip(cases, functions):
            assert case.op in unfolded_ops(function), f"{flag} folded {case}"
    # Each failure ends a process, so only a few of each op are run.
    samples = [[case for case in cases if case.op == op][:2] for op in {case.op for case in cases}]
    for case in itertools.chain(*samples):
        lowered = prerun_opt(program([case]), *TO_LLVM)
        refine = [PRERUN_OPT, "--ts-refine-shapes"]
        done = subprocess.run(refine, input=program([case]), capture_output=True, text=True)
        assert f"error: 'ts.{case.op}' op cannot take" in done.stderr, (case, done)
        quiet = {"LLVM_DISABLE_SYMBOLIZATION": "1"}
        done = subprocess.run(RUNNER, input=lowered, capture_output=True, text=True, env=quiet)
        assert done.returncode and f"'ts.{case.op}' failed" in done.stderr, (case, done)


def main():
    cases = [c for _ in range(CASES_PER_OP) for c in (*cases_of_shapes(), *cases_of_tensors())]
    sound = [case for case in cases if case.expected is not FAILS]
    failing = [case for case in cases if case.expected is FAILS]

    sections = (ROOT / "docs" / "ts-dialect.md").read_text().split("### `ts.")[1:]
    documented = {section.split("`")[0]: section for section in sections}
    assert {case.op for case in sound} == {op for op in documented if "Folds" in documented[op]}
    assert {case.op for case in failing} == {op for op in documented if "Fails" in documented[op]}
    check_results(sound)
    check_failures(failing)


main()
