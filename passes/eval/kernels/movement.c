// Kernels that move lanes without reading them: copies, transposes, gathers and selections.

#include "passes/eval/kernels/transpose.h"

/// Repeats the first `bytes` of `to` until it has `total`.
static void replicate(char *to, int64_t bytes, int64_t total) {
  for (; bytes < total; bytes *= 2)
    memcpy(to + bytes, to, (size_t)minInt(bytes, total - bytes));
}

/// Where the rows of a copy come from.
typedef enum { STRIDED, GATHERED, FILLED } RowSource;

/// Covers each row with moves of `width`, of which the last overlaps the one before. A filled row
/// repeats one element of `size`.
ALWAYS_INLINE void moveRowsBy(int64_t width, RowSource source, int size, Plane to, Plane from,
                              Plane offsets, int64_t rows, int64_t bytes) {
  enum { ROWS_AHEAD = 12 };
  for (int64_t row = 0; row < rows; ++row) {
    char *out = to.data + row * to.row, repeated[VECTOR_BYTES];
    const char *in = from.data + row * from.row, *later = in + ROWS_AHEAD * from.row;
    if (source == GATHERED) {
      in += *(const S64 *)(offsets.data + row * offsets.row);
      later += *(const S64 *)(offsets.data + minInt(row + ROWS_AHEAD, rows - 1) * offsets.row);
    }
    for (int64_t at = 0; source == FILLED && at < width; at += size)
      memcpy(repeated + at, in, (size_t)size);
    for (int64_t next = 0; next < (width < VECTOR_BYTES ? 2 * width : bytes); next += width) {
      int64_t at = minInt(next, bytes - width);
      // Short rows may be far apart, which the hardware does not foresee.
      if (source != FILLED && width >= GROUP)
        __builtin_prefetch(later + at + (next ? width - 1 : 0));
      memcpy(out + at, source == FILLED ? repeated : in + at, (size_t)width);
    }
  }
}

/// For short rows, where a call would cost more than the copy.
ALWAYS_INLINE void moveRows(RowSource source, int size, Plane to, Plane from, Plane offsets,
                            int64_t rows, int64_t bytes) {
#define MOVE_BY(width)                                                                             \
  if (bytes >= (int64_t)(width) && (int)(width) >= size) {                                         \
    moveRowsBy(width, source, size, to, from, offsets, rows, bytes);                               \
    return;                                                                                        \
  }
  MOVE_BY(VECTOR_BYTES)
  MOVE_BY(16)
  MOVE_BY(8)
  MOVE_BY(4)
  MOVE_BY(2)
  MOVE_BY(1)
}

enum { SHORT_ROW = 256 };

static void copyRows(Plane to, Plane from, int64_t rows, int64_t bytes) {
  if (bytes <= SHORT_ROW)
    moveRows(STRIDED, 1, to, from, (Plane){0}, rows, bytes);
  for (int64_t row = 0; bytes > SHORT_ROW && row < rows; ++row)
    memcpy(to.data + row * to.row, from.data + row * from.row, (size_t)bytes);
}

static void gatherRows(Plane to, Plane from, Plane offsets, int64_t rows, int64_t bytes) {
  if (bytes <= SHORT_ROW)
    moveRows(GATHERED, 1, to, from, offsets, rows, bytes);
  for (int64_t row = 0; bytes > SHORT_ROW && row < rows; ++row)
    memcpy(to.data + row * to.row,
           from.data + (row * from.row + *(const S64 *)(offsets.data + row * offsets.row)),
           (size_t)bytes);
}

/// Moves one element at a time, with the inner loop on the longer side if the rows are short.
ALWAYS_INLINE void moveElements(Plane to, Plane from, int64_t rows, int64_t columns, int size) {
  enum { FEWEST_COLUMNS = 16 };
  if (columns < FEWEST_COLUMNS && rows > 2 * columns) {
    int64_t count = rows;
    rows = columns;
    columns = count;
    to = (Plane){to.data, to.column, to.row};
    from = (Plane){from.data, from.column, from.row};
  }
  for (int64_t row = 0; row < rows; ++row) {
    char *out = to.data + row * to.row;
    const char *in = from.data + row * from.row;
#pragma GCC unroll 4
    for (int64_t i = 0; i < columns; ++i)
      memcpy(out + i * to.column, in + i * from.column, (size_t)size);
  }
}

static void fillIndices(void *to, int64_t start, int64_t rowStep, int64_t columnStep, int64_t rows,
                        int64_t columns) {
  U64 *out = to;
  uint64_t index = (uint64_t)start;
  for (int64_t i = 0; i < columns; ++i, index += (uint64_t)columnStep)
    out[i] = index;
  // Each block of rows doubles what there is, so the loops are long even if the rows are short.
  for (int64_t done = 1; done < rows; done *= 2) {
    U64 *restrict next = out + done * columns;
    for (int64_t i = 0; i < minInt(done, rows - done) * columns; ++i)
      next[i] = out[i] + (uint64_t)done * (uint64_t)rowStep;
  }
}

/// With `count` fixed, the compiler turns these two loops into shuffles.
#define NARROW_PLANES(T, count)                                                                    \
  if (isPacked && columns == (count) && from.row == size) {                                        \
    T *restrict out = (T *)to.data;                                                                \
    for (int64_t row = 0; row < rows; ++row)                                                       \
      for (int64_t i = 0; i < (count); ++i)                                                        \
        out[row * (count) + i] = ((const T *)(from.data + i * from.column))[row];                  \
    return;                                                                                        \
  }                                                                                                \
  if (isDense && isLong && from.column == (int64_t)(count) * size) {                               \
    for (int64_t row = 0; row < rows; ++row) {                                                     \
      T *restrict out = (T *)(to.data + row * to.row);                                             \
      for (int64_t i = 0; i < columns; ++i)                                                        \
        out[i] = ((const T *)(from.data + row * from.row))[i * (count)];                           \
    }                                                                                              \
    return;                                                                                        \
  }

/// Plain loads beat gather instructions, and what the compiler builds in their place.
#define LOOK_UP_KERNEL(T, Key)                                                                     \
  static void lookUp##Key##T(LANE_PARAMETERS) {                                                    \
    _Pragma("GCC unroll 8") for (int64_t i = 0; i < count; ++i)((volatile T *)to)[i] =             \
        ((const T *)second)[((const Key *)first)[i]];                                              \
  }

#define MOVEMENT_KERNELS(T)                                                                        \
  static void copy##T(Plane to, Plane from, int64_t rows, int64_t columns) {                       \
    const int size = sizeof(T);                                                                    \
    bool isDense = to.column == size, isPacked = isDense && to.row == columns * size;              \
    bool isTransposed = isDense && from.row == size && from.column != size && from.column != 0;    \
    bool isLong = columns * size >= GROUP;                                                         \
    if (isTransposed && transposePlane(to, from, rows, columns, size, VECTOR_BYTES))               \
      return;                                                                                      \
    if (isPacked && from.row == 0 && rows > 1) {                                                   \
      copy##T(to, from, 1, columns);                                                               \
      replicate(to.data, to.row, rows * to.row);                                                   \
      return;                                                                                      \
    }                                                                                              \
    NARROW_PLANES(T, 2)                                                                            \
    NARROW_PLANES(T, 3)                                                                            \
    NARROW_PLANES(T, 4)                                                                            \
    NARROW_PLANES(T, 8)                                                                            \
    if (isDense && from.column == size)                                                            \
      copyRows(to, from, rows, columns * size);                                                    \
    else if (isDense && from.column == 0)                                                          \
      moveRows(FILLED, size, to, from, (Plane){0}, rows, columns * size);                          \
    else if (isDense && isLong && from.column == -size)                                            \
      for (int64_t row = 0; row < rows; ++row) {                                                   \
        T *restrict out = (T *)(to.data + row * to.row);                                           \
        for (int64_t i = 0; i < columns; ++i)                                                      \
          out[i] = ((const T *)(from.data + row * from.row))[-i];                                  \
      }                                                                                            \
    else if (!isTransposed || !transposePlane(to, from, rows, columns, size, GROUP))               \
      moveElements(to, from, rows, columns, size);                                                 \
  }                                                                                                \
  static bool transpose##T(Runs to, Runs from) {                                                   \
    return to.offsets && from.offsets && transpose(to, from, sizeof(T), VECTOR_BYTES);             \
  }                                                                                                \
  static void gather##T(void *restrict out, const char *from, int64_t stride, const void *offsets, \
                        int64_t count) {                                                           \
    _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; ++i)((volatile T *)out)[i] =            \
        *(const T *)(from + (i * stride + ((const S64 *)offsets)[i]));                             \
  }                                                                                                \
  LOOK_UP_KERNEL(T, U8)                                                                            \
  LOOK_UP_KERNEL(T, U16)                                                                           \
  static inline T choose##T(U8 condition, T x, T y) { return condition ? x : y; }                  \
  LANE_KERNEL(select##T, T, U8, T, T, choose##T(a[i], b[i], c[i]))                                 \
  LANE_KERNEL(same##T, T, T, T, T, a[i])

#define PAIR_KERNELS(Half, Whole)                                                                  \
  static void pair##Half(LANE_PARAMETERS) {                                                        \
    Half *restrict out = to;                                                                       \
    for (int64_t i = 0; i < count; ++i) {                                                          \
      out[2 * i] = ((const Half *)first)[i];                                                       \
      out[2 * i + 1] = ((const Half *)second)[i];                                                  \
    }                                                                                              \
  }                                                                                                \
  LANE_KERNEL(first##Half, Half, Half, Half, Half, a[2 * i])                                       \
  LANE_KERNEL(second##Half, Half, Half, Half, Half, a[2 * i + 1])

#define FOR_EACH_SIZE(SIZE, PAIR)                                                                  \
  SIZE(U8)                                                                                         \
  SIZE(U16)                                                                                        \
  SIZE(U32)                                                                                        \
  SIZE(U64)                                                                                        \
  SIZE(U128) PAIR(U8, U16) PAIR(U16, U32) PAIR(U32, U64) PAIR(U64, U128)
FOR_EACH_SIZE(MOVEMENT_KERNELS, PAIR_KERNELS)

#define ADD_MOVEMENT_KERNELS(T)                                                                    \
  kernels->copy[CLASS_OF(T)] = copy##T;                                                            \
  kernels->transpose[CLASS_OF(T)] = transpose##T;                                                  \
  kernels->gather[CLASS_OF(T)] = gather##T;                                                        \
  kernels->lookUp[0][CLASS_OF(T)] = lookUpU8##T;                                                   \
  kernels->lookUp[1][CLASS_OF(T)] = lookUpU16##T;                                                  \
  LANES(OP_SELECT, U8, T) = select##T;                                                             \
  LANES(OP_COPY, T, T) = same##T;
#define ADD_PAIR_KERNELS(Half, Whole)                                                              \
  LANES(OP_PAIR, Half, Whole) = pair##Half;                                                        \
  LANES(OP_FIRST, Whole, Half) = first##Half;                                                      \
  LANES(OP_SECOND, Whole, Half) = second##Half;

DEFINE_ADDER(addMovementKernels) {
  FOR_EACH_SIZE(ADD_MOVEMENT_KERNELS, ADD_PAIR_KERNELS)
  kernels->gatherRows = gatherRows;
  kernels->index = fillIndices;
}
