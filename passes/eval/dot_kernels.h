// The vector loops of matrix products.

#ifndef PRERUN_EVAL_DOT_KERNELS_H
#define PRERUN_EVAL_DOT_KERNELS_H

#include "passes/eval/plane.h"

#include <stdbool.h>

/// How a product is rounded and added to its sum.
typedef enum {
  // These hold for any factors, and are what an OP_DOT names.
  DOT_I32,
  DOT_I64,
  DOT_F32,
  DOT_F64,
  /// The lanes are f32, and hold numbers of the narrow type. Each product and each sum is rounded
  /// to that type.
  DOT_BF16,
  DOT_F16,

  // These are faster, and give the same bits under a condition.
  /// Every factor fits an i16, and `left` holds them as such.
  DOT_I32_PAIRS,
  /// Every product is exact. Null where the CPU has no FMA.
  DOT_F32_FUSED,
  /// No sum starts as -0 or overflows. No product or start is below DOT_LEAST_IN_RANGE, except 0.
  DOT_BF16_IN_RANGE,
  DOT_F16_IN_RANGE,

  NUM_DOT_KINDS
} DotKind;

#define DOT_LEAST_IN_RANGE 0x1p-80

enum {
  /// A DotKernel is fastest on a multiple of this many rows.
  DOT_ROWS = 12,
  /// Up to this many rows, it reads each right-hand factor once, where it lies.
  DOT_FEW_ROWS = 6,
  /// With more rows, and for DOT_I32_PAIRS, the depth is at most this.
  DOT_MOST_DEPTH = 256,
  WIDEST_STRIP_BYTES = 128
};

/// sum[i][j] is start[i][j], plus left[i][k] * right[k][j] for each k in turn. `start` may be
/// `sum`. All rows are dense. Those of `right` are read in whole strips, and those of `left` in
/// whole lanes of the sum's size.
typedef struct {
  Plane sum, start, left, right;
  int64_t rows, columns, depth;
} Dot;

typedef void DotKernel(const Dot *dot);

/// What some f32 numbers have in common, as bits.
typedef struct {
  /// The largest magnitude, and one less than the smallest that is not 0.
  uint32_t most, belowLeast;
  /// Set where any number has that bit.
  uint32_t anyBits;
  bool hasNegativeZero;
} FloatRange;

#define EMPTY_FLOAT_RANGE ((FloatRange){.belowLeast = UINT32_MAX})

typedef struct {
  DotKernel *kernels[NUM_DOT_KINDS];
  /// Widens `range` to cover these lanes.
  void (*extendRange)(FloatRange *range, const void *lanes, int64_t count);
  /// Whether each i32 fits an i16.
  bool (*areShort)(const void *lanes, int64_t count);
  /// The width of the sums that a DotKernel keeps in registers.
  int64_t stripBytes;
} DotKernels;

#endif // PRERUN_EVAL_DOT_KERNELS_H
