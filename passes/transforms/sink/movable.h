// Which weights can be copied into another function, with the steps that give them.

#ifndef PRERUN_SINK_MOVABLE_H
#define PRERUN_SINK_MOVABLE_H

#include "passes/transforms/sink/cloning.h"
#include "passes/transforms/sink/round.h"

/// Start it with `round`, and zeros otherwise.
typedef struct {
  SinkRound *round;
  /// An stb_ds map: why a constant value that has been asked about must stay where it is.
  struct {
    MlirValue key;
    Reason value;
  } *reasons;
} Movability;

/// Judges the constants in the stb_ds array `values`, in one trial. A step that would stay on the
/// per-call path is not copied, since it would then run twice, or on each trip of a loop.
void judgeValues(Movability *movability, const MlirValue *values);

static inline Reason reasonNotToMove(Movability *movability, MlirValue value) {
  return hmgeti(movability->reasons, value) < 0 ? REASON_CALLEE : hmget(movability->reasons, value);
}

/// Copies the steps, none of which is an argument.
void draftSteps(SinkRound *round, Draft *draft, const int *steps, ValueCopy **copies);

/// Why the step is a weight without a value, or REASON_NONE.
Reason reasonForNoValue(SinkRound *round, const Step *step);

/// Whether one of the steps behind `value` is an argument.
bool restsOnArgument(SinkRound *round, MlirValue value);

#endif // PRERUN_SINK_MOVABLE_H
