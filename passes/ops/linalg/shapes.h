// The shape rules of linalg's ops, whose operands all bound each other.

#ifndef PRERUN_OPS_LINALG_SHAPES_H
#define PRERUN_OPS_LINALG_SHAPES_H

#include "passes/ops/shapes/common.h"

Inference inferPack, inferUnpack;

#endif // PRERUN_OPS_LINALG_SHAPES_H
