// What split, absorb and fuse know of the module, and how they remove what they leave unused.

#ifndef PRERUN_PLAN_REWRITE_REWRITER_H
#define PRERUN_PLAN_REWRITE_REWRITER_H

#include "passes/analysis/cache.h"
#include "passes/plan/session.h"

/// It describes the module as it was at rewriterCreate, and knows nothing of later ops.
typedef struct {
  Session *session;
  /// Its `runTimeOps` are filled in.
  AnalysisCache analyses;
  /// The ops that have lost a use. An stb_ds array.
  MlirOperation *released;
  /// An stb_ds map: for a linalg.generic, an stb_ds array of the arguments that have lost their
  /// last use.
  struct {
    MlirOperation key;
    MlirValue *value;
  } *idleArguments;
  /// Every rewrite sets it, by releasing a value or replacing a scalar.
  bool hasChanged;
} Rewriter;

Rewriter rewriterCreate(Session *session);

/// Erases the released ops that have no use left, and what only they use.
void rewriterFinish(Rewriter *rewriter);

/// False for a tensor.empty, which holds nothing.
bool isKnownConstant(Rewriter *rewriter, MlirValue value);

/// Notes that `value` is about to lose a use.
void rewriterRelease(Rewriter *rewriter, MlirValue value);

void rewriterSetOperand(Rewriter *rewriter, MlirOperation op, int operand, MlirValue value);

/// Replaces the one result of an op in the body of a linalg.generic. The op goes at once, with the
/// other ops of the body that only it needed. The inputs that it leaves unread go at
/// rewriterFinish.
void rewriterReplaceScalar(Rewriter *rewriter, MlirOperation op, MlirValue replacement);

/// Adds an op with one result to the report.
void rewriterReport(Rewriter *rewriter, MlirOperation op, OpOutcome outcome, Reason reason);

#endif // PRERUN_PLAN_REWRITE_REWRITER_H
