// Asks the evaluator and the plan what fold and hoist would do with drafted ops, before any rewrite
// relies on them. This is what keeps the per-call path from gaining work.

#ifndef PRERUN_PLAN_TRIAL_H
#define PRERUN_PLAN_TRIAL_H

#include "passes/ops/interpreter/evaluator.h"
#include "passes/plan/rewrite/rewriter.h"
#include "passes/plan/work_graph.h"

/// Refusing one rewrite changes what the others cost, so trials repeat until all pass. Nothing is
/// rewritten if this many do not get there.
enum { MOST_TRIALS = 16 };

typedef enum {
  /// The per-call path would read the value once more, or once less.
  CHANGE_GAINS_USE,
  CHANGE_LOSES_USE,
  /// The rewrite wants to see its elements.
  CHANGE_WATCHED,
  /// The rewrite only asks what would become of it.
  CHANGE_QUERIED
} ChangeKind;

typedef struct {
  MlirValue value;
  ChangeKind kind;
  /// For a gain: the value whose use it takes over, or null.
  MlirValue replaced;
} Change;

/// Start it with `rewriter`, and zeros otherwise.
typedef struct {
  Rewriter *rewriter;
  Evaluator *evaluator;
  bool willHoist;
  /// Whether it plans the whole model, and not only the families of the changes.
  bool isWhole;
  /// The growth that the last changes asked for, and the most that refused ones did.
  Bytes lastAsked, mostRefused;
  Change *changes;
  WorkGraph graph;
  /// Per step: why it has no values now, and why it would remain on the per-call path.
  Reason *evalReasons, *planReasons;
} Trial;

/// Values that are null or not constant are ignored.
void trialNote(Trial *trial, MlirValue value, ChangeKind kind);

/// Notes that `old` loses a use to `value`.
void trialNoteReplacement(Trial *trial, MlirValue old, MlirValue value);

/// Judges the changes noted.
MUST_USE Status trialRun(Trial *trial);

/// These three are for the values that gain a use or are queried, and for the constants that they
/// share data with.
/// Why the value cannot be evaluated now.
Reason trialEvalReason(Trial *trial, MlirValue value);
/// Why neither fold nor hoist would take the op that computes it off the per-call path.
Reason trialPlanReason(Trial *trial, MlirValue value);
/// Only for a value that gains a use or is watched. Null if it has no elements. It is lent.
Value *trialValue(Trial *trial, MlirValue value);

/// Forgets the changes and the answers. Call it before a draft is withdrawn.
void trialReset(Trial *trial);
void trialDestroy(Trial *trial);

#endif // PRERUN_PLAN_TRIAL_H
