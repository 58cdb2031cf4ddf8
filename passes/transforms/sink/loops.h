// Takes out of a loop's state the weights that it only carries round.

#ifndef PRERUN_SINK_LOOPS_H
#define PRERUN_SINK_LOOPS_H

#include "passes/transforms/sink/search.h"

/// One part of a loop's state.
typedef struct {
  /// The loop's result, and the argument of each of its regions.
  MlirValue copies[3];
  int numCopies;
} LoopVariable;

/// Null unless `op` is a loop whose state has this position.
MlirValue initialValueOf(MlirOperation op, intptr_t position);

/// Whether that part of the state is its initial value on every trip.
bool findUnchanged(MlirOperation loop, intptr_t position, LoopVariable *carried);

/// For the loops of a function. It does so where hidden work rests on the weight.
void forwardCarriedWeights(SinkRound *round, HiddenWork *work);

#endif // PRERUN_SINK_LOOPS_H
