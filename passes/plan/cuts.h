// Shares out a growth budget among groups of steps, by the work that each byte saves.

#ifndef PRERUN_PLAN_CUTS_H
#define PRERUN_PLAN_CUTS_H

#include "passes/plan/session.h"

/// One way to fold a group: all of it, or what remains after some of its steps are given up.
typedef struct {
  /// A group's cut at `position` 0 gives up nothing. Each later one gives up `step` as well.
  int group, position, step;
  /// Whether it gets only the bytes that the other groups leave.
  bool comesLast;
  Bytes growth;
  /// What the steps that are given up cost on every call.
  double workLeft;
} Cut;

/// Chooses a cut of each group, so that their growths add up to at most `room`, if any do. Returns
/// the steps to give up, in order. Both are stb_ds arrays, and `cuts` is reordered.
int *chooseCuts(Cut *cuts, Bytes room);

#endif // PRERUN_PLAN_CUTS_H
