// The inputs on which upstream's lowering of a TOSA op contradicts the specification.

#ifndef PRERUN_EVAL_OPS_TOSA_FAULTS_H
#define PRERUN_EVAL_OPS_TOSA_FAULTS_H

#include "passes/eval/ops/rule.h"

/// For an op that has been lowered to `function`, and run. False, with the engine's reason set,
/// if its results may be wrong.
bool tosaResultIsRight(Call *call, MlirOperation function);

#endif // PRERUN_EVAL_OPS_TOSA_FAULTS_H
