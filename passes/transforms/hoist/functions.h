// What the calls within a module mean for hoisting from each of its functions.

#ifndef PRERUN_HOIST_FUNCTIONS_H
#define PRERUN_HOIST_FUNCTIONS_H

#include "passes/plan/work_graph.h"

typedef struct {
  MlirOperation op;
  /// False if hoisting made it or has changed it, or if only constant work calls it.
  bool isOpen;
  /// False if its constant arguments may change while its hoisted values are not due.
  bool isSteady;
  /// The function whose constant arguments reach this one's, or -1.
  int feeder;
  /// The steps that lie in it, as an stb_ds array.
  int *steps;
} Function;

/// The func.func ops that have a body and lie directly in a module.
typedef struct {
  /// An stb_ds array.
  Function *all;
  struct {
    MlirOperation key;
    int value;
  } *positions;
} Functions;

Functions findFunctions(MlirOperation module, WorkGraph *graph, BridgeSymbolCache *symbols);
void functionsDestroy(Functions *functions);

bool hasConstantArgument(MlirOperation function);

/// `op` or the op around it that lies directly in a func.func. Null if there is none.
MlirOperation outermostInFunction(MlirOperation op);

#endif // PRERUN_HOIST_FUNCTIONS_H
