#include "passes/plan/call_cost.h"

#include "capi/core/data_type.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"
#include "passes/plan/work_estimate.h"

#include <math.h>

typedef PrerunReportCost Cost;

typedef struct {
  CallGraph *graph;
  /// Per function.
  Cost *costs;
  int depth;
} Meter;

/// It saturates.
static int64_t toCount(double amount) { return amount >= 0x1p63 ? INT64_MAX : llround(amount); }

static void addCost(Cost *total, Cost part, int64_t times) {
  total->ops = saturatingAdd(total->ops, saturatingMultiply(part.ops, times));
  total->arithmetic = saturatingAdd(total->arithmetic, saturatingMultiply(part.arithmetic, times));
  total->bytesRead = saturatingAdd(total->bytesRead, saturatingMultiply(part.bytesRead, times));
  total->bytesWritten =
      saturatingAdd(total->bytesWritten, saturatingMultiply(part.bytesWritten, times));
  total->hasDynamicShapes |= part.hasDynamicShapes;
  total->hasUnknownOps |= part.hasUnknownOps;
  total->hasUnknownControlFlow |= part.hasUnknownControlFlow;
}

/// The size of at most `most` of the value's elements. A scalar takes no memory.
static int64_t bytesInMemory(MlirValue value, double most, Cost *cost) {
  MlirType type = builtinTypeOf(mlirValueGetType(value));
  if (!mlirTypeIsAShaped(type))
    return 0;
  cost->hasDynamicShapes |= !typeHasStaticShape(type);
  return toCount(fmin(elementsOfValue(value), most) * elementOf(type).size);
}

/// Reads a tensor, or those of a list, but no more than `most` elements of each.
static void addRead(Cost *cost, MlirValue value, double most) {
  MlirOperation list =
      opHas(definingOp(value), TRAIT_INLINED) ? definingOp(value) : (MlirOperation){0};
  for (intptr_t i = 0; i < (list.ptr ? mlirOperationGetNumOperands(list) : 1); ++i) {
    MlirValue item = list.ptr ? mlirOperationGetOperand(list, i) : value;
    cost->bytesRead = saturatingAdd(cost->bytesRead, bytesInMemory(item, most, cost));
  }
}

/// The tensors that a body picks elements from, as an embedding does.
static void addReadsInBody(Cost *cost, MlirOperation op, double points) {
  FOR_EACH_NESTED_OP (inner, op)
    if (!mlirOperationEqual(inner, op) && opHas(inner, TRAIT_GIVES_ELEMENT))
      addRead(cost, mlirOperationGetOperand(inner, 0), points);
}

/// A load moves as much as its result, and a store or a copy as its first operand.
static Cost costOfAccess(MlirOperation op) {
  Cost cost = {.ops = 1};
  bool touchesBuffer = false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    bool reads = false, writes = false;
    if (!mlirTypeIsAMemRef(operandType(op, i)) || !bridgeOpGetEffects(op, i, &reads, &writes))
      continue;
    touchesBuffer = true;
    MlirType moved = mlirOperationGetNumResults(op) ? resultType(op, 0) : operandType(op, 0);
    cost.hasDynamicShapes |= !typeHasStaticShape(moved);
    cost.bytesRead = reads ? bytesOfType(moved) : cost.bytesRead;
    // A deallocation counts as a write.
    if (writes && mlirOperationGetNumOperands(op) > 1)
      cost.bytesWritten = bytesOfType(moved);
  }
  cost.hasUnknownOps = !touchesBuffer;
  return cost;
}

static Cost costOnTensors(MlirOperation op, Work work) {
  // A structured op on buffers has no results to go by.
  bool isUnknown =
      work.kind == WORK_UNKNOWN || (work.kind == WORK_COMPUTE && !mlirOperationGetNumResults(op));
  Cost cost = {.ops = 1, .hasUnknownOps = isUnknown};
  for (intptr_t i = 0; work.kind != WORK_UPDATE && i < mlirOperationGetNumResults(op); ++i)
    cost.bytesWritten = saturatingAdd(
        cost.bytesWritten, bytesInMemory(mlirOperationGetResult(op, i), INFINITY, &cost));
  if (isUnknown)
    return cost;
  double points = countPoints(op, work, NULL);
  cost.arithmetic = work.kind == WORK_COMPUTE || work.kind == WORK_PRODUCT
                        ? toCount(points * operationsPerPoint(op, work, 1))
                        : 0;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
    if (!operandIsUnread(op, i) && (work.kind != WORK_UPDATE || i != work.destination))
      addRead(&cost, mlirOperationGetOperand(op, i), points);
  addReadsInBody(&cost, op, points);
  if (work.kind == WORK_UPDATE)
    cost.bytesWritten = cost.bytesRead;
  return cost;
}

static Cost costOfRegion(Meter *meter, MlirOperation op, intptr_t region);

static Cost costOfLoop(Meter *meter, MlirOperation op, double trips) {
  Cost cost = {.hasUnknownControlFlow = trips < 0};
  for (intptr_t r = 0; r < mlirOperationGetNumRegions(op); ++r)
    addCost(&cost, costOfRegion(meter, op, r), trips < 0 ? 1 : toCount(trips));
  return cost;
}

double weighCost(Cost cost) {
  return (double)cost.ops + (double)cost.arithmetic + (double)cost.bytesRead +
         (double)cost.bytesWritten;
}

static Cost costOfBranch(Meter *meter, MlirOperation op) {
  Cost cheapest = {0}, doubts = {0};
  for (intptr_t r = 0; r < mlirOperationGetNumRegions(op); ++r) {
    Cost arm = costOfRegion(meter, op, r);
    addCost(&doubts, arm, 0);
    doubts.hasUnknownControlFlow |= r && weighCost(arm) != weighCost(cheapest);
    cheapest = !r || weighCost(arm) < weighCost(cheapest) ? arm : cheapest;
  }
  addCost(&cheapest, doubts, 0);
  return cheapest;
}

static Cost costOfOp(Meter *meter, MlirOperation op) {
  if (bridgeOpIsCall(op) || opRowOf(op)->callee) {
    MlirOperation callee = calleeByRow(op, meter->graph->symbols);
    int f = callGraphFind(meter->graph, callee);
    if (f < 0 || !functionHasBody(callee))
      return (Cost){.ops = 1, .hasUnknownOps = true};
    return opAttribute(callee, RUNS_ONCE_ATTRIBUTE).ptr ? (Cost){0} : meter->costs[f];
  }
  Work work = workOf(op);
  switch (work.kind) {
  case WORK_NONE:
    return (Cost){0};
  case WORK_VIEW:
    return (Cost){.ops = 1};
  case WORK_ACCESS:
    return costOfAccess(op);
  case WORK_LOOP:
    return costOfLoop(meter, op, work.count);
  case WORK_BRANCH:
    return costOfBranch(meter, op);
  default:
    return costOnTensors(op, work);
  }
}

/// Only the first block is sure to run.
static Cost costOfRegion(Meter *meter, MlirOperation op, intptr_t region) {
  enum { MOST_NESTED = 64 };
  MlirBlock block = opBlock(op, region);
  if (mlirBlockIsNull(block) || meter->depth == MOST_NESTED)
    return (Cost){.hasUnknownControlFlow = !mlirBlockIsNull(block)};
  Cost cost = {.hasUnknownControlFlow = !mlirBlockIsNull(mlirBlockGetNextInRegion(block))};
  ++meter->depth;
  FOR_EACH_OP (inner, block)
    addCost(&cost, costOfOp(meter, inner), 1);
  --meter->depth;
  return cost;
}

PrerunReportCost *measureCalls(CallGraph *graph) {
  int numFunctions = callGraphBuild(graph);
  Meter meter = {.graph = graph, .costs = allocate((size_t)numFunctions, sizeof(Cost))};
  // A recursive call reads its callee's cost before that is measured, and so gets an unknown one.
  for (int f = 0; f < numFunctions; ++f)
    meter.costs[f].hasUnknownControlFlow = true;
  for (int i = 0; i < numFunctions; ++i) {
    int f = graph->calleesFirst[i];
    meter.costs[f] = costOfRegion(&meter, graph->nodes[f].key, 0);
  }
  return meter.costs;
}
