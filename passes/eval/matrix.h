// Memory as a matrix whose rows and columns may each stand for several axes.

#ifndef PRERUN_EVAL_MATRIX_H
#define PRERUN_EVAL_MATRIX_H

#include <stdint.h>

/// Where each of the rows, or each of the columns, lies. Offsets are in bytes.
typedef struct {
  int64_t count;
  /// Null if they are evenly spaced, and then are origin + i * step.
  const int64_t *offsets;
  int64_t origin, step;
  /// They come in runs of this many adjacent elements. The first run lacks `phase` of them.
  int64_t run, phase;
} Line;

static inline int64_t lineAt(const Line *line, int64_t i) {
  return line->offsets ? line->offsets[i] : line->origin + i * line->step;
}

typedef struct {
  char *data;
  Line rows, columns;
} Matrix;

/// One of the two is dense and row-major.
typedef void MatrixCopyKernel(const Matrix *to, const Matrix *from);

#endif // PRERUN_EVAL_MATRIX_H
