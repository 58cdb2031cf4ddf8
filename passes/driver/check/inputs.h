// The arguments of the calls that the check makes: those of `check-inputs=`, or else seeded ones.

#ifndef PRERUN_DRIVER_CHECK_INPUTS_H
#define PRERUN_DRIVER_CHECK_INPUTS_H

#include "passes/eval/lazy/value.h"
#include "passes/plan/session.h"

/// A model may not take every number, so the check tries these in turn.
typedef enum {
  /// Floats of both signs, indices over their whole table, masks, and bytes of any value.
  SEEDING_WIDE,
  /// Positive floats below 1, indices of 0 and 1, and other integers that are 1.
  SEEDING_MILD,
  /// The same floats, and integers that are 0.
  SEEDING_ZERO,
  NUM_SEEDINGS
} Seeding;

typedef struct {
  Engine *engine;
  BridgeSymbolCache *symbols;
  /// Null without `check-inputs=`.
  PrerunParameterStore file;
  Seeding seeding;
  /// An stb_ds map from an argument to the type that `input-shapes=` gives it.
  struct {
    MlirValue key;
    MlirType value;
  } *types;
} Inputs;

/// `original` is the module before the run. Destroy the inputs even after an error.
MUST_USE Status inputsOpen(Inputs *inputs, const Options *options, MlirOperation original);
void inputsDestroy(Inputs *inputs);

/// Whether the file has a tensor for this argument of the original module.
bool inputIsGiven(const Inputs *inputs, MlirValue argument);

/// The value of such an argument in the `call`th call. That of a weight is the same in each.
MUST_USE Status inputValue(Inputs *inputs, MlirValue argument, bool isWeight, int call,
                           Value **value);

#endif // PRERUN_DRIVER_CHECK_INPUTS_H
