#include "passes/ops/quant/casts.h"

#include "mlir-c/Dialect/Quant.h"

#include <math.h>

MlirType quantizedTypeOf(MlirOperation cast) {
  MlirType operand = elementTypeOf(operandType(cast, 0));
  return mlirTypeIsAQuantizedType(operand) ? operand : elementTypeOf(resultType(cast, 0));
}

/// Rounds an f32 or f64 to `type`, and gives it as an f64, which holds every stored integer.
static Register inType(ScalarOp *op, Register wide, Element type) {
  return emitConversion(op->builder, OP_FLOAT_TO_FLOAT, F64_SIZE, nearestIn(op, wide, type));
}

/// Whether the storage type holds an f64 that is a whole number.
static Register isStorable(Builder *builder, Register number, MlirType quantized) {
  bool isSigned = mlirQuantizedTypeIsSigned(quantized);
  double end = ldexp(1, (int)mlirQuantizedTypeGetStorageTypeIntegralWidth(quantized) - isSigned);
  return emitBoth(builder, compareFloatWith(builder, GREATER | EQUAL, number, isSigned ? -end : 0),
                  compareFloatWith(builder, LESS, number, end));
}

static Register clampToStorage(Builder *builder, Register number, MlirType quantized) {
  Register low =
      emitFloat(builder, F64_SIZE, (double)mlirQuantizedTypeGetStorageTypeMin(quantized));
  Register high =
      emitFloat(builder, F64_SIZE, (double)mlirQuantizedTypeGetStorageTypeMax(quantized));
  return emitBinary(builder, OP_FLOAT_MINIMUM, emitBinary(builder, OP_FLOAT_MAXIMUM, number, low),
                    high);
}

/// Whether the expressed type lost no unit of the quotient, the zero point or their sum.
static Register keepsUnits(ScalarOp *op, Register scale, Register quotient, Register zeroPoint,
                           Register sum) {
  Builder *builder = op->builder;
  Element type = op->inType[0];
  double everyUnitUpTo = ldexp(2, dataTypeFloatFormat(type.storage)->mantissaBits);
  Register isSmall =
      compareFloatWith(builder, LESS, emitUnary(builder, OP_FLOAT_ABS, quotient), everyUnitUpTo);
  Register isExact = compareFloats(
      builder, EQUAL, emitBinary(builder, OP_FLOAT_MULTIPLY, quotient, scale),
      emitConversion(builder, OP_FLOAT_TO_FLOAT, F64_SIZE, decodeFloat(builder, op->in[0], type)));
  return emitBoth(builder, emitBinary(builder, OP_OR, isSmall, isExact),
                  emitBoth(builder,
                           compareFloats(builder, EQUAL, zeroPoint, inType(op, zeroPoint, type)),
                           compareFloats(builder, EQUAL, sum, inType(op, sum, type))));
}

/// The definition leaves the rounding to an integer to the pipeline, and says nothing of one that
/// the storage type cannot hold. So both whole numbers around the quotient must be stored alike.
static Register quantize(ScalarOp *op, MlirType quantized, Register scale, Register zeroPoint) {
  Builder *builder = op->builder;
  Element type = op->inType[0];
  Register divisor = nearestIn(op, scale, type);
  Register quotient = inType(
      op, emitBinary(builder, OP_FLOAT_DIVIDE, decodeFloat(builder, op->in[0], type), divisor),
      type);
  Register below =
      emitBinary(builder, OP_FLOAT_ADD, emitUnary(builder, OP_FLOAT_FLOOR, quotient), zeroPoint);
  Register above =
      emitBinary(builder, OP_FLOAT_ADD, emitUnary(builder, OP_FLOAT_CEIL, quotient), zeroPoint);
  Register stored = clampToStorage(builder, below, quantized);

  Register holds = compareFloats(builder, EQUAL, stored, clampToStorage(builder, above, quantized));
  holds = emitBoth(builder, holds,
                   emitBoth(builder, isStorable(builder, below, quantized),
                            isStorable(builder, above, quantized)));
  holds =
      emitBoth(builder, holds, keepsUnits(op, inType(op, scale, type), quotient, zeroPoint, below));
  requireUnlessPoison(op, holds, REASON_UNSPECIFIED);
  Register integer = emitConversion(builder, OP_FLOAT_TO_SIGNED, sizeof(int64_t), stored);
  return maskInteger(builder, emitConversion(builder, OP_ZERO_EXTEND, op->outType.size, integer),
                     op->outType);
}

static Register dequantize(ScalarOp *op, MlirType quantized, Register scale, Register zeroPoint) {
  Builder *builder = op->builder;
  Element type = op->outType;
  Register number =
      roundInteger(op, op->in[0], op->inType[0], mlirQuantizedTypeIsSigned(quantized), type);
  if (!isConstant(builder, zeroPoint) || constantBits(builder, zeroPoint))
    number = roundFloat(op,
                        emitBinary(builder, OP_FLOAT_SUBTRACT, decodeFloat(builder, number, type),
                                   nearestIn(op, zeroPoint, type)),
                        type);
  return roundFloat(op,
                    emitBinary(builder, OP_FLOAT_MULTIPLY, decodeFloat(builder, number, type),
                               nearestIn(op, scale, type)),
                    type);
}

Register emitQuantCast(ScalarOp *op, Register scale, Register zeroPoint) {
  MlirType quantized = quantizedTypeOf(op->op);
  zeroPoint = emitConversion(op->builder, OP_SIGNED_TO_FLOAT, F64_SIZE, zeroPoint);
  // The lowering wraps a zero point to the storage type.
  emitRequirement(op->builder, isStorable(op->builder, zeroPoint, quantized),
                  REASON_FAULTY_CONVERSION);
  return (op->outType.kind == ELEMENT_FLOAT ? dequantize : quantize)(op, quantized, scale,
                                                                     zeroPoint);
}

Register castPerLayer(ScalarOp *op) {
  MlirType quantized = quantizedTypeOf(op->op);
  if (!mlirTypeIsAUniformQuantizedType(quantized))
    return NO_REGISTER;
  return emitQuantCast(
      op, emitFloat(op->builder, F64_SIZE, mlirUniformQuantizedTypeGetScale(quantized)),
      emitConstant(op->builder, sizeof(int64_t),
                   (uint64_t)mlirUniformQuantizedTypeGetZeroPoint(quantized)));
}
