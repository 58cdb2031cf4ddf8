// Matrix products. Each float sum keeps its order, so the vectors run across sums, never along one.
// A strip is the columns that fill STRIP_VECTORS vectors. A block is some rows of a strip, whose
// sums stay in registers.

#include "passes/eval/kernels/dot_terms.h"

enum { STRIP_VECTORS = 2, STRIP_BYTES = STRIP_VECTORS * VECTOR_BYTES, TALLEST_BLOCK = 6 };
_Static_assert(VECTOR_BYTES <= WIDEST_VECTOR_BYTES && DOT_ROWS % TALLEST_BLOCK == 0, "");

/// A packed strip stays in the first-level cache.
enum { PACKED_VECTORS = 256 * STRIP_VECTORS };

/// Some steps of one strip.
typedef struct {
  Plane right;
  const char *left;
  const int64_t *stepOffsets;
  int64_t steps;
  /// For DOT_I32_QUADS, what its steps add too much.
  Bits *excess;
} Strip;

/// Where part of a vector moves as fast as a whole one, a block may be of any width.
enum { MOVES_PARTS = VECTOR_BYTES == 64 };

/// How many of a strip's `bytes` are in its vector `i`.
ALWAYS_INLINE int64_t bytesInVector(int64_t bytes, int64_t i) {
  return minInt(maxInt(bytes - i * VECTOR_BYTES, 0), VECTOR_BYTES);
}

ALWAYS_INLINE void addStep(DotKind kind, int height, int width, Phase phase,
                           Sums sums[][STRIP_VECTORS], const char *const *rows, int64_t offset,
                           const char *right, int64_t bytes) {
  Bits factors[STRIP_VECTORS], companions[STRIP_VECTORS];
  UNROLLED for (int64_t i = 0; i < width; ++i) {
    factors[i] = height <= 2 && MOVES_PARTS
                     ? loadPart(right + i * VECTOR_BYTES, bytesInVector(bytes, i))
                     : loadVector(right + i * VECTOR_BYTES);
    companions[i] =
        hasCompanion(kind) ? loadVector(right + STRIP_BYTES + i * VECTOR_BYTES) : factors[i];
  }
  UNROLLED for (int row = 0; row < height; ++row) {
    UNROLLED for (int i = 0; i < width; ++i) {
      sums[row][i] =
          addTerm(kind, phase, sums[row][i], rows[row] + offset, factors[i], companions[i]);
    }
  }
}

/// `width` counts vectors. Only the first `bytes` of each row of sums are read and written.
ALWAYS_INLINE void multiplyBlock(DotKind kind, int height, int width, const Strip *strip,
                                 const int64_t *rowOffsets, Plane start, Plane sum, int64_t bytes) {
  Sums sums[TALLEST_BLOCK][STRIP_VECTORS];
  const char *rows[TALLEST_BLOCK];
  UNROLLED for (int64_t row = 0; row < height; ++row) {
    rows[row] = strip->left + rowOffsets[row];
    // The compiler would otherwise add the two offsets anew at each step.
    __asm__("" : "+r"(rows[row]));
    UNROLLED for (int64_t i = 0; i < width; ++i) {
      Bits bits =
          loadPart(start.data + row * start.row + i * VECTOR_BYTES, bytesInVector(bytes, i));
      sums[row][i] = sumsOfBits(kind, kind == DOT_I32_QUADS ? bits - strip->excess[i] : bits);
      // The next block's rows are far apart, which the hardware does not foresee.
      __builtin_prefetch(sum.data + (height + row) * sum.row + i * VECTOR_BYTES);
    }
  }
  Plane right = strip->right;
  const int64_t *offset = strip->stepOffsets, *end = offset + strip->steps;
  while (kind == DOT_BF16_IN_RANGE && end - offset >= BF16_ROUND) {
    UNROLLED for (int i = 0; i < BF16_ROUND; ++i, right.data += right.row) {
      addStep(kind, height, width, (Phase){i == 0, BF16_ROUND - 1 - i}, sums, rows, *offset++,
              right.data, bytes);
    }
  }
  for (; offset < end; right.data += right.row)
    addStep(kind, height, width, (Phase){true, 0}, sums, rows, *offset++, right.data, bytes);
  UNROLLED for (int64_t row = 0; row < height; ++row) {
    UNROLLED for (int64_t i = 0; i < width; ++i) {
      storePart(sum.data + row * sum.row + i * VECTOR_BYTES, bitsOfSums(kind, sums[row][i]),
                bytesInVector(bytes, i));
    }
  }
}

/// The lanes of one step, from up to termsPerStep rows. Those past the `depth` are zeros.
ALWAYS_INLINE Bits packLanes(DotKind kind, const char *from, int64_t stride, int64_t depth,
                             int64_t bytes) {
#ifdef __AVX512BW__
  if (kind == DOT_I32_QUADS) {
    Bits quads = {0};
    UNROLLED for (int64_t k = 0; k < 4; ++k) {
      __mmask16 mask = k < depth ? (__mmask16)_bzhi_u32(~0U, (unsigned)bytes / 4) : 0;
      quads |= (Bits)_mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8(mask, from + k * stride)) << 8 * k;
    }
    return quads;
  }
#endif
  Bits first = loadPart(from, bytes);
  if (termsPerStep(kind) == 1)
    return first;
  Bits second = depth > 1 ? loadPart(from + stride, bytes) : (Bits){0};
  return kind == DOT_F32_PAIRS ? first | second >> 16 : (first & 0xffff) | second << 16;
}

/// Moves the strip's right-hand factors to `packed`, in the form that its steps take. `bytes` is
/// the width of its sums.
ALWAYS_INLINE void packStrip(DotKind kind, Strip *strip, int64_t depth, int64_t bytes,
                             Bits *packed) {
  const int64_t terms = termsPerStep(kind), vectors = STRIP_VECTORS << hasCompanion(kind);
  const Plane from = strip->right;
  const int64_t steps = strip->steps;
  Sums excess[STRIP_VECTORS] = {0};
  for (int64_t step = 0; step < steps; ++step) {
    UNROLLED for (int64_t i = 0; i < STRIP_VECTORS; ++i) {
      Bits lanes =
          packLanes(kind, planeFrom(from, step * terms, i * VECTOR_BYTES / laneSize(kind)).data,
                    from.row, depth - step * terms, bytesInVector(bytes, i));
      if (kind == DOT_BF16_IN_RANGE && step < steps - steps % BF16_ROUND)
        lanes = (Bits)((Floats)lanes * scaleOfRightFactors(~(int)step & (BF16_ROUND - 1)));
      if (kind == DOT_I32_QUADS)
        excess[i] = addTerm(kind, (Phase){0}, excess[i], &(uint32_t){0}, lanes, lanes);
      packed[step * vectors + i] = lanes;
      if (hasCompanion(kind))
        packed[step * vectors + STRIP_VECTORS + i] = companionOf(kind, lanes);
    }
  }
  strip->right = (Plane){(char *)packed, vectors * VECTOR_BYTES, 0};
  for (int i = 0; kind == DOT_I32_QUADS && i < STRIP_VECTORS; ++i)
    strip->excess[i] = excess[i].integers;
}

static void copyRows(Plane to, Plane from, int64_t rows, int64_t bytes) {
  for (int64_t row = 0; row < rows; ++row)
    copyBytes(to.data + row * to.row, from.data + row * from.row, bytes);
}

/// A block fetches twice the bytes of its sums, which covers a load of twice their size.
ALWAYS_INLINE void advancePrefetch(Prefetch *prefetch) {
  if (!prefetch->rows)
    return;
  int64_t end = minInt(prefetch->rowBytes, prefetch->fetched + 2L * TALLEST_BLOCK * STRIP_BYTES);
  for (int64_t at = prefetch->fetched; at < end; at += CACHE_LINE)
    __builtin_prefetch(prefetch->data + at, 0, SECOND_LEVEL);
  prefetch->fetched = end;
  if (end == prefetch->rowBytes)
    *prefetch = (Prefetch){prefetch->data + prefetch->rowStride, prefetch->rows - 1,
                           prefetch->rowBytes, prefetch->rowStride, 0};
}

static void prefetchLeft(const Strip *strip, const int64_t *rowOffsets, int64_t rows, int size) {
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t step = 0; step < strip->steps; step += CACHE_LINE / size)
      __builtin_prefetch(strip->left + (rowOffsets[row] + strip->stepOffsets[step]));
}

/// `tallest` is the height of the fastest block that the registers hold.
ALWAYS_INLINE void multiplyStrip(DotKind kind, int tallest, const Dot *dot, const Strip *strip,
                                 Plane start, Plane sum, int64_t bytes, bool isLeftCold) {
  _Alignas(VECTOR_BYTES) char partial[TALLEST_BLOCK * STRIP_BYTES];
  if (!MOVES_PARTS && bytes < STRIP_BYTES)
    memset(partial, 0, sizeof partial);
  const int64_t moved = MOVES_PARTS ? bytes : STRIP_BYTES;
  for (int64_t row = 0, height; row < dot->rows; row += height) {
    height = dot->rows - row >= tallest ? tallest : minInt(dot->rows - row, 2);
    const int64_t *offsets = dot->rowOffsets + row;
    if (isLeftCold)
      prefetchLeft(strip, offsets + height, minInt(tallest, dot->rows - row - height),
                   laneSize(kind));
    advancePrefetch(dot->prefetch);
    bool isNarrow = height == tallest && bytes <= VECTOR_BYTES;
    bool isPartial = !MOVES_PARTS && bytes < (isNarrow ? VECTOR_BYTES : STRIP_BYTES);
    Plane from = planeFrom(start, row, 0), to = planeFrom(sum, row, 0);
    if (isPartial) {
      to = (Plane){partial, STRIP_BYTES, 0};
      copyRows(to, from, height, bytes);
      from = to;
    }
    if (isNarrow)
      multiplyBlock(kind, tallest, 1, strip, offsets, from, to, moved);
    else if (height == tallest)
      multiplyBlock(kind, tallest, STRIP_VECTORS, strip, offsets, from, to, moved);
    else if (height == 2)
      multiplyBlock(kind, 2, STRIP_VECTORS, strip, offsets, from, to, moved);
    else
      multiplyBlock(kind, 1, STRIP_VECTORS, strip, offsets, from, to, moved);
    if (isPartial)
      copyRows(planeFrom(sum, row, 0), to, height, bytes);
  }
}

ALWAYS_INLINE void multiply(DotKind kind, int tallest, const Dot *dot) {
  Bits packed[PACKED_VECTORS], excess[STRIP_VECTORS];
  const int64_t width = STRIP_BYTES / laneSize(kind), terms = termsPerStep(kind);
  const int64_t steps = divideRoundingUp(dot->depth, terms);
  for (int64_t column = 0; column < dot->columns; column += width) {
    int64_t bytes = minInt(width, dot->columns - column) * laneSize(kind);
    bool isPacked = terms > 1 || hasCompanion(kind) || dot->rows > DOT_FEW_ROWS ||
                    (bytes < STRIP_BYTES && (!MOVES_PARTS || dot->rows >= tallest));
    int64_t most = isPacked ? PACKED_VECTORS / STRIP_VECTORS >> hasCompanion(kind) : steps;
    for (int64_t first = 0; first < steps; first += most) {
      Strip strip = {planeFrom(dot->right, first * terms, column), dot->left,
                     dot->stepOffsets + first, minInt(most, steps - first), excess};
      if (isPacked)
        packStrip(kind, &strip, dot->depth - first * terms, bytes, packed);
      multiplyStrip(kind, tallest, dot, &strip, planeFrom(first ? dot->sum : dot->start, 0, column),
                    planeFrom(dot->sum, 0, column), bytes, dot->isLeftCold && !column);
    }
  }
}

#ifdef __FMA__
#define IF_FUSED(row) row
#else
#define IF_FUSED(row)
#endif

/// With 16 registers, a term that takes several instructions leaves room for fewer sums.
enum { HEAVY_BLOCK = VECTOR_BYTES == 64 ? TALLEST_BLOCK : 3 };

#define DOT_KERNELS(KERNEL)                                                                        \
  KERNEL(DOT_I32, TALLEST_BLOCK)                                                                   \
  KERNEL(DOT_I64, HEAVY_BLOCK)                                                                     \
  KERNEL(DOT_F32, TALLEST_BLOCK)                                                                   \
  KERNEL(DOT_F64, TALLEST_BLOCK)                                                                   \
  KERNEL(DOT_BF16, 3)                                                                              \
  KERNEL(DOT_F16, 3)                                                                               \
  KERNEL(DOT_COMPLEX_F32, HEAVY_BLOCK)                                                             \
  KERNEL(DOT_COMPLEX_F64, HEAVY_BLOCK)                                                             \
  KERNEL(DOT_I32_PAIRS, TALLEST_BLOCK)                                                             \
  IF_FUSED(KERNEL(DOT_F32_FUSED, TALLEST_BLOCK))                                                   \
  KERNEL(DOT_BF16_IN_RANGE, HEAVY_BLOCK)                                                           \
  KERNEL(DOT_F16_IN_RANGE, HEAVY_BLOCK)

#define DEFINE_DOT(kind, tallest)                                                                  \
  static void multiply##kind(const Dot *dot) { multiply(kind, tallest, dot); }
#define ADD_DOT(kind, tallest) kernels->dot.kernels[kind] = multiply##kind;
DOT_KERNELS(DEFINE_DOT)

#ifdef __AVX512BW__
DEFINE_DOT(DOT_I32_QUADS, TALLEST_BLOCK)
DEFINE_DOT(DOT_F32_PAIRS, TALLEST_BLOCK)

/// 2^24 + 1 - 1 is 2^24 - 1 only if the upper halves come first, and each sum is rounded.
static __attribute__((noinline)) bool addsBFloatsInOrder(void) {
  Bits ones = 0x3f803f80 + (Bits){0};
  return addBFloatProducts(splat(0x1p24F), ones, ones ^ 0x8000)[0] == 0x1p24F - 1;
}

static void addOptionalKernels(Kernels *kernels) {
  if (__builtin_cpu_supports("avx512vnni"))
    ADD_DOT(DOT_I32_QUADS, )
  // Only AMD's cores are known to run it faster than two FMAs.
  if (__builtin_cpu_supports("avx512bf16") && __builtin_cpu_is("amd") && addsBFloatsInOrder())
    ADD_DOT(DOT_F32_PAIRS, )
}
#endif

static FloatRange rangeOfLanes(Plane lanes, int64_t rows, int64_t columns) {
  uint32_t most = 0, belowLeast = UINT32_MAX, anyBits = 0;
  // As a signed integer, -0 is the least of all.
  int32_t least = 0;
  for (int64_t row = 0; row < rows; ++row, lanes.data += lanes.row)
    for (int64_t i = 0; i < columns; ++i) {
      uint32_t bits = ((const U32 *)lanes.data)[i], magnitude = bits & ~signBit;
      most = magnitude > most ? magnitude : most;
      belowLeast = magnitude - 1 < belowLeast ? magnitude - 1 : belowLeast;
      anyBits |= bits;
      least = (int32_t)bits < least ? (int32_t)bits : least;
    }
  return (FloatRange){most, belowLeast, anyBits, least == INT32_MIN};
}

static bool areShort(Plane lanes, int64_t rows, int64_t columns) {
  uint32_t anyBits = 0;
  for (int64_t row = 0; row < rows; ++row, lanes.data += lanes.row)
    for (int64_t i = 0; i < columns; ++i)
      anyBits |= ((const U32 *)lanes.data)[i] + 0x8000;
  return anyBits <= UINT16_MAX;
}

static void pairBFloats(void *restrict pairs, const void *lanes, int64_t numPairs) {
  for (int64_t i = 0; i < numPairs; ++i) {
    uint64_t both = ((const U64 *)lanes)[i];
    ((U32 *)pairs)[i] = (uint32_t)(both | both >> 48);
  }
}

DEFINE_ADDER(addDotKernels) {
  DOT_KERNELS(ADD_DOT)
#ifdef __AVX512BW__
  addOptionalKernels(kernels);
#endif
  kernels->dot.rangeOfLanes = rangeOfLanes;
  kernels->dot.areShort = areShort;
  kernels->dot.pairBFloats = pairBFloats;
  kernels->dot.vectorBytes = VECTOR_BYTES;
}
