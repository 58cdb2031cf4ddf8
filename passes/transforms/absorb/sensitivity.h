// Finds the floats whose last bit matters: those that reach an op with a jump, such as a floor, or
// with an edge to its domain, such as a square root.

#ifndef PRERUN_ABSORB_SENSITIVITY_H
#define PRERUN_ABSORB_SENSITIVITY_H

#include "passes/plan/rewrite/scalars.h"

/// An stb_ds map, which the caller frees. It takes time linear in the ops.
ValueSet *findSensitiveValues(Rewriter *rewriter);

#endif // PRERUN_ABSORB_SENSITIVITY_H
