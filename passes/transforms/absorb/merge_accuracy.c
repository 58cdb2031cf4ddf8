#include "passes/transforms/absorb/merge_accuracy.h"

#include "passes/transforms/absorb/formula.h"
#include "passes/transforms/absorb/merge_rounding.h"
#include "passes/transforms/absorb/weights.h"

#include <math.h>

MlirType mergeTypeOf(const AdaptedLayer *layer) {
  return workingTypeOf(elementTypeOf(resultType(layer->base.producer.op, 0)));
}

/// As with a scale, a weight that changes must leave room for large inputs and for small ones.
typedef struct {
  double least, most;
} UpdateRange;

static bool isInRange(UpdateRange range, double magnitude) {
  return magnitude == 0 || (magnitude <= range.most && magnitude >= range.least);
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
  UpdateRange range = {smallestNormal(format) * 0x1p24, sqrt(largestFinite(format))};
  bool keepsDigits = false;
  if (!isInRange(range, scale))
    return REASON_RANGE;
  for (int64_t column = 0; column < map->width; ++column) {
    double bound = 0, weight = largestWeights->buffer ? numberAt(largestWeights, column) : 0;
    for (int64_t r = 0; r < map->depth; ++r)
      bound +=
          numberAt(largestDown, r) *
          fabs(numberAt(up, map->isTransposed ? column * map->depth + r : r * map->width + column));
    if (!isfinite(weight) || !isInRange(range, bound) || !isInRange(range, bound * scale))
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

Reason checkMergeAccuracy(Trial *trial, const AdaptedLayer *layer) {
  // A dry run could not finish the checks of a large layer, so it does not read its adapters.
  if (!engineAccepts(evaluatorEngine(trial->evaluator),
                     saturatingMultiply(layer->base.depth, layer->base.width)))
    return REASON_WORK;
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
             : checkMergeRounding(trial, layer);
}
