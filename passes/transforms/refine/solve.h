// Finds the facts of every value, without changing the IR. A function is solved once for each set
// of argument facts that it is called with; a loop goes round until its facts stop widening.

#ifndef PRERUN_REFINE_SOLVE_H
#define PRERUN_REFINE_SOLVE_H

#include "passes/transforms/refine/module.h"

typedef struct {
  Decision decision;
  /// Of a call.
  Instance *callee;
  /// Of a loop: how often its facts have been set or widened.
  int rounds;
  /// Whether `decision` is final. An update's problem stays once its loop has gone back to the
  /// declared types, although those no longer show it.
  bool isSettled;
} StepState;

typedef enum {
  MAY_NOT_RUN,
  /// It runs, unless a loop whose bounds are not known has no round.
  RUNS_IF_LOOPS_DO,
  SURE_TO_RUN
} Certainty;

struct Instance {
  RefinedFunction *function;
  /// Per value, of which the arguments come first; per operand position; per step.
  Fact *facts;
  MlirType *wanted;
  StepState *states;
  Fact *results;
  int numResults;
  /// The step that is solved next.
  int position;

  /// Set by specialize.c: whether the final facts lead here, whether it needs a body, which
  /// `version` then holds or shares, and how sure it is to run.
  bool isReached, needsBody;
  Certainty certainty;
  Instance *version;
  /// For an instance that is its own `version`: the function that is rewritten for it.
  MlirOperation op;
};

/// Gives each pinned function its `root`. It may solve each step once, and `spareSteps` more. Past
/// those, or if there are none, calls share their callee's declared signature. False if one had to.
bool solveShapes(RefinedModule *module, int64_t spareSteps);

void instanceDestroy(Instance *instance);

/// The first step from `position` on that is in no branch ruled out, or the number of steps.
int skipDeadBlocks(const Instance *instance, int position);

#define FOR_EACH_LIVE_STEP(step, instance)                                                         \
  for (int step = 0; step < arrlen((instance)->function->body.steps);                              \
       step = skipDeadBlocks(instance, step + 1))

/// The type that the function returns at `result` once rewritten as `instance`.
MlirType returnedType(const Instance *instance, int result);

#endif // PRERUN_REFINE_SOLVE_H
