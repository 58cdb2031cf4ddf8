#include "passes/plan/worth.h"

#include "passes/ops/literal.h"
#include "passes/ops/roles.h"

/// Where most of a value's data came from.
typedef struct {
  /// The weight's elements that reach the value, and the least width that they have had. 0 without
  /// a weight.
  int64_t weightElements;
  int weightBits;
  /// The elements of all the weights that reach it, as of each part of a concatenation.
  int64_t allWeightElements;
  /// The elements that the last op that computed anything gave, or that a slice of them kept.
  int64_t distinctElements;
  /// The elements of padding that are free once the weight has been cut into tiles.
  int64_t padding;
  /// The axes that it had when it was padded, or 0 once it has more, and so is tiled.
  int untiledAxes;
} Lineage;

/// The input that brings the most weight elements, and of those the widest. -1 if none brings any.
static int findMainInput(const WorkGraph *graph, const Lineage *lineages, const Step *step) {
  int best = -1;
  FOR_EACH_INPUT (input, &graph->constants, step) {
    const Lineage *own = &lineages[input->value];
    if (input->isRead && own->weightElements &&
        (best < 0 || own->weightElements > lineages[best].weightElements ||
         (own->weightElements == lineages[best].weightElements &&
          own->weightBits > lineages[best].weightBits)))
      best = input->value;
  }
  return best;
}

/// A value of fewer bits counts as its weight's narrowest form if weights give most of its
/// elements. A mask that is computed from a few numbers does not count.
static void followNarrowing(const WorkGraph *graph, Lineage *lineages, const Step *step, int v) {
  const ValueFacts *value = &graph->values[v];
  Lineage *lineage = &lineages[v];
  int64_t all = 0;
  FOR_EACH_INPUT (input, &graph->constants, step) {
    int64_t own = input->isRead ? lineages[input->value].allWeightElements : 0;
    bool isPart = graph->values[input->value].elements < value->elements;
    all = isPart ? saturatingAdd(all, own) : maxInt(all, own);
  }
  lineage->allWeightElements =
      value->isSplat ? 0 : minInt(maxInt(all, lineage->weightElements), value->elements);
  bool isShortMask = value->bits == 1 && lineage->allWeightElements < SMALL_VALUE_BYTES;
  if (lineage->allWeightElements > value->elements / 2 && !isShortMask)
    lineage->weightBits = (int)minInt(lineage->weightBits, value->bits);
}

static Reason judge(const ValueFacts *value, const Lineage *lineage, CopyKind copy) {
  if (copy == COPY_FILL)
    return REASON_FILL;
  if (value->elements * value->size < SMALL_VALUE_BYTES)
    return REASON_NONE;
  if (value->elements > lineage->distinctElements)
    return REASON_BROADCAST;
  return lineage->weightElements && value->bits > lineage->weightBits ? REASON_WIDENING
                                                                      : REASON_NONE;
}

static int64_t rankOf(MlirType type) {
  return mlirTypeIsARankedTensor(type) ? mlirShapedTypeGetRank(type) : 0;
}

/// The dimensions of a value whose extent is not 1.
static int countAxes(const WorkGraph *graph, int v) {
  MlirType type = mlirValueGetType(graph->constants.values[v].value);
  int count = 0;
  for (int64_t d = 0; d < rankOf(type); ++d)
    count += mlirShapedTypeGetDimSize(type, d) != 1;
  return count;
}

/// A pack pads and tiles in one op. Its lowering is a pad, a reshape and a transpose.
static void followPadding(WorkGraph *graph, Lineage *lineages, const Step *step, int v, int main) {
  ValueFacts *value = &graph->values[v];
  Lineage *lineage = &lineages[v];
  int source = step->kind == STEP_WORK && opRowOf(step->op)->pads
                   ? constantsFind(&graph->constants, mlirOperationGetOperand(step->op, 0))
                   : -1;
  if (source >= 0 && value->elements >= graph->values[source].elements) {
    const Lineage *before = &lineages[source];
    int64_t elements = graph->values[source].elements;
    int64_t allowed =
        before->untiledAxes ? (elements - before->padding) / 4 - before->padding : elements / 4;
    lineage->padding = before->padding + minInt(value->elements - elements, maxInt(allowed, 0));
    bool tiles = rankOf(resultType(step->op, 0)) > rankOf(operandType(step->op, 0));
    lineage->untiledAxes = tiles ? 0 : (int)maxInt(countAxes(graph, v), 1);
  } else if (main < 0 || value->elements != graph->values[main].elements) {
    lineage->padding = lineage->untiledAxes = 0;
  } else if (lineage->untiledAxes && countAxes(graph, v) > lineage->untiledAxes) {
    lineage->untiledAxes = 0;
  }
  value->freePadding = lineage->untiledAxes ? 0 : lineage->padding;
}

Reason *findWastefulValues(WorkGraph *graph) {
  const Constants *constants = &graph->constants;
  Reason *reasons = allocate((size_t)graph->numValues, sizeof(Reason));
  Lineage *lineages = allocate((size_t)graph->numValues, sizeof(Lineage));
  for (int s = 0; s < graph->numSteps; ++s) {
    const Step *step = &constants->steps[s];
    bool isWork = step->kind == STEP_WORK && stepIsAvailable(graph, s);
    CopyKind evaluated = graph->steps[graph->steps[s].original].copy;
    CopyKind copy = !isWork ? COPY_NONE : evaluated ? evaluated : copyKindOf(step->op);
    bool copies = copy != COPY_NONE && copy != COPY_FILL;
    int main = findMainInput(graph, lineages, step);
    FOR_EACH_RESULT (v, step) {
      ValueFacts *value = &graph->values[v];
      Lineage *lineage = &lineages[v];
      value->mainSource = !isWork ? v : main < 0 ? -1 : graph->values[main].mainSource;
      if (!isWork)
        *lineage = (Lineage){.weightElements = value->elements, .weightBits = value->bits};
      else if (main >= 0)
        *lineage = lineages[main];
      // A sum of many narrow elements is a new number, not a widened weight.
      if (!copies && value->elements < lineage->weightElements)
        lineage->weightBits = (int)maxInt(lineage->weightBits, value->bits);
      lineage->weightElements =
          value->isSplat ? 0 : minInt(lineage->weightElements, value->elements);
      lineage->distinctElements = value->elements;
      if (copies && step->numInputs)
        lineage->distinctElements = minInt(
            value->elements, lineages[constants->inputs[step->firstInput].value].distinctElements);
      followNarrowing(graph, lineages, step, v);
      followPadding(graph, lineages, step, v, main);
      if (isWork)
        reasons[v] = judge(value, lineage, copy);
    }
  }
  free(lineages);
  return reasons;
}
