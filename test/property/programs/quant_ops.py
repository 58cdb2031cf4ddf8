"""The casts of the quant dialect, with a scale for the whole tensor or for each channel."""

from dataclasses import replace
from typing import Sequence

from property.programs.chooser import Chooser
from property.programs.data import F16, F32, F64
from support.builder import Value, join
from support.elements import ELEMENTS, Element
from support.tensors import Type


def _quantized_type(
    b: Chooser, x: Value, storage: Element, expressed: Element, scales: Sequence[float]
) -> Type:
    def parameters() -> str:
        zero_point = b.between(0, 7) if storage.is_unsigned else b.between(-7, 7)
        return f"{b.pick(scales)}:{b.pick([0, zero_point])}"

    name = storage.name.replace("ui", "u")
    name += b.pick(["", "", "<1:7>" if storage.is_unsigned else "<-7:7>"])
    axes = [axis for axis, extent in enumerate(x.type.extents) if 0 < extent < 40]
    tail = f", {parameters()}"
    if axes and b.chance(0.5):
        axis = b.pick(axes)
        tail = f":{axis}, {{{join([parameters() for _ in range(x.type.extents[axis])])}}}"
    return replace(x.type, element=Element(f"!quant.uniform<{name}:{expressed}{tail}>", 0))


def any_op(b: Chooser) -> None:
    storage = ELEMENTS[b.pick(["i8", "i8", "ui8", "i16", "i32"])]
    signless, expressed = ELEMENTS[f"i{storage.width}"], b.pick([F32, F32, F16, F64])
    if b.chance(0.5):
        x = b.tensor([signless]) if b.chance(0.8) else b.scalar([signless])
        to = _quantized_type(b, x, storage, expressed, [0.5, 0.1, 0.037, 2.0, 3.0])
        quantized = b.op("quant.scast", x, to=to)
        b.pool.pop()
        b.op("quant.dcast", quantized, to=expressed)
        return
    # Only a whole quotient that the storage type holds has one right result.
    type = Type(expressed, b.shape() if b.chance(0.8) else None)
    x = b.exactly(
        type, 3 * b.data_random.integers(0 if storage.is_unsigned else -9, 9, type.extents)
    )
    to = _quantized_type(b, x, storage, expressed, [0.25, 0.5, 1.0, 1.5, 3.0])
    quantized = b.op("quant.qcast", x, to=to)
    b.pool.pop()
    b.op("quant.scast", quantized, to=signless)
