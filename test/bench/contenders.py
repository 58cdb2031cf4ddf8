"""The tools that the `workloads` suite times. Each is one entry of CONTENDERS.

A contender reads the weights from a file in its own best format, and writes the results to another.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

import numpy as np

from bench.catalogue import Build, Case, Workload
from support import safetensors
from support.builder import Builder, Value, global_text, load_text
from support.constants import Constants
from support.generic_form import Module
from support.tensors import Tensor
from support.tools import PRERUN_OPT, mlir_opt, run_tool, stock_tool


@dataclass
class Job:
    workload: Workload
    weights: Path
    # For each case, the names of its inputs in that file.
    names: list[list[str]]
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


def _model(
    job: Job, spell: Callable[[Case], Build], define: Callable[[Builder, str], Value]
) -> str:
    """A function that returns every case's result. `define` gives the weight of a name."""
    b = Builder()
    results = [
        spell(case)(b, *(define(b, name) for name in names))
        for names, case in zip(job.names, job.workload.cases)
    ]
    return b.current.function("main", results)


def _returned(module: Module, parameters: dict[str, Tensor]) -> list[Tensor] | None:
    constants, ops = Constants(module, parameters), module.functions["main"].blocks[0].ops
    values = {op.result_name: value for op in ops if (value := constants.value(op))}
    returned = ops[-1].operands
    return [values[name] for name in returned] if values.keys() >= set(returned) else None


def _command(command: Sequence[str | Path]) -> Callable[[], object]:
    return lambda: run_tool(command)


def prerun(job: Job) -> Attempt:
    types = {name: tensor.type for name, tensor in safetensors.read(job.weights).items()}
    model = job.weights.with_name("prerun.mlirbc")
    text = "".join(f"{global_text(name, type)}\n" for name, type in types.items())
    text += _model(
        job, lambda case: case.mlir, lambda b, n: b.emit(load_text(n, types[n]), types[n])
    )
    mlir_opt(text, "--emit-bytecode", "-o", str(model))
    folded, exported = job.outputs / "folded.mlirbc", job.outputs / "folded.safetensors"
    options = f"parameters={job.weights} export={exported} {job.workload.prerun_options}"
    return Attempt(
        _command(
            [PRERUN_OPT, f"--prerun={options.strip()}", model, "--emit-bytecode", "-o", folded]
        ),
        lambda: _returned(Module.parse(mlir_opt("", str(folded))), safetensors.read(exported)),
        _command([PRERUN_OPT, "--prerun"]),
    )


def _as_array(tensor: Tensor) -> np.ndarray:
    """Without a copy."""
    return tensor.bits.view(f"<{'f' if tensor.element.is_float else 'i'}{tensor.element.size}")


def numpy(job: Job) -> Attempt:
    output = job.outputs / "numpy.safetensors"
    types = {str(number): case.result for number, case in enumerate(job.workload.cases)}

    def perform() -> None:
        weights = safetensors.read(job.weights)

        def make(number: str) -> Tensor:
            inputs = (_as_array(weights[name]) for name in job.names[int(number)])
            result = job.workload.cases[int(number)].numpy(*inputs)
            element = types[number].element
            return Tensor(element, result.view(element.storage))

        safetensors.write_each(output, types, make)

    return Attempt(perform, lambda: list(map(safetensors.read(output).__getitem__, types)))


def onnx_runtime(job: Job) -> Attempt:
    """Its constant folder runs as a session is made, which saves the optimised model."""
    import onnx
    import onnxruntime

    graph, weights = onnx.GraphProto(name="main"), safetensors.read(job.weights)
    for number, (names, case) in enumerate(zip(job.names, job.workload.cases)):
        for n, name in enumerate(names):
            array = _as_array(weights[name])
            graph.initializer.append(onnx.numpy_helper.from_array(array, f"g{number}.in{n}"))
        own = onnx.parser.parse_graph(f"case () => (out) {{\n{case.onnx}\n}}")
        for node in own.node:
            node.input[:] = [f"g{number}.{name}" for name in node.input]
            node.output[:] = [f"g{number}.{name}" for name in node.output]
        graph.node.extend(own.node)
        graph.output.add(name=f"g{number}.out")
    model, folded = job.weights.with_name("model.onnx"), job.outputs / "folded.onnx"
    versions = [onnx.helper.make_opsetid("", 21)]
    proto = onnx.helper.make_model(graph, opset_imports=versions, ir_version=10)
    onnx.save(proto, model, save_as_external_data=True, location="model.data")

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(folded)
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", "folded.data"
    )

    def results() -> list[Tensor] | None:
        saved = onnx.load(folded).graph
        values = {value.name: onnx.numpy_helper.to_array(value) for value in saved.initializer}
        if saved.node:
            return None
        return [
            Tensor(case.result.element, values[f"g{n}.out"].view(case.result.element.storage))
            for n, case in enumerate(job.workload.cases)
        ]

    return Attempt(lambda: onnxruntime.InferenceSession(model, options), results)


def stock_mlir(job: Job) -> Attempt:
    """Stock folders read only inline constants, for which bytecode is the fastest file."""
    if not job.workload.stock_flags:
        return Attempt(lambda: None, lambda: None)
    weights = safetensors.read(job.weights)
    model, folded = job.weights.with_name("stock.mlirbc"), job.outputs / "folded.mlirbc"
    text = _model(
        job,
        lambda case: case.stock_mlir or case.mlir,
        lambda b, name: b.constant(weights[name].type, weights[name]),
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
    attempt = prerun(job)
    attempt.perform()
    results = [Tensor(result.element, result.bits.copy()) for result in attempt.results() or []]
    named = {str(number): result for number, result in enumerate(results)}
    return Attempt(lambda: safetensors.write(job.outputs / "plain", named), lambda: results)


OURS, FLOOR = "Prerun", "write alone"
CONTENDERS: dict[str, Callable[[Job], Attempt]] = {
    OURS: prerun,
    "NumPy": numpy,
    "ONNX Runtime": onnx_runtime,
    "stock MLIR": stock_mlir,
    FLOOR: write_alone,
}
PEERS = [tool for tool in CONTENDERS if tool not in (OURS, FLOOR)]
