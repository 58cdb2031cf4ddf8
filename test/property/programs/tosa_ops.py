"""The TOSA ops that upstream lowers.

An op stays where TOSA leaves its result open or upstream lowers it wrongly, so its operands are
first kept clear of those values. `property.tosa` checks the ops on them.
"""

import math
from dataclasses import replace
from typing import Sequence

import numpy as np

from property.programs import data, scalar_ops, tensor_ops
from property.programs.chooser import Chooser, require
from property.programs.data import BF16, F16, F32, I1, I8, I16, I32
from support.builder import Value, array, join, typed_list, types_of
from support.elements import Element
from support.tensors import Type

_FLOATS = [F32, F16, BF16]
_INTEGERS = [I8, I16, I32]
_ALL = [*_FLOATS, *_INTEGERS, I1]
# A sum of so many products of i8 differences fills half of an i32.
_MOST_TERMS = 1 << 14


def _operand(b: Chooser, elements: Sequence[Element], ranks: Sequence[int] = range(1, 6)) -> Value:
    return b.tensor(elements, ranks, may_be_empty=False)


def _broadcastable(b: Chooser, type: Type) -> Type:
    return replace(type, shape=tuple(1 if b.chance(0.2) else extent for extent in type.extents))


def _fixed(b: Chooser, element: Element, *numbers: int) -> Value:
    """An operand that must be a constant op."""
    return b.exactly(Type(element, (len(numbers),)), numbers, "tosa.const")


def _zero_point(b: Chooser, element: Element) -> Value:
    return _fixed(b, element, b.between(-128, 127) if element == I8 else 0)


def _nan_mode(b: Chooser, x: Value) -> str:
    return "nan_mode = #tosa.nan_mode<IGNORE>" * (x.type.element.is_float and b.chance(0.3))


def _and(*attributes: str) -> str:
    return join([attribute for attribute in attributes if attribute])


# Guards


def _unless(b: Chooser, x: Value, predicate: str, number: float) -> Value:
    return scalar_ops.unless(b, scalar_ops.compare(b, predicate, x, number), x, 1)


def _finite(b: Chooser, x: Value) -> Value:
    if x.type.element.is_integer:
        return x
    return scalar_ops.unless(b, scalar_ops.compare(b, "ueq", b.op("math.absf", x), np.inf), x, 1)


def _negatable(b: Chooser, x: Value) -> Value:
    element = x.type.element
    return x if element.is_float else _unless(b, x, "eq", -(1 << element.width - 1))


def _with_room(b: Chooser, x: Value, bits: int = 1) -> Value:
    """An integer that can grow by so many bits."""
    if x.type.element.is_float or bits < 1:
        return x
    require(bits < x.type.element.width)
    return b.op("arith.shrsi", x, b.exactly(x.type, bits))


def _beyond_start(b: Chooser, x: Value, name: str) -> Value:
    """Upstream starts a maximum or a minimum from the furthest finite number."""
    if x.type.element.is_integer:
        return x
    top = data.largest(x.type.element)
    return _unless(b, x, "oge", top) if name == "min" else _unless(b, x, "ole", -top)


# Elementwise


def _unary(b: Chooser) -> None:
    x = _operand(b, _ALL)
    names = "logical_not" if x.type.element == I1 else "abs bitwise_not clz"
    inexact = "cos erf exp log sigmoid sin tanh".split()
    if x.type.element.is_float:
        names = " ".join(["abs ceil floor reciprocal rsqrt", *inexact * b.is_outermost])
    name = b.pick([*names.split(), "identity"])
    ulps = scalar_ops.COMPOUND_ULPS if name == "sigmoid" else int(name in inexact)
    b.inexact(b.op(f"tosa.{name}", _negatable(b, x) if name == "abs" else x), ulps)


def _negate(b: Chooser) -> None:
    x = _operand(b, [*_FLOATS, *_INTEGERS])
    element = x.type.element
    x = _negatable(b, x) if element == I32 else x
    b.op("tosa.negate", x, _zero_point(b, element), _zero_point(b, element), to=x.type)


def _binary(b: Chooser) -> None:
    x = _operand(b, _ALL)
    names = "add sub maximum minimum equal greater greater_equal"
    if x.type.element == I1:
        names = "logical_and logical_or logical_xor"
    elif x.type.element.is_integer:
        names += " bitwise_and bitwise_or bitwise_xor"
    name = b.pick((names + " pow" * (x.type.element.is_float and b.is_outermost)).split())
    operands = b.random.sample([x, b.value(_broadcastable(b, x.type))], 2)
    if name in ("add", "sub"):
        operands = [_with_room(b, operand) for operand in operands]
    elif name == "pow":
        base, exponent = (_finite(b, operand) for operand in operands)
        operands = [_unless(b, b.op("math.absf", base), "oeq", 0), exponent]
    type = replace(x.type, element=I1) if name.startswith(("equal", "greater")) else x.type
    attributes = _nan_mode(b, x) if name.endswith("mum") else ""
    b.inexact(b.op(f"tosa.{name}", *operands, to=type, attributes=attributes), int(name == "pow"))


def _multiply(b: Chooser) -> None:
    x = _operand(b, [*_FLOATS, *_INTEGERS])
    element = x.type.element
    shift = b.pick([0, b.between(1, 62)]) if element == I32 else 0
    room = (33 - shift) // 2 if shift else 0
    factors = [_with_room(b, each, room) for each in (x, b.value(_broadcastable(b, x.type)))]
    type = replace(x.type, element=I32) if element.is_integer else x.type
    b.op("tosa.mul", *factors, _fixed(b, I8, shift), to=type)


def _divide(b: Chooser) -> None:
    x = _operand(b, [I32])
    b.op("tosa.intdiv", x, scalar_ops.divisor_for(b, x, is_signed=True))


def _shift(b: Chooser) -> None:
    x = _operand(b, _INTEGERS)
    name = b.pick(["arithmetic_right_shift", "logical_left_shift", "logical_right_shift"])
    rounds = name.startswith("arithmetic") and b.chance(0.5)
    amount = b.integers(_broadcastable(b, x.type), 0, x.type.element.width - 1)
    attributes = f"round = {str(rounds).lower()}" * name.startswith("arithmetic")
    b.op(f"tosa.{name}", x, amount, to=x.type, attributes=attributes)


def _select(b: Chooser) -> None:
    x = _operand(b, _ALL)
    condition = b.value(_broadcastable(b, replace(x.type, element=I1)))
    b.op("tosa.select", condition, x, b.value(_broadcastable(b, x.type)), to=x.type)


def _clamp(b: Chooser) -> None:
    x = _operand(b, [*_FLOATS, *_INTEGERS])
    suffix = f"{'.5' * x.type.element.is_float} : {x.type.element}"
    bounds = f"min_val = {b.between(-9, -1)}{suffix}, max_val = {b.between(0, 9)}{suffix}"
    b.op("tosa.clamp", x, attributes=_and(bounds, _nan_mode(b, x)))


def _cast(b: Chooser) -> None:
    x, to = _operand(b, _ALL), b.pick(_ALL)
    require({x.type.element, to} != {F16, BF16})
    b.op("tosa.cast", scalar_ops.without_nan(b, x) if to in _INTEGERS else x, to=to)


def _rescale(b: Chooser) -> None:
    x, to = _operand(b, _INTEGERS), b.pick(_INTEGERS)
    is_wide, per_channel = b.chance(0.7), b.chance(0.4)
    count = x.type.extents[-1] if per_channel else 1
    require(count < 100)
    bits = 31 if is_wide else 15
    multipliers = [b.between(1 << bits - 1, (1 << bits) - 1) for _ in range(count)]
    shifts = [b.between(bits - 5, bits + 12) for _ in range(count)]
    x = _with_room(b, x, bits + 2 - min(shifts)) if x.type.element == I32 else x
    operands = [_fixed(b, I32 if is_wide else I16, *multipliers), _fixed(b, I8, *shifts)]
    operands += [_zero_point(b, x.type.element), _zero_point(b, to)]
    may_be_unsigned = I32 not in (x.type.element, to)
    unsigned = b.pick(["", "", "input", "output"]) if may_be_unsigned else ""
    flags = {"scale32": is_wide, "per_channel": per_channel}
    flags |= {f"{side}_unsigned": side == unsigned for side in ("input", "output")}
    mode = "DOUBLE_ROUND" if is_wide and b.chance(0.5) else "SINGLE_ROUND"
    attributes = join([f"{key} = {str(flag).lower()}" for key, flag in flags.items()])
    attributes += f", rounding_mode = #tosa.rounding_mode<{mode}>"
    b.op("tosa.rescale", x, *operands, to=replace(x.type, element=to), attributes=attributes)


def _apply_scale(b: Chooser) -> None:
    x = b.scalar([I32])
    operands = b.integers(x.type, 0, 2**31 - 1), b.integers(Type(I8), 2, 62)
    mode = f"rounding_mode = #tosa.rounding_mode<{b.pick(['SINGLE', 'DOUBLE'])}_ROUND>"
    b.op("tosa.apply_scale", x, *operands, to=x.type, attributes=mode)


def _table(b: Chooser) -> None:
    x = _operand(b, [I8, I16])
    is_narrow = x.type.element == I8
    table = b.fresh(Type(x.type.element, (256 if is_narrow else 513,)), 0.9)
    table = table if is_narrow else _with_room(b, table)
    b.op("tosa.table", x, table, to=replace(x.type, element=I8 if is_narrow else I32))


# Reductions and contractions


def _reduce(b: Chooser) -> None:
    x = _operand(b, _ALL)
    axis, shape = b.between(0, len(x.type.extents) - 1), x.type.extents
    names = "all any" if x.type.element == I1 else "sum product max min argmax"
    name = b.pick(names.split())
    attributes = _and(f"axis = {axis} : i32", _nan_mode(b, x) if name[-3:] in "max min" else "")
    if name == "sum":
        x = _with_room(b, x, (shape[axis] - 1).bit_length())
    elif name.endswith(("max", "min")):
        x = _beyond_start(b, x, name)
    if name == "argmax":
        b.op(
            "tosa.argmax", x, to=Type(I32, shape[:axis] + shape[axis + 1 :]), attributes=attributes
        )
    else:
        type = replace(x.type, shape=(*shape[:axis], 1, *shape[axis + 1 :]))
        b.op(f"tosa.reduce_{name}", x, to=type, attributes=attributes)


def _accumulated(b: Chooser) -> tuple[Element, Element, Element]:
    """The types of the inputs, the accumulator and the result."""
    return b.pick([(F32, F32, F32), (F32, F32, F32), (I8, I32, I32), (F16, F16, F16)])


def _matmul(b: Chooser) -> None:
    element, _, result = b.pick([_accumulated(b), (F16, F32, F32), (BF16, F32, F32)])
    batch, m, k, n = b.shape(4, may_be_empty=False, share=4)
    require(element != I8 or k < _MOST_TERMS)
    operands = [b.value(Type(element, shape)) for shape in ((batch, m, k), (batch, k, n))]
    zero_points = _zero_point(b, element), _zero_point(b, element)
    b.op("tosa.matmul", *operands, *zero_points, to=Type(result, (batch, m, n)))


class _Window:
    """A window's movement along each spatial axis, and the extents that go with it."""

    def __init__(self, b: Chooser, outputs: Sequence[int], may_dilate: bool):
        self.kernel = [b.between(1, 3) for _ in outputs]
        self.stride = [b.between(1, 2) for _ in outputs]
        self.dilation = [b.between(1, 1 + may_dilate) for _ in outputs]
        self.pad = [b.between(0, kernel - 1) for kernel in self.kernel for _ in range(2)]
        self.inputs = [
            (output - 1) * stride + (kernel - 1) * dilation + 1 - sum(self.pad[2 * n : 2 * n + 2])
            for n, (output, kernel, stride, dilation) in enumerate(
                zip(outputs, self.kernel, self.stride, self.dilation)
            )
        ]
        require(min(self.inputs) > 0)

    def attributes(self, *names: str) -> str:
        return join([array(name, getattr(self, name)) for name in names])


def _convolution(b: Chooser) -> None:
    name = b.pick(["conv2d", "conv2d", "conv3d", "depthwise_conv2d", "transpose_conv2d"])
    element, total, result = _accumulated(b)
    rank = 6 if name == "conv3d" else 5
    batch, channels, filters, *outputs = b.shape(rank, may_be_empty=False, share=0.3)
    window = _Window(b, outputs, may_dilate=name != "transpose_conv2d")
    inputs, weights = window.inputs, (filters, *window.kernel, channels)
    attributes = window.attributes("pad", "stride", "dilation")
    if name == "depthwise_conv2d":
        weights, filters = (*window.kernel, channels, filters), channels * filters
    elif name == "transpose_conv2d":
        inputs, outputs = outputs, inputs
        attributes = _and(window.attributes("stride"), array("out_pad", [-p for p in window.pad]))
    require(element != I8 or math.prod(weights) // filters < _MOST_TERMS)
    x, kernel = b.value(Type(element, (batch, *inputs, channels))), b.value(Type(element, weights))
    operands = [
        _finite(b, x) if name == "transpose_conv2d" else x,
        _finite(b, kernel) if name == "transpose_conv2d" or any(window.pad) else kernel,
        _with_room(b, b.value(Type(result, (filters if b.chance(0.8) else 1,)))),
        *(_zero_point(b, element) for _ in range(2)),
    ]
    type = Type(result, (batch, *outputs, filters))
    b.op(f"tosa.{name}", *operands, to=type, attributes=f"{attributes}, acc_type = {total}")


def _pool(b: Chooser) -> None:
    element, total, _ = _accumulated(b)
    batch, channels, *outputs = b.shape(4, may_be_empty=False, share=0.3)
    window = _Window(b, outputs, may_dilate=False)
    x = b.value(Type(element, (batch, *window.inputs, channels)))
    type = Type(element, (batch, *outputs, channels))
    attributes = window.attributes("kernel", "stride", "pad")
    if b.chance(0.5):
        mode = _nan_mode(b, x)
        x = _beyond_start(b, scalar_ops.without_nan(b, x) if mode else x, "max")
        b.op("tosa.max_pool2d", x, to=type, attributes=_and(attributes, mode))
    else:
        operands = x, _zero_point(b, element), _zero_point(b, element)
        b.op("tosa.avg_pool2d", *operands, to=type, attributes=f"{attributes}, acc_type = {total}")


def _fourier(b: Chooser) -> None:
    require(b.is_outermost)
    shape = (b.between(1, 2), b.pick([1, 2, 4]), b.pick([2, 4, 8]))
    type = Type(F32, shape)
    if b.chance(0.5):
        halves = [Type(F32, (*shape[:2], shape[2] // 2 + 1))] * 2
        results = b.op_all("tosa.rfft2d", [_finite(b, b.value(type))], halves)
    else:
        operands = [_finite(b, b.value(type)) for _ in range(2)]
        inverse = b.pick(["true", "false"])
        results = b.op_all("tosa.fft2d", operands, [type] * 2, f"inverse = {inverse}")
    for result in results:
        b.inexact(result, scalar_ops.COMPOUND_ULPS)


# Layout


def _reshape(b: Chooser) -> None:
    x = _operand(b, _ALL)
    shape = tensor_ops.factors(b, x.type.count, b.between(1, 4))
    spelled = [-1, *shape[1:]] if b.chance(0.2) else shape
    b.op("tosa.reshape", x, b.tosa_shape(spelled), to=replace(x.type, shape=tuple(shape)))


def _transpose(b: Chooser) -> None:
    x = _operand(b, _ALL)
    order = b.permutation(len(x.type.extents))
    type = replace(x.type, shape=tuple(x.type.extents[axis] for axis in order))
    b.op("tosa.transpose", x, to=type, attributes=array("perms", order, "i32"))


def _reverse(b: Chooser) -> None:
    x = _operand(b, _ALL)
    b.op("tosa.reverse", x, attributes=f"axis = {b.between(0, len(x.type.extents) - 1)} : i32")


def _slice(b: Chooser) -> None:
    x = _operand(b, _ALL)
    starts = [b.between(0, extent // 2) for extent in x.type.extents]
    sizes = tuple(b.between(1, e - start) for e, start in zip(x.type.extents, starts))
    b.op(
        "tosa.slice", x, b.tosa_shape(starts), b.tosa_shape(sizes), to=replace(x.type, shape=sizes)
    )


def _tile(b: Chooser) -> None:
    x = _operand(b, _ALL, range(1, 4))
    multiples = [b.between(1, 3) for _ in x.type.extents]
    shape = b.fits([math.prod(pair) for pair in zip(x.type.extents, multiples)])
    b.op("tosa.tile", x, b.tosa_shape(multiples), to=replace(x.type, shape=shape))


def _pad(b: Chooser) -> None:
    x = _operand(b, _ALL)
    pads = [b.between(0, 2) for _ in x.type.extents * 2]
    shape = b.fits([sum(each) for each in zip(x.type.extents, pads[::2], pads[1::2])])
    filler = b.value(Type(x.type.element, (1,)))
    b.op("tosa.pad", x, b.tosa_shape(pads), filler, to=replace(x.type, shape=shape))


def _concat(b: Chooser) -> None:
    operands, axis, type = tensor_ops.concatenated(b, _operand(b, _ALL), may_be_empty=False)
    b.op("tosa.concat", *operands, to=type, attributes=f"axis = {axis} : i32")


def _gather_or_scatter(b: Chooser) -> None:
    x = _operand(b, _ALL[:-1], [3])
    batch, rows, channels = x.type.extents
    count = b.between(1, rows)
    picked = Type(x.type.element, (batch, count, channels))
    if b.chance(0.6):
        b.op("tosa.gather", x, b.integers(Type(I32, (batch, count)), 0, rows - 1), to=picked)
    else:
        require(x.type.count < 5000)
        distinct = [b.data_random.permutation(rows)[:count] for _ in range(batch)]
        indices = b.exactly(Type(I32, (batch, count)), np.array(distinct))
        b.op("tosa.scatter", x, indices, b.value(picked), to=x.type)


def _resize(b: Chooser) -> None:
    x = _operand(b, [F32, F16, I8], [4])
    batch, *extents, channels = x.type.extents
    scale, outputs, borders = [], [], []
    for extent in extents:
        numerator, denominator = b.between(1, 4), b.between(1, 2)
        borders.append(-((extent - 1) * numerator % denominator))
        scale += [numerator, denominator]
        outputs.append((extent - 1) * numerator // denominator + 1)
    require(max(*extents, *outputs) < 16384)
    mode = b.pick(["NEAREST_NEIGHBOR", "BILINEAR"])
    element = I32 if (x.type.element, mode) == (I8, "BILINEAR") else x.type.element
    type = Type(element, b.fits([batch, *outputs, channels]))
    operands = b.tosa_shape(scale), b.tosa_shape([0, 0]), b.tosa_shape(borders)
    x = _finite(b, x) if mode == "BILINEAR" else x
    b.op("tosa.resize", x, *operands, to=type, attributes=f"mode = #tosa.resize_mode<{mode}>")


# Control flow


def _step(b: Chooser, x: Value) -> Value:
    operands = (_with_room(b, each) for each in (x, b.value(x.type)))
    return b.op(f"tosa.{b.pick(['add', 'sub', 'maximum'])}", *operands)


def _if(b: Chooser) -> None:
    x, condition = _operand(b, [F32, I32]), b.value(Type(I1, ()))
    regions = []
    for _ in range(2):
        with b.region([x.type], isolated=b.chance(0.5)) as branch:
            result = _step(b, branch.arguments[0])
        regions.append(branch.text(f"tosa.yield {result.typed}", labelled=True))
    types = f"({condition.type}, {x.type}) -> {x.type}"
    b.emit(f'"tosa.cond_if"({condition}, {x}) ({join(regions)}) : {types}', x.type)


def _while(b: Chooser) -> None:
    counter = Type(I32, ())
    carried = [b.exactly(counter, b.between(0, 4)), _operand(b, [F32, I32])]
    types = [value.type for value in carried]
    with b.region(types, isolated=True) as test:
        more = b.op("tosa.greater", test.arguments[0], b.exactly(counter, 0), to=I1)
    with b.region(types, isolated=True) as body:
        left, x = body.arguments
        results = [b.op("tosa.sub", left, b.exactly(counter, 1)), _step(b, x)]
    regions = (
        test.text(f"tosa.yield {more.typed}", labelled=True),
        body.text(f"tosa.yield {typed_list(results)}", labelled=True),
    )
    signature = f"({types_of(carried)}) -> ({types_of(carried)})"
    b.emit_all(f'"tosa.while_loop"({join(carried)}) ({join(regions)}) : {signature}', types)


def any_op(b: Chooser) -> None:
    common = [_unary, _binary, _reduce, _convolution, _cast, _rescale]
    arithmetic = [_negate, _multiply, _divide, _shift, _select, _clamp, _apply_scale, _table]
    layout = [_reshape, _transpose, _reverse, _slice, _tile, _pad, _concat, _gather_or_scatter]
    b.attempt([*common * 3, *arithmetic, *layout, _matmul, _pool, _fourier, _resize, _if, _while])
