// The vector loops that only reductions use.

#ifndef PRERUN_EVAL_REDUCTION_KERNELS_H
#define PRERUN_EVAL_REDUCTION_KERNELS_H

#include <stdbool.h>
#include <stdint.h>

/// How the bits of floats of any width are read for a minimum or maximum. They become signed
/// integers, of which the greatest is the one sought.
typedef struct {
  /// What is kept of each element: all, or the magnitude.
  uint64_t mask;
  /// All ones to reverse the order.
  uint64_t flip;
  /// Added last. It wraps the NaNs of one sign round to those of the other.
  uint64_t bias;
} FloatOrder;

/// `steps` elements for each of `count` running values. One of the two axes is dense, and the other
/// has `stride` bytes.
typedef struct {
  const char *data;
  int64_t count, steps, stride;
  /// Only for a float minimum or maximum.
  FloatOrder order;
} FoldInput;

/// Combines the elements into the dense `running`, one step after another.
typedef void FoldKernel(void *restrict running, const FoldInput *input);

/// Adds `count` lanes to `*running` in order, and writes each sum to `sums`.
typedef void ScanKernel(void *restrict sums, void *restrict running, const void *row,
                        int64_t count);

/// The position of the first lane of `row` that has `bits` under `mask`, or of the last. There is
/// one.
typedef int64_t FindKernel(const void *row, int64_t count, uint64_t bits, uint64_t mask,
                           bool isLast);

typedef struct {
  /// By size class, up to 8 bytes.
  FindKernel *find[4];
  /// For f16 numbers, and for bf16, that are held in f32 lanes. Each step rounds to 16 bits.
  FoldKernel *roundingSum[2], *roundingProduct[2];
  /// For integers and for floats, by size class.
  ScanKernel *runningSum[2][4];
} ReductionKernels;

#endif // PRERUN_EVAL_REDUCTION_KERNELS_H
