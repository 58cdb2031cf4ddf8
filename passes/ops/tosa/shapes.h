// The shape rules of TOSA's ops. TOSA needs its shapes as constants, so every one that is known is
// folded.

#ifndef PRERUN_OPS_TOSA_SHAPES_H
#define PRERUN_OPS_TOSA_SHAPES_H

#include "passes/ops/shapes/common.h"

Inference inferTosaMul, inferTosaPool, inferTosaSlice, inferTosaPad, inferTosaDim, inferTosaConcat,
    inferTosaSliceShape, inferTosaElementwise;
ExtentEmitter emitTosaPadExtent;

#endif // PRERUN_OPS_TOSA_SHAPES_H
