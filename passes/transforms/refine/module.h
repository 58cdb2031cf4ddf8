// A module's functions, each flattened into numbered steps and values, so that the solver needs
// neither recursion nor hash tables, and its findings apply to any copy of the function.

#ifndef PRERUN_REFINE_MODULE_H
#define PRERUN_REFINE_MODULE_H

#include "passes/ops/shapes/rules.h"

typedef struct RefinedFunction RefinedFunction;
typedef struct Instance Instance;

/// An op with regions is its BODY_OP, then for each block a BODY_BLOCK and its ops, then BODY_EXIT.
typedef enum { BODY_OP, BODY_BLOCK, BODY_EXIT } BodyStepKind;

typedef struct {
  BodyStepKind kind;
  /// For a block, the op that holds it.
  MlirOperation op;
  /// Null except at BODY_OP.
  const ShapeRule *rule;
  /// The enclosing step, or -1 for a block of the function. For BODY_EXIT, its BODY_OP.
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
  /// Whether the op is left as it is, because a use of its results comes before it.
  bool isFrozen;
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
  /// Whether it has a dynamic shape, itself or in a function that it calls.
  bool isDynamic;
  bool isPublic;
  bool isRecursive;
  /// Whether something other than a step with a callee refers to it.
  bool escapes;
  /// How many steps have it as their callee.
  int numCalls;
  /// The argument types from input-shapes=, or null.
  const MlirType *inputs;
  /// One for each set of argument facts, in the order of their making. A pinned function is
  /// rewritten as `root` says.
  Instance **instances;
  Instance *root;
  struct {
    size_t key;
    Instance *value;
  } *instanceByHash;
};

/// A pinned function has callers that we cannot see or change, so it keeps its one body.
static inline bool functionIsPinned(const RefinedFunction *function) {
  return function->isPublic || function->escapes || function->isRecursive || !function->numCalls ||
         function->inputs;
}

typedef struct {
  MlirOperation op;
  /// Callees come before their callers, recursion aside.
  RefinedFunction **functions;
  /// The steps of all the functions, and of the copies that have been made of them.
  size_t numSteps, numCopiedSteps;
} RefinedModule;

RefinedModule refinedModuleCreate(MlirOperation op);
void refinedModuleForgetInstances(RefinedModule *module);
void refinedModuleDestroy(RefinedModule *module);

/// `inputs` must outlive the module. Fails if the signature cannot change.
MUST_USE Status refinedModuleSetInputs(RefinedModule *module, MlirOperation entry,
                                       const MlirType *inputs);

/// The steps have no callees yet.
FlatBody bodyCreate(MlirOperation function);
void bodyDestroy(FlatBody *body);

#endif // PRERUN_REFINE_MODULE_H
