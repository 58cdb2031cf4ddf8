// The results of the check's calls, and how far two sets of them are apart.

#ifndef PRERUN_DRIVER_CHECK_ANSWERS_H
#define PRERUN_DRIVER_CHECK_ANSWERS_H

#include "capi/core/data_type.h"
#include "passes/eval/lazy/value.h"

/// One result of one call. Its numbers are f64 if it has floats, and otherwise 64-bit integers.
typedef struct {
  Shape shape;
  bool hasFloats, isUnsigned;
  int64_t count;
  Buffer *numbers;
} Answer;

/// `type` is the builtin type of `value`. A complex number counts as two floats.
MUST_USE Status answerOfValue(Engine *engine, Value *value, MlirType type, Answer *answer);

/// Frees an stb_ds array.
void answersDestroy(Answer *answers);

/// Starts zeroed, and may take several pairs of answers. All NaNs count as the same.
typedef struct {
  bool differs;
  /// Whether the shapes differ, or a number that is not finite on some side.
  bool differsInKind;
  /// Among the finite numbers that differ: the largest difference, and the largest of the first.
  double largest, magnitude;
} Difference;

void differenceAdd(Difference *difference, const Answer *first, const Answer *second);

/// Starts zeroed, and may take several answers. The bounds are those of the finite numbers.
typedef struct {
  int64_t count, numFinite, numNans;
  double lowest, highest;
} Summary;

void summaryAdd(Summary *summary, const Answer *answer);

#endif // PRERUN_DRIVER_CHECK_ANSWERS_H
