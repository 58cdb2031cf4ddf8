# RUN: %python %s
"""Each named linalg op folds to what its loops compute."""

from support.op_cases import check, linalg

UNARY = "abs ceil erf exp floor log negf reciprocal round rsqrt sqrt square tanh".split()
CONVOLUTIONS = """
    conv_1d_ncw_fcw conv_1d_nwc_wcf conv_2d_nchw_fchw conv_2d_nchw_fchw_q conv_2d_ngchw_fgchw
    conv_2d_ngchw_gfchw conv_2d_ngchw_gfchw_q conv_2d_nhwc_fhwc conv_2d_nhwc_fhwc_q
    conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q conv_2d_nhwgc_gfhwc conv_2d_nhwgc_gfhwc_q
    conv_3d_ncdhw_fcdhw conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q depthwise_conv_1d_ncw_cw
    depthwise_conv_1d_nwc_wc depthwise_conv_1d_nwc_wcm depthwise_conv_2d_nchw_chw
    depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwc_q depthwise_conv_2d_nhwc_hwcm
    depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_3d_ncdhw_cdhw depthwise_conv_3d_ndhwc_dhwc
    depthwise_conv_3d_ndhwc_dhwcm"""
ZERO_POINTS = ["i32 = -3", "i32 = 7"]

# The extent of each letter of a layout in an image, a filter and a result. The spatial ones fit a
# stride of 2 and a dilation of 2.
IMAGE = dict(n=2, g=2, c=3, d=5, h=7, w=5)
FILTER = dict(f=4, g=2, c=3, m=2, d=2, h=2, w=2)
RESULT = dict(n=2, g=2, c=3, f=4, m=2, d=2, h=3, w=2)


def shape(layout, extents):
    return "x".join(str(extents[letter]) for letter in layout)


def window(layout):
    rank = sum(letter in "dhw" for letter in layout)
    return f"{{strides = dense<2> : tensor<{rank}xi64>, dilations = dense<2> : tensor<{rank}xi64>}}"


def maps(*subscripts, loops):
    return f"indexing_maps = [{', '.join(f'affine_map<({loops}) -> ({s})>' for s in subscripts)}]"


def elementwise():
    for name in UNARY:
        yield linalg(name, ["2x3xf32"], "2x3xf32")
        yield linalg(f"elementwise kind = #linalg.elementwise_kind<{name}>", ["3xf64"], "3xf64")
    for name in "add", "sub", "mul", "div", "max", "min":
        for type in "2x3xf32", "?4xi8":
            yield linalg(name, [type, f"{type} in 1..9"], type)
    for name in "add", "mul":
        yield linalg(name, ["9xi1", "9xi1"], "9xi1")
    for name in "add", "sub", "mul", "div":
        yield linalg(name, ["3xcomplex<f32>"] * 2, "3xcomplex<f32>")
    yield linalg("div_unsigned", ["4xi8", "4xi8 in 1..200"], "4xi8")
    yield linalg("powf", ["4xf32 in 0..3", "4xf32"], "4xf32")
    yield linalg("select", ["4xi1", "4xf32", "4xf32"], "4xf32")
    spread = maps("j, i", "j", "i, j", loops="i, j")
    kind = "kind = #linalg.elementwise_kind<max_unsigned>"
    yield linalg(f"elementwise {kind} {spread}", ["3x2xi8", "3xi8"], "2x3xi8")
    yield linalg("map { arith.subf }", ["2x3xf32", "2x3xf32"], "2x3xf32", " ")
    yield linalg("add", ["xf32", "xf32"], "xf32")
    yield linalg("add", ["0x3xf32", "0x3xf32"], "0x3xf32")


def movement():
    yield linalg("copy", ["2x3xf32"], "2x3xf16")
    yield linalg("copy {cast = #linalg.type_fn<cast_unsigned>}", ["4xi8"], "4xi32")
    for element in "f32", "i1", "index", "complex<f32>":
        yield linalg("fill", [element], f"?2x3x{element}")
        yield linalg(
            "transpose", [f"2x3x4x{element}"], f"4x2x3x{element}", "permutation = [2, 0, 1]"
        )
        yield linalg("broadcast", [f"3x{element}"], f"2x3x2x{element}", "dimensions = [0, 2]")
    yield linalg("broadcast", ["xf32"], "4xf32", "dimensions = [0]")
    yield linalg("fill_rng_2d", ["f64 = -1.0", "f64 = 3.0", "i32 = 42"], "4x5xf32")
    yield linalg("reduce { arith.addf }", ["3x4x5xf32"], "4xf32", "dimensions = [0, 2]")
    yield linalg("reduce { arith.maxsi }", ["3x4xi16"], "xi16", "dimensions = [0, 1]")
    yield linalg("reduce { arith.mulf }", ["3x0xf32"], "3xf32", "dimensions = [1]")
    for dimension in range(3):
        yield linalg(f"softmax dimension({dimension})", ["2x3x4xf32"], "2x3x4xf32")
    yield linalg("softmax dimension(1)", ["?2x?5xf16"], "?2x?5xf16")


def products():
    for source, target in ("f32", "f32"), ("f16", "f32"), ("i8", "i32"):
        for head, left, right, result in [
            ("dot", "7x", "7x", "x"),
            ("matvec", "3x4x", "4x", "3x"),
            ("vecmat", "4x", "4x3x", "3x"),
            ("matmul", "?3x?4x", "?4x5x", "?3x5x"),
            ("matmul", "3x0x", "0x5x", "3x5x"),
            ("matmul " + maps("k, i", "j, k", "i, j", loops="i, j, k"), "4x3x", "5x4x", "3x5x"),
            ("matmul " + maps("k", "k, j", "i, j", loops="i, j, k"), "4x", "4x5x", "3x5x"),
            ("batch_matvec", "2x3x4x", "2x4x", "2x3x"),
            ("batch_vecmat", "2x4x", "2x4x3x", "2x3x"),
            ("batch_matmul", "2x3x4x", "2x4x5x", "2x3x5x"),
            ("batch_reduce_matmul", "2x3x4x", "2x4x5x", "3x5x"),
            ("mmt4d", "2x3x4x2x", "3x3x5x2x", "2x3x4x5x"),
            ("batch_mmt4d", "2x1x3x4x2x", "2x2x3x3x2x", "2x1x2x4x3x"),
            ("contract " + maps("k, l", "l, j, k", "j", loops="j, k, l"), "3x4x", "4x5x3x", "5x"),
            ("conv_1d", "7x", "3x", "5x"),
            ("conv_2d", "5x4x", "3x2x", "3x3x"),
            ("conv_3d", "3x4x3x", "2x2x2x", "2x3x2x"),
        ]:
            yield linalg(head, [left + source, right + source], result + target)
    yield linalg("matmul {cast = #linalg.type_fn<cast_unsigned>}", ["3x4xi8", "4x2xi8"], "3x2xi32")
    for element in "i1", "i4", "f64", "complex<f32>":
        yield linalg("matmul", [f"3x4x{element}", f"4x2x{element}"], f"3x2x{element}")
    yield linalg("quantized_matmul", ["3x4xi8", "4x2xi8", *ZERO_POINTS], "3x2xi32")
    yield linalg("quantized_batch_matmul", ["2x3x4xi8", "2x4x2xi8", *ZERO_POINTS], "2x3x2xi32")


def convolutions():
    for name in CONVOLUTIONS.split():
        image, weights = name.removesuffix("_q").split("_")[-2:]
        result = image.replace("c", "f") if "f" in weights else image + "m" * ("m" in weights)
        source, target, points = ("i8", "i32", ZERO_POINTS) if "_q" in name else ("f32", "f32", [])
        inputs = [f"{shape(image, IMAGE)}x{source}", f"{shape(weights, FILTER)}x{source}", *points]
        yield linalg(f"{name} {window(image)}", inputs, f"{shape(result, RESULT)}x{target}")


def pools():
    for layout, kinds in [
        ("ncw", "max sum"),
        ("nchw", "max sum"),
        ("ndhwc", "max min sum"),
        ("nhwc", "max max_unsigned min min_unsigned sum"),
        ("nwc", "max max_unsigned min min_unsigned sum"),
    ]:
        spatial = shape([letter for letter in layout if letter in "dhw"], FILTER)
        for kind in kinds.split():
            element = "i8" if "unsigned" in kind else "f32"
            inputs = [f"{shape(layout, IMAGE)}x{element}", f"{spatial}x{element}"]
            head = f"pooling_{layout}_{kind} {window(layout)}"
            yield linalg(head, inputs, f"{shape(layout, RESULT)}x{element}")


BATCHES = [[*elementwise(), *movement(), *products(), *convolutions(), *pools()]]

if __name__ == "__main__":
    check(BATCHES)
