#include "dialect/ts/shape.h"

#include <inttypes.h>
#include <stdio.h>

PartialShape shapeOfRank(int rank) {
  PartialShape shape = {.rank = rank};
  for (int d = 0; d < rank; ++d)
    shape.extents[d] = UNKNOWN;
  return shape;
}

PartialShape tensorShape(MlirType type) {
  if (!mlirTypeIsARankedTensor(type) || mlirShapedTypeGetRank(type) > MAX_SHAPE_RANK)
    return shapeOfRank(UNKNOWN);
  PartialShape shape = {.rank = (int)mlirShapedTypeGetRank(type)};
  for (int d = 0; d < shape.rank; ++d)
    shape.extents[d] = maxInt(mlirShapedTypeGetDimSize(type, d), UNKNOWN);
  return shape;
}

MlirType shapeToType(const PartialShape *shape, MlirType like) {
  MlirType element = mlirShapedTypeGetElementType(like);
  if (shape->rank == UNKNOWN)
    return mlirUnrankedTensorTypeGet(element);
  int64_t extents[MAX_SHAPE_RANK];
  for (int d = 0; d < shape->rank; ++d)
    extents[d] = shape->extents[d] == UNKNOWN ? mlirShapedTypeGetDynamicSize() : shape->extents[d];
  return mlirRankedTensorTypeGet(shape->rank, extents, element,
                                 mlirTypeIsARankedTensor(like)
                                     ? mlirRankedTensorTypeGetEncoding(like)
                                     : mlirAttributeGetNull());
}

bool attributeIsShape(MlirAttribute attribute) {
  if (mlirAttributeIsNull(attribute) || mlirAttributeIsAUnit(attribute))
    return !mlirAttributeIsNull(attribute);
  if (!mlirAttributeIsAArray(attribute) || mlirArrayAttrGetNumElements(attribute) > MAX_SHAPE_RANK)
    return false;
  MlirType i64 = mlirIntegerTypeGet(mlirAttributeGetContext(attribute), 64);
  for (intptr_t d = 0; d < mlirArrayAttrGetNumElements(attribute); ++d) {
    MlirAttribute extent = mlirArrayAttrGetElement(attribute, d);
    if (!mlirAttributeIsAInteger(extent) || !mlirTypeEqual(mlirAttributeGetType(extent), i64) ||
        mlirIntegerAttrGetValueInt(extent) < UNKNOWN)
      return false;
  }
  return true;
}

PartialShape shapeOfAttribute(MlirAttribute attribute) {
  if (!attributeIsShape(attribute) || mlirAttributeIsAUnit(attribute))
    return shapeOfRank(UNKNOWN);
  PartialShape shape = {.rank = (int)mlirArrayAttrGetNumElements(attribute)};
  for (int d = 0; d < shape.rank; ++d)
    shape.extents[d] = mlirIntegerAttrGetValueInt(mlirArrayAttrGetElement(attribute, d));
  return shape;
}

MlirAttribute shapeToAttribute(const PartialShape *shape, MlirContext context) {
  if (shape->rank == UNKNOWN)
    return mlirUnitAttrGet(context);
  MlirAttribute extents[MAX_SHAPE_RANK];
  for (int d = 0; d < shape->rank; ++d)
    extents[d] = mlirIntegerAttrGet(mlirIntegerTypeGet(context, 64), shape->extents[d]);
  return mlirArrayAttrGet(context, shape->rank, extents);
}

char *shapeToText(const PartialShape *shape) {
  if (shape->rank <= 0)
    return formatText("%s", shape->rank == 0 ? "scalar" : "*");
  char text[MAX_SHAPE_RANK * sizeof "x9223372036854775807"], *end = text;
  for (int d = 0; d < shape->rank; ++d)
    end += shape->extents[d] == UNKNOWN ? sprintf(end, "x?")
                                        : sprintf(end, "x%" PRId64, shape->extents[d]);
  return formatText("%s", text + 1);
}

bool shapeIsStatic(const PartialShape *shape) {
  for (int d = 0; d < shape->rank; ++d)
    if (shape->extents[d] == UNKNOWN)
      return false;
  return shape->rank != UNKNOWN;
}

bool shapesEqual(const PartialShape *a, const PartialShape *b) {
  return a->rank == b->rank &&
         memcmp(a->extents, b->extents, (size_t)maxInt(a->rank, 0) * sizeof(int64_t)) == 0;
}

bool mergeExtent(int64_t *extent, int64_t other) {
  if (*extent == UNKNOWN)
    *extent = other;
  return other == UNKNOWN || other == *extent;
}

bool shapeMerge(PartialShape *shape, const PartialShape *other) {
  if (shape->rank == UNKNOWN)
    *shape = *other;
  if (other->rank == UNKNOWN)
    return true;
  bool agree = shape->rank == other->rank;
  for (int d = 0; agree && d < shape->rank; ++d)
    agree = mergeExtent(&shape->extents[d], other->extents[d]);
  return agree;
}

static int64_t extentFromEnd(const PartialShape *shape, int distance) {
  return distance < shape->rank ? shape->extents[shape->rank - 1 - distance] : 1;
}

bool shapeBroadcast(PartialShape *shape, const PartialShape *other) {
  if (shape->rank == UNKNOWN || other->rank == UNKNOWN) {
    shape->rank = UNKNOWN;
    return true;
  }
  PartialShape result = {.rank = (int)maxInt(shape->rank, other->rank)};
  for (int distance = 0; distance < result.rank; ++distance) {
    int64_t a = extentFromEnd(shape, distance), b = extentFromEnd(other, distance);
    if (a == 1)
      a = b;
    else if (b != 1 && !mergeExtent(&a, b))
      return false;
    result.extents[result.rank - 1 - distance] = a;
  }
  *shape = result;
  return true;
}

void shapeJoin(PartialShape *shape, const PartialShape *other) {
  if (shape->rank != other->rank)
    shape->rank = UNKNOWN;
  for (int d = 0; d < shape->rank; ++d)
    if (shape->extents[d] != other->extents[d])
      shape->extents[d] = UNKNOWN;
}

bool multiplyExtents(const int64_t *extents, int count, int64_t *product) {
  bool isUnknown = false, overflows = false;
  *product = 1;
  for (int d = 0; d < count; ++d) {
    if (extents[d] == 0) {
      *product = 0;
      return true;
    }
    isUnknown |= extents[d] == UNKNOWN;
    overflows |= extents[d] != UNKNOWN && __builtin_mul_overflow(*product, extents[d], product);
  }
  if (isUnknown)
    *product = UNKNOWN;
  return isUnknown || !overflows;
}
