#include "passes/ops/tensor/evaluation.h"
#include "passes/ops/tensor/shapes.h"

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

static int64_t countLayers(MlirOperation slice, intptr_t operand) {
  MlirType stack = operandType(slice, 0);
  for (intptr_t d = 0; typeHasStaticShape(stack) && d < mlirShapedTypeGetRank(stack); ++d)
    if (mlirShapedTypeIsDynamicSize(opArrayElement(slice, "static_offsets", d)) && !--operand)
      return opArrayElement(slice, "static_sizes", d) == 1 ? mlirShapedTypeGetDimSize(stack, d) : 0;
  return 0;
}

static const SizeOperands allOperands = {.segment = -1}, afterFirst = {.segment = -1, .first = 1};
static const SizeOperands extractedSizes = {.segment = 2, .attribute = "static_sizes"};
static const SizeOperands insertedSizes = {3, .attribute = "static_sizes",
                                           .describesOperand = true};
static const SizeOperands expandedSizes = {-1, 1, .attribute = "static_output_shape"};

const OpRow tensorRows[] = {
    {"tensor.bitcast", .scalar = {emitBitcast, OP_COPY, 0}, .traits = TRAIT_REINTERPRETS,
     .shapes.inferShapes = inferSameShape},
    {"tensor.cast", .rule = {runCast, MOVES_ELEMENTS}, .copy = COPY_RETYPE,
     .shapes = {inferCast, .inferValues = inferSameElements}},
    {"tensor.collapse_shape", .rule = {runCollapse, MOVES_ELEMENTS}, .copy = COPY_REGROUP,
     .shapes = {inferCollapse, .inferValues = inferSameElements,
                .emitResultExtent = emitCollapsedExtent}},
    {"tensor.concat", .rule = {runConcat, MOVES_ELEMENTS},
     .shapes = {inferConcat, .inferValues = inferAllJoined, .emitResultExtent = emitConcatExtent,
                .isConcat = true}},
    {"tensor.dim", .rule = {runDim, READS_SHAPES}, .traits = TRAIT_GIVES_EXTENT,
     .isUnread = readsStaticExtent, .shapes = {inferQuery, .inferValues = inferDim}},
    {"tensor.empty", .rule = {runEmpty, READS_ELEMENTS},
     .traits = TRAIT_EMPTY | TRAIT_SELF_CONTAINED,
     .shapes = {inferFromSizes, .sizes = &allOperands, .allowsEmpty = true}},
    {"tensor.expand_shape", .rule = {runExpand, MOVES_ELEMENTS}, .copy = COPY_REGROUP,
     .shapes = {inferExpand, .inferValues = inferSameElements, .sizes = &expandedSizes}},
    {"tensor.extract", .rule = {runExtract, MOVES_ELEMENTS}, .traits = TRAIT_GIVES_ELEMENT,
     .mayTrap = mayBeOutOfBounds, .shapes = {inferQuery, .inferValues = inferExtract}},
    {"tensor.extract_slice", .rule = {runExtractSlice, MOVES_ELEMENTS}, .copy = COPY_SLICE,
     .countLayers = countLayers,
     .shapes = {inferExtractSlice, .inferValues = inferSlicedValues, .sizes = &extractedSizes}},
    {"tensor.from_elements", .rule = {runFromElements, READS_ELEMENTS},
     .compile = compileFromElements, .traits = TRAIT_SELF_CONTAINED,
     .shapes.inferValues = inferAllJoined},
    {"tensor.gather", .rule = {runGather, READS_ELEMENTS}, .mayTrap = alwaysMayTrap,
     .shapes.inferShapes = inferGather},
    {"tensor.generate", .rule = {runGenerate, READS_ELEMENTS},
     .shapes = {inferFromSizes, .sizes = &allOperands}},
    {"tensor.insert", .rule = {runInsert, MOVES_ELEMENTS}, .shapes.inferValues = inferInsert},
    {"tensor.insert_slice", .rule = {runInsertSlice, MOVES_ELEMENTS},
     .shapes = {inferInsertSlice, .sizes = &insertedSizes}},
    {"tensor.pad", .rule = {runPad, MOVES_ELEMENTS}, .pads = true,
     .shapes = {inferPad, .emitResultExtent = emitPadExtent}},
    {"tensor.parallel_insert_slice", .traits = TRAIT_UPDATES_LOOP,
     .shapes = {inferInsertSlice, .sizes = &insertedSizes}},
    {"tensor.rank", .rule = {runRank, READS_SHAPES}, .isUnread = hasRank,
     .shapes = {inferQuery, .inferValues = inferRank}},
    {"tensor.reshape", .rule = {runReshape, MOVES_ELEMENTS}, .copy = COPY_RESHAPE,
     .shapes = {inferReshape, .inferValues = inferSameElements, .allowsEmpty = true}},
    {"tensor.scatter", .rule = {runScatter, MOVES_ELEMENTS}, .mayTrap = alwaysMayTrap,
     .shapes.inferShapes = inferScatter},
    {"tensor.splat", .rule = {runSplat, READS_ELEMENTS}, .copy = COPY_FILL,
     .shapes = {inferFromSizes, .sizes = &afterFirst}},
    {"tensor.", .traits = TRAIT_PLAIN_REGIONS},
};
