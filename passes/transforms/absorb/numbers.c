#include "passes/transforms/absorb/numbers.h"

#include "passes/eval/lazy/views.h"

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
