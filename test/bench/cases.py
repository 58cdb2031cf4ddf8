"""The computations that workloads are made of, each spelled for every tool."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Callable, Sequence

import numpy as np

from bench.eager import Formula
from bench.sweep import control
from bench.sweep.products import narrow_product
from bench.sweep.work import call, same
from support.builder import INDEX, Builder, Subscripts, Value, generic_text, tensor
from support.elements import ELEMENTS
from support.tensors import Type

_I4, _I8, _F16, _F32 = (Type(ELEMENTS[name]) for name in ("i4", "i8", "f16", "f32"))

_ONNX_TYPES = {"f32": 1, "i32": 6, "f16": 10, "bf16": 16, "f8E4M3FN": 17}

# Takes a builder and the inputs, and gives the result.
Build = Callable[..., Value]


@dataclass(frozen=True)
class Case:
    """One computation. In ONNX's text, it takes in0, in1 and so on, and gives out."""

    inputs: Sequence[Type]
    result: Type
    mlir: Build
    # For NumPy and PyTorch, each of which takes the one that is fastest for it.
    formulas: Sequence[Formula]
    # Empty if it has not been spelled for ONNX Runtime.
    onnx: str = ""
    # The spelling with which stock mlir-opt does best, if not `mlir`.
    stock_mlir: Build | None = None
    # The same for IREE, which lacks TOSA and is slow at products of narrow floats.
    iree_mlir: Build | None = None


def elementwise(
    b: Builder,
    result: Type,
    inputs: Sequence[Value],
    maps: Sequence[Subscripts],
    body: Callable[..., Value],
) -> Value:
    """Each input has a map, and gives `body` an element."""
    maps = [*maps, range(len(result.extents))]
    return b.generic(inputs, b.empty(result), maps, lambda *elements: body(*elements[:-1]))


def product(b: Builder, left: Value, right: Value, sums: str = "f32") -> Value:
    zero = b.exactly(tensor(sums, left.shape[0], right.shape[1]), 0)
    return b.linalg("matmul", [left, right], zero)


def widened_to_f32(b: Builder, x: Value) -> Value:
    is_narrow = x.type.element.is_float and x.type.element != _F32.element
    return b.op("arith.extf", x, to=_F32.element) if is_narrow else x


def _integers(name: str, *values: int) -> str:
    return f"{name} = Constant <value_ints = {list(values)}> ()\n"


def transpose(rows: int, columns: int, element: str = "f32") -> Case:
    weight = tensor(element, rows, columns)
    return Case(
        [weight],
        tensor(element, columns, rows),
        lambda b, w: b.transpose(w, [1, 0]),
        # PyTorch copies a transposed matrix on one thread, and a tensor of rank 3 on all.
        [lambda p, w: w.T, lambda p, w: w.T[None]],
        "out = Transpose <perm = [1, 0]> (in0)",
        lambda b, w: b.tosa_transpose(w, [1, 0]),
    )


def cast(rows: int, columns: int, to: str) -> Case:
    weight, result = tensor("f32", rows, columns), tensor(to, rows, columns)
    return Case(
        [weight],
        result,
        lambda b, w: b.op("arith.truncf", w, to=result),
        [same],
        f"out = Cast <to = {_ONNX_TYPES[to]}> (in0)",
    )


def scaled_filter(filters: int, channels: int) -> Case:
    weight, scale = tensor("f32", filters, channels, 3, 3), tensor("f32", filters)

    def mlir(b: Builder, w: Value, s: Value) -> Value:
        scaled = elementwise(b, weight, [w, s], [range(4), [0]], partial(b.op, "arith.mulf"))
        return b.transpose(scaled, [2, 3, 1, 0])

    return Case(
        [weight, scale],
        tensor("f32", 3, 3, channels, filters),
        mlir,
        [lambda p, w, s: p.permute(w * s[:, None, None, None], (2, 3, 1, 0))],
        _integers("shape", filters, 1, 1, 1)
        + """s = Reshape (in1, shape)
        scaled = Mul (in0, s)
        out = Transpose <perm = [2, 3, 1, 0]> (scaled)""",
    )


def dequantise(rows: int, columns: int) -> Case:
    weight, scale = tensor("i8", rows, columns), tensor("f32", rows, 1)
    result = tensor("f16", rows, columns)

    def mlir(b: Builder, *inputs: Value) -> Value:
        def body(w: Value, s: Value) -> Value:
            scaled = b.op("arith.mulf", b.op("arith.sitofp", w, to=_F32), s)
            return b.op("arith.truncf", scaled, to=_F16)

        return elementwise(b, result, inputs, [[0, 1], [0, "0"]], body)

    return Case(
        [weight, scale],
        result,
        mlir,
        [call("multiply"), lambda p, w, s: p.widened(w) * s],
        """wide = Cast <to = 1> (in0)
        scaled = Mul (wide, in1)
        out = Cast <to = 10> (scaled)""",
    )


def dequantise_i4(rows: int, columns: int, group: int = 128) -> Case:
    """Two values share a byte, as in checkpoints, and each group of a row has a scale."""
    groups = columns // group
    packed, scale = tensor("i8", rows, groups, group // 2), tensor("f32", rows, groups)
    pairs, result = tensor("f16", *packed.extents, 2), tensor("f16", rows, columns)

    def mlir(b: Builder, *inputs: Value) -> Value:
        def body(w: Value, s: Value) -> Value:
            half = b.op("arith.index_cast", b.loop_index(3), to=_I8)
            shifted = b.op("arith.shrui", w, b.op("arith.muli", half, b.exactly(_I8, 4)))
            wide = b.op("arith.uitofp", b.op("arith.trunci", shifted, to=_I4), to=_F32)
            return b.op("arith.truncf", b.op("arith.mulf", wide, s), to=_F16)

        split = elementwise(b, pairs, inputs, [[0, 1, 2], [0, 1]], body)
        return b.collapse(split, [[0], [1, 2, 3]], result.extents)

    def formula(p: Any, w: Any, s: Any) -> Any:
        return p.stack([w.view(p.uint8) & 15, w.view(p.uint8) >> 4], -1) * s[..., None, None]

    return Case(
        [packed, scale],
        result,
        mlir,
        [formula],
        _integers("last", 3)
        + _integers("both", 2, 3)
        + _integers("shape", rows, columns)
        + """mask = Constant <value = uint8 {15}> ()
        four = Constant <value = uint8 {4}> ()
        bytes = Cast <to = 2> (in0)
        column = Unsqueeze (bytes, last)
        low = BitwiseAnd (column, mask)
        high = BitShift <direction = "RIGHT"> (column, four)
        nibbles = Concat <axis = 3> (low, high)
        wide = Cast <to = 1> (nibbles)
        s = Unsqueeze (in1, both)
        scaled = Mul (wide, s)
        half = Cast <to = 10> (scaled)
        out = Reshape (half, shape)""",
    )


def quantise(rows: int, columns: int) -> Case:
    weight, result = tensor("f32", rows, columns), tensor("i8", rows, columns)

    def mlir(b: Builder, w: Value) -> Value:
        def body(element: Value, peak: Value) -> Value:
            steps = b.op("arith.divf", element, b.op("arith.divf", peak, b.exactly(_F32, 127)))
            return b.op("arith.fptosi", b.op("math.roundeven", steps), to=_I8)

        zero, magnitude = b.exactly(tensor("f32", rows), 0), b.op("math.absf", w)
        peaks = b.linalg("reduce { arith.maximumf }", [magnitude], zero, "dimensions = [1]")
        return elementwise(b, result, [w, peaks], [[0, 1], [0]], body)

    def formula(p: Any, w: Any) -> Any:
        steps = w / (p.amax(p.abs(w), 1)[:, None] / 127)
        return p.round(steps, out=steps)

    return Case(
        [weight],
        result,
        mlir,
        [formula],
        _integers("axes", 1)
        + """top = Constant <value_float = 127.0> ()
        magnitude = Abs (in0)
        peak = ReduceMax (magnitude, axes)
        step = Div (peak, top)
        steps = Div (in0, step)
        whole = Round (steps)
        out = Cast <to = 3> (whole)""",
    )


def low_rank_update(rows: int, columns: int, rank: int = 16) -> Case:
    weight, left, right = (
        tensor("f32", *s) for s in [(rows, columns), (rows, rank), (rank, columns)]
    )
    return Case(
        [weight, left, right],
        weight,
        lambda b, w, left, right: b.op("arith.addf", w, product(b, left, right)),
        [call("addmm"), lambda p, w, b, a: (b @ a).__iadd__(w)],
        "update = MatMul (in1, in2)\nout = Add (in0, update)",
    )


def _as_f32(element: str, count: int) -> str:
    """Defines x0, x1 and so on. ONNX Runtime's CPU kernels compute narrow floats as f32."""
    cast = "Identity" if element == "f32" else "Cast <to = 1>"
    return "".join(f"x{n} = {cast} (in{n})\n" for n in range(count))


def adapter_merge(weight: Type, factors: str, rank: int, scale: float = 2) -> Case:
    """W + scale * B A. The update is made in f32 and rounded once, as PEFT does on a CPU."""
    (rows, columns), element = weight.extents, weight.element.name
    inputs = [weight, tensor(factors, rows, rank), tensor(factors, rank, columns)]

    def mlir(b: Builder, w: Value, left: Value, right: Value) -> Value:
        def body(old: Value, product: Value) -> Value:
            update = b.op("arith.mulf", product, b.exactly(_F32, scale))
            if update.type != old.type:
                update = b.op("arith.truncf", update, to=old.type)
            return b.op("arith.addf", old, update)

        return elementwise(b, weight, [w, product(b, left, right)], [[0, 1]] * 2, body)

    def fused(p: Any, w: Any, left: Any, right: Any) -> Any:
        if element != "f32" and not p.has_narrow_products():
            raise NotImplementedError
        return p.addmm(w, left, right, alpha=scale)

    def widened(p: Any, w: Any, left: Any, right: Any) -> Any:
        update = p.cast((p.widened(left) * scale) @ p.widened(right), element)
        update += w
        return update

    onnx = _as_f32(element, 3) + f"sum = Gemm <alpha = {scale:.1f}> (x1, x2, x0)\n"
    onnx += f"out = Cast <to = {_ONNX_TYPES[element]}> (sum)"

    def iree_mlir(b: Builder, w: Value, *factors: Value) -> Value:
        return mlir(b, w, *(widened_to_f32(b, factor) for factor in factors))

    return Case(inputs, weight, mlir, [fused, widened], onnx, iree_mlir=iree_mlir)


def square_product(side: int, element: str = "f32", sums: str = "f32") -> Case:
    square = tensor(element, side, side)
    onnx = _as_f32(element, 2) + f"y = MatMul (x0, x1)\nout = Cast <to = {_ONNX_TYPES[sums]}> (y)"
    formulas: list[Formula] = [lambda p, x, y: p.widened(x) @ p.widened(y)]

    def iree_mlir(b: Builder, *operands: Value) -> Value:
        left, right = (widened_to_f32(b, x) for x in operands)
        if sums in ("f32", "i32"):
            return product(b, left, right, sums)
        return b.op("arith.truncf", product(b, left, right), to=ELEMENTS[sums])

    return Case(
        [square, square],
        tensor(sums, side, side),
        partial(product, sums=sums),
        formulas + [narrow_product] * (element in (sums, "i8")),
        "out = MatMulInteger (in0, in1)" if element == "i8" else onnx,
        iree_mlir=iree_mlir,
    )


def convolution(side: int, channels: int) -> Case:
    image, filter = tensor("f32", 1, channels, side, side), tensor("f32", channels, channels, 3, 3)
    result = tensor("f32", 1, channels, side - 2, side - 2)
    return Case(
        [image, filter],
        result,
        lambda b, *operands: b.linalg("conv_2d_nchw_fchw", operands, b.exactly(result, 0)),
        [call("conv2d")],
        "out = Conv (in0, in1)",
    )


def activations(rows: int, columns: int) -> Case:
    weight = tensor("f32", rows, columns)

    def in_place(p: Any, w: Any) -> Any:
        x = p.exp(w)
        return p.tanh(p.log1p(x, out=x), out=x)

    return Case(
        [weight],
        weight,
        lambda b, w: b.op("math.tanh", b.op("math.log1p", b.op("math.exp", w))),
        [in_place, lambda p, w: p.nn.functional.softplus(w).tanh_()],
        "soft = Softplus (in0)\nout = Tanh (soft)",
    )


def argmax(length: int) -> Case:
    result = tensor("i32", 1)

    def iree_mlir(b: Builder, w: Value) -> Value:
        outputs = [b.filled(tensor("f32", 1), -np.inf), b.filled(result, 0)]
        with b.region([_F32, _F32, Type(result.element)]) as body:
            element, best, at = body.arguments
            here = b.op("arith.index_cast", b.loop_index(1), to=at.type)
            is_more = b.op(
                "arith.cmpf", element, best, to=ELEMENTS["i1"], attributes="predicate = 2"
            )
            yielded = [
                b.op("arith.maximumf", element, best),
                b.op("arith.select", is_more, here, at),
            ]
        text = generic_text([w], outputs, [[0, 1], [0], [0]], [1], body, yielded)
        return b.emit_all(text, [output.type for output in outputs])[1]

    return Case(
        [tensor("f32", 1, length)],
        result,
        lambda b, w: b.op("tosa.argmax", w, to=result, attributes="axis = 1 : i32"),
        [call("argmax", 1)],
        "at = ArgMax <axis = 1, keepdims = 0> (in0)\nout = Cast <to = 6> (at)",
        iree_mlir=iree_mlir,
    )


def compare_and_select(length: int) -> Case:
    result = tensor("f32", 1)
    return Case(
        [tensor("f32", 1, length)],
        result,
        lambda b, w: control.compare_and_select(b, result, w),
        [call("amax", 1)],
        _integers("axes", 1) + "out = ReduceMax <keepdims = 0> (in0, axes)",
    )


def looped_generic(rows: int, columns: int) -> Case:
    weight, names = tensor("f32", rows, columns), ["in0"]
    names += [*(f"a{n}" for n in range(control.TRIPS - 1)), "out"]
    steps = (f"m{a} = Mul ({a}, in0)\n{b} = Add (m{a}, in0)" for a, b in zip(names, names[1:]))
    return Case(
        [weight],
        weight,
        lambda b, w: control.looped_body(b, weight, w),
        [control.horner],
        "\n".join(steps),
    )


def strided_output(rows: int, columns: int) -> Case:
    result = tensor("f32", rows, 2 * columns)
    return Case(
        [tensor("f32", rows, columns)],
        result,
        lambda b, w: control.strided_output(b, result, w),
        [control.spread],
        _integers("last", 2)
        + _integers("pads", 0, 0, 0, 0, 0, 1)
        + _integers("shape", *result.extents)
        + "column = Unsqueeze (in0, last)\npairs = Pad (column, pads)\n"
        + "out = Reshape (pairs, shape)",
    )


def pack(rows: int, columns: int, tall: int = 16, wide: int = 8) -> Case:
    split = (rows // tall, tall, columns // wide, wide)
    weight, result = tensor("f32", rows, columns), tensor("f32", split[0], split[2], wide, tall)

    def mlir(b: Builder, w: Value) -> Value:
        head = f"linalg.pack {w} inner_dims_pos = [1, 0] inner_tiles = [{wide}, {tall}]"
        return b.emit(f"{head} into {b.empty(result)} : {weight} -> {result}", result)

    return Case(
        [weight],
        result,
        mlir,
        [lambda p, w: p.permute(w.reshape(split), (0, 2, 3, 1))],
        _integers("shape", *split)
        + "split = Reshape (in0, shape)\nout = Transpose <perm = [0, 2, 3, 1]> (split)",
    )


def concatenate(rows: int, columns: int) -> Case:
    part, result = tensor("f32", rows, columns), tensor("f32", rows, 3 * columns)
    return Case(
        [part] * 3,
        result,
        lambda b, *parts: b.concat(1, *parts),
        [lambda p, *parts: p.concatenate(parts, 1)],
        "out = Concat <axis = 1> (in0, in1, in2)",
    )


def gather(rows: int, columns: int) -> Case:
    table, order = tensor("f32", rows, columns), tensor("i64", rows)

    def mlir(b: Builder, t: Value, i: Value) -> Value:
        def body(row: Value) -> Value:
            return b.extract(t, b.op("arith.index_cast", row, to=INDEX), b.loop_index(1))

        return elementwise(b, table, [i], [[0]], body)

    formulas = [lambda p, t, i: p.index_select(t, 0, i)]
    return Case([table, order], table, mlir, formulas, "out = Gather (in0, in1)")


def rotary_table(positions: int, width: int, function: str) -> Case:
    steps, rates = tensor("f32", positions, 1), tensor("f32", 1, width)
    result = tensor("f32", positions, width)

    def mlir(b: Builder, *inputs: Value) -> Value:
        def body(position: Value, rate: Value) -> Value:
            return b.op(f"math.{function}", b.op("arith.mulf", position, rate))

        return elementwise(b, result, inputs, [[0, "0"], ["0", 1]], body)

    return Case(
        [steps, rates],
        result,
        mlir,
        [lambda p, position, rate: getattr(p, function)(position * rate)],
        f"angle = Mul (in0, in1)\nout = {function.title()} (angle)",
    )


def tiny_chain(length: int) -> Case:
    vector, names = tensor("f32", 256), ["in0", *(f"t{n}" for n in range(length - 1)), "out"]
    steps = [(("add", "sub")[n % 2], f"in{n % 2}", *names[n : n + 2]) for n in range(length)]

    def mlir(b: Builder, *inputs: Value) -> Value:
        value = inputs[0]
        for n in range(length):
            value = b.op(("arith.addf", "arith.subf")[n % 2], value, inputs[n % 2])
        return value

    def formula(p: Any, *inputs: Any) -> Any:
        value = inputs[0]
        for _ in range(length // 2):
            value = value + inputs[0] - inputs[1]
        return value

    return Case(
        [vector, vector],
        vector,
        mlir,
        [formula],
        "\n".join(f"{to} = {op.title()} ({at}, {by})" for op, by, at, to in steps),
    )
