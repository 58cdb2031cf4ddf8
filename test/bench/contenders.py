"""The tools that the `workloads` suite times. Each is one entry of CONTENDERS.

A contender reads the weights from a file in its own best format, and writes the results to another.
"""

import math
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Callable, Sequence

from bench.cases import Build, Case
from bench.catalogue import Workload
from bench.commands import INTERFACES, Interface, empty_job
from bench.eager import LACKING, Library, NumPy, PyTorch
from bench.stopwatch import best_time
from support import safetensors
from support.builder import Builder, Value, global_text, load_text
from support.constants import Constants
from support.generic_form import Module
from support.tensors import Tensor, Type
from support.tools import mlir_opt, run_tool, stock_tool


@dataclass
class Job:
    workload: Workload
    weights: Path
    # For each case, the names of its inputs in that file.
    names: list[list[str]]
    # Emptied before each timed run.
    outputs: Path
    # The seconds that a compiler may take.
    compile_limit: float

    @property
    def types(self) -> dict[str, Type]:
        cases = zip(self.names, self.workload.cases)
        return {name: type for names, case in cases for name, type in zip(names, case.inputs)}

    def path(self, name: str) -> Path:
        """For a file that outlives the timed runs."""
        return self.weights.with_name(name)


@dataclass
class Attempt:
    """A contender with its input prepared."""

    perform: Callable[[], object]
    # What the last `perform` wrote, or None if it left work undone.
    results: Callable[[], list[Tensor] | None]
    # Does only the start-up, whose time is taken off.
    start: Callable[[], object] = lambda: None
    # What it took to compile a program for this model, before `perform` could run it.
    compile_seconds: float = 0


_NO_ATTEMPT = Attempt(lambda: None, lambda: None)


def _results(
    job: Job, b: Builder, spell: Callable[[Case], Build], define: Callable[[str], Value]
) -> list[Value]:
    """Every case's result. `define` gives the weight of a name."""
    cases = zip(job.names, job.workload.cases)
    return [spell(case)(b, *map(define, names)) for names, case in cases]


def _returned(module: Module, parameters: dict[str, Tensor]) -> list[Tensor] | None:
    constants, ops = Constants(module, parameters), module.functions["main"].blocks[0].ops
    values = {op.result_name: value for op in ops if (value := constants.value(op))}
    returned = ops[-1].operands
    return [values[name] for name in returned] if values.keys() >= set(returned) else None


def _command(command: Sequence[str | Path]) -> Callable[[], object]:
    return lambda: run_tool(command)


def _prerun(interface: Interface, job: Job) -> Attempt:
    model = job.path("prerun.mlirbc")
    if not model.exists():
        b, types = Builder(), job.types
        results = _results(
            job, b, lambda case: case.mlir, lambda n: b.emit(load_text(n, types[n]), types[n])
        )
        text = "".join(f"{global_text(name, type)}\n" for name, type in types.items())
        mlir_opt(text + b.current.function("main", results), "--emit-bytecode", "-o", str(model))
    folded, exported = job.outputs / "folded.mlirbc", job.outputs / "folded.safetensors"
    options = {"parameters": str(job.weights), "export": str(exported)}
    if job.workload.grows:
        options["max-growth"] = "inf"
    return Attempt(
        _command(interface(model, folded, options)),
        lambda: _returned(Module.parse(mlir_opt("", str(folded))), safetensors.read(exported)),
        _command(empty_job(interface, job.path("empty.mlir"))),
    )


def _eager(make_library: Callable[[], Library], job: Job) -> Attempt:
    p, output, cases = make_library(), job.outputs / "eager.safetensors", job.workload.cases
    types = {str(number): case.result for number, case in enumerate(cases)}

    def perform(formula: int) -> None:
        def compute(read: Callable[[str], Any], name: str) -> Any:
            return cases[int(name)].formulas[formula](p, *map(read, job.names[int(name)]))

        p.run(job.weights, output, types, compute)

    def seconds(formula: int) -> float:
        try:
            return best_time(partial(perform, formula), partial(output.unlink, missing_ok=True), 2)
        except LACKING:
            return math.inf

    times = [seconds(formula) for formula in range(len(cases[0].formulas))]
    if min(times) == math.inf:
        return _NO_ATTEMPT
    return Attempt(
        partial(perform, times.index(min(times))),
        lambda: list(map(safetensors.read(output).__getitem__, types)),
    )


def onnx_runtime(job: Job) -> Attempt:
    """Its constant folder runs as a session is made, which saves the optimised model."""
    import onnx
    import onnxruntime

    if not all(case.onnx for case in job.workload.cases):
        return _NO_ATTEMPT
    graph, weights = onnx.GraphProto(name="main"), safetensors.read(job.weights)
    for number, (names, case) in enumerate(zip(job.names, job.workload.cases)):
        for n, name in enumerate(names):
            array = NumPy().array(weights[name])
            graph.initializer.append(onnx.numpy_helper.from_array(array, f"g{number}.in{n}"))
        own = onnx.parser.parse_graph(f"case () => (out) {{\n{case.onnx}\n}}")
        for node in own.node:
            node.input[:] = [f"g{number}.{name}" for name in node.input]
            node.output[:] = [f"g{number}.{name}" for name in node.output]
        graph.node.extend(own.node)
        graph.output.add(name=f"g{number}.out")
    model, folded = job.path("model.onnx"), job.outputs / "folded.onnx"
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


def _iree_model(job: Job) -> Path:
    """All the work is in an initializer, so IREE's own policy on hoisting holds nothing back."""
    model, types = job.path("iree.mlir"), job.types
    b = Builder()

    def load(name: str, type: Type) -> Value:
        return b.emit(f"util.global.load @{name} : {type}", type)

    with b.region() as initializer:
        results = _results(
            job, b, lambda case: case.iree_mlir or case.mlir, lambda name: load(name, types[name])
        )
        for n, result in enumerate(results):
            b.emit_all(f"util.global.store {result}, @r{n} : {result.type}", [])
    loads = [load(f"r{n}", result.type) for n, result in enumerate(results)]
    lines = [
        *(
            f'util.global private @{w} = #flow.parameter.named<"model"::"{w}"> : {types[w]}'
            for w in types
        ),
        *(f"util.global private @r{n} : {result.type}" for n, result in enumerate(results)),
        f"util.initializer {initializer.text('util.return')}",
        b.current.function("main", loads),
    ]
    model.write_text("\n".join(lines))
    return model


def iree_encoder(job: Job) -> Attempt:
    """iree-compile splits the weight work off as a module, which is compiled in turn and run."""
    from bench import iree_tools

    types, model = [case.result for case in job.workload.cases], _iree_model(job)
    start = time.perf_counter()
    encoder = iree_tools.compile_with_encoder(model, job.compile_limit)
    seconds = time.perf_counter() - start
    # It leaves to load time what is small, or larger than its inputs.
    if not encoder or sum(encoder.sizes.values()) < sum(type.size for type in types):
        return _NO_ATTEMPT
    output = job.outputs / "encoded"
    return Attempt(
        partial(encoder.encode, job.weights, output),
        partial(encoder.results, job.weights, output, types),
        compile_seconds=seconds,
    )


def iree_constant_evaluation(job: Job) -> Attempt:
    """iree-compile takes the weights in, compiles and runs their work, and exports the results."""
    from bench import iree_tools

    model, archive = _iree_model(job), job.outputs / "folded.irpa"
    flags = [
        f"--iree-parameter-import=model={job.weights}",
        f"--iree-parameter-import-maximum-size={1 << 40}",
        f"--iree-parameter-export=folded={archive}",
        "--iree-parameter-export-minimum-size=0",
    ]

    def results() -> list[Tensor] | None:
        stored = dict(iree_tools.read_index(archive).items()) if archive.exists() else {}
        types = {f"r{n}": case.result for n, case in enumerate(job.workload.cases)}
        if not stored.keys() >= types.keys():
            return None
        return [Tensor.from_bytes(t, iree_tools.data(stored[name])) for name, t in types.items()]

    (empty := job.path("empty.mlir")).write_text("func.func @main() { return }")
    compile = partial(iree_tools.compile, output=job.outputs / "main.vmfb", limit=job.compile_limit)
    return Attempt(partial(compile, model, flags), results, partial(compile, empty, []))


def stock_mlir(job: Job) -> Attempt:
    """Stock folders read only inline constants, for which bytecode is the fastest file."""
    if not job.workload.stock_flags:
        return _NO_ATTEMPT
    weights = safetensors.read(job.weights)
    model, folded = job.path("stock.mlirbc"), job.outputs / "folded.mlirbc"
    b = Builder()
    results = _results(
        job,
        b,
        lambda case: case.stock_mlir or case.mlir,
        lambda name: b.constant(weights[name].type, weights[name]),
    )
    mlir_opt(b.current.function("main", results), "--emit-bytecode", "-o", str(model))
    tool = stock_tool("mlir-opt")
    return Attempt(
        _command([tool, *job.workload.stock_flags, model, "--emit-bytecode", "-o", folded]),
        lambda: _returned(Module.parse(mlir_opt("", str(folded))), {}),
        _command([tool]),
    )


def write_alone(job: Job) -> Attempt:
    """The floor: results that are already in memory are written with plain calls."""
    attempt = CONTENDERS[OURS](job)
    attempt.perform()
    results = [Tensor(result.element, result.bits.copy()) for result in attempt.results() or []]
    named = {str(number): result for number, result in enumerate(results)}
    return Attempt(lambda: safetensors.write(job.outputs / "plain", named), lambda: results)


OURS, FLOOR, ENCODER = "prerun-opt", "write alone", "IREE encoder"
PEERS: dict[str, Callable[[Job], Attempt]] = {
    "PyTorch": partial(_eager, PyTorch),
    "NumPy": partial(_eager, NumPy),
    "ONNX Runtime": onnx_runtime,
    ENCODER: iree_encoder,
    "IREE const-eval": iree_constant_evaluation,
    "stock MLIR": stock_mlir,
}
CONTENDERS: dict[str, Callable[[Job], Attempt]] = {
    **{name: partial(_prerun, interface) for name, interface in INTERFACES.items()},
    FLOOR: write_alone,
    **PEERS,
}
