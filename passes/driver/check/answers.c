#include "passes/driver/check/answers.h"

#include "passes/eval/lazy/views.h"
#include "passes/eval/scalar/floats.h"

#include <math.h>

static Register emitNumber(Builder *builder, Register lane, Element element, bool isUnsigned) {
  if (element.kind == ELEMENT_INTEGER && !isUnsigned)
    return emitSigned64(builder, lane, element);
  if (element.kind == ELEMENT_FLOAT)
    lane = decodeFloat(builder, lane, element);
  Opcode widening = element.kind == ELEMENT_FLOAT ? OP_FLOAT_TO_FLOAT : OP_ZERO_EXTEND;
  return sizeOf(builder, lane) == 8 ? lane : emitConversion(builder, widening, 8, lane);
}

static Register emitParts(Builder *builder, Register lane, MlirType type) {
  Element part = elementOf(mlirComplexTypeGetElementType(elementTypeOf(type)));
  Register real = emitConversion(builder, OP_FIRST, part.size, lane);
  Register imaginary = emitConversion(builder, OP_SECOND, part.size, lane);
  real = emitNumber(builder, real, part, false);
  imaginary = emitNumber(builder, imaginary, part, false);
  return emitLanes(builder, OP_PAIR, 2 * F64_SIZE, 0, real, imaginary, NO_REGISTER);
}

Status answerOfValue(Engine *engine, Value *value, MlirType type, Answer *answer) {
  Element element = elementOf(type);
  bool isComplex = element.kind == ELEMENT_COMPLEX;
  *answer = (Answer){.shape = value->shape,
                     .hasFloats = element.kind != ELEMENT_INTEGER,
                     .isUnsigned = element.bits == 1 || dataTypeIsUnsigned(element.storage),
                     .count = shapeElements(&value->shape) * (isComplex ? 2 : 1)};
  if (!value->size)
    return staysFor(REASON_UNSUPPORTED_TYPE);
  if (!answer->count)
    return STATUS_OK;
  TRY(engineStatus(engine, valueRequireInitialised(engine, value)));
  Nest nest;
  Register lane = nestLoadWhole(&nest, engine, value, true);
  if (lane != NO_REGISTER)
    lane = isComplex ? emitParts(&nest.builder, lane, type)
                     : emitNumber(&nest.builder, lane, element, answer->isUnsigned);
  Value *numbers = nestFinishOne(&nest, lane);
  answer->numbers = numbers ? valueCopyToBuffer(engine, numbers) : NULL;
  valueRelease(numbers);
  return engineStatus(engine, answer->numbers != NULL);
}

void answersDestroy(Answer *answers) {
  for (ptrdiff_t i = 0; i < arrlen(answers); ++i)
    bufferRelease(answers[i].numbers);
  arrfree(answers);
}

static uint64_t bitsOfNumber(const Answer *answer, int64_t i) {
  return ((const uint64_t *)answer->numbers->data)[i];
}

static double numberOf(const Answer *answer, int64_t i) {
  uint64_t bits = bitsOfNumber(answer, i);
  double number;
  memcpy(&number, &bits, sizeof number);
  return answer->hasFloats ? number : answer->isUnsigned ? (double)bits : (double)(int64_t)bits;
}

void differenceAdd(Difference *difference, const Answer *first, const Answer *second) {
  if (!shapesAreEqual(&first->shape, &second->shape)) {
    difference->differs = difference->differsInKind = true;
    return;
  }
  for (int64_t i = 0; i < first->count; ++i) {
    double a = numberOf(first, i), b = numberOf(second, i);
    if (bitsOfNumber(first, i) == bitsOfNumber(second, i) || (isnan(a) && isnan(b)))
      continue;
    difference->differs = true;
    if (!isfinite(a - b)) {
      difference->differsInKind = true;
      continue;
    }
    // Two large integers may be the same as doubles.
    difference->largest = fmax(difference->largest, fmax(fabs(a - b), first->hasFloats ? 0 : 1));
    difference->magnitude = fmax(difference->magnitude, fabs(a));
  }
}

void summaryAdd(Summary *summary, const Answer *answer) {
  summary->count += answer->count;
  for (int64_t i = 0; i < answer->count; ++i) {
    double number = numberOf(answer, i);
    summary->numNans += isnan(number) != 0;
    if (!isfinite(number))
      continue;
    bool isFirst = !summary->numFinite++;
    summary->lowest = isFirst || number < summary->lowest ? number : summary->lowest;
    summary->highest = isFirst || number > summary->highest ? number : summary->highest;
  }
}
