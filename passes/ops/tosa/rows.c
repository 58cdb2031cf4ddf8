#include "passes/ops/interpreter/control_flow.h"
#include "passes/ops/tosa/evaluation.h"
#include "passes/ops/tosa/scatter.h"
#include "passes/ops/tosa/shapes.h"

#include <math.h>

static const Contraction convolution = {
    {-1, 1}, 2, .firstChannel = 0, 1, .accumulator = "acc_type"};
/// A filter of [KH, KW, C, M] gives C * M channels.
static const Contraction depthwise = {{-1, 1}, 2, .firstChannel = 2, 2, .accumulator = "acc_type"};
/// [N, H, C] times [N, C, W] is [N, H, W].
static const Contraction matmul = {{0, 1}, -1, .lacks = {2, 1}};

static const Lowering lowering = {INFERS_SHAPES, "tosa-infer-shapes", tosaLoweredElement,
                                  .isFaulty = tosaLoweringIsFaulty,
                                  .checkResults = checkTosaResults};

/// Each pass costs about as much as a small op, so an op gets only those that it needs. The TOSA
/// ops that they make are lowered in their turn.
#define TO_NAMED "tosa-to-linalg-named,tosa-to-linalg,tosa-to-tensor"
#define CHECKS(...) .details = (&(const TosaChecks){__VA_ARGS__})
#define ON_EXTENTS(kind) .rule = {runOnExtents, READS_ELEMENTS}, .parameter = kind
#define CONVOLUTION(layout, passes, checkLowering)                                                 \
  .traits = TRAIT_INEXACT, .firstLiteral = 3, .contraction = &layout, .parameter = READS_SIGNS,    \
  .pipeline = passes,                                                                              \
  CHECKS(.onIntegers = {checkIntegerConvolution},                                                  \
         .onFloats = {checkLowering, checkFloatConvolution})

const OpRow tosaRows[] = {
    {"tosa.abs", .parameter = READS_SIGNS, CHECKS(.onIntegers = {checkAbs})},
    {"tosa.add", .traits = TRAIT_ELEMENTWISE, .arithmetic = ARITHMETIC_ADD,
     CHECKS(.onIntegers = {checkAdd})},
    {"tosa.add_shape", ON_EXTENTS(OP_ADD), .shapes.inferValues = inferTosaElementwise},
    {"tosa.apply_scale", .pipeline = "tosa-to-arith{include-apply-rescale=true}",
     .lowering = &loweringOnElements},
    {"tosa.argmax", .parameter = READS_SIGNS,
     CHECKS(.onIntegers = {checkArgmax}, .onFloats = {checkLoweredArgmax, checkArgmax})},
    {"tosa.arithmetic_right_shift", .parameter = READS_SIGNS},
    {"tosa.avg_pool2d", .traits = TRAIT_INEXACT, .firstLiteral = 1, .parameter = READS_SIGNS,
     .pipeline = TO_NAMED, CHECKS(.onIntegers = {checkAverage}),
     .shapes.inferShapes = inferTosaPool},
    {"tosa.cast", .traits = TRAIT_ELEMENTWISE, .copy = COPY_CONVERT,
     CHECKS(.isFaulty = castIsFaulty, .readsSigns = castReadsSigns, .onFloats = {checkCast})},
    {"tosa.ceil", .sensitiveOperands = 1},
    {"tosa.clamp", CHECKS(.isFaulty = clampIsFaulty, .readsSigns = takesBooleans)},
    {"tosa.concat", .parameter = ONLY_MOVES, .pipeline = "tosa-to-tensor",
     .shapes = {inferConcat, .emitResultExtent = emitConcatExtent, .isConcat = true}},
    {"tosa.concat_shape", .rule = {runConcatShape, READS_ELEMENTS},
     .shapes.inferValues = inferTosaConcat},
    {"tosa.cond_if", .rule = {runIf, MOVES_ELEMENTS},
     .flow =
         &(const Flow){.enterTo = EVERY_REGION, .exitFrom = EVERY_REGION, .choose = chooseBranch},
     .shapes.flow = &(const Flow){.enterTo = EVERY_REGION, .exitFrom = EVERY_REGION}},
    {"tosa.conv2d", CONVOLUTION(convolution, TO_NAMED, NULL)},
    {"tosa.conv3d", CONVOLUTION(convolution, TO_NAMED, NULL)},
    {"tosa.depthwise_conv2d", CONVOLUTION(depthwise, TO_NAMED, NULL)},
    {"tosa.dim", .isUnread = operandHasStaticShape, .rule = {runShapeOfDim, MOVES_ELEMENTS},
     .shapes = {inferQuery, .inferValues = inferTosaDim}},
    {"tosa.div_ceil_shape", ON_EXTENTS(OP_CEIL_DIVIDE_SIGNED),
     .shapes.inferValues = inferTosaElementwise},
    {"tosa.div_floor_shape", ON_EXTENTS(OP_FLOOR_DIVIDE_SIGNED),
     .shapes.inferValues = inferTosaElementwise},
    {"tosa.erf", .traits = TRAIT_INEXACT},
    {"tosa.exp", .traits = TRAIT_INEXACT, .function = exp},
    {"tosa.exp2_shape", ON_EXTENTS(EXTENT_EXP2), .shapes.inferValues = inferTosaElementwise},
    {"tosa.fft2d", CHECKS(.onFloats = {checkFourier})},
    {"tosa.floor", .sensitiveOperands = 1},
    {"tosa.gather", .mayTrap = alwaysMayTrap, .parameter = ONLY_MOVES},
    {"tosa.greater", .arithmetic = ARITHMETIC_COMPARE, .parameter = READS_SIGNS},
    {"tosa.greater_equal", .arithmetic = ARITHMETIC_COMPARE, .parameter = READS_SIGNS},
    {"tosa.identity", .copy = COPY_RETYPE, .parameter = ONLY_MOVES},
    {"tosa.intdiv", .mayTrap = mayDivideByZero, .parameter = READS_SIGNS},
    {"tosa.log", .function = log, .sensitiveOperands = 1},
    {"tosa.log2_ceil_shape", ON_EXTENTS(EXTENT_LOG2_CEIL),
     .shapes.inferValues = inferTosaElementwise},
    {"tosa.log2_floor_shape", ON_EXTENTS(EXTENT_LOG2_FLOOR),
     .shapes.inferValues = inferTosaElementwise},
    {"tosa.matmul", .traits = TRAIT_INEXACT, .firstLiteral = 2, .contraction = &matmul,
     .parameter = READS_SIGNS | GIVES_SIGNED, .pipeline = TO_NAMED,
     CHECKS(.onIntegers = {checkMatmul})},
    {"tosa.max_pool2d", .pipeline = TO_NAMED,
     CHECKS(.readsSigns = takesBooleans, .onFloats = {checkExtremum}),
     .shapes.inferShapes = inferTosaPool},
    {"tosa.max_shape", ON_EXTENTS(OP_MAX_SIGNED), .shapes.inferValues = inferTosaElementwise},
    {"tosa.maximum", .parameter = READS_SIGNS},
    {"tosa.min_shape", ON_EXTENTS(OP_MIN_SIGNED), .shapes.inferValues = inferTosaElementwise},
    {"tosa.minimum", .parameter = READS_SIGNS},
    {"tosa.mod_shape", ON_EXTENTS(OP_REMAINDER_SIGNED), .shapes.inferValues = inferTosaElementwise},
    {"tosa.mul", .traits = TRAIT_ELEMENTWISE, .firstLiteral = 2, .arithmetic = ARITHMETIC_MULTIPLY,
     CHECKS(.readsSigns = productReadsSigns, .onIntegers = {checkMultiply}),
     .shapes.inferShapes = inferTosaMul},
    {"tosa.mul_shape", ON_EXTENTS(OP_MULTIPLY), .shapes.inferValues = inferTosaElementwise},
    {"tosa.negate", .traits = TRAIT_ELEMENTWISE, .firstLiteral = 1, .arithmetic = ARITHMETIC_NEGATE,
     .parameter = READS_SIGNS | GIVES_SIGNED,
     CHECKS(.onIntegers = {checkLoweredNegate, checkNegate})},
    {"tosa.pad", .pads = true, .firstLiteral = 1, .parameter = ONLY_MOVES,
     .pipeline = "tosa-to-tensor", .shapes = {inferTosaPad, .emitResultExtent = emitTosaPadExtent}},
    {"tosa.pow", .arithmetic = ARITHMETIC_POWER, CHECKS(.onFloats = {checkPower})},
    {"tosa.reciprocal", .traits = TRAIT_ELEMENTWISE, .sensitiveOperands = 1},
    {"tosa.reduce_max", .parameter = READS_SIGNS, CHECKS(.onFloats = {checkExtremum})},
    {"tosa.reduce_min", .parameter = READS_SIGNS | FINDS_MINIMUM,
     CHECKS(.onFloats = {checkExtremum})},
    {"tosa.reduce_sum", .traits = TRAIT_INEXACT, .parameter = READS_SIGNS,
     CHECKS(.isFaulty = sumIsFaulty, .onIntegers = {checkSum})},
    {"tosa.rescale", .firstLiteral = 1, CHECKS(.onIntegers = {checkRescale})},
    {"tosa.reshape", .copy = COPY_RESHAPE, .rule = {runTosaReshape, MOVES_ELEMENTS},
     .shapes.inferShapes = inferReshape},
    {"tosa.resize", CHECKS(.isFaulty = resizeIsFaulty, .readsSigns = resizeReadsSigns,
                           .onIntegers = {checkLoweredResize, checkResize},
                           .onFloats = {checkLoweredResize, checkResize})},
    {"tosa.reverse", .copy = COPY_OTHER, .parameter = ONLY_MOVES},
    {"tosa.rfft2d", CHECKS(.onFloats = {checkFourier})},
    {"tosa.rsqrt", .traits = TRAIT_ELEMENTWISE, .sensitiveOperands = 1},
    {"tosa.scatter", .traits = TRAIT_WRITES_OPERAND, .mayTrap = alwaysMayTrap,
     .rule = {runTosaScatter, MOVES_ELEMENTS}},
    {"tosa.select", .arithmetic = ARITHMETIC_SELECT, .parameter = ONLY_MOVES},
    {"tosa.sigmoid", .traits = TRAIT_INEXACT, CHECKS(.onFloats = {checkSigmoid})},
    {"tosa.slice", .copy = COPY_SLICE, .rule = {runTosaSlice, MOVES_ELEMENTS},
     .shapes.inferShapes = inferTosaSlice},
    {"tosa.slice_shape", .rule = {runSliceShape, READS_ELEMENTS},
     .shapes.inferValues = inferTosaSliceShape},
    {"tosa.sub", .traits = TRAIT_ELEMENTWISE, .arithmetic = ARITHMETIC_SUBTRACT,
     CHECKS(.onIntegers = {checkSubtract})},
    {"tosa.sub_shape", ON_EXTENTS(OP_SUBTRACT), .shapes.inferValues = inferTosaElementwise},
    {"tosa.table", .mayTrap = alwaysMayTrap, .parameter = READS_SIGNS,
     CHECKS(.onIntegers = {checkTable})},
    {"tosa.tanh", .traits = TRAIT_INEXACT},
    {"tosa.tile", .copy = COPY_TILE, .parameter = ONLY_MOVES, CHECKS(.isFaulty = tileIsFaulty)},
    {"tosa.transpose", .copy = COPY_PERMUTE, .permutation = "perms", .parameter = ONLY_MOVES,
     .pipeline = "tosa-to-linalg-named"},
    {"tosa.transpose_conv2d", CONVOLUTION(convolution, "tosa-optional-decompositions," TO_NAMED,
                                          checkTransposedConvolution)},
    {"tosa.while_loop", .rule = {runWhile, MOVES_ELEMENTS},
     .shapes.flow = &(
         const Flow){.enterTo = EVERY_REGION, .loopFrom = SECOND_REGION, .runsFirstRegion = true}},
    {"tosa.", .traits = TRAIT_FRONT_END | TRAIT_PLAIN_REGIONS, .lowering = &lowering,
     .pipeline = "tosa-to-linalg,tosa-to-tensor", CHECKS(.isFaulty = NULL), .work = tosaWork},
};
