// What the calls within a module mean for hoisting from each of its functions.

#ifndef PRERUN_PLAN_HOIST_FUNCTIONS_H
#define PRERUN_PLAN_HOIST_FUNCTIONS_H

#include "passes/analysis/call_graph.h"
#include "passes/plan/work_graph.h"

/// How hoisted values reach the per-call path.
typedef enum {
  /// Through mutable globals, which the first call fills.
  HOIST_TO_GLOBALS,
  /// As the results of a pure function, which the host passes on. This is for a model whose
  /// compiler has no globals, or that gets its weights as arguments.
  HOIST_TO_RESULTS,
  /// Through immutable globals, which an initializer sets.
  HOIST_TO_INITIALIZER
} HoistTarget;

typedef struct {
  MlirOperation op;
  /// Whether it is a function with a body, directly in a module. If not, the flags are all false.
  bool isEligible;
  /// Whether work may be hoisted from it. Not if hoisting made it or has changed it, or if only
  /// constant work calls it.
  bool allowsHoisting;
  /// Whether its constant arguments are sure to stay the same until its hoisted values are renewed.
  bool hasStableArguments;
  /// Whether all its callers are known, and whether it is then called only by constant work.
  bool isJudged, runsOnce;
  /// The function whose constant arguments reach this one's, or -1.
  int argumentSource;
  /// stb_ds arrays: its constant arguments, and the steps that lie in it.
  MlirValue *arguments;
  int *steps;
  HoistTarget target;
  /// Whether it hoists to globals, and nothing in the module can call it.
  bool isOnlyForHost;
} HoistFunction;

/// An stb_ds array that runs parallel to the nodes of `calls`, and then has the unregistered
/// functions.
HoistFunction *findHoistFunctions(WorkGraph *graph, CallGraph *calls);
void hoistFunctionsDestroy(HoistFunction *functions);

/// An stb_ds array, which the caller frees. Null if there are none.
MlirValue *constantArgumentsOf(MlirOperation function);

/// Whether `op` is a func.func, or a function that its row tells of. It may be null.
bool opIsHoistFunction(MlirOperation op);

/// `op` or the op around it that lies directly in such a function. Null if there is none.
MlirOperation outermostInFunction(MlirOperation op);

#endif // PRERUN_PLAN_HOIST_FUNCTIONS_H
