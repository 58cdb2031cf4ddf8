#include "passes/eval/tiles/matrices.h"

#include "passes/eval/tiles/box.h"

#include <math.h>

/// The run of a line that has only one.
static const int64_t endlessRun = INT64_MAX / 2;

void lineAxesAdd(LineAxes *axes, int64_t extent, int64_t stride) {
  if (extent == 1)
    return;
  if (!axes->rank || axes->strides[axes->rank - 1] != stride * extent)
    axes->extents[axes->rank++] = 1;
  axes->extents[axes->rank - 1] *= extent;
  axes->strides[axes->rank - 1] = stride;
}

int64_t lineAxesRun(const LineAxes *axes) {
  int inner = axes->rank - 1;
  return inner >= 0 && axes->strides[inner] == axes->size ? axes->extents[inner] : 1;
}

static Line evenLine(int64_t count, int64_t origin, int64_t step, int size) {
  return (Line){.count = count,
                .origin = origin,
                .step = step,
                .run = step == size || count == 1 ? endlessRun : 1};
}

Line lineOf(const LineAxes *axes, int64_t first, int64_t count, int64_t *table) {
  int inner = axes->rank - 1;
  if (inner < 0)
    return evenLine(count, 0, 0, axes->size);
  int64_t point[MAX_AXES], step = axes->strides[inner], extent = axes->extents[inner];
  for (int64_t axis = inner, rest = first; axis >= 0; rest /= axes->extents[axis--])
    point[axis] = rest % axes->extents[axis];
  if (point[inner] + count <= extent)
    return evenLine(count, offsetOfPoint(point, axes->strides, axes->rank), step, axes->size);
  for (int64_t done = 0, at = point[inner]; done < count; done += extent - at, at = 0) {
    int64_t start = offsetOfPoint(point, axes->strides, inner) + at * step;
    for (int64_t i = 0, length = minInt(count - done, extent - at); i < length; ++i)
      table[done + i] = start + i * step;
    nextPoint(point, axes->extents, inner);
  }
  int64_t run = lineAxesRun(axes);
  return (Line){.count = count, .offsets = table, .run = run, .phase = first % run};
}

Line linePart(const Line *line, int64_t first, int64_t count) {
  Line part = *line;
  part.count = count;
  part.origin += first * line->step;
  if (line->offsets) {
    part.offsets += first;
    part.phase = (line->phase + first) % line->run;
  }
  return part;
}

Matrix denseMatrix(char *data, int64_t rows, int64_t columns, int size) {
  return (Matrix){data, evenLine(rows, 0, columns * size, size), evenLine(columns, 0, size, size)};
}

bool matrixIsPlane(const Matrix *matrix, int size, Plane *plane) {
  if (matrix->rows.offsets || !lineIsOneRun(&matrix->columns))
    return false;
  *plane = (Plane){matrix->data + (matrix->rows.origin + lineAt(&matrix->columns, 0)),
                   matrix->rows.step, size};
  return true;
}

void gatherMatrix(const Kernels *kernels, const Matrix *matrix, int size, char *to) {
  Matrix dense = denseMatrix(to, matrix->rows.count, matrix->columns.count, size);
  kernels->dot.copy[sizeClass(size)](&dense, matrix);
}

void scatterMatrix(const Kernels *kernels, const Matrix *matrix, int size, char *from) {
  Matrix dense = denseMatrix(from, matrix->rows.count, matrix->columns.count, size);
  kernels->dot.copy[sizeClass(size)](matrix, &dense);
}

double costOfMatrixCopy(const LineAxes *rows, const LineAxes *columns) {
  double vectors = (double)columns->size / (int)WIDEST_VECTOR_BYTES;
  double byRuns = vectors + 4 / (double)lineAxesRun(columns);
  double transposed = 4 * vectors + 2 / (double)lineAxesRun(rows);
  return fmin(1.5, fmin(byRuns, transposed));
}
