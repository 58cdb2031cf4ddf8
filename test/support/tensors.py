"""Scalar and tensor values held as bits, and their spellings in MLIR."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from support.elements import ELEMENTS, Element

DYNAMIC = -1


@dataclass(frozen=True)
class Type:
    """A ranked tensor type, or a scalar type when `shape` is None."""

    element: Element
    shape: tuple[int, ...] | None = None

    @staticmethod
    def parse(text: str) -> "Type | None":
        """None for any other type."""
        tensor = re.fullmatch(r"tensor<((?:(?:\d+|\?)x)*)(.*)>", text)
        element = ELEMENTS.get(tensor[2] if tensor else text)
        if not element or not tensor:
            return Type(element) if element else None
        extents = tensor[1].split("x")[:-1]
        return Type(element, tuple(DYNAMIC if extent == "?" else int(extent) for extent in extents))

    def __str__(self) -> str:
        return self.element.name if self.shape is None else self.spelled_as("tensor")

    def spelled_as(self, container: str) -> str:
        extents = "".join("?x" if extent == DYNAMIC else f"{extent}x" for extent in self.extents)
        return f"{container}<{extents}{self.element}>"

    @property
    def extents(self) -> tuple[int, ...]:
        return self.shape or ()

    @property
    def count(self) -> int:
        return math.prod(self.extents)

    @property
    def size(self) -> int:
        return self.count * self.element.size

    @property
    def bits_shape(self) -> tuple[int, ...]:
        return self.extents + ((2,) if self.element.is_complex else ())


@dataclass(frozen=True, eq=False)
class Tensor:
    """A scalar is a tensor of rank 0. The halves of complex numbers are a last axis of `bits`."""

    element: Element
    bits: np.ndarray

    @staticmethod
    def of(element: Element | str, numbers: Any) -> "Tensor":
        element = ELEMENTS[str(element)]
        return Tensor(element, element.encode(numbers))

    @staticmethod
    def from_bytes(type: Type, data: Any) -> "Tensor":
        """Shares the memory of `data`, which is any buffer."""
        bits = np.frombuffer(data, type.element.storage).reshape(type.bits_shape)
        return Tensor(type.element, bits)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.bits.shape[:-1] if self.element.is_complex else self.bits.shape

    @property
    def type(self) -> Type:
        return Type(self.element, self.shape)

    @property
    def numbers(self) -> np.ndarray:
        return self.element.decode(self.bits)

    @property
    def data(self) -> memoryview:
        """The row-major bytes, with one byte for each element narrower than that."""
        return np.ascontiguousarray(self.bits).reshape(-1).view(np.uint8).data

    def dense(self) -> str:
        """An inline attribute, less its type. Short ones are spelled out."""
        if self.bits.size == 0:
            return "dense<>"
        if not any(self.bits.strides[: len(self.shape)]):
            first = self.bits[(0,) * len(self.shape)]
            return f"dense<{Tensor(self.element, np.asarray(first)).literal()}>"
        if self.type.count <= 32:
            return f"dense<{self.literal()}>"
        is_packed = self.element.width == 1
        data = np.packbits(self.bits, bitorder="little").data if is_packed else self.data
        return f'dense<"0x{data.hex()}">'

    def literal(self) -> str:
        """The elements as nested lists. Floats are spelled by their bits."""
        if self.shape:
            rows = (Tensor(self.element, np.asarray(row)).literal() for row in self.bits)
            return f"[{', '.join(rows)}]"
        if self.element.is_complex:
            return f"({Tensor(self.element.part, self.bits).literal()[1:-1]})"
        if self.element.width == 1:
            return "true" if self.bits else "false"
        return f"0x{int(self.bits):X}" if self.element.is_float else str(int(self.numbers))

    def blob(self) -> str:
        """The string of a `dialect_resources` entry, which opens with its alignment."""
        return f'"0x10000000{self.data.hex()}"'


def _scalar_bits(element: Element, text: str) -> int:
    text = text.split(":")[0].strip()
    if text in ("true", "false"):
        return text == "true"
    if element.is_integer or text.startswith("0x"):
        return int(text, 0) & element.mask
    return int(element.encode(float(text)))


def parse_constant(type: Type, attribute: str, blobs: dict[str, str]) -> Tensor | None:
    """The value of an attribute as `generic_form` holds it; None where it gives no data."""
    element = type.element
    if attribute.startswith("dense_resource<"):
        blob = blobs.get(attribute[len("dense_resource<") : attribute.rindex("> : ")])
        return Tensor.from_bytes(type, bytes.fromhex(blob[11:-1])) if blob else None
    if attribute.startswith('dense<"0x'):
        data = np.frombuffer(bytes.fromhex(attribute[9 : attribute.rindex('"')]), np.uint8)
        if element.width == 1:
            data = np.unpackbits(data, count=type.count, bitorder="little")
        return Tensor.from_bytes(type, data)
    if type.shape is not None:
        if not attribute.startswith("dense<"):
            return None
        attribute = attribute[len("dense<") : attribute.rindex("> : ")] or "0"
    parts = [_scalar_bits(element, part) for part in attribute.strip("[()]").split(",")]
    splat = np.array(parts if element.is_complex else parts[0], element.storage)
    return Tensor(element, np.broadcast_to(splat, type.bits_shape))


def relative_error(actual: np.ndarray, expected: np.ndarray) -> float:
    """The largest difference, as a part of the largest expected value."""
    exact = expected.astype(np.float64)
    return float(np.abs(actual.astype(np.float64) - exact).max() / np.abs(exact).max())
