#include "passes/ops/table.h"

static uint64_t noShift(__attribute__((unused)) MlirOperation op) { return 0; }

static bool readStaticOffset(MlirType type, int64_t *offset) {
  if (!mlirTypeIsAMemRef(type))
    return false;
  int64_t *strides = allocate((size_t)mlirShapedTypeGetRank(type), sizeof *strides);
  bool isStrided =
      mlirLogicalResultIsSuccess(mlirMemRefTypeGetStridesAndOffset(type, strides, offset));
  free(strides);
  return isStrided && !mlirShapedTypeIsDynamicStrideOrOffset(*offset);
}

static uint64_t shiftByOffsets(MlirOperation op) {
  int64_t from, to;
  if (!readStaticOffset(operandType(op, 0), &from) || !readStaticOffset(resultType(op, 0), &to))
    return UNKNOWN_SHIFT;
  if (from == to)
    return 0;
  MlirType element = elementTypeOf(resultType(op, 0));
  unsigned bits = mlirTypeIsAInteger(element) ? mlirIntegerTypeGetWidth(element)
                  : mlirTypeIsAFloat(element) ? mlirFloatTypeGetWidth(element)
                                              : 0;
  // The size of any other element depends on the lowering.
  bool hasFixedSize = bits >= 8 && (bits & (bits - 1)) == 0;
  return hasFixedSize ? ((uint64_t)to - (uint64_t)from) * (bits / 8) : UNKNOWN_SHIFT;
}

static uint64_t shiftByOperand(MlirOperation op) {
  int64_t bytes;
  return readLiteralInteger(mlirOperationGetOperand(op, 1), &bytes) ? (uint64_t)bytes
                                                                    : UNKNOWN_SHIFT;
}

const OpRow memrefRows[] = {
    {"memref.alloc", .traits = TRAIT_NEW_BUFFER},
    {"memref.alloca", .traits = TRAIT_NEW_BUFFER},
    {"memref.assume_alignment", .bufferShift = noShift},
    {"memref.cast", .bufferShift = noShift},
    {"memref.collapse_shape", .bufferShift = noShift},
    {"memref.dim", .traits = TRAIT_GIVES_EXTENT},
    {"memref.distinct_objects", .traits = TRAIT_VIEWS_EACH_OPERAND, .bufferShift = noShift},
    {"memref.expand_shape", .bufferShift = noShift},
    {"memref.extract_strided_metadata", .bufferShift = shiftByOffsets},
    {"memref.get_global", .traits = TRAIT_NEW_BUFFER},
    {"memref.memory_space_cast", .bufferShift = unknownShift},
    {"memref.rank", .traits = TRAIT_GIVES_EXTENT},
    {"memref.reinterpret_cast", .bufferShift = shiftByOffsets},
    {"memref.reshape", .bufferShift = noShift},
    {"memref.subview", .bufferShift = shiftByOffsets},
    {"memref.transpose", .bufferShift = noShift},
    {"memref.view", .bufferShift = shiftByOperand},
    {"memref.", .traits = TRAIT_PLAIN_ACCESS},
};
