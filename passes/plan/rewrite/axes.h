// Where the elements of a small tensor, such as one number per channel, lie within a larger one,
// and where they go through maps, transposes, reshapes and broadcasts.

#ifndef PRERUN_PLAN_REWRITE_AXES_H
#define PRERUN_PLAN_REWRITE_AXES_H

#include "passes/plan/rewrite/structure.h"

/// Dimensions of a tensor, or loops of an op, in the order in which the small tensor runs through
/// them. Extents are static and not 1, so a scalar has no axes.
typedef struct {
  int count;
  int dimensions[PRERUN_MAX_RANK];
  int64_t extents[PRERUN_MAX_RANK];
} Axes;

/// Adds nothing for an extent of 1.
void axesAppend(Axes *axes, int dimension, int64_t extent);

/// Of a scalar, or a tensor with a static shape.
Axes axesOfType(MlirType type);

/// The same extents, on dimensions 0, 1, 2 and so on.
Axes axesCompacted(const Axes *axes);

/// The position of `dimension` among the axes, or -1.
int axesFind(const Axes *axes, int dimension);

int64_t axesElements(const Axes *axes);
bool axesHaveSameExtents(const Axes *a, const Axes *b);
bool axesAreEqual(const Axes *a, const Axes *b);

/// The map from `numLoops` loops to a compact tensor that lies along the loops in `axes`.
MlirAffineMap mapOfAxes(MlirContext context, int numLoops, const Axes *axes);

/// These move the axes from an operand's dimensions to the loops, and back. Like all that follow,
/// they give false if the axes do not survive, and then leave nothing of use in them.
bool axesIntoLoops(Axes *axes, MlirAffineMap map);
bool axesOutOfLoops(Axes *axes, MlirAffineMap map);

/// The tensor or scalar whose elements `op` only rearranges, repeats or slices, or null.
MlirValue copiedValue(MlirOperation op);

typedef enum { TO_RESULT, TO_OPERAND } Direction;

/// `op` has a copiedValue.
bool axesThroughCopy(Axes *axes, MlirOperation op, Direction direction);

#endif // PRERUN_PLAN_REWRITE_AXES_H
