// Finds the values that are the same on every call: weights, and what pure ops compute from them
// alone. Each op that gives such values is a step. The time is linear in the ops, without
// recursion.

#ifndef PRERUN_ANALYSIS_CONSTANTS_H
#define PRERUN_ANALYSIS_CONSTANTS_H

#include "passes/ops/weights.h"

typedef enum {
  /// A constant-like op, or a load of an immutable global.
  STEP_ROOT,
  /// A function argument that is declared constant. It has no op.
  STEP_ARGUMENT,
  /// A tensor.empty of constant size, or a view of one.
  STEP_EMPTY,
  /// A pure op whose inputs are all constant.
  STEP_WORK
} StepKind;

/// An op that gives constant values. Its regions count as part of it.
typedef struct {
  MlirOperation op;
  StepKind kind;
  int firstValue, numValues;
  int firstInput, numInputs;
} Step;

typedef struct {
  MlirValue value;
  int step;
} ConstantValue;

/// One use of a constant value, as an operand or inside a region.
typedef struct {
  /// The value, and the step that gives it.
  int value, step;
  /// False if the step gives the same whatever the value holds.
  bool isRead;
  /// Set where the use is that of an inlined op, such as a list, which the step looks through.
  bool isIndirect;
} StepInput;

/// stb_ds arrays, which index each other. Each step comes after those that it uses.
typedef struct {
  Step *steps;
  ConstantValue *values;
  StepInput *inputs;
  struct {
    MlirValue key;
    int value;
  } *positions;
  MlirOperation module;
} Constants;

/// Runs the user's lowerings on the ops that they have not seen yet.
Constants findConstants(MlirOperation module, BridgeSymbolCache *symbols);

/// What would be constant if unknown ops were pure. It is for reports, and no rewrite may use it.
Constants findLikelyConstants(MlirOperation module, BridgeSymbolCache *symbols);

void constantsDestroy(Constants *constants);

/// The position of `value` in `values`, or -1 if it is not constant or lies inside a step.
int constantsFind(Constants *constants, MlirValue value);

/// The position in `steps` of the step that gives `value`, or -1 likewise.
int constantsFindStep(Constants *constants, MlirValue value);

#define FOR_EACH_INPUT(input, constants, step)                                                     \
  for (const StepInput *input = (constants)->inputs + (step)->firstInput;                          \
       input < (constants)->inputs + (step)->firstInput + (step)->numInputs; ++input)
#define FOR_EACH_RESULT(value, step)                                                               \
  for (int value = (step)->firstValue; value < (step)->firstValue + (step)->numValues; ++value)

#endif // PRERUN_ANALYSIS_CONSTANTS_H
