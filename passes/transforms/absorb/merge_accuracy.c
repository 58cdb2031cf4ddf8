// Rounding the merged weights to half precision gives each a small relative error. For inputs that
// are independent of the weights, those errors add up as the products do. So they cost as much as
// one more rounding of the answer, which the original rounds to that type at least once.
//
// A sample of the columns shows whether the weights bear that out:
//
// - The update is large enough to survive the rounding, on average.
// - The columns do not sum to nearly zero. A mean in the inputs would cancel in the answer, but not
//   in its error.
// - The update is not much larger than the weights, if it comes to share their roundings.

#include "passes/transforms/absorb/merge_accuracy.h"

#include "passes/eval/lazy/views.h"
#include "passes/transforms/absorb/formula.h"
#include "passes/transforms/absorb/weights.h"

#include <math.h>

MlirType mergeTypeOf(const AdaptedLayer *layer) {
  return workingTypeOf(elementTypeOf(resultType(layer->base.producer.op, 0)));
}

/// As with a scale, a weight that changes must leave room for large inputs and for small ones.
static bool isInRange(const FloatFormat *format, double magnitude) {
  return magnitude == 0 ||
         (magnitude <= sqrt(largestFinite(format)) && magnitude >= smallestNormal(format) * 0x1p24);
}

/// The most that can be added to any finite number without overflow.
static double largestSafeAddend(const FloatFormat *format) {
  return ldexp(largestFinite(format), -format->mantissaBits - 2);
}

/// Each column of A * B is bounded by the largest number in each column of A. An update must not
/// vanish beside the largest weight in its column, and some update must keep a few digits.
/// `largestWeights` may have no buffer. Adds the largest bound to `*largestUpdate`.
static Reason checkColumns(const FloatFormat *format, const Adapter *adapter,
                           const Numbers *largestWeights, const Numbers *largestDown,
                           const Numbers *up, double *largestUpdate) {
  const LinearMap *map = &adapter->up;
  double lastDigit = ldexp(1, -format->mantissaBits), scale = fabs(adapter->scale), largest = 0;
  bool keepsDigits = false;
  if (!isInRange(format, scale))
    return REASON_RANGE;
  for (int64_t column = 0; column < map->width; ++column) {
    double bound = 0, weight = largestWeights->buffer ? numberAt(largestWeights, column) : 0;
    for (int64_t r = 0; r < map->depth; ++r)
      bound +=
          numberAt(largestDown, r) *
          fabs(numberAt(up, map->isTransposed ? column * map->depth + r : r * map->width + column));
    if (!isfinite(weight) || !isInRange(format, bound) || !isInRange(format, bound * scale))
      return REASON_RANGE;
    bound *= scale;
    if (bound != 0 && bound < weight * lastDigit)
      return REASON_PRECISION;
    largest = fmax(largest, bound);
    keepsDigits |= bound > weight * lastDigit * 0x1p5;
  }
  *largestUpdate += largest;
  return largest != 0 && !keepsDigits ? REASON_PRECISION : REASON_NONE;
}

/// Evenly spaced columns of a value that is laid out as the matrix is.
static Reason readSample(Trial *trial, const LinearMap *map, MlirValue value, int64_t numColumns,
                         Numbers *sample) {
  Engine *engine = evaluatorEngine(trial->evaluator);
  int across = !map->isTransposed;
  Shape shape = {2, {map->depth, map->depth}};
  shape.extents[across] = map->width;
  Slice slice = sliceOfShape(&shape);
  slice.shape.extents[across] = numColumns;
  slice.steps[across] = map->width / numColumns;
  engine->workDone = 0;
  const Value *whole = trialValue(trial, value);
  Value *matrix = whole ? valueReshape(whole, &shape) : NULL;
  Value *columns = matrix ? valueSlice(engine, matrix, &slice) : NULL;
  Reason reason = numbersOfValue(engine, columns, floatFormatOf(mlirValueGetType(value)), sample);
  valueRelease(columns);
  valueRelease(matrix);
  return reason;
}

static Reason checkSample(const AdaptedLayer *layer, int64_t numColumns, const Numbers *before,
                          const Numbers *after) {
  const LinearMap *map = &layer->base;
  // Sums of squares: of the weights, of what the rounding left of the update, and of columns' sums.
  double old = 0, merged = 0, update = 0, totals = 0;
  for (int64_t column = 0; column < numColumns; ++column) {
    double total = 0;
    for (int64_t row = 0; row < map->depth; ++row) {
      int64_t i = map->isTransposed ? column * map->depth + row : row * numColumns + column;
      double from = numberAt(before, i), to = numberAt(after, i);
      old += from * from;
      merged += to * to;
      update += (to - from) * (to - from);
      total += to;
    }
    totals += total * total;
  }
  double least = smallestNormal(after->format),
         halfDigit = ldexp(0.5, -after->format->mantissaBits);
  if (!isfinite(merged) || merged < least * least * (double)(numColumns * map->depth))
    return REASON_RANGE;
  // On a mean alone, the squared error is as merged + totals, and was as totals for each rounding.
  double totalsNeeded = merged / (layer->roundsBase ? 6 : 3);
  return update < old * halfDigit * halfDigit || totals < totalsNeeded ||
                 (layer->keepsRounding && merged > old * 1.5)
             ? REASON_PRECISION
             : REASON_NONE;
}

static Reason checkNarrowWeights(Trial *trial, const AdaptedLayer *layer, MlirValue merged) {
  enum { MOST_COLUMNS = 64 };
  const LinearMap *map = &layer->base;
  int64_t numColumns = minInt(map->width, MOST_COLUMNS);
  Numbers before, after = {0};
  Reason reason = readSample(trial, map, map->filter.weights.source, numColumns, &before);
  reason = reason ? reason : readSample(trial, map, merged, numColumns, &after);
  reason = reason ? reason : checkSample(layer, numColumns, &before, &after);
  bufferRelease(before.buffer);
  bufferRelease(after.buffer);
  return reason;
}

Reason checkMergeAccuracy(Trial *trial, const AdaptedLayer *layer, MlirValue merged) {
  Numbers weights = {0};
  double largestUpdate = 0;
  Reason reason =
      layer->narrow.ptr ? REASON_NONE : readLargestWeights(trial, &layer->base.filter, &weights);
  for (ptrdiff_t i = 0; !reason && i < arrlen(layer->adapters); ++i) {
    const Adapter *adapter = &layer->adapters[i];
    Numbers down, up = {0};
    reason = readLargestWeights(trial, &adapter->down.filter, &down);
    reason = reason ? reason : numbersOfBroadcastSource(trial, &adapter->up.filter.weights, &up);
    if (!reason)
      reason = checkColumns(floatFormatOf(mergeTypeOf(layer)), adapter, &weights, &down, &up,
                            &largestUpdate);
    bufferRelease(down.buffer);
    bufferRelease(up.buffer);
  }
  bufferRelease(weights.buffer);
  if (reason || !layer->narrow.ptr || largestUpdate == 0)
    return reason;
  return largestUpdate > largestSafeAddend(floatFormatOf(layer->narrow))
             ? REASON_RANGE
             : checkNarrowWeights(trial, layer, merged);
}
