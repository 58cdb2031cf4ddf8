#include "passes/ops/table.h"

#include <math.h>

static const Contraction convolution = {
    {-1, 1}, 2, .firstChannel = 0, 1, .accumulator = "acc_type"};
/// A filter of [KH, KW, C, M] gives C * M channels.
static const Contraction depthwise = {{-1, 1}, 2, .firstChannel = 2, 2, .accumulator = "acc_type"};
/// [N, H, C] times [N, C, W] is [N, H, W].
static const Contraction matmul = {{0, 1}, -1, .lacks = {2, 1}};

const OpRow tosaRows[] = {
    {"tosa.add", .traits = TRAIT_ELEMENTWISE, .arithmetic = ARITHMETIC_ADD},
    {"tosa.avg_pool2d", .traits = TRAIT_INEXACT, .firstLiteral = 1},
    {"tosa.cast", .traits = TRAIT_ELEMENTWISE, .copy = COPY_CONVERT},
    {"tosa.ceil", .sensitiveOperands = 1},
    {"tosa.conv2d", .traits = TRAIT_INEXACT, .firstLiteral = 3, .contraction = &convolution},
    {"tosa.conv3d", .traits = TRAIT_INEXACT, .firstLiteral = 3, .contraction = &convolution},
    {"tosa.depthwise_conv2d", .traits = TRAIT_INEXACT, .firstLiteral = 3,
     .contraction = &depthwise},
    {"tosa.dim", .isUnread = operandHasStaticShape},
    {"tosa.erf", .traits = TRAIT_INEXACT},
    {"tosa.exp", .traits = TRAIT_INEXACT, .function = exp},
    {"tosa.floor", .sensitiveOperands = 1},
    {"tosa.gather", .mayTrap = alwaysMayTrap},
    {"tosa.greater", .arithmetic = ARITHMETIC_COMPARE},
    {"tosa.greater_equal", .arithmetic = ARITHMETIC_COMPARE},
    {"tosa.identity", .copy = COPY_RETYPE},
    {"tosa.intdiv", .mayTrap = mayDivideByZero},
    {"tosa.log", .function = log, .sensitiveOperands = 1},
    {"tosa.matmul", .traits = TRAIT_INEXACT, .firstLiteral = 2, .contraction = &matmul},
    {"tosa.mul", .traits = TRAIT_ELEMENTWISE, .firstLiteral = 2, .arithmetic = ARITHMETIC_MULTIPLY},
    {"tosa.negate", .traits = TRAIT_ELEMENTWISE, .firstLiteral = 1,
     .arithmetic = ARITHMETIC_NEGATE},
    {"tosa.pad", .firstLiteral = 1},
    {"tosa.pow", .arithmetic = ARITHMETIC_POWER},
    {"tosa.reciprocal", .traits = TRAIT_ELEMENTWISE, .sensitiveOperands = 1},
    {"tosa.reduce_sum", .traits = TRAIT_INEXACT},
    {"tosa.rescale", .firstLiteral = 1},
    {"tosa.reshape", .copy = COPY_RESHAPE},
    {"tosa.reverse", .copy = COPY_OTHER},
    {"tosa.rsqrt", .traits = TRAIT_ELEMENTWISE, .sensitiveOperands = 1},
    {"tosa.scatter", .traits = TRAIT_WRITES_OPERAND, .mayTrap = alwaysMayTrap},
    {"tosa.select", .arithmetic = ARITHMETIC_SELECT},
    {"tosa.sigmoid", .traits = TRAIT_INEXACT},
    {"tosa.slice", .copy = COPY_SLICE},
    {"tosa.sub", .traits = TRAIT_ELEMENTWISE, .arithmetic = ARITHMETIC_SUBTRACT},
    {"tosa.table", .mayTrap = alwaysMayTrap},
    {"tosa.tanh", .traits = TRAIT_INEXACT},
    {"tosa.tile", .copy = COPY_TILE},
    {"tosa.transpose", .copy = COPY_PERMUTE, .permutation = "perms"},
    {"tosa.transpose_conv2d", .traits = TRAIT_INEXACT, .firstLiteral = 3,
     .contraction = &convolution},
    {"tosa.", .traits = TRAIT_FRONT_END | TRAIT_PLAIN_REGIONS},
};
