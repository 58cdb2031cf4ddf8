#include "passes/transforms/absorb/weights.h"

#include "passes/eval/lazy/views.h"

#include <math.h>

/// Per channel: the OP_MAX_UNSIGNED or OP_MIN_UNSIGNED of the weights' bits, each without
/// its sign and less `base`. Those bits order as the magnitudes do.
static Value *reduceChannels(Engine *engine, const Value *source, const Filter *filter,
                             Opcode reduction, uint64_t base) {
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

  Value *weights = valueReshape(source, &loops), *reduced = NULL;
  Nest nest;
  engine->workDone = 0;
  Register weight = nestLoadWhole(&nest, engine, weights, true);
  if (weight != NO_REGISTER) {
    Builder *builder = &nest.builder;
    Register bits =
        emitWithConstant(builder, OP_AND, weight, UINT64_MAX >> (65 - 8 * weights->size));
    result.element = emitWithConstant(builder, OP_SUBTRACT, bits, base);
    Register first = emitConstant(builder, weights->size, reduction == OP_MIN_UNSIGNED ? ~0ULL : 0);
    if (sequential)
      result.element =
          emitBinary(builder, reduction, result.element,
                     emitAccess(builder, OP_CARRY, weights->size, 0, NO_REGISTER, NULL));
    if (!sequential || nestReduce(&nest, sequential, &first, &result, 1))
      nestFinish(&nest, &result, 1, &reduced);
  }
  nestDestroy(&nest);
  valueRelease(weights);
  return reduced;
}

static Reason readChannels(Trial *trial, const Filter *filter, Opcode reduction, uint64_t base,
                           Numbers *numbers) {
  Engine *engine = evaluatorEngine(trial->evaluator);
  MlirValue source = filter->weights.source;
  const Value *weights = trialValue(trial, source);
  Value *reduced = weights ? reduceChannels(engine, weights, filter, reduction, base) : NULL;
  Reason reason = numbersOfValue(engine, reduced, floatFormatOf(mlirValueGetType(source)), numbers);
  valueRelease(reduced);
  return reason;
}

Reason readLargestWeights(Trial *trial, const Filter *filter, Numbers *largest) {
  return readChannels(trial, filter, OP_MAX_UNSIGNED, 0, largest);
}

/// The inputs are not known, so a channel that grows must leave them half of the exponents, and one
/// that shrinks must leave room for small ones. Ordinary inputs reach both ends of f16, so there a
/// channel may not grow, and may shrink only by half, which at most doubles what underflow costs.
static bool staysInRange(const FloatFormat *format, double largest, double smallest, double scale) {
  bool isHalf = format == dataTypeFloatFormat(PRERUN_FLOAT16);
  if (!isfinite(largest))
    return false;
  if (scale == 0 || scale == 1 || largest == 0)
    return true;
  if (scale > 1)
    return !isHalf && largest * scale <= sqrt(largestFinite(format));
  // A weight that became zero would turn an infinite input into a NaN.
  return (!isHalf || scale >= 0.5) &&
         largest * scale >= smallestNormal(format) * (isHalf ? 0x1p6 : 0x1p24) &&
         smallest * scale >= floatOfBits(format, 1);
}

/// Whether a power of two leaves every digit of the weights, as wider sums need.
static bool staysExact(const FloatFormat *format, double largest, double smallest, double scale) {
  return scale == 0 || largest == 0 ||
         (scale < 1 ? smallest * scale >= smallestNormal(format)
                    : largest * scale <= largestFinite(format));
}

Reason checkScaledWeights(Trial *trial, const Filter *filter, MlirValue scale, MlirType stored,
                          MlirType result) {
  const FloatFormat *format = floatFormatOf(mlirValueGetType(filter->weights.source));
  bool mustBeExact = !mlirTypeEqual(stored, result);
  Numbers scales, largest = {0}, excess = {0};
  Axes axes = axesOfType(mlirValueGetType(scale));
  Reason reason = numbersOfBroadcastSource(trial, &(BroadcastSource){scale, axes, axes}, &scales);
  reason = reason ? reason : readLargestWeights(trial, filter, &largest);
  // A weight below `least` wraps around, and so is never the smallest.
  uint64_t least = mustBeExact ? 1 : smallestNormalBits(format);
  reason = reason ? reason : readChannels(trial, filter, OP_MIN_UNSIGNED, least, &excess);
  for (int64_t i = 0; !reason && i < maxInt(scales.count, largest.count); ++i) {
    double high = numberAt(&largest, i), low = floatOfBits(format, least + bitsAt(&excess, i));
    double factor = fabs(numberAt(&scales, i));
    if (!staysInRange(floatFormatOf(result), high, low, factor))
      reason = REASON_RANGE;
    else if (mustBeExact && !staysExact(format, high, low, factor))
      reason = REASON_PRECISION;
  }
  bufferRelease(scales.buffer);
  bufferRelease(largest.buffer);
  bufferRelease(excess.buffer);
  return reason;
}
