// Drafts an expression anew, with all its copies on the stored tensors.

#ifndef PRERUN_REORDER_REBUILD_H
#define PRERUN_REORDER_REBUILD_H

#include "passes/transforms/reorder/expression.h"

/// Returns a value with the type and bits of the root's result. The new copies, which should not
/// stay on the per-call path, are added to the stb_ds array `*copies`.
MlirValue draftExpression(Draft *draft, Rewriter *rewriter, const WeightExpression *expression,
                          MlirValue **copies);

#endif // PRERUN_REORDER_REBUILD_H
