// Writes an instance's facts into a function: exact types, constants for what was computed from
// shapes, and casts for the users that need a type as it was.

#ifndef PRERUN_REFINE_REWRITE_H
#define PRERUN_REFINE_REWRITE_H

#include "passes/transforms/refine/solve.h"

/// Whether a constant takes the place of a value that `step` defines.
bool becomesConstant(const BodyStep *step, const Fact *fact);

/// The version that a call goes to, or null if it stays as it is.
const Instance *calledVersion(const StepState *state);

/// `body` numbers the version's own op. The versions that it calls are rewritten already.
void rewriteFunction(const Instance *version, const FlatBody *body);

#endif // PRERUN_REFINE_REWRITE_H
