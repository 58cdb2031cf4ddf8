# RUN: %python %s
"""TOSA's elementwise ops, casts and reductions fold to what upstream's lowering computes.

The inputs are ones on which that lowering is right. tosa_stays.py has the others.
"""

from support.op_cases import check, op

NO_SHIFT = "1xi8 = 0"
# Ranges in which a few integers can be added.
ROOMY = {"i32": " in -400000000..400000000", "i8": " in -60..60"}
NAN_MODES = [f"nan_mode = #tosa.nan_mode<{mode}>" for mode in ("PROPAGATE", "IGNORE")]
SPECIAL = "2x3xf32 = [[0x7FC00000, 1.0, 0xFF800000], [0x7FC00000, 0x7FC00000, 0x7FC00000]]"


def tosa(name, *rest):
    return op(f"tosa.{name}", *rest)


def unary():
    for name in "abs ceil cos erf exp floor log reciprocal rsqrt sigmoid sin tanh".split():
        for type in "2x3xf32", "3xf16":
            yield tosa(name, [type], type)
    for name in "abs", "bitwise_not", "clz", "identity":
        for type in "5xi8", "xi32":
            yield tosa(name, [type], type)
    yield tosa("abs", ["2xi32 = [-2147483647, -1]"], "2xi32")
    yield tosa("logical_not", ["9xi1"], "9xi1")
    yield tosa("negate", ["4xf32", "1xf32 = 0.0", "1xf32 = 0.0"], "4xf32")
    yield tosa("negate", ["4xi32", "1xi32 = 0", "1xi32 = 0"], "4xi32")
    yield tosa("negate", ["16xi8", "1xi8 = 100", "1xi8 = -7"], "16xi8")
    for mode in NAN_MODES:
        yield tosa(
            "clamp", [SPECIAL], "2x3xf32", f"min_val = -1.0 : f32, max_val = 0.5 : f32, {mode}"
        )
    yield tosa("clamp", ["9xi8"], "9xi8", "min_val = -50 : i8, max_val = 60 : i8")
    yield tosa("clamp", ["9xui8"], "9xui8", "min_val = 50 : ui8, max_val = 127 : ui8")
    yield tosa("table", ["2x9xi8", "256xi8"], "2x9xi8")
    yield tosa("table", ["3xi16 = [-32768, 77, 32767]", "513xi16 in -16000..16000"], "3xi32")


def binary():
    for element in "f32", "f16", "i32", "i8":
        pair = [f"{shape}x{element}{ROOMY.get(element, '')}" for shape in ("2x1x3", "1x4x3")]
        for name in "add", "sub", "maximum", "minimum":
            yield tosa(name, pair, f"2x4x3x{element}")
        for name in "equal", "greater", "greater_equal":
            yield tosa(name, pair, "2x4x3xi1")
        yield tosa("mul", [*pair, NO_SHIFT], f"2x4x3x{element}")
        yield tosa("select", ["2x4x1xi1", *pair], f"2x4x3x{element}")
    for name in "maximum", "minimum":
        for mode in NAN_MODES:
            yield tosa(name, [SPECIAL, "1x3xf32"], "2x3xf32", mode)
    for name in "and", "or", "xor":
        yield tosa(f"bitwise_{name}", ["5xi16", "1xi16"], "5xi16")
        yield tosa(f"logical_{name}", ["9xi1", "9xi1"], "9xi1")
    for type, amounts in ("32xi8", "0..8"), ("32xi32", "0..32"):
        shifted = [type, f"{type} in {amounts}"]
        yield tosa("logical_left_shift", shifted, type)
        yield tosa("logical_right_shift", shifted, type)
        for rounds in "true", "false":
            yield tosa("arithmetic_right_shift", shifted, type, f"round = {rounds}")
    yield tosa("add", ["xf32", "xf32"], "xf32")
    yield tosa("add", ["4xui8 in 0..128", "4xui8 in 0..128"], "4xui8")
    yield tosa("intdiv", ["6xi32", "6xi32 in -9..0"], "6xi32")
    yield tosa("pow", ["6xf32 in 0..4", "6xf32"], "6xf32")
    yield tosa("mul", ["6xi8", "6xi8", NO_SHIFT], "6xi32")
    yield tosa("mul", ["6xi16", "6xi16", NO_SHIFT], "6xi32")
    yield tosa("mul", ["6xi32", "6xi32 in -999..999", "1xi8 = 13"], "6xi32")


def casts():
    elements = "i1", "i8", "i16", "i32", "i64", "f16", "f32", "f64"
    for source in elements:
        bounds = " in -300..300" * source.startswith("f")
        for target in elements:
            yield tosa("cast", [f"8x{source}{bounds}"], f"8x{target}")
    extremes = "[0x7F800000, 0xFF800000, 3.0e9, -3.0e9, 0.5, 1.5, -2.5]"
    for target in "i8", "i32":
        yield tosa("cast", [f"7xf32 = {extremes}"], f"7x{target}")
    yield tosa("cast", ["2xf16 = [0x7C00, 0xFC00]"], "2xi32")
    yield tosa("cast", ["8xui8"], "8xf32")


def rescale(source, target, scales, zero_points=(0, 0), mode="SINGLE_ROUND", unsigned=(0, 0)):
    multiplier, shift = scales
    points = [f"1x{t.split('x')[-1]} = {p}" for t, p in zip((source, target), zero_points)]
    flags = {
        "scale32": "i32" in multiplier,
        "per_channel": not shift.startswith("1x"),
        "input_unsigned": unsigned[0],
        "output_unsigned": unsigned[1],
    }
    properties = "".join(f"{key} = {str(bool(on)).lower()}, " for key, on in flags.items())
    properties += f"rounding_mode = #tosa.rounding_mode<{mode}>"
    return tosa("rescale", [source, multiplier, shift, *points], target, properties)


def rescales():
    whole = "1xi32 = 1518500250", "1xi8 = 31"
    channels = "3xi32 in 1073741824..2147483647", "3xi8 in 32..56"
    yield rescale("9xi8", "9xi8", whole, (17, -22))
    yield rescale("xi8", "xi32", whole, (-128, 0))
    yield rescale("9xi8", "9xi8", whole, (-128, 3), unsigned=(1, 0))
    yield rescale("9xi8", "9xi8", whole, (3, -128), unsigned=(0, 1))
    yield rescale("9xui8", "9xi8", whole, (128, 0), unsigned=(1, 0))
    yield rescale("9xi8", "9xui8", whole, (0, 128), unsigned=(0, 1))
    yield rescale("9xi16", "9xi16", ("1xi16 = 19689", "1xi8 = 15"))
    yield rescale("?4x3xi32", "?4x3xi16", channels)
    for mode in "SINGLE_ROUND", "DOUBLE_ROUND":
        yield rescale("8x3xi32", "8x3xi8", channels, (0, 5), mode)
        rounding = f"rounding_mode = #tosa.rounding_mode<{mode}>"
        yield tosa("apply_scale", ["i32", "i32 = 1518500250", "i8 = 35"], "i32", rounding)
        yield tosa("apply_scale", ["3xi32", *channels], "3xi32", rounding)


def reductions():
    for axis, result in enumerate(["1x5", "4x1"]):
        along = f"axis = {axis} : i32"
        for element in "f32", "f16", "i32":
            for name in "max", "min", "product", "sum":
                x = f"4x5x{element}{ROOMY.get(element, '')}"
                yield tosa(f"reduce_{name}", [x], f"{result}x{element}", along)
            yield tosa("argmax", [f"4x5x{element}"], f"{5 - axis}xi32", along)
        for name in "all", "any":
            yield tosa(f"reduce_{name}", ["4x5xi1"], f"{result}xi1", along)
    for mode in NAN_MODES:
        for name, result in (
            ("reduce_max", "2x1xf32"),
            ("reduce_min", "2x1xf32"),
            ("argmax", "2xi32"),
        ):
            yield tosa(name, [SPECIAL], result, f"axis = 1 : i32, {mode}")
    yield tosa("argmax", ["5xi8 = [1, 7, 7, 0, 7]"], "xi32", "axis = 0 : i32")
    yield tosa("reduce_sum", ["1x3xf32"], "1x3xf32", "axis = 0 : i32")


def dynamic_shapes():
    yield tosa("add", ["?1x?3xf32", "?2x?1xf32"], "?2x?3xf32")
    yield tosa("sub", ["?2x3xi32 in 0..99", "2x3xi32 in 0..99"], "2x3xi32")
    yield tosa("mul", ["2x3xf32", "2x3xf32", NO_SHIFT], "?2x3xf32")
    yield tosa("select", ["?1xi1", "?4xf32", "?4xf32"], "?4xf32")
    yield tosa("cast", ["?4xf32"], "?4xi8")
    yield tosa("table", ["?4xi8", "256xi8"], "?4xi8")
    yield tosa("reduce_sum", ["?4x?5xf32"], "?4x1xf32", "axis = 1 : i32")
    yield tosa("argmax", ["?4x?5xf32"], "?4xi32", "axis = 1 : i32")


BATCHES = [
    [*unary(), *binary(), *casts(), *rescales(), *reductions(), *dynamic_shapes()],
    [
        tosa("reduce_sum", ["2x300xbf16"], "2x1xbf16", "axis = 1 : i32"),
        tosa("add", ["8xbf16", "8xbf16"], "8xbf16"),
        *(tosa("cast", ["8xf32"], f"8x{narrow}") for narrow in ("bf16", "f8E4M3FN", "f8E5M2")),
        *(tosa("cast", [f"8x{narrow}"], "8xf32") for narrow in ("bf16", "f8E4M3FN", "f8E5M2")),
        tosa("cast", ["8xbf16"], "8xi8"),
    ],
]

if __name__ == "__main__":
    check(BATCHES)
