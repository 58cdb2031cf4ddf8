"""The tools that the `workloads` suite times. Each is one entry of CONTENDERS.

A contender reads the weights from a file in its own best format, and writes the results to another.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

from bench.catalogue import Workload
from support import safetensors
from support.constants import Constants
from support.generic_form import Module
from support.tensors import Tensor, Type
from support.tools import PRERUN_OPT, mlir_opt, run_tool, stock_tool


@dataclass
class Job:
    workload: Workload
    weights: Path
    # For each group of weights, their names in that file.
    names: list[list[str]]
    result_types: list[Type]
    # Emptied before each timed run.
    outputs: Path


@dataclass
class Attempt:
    """A contender with its input prepared."""

    perform: Callable[[], object]
    # What the last `perform` wrote, or None if it left work undone.
    results: Callable[[], list[Tensor] | None]
    # Does only the start-up, whose time is taken off.
    start: Callable[[], object] = lambda: None


def _model(job: Job, spell: Callable[..., tuple[str, Type]], define: Callable[[str], str]) -> str:
    """A function that returns every group's result. `define` gives the op that yields a weight."""
    lines = []
    for number, (names, types) in enumerate(zip(job.names, job.workload.groups)):
        group = [f"%in{n} = {define(name)}" for n, name in enumerate(names)] + [spell(*types)[0]]
        lines += [re.sub(r"%(?=[a-z])", f"%g{number}.", line) for line in group]
    values = ", ".join(f"%g{number}.out" for number in range(len(job.names)))
    types_text, body = ", ".join(map(str, job.result_types)), "\n".join(lines)
    return f"func.func @main() -> ({types_text}) {{\n{body}\nreturn {values} : {types_text}\n}}\n"


def _returned(module: Module, parameters: dict[str, Tensor]) -> list[Tensor] | None:
    constants, ops = Constants(module, parameters), module.functions["main"].blocks[0].ops
    values = {op.result_name: value for op in ops if (value := constants.value(op))}
    returned = ops[-1].operands
    return [values[name] for name in returned] if values.keys() >= set(returned) else None


def _command(command: Sequence[str | Path]) -> Callable[[], object]:
    return lambda: run_tool(command)


def prerun(job: Job) -> Attempt:
    types = {name: tensor.type for name, tensor in safetensors.read(job.weights).items()}
    model = job.weights.with_name("prerun.mlir")
    model.write_text(
        "".join(
            f"ml_program.global private @{name}(#ml_program.extern<{type}>) : {type}\n"
            for name, type in types.items()
        )
        + _model(
            job, job.workload.mlir, lambda n: f"ml_program.global_load_const @{n} : {types[n]}"
        )
    )
    folded, exported = job.outputs / "folded.mlir", job.outputs / "folded.safetensors"
    options = f"parameters={job.weights} export={exported} {job.workload.prerun_options}"
    return Attempt(
        _command([PRERUN_OPT, f"--prerun={options.strip()}", model, "-o", folded]),
        lambda: _returned(Module.read(folded), safetensors.read(exported)),
        _command([PRERUN_OPT]),
    )


def numpy(job: Job) -> Attempt:
    output = job.outputs / "numpy.safetensors"
    types = {str(number): type for number, type in enumerate(job.result_types)}

    def perform() -> None:
        weights = safetensors.read(job.weights)

        def make(number: str) -> Tensor:
            result = job.workload.numpy(*(weights[name].numbers for name in job.names[int(number)]))
            element = types[number].element
            return Tensor(element, result.view(element.storage))

        safetensors.write_each(output, types, make)

    return Attempt(perform, lambda: list(map(safetensors.read(output).__getitem__, types)))


def stock_mlir(job: Job) -> Attempt:
    """Stock folders read only inline constants, for which bytecode is the fastest file."""
    weights = safetensors.read(job.weights)
    model, folded = job.weights.with_name("stock.mlirbc"), job.outputs / "folded.mlirbc"
    text = _model(
        job,
        job.workload.stock_mlir or job.workload.mlir,
        lambda name: f"arith.constant {weights[name].dense()} : {weights[name].type}",
    )
    mlir_opt(text, "--emit-bytecode", "-o", str(model))
    tool = stock_tool("mlir-opt")
    return Attempt(
        _command([tool, *job.workload.stock_flags, model, "--emit-bytecode", "-o", folded]),
        lambda: _returned(Module.parse(mlir_opt("", str(folded))), {}),
        _command([tool]),
    )


def write_alone(job: Job) -> Attempt:
    """The floor: results that are already in memory are written with plain calls."""
    attempt = numpy(job)
    attempt.perform()
    results = [Tensor(result.element, result.bits.copy()) for result in attempt.results() or []]
    named = {str(number): result for number, result in enumerate(results)}
    return Attempt(lambda: safetensors.write(job.outputs / "plain", named), lambda: results)


CONTENDERS: dict[str, Callable[[Job], Attempt]] = {
    "Prerun": prerun,
    "NumPy": numpy,
    "stock MLIR": stock_mlir,
    "write alone": write_alone,
}
