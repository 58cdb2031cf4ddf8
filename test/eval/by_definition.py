# REQUIRES: mlir-22
# RUN: %python %s
"""Edge values fold to what each op's definition gives. Where that is open, or upstream's lowering
gives something else, the op stays for those values alone."""

from math import inf, nan

from support.op_cases import expect, linalg, op, written

NAN, INF, MINUS_INF = "0x7FC00000", "0x7F800000", "0xFF800000"
FAULTY, OPEN = "faulty-conversion", "unspecified"
SCALE = "f8E8M0FNU"


def clamps():
    def clamp(x, low, high):
        return op("math.clampf", [f"f32 = {each}" for each in (x, low, high)], "f32")

    yield clamp(-1.0, 0.0, 6.0), 0.0
    yield clamp(3.0, MINUS_INF, INF), 3.0
    yield clamp(INF, 2.0, 2.0), 2.0
    yield clamp(NAN, 0.0, 6.0), nan
    yield clamp(1.0, NAN, 6.0), nan
    yield clamp(1.0, 0.0, NAN), nan
    yield clamp(3.0, 6.0, 0.0), "poison"


def scales():
    yield op("arith.truncf", [f"4xf32 = [0.5, 0x7F000000, 0x00400000, {NAN}]"], f"4x{SCALE}"), [
        0.5,
        2.0**127,
        2.0**-127,
        nan,
    ]
    for inexact in "f32 = 1.25", "f16 = 3.0", "f64 = 1.0000000001", "f32 = 1.0e-44", f"f32 = {INF}":
        yield op("arith.truncf", [inexact], SCALE), FAULTY
    yield op("arith.truncf", ["f32 = -2.0"], SCALE), "poison"
    yield op("arith.truncf", ["f32 = 4.0"], SCALE, "roundingmode = 4 : i32"), 4.0
    yield op("arith.sitofp", ["i32 = 64"], SCALE), 64.0
    yield op("arith.uitofp", [f"i64 = {(1 << 62) + 1}"], SCALE), FAULTY
    yield op("arith.mulf", [f"{SCALE} = 2.0", f"{SCALE} = 0.25"], SCALE), 0.5
    yield op("arith.addf", [f"{SCALE} = 2.0", f"{SCALE} = 1.0"], SCALE), FAULTY
    yield linalg("copy", ["2xf32 = [2.0, 8.0]"], f"2x{SCALE} = 1.0"), [2.0, 8.0]
    yield linalg("copy", ["2xf32 = [2.0, 7.0]"], f"2x{SCALE} = 1.0"), FAULTY
    yield op("arith.scaling_extf", ["f4E2M1FN = 1.5", "f32 = 4.0"], "f32"), 6.0
    yield op("arith.scaling_extf", ["f4E2M1FN = 1.5", f"{SCALE} = 0xFF"], "f32"), nan
    yield op("arith.scaling_truncf", ["f32 = 6.0", "f32 = 4.0"], "f4E2M1FN"), 1.5
    yield op("arith.scaling_truncf", ["f32 = 6.0", "f32 = 3.0"], "f4E2M1FN"), FAULTY


def rounding_modes():
    """Each folds where it agrees with rounding to nearest even. f16 steps by 2 from 2048."""
    numbers = 2048.0, 2048.5, 2049.0, 2049.5, 2051.0, -2048.5, -2049.5, 70000.0
    for mode, results in {
        1: [2048.0, 2048.0, 2048.0, FAULTY, FAULTY, FAULTY, -2050.0, FAULTY],
        2: [2048.0, FAULTY, FAULTY, 2050.0, 2052.0, -2048.0, FAULTY, inf],
        3: [2048.0, 2048.0, 2048.0, FAULTY, FAULTY, -2048.0, FAULTY, FAULTY],
        4: [2048.0, 2048.0, FAULTY, 2050.0, 2052.0, -2048.0, -2050.0, inf],
    }.items():
        rounding = f"roundingmode = {mode} : i32"
        for number, result in zip(numbers, results, strict=True):
            for source in "f32", "f64":
                yield op("arith.truncf", [f"{source} = {number}"], "f16", rounding), result
        yield op("arith.truncf", [f"f32 = {NAN}"], "f16", rounding), nan


def single_roundings():
    """Each number lies just past a tie, onto which a first rounding to f32 or f64 would move it."""
    yield op("arith.sitofp", [f"i64 = {2**60 + 2**52 + 1}"], "bf16"), 2.0**60 + 2.0**53
    yield op("arith.uitofp", [f"i32 = {2**30 + 2**22 + 1}"], "bf16"), 2.0**30 + 2.0**23
    yield op("arith.sitofp", [f"i64 = {2**60 + 2**36 + 1}"], "f32"), 2.0**60 + 2.0**37
    yield op("arith.truncf", ["f64 = 2049.0000000001"], "f16"), 2050.0
    yield op("arith.truncf", ["f64 = 17.0000000001"], "f8E4M3FN"), 18.0


def powers():
    yield op("math.fpowi", ["f32 = 2.0", "i32 = -149"], "f32"), 2.0**-149
    yield op("math.fpowi", ["f64 = 2.0", "i32 = -1074"], "f64"), 2.0**-1074
    yield op("math.fpowi", ["f64 = -1.0", f"i64 = {2**62 + 1}"], "f64"), -1.0
    yield op("math.fpowi", ["f32 = -0.0", "i32 = -3"], "f32"), -inf
    yield op("math.fpowi", [f"f32 = {NAN}", "i32 = 0"], "f32"), 1.0


def quantised():
    def qcast(operand, parameters, storage="i8"):
        spec, _, _ = operand.partition(" ")
        shape, _, expressed = spec.rpartition("x")
        type = f"!quant.uniform<{storage}:{expressed}{parameters}>"
        cast = op("quant.qcast", [operand], "f32")
        width = storage[1:].partition("<")[0]
        quantized, stored = (f"tensor<{shape}x{element}>" for element in (type, f"i{width}"))
        lines = f"""{cast.lines[0]}
            %q = quant.qcast %v0 : tensor<{spec}> to {quantized}
            %r = quant.scast %q : {quantized} to {stored}"""
        return written(stored, lines)

    yield qcast("3xf32 = [-31.25, 0.0, 32.5]", ", 0.25:-3"), [-128, -3, 127]
    for open_value in 0.9, 0.1, 2.5, 1.0e-20, 128.0, -129.0, NAN, INF:
        literal = open_value if isinstance(open_value, str) else f"{open_value:.3e}"
        yield qcast(f"2xf32 = [1.0, {literal}]", ", 1.0:0"), OPEN
    yield qcast("1xf32 = 1.0e-20", ", 1.0:-100"), OPEN
    yield qcast("1xf32 = -1.0", ", 1.0", "u8"), OPEN
    yield qcast("3xf32 = [-99.5, 7.5, 3.0]", ", 1.0", "i8<-7:7>"), [-7, 7, 3]
    yield qcast("1xf32 = 6.5", ", 1.0", "i8<-7:7>"), OPEN
    yield qcast("1xf32 = 1.0", ", 1.0:200"), FAULTY
    # f16 has no odd number past 2048.
    yield qcast("1xf16 = 4096.0", ", 1.0:4", "i16"), 4100
    yield qcast("1xf16 = 4096.0", ", 1.0:1", "i16"), OPEN
    yield qcast("1xf16 = 10000.0", ", 3.0", "i16"), OPEN
    channels = ":1, {0.5:1, 2.0:-2}"
    yield qcast("2x2xf32 = [[1.5, 4.0], [-1.0, -8.0]]", channels), [4, 0, -1, -6]
    yield qcast("2x2xf32 = [[1.5, 4.0], [-1.0, -7.0]]", channels), OPEN
    blocks = ":{0:1, 1:2}, {{0.5:200, 2.0}, {0.25, 4.0:1}}"
    data = "2x4xf32 = [[0.5, 1.0, 2.0, 4.0], [0.25, 1.0, 4.0, 8.0]]"
    yield qcast(data, blocks, "u8"), [201 - 256, 202 - 256, 1, 2, 1, 4, 2, 3]
    yield qcast(data.replace("8.0", "9.0"), blocks, "u8"), OPEN

    for open_shape in "?", "*":
        for count, result in (2, [0.5, 8.0]), (3, "out-of-range"):
            type = f"tensor<{open_shape}x!quant.uniform<i8:f32:0, {{0.5:1, 2.0:-2}}>>"
            yield written(
                f"tensor<{open_shape}xf32>",
                f"""%v = arith.constant dense<2> : tensor<{count}xi8>
                    %open = tensor.cast %v : tensor<{count}xi8> to tensor<{open_shape}xi8>
                    %q = quant.scast %open : tensor<{open_shape}xi8> to {type}
                    %r = quant.dcast %q : {type} to tensor<{open_shape}xf32>""",
            ), result

    type = "!quant.uniform<i8<-7:7>:f32, 0.5>"
    for number, result in (1.5, 1.5), (20.0, 3.5), (1.25, OPEN):
        yield written(
            "f32",
            f"""%x = arith.constant {number} : f32
                %q = quant.qcast %x : f32 to {type}
                %r = quant.dcast %q : {type} to f32""",
        ), result


def softmaxes():
    def softmax(numbers):
        return linalg("softmax dimension(0)", [f"2xf32 = [{numbers}]"], "2xf32")

    yield softmax("-3.0e38, -3.0e38"), [0.5, 0.5]
    yield softmax(f"{MINUS_INF}, 1.0"), [0.0, 1.0]
    yield softmax(f"{MINUS_INF}, {MINUS_INF}"), [nan, nan]
    yield softmax(f"{INF}, 1.0"), [nan, nan]
    yield softmax(f"{NAN}, 1.0"), [nan, nan]


def positions():
    basis = f"static_basis = array<i64: {-(1 << 63)}>"
    for size, result in (3, [-3, 2]), (0, "division"), (-3, "division"):
        operands = ["index = -7", f"index = {size}"]
        yield op("affine.delinearize_index", operands, "index, index", basis), result
    for tiles, result in (2, [1, 2, 3, 0]), (3, "out-of-range"):
        yield written(
            "?1x2xi8",
            f"""%v = arith.constant dense<[1, 2, 3]> : tensor<3xi8>
                %open = tensor.cast %v : tensor<3xi8> to tensor<?xi8>
                %zero = arith.constant 0 : i8
                %n = arith.constant {tiles} : index
                %e = tensor.empty(%n) : tensor<?x2xi8>
                %r = linalg.pack %open padding_value(%zero : i8) inner_dims_pos = [0]
                  inner_tiles = [2] into %e : tensor<?xi8> -> tensor<?x2xi8>""",
        ), result


def loops():
    """A counter that would wrap around on its last step goes on in upstream's lowering."""
    for head, upper, step, result in [
        ("scf.for", 127, 1, 126),
        ("scf.for", 127, 100, FAULTY),
        ("scf.for unsigned", 200, 100, 100),
        ("scf.for unsigned", 201, 100, FAULTY),
    ]:
        yield written(
            "i8",
            f"""%lower = arith.constant 0 : i8
                %upper = arith.constant {upper} : i8
                %step = arith.constant {step} : i8
                %r = {head} %i = %lower to %upper step %step iter_args(%a = %step) -> i8 : i8 {{
                  scf.yield %i : i8
                }}""",
        ), result


TABLES = (
    clamps,
    scales,
    rounding_modes,
    single_roundings,
    powers,
    quantised,
    softmaxes,
    positions,
    loops,
)
expect(row for table in TABLES for row in table())
