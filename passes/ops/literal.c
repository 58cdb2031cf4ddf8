#include "passes/ops/literal.h"

#include "capi/core/data_type.h"
#include "capi/core/functions.h"

MlirType literalType(MlirType type, int rank, const int64_t *shape) {
  return mlirTypeIsAShaped(type)
             ? mlirRankedTensorTypeGet(rank, shape, storedTypeOf(type), mlirAttributeGetNull())
             : storedTypeOf(type);
}

bool isLargeTensor(MlirType type) {
  return mlirTypeIsARankedTensor(type) && typeHasStaticShape(type) &&
         saturatingMultiply(typeElementCount(type), elementOf(type).size) >= SMALL_VALUE_BYTES;
}

bool lowersAsResource(MlirType type) {
  Element element = elementOf(type);
  return element.kind != ELEMENT_COMPLEX && element.bits == 8 * element.size;
}

MlirValue insertCast(MlirOperation anchor, const char *name, MlirLocation location, MlirValue value,
                     MlirType type) {
  if (mlirTypeEqual(mlirValueGetType(value), type))
    return value;
  return mlirOperationGetResult(
      insertBefore(anchor, createOp(name, location, 1, &value, type, 0, NULL)), 0);
}

/// `shaped` with another element type, or that type itself if `shaped` is a scalar.
static MlirType withElements(MlirType shaped, MlirType element) {
  return mlirTypeIsAShaped(shaped) ? withElementType(shaped, element) : element;
}

MlirType signlessType(MlirType type) {
  MlirType element = elementTypeOf(type);
  if (!mlirTypeIsAInteger(element))
    return type;
  return withElements(
      type, mlirIntegerTypeGet(mlirTypeGetContext(type), mlirIntegerTypeGetWidth(element)));
}

MlirValue insertCasts(MlirOperation anchor, MlirLocation location, MlirValue value, MlirType type) {
  MlirType own = mlirValueGetType(value), exact = withElements(own, elementTypeOf(type));
  if (mlirTypeEqual(storedTypeOf(type), elementTypeOf(type))) {
    value = insertCast(anchor, "builtin.unrealized_conversion_cast", location, value, exact);
  } else {
    value = insertCast(anchor, "tensor.bitcast", location, value, signlessType(own));
    value = insertCast(anchor, "quant.scast", location, value, exact);
  }
  return insertCast(anchor, "tensor.cast", location, value, type);
}

/// A function of a dialect such as llvm or spirv may hold only that dialect's ops. Null if the
/// dialect of the function around `anchor` has no constant for the scalar.
static MlirOperation createFunctionsOwnConstant(MlirOperation anchor, MlirLocation location,
                                                MlirAttribute attribute, MlirType type) {
  do
    anchor = mlirOperationGetParentOperation(anchor);
  while (!mlirOperationIsNull(anchor) && !opIsFunctionLike(anchor));
  MlirDialect dialect = anchor.ptr ? bridgeOpGetDialect(anchor) : (MlirDialect){NULL};
  return mlirDialectIsNull(dialect) || mlirTypeIsATensor(type)
             ? (MlirOperation){NULL}
             : bridgeDialectMaterializeConstant(dialect, attribute, type, location);
}

MlirValue insertLiteral(MlirOperation anchor, MlirLocation location, MlirAttribute attribute,
                        MlirType type, bool isForFrontEnd) {
  bool isNumber = elementOf(type).kind != ELEMENT_NONE;
  MlirOperation op = isNumber ? createFunctionsOwnConstant(anchor, location, attribute, type)
                              : bridgeDialectMaterializeConstant(mlirTypeGetDialect(type),
                                                                 attribute, type, location);
  if (isNumber && mlirOperationIsNull(op))
    op = createConstant(location, attribute, type, isForFrontEnd);
  if (mlirOperationIsNull(op))
    return (MlirValue){NULL};
  MlirValue value = mlirOperationGetResult(insertBefore(anchor, op), 0);
  bool hasElements = mlirTypeEqual(elementTypeOf(mlirValueGetType(value)), elementTypeOf(type));
  return hasElements ? insertCast(anchor, "tensor.cast", location, value, type)
                     : insertCasts(anchor, location, value, type);
}
