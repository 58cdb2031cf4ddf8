// The vector loops of matrix products.

#ifndef PRERUN_EVAL_DOT_KERNELS_H
#define PRERUN_EVAL_DOT_KERNELS_H

#include "passes/eval/plane.h"

/// sum[i][j] is start[i][j], plus left[i][k] * right[k][j] for each k in turn. `start` is laid out
/// as `sum`, and may be it. Their rows are dense, as are those of `right`.
typedef void DotKernel(Plane sum, const char *start, Plane left, Plane right, int64_t rows,
                       int64_t columns, int64_t depth);

/// A DotKernel is fastest on a multiple of this many rows.
enum { DOT_ROWS = 6 };

typedef struct {
  /// By whether the lanes are floats, then by whether they have 8 bytes or 4. May be null.
  DotKernel *kernels[2][2];
  /// The width of the sums that a DotKernel keeps in registers.
  int64_t stripBytes;
} DotKernels;

#endif // PRERUN_EVAL_DOT_KERNELS_H
