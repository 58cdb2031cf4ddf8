#include "passes/ops/quant/casts.h"
#include "passes/ops/shapes/common.h"

const OpRow quantRows[] = {
    {"quant.dcast", .rule = {runQuantCast, READS_ELEMENTS},
     .scalar = {castPerLayer, OP_FLOAT_MULTIPLY, 0}, .shapes.inferShapes = inferSameShape},
    {"quant.qcast", .rule = {runQuantCast, READS_ELEMENTS},
     .scalar = {castPerLayer, OP_FLOAT_DIVIDE, 0}, .shapes.inferShapes = inferSameShape},
    {"quant.scast", .scalar = {emitBitcast, OP_COPY, 0}, .copy = COPY_RETYPE,
     .shapes.inferShapes = inferSameShape},
    {"quant.", .traits = 0},
};
