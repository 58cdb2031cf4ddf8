"""A generated program, and how several are spelled as one module."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal, Sequence

from support.builder import Statement, Value, constant_text, function_text, global_text, load_text
from support.generic_form import resource_section
from support.tensors import Tensor

Storage = Literal["inline", "resource", "global", "extern", "marked argument", "input"]

_COMPLEX_FORMULA = re.compile(
    r"complex\.(mul|div|abs|atan2|cos|exp|log|pow|r?sqrt|sign|sin|tan)"
    r"|linalg\.\w*(mat|dot|mmt|contract|conv|mul|div|square|elementwise).*complex<"
)


@dataclass(frozen=True)
class Constant:
    value: Value
    data: Tensor
    storage: Storage
    # What defines it, when that is an op.
    op: str


@dataclass
class Program:
    name: str
    constants: list[Constant] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    callees: dict[str, str] = field(default_factory=dict)
    results: list[Value] = field(default_factory=list)
    # The outermost values that have one right answer, of a type that the oracle can return.
    checkable: list[Value] = field(default_factory=list)
    # Its result is undefined: it must not fold, and cannot be run.
    is_undefined: bool = False
    # How many steps a right answer may be from the runner's. Nothing computes on such a value.
    ulps: dict[Value, int] = field(default_factory=dict)
    # What the runner executes in place of each op that upstream cannot lower.
    references: dict[str, str] = field(default_factory=dict)

    @property
    def body(self) -> str:
        return "\n".join([*self.callees.values(), *(each.text for each in self.statements)])

    @property
    def may_stay(self) -> bool:
        """Upstream's complex formulas fail at some edge values, and their ops then stay."""
        return bool(_COMPLEX_FORMULA.search(self.body))

    @property
    def inputs(self) -> list[Tensor]:
        return [constant.data for constant in self.constants if constant.storage == "input"]

    def needed_for(self, results: list[Value], name: str) -> "Program":
        """The part of the program that computes the given values."""
        live, statements = {value.name for value in results}, []
        for statement in reversed(self.statements):
            if any(value.name in live for value in statement.results):
                statements.append(statement)
                live |= uses_of(statement)
        constants = [constant for constant in self.constants if constant.value.name in live]
        callees = {}
        for symbol, text in reversed(self.callees.items()):
            if symbol in live:
                callees[symbol] = text
                live |= names_in(text)
        callees = dict(reversed(callees.items()))
        checkable = [value for value in self.checkable if value.name in live]
        parts = constants, statements[::-1], callees, results, checkable
        return Program(name, *parts, self.is_undefined, self.ulps, self.references)

    def with_input(self) -> "Program":
        """The same program with one of its constants, which TOSA does not fix, as an argument."""
        free = [constant for constant in self.constants if constant.op != "tosa.const"]
        chosen = free[len(self.body) % len(free)] if free else None
        constants = [replace(c, storage="input") if c is chosen else c for c in self.constants]
        return replace(self, constants=constants)


def names_in(text: str) -> set[str]:
    return set(re.findall(r"[%@]\w+", text))


def uses_of(statement: Statement) -> set[str]:
    return names_in(statement.text) - {value.name for value in statement.results}


class ModuleText:
    """The programs as one module, with the values of its parameters."""

    def __init__(self, programs: Sequence[Program], for_runner: bool = False):
        self.parameters: dict[str, Tensor] = {}
        self._blobs: dict[str, str] = {}
        self._lines: list[str] = []
        self._lines += {s: text for p in programs for s, text in p.callees.items()}.values()
        for program in programs:
            self._add(program, for_runner)
        self.text = "\n".join([*self._lines, resource_section(self._blobs)])

    def _add(self, program: Program, for_runner: bool) -> None:
        arguments, marks, body = [], {}, []
        for constant in program.constants:
            value, data = constant.value, constant.data
            key = f"{program.name}_{value.name[1:]}"
            if constant.storage in ("extern", "marked argument"):
                self.parameters[key] = data
            if constant.storage == "marked argument":
                marks[value] = f'prerun.param = "{key}"'
            if constant.storage in ("input", "marked argument"):
                arguments.append(value)
            else:
                body.append(f"{value} = {self._define(constant, key)}")
        references = program.references if for_runner else {}
        body += [references.get(each.text, each.text) for each in program.statements]
        self._lines.append(function_text(program.name, arguments, body, program.results, marks))

    def _define(self, constant: Constant, key: str) -> str:
        type, data = constant.value.type, constant.data
        if constant.storage == "inline":
            return constant_text(constant.op, type, data)
        if constant.storage == "resource":
            self._blobs[key] = data.blob()
            return constant_text(constant.op, type, f"dense_resource<{key}>")
        self._lines.append(global_text(key, type, None if constant.storage == "extern" else data))
        return load_text(key, type)
