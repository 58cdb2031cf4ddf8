// As reductions of the evaluator, each sum would compute U again, or read it from a temporary. Here
// a tile of U serves them all while it is in the cache.

#include "passes/transforms/absorb/column_sums.h"

#include "passes/eval/lazy/views.h"
#include "passes/eval/tiles/released_inputs.h"
#include "passes/eval/tiles/tile.h"

#include <float.h>
#include <math.h>

enum { TILE_COLUMNS = 16, TILE_DEPTH = 256, LANES = 4 };
enum { WEIGHTS, UPDATE, NUM_OPERANDS };

typedef float Quad __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t QuadBits __attribute__((vector_size(sizeof(Quad))));

typedef struct {
  Engine *engine;
  Program *programs[NUM_OPERANDS];
  Box whole;
  /// Adding a number's power of two, times `factor`, rounds it to the narrow type. The power is at
  /// least that of the type's smallest normal number, which `leastPower` has as the bits of an f32.
  float factor;
  int32_t leastPower;
  ColumnSums *sums;
  atomic_int_fast64_t nextColumn;
} ColumnJob;

static Quad roundingError(const ColumnJob *job, Quad number) {
  QuadBits power = (QuadBits)number & 0x7f800000, isSubnormal = power < job->leastPower;
  Quad shift = (Quad)((power & ~isSubnormal) | (job->leastPower & isSubnormal)) * job->factor;
  return number + shift - shift - number;
}

static void addRun(const ColumnJob *job, const Quad *weights, const Quad *update, int64_t count,
                   double *sums) {
  Quad partial[NUM_SUMS] = {{0}};
  for (int64_t i = 0; i < count; ++i) {
    Quad merged = weights[i] + update[i], product = update[i] * merged;
    partial[SUM_UPDATE] += update[i] * update[i];
    partial[SUM_ANSWER] += update[i] * weights[i];
    partial[SUM_ERROR] += update[i] * roundingError(job, merged);
    partial[SUM_PRODUCTS] += product * product;
  }
  for (int sum = 0; sum < NUM_SUMS; ++sum)
    sums[sum] += (double)(partial[sum][0] + partial[sum][1] + (partial[sum][2] + partial[sum][3]));
}

static void sumColumns(void *userData) {
  ColumnJob *job = userData;
  Quad numbers[NUM_OPERANDS][TILE_COLUMNS][TILE_DEPTH / LANES] __attribute__((aligned(64)));
  const int64_t strides[MAX_AXES] = {sizeof numbers[0][0], sizeof(float)};
  const int64_t extents[MAX_AXES] = {TILE_COLUMNS, TILE_DEPTH};
  TileRunner runners[NUM_OPERANDS] = {{0}};
  for (int i = 0; i < NUM_OPERANDS; ++i)
    tileRunnerPrepare(&runners[i], job->engine->kernels, job->programs[i],
                      (int64_t)TILE_COLUMNS * TILE_DEPTH);
  while (!engineIsCancelled(job->engine)) {
    Box panel = job->whole;
    panel.origin[0] = atomic_fetch_add(&job->nextColumn, TILE_COLUMNS);
    panel.extents[0] = minInt(TILE_COLUMNS, job->whole.extents[0] - panel.origin[0]);
    if (panel.extents[0] <= 0)
      break;
    Box tile = boxPart(&panel, extents, 0);
    do {
      if (tile.extents[1] % LANES)
        memset(numbers, 0, sizeof numbers);
      // A value that exists has no requirement left to fail.
      for (int i = 0; i < NUM_OPERANDS; ++i)
        runTile(&runners[i], &tile, (char *)numbers[i], strides);
      for (int64_t column = 0; column < tile.extents[0]; ++column)
        addRun(job, numbers[WEIGHTS][column], numbers[UPDATE][column],
               divideRoundingUp(tile.extents[1], LANES), job->sums[tile.origin[0] + column]);
    } while (boxNextPart(&tile, &panel, extents));
  }
  for (int i = 0; i < NUM_OPERANDS; ++i)
    tileRunnerDestroy(&runners[i]);
}

bool takeColumnSums(Engine *engine, Value *weights, Value *update, const FloatFormat *narrow,
                    ColumnSums *sums) {
  enum { ELEMENTS_WORTH_A_THREAD = 1 << 15, FRACTION_BITS = FLT_MANT_DIG - 1 };
  ColumnJob job = {engine,
                   {valueAsProgram(engine, weights), valueAsProgram(engine, update)},
                   boxOfExtents(2, weights->shape.extents),
                   .factor = ldexpf(1.5F, FRACTION_BITS - narrow->mantissaBits),
                   .leastPower = (FLT_MAX_EXP - narrow->bias) << FRACTION_BITS,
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
