// Computes ahead what a program would otherwise repeat along some axis, such as a row's scale.

#ifndef PRERUN_EVAL_TILES_INVARIANTS_H
#define PRERUN_EVAL_TILES_INVARIANTS_H

#include "passes/eval/tiles/program.h"

/// Takes over `program`, which is not shared, and returns an equal one. It cannot fail: what there
/// is no memory for stays as it is.
Program *precomputeInvariants(Engine *engine, Program *program);

#endif // PRERUN_EVAL_TILES_INVARIANTS_H
