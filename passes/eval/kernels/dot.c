// Matrix products. Each sum keeps its order, so the vectors run across sums, never along one.

#include "passes/eval/kernels/lanes.h"

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

/// The sums that stay in registers: BLOCK_ROWS rows of two vectors.
enum { BLOCK_ROWS = 4 };

#define DOT_KERNEL(T, Scalar)                                                                      \
  typedef Scalar T##Vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));      \
  static inline __attribute__((always_inline)) void block##T(Plane sum, Plane left, Plane right,   \
                                                             int rows, int64_t depth) {            \
    T##Vector sums[BLOCK_ROWS][2];                                                                 \
    for (int row = 0; row < rows; ++row)                                                           \
      for (int half = 0; half < 2; ++half)                                                         \
        sums[row][half] = ((const T##Vector *)(sum.data + row * sum.row))[half];                   \
    for (int64_t k = 0; k < depth; ++k, right.data += right.row, left.data += left.column)         \
      for (int row = 0; row < rows; ++row)                                                         \
        for (int half = 0; half < 2; ++half)                                                       \
          sums[row][half] +=                                                                       \
              *(const T *)(left.data + row * left.row) * ((const T##Vector *)right.data)[half];    \
    for (int row = 0; row < rows; ++row)                                                           \
      for (int half = 0; half < 2; ++half)                                                         \
        ((T##Vector *)(sum.data + row * sum.row))[half] = sums[row][half];                         \
  }                                                                                                \
  static void dot##T(Plane sum, Plane left, Plane right, int64_t rows, int64_t columns,            \
                     int64_t depth) {                                                              \
    const int64_t size = sizeof(T), width = 2L * VECTOR_BYTES / size;                              \
    int64_t column = 0;                                                                            \
    for (; column + width <= columns; column += width)                                             \
      for (int64_t row = 0, height; row < rows; row += height) {                                   \
        Plane to = {sum.data + row * sum.row + column * size, sum.row, size};                      \
        Plane from = {left.data + row * left.row, left.row, left.column};                          \
        Plane strip = {right.data + column * size, right.row, size};                               \
        height = row + BLOCK_ROWS <= rows ? BLOCK_ROWS : 1;                                        \
        if (height == 1)                                                                           \
          block##T(to, from, strip, 1, depth);                                                     \
        else                                                                                       \
          block##T(to, from, strip, BLOCK_ROWS, depth);                                            \
      }                                                                                            \
    for (int64_t row = 0; column < columns && row < rows; ++row) {                                 \
      T *restrict out = (T *)(sum.data + row * sum.row);                                           \
      for (int64_t k = 0; k < depth; ++k) {                                                        \
        T factor = *(const T *)(left.data + row * left.row + k * left.column);                     \
        for (int64_t i = column; i < columns; ++i)                                                 \
          out[i] += factor * ((const T *)(right.data + k * right.row))[i];                         \
      }                                                                                            \
    }                                                                                              \
  }

DOT_KERNEL(F32, float)
DOT_KERNEL(F64, double)
DOT_KERNEL(U32, uint32_t)

DEFINE_ADDER(addDotKernels) {
  kernels->dot[OP_FLOAT_ADD][CLASS_OF(F32)] = dotF32;
  kernels->dot[OP_FLOAT_ADD][CLASS_OF(F64)] = dotF64;
  kernels->dot[OP_ADD][CLASS_OF(U32)] = dotU32;
}
