#include "passes/ops/table.h"

const OpRow quantRows[] = {
    {"quant.scast", .copy = COPY_RETYPE},
    {"quant.", .traits = 0},
};
