# RUN: %python %s
"""Sums of products fold to the oracle's bits with each kernel, in each instruction set."""

import os
import sys

import numpy as np

from support.builder import Builder, affine_map, join
from support.compare import differences
from support.generic_form import Module
from support.op_cases import Case, expect, module_of, outcomes
from support.oracle import Call, run_calls
from support.tensors import Tensor

RANDOM = np.random.default_rng(0)
INF, NAN = np.inf, np.nan


def normal(*shape):
    return RANDOM.normal(size=shape)


def case(label, operands, build):
    """`operands` are pairs of an element type and numbers, whose values `build` takes."""
    b = Builder()
    tensors = [Tensor.of(element, numbers) for element, numbers in operands]
    result = build(b, *(b.constant(each.type, each) for each in tensors))
    return Case(f"{label} {[str(each.type) for each in tensors]}", b.current.lines, [result])


def named(head, source, target, left, right, start, points=(), label=""):
    def build(b, x, y, out):
        zero_points = [b.emit(f"arith.constant {n} : i32", "i32") for n in points]
        return b.linalg(head, [x, y, *zero_points], out)

    return case(f"{head} {label}", [(source, left), (source, right), (target, start)], build)


def seeded(head, source, target, *shapes, points=(), scale=1):
    numbers = [normal(*shape) * scale for shape in shapes]
    if source.startswith("complex"):
        numbers = [np.stack([each, normal(*each.shape)], -1) for each in numbers]
    if source.startswith("i"):
        numbers = [np.round(each * 60).astype(np.int64) for each in numbers]
    return named(head, source, target, *numbers, points)


def matmul(source, target, rows, depth, columns, scale=1):
    shapes = (rows, depth), (depth, columns), (rows, columns)
    return seeded("matmul", source, target, *shapes, scale=scale)


def contract(subscripts, source, target, **extents):
    """As in einsum. The loops are in the order of `extents`."""
    operands = subscripts.split()
    maps = [affine_map(len(extents), [list(extents).index(c) for c in own]) for own in operands]
    shapes = [[extents[c] for c in own] for own in operands]
    return seeded(f"contract indexing_maps = [{join(maps)}]", source, target, *shapes)


def window(stride, dilation):
    return (
        f"{{strides = dense<{stride}> : tensor<2xi64>, "
        f"dilations = dense<{dilation}> : tensor<2xi64>}}"
    )


def edges(source, target, table):
    """Each row has what the left factors, the right ones and the starts are drawn from. A faster
    kernel would get each of them wrong, or has only just the room for it."""
    for left, right, start in table:
        shapes = (left, (9, 6)), (right, (6, 35)), (start, (9, 35))
        numbers = [RANDOM.choice(own, shape) for own, shape in shapes]
        yield named("matmul", source, target, *numbers, label=f"{left[:4]} {right[:4]}")


def around(scale):
    return normal(64) * scale


def shapes():
    yield matmul("f32", "f32", 205, 259, 37)
    yield matmul("f32", "f32", 3, 41, 2100)
    yield matmul("f32", "f32", 70, 300, 3)
    yield matmul("f32", "f32", 13, 270, 300)
    yield contract("ik jk ij", "f16", "f32", i=3, j=40, k=900)
    yield matmul("f32", "f32", 20, 12000, 19)
    yield matmul("f64", "f64", 15, 131, 139)
    yield seeded("vecmat", "f32", "f32", [300], [300, 1088], [1088])
    yield seeded("matvec", "f16", "f32", [45, 1031], [1031], [45])
    yield seeded("mmt4d", "f32", "f32", [3, 40, 8, 2], [5, 40, 4, 2], [3, 5, 8, 4])
    yield contract("ibk jkb ij", "f32", "f32", i=13, j=21, b=7, k=45)
    yield contract("kbi jbk jbi", "f16", "f32", b=3, i=19, j=14, k=9)
    yield contract("ik kj ji", "f32", "f64", i=9, j=14, k=9)
    yield contract("bik bkj bij", "f32", "f32", b=9, i=4, j=5, k=4)
    yield matmul("complex<f32>", "complex<f32>", 9, 131, 19)
    yield contract("ik jk ij", "complex<f64>", "complex<f64>", i=7, j=11, k=70)
    for head, *extents in [
        (f"conv_2d_nhwc_hwcf {window(2, 1)}", [2, 9, 11, 35], [3, 3, 35, 18], [2, 4, 5, 18]),
        (f"conv_2d_nchw_fchw {window(1, 2)}", [2, 31, 15, 19], [7, 31, 3, 3], [2, 7, 11, 15]),
        (f"conv_2d_ngchw_gfchw {window(2, 2)}", [1, 3, 5, 9, 13], [3, 8, 5, 2, 3], [1, 3, 8, 4, 5]),
        (f"depthwise_conv_2d_nchw_chw {window(1, 1)}", [1, 3, 15, 19], [3, 3, 3], [1, 3, 13, 17]),
        (f"depthwise_conv_2d_nhwc_hwc {window(2, 1)}", [2, 9, 11, 37], [3, 3, 37], [2, 4, 5, 37]),
        ("depthwise_conv_1d_nwc_wcm", [1, 602, 5], [3, 5, 2], [1, 600, 5, 2]),
    ]:
        yield seeded(head, "f32", "f32", *extents)


def integers():
    for source, target in ("i8", "i32"), ("i4", "i32"), ("i16", "i64"), ("i8", "i8"), ("i4", "i4"):
        yield matmul(source, target, 15, 259, 19)
    yield matmul("i8", "i32", 7, 1036, 37)
    yield contract("ki jk ij", "i8", "i32", i=3, j=70, k=67)
    yield from edges("i8", "i32", [([-128, 127], [-128, 127], [2**31 - 1, -(2**31)])])
    yield from converted_windows("i8", "i32")
    yield matmul("i64", "i64", 8, 7, 19, scale=1e15)
    yield seeded("quantized_matmul", "i8", "i32", [9, 33], [33, 17], [9, 17], points=(-128, 127))
    head = f"conv_2d_nhwc_fhwc_q {window(1, 1)}"
    yield seeded(head, "i8", "i32", [1, 6, 7, 3], [9, 3, 3, 3], [1, 4, 5, 9], points=(3, 40000))
    shorts = [-32768, -32768, 32767]
    yield from edges("i32", "i32", [(shorts, shorts, [0]), ([32768, 1], shorts, [0])])
    yield from edges("i32", "i32", [(shorts, [-32769, 1], [1])])


def computed_factors():
    def build(b, x, y, scales, out):
        def body(x, y, scale, sum):
            left = b.op("arith.mulf", x, b.exactly(x.type, 0.3))
            right = b.op("arith.mulf", b.op("arith.sitofp", y, to=x.type), scale)
            return b.op("arith.addf", b.op("arith.mulf", left, right), sum)

        product = b.generic([x, y, scales], out, [[0, 2], [1, 2], [1], [0, 1]], body, [2])
        return b.slice(product, [1, 2], [10, 26])

    bytes = RANDOM.integers(-128, 128, (29, 40))
    operands = [("f32", normal(11, 40)), ("i8", bytes), ("f32", normal(29))]
    yield case("dequantised", [*operands, ("f32", normal(11, 29))], build)


def converted_windows(source, target):
    """Each input element is converted once, also where the taps run backward."""
    head = f"depthwise_conv_2d_nchw_chw {window(1, 2)}"
    yield seeded(head, source, target, [1, 2, 9, 41], [2, 3, 3], [1, 2, 5, 37])
    extend, kind = ("arith.extsi", "i") if source == "i8" else ("arith.extf", "f")

    def build(b, x, taps, out):
        def body(x, tap, sum):
            factors = [b.op(extend, each, to=sum.type) for each in (x, tap)]
            return b.op(f"arith.add{kind}", sum, b.op(f"arith.mul{kind}", *factors))

        return b.generic([x, taps], out, [["d1 - d2 + 4"], [0, 2], [0, 1]], body, [2])

    operands = (source, [74]), (source, [3, 5]), (target, [3, 70])
    yield case("flipped", [(e, RANDOM.integers(-99, 99, shape)) for e, shape in operands], build)


def merges():
    """What follows a product runs on parts of its tile."""

    def build(b, w, x, y, scales):
        def body(w, first, second, scale, _):
            update = b.op("arith.mulf", b.op("arith.subf", first, second), scale)
            return b.op("arith.addf", w, update)

        first = b.linalg("matmul", [x, y], b.exactly(w.type, 0))
        second = b.linalg("matmul", [x, y], b.op("arith.mulf", w, first))
        maps = [[0, 1]] * 3 + [[0], [0, 1]]
        return b.generic([w, first, second, scales], b.empty(w.type), maps, body)

    for element, rows, columns in ("f32", 53, 1100), ("bf16", 31, 90):
        shapes = (rows, columns), (rows, 3), (3, columns), (rows,)
        yield case("merge", [(element, normal(*shape)) for shape in shapes], build)


def complex_overflow():
    """The formula gives inf - inf where the exact product has a zero."""
    numbers = [np.full((8, 8, 2), 1e30) * RANDOM.choice([1, 2], (8, 8, 1)) for _ in range(3)]
    return named("matmul", "complex<f32>", "complex<f32>", *numbers), "faulty-conversion"


def fused_products():
    def with_digits(count):
        return RANDOM.integers(1 << (count - 1), 1 << count, 64) * RANDOM.choice([-1.0, 1.0], 64)

    zeros = [0.0, -0.0]
    table = [
        (with_digits(12), with_digits(12), around(1e7)),
        (with_digits(12), with_digits(13), around(1e7)),
        (with_digits(8) * 2**-82, with_digits(8) * 2**-82, around(2**-147)),
        (with_digits(8), with_digits(8), around(1e12)),
        (with_digits(8), with_digits(9), around(1e7)),
        # The instruction for pairs of bf16 flushes subnormal starts, factors and sums.
        ([1, 0, 0], [1, 0, 0], around(2**-130)),
        ([2.0**-130, 0], [2.0**70], [0]),
        ([2.0**70], [2.0**-130, 0], [0]),
        ([2.0**-63, -(2.0**-63)], [2.0**-63, 1.5 * 2**-63], [0]),
        ([2.0**64], [2.0**64, 0, 0], [-(2.0**127)]),
        ([-1, *zeros], zeros, zeros),
        ([1, 2, 3, 0, INF], [1, 2, 3, 0, NAN], [1, -INF]),
    ]
    yield from edges("f32", "f32", table)


def narrow_floats():
    for element, least, most in ("bf16", 2.0**-133, 2.0**127), ("f16", 2.0**-24, 2.0**15):
        yield matmul(element, element, 8, 261, 19)
        yield matmul(element, "f32", 8, 9, 19)
        zeros, tiny = [0.0, -0.0], np.sqrt(least)
        table = [
            (around(4 * tiny), around(4 * tiny), around(8 * least)),
            (around(1), [0], around(8 * least)),
            (around(np.sqrt(most)), around(np.sqrt(most)), [0]),
            ([1], [most / 4, -most / 8], [1.5 * most]),
            ([-1, -tiny], [0, tiny / 4], zeros),
            ([-1, 1, *zeros], [1, *zeros], [0]),
            # Ties, and sums just beside a power of two.
            ([1, -1, 1.5], 2.0 ** -np.arange(7, 24), [1, 2, 1 + 2**-7, 1 + 2**-10]),
            ([1, 2, 3, 0, INF], [1, 2, 3, 0, NAN], [1, -INF]),
        ]
        yield from edges(element, element, table)
    table = [
        (
            np.copysign(1 + RANDOM.random(64), around(1)) * 2**-40,
            [2.0**-40, 1.5 * 2**-40],
            [0],
        ),
        (around(2**28), around(2**28), [0]),
        (around(2**-40), around(2**90), [0]),
        (around(2**60), around(2**-120), [0]),
    ]
    yield from edges("bf16", "bf16", table)
    yield from converted_windows("bf16", "f32")
    yield matmul("f8E4M3FN", "f32", 8, 9, 19)


def check(cases):
    module = Module.parse(module_of(cases))
    expected = run_calls(module, [Call(name) for name in module.public_functions])
    for isa in "baseline", "avx2", "avx512":
        os.environ["PRERUN_ISA"] = isa
        for each, wanted, got in zip(cases, expected, outcomes(cases), strict=True):
            for fault in [got] if isinstance(got, str) else differences(wanted, got):
                yield f"{isa}: {each.label}: {fault}"


expect([complex_overflow()])
wide_merge, narrow_merge = merges()
# The oracle computes a module with narrow floats far more slowly.
faults = [*check([*shapes(), *integers(), *computed_factors(), *fused_products(), wide_merge])]
sys.exit("\n".join([*faults, *check([*narrow_floats(), narrow_merge])]) or None)
