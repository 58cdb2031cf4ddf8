"""Makes the choices for one random program, and keeps the values that later ops may use."""

import contextlib
import math
from random import Random
from typing import Any, Callable, Iterator, Sequence, TypeVar

import numpy as np

from property.programs import data
from property.programs.program import Constant, Program, Storage
from support import mlir_21
from support.builder import Builder, Region, Value
from support.elements import Element
from support.tensors import DYNAMIC, Tensor, Type

T = TypeVar("T")
Shape = tuple[int, ...]


class Unsuitable(Exception):
    """The op does not fit the values at hand, so another should be tried."""


def require(condition: object) -> None:
    if not condition:
        raise Unsuitable


class Chooser(Builder):
    def __init__(self, seed: int):
        super().__init__()
        self.random = Random(seed)
        self.data_random = np.random.default_rng(seed)
        self.program = Program(f"p{seed}", statements=self.current.statements)
        # The values that an op in the current region may use.
        self.pool: list[Value] = []
        self.is_isolated = False
        # About the most elements in one tensor.
        self.limit = self.random.choices([24, 300, 6000, 400_000], [55, 28, 14, 3])[0]
        self.wildness = self.pick([0, 0.02, 0.3, 0.9])
        # Ops connect more often when a program keeps to a few types.
        self.favourites = [data.F32, data.I32, *self.random.sample(data.ALL, 3)]

    # Choices

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, options: Sequence[T]) -> T:
        require(options)
        return self.random.choice(options)

    def between(self, low: int, high: int) -> int:
        require(low <= high)
        return self.random.randint(low, high)

    def permutation(self, length: int) -> list[int]:
        return self.random.sample(range(length), length)

    def subset(self, length: int, probability: float = 0.5) -> list[int]:
        return [index for index in range(length) if self.chance(probability)]

    def element(self, options: Sequence[Element] = data.ALL) -> Element:
        favoured = [element for element in self.favourites if element in options]
        return self.pick(favoured if favoured and self.chance(0.6) else options)

    def shape(self, rank: int | None = None, may_be_empty: bool = True, share: float = 1) -> Shape:
        rank = self.pick([0, 1, 1, 2, 2, 2, 3, 3, 4]) if rank is None else rank
        count = max(1, self.limit * share * self.random.uniform(0.2, 1))
        weights = [self.random.random() ** 1.5 + 0.01 for _ in range(rank)]
        extents = [max(1, round(count ** (weight / sum(weights)))) for weight in weights]
        extents = [extent | 1 if extent > 16 and self.chance(0.7) else extent for extent in extents]
        if rank and may_be_empty and self.chance(0.02):
            extents[self.between(0, rank - 1)] = 0
        return tuple(extents)

    def fits(self, shape: Sequence[int]) -> Shape:
        require(math.prod(shape) <= 3 * self.limit + 200 and len(shape) <= 6)
        return tuple(shape)

    # Ops

    @property
    def is_outermost(self) -> bool:
        return len(self.regions) == 1

    def emit_all(self, text: str, types: Sequence[Type]) -> list[Value]:
        require(not mlir_21.lacks(text))
        results = super().emit_all(text, types)
        self.pool += [value for value in results if DYNAMIC not in value.shape]
        return results

    def inexact(self, value: Value, ulps: int) -> Value:
        """Lets the value be so many steps off. If it may be, no later op uses it."""
        if ulps:
            self.program.ulps[value] = ulps
            self.hidden(value)
        return value

    def hidden(self, value: Value) -> Value:
        """Takes the value out of the pool."""
        if value in self.pool:
            self.pool.remove(value)
        return value

    def emit_with_reference(self, text: str, type: Type, reference: str | None) -> Value:
        """The runner executes `reference` instead, if there is one."""
        require(self.is_outermost or not reference)
        result = self.emit(text, type)
        if reference:
            self.program.references[self.current.lines[-1]] = f"{result} = {reference}"
        return result

    @contextlib.contextmanager
    def region(self, types: Sequence[Type] = (), isolated: bool = False) -> Iterator[Region]:
        outer = self.pool, self.is_isolated
        with super().region(types) as region:
            self.pool = ([] if isolated else self.pool) + region.arguments
            self.is_isolated |= isolated
            try:
                yield region
            finally:
                self.pool, self.is_isolated = outer

    def attempt(self, options: Sequence[Callable[..., T]], *arguments: Any) -> T:
        """Applies one of the options that suits."""
        for _ in range(50):
            with contextlib.suppress(Unsuitable):
                return self.pick(options)(self, *arguments)
        raise Unsuitable

    # Constants

    def constant(self, type: Type, tensor: Tensor, op: str = "arith.constant") -> Value:
        element = type.element
        if type.shape is None and element.is_complex:
            op = "complex.constant"
        elif type.shape is None and element in (data.INDEX, data.I1) and self.chance(0.2):
            op = "index.constant" if element == data.INDEX else "index.bool.constant"
        elif element.name.startswith(("si", "ui")):
            require(type.shape is not None and not self.is_isolated)
            return self._declare(type, tensor, op, self._storage(type, only_globals=True))
        if self.is_isolated or (not self.is_outermost and self.chance(0.3)):
            return super().constant(type, tensor, op)
        is_fixed = type.shape is None or op == "tosa.const"
        return self._declare(type, tensor, op, "inline" if is_fixed else self._storage(type))

    def _storage(self, type: Type, only_globals: bool = False) -> Storage:
        """arith.constant takes no signed or unsigned integers."""
        options: list[Storage] = ["global"] if only_globals else ["inline", "resource"] * 2
        in_file: list[Storage] = ["global", "extern", "marked argument"]
        return self.pick(options + in_file if type.element.safetensors else options)

    def _declare(self, type: Type, tensor: Tensor, op: str, storage: Storage) -> Value:
        value = Value(self.name(), type)
        self.program.constants.append(Constant(value, tensor, storage, op))
        return value

    def integers(self, type: Type, low: int, high: int, op: str = "arith.constant") -> Value:
        return self.exactly(type, self.data_random.integers(low, high + 1, type.extents), op)

    def fresh(self, type: Type, wildness: float | None = None) -> Value:
        wildness = self.wildness if wildness is None else wildness
        drawn = Type(type.element) if self.chance(0.12) else type
        bits = data.random_data(self.data_random, drawn, wildness).bits
        return self.constant(type, Tensor(type.element, np.broadcast_to(bits, type.bits_shape)))

    # Operands

    def _recent(self, suits: Callable[[Type], bool], probability: float) -> Value | None:
        found = [value for value in self.pool if suits(value.type)]
        if not found or not self.chance(probability):
            return None
        return found[-1] if self.chance(0.6) else self.pick(found)

    def value(self, type: Type) -> Value:
        """An earlier value of the type, or a new constant, at times seen through a view."""
        if found := self._recent(type.__eq__, 0.55):
            return found
        if not type.shape or not self.chance(0.2):
            return self.fresh(type)
        order = self.permutation(len(type.shape))
        source = tuple(type.shape[order.index(axis)] for axis in range(len(order)))
        return self.transpose(self.fresh(Type(type.element, source)), order)

    def empty(self, type: Type, sizes: Sequence[Value] = ()) -> Value:
        """Reading it is undefined."""
        return self.hidden(super().empty(type, sizes))

    def tosa_shape(self, extents: Sequence[int]) -> Value:
        return self.hidden(super().tosa_shape(extents))

    def tensor(
        self,
        elements: Sequence[Element] = data.ALL,
        ranks: Sequence[int] = range(7),
        may_be_empty: bool = True,
    ) -> Value:
        """Most often the latest tensor that suits, so that ops form chains."""

        def suits(type: Type) -> bool:
            has_rank = type.shape is not None and len(type.shape) in ranks
            return has_rank and type.element in elements and (may_be_empty or type.count > 0)

        if found := self._recent(suits, 0.9):
            return found
        shape = self.shape(None, may_be_empty)
        if len(shape) not in ranks:
            shape = self.shape(self.pick(ranks[:4]), may_be_empty)
        return self.fresh(Type(self.element(elements), shape))

    def scalar(self, elements: Sequence[Element] = data.NUMBERS) -> Value:
        found = self._recent(lambda type: type.shape is None and type.element in elements, 0.95)
        return found or self.fresh(Type(self.element(elements)))
