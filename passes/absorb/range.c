#include "passes/absorb/range.h"

#include "capi/core/data_type.h"

#include <math.h>

/// The elements of a value of an IEEE type. They are read without their signs, so that their bits
/// order as their magnitudes do.
typedef struct {
  Buffer *buffer;
  /// A splat has one element, whatever the index.
  const char *data;
  bool isSplat;
  int size;
  int64_t count;
  const FloatFormat *format;
} Magnitudes;

static Reason readMagnitudes(Trial *trial, MlirValue key, Magnitudes *numbers) {
  Engine *engine = evaluatorEngine(trial->evaluator);
  Value *value = trialValue(trial, key);
  *numbers = (Magnitudes){0};
  Reason failure = trialFailure(trial, key);
  if (!value)
    return failure ? failure : REASON_MEMORY;
  *numbers = (Magnitudes){.isSplat = valueIsSplat(value),
                          .size = value->size,
                          .count = shapeElements(&value->shape),
                          .format = dataTypeFloatFormat(elementOf(mlirValueGetType(key)).storage)};
  numbers->data = numbers->isSplat ? (const char *)value->splat.bytes
                  : value->program ? programDenseData(value->program)
                                   : NULL;
  if (numbers->data)
    return REASON_NONE;
  // A copy of our own is freed after the check, so that only one filter is held at a time.
  numbers->buffer = valueCopyToBuffer(engine, value);
  numbers->data = numbers->buffer ? numbers->buffer->data : NULL;
  return numbers->data ? REASON_NONE : engine->reason == REASON_WORK ? REASON_WORK : REASON_MEMORY;
}

static inline uint64_t loadBits(const char *data, int size, int64_t index) {
  uint64_t bits = 0;
  memcpy(&bits, data + index * size, (size_t)size);
  return bits & UINT64_MAX >> (65 - 8 * size);
}

static uint64_t bitsAt(const Magnitudes *numbers, int64_t index) {
  return loadBits(numbers->data, numbers->size, numbers->isSplat ? 0 : index);
}

static uint64_t smallestNormal(const FloatFormat *format) {
  return UINT64_C(1) << format->mantissaBits;
}

static uint64_t infinityOf(const FloatFormat *format) {
  return ((UINT64_C(1) << format->exponentBits) - 1) << format->mantissaBits;
}

/// Wide enough for the product of two doubles.
static long double decode(const FloatFormat *format, uint64_t bits) {
  int exponent = (int)(bits >> format->mantissaBits);
  uint64_t digits = bits % smallestNormal(format) + (exponent ? smallestNormal(format) : 0);
  return ldexpl((long double)digits,
                (exponent ? exponent : 1) - format->bias - format->mantissaBits);
}

static uint64_t shiftLimit(const FloatFormat *format, bool followsProduct) {
  enum { SPARE_EXPONENTS = 6 };
  return infinityOf(format) - (followsProduct ? SPARE_EXPONENTS * smallestNormal(format) : 0);
}

Reason checkShift(Trial *trial, MlirValue shift, bool followsProduct) {
  Magnitudes numbers;
  Reason reason = readMagnitudes(trial, shift, &numbers);
  for (int64_t i = 0; !reason && i < (numbers.isSplat ? 1 : numbers.count); ++i)
    if (bitsAt(&numbers, i) >= shiftLimit(numbers.format, followsProduct))
      reason = REASON_RANGE;
  bufferRelease(numbers.buffer);
  return reason;
}

Reason checkScale(Trial *trial, MlirValue scale, MlirValue smallestFactor) {
  Magnitudes scales, factors = {0};
  Reason reason = readMagnitudes(trial, scale, &scales);
  reason = reason ? reason : readMagnitudes(trial, smallestFactor, &factors);
  for (int64_t i = 0; !reason && i < (scales.isSplat && factors.isSplat ? 1 : scales.count); ++i) {
    uint64_t bits = bitsAt(&scales, i);
    if (bits >= infinityOf(scales.format) ||
        (bits < smallestNormal(scales.format) && bitsAt(&factors, i)))
      reason = REASON_RANGE;
  }
  bufferRelease(scales.buffer);
  bufferRelease(factors.buffer);
  return reason;
}

/// Per channel: the largest weight, and by how much the smallest normal one exceeds the least that
/// there is. For a subnormal weight that difference wraps around, and so is never the smallest.
typedef struct {
  uint64_t largest, smallestExcess;
} Extremes;

/// Inlined for each size, so that the loads are plain ones. `step` is 0 if the row is one channel.
static inline void scanRow(const char *data, int size, int64_t count, uint64_t least,
                           Extremes *extremes, int64_t step) {
  Extremes own = *extremes;
  for (int64_t i = 0; i < count; ++i) {
    uint64_t bits = loadBits(data, size, i), excess = bits - least;
    own = step ? extremes[i * step] : own;
    own.largest = bits > own.largest ? bits : own.largest;
    own.smallestExcess = excess < own.smallestExcess ? excess : own.smallestExcess;
    if (step)
      extremes[i * step] = own;
  }
  if (!step)
    *extremes = own;
}

static void scanWeights(const Magnitudes *weights, const Filter *filter, Extremes *extremes) {
  const Axes *shape = &filter->weights.inValue;
  int64_t steps[PRERUN_MAX_RANK] = {0}, step = 1;
  for (int i = filter->channel.count - 1; i >= 0; step *= filter->channel.extents[i--])
    steps[axesFind(shape, filter->channel.dimensions[i])] = step;
  int numOuter = shape->count;
  int64_t length = 1, rowStep = numOuter ? steps[numOuter - 1] : 0;
  while (numOuter && steps[numOuter - 1] == rowStep * length)
    length *= shape->extents[--numOuter];

  uint64_t least = smallestNormal(weights->format);
  for (int64_t row = 0; row < weights->count / length; ++row) {
    Extremes *first = extremes;
    for (int64_t d = numOuter - 1, rest = row; d >= 0; rest /= shape->extents[d--])
      first += rest % shape->extents[d] * steps[d];
    const char *data = weights->data + row * length * weights->size;
    if (weights->size == 2)
      scanRow(data, 2, length, least, first, rowStep);
    else if (weights->size == 4)
      scanRow(data, 4, length, least, first, rowStep);
    else
      scanRow(data, 8, length, least, first, rowStep);
  }
}

static bool staysInRange(const FloatFormat *format, Extremes weights, long double scale) {
  uint64_t least = smallestNormal(format), infinity = infinityOf(format);
  long double largest = decode(format, weights.largest) * scale;
  if (weights.largest >= infinity || largest > decode(format, infinity - 1))
    return false;
  if (scale == 0 || scale >= 1 || !weights.largest)
    return true;
  return largest >= decode(format, least) &&
         decode(format, least + weights.smallestExcess) * scale >= decode(format, 1);
}

Reason checkScaledWeights(Trial *trial, const Filter *filter, MlirValue scale) {
  Magnitudes weights, scales = {0};
  Reason reason = readMagnitudes(trial, filter->weights.source, &weights);
  reason = reason ? reason : readMagnitudes(trial, scale, &scales);
  int64_t count = reason ? 0 : weights.isSplat && scales.isSplat ? 1 : scales.count;
  Extremes *extremes = allocate((size_t)count, sizeof(Extremes));
  for (int64_t i = 0; i < count; ++i) {
    uint64_t bits = bitsAt(&weights, 0);
    extremes[i] = weights.isSplat ? (Extremes){bits, bits - smallestNormal(weights.format)}
                                  : (Extremes){0, UINT64_MAX};
  }
  if (!reason && !weights.isSplat)
    scanWeights(&weights, filter, extremes);
  for (int64_t i = 0; !reason && i < count; ++i)
    if (!staysInRange(weights.format, extremes[i], decode(scales.format, bitsAt(&scales, i))))
      reason = REASON_RANGE;
  free(extremes);
  bufferRelease(weights.buffer);
  bufferRelease(scales.buffer);
  return reason;
}
