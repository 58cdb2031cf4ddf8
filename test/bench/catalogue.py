"""The workloads that the `workloads` suite times, each spelled for every tool."""

from dataclasses import dataclass
from typing import Any, Callable, Sequence

import numpy as np

from support.elements import ELEMENTS
from support.models import seeded_weight
from support.tensors import Tensor, Type


@dataclass(frozen=True)
class Case:
    """One computation. In MLIR and in ONNX's text, it takes in0, in1 and so on, and gives out."""

    inputs: Sequence[Type]
    result: Type
    mlir: str
    numpy: Callable[..., np.ndarray]
    onnx: str
    # The spelling with which stock mlir-opt does best, if not `mlir`.
    stock_mlir: str | None = None


@dataclass(frozen=True)
class Workload:
    cases: Sequence[Case]
    prerun_options: str = ""
    # Empty where no stock pass folds it.
    stock_flags: tuple[str, ...] = ()
    # For peers that sum in another order or have their own sine, as a share of the largest result.
    tolerance: float = 0
    seed: Callable[[Type, int], Tensor] = seeded_weight


def _tensor(element: str, *shape: int) -> Type:
    return Type(ELEMENTS[element], shape)


def _narrow(name: str) -> Any:
    """A float type that NumPy has only through ml_dtypes."""
    import ml_dtypes

    return getattr(ml_dtypes, name)


def _generic(out: str, result: Type, operands: dict[str, tuple[Type, str]], body: str) -> str:
    """An elementwise linalg.generic. Each operand has subscripts; the body reads %x0 and so on."""
    loops = ", ".join("ijkl"[: len(result.extents)])
    subscripts = [own for _, own in operands.values()] + [loops]
    maps = ", ".join(f"affine_map<({loops}) -> ({own})>" for own in subscripts)
    types = [type for type, _ in operands.values()]
    arguments = ", ".join(f"%x{n}: {type.element}" for n, type in enumerate([*types, result]))
    iterators = ", ".join(['"parallel"'] * len(result.extents))
    return f"""{out}.empty = tensor.empty() : {result}
      {out} = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}
        ins({", ".join(operands)} : {", ".join(map(str, types))}) outs({out}.empty : {result}) {{
      ^bb0({arguments}):
        {body}
        linalg.yield %y : {result.element}
      }} -> {result}
    """


def _transposed(source: str, type: Type, order: Sequence[int]) -> tuple[str, Type]:
    result = Type(type.element, tuple(type.extents[axis] for axis in order))
    return (
        f"""%empty = tensor.empty() : {result}
        %out = linalg.transpose ins({source} : {type}) outs(%empty : {result})
          permutation = {list(order)}""",
        result,
    )


def _product(out: str, left: tuple[str, Type], right: tuple[str, Type], result: Type) -> str:
    return f"""%zero = arith.constant dense<0.0> : {result}
      {out} = linalg.matmul ins({left[0]}, {right[0]} : {left[1]}, {right[1]})
        outs(%zero : {result}) -> {result}
    """


def _integers(name: str, *values: int) -> str:
    return f"{name} = Constant <value_ints = {list(values)}> ()\n"


def transpose(rows: int, columns: int, element: str = "f32") -> Case:
    weight = _tensor(element, rows, columns)
    ops, result = _transposed("%in0", weight, [1, 0])
    return Case(
        [weight],
        result,
        ops,
        lambda w: np.ascontiguousarray(w.T),
        "out = Transpose <perm = [1, 0]> (in0)",
        f"%out = tosa.transpose %in0 {{perms = array<i32: 1, 0>}} : ({weight}) -> {result}",
    )


def cast(rows: int, columns: int, to: str) -> Case:
    weight, result = _tensor("f32", rows, columns), _tensor(to, rows, columns)
    dtype, code = {
        "f16": (lambda: np.float16, 10),
        "bf16": (lambda: _narrow("bfloat16"), 16),
        "f8E4M3FN": (lambda: _narrow("float8_e4m3fn"), 17),
    }[to]
    ops = f"%out = arith.truncf %in0 : {weight} to {result}"
    return Case(
        [weight], result, ops, lambda w: w.astype(dtype()), f"out = Cast <to = {code}> (in0)"
    )


def scaled_filter(filters: int, channels: int) -> Case:
    weight, scale = _tensor("f32", filters, channels, 3, 3), _tensor("f32", filters)
    ops, result = _transposed("%scaled", weight, [2, 3, 1, 0])
    operands = {"%in0": (weight, "i, j, k, l"), "%in1": (scale, "i")}
    return Case(
        [weight, scale],
        result,
        _generic("%scaled", weight, operands, "%y = arith.mulf %x0, %x1 : f32") + ops,
        lambda w, s: np.ascontiguousarray((w * s[:, None, None, None]).transpose(2, 3, 1, 0)),
        _integers("shape", filters, 1, 1, 1)
        + """s = Reshape (in1, shape)
        scaled = Mul (in0, s)
        out = Transpose <perm = [2, 3, 1, 0]> (scaled)""",
    )


def dequantise(rows: int, columns: int) -> Case:
    weight, scale = _tensor("i8", rows, columns), _tensor("f32", rows, 1)
    result = _tensor("f16", rows, columns)
    body = """%wide = arith.sitofp %x0 : i8 to f32
        %scaled = arith.mulf %wide, %x1 : f32
        %y = arith.truncf %scaled : f32 to f16"""
    return Case(
        [weight, scale],
        result,
        _generic("%out", result, {"%in0": (weight, "i, j"), "%in1": (scale, "i, 0")}, body),
        lambda w, s: (w.astype(np.float32) * s).astype(np.float16),
        """wide = Cast <to = 1> (in0)
        scaled = Mul (wide, in1)
        out = Cast <to = 10> (scaled)""",
    )


def dequantise_i4(rows: int, columns: int, group: int = 128) -> Case:
    """Two values share a byte, as in checkpoints, and each group of a row has a scale."""
    groups = columns // group
    packed, scale = _tensor("i8", rows, groups, group // 2), _tensor("f32", rows, groups)
    pairs, result = _tensor("f16", *packed.extents, 2), _tensor("f16", rows, columns)
    body = """%half = linalg.index 3 : index
        %small = arith.index_cast %half : index to i8
        %four = arith.constant 4 : i8
        %amount = arith.muli %small, %four : i8
        %shifted = arith.shrui %x0, %amount : i8
        %nibble = arith.trunci %shifted : i8 to i4
        %wide = arith.uitofp %nibble : i4 to f32
        %scaled = arith.mulf %wide, %x1 : f32
        %y = arith.truncf %scaled : f32 to f16"""

    def numpy(w: np.ndarray, s: np.ndarray) -> np.ndarray:
        nibbles = np.stack([w.view(np.uint8) & 15, w.view(np.uint8) >> 4], -1)
        return (nibbles * s[..., None, None]).astype(np.float16).reshape(rows, columns)

    return Case(
        [packed, scale],
        result,
        _generic("%pairs", pairs, {"%in0": (packed, "i, j, k"), "%in1": (scale, "i, j")}, body)
        + f"%out = tensor.collapse_shape %pairs [[0], [1, 2, 3]] : {pairs} into {result}",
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
    weight, peak, result = (
        _tensor("f32", rows, columns),
        _tensor("f32", rows),
        _tensor("i8", rows, columns),
    )
    body = """%top = arith.constant 127.0 : f32
        %step = arith.divf %x1, %top : f32
        %steps = arith.divf %x0, %step : f32
        %whole = math.roundeven %steps : f32
        %y = arith.fptosi %whole : f32 to i8"""
    return Case(
        [weight],
        result,
        f"""%zero = arith.constant dense<0.0> : {peak}
        %magnitude = math.absf %in0 : {weight}
        %peak = linalg.reduce {{ arith.maximumf }} ins(%magnitude : {weight}) outs(%zero : {peak})
          dimensions = [1]
        """
        + _generic("%out", result, {"%in0": (weight, "i, j"), "%peak": (peak, "i")}, body),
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
        _tensor("f32", *s) for s in [(rows, columns), (rows, rank), (rank, columns)]
    )
    return Case(
        [weight, left, right],
        weight,
        _product("%update", ("%in1", left), ("%in2", right), weight)
        + f"%out = arith.addf %in0, %update : {weight}",
        lambda w, b, a: w + b @ a,
        "update = MatMul (in1, in2)\nout = Add (in0, update)",
    )


def square_product(side: int) -> Case:
    square = _tensor("f32", side, side)
    ops = _product("%out", ("%in0", square), ("%in1", square), square)
    return Case([square, square], square, ops, np.matmul, "out = MatMul (in0, in1)")


def pack(rows: int, columns: int, tall: int = 16, wide: int = 8) -> Case:
    split = (rows // tall, tall, columns // wide, wide)
    weight, result = _tensor("f32", rows, columns), _tensor("f32", split[0], split[2], wide, tall)
    return Case(
        [weight],
        result,
        f"""%empty = tensor.empty() : {result}
        %out = linalg.pack %in0 inner_dims_pos = [1, 0] inner_tiles = [{wide}, {tall}] into %empty
          : {weight} -> {result}""",
        lambda w: np.ascontiguousarray(w.reshape(split).transpose(0, 2, 3, 1)),
        _integers("shape", *split)
        + "split = Reshape (in0, shape)\nout = Transpose <perm = [0, 2, 3, 1]> (split)",
    )


def concatenate(rows: int, columns: int) -> Case:
    part, result = _tensor("f32", rows, columns), _tensor("f32", rows, 3 * columns)
    return Case(
        [part] * 3,
        result,
        f"%out = tensor.concat dim(1) %in0, %in1, %in2 : ({part}, {part}, {part}) -> {result}",
        lambda *parts: np.concatenate(parts, 1),
        "out = Concat <axis = 1> (in0, in1, in2)",
    )


def gather(rows: int, columns: int) -> Case:
    table, order = _tensor("f32", rows, columns), _tensor("i64", rows)
    body = f"""%row = arith.index_cast %x0 : i64 to index
        %column = linalg.index 1 : index
        %y = tensor.extract %in0[%row, %column] : {table}"""
    ops = _generic("%out", table, {"%in1": (order, "i")}, body)
    return Case([table, order], table, ops, lambda t, i: t.take(i, 0), "out = Gather (in0, in1)")


def rotary_table(positions: int, width: int, function: str) -> Case:
    steps, rates = _tensor("f32", positions, 1), _tensor("f32", 1, width)
    result = _tensor("f32", positions, width)
    body = f"%angle = arith.mulf %x0, %x1 : f32\n%y = math.{function} %angle : f32"
    return Case(
        [steps, rates],
        result,
        _generic("%out", result, {"%in0": (steps, "i, 0"), "%in1": (rates, "0, j")}, body),
        lambda p, r: getattr(np, function)(p * r),
        f"angle = Mul (in0, in1)\nout = {function.title()} (angle)",
    )


def tiny_chain(length: int) -> Case:
    vector, names = _tensor("f32", 256), ["in0", *(f"t{n}" for n in range(length - 1)), "out"]
    steps = [(("add", "sub")[n % 2], f"in{n % 2}", *names[n : n + 2]) for n in range(length)]

    def numpy(*inputs: np.ndarray) -> np.ndarray:
        value = inputs[0]
        for _ in range(length // 2):
            value = value + inputs[0] - inputs[1]
        return value

    return Case(
        [vector, vector],
        vector,
        "\n".join(f"%{to} = arith.{op}f %{at}, %{by} : {vector}" for op, by, at, to in steps),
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
