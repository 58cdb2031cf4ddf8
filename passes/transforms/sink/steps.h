// Finds the steps that a constant value is computed by, and evaluates them on demand.

#ifndef PRERUN_SINK_STEPS_H
#define PRERUN_SINK_STEPS_H

#include "passes/transforms/sink/round.h"

/// Sorts an stb_ds array.
void sortPositions(int *positions);

/// The steps that give `values`, and all behind them, in order, as an stb_ds array.
int *stepsBehind(SinkRound *round, const MlirValue *values, ptrdiff_t count);

/// Notes that those steps may have lost their last use.
void spendSteps(SinkRound *round, const int *steps);

/// Why the constant `value` cannot be evaluated now.
Reason evaluateConstant(SinkRound *round, MlirValue value);

/// How a back end might have computed other last bits on the way to `value`, which was evaluated.
Inexact inexactnessOf(SinkRound *round, MlirValue value);

/// False unless `value` is a constant integer, or a tensor of one repeated.
bool evaluateInteger(SinkRound *round, MlirValue value, int64_t *number);

#endif // PRERUN_SINK_STEPS_H
