// Which functions a module has, in any dialect, and which of them call which. A call is an op that
// calleeByRow resolves. Nothing is worked out until the first question.

#ifndef PRERUN_ANALYSIS_CALL_GRAPH_H
#define PRERUN_ANALYSIS_CALL_GRAPH_H

#include "capi/core/functions.h"

typedef struct {
  /// The function.
  MlirOperation key;
  /// stb_ds arrays. The calls of this function, and for each the function that it lies in, or -1.
  MlirOperation *calls;
  int *callers;
  /// An stb_ds array: where each call in its body goes.
  int *callees;
  /// Whether it can reach itself through calls.
  bool isRecursive;
  /// Ask callGraphIsAddressTaken, which fills this in.
  bool isAddressTaken;
} CallNode;

/// Start it with `module` and `symbols`, and zeros otherwise. Valid while no function or call is
/// added or removed.
typedef struct {
  MlirOperation module;
  BridgeSymbolCache *symbols;
  /// An stb_ds map in the order of the text. A function's number is its position here.
  CallNode *nodes;
  /// All the numbers, as an stb_ds array. Callees come before their callers, recursion aside.
  int *calleesFirst;
  bool isBuilt, knowsAddresses;
} CallGraph;

/// Builds the graph unless that has been done, and returns the number of functions.
int callGraphBuild(CallGraph *graph);
void callGraphDestroy(CallGraph *graph);

/// The number of a function. -1 for any other op, which may be null.
int callGraphFind(CallGraph *graph, MlirOperation function);

/// The calls of `function` in the order of the text, as an stb_ds array that the graph owns.
MlirOperation *callGraphCallsOf(CallGraph *graph, MlirOperation function);

/// Whether another op names function `f` other than as its callee. Such a function may be called
/// from anywhere, with anything.
bool callGraphIsAddressTaken(CallGraph *graph, int f);

#endif // PRERUN_ANALYSIS_CALL_GRAPH_H
