// Runs a reduction with any body. Each result takes its steps in loop order, so the vectors run
// across results.

#ifndef PRERUN_EVAL_TILES_REDUCE_H
#define PRERUN_EVAL_TILES_REDUCE_H

#include "passes/eval/tiles/program.h"

/// What OP_CARRY reads, by its parameter.
typedef struct {
  /// Its next value, which depends on a carry but is not itself one.
  Register update;
  /// Dense over the results, and holding their first values.
  char *memory;
  /// A trace, as of a running sum, keeps every step's value. Its memory has a row of results for
  /// each, and nothing reads its carry.
  bool isTrace;
} Carried;

typedef struct {
  /// Its first `numSequential` axes are the steps, and the others index the results. What depends
  /// on an OP_CARRY is a requirement, is a gather without strides, or has a lane kernel.
  const Program *program;
  int numSequential;
  const Carried *carried;
  int numCarried;
} Reduction;

/// Charges the work. Fails if it is too much or a requirement fails.
bool reduce(Engine *engine, const Reduction *reduction);

#endif // PRERUN_EVAL_TILES_REDUCE_H
