// The elements of a trial's float values, for the checks that need to see them.

#ifndef PRERUN_ABSORB_NUMBERS_H
#define PRERUN_ABSORB_NUMBERS_H

#include "capi/core/data_type.h"
#include "passes/plan/rewrite/broadcast_source.h"
#include "passes/plan/trial.h"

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

uint64_t bitsAt(const Numbers *numbers, int64_t index);
double numberAt(const Numbers *numbers, int64_t index);
double floatOfBits(const FloatFormat *format, uint64_t bits);

static inline const FloatFormat *floatFormatOf(MlirType type) {
  return dataTypeFloatFormat(elementOf(type).storage);
}
static inline uint64_t smallestNormalBits(const FloatFormat *format) {
  return UINT64_C(1) << format->mantissaBits;
}
static inline uint64_t signBit(const FloatFormat *format) {
  return smallestNormalBits(format) << format->exponentBits;
}
static inline double smallestNormal(const FloatFormat *format) {
  return floatOfBits(format, smallestNormalBits(format));
}
static inline double largestFinite(const FloatFormat *format) {
  return floatOfBits(format, signBit(format) - smallestNormalBits(format) - 1);
}

#endif // PRERUN_ABSORB_NUMBERS_H
