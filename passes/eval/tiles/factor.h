// One of the two operands of an OP_DOT: how it is stored, and how it is read into dense panels.

#ifndef PRERUN_EVAL_TILES_FACTOR_H
#define PRERUN_EVAL_TILES_FACTOR_H

#include "passes/eval/tiles/box.h"
#include "passes/eval/tiles/matrices.h"

enum { MAX_DEPTH_AXES = MAX_AXES / 2, MAX_FACTOR_STEPS = 8, LARGEST_FACTOR_LANE = 8 };

/// A lane kernel, such as a cast or the subtraction of a zero point.
typedef struct {
  LaneKernel *kernel;
  int parameter;
  /// Its second operand, if it has one.
  Lane constant;
} FactorStep;

typedef struct {
  /// Of an element in memory.
  int size;
  /// The axes that the sum runs along, in order. Both factors have the same.
  Box depth;
  int64_t depthStrides[MAX_DEPTH_AXES];
  /// They turn an element into a lane of the sum's size.
  int numSteps;
  FactorStep steps[MAX_FACTOR_STEPS];
} Factor;

static inline const Factor *factorOf(const Access *access) {
  const void *factor = access->factor->data;
  return factor;
}

/// Turns `count` dense elements into lanes of `size`. The factor has steps.
void runFactorSteps(const Factor *factor, const char *from, int64_t count, int size, char *to);

/// Writes part of a factor that has steps to `panel`, as dense row-major lanes of `size`. `staging`
/// has room for that part as it is stored.
void readFactor(const Kernels *kernels, const Factor *factor, const Matrix *part, int size,
                char *panel, char *staging);

#endif // PRERUN_EVAL_TILES_FACTOR_H
