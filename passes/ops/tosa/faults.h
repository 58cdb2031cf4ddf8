// The inputs on which upstream's lowering of a TOSA op contradicts the specification.

#ifndef PRERUN_OPS_TOSA_FAULTS_H
#define PRERUN_OPS_TOSA_FAULTS_H

#include "passes/ops/interpreter/rule.h"

/// For an op that has been lowered to `function`, and run. False, with the engine's reason set,
/// if its results may be wrong.
bool tosaResultIsRight(Call *call, MlirOperation function);

#endif // PRERUN_OPS_TOSA_FAULTS_H
