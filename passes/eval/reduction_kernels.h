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
  /// For f16 numbers, and for bf16, that are held in f32 lanes. Each step rounds to 16 bits.
  FoldKernel *roundingSum[2], *roundingProduct[2];
} ReductionKernels;

#endif // PRERUN_EVAL_REDUCTION_KERNELS_H
