"""The element types that programs use, and random data that leans toward their edge values."""

import functools

import numpy as np

from support.elements import ELEMENTS, Element
from support.tensors import Tensor, Type


def _named(names: str) -> list[Element]:
    return [ELEMENTS[name] for name in names.split()]


I1, I8, I16, I32, I64, INDEX, F16, BF16, F32, F64, E8M0 = _named(
    "i1 i8 i16 i32 i64 index f16 bf16 f32 f64 f8E8M0FNU"
)
INTEGERS = _named("i1 i4 i8 i16 i32 i64")
WIDE_FLOATS = [F16, BF16, F32, F64]
FLOATS = [element for element in ELEMENTS.values() if element.is_float and element != E8M0]
COMPLEX = [element for element in ELEMENTS.values() if element.is_complex]
# What a scalar body can compute with. The other types are only moved and cast.
NUMBERS = [*INTEGERS, INDEX, *FLOATS, *COMPLEX]
ALL = list(ELEMENTS.values())


def has_nan(element: Element) -> bool:
    return not element.is_integer and element.specials != "none"


@functools.cache
def largest(element: Element) -> float:
    """The largest finite value of a float type."""
    if element.is_native:
        return float(np.finfo(f"f{element.size}").max)
    return float(element.decode(element.encode(1e300)))


@functools.cache
def _edges(element: Element) -> np.ndarray:
    top = 1 << (element.width - 1)
    patterns = [0, 1, 2, 3, top - 2, top - 1]
    if element.is_integer:
        patterns += [
            (1 << n) + step for n in (4, 7, 8, 11, 15, 16, 24, 31, 32, 53) for step in (-1, 1)
        ]
        patterns += [-pattern for pattern in patterns] + [top]
        return np.array([pattern & element.mask for pattern in patterns], element.storage)
    # Ties of rounding to an integer and to the narrower floats, and the ends of their ranges.
    numbers = [0.5, 1, 1.5, 2, 2.5, 0.49999997, 127.5, 255, 257, 464, 2049, 65520, 2**31, 2**63]
    numbers += [2.0**-n for n in (10, 14, 25, 126, 134, 149)] + [largest(element), np.inf, np.nan]
    positive = np.concatenate([np.array(patterns, element.storage), element.encode(numbers)])
    return np.concatenate([positive, positive | element.storage.type(top)])


def random_data(random: np.random.Generator, type: Type, wildness: float) -> Tensor:
    """`wildness` is the share of edge values and random bits. The rest are small numbers."""
    element, shape = type.element.part, type.bits_shape
    tame = random.integers(-9, 10, shape) if element.is_integer else random.uniform(-4, 4, shape)
    bits = element.encode(tame)
    if wildness:
        noise = random.integers(0, element.mask, shape, element.storage, endpoint=True)
        edges = _edges(element)
        wild = np.where(
            random.random(shape) < 0.6, edges[random.integers(0, len(edges), shape)], noise
        )
        bits = np.where(random.random(shape) < wildness, wild, bits)
    if has_nan(element):
        # Whether an op such as maxnumf heeds a signalling NaN is left open.
        bits = np.where(np.isnan(element.decode(bits)), element.encode(np.nan), bits)
    return Tensor(type.element, np.asarray(bits, element.storage))
