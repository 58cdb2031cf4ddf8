// The elements of a trial's float values, for the checks that need to see them.

#ifndef PRERUN_ABSORB_NUMBERS_H
#define PRERUN_ABSORB_NUMBERS_H

#include "capi/core/data_type.h"
#include "passes/plan/rewrite/broadcast_source.h"
#include "passes/plan/trial.h"

#include <float.h>
#include <math.h>

/// Elements of f16, bf16, f32 or f64. A single one stands for every index.
typedef struct {
  Buffer *buffer;
  int size;
  int64_t count;
  const FloatFormat *format;
} Numbers;

/// These two give why the elements cannot be had, if so. The caller releases the buffer anyway.
/// `value` may be null, after a failure of the engine.
Reason numbersOfValue(Engine *engine, const Value *value, const FloatFormat *format,
                      Numbers *numbers);
/// The elements of the source, along the axes on which it varies. The trial must have watched it.
Reason numbersOfBroadcastSource(Trial *trial, const BroadcastSource *broadcast, Numbers *numbers);

static inline const FloatFormat *floatFormatOf(MlirType type) {
  return dataTypeFloatFormat(elementOf(type).storage);
}
static inline uint64_t smallestNormalBits(const FloatFormat *format) {
  return UINT64_C(1) << format->mantissaBits;
}
static inline uint64_t signBit(const FloatFormat *format) {
  return smallestNormalBits(format) << format->exponentBits;
}

static inline double floatOfBits(const FloatFormat *format, uint64_t bits) {
  int exponent = (int)((bits & (signBit(format) - 1)) >> format->mantissaBits);
  uint64_t fraction = bits & (smallestNormalBits(format) - 1);
  double magnitude = fraction ? (double)NAN : (double)INFINITY;
  if (!exponent) {
    magnitude = ldexp((double)fraction, 1 - format->bias - format->mantissaBits);
  } else if (exponent + 1 < 1 << format->exponentBits) {
    uint64_t wide = (uint64_t)(exponent - format->bias + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1) |
                    fraction << (DBL_MANT_DIG - 1 - format->mantissaBits);
    memcpy(&magnitude, &wide, sizeof magnitude);
  }
  return bits & signBit(format) ? -magnitude : magnitude;
}

static inline uint64_t bitsAt(const Numbers *numbers, int64_t index) {
  const char *element = numbers->buffer->data + (numbers->count > 1 ? index : 0) * numbers->size;
  uint64_t bits = 0;
  // A copy of a known size is one load.
  if (numbers->size == 2)
    memcpy(&bits, element, 2);
  else if (numbers->size == 4)
    memcpy(&bits, element, 4);
  else
    memcpy(&bits, element, (size_t)numbers->size);
  return bits;
}

static inline double numberAt(const Numbers *numbers, int64_t index) {
  uint64_t bits = bitsAt(numbers, index);
  float single;
  memcpy(&single, &bits, sizeof single);
  return numbers->size == sizeof single ? (double)single : floatOfBits(numbers->format, bits);
}

static inline double smallestNormal(const FloatFormat *format) {
  return floatOfBits(format, smallestNormalBits(format));
}
static inline double largestFinite(const FloatFormat *format) {
  return floatOfBits(format, signBit(format) - smallestNormalBits(format) - 1);
}

#endif // PRERUN_ABSORB_NUMBERS_H
