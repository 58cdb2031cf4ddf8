#include "passes/ops/shapes/common.h"
#include "passes/ops/table.h"

const OpRow shapeRows[] = {
    {"shape.get_extent", .shapes.inferValues = inferExtract},
    {"shape.shape_of", .shapes.inferValues = inferExtents},
    {"shape.", .traits = 0},
};
