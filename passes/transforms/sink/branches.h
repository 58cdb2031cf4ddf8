// Replaces a branch or a select whose condition is constant by the arm that it takes.

#ifndef PRERUN_SINK_BRANCHES_H
#define PRERUN_SINK_BRANCHES_H

#include "passes/transforms/sink/round.h"

/// It leaves the choices that have nothing to do with weights.
void resolveBranches(SinkRound *round);

#endif // PRERUN_SINK_BRANCHES_H
