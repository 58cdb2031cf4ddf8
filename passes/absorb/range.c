#include "passes/absorb/range.h"

#include "capi/core/data_type.h"
#include "passes/eval/lazy/views.h"

#include <math.h>

/// The elements of a value of an IEEE type. They are read without their signs, so that their bits
/// order as their magnitudes do.
typedef struct {
  /// Of a splat, it holds one element, whatever the index.
  Buffer *buffer;
  int size;
  int64_t count;
  const FloatFormat *format;
} Magnitudes;

static Reason reasonOf(const Engine *engine) {
  return engine->reason == REASON_WORK ? REASON_WORK : REASON_MEMORY;
}

static Reason copyMagnitudes(Engine *engine, const Value *value, const FloatFormat *format,
                             Magnitudes *numbers) {
  Value *distinct = valueReshape(value, valueIsSplat(value) ? &(Shape){0} : &value->shape);
  *numbers = (Magnitudes){valueCopyToBuffer(engine, distinct), value->size,
                          shapeElements(&distinct->shape), format};
  valueRelease(distinct);
  return numbers->buffer ? REASON_NONE : reasonOf(engine);
}

static const FloatFormat *formatOf(MlirValue value) {
  return dataTypeFloatFormat(elementOf(mlirValueGetType(value)).storage);
}

static Reason whyNoValue(Trial *trial, MlirValue key) {
  Reason failure = trialFailure(trial, key);
  return failure ? failure : trialValue(trial, key) ? REASON_NONE : REASON_MEMORY;
}

static Reason readMagnitudes(Trial *trial, MlirValue key, Magnitudes *numbers) {
  *numbers = (Magnitudes){0};
  Reason reason = whyNoValue(trial, key);
  return reason ? reason
                : copyMagnitudes(evaluatorEngine(trial->evaluator), trialValue(trial, key),
                                 formatOf(key), numbers);
}

static uint64_t magnitudeMask(int size) { return UINT64_MAX >> (65 - 8 * size); }

static uint64_t bitsAt(const Magnitudes *numbers, int64_t index) {
  uint64_t bits = 0;
  memcpy(&bits, numbers->buffer->data + (numbers->count > 1 ? index : 0) * numbers->size,
         (size_t)numbers->size);
  return bits & magnitudeMask(numbers->size);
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
  for (int64_t i = 0; !reason && i < numbers.count; ++i)
    if (bitsAt(&numbers, i) >= shiftLimit(numbers.format, followsProduct))
      reason = REASON_RANGE;
  bufferRelease(numbers.buffer);
  return reason;
}

Reason checkScale(Trial *trial, MlirValue scale, MlirValue smallestFactor) {
  Magnitudes scales, factors = {0};
  Reason reason = readMagnitudes(trial, scale, &scales);
  reason = reason ? reason : readMagnitudes(trial, smallestFactor, &factors);
  for (int64_t i = 0; !reason && i < maxInt(scales.count, factors.count); ++i) {
    uint64_t bits = bitsAt(&scales, i);
    if (bits >= infinityOf(scales.format) ||
        (bits < smallestNormal(scales.format) && bitsAt(&factors, i)))
      reason = REASON_RANGE;
  }
  bufferRelease(scales.buffer);
  bufferRelease(factors.buffer);
  return reason;
}

/// Per channel: the OP_MAX_UNSIGNED or OP_MIN_UNSIGNED of the weights' magnitudes, each less
/// `base`.
static Value *reduceChannels(Engine *engine, const Value *source, const Filter *filter,
                             Opcode extreme, uint64_t base) {
  const Axes *axes = &filter->weights.inValue;
  Shape loops = {.rank = valueIsSplat(source) ? 0 : axes->count};
  memcpy(loops.extents, axes->extents, (size_t)loops.rank * sizeof(int64_t));
  NestResult result = {.shape.rank = loops.rank ? filter->channel.count : 0};
  AxisSet sequential = (1U << loops.rank) - 1;
  for (int d = 0; d < result.shape.rank; ++d) {
    int loop = result.loopOfDimension[d] = axesFind(axes, filter->channel.dimensions[d]);
    result.shape.extents[d] = loops.extents[loop];
    sequential &= ~(1U << loop);
  }

  Value *weights = valueReshape(source, &loops), *extremes = NULL;
  Nest nest;
  engine->workDone = 0;
  Register weight = nestLoadWhole(&nest, engine, weights, true);
  if (weight != NO_REGISTER) {
    Builder *builder = &nest.builder;
    Register bits = emitWithConstant(builder, OP_AND, weight, magnitudeMask(weights->size));
    result.element = emitWithConstant(builder, OP_SUBTRACT, bits, base);
    Register first = emitConstant(builder, weights->size, extreme == OP_MIN_UNSIGNED ? ~0ULL : 0);
    if (sequential)
      result.element =
          emitBinary(builder, extreme, result.element,
                     emitAccess(builder, OP_CARRY, weights->size, 0, NO_REGISTER, NULL));
    if (!sequential || nestReduce(&nest, sequential, &first, &result, 1))
      nestFinish(&nest, &result, 1, &extremes);
  }
  nestDestroy(&nest);
  valueRelease(weights);
  return extremes;
}

static Reason readExtremes(Trial *trial, const Filter *filter, Opcode extreme, uint64_t base,
                           Magnitudes *numbers) {
  Engine *engine = evaluatorEngine(trial->evaluator);
  MlirValue source = filter->weights.source;
  Value *extremes = reduceChannels(engine, trialValue(trial, source), filter, extreme, base);
  Reason reason =
      extremes ? copyMagnitudes(engine, extremes, formatOf(source), numbers) : reasonOf(engine);
  valueRelease(extremes);
  return reason;
}

/// `excess` is by how much the smallest normal weight exceeds the least that there is.
static bool staysInRange(const FloatFormat *format, uint64_t largestWeight, uint64_t excess,
                         long double scale) {
  uint64_t least = smallestNormal(format), infinity = infinityOf(format);
  long double largest = decode(format, largestWeight) * scale;
  if (largestWeight >= infinity || largest > decode(format, infinity - 1))
    return false;
  if (scale == 0 || scale >= 1 || !largestWeight)
    return true;
  return largest >= decode(format, least) &&
         decode(format, least + excess) * scale >= decode(format, 1);
}

Reason checkScaledWeights(Trial *trial, const Filter *filter, MlirValue scale) {
  const FloatFormat *format = formatOf(filter->weights.source);
  Magnitudes largest = {0}, excess = {0}, scales = {0};
  Reason reason = whyNoValue(trial, filter->weights.source);
  reason = reason ? reason : readMagnitudes(trial, scale, &scales);
  reason = reason ? reason : readExtremes(trial, filter, OP_MAX_UNSIGNED, 0, &largest);
  // A subnormal weight wraps around, and so is never the smallest.
  reason = reason ? reason
                  : readExtremes(trial, filter, OP_MIN_UNSIGNED, smallestNormal(format), &excess);
  for (int64_t i = 0; !reason && i < maxInt(scales.count, largest.count); ++i)
    if (!staysInRange(format, bitsAt(&largest, i), bitsAt(&excess, i),
                      decode(scales.format, bitsAt(&scales, i))))
      reason = REASON_RANGE;
  bufferRelease(largest.buffer);
  bufferRelease(excess.buffer);
  bufferRelease(scales.buffer);
  return reason;
}
