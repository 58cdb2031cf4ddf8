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
#include "passes/transforms/absorb/column_sums.h"

#include <math.h>

/// Twice the error is three times as much again in its square. The rest is a margin.
static const double mostAddedVariance = 2.5;
/// However small the update is, the rounding may take away only this part of it.
static const double mostLostShare = 0.125;

/// The loops. A column of the layer comes first, as it does in most checkpoints.
enum { COLUMN, ROW, RANK };

/// The variance of the relative error, for numbers whose logarithms are spread evenly.
static double roundingVariance(Element type) {
  return ldexp(0.18, -2 * (dataTypeFloatFormat(type.storage)->mantissaBits + 1));
}

static Element elementOfMatrix(const LinearMap *map) {
  return elementOf(mlirValueGetType(map->filter.weights.source));
}

/// The matrix, as width by depth.
static Value *readMatrix(Trial *trial, const LinearMap *map) {
  int column = !map->isTransposed;
  Shape shape = {2, {map->depth, map->depth}};
  shape.extents[column] = map->width;
  Value *stored = valueReshape(trialValue(trial, map->filter.weights.source), &shape);
  Value *matrix =
      valueTranspose(evaluatorEngine(trial->evaluator), stored, (int[]){column, !column});
  valueRelease(stored);
  return matrix;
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

/// W in f32. It is a recipe, as U is, so neither is ever whole in memory.
static Value *readWeights(Trial *trial, const LinearMap *base) {
  Value *stored = readMatrix(trial, base);
  if (!stored)
    return NULL;
  Nest nest;
  Register weight = nestLoadWhole(&nest, evaluatorEngine(trial->evaluator), stored, false);
  if (weight != NO_REGISTER)
    weight = decodeFloat(&nest.builder, weight, elementOfMatrix(base));
  valueRelease(stored);
  return nestFinishOne(&nest, weight);
}

/// Adds s * A * B to `*update`, which becomes null on failure.
static void addUpdate(Trial *trial, const Adapter *adapter, Value **update) {
  const Shape *shape = &(*update)->shape;
  Value *down = readMatrix(trial, &adapter->down), *up = readMatrix(trial, &adapter->up);
  Value *product = NULL, *sum = NULL;
  Subscript at[3];
  identitySubscripts(at, 3);
  Subscript inDown[] = {at[RANK], at[ROW]}, inUp[] = {at[COLUMN], at[RANK]};
  Nest nest;
  NestResult result;
  Engine *engine = evaluatorEngine(trial->evaluator);
  engine->workDone = 0;
  nestInit(&nest, engine,
           &(Shape){3, {shape->extents[COLUMN], shape->extents[ROW], adapter->up.depth}});
  if (down && up && nestAdmit(&nest, down, inDown, false) && nestAdmit(&nest, up, inUp, false)) {
    Register b = loadFloat(&nest, up, inUp, elementOfMatrix(&adapter->up));
    Register a = loadFloat(&nest, down, inDown, elementOfMatrix(&adapter->down));
    if (sumOver(&nest, RANK, emitProduct(&nest, b, a), &result))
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

/// How far a subnormal's squared error exceeds that which a normal number would have.
static Register emitExcess(Nest *nest, Register merged, Element narrow) {
  Builder *builder = &nest->builder;
  Register rounded =
      nearestIn(&(ScalarOp){.builder = builder, .poison = NO_REGISTER}, merged, narrow);
  Register error = emitBinary(builder, OP_FLOAT_SUBTRACT, rounded, merged);
  Register square = emitProduct(nest, merged, merged);
  Register isSubnormal = compareFloatWith(builder, LESS, square, pow(smallestNormal(narrow), 2));
  Register actual = emitSelect(builder, isSubnormal, emitProduct(nest, error, error),
                               emitFloat(builder, F32_SIZE, 0));
  Register variance = emitFloat(builder, F32_SIZE, roundingVariance(narrow));
  return emitBinary(builder, OP_FLOAT_SUBTRACT, actual, emitProduct(nest, square, variance));
}

/// Fails with REASON_RANGE if some row has an excess in sum.
static bool requireNormalRows(Engine *engine, Value *weights, Value *update, Element narrow) {
  Subscript at[2];
  identitySubscripts(at, 2);
  Nest nest;
  NestResult result;
  Value *rows = NULL;
  nestInit(&nest, engine, &weights->shape);
  if (nestAdmit(&nest, weights, at, true) && nestAdmit(&nest, update, at, true)) {
    Register weight = nestLoad(&nest, weights, at);
    Register merged = emitBinary(&nest.builder, OP_FLOAT_ADD, weight, nestLoad(&nest, update, at));
    if (sumOver(&nest, COLUMN, emitExcess(&nest, merged, narrow), &result))
      nestFinish(&nest, &result, 1, &rows);
  }
  nestDestroy(&nest);
  if (!rows)
    return false;
  Register excess = nestLoadWhole(&nest, engine, rows, true);
  if (excess != NO_REGISTER)
    excess = compareFloatWith(&nest.builder, LESS | EQUAL, excess, 0);
  valueRelease(rows);
  return nestRequire(&nest, excess, REASON_RANGE);
}

static Reason judgeSums(const AdaptedLayer *layer, ColumnSums *sums) {
  const LinearMap *base = &layer->base;
  double variance = roundingVariance(elementOf(layer->narrow));
  double update = 0, lost = 0, added = 0, fromInput = 0, fromAnswer = 0;
  for (int64_t column = 0; column < base->width; ++column) {
    double own = sums[column][SUM_UPDATE], error = sums[column][SUM_ERROR];
    double answer = sums[column][SUM_ANSWER];
    update += own;
    lost -= error;
    if (own == 0)
      continue;
    added += error * error / own;
    fromInput += variance * sums[column][SUM_PRODUCTS] / own;
    // The update's share of the answer may cancel W's. It earns nothing, as no one input gets the
    // most out of every column.
    fromAnswer += variance * fmin(answer * answer, (answer + own) * (answer + own)) / own;
  }
  if (!isfinite(update + lost + added + fromInput + fromAnswer))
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
  // Negative zero is the identity of addition.
  float zero = -0.0F;
  Value *update =
      valueOfSplat(&(Shape){2, {base->width, base->depth}}, F32_SIZE, laneOfBytes(&zero, F32_SIZE));
  for (ptrdiff_t i = 0; update && i < arrlen(layer->adapters); ++i)
    addUpdate(trial, &layer->adapters[i], &update);
  Value *weights = update ? readWeights(trial, base) : NULL;
  engine->workDone = 0;
  Element narrow = elementOf(layer->narrow);
  ColumnSums *sums = allocate((size_t)base->width, sizeof(ColumnSums));
  bool isSummed =
      weights &&
      (narrow.storage != PRERUN_FLOAT16 || requireNormalRows(engine, weights, update, narrow)) &&
      takeColumnSums(engine, weights, update, dataTypeFloatFormat(narrow.storage), sums);
  Reason reason = isSummed                ? judgeSums(layer, sums)
                  : engine->status.reason ? engine->status.reason
                                          : REASON_MEMORY;
  free(sums);
  valueRelease(weights);
  valueRelease(update);
  return reason;
}
