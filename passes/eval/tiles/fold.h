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
  /// For a float minimum or maximum.
  FloatOrder order;
  /// Dense, and holding their first values.
  char *results;
} SimpleReduction;

static inline bool isFloatExtreme(Opcode opcode) {
  return opcode >= OP_FLOAT_MINIMUM && opcode <= OP_FLOAT_MAX_NUMBER;
}

/// For such an opcode, on floats of `size` whose positive infinity has the given bits.
FloatOrder floatOrderOf(Opcode opcode, int size, uint64_t infinity);

/// The float that loses to every other.
uint64_t lastInOrder(FloatOrder order, int size);

/// The lane that leaves any other as it is, for an opcode that has a fold kernel.
uint64_t identityOf(Opcode opcode, int size);

/// Whether the elements are read where they lie, in dense rows that run across the results.
bool foldsInPlace(const Program *program, int numSequential);

/// Charges the work. Fails if it is too much or a requirement fails.
bool runFold(Engine *engine, const SimpleReduction *fold);

/// For a sum. It also writes the running value after each step to `sums`, as a dense row for each
/// result.
bool runScan(Engine *engine, const SimpleReduction *fold, char *sums);

#endif // PRERUN_EVAL_TILES_FOLD_H
