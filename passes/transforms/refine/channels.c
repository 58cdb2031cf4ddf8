#include "passes/transforms/refine/channels.h"

#include "capi/core/functions.h"
#include "passes/ops/roles.h"

/// Past this many widenings a loop keeps its declared types, so that time stays linear.
enum { MAX_ROUNDS = 64 };

/// The last `count` values or operands of several steps, which must all agree.
typedef struct {
  Instance *instance;
  int count;
  /// Null types until something flows in.
  Fact *facts;
  /// TOSA's loops and branches take no static zero.
  bool hidesZeros;
} FlowEdge;

static int lastOperands(const FlowEdge *channel, int position) {
  const BodyStep *step = &channel->instance->function->body.steps[position];
  return step->firstOperand + step->numOperands - channel->count;
}

static int lastValues(const FlowEdge *channel, int position) {
  const BodyStep *step = &channel->instance->function->body.steps[position];
  return step->firstValue + step->numValues - channel->count;
}

static void joinInto(FlowEdge *channel, int index, const Fact *fact) {
  if (mlirTypeIsNull(channel->facts[index].type))
    channel->facts[index] = *fact;
  else
    factJoin(&channel->facts[index], fact);
}

static void flowFrom(FlowEdge *channel, int position) {
  const int *operands = channel->instance->function->body.operands;
  for (int i = 0, first = lastOperands(channel, position); i < channel->count; ++i)
    joinInto(channel, i, &channel->instance->facts[operands[first + i]]);
}

/// What the channel says of a value at one of its ends.
static Fact carried(const FlowEdge *channel, int index, MlirType declared) {
  Fact fact =
      mlirTypeIsNull(channel->facts[index].type) ? factOfType(declared) : channel->facts[index];
  if (channel->hidesZeros && typeIsEmpty(fact.type))
    fact = factOfType(typeWithDynamicZeros(fact.type));
  factConform(&fact, declared);
  return fact;
}

/// Returns whether that changed anything.
static bool flowTo(FlowEdge *channel, int position) {
  bool changed = false;
  for (int i = 0, value = lastValues(channel, position); i < channel->count; ++i, ++value) {
    Fact fact = carried(channel, i, channel->instance->function->body.declared[value]);
    changed |= !factsEqual(&channel->instance->facts[value], &fact);
    channel->instance->facts[value] = fact;
  }
  return changed;
}

static void wantChannelTypes(FlowEdge *channel, int position) {
  const FlatBody *body = &channel->instance->function->body;
  for (int i = 0, slot = lastOperands(channel, position); i < channel->count; ++i, ++slot) {
    channel->instance->wanted[slot] =
        carried(channel, i, body->declared[body->operands[slot]]).type;
  }
}

static bool inMask(unsigned mask, int region) { return mask >> minInt(region, 31) & 1; }

#define FOR_EACH_LIVE_BLOCK(block, instance, position)                                             \
  for (int block = skipDeadBlocks(instance, (position) + 1);                                       \
       (instance)->function->body.steps[block].kind == BODY_BLOCK;                                 \
       block = skipDeadBlocks(instance, (instance)->function->body.steps[block].next))

/// Visits the terminators that leave the regions in `mask`.
static void forEachYield(FlowEdge *channel, int position, unsigned mask,
                         void (*visit)(FlowEdge *, int)) {
  const BodyStep *steps = channel->instance->function->body.steps;
  FOR_EACH_LIVE_BLOCK (block, channel->instance, position)
    if (inMask(mask, steps[block].region) &&
        mlirOperationGetNumSuccessors(steps[steps[block].lastOp].op) == 0)
      visit(channel, steps[block].lastOp);
}

static bool flowToRegions(FlowEdge *channel, int position, unsigned mask) {
  const BodyStep *steps = channel->instance->function->body.steps;
  bool changed = false;
  FOR_EACH_LIVE_BLOCK (block, channel->instance, position)
    if (inMask(mask, steps[block].region) && steps[block].isEntry)
      changed |= flowTo(channel, block);
  return changed;
}

static FlowEdge openChannel(Instance *instance, const BodyStep *step, int count) {
  return (FlowEdge){instance, count, allocate((size_t)count, sizeof(Fact)), opIsFrontEnd(step->op)};
}

/// What enters the op's regions: its operands, joined with all that a loop has seen before, and
/// with `afterRound` what it yields. Returns whether that widened.
static bool solveEntering(Instance *instance, int position, bool afterRound) {
  const BodyStep *step = &instance->function->body.steps[position];
  const Flow *flow = step->rule->flow;
  StepState *state = &instance->states[position];
  FlowEdge channel =
      openChannel(instance, step, flow->exitFrom ? step[1].numValues : step->numValues);
  if (state->rounds <= MAX_ROUNDS) {
    flowFrom(&channel, position);
    for (int i = 0; i < channel.count && flow->loopFrom && state->rounds; ++i)
      joinInto(&channel, i, &instance->facts[lastValues(&channel, position + 1) + i]);
    if (afterRound)
      forEachYield(&channel, position, flow->loopFrom, flowFrom);
  }
  for (int i = 0; i < channel.count && flow->updatesInPlace; ++i)
    channel.facts[i] = factOfType(channel.facts[i].type);
  bool changed = flowToRegions(&channel, position, flow->enterTo);
  state->rounds += flow->loopFrom && (changed || state->rounds == 0);
  wantChannelTypes(&channel, position);
  if (afterRound)
    forEachYield(&channel, position, flow->loopFrom, wantChannelTypes);
  if (!flow->exitFrom)
    flowTo(&channel, position);
  free(channel.facts);
  return changed;
}

static void solveLeaving(Instance *instance, int position) {
  const BodyStep *step = &instance->function->body.steps[position];
  const Flow *flow = step->rule->flow;
  FlowEdge channel = openChannel(instance, step, step->numValues);
  forEachYield(&channel, position, flow->exitFrom, flowFrom);
  forEachYield(&channel, position, flow->exitFrom, wantChannelTypes);
  flowToRegions(&channel, position, flow->exitTo);
  flowTo(&channel, position);
  free(channel.facts);
}

/// An update in place takes the loop's own argument, not a cast of it. So one that has a problem
/// stays valid only if the loop keeps its declared types. Returns whether it goes back to those.
static bool widenForFailedUpdates(Instance *instance, int position) {
  const BodyStep *steps = instance->function->body.steps;
  int terminator = steps[position + 1].lastOp;
  bool hasFailed = false;
  for (int update = terminator; update < steps[terminator].next; ++update) {
    StepState *state = &instance->states[update];
    state->isSettled =
        state->decision.problem && opIs(steps[update].op, "tensor.parallel_insert_slice");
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
  FlowEdge channel = {instance, instance->numResults, instance->results, .hidesZeros = false};
  for (int block = 0; block < arrlen(steps); block = steps[block].next)
    if (opIs(steps[steps[block].lastOp].op, "func.return"))
      flowFrom(&channel, steps[block].lastOp);
  for (int i = 0; i < channel.count; ++i)
    if (mlirTypeIsNull(channel.facts[i].type))
      channel.facts[i].type =
          mlirFunctionTypeGetResult(functionSignature(instance->function->op), i);
  for (int block = 0; block < arrlen(steps); block = steps[block].next)
    for (int i = 0; i < channel.count && opIs(steps[steps[block].lastOp].op, "func.return"); ++i)
      instance->wanted[lastOperands(&channel, steps[block].lastOp) + i] = returnedType(instance, i);
}
