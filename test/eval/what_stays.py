# RUN: %python %s %t.json
"""An op whose result is undefined or in doubt stays, without an error, and the report says why."""

import json
import sys
from pathlib import Path

from support import mlir_21, op_cases
from support.op_cases import linalg, module_of, op
from support.tools import prerun_opt

AXIS = "axis = 0 : i32"
BILINEAR = "mode = #tosa.resize_mode<BILINEAR>"


def written(result, text):
    return op_cases.written(result, f"%c0 = arith.constant 0 : index\n{text}")


def slice_at(offset, size):
    dynamic = -(1 << 63)
    return op(
        "tensor.extract_slice",
        ["4xf32", f"index = {offset}", f"index = {size}"],
        "?1xf32",
        f"static_offsets = array<i64: {dynamic}>, static_sizes = array<i64: {dynamic}>,"
        "static_strides = array<i64: 1>, operandSegmentSizes = array<i32: 1, 1, 1, 0>",
    )


def scatter_to(places):
    operands = ["2xf32", "4xf32", f"2x1xi32 = {places}"]
    return op("tensor.scatter", operands, "4xf32", "scatter_dims = array<i64: 0>, unique")


CASES = {
    "division": [
        op("arith.divui", ["300xi8", "300xi8 in 0..9"], "300xi8"),
        op("arith.remsi", ["i4 = -8", "i4 = -1"], "i4"),
        op("index.floordivs", ["index", "index = 0"], "index"),
        op("math.ipowi", ["i32 = 0", "i32 = -1"], "i32"),
        op("affine.apply", ["index = 0"], "index", "map = affine_map<()[n] -> (7 mod n)>"),
        op("tosa.intdiv", ["2xi32", "2xi32 = [1, 0]"], "2xi32"),
        linalg("div", ["2xi32", "2xi32 = [1, 0]"], "2xi32"),
    ],
    "poison": [
        op("arith.shli", ["2xi8", "2xi8 = [1, 8]"], "2xi8"),
        op("arith.addi", ["i8 = 127", "i8 = 1"], "i8", "overflowFlags = #arith.overflow<nsw>"),
        op("arith.divsi", ["i8 = 7", "i8 = 2"], "i8", "isExact"),
        op("arith.fptosi", ["f32 = 128.0"], "i8"),
        op("arith.fptoui", ["f32 = 0x7FC00000"], "i32"),
        op("arith.truncf", ["f32 = 0x7FC00000"], "f4E2M1FN"),
        op("tosa.cast", ["1xf32 = 0x7FC00000"], "1xi8"),
        op("tosa.div_ceil_shape", ["[4]", "[0]"], "!tosa.shape<1>"),
        scatter_to("[[1], [1]]"),
    ],
    "out-of-range": [
        op("tensor.extract", ["4xf32", "index = 4"], "f32"),
        op("tensor.insert", ["f32", "4xf32", "index = -1"], "4xf32"),
        op("tensor.dim", ["*4xf32", "index = 1"], "index"),
        op("tensor.reshape", ["4xf32", "1xi32 = 5"], "?5xf32"),
        op("tensor.gather", ["4xf32", "1x1xi32 = 4"], "1xf32", "gather_dims = array<i64: 0>"),
        op("tensor.splat", ["f32", "index = -1"], "?1xf32"),
        op("arith.addf", ["?2xf32", "?3xf32"], "?2xf32"),
        slice_at(3, 2),
        slice_at(0, -1),
        scatter_to("[[1], [4]]"),
        linalg("matmul", ["2x?3xf32", "?4x2xf32"], "2x2xf32"),
        linalg("conv_1d", ["?4xf32", "?3xf32"], "?3xf32"),
        op("tosa.gather", ["1x2x1xf32", "1x1xi32 = 2"], "1x1x1xf32"),
        op("tosa.reshape", ["?2x6xf32", "[0, -1]"], "?1x?1xf32"),
        op("tosa.reshape", ["?2x6xf32", "[5, -1]"], "?1x?1xf32"),
        op("tosa.slice", ["?4xf32", "[3]", "[2]"], "?2xf32"),
        written(
            "index",
            """%r = scf.for %i = %c0 to %c0 step %c0 iter_args(%a = %c0) -> index {
                 scf.yield %i : index
               }""",
        ),
    ],
    "uninitialised": [
        written(
            "tensor<f32>",
            """%v = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
               %e = tensor.empty() : tensor<f32>
               %r = linalg.dot ins(%v, %v : tensor<2xf32>, tensor<2xf32>) outs(%e : tensor<f32>)
                 -> tensor<f32>""",
        ),
        written(
            "tensor<2xindex>",
            """%e = tensor.empty() : tensor<2xindex>
               %r = tensor.insert %c0 into %e[%c0] : tensor<2xindex>""",
        ),
    ],
    "assertion": [
        written(
            "tensor<300xindex>",
            """%r = tensor.generate {
               ^bb0(%i: index):
                 %limit = arith.constant 299 : index
                 %is_last = arith.cmpi eq, %i, %limit : index
                 scf.if %is_last {
                   %no = arith.constant false
                   cf.assert %no, "the last element"
                 }
                 tensor.yield %i : index
               } : tensor<300xindex>""",
        ),
        written(
            "tensor<300xindex>",
            """%r = tensor.generate {
               ^bb0(%i: index):
                 %square = arith.muli %i, %i : index
                 %cube = arith.muli %square, %i : index
                 %sum = arith.addi %cube, %square : index
                 %holds = arith.cmpi ne, %sum, %i : index
                 cf.assert %holds, "before a constant result"
                 %result = arith.constant 77 : index
                 tensor.yield %result : index
               } : tensor<300xindex>""",
        ),
    ],
    "unsupported-type": [
        op("arith.extsi", ["i64"], "i128"),
        op("arith.extf", ["f32"], "f80"),
        written(
            "vector<2xi8>",
            "%v = arith.constant dense<1> : vector<2xi8>\n%r = arith.addi %v, %v : vector<2xi8>",
        ),
    ],
    "no-conversion": [
        op("tosa.cast", ["2xf16"], "2xbf16"),
        op("tosa.maximum", ["2xui8", "2xui8"], "2xui8"),
        op("tosa.table", ["2xi8", "256xi8"], "2xf32"),
        op("tosa.add", ["?2xf32", "?3xf32"], "?3xf32"),
        op("tosa.resize", ["1x2x2x1xf32", "[2, 1, 2, 1]", "[100, 0]", "[0, 0]"], "*xf32", BILINEAR),
    ],
    "faulty-conversion": [
        op("tosa.cast", ["1xui8 = 200"], "1xi32"),
        op("tosa.cast", ["1xf32 = 200.0"], "1xui8"),
        op("tosa.cast", ["1xf8E4M3FN = 2.0"], "1xi32"),
        op("tosa.mul", ["1xui8 = 200", "1xui8 = 2", "1xi8 = 0"], "1xi32"),
        op("tosa.reduce_sum", ["2xf8E8M0FNU = 1.0"], "1xf8E8M0FNU", AXIS),
        op("tosa.tile", ["3xf32", "[-1]"], "?9xf32"),
        op(
            "tosa.resize",
            ["1x2x2x1xf32", f"[{1 << 32}, 1, 2, 1]", "[0, 0]", "[0, 0]"],
            "*xf32",
            BILINEAR,
        ),
    ],
    "limit": [op("tensor.splat", ["f32"], "1x" * 17 + "f32")],
}

expected = [(reason, case) for reason, cases in CASES.items() for case in cases]
expected = [(reason, case) for reason, case in expected if not mlir_21.lacks(case.label)]
module = module_of([case for _, case in expected])
prerun_opt(module, f"--prerun-fold=max-growth=inf report={sys.argv[1]}")
stayed = [
    op for op in json.loads(Path(sys.argv[1]).read_text())["ops"] if op["outcome"] == "stayed"
]

first_line, faults = 1, []
for reason, case in expected:
    lines = range(first_line, first_line + case.function("f").count("\n"))
    first_line = lines.stop
    given = [op["reason"] for op in stayed if int(op["location"].split(":")[1]) in lines]
    if given != [reason]:
        faults.append(f"{case.label}: expected {reason}, got {given}")
sys.exit("\n".join(faults) or None)
