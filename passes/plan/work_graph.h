// The constant steps of a module, with what is known about each: which repeat others, what the
// per-call path uses, what evaluation found, and what the plan decided.

#ifndef PRERUN_PLAN_WORK_GRAPH_H
#define PRERUN_PLAN_WORK_GRAPH_H

#include "capi/core/reason.h"
#include "passes/analysis/constants.h"
#include "passes/ops/table.h"
#include "passes/plan/session.h"

typedef struct {
  /// The first step that computes the same, which may be this one. The plan decides only for that.
  int original;
  /// Set before evaluation on a step that is of no interest. It gets no values, and so it stays.
  bool isSkipped;
  /// In a dry run: whether its values are stand-ins, or came from some.
  bool isAssumed;
  /// Why the step gave no values, or for hoisting why it cannot move. Unless this is REASON_NONE,
  /// the plan must leave the op.
  Reason forcedReason;
  /// For an op that was evaluated: how it copies, which its lowering may have told.
  CopyKind copy;
  /// Whether its group gets only the growth that the others leave.
  bool comesLast;
  /// From the plan: whether the op remains in the IR, and why, if that is worth telling.
  bool stays;
  Reason reason;
} StepFacts;

typedef struct {
  /// The same result of the original step.
  int original;
  /// Uses by ops that are not steps.
  int runTimeUses;
  /// Why a user needs it, or a repeat of it, to remain the result of its op, or REASON_NONE.
  Reason userReason;
  /// Whoever evaluates the steps fills in these. All are 0 for a value that is not a number.
  int64_t elements;
  int size, bits;
  bool isSplat, mayBeUninitialised;
  /// Why the value cannot be stored although it exists, or REASON_NONE.
  Reason reason;
  /// For a trial: whether the plan stored it before the changes, so that it is the last to go.
  bool wasStored;
  /// From the plan: whether a constant takes its place, and the root that gave most of its data.
  bool isStored;
  int mainSource;
  /// From the plan: the elements that pad a packed layout, and cost nothing.
  int64_t freePadding;
} ValueFacts;

/// `steps` and `values` run parallel to those of `constants`.
typedef struct {
  Constants constants;
  int numSteps, numValues;
  StepFacts *steps;
  ValueFacts *values;
  /// Whether a slice that stays needs only its own range of a source, as one of a caller's buffer
  /// does. A constant in the IR is kept whole.
  bool slicesNeedOnlyTheirRange;
  /// From the plan.
  int64_t storedBytes, freedBytes;
  /// From the plan: what it charges the budget, and would if it refused nothing.
  Bytes growth, wantedGrowth;
  /// From the plan: whether it refused work for growth, and whether it lets any group grow.
  bool isOverBudget, growsSomeGroup;
} WorkGraph;

/// Takes over `found`.
WorkGraph workGraphCreate(Constants found, BridgeSymbolCache *symbols);
void workGraphDestroy(WorkGraph *graph);

/// For a plan whose results become arguments: keeps the transposes that the back end fuses.
void workGraphKeepFusedTransposes(WorkGraph *graph);

/// Finds the originals again, after those of some arguments have been set.
void workGraphRenumber(WorkGraph *graph, BridgeSymbolCache *symbols);

/// Whether both values are constant, and computed in the same way from the same weights.
bool haveSameOriginal(WorkGraph *graph, MlirValue a, MlirValue b);

/// What a value takes when it is stored: nothing for a splat.
static inline int64_t bytesOf(const ValueFacts *value) {
  return value->isSplat ? 0 : value->elements * value->size;
}

/// What the growth rule charges for storing a value.
static inline int64_t costOf(const ValueFacts *value) {
  return value->isSplat ? 0 : (value->elements - value->freePadding) * value->size;
}

/// Whether the step has, or would have, values that the plan may store.
static inline bool stepIsAvailable(const WorkGraph *graph, int s) {
  assert(s >= 0 && s < graph->numSteps);
  return !graph->steps[s].isSkipped && !graph->steps[s].forcedReason;
}

static inline bool stepStaysForGrowth(const WorkGraph *graph, int s) {
  return graph->steps[s].stays && graph->steps[s].reason == REASON_GROWTH;
}

/// Whether the plan removes the step's op. Roots go by themselves, once nothing uses them.
static inline bool stepIsRemoved(const WorkGraph *graph, int s) {
  const Step *step = &graph->constants.steps[s];
  return !graph->steps[s].stays && (step->kind == STEP_WORK || step->numInputs);
}

#endif // PRERUN_PLAN_WORK_GRAPH_H
