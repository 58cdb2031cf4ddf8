#include "passes/transforms/absorb/numbers.h"

#include "passes/eval/lazy/views.h"

#include <float.h>
#include <math.h>

Reason numbersOfValue(Engine *engine, const Value *value, const FloatFormat *format,
                      Numbers *numbers) {
  *numbers = (Numbers){0};
  if (value) {
    Value *distinct = valueReshape(value, valueIsSplat(value) ? &(Shape){0} : &value->shape);
    *numbers = (Numbers){valueCopyToBuffer(engine, distinct), value->size,
                         shapeElements(&distinct->shape), format};
    valueRelease(distinct);
  }
  return numbers->buffer                        ? REASON_NONE
         : engine->status.reason == REASON_WORK ? REASON_WORK
                                                : REASON_MEMORY;
}

Reason numbersOfBroadcastSource(Trial *trial, const BroadcastSource *broadcast, Numbers *numbers) {
  *numbers = (Numbers){0};
  Value *source = trialValue(trial, broadcast->source);
  if (!source)
    return trialEvalReason(trial, broadcast->source) ? trialEvalReason(trial, broadcast->source)
                                                     : REASON_MEMORY;
  Engine *engine = evaluatorEngine(trial->evaluator);
  Slice slice = sliceOfShape(&source->shape);
  for (int d = 0; d < slice.shape.rank; ++d)
    if (axesFind(&broadcast->inSource, d) < 0)
      slice.shape.extents[d] = 1;
  engine->workDone = 0;
  Value *along = valueSlice(engine, source, &slice);
  Reason reason =
      numbersOfValue(engine, along, floatFormatOf(mlirValueGetType(broadcast->source)), numbers);
  valueRelease(along);
  return reason;
}

uint64_t bitsAt(const Numbers *numbers, int64_t index) {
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

double numberAt(const Numbers *numbers, int64_t index) {
  return floatOfBits(numbers->format, bitsAt(numbers, index));
}

double floatOfBits(const FloatFormat *format, uint64_t bits) {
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
