# RUN: %python %s
"""TOSA's convolutions, pools, resizes and layout ops fold to what upstream's lowering computes."""

from support.op_cases import check, op


def tosa(name, operands, result, **attributes):
    def spell(value):
        return f"array<i64: {', '.join(map(str, value))}>" if isinstance(value, list) else value

    properties = ", ".join(f"{key} = {spell(value)}" for key, value in attributes.items())
    return op(f"tosa.{name}", operands, result, properties)


def products():
    for source, target, sums, points in [
        ("f32", "f32", "f32", ("0.0", "0.0")),
        ("f16", "f16", "f32", ("0.0", "0.0")),
        ("i8", "i32", "i32", (0, 0)),
        ("i8", "i32", "i32", (-128, 9)),
    ]:
        zeros = [f"1x{source} = {point}" for point in points]

        def convolve(name, image, weights, bias, result, **window):
            operands = [f"{image}x{source}", f"{weights}x{source}", f"{bias}x{target}", *zeros]
            return tosa(name, operands, f"{result}x{target}", acc_type=sums, **window)

        plain = dict(pad=[0, 0, 0, 0], stride=[1, 1], dilation=[1, 1])
        spread = dict(pad=[1, 1, 2, 0], stride=[2, 1], dilation=[1, 2])
        yield convolve("conv2d", "1x4x4x2", "3x1x1x2", 1, "1x4x4x3", **plain)
        yield convolve("conv2d", "?2x5x4x2", "3x3x2x2", 3, "?2x3x4x3", **spread)
        yield convolve("depthwise_conv2d", "1x4x4x2", "2x2x2x1", 1, "1x3x3x2", **plain)
        yield convolve("depthwise_conv2d", "2x5x4x2", "3x2x2x3", 6, "2x3x4x6", **spread)
        cube = dict(pad=[1, 0, 0, 0, 0, 1], stride=[1, 1, 2], dilation=[1, 1, 1])
        yield convolve("conv3d", "1x3x3x3x2", "2x2x2x2x2", 2, "1x3x2x2x2", **cube)
        for result, out_pad, stride in [
            ("1x4x5x3", [0, 0, 0, 0], [1, 1]),
            ("1x7x9x3", [1, 0, 0, 0], [2, 3]),
            ("1x4x6x3", [-1, -1, -1, 0], [2, 2]),
        ]:
            window = dict(out_pad=out_pad, stride=stride)
            yield convolve("transpose_conv2d", "1x3x3x2", "3x2x3x2", 3, result, **window)
        yield tosa("matmul", [f"2x3x4x{source}", f"2x4x5x{source}", *zeros], f"2x3x5x{sums}")
        for window, result in [
            (dict(kernel=[2, 2], stride=[2, 2], pad=[0, 0, 0, 0]), "1x2x2x2"),
            (dict(kernel=[3, 2], stride=[1, 2], pad=[1, 1, 1, 1]), "1x4x3x2"),
        ]:
            image, pooled = f"1x4x4x2x{source}", f"{result}x{source}"
            yield tosa("avg_pool2d", [image, *zeros], pooled, acc_type=sums, **window)
            yield tosa("max_pool2d", [image], pooled, **window)
    for mode in "PROPAGATE", "IGNORE":
        image = "1x2x1x2xf32 = [[[[0x7FC00000, 1.0]], [[2.0, 0x7FC00000]]]]"
        window = dict(kernel=[2, 1], stride=[1, 1], pad=[0, 0, 0, 0])
        yield tosa(
            "max_pool2d", [image], "1x1x1x2xf32", nan_mode=f"#tosa.nan_mode<{mode}>", **window
        )
    window = dict(kernel=[2, 2], stride=[1, 1], pad=[1, 0, 0, 0])
    yield tosa("max_pool2d", ["1x3x3x1xui8"], "1x3x2x1xui8", **window)
    yield tosa("max_pool2d", ["?1x?3x?3x?1xf32"], "?1x?3x?2x?1xf32", **window)
    yield tosa("rfft2d", ["2x4x4xf32"], "2x4x3xf32, 2x4x3xf32")
    for inverse in "true", "false":
        yield tosa("fft2d", ["1x2x4xf32"] * 2, "1x2x4xf32, 1x2x4xf32", inverse=inverse)


def resizes():
    for mode, source, target in [
        ("NEAREST_NEIGHBOR", "f32", "f32"),
        ("NEAREST_NEIGHBOR", "i8", "i8"),
        ("BILINEAR", "f32", "f32"),
        ("BILINEAR", "f16", "f16"),
        ("BILINEAR", "i8", "i32"),
    ]:
        for image, geometry, result in [
            ("1x3x2x2", ["[4, 2, 4, 2]", "[-1, -1]", "[1, 1]"], "1x6x4x2"),
            ("1x5x3x1", ["[1, 2, 3, 2]", "[0, 0]", "[0, 0]"], "1x3x4x1"),
            ("2x1x1x2", ["[2, 1, 3, 1]", "[0, 0]", "[1, 2]"], "2x2x3x2"),
        ]:
            # Upstream's integer interpolation is wrong before the first input.
            if target == "i32" and geometry[1] != "[0, 0]":
                geometry = [geometry[0], "[1, 1]", "[3, 3]"]
            operands = [f"{image}x{source}", *geometry]
            yield tosa("resize", operands, f"{result}x{target}", mode=f"#tosa.resize_mode<{mode}>")


def layouts():
    for e in "f32", "i1", "i8":
        yield tosa("concat", [f"2x1x{e}", f"2x3x{e}", f"2x2x{e}"], f"2x6x{e}", axis="1 : i32")
        yield tosa("pad", [f"2x3x{e}", "[1, 0, 2, 1]", f"1x{e}"], f"3x6x{e}")
        yield tosa("reshape", [f"2x6x{e}", "[3, -1]"], f"3x4x{e}")
        yield tosa("reverse", [f"2x3x{e}"], f"2x3x{e}", axis="1 : i32")
        yield tosa("slice", [f"4x5x{e}", "[1, 2]", "[2, 3]"], f"2x3x{e}")
        yield tosa("tile", [f"2x3x{e}", "[2, 3]"], f"4x9x{e}")
        yield tosa("transpose", [f"2x3x4x{e}"], f"4x2x3x{e}", perms="array<i32: 2, 0, 1>")
        yield tosa("gather", [f"2x4x3x{e}", "2x5xi32 in 0..4"], f"2x5x3x{e}")
        indices = "2x2xi32 = [[3, 0], [1, 2]]"
        yield tosa("scatter", [f"2x4x3x{e}", indices, f"2x2x3x{e}"], f"2x4x3x{e}")
    yield tosa("reshape", ["1x1xf32", "[]"], "xf32")
    yield tosa("reshape", ["xf32", "[1, 1]"], "1x1xf32")
    yield tosa("reshape", ["2x3xui8", "[6]"], "6xui8")
    yield tosa("reshape", ["?2x6xf32", "[-1, 4]"], "?3x4xf32")
    yield tosa("concat", ["?2x2xf32", "?1x2xf32"], "?3x2xf32", axis="0 : i32")
    yield tosa("concat", ["3xf32"], "3xf32", axis="0 : i32")
    yield tosa("pad", ["?2xf32", "[1, 2]", "1xf32"], "?5xf32")
    yield tosa("slice", ["?5xf32", "[2]", "[-1]"], "?3xf32")
    yield tosa("tile", ["?2x3xf32", "[2, 1]"], "?4x3xf32")
    yield tosa("tile", ["2x1x2x1x2x1xi8", "[1, 2, 1, 2, 2, 1]"], "2x2x2x2x4x1xi8")
    yield tosa("transpose", ["?2x?3xf32"], "?3x?2xf32", perms="array<i32: 1, 0>")
    yield tosa("reverse", ["?3xf32"], "?3xf32", axis="0 : i32")
    yield tosa("gather", ["?1x?4x?2xf32", "?1x?3xi64 in 0..4"], "?1x?3x?2xf32")


BATCHES = [[*products(), *resizes(), *layouts()]]

if __name__ == "__main__":
    check(BATCHES)
