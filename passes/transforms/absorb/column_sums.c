// As reductions of the evaluator, each sum would compute U again, or read it from a temporary. Here
// a tile of U serves them all while it is in the cache.

#include "passes/transforms/absorb/column_sums.h"

#include "passes/eval/lazy/views.h"
#include "passes/eval/tiles/released_inputs.h"
#include "passes/eval/tiles/tile.h"

#include <float.h>
#include <math.h>

enum { TILE_COLUMNS = 2 * DOT_ROWS, TILE_DEPTH = 1024 };
enum { WEIGHTS, UPDATE, NUM_OPERANDS };

typedef struct {
  Engine *engine;
  Program *programs[NUM_OPERANDS];
  Box whole;
  Rounding rounding;
  ColumnSums *sums;
  atomic_int_fast64_t nextColumn;
} ColumnJob;

static void sumColumns(void *userData) {
  ColumnJob *job = userData;
  int64_t stride =
      divideRoundingUp(minInt(TILE_DEPTH, job->whole.extents[1]), ROUNDING_LANES) * ROUNDING_LANES;
  size_t bytes = (size_t)(stride * TILE_COLUMNS * NUM_OPERANDS) * sizeof(float);
  float *weights = allocateUninitialised(bytes), *update = weights + TILE_COLUMNS * stride;
  const int64_t strides[MAX_AXES] = {stride * (int64_t)sizeof(float), sizeof(float)};
  const int64_t extents[MAX_AXES] = {TILE_COLUMNS, TILE_DEPTH};
  TileRunner runners[NUM_OPERANDS] = {{0}};
  for (int i = 0; i < NUM_OPERANDS; ++i)
    tileRunnerPrepare(&runners[i], job->engine->kernels, job->programs[i], TILE_COLUMNS * stride);
  while (!engineIsCancelled(job->engine)) {
    Box panel = job->whole;
    panel.origin[0] = atomic_fetch_add(&job->nextColumn, TILE_COLUMNS);
    panel.extents[0] = minInt(TILE_COLUMNS, job->whole.extents[0] - panel.origin[0]);
    if (panel.extents[0] <= 0)
      break;
    Box tile = boxPart(&panel, extents, 0);
    do {
      if (tile.extents[1] % ROUNDING_LANES)
        memset(weights, 0, bytes);
      // A value that exists has no requirement left to fail.
      runTile(&runners[WEIGHTS], &tile, (char *)weights, strides);
      runTile(&runners[UPDATE], &tile, (char *)update, strides);
      for (int64_t column = 0; column < tile.extents[0]; ++column)
        job->engine->kernels->roundingSums(
            job->sums[tile.origin[0] + column], weights + column * stride, update + column * stride,
            divideRoundingUp(tile.extents[1], ROUNDING_LANES) * ROUNDING_LANES, job->rounding);
    } while (boxNextPart(&tile, &panel, extents));
  }
  for (int i = 0; i < NUM_OPERANDS; ++i)
    tileRunnerDestroy(&runners[i]);
  free(weights);
}

bool takeColumnSums(Engine *engine, Value *weights, Value *update, const FloatFormat *narrow,
                    ColumnSums *sums) {
  enum { ELEMENTS_WORTH_A_THREAD = 1 << 15, FRACTION_BITS = FLT_MANT_DIG - 1 };
  ColumnJob job = {
      engine,
      {valueAsProgram(engine, weights), valueAsProgram(engine, update)},
      boxOfExtents(2, weights->shape.extents),
      .rounding = {ldexpf(1.5F, FRACTION_BITS - narrow->mantissaBits), ldexpf(1, 1 - narrow->bias)},
      .sums = sums};
  int64_t elements = shapeElements(&weights->shape);
  bool canRun = job.programs[WEIGHTS] && job.programs[UPDATE];
  if (canRun)
    engineRunWorkers(engine, elements / ELEMENTS_WORTH_A_THREAD, sumColumns, &job);
  for (int i = 0; i < NUM_OPERANDS; ++i) {
    if (canRun)
      releaseInputsOfBox(job.programs[i], &job.whole);
    programRelease(job.programs[i]);
  }
  return canRun && engineCharge(engine, elements, WEIGHT_LANE);
}
