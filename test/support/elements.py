"""MLIR's element types as bit patterns, since NumPy lacks the narrow ones."""

import functools
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

Specials = Literal["ieee", "nan", "nan for -0", "none", "powers of two"]


@dataclass(frozen=True)
class Element:
    """A complex number is two of `width` bits; a type narrower than a byte takes a whole one."""

    name: str
    width: int
    safetensors: str | None = None
    is_complex: bool = False
    exponent_width: int = 0
    bias: int = 0
    specials: Specials = "ieee"

    def __str__(self) -> str:
        return self.name

    @property
    def is_float(self) -> bool:
        return self.exponent_width > 0 and not self.is_complex

    @property
    def is_integer(self) -> bool:
        return self.exponent_width == 0

    @property
    def is_unsigned(self) -> bool:
        return self.name.startswith("ui") or self.width == 1

    @property
    def part(self) -> "Element":
        """The type of a complex number's halves, or else the type itself."""
        return ELEMENTS[f"f{self.width}"] if self.is_complex else self

    @property
    def storage(self) -> np.dtype:
        return np.dtype(f"<u{(self.width + 7) // 8}")

    @property
    def size(self) -> int:
        return self.storage.itemsize * (2 if self.is_complex else 1)

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1

    @property
    def is_native(self) -> bool:
        """Whether NumPy has this float type."""
        return self.name in ("f16", "f32", "f64")

    def decode(self, bits: np.ndarray) -> np.ndarray:
        """The numbers that bit patterns stand for. A complex number's halves stay apart."""
        if self.is_complex:
            return self.part.decode(bits)
        if self.is_native:
            return bits.view(f"<f{self.size}")
        if self.is_float:
            return np.asarray(_float_table(self)[bits])
        if self.is_unsigned:
            return bits
        spare = np.int8(8 * self.size - self.width)
        return np.asarray(bits.view(f"<i{self.size}") << spare >> spare, f"<i{self.size}")

    def encode(self, numbers: Any) -> np.ndarray:
        """Bit patterns for numbers. Integers wrap, and floats take a nearest value of the type."""
        if self.is_complex:
            return self.part.encode(numbers)
        if self.is_native:
            with np.errstate(over="ignore", invalid="ignore"):
                return np.asarray(numbers).astype(f"<f{self.size}").view(self.storage)
        if self.is_float:
            return _encode_by_table(self, np.asarray(numbers, np.float64))
        return np.asarray(np.asarray(numbers).astype(self.storage) & self.storage.type(self.mask))


@functools.cache
def _float_table(element: Element) -> np.ndarray:
    """The value of every bit pattern."""
    bits = np.arange(1 << element.width)
    if element.specials == "powers of two":
        return np.where(bits == element.mask, np.nan, np.ldexp(1.0, bits - element.bias))
    fraction_width = element.width - 1 - element.exponent_width
    magnitude = bits & (element.mask >> 1)
    exponent, fraction = np.divmod(magnitude, 1 << fraction_width)
    significand = fraction + (exponent > 0) * (1 << fraction_width)
    table = np.ldexp(significand * 1.0, np.maximum(exponent, 1) - element.bias - fraction_width)
    if element.specials == "ieee":
        top = exponent == exponent.max()
        table[top] = np.where(fraction[top] == 0, np.inf, np.nan)
    elif element.specials == "nan":
        table[magnitude == magnitude.max()] = np.nan
    elif element.specials == "nan for -0":
        table[len(table) // 2] = np.nan
    return np.where(bits == magnitude, table, -table)


@functools.cache
def _finite_order(element: Element) -> np.ndarray:
    """The bit patterns of the finite values, ascending."""
    table = _float_table(element)
    finite = np.flatnonzero(np.isfinite(table))
    return finite[np.argsort(table[finite], kind="stable")]


def _encode_by_table(element: Element, numbers: np.ndarray) -> np.ndarray:
    table, order = _float_table(element), _finite_order(element)
    midpoints = (table[order[1:]] + table[order[:-1]]) / 2
    bits = np.array(order[np.searchsorted(midpoints, numbers)], element.storage)
    for wanted, offered in zip(_special_kinds(numbers), _special_kinds(table)):
        if offered.any():
            bits[wanted] = np.flatnonzero(offered)[-1]
    return bits


def _special_kinds(x: np.ndarray) -> list[np.ndarray]:
    zero, negative = x == 0, np.signbit(x)
    return [zero & ~negative, zero & negative, np.isposinf(x), np.isneginf(x), np.isnan(x)]


def _float(
    name: str, width: int, exponent: int, bias: int, specials: Specials, stored: str | None = None
) -> Element:
    return Element(name, width, stored, False, exponent, bias, specials)


_F32 = _float("f32", 32, 8, 127, "ieee", "F32")
_F64 = _float("f64", 64, 11, 1023, "ieee", "F64")

ELEMENTS = {
    element.name: element
    for element in [
        Element("i1", 1, "BOOL"),
        *(
            Element(f"{prefix}{width}", width, f"{stored}{width}" if width > 4 else None)
            for prefix, stored in (("i", "I"), ("si", "I"), ("ui", "U"))
            for width in (4, 8, 16, 32, 64)
        ),
        Element("index", 64),
        _float("f16", 16, 5, 15, "ieee", "F16"),
        _float("bf16", 16, 8, 127, "ieee", "BF16"),
        _F32,
        _F64,
        _float("f8E5M2", 8, 5, 15, "ieee", "F8_E5M2"),
        _float("f8E4M3", 8, 4, 7, "ieee"),
        _float("f8E3M4", 8, 3, 3, "ieee"),
        _float("f8E4M3FN", 8, 4, 7, "nan", "F8_E4M3"),
        _float("f8E5M2FNUZ", 8, 5, 16, "nan for -0", "F8_E5M2FNUZ"),
        _float("f8E4M3FNUZ", 8, 4, 8, "nan for -0", "F8_E4M3FNUZ"),
        _float("f8E4M3B11FNUZ", 8, 4, 11, "nan for -0"),
        _float("f8E8M0FNU", 8, 8, 127, "powers of two", "F8_E8M0"),
        _float("f6E2M3FN", 6, 2, 1, "none"),
        _float("f6E3M2FN", 6, 3, 3, "none"),
        _float("f4E2M1FN", 4, 2, 1, "none"),
        replace(_F32, name="complex<f32>", safetensors="C64", is_complex=True),
        replace(_F64, name="complex<f64>", safetensors=None, is_complex=True),
    ]
}
