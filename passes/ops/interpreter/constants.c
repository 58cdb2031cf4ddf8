// Constant ops and loads of immutable globals: where values come from.

#include "capi/core/attribute_data.h"
#include "passes/ops/interpreter/rule.h"
#include "passes/ops/interpreter/stored_floats.h"
#include "passes/ops/weights.h"

/// An attribute holds 64 bits of each index, of which the target keeps its own width.
static bool wrapIndices(Call *call) {
  Value *held = call->results[0];
  int indexBits = call->evaluator->indexBits;
  if (indexBits >= HELD_INDEX_BITS || !shapeElements(&held->shape) ||
      !mlirTypeIsAIndex(elementTypeOf(resultType(call->op, 0))))
    return true;
  Nest nest;
  Register lane = nestLoadWhole(&nest, call->engine, held, true);
  Value *wrapped =
      lane == NO_REGISTER ? NULL : nestFinishOne(&nest, wrapIndex(&nest.builder, lane, indexBits));
  nestDestroy(&nest);
  valueRelease(held);
  return setResult(call, wrapped);
}

/// Whether the evaluator can meet the scalar only as padding.
static bool isOnlyPadding(MlirValue scalar) {
  MlirType type = mlirValueGetType(scalar);
  // A poison index may be the amount of padding.
  if (mlirTypeIsAShaped(type) || mlirTypeIsAIndex(type))
    return false;
  FOR_EACH_USE (use, scalar) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    const OpRow *row =
        opRowOf(bridgeOpIsTerminator(user) ? mlirOperationGetParentOperation(user) : user);
    if (row->rule.run && !row->pads)
      return false;
  }
  return true;
}

/// Any value may stand for poison. As padding it is zero, so that the weight around it folds.
static bool readPoison(Call *call, MlirType type) {
  if (!isOnlyPadding(mlirOperationGetResult(call->op, 0)))
    return engineFail(call->engine, REASON_POISON);
  return setResult(call, valueOfSplat(&(Shape){0}, elementOf(type).size, (Lane){0}));
}

static bool readAttribute(Call *call, MlirAttribute attribute) {
  MlirType type = builtinTypeOf(resultType(call->op, 0));
  if (mlirAttributeIsNull(attribute) || call->numResults != 1)
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  if (elementOf(type).kind == ELEMENT_NONE) {
    // A number too wide to hold must not pass for a value of a dialect's own type.
    if (!mlirTypeIsAOpaque(type) &&
        refEquals(mlirDialectGetNamespace(mlirTypeGetDialect(type)), "builtin"))
      return engineFail(call->engine, REASON_UNSUPPORTED_TYPE);
    return setResult(call, valueOfAttribute(attribute));
  }

  Status status = attributeReadValue(call->engine, attribute, mlirOperationGetLocation(call->op),
                                     call->results);
  if (failed(status))
    return opIs(call->op, "ub.poison") ? readPoison(call, type) : engineCheck(call->engine, status);
  // A global's value need not have the global's type.
  MlirType own = attributeValueType(attribute);
  if (elementOf(own).bits != elementOf(type).bits || elementOf(own).kind != elementOf(type).kind ||
      (call->results[0]->shape.rank && !mlirTypeIsAShaped(type)))
    return engineFail(call->engine, REASON_UNSUPPORTED_TYPE);
  // Data that has to be unpacked is unpacked again on every trip of a loop.
  bool isUnpacked =
      !valueIsSplat(call->results[0]) &&
      (mlirAttributeIsASparseElements(attribute) || elementOf(own).bits != 8 * elementOf(own).size);
  const Shape *shape = &call->results[0]->shape;
  return shapeIsValid(call->engine, shape) &&
         (!isUnpacked || !call->evaluator->repeats ||
          engineCharge(call->engine, shapeElements(shape), 4L * WEIGHT_LANE)) &&
         wrapIndices(call);
}

bool runConstant(Call *call) {
  MlirAttribute value = opConstantValue(call->op);
  return parameterNameOf(value).length ? engineFail(call->engine, REASON_NO_VALUE)
                                       : readAttribute(call, value);
}

bool runGlobalLoad(Call *call) {
  MlirOperation global = loadedImmutableGlobal(call->op, call->evaluator->symbols);
  if (mlirOperationIsNull(global) || opIsExternGlobal(global))
    return engineFail(call->engine, REASON_NO_VALUE);
  if (!mlirAttributeIsNull(foreignParameterOf(global)))
    return engineFail(call->engine, REASON_FOREIGN_PARAMETER);
  return readAttribute(call, globalValue(global));
}
