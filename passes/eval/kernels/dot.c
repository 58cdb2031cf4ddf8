// Matrix products. Each sum keeps its order, so the vectors run across sums, never along one.

#include "passes/eval/lanes.h"

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

enum { STRIP_BYTES = 2 * VECTOR_BYTES };

#define UNROLLED _Pragma("GCC unroll 8")

/// A block is the sums that stay in registers: up to DOT_ROWS rows of two vectors.
#define DOT_KERNEL(T, Scalar)                                                                      \
  typedef Scalar T##Vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));      \
  ALWAYS_INLINE void block##T(Plane sum, const char *start, Plane left, Plane right, int rows,     \
                              int64_t depth) {                                                     \
    T##Vector low[DOT_ROWS], high[DOT_ROWS];                                                       \
    UNROLLED for (int row = 0; row < rows; ++row) {                                                \
      low[row] = ((const T##Vector *)(start + row * sum.row))[0];                                  \
      high[row] = ((const T##Vector *)(start + row * sum.row))[1];                                 \
    }                                                                                              \
    for (int64_t k = 0; k < depth; ++k, right.data += right.row, left.data += left.column)         \
      UNROLLED for (int row = 0; row < rows; ++row) {                                              \
        T factor = *(const T *)(left.data + row * left.row);                                       \
        low[row] += factor * ((const T##Vector *)right.data)[0];                                   \
        high[row] += factor * ((const T##Vector *)right.data)[1];                                  \
      }                                                                                            \
    UNROLLED for (int row = 0; row < rows; ++row) {                                                \
      ((T##Vector *)(sum.data + row * sum.row))[0] = low[row];                                     \
      ((T##Vector *)(sum.data + row * sum.row))[1] = high[row];                                    \
    }                                                                                              \
  }                                                                                                \
  static void dot##T(Plane sum, const char *start, Plane left, Plane right, int64_t rows,          \
                     int64_t columns, int64_t depth) {                                             \
    const int64_t width = STRIP_BYTES / sizeof(T), whole = columns - columns % width;              \
    for (int64_t row = 0, height; row < rows; row += height) {                                     \
      height = rows - row >= DOT_ROWS ? DOT_ROWS : rows - row >= 2 ? 2 : 1;                        \
      for (int64_t column = 0; column < whole; column += width) {                                  \
        Plane to = planeFrom(sum, row, column), strip = planeFrom(right, 0, column);               \
        const char *first = start + (to.data - sum.data);                                          \
        if (height == DOT_ROWS)                                                                    \
          block##T(to, first, planeFrom(left, row, 0), strip, DOT_ROWS, depth);                    \
        else if (height == 2)                                                                      \
          block##T(to, first, planeFrom(left, row, 0), strip, 2, depth);                           \
        else                                                                                       \
          block##T(to, first, planeFrom(left, row, 0), strip, 1, depth);                           \
      }                                                                                            \
    }                                                                                              \
    for (int64_t row = 0; whole < columns && row < rows; ++row) {                                  \
      T *restrict out = (T *)planeFrom(sum, row, whole).data;                                      \
      memmove(out, start + ((char *)out - sum.data), (size_t)(columns - whole) * sizeof(T));       \
      for (int64_t k = 0; k < depth; ++k) {                                                        \
        T factor = *(const T *)planeFrom(left, row, k).data;                                       \
        for (int64_t i = 0; i < columns - whole; ++i)                                              \
          out[i] += factor * ((const T *)planeFrom(right, k, whole).data)[i];                      \
      }                                                                                            \
    }                                                                                              \
  }

DOT_KERNEL(F32, float)
DOT_KERNEL(F64, double)
DOT_KERNEL(U32, uint32_t)

DEFINE_ADDER(addDotKernels) {
  kernels->dot.kernels[true][false] = dotF32;
  kernels->dot.kernels[true][true] = dotF64;
  kernels->dot.kernels[false][false] = dotU32;
  kernels->dot.stripBytes = STRIP_BYTES;
}
