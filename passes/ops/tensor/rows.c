#include "passes/ops/tensor/evaluation.h"

#include "capi/core/op_fold.h"

static bool readsStaticExtent(MlirOperation dim, intptr_t operand) {
  MlirType type = operandType(dim, operand);
  if (!mlirTypeIsARankedTensor(type))
    return false;
  MlirAttribute value = knownValueOf(mlirOperationGetOperand(dim, 1)).value;
  if (mlirAttributeIsNull(value) || !mlirAttributeIsAInteger(value))
    return typeHasStaticShape(type);
  int64_t d = mlirIntegerAttrGetValueInt(value);
  return d >= 0 && d < mlirShapedTypeGetRank(type) && !mlirShapedTypeIsDynamicDim(type, d);
}

static bool hasRank(MlirOperation op, intptr_t operand) {
  return mlirTypeIsARankedTensor(operandType(op, operand));
}

static bool mayBeOutOfBounds(MlirOperation extract) {
  int64_t index;
  for (intptr_t i = 1; i < mlirOperationGetNumOperands(extract); ++i)
    if (!readLiteralInteger(mlirOperationGetOperand(extract, i), &index) || index < 0 ||
        index >= mlirShapedTypeGetDimSize(operandType(extract, 0), i - 1))
      return true;
  return false;
}

const OpRow tensorRows[] = {
    {"tensor.bitcast", .scalar = {emitBitcast, OP_COPY, 0}, .traits = TRAIT_REINTERPRETS},
    {"tensor.cast", .rule = {runCast, MOVES_ELEMENTS}, .copy = COPY_RETYPE},
    {"tensor.collapse_shape", .rule = {runCollapse, MOVES_ELEMENTS}, .copy = COPY_REGROUP},
    {"tensor.concat", .rule = {runConcat, MOVES_ELEMENTS}},
    {"tensor.dim", .rule = {runDim, READS_SHAPES}, .traits = TRAIT_GIVES_EXTENT,
     .isUnread = readsStaticExtent},
    {"tensor.empty", .rule = {runEmpty, READS_ELEMENTS},
     .traits = TRAIT_EMPTY | TRAIT_SELF_CONTAINED},
    {"tensor.expand_shape", .rule = {runExpand, MOVES_ELEMENTS}, .copy = COPY_REGROUP},
    {"tensor.extract", .rule = {runExtract, MOVES_ELEMENTS}, .traits = TRAIT_GIVES_ELEMENT,
     .mayTrap = mayBeOutOfBounds},
    {"tensor.extract_slice", .rule = {runExtractSlice, MOVES_ELEMENTS}, .copy = COPY_SLICE},
    {"tensor.from_elements", .rule = {runFromElements, READS_ELEMENTS},
     .traits = TRAIT_SELF_CONTAINED},
    {"tensor.gather", .rule = {runGather, READS_ELEMENTS}, .mayTrap = alwaysMayTrap},
    {"tensor.generate", .rule = {runGenerate, READS_ELEMENTS}},
    {"tensor.insert", .rule = {runInsert, MOVES_ELEMENTS}},
    {"tensor.insert_slice", .rule = {runInsertSlice, MOVES_ELEMENTS}},
    {"tensor.pad", .rule = {runPad, MOVES_ELEMENTS}},
    {"tensor.parallel_insert_slice", .traits = TRAIT_UPDATES_LOOP},
    {"tensor.rank", .rule = {runRank, READS_SHAPES}, .isUnread = hasRank},
    {"tensor.reshape", .rule = {runReshape, MOVES_ELEMENTS}, .copy = COPY_RESHAPE},
    {"tensor.scatter", .rule = {runScatter, MOVES_ELEMENTS}, .mayTrap = alwaysMayTrap},
    {"tensor.splat", .rule = {runSplat, READS_ELEMENTS}, .copy = COPY_FILL},
    {"tensor.", .traits = TRAIT_PLAIN_REGIONS},
};
