// Views strided memory of any rank as a matrix.

#ifndef PRERUN_EVAL_TILES_MATRICES_H
#define PRERUN_EVAL_TILES_MATRICES_H

#include "passes/eval/tiles/program.h"

/// The axes that together count the rows or the columns of some memory. Start with none.
typedef struct {
  /// Of an element.
  int size;
  int rank;
  int64_t extents[MAX_AXES], strides[MAX_AXES];
} LineAxes;

static inline bool lineAxesAreEqual(const LineAxes *a, const LineAxes *b) {
  size_t bytes = (size_t)a->rank * sizeof(int64_t);
  return a->rank == b->rank && memcmp(a->extents, b->extents, bytes) == 0 &&
         memcmp(a->strides, b->strides, bytes) == 0;
}

/// Adds an innermost axis, which is merged with the one before if it continues that.
void lineAxesAdd(LineAxes *axes, int64_t extent, int64_t stride);

/// How many consecutive points are adjacent in memory.
int64_t lineAxesRun(const LineAxes *axes);

/// `count` points from `first` on. `table` has room for their offsets, and may become the line's.
Line lineOf(const LineAxes *axes, int64_t first, int64_t count, int64_t *table);

Line linePart(const Line *line, int64_t first, int64_t count);

static inline bool lineIsOneRun(const Line *line) { return line->run - line->phase >= line->count; }

Matrix denseMatrix(char *data, int64_t rows, int64_t columns, int size);

/// Whether its rows are evenly spaced, and are dense elements of `size`. If so, it is `*plane`.
bool matrixIsPlane(const Matrix *matrix, int size, Plane *plane);

/// Copies the elements to dense row-major memory.
void gatherMatrix(const Kernels *kernels, const Matrix *matrix, int size, char *to);

/// The reverse.
void scatterMatrix(const Kernels *kernels, const Matrix *matrix, int size, char *from);

/// About how many cycles either takes for an element, given the runs of the matrix.
double costOfMatrixCopy(const LineAxes *rows, const LineAxes *columns);

#endif // PRERUN_EVAL_TILES_MATRICES_H
