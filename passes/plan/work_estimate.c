#include "passes/plan/work_estimate.h"

#include "capi/bridge/bufferization.h"
#include "passes/ops/roles.h"
#include "passes/plan/rewrite/structure.h"

#include <math.h>

/// In simple operations: to allocate a result and start a loop, and one such as exp.
enum { WORK_TO_START = 64, WORK_IF_COSTLY = 8 };
enum { ASSUMED_TRIPS = 8, MOST_PARENTS = 8 };

/// The points that the op visits.
static double countPoints(const WorkGraph *graph, const Step *step) {
  Structure structure;
  if (readStructure(step->op, &structure)) {
    double points = 1;
    for (int loop = 0; loop < structure.numLoops; ++loop)
      points *= (double)maxInt(structure.extents[loop], 0);
    if (points > 0)
      return fmin(points, 0x1p100);
  }
  double results = 0, largest = 0, second = 0;
  FOR_EACH_RESULT (v, step) {
    results += (double)graph->values[v].elements;
  }
  if (copyKindOf(step->op) || opHas(step->op, TRAIT_GIVES_ELEMENT))
    return opIsView(step->op) ? 0 : results;
  FOR_EACH_INPUT (input, &graph->constants, step) {
    double elements = input->isRead ? (double)graph->values[input->value].elements : 0;
    second = fmax(second, fmin(largest, elements));
    largest = fmax(largest, elements);
  }
  // For a matrix product, the square root of MK * KN * MN is MKN.
  return opRowOf(step->op)->contraction ? sqrt(largest * second * results) : fmax(largest, results);
}

static double workPerPoint(MlirOperation op) {
  double work = 0;
  FOR_EACH_NESTED_OP (inner, op)
    if (!opHas(inner, TRAIT_TERMINATOR | TRAIT_CONSTANT) && !mlirOperationGetNumRegions(inner))
      work += opHas(inner, TRAIT_COSTLY) ? WORK_IF_COSTLY : 1;
  return fmax(work, 1);
}

static double runsPerCall(MlirOperation op) {
  double runs = 1;
  for (int i = 0; i < MOST_PARENTS; ++i) {
    op = mlirOperationGetParentOperation(op);
    if (mlirOperationIsNull(op))
      break;
    runs *= bridgeOpIsLoop(op) ? ASSUMED_TRIPS : 1;
  }
  return runs;
}

double *estimateWork(const WorkGraph *graph) {
  double *work = allocate((size_t)graph->numSteps, sizeof(double));
  for (int s = 0; s < graph->numSteps; ++s) {
    const Step *step = &graph->constants.steps[s];
    if (step->kind == STEP_WORK && stepIsAvailable(graph, s))
      work[graph->steps[s].original] +=
          runsPerCall(step->op) *
          ((double)WORK_TO_START + countPoints(graph, step) * workPerPoint(step->op));
  }
  return work;
}
