#include "passes/ops/complex/functions.h"

static const Lowering lowering = {ON_ELEMENTS, .checkElements = checkComplexFunction};

const OpRow complexRows[] = {
    {"complex.abs", .parameter = COMPLEX_ABS},
    {"complex.atan2", .parameter = COMPLEX_ATAN2},
    {"complex.bitcast", .scalar = {emitBitcast, OP_COPY, 0}},
    {"complex.cos", .parameter = COMPLEX_COS},
    {"complex.create", .scalar = {emitPairOrPart, OP_PAIR, 0}},
    {"complex.div", .parameter = COMPLEX_DIV},
    {"complex.exp", .parameter = COMPLEX_EXP},
    {"complex.expm1", .parameter = COMPLEX_EXPM1},
    {"complex.im", .scalar = {emitPairOrPart, OP_SECOND, 0}},
    {"complex.log", .parameter = COMPLEX_LOG},
    {"complex.log1p", .parameter = COMPLEX_LOG1P},
    {"complex.mul", .parameter = COMPLEX_MUL},
    {"complex.pow", .parameter = COMPLEX_POW},
    {"complex.powi", .parameter = COMPLEX_POWI},
    {"complex.re", .scalar = {emitPairOrPart, OP_FIRST, 0}},
    {"complex.rsqrt", .parameter = COMPLEX_RSQRT},
    {"complex.sign", .parameter = COMPLEX_SIGN},
    {"complex.sin", .parameter = COMPLEX_SIN},
    {"complex.sqrt", .parameter = COMPLEX_SQRT},
    {"complex.tan", .parameter = COMPLEX_TAN},
    {"complex.tanh", .parameter = COMPLEX_TANH},
    {"complex.", .lowering = &lowering, .pipeline = "convert-complex-to-standard"},
};
