"""The seeded choices from which a case is made."""

from random import Random
from typing import Any, Callable, Sequence, TypeVar

import numpy as np

from property.programs import data
from property.programs.data import F32, F64, I32
from property.tosa.case import EXTENT, Case, Operand, limits, named
from support.elements import Element
from support.tensors import Type

T = TypeVar("T")

FLOATS = named("f32 f16 bf16")
EIGHT_BIT_FLOATS = named("f8E4M3FN f8E5M2")
# The reference model computes these as it does f32.
OTHER_FLOATS = [*EIGHT_BIT_FLOATS, *named("f64 f8E4M3 f8E3M4 f8E4M3FNUZ f8E5M2FNUZ")]
AS_F32 = dict.fromkeys(OTHER_FLOATS, F32)
INTEGERS = named("i8 i16 i32")
UNSIGNED = named("ui8 ui16")


def widened(element: Element) -> dict[Element, Element]:
    """The stand-in for an op that the reference model has for i32 and the usual floats."""
    return AS_F32 if element.is_float else {element: I32} if element.width < 32 else {}


def exactly(element: Element, numbers: Any) -> Operand:
    return Operand(element, np.array(numbers, float if element.is_float else np.int64))


def extents(numbers: Sequence[int]) -> Operand:
    return exactly(EXTENT, numbers)


def array(name: str, numbers: Sequence[int], element: str = "i64") -> str:
    return f"{name} = array<{element}: {', '.join(map(str, numbers))}>"


def has_top_bit(*operands: Operand) -> bool:
    """Whether an unsigned integer would be negative if it were signed."""
    return any(x.element.is_unsigned and (x.numbers > x.element.mask >> 1).any() for x in operands)


class Draw:
    def __init__(self, seed: int):
        self.random = Random(seed)
        self.data_random = np.random.default_rng(seed)
        # The share of edge values in the case's tensors.
        self.wildness = self.pick([0, 0, 0.05, 0.3, 0.9])

    def pick(self, options: Sequence[T]) -> T:
        return self.random.choice(options)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def between(self, low: int, high: int) -> int:
        return self.random.randint(low, high)

    def any_float(self) -> Element:
        return self.pick(FLOATS if self.chance(0.75) else OTHER_FLOATS)

    def shape(self, rank: int | None = None) -> tuple[int, ...]:
        return tuple(self.between(1, 4) for _ in range(rank or self.between(1, 3)))

    def broadcastable(self, shape: Sequence[int]) -> tuple[int, ...]:
        return tuple(1 if self.chance(0.2) else extent for extent in shape)

    def nan_mode(self) -> str:
        return f"nan_mode = #tosa.nan_mode<{self.pick(['PROPAGATE', 'IGNORE'])}>"

    def integers(self, element: Element, shape: Sequence[int], low: int, high: int) -> Operand:
        return exactly(element, self.data_random.integers(low, high, shape, endpoint=True))

    def zero_point(self, element: Element) -> Operand:
        choices = [0, -128, 127, self.between(-128, 127)] if element.name == "i8" else [0]
        return exactly(element, [self.pick(choices)])

    def tensor(self, element: Element, shape: Sequence[int]) -> Operand:
        """At times its edge values are just two or three, so that a window holds nothing else."""
        if element.is_integer:
            low, high = limits(element)
            edges: list[Any] = [low, low + 1, high, high - 1, high >> 1, (high >> 1) + 1, 0]
            tame = self.data_random.integers(max(low, -9), min(high, 9), shape, endpoint=True)
            wild: np.ndarray = self.data_random.integers(low, high, shape, endpoint=True)
            wild >>= self.data_random.integers(0, element.width, shape) * self.between(0, 1)
        else:
            # An f64 holds what its stand-in can.
            held = F32 if element == F64 else element
            top = data.largest(held)
            edges = [-np.inf, -np.inf, np.inf, np.nan, np.nan, -top, top, 0.0, -0.0]
            tame, wild = (
                held.decode(data.random_data(self.data_random, Type(held, (*shape,)), share).bits)
                for share in (0, 1)
            )
            edges = held.decode(held.encode(edges)).tolist()
        if self.chance(0.6):
            wild = self.data_random.choice(self.random.sample(edges, self.between(1, 3)), shape)
        return exactly(
            element, np.where(self.data_random.random(shape) < self.wildness, wild, tame)
        )


# A way to make cases, the ops that it makes them for, and how often.
Family = tuple[Callable[[Draw, str], Case], str, int]
