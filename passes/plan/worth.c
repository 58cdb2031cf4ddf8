#include "passes/plan/worth.h"

#include "passes/ops/literal.h"
#include "passes/ops/roles.h"

/// Where most of a value's data came from.
typedef struct {
  /// The weight's elements that reach the value, and their width as they came. 0 without a weight.
  int64_t weightElements;
  int weightBits;
  /// The elements that the last op that computed anything gave, or that a slice of them kept.
  int64_t distinctElements;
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
        *lineage = (Lineage){value->elements, value->bits, 0};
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
      if (isWork)
        reasons[v] = judge(value, lineage, copy);
    }
  }
  free(lineages);
  return reasons;
}
