#include "passes/eval/tiles/factor.h"

Matrix matrixOf(const char *data, const Box *rows, const int64_t *rowStrides, const Box *columns,
                const int64_t *columnStrides) {
  Matrix matrix = {.data = (char *)data +
                           (offsetOfPoint(rows->origin, rowStrides, rows->rank) +
                            offsetOfPoint(columns->origin, columnStrides, columns->rank)),
                   .box.rank = rows->rank + columns->rank,
                   .numRowAxes = rows->rank};
  for (int axis = 0; axis < matrix.box.rank; ++axis) {
    bool isRow = axis < rows->rank;
    matrix.box.extents[axis] = isRow ? rows->extents[axis] : columns->extents[axis - rows->rank];
    matrix.strides[axis] = isRow ? rowStrides[axis] : columnStrides[axis - rows->rank];
  }
  return matrix;
}

/// Whether the axes from `first` up to `end` move as one. If they move, `*stride` gets how far.
static bool axesAreOneRun(const Matrix *matrix, int first, int end, int64_t *stride) {
  int64_t points = 1;
  for (int axis = end - 1; axis >= first; points *= matrix->box.extents[axis--]) {
    if (matrix->box.extents[axis] == 1)
      continue;
    if (points == 1)
      *stride = matrix->strides[axis];
    if (matrix->strides[axis] != *stride * points)
      return false;
  }
  return true;
}

bool matrixIsPlane(const Matrix *matrix, int size, Plane *plane) {
  Plane own = {matrix->data, 0, size};
  if (!axesAreOneRun(matrix, 0, matrix->numRowAxes, &own.row) ||
      !axesAreOneRun(matrix, matrix->numRowAxes, matrix->box.rank, &own.column) ||
      own.column != size)
    return false;
  *plane = own;
  return true;
}

void gatherMatrix(const Kernels *kernels, const Matrix *matrix, int size, char *to) {
  int64_t dense[MAX_AXES];
  denseStrides(dense, matrix->box.extents, matrix->box.rank, size);
  copyBox(kernels, &matrix->box, size, to, dense, matrix->data, matrix->strides);
}

void scatterMatrix(const Kernels *kernels, const Matrix *matrix, int size, const char *from) {
  int64_t dense[MAX_AXES];
  denseStrides(dense, matrix->box.extents, matrix->box.rank, size);
  copyBox(kernels, &matrix->box, size, matrix->data, matrix->strides, from, dense);
}

static void runSteps(const Factor *factor, const char *from, int64_t count, int size, char *to) {
  enum { LANES_AT_ONCE = 1024 };
  _Alignas(WIDEST_STRIP_BYTES) char between[2][LANES_AT_ONCE * LARGEST_FACTOR_LANE];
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
  enum { SHORTEST_ROW_BYTES = 512, CACHE_LINE = 64, ROWS_AHEAD = 2 };
  int64_t rows = productOf(part->box.extents, part->numRowAxes);
  int64_t columns = productOf(part->box.extents, part->box.rank) / rows;
  Plane plane;
  if (!factor->numSteps) {
    gatherMatrix(kernels, part, size, panel);
  } else if (boxIsDense(&part->box, part->strides, factor->size)) {
    runSteps(factor, part->data, rows * columns, size, panel);
  } else if (columns * factor->size >= SHORTEST_ROW_BYTES &&
             matrixIsPlane(part, factor->size, &plane)) {
    for (int64_t row = 0; row < rows; ++row, plane.data += plane.row) {
      // The hardware does not foresee the jump to another row.
      for (int64_t at = 0; at < columns * factor->size; at += CACHE_LINE)
        __builtin_prefetch(plane.data + ROWS_AHEAD * plane.row + at);
      runSteps(factor, plane.data, columns, size, panel + row * columns * size);
    }
  } else {
    gatherMatrix(kernels, part, factor->size, staging);
    runSteps(factor, staging, rows * columns, size, panel);
  }
}
