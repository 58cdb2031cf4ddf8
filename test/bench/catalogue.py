"""The workloads that the `workloads` suite times, each spelled for every tool."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Callable, Sequence

import numpy as np

from support.builder import INDEX, Builder, Subscripts, Value, tensor
from support.elements import ELEMENTS
from support.models import seeded_weight
from support.tensors import Tensor, Type

_I4, _I8, _F16, _F32 = (Type(ELEMENTS[name]) for name in ("i4", "i8", "f16", "f32"))

# Takes a builder and the inputs, and gives the result.
Build = Callable[..., Value]


@dataclass(frozen=True)
class Case:
    """One computation. In ONNX's text, it takes in0, in1 and so on, and gives out."""

    inputs: Sequence[Type]
    result: Type
    mlir: Build
    numpy: Callable[..., np.ndarray]
    onnx: str
    # The spelling with which stock mlir-opt does best, if not `mlir`.
    stock_mlir: Build | None = None


@dataclass(frozen=True)
class Workload:
    cases: Sequence[Case]
    prerun_options: str = ""
    # Empty where no stock pass folds it.
    stock_flags: tuple[str, ...] = ()
    # For peers that sum in another order or have their own sine, as a share of the largest result.
    tolerance: float = 0
    seed: Callable[[Type, int], Tensor] = seeded_weight


def _narrow(name: str) -> Any:
    """A float type that NumPy has only through ml_dtypes."""
    import ml_dtypes

    return getattr(ml_dtypes, name)


def _elementwise(
    b: Builder,
    result: Type,
    inputs: Sequence[Value],
    maps: Sequence[Subscripts],
    body: Callable[..., Value],
) -> Value:
    """Each input has a map, and gives `body` an element."""
    maps = [*maps, range(len(result.extents))]
    return b.generic(inputs, b.empty(result), maps, lambda *elements: body(*elements[:-1]))


def _product(b: Builder, left: Value, right: Value) -> Value:
    zero = b.exactly(left.type_with(left.shape[0], right.shape[1]), 0)
    return b.linalg("matmul", [left, right], zero)


def _integers(name: str, *values: int) -> str:
    return f"{name} = Constant <value_ints = {list(values)}> ()\n"


def transpose(rows: int, columns: int, element: str = "f32") -> Case:
    weight = tensor(element, rows, columns)
    return Case(
        [weight],
        tensor(element, columns, rows),
        lambda b, w: b.transpose(w, [1, 0]),
        lambda w: np.ascontiguousarray(w.T),
        "out = Transpose <perm = [1, 0]> (in0)",
        lambda b, w: b.tosa_transpose(w, [1, 0]),
    )


def cast(rows: int, columns: int, to: str) -> Case:
    weight, result = tensor("f32", rows, columns), tensor(to, rows, columns)
    dtype, code = {
        "f16": (lambda: np.float16, 10),
        "bf16": (lambda: _narrow("bfloat16"), 16),
        "f8E4M3FN": (lambda: _narrow("float8_e4m3fn"), 17),
    }[to]
    return Case(
        [weight],
        result,
        lambda b, w: b.op("arith.truncf", w, to=result),
        lambda w: w.astype(dtype()),
        f"out = Cast <to = {code}> (in0)",
    )


def scaled_filter(filters: int, channels: int) -> Case:
    weight, scale = tensor("f32", filters, channels, 3, 3), tensor("f32", filters)

    def mlir(b: Builder, w: Value, s: Value) -> Value:
        scaled = _elementwise(b, weight, [w, s], [range(4), [0]], partial(b.op, "arith.mulf"))
        return b.transpose(scaled, [2, 3, 1, 0])

    return Case(
        [weight, scale],
        tensor("f32", 3, 3, channels, filters),
        mlir,
        lambda w, s: np.ascontiguousarray((w * s[:, None, None, None]).transpose(2, 3, 1, 0)),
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

        return _elementwise(b, result, inputs, [[0, 1], [0, "0"]], body)

    return Case(
        [weight, scale],
        result,
        mlir,
        lambda w, s: (w.astype(np.float32) * s).astype(np.float16),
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

        split = _elementwise(b, pairs, inputs, [[0, 1, 2], [0, 1]], body)
        return b.collapse(split, [[0], [1, 2, 3]], result.extents)

    def numpy(w: np.ndarray, s: np.ndarray) -> np.ndarray:
        nibbles = np.stack([w.view(np.uint8) & 15, w.view(np.uint8) >> 4], -1)
        return (nibbles * s[..., None, None]).astype(np.float16).reshape(rows, columns)

    return Case(
        [packed, scale],
        result,
        mlir,
        numpy,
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
        return _elementwise(b, result, [w, peaks], [[0, 1], [0]], body)

    return Case(
        [weight],
        result,
        mlir,
        lambda w: np.rint(w / (np.abs(w).max(1, keepdims=True) / np.float32(127))).astype(np.int8),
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
        lambda b, w, *factors: b.op("arith.addf", w, _product(b, *factors)),
        lambda w, b, a: w + b @ a,
        "update = MatMul (in1, in2)\nout = Add (in0, update)",
    )


def square_product(side: int) -> Case:
    square = tensor("f32", side, side)
    return Case([square, square], square, _product, np.matmul, "out = MatMul (in0, in1)")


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
        lambda w: np.ascontiguousarray(w.reshape(split).transpose(0, 2, 3, 1)),
        _integers("shape", *split)
        + "split = Reshape (in0, shape)\nout = Transpose <perm = [0, 2, 3, 1]> (split)",
    )


def concatenate(rows: int, columns: int) -> Case:
    part, result = tensor("f32", rows, columns), tensor("f32", rows, 3 * columns)
    return Case(
        [part] * 3,
        result,
        lambda b, *parts: b.concat(1, *parts),
        lambda *parts: np.concatenate(parts, 1),
        "out = Concat <axis = 1> (in0, in1, in2)",
    )


def gather(rows: int, columns: int) -> Case:
    table, order = tensor("f32", rows, columns), tensor("i64", rows)

    def mlir(b: Builder, t: Value, i: Value) -> Value:
        def body(row: Value) -> Value:
            return b.extract(t, b.op("arith.index_cast", row, to=INDEX), b.loop_index(1))

        return _elementwise(b, table, [i], [[0]], body)

    return Case([table, order], table, mlir, lambda t, i: t.take(i, 0), "out = Gather (in0, in1)")


def rotary_table(positions: int, width: int, function: str) -> Case:
    steps, rates = tensor("f32", positions, 1), tensor("f32", 1, width)
    result = tensor("f32", positions, width)

    def mlir(b: Builder, *inputs: Value) -> Value:
        def body(position: Value, rate: Value) -> Value:
            return b.op(f"math.{function}", b.op("arith.mulf", position, rate))

        return _elementwise(b, result, inputs, [[0, "0"], ["0", 1]], body)

    return Case(
        [steps, rates],
        result,
        mlir,
        lambda p, r: getattr(np, function)(p * r),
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

    def numpy(*inputs: np.ndarray) -> np.ndarray:
        value = inputs[0]
        for _ in range(length // 2):
            value = value + inputs[0] - inputs[1]
        return value

    return Case(
        [vector, vector],
        vector,
        mlir,
        numpy,
        "\n".join(f"{to} = {op.title()} ({at}, {by})" for op, by, at, to in steps),
    )


def _with_permutations(type: Type, seed: int) -> Tensor:
    if type.element.is_float:
        return seeded_weight(type, seed)
    return Tensor.of(type.element, np.random.default_rng(seed).permutation(type.count))


def _with_positions(type: Type, seed: int) -> Tensor:
    steps = np.arange(type.count).reshape(type.extents)
    return Tensor.of(type.element, steps if type.extents[0] > 1 else 1e4 ** -(steps / type.count))


# The linear layers of six BERT-base blocks.
_LINEAR = 6 * (4 * [(768, 768)] + [(3072, 768), (768, 3072)])
_ODD = [(1021, 4099), (5003, 769), (3, 1_000_003), (250_007, 13), (2047, 2049), (50_257, 257)]
_TRANSPOSE_FOLDER = ("--tosa-layerwise-constant-fold",)
_ALL = "max-growth=inf"

WORKLOADS: dict[str, Callable[[], Workload]] = {
    "transpose": lambda: Workload([transpose(*s) for s in _LINEAR], stock_flags=_TRANSPOSE_FOLDER),
    "f32-to-f16": lambda: Workload(
        [cast(*s, "f16") for s in _LINEAR], stock_flags=("--canonicalize",)
    ),
    "scaled-filters": lambda: Workload([scaled_filter(n, n) for n in 6 * [512] + 12 * [256]]),
    "dequantise-i8": lambda: Workload([dequantise(*s) for s in _LINEAR], _ALL),
    "low-rank-update": lambda: Workload([low_rank_update(*s) for s in _LINEAR], tolerance=1e-5),
    "f32-to-bf16": lambda: Workload([cast(*s, "bf16") for s in _LINEAR]),
    "f32-to-f8": lambda: Workload([cast(*s, "f8E4M3FN") for s in _LINEAR]),
    "dequantise-i4": lambda: Workload([dequantise_i4(*s) for s in _LINEAR], _ALL),
    "quantise": lambda: Workload([quantise(*s) for s in _LINEAR]),
    "pack": lambda: Workload([pack(*s) for s in _LINEAR]),
    "concatenate": lambda: Workload(12 * [concatenate(1024, 1024)]),
    "gather": lambda: Workload([gather(50_257, 768)], seed=_with_permutations),
    "sin-cos": lambda: Workload(
        [rotary_table(131_072, 64, function) for function in ("sin", "cos")],
        _ALL,
        tolerance=1e-6,
        seed=_with_positions,
    ),
    "square-matmul": lambda: Workload([square_product(2048)], tolerance=1e-5),
    "odd-shapes": lambda: Workload([transpose(*s) for s in _ODD], stock_flags=_TRANSPOSE_FOLDER),
    "tiny-shapes": lambda: Workload(5000 * [transpose(17, 19)], stock_flags=_TRANSPOSE_FOLDER),
    "tiny-ops": lambda: Workload([tiny_chain(100_000)], stock_flags=("--canonicalize",)),
}
