#include "passes/ops/table.h"

const OpRow arithRows[] = {
    {"arith.addf", .arithmetic = ARITHMETIC_ADD},
    {"arith.cmpf", .arithmetic = ARITHMETIC_COMPARE},
    {"arith.divf", .arithmetic = ARITHMETIC_DIVIDE, .sensitiveOperands = 2},
    {"arith.extf", .arithmetic = ARITHMETIC_CONVERT},
    {"arith.floordivsi", .mayTrap = mayDivideByZero},
    {"arith.mulf", .arithmetic = ARITHMETIC_MULTIPLY},
    {"arith.negf", .arithmetic = ARITHMETIC_NEGATE},
    {"arith.remf", .sensitiveOperands = 3},
    {"arith.remsi", .mayTrap = mayDivideByZero},
    {"arith.remui", .mayTrap = mayDivideByZero},
    {"arith.select", .arithmetic = ARITHMETIC_SELECT},
    {"arith.sitofp", .arithmetic = ARITHMETIC_CONVERT},
    {"arith.subf", .arithmetic = ARITHMETIC_SUBTRACT},
    {"arith.truncf", .arithmetic = ARITHMETIC_CONVERT},
    {"arith.", .traits = TRAIT_ELEMENTWISE},
};
