"""Folds a batch of programs and compares what comes out with their execution."""

import itertools
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping, Sequence

from property.programs.program import ModuleText, Program
from support import lowering, safetensors
from support.compare import difference
from support.constants import Constants
from support.generic_form import Module
from support.oracle import Call, run_calls
from support.tensors import Tensor
from support.tools import ToolError, prerun_opt

Results = list[list[Tensor] | None]

# When this many programs in a row fail a tool, the fault is not in any one of them.
_HOPELESS = 6

# Flags and environments under which folding must give what it gives by default.
_SETTINGS: dict[str, tuple[list[str], dict[str, str]]] = {
    "one thread": (["--mlir-disable-threading"], {}),
    **{isa: ([], {"PRERUN_ISA": isa}) for isa in ("baseline", "avx2", "avx512")},
}


@dataclass
class Failure:
    program: Program
    # "not folded", "wrong" or "tool failed".
    kind: str
    detail: str


class _Subject:
    """The programs as Prerun is given them."""

    def __init__(self, programs: Sequence[Program], folder: Path):
        self.programs = programs
        self.module = ModuleText(programs)
        self.parameters = folder / "parameters.safetensors"
        safetensors.write(self.parameters, self.module.parameters)

    def fold(
        self, flag: str, flags: Sequence[str] = (), environment: Mapping[str, str] = {}
    ) -> str:
        flag += f" parameters={self.parameters}"
        return prerun_opt(self.module.text, flag, *flags, environment=environment)

    def returned(self, folded: str) -> Results:
        """Each program's results, where all of them are constants."""
        module = Module.parse(folded)
        constants, functions = Constants(module), module.functions
        found: Results = []
        for program in self.programs:
            *ops, end = functions[program.name].blocks[0].ops
            values = {op.result_name: value for op in ops if (value := constants.value(op))}
            is_folded = values.keys() >= set(end.operands)
            found.append([values[name] for name in end.operands] if is_folded else None)
        return found


def _execute(programs: Sequence[Program], text: str, parameters: dict[str, Tensor]) -> Results:
    calls = [Call(p.name, p.inputs) for p in programs if not p.is_undefined]
    results = iter(run_calls(Module.parse(text), calls, parameters))
    return [None if program.is_undefined else next(results) for program in programs]


def _difference(expected: Tensor, actual: Tensor, ulps: int) -> str | None:
    """The steps of a complex number are those of its larger part."""
    element = expected.element
    step = 2.0 ** (element.exponent_width + 1 - element.width) if element.is_complex else 0
    return difference(expected, actual, ulps, ulps * step)


def _judge(
    programs: Sequence[Program], expected: Results, actual: Results, setting: str = ""
) -> list[Failure]:
    """With a `setting`, both sides are Prerun's and no slack is allowed."""
    failures = []
    for program, wanted, got in zip(programs, expected, actual):
        if wanted and got:
            for value, *pair in zip(program.results, wanted, got):
                ulps = 0 if setting in _SETTINGS else program.ulps.get(value, 0)
                if how := _difference(pair[0], pair[1], ulps):
                    failures.append(Failure(program, "wrong", f"{setting} {value}: {how}".strip()))
                    break
        elif got:
            failures.append(Failure(program, "wrong", f"{setting} an undefined result was folded"))
        elif wanted and (setting or not program.may_stay):
            failures.append(Failure(program, "not folded", setting))
    return failures


def _check_folding(subject: _Subject, expected: Results) -> list[Failure]:
    flag = "--prerun-fold=max-growth=inf"
    folded = subject.fold(flag)
    actual = subject.returned(folded)
    failures = _judge(subject.programs, expected, actual)
    for setting, (flags, environment) in _SETTINGS.items():
        if (other := subject.fold(flag, flags, environment)) != folded:
            failures += _judge(subject.programs, actual, subject.returned(other), setting)
    return failures


def _check_partial(programs: Sequence[Program], expected: Results, folder: Path) -> list[Failure]:
    """With one constant known only at run time, what the whole pass leaves must still agree."""
    chosen = [
        (program.with_input(), results)
        for program, results in zip(programs, expected)
        if results and not any(each.text in program.references for each in program.statements)
    ]
    partial = [program for program, _ in chosen]
    actual = _execute(partial, _Subject(partial, folder).fold("--prerun=exact=true"), {})
    return _judge(partial, [results for _, results in chosen], actual, "with a run-time input:")


def _check_together(programs: Sequence[Program], partial: bool) -> list[Failure]:
    try:
        reference = ModuleText(programs, for_runner=True)
        expected = _execute(programs, reference.text, reference.parameters)
        with tempfile.TemporaryDirectory() as folder:
            if partial:
                return _check_partial(programs, expected, Path(folder))
            return _check_folding(_Subject(programs, Path(folder)), expected)
    except ToolError as error:
        if len(programs) == 1:
            return [Failure(programs[0], "tool failed", str(error))]
    half = len(programs) // 2
    failures = _check_together(programs[:half], partial)
    if len(failures) == half >= _HOPELESS:
        raise ToolError(
            f"every program fails, as does {failures[0].program.name}: {failures[0].detail}"
        )
    return failures + _check_together(programs[half:], partial)


def check(programs: Sequence[Program], partial: bool = False) -> list[Failure]:
    """Programs that are lowered differently run apart, so that a batch cannot change a result."""

    def variant(program: Program) -> tuple[bool, bool]:
        return lowering.variant(
            program.body + "".join(str(c.value.type) for c in program.constants)
        )

    groups = itertools.groupby(sorted(programs, key=variant), variant)
    return [failure for _, group in groups for failure in _check_together([*group], partial)]


def shrink(failure: Failure, program: Program, partial: bool) -> Failure:
    """The same kind of failure in the shortest part of the program that has one."""
    parts = [program.needed_for([v], f"{program.name}_{v.name[1:]}") for v in program.checkable]
    failures = [each for each in check(parts, partial) if each.kind == failure.kind]
    return min([*failures, failure], key=lambda each: len(each.program.body))
