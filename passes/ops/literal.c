#include "passes/ops/literal.h"

#include "capi/core/attribute_data.h"
#include "capi/core/data_type.h"
#include "capi/core/functions.h"
#include "passes/ops/interpreter/scratch.h"
#include "passes/ops/model_dialect.h"

MlirType literalType(MlirType type, int rank, const int64_t *shape) {
  type = builtinTypeOf(type);
  return mlirTypeIsAShaped(type)
             ? mlirRankedTensorTypeGet(rank, shape, storedTypeOf(type), mlirAttributeGetNull())
             : storedTypeOf(type);
}

bool isLargeTensor(MlirType type) {
  return mlirTypeIsARankedTensor(type) && typeHasStaticShape(type) &&
         saturatingMultiply(typeElementCount(type), elementOf(type).size) >= SMALL_VALUE_BYTES;
}

bool lowersAsResource(MlirType type) {
  const ModelDialect *model = opTableModelDialect();
  Element element = elementOf(type);
  return (!model || model->holdsResources) && element.kind != ELEMENT_COMPLEX && element.bits == 8 * element.size;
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

MlirType globalTypeFor(MlirType literal, MlirType type) {
  return mlirTypeEqual(builtinTypeOf(type), type) ? literal : signlessType(literal);
}

MlirValue insertCasts(MlirOperation anchor, MlirLocation location, MlirValue value, MlirType type) {
  if (!mlirTypeEqual(builtinTypeOf(type), type))
    return insertCast(anchor, opTableModelDialect()->fromBuiltin, location, value, type);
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

/// Null if the dialect that the model must stay in has no constant for the value.
static MlirValue insertModelsConstant(const ModelDialect *model, MlirOperation anchor,
                                      MlirLocation location, MlirAttribute attribute,
                                      MlirType type) {
  const WeightForm *form = model->weights;
  MlirType own = form->constantType(&attribute, attributeValueType(attribute), type);
  if (mlirTypeIsNull(own) || (!model->cast && !mlirTypeEqual(own, type)))
    return (MlirValue){NULL};
  MlirNamedAttribute named = namedAttribute(form->constantValue, attribute);
  bool isScalar = model->scalarConstant && !mlirTypeIsAShaped(builtinTypeOf(own));
  const char *name = isScalar ? model->scalarConstant(builtinTypeOf(own)) : form->constant;
  MlirOperation op = createOp(name, location, 0, NULL, own, 1, &named);
  return insertCast(anchor, model->cast, location,
                    mlirOperationGetResult(insertBefore(anchor, op), 0), type);
}

/// For a dialect that has no folder here: the constant that the dialect of `anchor` offers, if the
/// user has given its lowering. Otherwise null.
static MlirOperation createLoweredDialectsConstant(MlirOperation anchor, MlirLocation location,
                                                   MlirAttribute attribute, MlirType type) {
  MlirDialect dialect = opRowOf(anchor)->converter ? bridgeOpGetDialect(anchor) : (MlirDialect){0};
  if (mlirDialectIsNull(dialect) || !mlirTypeEqual(attributeValueType(attribute), type))
    return (MlirOperation){NULL};
  MlirOperation op = bridgeDialectMaterializeConstant(dialect, attribute, type, location);
  if (mlirOperationIsNull(op))
    return op;
  // A dialect need not check that its constant can hold the value.
  Silence silence;
  silenceBegin(&silence, mlirTypeGetContext(type));
  if (!bridgeOpVerifyAlone(op) || !mlirTypeEqual(resultType(op, 0), type)) {
    mlirOperationDestroy(op);
    op.ptr = NULL;
  }
  silenceEnd(&silence);
  return op;
}

MlirValue keepAttributesOf(MlirValue value, MlirValue literal, MlirOperation anchor) {
  const ModelDialect *model = opTableModelDialect();
  return model && model->keepAttributes && mlirValueIsABlockArgument(value)
             ? model->keepAttributes(value, literal, anchor)
             : literal;
}

bool valueCanBeLiteral(MlirValue value) {
  return !opTableModelDialect() || typeHasStaticShape(builtinTypeOf(mlirValueGetType(value)));
}

MlirValue insertLiteral(MlirOperation anchor, MlirLocation location, MlirAttribute attribute,
                        MlirType type, bool isForFrontEnd) {
  bool isNumber = elementOf(builtinTypeOf(type)).kind != ELEMENT_NONE;
  const ModelDialect *model = isNumber ? opTableModelDialect() : NULL;
  MlirValue own =
      model ? insertModelsConstant(model, anchor, location, attribute, type) : (MlirValue){NULL};
  if (!mlirValueIsNull(own))
    return own;
  MlirOperation op = isNumber ? createFunctionsOwnConstant(anchor, location, attribute, type)
                              : bridgeDialectMaterializeConstant(mlirTypeGetDialect(type),
                                                                 attribute, type, location);
  if (isNumber && mlirOperationIsNull(op))
    op = createLoweredDialectsConstant(anchor, location, attribute, type);
  if (isNumber && mlirOperationIsNull(op))
    op = createConstant(location, attribute, type, isForFrontEnd);
  if (mlirOperationIsNull(op))
    return (MlirValue){NULL};
  MlirValue value = mlirOperationGetResult(insertBefore(anchor, op), 0);
  bool hasElements = mlirTypeEqual(elementTypeOf(mlirValueGetType(value)), elementTypeOf(type));
  return hasElements ? insertCast(anchor, "tensor.cast", location, value, type)
                     : insertCasts(anchor, location, value, type);
}
