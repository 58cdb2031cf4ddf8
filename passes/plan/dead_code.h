// Finds what else dies with the ops that a pass removes, before it changes the IR. What was dead
// already is left alone.

#ifndef PRERUN_PLAN_DEAD_CODE_H
#define PRERUN_PLAN_DEAD_CODE_H

#include "passes/analysis/symbol_uses.h"
#include "passes/plan/work_graph.h"

/// Start it with `module` and `symbols`, and zeros otherwise.
typedef struct {
  MlirOperation module;
  BridgeSymbolCache *symbols;
  /// Per op that has lost a use: how many it has left, or -1 once it is dead.
  struct {
    MlirOperation key;
    int64_t value;
  } *usesLeft;
  /// Null, or the graph whose removed steps are dead without an entry above.
  WorkGraph *graph;
  /// Null until a dead op refers to a symbol.
  SymbolUses *symbolUses;
  /// stb_ds arrays: the dead ops, and those that have just lost their last use.
  MlirOperation *dead, *doomed;
} DeadCode;

/// Counts `op` as dead, and so the pure ops, private functions and private globals that only dead
/// ops use.
void deadCodeAdd(DeadCode *code, MlirOperation op);

/// The same for each op that the graph's plan removes. Nothing may be dead yet, and the plan must
/// not change until they are erased.
void deadCodeAddRemovedSteps(DeadCode *code, WorkGraph *graph);

/// Whether `op`, or an op around it, is dead.
bool deadCodeContains(DeadCode *code, MlirOperation op);

bool deadCodeUsesOnly(DeadCode *code, MlirValue value);

/// Erases the dead ops, whose results no other op may still use. `symbols` is stale afterwards.
void deadCodeErase(DeadCode *code);

void deadCodeDestroy(DeadCode *code);

#endif // PRERUN_PLAN_DEAD_CODE_H
