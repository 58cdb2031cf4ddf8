// The shape rules of the tensor dialect's ops.

#ifndef PRERUN_OPS_TENSOR_SHAPES_H
#define PRERUN_OPS_TENSOR_SHAPES_H

#include "passes/ops/shapes/common.h"

Inference inferCast, inferExtractSlice, inferInsertSlice, inferPad, inferCollapse, inferExpand,
    inferGather, inferScatter, inferDim, inferInsert, inferSlicedValues;
ExtentEmitter emitCollapsedExtent, emitPadExtent;

#endif // PRERUN_OPS_TENSOR_SHAPES_H
