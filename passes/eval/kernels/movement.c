// Kernels that move lanes without reading them: copies, transposes, gathers and selections.

#include "passes/eval/lanes.h"

// A transpose works on groups of 16 bytes, since wider shuffles that cross groups are slow.
enum { GROUP = 16 };

#ifdef __AVX2__
#include <immintrin.h>

typedef __m256i Vector;

/// The second group comes from `apart` bytes further on.
ALWAYS_INLINE Vector loadGroups(const char *from, int64_t apart) {
  return _mm256_loadu2_m128i((const void *)(from + apart), (const void *)from);
}

#define INTERLEAVE(half, size, a, b)                                                               \
  ((size) == 1   ? _mm256_unpack##half##_epi8(a, b)                                                \
   : (size) == 2 ? _mm256_unpack##half##_epi16(a, b)                                               \
   : (size) == 4 ? _mm256_unpack##half##_epi32(a, b)                                               \
                 : _mm256_unpack##half##_epi64(a, b))
#else
typedef uint8_t Vector __attribute__((vector_size(GROUP)));

ALWAYS_INLINE Vector loadGroups(const char *from, __attribute__((unused)) int64_t apart) {
  Vector vector;
  memcpy(&vector, from, sizeof vector);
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

/// Writes GROUP / size rows of one Vector each, from a source whose columns are dense.
ALWAYS_INLINE void transposeBlock(char *to, int64_t toRow, const char *from, int64_t fromColumn,
                                  int size) {
  const int side = GROUP / size;
  Vector vectors[GROUP], mixed[GROUP];
#pragma GCC unroll 16
  for (int i = 0; i < side; ++i)
    vectors[i] = loadGroups(from + i * fromColumn, side * fromColumn);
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
    memcpy(to + i * toRow, &vectors[i], sizeof(Vector));
}

/// False if the plane is smaller than a block. The last block on each side overlaps the one before.
ALWAYS_INLINE bool transpose(Plane to, Plane from, int64_t rows, int64_t columns, int size) {
  enum { CACHE_LINE = 64, COLUMNS_AHEAD = 16 };
  const int64_t height = GROUP / size, width = (int64_t)sizeof(Vector) / size;
  if (size == GROUP || rows < height || columns < width)
    return false;
  for (int64_t next = 0; next < columns; next += width) {
    int64_t column = minInt(next, columns - width);
    const char *source = from.data + column * from.column;
    // Each column is a short run far from the last, which the hardware does not foresee.
    for (int64_t ahead = COLUMNS_AHEAD; ahead < COLUMNS_AHEAD + width; ++ahead)
      for (int64_t line = 0; line < rows * size + CACHE_LINE - 1; line += CACHE_LINE)
        __builtin_prefetch(source + ahead * from.column + line);
    for (int64_t nextRow = 0; nextRow < rows; nextRow += height) {
      int64_t row = minInt(nextRow, rows - height);
      transposeBlock(to.data + row * to.row + column * size, to.row, source + row * size,
                     from.column, size);
    }
  }
  return true;
}

/// Repeats the first `bytes` of `to` until it has `total`.
static void replicate(char *to, int64_t bytes, int64_t total) {
  for (; bytes < total; bytes *= 2)
    memcpy(to + bytes, to, (size_t)minInt(bytes, total - bytes));
}

ALWAYS_INLINE void copyRow(char *to, const char *from, int64_t bytes, int64_t fromRow) {
  enum { SHORT_ROW = 256, ROWS_AHEAD = 12, VECTOR = sizeof(Vector) };
  if (bytes < VECTOR || bytes > SHORT_ROW) {
    memcpy(to, from, (size_t)bytes);
    return;
  }
  // Short rows are far apart, and a call would cost more than the copy.
  for (int64_t next = 0; next < bytes; next += VECTOR) {
    int64_t at = minInt(next, bytes - VECTOR);
    __builtin_prefetch(from + ROWS_AHEAD * fromRow + at + VECTOR - 1);
    memcpy(to + at, from + at, VECTOR);
  }
  __builtin_prefetch(from + ROWS_AHEAD * fromRow);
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
  if (isDense && from.column == (int64_t)(count) * size) {                                         \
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
    if (isDense && from.row == size && from.column != size && from.column != 0 &&                  \
        transpose(to, from, rows, columns, size))                                                  \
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
    for (int64_t row = 0; row < rows; ++row) {                                                     \
      char *restrict out = to.data + row * to.row;                                                 \
      const char *in = from.data + row * from.row;                                                 \
      if (isDense && from.column == size)                                                          \
        copyRow(out, in, columns * size, from.row);                                                \
      else if (isDense && from.column == -size)                                                    \
        for (int64_t i = 0; i < columns; ++i)                                                      \
          ((T *)out)[i] = ((const T *)in)[-i];                                                     \
      else if (isDense && from.column == 0)                                                        \
        for (int64_t i = 0; i < columns; ++i)                                                      \
          ((T *)out)[i] = *(const T *)in;                                                          \
      else                                                                                         \
        for (int64_t i = 0; i < columns; ++i)                                                      \
          *(T *)(out + i * to.column) = *(const T *)(in + i * from.column);                        \
    }                                                                                              \
  }                                                                                                \
  static void gather##T(void *restrict out, const char *from, int64_t stride, const void *offsets, \
                        int64_t count) {                                                           \
    for (int64_t i = 0; i < count; ++i)                                                            \
      ((T *)out)[i] = *(const T *)(from + (i * stride + ((const S64 *)offsets)[i]));               \
  }                                                                                                \
  LOOK_UP_KERNEL(T, U8)                                                                            \
  LOOK_UP_KERNEL(T, U16)                                                                           \
  static inline T choose##T(U8 condition, T x, T y) { return condition ? x : y; }                  \
  LANE_KERNEL(select##T, T, U8, T, T, choose##T(a[i], b[i], c[i]))                                 \
  LANE_KERNEL(same##T, T, T, T, T, a[i])

#define PAIR_KERNELS(Half, Whole)                                                                  \
  LANE_KERNEL(pair##Half, Whole, Half, Half, Half, a[i] | (Whole)b[i] << 8 * sizeof(Half))         \
  LANE_KERNEL(first##Half, Half, Whole, Whole, Whole, a[i])                                        \
  LANE_KERNEL(second##Half, Half, Whole, Whole, Whole, a[i] >> 8 * sizeof(Half))

#define FOR_EACH_SIZE(SIZE, PAIR)                                                                  \
  SIZE(U8)                                                                                         \
  SIZE(U16)                                                                                        \
  SIZE(U32)                                                                                        \
  SIZE(U64)                                                                                        \
  SIZE(U128) PAIR(U8, U16) PAIR(U16, U32) PAIR(U32, U64) PAIR(U64, U128)
FOR_EACH_SIZE(MOVEMENT_KERNELS, PAIR_KERNELS)

#define ADD_MOVEMENT_KERNELS(T)                                                                    \
  kernels->copy[CLASS_OF(T)] = copy##T;                                                            \
  kernels->gather[CLASS_OF(T)] = gather##T;                                                        \
  kernels->lookUp[0][CLASS_OF(T)] = lookUpU8##T;                                                   \
  kernels->lookUp[1][CLASS_OF(T)] = lookUpU16##T;                                                  \
  LANES(OP_SELECT, U8, T) = select##T;                                                             \
  LANES(OP_COPY, T, T) = same##T;
#define ADD_PAIR_KERNELS(Half, Whole)                                                              \
  LANES(OP_PAIR, Half, Whole) = pair##Half;                                                        \
  LANES(OP_FIRST, Whole, Half) = first##Half;                                                      \
  LANES(OP_SECOND, Whole, Half) = second##Half;

DEFINE_ADDER(addMovementKernels) { FOR_EACH_SIZE(ADD_MOVEMENT_KERNELS, ADD_PAIR_KERNELS) }
