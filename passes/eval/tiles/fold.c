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

FloatOrder floatOrderOf(Opcode opcode, int size, uint64_t infinity) {
  uint64_t nansOfOneSign = ((uint64_t)1 << (8 * size - 1)) - 1 - infinity;
  bool isMinimum = opcode == OP_FLOAT_MINIMUM || opcode == OP_FLOAT_MIN_NUMBER;
  return (FloatOrder){.mask = UINT64_MAX,
                      .flip = isMinimum ? UINT64_MAX : 0,
                      .bias = opcode >= OP_FLOAT_MIN_NUMBER ? nansOfOneSign : -nansOfOneSign};
}

uint64_t lastInOrder(FloatOrder order, int size) {
  uint64_t sign = (uint64_t)1 << (8 * size - 1), bits = (sign - order.bias) ^ order.flip;
  return (bits & sign ? bits ^ (sign - 1) : bits) & (2 * sign - 1);
}

typedef struct {
  FoldKernel *kernel;
  FloatOrder order;
  int size;
  /// One row of results per segment.
  char *rows;
} Folding;

static char *resultsOf(const Sweep *sweep, const Span *span) {
  const Folding *folding = sweep->userData;
  return folding->rows + (span->segment * sweep->numResults + span->firstResult) * folding->size;
}

static Reason foldTile(const Sweep *sweep, TileRunner *runner, const Span *span,
                       __attribute__((unused)) void **scratch) {
  const Folding *folding = sweep->userData;
  int64_t row = sweep->isByRows ? span->numSteps : span->numResults;
  folding->kernel(resultsOf(sweep, span),
                  &(FoldInput){runner->lanes[arrlen(sweep->program->code) - 1].data,
                               span->numResults, span->numSteps, row * folding->size,
                               folding->order});
  return REASON_NONE;
}

/// A call of the kernel covers the last axis of the steps and the last of the results.
static Reason foldInPlace(const Sweep *sweep, __attribute__((unused)) TileRunner *runner,
                          const Span *span, __attribute__((unused)) void **scratch) {
  const Folding *folding = sweep->userData;
  const Access *access = sweep->program->accesses;
  const int64_t *extents = span->tile->extents;
  int split = sweep->split, rowRank = span->tile->rank - 1 - split;
  const char *first = access->buffer->data + boxStartIn(span->tile, access);
  FoldInput input = {NULL, extents[split + rowRank], extents[split - 1], access->strides[split - 1],
                     folding->order};
  char *running = resultsOf(sweep, span);
  int64_t row[MAX_AXES] = {0}, step[MAX_AXES] = {0};
  do {
    const char *window = first + offsetOfPoint(row, access->strides + split, rowRank);
    do {
      input.data = window + offsetOfPoint(step, access->strides, split - 1);
      folding->kernel(running, &input);
    } while (nextPoint(step, extents, split - 1));
    running += input.count * folding->size;
  } while (nextPoint(row, extents + split, rowRank));
  return REASON_NONE;
}

/// Folds each segment from the identity, and then the segments into the results.
static bool foldSegments(const Sweep *sweep, const SimpleReduction *fold, int64_t weight) {
  Folding *folding = sweep->userData;
  const Kernels *kernels = sweep->engine->kernels;
  int size = folding->size;
  int64_t count = sweep->numSegments * sweep->numResults;
  uint64_t identity = isFloatExtreme(fold->opcode) ? lastInOrder(fold->order, size)
                                                   : identityOf(fold->opcode, size);
  folding->rows = allocateUninitialised((size_t)(count * size));
  kernels->copy[sizeClass(size)]((Plane){folding->rows, 0, size}, (Plane){(char *)&identity, 0, 0},
                                 1, count);
  bool isFolded = sweepRun(sweep, weight);
  kernels->fold[fold->opcode][sizeClass(size)](
      fold->results, &(FoldInput){folding->rows, sweep->numResults, sweep->numSegments,
                                  sweep->numResults * size, fold->order});
  free(folding->rows);
  return isFolded;
}

bool foldsInPlace(const Program *program, int numSequential) {
  enum { SHORTEST_ROW_BYTES = 64 };
  int last = program->rank - 1, size = program->code->size;
  return programIsView(program) && numSequential > 0 && numSequential <= last &&
         program->accesses->strides[last] == size &&
         program->extents[last] * size >= SHORTEST_ROW_BYTES;
}

bool runFold(Engine *engine, const SimpleReduction *fold) {
  int size = programResult(fold->program)->size;
  FoldKernel *eachRow = engine->kernels->foldEachRow[fold->opcode][sizeClass(size)];
  Folding folding = {fold->kernel ? fold->kernel
                                  : engine->kernels->fold[fold->opcode][sizeClass(size)],
                     fold->order, size, fold->results};
  bool isInPlace = foldsInPlace(fold->program, fold->numSequential);
  Sweep sweep = {.engine = engine,
                 .program = fold->program,
                 .split = fold->numSequential,
                 .isByRows = eachRow && !isInPlace && suitsRows(fold->program, fold->numSequential),
                 .readsInPlace = isInPlace,
                 .visit = isInPlace ? foldInPlace : foldTile,
                 .userData = &folding};
  Program *byRows = sweep.isByRows ? programByRows(fold->program, &sweep.split, true) : NULL;
  if (byRows) {
    sweep.program = byRows;
    folding.kernel = eachRow;
  }
  // A few results do better alone, in registers, than together in memory.
  enum { FEWEST_TOGETHER = 3 };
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

typedef struct {
  ScanKernel *kernel;
  char *results, *sums;
  int64_t numSteps;
} Scanning;

static Reason scanTile(const Sweep *sweep, TileRunner *runner, const Span *span,
                       __attribute__((unused)) void **scratch) {
  const Scanning *scanning = sweep->userData;
  int64_t size = programResult(sweep->program)->size;
  const char *row = runner->lanes[arrlen(sweep->program->code) - 1].data;
  for (int64_t i = span->firstResult; i < span->firstResult + span->numResults; ++i) {
    scanning->kernel(scanning->sums + (i * scanning->numSteps + span->firstStep) * size,
                     scanning->results + i * size, row, span->numSteps);
    row += span->numSteps * size;
  }
  return REASON_NONE;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the tiles write to `sums`.
bool runScan(Engine *engine, const SimpleReduction *fold, char *sums) {
  int size = programResult(fold->program)->size;
  Scanning scanning = {
      engine->kernels->reduction.runningSum[fold->opcode == OP_FLOAT_ADD][sizeClass(size)],
      fold->results, sums, productOf(fold->program->extents, fold->numSequential)};
  Sweep sweep = {.engine = engine,
                 .split = fold->numSequential,
                 .isByRows = true,
                 .visit = scanTile,
                 .userData = &scanning};
  Program *byRows = programByRows(fold->program, &sweep.split, false);
  sweep.program = byRows;
  sweepPlan(&sweep, INT64_MAX);
  bool isScanned = sweepRun(&sweep, WEIGHT_SCALAR / 4);
  programRelease(byRows);
  return isScanned;
}
