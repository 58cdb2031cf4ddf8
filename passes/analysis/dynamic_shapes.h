// Whether there is any shape left to refine.

#ifndef PRERUN_ANALYSIS_DYNAMIC_SHAPES_H
#define PRERUN_ANALYSIS_DYNAMIC_SHAPES_H

#include "capi/core/ir.h"

/// Whether anything in `op` is a dynamic tensor or computes a shape.
bool hasDynamicShape(MlirOperation op);

#endif // PRERUN_ANALYSIS_DYNAMIC_SHAPES_H
