// The parts of shape rules that several dialects share.

#ifndef PRERUN_OPS_SHAPES_COMMON_H
#define PRERUN_OPS_SHAPES_COMMON_H

#include "passes/ops/shapes/rules.h"

/// For shapes. The first three are the defaults that MLIR's traits and interfaces choose from.
Inference inferSameShape, inferFromDestination, inferByInterface, inferSelect, inferQuery,
    inferFromSizes, inferAllocation, inferConcat, inferReshape, inferStructured,
    inferTypesByDescriptor;

/// For values.
Inference inferConstant, inferByFolder, inferSelectValue, inferAssert, inferRank, inferExtents,
    inferAllJoined, inferSameElements, inferExtract, inferValuesByDescriptor;

ExtentEmitter emitConcatExtent;

/// These two give false after a contradiction.
bool inferBroadcast(Site *site, int numOperands);
bool divideAmong(Site *site, int64_t total, int64_t *extents, int count);

int concatAxis(MlirOperation op);
void inferExtent(Site *site, int64_t dimension);
void setIntegers(Site *site, const Integers *integers);
void setSlice(Site *site, int64_t start, int64_t count, int64_t stride);
int64_t soleIndex(const Site *site, int numOthers);

#endif // PRERUN_OPS_SHAPES_COMMON_H
