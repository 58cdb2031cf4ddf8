// IREE lowers a front end's ops only in a func.func, and MLIR refuses a call of one from inside an
// unregistered op. So the initializer holds the lowered forms of those ops.

#include "passes/transforms/hoist/initializer.h"

#include "capi/core/attribute_data.h"
#include "capi/core/data_type.h"
#include "passes/ops/interpreter/converter.h"
#include "passes/ops/interpreter/scratch.h"
#include "passes/ops/literal.h"
#include "passes/ops/model_dialect.h"

/// An entry of an stb_ds map from a result of a front end's op to the value that stands for it.
typedef struct {
  MlirValue key, value;
} LoweredValue;

static MlirValue insertUpstreamConstant(MlirOperation op) {
  MlirLocation location = mlirOperationGetLocation(op);
  MlirAttribute value = opConstantValue(op);
  MlirType stored = attributeValueType(value), type = signlessType(stored);
  PrerunTensor tensor;
  Buffer *owner;
  if (!mlirTypeEqual(stored, type) &&
      isOk(attributeReadData(value, (MlirLocation){NULL}, &tensor, &owner))) {
    value = attributeFromData(type, tensor.data, !prerunTensorIsContiguous(&tensor));
    bufferRelease(owner);
  }
  return mlirOperationGetResult(insertBefore(op, createConstant(location, value, type, false)), 0);
}

static MlirValue loweredValue(LoweredValue **lowered, MlirValue value) {
  MlirOperation op = definingOp(value);
  if (opRowOf(op)->model && opIsConstant(op) && hmgeti(*lowered, value) < 0)
    hmput(*lowered, value, insertUpstreamConstant(op));
  return opRowOf(op)->model ? hmget(*lowered, value) : value;
}

/// The lowered form of `value`, with `type`, for a use in `user`.
static MlirValue operandFor(LoweredValue **lowered, MlirOperation user, MlirValue value,
                            MlirType type) {
  return insertCasts(user, mlirOperationGetLocation(user), loweredValue(lowered, value), type);
}

static void inlineLowering(LoweredValue **lowered, MlirOperation op) {
  MlirValue *inputs;
  MlirOperation function = mlirOperationClone(converterLookup(op, &inputs).function);
  MlirBlock body = opBlock(function, 0);
  MlirOperation exit = mlirBlockGetTerminator(body);
  for (ptrdiff_t i = 0; i < arrlen(inputs); ++i) {
    MlirValue argument = mlirBlockGetArgument(body, i);
    mlirValueReplaceAllUsesOfWith(argument,
                                  operandFor(lowered, op, inputs[i], mlirValueGetType(argument)));
  }
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i) {
    MlirValue result = mlirOperationGetResult(op, i);
    hmput(*lowered, result, mlirOperationGetOperand(exit, i));
  }
  while (!mlirOperationEqual(mlirBlockGetFirstOperation(body), exit))
    mlirOperationMoveBefore(mlirBlockGetFirstOperation(body), op);
  mlirOperationDestroy(function);
  arrfree(inputs);
}

/// Makes an upstream op, and those inside it, use the lowered values.
static void useLoweredValues(LoweredValue **lowered, MlirOperation root) {
  FOR_EACH_NESTED_OP (op, root)
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
      MlirValue operand = mlirOperationGetOperand(op, i);
      MlirType type = mlirValueGetType(operand);
      if (opRowOf(definingOp(operand))->model)
        mlirOperationSetOperand(
            op, i, operandFor(lowered, root, operand, globalTypeFor(builtinTypeOf(type), type)));
    }
}

/// Hoisting has let in no other op of the front end than those here. The plan is in hoistable.c.
static void lowerFrontEndOps(MlirBlock block) {
  LoweredValue *lowered = NULL;
  MlirOperation *replaced = NULL;
  FOR_EACH_OP (op, block) {
    if (!opRowOf(op)->model) {
      useLoweredValues(&lowered, op);
      continue;
    }
    arrput(replaced, op);
    if (opIsConstant(op) || opIsInlined(op) || !mlirOperationGetNumResults(op))
      continue;
    if (opRowOf(op)->converter) {
      inlineLowering(&lowered, op);
    } else {
      MlirValue result = mlirOperationGetResult(op, 0);
      MlirValue source = loweredValue(&lowered, mlirOperationGetOperand(op, 0));
      hmput(lowered, result, source);
    }
  }
  while (arrlen(replaced))
    mlirOperationDestroy(arrpop(replaced));
  arrfree(replaced);
  hmfree(lowered);
}

/// IREE initialises globals in the module's order. Those that move have values of their own.
static void moveWeightsBefore(MlirOperation anchor) {
  for (MlirOperation op = anchor, next; !mlirOperationIsNull(op); op = next) {
    next = mlirOperationGetNextInBlock(op);
    if (opIsGlobal(op) && !globalIsMutable(op))
      mlirOperationMoveBefore(op, anchor);
  }
}

void turnIntoInitializer(MlirOperation preRun, const MlirOperation *globals) {
  MlirLocation location = mlirOperationGetLocation(preRun);
  MlirBlock block = opBlock(preRun, 0);
  MlirOperation exit = mlirBlockGetTerminator(block);
  lowerFrontEndOps(block);
  for (ptrdiff_t i = 0; i < arrlen(globals); ++i)
    emitStore(exit, mlirOperationGetLocation(globals[i]), globals[i],
              mlirOperationGetOperand(exit, i));
  insertBefore(exit, createOp("util.return", location, 0, NULL, (MlirType){NULL}, 0, NULL));
  mlirOperationDestroy(exit);
  moveWeightsBefore(preRun);

  MlirNamedAttribute type = namedAttribute(
      "function_type",
      mlirTypeAttrGet(mlirFunctionTypeGet(mlirOperationGetContext(preRun), 0, NULL, 0, NULL)));
  MlirRegion body = mlirRegionCreate();
  mlirRegionTakeBody(body, mlirOperationGetRegion(preRun, 0));
  MlirOperationState state = mlirOperationStateGet(ref("util.initializer"), location);
  mlirOperationStateAddAttributes(&state, 1, &type);
  mlirOperationStateAddOwnedRegions(&state, 1, &body);
  insertBefore(preRun, mlirOperationCreate(&state));
  mlirOperationDestroy(preRun);
}
