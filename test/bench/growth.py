"""Modules whose time or memory could grow faster than their size, for the `scaling` suite."""

import tempfile
from pathlib import Path
from typing import Callable, Iterator

from bench.commands import INTERFACES, empty_job
from bench.stopwatch import process_usage
from bench.tables import print_table
from support.builder import Builder, Value, tensor
from support.models import seeded_weight
from support.tensors import DYNAMIC, Type
from support.tools import ToolError, mlir_opt

_LIMIT_SECONDS = 20


def _weight(b: Builder, seed: int, *shape: int) -> Value:
    type = tensor("f32", *shape)
    return b.constant(type, seeded_weight(type, seed))


def _repeated_concat(count: int) -> str:
    b = Builder()
    rows = _weight(b, 0, 1, 64)
    for n in range(1, count):
        rows = b.concat(0, rows, _weight(b, n, 1, 64))
    return b.current.function("main", [rows])


def _sliced_product(count: int) -> str:
    b = Builder()
    factors = _weight(b, 0, count, 256), _weight(b, 1, 256, 256)
    product = b.linalg("matmul", factors, b.exactly(tensor("f32", count, 256), 0))
    return b.current.function("main", [b.slice(product, [n, 0], [1, 256]) for n in range(count)])


def _stored_chain(count: int) -> str:
    b = Builder()
    steps = [_weight(b, 0, 32, 32)]
    for _ in range(count):
        steps.append(b.op("arith.addf", steps[-1], steps[0]))
    return b.current.function("main", steps[1:])


def _large_body(count: int) -> str:
    """A generic after a product, which scales and shifts by turns."""
    b, type = Builder(), tensor("f32", 8, 64)

    def body(y: Value, scale: Value, shift: Value, _: Value) -> Value:
        for _n in range(count // 2):
            y = b.op("arith.addf", b.op("arith.mulf", y, scale), shift)
        return y

    with b.region([type]) as main:
        y = b.linalg("matmul", [main.arguments[0], _weight(b, 0, 64, 64)], b.filled(type, 0))
        scale = b.exactly(tensor("f32", 64), [1 + n / 2**22 for n in range(64)])
        operands = [y, scale, _weight(b, 1, 64)]
        result = b.generic(operands, b.empty(type), [[0, 1], [1], [1], [0, 1]], body)
    return main.function("main", [result])


def _many_functions(count: int) -> str:
    """Each calls the next with two shapes, so a copy for each shape would never end."""
    vector, texts = tensor("f32", DYNAMIC), []

    def function(name: str, type: Type, callee: str | None) -> str:
        b = Builder()
        with b.region([type]) as body:
            (x,) = body.arguments
            y = x if type == vector else b.op("tensor.cast", x, to=vector)
            if callee:
                longer = b.concat(0, y, _weight(b, 0, 1))
                y = b.concat(0, *(b.call(callee, [each], [vector])[0] for each in (y, longer)))
        return body.function(name, [y])

    for n in range(count):
        text = function(f"f{n}", vector, f"f{n + 1}" if n + 1 < count else None)
        texts.append(text.replace("func.func", "func.func private", 1))
    return "".join(texts) + function("main", tensor("f32", 4), "f0")


# Each with its smaller size.
_CASES: dict[str, tuple[Callable[[int], str], int]] = {
    "Rows appended by `concat`": (_repeated_concat, 4000),
    "Slices of one product": (_sliced_product, 1000),
    "Steps of a chain that are all stored": (_stored_chain, 1000),
    "Ops in one generic's body": (_large_body, 25_000),
    "Functions to refine": (_many_functions, 100),
}


def _rows(folder: Path, runs: int) -> Iterator[list[str]]:
    interface, model = INTERFACES["prerun-opt"], folder / "model.mlirbc"
    options = {"export": str(folder / "folded.safetensors"), "max-growth": "inf"}
    empty = min(process_usage(empty_job(interface, folder / "empty.mlir")) for _ in range(runs))
    yield ["An empty module", "", f"{empty[0] * 1e3:,.0f}", f"{empty[1]:,.0f}", ""]
    for title, (make, count) in _CASES.items():
        for factor in 1, 10:
            mlir_opt(make(count * factor), "--emit-bytecode", "-o", str(model))
            command = interface(model, folder / "folded.mlirbc", options)
            cells = [title, f"{count * factor:,}"]
            try:
                seconds, peak = min(process_usage(command, _LIMIT_SECONDS) for _ in range(runs))
            except ToolError:
                yield [*cells, f"fails, or takes over {_LIMIT_SECONDS} s", "", ""]
                break
            if factor == 1:
                first = seconds - empty[0]
            growth = f"{(seconds - empty[0]) / first:.1f}x" * (factor > 1)
            yield [*cells, f"{seconds * 1e3:,.0f}", f"{peak:,.0f}", growth]


def print_growth(runs: int) -> None:
    head = ["Module", "Size:", "`prerun-opt`, ms:", "Peak MiB:", "Growth of time, less start-up:"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(head, _rows(Path(folder), runs))
