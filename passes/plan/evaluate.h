// Runs the evaluator over a work graph, and frees each value after its last use.

#ifndef PRERUN_PLAN_EVALUATE_H
#define PRERUN_PLAN_EVALUATE_H

#include "passes/ops/interpreter/evaluator.h"
#include "passes/plan/session.h"
#include "passes/plan/work_graph.h"

/// With the session's limits and lowered ops. `symbols` is borrowed.
Evaluator *evaluatorForSession(const Session *session, BridgeSymbolCache *symbols);

/// When to check the requirements of a value that no step reads, such as that each element of a
/// conversion is in range.
typedef enum { CHECK_AT_ONCE, CHECK_AS_STORED } Checking;

/// Fills in the facts of every step. What the per-call path uses stays bound in the evaluator.
MUST_USE Status evaluateAll(WorkGraph *graph, Evaluator *evaluator, BridgeSymbolCache *symbols,
                            Checking checking);

/// Binds the values in `wanted`, which has a flag per value, computing again what has been freed.
/// One that cannot be computed again stays unbound.
void evaluateWanted(WorkGraph *graph, Evaluator *evaluator, const bool *wanted);

#endif // PRERUN_PLAN_EVALUATE_H
