// The lattice of partial shapes, on which the ops' kernels and shape refinement both compute.

#ifndef PRERUN_DIALECT_TS_SHAPE_H
#define PRERUN_DIALECT_TS_SHAPE_H

#include "capi/core/ir.h"
#include "prerun-c/TsDialect.h"

#define MAX_SHAPE_RANK PRERUN_TS_MAX_RANK
#define UNKNOWN PRERUN_TS_UNKNOWN

typedef struct {
  /// The rank, and any extent, may be UNKNOWN.
  int rank;
  int64_t extents[MAX_SHAPE_RANK];
} Shape;

/// A shape whose extents are all unknown. `rank` may be UNKNOWN.
Shape shapeOfRank(int rank);

/// Of unknown rank for a type that is no ranked tensor, or whose rank is too high.
Shape tensorShape(MlirType type);

/// The tensor type `like`, with this shape.
MlirType shapeToType(const Shape *shape, MlirType like);

/// A constant shape is an array of i64, or `unit` if its rank is unknown.
bool attributeIsShape(MlirAttribute attribute);
Shape shapeOfAttribute(MlirAttribute attribute);
MlirAttribute shapeToAttribute(const Shape *shape, MlirContext context);

/// As in "2x?x3" or "*". The caller frees it.
char *shapeToText(const Shape *shape);

bool shapeIsStatic(const Shape *shape);
bool shapesEqual(const Shape *a, const Shape *b);

/// These update their first argument, and return false if there is no result.
bool mergeExtent(int64_t *extent, int64_t other);

/// What holds of a tensor that has both shapes.
bool shapeMerge(Shape *shape, const Shape *other);

/// NumPy's rule: shapes line up at their last extent, and 1 stretches.
bool shapeBroadcast(Shape *shape, const Shape *other);

/// What holds of a tensor that has either shape.
void shapeJoin(Shape *shape, const Shape *other);

/// The product of `count` extents, which may be UNKNOWN. False if it overflows.
bool multiplyExtents(const int64_t *extents, int count, int64_t *product);

#endif // PRERUN_DIALECT_TS_SHAPE_H
