// The vector loops of matrix products.

#ifndef PRERUN_EVAL_DOT_KERNELS_H
#define PRERUN_EVAL_DOT_KERNELS_H

#include "passes/eval/matrix.h"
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
  /// A product is (ac - bd, ad + bc).
  DOT_COMPLEX_F32,
  DOT_COMPLEX_F64,

  // These are faster, and give the same bits under a condition. A CPU may lack their kernels.
  /// Every factor fits an i16, and `left` holds them as such.
  DOT_I32_PAIRS,
  /// Both factors are i8, and are held as such.
  DOT_I32_QUADS,
  /// Every product is exact.
  DOT_F32_FUSED,
  /// Likewise. Every factor is a normal bf16 or 0, and `left` holds them as pairBFloats leaves
  /// them. The depth is even. No product or start is below DOT_LEAST_IN_RANGE, except 0.
  DOT_F32_PAIRS,
  /// No sum starts as -0 or overflows. No factor, product or sum is above DOT_MOST_IN_RANGE. No
  /// factor, product or start is below DOT_LEAST_IN_RANGE, except 0.
  DOT_BF16_IN_RANGE,
  DOT_F16_IN_RANGE,

  NUM_DOT_KINDS
} DotKind;

#define DOT_LEAST_IN_RANGE 0x1p-80
#define DOT_MOST_IN_RANGE 0x1p64

/// How many terms of a sum one step of the kernel takes.
static inline int termsPerStep(DotKind kind) {
  return kind == DOT_I32_QUADS ? 4 : kind == DOT_I32_PAIRS || kind == DOT_F32_PAIRS ? 2 : 1;
}

enum {
  /// A DotKernel is fastest on a multiple of this many rows.
  DOT_ROWS = 12,
  /// Up to this many rows, it reads the right-hand factors where they lie.
  DOT_FEW_ROWS = 5,
  DOT_MOST_DEPTH = 1024,
  DOT_MOST_KEPT_DEPTH = 128,
  WIDEST_VECTOR_BYTES = 64,
  /// The bytes from row to row of a band. An odd count of lines spreads them over the cache.
  DOT_BAND_PITCH = DOT_MOST_DEPTH + WIDEST_VECTOR_BYTES
};

/// Rows of memory that will soon be read. A DotKernel fetches them while it computes.
typedef struct {
  const char *data;
  int64_t rows, rowBytes, rowStride;
  /// How far it has come in the first row, and how much it takes for each vector of sums.
  int64_t fetched, pace;
} Prefetch;

/// sum[i][j] is start[i][j], plus left[i][k] * right[k][j] for each k in turn. `start` may be
/// `sum`. The rows of the planes are dense.
typedef struct {
  Plane sum, start;
  /// The vectors run along each run of its columns.
  Matrix right;
  /// A step reads a whole lane of the sum's size, at left + rowOffsets[i] + stepOffsets[step].
  const char *left;
  const int64_t *rowOffsets, *stepOffsets;
  int64_t rows;
  /// Whether `left` is unlikely to be in the cache.
  bool isLeftCold;
  /// Whether its rows are dense, and DOT_BAND_PITCH apart. Addresses then need no index, which
  /// leaves more of each cycle to the arithmetic.
  bool isLeftABand;
  Prefetch *prefetch;
  /// If not null, aligned room for `right` in the form that the kernel reads: twice its bytes, with
  /// the columns rounded up to two vectors. With `isPacked`, a call of this kernel has left it
  /// there. Only for a depth of at most DOT_MOST_KEPT_DEPTH, and not for DOT_I32_QUADS.
  void *packed;
  bool isPacked;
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

typedef struct {
  DotKernel *kernels[NUM_DOT_KINDS];
  /// By the size class of an element.
  MatrixCopyKernel *copy[5];
  FloatRange (*rangeOfLanes)(Plane lanes, int64_t rows, int64_t columns);
  /// Whether each i32 fits an i16.
  bool (*areShort)(Plane lanes, int64_t rows, int64_t columns);
  /// Puts each two f32 lanes that hold bf16 numbers into one, with the first in its upper half.
  void (*pairBFloats)(void *restrict pairs, const void *lanes, int64_t numPairs);
  int64_t vectorBytes;
} DotKernels;

#endif // PRERUN_EVAL_DOT_KERNELS_H
