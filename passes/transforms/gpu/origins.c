#include "passes/transforms/gpu/origins.h"

#include "capi/core/functions.h"
#include "passes/ops/table.h"
#include "passes/transforms/gpu/launches.h"

#include "mlir-c/Dialect/GPU.h"

static bool viewsOperand(MlirOperation op, intptr_t position) {
  return opRowOf(op)->bufferShift && (position == 0 || opHas(op, TRAIT_VIEWS_EACH_OPERAND));
}

MlirValue viewOfOperand(MlirOperation op, intptr_t operand) {
  return viewsOperand(op, operand) ? mlirOperationGetResult(op, operand) : (MlirValue){NULL};
}

bool opGivesIndependentBuffer(MlirOperation op) {
  return opHas(op, TRAIT_NEW_BUFFER) || opIs(op, "gpu.alloc") ||
         opIs(op, "gpu.dynamic_shared_memory");
}

bool typeMayBeAddress(MlirType type) {
  if (mlirTypeIsAVector(type))
    type = elementTypeOf(type);
  return !mlirTypeIsAIndex(type) && !mlirTypeIsAInteger(type) && !mlirTypeIsAFloat(type) &&
         !mlirTypeIsAComplex(type) && !mlirTypeIsAGPUAsyncTokenType(type);
}

static OriginKind kindOfRoot(MlirValue root) {
  if (mlirValueIsABlockArgument(root)) {
    MlirBlock block = mlirBlockArgumentGetOwner(root);
    MlirOperation owner = mlirBlockGetParentOperation(block);
    if (opIsFunctionLike(owner) && mlirBlockEqual(block, opBlock(owner, 0)))
      return ORIGIN_ARGUMENT;
  }
  return !typeMayBeAddress(mlirValueGetType(root)) || opGivesIndependentBuffer(definingOp(root))
             ? ORIGIN_INDEPENDENT
             : ORIGIN_OPAQUE;
}

BufferOrigin originOf(OriginMap **known, MlirValue value) {
  struct {
    MlirValue value;
    uint64_t shift;
  } *views = NULL;
  while (hmgeti(*known, value.ptr) < 0) {
    // Entered before its source, because views in an unreachable block may form a cycle.
    hmput(*known, value.ptr, ((BufferOrigin){kindOfRoot(value), value, 0}));
    MlirOperation op = definingOp(value);
    if (mlirOperationIsNull(op))
      break;
    intptr_t position = mlirOpResultGetResultNumber(value);
    if (!viewsOperand(op, position))
      break;
    arrput(views, ((typeof(*views)){value, opRowOf(op)->bufferShift(op)}));
    value = mlirOperationGetOperand(op, position);
  }
  BufferOrigin origin = hmget(*known, value.ptr);
  for (ptrdiff_t i = arrlen(views) - 1; i >= 0; --i) {
    origin.shifts |= views[i].shift;
    hmput(*known, views[i].value.ptr, origin);
  }
  arrfree(views);
  return origin;
}
