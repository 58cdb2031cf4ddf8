// Transposes in blocks of vectors.

#ifndef PRERUN_EVAL_KERNELS_TRANSPOSE_H
#define PRERUN_EVAL_KERNELS_TRANSPOSE_H

#include "passes/eval/lanes.h"

// A transpose works on groups of 16 bytes, since wider shuffles that cross groups are slow.
enum { GROUP = 16 };

#ifdef __AVX2__
#include <immintrin.h>

typedef __m256i Vector;

ALWAYS_INLINE Vector loadGroups(const char *first, const char *second) {
  return _mm256_loadu2_m128i((const void *)second, (const void *)first);
}

#define INTERLEAVE(half, size, a, b)                                                               \
  ((size) == 1   ? _mm256_unpack##half##_epi8(a, b)                                                \
   : (size) == 2 ? _mm256_unpack##half##_epi16(a, b)                                               \
   : (size) == 4 ? _mm256_unpack##half##_epi32(a, b)                                               \
                 : _mm256_unpack##half##_epi64(a, b))
#else
typedef uint8_t Vector __attribute__((vector_size(GROUP)));

ALWAYS_INLINE Vector loadGroups(const char *first, __attribute__((unused)) const char *second) {
  Vector vector;
  memcpy(&vector, first, sizeof vector);
  return vector;
}

#define START_lo 0
#define START_hi (GROUP / 2)
#define PICK(half, size, i)                                                                        \
  (START_##half + (i) / (size) % 2 * GROUP + (i) / (size) / 2 * (size) + (i) % (size))
#define PICK4(half, size, i)                                                                       \
  PICK(half, size, i), PICK(half, size, i + 1), PICK(half, size, i + 2), PICK(half, size, i + 3)
#define SHUFFLE(half, size, a, b)                                                                  \
  __builtin_shufflevector(a, b, PICK4(half, size, 0), PICK4(half, size, 4), PICK4(half, size, 8),  \
                          PICK4(half, size, 12))
#define INTERLEAVE(half, size, a, b)                                                               \
  ((size) == 1   ? SHUFFLE(half, 1, a, b)                                                          \
   : (size) == 2 ? SHUFFLE(half, 2, a, b)                                                          \
   : (size) == 4 ? SHUFFLE(half, 4, a, b)                                                          \
                 : SHUFFLE(half, 8, a, b))
#endif

ALWAYS_INLINE char *startOfRun(Runs runs, int64_t i) {
  return runs.data + (runs.offsets ? runs.offsets[i] : i * runs.stride);
}

/// Writes `bytes` to each of GROUP / size runs of `to`, from run `row` and element `column` on.
ALWAYS_INLINE void transposeBlock(Runs to, Runs from, int64_t row, int64_t column, int size,
                                  size_t bytes) {
  const int side = GROUP / size, apart = bytes > GROUP ? side : 0;
  Vector vectors[GROUP], mixed[GROUP];
#pragma GCC unroll 16
  for (int i = 0; i < side; ++i)
    vectors[i] = loadGroups(startOfRun(from, column + i) + row * size,
                            startOfRun(from, column + i + apart) + row * size);
#pragma GCC unroll 4
  for (int round = 1; round < side; round *= 2) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < side / 2; ++i) {
      mixed[2 * i] = INTERLEAVE(lo, size, vectors[i], vectors[i + side / 2]);
      mixed[2 * i + 1] = INTERLEAVE(hi, size, vectors[i], vectors[i + side / 2]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < side; ++i)
      vectors[i] = mixed[i];
  }
#pragma GCC unroll 16
  for (int i = 0; i < side; ++i)
    memcpy(startOfRun(to, row + i) + column * size, &vectors[i], bytes);
}

/// False if there is no room for a block. The last block on each side overlaps the one before.
ALWAYS_INLINE bool transpose(Runs to, Runs from, int size, size_t bytes) {
  enum { CACHE_LINE = 64, COLUMNS_AHEAD = 16 };
  const int64_t height = GROUP / size, width = (int64_t)bytes / size;
  const int64_t rows = to.count, columns = from.count;
  if (size == GROUP || rows < height || columns < width)
    return false;
  for (int64_t next = 0; next < columns; next += width) {
    int64_t column = minInt(next, columns - width);
    // Each column is a short run far from the last, which the hardware does not foresee.
    for (int64_t ahead = column + COLUMNS_AHEAD; ahead < column + COLUMNS_AHEAD + width; ++ahead)
      for (int64_t line = 0; line < rows * size + CACHE_LINE - 1; line += CACHE_LINE)
        __builtin_prefetch(startOfRun(from, from.offsets ? minInt(ahead, columns - 1) : ahead) +
                           line);
    for (int64_t nextRow = 0; nextRow < rows; nextRow += height)
      transposeBlock(to, from, minInt(nextRow, rows - height), column, size, bytes);
  }
  return true;
}

/// For a `to` with dense rows and a `from` with dense columns.
ALWAYS_INLINE bool transposePlane(Plane to, Plane from, int64_t rows, int64_t columns, int size,
                                  size_t bytes) {
  return transpose((Runs){to.data, rows, to.row, NULL},
                   (Runs){from.data, columns, from.column, NULL}, size, bytes);
}

#endif // PRERUN_EVAL_KERNELS_TRANSPOSE_H
