#include "passes/plan/model_size.h"

#include "capi/core/data_type.h"
#include "capi/core/functions.h"
#include "passes/ops/model_dialect.h"

typedef struct {
  /// The globals, attributes and names that have been counted, as an stb_ds set.
  struct {
    const void *key;
  } *counted;
  ModelSize size;
} WeightTotal;

/// `identity` is null for a weight that can have no twin.
static void addWeight(WeightTotal *total, MlirValue value, const void *identity) {
  MlirType type = builtinTypeOf(mlirValueGetType(value));
  if (!mlirTypeIsAShaped(type) || (identity && hmgeti(total->counted, identity) >= 0))
    return;
  hmputs(total->counted, (typeof(*total->counted)){identity});
  total->size.bytes = saturatingAdd(total->size.bytes, bytesOfType(type));
}

bool argumentHoldsWeight(MlirOperation function, intptr_t position) {
  return isConstantArgument(mlirBlockGetArgument(opBlock(function, 0), position)) ||
         functionArgumentAttribute(function, position, PREPARED_ARGUMENT_ATTRIBUTE).ptr;
}

/// A private function's unnamed weights are its callers'.
static void addArguments(WeightTotal *total, MlirOperation function) {
  if (!functionHasBody(function) || opAttribute(function, RUNS_ONCE_ATTRIBUTE).ptr)
    return;
  for (intptr_t i = 0, count = functionNumArguments(function); i < count; ++i) {
    MlirValue argument = mlirBlockGetArgument(opBlock(function, 0), i);
    MlirAttribute name = argumentParameterName(argument);
    if (name.ptr || (argumentHoldsWeight(function, i) && !symbolIsPrivate(function)))
      addWeight(total, argument, name.ptr);
  }
}

static void addSource(WeightTotal *total, MlirValue value, const ParameterSource *source) {
  MlirAttribute held = source->attribute;
  if (held.ptr && mlirAttributeIsADenseElements(held) && mlirDenseElementsAttrIsSplat(held)) {
    total->size.splatBytes =
        saturatingAdd(total->size.splatBytes, bytesOfType(mlirAttributeGetType(held)));
    return;
  }
  // Elided weights of one type all have the same attribute.
  bool isElided = held.ptr && mlirAttributeIsADenseResourceElements(held) && !source->name.length;
  addWeight(total, value, source->global.ptr ? source->global.ptr : isElided ? NULL : held.ptr);
}

ModelSize measureModel(MlirOperation module, BridgeSymbolCache *symbols) {
  WeightTotal total = {0};
  FOR_EACH_NESTED_OP_SKIPPING (op, module, bridgeOpIsStructured(op)) {
    ParameterSource source;
    if (mlirOperationGetNumResults(op) == 1 && !mlirOperationGetNumOperands(op) &&
        valueFindSource(mlirOperationGetResult(op, 0), symbols, &source))
      addSource(&total, mlirOperationGetResult(op, 0), &source);
    else if (mlirOperationGetNumRegions(op) && opIsFunctionLike(op))
      addArguments(&total, op);
  }
  hmfree(total.counted);
  return total.size;
}
