// The value queries that need only the IR. Those that read data are in passes/ops/value_data.c.

#include "prerun-c/Value.h"

#include "capi/bridge/newer_api.h"
#include "capi/core/data_type.h"
#include "capi/core/ir.h"

#include <inttypes.h>

intptr_t prerunValueGetShape(MlirValue value, intptr_t capacity, int64_t *shape) {
  if (mlirValueIsNull(value))
    return -1;
  MlirType type = mlirValueGetType(value);
  if (mlirTypeIsAInteger(type) || mlirTypeIsAIndex(type) || mlirTypeIsAFloat(type) ||
      mlirTypeIsAComplex(type))
    return 0;
  if (!mlirTypeIsAShaped(type) || !mlirShapedTypeHasRank(type)) {
    char *text = typeToText(type);
    errorAt(mlirValueGetLocation(value), "type '%s' has no known shape", text);
    free(text);
    return -1;
  }
  intptr_t rank = mlirShapedTypeGetRank(type);
  for (intptr_t d = 0; d < minInt(rank, capacity); ++d) {
    bool isDynamic = mlirShapedTypeIsDynamicDim(type, d) ||
                     (mlirTypeIsAVector(type) && mlirVectorTypeIsDimScalable(type, d));
    shape[d] = isDynamic ? PRERUN_DYNAMIC_EXTENT : mlirShapedTypeGetDimSize(type, d);
  }
  return rank;
}

PrerunDataType prerunValueGetDataType(MlirValue value) {
  if (mlirValueIsNull(value))
    return PRERUN_UNDEFINED;
  return prerunDataTypeFromType(storedTypeOf(mlirValueGetType(value)), mlirValueGetLocation(value));
}

static Status checkIndex(MlirOperation op, intptr_t index, intptr_t (*count)(MlirOperation),
                         const char *noun) {
  if (mlirOperationIsNull(op))
    return STATUS_ERROR;
  if (index >= 0 && index < count(op))
    return STATUS_OK;
  return errorAt(mlirOperationGetLocation(op), "'%.*s' has no %s %" PRIdPTR ": it has %" PRIdPTR,
                 REF_ARGS(opName(op)), noun, index, count(op));
}

MlirOperation prerunOperationGetInputDefiningOp(MlirOperation op, intptr_t index) {
  if (failed(checkIndex(op, index, mlirOperationGetNumOperands, "input")))
    return (MlirOperation){NULL};
  MlirValue input = mlirOperationGetOperand(op, index);
  return mlirValueIsNull(input) ? (MlirOperation){NULL} : definingOp(input);
}

static int depthOf(MlirOperation op) {
  int depth = 0;
  for (; !mlirOperationIsNull(op); op = mlirOperationGetParentOperation(op))
    ++depth;
  return depth;
}

/// For two different ops with one parent. Ops that have no parent have no order.
static int compareSiblings(MlirOperation a, MlirOperation b) {
  MlirBlock blockOfA = mlirOperationGetBlock(a), blockOfB = mlirOperationGetBlock(b);
  if (!mlirBlockIsNull(blockOfA) && mlirBlockEqual(blockOfA, blockOfB))
    return mlirOperationIsBeforeInBlock(a, b) ? -1 : 1;
  MlirOperation parent = mlirOperationGetParentOperation(a);
  for (intptr_t i = 0; !mlirOperationIsNull(parent) && i < mlirOperationGetNumRegions(parent); ++i)
    FOR_EACH_BLOCK (block, mlirOperationGetRegion(parent, i))
      if (mlirBlockEqual(block, blockOfA) || mlirBlockEqual(block, blockOfB))
        return mlirBlockEqual(block, blockOfA) ? -1 : 1;
  return 0;
}

/// Orders two different ops as they are printed. An op comes before the ops inside it.
static int compareOps(MlirOperation a, MlirOperation b) {
  int deeperBy = depthOf(a) - depthOf(b);
  MlirOperation outerA = deeperBy >= 0 ? mlirOperationGetParentOperation(a) : a;
  MlirOperation outerB = deeperBy <= 0 ? mlirOperationGetParentOperation(b) : b;
  if (!mlirOperationEqual(outerA, outerB))
    return compareOps(outerA, outerB);
  return deeperBy ? deeperBy : compareSiblings(a, b);
}

static int compareUses(const void *left, const void *right) {
  MlirOpOperand useA = *(const MlirOpOperand *)left, useB = *(const MlirOpOperand *)right;
  MlirOperation a = mlirOpOperandGetOwner(useA), b = mlirOpOperandGetOwner(useB);
  if (mlirOperationEqual(a, b))
    return (int)mlirOpOperandGetOperandNumber(useA) - (int)mlirOpOperandGetOperandNumber(useB);
  return compareOps(a, b);
}

intptr_t prerunOperationGetOutputUses(MlirOperation op, intptr_t index, intptr_t capacity,
                                      MlirOpOperand *uses) {
  if (failed(checkIndex(op, index, mlirOperationGetNumResults, "output")))
    return -1;
  MlirOpOperand *all = NULL;
  FOR_EACH_USE (use, mlirOperationGetResult(op, index))
    arrput(all, use);
  intptr_t count = arrlen(all);
  if (all && capacity > 0) {
    qsort(all, (size_t)count, sizeof *all, compareUses);
    memcpy(uses, all, (size_t)minInt(count, capacity) * sizeof *all);
  }
  arrfree(all);
  return count;
}

MlirOperation prerunOperationGetOutputFirstUser(MlirOperation op, intptr_t index) {
  MlirOpOperand first = {NULL};
  return prerunOperationGetOutputUses(op, index, 1, &first) > 0 ? mlirOpOperandGetOwner(first)
                                                                : (MlirOperation){NULL};
}
