// What the calls within a module mean for hoisting from each of its functions.

#ifndef PRERUN_PLAN_HOIST_FUNCTIONS_H
#define PRERUN_PLAN_HOIST_FUNCTIONS_H

#include "passes/analysis/call_graph.h"
#include "passes/plan/work_graph.h"

typedef struct {
  MlirOperation op;
  /// Whether it is a func.func with a body, directly in a module. If not, the flags are all false.
  bool isEligible;
  /// Whether work may be hoisted from it. Not if hoisting made it or has changed it, or if only
  /// constant work calls it.
  bool isOpen;
  /// Whether its constant arguments are sure to stay the same until its hoisted values are renewed.
  bool isSteady;
  /// Whether all its callers are known, and whether it is then called only by constant work.
  bool isJudged, runsOnce;
  /// The function whose constant arguments reach this one's, or -1.
  int feeder;
  /// stb_ds arrays: its constant arguments, and the steps that lie in it.
  MlirValue *arguments;
  int *steps;
} HoistFunction;

/// An stb_ds array that runs parallel to the nodes of `calls`.
HoistFunction *findHoistFunctions(WorkGraph *graph, CallGraph *calls);
void hoistFunctionsDestroy(HoistFunction *functions);

/// An stb_ds array, which the caller frees. Null if there are none.
MlirValue *constantArgumentsOf(MlirOperation function);

/// `op` or the op around it that lies directly in a func.func. Null if there is none.
MlirOperation outermostInFunction(MlirOperation op);

#endif // PRERUN_PLAN_HOIST_FUNCTIONS_H
