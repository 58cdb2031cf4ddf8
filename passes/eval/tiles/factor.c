#include "passes/eval/tiles/factor.h"

void runFactorSteps(const Factor *factor, const char *from, int64_t count, int size, char *to) {
  enum { LANES_AT_ONCE = 1024 };
  _Alignas(WIDEST_VECTOR_BYTES) char between[2][LANES_AT_ONCE * LARGEST_FACTOR_LANE];
  for (int64_t done = 0; done < count; done += LANES_AT_ONCE) {
    const char *in = from + done * factor->size;
    for (int i = 0; i < factor->numSteps; ++i) {
      const FactorStep *step = &factor->steps[i];
      char *out = i + 1 < factor->numSteps ? between[i % 2] : to + done * size;
      step->kernel(out, in, step->constant.bytes, NULL, minInt(LANES_AT_ONCE, count - done),
                   step->parameter);
      in = out;
    }
  }
}

void readFactor(const Kernels *kernels, const Factor *factor, const Matrix *part, int size,
                char *panel, char *staging) {
  enum { SHORTEST_ROW_BYTES = 512, ROWS_AHEAD = 2 };
  int64_t rows = part->rows.count, columns = part->columns.count;
  Plane plane;
  bool isPlane = matrixIsPlane(part, factor->size, &plane);
  if (isPlane && plane.row == columns * factor->size) {
    runFactorSteps(factor, plane.data, rows * columns, size, panel);
  } else if (isPlane && columns * factor->size >= SHORTEST_ROW_BYTES) {
    for (int64_t row = 0; row < rows; ++row, plane.data += plane.row) {
      // The hardware does not foresee the jump to another row.
      for (int64_t at = 0; at < columns * factor->size; at += CACHE_LINE)
        __builtin_prefetch(plane.data + ROWS_AHEAD * plane.row + at);
      runFactorSteps(factor, plane.data, columns, size, panel + row * columns * size);
    }
  } else {
    gatherMatrix(kernels, part, factor->size, staging);
    runFactorSteps(factor, staging, rows * columns, size, panel);
  }
}
