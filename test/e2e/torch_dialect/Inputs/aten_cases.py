"""Calls of aten ops. Each is a function of `t`, which makes a tensor of the type under test."""

import torch

EXACT, ROUNDED = True, False
CASES = []


def add(is_exact, names, *calls):
    CASES.extend((name, is_exact, calls) for name in names.split())


def mask(*shape):
    return torch.arange(torch.Size(shape).numel()).reshape(shape) % 3 == 0


def indices(*values):
    return torch.tensor(values)


def unary(t):
    return [t(4, 6)]


def binary(t):
    return [t(24, 1), t(1, 24)]


def mixed(dtype):
    return lambda t: [t(24), t(24, dtype=dtype)]


def with_scalar(scalar):
    return lambda t: [t(24), scalar]


def with_rank_zero(t):
    return [t(24), torch.tensor(0.3, dtype=torch.float64)]


def on(*rest, shape=(4, 6)):
    return lambda t: [t(*shape), *rest]


PAIRS = binary, mixed(torch.float32), mixed(torch.int32), mixed(torch.uint8), with_rank_zero
SCALARS = [with_scalar(scalar) for scalar in (3, -2, 0.3, 2.0, 300)]
TYPES = [torch.float32, torch.float64, torch.float16, torch.bfloat16]
TYPES += [torch.int8, torch.uint8, torch.int32, torch.int64, torch.bool]

# Moves.
add(EXACT, "t clone contiguous detach alias squeeze flatten.using_ints tril triu diagonal", unary)
add(EXACT, "lift_fresh_copy t_copy", unary)
add(EXACT, "tril triu", on(1), on(-1))
add(EXACT, "view reshape _unsafe_view", on([3, 8]), on([-1, 2, 2]))
add(EXACT, "permute", on([1, 0]), on([2, 0, 1], shape=(2, 3, 4)))
add(EXACT, "transpose.int movedim.int", on(0, -1))
add(EXACT, "unsqueeze squeeze.dim", on(1, shape=(4, 1, 6)), on(-1))
add(EXACT, "unflatten.int", on(1, [2, 3]))
add(EXACT, "expand broadcast_to", on([2, 24, 3], shape=(24, 1)))
add(EXACT, "repeat tile", on([2, 1, 3]))
add(EXACT, "slice.Tensor", on(1, 1, 2**63 - 1, 2), on(0, -3, -1), on(1, -99, 99))
add(EXACT, "select.int", on(1, -1), on(0, 2))
add(EXACT, "narrow", on(1, 2, 3))
add(EXACT, "flip", on([0, -1]))
add(EXACT, "roll", on([2], [1]), on([-1, 7], [0, 1]))
add(EXACT, "cat stack", lambda t: [[t(4, 6), t(4, 6)], -1], lambda t: [mixed(torch.float32)(t)])
add(EXACT, "cat", lambda t: [mixed(torch.bool)(t)], lambda t: [mixed(torch.int64)(t)])
add(EXACT, "split.Tensor chunk", on(4, 1), on(3, 0))
add(EXACT, "split_with_sizes", on([1, 5], 1))
add(EXACT, "unbind.int", on(0))
add(EXACT, "constant_pad_nd", on([1, 2], 1), on([1, 0, 0, 2], 0), on([-1, 1], 0), on([1, 1], 0.3))
add(EXACT, "reflection_pad2d replication_pad2d", on([1, 2, 2, 1], shape=(1, 1, 4, 6)))
add(EXACT, "pixel_shuffle", on(2, shape=(4, 2, 3)))
add(EXACT, "unfold", on(1, 3, 2))
add(EXACT, "diag_embed", on(shape=(6,)))
add(EXACT, "as_strided", on([3, 3], [2, 1], 1))
add(EXACT, "embedding", on(indices(3, 0, 0, 2)))
add(EXACT, "index_select", on(1, indices(5, 0, 2)))
add(EXACT, "gather", on(1, indices([5, 0], [1, 1], [2, 3], [4, 0])))
add(EXACT, "index.Tensor", on([indices(3, -1, 0)]), on([None, indices(5, 0)]))
add(EXACT, "index.Tensor_hacked_twin", on([indices(3, -1), indices(-2, 0)]))
add(EXACT, "slice_scatter", lambda t: [t(4, 6), t(4, 2), 1, 1, 5, 2])
add(EXACT, "select_scatter", lambda t: [t(4, 6), t(4), 1, 2])
add(
    EXACT,
    "copy",
    lambda t: [t(4, 6), t(6)],
    mixed(torch.float32),
    mixed(torch.uint8),
    mixed(torch.bool),
)
add(EXACT, "where.self", lambda t: [mask(24), t(24), t(24)], lambda t: [mask(24), *PAIRS[1](t)])
add(
    EXACT, "where.self", *[lambda t, x=x: [mask(24), t(24), x] for x in (mask(24), torch.tensor(3))]
)
add(EXACT, "where.ScalarOther", lambda t: [mask(24), t(24), 0.3], lambda t: [mask(24), t(24), 2])
add(EXACT, "masked_fill.Scalar", on(mask(6), 1), on(mask(6), 0.3), on(mask(6), -torch.inf))
add(EXACT, "where.ScalarSelf", lambda t: [mask(24), 0.3, t(24)], lambda t: [mask(24), 2, t(24)])
add(EXACT, "masked_fill.Tensor", lambda t: [t(24), mask(24), t()])
add(EXACT, "prims.squeeze", on([1], shape=(4, 1, 6)))
add(EXACT, "prims.collapse", on(0, 1))
add(EXACT, "prims.split_dim", on(1, 2))
add(EXACT, "dropout", on(0.5, False))

# Conversions and new tensors.
add(EXACT, "to.dtype prims.convert_element_type _to_copy", *[on(dtype) for dtype in TYPES])
add(EXACT, "zeros_like ones_like", unary)
add(EXACT, "full_like fill.Scalar", on(0.3), on(-2), on(7))
add(EXACT, "new_zeros new_ones", on([2, 3]))
add(EXACT, "zeros ones", lambda t: [[2, 3], t().dtype])
add(EXACT, "full", *[lambda t, x=x: [[2, 3], x, t().dtype] for x in (0.3, -2, 7, 2**24 + 1)])
add(EXACT, "scalar_tensor", *[lambda t, x=x: [x, t().dtype] for x in (0.3, -2, -torch.inf)])
add(EXACT, "arange", lambda t: [100, t().dtype])
add(EXACT, "arange.start_step", *[
    lambda t, x=x: [*x, t().dtype] for x in [(0, 64, 2), (9, -9, -4), (0, 999, 3)]
])  # fmt: skip
add(ROUNDED, "arange.start_step", lambda t: [0.1, 9, 0.3, t().dtype])
add(EXACT, "arange.start", lambda t: [-3, 9, t().dtype], lambda t: [0.5, 9, t().dtype])
add(EXACT, "new_full", on([2, 3], 0.3), on([2, 3], -2))
add(EXACT, "type_as", mixed(torch.float32), mixed(torch.bfloat16), mixed(torch.int32))
add(EXACT, "eye.m", lambda t: [3, 4, t().dtype])
add(EXACT, "eye", lambda t: [3, t().dtype])
add(ROUNDED, "linspace", lambda t: [-1, 30, 12, t().dtype])

# Elementwise.
add(EXACT, "neg abs relu sign sgn floor ceil round trunc frac square signbit relu6", unary)
add(EXACT, "isnan isinf isfinite logical_not bitwise_not nan_to_num", unary)
add(EXACT, "reciprocal", unary)
add(ROUNDED, "sqrt", unary)
add(ROUNDED, "rsqrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan erf", unary)
add(ROUNDED, "sinh cosh tanh asinh acosh atanh sigmoid silu mish softplus elu selu", unary)
add(ROUNDED, "celu leaky_relu hardswish hardsigmoid log_sigmoid logit softshrink hardshrink", unary)
add(ROUNDED, "deg2rad rad2deg glu", unary)
add(ROUNDED, "gelu", unary, on("tanh"))
add(EXACT, "add.Tensor sub.Tensor mul.Tensor div.Tensor maximum minimum fmax fmin", *PAIRS)
add(ROUNDED, "add.Tensor sub.Tensor", lambda t: [t(24), t(24), 3])
add(EXACT, "eq.Tensor ne.Tensor lt.Tensor le.Tensor gt.Tensor ge.Tensor", *PAIRS)
add(EXACT, "logical_and logical_or logical_xor copysign.Tensor heaviside", binary, PAIRS[1])
add(
    EXACT,
    "bitwise_and.Tensor bitwise_or.Tensor bitwise_xor.Tensor __and__.Tensor __or__.Tensor",
    *PAIRS,
)
add(EXACT, "bitwise_left_shift.Tensor bitwise_right_shift.Tensor", binary)
add(EXACT, "remainder.Tensor fmod.Tensor floor_divide", binary, PAIRS[2])
add(EXACT, "div.Tensor_mode", lambda t: [*binary(t), "floor"], lambda t: [*binary(t), "trunc"])
add(EXACT, "div.Scalar_mode", on(3, "floor"), on(-2, "trunc"), on(0.3, "floor"))
add(EXACT, "floor_divide.Scalar", *SCALARS[:3])
add(EXACT, "add.Scalar sub.Scalar rsub.Scalar mul.Scalar div.Scalar", *SCALARS)
add(EXACT, "eq.Scalar ne.Scalar lt.Scalar le.Scalar gt.Scalar ge.Scalar", *SCALARS)
add(EXACT, "remainder.Scalar fmod.Scalar clamp_min clamp_max", *SCALARS)
add(EXACT, "bitwise_and.Scalar __lshift__.Scalar __rshift__.Scalar", *SCALARS[:2])
add(EXACT, "clamp hardtanh threshold", on(-1, 2), on(0.3, 1.7), on(1, 3))
add(EXACT, "clamp.Tensor", lambda t: [t(24), t(24), t(24)])
add(ROUNDED, "pow.Tensor_Tensor atan2 logaddexp xlogy.Tensor", binary, PAIRS[2])
add(ROUNDED, "pow.Tensor_Scalar", *SCALARS[:4], with_scalar(0.5), with_scalar(-0.5))
add(ROUNDED, "pow.Scalar", lambda t: [2, t(24)], lambda t: [10000.0, t(24)])
add(ROUNDED, "addcmul addcdiv lerp.Tensor", lambda t: [t(24), t(24), t(24)])

# Reductions and products.
add(EXACT, "max min all any argmax argmin count_nonzero", unary)
add(EXACT, "max.dim min.dim argmax argmin all.dim any.dim", on(1), on(0, True))
add(EXACT, "amax amin", on([1]), on([0, 1], True))
add(ROUNDED, "sum mean prod var std trace", unary, on(shape=(40, 40)))
add(
    ROUNDED,
    "sum.dim_IntList mean.dim var.correction std.correction logsumexp",
    on([1]),
    on([0], shape=(999, 2)),
)
add(EXACT, "cumsum", on(1), on(0), on(-2, shape=(2, 99, 3)))
add(ROUNDED, "cumprod softmax.int log_softmax.int prod.dim_int", on(1), on(0))
add(ROUNDED, "_softmax _log_softmax", on(-1, False))
add(
    ROUNDED,
    "linalg_vector_norm norm.ScalarOpt_dim",
    *[on(p, [1], True) for p in (2, 1, 0, torch.inf)],
)
add(ROUNDED, "_weight_norm_interface", lambda t: [t(4, 6), t(4, 1)])
add(ROUNDED, "mm matmul", lambda t: [t(4, 6), t(6, 4)], lambda t: [t(2, 999), t(999, 2)])
add(ROUNDED, "bmm matmul", lambda t: [t(2, 4, 99), t(2, 99, 2)])
add(ROUNDED, "mv matmul", lambda t: [t(4, 99), t(99)])
add(ROUNDED, "dot outer", lambda t: [t(24), t(24)])
add(ROUNDED, "addmm", lambda t: [t(4), t(4, 6), t(6, 4)])
add(ROUNDED, "linear", lambda t: [t(4, 6), t(4, 6), t(4)], lambda t: [t(4, 6), t(4, 6)])
add(ROUNDED, "einsum", lambda t: ["ij,kj->ki", [t(4, 6), t(4, 6)]])
add(ROUNDED, "conv2d", lambda t: [t(1, 2, 4, 3), t(3, 2, 2, 2), t(3), [1, 1], [1, 1], [1, 1]])
add(ROUNDED, "layer_norm native_layer_norm", lambda t: [t(4, 6), [6], t(6), t(6), 1e-5])
add(
    ROUNDED,
    "convolution",
    lambda t: [t(1, 2, 4, 3), t(2, 1, 2, 2), None, *[[1, 1]] * 3, False, [0, 0], 2],
)
add(ROUNDED, "baddbmm", lambda t: [t(4), t(2, 4, 6), t(2, 6, 4)])
add(
    ROUNDED,
    "batch_norm",
    lambda t: [t(4, 6), t(6), t(6), t(6), torch.rand(6).to(t().dtype), False, 0.1, 1e-5, False],
)
add(ROUNDED, "rms_norm", lambda t: [t(4, 6), [6], t(6), 1e-5])
add(EXACT, "max_pool2d", on([2, 2], [2, 2], [1, 1], [1, 1], shape=(1, 1, 4, 6)))
add(ROUNDED, "avg_pool2d", on([2, 2], [2, 2], [1, 1], shape=(1, 1, 4, 6)))
add(EXACT, "upsample_nearest2d", on([7, 9], shape=(1, 1, 4, 6)))
add(ROUNDED, "upsample_bilinear2d", on([7, 9], False, shape=(1, 1, 4, 6)))

# Scalars.
add(EXACT, "item", on(shape=()))
add(EXACT, "size.int", on(-1))
add(EXACT, "numel dim", unary)
INTS, FLOATS = [(7, -2), (-7, 7), (0, 0), (2**62, -3)], [(0.3, -2.5), (-1e300, 7.0)]


def scalars(values):
    """One call each is enough, as they take no tensor."""
    return [lambda t, x=x: list(x) if t().dtype == torch.float32 else None for x in values]


add(EXACT, "add.int sub.int mul.int eq.int ne.int lt.int le.int gt.int ge.int", *scalars(INTS[:3]))
add(EXACT, "sub.float mul.float div.float", *scalars(FLOATS))
add(EXACT, "neg.int Bool.int Float.Scalar sqrt.int", *scalars(x[:1] for x in INTS))
add(EXACT, "Int.float", *scalars([[2.7], [-2.7]]))
add(EXACT, "Int.bool", *scalars([[True], [False]]))
