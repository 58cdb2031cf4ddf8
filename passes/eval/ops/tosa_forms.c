#include "passes/eval/ops/tosa_forms.h"

static bool onlyMovesElements(MlirOperation op) {
  static const char *const names[] = {"tosa.concat", "tosa.gather",  "tosa.identity",
                                      "tosa.pad",    "tosa.reverse", "tosa.scatter",
                                      "tosa.select", "tosa.tile",    "tosa.transpose"};
  for (size_t i = 0; i < COUNT_OF(names); ++i)
    if (opIs(op, names[i]))
      return true;
  return false;
}

static bool isUnsigned(MlirType type) {
  MlirType stored = tosaStoredTypeOf(type);
  return mlirTypeIsAInteger(stored) && mlirIntegerTypeIsUnsigned(stored);
}

MlirType tosaLoweredElement(MlirOperation op, MlirType type) {
  return isUnsigned(type) && onlyMovesElements(op)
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
  if (to.kind != ELEMENT_INTEGER)
    return false;
  // It would extend a sign.
  if (from.kind == ELEMENT_INTEGER)
    return isUnsigned(source) && to.bits > from.bits;
  // It saturates to the signed range, and finds overflow by comparing with infinity.
  return isUnsigned(target) || specialsOf(source) != FLOAT_IEEE;
}

static bool extentsLieBetween(const Value *shape, int64_t lowest, int64_t highest) {
  for (intptr_t i = 0; i < mlirElementsAttrGetNumElements(shape->attribute); ++i) {
    int64_t extent = mlirDenseElementsAttrGetInt64Value(shape->attribute, i);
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
  // A widening product extends signs.
  if (opIs(op, "tosa.mul") && isUnsigned(source))
    return elementOf(target).bits != elementOf(source).bits || valueInteger(operands[2], 8);
  return !onlyMovesElements(op) && (lacksZeroOrNan(source) || lacksZeroOrNan(target));
}
