// Whether merging a layer's adapters would move its answer by rounding only.

#ifndef PRERUN_ABSORB_MERGE_ACCURACY_H
#define PRERUN_ABSORB_MERGE_ACCURACY_H

#include "passes/plan/trial.h"
#include "passes/transforms/absorb/adapter.h"

/// The type in which the updates are added to the weights.
MlirType mergeTypeOf(const AdaptedLayer *layer);

/// The trial watches the sources of all the layer's matrices.
Reason checkMergeAccuracy(Trial *trial, const AdaptedLayer *layer);

#endif // PRERUN_ABSORB_MERGE_ACCURACY_H
