#include "passes/transforms/fuse/link.h"

#include "capi/core/data_type.h"
#include "passes/ops/roles.h"
#include "passes/plan/rewrite/axes.h"

static bool isPlainTensor(MlirType type) {
  return mlirTypeIsARankedTensor(type) && mlirShapedTypeGetRank(type) <= PRERUN_MAX_RANK &&
         mlirAttributeIsNull(mlirRankedTensorTypeGetEncoding(type));
}

/// Whether the op is a cheap conversion to more bits, which a consumer can afford at every read.
static bool isWidening(MlirOperation op) {
  if (!opRowOf(op)->scalar.emit || opHas(op, TRAIT_COSTLY) || mlirOperationGetNumOperands(op) != 1)
    return false;
  int bits = elementOf(operandType(op, 0)).bits;
  return bits && bits < elementOf(resultType(op, 0)).bits;
}

/// Gives each dimension of the input the place in the result of the loop that `loops` has for it.
static bool placeLoops(CopyLink *link, const Structure *structure, const int *loops) {
  MlirType type = mlirValueGetType(link->input);
  for (int d = 0; d < mlirShapedTypeGetRank(type); ++d) {
    Axes axis = {1, {loops[d]}, {0}};
    bool isPlaced =
        loops[d] >= 0 && axesOutOfLoops(&axis, operandMap(structure, structure->numInputs));
    if (!isPlaced && mlirShapedTypeGetDimSize(type, d) != 1)
      return false;
    link->targets[d] = isPlaced ? axis.dimensions[0] : -1;
  }
  return true;
}

/// A body that picks its element by a tensor.extract, at nothing but loop counters.
static bool readPickingBody(CopyLink *link, const Structure *structure, MlirOperation pick) {
  FOR_EACH_OP (op, structure->body) {
    if (!mlirOperationEqual(op, pick) && !opHas(op, TRAIT_LOOP_INDEX) && !opIsBodyYield(op))
      return false;
  }
  link->input = mlirOperationGetOperand(pick, 0);
  if (!isPlainTensor(mlirValueGetType(link->input)))
    return false;
  int loops[PRERUN_MAX_RANK] = {0};
  for (intptr_t i = 1; i < mlirOperationGetNumOperands(pick); ++i) {
    MlirOperation counter = definingOp(mlirOperationGetOperand(pick, i));
    if (!opHas(counter, TRAIT_LOOP_INDEX) ||
        !mlirBlockEqual(mlirOperationGetBlock(counter), structure->body))
      return false;
    int loop = loops[i - 1] = (int)mlirIntegerAttrGetValueInt(opAttribute(counter, "dim"));
    // Unlike an operand, the tensor may be larger than the loops.
    if (structure->extents[loop] < 0 ||
        structure->extents[loop] != mlirShapedTypeGetDimSize(operandType(pick, 0), i - 1))
      return false;
  }
  return placeLoops(link, structure, loops);
}

static bool readStructuredLink(CopyLink *link) {
  Structure structure;
  if (!readStructure(link->op, &structure) || !isElementwise(&structure))
    return false;
  link->kind = COPY_BY_MAPS;
  MlirValue element = yieldedValue(&structure);
  MlirOperation last = definingOp(element), next = mlirBlockGetFirstOperation(structure.body);
  if (opHas(last, TRAIT_GIVES_ELEMENT))
    return readPickingBody(link, &structure, last);
  if (mlirOperationEqual(last, next) && isWidening(last)) {
    link->conversion = last;
    element = mlirOperationGetOperand(last, 0);
    next = mlirOperationGetNextInBlock(last);
  }
  int input = inputOfArgument(&structure, element), loops[PRERUN_MAX_RANK] = {0};
  if (input < 0 || !opIsBodyYield(next) || !isPlainTensor(operandType(link->op, input)))
    return false;
  link->input = mlirOperationGetOperand(link->op, input);
  MlirAffineMap map = operandMap(&structure, input);
  for (int d = 0; d < mlirAffineMapGetNumResults(map); ++d)
    loops[d] = loopOfSubscript(map, d);
  return placeLoops(link, &structure, loops);
}

bool readLink(MlirOperation op, CopyLink *link) {
  if (mlirOperationIsNull(op) || mlirOperationGetNumResults(op) != 1 ||
      !mlirOperationGetNumOperands(op) || !isPlainTensor(resultType(op, 0)))
    return false;
  *link = (CopyLink){.op = op, .input = mlirOperationGetOperand(op, 0), .kind = COPY_RETYPE};
  if (mlirOperationGetNumRegions(op))
    return readStructuredLink(link);
  if (!isPlainTensor(operandType(op, 0)))
    return false;
  CopyKind kind = opRowOf(op)->copy;
  if (mlirValueIsNull(copiedValue(op))) {
    link->conversion = op;
    return kind == COPY_CONVERT || isWidening(op);
  }
  if (kind == COPY_PERMUTE) {
    MlirAttribute order = opAttribute(op, opRowOf(op)->permutation);
    for (int d = 0; d < mlirDenseArrayGetNumElements(order); ++d)
      link->targets[mlirDenseI32ArrayGetElement(order, d)] = d;
    link->kind = COPY_BY_MAPS;
  } else if (kind == COPY_RESHAPE || kind == COPY_REGROUP) {
    link->kind = COPY_RESHAPE;
  } else if (kind == COPY_TILE) {
    link->kind = COPY_TILE;
  }
  return kind != COPY_SLICE;
}

bool linkPermutes(const CopyLink *link) {
  int64_t rank = mlirShapedTypeGetRank(mlirValueGetType(link->input));
  for (int d = 0, last = -1; link->kind == COPY_BY_MAPS && d < rank; ++d) {
    if (link->targets[d] >= 0 && link->targets[d] < last)
      return true;
    last = (int)maxInt(last, link->targets[d]);
  }
  return false;
}
