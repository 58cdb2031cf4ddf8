#include "passes/driver/check/random.h"

#include "passes/eval/lazy/views.h"
#include "passes/eval/scalar/floats.h"

#include <math.h>

static Register emitXorShift(Builder *builder, Register bits, uint64_t shift) {
  return emitBinary(builder, OP_XOR, bits,
                    emitWithConstant(builder, OP_SHIFT_RIGHT_UNSIGNED, bits, shift));
}

/// 32 random bits from an integer lane of any size.
static Register emitHash(Builder *builder, Register lane, uint32_t seed) {
  const uint32_t goldenRatio = 0x9e3779b9;
  Register bits = sizeOf(builder, lane) == 8 ? emitXorShift(builder, lane, 32) : lane;
  if (sizeOf(builder, bits) != 4)
    bits = emitConversion(builder, OP_ZERO_EXTEND, 4, bits);
  for (uint32_t round = 1; round <= 3; ++round) {
    bits = emitWithConstant(builder, OP_ADD, bits, (uint32_t)((seed + round) * goldenRatio));
    bits = emitXorShift(builder, emitWithConstant(builder, OP_MULTIPLY, bits, goldenRatio), 15);
  }
  return bits;
}

/// An f32 or f64 of `size` bytes.
static Register emitUniform(Builder *builder, Register hash, int size, double low, double high) {
  Register number = emitConversion(builder, OP_SIGNED_TO_FLOAT, size, hash);
  number = emitBinary(builder, OP_FLOAT_MULTIPLY, number,
                      emitFloat(builder, size, ldexp(high - low, -32)));
  return emitBinary(builder, OP_FLOAT_ADD, number, emitFloat(builder, size, (low + high) / 2));
}

static Register emitRounded(Builder *builder, Register wide, Element element) {
  return roundFloat(&(ScalarOp){.builder = builder, .poison = NO_REGISTER}, wide, element);
}

static Register emitRandomFloat(Builder *builder, Register position, Element element,
                                Distribution distribution, uint32_t seed) {
  Register hash = emitHash(builder, position, seed);
  int size = element.size == F64_SIZE ? F64_SIZE : F32_SIZE;
  return emitRounded(builder, emitUniform(builder, hash, size, distribution.low, distribution.high),
                     element);
}

static Register emitRandomInteger(Builder *builder, Register position, int64_t rowLength,
                                  Element element, Distribution distribution, uint32_t seed) {
  Register number = emitConversion(builder, OP_ZERO_EXTEND, 8, emitHash(builder, position, seed));
  if (distribution.isMask) {
    Register column =
        emitWithConstant(builder, OP_REMAINDER_UNSIGNED, position, (uint64_t)rowLength);
    number =
        emitBinary(builder, OP_OR, emitCompareWith(builder, OP_COMPARE_UNSIGNED, EQUAL, column, 0),
                   emitCompareWith(builder, OP_COMPARE_UNSIGNED, LESS, number, 3ULL << 30));
  } else if (distribution.count) {
    number = emitWithConstant(builder, OP_REMAINDER_UNSIGNED, number, (uint64_t)distribution.count);
  }
  if (sizeOf(builder, number) != element.size)
    number = emitConversion(builder, OP_ZERO_EXTEND, element.size, number);
  return maskInteger(builder, number, element);
}

Value *randomValue(Engine *engine, const Shape *shape, MlirType type, Distribution distribution,
                   uint32_t seed) {
  Element element = elementOf(type);
  if (!shapeElements(shape))
    return valueUninitialised(shape, element.size);
  Nest nest;
  nestInit(&nest, engine, &(Shape){1, {shapeElements(shape)}});
  Builder *builder = &nest.builder;
  Register position = nestIndex(&nest, 0), lane;
  if (element.kind == ELEMENT_COMPLEX) {
    Element part = elementOf(mlirComplexTypeGetElementType(elementTypeOf(type)));
    Register real = emitRandomFloat(builder, position, part, distribution, seed);
    Register imaginary = emitRandomFloat(builder, position, part, distribution, ~seed);
    lane = emitLanes(builder, OP_PAIR, element.size, 0, real, imaginary, NO_REGISTER);
  } else if (element.kind == ELEMENT_FLOAT) {
    lane = emitRandomFloat(builder, position, element, distribution, seed);
  } else {
    int64_t rowLength = shape->rank ? shape->extents[shape->rank - 1] : 1;
    lane = emitRandomInteger(builder, position, rowLength, element, distribution, seed);
  }
  return reshapeAndRelease(nestFinishOne(&nest, lane), shape);
}

/// A sum of n terms, in any order, is about the exact sum of terms that are each off by the square
/// root of n roundings. So 32 times the spacing of f32 or f64 stands for reordering a sum of
/// thousands of terms. A rewrite in f16 or bf16 may only double the error, so those get the spacing
/// itself.
double perturbationOf(MlirType type) {
  PrerunDataType storage = elementOf(type).storage;
  bool isWide = storage == PRERUN_FLOAT32 || storage == PRERUN_FLOAT64;
  if (!isWide && storage != PRERUN_FLOAT16 && storage != PRERUN_BFLOAT16)
    return 0;
  return ldexp(isWide ? 32 : 1, -dataTypeFloatFormat(storage)->mantissaBits);
}

Value *perturbValue(Engine *engine, Value *value, MlirType type, uint32_t seed) {
  double most = perturbationOf(type);
  if (most == 0 || valueIsSplat(value) || value->initialised)
    return valueRetain(value);
  Nest nest;
  Builder *builder = &nest.builder;
  Register lane = nestLoadWhole(&nest, engine, value, true);
  if (lane != NO_REGISTER) {
    Register wide = decodeFloat(builder, lane, elementOf(type));
    Register share =
        emitUniform(builder, emitHash(builder, lane, seed), sizeOf(builder, wide), -most, most);
    Register moved = emitBinary(builder, OP_FLOAT_ADD, wide,
                                emitBinary(builder, OP_FLOAT_MULTIPLY, wide, share));
    Register isWhole =
        compareFloats(builder, EQUAL, wide, emitUnary(builder, OP_FLOAT_TRUNCATE, wide));
    lane = emitSelect(builder, isWhole, lane, emitRounded(builder, moved, elementOf(type)));
  }
  return nestFinishOne(&nest, lane);
}
