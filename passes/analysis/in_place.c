#include "passes/analysis/in_place.h"

#include "capi/bridge/queries.h"

static bool isLoop(MlirOperation op) {
  return opIs(op, "scf.for") || opIs(op, "scf.while") || opIs(op, "affine.for");
}

/// The value whose memory a result takes over, or null.
static MlirValue destinationOf(MlirValue result) {
  static const struct {
    const char *name;
    intptr_t destination;
  } ops[] = {
      {"tensor.cast", 0},   {"tensor.collapse_shape", 0}, {"tensor.expand_shape", 0},
      {"tensor.insert", 1}, {"tensor.insert_slice", 1},   {"linalg.pack", 1},
      {"linalg.unpack", 1}, {"linalg.softmax", 1},
  };
  MlirOperation op = mlirOpResultGetOwner(result);
  intptr_t position = mlirOpResultGetResultNumber(result);
  for (size_t i = 0; i < COUNT_OF(ops); ++i)
    if (opIs(op, ops[i].name))
      return mlirOperationGetOperand(op, ops[i].destination);
  if (opIs(op, "scf.if"))
    return mlirOperationGetOperand(mlirBlockGetTerminator(opBlock(op, 0)), position);
  intptr_t firstOutput = mlirOperationGetNumOperands(op) - mlirOperationGetNumResults(op);
  return firstOutput >= 0 && (bridgeOpIsStructured(op) || isLoop(op) || opIs(op, "scf.forall"))
             ? mlirOperationGetOperand(op, firstOutput + position)
             : (MlirValue){NULL};
}

static bool isCarried(CarriedTensors **known, MlirValue value) {
  MlirValue *chain = NULL;
  while (!mlirValueIsNull(value) && mlirValueIsAOpResult(value) && hmgeti(*known, value) < 0) {
    // Entered at once, because the ops of an unreachable block may form a cycle.
    hmput(*known, value, false);
    arrput(chain, value);
    value = destinationOf(value);
  }
  bool carried = !mlirValueIsNull(value) &&
                 (mlirValueIsAOpResult(value)
                      ? hmget(*known, value)
                      : isLoop(mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(value))));
  for (ptrdiff_t i = 0; carried && i < arrlen(chain); ++i)
    hmput(*known, chain[i], true);
  arrfree(chain);
  return carried;
}

bool resultMustStayInPlace(CarriedTensors **known, MlirValue result) {
  if (!mlirTypeIsATensor(mlirValueGetType(result)))
    return false;
  FOR_EACH_USE (use, result) {
    if (mlirOpOperandGetOperandNumber(use) == 1 &&
        opIs(mlirOpOperandGetOwner(use), "bufferization.materialize_in_destination"))
      return true;
  }
  return !opIs(mlirOperationGetParentOperation(mlirOpResultGetOwner(result)), "func.func") &&
         isCarried(known, result);
}
