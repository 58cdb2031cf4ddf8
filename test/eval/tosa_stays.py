# RUN: %python %s %t.json
"""Each input on which a TOSA op must stay, beside the nearest one on which it must fold.

The values follow from the specification's pseudocode.
"""

import json
import sys
from pathlib import Path

import numpy as np

from support import mlir_21
from support.constants import Constants
from support.generic_form import Module
from support.op_cases import module_of, op
from support.tools import prerun_opt

FAULTY, POISON, UNSPECIFIED = "faulty-conversion", "poison", "unspecified"
INF, MINUS_INF, NAN, MOST, LEAST = "0x7F800000 0xFF800000 0x7FC00000 0x7F7FFFFF 0xFF7FFFFF".split()
F32_MAX, INT_MAX, INT_MIN = float(np.finfo(np.float32).max), 2**31 - 1, -(2**31)
IGNORE = ", nan_mode = #tosa.nan_mode<IGNORE>"


def row(element, *numbers, shape="{}"):
    """`shape` has a place for the count of the numbers, and otherwise only ones."""
    depth, inner = shape.partition("{}")[0].count("x") + 1, shape.partition("{}")[2].count("x")
    cells = ", ".join("[" * inner + str(number) + "]" * inner for number in numbers)
    return f"{shape.format(len(numbers))}x{element} = {'[' * depth}{cells}{']' * depth}"


def image(element, *numbers):
    return row(element, *numbers, shape="1x1x{}x1")


def tosa(name, *rest):
    return op(f"tosa.{name}", *rest)


def extrema():
    def reduce(name, *numbers, mode=""):
        result = "xi32" if name == "argmax" else "1xf32"
        return tosa(name, [row("f32", *numbers)], result, f"axis = 0 : i32{mode}")

    def pool(*numbers, mode=""):
        window = "kernel = array<i64: 1, 2>, stride = array<i64: 1, 2>"
        window += f", pad = array<i64: 0, 0, 1, 0>{mode}"
        return tosa("max_pool2d", [image("f32", *numbers)], "1x1x2x1xf32", window)

    yield reduce("reduce_max", MINUS_INF, MINUS_INF), FAULTY
    yield reduce("reduce_max", MINUS_INF, NAN, mode=IGNORE), FAULTY
    yield reduce("reduce_max", MINUS_INF, LEAST), [-F32_MAX]
    yield reduce("reduce_max", MINUS_INF, 0.0), [0]
    yield reduce("reduce_max", MINUS_INF, NAN), [np.nan]
    yield reduce("reduce_max", NAN, NAN, mode=IGNORE), [np.nan]
    yield reduce("reduce_min", INF, INF), FAULTY
    yield reduce("reduce_min", INF, MOST), [F32_MAX]
    yield reduce("reduce_min", MINUS_INF, MINUS_INF), [-np.inf]
    yield reduce("argmax", MINUS_INF, LEAST), FAULTY
    yield reduce("argmax", NAN, MINUS_INF, mode=IGNORE), FAULTY
    yield reduce("argmax", NAN, LEAST, mode=IGNORE), FAULTY
    yield reduce("argmax", MINUS_INF, MINUS_INF), [0]
    yield reduce("argmax", LEAST, MINUS_INF), [0]
    yield reduce("argmax", MINUS_INF, LEAST, -2.0, -1.0), [3]
    yield reduce("argmax", NAN, NAN, mode=IGNORE), [0]
    yield pool(MINUS_INF, 1.0, 2.0), FAULTY
    yield pool(1.0, NAN, NAN, mode=IGNORE), FAULTY
    yield pool(LEAST, MINUS_INF, 2.0), [-F32_MAX, 2]
    yield pool(1.0, NAN, 2.0, mode=IGNORE), [1, 2]


def unsigned():
    yield tosa("cast", ["1xui8 = 128"], "1xi32"), FAULTY
    yield tosa("cast", ["1xui8 = 127"], "1xi32"), [127]
    for number, outcome in (128, FAULTY), (127, [63]):
        operands = [f"1xui8 = {number}", "1xui8 = 1"]
        yield tosa("arithmetic_right_shift", operands, "1xui8", "round = false"), outcome
    yield tosa("add", ["1xui8 = 200", "1xui8 = 56"], "1xui8"), POISON
    yield tosa("add", ["1xui8 = 200", "1xui8 = 55"], "1xui8"), [255]
    yield tosa("sub", ["1xui8 = 200", "1xui8 = 201"], "1xui8"), POISON
    yield tosa("maximum", ["1xi1 = true", "1xi1 = false"], "1xi1"), FAULTY


def overflows():
    def scalars(name, *numbers, others=()):
        return tosa(name, [*(f"1xi32 = {number}" for number in numbers), *others], "1xi32")

    yield scalars("add", INT_MAX, 1), POISON
    yield scalars("add", INT_MAX, INT_MIN), [-1]
    yield scalars("sub", 0, INT_MIN), POISON
    yield scalars("sub", -1, INT_MIN), [INT_MAX]
    yield scalars("abs", INT_MIN), POISON
    yield scalars("negate", INT_MIN, 0, 0), POISON
    saturated = FAULTY if mlir_21.IS_USED else [127]
    yield tosa("negate", ["1xi8 = -128", "1xi8 = 0", "1xi8 = 0"], "1xi8"), saturated
    yield scalars("mul", 65536, 65536, others=["1xi8 = 1"]), POISON
    yield scalars("mul", 65536, 65536, others=["1xi8 = 2"]), [1 << 30]
    yield scalars("mul", 65536, 65537, others=["1xi8 = 0"]), [65536]
    for numbers, outcome in ((INT_MAX, 1, -1), POISON), ((INT_MAX, -1, 1), [INT_MAX]):
        yield tosa("reduce_sum", [row("i32", *numbers)], "1xi32", "axis = 0 : i32"), outcome
    for depth, outcome in (33026, POISON), (33025, [33025 * 255 * 255]):
        operands = [f"1x1x{depth}xi8 = 127", f"1x{depth}x1xi8 = 127", *["1xi8 = -128"] * 2]
        yield tosa("matmul", operands, "1x1x1xi32"), outcome
    operands = ["1x1x200000xi8 = 3", "1x200000x1xi8 = -2", *["1xi8 = 0"] * 2]
    yield tosa("matmul", operands, "1x1x1xi32"), [-1200000]


def convolutions():
    def convolve(element, inputs, weights, bias, pad=0):
        total, zero = ("i32", 0) if element == "i8" else (element, 0.0)
        operands = [image(element, *inputs), image(element, *weights), f"1x{total} = {bias}"]
        window = f"pad = array<i64: 0, 0, {pad}, 0>, acc_type = {total}"
        window += ", stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>"
        points = [f"1x{element} = {zero}"] * 2
        return tosa("conv2d", [*operands, *points], f"1x1x1x1x{total}", window)

    yield convolve("i8", [2], [3], INT_MAX - 5), POISON
    yield convolve("i8", [2], [-3], INT_MAX), [INT_MAX - 6]
    yield convolve("f32", [2.0], [INF, 1.0], 0.0, pad=1), UNSPECIFIED
    yield convolve("f32", [2.0], [INF], 0.0), [np.inf]
    yield convolve("f32", [INF], [1.0, 1.0], 0.0, pad=1), [np.inf]
    window = "out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>, acc_type = f32"
    for first, outcome in (INF, FAULTY), (3.0, [6, 0, 2]):
        operands = [image("f32", first, 1.0), image("f32", 2.0), *["1xf32 = 0.0"] * 3]
        yield tosa("transpose_conv2d", operands, "1x1x3x1xf32", window), outcome
    yield tosa("rfft2d", [f"1x2x2xf32 = {INF}"], "1x2x2xf32, 1x2x2xf32"), UNSPECIFIED


def resizes():
    def resize(x, scale, offset, border, result, mode="BILINEAR"):
        geometry = [f"[1, 1, {scale}]", f"[0, {offset}]", f"[0, {border}]"]
        return tosa("resize", [x, *geometry], result, f"mode = #tosa.resize_mode<{mode}>")

    integers = image("i8", 10, 50)
    yield resize(integers, "4, 2", -1, 1, "1x1x4x1xi32"), FAULTY
    yield resize(integers, "4, 4", -4, 0, "1x1x3x1xi32"), [40, 40, 200]
    yield resize(integers, "4, 2", -1, 1, "1x1x4x1xi8", "NEAREST_NEIGHBOR"), [10, 10, 50, 50]
    yield resize(image("f32", MOST, 0.0), "4, 2", -1, 1, "1x1x4x1xf32"), FAULTY
    yield resize(image("f32", 10.0, 50.0), "4, 2", -1, 1, "1x1x4x1xf32"), [10, 20, 40, 50]
    yield resize(integers, "4096, 4096", 0, 0, "1x1x2x1xi32"), POISON
    for offset, outcome in (1023, FAULTY), (900, [1]):
        x, border = image("bf16", 1.0, 2.0), offset - 2047
        yield resize(x, "2047, 2047", offset, border, "1x1x1x1xbf16", "NEAREST_NEIGHBOR"), outcome


def others():
    def rescale(value, multiplier, shift, unsigned="false"):
        flags = "scale32 = true, per_channel = false, input_unsigned = false"
        flags += f", output_unsigned = {unsigned}"
        flags += ", rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>"
        operands = [f"1xi32 = {value}", f"1xi32 = {multiplier}", f"1xi8 = {shift}"]
        return tosa("rescale", [*operands, *["1xi32 = 0"] * 2], "1xi32", flags)

    yield rescale(512, 1024, 10), POISON
    yield rescale(-512, 1024, 10), [-512]
    yield rescale(1, -1, 10), POISON
    yield rescale(0, 1, 1), POISON
    yield rescale(0, 1, 63), POISON
    yield rescale(56, 1024, 10, unsigned="true"), POISON
    for count, outcome in (129, POISON), (128, [127]):
        yield tosa("argmax", [row("i16", *range(count))], "xi8", "axis = 0 : i32"), outcome
    table = row("i16", *[-20000] * 257, *[20000] * 256)
    yield tosa("table", ["1xi16 = 64", table], "1xi32"), POISON
    yield tosa("table", ["1xi16 = 128", table], "1xi32"), [20000 * 128]
    for base, exponent in (-2.0, 2.0), (0.0, 0.0), (INF, 1.0), (1.0, NAN):
        yield tosa("pow", [f"1xf32 = {base}", f"1xf32 = {exponent}"], "1xf32"), POISON
    yield tosa("pow", ["1xf32 = 0.0", "1xf32 = 2.0"], "1xf32"), [0]
    yield tosa("cast", [f"1xf32 = {NAN}"], "1xi32"), POISON
    yield tosa("cast", ["1xf16 = 0x7E00"], "1xi32"), POISON
    yield tosa("cast", [f"1xf32 = {INF}"], "1xi32"), [INT_MAX]
    yield tosa("sigmoid", ["1xf8E4M3FN = -7.0"], "1xf8E4M3FN"), FAULTY
    yield tosa("sigmoid", ["1xf8E4M3FN = 0.0"], "1xf8E4M3FN"), [0.5]


GROUPS = extrema, unsigned, overflows, convolutions, resizes, others
expected = [pair for group in GROUPS for pair in group()]
flag = f"--prerun-fold=max-growth=inf report={sys.argv[1]}"
module = Module.parse(prerun_opt(module_of([case for case, _ in expected]), flag))
report = json.loads(Path(sys.argv[1]).read_text())["ops"]
reasons = {int(op["location"].split(":")[1]): op.get("reason") for op in report}

first_line, faults = 1, []
for n, (case, outcome) in enumerate(expected):
    got = reasons.get(first_line + len(case.lines))
    first_line += case.function("f").count("\n")
    if not got:
        *ops, end = module.functions[f"case{n}"].blocks[0].ops
        (constant,) = (op for op in ops if op.result_name == end.operands[0])
        got = Constants(module).value(constant).numbers.ravel().tolist()
    is_number = not isinstance(got, str) and not isinstance(outcome, str)
    if not (np.array_equal(got, outcome, equal_nan=True) if is_number else got == outcome):
        faults.append(f"{case.label[:300]}: expected {outcome}, got {got}")
sys.exit("\n".join(faults) or None)
