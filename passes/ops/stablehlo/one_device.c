// A sharding says only where a value lies, so it means nothing to a model that runs on one device.
// The ops that see a single shard, such as collectives, cannot run there.

#include "passes/ops/stablehlo/stablehlo.h"

static bool callsTarget(MlirOperation op, const char *name) {
  MlirAttribute target = opAttribute(op, "call_target_name");
  return opIs(op, "stablehlo.custom_call") && target.ptr && mlirAttributeIsAString(target) &&
         refEquals(mlirStringAttrGetValue(target), name);
}

static bool onlyPlaces(MlirOperation op) {
  return (opIs(op, "sdy.sharding_constraint") || opIs(op, "sdy.reshard") ||
          callsTarget(op, "Sharding")) &&
         mlirOperationGetNumOperands(op) == 1 && mlirOperationGetNumResults(op) == 1 &&
         mlirTypeEqual(operandType(op, 0), resultType(op, 0));
}

/// JAX tests the symbolic sizes of its arguments with these.
static bool assertsShape(const Call *call) {
  return callsTarget(call->op, "shape_assertion") && call->numOperands && !call->numResults &&
         !call->operands[0]->shape.rank && operandElement(call, 0).bits == 1;
}

bool runStablehloOnOneDevice(Call *call) {
  if (onlyPlaces(call->op))
    return setResult(call, valueRetain(call->operands[0]));
  if (assertsShape(call))
    return valueCompute(call->engine, call->operands[0]) &&
           (valueInteger(call->operands[0], 1) || engineFail(call->engine, REASON_ASSERTION));
  if (call->row->neverFolds || !call->row->rule.run)
    return engineFail(call->engine, reasonNeverToFold(call->op));
  return call->row->rule.run(call);
}
