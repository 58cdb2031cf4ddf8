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

enum { MOST_WALKED = 3 };

/// Goes through a box a plane at a time, in the memory of several operands at once.
typedef struct {
  int numOperands, rank;
  /// The last two axes are the plane's.
  int64_t extents[MAX_AXES + 2], strides[MOST_WALKED][MAX_AXES + 2], point[MAX_AXES + 2];
  /// Where each operand's plane starts, from the box's first point.
  int64_t offsets[MOST_WALKED];
} PlaneWalk;

/// Merges the axes that every operand allows, so that the planes are as large as can be.
void planeWalkStart(PlaneWalk *walk, const Box *box, const int64_t *const *strides,
                    int numOperands);

/// False after the last plane.
bool planeWalkNext(PlaneWalk *walk);

static inline int64_t planeWalkRows(const PlaneWalk *walk) { return walk->extents[walk->rank - 2]; }

static inline int64_t planeWalkColumns(const PlaneWalk *walk) {
  return walk->extents[walk->rank - 1];
}

/// The current plane of an operand that has the box's first point at `first`.
static inline Plane planeWalkPlane(const PlaneWalk *walk, int operand, const char *first) {
  const int64_t *strides = walk->strides[operand] + walk->rank - 2;
  return (Plane){(char *)first + walk->offsets[operand], strides[0], strides[1]};
}

/// Both pointers are to the box's first element. Strides are in bytes.
void copyBox(const Kernels *kernels, const Box *box, int size, char *to, const int64_t *toStrides,
             const char *from, const int64_t *fromStrides);

#endif // PRERUN_EVAL_TILES_BOX_H
