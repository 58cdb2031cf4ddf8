#include "passes/transforms/refine/channels.h"

#include "capi/core/functions.h"
#include "passes/ops/roles.h"

/// Past this many widenings a loop keeps its declared types, so that time stays linear.
enum { MAX_ROUNDS = 64 };

/// Values that control flow passes along, such as a loop's initial values, its block arguments and
/// what it yields. They are the last `count` values or operands of each step, and must all agree.
typedef struct {
  Instance *instance;
  int count;
  /// Null types until something flows in.
  Fact *facts;
  /// TOSA's loops and branches take no static zero.
  bool hidesZeros;
} FlowEdge;

static int lastOperands(const FlowEdge *edge, int position) {
  const BodyStep *step = &edge->instance->function->body.steps[position];
  return step->firstOperand + step->numOperands - edge->count;
}

static int lastValues(const FlowEdge *edge, int position) {
  const BodyStep *step = &edge->instance->function->body.steps[position];
  return step->firstValue + step->numValues - edge->count;
}

static void joinInto(FlowEdge *edge, int index, const Fact *fact) {
  if (mlirTypeIsNull(edge->facts[index].type))
    edge->facts[index] = *fact;
  else
    factJoin(&edge->facts[index], fact);
}

static void flowFrom(FlowEdge *edge, int position) {
  const int *operands = edge->instance->function->body.operands;
  for (int i = 0, first = lastOperands(edge, position); i < edge->count; ++i)
    joinInto(edge, i, &edge->instance->facts[operands[first + i]]);
}

/// What the edge says of a value at one of its ends.
static Fact carried(const FlowEdge *edge, int index, MlirType declared) {
  Fact fact = mlirTypeIsNull(edge->facts[index].type) ? factOfType(declared) : edge->facts[index];
  if (edge->hidesZeros && typeIsEmpty(fact.type))
    fact = factOfType(typeWithDynamicZeros(fact.type));
  factConform(&fact, declared);
  return fact;
}

/// Returns whether that changed anything.
static bool flowTo(FlowEdge *edge, int position) {
  bool changed = false;
  for (int i = 0, value = lastValues(edge, position); i < edge->count; ++i, ++value) {
    Fact fact = carried(edge, i, edge->instance->function->body.declared[value]);
    changed |= !factsEqual(&edge->instance->facts[value], &fact);
    edge->instance->facts[value] = fact;
  }
  return changed;
}

static void wantEdgeTypes(FlowEdge *edge, int position) {
  const FlatBody *body = &edge->instance->function->body;
  for (int i = 0, slot = lastOperands(edge, position); i < edge->count; ++i, ++slot) {
    edge->instance->wanted[slot] = carried(edge, i, body->declared[body->operands[slot]]).type;
  }
}

static bool inMask(unsigned mask, int region) { return mask >> minInt(region, 31) & 1; }

#define FOR_EACH_LIVE_BLOCK(block, instance, position)                                             \
  for (int block = skipDeadBlocks(instance, (position) + 1);                                       \
       (instance)->function->body.steps[block].kind == BODY_BLOCK;                                 \
       block = skipDeadBlocks(instance, (instance)->function->body.steps[block].next))

/// Visits the terminators that leave the regions in `mask`.
static void forEachYield(FlowEdge *edge, int position, unsigned mask,
                         void (*visit)(FlowEdge *, int)) {
  const BodyStep *steps = edge->instance->function->body.steps;
  FOR_EACH_LIVE_BLOCK (block, edge->instance, position)
    if (inMask(mask, steps[block].region) &&
        mlirOperationGetNumSuccessors(steps[steps[block].lastOp].op) == 0)
      visit(edge, steps[block].lastOp);
}

static bool flowToRegions(FlowEdge *edge, int position, unsigned mask) {
  const BodyStep *steps = edge->instance->function->body.steps;
  bool changed = false;
  FOR_EACH_LIVE_BLOCK (block, edge->instance, position)
    if (inMask(mask, steps[block].region) && steps[block].isEntry)
      changed |= flowTo(edge, block);
  return changed;
}

static FlowEdge openEdge(Instance *instance, const BodyStep *step, int count) {
  return (FlowEdge){instance, count, allocate((size_t)count, sizeof(Fact)), opIsFrontEnd(step->op)};
}

/// What enters the op's regions: its operands, joined with all that a loop has seen before, and
/// with `afterRound` what it yields. Returns whether that widened.
static bool solveEntering(Instance *instance, int position, bool afterRound) {
  const BodyStep *step = &instance->function->body.steps[position];
  const Flow *flow = step->rule->flow;
  StepState *state = &instance->states[position];
  FlowEdge edge = openEdge(instance, step, flow->exitFrom ? step[1].numValues : step->numValues);
  if (state->rounds <= MAX_ROUNDS) {
    flowFrom(&edge, position);
    for (int i = 0; i < edge.count && flow->loopFrom && state->rounds; ++i)
      joinInto(&edge, i, &instance->facts[lastValues(&edge, position + 1) + i]);
    if (afterRound)
      forEachYield(&edge, position, flow->loopFrom, flowFrom);
  }
  for (int i = 0; i < edge.count && flow->updatesInPlace; ++i)
    edge.facts[i] = factOfType(edge.facts[i].type);
  bool changed = flowToRegions(&edge, position, flow->enterTo);
  state->rounds += flow->loopFrom && (changed || state->rounds == 0);
  wantEdgeTypes(&edge, position);
  if (afterRound)
    forEachYield(&edge, position, flow->loopFrom, wantEdgeTypes);
  if (!flow->exitFrom)
    flowTo(&edge, position);
  free(edge.facts);
  return changed;
}

static void solveLeaving(Instance *instance, int position) {
  const BodyStep *step = &instance->function->body.steps[position];
  const Flow *flow = step->rule->flow;
  FlowEdge edge = openEdge(instance, step, step->numValues);
  forEachYield(&edge, position, flow->exitFrom, flowFrom);
  forEachYield(&edge, position, flow->exitFrom, wantEdgeTypes);
  flowToRegions(&edge, position, flow->exitTo);
  flowTo(&edge, position);
  free(edge.facts);
}

/// An update in place takes the loop's own argument, not a cast of it. So one that has a problem
/// stays valid only if the loop keeps its declared types. Returns whether it goes back to those.
static bool widenForFailedUpdates(Instance *instance, int position) {
  const BodyStep *steps = instance->function->body.steps;
  int terminator = steps[position + 1].lastOp;
  bool hasFailed = false;
  for (int update = terminator; update < steps[terminator].next; ++update) {
    StepState *state = &instance->states[update];
    state->isSettled = state->decision.problem && opHas(steps[update].op, TRAIT_UPDATES_LOOP);
    hasFailed |= state->isSettled;
  }
  if (!hasFailed)
    return false;
  instance->states[position].rounds = MAX_ROUNDS + 1;
  return solveEntering(instance, position, false);
}

void enterRegions(Instance *instance, int position) {
  if (instance->function->body.steps[position].rule->flow->enterTo)
    solveEntering(instance, position, false);
}

int solveRegionBoundary(Instance *instance, int position) {
  const BodyStep *steps = instance->function->body.steps, *step = &steps[position];
  const Flow *flow = step->parent >= 0 ? steps[step->parent].rule->flow : NULL;
  if (!flow)
    return position + 1;
  if (step->kind == BODY_EXIT &&
      ((flow->loopFrom && solveEntering(instance, step->parent, true)) ||
       (flow->updatesInPlace && widenForFailedUpdates(instance, step->parent))))
    return step->parent + 1;
  if (step->kind == BODY_EXIT ? flow->exitFrom != 0 : inMask(flow->exitTo, step->region))
    solveLeaving(instance, step->parent);
  return position + 1;
}

void solveReturns(Instance *instance) {
  const BodyStep *steps = instance->function->body.steps;
  FlowEdge edge = {instance, instance->numResults, instance->results, .hidesZeros = false};
  for (int block = 0; block < arrlen(steps); block = steps[block].next)
    if (bridgeOpIsReturn(steps[steps[block].lastOp].op))
      flowFrom(&edge, steps[block].lastOp);
  for (int i = 0; i < edge.count; ++i)
    if (mlirTypeIsNull(edge.facts[i].type))
      edge.facts[i].type = mlirFunctionTypeGetResult(functionSignature(instance->function->op), i);
  for (int block = 0; block < arrlen(steps); block = steps[block].next)
    for (int i = 0; i < edge.count && bridgeOpIsReturn(steps[steps[block].lastOp].op); ++i)
      instance->wanted[lastOperands(&edge, steps[block].lastOp) + i] = returnedType(instance, i);
}
