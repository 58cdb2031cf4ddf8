// Reductions whose whole step is `result = op(result, element)`.

#ifndef PRERUN_EVAL_TILES_FOLD_H
#define PRERUN_EVAL_TILES_FOLD_H

#include "passes/eval/tiles/program.h"

typedef struct {
  /// It gives the elements. Its first `numSequential` axes are the steps, and the others index the
  /// results.
  const Program *program;
  int numSequential;
  /// One that has a fold kernel.
  Opcode opcode;
  /// If not null, the kernel to use instead, in the order of the steps.
  FoldKernel *kernel;
  /// Dense, and holding their first values.
  char *results;
} Fold;

/// The lane that leaves any other as it is, for an opcode that has a fold kernel.
uint64_t identityOf(Opcode opcode, int size);

/// Charges the work. Fails if it is too much or a requirement fails.
bool runFold(Engine *engine, const Fold *fold);

#endif // PRERUN_EVAL_TILES_FOLD_H
