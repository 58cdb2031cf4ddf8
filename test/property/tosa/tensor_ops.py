"""Cases of the ops that combine many elements: reductions, pools, products and resizes."""

import math
from dataclasses import replace
from typing import Sequence

import numpy as np

from property.programs.data import BF16, F16, F32, I1, I8, I16, I32, largest
from property.tosa.case import I48, Case, Operand, limits, named, precision
from property.tosa.draw import (
    AS_F32,
    EIGHT_BIT_FLOATS,
    FLOATS,
    UNSIGNED,
    Draw,
    Family,
    array,
    extents,
    widened,
)
from support.elements import Element
from support.tensors import Type

(_I4,) = named("i4")


def _summed(case: Case, terms: int, total: Element) -> Case:
    """With the error of a sum whose terms and partial sums are rounded to `total`."""
    if total.is_integer:
        return case
    step = 2.0 ** -precision(total)
    share = (terms + 1) * step + 2.0 ** -precision(case.results[0].element)
    return replace(case, share=share, slack=terms * 2.0 ** (1 - total.bias))


def _is_finite(*operands: Operand) -> bool:
    return all(np.isfinite(each.numbers).all() for each in operands)


def _reduce(d: Draw, name: str) -> Case:
    element = d.pick([d.any_float(), d.any_float(), d.pick([I8, I16, I32, I32, *UNSIGNED])])
    if name in ("reduce_all", "reduce_any", "reduce_product"):
        element = d.pick(FLOATS) if name == "reduce_product" else I1
    if name.endswith(("max", "min")) and d.chance(0.4):
        d.wildness = 1
    x = d.tensor(element, d.shape())
    shape, axis = x.type.extents, d.between(0, x.numbers.ndim - 1)
    case = Case(
        name,
        [x],
        [Type(element, (*shape[:axis], 1, *shape[axis + 1 :]))],
        f"axis = {axis} : i32" + f", {d.nan_mode()}" * name.endswith(("max", "min")),
        stand_ins={} if element == I1 else widened(element),
        may_stay=element in UNSIGNED,
    )
    if name == "reduce_product":
        # A partial product may leave the type's range.
        magnitudes = np.log2(abs(x.numbers[np.isfinite(x.numbers) & (x.numbers != 0)]))
        is_tame = abs(magnitudes).max(initial=0) * shape[axis] < element.bias - 1
        return replace(case, ulps=shape[axis]) if is_tame else _reduce(d, name)
    if name == "reduce_sum":
        if element.is_integer and element.width < 32:
            sums = np.cumsum(x.numbers, axis)
            return replace(
                case, is_undefined=bool((element.decode(element.encode(sums)) != sums).any())
            )
        return _summed(case, shape[axis], element)
    if name == "argmax":
        case = replace(case, results=[Type(I32, shape[:axis] + shape[axis + 1 :])])
        case = replace(case, stand_ins=AS_F32 | dict.fromkeys(UNSIGNED, F32))
        if element == I32:
            return _reduce(d, name)
    if not element.is_float:
        return case
    # Upstream starts from the furthest finite number, so a row needs one that lies beyond that.
    leading = x.numbers * (-1 if name == "reduce_min" else 1)
    start = -largest(element)
    return replace(case, may_stay=not (leading > start).any(axis).all())


class _Window:
    """A window's movement along each spatial axis, and the extents that go with it."""

    def __init__(self, d: Draw, rank: int, may_dilate: bool, may_overhang: bool):
        self.inputs = [0]
        while min(self.inputs) < 1:
            self.outputs = [d.between(1, 3) for _ in range(rank)]
            self.kernel = [d.between(1, 3) for _ in range(rank)]
            self.stride = [d.between(1, 3) for _ in range(rank)]
            self.dilation = [d.between(1, 1 + may_dilate) for _ in range(rank)]
            most = [(size - 1 + may_overhang) * d.between(0, 1) for size in self.kernel]
            self.pad = [d.between(0, each) for each in most for _ in range(2)]
            self.inputs = [
                (self.outputs[n] - 1) * self.stride[n]
                + (self.kernel[n] - 1) * self.dilation[n]
                + 1
                - sum(self.pad[2 * n : 2 * n + 2])
                for n in range(rank)
            ]

    def attributes(self, *names: str) -> str:
        return ", ".join(array(name, getattr(self, name)) for name in names)


def _pool(d: Draw, name: str) -> Case:
    element = d.pick([*FLOATS, F32, I8, I16, d.pick(EIGHT_BIT_FLOATS), UNSIGNED[0]])
    window, (batch, channels) = _Window(d, 2, False, False), (d.between(1, 2), d.between(1, 2))
    x = d.tensor(element, (batch, *window.inputs, channels))
    case = Case(
        name,
        [x],
        [Type(element, (batch, *window.outputs, channels))],
        window.attributes("kernel", "stride", "pad"),
        stand_ins={UNSIGNED[0]: I16},
    )
    if name == "max_pool2d":
        may_stay = element in EIGHT_BIT_FLOATS or not (x.numbers > -np.inf).all()
        return replace(case, attributes=f"{case.attributes}, {d.nan_mode()}", may_stay=may_stay)
    total = I32 if element.is_integer else F16 if element.width == 8 else F32
    total = d.pick([F16, F32]) if element == F16 else total
    case = replace(
        case,
        operands=[x, d.zero_point(element), d.zero_point(element)],
        attributes=f"{case.attributes}, acc_type = {total}",
        may_stay=element in UNSIGNED,
    )
    count = math.prod(window.kernel)
    finite = abs(x.numbers[np.isfinite(x.numbers)])
    # The sum may overflow where the average does not.
    if total.is_float and finite.sum() > largest(total):
        return _pool(d, name)
    return _summed(case, count, total)


def _matmul(d: Draw, name: str) -> Case:
    narrow = d.pick(EIGHT_BIT_FLOATS)
    source, total = d.pick(
        [(F32, F32), (F16, F16), (F16, F32), (BF16, F32), (narrow, F16)]
        + [(I8, I32), (I8, I32), (I16, I48), (UNSIGNED[0], I32), (I16, I32)]
    )
    batch, rows, depth, columns = d.shape(4)
    a, b = d.tensor(source, (batch, rows, depth)), d.tensor(source, (batch, depth, columns))
    case = Case(
        name,
        [a, b, d.zero_point(source), d.zero_point(source)],
        [Type(total, (batch, rows, columns))],
        stand_ins={UNSIGNED[0]: I16, I32: I48} if source != I8 else {},
        may_stay=source in UNSIGNED or (source, total, bool(d.wildness)) == (I16, I32, True),
    )
    return _summed(case, depth, total)


def _convolution(d: Draw, name: str) -> Case:
    narrow = d.pick(EIGHT_BIT_FLOATS)
    # Of the input, the weights, the sum and the result.
    source, weight, total, target = d.pick(
        [(F32,) * 4, (F32,) * 4, (F16,) * 4, (F16, F16, F32, F16), (BF16, BF16, F32, BF16)]
        + [(narrow, narrow, F16, F16), (I8, _I4, I32, I32), (I16, I8, I48, I48)]
        + [(I8, I8, I32, I32)] * 3
    )
    is_transposed = name == "transpose_conv2d"
    window = _Window(d, 3 if name == "conv3d" else 2, not is_transposed, not is_transposed)
    batch, channels, filters = (d.between(1, 2) for _ in range(3))
    inputs, outputs = window.inputs, window.outputs
    kernel: Sequence[int] = filters, *window.kernel, channels
    attributes, is_padded = window.attributes("pad", "stride", "dilation"), any(window.pad)
    if name == "depthwise_conv2d":
        kernel, filters = (*window.kernel, channels, filters), channels * filters
    elif is_transposed:
        pad = [d.between(0, 2) if not each and d.chance(0.3) else -each for each in window.pad]
        grown = [max(pad[n], 0) + max(pad[n + 1], 0) for n in (0, 2)]
        inputs, outputs = outputs, [size + more for size, more in zip(inputs, grown)]
        attributes, is_padded = f"{window.attributes('stride')}, {array('out_pad', pad)}", True
    x, weights = d.tensor(source, (batch, *inputs, channels)), d.tensor(weight, kernel)
    bias = d.tensor(target, [filters if d.chance(0.8) else 1])
    # The reference model does not notice when adding the bias overflows.
    may_overflow = target.is_integer and abs(bias.numbers).max() > limits(target)[1] - (1 << 28)
    case = Case(
        name,
        [x, weights, bias, d.zero_point(source), d.zero_point(weight)],
        [Type(target, (batch, *outputs, filters))],
        f"{attributes}, acc_type = {total}",
        # The reference model misreads an i4 constant.
        stand_ins={_I4: I8},
        may_stay=may_overflow
        or (is_padded and not _is_finite(weights))
        or (is_transposed and (source != weight or not _is_finite(x))),
    )
    return _summed(case, math.prod(window.kernel) * channels + 1, total)


def _fourier(d: Draw, name: str) -> Case:
    shape = d.between(1, 2), d.pick([1, 2, 4]), d.pick([1, 2, 4, 8])
    parts = [d.tensor(F32, shape) for _ in range(1 if name == "rfft2d" else 2)]
    total = sum(np.nan_to_num(abs(each.numbers), posinf=0).sum() for each in parts)
    if total > largest(F32):
        return _fourier(d, name)
    width = shape[2] // 2 + 1 if name == "rfft2d" else shape[2]
    return Case(
        name,
        parts,
        [Type(F32, (*shape[:2], width))] * 2,
        f"inverse = {d.pick(['true', 'false'])}" * (name == "fft2d"),
        slack=(2 * shape[1] * shape[2] + 2) * (total * 2.0**-24 + 2.0**-126),
        may_stay=not _is_finite(*parts),
    )


def _resize_axis(d: Draw) -> tuple[int, int, int, int, int, int]:
    """The extents of the input and the output, the scale's two parts, the offset and the border."""
    while True:
        size, outputs = d.between(1, 4), d.between(1, 6)
        top = d.between(1, 8) if d.chance(0.8) else d.between(250, 2048)
        bottom = d.between(1 + top // 256, 2 * top)
        offset = d.pick([0, -top, (top - 1) // 2, d.between(-top, 2 * top)])
        border = (outputs - 1) * bottom + offset - (size - 1) * top
        if -16 * top <= border < top:
            return size, outputs, top, bottom, offset, border


def _resize(d: Draw, name: str) -> Case:
    element, is_bilinear = d.pick([*FLOATS, I8, I8, I16, UNSIGNED[0]]), d.chance(0.6)
    sizes, outputs, tops, bottoms, offsets, borders = zip(_resize_axis(d), _resize_axis(d))
    batch, channels = d.between(1, 2), d.between(1, 2)
    x = d.tensor(element, (batch, *sizes, channels))
    target = element if element.is_float or not is_bilinear else I48 if element == I16 else I32
    scale = [tops[0], bottoms[0], tops[1], bottoms[1]]
    case = Case(
        name,
        [x, extents(scale), extents(offsets), extents(borders)],
        [Type(target, (batch, *outputs, channels))],
        f"mode = #tosa.resize_mode<{'BILINEAR' if is_bilinear else 'NEAREST_NEIGHBOR'}>",
        stand_ins={UNSIGNED[0]: I16, I32: I48} if element in UNSIGNED else {},
    )
    if element.is_integer:
        has_no_lowering = element == I16 and sizes == (1, 1)
        is_faulty = min(offsets) < 0 or has_no_lowering
        return replace(case, may_stay=(is_bilinear and is_faulty) or element in UNSIGNED)
    if not is_bilinear:
        return replace(case, may_stay=max(tops) > 1 << precision(element))
    top = np.nan_to_num(abs(x.numbers), posinf=0).max()
    slack = top * 8 * 2.0 ** -precision(element) + 2.0 ** (1 - element.bias)
    return replace(case, slack=slack, may_stay=not (abs(x.numbers) < largest(element) / 4).all())


FAMILIES: list[Family] = [
    (_reduce, "reduce_all reduce_any reduce_product", 1),
    (_reduce, "reduce_sum reduce_max reduce_min argmax", 5),
    (_pool, "max_pool2d avg_pool2d", 5),
    (_matmul, "matmul", 4),
    (_convolution, "conv2d conv3d depthwise_conv2d transpose_conv2d", 4),
    (_fourier, "fft2d rfft2d", 1),
    (_resize, "resize", 10),
]
