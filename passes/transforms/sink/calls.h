// Moves weights into the functions that they are passed to.

#ifndef PRERUN_SINK_CALLS_H
#define PRERUN_SINK_CALLS_H

#include "passes/transforms/sink/search.h"

/// Whether `callee`, which may be null, is a func.func of the call's own module, and is sure to be
/// what runs.
bool callsOwnFunction(MlirOperation call, MlirOperation callee);

/// Whether `call` could go to a callee, or a private copy of one, that lacks this argument.
bool canSpecialise(SinkRound *round, MlirOperation call, intptr_t argument);

/// Whether the module's calls are all that can reach `function`, so that its signature may change.
bool isInternal(SinkRound *round, MlirOperation function);

/// Whether `value` is constant or a layer of a constant stack, and rests on an argument.
bool weightRestsOnArgument(SinkRound *round, MlirValue value);

/// `works` has an entry per function of the call graph, which is null for one to leave alone.
void specialiseCallees(HiddenSearch *search, HiddenWork *const *works);

/// Erases the operands of a call that are set in `erase`.
void eraseCallOperands(MlirOperation call, const bool *erase);

#endif // PRERUN_SINK_CALLS_H
