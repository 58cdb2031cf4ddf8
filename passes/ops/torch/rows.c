#include "passes/ops/torch/torch.h"

/// For an op that takes only the shape and the type of its first operand.
static bool readsOnlyTypeOfFirst(MlirOperation op, intptr_t operand) {
  MlirType type = builtinTypeOf(operandType(op, operand));
  return operand == 0 && mlirTypeIsARankedTensor(type) && typeHasStaticShape(type);
}

enum {
  HALF = TAKES_HALF,
  UINT = TAKES_UNSIGNED,
  ANY_TYPE = TAKES_HALF | TAKES_BOOL | TAKES_UNSIGNED,
  MOVE = ANY_TYPE | MOVES
};
#define ELEMENT(operand) (FIRST_ELEMENT << (operand))

/// An op that goes through the lowering, with its TorchDomain. test/e2e/torch_dialect/ops.py
/// compares these with PyTorch.
#define ATEN(name, domain) {"torch.aten." name, .parameter = CHECKED | (domain)}
#define SHAPED(name, domain)                                                                       \
  {"torch.aten." name, .parameter = CHECKED | (domain), .isUnread = readsOnlyTypeOfFirst}

const OpRow torchRows[] = {
    {"torch.aten._assert_tensor_metadata", .rule = {runTorchMetadataAssertion, READS_SHAPES},
     .traits = TRAIT_ASSERTS},
    {"torch.aten.chunk", .traits = TRAIT_INLINED},
    {"torch.aten.constant_pad_nd", .lowering = &torchPadLowering,
     .parameter = CHECKED | MOVE | ELEMENT(2)},
    {"torch.aten.cumsum", .rule = {runTorchCumulativeSum, READS_ELEMENTS},
     .traits = TRAIT_NO_EFFECT},
    {"torch.aten.gelu", .lowering = &torchGeluLowering, .parameter = CHECKED},
    {"torch.aten.roll", .lowering = &torchRollLowering, .parameter = CHECKED | MOVE},
    {"torch.aten.split.Tensor", .traits = TRAIT_INLINED},
    {"torch.aten.split.sizes", .traits = TRAIT_INLINED},
    {"torch.aten.split_with_sizes", .traits = TRAIT_INLINED},
    {"torch.aten.unbind.int", .traits = TRAIT_INLINED},
    {"torch.constant.bool", .traits = TRAIT_CONSTANT},
    {"torch.constant.device", .traits = TRAIT_CONSTANT},
    {"torch.constant.float", .traits = TRAIT_CONSTANT},
    {"torch.constant.int", .traits = TRAIT_CONSTANT},
    {"torch.constant.none", .traits = TRAIT_CONSTANT},
    {"torch.constant.number", .traits = TRAIT_CONSTANT},
    {"torch.constant.str", .traits = TRAIT_CONSTANT},
    {"torch.derefine", .traits = TRAIT_INLINED},
    {"torch.prim.ListConstruct", .traits = TRAIT_INLINED},
    {"torch.prim.ListUnpack", .parameter = CHECKED | MOVE},
    {"torch.prim.NumToTensor.Scalar", .parameter = CHECKED},
    {"torch.prims.collapse", .parameter = CHECKED | MOVE},
    {"torch.prims.convert_element_type", .parameter = CHECKED | CONVERTS},
    {"torch.prims.split_dim", .parameter = CHECKED | MOVE},
    {"torch.prims.squeeze", .parameter = CHECKED | MOVE},
    {"torch.symbolic_int", .neverFolds = REASON_NO_VALUE},
    {"torch.tensor_static_info_cast", .rule = {runTorchCast, MOVES_ELEMENTS},
     .traits = TRAIT_NO_EFFECT},
    {"torch.vtensor.literal", .traits = TRAIT_CONSTANT},
    // clang-format off
    // These only move elements.
    ATEN("__getitem__.t", MOVE), ATEN("_unsafe_view", MOVE), ATEN("alias", MOVE),
    ATEN("broadcast_to", MOVE), ATEN("cat", MOVE), ATEN("clone", MOVE), ATEN("contiguous", MOVE),
    ATEN("detach", MOVE), ATEN("diag_embed", MOVE), ATEN("diagonal", MOVE), ATEN("dropout", MOVE),
    ATEN("embedding", MOVE), ATEN("expand", MOVE), ATEN("flatten.using_ints", MOVE),
    ATEN("flip", MOVE), ATEN("gather", MOVE), ATEN("index.Tensor", MOVE),
    ATEN("index.Tensor_hacked_twin", MOVE), ATEN("index_select", MOVE), ATEN("item", MOVE),
    ATEN("lift_fresh_copy", MOVE), ATEN("movedim.int", MOVE), ATEN("narrow", MOVE),
    ATEN("permute", MOVE), ATEN("pixel_shuffle", MOVE), ATEN("reflection_pad2d", MOVE),
    ATEN("repeat", MOVE), ATEN("replication_pad2d", MOVE), ATEN("reshape", MOVE),
    ATEN("select.int", MOVE), ATEN("select_scatter", MOVE), ATEN("slice.Tensor", MOVE),
    ATEN("slice_scatter", MOVE), ATEN("squeeze", MOVE), ATEN("squeeze.dim", MOVE),
    ATEN("stack", MOVE), ATEN("t", MOVE), ATEN("tile", MOVE), ATEN("transpose.int", MOVE),
    ATEN("tril", MOVE), ATEN("triu", MOVE), ATEN("unflatten.int", MOVE), ATEN("unfold", MOVE),
    ATEN("unsqueeze", MOVE), ATEN("view", MOVE), ATEN("where.self", MOVE),
    ATEN("masked_fill.Scalar", MOVE | ELEMENT(2)), ATEN("where.ScalarOther", MOVE | ELEMENT(2)),
    ATEN("where.ScalarSelf", MOVE | ELEMENT(1)),
    ATEN("masked_fill.Tensor", MOVE),

    // Conversions and new tensors.
    ATEN("_to_copy", CONVERTS), ATEN("to.device", CONVERTS), ATEN("to.dtype", CONVERTS),
    ATEN("to.dtype_layout", CONVERTS), ATEN("to.prim_Device", CONVERTS), ATEN("type_as", CONVERTS),
    ATEN("eye", ANY_TYPE), ATEN("eye.m", ANY_TYPE), ATEN("ones", ANY_TYPE), ATEN("zeros", ANY_TYPE),
    ATEN("full", ANY_TYPE | ELEMENT(1) | MOVES),
    ATEN("scalar_tensor", ANY_TYPE | ELEMENT(0) | MOVES),
    ATEN("arange", NO_BYTES), ATEN("arange.start", NO_BYTES), ATEN("arange.start_step", NO_BYTES),
    ATEN("linspace", NO_F64 | NO_INTEGERS),
    SHAPED("dim", ANY_TYPE | CONVERTS), SHAPED("new_ones", ANY_TYPE | CONVERTS),
    SHAPED("new_zeros", ANY_TYPE | CONVERTS), SHAPED("numel", ANY_TYPE | CONVERTS),
    SHAPED("ones_like", ANY_TYPE | CONVERTS), SHAPED("size.int", ANY_TYPE | CONVERTS),
    SHAPED("zeros_like", ANY_TYPE | CONVERTS),
    SHAPED("copy", MOVE),
    SHAPED("fill.Scalar", MOVE | ELEMENT(1)), SHAPED("full_like", MOVE | ELEMENT(1)),
    SHAPED("new_full", MOVE | ELEMENT(2)),

    // Elementwise.
    ATEN("__and__.Tensor", ANY_TYPE), ATEN("__or__.Tensor", ANY_TYPE),
    ATEN("bitwise_and.Tensor", ANY_TYPE), ATEN("bitwise_not", ANY_TYPE),
    ATEN("bitwise_or.Tensor", ANY_TYPE), ATEN("bitwise_xor.Tensor", ANY_TYPE),
    ATEN("logical_and", ANY_TYPE), ATEN("logical_not", ANY_TYPE), ATEN("logical_or", ANY_TYPE),
    ATEN("logical_xor", ANY_TYPE), ATEN("mul.Tensor", ANY_TYPE),
    ATEN("bitwise_left_shift.Tensor", HALF | UINT), ATEN("bitwise_right_shift.Tensor", HALF | UINT),
    ATEN("neg", HALF | UINT),
    ATEN("maximum", HALF | UINT | NO_NAN), ATEN("minimum", HALF | UINT | NO_NAN),
    ATEN("add.Tensor", HALF | UINT | HAS_ALPHA), ATEN("sub.Tensor", HALF | UINT | HAS_ALPHA),
    ATEN("eq.Tensor", HALF | COMPARES), ATEN("ge.Tensor", HALF | COMPARES),
    ATEN("gt.Tensor", HALF | COMPARES), ATEN("le.Tensor", HALF | COMPARES),
    ATEN("lt.Tensor", HALF | COMPARES), ATEN("ne.Tensor", HALF | COMPARES),
    ATEN("abs", HALF), ATEN("acos", HALF), ATEN("acosh", HALF), ATEN("asin", HALF),
    ATEN("asinh", HALF), ATEN("atan", HALF), ATEN("atan2", HALF), ATEN("atanh", HALF),
    ATEN("ceil", HALF), ATEN("cos", HALF), ATEN("cosh", HALF), ATEN("div.Tensor", HALF),
    ATEN("erf", HALF), ATEN("exp", HALF), ATEN("exp2", HALF), ATEN("expm1", HALF),
    ATEN("floor", HALF), ATEN("frac", HALF), ATEN("heaviside", HALF), ATEN("isinf", HALF),
    ATEN("isnan", HALF), ATEN("log", HALF), ATEN("log10", HALF), ATEN("log1p", HALF),
    ATEN("log2", HALF), ATEN("nan_to_num", HALF), ATEN("reciprocal", HALF), ATEN("relu", HALF),
    ATEN("round", HALF), ATEN("rsqrt", HALF), ATEN("sgn", HALF), ATEN("sigmoid", HALF),
    ATEN("sign", HALF), ATEN("sin", HALF), ATEN("sinh", HALF), ATEN("sqrt", HALF),
    ATEN("square", HALF), ATEN("tan", HALF), ATEN("tanh", HALF), ATEN("trunc", HALF),
    ATEN("addcdiv", 0), ATEN("addcmul", 0), ATEN("celu", 0), ATEN("deg2rad", 0), ATEN("elu", 0),
    ATEN("glu", 0), ATEN("hardsigmoid", 0), ATEN("leaky_relu", 0), ATEN("logit", 0),
    ATEN("mish", 0), ATEN("selu", 0), ATEN("silu", 0), ATEN("softplus", 0),
    ATEN("rad2deg", NO_F64),
    ATEN("lerp.Tensor", FINITE | FINITE_RESULT),
    ATEN("clamp.Tensor", HALF | NO_NAN), ATEN("relu6", HALF | NO_NAN),
    ATEN("remainder.Tensor", HALF | FINITE),
    ATEN("div.Tensor_mode", NO_FLOATS | SMALL_INTEGERS),
    ATEN("floor_divide", NO_FLOATS | SMALL_INTEGERS),
    ATEN("fmod.Tensor", NO_FLOATS | SMALL_INTEGERS),
    ATEN("pow.Tensor_Tensor", SMALL_INTEGERS),

    // Elementwise, with scalars.
    ATEN("add.Scalar", HALF | UINT | HAS_ALPHA | ELEMENT(1)),
    ATEN("rsub.Scalar", HALF | NO_BYTES | HAS_ALPHA | ELEMENT(1)),
    ATEN("sub.Scalar", HALF | NO_BYTES | HAS_ALPHA | ELEMENT(1)),
    ATEN("__lshift__.Scalar", HALF | UINT | ELEMENT(1)),
    ATEN("__rshift__.Scalar", HALF | UINT | ELEMENT(1)),
    ATEN("bitwise_and.Scalar", HALF | UINT | ELEMENT(1)),
    ATEN("mul.Scalar", HALF | NO_BYTES | ELEMENT(1)),
    ATEN("pow.Tensor_Scalar", HALF | NO_BYTES | ELEMENT(1)),
    ATEN("div.Scalar", HALF | ELEMENT(1)),
    ATEN("pow.Scalar", ELEMENT(0)),
    ATEN("remainder.Scalar", FINITE | NO_BYTES | ELEMENT(1)),
    ATEN("div.Scalar_mode", NO_FLOATS | NO_BYTES | SMALL_INTEGERS | ELEMENT(1)),
    ATEN("floor_divide.Scalar", NO_FLOATS | NO_BYTES | SMALL_INTEGERS | ELEMENT(1)),
    ATEN("eq.Scalar", HALF | COMPARES | ELEMENT(1)),
    ATEN("ge.Scalar", HALF | COMPARES | ELEMENT(1)),
    ATEN("gt.Scalar", HALF | COMPARES | ELEMENT(1)),
    ATEN("le.Scalar", HALF | COMPARES | ELEMENT(1)),
    ATEN("lt.Scalar", HALF | COMPARES | ELEMENT(1)),
    ATEN("ne.Scalar", HALF | COMPARES | ELEMENT(1)),
    ATEN("clamp", HALF | NO_NAN | ELEMENT(1) | ELEMENT(2)),
    ATEN("clamp_max", HALF | NO_NAN | ELEMENT(1) | ELEMENT(2)),
    ATEN("clamp_min", HALF | NO_NAN | ELEMENT(1) | ELEMENT(2)),
    ATEN("hardtanh", HALF | NO_NAN | ELEMENT(1) | ELEMENT(2)),
    ATEN("threshold", NO_NAN | COMPARES | ELEMENT(1) | ELEMENT(2)),

    // Reductions and products.
    ATEN("all", ANY_TYPE), ATEN("all.dim", ANY_TYPE), ATEN("any", ANY_TYPE),
    ATEN("any.dim", ANY_TYPE),
    ATEN("amax", HALF), ATEN("amin", HALF), ATEN("max", HALF), ATEN("max_pool2d", HALF),
    ATEN("min", HALF),
    ATEN("argmax", HALF | NO_NAN), ATEN("argmin", HALF | NO_NAN), ATEN("max.dim", HALF | NO_NAN),
    ATEN("min.dim", HALF | NO_NAN),
    ATEN("count_nonzero", TAKES_BOOL | SUMS), ATEN("sum", TAKES_BOOL | SUMS),
    ATEN("sum.dim_IntList", TAKES_BOOL | SUMS),
    ATEN("linalg_vector_norm", SUMS | FINITE_RESULT), ATEN("mean", SUMS | FINITE_RESULT),
    ATEN("mean.dim", SUMS | FINITE_RESULT), ATEN("norm.ScalarOpt_dim", SUMS | FINITE_RESULT),
    ATEN("std", SUMS | FINITE_RESULT), ATEN("std.correction", SUMS | FINITE_RESULT),
    ATEN("var", SUMS | FINITE_RESULT), ATEN("var.correction", SUMS | FINITE_RESULT),
    ATEN("_log_softmax", 0), ATEN("_softmax", 0), ATEN("avg_pool2d", 0), ATEN("log_softmax.int", 0),
    ATEN("prod", 0), ATEN("prod.dim_int", 0), ATEN("softmax.int", 0), ATEN("trace", 0),
    ATEN("batch_norm", FINITE_RESULT), ATEN("layer_norm", FINITE_RESULT),
    ATEN("native_layer_norm", FINITE_RESULT), ATEN("rms_norm", FINITE_RESULT),
    ATEN("bmm", HALF | NO_INTEGERS), ATEN("dot", HALF | NO_INTEGERS),
    ATEN("matmul", HALF | NO_INTEGERS), ATEN("mm", HALF | NO_INTEGERS),
    ATEN("mv", HALF | NO_INTEGERS), ATEN("outer", HALF | NO_INTEGERS),
    ATEN("addmm", NO_INTEGERS), ATEN("baddbmm", NO_INTEGERS), ATEN("conv2d", NO_INTEGERS),
    ATEN("convolution", NO_INTEGERS), ATEN("einsum", NO_INTEGERS), ATEN("linear", NO_INTEGERS),

    // Scalars alone.
    ATEN("Bool.int", 0), ATEN("Float.Scalar", 0), ATEN("Int.float", 0), ATEN("add.int", 0),
    ATEN("div.float", 0), ATEN("eq.int", 0), ATEN("ge.int", 0), ATEN("gt.int", 0),
    ATEN("le.int", 0), ATEN("lt.int", 0), ATEN("mul.float", 0), ATEN("mul.int", 0),
    ATEN("ne.int", 0), ATEN("neg.int", 0), ATEN("sqrt.int", 0), ATEN("sub.float", 0),
    ATEN("sub.int", 0),
    // clang-format on
    {"torch.", .lowering = &torchLowering, .model = &torchModel},
};

#define BRIDGE .rule = {runTorchCast, MOVES_ELEMENTS}, .traits = TRAIT_NO_EFFECT | TRAIT_BRIDGES

const OpRow torch_cRows[] = {
    {"torch_c.from_builtin_tensor", BRIDGE},
    {"torch_c.from_f64", BRIDGE},
    {"torch_c.from_i1", BRIDGE},
    {"torch_c.from_i64", BRIDGE},
    {"torch_c.get_next_seed", .neverFolds = REASON_EFFECT},
    {"torch_c.to_builtin_tensor", BRIDGE},
    {"torch_c.to_f64", BRIDGE},
    {"torch_c.to_i1", BRIDGE},
    {"torch_c.to_i64", BRIDGE},
    {"torch_c.", .model = &torchModel},
};
