// `dry-run=true`. The engine declines large jobs. Zeros that take no memory stand in for the values
// that those would have given, and the report says what was assumed of them.

#ifndef PRERUN_PLAN_DRY_RUN_H
#define PRERUN_PLAN_DRY_RUN_H

#include "passes/ops/interpreter/evaluator.h"
#include "passes/plan/work_graph.h"

/// A dry run neither computes nor reads a tensor with more elements, only to store or compare it.
enum { DRY_RUN_MOST_ELEMENTS = 1 << 16 };

/// Null if there is no room even for the addresses.
Buffer *standInBuffer(int64_t bytes);

/// As `run`, which is evaluatorRun or evaluatorRunToStore. But if the engine declines a job, the op
/// gets stand-ins as results, and `*isAssumed` is set. If that is set already, since an input came
/// from a stand-in, the same goes for an op that fails on its inputs' elements, and for an open
/// loop.
MUST_USE Status runOrAssume(Evaluator *evaluator, MlirOperation op,
                            Status (*run)(Evaluator *, MlirOperation), bool *isAssumed);

/// Whether some integers that came from stand-ins may be a shape, or a loop's count of trips.
bool mayHaveAssumedCounts(const WorkGraph *graph, MlirOperation module);

/// For a test of numbers that has given `reason`: none, if the test could not be made in a dry run.
Reason unlessDeclined(Session *session, const Engine *engine, Reason reason);

/// Tells the report if the engine has left the requirements of some op unchecked.
void noteDeclinedWork(Session *session, const Engine *engine);

/// The key for a new resource. A context never forgets a key, so a dry run takes other ones than
/// the run that may follow it. The context owns the text.
MlirStringRef resourceKeyFor(const Session *session, MlirStringRef name);

#endif // PRERUN_PLAN_DRY_RUN_H
