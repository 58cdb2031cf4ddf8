"""Times one work from file to file, in this process."""

import functools
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Sequence

import numpy as np

from bench.eager import LACKING, Formula, Library
from bench.stopwatch import best_time
from bench.sweep.families import model_of, weights_of
from bench.sweep.work import LARGE, Size, Work
from support import safetensors
from support.compare import differences
from support.constants import Constants
from support.elements import ELEMENTS, Element
from support.generic_form import Module
from support.op_cases import seeded
from support.tensors import Tensor, Type
from support.tools import prerun_opt

_PATIENCE_SECONDS, _MOST_RUNS = 0.1, 5
# Primes: how many values are seeded before they repeat, and how far apart compared ones are.
_PERIOD, _SAMPLE_STEP = 262_147, 257
_LEFT_OVER = re.compile(
    r"= \"?(?!ml_program|arith.constant|tosa.const|tensor.empty)([a-z]+\.[\w.]+)"
)


@dataclass
class Row:
    family: str
    op: str
    size: str
    signature: str
    is_ordered: bool
    seconds: float
    peer: str = ""
    peer_seconds: float = 0
    # Why there is no ratio.
    fault: str = ""

    @property
    def ratio(self) -> float:
        return self.seconds / self.peer_seconds


@functools.cache
def _period(element: Element, bounds: str, position: int) -> np.ndarray:
    if element.is_integer and not bounds:
        # Any two can be added.
        top = 1 << max(element.width - 2, 0)
        bounds = "0..2" if element.width == 1 else f"{-top + 1}..{top}"
    return seeded(Type(element, (_PERIOD,)), bounds, str(position)).bits


def _weight(type: Type, spec: str, position: int, copy: int) -> Tensor:
    bounds = spec.partition(" in ")[2]
    if bounds == "distinct":
        indices = np.random.default_rng(copy).permutation(2 * type.count)[: type.count]
        return Tensor.of(type.element, indices.reshape(type.extents))
    bits = _period(type.element, bounds, position)[copy * type.count :][: type.count]
    return Tensor(type.element, np.resize(bits, type.bits_shape))


def _unsigned(type: Type) -> Type:
    return Type(ELEMENTS.get(f"u{type.element}", type.element), type.shape)


def _tolerance(work: Work) -> float:
    """A peer rounds its functions and orders its sums in its own way."""
    floats = [type.element.part for type in work.result_types if not type.element.is_integer]
    steps = [(2 if e.size < 4 else 32) * 2.0 ** (e.exponent_width + 1 - e.width) for e in floats]
    return max(steps, default=0) * math.sqrt(max(work.ordered_terms, 1))


def _disagreement(ours: Sequence[Tensor], theirs: Sequence[Tensor], tolerance: float) -> str:
    """Where the bits differ, floats are compared on a sample."""
    if all(np.array_equal(x.bits, y.bits) for x, y in zip(ours, theirs)):
        return ""

    def sample(tensor: Tensor, like: Tensor) -> Tensor:
        step = _SAMPLE_STEP if tensor.bits.size > 1 << 14 and not like.element.is_integer else 1
        return Tensor(like.element.part, tensor.bits.reshape(-1)[::step])

    expected, actual = ([sample(x, like) for x, like in zip(side, ours)] for side in (theirs, ours))
    return "".join(differences(expected, actual, tolerance=tolerance)[:1])


class Timer:
    def __init__(self, folder: Path, libraries: Sequence[Library], clock: Callable[[], float]):
        self.folder, self.libraries, self.clock = folder, libraries, clock
        self.weights, self.model = folder / "weights.safetensors", folder / "model.mlirbc"
        self.output, self.export = folder / "folded.mlirbc", folder / "folded.safetensors"
        self._write_model("module {}")
        safetensors.write(self.weights, {})
        self.start_up = min(self._best(self._fold, self.output, self.export) for _ in range(9))

    def _write_model(self, text: str) -> None:
        """As bytecode, or printing and parsing text would be half of a small row's time."""
        prerun_opt(text, "--emit-bytecode", "-o", str(self.model))

    def _best(self, action: Callable[[], object], *outputs: Path) -> float:
        def clear() -> None:
            for path in outputs:
                path.unlink(missing_ok=True)

        return best_time(action, clear, _MOST_RUNS, _PATIENCE_SECONDS, self.clock)

    def _fold(self) -> None:
        """All that the `prerun` command does once it has started."""
        from prerun._optimize import optimize_files

        options = dict(parameters=[str(self.weights)], export=str(self.export), max_growth="inf")
        optimize_files(self.model, str(self.output), options)

    def _folded(self, text: str, size: Size) -> list[Tensor] | None:
        """None for a small row whose results are in the module, which is slow to read."""
        exported = safetensors.read(self.export)
        loads = dict(re.findall(r"(%\w+) = ml_program.global_load_const @(\S+)", text))
        returned = re.findall(r"%\w+", text[text.index(" return ") :].partition(":")[0])
        if all(loads.get(name) in exported for name in returned):
            return [exported[loads[name]] for name in returned]
        if size != LARGE:
            return None
        module = Module.parse(text)
        constants, ops = Constants(module, exported), module.functions["main"].blocks[0].ops
        values = {op.result_name: value for op in ops if (value := constants.value(op))}
        return [values[name] for name in ops[-1].operands]

    def _peer(self, p: Library, formula: Formula, work: Work, count: int, output: Path) -> None:
        retype = _unsigned if work.is_unsigned else lambda type: type
        types = [retype(type) for type in work.result_types]
        results = {f"{copy} {n}": type for copy in range(count) for n, type in enumerate(types)}
        dtypes = [p.dtypes[retype(type).element.name] for type in work.input_types]
        made: dict[str, Any] = {}

        def compute(read: Callable[[str], Any], name: str) -> Any:
            if name not in made:
                copy = name.split()[0]
                inputs = [read(f"w{copy}_{n}") for n in range(len(dtypes))]
                if work.is_unsigned:
                    inputs = [x.view(dtype) for x, dtype in zip(inputs, dtypes)]
                value = formula(p, *inputs)
                values = value if len(types) > 1 else [value]
                made.update((f"{copy} {n}", each) for n, each in enumerate(values))
            return made.pop(name)

        p.run(self.weights, output, results, compute)

    def _peers(self, work: Work, count: int) -> list[tuple[float, str, list[Tensor]]]:
        """Each one's time, title and results, the fastest first."""
        found: list[tuple[float, str, list[Tensor]]] = []
        for p in self.libraries:
            for formula in work.formulas:
                output = self.folder / f"peer{len(found)}.safetensors"
                action = functools.partial(self._peer, p, formula, work, count, output)
                try:
                    seconds = self._best(action, output)
                except LACKING:
                    continue
                stored = safetensors.read(output)
                names = [f"{c} {n}" for c in range(count) for n in range(len(work.results))]
                found.append((seconds, p.title, [stored[name] for name in names]))
        return sorted(found, key=lambda peer: peer[0])

    def rows(self, family: str, work: Work, ops: Sequence[str], size: Size) -> list[Row]:
        types, arity = weights_of(work, size.copies), len(work.inputs)
        places = {name: divmod(n, arity) for n, name in enumerate(types)}

        def make(name: str) -> Tensor:
            copy, position = places[name]
            return _weight(types[name], work.inputs[position], position, copy)

        self.weights.unlink()
        safetensors.write_each(self.weights, types, make)
        peers = self._peers(work, size.copies)
        return [self._row(family, work, op, size, peers) for op in ops]

    def _row(
        self,
        family: str,
        work: Work,
        op: str,
        size: Size,
        peers: list[tuple[float, str, list[Tensor]]],
    ) -> Row:
        from prerun import Error

        row = Row(family, op, size.name, work.signature, work.ordered_terms > 0, 0)
        self._write_model(model_of(work, work.spellings[op], size.copies))
        try:
            row.seconds = self._best(self._fold, self.output, self.export) - self.start_up
        except Error as error:
            row.fault = f"fails: {str(error).splitlines()[0][:200]}"
            return row
        text = prerun_opt("", str(self.output))
        if left := _LEFT_OVER.search(text.partition("func.func private")[0]):
            row.fault = f"{left[1]} stays"
            return row
        ours, row.fault = self._folded(text, size), "no peer has it"
        for seconds, title, theirs in peers:
            if how := ours and _disagreement(ours, theirs, _tolerance(work)):
                row.fault = f"{title} disagrees: {how}"
            else:
                row.peer, row.peer_seconds, row.fault = title, seconds, ""
                break
        return row
