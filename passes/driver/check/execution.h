// Runs a whole module on the evaluator. It adds what folding has no use for: weights that lie in
// parameter stores, mutable globals, allocations and barriers.

#ifndef PRERUN_DRIVER_CHECK_EXECUTION_H
#define PRERUN_DRIVER_CHECK_EXECUTION_H

#include "passes/driver/check/last_uses.h"
#include "passes/ops/interpreter/evaluator.h"
#include "prerun-c/Parameters.h"

/// Start it with the first four, and zeros otherwise.
typedef struct {
  MlirOperation module;
  Evaluator *evaluator;
  BridgeSymbolCache *symbols;
  /// An stb_ds array, which it takes over, of the stores that have the weights that the module only
  /// names. The first that has a name gives its tensor.
  PrerunParameterStore *stores;
  /// Unless it is 0, the weights and the factors of sums are perturbed with this seed.
  uint32_t perturbation;
  /// An stb_ds map from the globals that have been stored to, to their values.
  struct {
    MlirOperation key;
    Value *value;
  } *globals;
  LastUses *lastUses;
  /// Those of the call that is starting, as an stb_ds array.
  Value **arguments;
  /// After a failure: the innermost op of the module that failed, and the weight that it lacked.
  MlirOperation failedOp;
  MlirStringRef missingWeight;
} Execution;

/// Puts the globals back as the module has them, and runs its initializers.
MUST_USE Status executionRestart(Execution *execution, uint32_t perturbation);
void executionDestroy(Execution *execution);

/// Takes over the stb_ds array `arguments`, and appends the results to another.
MUST_USE Status executionCall(Execution *execution, MlirOperation function, Value **arguments,
                              Value ***results);

/// The tensor `name` of the stores, as the builtin `type`. The reason is REASON_NO_VALUE if none
/// has it.
MUST_USE Status executionReadWeight(Execution *execution, MlirStringRef name, MlirType type,
                                    MlirLocation location, Value **value);

/// What the global holds now.
MUST_USE Status executionReadGlobal(Execution *execution, MlirOperation global, Value **value);

/// The name to look up for a constant or a global that holds no data. Empty for any other op.
MlirStringRef nameOfAbsentData(MlirOperation holder);

/// Releases each value of an stb_ds array, and frees that.
void freeValueArray(Value **values);

#endif // PRERUN_DRIVER_CHECK_EXECUTION_H
