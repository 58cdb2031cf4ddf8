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
} PartialShape;

/// A shape whose extents are all unknown. `rank` may be UNKNOWN.
PartialShape shapeOfRank(int rank);

/// Of unknown rank for a type that is no ranked tensor, or whose rank is too high.
PartialShape tensorShape(MlirType type);

/// The tensor type `like`, with this shape.
MlirType shapeToType(const PartialShape *shape, MlirType like);

/// A constant shape is an array of i64, or `unit` if its rank is unknown.
bool attributeIsShape(MlirAttribute attribute);
PartialShape shapeOfAttribute(MlirAttribute attribute);
MlirAttribute shapeToAttribute(const PartialShape *shape, MlirContext context);

/// As in "2x?x3" or "*". The caller frees it.
char *shapeToText(const PartialShape *shape);

bool shapeIsStatic(const PartialShape *shape);
bool shapesEqual(const PartialShape *a, const PartialShape *b);

/// These update their first argument, and return false if there is no result.
bool mergeExtent(int64_t *extent, int64_t other);

/// What holds of a tensor that has both shapes.
bool shapeMerge(PartialShape *shape, const PartialShape *other);

/// NumPy's rule: shapes line up at their last extent, and 1 stretches.
bool shapeBroadcast(PartialShape *shape, const PartialShape *other);

/// What holds of a tensor that has either shape.
void shapeJoin(PartialShape *shape, const PartialShape *other);

/// The product of `count` extents, which may be UNKNOWN. False if it overflows.
bool multiplyExtents(const int64_t *extents, int count, int64_t *product);

#endif // PRERUN_DIALECT_TS_SHAPE_H
