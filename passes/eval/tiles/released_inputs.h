// Releases the pages of mapped inputs that a program has finished reading.

#ifndef PRERUN_EVAL_TILES_RELEASED_INPUTS_H
#define PRERUN_EVAL_TILES_RELEASED_INPUTS_H

#include "passes/eval/tiles/box.h"

/// All that the program reads at these points.
void releaseInputsOfBox(const Program *program, const Box *points);

/// Only what no other point reads or lies between, so that the rest of the program may still run.
void releaseOwnInputsOfBox(const Program *program, const Box *points);

#endif // PRERUN_EVAL_TILES_RELEASED_INPUTS_H
