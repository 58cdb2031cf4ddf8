#include "passes/ops/tosa/forms.h"

#include "capi/bridge/newer_api.h"

static bool onlyMovesElements(MlirOperation op) {
  static const char *const names[] = {"tosa.concat", "tosa.gather",  "tosa.identity",
                                      "tosa.pad",    "tosa.reverse", "tosa.scatter",
                                      "tosa.select", "tosa.tile",    "tosa.transpose"};
  for (size_t i = 0; i < COUNT_OF(names); ++i)
    if (opIs(op, names[i]))
      return true;
  return false;
}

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

static int64_t extentOf(const Value *shape, intptr_t i) {
  return mlirDenseElementsAttrGetInt64Value(shape->attribute, i);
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
  return tosaIsUnsigned(type) && onlyMovesElements(op)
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

static bool castIsFaulty(MlirType source, MlirType target) {
  Element from = elementOf(source), to = elementOf(target);
  if (to.kind != ELEMENT_INTEGER || from.kind == ELEMENT_INTEGER)
    return false;
  // It saturates to the signed range, and finds overflow by comparing with infinity.
  return (tosaIsUnsigned(target) && to.bits > 1) || specialsOf(source) != FLOAT_IEEE;
}

/// The lowering reads an unsigned bound in the upper half as negative, and raises it to zero.
static bool clampIsFaulty(MlirOperation op, MlirType type) {
  if (!tosaIsUnsigned(type))
    return false;
  MlirAttribute bound = opAttribute(op, "max_val");
  uint64_t bits = mlirIntegerTypeIsUnsigned(mlirAttributeGetType(bound))
                      ? mlirIntegerAttrGetValueUInt(bound)
                      : (uint64_t)mlirIntegerAttrGetValueInt(bound);
  return bits >> (elementOf(type).bits - 1);
}

/// The ops whose lowering may give a negative number, or saturates to the signed range.
static bool givesSignedResult(MlirOperation op) {
  return opIs(op, "tosa.negate") || opIs(op, "tosa.matmul") ||
         !mlirAttributeIsNull(opAttribute(op, "acc_type"));
}

static bool extentsLieBetween(const Value *shape, int64_t lowest, int64_t highest) {
  for (intptr_t i = 0; i < mlirElementsAttrGetNumElements(shape->attribute); ++i) {
    int64_t extent = extentOf(shape, i);
    if (extent < lowest || extent > highest)
      return false;
  }
  return true;
}

bool tosaLoweringIsFaulty(MlirOperation op, Value *const *operands) {
  if (!mlirOperationGetNumOperands(op) || !mlirOperationGetNumResults(op))
    return false;
  MlirType source = operandType(op, 0), target = resultType(op, 0);
  if (opIs(op, "tosa.cast"))
    return castIsFaulty(source, target);
  // It takes a multiple of -1 for the input's extent.
  if (opIs(op, "tosa.tile"))
    return !extentsLieBetween(operands[1], 1, INT64_MAX);
  // It computes positions in 32 bits.
  if (opIs(op, "tosa.resize") && !(extentsLieBetween(operands[1], 1, INT32_MAX) &&
                                   extentsLieBetween(operands[2], INT32_MIN, INT32_MAX) &&
                                   extentsLieBetween(operands[3], INT32_MIN, INT32_MAX)))
    return true;
  if (opIs(op, "tosa.clamp") && clampIsFaulty(op, source))
    return true;
  if (tosaIsUnsigned(target) && givesSignedResult(op))
    return true;
  // MLIR 21 adds these in their own type, and not in f32.
  if (LLVM_VERSION_MAJOR < 22 && opIs(op, "tosa.reduce_sum") &&
      mlirTypeIsABF16(elementTypeOf(source)))
    return true;
  return !onlyMovesElements(op) && (lacksZeroOrNan(source) || lacksZeroOrNan(target));
}
