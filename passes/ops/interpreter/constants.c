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
    return engineCheck(call->engine,
                       opIs(call->op, "ub.poison") ? staysFor(REASON_POISON) : status);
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
