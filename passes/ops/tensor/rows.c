#include "passes/ops/table.h"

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
    {"tensor.bitcast", .traits = TRAIT_REINTERPRETS},
    {"tensor.cast", .copy = COPY_RETYPE},
    {"tensor.collapse_shape", .copy = COPY_REGROUP},
    {"tensor.dim", .traits = TRAIT_GIVES_EXTENT, .isUnread = readsStaticExtent},
    {"tensor.empty", .traits = TRAIT_EMPTY | TRAIT_SELF_CONTAINED},
    {"tensor.expand_shape", .copy = COPY_REGROUP},
    {"tensor.extract", .traits = TRAIT_GIVES_ELEMENT, .mayTrap = mayBeOutOfBounds},
    {"tensor.extract_slice", .copy = COPY_SLICE},
    {"tensor.from_elements", .traits = TRAIT_SELF_CONTAINED},
    {"tensor.gather", .mayTrap = alwaysMayTrap},
    {"tensor.parallel_insert_slice", .traits = TRAIT_UPDATES_LOOP},
    {"tensor.rank", .isUnread = hasRank},
    {"tensor.reshape", .copy = COPY_RESHAPE},
    {"tensor.scatter", .mayTrap = alwaysMayTrap},
    {"tensor.splat", .copy = COPY_FILL},
    {"tensor.", .traits = TRAIT_PLAIN_REGIONS},
};
