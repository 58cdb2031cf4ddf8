// The lists of dimensions in StableHLO's own attributes.

#ifndef PRERUN_OPS_STABLEHLO_DIMENSIONS_H
#define PRERUN_OPS_STABLEHLO_DIMENSIONS_H

#include "prerun-c/Support.h"

/// A list of dimensions, which are distinct.
typedef struct {
  int count, items[PRERUN_MAX_RANK];
  unsigned mask;
} Dimensions;

/// Reads `name = [1, 2]` or `name = 1` from the text of an attribute such as #stablehlo.scatter,
/// which has no other accessor in generic form. A list that is left out is empty.
bool readDimensions(const char *text, const char *name, int rank, Dimensions *list);

#endif // PRERUN_OPS_STABLEHLO_DIMENSIONS_H
