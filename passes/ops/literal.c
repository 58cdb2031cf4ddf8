#include "passes/ops/literal.h"

#include "capi/bridge/newer_api.h"
#include "capi/bridge/queries.h"
#include "capi/core/attribute_data.h"
#include "capi/core/data_type.h"
#include "passes/plan/worth.h"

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

static MlirValue insertCast(MlirOperation anchor, const char *name, MlirLocation location,
                            MlirValue value, MlirType type) {
  if (mlirTypeEqual(mlirValueGetType(value), type))
    return value;
  return mlirOperationGetResult(
      insertBefore(anchor, createOp(name, location, 1, &value, type, 0, NULL)), 0);
}

/// `shaped` with another element type, or that type itself if `shaped` is a scalar.
static MlirType withElements(MlirType shaped, MlirType element) {
  return mlirTypeIsAShaped(shaped) ? withElementType(shaped, element) : element;
}

/// `type` with signless integers, which is what arith's scalars and quant.scast take.
static MlirType signless(MlirType type) {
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
    value = insertCast(anchor, "tensor.bitcast", location, value, signless(own));
    value = insertCast(anchor, "quant.scast", location, value, exact);
  }
  return insertCast(anchor, "tensor.cast", location, value, type);
}

static MlirOperation createConstant(const char *name, const char *attributeName,
                                    MlirLocation location, MlirAttribute attribute, MlirType type) {
  MlirNamedAttribute named = namedAttribute(attributeName, attribute);
  return createOp(name, location, 0, NULL, type, 1, &named);
}

static bool fitsTosaConst(MlirType stored, MlirType type) {
  MlirType element = elementTypeOf(stored);
  bool isUnsignedStorage =
      !mlirTypeEqual(element, elementTypeOf(type)) && !mlirTypeEqual(element, signless(element));
  return typeElementCount(stored) && elementOf(stored).kind != ELEMENT_COMPLEX &&
         !mlirTypeIsAIndex(element) && (BRIDGE_TOSA_TAKES_UNSIGNED_STORAGE || !isUnsignedStorage);
}

MlirValue insertLiteral(MlirOperation anchor, MlirLocation location, MlirAttribute attribute,
                        MlirType type, bool prefersTosa) {
  MlirOperation op;
  if (elementOf(type).kind == ELEMENT_NONE) {
    op = bridgeDialectMaterializeConstant(mlirTypeGetDialect(type), attribute, type, location);
    return mlirOperationIsNull(op) ? (MlirValue){NULL}
                                   : mlirOperationGetResult(insertBefore(anchor, op), 0);
  }
  bool isTensor = mlirAttributeIsAElements(attribute);
  MlirType own = isTensor ? mlirAttributeGetType(attribute) : scalarAttributeType(attribute);
  if (isTensor && prefersTosa && fitsTosaConst(own, type)) {
    op = createConstant("tosa.const", "values", location, attribute,
                        withElementType(own, elementTypeOf(type)));
  } else if (mlirTypeIsAComplex(own)) {
    op = createConstant("complex.constant", "value", location, attribute, own);
  } else {
    if (mlirTypeIsAInteger(own) && !mlirIntegerTypeIsSignless(own)) {
      attribute =
          mlirIntegerAttrGet(signless(own), mlirIntegerTypeIsSigned(own)
                                                ? mlirIntegerAttrGetValueSInt(attribute)
                                                : (int64_t)mlirIntegerAttrGetValueUInt(attribute));
      own = signless(own);
    }
    op = createConstant("arith.constant", "value", location, attribute, own);
  }
  MlirValue value = mlirOperationGetResult(insertBefore(anchor, op), 0);
  bool hasElements = mlirTypeEqual(elementTypeOf(mlirValueGetType(value)), elementTypeOf(type));
  return hasElements ? insertCast(anchor, "tensor.cast", location, value, type)
                     : insertCasts(anchor, location, value, type);
}
