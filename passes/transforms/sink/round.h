// One round of sinking: what it knows of the module, and what its rewrites share. A round makes one
// kind of rewrite, everywhere at once, and the next analyses the module again.

#ifndef PRERUN_SINK_ROUND_H
#define PRERUN_SINK_ROUND_H

#include "passes/analysis/in_place.h"
#include "passes/analysis/purity.h"
#include "passes/plan/inexact_folds.h"
#include "passes/plan/rewrite/draft.h"
#include "passes/plan/trial.h"

typedef struct {
  Rewriter rewriter;
  Purity purity;
  /// Which stages follow.
  bool willFold, willHoist;
  /// How many more ops may be copied. Calls that fan out would have no bound.
  int64_t *budget;
  /// The first error.
  Status status;
  /// These two are null until a step is evaluated. The second has an entry per step.
  Evaluator *evaluator;
  struct StepOutcome *outcomes;
  InexactSearch inexactSearch;
  CarriedTensors *carried;
  /// An stb_ds map: why a call was not specialised, or an op not moved ahead of a slice.
  struct {
    MlirOperation key;
    Reason value;
  } *reasons;
  /// stb_ds arrays of what is erased when the round ends. A spent op goes only if it is unused, and
  /// is listed after the ops that it uses.
  MlirOperation *spent, *dead;
  MlirBlock *deadBlocks;
} SinkRound;

/// Erases what the rewrites have left. The analyses are stale afterwards, if there was any.
void roundErase(SinkRound *round);
void roundFinish(SinkRound *round);

static inline Constants *constantsOf(SinkRound *round) {
  return &round->rewriter.analyses.constants;
}

static inline int stepOfValue(SinkRound *round, MlirValue value) {
  return constantsFindStep(constantsOf(round), value);
}

static inline bool isStep(SinkRound *round, MlirOperation op) {
  return mlirOperationGetNumResults(op) && stepOfValue(round, mlirOperationGetResult(op, 0)) >= 0;
}

/// INT64_MAX if the shape is dynamic.
int64_t countElements(MlirValue value);

/// The last op of a region's only block, if that is a terminator. Otherwise null.
MlirOperation soleTerminator(MlirOperation op, intptr_t region);

/// Moves the ops before the terminator `exit` ahead of `op`, whose results give way to its
/// operands. The arguments of its block give way to the operands of `op`, from `firstOperand` on.
void replaceByBlock(MlirOperation op, intptr_t firstOperand, MlirOperation exit);

#endif // PRERUN_SINK_ROUND_H
