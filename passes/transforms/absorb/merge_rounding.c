// A layer's input x has been rounded to half precision, so each product x[i] * W[i][j] has a small
// relative error already. Rounding W + U, for an update U, gives it another of the same size. This
// holds however the products cancel, as long as the new errors E are noise.
//
// They are not noise where U is so small that the rounding takes it away. E is then -U, and adds up
// for an input that the adapter responds to. Column j responds most to x = U[:, j], so each column
// is tried on that input, and the squared errors of all columns are compared:
//
//   from E             (sum of U * E)^2
//   from the input     v * sum of (U * (W + U))^2, where v is the variance of a rounding
//   from the answer    v * (sum of U * W)^2
//
// Each is divided by the sum of U^2, which gives every input the same length.
//
// Nor is the error of a subnormal relative. That matters in f16, if it goes for a whole row.

#include "passes/transforms/absorb/merge_rounding.h"

#include "passes/eval/lazy/views.h"
#include "passes/eval/scalar/floats.h"

#include <math.h>

/// Twice the error is three times as much again in its square. The rest is a margin.
static const double mostAddedVariance = 2.5;
/// However small the update is, the rounding may take away only this part of it.
static const double mostLostShare = 0.125;

enum { ROW, COLUMN, RANK };

/// Some columns of W, and those of U in f32.
typedef struct {
  Engine *engine;
  Value *weights, *update;
  Element weightType, narrow;
} Panel;

/// The variance of the relative error, for numbers whose logarithms are spread evenly.
static double roundingVariance(Element type) {
  return ldexp(0.18, -2 * (dataTypeFloatFormat(type.storage)->mantissaBits + 1));
}

static Element elementOfMatrix(const LinearMap *map) {
  return elementOf(mlirValueGetType(map->filter.weights.source));
}

/// Some columns of the matrix, as depth by count.
static Value *readColumns(Trial *trial, const LinearMap *map, int64_t first, int64_t count) {
  Engine *engine = evaluatorEngine(trial->evaluator);
  int across = !map->isTransposed;
  Shape shape = {2, {map->depth, map->depth}};
  shape.extents[across] = map->width;
  Slice slice = sliceOfShape(&shape);
  slice.offsets[across] = first;
  slice.shape.extents[across] = count;
  Value *matrix = valueReshape(trialValue(trial, map->filter.weights.source), &shape);
  Value *part = valueSlice(engine, matrix, &slice);
  Value *columns = part ? valueTranspose(engine, part, (int[]){!across, across}) : NULL;
  valueRelease(part);
  valueRelease(matrix);
  return columns;
}

/// A double comes only from a factor that the merge narrows too.
static Register loadFloat(Nest *nest, const Value *value, const Subscript *at, Element type) {
  Register number = decodeFloat(&nest->builder, nestLoad(nest, value, at), type);
  return sizeOf(&nest->builder, number) == F32_SIZE
             ? number
             : emitConversion(&nest->builder, OP_FLOAT_TO_FLOAT, F32_SIZE, number);
}

static Register emitProduct(Nest *nest, Register a, Register b) {
  return emitBinary(&nest->builder, OP_FLOAT_MULTIPLY, a, b);
}

/// Sums `term` over one loop. The result has the other loops, and is not finished.
static bool sumOver(Nest *nest, int loop, Register term, NestResult *result) {
  *result = (NestResult){0};
  for (int d = 0; d < nest->loops.rank; ++d)
    if (d != loop) {
      result->loopOfDimension[result->shape.rank] = d;
      result->shape.extents[result->shape.rank++] = nest->loops.extents[d];
    }
  Register zero = emitFloat(&nest->builder, F32_SIZE, 0);
  result->element = emitBinary(&nest->builder, OP_FLOAT_ADD, nestCarry(nest, 0, F32_SIZE), term);
  return nestReduce(nest, 1U << loop, &zero, result, 1);
}

/// Adds some columns of s * A * B to `*update`, which becomes null on failure.
static void addUpdate(Trial *trial, const Adapter *adapter, int64_t first, Value **update) {
  const Shape *shape = &(*update)->shape;
  Value *down = readColumns(trial, &adapter->down, 0, adapter->down.width);
  Value *up = readColumns(trial, &adapter->up, first, shape->extents[COLUMN]);
  Value *product = NULL, *sum = NULL;
  Subscript at[3];
  identitySubscripts(at, 3);
  Subscript inDown[] = {at[ROW], at[RANK]}, inUp[] = {at[RANK], at[COLUMN]};
  Nest nest;
  NestResult result;
  Engine *engine = evaluatorEngine(trial->evaluator);
  nestInit(&nest, engine,
           &(Shape){3, {shape->extents[ROW], shape->extents[COLUMN], adapter->up.depth}});
  if (down && up && nestAdmit(&nest, down, inDown, false) && nestAdmit(&nest, up, inUp, false)) {
    Register a = loadFloat(&nest, down, inDown, elementOfMatrix(&adapter->down));
    Register b = loadFloat(&nest, up, inUp, elementOfMatrix(&adapter->up));
    if (sumOver(&nest, RANK, emitProduct(&nest, a, b), &result))
      nestFinish(&nest, &result, 1, &product);
  }
  nestDestroy(&nest);
  nestInit(&nest, engine, shape);
  if (product && nestAdmit(&nest, product, at, true) && nestAdmit(&nest, *update, at, true)) {
    Register own = nestLoad(&nest, product, at);
    own = emitProduct(&nest, own, emitFloat(&nest.builder, F32_SIZE, adapter->scale));
    sum = nestFinishOne(&nest,
                        emitBinary(&nest.builder, OP_FLOAT_ADD, nestLoad(&nest, *update, at), own));
  }
  nestDestroy(&nest);
  valueRelease(product);
  valueRelease(up);
  valueRelease(down);
  valueRelease(*update);
  *update = sum;
}

/// Both lie row by row, so that the vectors of the columns' sums run along memory.
static bool readPanel(Trial *trial, const AdaptedLayer *layer, int64_t first, int64_t count,
                      Panel *panel) {
  *panel =
      (Panel){evaluatorEngine(trial->evaluator), readColumns(trial, &layer->base, first, count),
              valueOfSplat(&(Shape){2, {layer->base.depth, count}}, F32_SIZE, (Lane){{0}}),
              elementOfMatrix(&layer->base), elementOf(layer->narrow)};
  for (ptrdiff_t i = 0; panel->update && i < arrlen(layer->adapters); ++i)
    addUpdate(trial, &layer->adapters[i], first, &panel->update);
  return panel->weights && panel->update &&
         (valueIsSplat(panel->update) || valueMakeDense(panel->engine, panel->update)) &&
         (valueIsSplat(panel->weights) || valueMakeDense(panel->engine, panel->weights));
}

typedef enum {
  /// For each column: U * U, U * W, U * E and the square of U * (W + U).
  SUM_UPDATE,
  SUM_ANSWER,
  SUM_ERROR,
  SUM_PRODUCTS,
  /// For each row: how far the subnormals' squared errors exceed those that normal numbers have.
  SUM_UNDERFLOW,
  NUM_SUMS
} Sum;

static Register emitTerm(Nest *nest, const Panel *panel, Sum sum, Register weight,
                         Register update) {
  Builder *builder = &nest->builder;
  if (sum == SUM_UPDATE || sum == SUM_ANSWER)
    return emitProduct(nest, update, sum == SUM_UPDATE ? update : weight);
  Register merged = emitBinary(builder, OP_FLOAT_ADD, weight, update);
  if (sum == SUM_PRODUCTS) {
    Register product = emitProduct(nest, update, merged);
    return emitProduct(nest, product, product);
  }
  Register rounded =
      nearestIn(&(ScalarOp){.builder = builder, .poison = NO_REGISTER}, merged, panel->narrow);
  Register error = emitBinary(builder, OP_FLOAT_SUBTRACT, rounded, merged);
  if (sum == SUM_ERROR)
    return emitProduct(nest, update, error);
  Register square = emitProduct(nest, merged, merged);
  Register isSubnormal =
      compareFloatWith(builder, LESS, square, pow(smallestNormal(panel->narrow), 2));
  Register actual = emitSelect(builder, isSubnormal, emitProduct(nest, error, error),
                               emitFloat(builder, F32_SIZE, 0));
  Register variance = emitFloat(builder, F32_SIZE, roundingVariance(panel->narrow));
  return emitBinary(builder, OP_FLOAT_SUBTRACT, actual, emitProduct(nest, square, variance));
}

/// Adds to `totals`, which has a number for each of the panel's columns, or rows.
static bool addSums(const Panel *panel, Sum sum, double *totals) {
  Subscript at[2];
  identitySubscripts(at, 2);
  Nest nest;
  NestResult result;
  Value *sums = NULL;
  nestInit(&nest, panel->engine, &panel->update->shape);
  if (nestAdmit(&nest, panel->weights, at, true) && nestAdmit(&nest, panel->update, at, true)) {
    Register weight = loadFloat(&nest, panel->weights, at, panel->weightType);
    Register term = emitTerm(&nest, panel, sum, weight, nestLoad(&nest, panel->update, at));
    if (sumOver(&nest, sum == SUM_UNDERFLOW ? COLUMN : ROW, term, &result))
      nestFinish(&nest, &result, 1, &sums);
  }
  nestDestroy(&nest);
  Buffer *numbers = sums ? valueCopyToBuffer(panel->engine, sums) : NULL;
  for (int64_t i = 0; numbers && i < sums->shape.extents[0]; ++i)
    totals[i] += (double)((const float *)numbers->data)[i];
  bool isSummed = numbers != NULL;
  bufferRelease(numbers);
  valueRelease(sums);
  return isSummed;
}

/// A panel at a time, so that the update is never whole in memory.
static bool takeSums(Trial *trial, const AdaptedLayer *layer, double *const *totals) {
  enum { PANEL_ELEMENTS = 1 << 20, FEWEST_COLUMNS = 512 };
  const LinearMap *base = &layer->base;
  int64_t step = maxInt(FEWEST_COLUMNS, PANEL_ELEMENTS / base->depth);
  Sum end = mlirTypeIsAF16(layer->narrow) ? NUM_SUMS : SUM_UNDERFLOW;
  bool isSummed = true;
  for (int64_t first = 0; isSummed && first < base->width; first += step) {
    Panel panel;
    evaluatorEngine(trial->evaluator)->workDone = 0;
    isSummed = readPanel(trial, layer, first, minInt(step, base->width - first), &panel);
    for (Sum sum = 0; isSummed && sum < end; ++sum)
      isSummed = addSums(&panel, sum, totals[sum] + (sum == SUM_UNDERFLOW ? 0 : first));
    valueRelease(panel.weights);
    valueRelease(panel.update);
  }
  return isSummed;
}

static Reason judgeSums(const AdaptedLayer *layer, double *const *totals) {
  const LinearMap *base = &layer->base;
  double variance = roundingVariance(elementOf(layer->narrow));
  double update = 0, lost = 0, added = 0, fromInput = 0, fromAnswer = 0;
  for (int64_t column = 0; column < base->width; ++column) {
    double own = totals[SUM_UPDATE][column], error = totals[SUM_ERROR][column];
    double answer = totals[SUM_ANSWER][column];
    update += own;
    lost -= error;
    if (own == 0)
      continue;
    added += error * error / own;
    fromInput += variance * totals[SUM_PRODUCTS][column] / own;
    // The update's share of the answer may cancel W's. It earns nothing, as no one input gets the
    // most out of every column.
    fromAnswer += variance * fmin(answer * answer, (answer + own) * (answer + own)) / own;
  }
  if (!isfinite(update + lost + added + fromInput + fromAnswer))
    return REASON_RANGE;
  for (int64_t row = 0; row < base->depth; ++row)
    if (totals[SUM_UNDERFLOW][row] > 0)
      return REASON_RANGE;
  // A layer with more rows than columns maps this share of an input to zero. That part has no
  // answer to round, and keeps its share of what adds up.
  double cancelled = fmax(0, 1 - (double)base->width / (double)base->depth);
  bool isWithin = added <= mostAddedVariance * (fromInput + fromAnswer) &&
                  fromInput + cancelled * (added - fromInput) <= mostAddedVariance * fromInput;
  return isWithin && lost < mostLostShare * update ? REASON_NONE : REASON_PRECISION;
}

Reason checkMergeRounding(Trial *trial, const AdaptedLayer *layer) {
  const LinearMap *base = &layer->base;
  Engine *engine = evaluatorEngine(trial->evaluator);
  if (!trialValue(trial, base->filter.weights.source))
    return REASON_MEMORY;
  double *totals[NUM_SUMS];
  for (Sum sum = 0; sum < NUM_SUMS; ++sum)
    totals[sum] =
        allocate((size_t)(sum == SUM_UNDERFLOW ? base->depth : base->width), sizeof(double));
  Reason reason = takeSums(trial, layer, totals)         ? judgeSums(layer, totals)
                  : engine->status.reason == REASON_WORK ? REASON_WORK
                                                         : REASON_MEMORY;
  for (Sum sum = 0; sum < NUM_SUMS; ++sum)
    free(totals[sum]);
  return reason;
}
