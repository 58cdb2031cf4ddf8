"""What is done to the weights of real checkpoints: norms, quantisers and their inverses."""

from functools import partial
from typing import Any, Callable

import numpy as np

from bench.cases import Case, elementwise, product, widened_to_f32
from support.builder import INDEX, Builder, Subscripts, Value, tensor
from support.elements import ELEMENTS
from support.tensors import Type

_I8, _I32, _F16, _BF16, _F32 = (Type(ELEMENTS[n]) for n in ("i8", "i32", "f16", "bf16", "f32"))


def _reduce(
    b: Builder, x: Value, kept: list[int], op: str, term: Callable[[Value], Value]
) -> Value:
    """Combines the terms, in f32 and from zero, along all axes but those `kept`."""
    axes = range(len(x.shape))
    maps: list[Subscripts] = [axes, kept]

    def body(element: Value, total: Value) -> Value:
        return b.op(op, total, term(widened_to_f32(b, element)))

    zero = b.exactly(tensor("f32", *(x.shape[axis] for axis in kept)), 0)
    return b.generic([x], zero, maps, body, [axis for axis in axes if axis not in kept])


def _peaks(b: Builder, x: Value, kept: list[int]) -> Value:
    return _reduce(b, x, kept, "arith.maximumf", partial(b.op, "math.absf"))


def _steps(b: Builder, element: Value, peak: Value, top: int) -> Value:
    """The element in steps of which `top` reach the peak."""
    step = b.op("arith.divf", peak, b.exactly(_F32, top))
    return b.op("arith.divf", widened_to_f32(b, element), step)


def _nearest_byte(b: Builder, x: Value, low: int, high: int) -> Value:
    x = b.op("arith.maximumf", b.op("math.roundeven", x), b.exactly(_F32, low))
    return b.op("arith.fptosi", b.op("arith.minimumf", x, b.exactly(_F32, high)), to=_I8)


def weight_norm(rows: int, columns: int) -> Case:
    weight = tensor("f32", rows, columns)

    def mlir(b: Builder, w: Value, gain: Value) -> Value:
        def body(element: Value, g: Value, squares: Value) -> Value:
            return b.op("arith.mulf", element, b.op("arith.divf", g, b.op("math.sqrt", squares)))

        sums = _reduce(b, w, [0], "arith.addf", lambda x: b.op("arith.mulf", x, x))
        return elementwise(b, weight, [w, gain, sums], [[0, 1], [0], [0]], body)

    formulas = [lambda p, w, gain: w * (gain / p.linalg.norm(w, axis=1))[:, None]]
    return Case([weight, tensor("f32", rows)], weight, mlir, formulas)


def quantise_columns(rows: int, columns: int) -> Case:
    weight, result = tensor("bf16", rows, columns), tensor("i8", rows, columns)

    def mlir(b: Builder, w: Value) -> Value:
        def body(element: Value, peak: Value) -> Value:
            return _nearest_byte(b, _steps(b, element, peak, 127), -127, 127)

        return elementwise(b, result, [w, _peaks(b, w, [1])], [[0, 1], [1]], body)

    def formula(p: Any, w: Any) -> Any:
        x = p.widened(w)
        x /= p.amax(p.abs(x), 0) / 127
        return p.clip(p.round(x, out=x), -127, 127, out=x)

    return Case([weight], result, mlir, [formula])


def quantise_i4(rows: int, columns: int, group: int = 128) -> Case:
    """Each group of a row has a scale, and two values share a byte."""
    groups = rows * columns // group
    weight, result = tensor("f16", groups, group), tensor("i8", groups, group // 2)

    def mlir(b: Builder, w: Value) -> Value:
        def nibble(element: Value, peak: Value) -> Value:
            return _nearest_byte(b, _steps(b, element, peak, 7), -8, 7)

        def pair(low: Value, high: Value) -> Value:
            high = b.op("arith.shli", high, b.exactly(_I8, 4))
            return b.op("arith.ori", b.op("arith.andi", low, b.exactly(_I8, 15)), high)

        whole = tensor("i8", groups, group)
        codes = elementwise(b, whole, [w, _peaks(b, w, [0])], [[0, 1], [0]], nibble)
        return elementwise(b, result, [codes] * 2, [[0, "d1 * 2"], [0, "d1 * 2 + 1"]], pair)

    def formula(p: Any, w: Any) -> Any:
        x = p.widened(w)
        x /= p.amax(p.abs(x), 1)[:, None] / 7
        codes = p.cast(p.clip(p.round(x, out=x), -8, 7, out=x), "i8")
        return codes[:, ::2] & 15 | codes[:, 1::2] << 4

    return Case([weight], result, mlir, [formula])


def quantise_f8_blocks(rows: int, columns: int, side: int = 128) -> Case:
    shape = rows // side, side, columns // side, side
    weight, result = tensor("bf16", *shape), tensor("f8E4M3FN", *shape)

    def mlir(b: Builder, w: Value) -> Value:
        def body(element: Value, peak: Value) -> Value:
            return b.op("arith.truncf", _steps(b, element, peak, 448), to=Type(result.element))

        return elementwise(b, result, [w, _peaks(b, w, [0, 2])], [range(4), [0, 2]], body)

    def formula(p: Any, w: Any) -> Any:
        x = p.widened(w)
        x /= p.amax(p.abs(x), (1, 3))[:, None, :, None] / 448
        return x

    return Case([weight], result, mlir, [formula])


def dequantise_f8_blocks(rows: int, columns: int, side: int = 128) -> Case:
    shape = rows // side, side, columns // side, side
    inputs, result = [tensor("f8E4M3FN", *shape), tensor("f32", *shape[::2])], tensor(
        "bf16", *shape
    )

    def mlir(b: Builder, *operands: Value) -> Value:
        def body(element: Value, scale: Value) -> Value:
            scaled = b.op("arith.mulf", widened_to_f32(b, element), scale)
            return b.op("arith.truncf", scaled, to=_BF16)

        return elementwise(b, result, operands, [range(4), [0, 2]], body)

    return Case(inputs, result, mlir, [lambda p, w, s: p.widened(w) * s[:, None, :, None]])


def dequantise_code_book(rows: int, columns: int, group: int = 64) -> Case:
    """As NF4 is stored: each half of a byte picks one of 16 numbers, and each group has a scale."""
    groups = rows * columns // group
    inputs = [tensor("i8", groups, group // 2), tensor("f32", groups), tensor("f32", 16)]
    result = tensor("bf16", groups, group // 2, 2)

    def mlir(b: Builder, packed: Value, scales: Value, book: Value) -> Value:
        def body(byte: Value, scale: Value) -> Value:
            half = b.op("arith.index_cast", b.loop_index(2), to=_I8)
            shifted = b.op("arith.shrui", byte, b.op("arith.muli", half, b.exactly(_I8, 4)))
            code = b.op("arith.andi", shifted, b.exactly(_I8, 15))
            number = b.extract(book, b.op("arith.index_castui", code, to=INDEX))
            return b.op("arith.truncf", b.op("arith.mulf", number, scale), to=_BF16)

        return elementwise(b, result, [packed, scales], [[0, 1], [0]], body)

    def formula(p: Any, packed: Any, scales: Any, book: Any) -> Any:
        codes = p.arange(256)
        pairs = p.stack([book[codes & 15], book[codes >> 4]], -1)
        x = p.index_select(pairs, 0, p.cast(packed.view(p.uint8), "i32").reshape(-1))
        x = x.reshape(groups, group)
        x *= scales[:, None]
        return x

    return Case(inputs, result, mlir, [formula])


def dequantise_words(rows: int, columns: int, group: int = 128) -> Case:
    """As GPTQ is stored: a word has eight rows, and a group of rows has scales and zero points."""
    groups = rows // group
    inputs = [tensor("i32", groups, group // 8, columns)]
    inputs += [tensor("i8", groups, columns), tensor("f16", groups, columns)]
    result = tensor("f16", groups, group // 8, 8, columns)

    def mlir(b: Builder, *operands: Value) -> Value:
        def body(word: Value, zero: Value, scale: Value) -> Value:
            place = b.op("arith.index_cast", b.loop_index(2), to=_I32)
            shifted = b.op("arith.shrui", word, b.op("arith.muli", place, b.exactly(_I32, 4)))
            code = b.op("arith.andi", shifted, b.exactly(_I32, 15))
            steps = b.op("arith.subi", code, b.op("arith.extsi", zero, to=_I32))
            return b.op("arith.mulf", b.op("arith.sitofp", steps, to=_F16), scale)

        return elementwise(b, result, operands, [[0, 1, 3], [0, 3], [0, 3]], body)

    def formula(p: Any, words: Any, zeros: Any, scales: Any) -> Any:
        codes = words[:, :, None] >> p.arange(0, 32, 4, dtype=p.int32)[:, None]
        codes &= 15
        codes -= zeros[:, None, None]
        return p.cast(codes, "f16") * scales[:, None, None]

    return Case(inputs, result, mlir, [formula])


def fused_projections(side: int) -> Case:
    """A norm's gain goes into three projections, which are transposed and set side by side."""
    weight, result = tensor("bf16", side, side), tensor("bf16", side, 3 * side)

    def mlir(b: Builder, gain: Value, *weights: Value) -> Value:
        multiply = partial(b.op, "arith.mulf")
        scaled = (elementwise(b, weight, [w, gain], [[0, 1], [1]], multiply) for w in weights)
        return b.concat(1, *(b.transpose(w, [1, 0]) for w in scaled))

    formulas = [
        lambda p, gain, *weights: p.concatenate([(w * gain).T for w in weights], 1),
        lambda p, gain, *weights: (p.concatenate(weights, 0) * gain).T[None],
    ]
    return Case([tensor("bf16", side), *[weight] * 3], result, mlir, formulas)


def weighted_average(rows: int, columns: int) -> Case:
    weight, shares = tensor("bf16", rows, columns), (0.5, 0.3125, 0.1875)

    def mlir(b: Builder, *weights: Value) -> Value:
        x, y, z = (b.op("arith.mulf", w, b.exactly(weight, s)) for w, s in zip(weights, shares))
        return b.op("arith.addf", b.op("arith.addf", x, y), z)

    def formula(p: Any, *weights: Any) -> Any:
        x, y, z = (p.cast(w * share, "bf16") for w, share in zip(weights, shares))
        x += y
        x += z
        return x

    return Case([weight] * 3, weight, mlir, [formula])


def normalised_adapter(rows: int, columns: int, rank: int = 64) -> Case:
    """DoRA: each row of W + B A is scaled to a length of its own."""
    weight = tensor("f32", rows, columns)
    factors = [tensor("f32", rows, rank), tensor("f32", rank, columns)]
    norm = weight_norm(rows, columns)

    def mlir(b: Builder, w: Value, left: Value, right: Value, gain: Value) -> Value:
        return norm.mlir(b, b.op("arith.addf", w, product(b, left, right)), gain)

    def formula(p: Any, w: Any, left: Any, right: Any, gain: Any) -> Any:
        x = left @ right
        x += w
        x *= (gain / p.linalg.norm(x, axis=1))[:, None]
        return x

    return Case([weight, *factors, tensor("f32", rows)], weight, mlir, [formula])


def causal_bias(heads: int, length: int) -> Case:
    """ALiBi: a slope times the distance, and minus infinity above the diagonal."""
    result = tensor("f16", heads, length, length)

    def mlir(b: Builder, slopes: Value) -> Value:
        def body(slope: Value) -> Value:
            ahead = b.op("index.sub", b.loop_index(2), b.loop_index(1))
            ahead = b.op("arith.index_cast", ahead, to=Type(ELEMENTS["i64"]))
            bias = b.op("arith.mulf", b.op("arith.sitofp", ahead, to=_F32), slope)
            zero, flag = b.exactly(ahead.type, 0), ELEMENTS["i1"]
            is_seen = b.op("arith.cmpi", ahead, zero, to=flag, attributes="predicate = 3")
            masked = b.op("arith.select", is_seen, bias, b.exactly(_F32, -np.inf))
            return b.op("arith.truncf", masked, to=_F16)

        return elementwise(b, result, [slopes], [[0]], body)

    def formula(p: Any, slopes: Any) -> Any:
        ahead = p.cast(p.arange(length)[None] - p.arange(length)[:, None], "f32")
        return p.where(ahead <= 0, ahead, -np.inf) * slopes[:, None, None]

    return Case([tensor("f32", heads)], result, mlir, [formula])
