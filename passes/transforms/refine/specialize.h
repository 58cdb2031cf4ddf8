// Acts on a solved module: reports contradictions, gives each private function one body for each
// way in which it refines, and rewrites them.

#ifndef PRERUN_REFINE_SPECIALIZE_H
#define PRERUN_REFINE_SPECIALIZE_H

#include "passes/transforms/refine/module.h"
#include "passes/transforms/refine/refine.h"

/// After an error, the IR is as it was.
MUST_USE Status specialize(RefinedModule *module, Warnings **warnings);

#endif // PRERUN_REFINE_SPECIALIZE_H
