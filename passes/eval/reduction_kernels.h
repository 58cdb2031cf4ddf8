// The vector loops that only reductions use.

#ifndef PRERUN_EVAL_REDUCTION_KERNELS_H
#define PRERUN_EVAL_REDUCTION_KERNELS_H

#include <stdbool.h>
#include <stdint.h>

/// Combines `steps` rows of `count` lanes into `running`, one after another.
typedef void FoldKernel(void *restrict running, const void *rows, int64_t count, int64_t steps);

/// The position of the first lane of `row` that has `bits` under `mask`, or of the last. There is
/// one.
typedef int64_t FindKernel(const void *row, int64_t count, uint64_t bits, uint64_t mask,
                           bool isLast);

typedef struct {
  /// By size class, up to 8 bytes.
  FindKernel *find[4];
  /// On f32 lanes, rounding each step to 16 bits. By whether it multiplies rather than adds, and
  /// then by whether it rounds to bf16 rather than f16. Null if the instruction set lacks the
  /// rounding.
  FoldKernel *roundingFold[2][2];
} ReductionKernels;

#endif // PRERUN_EVAL_REDUCTION_KERNELS_H
