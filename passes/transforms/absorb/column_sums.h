// The sums that tell what rounding W + U does to each column, taken in one pass over both.

#ifndef PRERUN_ABSORB_COLUMN_SUMS_H
#define PRERUN_ABSORB_COLUMN_SUMS_H

#include "capi/core/data_type.h"
#include "passes/eval/lazy/value.h"

typedef double ColumnSums[NUM_SUMS];

/// Both values are in f32, with a column of the layer at each index of their first dimension.
/// `sums` starts zeroed. It is the same on any CPU and count of threads.
bool takeColumnSums(Engine *engine, Value *weights, Value *update, const FloatFormat *narrow,
                    ColumnSums *sums);

#endif // PRERUN_ABSORB_COLUMN_SUMS_H
