// TOSA's specification calls a result unpredictable unless the op's REQUIRE conditions hold.
// Upstream's lowering gives some value all the same, which another back end need not share.
//
// Some conditions need no check here, as the lowered op fails by itself: those on divisors, on
// shift amounts and on indices.

#ifndef PRERUN_OPS_TOSA_REQUIREMENTS_H
#define PRERUN_OPS_TOSA_REQUIREMENTS_H

#include "passes/ops/interpreter/rule.h"

/// For an op that has been lowered and run. False, with the engine's reason set, unless the
/// specification fixes its results.
bool tosaResultIsDefined(Call *call);

#endif // PRERUN_OPS_TOSA_REQUIREMENTS_H
