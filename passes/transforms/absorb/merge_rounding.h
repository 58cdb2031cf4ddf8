// Whether a layer's merged weights may be rounded to half precision.

#ifndef PRERUN_ABSORB_MERGE_ROUNDING_H
#define PRERUN_ABSORB_MERGE_ROUNDING_H

#include "passes/plan/trial.h"
#include "passes/transforms/absorb/adapter.h"

/// For a layer with a `narrow` type. The trial watches the sources of all its matrices.
Reason checkMergeRounding(Trial *trial, const AdaptedLayer *layer);

#endif // PRERUN_ABSORB_MERGE_ROUNDING_H
