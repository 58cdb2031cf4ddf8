// Most comparators are `key(a) < key(b)`. The keys are then computed as vectors, and sorted as
// integers.

#ifndef PRERUN_OPS_STABLEHLO_SORT_KEYS_H
#define PRERUN_OPS_STABLEHLO_SORT_KEYS_H

#include "passes/ops/stablehlo/elements.h"

/// Sorts each line of `count` elements that lie `stride` apart. Asks for a retry for any other
/// comparator, or keys that it does not order.
MUST_USE Status sortByKeys(Elements *elements, int64_t count, int64_t stride);

#endif // PRERUN_OPS_STABLEHLO_SORT_KEYS_H
