#include "passes/ops/quant/casts.h"

const OpRow quantRows[] = {
    {"quant.dcast", .rule = {runQuantCast, READS_ELEMENTS},
     .scalar = {castPerLayer, OP_FLOAT_MULTIPLY, 0}},
    {"quant.qcast", .rule = {runQuantCast, READS_ELEMENTS},
     .scalar = {castPerLayer, OP_FLOAT_DIVIDE, 0}},
    {"quant.scast", .scalar = {emitBitcast, OP_COPY, 0}, .copy = COPY_RETYPE},
    {"quant.", .traits = 0},
};
