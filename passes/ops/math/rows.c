#include "passes/ops/table.h"

#include <math.h>

const OpRow mathRows[] = {
    {"math.acos", .sensitiveOperands = 1},
    {"math.acosh", .sensitiveOperands = 1},
    {"math.asin", .sensitiveOperands = 1},
    {"math.atan2", .sensitiveOperands = 3},
    {"math.atanh", .sensitiveOperands = 1},
    {"math.ceil", .sensitiveOperands = 1},
    {"math.copysign", .sensitiveOperands = 2},
    {"math.erf", .traits = TRAIT_INEXACT},
    {"math.exp", .traits = TRAIT_INEXACT, .function = exp},
    {"math.exp2", .traits = TRAIT_INEXACT},
    {"math.expm1", .function = expm1},
    {"math.floor", .sensitiveOperands = 1},
    {"math.ipowi", .mayTrap = mayDivideByZero},
    {"math.log", .function = log, .sensitiveOperands = 1},
    {"math.log10", .sensitiveOperands = 1},
    {"math.log1p", .function = log1p, .sensitiveOperands = 1},
    {"math.log2", .sensitiveOperands = 1},
    {"math.powf", .arithmetic = ARITHMETIC_POWER},
    {"math.round", .sensitiveOperands = 1},
    {"math.roundeven", .sensitiveOperands = 1},
    {"math.rsqrt", .sensitiveOperands = 1},
    {"math.sqrt", .sensitiveOperands = 1},
    {"math.tanh", .traits = TRAIT_INEXACT},
    {"math.trunc", .sensitiveOperands = 1},
    {"math.", .traits = TRAIT_ELEMENTWISE | TRAIT_COSTLY},
};
