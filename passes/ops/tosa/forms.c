// TOSA's verifiers admit more than upstream's lowering handles. These sort out which is which.

#include "capi/bridge/newer_api.h"
#include "passes/ops/tosa/evaluation.h"

bool tosaIsUnsigned(MlirType type) {
  MlirType stored = tosaStoredTypeOf(type);
  return mlirTypeIsAInteger(stored) &&
         (mlirIntegerTypeIsUnsigned(stored) || mlirIntegerTypeGetWidth(stored) == 1);
}

/// The C API can read a mode only as text.
bool tosaHasMode(MlirOperation op, const char *attribute, const char *mode) {
  char *text = attributeToText(opAttribute(op, attribute));
  bool hasMode = strstr(text, mode) != NULL;
  free(text);
  return hasMode;
}

ResizeAxis tosaResizeAxis(const Call *call, int axis) {
  return (ResizeAxis){.inputs = call->operands[0]->shape.extents[1 + axis],
                      .outputs = call->results[0]->shape.extents[1 + axis],
                      .numerator = extentOf(call->operands[1], 2L * axis),
                      .denominator = extentOf(call->operands[1], 2L * axis + 1),
                      .offset = extentOf(call->operands[2], axis),
                      .border = extentOf(call->operands[3], axis)};
}

MlirType tosaLoweredElement(MlirOperation op, MlirType type) {
  return tosaIsUnsigned(type) && opRowOf(op)->parameter & ONLY_MOVES
             ? mlirIntegerTypeGet(mlirTypeGetContext(type), elementOf(type).bits)
             : tosaStoredTypeOf(type);
}

/// FLOAT_IEEE for what is not a float.
static FloatSpecials specialsOf(MlirType type) {
  const FloatFormat *format = dataTypeFloatFormat(elementOf(type).storage);
  return format ? format->specials : FLOAT_IEEE;
}

/// The lowering asks APFloat for zeros and NaNs, which is undefined for a format that has none.
static bool lacksZeroOrNan(MlirType type) {
  return specialsOf(type) == FLOAT_FINITE || specialsOf(type) == FLOAT_EXPONENT_ONLY;
}

/// The faults that any op may have. A lowering that has an accumulator may give a negative number,
/// or saturates to the signed range.
static bool typesAreFaulty(Call *call) {
  MlirType source = operandType(call->op, 0), target = resultType(call->op, 0);
  int flags = call->row->parameter;
  if (tosaIsUnsigned(target) &&
      (flags & GIVES_SIGNED || !mlirAttributeIsNull(opAttribute(call->op, "acc_type"))))
    return true;
  return !(flags & ONLY_MOVES) && (lacksZeroOrNan(source) || lacksZeroOrNan(target));
}

bool castIsFaulty(Call *call) {
  MlirType source = operandType(call->op, 0), target = resultType(call->op, 0);
  Element from = elementOf(source), to = elementOf(target);
  if (to.kind != ELEMENT_INTEGER || from.kind == ELEMENT_INTEGER)
    return false;
  // It saturates to the signed range, and finds overflow by comparing with infinity.
  return (tosaIsUnsigned(target) && to.bits > 1) || specialsOf(source) != FLOAT_IEEE;
}

/// The lowering reads an unsigned bound in the upper half as negative, and raises it to zero.
bool clampIsFaulty(Call *call) {
  if (!tosaIsUnsigned(operandType(call->op, 0)))
    return typesAreFaulty(call);
  MlirAttribute bound = opAttribute(call->op, "max_val");
  uint64_t bits = mlirIntegerTypeIsUnsigned(mlirAttributeGetType(bound))
                      ? mlirIntegerAttrGetValueUInt(bound)
                      : (uint64_t)mlirIntegerAttrGetValueInt(bound);
  return bits >> (operandElement(call, 0).bits - 1) || typesAreFaulty(call);
}

static bool extentsLieBetween(const Value *shape, int64_t lowest, int64_t highest) {
  for (intptr_t i = 0; i < rankOf(shape); ++i)
    if (extentOf(shape, i) < lowest || extentOf(shape, i) > highest)
      return false;
  return true;
}

/// The lowering takes a multiple of -1 for the input's extent.
bool tileIsFaulty(Call *call) { return !extentsLieBetween(call->operands[1], 1, INT64_MAX); }

/// The lowering computes positions in 32 bits.
bool resizeIsFaulty(Call *call) {
  return !extentsLieBetween(call->operands[1], 1, INT32_MAX) ||
         !extentsLieBetween(call->operands[2], INT32_MIN, INT32_MAX) ||
         !extentsLieBetween(call->operands[3], INT32_MIN, INT32_MAX) || typesAreFaulty(call);
}

/// MLIR 21 adds bf16 in its own type, and not in f32.
bool sumIsFaulty(Call *call) {
  return (LLVM_VERSION_MAJOR < 22 && mlirTypeIsABF16(elementTypeOf(operandType(call->op, 0)))) ||
         typesAreFaulty(call);
}

bool tosaLoweringIsFaulty(Call *call) {
  const TosaChecks *checks = call->row->details;
  return call->numOperands && call->numResults &&
         (checks->isFaulty ? checks->isFaulty : typesAreFaulty)(call);
}
