// A module's functions, each flattened into numbered steps and values, so that the solver needs
// neither recursion nor hash tables, and its findings apply to any copy of the function.

#ifndef PRERUN_REFINE_CALL_GRAPH_H
#define PRERUN_REFINE_CALL_GRAPH_H

#include "passes/ops/shapes/rules.h"

typedef struct RefinedFunction RefinedFunction;
typedef struct Instance Instance;

/// An op with regions is its STEP_OP, then for each block a STEP_BLOCK and its ops, then STEP_EXIT.
typedef enum { BODY_OP, BODY_BLOCK, BODY_EXIT } BodyStepKind;

typedef struct {
  BodyStepKind kind;
  /// For a block, the op that holds it.
  MlirOperation op;
  /// Null except at STEP_OP.
  const ShapeRule *rule;
  /// The enclosing step, or -1 for a block of the function. For STEP_EXIT, its STEP_OP.
  int parent;
  /// The step after all that is nested in this one.
  int next;
  /// The values that it defines: results or block arguments.
  int firstValue, numValues;
  /// Positions in the body's `operands`.
  int firstOperand, numOperands;
  /// Of a block: its region, whether it is the first there, and its last op's step, or -1.
  int region, lastOp;
  bool isEntry;
  /// For a func.call of a function that has a body.
  RefinedFunction *callee;
} BodyStep;

/// All stb_ds arrays.
typedef struct {
  BodyStep *steps;
  MlirValue *values;
  MlirType *declared;
  /// The value in each operand position.
  int *operands;
} FlatBody;

struct RefinedFunction {
  MlirOperation op;
  FlatBody body;
  RefinedFunction **callees;
  /// Whether it has a dynamic shape, itself or in a function that it calls.
  bool isDynamic;
  bool isPublic;
  bool isRecursive;
  /// Whether a symbol reference other than a call that we follow names it.
  bool escapes;
  bool isCalled;
  /// The argument types from input-shapes=, or null.
  const MlirType *inputs;
  /// In the order of their making. That of a pinned function which says how it is rewritten is
  /// `root`.
  Instance **instances;
  Instance *root;
  struct {
    size_t key;
    Instance *value;
  } *instanceByHash;
};

/// A pinned function has callers that we cannot see or change, so it keeps its one body.
static inline bool functionIsPinned(const RefinedFunction *function) {
  return function->isPublic || function->escapes || function->isRecursive || !function->isCalled ||
         function->inputs;
}

typedef struct {
  MlirOperation module;
  /// Callees come before their callers, recursion aside.
  RefinedFunction **functions;
  size_t numSteps;
  struct {
    const void *key;
    ShapeRule *value;
  } *rules;
  struct {
    const void *key;
    RefinedFunction *value;
  } *functionByName;
} CallGraph;

CallGraph callGraphCreate(MlirOperation module);
void callGraphDestroy(CallGraph *graph);

/// `inputs` must outlive the graph. False after an error, if the signature cannot change.
bool callGraphSetInputs(CallGraph *graph, MlirOperation entry, const MlirType *inputs);

/// The function of this module that a symbol reference begins with, or null.
RefinedFunction *callGraphFind(CallGraph *graph, MlirAttribute reference);

/// `function` is one of the graph's, or a copy of one. The graph owns the steps' rules.
FlatBody bodyCreate(CallGraph *graph, MlirOperation function);
void bodyDestroy(FlatBody *body);

#endif // PRERUN_REFINE_CALL_GRAPH_H
