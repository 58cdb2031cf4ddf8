// Boxes of points, and the one strided copy that loads, stores and transposes them.

#ifndef PRERUN_EVAL_TILES_BOX_H
#define PRERUN_EVAL_TILES_BOX_H

#include "passes/eval/tiles/program.h"

typedef struct {
  int rank;
  int64_t origin[MAX_AXES];
  int64_t extents[MAX_AXES];
} Box;

Box boxOfExtents(int rank, const int64_t *extents);

/// How many parts of at most `part` extents cover `whole`.
int64_t boxCountParts(const Box *whole, const int64_t *part);

/// The part at `index`, in row-major order.
Box boxPart(const Box *whole, const int64_t *part, int64_t index);

/// Moves `box` on to the next part. False after the last.
bool boxNextPart(Box *box, const Box *whole, const int64_t *part);

/// Steps `point` through `extents` in row-major order. False, with `point` zero, after the last.
bool nextPoint(int64_t *point, const int64_t *extents, int rank);

/// The sum of point[i] * strides[i].
int64_t offsetOfPoint(const int64_t *point, const int64_t *strides, int rank);

/// Where `access` is at the box's first point.
int64_t boxStartIn(const Box *box, const Access *access);

/// The innermost axis along which the box extends, or else 0.
int boxColumnAxis(const Box *box);

/// Whether `strides` lay the box out as dense row-major elements of `size`.
bool boxIsDense(const Box *box, const int64_t *strides, int size);

/// Both pointers are to the box's first element. Strides are in bytes.
void copyBox(const Kernels *kernels, const Box *box, int size, char *to, const int64_t *toStrides,
             const char *from, const int64_t *fromStrides);

#endif // PRERUN_EVAL_TILES_BOX_H
