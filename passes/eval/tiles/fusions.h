// Finds the fusions of a program, and the steps that run each.

#ifndef PRERUN_EVAL_TILES_FUSIONS_H
#define PRERUN_EVAL_TILES_FUSIONS_H

#include "passes/eval/tiles/tile.h"

/// An instruction takes at most a store of the held value, a load, its own step and a store.
enum { LONGEST_FUSION = 32, MOST_STEPS_PER_INSTRUCTION = 4 };

/// Sets the fusion fields of `lanes`, whose stages are known. `steps` has room for every
/// instruction's.
void planFusions(const Program *program, Lanes *lanes, PlannedStep *steps);

#endif // PRERUN_EVAL_TILES_FUSIONS_H
