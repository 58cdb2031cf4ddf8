// Runs reductions. Each result takes its steps in loop order, so the vectors run across results.

#ifndef PRERUN_EVAL_TILES_REDUCE_H
#define PRERUN_EVAL_TILES_REDUCE_H

#include "passes/eval/tiles/program.h"

typedef struct {
  /// Its first `numSequential` axes are the steps, and the others index the results. What depends
  /// on an OP_CARRY is a requirement or has a lane kernel.
  const Program *program;
  int numSequential;
  int numResults;
  /// Per result: its next value, which depends on a carry but is not itself one, and its dense
  /// memory, which holds its first value.
  const Register *updates;
  char *const *results;
} Reduction;

/// Charges the work. Fails if it is too much or a requirement fails.
bool reduce(Engine *engine, const Reduction *reduction);

#endif // PRERUN_EVAL_TILES_REDUCE_H
