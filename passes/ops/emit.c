#include "passes/ops/emit.h"

#include "dialect/ts/shape.h"

static MlirType indexType(MlirOperation anchor) {
  return mlirIndexTypeGet(mlirOperationGetContext(anchor));
}

MlirValue emitIndex(MlirOperation anchor, int64_t value) {
  MlirNamedAttribute number = namedAttribute("value", mlirIntegerAttrGet(indexType(anchor), value));
  return emitBefore(anchor, "arith.constant", 0, NULL, indexType(anchor), &number);
}

MlirValue emitExtent(MlirOperation anchor, MlirValue tensor, int dimension) {
  PartialShape shape = tensorShape(mlirValueGetType(tensor));
  if (dimension < shape.rank && shape.extents[dimension] != UNKNOWN)
    return emitIndex(anchor, shape.extents[dimension]);
  MlirValue operands[] = {tensor, emitIndex(anchor, dimension)};
  return emitBefore(anchor, "tensor.dim", 2, operands, indexType(anchor), NULL);
}

MlirValue emitOpaqueCast(MlirOperation anchor, MlirValue tensor, MlirType type) {
  int64_t rank = mlirShapedTypeGetRank(type);
  MlirValue extents[MAX_SHAPE_RANK];
  for (int d = 0; d < rank; ++d)
    extents[d] = emitExtent(anchor, tensor, d);
  MlirType list = mlirRankedTensorTypeGet(1, &rank, indexType(anchor), mlirAttributeGetNull());
  MlirValue operands[] = {tensor,
                          emitBefore(anchor, "tensor.from_elements", rank, extents, list, NULL)};
  return emitBefore(anchor, "tensor.reshape", 2, operands, type, NULL);
}
