"""The ops of the linalg dialect."""

import math
from dataclasses import replace
from typing import Sequence

from property.programs import data, scalar_ops, tensor_ops
from property.programs.chooser import Chooser, Shape, require
from property.programs.data import (
    BF16,
    COMPLEX,
    F16,
    F32,
    F64,
    FLOATS,
    I1,
    I8,
    I16,
    I32,
    I64,
    INDEX,
)
from support.builder import Value, affine_map, generic_text, join, typed_list
from support.elements import Element
from support.tensors import Type

_CONTRACTIONS = {
    "dot": "k,k,",
    "matvec": "mk,k,m",
    "vecmat": "k,kn,n",
    "matmul": "mk,kn,mn",
    "quantized_matmul": "mk,kn,mn",
    "batch_matvec": "bmk,bk,bm",
    "batch_vecmat": "bk,bkn,bn",
    "batch_matmul": "bmk,bkn,bmn",
    "quantized_batch_matmul": "bmk,bkn,bmn",
    "batch_reduce_matmul": "bmk,bkn,mn",
    "mmt4d": "mkac,nkdc,mnad",
    "batch_mmt4d": "bmkac,bnkdc,bmnad",
}
# The names spell the layouts.
_WINDOWED = """conv_1d conv_2d conv_3d conv_1d_ncw_fcw conv_1d_nwc_wcf conv_2d_nchw_fchw
    conv_2d_nchw_fchw_q conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw conv_2d_ngchw_gfchw_q
    conv_2d_nhwc_fhwc conv_2d_nhwc_fhwc_q conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q conv_2d_nhwgc_gfhwc
    conv_2d_nhwgc_gfhwc_q conv_3d_ncdhw_fcdhw conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q
    depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wc depthwise_conv_1d_nwc_wcm
    depthwise_conv_2d_nchw_chw depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwc_q
    depthwise_conv_2d_nhwc_hwcm depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_3d_ncdhw_cdhw
    depthwise_conv_3d_ndhwc_dhwc depthwise_conv_3d_ndhwc_dhwcm pooling_nchw_max pooling_nchw_sum
    pooling_ncw_max pooling_ncw_sum pooling_ndhwc_max pooling_ndhwc_min pooling_ndhwc_sum
    pooling_nhwc_max pooling_nhwc_max_unsigned pooling_nhwc_min pooling_nhwc_min_unsigned
    pooling_nhwc_sum pooling_nwc_max pooling_nwc_max_unsigned pooling_nwc_min
    pooling_nwc_min_unsigned pooling_nwc_sum""".split()
# The types of the inputs and of the accumulator.
_INTEGER_PAIRS = [(I8, I32), (I8, I8), (I16, I64), (I32, I32), (I64, I64), (data.INTEGERS[1], I32)]
_PAIRS = [*[(F32, F32)] * 4, (F16, F32), (BF16, F32), (I8, F32), (F32, F16), *_INTEGER_PAIRS]
_PAIRS += [(element, element) for element in (F16, BF16, F64)]


def _dims(axes: Sequence[int]) -> list[str]:
    return [f"d{axis}" for axis in axes]


def _named(
    b: Chooser, name: str, inputs: Sequence[Value], output: Value, head: str = "", ulps: int = 0
) -> Value:
    return b.inexact(b.linalg(f"{name} {head}", inputs, output), ulps)


def _overwritten(b: Chooser, type: Type) -> Value:
    return b.empty(type) if b.chance(0.8) else b.value(type)


def _accumulator(b: Chooser, type: Type) -> Value:
    if b.chance(0.5):
        return b.value(type)
    return _named(b, "fill", [b.exactly(Type(type.element), b.pick([0, 0, 1]))], b.empty(type))


def combine(b: Chooser, x: Value, total: Value) -> Value:
    """One step of a reduction. Not all are associative, so the order shows."""
    element = total.type.element
    if element.is_complex:
        name = b.pick(["complex.add", "complex.mul"])
    elif element.is_float:
        name = "arith." + b.pick("addf addf addf mulf subf maximumf minimumf".split())
    else:
        name = "arith." + b.pick("addi addi muli subi xori andi ori maxsi minui".split())
    return b.op(name, *b.random.sample([scalar_ops.convert(b, x, element), total], 2))


# Generic ops


def _subscript(b: Chooser, loops: Shape) -> tuple[str, int]:
    """One result of an indexing map, and an extent that it stays below."""
    axis, other = b.between(0, len(loops) - 1), b.between(0, len(loops) - 1)
    last, step, offset = loops[axis] - 1, b.between(1, 3), b.between(0, 2)
    if not all(loops) or b.chance(0.6):
        return f"d{axis}", loops[axis]
    options = [
        (str(offset), offset + 1),
        (f"d{axis} * {step} + {offset + 1}", last * step + offset + 2),
        (f"d{axis} * {step} + d{other}", last * step + loops[other]),
        (f"{last} - d{axis}", last + 1),
        (f"d{axis} floordiv {step + 1}", last // (step + 1) + 1),
        (f"d{axis} mod {step + 1}", step + 1),
    ]
    return b.pick(options)


def _further_input(b: Chooser, loops: Shape) -> tuple[Value, list[str]]:
    if b.chance(0.1):
        return b.scalar(), []
    subscripts = [_subscript(b, loops) for _ in range(b.between(0, len(loops)))]
    shape = b.fits([extent for _, extent in subscripts])
    return b.value(Type(b.element(data.NUMBERS), shape)), [text for text, _ in subscripts]


def _choice(b: Chooser) -> None:
    condition, type = b.scalar([I1]), b.scalar().type
    branches = []
    for _ in range(2):
        with b.region() as branch:
            scalar_ops.on_scalars(b)
            result = scalar_ops.convert(b, b.scalar(), type.element)
        branches.append(branch.text(f"scf.yield {result.typed}"))
    b.emit(f"scf.if {condition} -> {type} {branches[0]} else {branches[1]}", type)


def _assertion(b: Chooser) -> None:
    x = b.scalar(data.INTEGERS)
    holds = scalar_ops.compare(b, "ule", b.op("arith.andi", x, b.value(x.type)), x)
    b.emit_all(f'cf.assert {holds}, "a subset is no larger"', [])


def _compute(b: Chooser, rank: int) -> None:
    """Some scalar work in the body of a structured op."""
    for axis in b.subset(rank, 0.15):
        b.emit(f"linalg.index {axis} : index", Type(INDEX))
    for _ in range(b.between(0, 4)):
        rare = [tensor_ops.extract, tensor_ops.extract, _choice, _assertion]
        b.attempt([*[scalar_ops.on_scalars] * 16, *rare])


def _generic(b: Chooser) -> None:
    first = b.tensor(data.NUMBERS)
    rank = len(first.type.extents)
    order = b.permutation(rank) if b.chance(0.4) else list(range(rank))
    loops = tuple(first.type.extents[order.index(axis)] for axis in range(rank))
    reduced = b.subset(rank) if b.chance(0.4) else []
    if b.chance(0.15):
        loops, rank = b.fits([*loops, b.between(1, 5)]), rank + 1
    inputs = [(first, _dims(order)), *(_further_input(b, loops) for _ in range(b.between(0, 2)))]
    outputs = []
    for _ in range(b.pick([1, 1, 1, 2, 3])):
        axes = b.permutation(rank) if b.chance(0.3) else list(range(rank))
        axes = [axis for axis in axes if axis not in reduced]
        element = first.type.element if b.chance(0.5) else b.element(data.NUMBERS)
        type = Type(element, tuple(loops[axis] for axis in axes))
        is_read = bool(reduced) or b.chance(0.15)
        outputs.append(((_accumulator if is_read else _overwritten)(b, type), _dims(axes), is_read))

    operands = [each[0] for each in inputs] + [each[0] for each in outputs]
    may_be_inexact = b.is_outermost and len(outputs) == 1 and not outputs[0][2] and b.chance(0.25)
    with b.region([Type(operand.type.element) for operand in operands]) as body:
        totals = body.arguments[len(inputs) :]
        del b.pool[-len(outputs) :]
        _compute(b, rank)
        results = [
            combine(b, b.scalar(), total)
            if is_read
            else scalar_ops.convert(b, b.scalar(), total.type.element)
            for total, (_, _, is_read) in zip(totals, outputs)
        ]
        if may_be_inexact:
            results = [
                b.attempt(scalar_ops.INEXACT, lambda options: _as_one_of(results[0], options))
            ]
            require(results[0].type == totals[0].type)
    maps = [subscripts for _, subscripts in inputs] + [subscripts for _, subscripts, _ in outputs]
    ins, outs = operands[: len(inputs)], operands[len(inputs) :]
    text = generic_text(ins, outs, maps, reduced, body, results)
    for result in b.emit_all(text, [output.type for output in outs]):
        b.inexact(result, b.program.ulps.get(results[0], 0))


def _as_one_of(x: Value, options: Sequence[Element]) -> Value:
    require(x.type.element in options)
    return x


def _map(b: Chooser) -> None:
    first = b.tensor(data.NUMBERS)
    others = [replace(first.type, element=b.element(data.NUMBERS)) for _ in range(b.between(0, 2))]
    inputs = [first, *map(b.value, others)]
    output = _overwritten(b, replace(first.type, element=b.element(data.NUMBERS)))
    with b.region([Type(each.type.element) for each in [*inputs, output]]) as body:
        b.pool.pop()
        _compute(b, len(first.type.extents))
        result = scalar_ops.convert(b, b.scalar(), output.type.element)
    head = f"linalg.map ins({typed_list(inputs)}) outs({output.typed}) ({body.signature})"
    b.emit(f"{head} {body.text(f'linalg.yield {result.typed}')}", output.type)


def _reduce(b: Chooser) -> None:
    first = b.tensor(data.NUMBERS, range(1, 7))
    inputs = [first, *(b.value(first.type) for _ in range(b.chance(0.2)))]
    axes = b.subset(len(first.type.extents)) or [0]
    shape = tuple(extent for axis, extent in enumerate(first.type.extents) if axis not in axes)
    outputs = [_accumulator(b, replace(first.type, shape=shape)) for _ in inputs]
    with b.region([Type(first.type.element)] * 2 * len(inputs)) as body:
        pairs = zip(body.arguments, body.arguments[len(inputs) :])
        results = [combine(b, x, total) for x, total in pairs]
    head = (
        f"linalg.reduce ins({typed_list(inputs)}) outs({typed_list(outputs)}) dimensions = {axes}"
    )
    text = f"{head} ({body.signature}) {body.text(f'linalg.yield {typed_list(results)}')}"
    b.emit_all(text, [output.type for output in outputs])


# Named ops


def _elementwise(b: Chooser) -> None:
    x = b.tensor([*data.INTEGERS[1:], *data.WIDE_FLOATS])
    is_float, inputs, ulps = x.type.element.is_float, [x], 0
    names = "add sub mul div max min select"
    if is_float:
        names += " abs ceil floor negf reciprocal round sqrt rsqrt square"
        names += " exp log tanh erf powf" * b.is_outermost
    name = b.pick((names if is_float else names + " div_unsigned").split())
    if name.startswith("div") and not is_float:
        inputs.append(scalar_ops.divisor_for(b, x, name == "div"))
    elif name in "add sub mul div max min powf".split():
        inputs.append(b.value(x.type))
    elif name == "select":
        inputs = [b.value(replace(x.type, element=I1)), x, b.value(x.type)]
    ulps = int(name in "exp log tanh erf powf".split())
    if b.chance(0.6):
        _named(b, name, inputs, _overwritten(b, x.type), ulps=ulps)
        return
    kind = {"max": "max_signed", "min": "min_signed"}.get(name, name)
    rank = len(x.type.extents)
    order = b.permutation(rank)
    maps = [affine_map(rank, _dims(order))] * len(inputs) + [affine_map(rank, _dims(range(rank)))]
    shape = tuple(x.type.extents[order.index(axis)] for axis in range(rank))
    head = f"kind=#linalg.elementwise_kind<{kind}> indexing_maps = [{join(maps)}]"
    _named(b, "elementwise", inputs, b.empty(replace(x.type, shape=shape)), head, ulps)


def _copy(b: Chooser) -> None:
    x = b.tensor([*data.INTEGERS, *data.WIDE_FLOATS])
    # Casts to an integer may be undefined, and there is none between two floats of one width.
    floats = [each for each in FLOATS[:4] if each.width != x.type.element.width]
    to = b.pick([x.type.element, *floats, *data.INTEGERS * x.type.element.is_integer])
    head = "{cast = #linalg.type_fn<cast_unsigned>}" * b.chance(0.4)
    _named(b, "copy", [x], _overwritten(b, replace(x.type, element=to)), head)


def _fill(b: Chooser) -> None:
    x = b.scalar()
    _named(b, "fill", [x], _overwritten(b, Type(x.type.element, b.shape())))


def _fill_random(b: Chooser) -> None:
    inputs = [b.fresh(Type(F64), 0), b.fresh(Type(F64), 0), b.value(Type(I32))]
    _named(b, "fill_rng_2d", inputs, b.empty(Type(b.pick([F32, F64]), b.shape(2))))


def broadcast(b: Chooser) -> None:
    x = b.tensor(ranks=range(4))
    rank = len(x.type.extents) + b.between(1, 2)
    added = sorted(b.permutation(rank)[len(x.type.extents) :])
    extents = iter(x.type.extents)
    shape = b.fits([b.between(1, 9) if axis in added else next(extents) for axis in range(rank)])
    b.broadcast(x, b.empty(x.type_with(*shape)), added)


def _zero_points(b: Chooser) -> list[Value]:
    return [b.integers(Type(I32), -128, 127) for _ in range(2)]


def _contraction(b: Chooser) -> None:
    name = b.pick([*_CONTRACTIONS, "matmul", "matmul", "contract"])
    layouts = _CONTRACTIONS[b.pick([*_CONTRACTIONS]) if name == "contract" else name].split(",")
    letters = [*dict.fromkeys(layouts[2] + layouts[0])]
    extents = dict(zip(letters, b.shape(len(letters), share=4)))
    pairs = [*_PAIRS, (I1, I1), *((each, each) for each in COMPLEX)]
    element, total = b.pick(_INTEGER_PAIRS[:1] if name.startswith("quantized") else pairs)
    head = ""
    if name in ("matmul", "batch_matmul", "contract") and (name == "contract" or b.chance(0.4)):
        for n in b.subset(2):
            layouts[n] = layouts[n][:-2] + layouts[n][:-3:-1]
        maps = [affine_map(len(letters), _dims([letters.index(c) for c in s])) for s in layouts]
        head = f"indexing_maps = [{join(maps)}]"
    if name in ("matmul", "contract") and element.is_integer and b.chance(0.3):
        head += " {cast = #linalg.type_fn<cast_unsigned>}"
    shapes = [tuple(extents[letter] for letter in layout) for layout in layouts]
    inputs = [b.value(Type(element, shape)) for shape in shapes[:2]]
    inputs += _zero_points(b) if name.startswith("quantized") else []
    _named(b, name, inputs, _accumulator(b, Type(total, shapes[2])), head)


def _windowed_layouts(name: str) -> tuple[str, str, str]:
    words = name.removeprefix("depthwise_").split("_")
    if words[0] == "pooling":
        return words[1], words[1].replace("n", "").replace("c", ""), words[1]
    if len(words) == 2:
        spatial = "dhw"[-int(words[1][0]) :]
        return spatial, spatial, spatial
    image, window = words[2:4]
    return (
        image,
        window,
        image.replace("c", "f") if "f" in window else image + "m" * ("m" in window),
    )


def _windowed(b: Chooser) -> None:
    name = b.pick(_WINDOWED)
    image, window, result = _windowed_layouts(name)
    spatial = [letter for letter in image if letter in "dhw"]
    letters = [*dict.fromkeys(result + window)]
    outer = dict(zip(letters, b.shape(len(letters), may_be_empty=False, share=0.3)))
    has_steps = image != window
    kernel = {letter: b.between(1, 3) for letter in spatial}
    strides, dilations = ([b.between(1, 1 + has_steps) for _ in spatial] for _ in range(2))
    inner = {
        letter: (outer[letter] - 1) * stride
        + (kernel[letter] - 1) * dilation
        + b.between(1, stride)
        for letter, stride, dilation in zip(spatial, strides, dilations)
    }
    is_quantized = name.endswith("_q")
    pairs = _INTEGER_PAIRS if name.endswith("unsigned") else _PAIRS
    element, total = b.pick(_INTEGER_PAIRS[:1] if is_quantized else pairs)
    window_type = Type(element, tuple((outer | kernel)[letter] for letter in window))
    inputs = [
        b.value(Type(element, tuple((outer | inner)[letter] for letter in image))),
        b.empty(window_type) if name.startswith("pooling") else b.value(window_type),
        *(_zero_points(b) if is_quantized else []),
    ]
    type = f"tensor<{len(spatial)}xi64>"
    head = f"{{strides = dense<{strides}> : {type}, dilations = dense<{dilations}> : {type}}}"
    output = _accumulator(b, Type(total, tuple(outer[letter] for letter in result)))
    _named(b, name, inputs, output, head * has_steps)


def _tiling(b: Chooser, shape: Shape) -> tuple[str, Shape]:
    """The attributes of a pack or an unpack, and the packed shape."""
    axes = b.permutation(len(shape))[: b.between(1, 2)]
    tiles = {axis: b.pick([1, 2, 3, 4, 8, 16]) for axis in axes}
    order = b.permutation(len(shape)) if b.chance(0.5) else []
    outer = [math.ceil(shape[axis] / tiles.get(axis, 1)) for axis in order or range(len(shape))]
    text = f"outer_dims_perm = {order} " * bool(order)
    text += f"inner_dims_pos = {axes} inner_tiles = {[*tiles.values()]}"
    return text, b.fits([*outer, *tiles.values()])


def _pack(b: Chooser) -> None:
    x = b.tensor(data.NUMBERS, range(1, 5), may_be_empty=False)
    attributes, shape = _tiling(b, x.type.extents)
    type = replace(x.type, shape=shape)
    # Without a padding value, upstream's lowering makes a zero, and cannot for a complex type.
    if type.count != x.type.count or b.chance(0.2) or type.element.is_complex:
        attributes = f"padding_value({b.value(Type(type.element)).typed}) {attributes}"
    b.emit(f"linalg.pack {x} {attributes} into {b.empty(type)} : {x.type} -> {type}", type)


def _unpack(b: Chooser) -> None:
    type = Type(b.element(), b.shape(b.between(1, 3), may_be_empty=False))
    attributes, shape = _tiling(b, type.extents)
    x = b.value(replace(type, shape=shape))
    b.emit(f"linalg.unpack {x} {attributes} into {b.empty(type)} : {x.type} -> {type}", type)


def _softmax(b: Chooser) -> None:
    require(b.is_outermost)
    x = b.tensor(data.WIDE_FLOATS, range(1, 7))
    head = f"dimension({b.between(0, len(x.type.extents) - 1)})"
    _named(b, "softmax", [x], b.empty(x.type), head, scalar_ops.COMPOUND_ULPS)


def generic_op(b: Chooser) -> None:
    b.attempt([*[_generic] * 6, _map, _reduce])


def named_op(b: Chooser) -> None:
    rare = [_copy, _fill, _fill_random, broadcast, _pack, _unpack, _softmax]
    b.attempt([*rare, *[_elementwise, _contraction, _windowed] * 4])
