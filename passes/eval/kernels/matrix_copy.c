// Copies between a dense matrix and one that is spread over many axes, such as the windows of a
// convolution.

#include "passes/eval/kernels/registers.h"

static void copyRuns(Matrix to, Matrix from, int64_t size) {
  enum { ROWS_AHEAD = 4, LONG_RUN_BYTES = 256 };
  Line runs = to.columns.run < from.columns.run ? to.columns : from.columns;
  for (Stretch run = {0}; nextStretch(&run, &runs, INT64_MAX);) {
    char *out = to.data + lineAt(&to.columns, run.first);
    const char *in = from.data + lineAt(&from.columns, run.first);
    int64_t bytes = run.count * size;
    for (int64_t row = 0; row < from.rows.count; ++row) {
      // The hardware does not foresee the jump to another row.
      for (int64_t at = 0; bytes >= LONG_RUN_BYTES && !from.rows.offsets && at < bytes;
           at += CACHE_LINE)
        __builtin_prefetch(in + (lineAt(&from.rows, row + ROWS_AHEAD) + at));
      copyBytes(out + lineAt(&to.rows, row), in + lineAt(&from.rows, row), bytes);
    }
  }
}

ALWAYS_INLINE Bits loadGroups(const char *from, __attribute__((unused)) int64_t apart) {
#ifdef __AVX2__
  __m256i low = _mm256_loadu2_m128i((const void *)(from + apart), (const void *)from);
#ifdef __AVX512BW__
  __m256i high =
      _mm256_loadu2_m128i((const void *)(from + 3 * apart), (const void *)(from + 2 * apart));
  return (Bits)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
#else
  return (Bits)low;
#endif
#else
  return loadVector(from);
#endif
}

/// The runs of `from` go down its columns, and those of `to` along its rows. Each vector of either
/// is moved at once, so that strides which compete for one cache set do no harm.
ALWAYS_INLINE void transpose(int size, Matrix to, Matrix from) {
  const int64_t side = GROUP / size, most = VECTOR_BYTES / size;
  Bits squares[VECTOR_BYTES];
  memset(squares, 0, (size_t)most * sizeof *squares);
  int64_t ahead = from.columns.offsets ? 0 : most * from.columns.step, offsets[VECTOR_BYTES];
  for (Stretch columns = {0}; nextStretch(&columns, &to.columns, most);) {
    char *out = to.data + lineAt(&to.columns, columns.first);
    for (int64_t i = 0; i < most; ++i)
      offsets[i] = lineAt(&from.columns, columns.first + minInt(i, columns.count - 1));
    for (Stretch rows = {0}; nextStretch(&rows, &from.rows, most);) {
      const char *in = from.data + lineAt(&from.rows, rows.first);
      for (int64_t first = 0; first < columns.count; first += side) {
        Bits vectors[GROUP];
        UNROLLED for (int64_t i = 0; i < side; ++i) {
          const char *column = in + offsets[first + i];
          __builtin_prefetch(column + ahead, 0, SECOND_LEVEL);
          vectors[i] = loadPart(column, rows.count * size);
        }
        transposeGroups(size, vectors);
        UNROLLED for (int64_t i = 0; i < side; ++i) { squares[first + i] = vectors[i]; }
      }
      for (int64_t row = 0; row < rows.count; ++row) {
        const char *group = (const char *)&squares[row & (side - 1)] + row / side * GROUP;
        storePart(out + lineAt(&to.rows, rows.first + row), loadGroups(group, side * VECTOR_BYTES),
                  columns.count * size);
      }
    }
  }
}

ALWAYS_INLINE void copyElements(int size, Matrix to, Matrix from) {
  for (int64_t row = 0; row < from.rows.count; ++row) {
    char *out = to.data + lineAt(&to.rows, row);
    const char *in = from.data + lineAt(&from.rows, row);
    for (int64_t i = 0; i < from.columns.count; ++i)
      memcpy(out + lineAt(&to.columns, i), in + lineAt(&from.columns, i), (size_t)size);
  }
}

static Matrix flipped(const Matrix *matrix) {
  return (Matrix){matrix->data, matrix->columns, matrix->rows};
}

ALWAYS_INLINE void copyMatrix(int size, const Matrix *to, const Matrix *from) {
  enum { SHORTEST_RUN = 3, LONG_RUN = 8 };
  int64_t run = minInt(to->columns.run, from->columns.run);
  bool isRead = from->columns.run < to->columns.run;
  if (run < LONG_RUN && run < to->columns.count && (isRead ? from : to)->rows.run >= SHORTEST_RUN)
    transpose(size, isRead ? *to : flipped(to), isRead ? *from : flipped(from));
  else if (run >= SHORTEST_RUN || run >= to->columns.count)
    copyRuns(*to, *from, size);
  else
    copyElements(size, *to, *from);
}

#define FOR_EACH_SIZE(SIZE) SIZE(1) SIZE(2) SIZE(4) SIZE(8) SIZE(16)
#define DEFINE_COPY(size)                                                                          \
  static void copyMatrix##size(const Matrix *to, const Matrix *from) { copyMatrix(size, to, from); }
FOR_EACH_SIZE(DEFINE_COPY)

#define ADD_COPY(size) kernels->dot.copy[sizeClass(size)] = copyMatrix##size;
DEFINE_ADDER(addMatrixCopyKernels) { FOR_EACH_SIZE(ADD_COPY) }
