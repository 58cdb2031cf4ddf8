// Matrix products. Each float sum keeps its order, so the vectors run across sums, never along one.
// A strip is the columns that fill STRIP_VECTORS vectors. A block is some rows of a strip, whose
// sums stay in registers.

#include "passes/eval/kernels/dot_terms.h"

enum { STRIP_VECTORS = 2, STRIP_BYTES = STRIP_VECTORS * VECTOR_BYTES };
enum { TALLEST_BLOCK = 6, LOW_BLOCK = 2 };
_Static_assert(VECTOR_BYTES <= WIDEST_VECTOR_BYTES && DOT_ROWS % TALLEST_BLOCK == 0, "");

/// A packed strip stays in the first-level cache.
enum { PACKED_VECTORS = 2 * DOT_MOST_KEPT_DEPTH * STRIP_VECTORS };

/// Some steps of one strip, and where each finds its factors.
typedef struct {
  /// For DOT_I32_QUADS, what its steps add too much.
  Bits excess[STRIP_VECTORS];
  const Dot *dot;
  const char *right;
  const int64_t *leftOffsets, *rightOffsets;
  int64_t steps;
  /// Of a row of its sums.
  int64_t bytes;
  bool isLeftCold;
} Strip;

/// Runs the blocks from `row` up to `end`. The planes start at that row.
typedef void BlockKernel(const Strip *strip, int64_t row, int64_t end, const Plane *start,
                         const Plane *sum);

/// The functions of one DotKind. Apart, each has all the registers to itself.
typedef struct {
  /// The height of the fastest block that the registers hold.
  int64_t tallest;
  /// The narrow block is as tall, and one vector wide.
  BlockKernel *tall, *tallOnBand, *narrow, *low, *single;
  void (*pack)(Strip *strip, int64_t depth, Bits *packed);
} StripKernels;

/// Where part of a vector moves as fast as a whole one, a block may be of any width.
enum { MOVES_PARTS = VECTOR_BYTES == 64 };

/// How many of a strip's `bytes` are in its vector `i`.
ALWAYS_INLINE int64_t bytesInVector(int64_t bytes, int64_t i) {
  return minInt(maxInt(bytes - i * VECTOR_BYTES, 0), VECTOR_BYTES);
}

ALWAYS_INLINE bool isAlwaysPacked(DotKind kind) {
  return termsPerStep(kind) > 1 || hasCompanion(kind);
}

ALWAYS_INLINE int64_t packedVectorsPerStep(DotKind kind) {
  return STRIP_VECTORS << hasCompanion(kind);
}

ALWAYS_INLINE void addStep(DotKind kind, int height, int width, Phase phase,
                           Sums sums[][STRIP_VECTORS], const char *const *rows, int64_t offset,
                           const char *right, int64_t bytes) {
  Bits factors[STRIP_VECTORS], companions[STRIP_VECTORS];
  UNROLLED for (int64_t i = 0; i < width; ++i) {
    factors[i] = loadPart(right + i * VECTOR_BYTES, bytesInVector(bytes, i));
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

/// Runs all steps of a packed strip, on a band.
ALWAYS_INLINE void addStepsOfBand(DotKind kind, int width, Sums sums[][STRIP_VECTORS],
                                  const char *left, const char *right, int64_t steps) {
  const int64_t stride = packedVectorsPerStep(kind) * VECTOR_BYTES;
  for (const char *end = right + steps * stride; right < end;
       right += stride, left += laneSize(kind)) {
    __asm__("" : "+r"(left));
    const char *rows[TALLEST_BLOCK];
    UNROLLED for (int64_t row = 0; row < TALLEST_BLOCK; ++row) {
      rows[row] = left + row * DOT_BAND_PITCH;
    }
    addStep(kind, TALLEST_BLOCK, width, (Phase){true, 0}, sums, rows, 0, right, STRIP_BYTES);
  }
}

/// `width` counts vectors. Only the first `bytes` of each row of sums are read and written.
ALWAYS_INLINE void multiplyBlock(DotKind kind, int height, int width, bool isBand,
                                 const Strip *strip, const int64_t *rowOffsets, Plane start,
                                 Plane sum, int64_t bytes) {
  Sums sums[TALLEST_BLOCK][STRIP_VECTORS];
  const char *rows[TALLEST_BLOCK];
  UNROLLED for (int64_t row = 0; row < height; ++row) {
    rows[row] = strip->dot->left + rowOffsets[row];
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
  // Only the lowest blocks meet a strip that is not packed.
  const bool isPacked = height > LOW_BLOCK || isAlwaysPacked(kind);
  const int64_t *left = strip->leftOffsets, *end = left + strip->steps;
  const int64_t *rightOffset = strip->rightOffsets;
  const int64_t stride = packedVectorsPerStep(kind) * VECTOR_BYTES;
  const char *right = strip->right;
  while (kind == DOT_BF16_IN_RANGE && end - left >= BF16_ROUND) {
    UNROLLED for (int i = 0; i < BF16_ROUND; ++i, right += stride) {
      addStep(kind, height, width, (Phase){i == 0, BF16_ROUND - 1 - i}, sums, rows, *left++, right,
              STRIP_BYTES);
    }
  }
  if (isBand)
    addStepsOfBand(kind, width, sums, rows[0] + *left, right, strip->steps);
  for (; !isBand && left < end; right += isPacked ? stride : 0)
    addStep(kind, height, width, (Phase){true, 0}, sums, rows, *left++,
            isPacked ? right : right + *rightOffset++, isPacked ? STRIP_BYTES : bytes);
  UNROLLED for (int64_t row = 0; row < height; ++row) {
    UNROLLED for (int64_t i = 0; i < width; ++i) {
      storePart(sum.data + row * sum.row + i * VECTOR_BYTES, bitsOfSums(kind, sums[row][i]),
                bytesInVector(bytes, i));
    }
  }
}

/// The lanes of one step, from up to termsPerStep rows. Those past the `depth` are zeros.
ALWAYS_INLINE Bits packLanes(DotKind kind, const char *from, const int64_t *offsets, int64_t depth,
                             int64_t bytes) {
#ifdef __AVX512BW__
  if (kind == DOT_I32_QUADS) {
    Bits quads = {0};
    UNROLLED for (int64_t k = 0; k < 4; ++k) {
      __mmask16 mask = k < depth ? (__mmask16)_bzhi_u32(~0U, (unsigned)bytes / 4) : 0;
      quads |=
          (Bits)_mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8(mask, from + offsets[k < depth ? k : 0]))
          << 8 * k;
    }
    return quads;
  }
#endif
  Bits first = loadPart(from + offsets[0], bytes);
  if (termsPerStep(kind) == 1)
    return first;
  Bits second = depth > 1 ? loadPart(from + offsets[1], bytes) : (Bits){0};
  return kind == DOT_F32_PAIRS ? first | second >> 16 : (first & 0xffff) | second << 16;
}

/// Moves the strip's right-hand factors to `packed`, in the form that its steps take.
ALWAYS_INLINE void packStrip(DotKind kind, Strip *strip, int64_t depth, Bits *packed) {
  const int64_t terms = termsPerStep(kind), vectors = packedVectorsPerStep(kind);
  const char *from = strip->right;
  const int64_t *offsets = strip->rightOffsets;
  const int64_t steps = strip->steps, bytes = strip->bytes;
  Sums excess[STRIP_VECTORS] = {0};
  for (int64_t step = 0; step < steps; ++step) {
    UNROLLED for (int64_t i = 0; i < STRIP_VECTORS; ++i) {
      Bits lanes = packLanes(kind, from + i * VECTOR_BYTES / (kind == DOT_I32_QUADS ? 4 : 1),
                             offsets + step * terms, depth - step * terms, bytesInVector(bytes, i));
      if (kind == DOT_BF16_IN_RANGE && step < steps - steps % BF16_ROUND)
        lanes = (Bits)((Floats)lanes * scaleOfRightFactors(~(int)step & (BF16_ROUND - 1)));
      if (kind == DOT_I32_QUADS)
        excess[i] = addTerm(kind, (Phase){0}, excess[i], &(uint32_t){0}, lanes, lanes);
      packed[step * vectors + i] = lanes;
      if (hasCompanion(kind))
        packed[step * vectors + STRIP_VECTORS + i] = companionOf(kind, lanes);
    }
  }
  for (int i = 0; kind == DOT_I32_QUADS && i < STRIP_VECTORS; ++i)
    strip->excess[i] = excess[i].integers;
}

static void copyRows(Plane to, Plane from, int64_t rows, int64_t bytes) {
  for (int64_t row = 0; row < rows; ++row)
    copyBytes(to.data + row * to.row, from.data + row * from.row, bytes);
}

/// Spread over all blocks, the fetches never wait for each other.
ALWAYS_INLINE void advancePrefetch(Prefetch *prefetch, int64_t vectors) {
  if (!prefetch->rows)
    return;
  int64_t end = minInt(prefetch->rowBytes, prefetch->fetched + vectors * prefetch->pace);
  for (int64_t at = prefetch->fetched; at < end; at += CACHE_LINE)
    __builtin_prefetch(prefetch->data + at, 0, SECOND_LEVEL);
  prefetch->fetched = end;
  if (end == prefetch->rowBytes)
    *prefetch = (Prefetch){prefetch->data + prefetch->rowStride,
                           prefetch->rows - 1,
                           prefetch->rowBytes,
                           prefetch->rowStride,
                           0,
                           prefetch->pace};
}

static __attribute__((noinline)) void prefetchLeft(const Strip *strip, int64_t row, int64_t end,
                                                   int64_t stepsPerLine) {
  const Dot *dot = strip->dot;
  for (; row < minInt(end, dot->rows); ++row)
    for (int64_t step = 0; step < strip->steps; step += stepsPerLine)
      __builtin_prefetch(dot->left + (dot->rowOffsets[row] + strip->leftOffsets[step]));
}

ALWAYS_INLINE void multiplyBlocks(DotKind kind, int height, int width, bool isBand,
                                  const Strip *strip, int64_t row, int64_t end, Plane start,
                                  Plane sum) {
  const int64_t bytes = MOVES_PARTS ? strip->bytes : STRIP_BYTES;
  do {
    if (height > LOW_BLOCK && strip->isLeftCold)
      prefetchLeft(strip, row + height, row + 2L * height, CACHE_LINE / laneSize(kind));
    advancePrefetch(strip->dot->prefetch, (int64_t)height * width);
    multiplyBlock(kind, height, width, isBand, strip, strip->dot->rowOffsets + row, start, sum,
                  bytes);
    start.data += height * start.row;
    sum.data += height * sum.row;
  } while (height > 1 && (row += height) < end);
}

/// Gives the blocks a whole strip to work on.
static void multiplyPartialBlocks(BlockKernel *kernel, int64_t height, const Strip *strip,
                                  int64_t first, int64_t end, Plane start, Plane sum) {
  Bits sums[TALLEST_BLOCK * STRIP_VECTORS] = {0};
  Plane whole = {(char *)sums, STRIP_BYTES, 0};
  for (int64_t row = first; row < end; row += height) {
    copyRows(whole, planeFrom(start, row, 0), height, strip->bytes);
    kernel(strip, row, row + height, &whole, &whole);
    copyRows(planeFrom(sum, row, 0), whole, height, strip->bytes);
  }
}

/// Runs as many blocks as fit from `row` on, and returns the row after them.
ALWAYS_INLINE int64_t multiplyRows(BlockKernel *kernel, int64_t height, int64_t width,
                                   const Strip *strip, int64_t row, Plane start, Plane sum) {
  int64_t rest = strip->dot->rows - row, end = row + rest - rest % height;
  if (rest < height)
    return row;
  if (!MOVES_PARTS && strip->bytes < width * VECTOR_BYTES) {
    multiplyPartialBlocks(kernel, height, strip, row, end, start, sum);
  } else {
    start = planeFrom(start, row, 0);
    sum = planeFrom(sum, row, 0);
    kernel(strip, row, end, &start, &sum);
  }
  return end;
}

static __attribute__((noinline)) void multiply(DotKind kind, const StripKernels *kernels,
                                               const Dot *dot) {
  Bits ownStrip[PACKED_VECTORS], *packed = dot->packed ? dot->packed : ownStrip;
  int64_t packedOffsets[PACKED_VECTORS / STRIP_VECTORS], table[DOT_MOST_DEPTH];
  const Matrix *right = &dot->right;
  const int64_t *rightOffsets = lineOffsets(&right->rows, table), depth = right->rows.count;
  const int64_t terms = termsPerStep(kind), steps = divideRoundingUp(depth, terms);
  const int64_t size = laneSize(kind), width = STRIP_BYTES / size, tallest = kernels->tallest;
  const int64_t mostPacked = PACKED_VECTORS / packedVectorsPerStep(kind);
  assert(depth > 0 && depth <= DOT_MOST_DEPTH);
  assert(!dot->packed || depth <= DOT_MOST_KEPT_DEPTH);
  for (int64_t step = 0; step < minInt(steps, mostPacked); ++step)
    packedOffsets[step] = step * packedVectorsPerStep(kind) * VECTOR_BYTES;
  BlockKernel *tall = dot->isLeftABand ? kernels->tallOnBand : kernels->tall;
  Strip strip;
  strip.dot = dot;
  for (Stretch columns = {0}; nextStretch(&columns, &right->columns, width);) {
    strip.bytes = columns.count * size;
    strip.isLeftCold = dot->isLeftCold && !columns.first;
    bool isNarrow = strip.bytes <= VECTOR_BYTES;
    bool isPacked = dot->packed || isAlwaysPacked(kind) || dot->rows >= tallest ||
                    (strip.bytes < STRIP_BYTES && !MOVES_PARTS);
    Plane start = planeFrom(dot->start, 0, columns.first);
    Plane sum = planeFrom(dot->sum, 0, columns.first);
    for (int64_t first = 0; first < steps; first += strip.steps, start = sum) {
      strip.right = right->data + lineAt(&right->columns, columns.first);
      strip.leftOffsets = dot->stepOffsets + first;
      strip.rightOffsets = rightOffsets + first * terms;
      strip.steps = isPacked ? minInt(mostPacked, steps - first) : steps;
      if (isPacked) {
        if (!dot->isPacked)
          kernels->pack(&strip, depth - first * terms, packed);
        strip.right = (const char *)packed;
        strip.rightOffsets = packedOffsets;
        packed += dot->packed ? steps * packedVectorsPerStep(kind) : 0;
      }
      int64_t row = multiplyRows(isNarrow ? kernels->narrow : tall, tallest,
                                 isNarrow ? 1 : STRIP_VECTORS, &strip, 0, start, sum);
      row = multiplyRows(kernels->low, LOW_BLOCK, STRIP_VECTORS, &strip, row, start, sum);
      multiplyRows(kernels->single, 1, STRIP_VECTORS, &strip, row, start, sum);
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

/// The kernel for a band has the tallest blocks, and lacks the rounds of DOT_BF16_IN_RANGE.
#define HAS_BAND_KERNEL(kind, tallest)                                                             \
  ((int)(tallest) == TALLEST_BLOCK && (kind) != DOT_BF16_IN_RANGE)

#define DEFINE_BLOCKS(name, kind, height, width, isBand)                                           \
  static void name##kind(const Strip *strip, int64_t row, int64_t end, const Plane *start,         \
                         const Plane *sum) {                                                       \
    multiplyBlocks(kind, height, width, isBand, strip, row, end, *start, *sum);                    \
  }
#define DEFINE_DOT(kind, tallest)                                                                  \
  DEFINE_BLOCKS(tall, kind, tallest, STRIP_VECTORS, false)                                         \
  DEFINE_BLOCKS(band, kind, tallest, STRIP_VECTORS, true)                                          \
  DEFINE_BLOCKS(narrow, kind, tallest, 1, false)                                                   \
  DEFINE_BLOCKS(low, kind, LOW_BLOCK, STRIP_VECTORS, false)                                        \
  DEFINE_BLOCKS(single, kind, 1, STRIP_VECTORS, false)                                             \
  static void pack##kind(Strip *strip, int64_t depth, Bits *packed) {                              \
    packStrip(kind, strip, depth, packed);                                                         \
  }                                                                                                \
  static void multiply##kind(const Dot *dot) {                                                     \
    static const StripKernels kernels = {                                                          \
        tallest,      tall##kind, HAS_BAND_KERNEL(kind, tallest) ? band##kind : tall##kind,        \
        narrow##kind, low##kind,  single##kind,                                                    \
        pack##kind};                                                                               \
    multiply(kind, &kernels, dot);                                                                 \
  }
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
