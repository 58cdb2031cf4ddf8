// Transposes in blocks of vectors.

#ifndef PRERUN_EVAL_KERNELS_TRANSPOSE_H
#define PRERUN_EVAL_KERNELS_TRANSPOSE_H

#define AT_MOST_32_BYTES
#include "passes/eval/kernels/registers.h"

ALWAYS_INLINE Bits loadGroups(const char *first, __attribute__((unused)) const char *second) {
#ifdef __AVX2__
  return (Bits)_mm256_loadu2_m128i((const void *)second, (const void *)first);
#else
  return loadVector(first);
#endif
}

ALWAYS_INLINE char *startOfRun(Runs runs, int64_t i) {
  return runs.data + (runs.offsets ? runs.offsets[i] : i * runs.stride);
}

/// Writes `bytes` to each of GROUP / size runs of `to`, from run `row` and element `column` on.
ALWAYS_INLINE void transposeBlock(Runs to, Runs from, int64_t row, int64_t column, int size,
                                  size_t bytes) {
  const int side = GROUP / size, apart = bytes > GROUP ? side : 0;
  Bits vectors[GROUP];
#pragma GCC unroll 16
  for (int i = 0; i < side; ++i)
    vectors[i] = loadGroups(startOfRun(from, column + i) + row * size,
                            startOfRun(from, column + i + apart) + row * size);
  transposeGroups(size, vectors);
#pragma GCC unroll 16
  for (int i = 0; i < side; ++i)
    memcpy(startOfRun(to, row + i) + column * size, &vectors[i], bytes);
}

/// False if there is no room for a block. The last block on each side overlaps the one before.
ALWAYS_INLINE bool transpose(Runs to, Runs from, int size, size_t bytes) {
  enum { COLUMNS_AHEAD = 16 };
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
