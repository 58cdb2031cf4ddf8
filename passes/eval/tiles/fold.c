#include "passes/eval/tiles/fold.h"

#include "passes/eval/tiles/sweep.h"

#include <math.h>

static uint64_t floatBits(int size, double value) {
  float single = (float)value;
  uint64_t bits = 0;
  memcpy(&bits, size == sizeof single ? (const void *)&single : &value, (size_t)size);
  return bits;
}

uint64_t identityOf(Opcode opcode, int size) {
  uint64_t sign = (uint64_t)1 << (8 * size - 1);
  switch (opcode) {
  case OP_MULTIPLY:
    return 1;
  case OP_AND:
  case OP_MIN_UNSIGNED:
    return UINT64_MAX;
  case OP_MIN_SIGNED:
    return sign - 1;
  case OP_MAX_SIGNED:
  case OP_FLOAT_ADD:
    return sign;
  case OP_FLOAT_MULTIPLY:
    return floatBits(size, 1);
  case OP_FLOAT_MINIMUM:
    return floatBits(size, INFINITY);
  case OP_FLOAT_MAXIMUM:
    return floatBits(size, -INFINITY);
  case OP_FLOAT_MIN_NUMBER:
  case OP_FLOAT_MAX_NUMBER:
    return floatBits(size, NAN);
  default:
    return 0;
  }
}

typedef struct {
  FoldKernel *kernel;
  int size;
  /// One row of results per segment.
  char *rows;
} Folding;

static Reason foldTile(const Sweep *sweep, TileRunner *runner, const Span *span,
                       __attribute__((unused)) void **scratch) {
  const Folding *folding = sweep->userData;
  int64_t first = span->segment * sweep->numResults + span->firstResult;
  folding->kernel(folding->rows + first * folding->size,
                  runner->lanes[arrlen(sweep->program->code) - 1].data, span->numResults,
                  span->numSteps);
  return REASON_NONE;
}

/// Folds each segment from the identity, and then the segments into the results.
static bool foldSegments(const Sweep *sweep, const Fold *fold, int64_t weight) {
  Folding *folding = sweep->userData;
  const Kernels *kernels = sweep->engine->kernels;
  int size = folding->size;
  int64_t count = sweep->numSegments * sweep->numResults;
  uint64_t identity = identityOf(fold->opcode, size);
  folding->rows = allocateUninitialised((size_t)(count * size));
  kernels->copy[sizeClass(size)]((Plane){folding->rows, 0, size}, (Plane){(char *)&identity, 0, 0},
                                 1, count);
  bool isFolded = sweepRun(sweep, weight);
  kernels->fold[fold->opcode][sizeClass(size)](fold->results, folding->rows, sweep->numResults,
                                               sweep->numSegments);
  free(folding->rows);
  return isFolded;
}

bool runFold(Engine *engine, const Fold *fold) {
  int size = programResult(fold->program)->size;
  FoldKernel *eachRow = engine->kernels->foldEachRow[fold->opcode][sizeClass(size)];
  Folding folding = {fold->kernel ? fold->kernel
                                  : engine->kernels->fold[fold->opcode][sizeClass(size)],
                     size, fold->results};
  Sweep sweep = {.engine = engine,
                 .program = fold->program,
                 .split = fold->numSequential,
                 .isByRows = eachRow && suitsRows(fold->program, fold->numSequential),
                 .visit = foldTile,
                 .userData = &folding};
  Program *byRows = sweep.isByRows ? programByRows(fold->program, &sweep.split, true) : NULL;
  if (byRows) {
    sweep.program = byRows;
    folding.kernel = eachRow;
  }
  // A few results do better alone, in registers, than together in memory.
  enum { FEWEST_TOGETHER = 4 };
  bool areFew = productOf(fold->program->extents + fold->numSequential,
                          fold->program->rank - fold->numSequential) < FEWEST_TOGETHER;
  sweepPlan(&sweep, areFew ? 1 : INT64_MAX);
  if (eachRow)
    sweepCutSegments(&sweep);
  // A step on few lanes takes as long as a scalar one.
  int64_t weight = WEIGHT_LANE + (byRows ? 0 : WEIGHT_SCALAR / 4 / sweepResultsPerTile(&sweep));
  bool isFolded =
      sweep.numSegments > 1 ? foldSegments(&sweep, fold, weight) : sweepRun(&sweep, weight);
  programRelease(byRows);
  return isFolded;
}
