#include "passes/plan/work_estimate.h"

#include "capi/bridge/bufferization.h"
#include "passes/ops/roles.h"
#include "passes/plan/rewrite/structure.h"

#include <math.h>

/// In simple operations: to allocate a result and start a loop, and one such as exp.
enum { WORK_TO_START = 64, WORK_IF_COSTLY = 8 };
enum { ASSUMED_TRIPS = 8, MOST_PARENTS = 8 };

static double countElements(MlirValue value, const WorkGraph *known) {
  // A lookup needs a map that is not const.
  Constants constants = known ? known->constants : (Constants){0};
  int v = constants.positions ? constantsFind(&constants, value) : -1;
  return v >= 0 ? (double)known->values[v].elements : elementsOfValue(value);
}

double countPoints(MlirOperation op, Work work, const WorkGraph *known) {
  if (work.kind == WORK_NONE || work.kind == WORK_VIEW)
    return 0;
  Structure structure;
  double points = 0;
  if (readStructure(op, &structure)) {
    bool isStatic = true;
    points = 1;
    for (int loop = 0; loop < structure.numLoops; ++loop) {
      isStatic &= structure.extents[loop] >= 0;
      points = fmin(points * fabs((double)maxInt(structure.extents[loop], -1)), 0x1p100);
    }
    if (isStatic || !known)
      return points;
  }
  double results = 0;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    results += countElements(mlirOperationGetResult(op, i), known);
  if (work.kind == WORK_MOVE)
    return results;
  if (work.kind == WORK_PRODUCT || (work.kind == WORK_COMPUTE && work.count > 0))
    return results * work.count;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
    if (!operandIsUnread(op, i))
      points = fmax(points, countElements(mlirOperationGetOperand(op, i), known));
  return fmax(points, results);
}

double operationsPerPoint(MlirOperation op, Work work, double ifCostly) {
  if (work.kind == WORK_PRODUCT)
    return 2;
  double operations = 0;
  FOR_EACH_NESTED_OP (inner, op)
    if (!mlirOperationGetNumRegions(inner) &&
        (mlirOperationEqual(inner, op) ? work : workOf(inner)).kind == WORK_COMPUTE)
      operations += opHas(inner, TRAIT_COSTLY) ? ifCostly : 1;
  return operations;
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
    if (step->kind != STEP_WORK || !stepIsAvailable(graph, s))
      continue;
    Work own = workOf(step->op);
    work[graph->steps[s].original] +=
        runsPerCall(step->op) *
        ((double)WORK_TO_START + countPoints(step->op, own, graph) *
                                     fmax(operationsPerPoint(step->op, own, WORK_IF_COSTLY), 1));
  }
  return work;
}
