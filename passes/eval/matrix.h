// Memory as a matrix whose rows and columns may each stand for several axes.

#ifndef PRERUN_EVAL_MATRIX_H
#define PRERUN_EVAL_MATRIX_H

#include "capi/core/support.h"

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

/// The line's offsets. If it has none of its own, they are written to `table`.
static inline const int64_t *lineOffsets(const Line *line, int64_t *table) {
  if (line->offsets)
    return line->offsets;
  for (int64_t i = 0, count = line->count, origin = line->origin, step = line->step; i < count; ++i)
    table[i] = origin + i * step;
  return table;
}

/// Some elements of a line that lie in one run.
typedef struct {
  int64_t first, count, endOfRun;
} Stretch;

/// Start with a zeroed stretch. False after the last.
static inline bool nextStretch(Stretch *stretch, const Line *line, int64_t most) {
  stretch->first += stretch->count;
  if (stretch->first == stretch->endOfRun)
    stretch->endOfRun =
        minInt(line->count, stretch->first + line->run - (stretch->first ? 0 : line->phase));
  stretch->count = minInt(most, stretch->endOfRun - stretch->first);
  return stretch->count > 0;
}

typedef struct {
  char *data;
  Line rows, columns;
} Matrix;

/// One of the two is dense and row-major.
typedef void MatrixCopyKernel(const Matrix *to, const Matrix *from);

#endif // PRERUN_EVAL_MATRIX_H
