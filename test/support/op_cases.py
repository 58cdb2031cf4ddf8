"""Checks that functions without arguments fold to constants, and to what mlir-runner computes.

    python -m support.op_cases MODULE.mlir

A test may also build its functions from tables, where a string stands for an operand:

    "2x3xf32"         a tensor of seeded values; "xf32" has rank 0, and "f32" is a scalar
    "?2x3xf32"        the same, as a tensor<?x3xf32>; with a leading "*", as a tensor<*xf32>
    "2xi8 = [1, -1]"  a tensor or scalar of these values
    "2xi8 in 0..8"    seeded values from this range, less its end
    "[2, 3]"          a TOSA shape
"""

import bisect
import itertools
import json
import re
import sys
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Sequence

import numpy as np

from support import mlir_21
from support.builder import Builder, Value, constant_text, function_text, parse_type
from support.compare import differences
from support.constants import CONSTANT_OPS, Constants
from support.generic_form import Module
from support.oracle import Call, run_calls, supported_type
from support.tensors import Tensor, Type
from support.tools import prerun_opt

# A constant cannot have every type, so a cast may follow it.
_AFTER_FOLDING = {*CONSTANT_OPS, "func.return", "tensor.cast"}
_EXTENTS = re.compile(r"(\*?)(x|(?:\??\d+x)*)(.*)")


@dataclass
class Case:
    label: str
    lines: list[str]
    results: list[Value]

    def function(self, name: str) -> str:
        return function_text(name, [], self.lines, self.results)


def type_of(spec: str, is_exact: bool = False) -> str:
    match = _EXTENTS.match(spec)
    assert match
    is_unranked, extents, element = match.groups()
    if not extents:
        return element
    if is_exact:
        extents = extents.replace("?", "")
    else:
        extents = "*x" if is_unranked else re.sub(r"\?\d+", "?", extents)
    return f"tensor<{extents.lstrip('x')}{element}>"


def seeded(type: Type, bounds: str, seed: str) -> Tensor:
    element, random = type.element, np.random.default_rng(zlib.crc32(seed.encode()))
    numbers: np.ndarray
    if element.is_integer:
        low, high = map(int, bounds.split("..")) if bounds else (-(1 << 62), 1 << 62)
        numbers = random.integers(low, high, type.bits_shape)
    else:
        least, most = map(float, (bounds or "-4..4").split(".."))
        numbers = random.uniform(least, most, type.bits_shape)
    return Tensor.of(element, numbers)


def define(b: Builder, spec: str, seed: str) -> Value:
    if spec.startswith("["):
        return b.tosa_shape(json.loads(spec))
    spec, _, literal = spec.partition(" = ")
    spec, _, bounds = spec.partition(" in ")
    exact, type = type_of(spec, is_exact=True), type_of(spec)
    if not literal and supported_type(exact).count:
        literal = seeded(supported_type(exact), bounds, seed).literal()
    literal = f"dense<{literal}>" if exact.startswith("tensor") else literal
    name = "complex.constant" if exact.startswith("complex") else "arith.constant"
    value = b.emit(constant_text(name, parse_type(exact), literal), parse_type(exact))
    return value if exact == type else b.op("tensor.cast", value, to=parse_type(type))


def _begin(
    head: str, operands: Sequence[str], results: Sequence[str]
) -> tuple[str, Builder, list[Value]]:
    """A case's label, and a builder that has defined its operands."""
    b, label = Builder(), f"{head} ({', '.join(operands)}) -> {', '.join(results)}"
    return label, b, [define(b, spec, f"{label}%v{n}") for n, spec in enumerate(operands)]


def written(results: str, text: str) -> Case:
    """Any ops, of which one defines `%r`. Several `results` are separated by commas."""
    types = [parse_type(type_of(result)) for result in results.split(", ")]
    return Case(text, [text], [Value(f"%r#{n}", type) for n, type in enumerate(types)])


def op(name: str, operands: Sequence[str], results: str, properties: str = "") -> Case:
    """Any op without regions. Several `results` are separated by commas."""
    types = [type_of(result) for result in results.split(", ")]
    label, b, values = _begin(f"{name} {properties}", operands, types)
    returned = b.op_all(name, values, [parse_type(type) for type in types], properties)
    return Case(label, b.current.lines, returned)


def linalg(head: str, inputs: Sequence[str], output: str, tail: str = "") -> Case:
    """A named linalg op. `tail` takes the place of its result type."""
    result = type_of(output.partition(" ")[0])
    label, b, values = _begin(f"linalg.{head} {tail}", [*inputs, output], [result])
    returned = b.linalg(head, values[:-1], values[-1], tail)
    return Case(label, b.current.lines, [returned])


def fold(text: str) -> Module:
    return Module.parse(prerun_opt(text, "--prerun-fold=max-growth=inf"))


def ops_left(module: Module, function: str) -> list[str]:
    ops = module.functions[function].blocks[0].ops
    return [op.name for op in ops if op.name not in _AFTER_FOLDING]


def _returned(module: Module, function: str) -> list[Tensor]:
    """What a function that has folded returns."""
    constants = Constants(module)
    values: dict[str, Tensor] = {}
    *ops, terminator = module.functions[function].blocks[0].ops
    for op in ops:
        values[op.result_name] = constants.value(op) or values[op.operands[0]]
    return [values[name] for name in terminator.operands]


def faults(text: str) -> dict[str, list[str]]:
    """What is wrong with each public function."""
    before, after = Module.parse(text), fold(text)
    names = list(before.public_functions)
    assert names, "there is no public function"
    return {
        name: [f"{left} was not folded" for left in ops_left(after, name)]
        or differences(expected, _returned(after, name))
        for name, expected in zip(names, run_calls(before, [Call(name) for name in names]))
    }


def _exit_on_faults(found: Iterable[tuple[str, list[str]]]) -> None:
    lines = [f"{label}: {fault}" for label, own in found for fault in own]
    if lines:
        sys.exit("\n".join(lines))


def module_of(cases: Sequence[Case]) -> str:
    return "".join(case.function(f"case{n}") for n, case in enumerate(cases))


def outcomes(cases: Sequence[Case], attributes: str = "") -> list[list[Tensor] | str]:
    """Each case's results, or the reason why it stays. `attributes` are the module's."""
    text = f"module attributes {{{attributes}}} {{ {module_of(cases)} }}"
    with tempfile.NamedTemporaryFile("r", suffix=".json") as report:
        flag = f"--prerun-fold=max-growth=inf report={report.name}"
        module = Module.parse(prerun_opt(text, flag))
        rows = json.loads(Path(report.name).read_text())["ops"]
    last_lines = list(itertools.accumulate(case.function("f").count("\n") for case in cases))
    reasons: dict[int, str] = {}
    for row in rows:
        if row["outcome"] == "stayed" and row["reason"] != "input-stayed":
            line = int(row["location"].split(":")[1])
            reasons.setdefault(bisect.bisect_left(last_lines, line), row["reason"])
    return [
        reasons[n] if ops_left(module, f"case{n}") else _returned(module, f"case{n}")
        for n in range(len(cases))
    ]


def expect(table: Iterable[tuple[Case, object]], attributes: str = "") -> None:
    """Each case comes with the numbers of its results, end to end, or the reason why it stays."""
    rows = [row for row in table if not mlir_21.lacks(row[0].label)]
    found = []
    for (case, wanted), got in zip(rows, outcomes([case for case, _ in rows], attributes)):
        if isinstance(got, str):
            shown, matches = got, got == wanted
        else:
            numbers = [number for tensor in got for number in tensor.numbers.ravel().tolist()]
            shown = str(numbers)
            # As text, -0 differs from 0 and a NaN matches a NaN.
            matches = shown == str(np.ravel(np.array(wanted, object)).tolist())
        found.append((case.label, [] if matches else [f"expected {wanted}, got {shown}"]))
    _exit_on_faults(found)


def check(batches: Iterable[Sequence[Case]]) -> None:
    """Each batch is one module."""
    for batch in batches:
        cases = [case for case in batch if not mlir_21.lacks(case.label)]
        found = faults(module_of(cases)).values()
        _exit_on_faults(zip((case.label for case in cases), found, strict=True))


if __name__ == "__main__":
    _exit_on_faults(faults(Path(sys.argv[1]).read_text()).items())
