#include "passes/plan/rewrite/structure.h"

#include "capi/bridge/queries.h"
#include "mlir-c/Dialect/Linalg.h"

MlirAffineMap operandMap(const Structure *structure, int operand) {
  return mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(structure->maps, operand));
}

int loopOfSubscript(MlirAffineMap map, int dimension) {
  MlirAffineExpr subscript = mlirAffineMapGetResult(map, dimension);
  return mlirAffineExprIsADim(subscript) ? (int)mlirAffineDimExprGetPosition(subscript) : -1;
}

unsigned loopsOfMap(MlirAffineMap map) {
  unsigned loops = 0;
  for (int d = 0; d < mlirAffineMapGetNumResults(map); ++d) {
    int loop = loopOfSubscript(map, d);
    loops |= loop < 0 ? 0 : 1U << loop;
  }
  return loops;
}

static bool readExtents(Structure *structure, int operand) {
  MlirType type = operandType(structure->op, operand);
  MlirAffineMap map = operandMap(structure, operand);
  if (!mlirTypeIsARankedTensor(type))
    return !mlirTypeIsAShaped(type);
  const int64_t *extents;
  intptr_t rank = bridgeTypeGetShape(type, &extents);
  if (mlirAffineMapGetNumSymbols(map) || rank > PRERUN_MAX_RANK)
    return false;
  for (int d = 0; d < rank; ++d) {
    int loop = loopOfSubscript(map, d);
    if (loop >= 0 && extents[d] >= 0)
      structure->extents[loop] = extents[d];
  }
  return true;
}

bool readStructureAt(MlirOperation op, int operand, Structure *structure) {
  if (mlirOperationIsNull(op) || !mlirOperationGetNumRegions(op) ||
      !mlirOperationGetNumResults(op) || !bridgeOpIsStructured(op))
    return false;
  *structure = (Structure){.op = op,
                           .maps = mlirLinalgGetIndexingMapsAttribute(op),
                           .body = opBlock(op, 0),
                           .numOperands = (int)mlirOperationGetNumOperands(op)};
  structure->numInputs = structure->numOperands - (int)mlirOperationGetNumResults(op);
  structure->numLoops = (int)mlirAffineMapGetNumDims(operandMap(structure, 0));
  if (structure->numLoops > PRERUN_MAX_RANK ||
      mlirBlockGetNumArguments(structure->body) != structure->numOperands)
    return false;
  for (int loop = 0; loop < structure->numLoops; ++loop)
    structure->extents[loop] = -1;
  for (int i = structure->numInputs; i < structure->numOperands; ++i)
    if (!readExtents(structure, i))
      return false;
  return operand >= structure->numInputs || readExtents(structure, operand);
}

bool readStructure(MlirOperation op, Structure *structure) {
  if (!readStructureAt(op, 0, structure))
    return false;
  for (int i = 1; i < structure->numInputs; ++i)
    if (!readExtents(structure, i))
      return false;
  return true;
}

bool visitsEachOnce(const Structure *structure, int operand) {
  MlirAffineMap map = operandMap(structure, operand);
  bool isUsed[PRERUN_MAX_RANK] = {0};
  for (int d = 0; d < mlirAffineMapGetNumResults(map); ++d) {
    int loop = loopOfSubscript(map, d);
    if (loop >= 0 && !isUsed[loop])
      isUsed[loop] = true;
    else if (mlirShapedTypeGetDimSize(operandType(structure->op, operand), d) != 1)
      return false;
  }
  for (int loop = 0; loop < structure->numLoops; ++loop)
    if (!isUsed[loop] && structure->extents[loop] != 1)
      return false;
  return true;
}

bool isElementwise(const Structure *structure) {
  for (int i = structure->numInputs; i < structure->numOperands; ++i)
    if (valueIsUsed(mlirBlockGetArgument(structure->body, i)) || !visitsEachOnce(structure, i))
      return false;
  return true;
}

bool matchesResultLayout(const Structure *structure, int input) {
  MlirType type = resultType(structure->op, 0);
  if (!mlirTypeEqual(type, operandType(structure->op, input)))
    return false;
  for (int d = 0; d < mlirShapedTypeGetRank(type); ++d)
    if (mlirShapedTypeGetDimSize(type, d) != 1 &&
        loopOfSubscript(operandMap(structure, input), d) !=
            loopOfSubscript(operandMap(structure, structure->numInputs), d))
      return false;
  return true;
}

int inputOfArgument(const Structure *structure, MlirValue scalar) {
  if (!mlirValueIsABlockArgument(scalar) ||
      !mlirBlockEqual(mlirBlockArgumentGetOwner(scalar), structure->body))
    return -1;
  int position = (int)mlirBlockArgumentGetArgNumber(scalar);
  return position < structure->numInputs ? position : -1;
}

MlirValue yieldedValue(const Structure *structure) {
  return mlirOperationGetOperand(mlirBlockGetTerminator(structure->body), 0);
}

void genericSetOperands(MlirOperation generic, const MappedValue *operands, int numOperands) {
  MlirContext context = mlirOperationGetContext(generic);
  MlirValue *values = allocate((size_t)numOperands, sizeof(MlirValue));
  MlirAttribute *maps = allocate((size_t)numOperands, sizeof(MlirAttribute));
  for (int i = 0; i < numOperands; ++i) {
    values[i] = operands[i].value;
    maps[i] = mlirAffineMapAttrGet(operands[i].map);
  }
  int32_t numResults = (int32_t)mlirOperationGetNumResults(generic);
  mlirOperationSetOperands(generic, numOperands, values);
  mlirOperationSetInherentAttributeByName(generic, ref("indexing_maps"),
                                          mlirArrayAttrGet(context, numOperands, maps));
  mlirOperationSetInherentAttributeByName(
      generic, ref("operandSegmentSizes"),
      mlirDenseI32ArrayGet(context, 2, (int32_t[]){numOperands - numResults, numResults}));
  free(values);
  free(maps);
}

MappedValue *collectMappedOperands(MlirOperation generic) {
  Structure structure = {.maps = mlirLinalgGetIndexingMapsAttribute(generic)};
  MappedValue *operands = NULL;
  arrsetcap(operands, (size_t)mlirOperationGetNumOperands(generic) + 1);
  for (int i = 0; i < mlirOperationGetNumOperands(generic); ++i)
    arrput(operands,
           ((MappedValue){mlirOperationGetOperand(generic, i), operandMap(&structure, i)}));
  return operands;
}

bool loopsAreBounded(const MappedValue *operands) {
  uint64_t unbounded = (UINT64_C(1) << mlirAffineMapGetNumDims(operands->map)) - 1;
  // The destinations often settle it.
  for (ptrdiff_t i = arrlen(operands) - 1; unbounded && i >= 0; --i)
    unbounded &= ~(uint64_t)loopsOfMap(operands[i].map);
  return !unbounded;
}

MlirValue genericStageInput(MlirOperation generic, MappedValue **operands, MappedValue input,
                            MlirLocation location) {
  size_t position = arrlenu(*operands) - (size_t)mlirOperationGetNumResults(generic);
  arrput(*operands, input);
  for (size_t i = arrlenu(*operands) - 1; i > position; --i)
    (*operands)[i] = (*operands)[i - 1];
  (*operands)[position] = input;
  return mlirBlockInsertArgument(opBlock(generic, 0), (intptr_t)position,
                                 elementTypeOf(mlirValueGetType(input.value)), location);
}

MlirValue genericAddInput(MlirOperation generic, MappedValue input, MlirLocation location) {
  MappedValue *operands = collectMappedOperands(generic);
  MlirValue argument = genericStageInput(generic, &operands, input, location);
  genericSetOperands(generic, operands, (int)arrlen(operands));
  arrfree(operands);
  return argument;
}

void genericRemoveInputs(MlirOperation generic, bool *removes) {
  MappedValue *operands = collectMappedOperands(generic);
  unsigned bounded = 0;
  for (ptrdiff_t i = 0; i < arrlen(operands); ++i)
    bounded |= removes[i] ? 0 : loopsOfMap(operands[i].map);
  // Erasing one argument of a block renumbers all after it.
  MlirBlock old = opBlock(generic, 0), body = mlirBlockCreate(0, NULL, NULL);
  int numKept = 0;
  for (ptrdiff_t i = 0; i < arrlen(operands); ++i) {
    removes[i] &= !(loopsOfMap(operands[i].map) & ~bounded);
    if (removes[i])
      continue;
    bounded |= loopsOfMap(operands[i].map);
    operands[numKept++] = operands[i];
    MlirValue argument = mlirBlockGetArgument(old, i);
    mlirValueReplaceAllUsesOfWith(argument, mlirBlockAddArgument(body, mlirValueGetType(argument),
                                                                 mlirValueGetLocation(argument)));
  }
  for (MlirOperation op; (op = mlirBlockGetFirstOperation(old)).ptr;) {
    mlirOperationRemoveFromParent(op);
    mlirBlockAppendOwnedOperation(body, op);
  }
  mlirBlockDetach(old);
  mlirBlockDestroy(old);
  mlirRegionAppendOwnedBlock(mlirOperationGetRegion(generic, 0), body);
  genericSetOperands(generic, operands, numKept);
  arrfree(operands);
}
