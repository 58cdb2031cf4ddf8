// Matrix products. Each float sum keeps its order, so the vectors run across sums, never along one.

#include "passes/eval/lanes.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

#if defined(__AVX512BW__)
#define VECTOR_BYTES 64
#define INTRINSIC(name, ...) (Bits) _mm512_##name(__VA_ARGS__)
typedef __m512i Integers;
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define INTRINSIC(name, ...) (Bits) _mm256_##name(__VA_ARGS__)
typedef __m256i Integers;
#elif defined(__SSE2__)
#define VECTOR_BYTES 16
#define INTRINSIC(name, ...) (Bits) _mm_##name(__VA_ARGS__)
typedef __m128i Integers;
#else
#define VECTOR_BYTES 16
#endif

#define VECTOR __attribute__((vector_size(VECTOR_BYTES)))
typedef uint32_t Bits VECTOR;
typedef int32_t Signed VECTOR;
typedef uint64_t Longs VECTOR;
typedef float Floats VECTOR;
typedef double Doubles VECTOR;

enum { STRIP_VECTORS = 2, STRIP_BYTES = STRIP_VECTORS * VECTOR_BYTES, TALLEST_BLOCK = 6 };
_Static_assert((int)STRIP_BYTES <= WIDEST_STRIP_BYTES && DOT_ROWS % TALLEST_BLOCK == 0, "");

static const uint32_t signBit = 0x80000000, exponentBits = 0x7f800000;

#define UNROLLED _Pragma("GCC unroll 8")

ALWAYS_INLINE Bits loadVector(const char *from) {
  Bits vector;
  memcpy(&vector, from, sizeof vector);
  return vector;
}

/// The sum of the products of the two i16 halves of each lane.
ALWAYS_INLINE Bits multiplyPairs(Bits a, Bits b) {
#ifdef __SSE2__
  return INTRINSIC(madd_epi16, (Integers)a, (Integers)b);
#else
  return (Bits)(((Signed)(a << 16) >> 16) * ((Signed)(b << 16) >> 16)) +
         (Bits)(((Signed)a >> 16) * ((Signed)b >> 16));
#endif
}

/// For a product that is exact, so that it does not matter whether the CPU fuses the two.
ALWAYS_INLINE Floats addExactProduct(Floats sum, Floats a, Floats b) {
#ifdef __FMA__
  return (Floats)INTRINSIC(fmadd_ps, a, b, sum);
#else
  return sum + a * b;
#endif
}

/// Neither is a NaN.
ALWAYS_INLINE Bits atLeast(Floats x, float least) {
  Floats bound = least + (Floats){0};
#ifdef __SSE2__
  return INTRINSIC(max_ps, x, bound);
#else
  Bits isAbove = (Bits)(x > bound);
  return ((Bits)x & isAbove) | ((Bits)bound & ~isAbove);
#endif
}

/// A NaN that comes from bf16 numbers has no low bits, and so stays one.
ALWAYS_INLINE Floats nearestBFloat(Floats x) {
  return (Floats)(((Bits)x + 0x7fff + ((Bits)x >> 16 & 1)) & 0xffff0000);
}

/// Adds and subtracts a number whose last place is that of the f16. It loses the sign of a zero,
/// and keeps what is too large for f16. No product of f16 numbers is too large for it.
ALWAYS_INLINE Floats alignToHalf(Floats x) {
  enum { TIMES_3_SHIFTED_12 = 13 << 23 | 1 << 22 };
  Bits binade = atLeast((Floats)((Bits)x & exponentBits), 0x1p-14F);
  Floats aligner = (Floats)(binade + TIMES_3_SHIFTED_12);
  return (x + aligner) - aligner;
}

ALWAYS_INLINE Floats nearestHalf(Floats x) {
  // What is too large for f16 is then too large for f32.
  Floats rounded = alignToHalf(x) * 0x1p112F * 0x1p-112F;
  return (Floats)((Bits)rounded | ((Bits)x & signBit));
}

/// x, rounded to even at 2^n times its last place, and multiplied by `scale`, which is 2^-n. The
/// product rounds x * scale at the last place of x, and the difference is exact.
ALWAYS_INLINE Floats roundAndScale(Floats x, float scale) { return x - x * (1 - scale); }

/// The kernels for numbers in range hold their sums multiplied by this, as roundAndScale gives
/// them.
ALWAYS_INLINE float scaleOfSums(DotKind kind) {
  return kind == DOT_BF16_IN_RANGE ? 0x1p-32F : kind == DOT_F16_IN_RANGE ? 0x1p-13F : 1;
}

ALWAYS_INLINE Bits scaled(Bits x, float scale) {
  return scale == 1 ? x : (Bits)((Floats)x * scale);
}

ALWAYS_INLINE Floats addFloatTerm(DotKind kind, Floats sum, Floats a, Floats b) {
  const Floats zero = {0};
  switch (kind) {
  case DOT_F32_FUSED:
    return addExactProduct(sum, a, b);
  case DOT_BF16:
    return nearestBFloat(sum + nearestBFloat(a * b));
  case DOT_F16:
    return nearestHalf(sum + nearestHalf(a * b));
  case DOT_BF16_IN_RANGE:
    return roundAndScale(addExactProduct(roundAndScale(a * b, 0x1p-16F), sum, zero + 0x1p16F),
                         0x1p-16F);
  case DOT_F16_IN_RANGE:
    // A sum that is subnormal is exact.
    return roundAndScale(addExactProduct(alignToHalf(a * b), sum, zero + 0x1p13F), 0x1p-13F);
  default:
    return sum + a * b;
  }
}

ALWAYS_INLINE Bits addTerm(DotKind kind, Bits sum, Bits a, Bits b) {
  switch (kind) {
  case DOT_I32:
    return sum + a * b;
  case DOT_I32_PAIRS:
    return sum + multiplyPairs(a, b);
  case DOT_I64:
    return (Bits)((Longs)sum + (Longs)a * (Longs)b);
  case DOT_F64:
    return (Bits)((Doubles)sum + (Doubles)a * (Doubles)b);
  default:
    return (Bits)addFloatTerm(kind, (Floats)sum, (Floats)a, (Floats)b);
  }
}

ALWAYS_INLINE int laneSize(DotKind kind) { return kind == DOT_I64 || kind == DOT_F64 ? 8 : 4; }

ALWAYS_INLINE Bits broadcast(DotKind kind, const char *lane) {
  return laneSize(kind) == 8 ? (Bits)(*(const U64 *)lane + (Longs){0})
                             : *(const U32 *)lane + (Bits){0};
}

/// A block is the sums that stay in registers: `height` rows of one strip.
ALWAYS_INLINE void multiplyBlock(DotKind kind, int height, const Dot *block) {
  Bits sums[TALLEST_BLOCK][STRIP_VECTORS];
  Plane sum = block->sum, start = block->start, left = block->left, right = block->right;
  UNROLLED for (int64_t row = 0; row < height; ++row) {
    UNROLLED for (int64_t i = 0; i < STRIP_VECTORS; ++i) {
      sums[row][i] =
          scaled(loadVector(start.data + row * start.row + i * VECTOR_BYTES), scaleOfSums(kind));
    }
    // The next block's rows are far apart, which the hardware does not foresee.
    __builtin_prefetch(start.data + (height + row) * start.row + STRIP_BYTES - 1);
    __builtin_prefetch(sum.data + row * sum.row + STRIP_BYTES - 1);
  }
  for (int64_t k = block->depth; k; --k, right.data += right.row, left.data += laneSize(kind)) {
    UNROLLED for (int64_t row = 0; row < height; ++row) {
      Bits factor = broadcast(kind, left.data + row * left.row);
      UNROLLED for (int64_t i = 0; i < STRIP_VECTORS; ++i) {
        sums[row][i] =
            addTerm(kind, sums[row][i], factor, loadVector(right.data + i * VECTOR_BYTES));
      }
    }
  }
  UNROLLED for (int64_t row = 0; row < height; ++row) {
    UNROLLED for (int64_t i = 0; i < STRIP_VECTORS; ++i) {
      Bits result = scaled(sums[row][i], 1 / scaleOfSums(kind));
      memcpy(sum.data + row * sum.row + i * VECTOR_BYTES, &result, sizeof result);
    }
  }
}

/// Copies a strip of right-hand factors to where it stays in the first-level cache.
static void packStrip(char *to, Plane from, int64_t depth) {
  for (int64_t k = 0; k < depth; ++k)
    memcpy(to + k * STRIP_BYTES, from.data + k * from.row, STRIP_BYTES);
}

/// The same, with two rows in the halves of each lane. An odd row out is paired with zeros.
static void packPairs(char *to, Plane from, int64_t depth) {
  for (int64_t k = 0; k < depth; k += 2)
    for (int64_t i = 0; i < STRIP_VECTORS; ++i, to += VECTOR_BYTES) {
      const char *first = from.data + k * from.row + i * VECTOR_BYTES;
      Bits pairs = loadVector(first) & 0xffff;
      if (k + 1 < depth)
        pairs |= loadVector(first + from.row) << 16;
      memcpy(to, &pairs, sizeof pairs);
    }
}

static void copyRows(Plane to, Plane from, int64_t rows, int64_t bytes) {
  for (int64_t row = 0; row < rows; ++row)
    memcpy(to.data + row * to.row, from.data + row * from.row, (size_t)bytes);
}

/// `tallest` is the height of the fastest block that the registers hold.
ALWAYS_INLINE void multiply(DotKind kind, int tallest, const Dot *dot) {
  _Alignas(VECTOR_BYTES) char packed[DOT_MOST_DEPTH * STRIP_BYTES];
  _Alignas(VECTOR_BYTES) char partial[TALLEST_BLOCK * STRIP_BYTES] = {0};
  const int64_t size = laneSize(kind), width = STRIP_BYTES / size;
  for (int64_t column = 0; column < dot->columns; column += width) {
    Dot block = {.right = planeFrom(dot->right, 0, column),
                 .depth = kind == DOT_I32_PAIRS ? (dot->depth + 1) / 2 : dot->depth};
    if (kind == DOT_I32_PAIRS || dot->rows > DOT_FEW_ROWS) {
      (kind == DOT_I32_PAIRS ? packPairs : packStrip)(packed, block.right, dot->depth);
      block.right = (Plane){packed, STRIP_BYTES, size};
    }
    int64_t bytes = minInt(width, dot->columns - column) * size;
    for (int64_t row = 0, height; row < dot->rows; row += height) {
      height = dot->rows - row >= tallest ? tallest : minInt(dot->rows - row, 2);
      block.left = planeFrom(dot->left, row, 0);
      block.start = planeFrom(dot->start, row, column);
      block.sum = planeFrom(dot->sum, row, column);
      if (bytes < STRIP_BYTES) {
        block.sum = (Plane){partial, STRIP_BYTES, size};
        copyRows(block.sum, block.start, height, bytes);
        block.start = block.sum;
      }
      if (height == tallest)
        multiplyBlock(kind, tallest, &block);
      else if (height == 2)
        multiplyBlock(kind, 2, &block);
      else
        multiplyBlock(kind, 1, &block);
      if (bytes < STRIP_BYTES)
        copyRows(planeFrom(dot->sum, row, column), block.sum, height, bytes);
    }
  }
}

#ifdef __FMA__
#define IF_FUSED(row) row
#else
#define IF_FUSED(row)
#endif

#define DOT_KERNELS(KERNEL)                                                                        \
  KERNEL(DOT_I32, 6)                                                                               \
  KERNEL(DOT_I64, 3)                                                                               \
  KERNEL(DOT_F32, 6)                                                                               \
  KERNEL(DOT_F64, 6)                                                                               \
  KERNEL(DOT_BF16, 3)                                                                              \
  KERNEL(DOT_F16, 3)                                                                               \
  KERNEL(DOT_I32_PAIRS, 6)                                                                         \
  IF_FUSED(KERNEL(DOT_F32_FUSED, 6))                                                               \
  KERNEL(DOT_BF16_IN_RANGE, 2)                                                                     \
  KERNEL(DOT_F16_IN_RANGE, 2)

#define DEFINE_DOT(kind, tallest)                                                                  \
  static void multiply##kind(const Dot *dot) { multiply(kind, tallest, dot); }
DOT_KERNELS(DEFINE_DOT)

static void extendRange(FloatRange *range, const void *lanes, int64_t count) {
  uint32_t most = range->most, belowLeast = range->belowLeast, anyBits = 0, negativeZeros = 0;
  for (int64_t i = 0; i < count; ++i) {
    uint32_t bits = ((const U32 *)lanes)[i], magnitude = bits & ~signBit;
    most = magnitude > most ? magnitude : most;
    belowLeast = magnitude - 1 < belowLeast ? magnitude - 1 : belowLeast;
    anyBits |= bits;
    negativeZeros |= bits == signBit ? ~0U : 0;
  }
  *range = (FloatRange){most, belowLeast, range->anyBits | anyBits,
                        range->hasNegativeZero || negativeZeros};
}

static bool areShort(const void *lanes, int64_t count) {
  uint32_t anyBits = 0;
  for (int64_t i = 0; i < count; ++i)
    anyBits |= ((const U32 *)lanes)[i] + 0x8000;
  return anyBits <= UINT16_MAX;
}

#define ADD_DOT(kind, tallest) kernels->dot.kernels[kind] = multiply##kind;

DEFINE_ADDER(addDotKernels) {
  DOT_KERNELS(ADD_DOT)
  kernels->dot.extendRange = extendRange;
  kernels->dot.areShort = areShort;
  kernels->dot.stripBytes = STRIP_BYTES;
}
