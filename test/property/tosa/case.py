"""One TOSA op on constants, and what may become of it."""

from dataclasses import dataclass, field, replace
from typing import Mapping

import numpy as np

from support.builder import Builder, Value, constant_text, tosa_shape_type
from support.elements import ELEMENTS, Element
from support.tensors import Tensor, Type

I48 = Element("i48", 48)
# The element of a `!tosa.shape`.
EXTENT = ELEMENTS["index"]


def named(names: str) -> list[Element]:
    return [I48 if name == "i48" else ELEMENTS[name] for name in names.split()]


def limits(element: Element) -> tuple[int, int]:
    """The least and the greatest integer of the type."""
    if element.is_unsigned:
        return 0, element.mask
    return -(1 << element.width - 1), element.mask >> 1


def precision(element: Element) -> int:
    """The bits of a float's significand."""
    return element.width - element.exponent_width


@dataclass(frozen=True)
class Operand:
    """The numbers are f64 or i64, and the element type holds each exactly."""

    element: Element
    numbers: np.ndarray

    @property
    def type(self) -> Type:
        return Type(self.element, self.numbers.shape)

    def define(self, b: Builder) -> Value:
        if self.element == EXTENT:
            return b.tosa_shape(self.numbers.tolist())
        if self.element.is_float or self.element.width == 1:
            literal = Tensor.of(self.element, self.numbers).literal()
        else:
            literal = str(self.numbers.tolist())
        return b.emit(constant_text("tosa.const", self.type, f"dense<{literal}>"), self.type)


@dataclass(frozen=True)
class Case:
    name: str
    operands: list[Operand]
    results: list[Type]
    # `$T` stands for the first operand's element type, and `$.` for a point if that is a float.
    attributes: str = ""
    regions: str = ""
    # The types that the reference model is given in place of those that it lacks for this op.
    stand_ins: Mapping[Element, Element] = field(default_factory=dict)
    # The error that a float may have: units in the last place, plus a fixed amount, plus this
    # share of the op's result on the magnitudes of its operands.
    ulps: float | np.ndarray = 0.5
    slack: float | np.ndarray = 0
    share: float = 0
    keeps_sign_of_zero: bool = False
    # The inputs are of a kind for which upstream's lowering is missing or may be wrong.
    may_stay: bool = False
    # The specification leaves the result open, although the reference model gives one.
    is_undefined: bool = False

    def for_reference(self) -> "Case":
        def twin(element: Element) -> Element:
            return self.stand_ins.get(element, element)

        return replace(
            self,
            operands=[replace(each, element=twin(each.element)) for each in self.operands],
            results=[replace(each, element=twin(each.element)) for each in self.results],
        )

    def on_magnitudes(self) -> "Case":
        operands = [
            replace(each, numbers=np.where(np.isfinite(each.numbers), abs(each.numbers), 0))
            for each in self.operands
        ]
        return replace(self, operands=operands)

    def build(self, b: Builder) -> list[Value]:
        element = self.operands[0].element
        attributes = self.attributes.replace("$T", element.name)
        attributes = attributes.replace("$.", "." * element.is_float)
        operands = [each.define(b) for each in self.operands]
        types = [tosa_shape_type(t.count) if t.element == EXTENT else t for t in self.results]
        return b.op_all(f"tosa.{self.name}", operands, types, attributes, regions=self.regions)
