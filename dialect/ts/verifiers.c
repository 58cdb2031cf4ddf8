#include "dialect/ts/verifiers.h"

#include "dialect/ts/shape.h"

#include <inttypes.h>

static MlirLogicalResult verifyExtents(MlirOperation op, MlirAttribute extents, int64_t lowest) {
  intptr_t rank = mlirArrayAttrGetNumElements(extents);
  if (rank > MAX_SHAPE_RANK)
    return logicalResult(errorAtOp(op, "has rank %td; the limit is %d", rank, MAX_SHAPE_RANK));
  for (intptr_t d = 0; d < rank; ++d) {
    int64_t extent = mlirIntegerAttrGetValueInt(mlirArrayAttrGetElement(extents, d));
    if (extent < lowest)
      return logicalResult(errorAtOp(op, "has the negative extent %" PRId64 " at index %td%s",
                                     extent, d, lowest < 0 ? "; an unknown one is -1" : ""));
  }
  return mlirLogicalResultSuccess();
}

MlirLogicalResult verifyBuildShape(MlirOperation op) {
  return verifyExtents(op, opAttribute(op, "value"), 0);
}

MlirLogicalResult verifyBuildPartialShape(MlirOperation op) {
  return verifyExtents(op, opAttribute(op, "value"), UNKNOWN);
}

MlirLogicalResult verifyGetDimension(MlirOperation op) {
  MlirAttribute index = opAttribute(op, "index");
  if (mlirAttributeIsNull(index) ||
      (mlirAttributeIsAInteger(index) && mlirIntegerAttrGetValueInt(index) >= 0))
    return mlirLogicalResultSuccess();
  return logicalResult(errorAtOp(op, "needs an index that is not negative"));
}

static Status verifyTensorRank(MlirOperation op, MlirType type) {
  if (!mlirTypeIsARankedTensor(type) || mlirShapedTypeGetRank(type) <= MAX_SHAPE_RANK)
    return STATUS_OK;
  return errorAtOp(op, "has a tensor of rank %" PRId64 "; the limit is %d",
                   mlirShapedTypeGetRank(type), MAX_SHAPE_RANK);
}

MlirLogicalResult verifyShapeOf(MlirOperation op) {
  return logicalResult(verifyTensorRank(op, operandType(op, 0)));
}

static MlirAttribute encodingOf(MlirType tensor) {
  return mlirTypeIsARankedTensor(tensor) ? mlirRankedTensorTypeGetEncoding(tensor)
                                         : mlirAttributeGetNull();
}

// Whether the asserted shape fits is left to run time, so that folding it into the op, or inlining,
// never turns valid IR into invalid.
MlirLogicalResult verifyEnsureShape(MlirOperation op) {
  MlirType input = operandType(op, 0), output = resultType(op, 0);
  if (failed(verifyTensorRank(op, input)) || failed(verifyTensorRank(op, output)))
    return mlirLogicalResultFailure();
  PartialShape shape = tensorShape(input), result = tensorShape(output);
  if (!mlirTypeEqual(elementTypeOf(input), elementTypeOf(output)) ||
      !mlirAttributeEqual(encodingOf(input), encodingOf(output)) || !shapeMerge(&shape, &result))
    return logicalResult(errorAtOp(op, "has a result type that its tensor cannot have"));
  MlirAttribute asserted = opAttribute(op, "shape");
  if (mlirAttributeIsNull(asserted) || mlirAttributeIsAUnit(asserted))
    return mlirLogicalResultSuccess();
  if (!mlirAttributeIsAArray(asserted))
    return logicalResult(errorAtOp(op, "needs an array of extents as its shape"));
  return verifyExtents(op, asserted, UNKNOWN);
}
