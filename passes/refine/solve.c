#include "passes/refine/solve.h"

#include "capi/core/functions.h"
#include "passes/refine/probe.h"

enum {
  /// Past this many widenings a loop keeps its declared types, so that time stays linear.
  MAX_ROUNDS = 64,
  /// Calls may multiply the steps solved by this much, and add that many, before further ones
  /// share their callee's declared signature.
  MAX_GROWTH = 16,
  SPARE_STEPS = 1 << 18
};

typedef struct {
  size_t stepsLeft;
  /// The instances that are being solved, callers first.
  Instance **stack;
  /// Scratch for one op's operands, with room for `capacity`.
  Fact *facts;
  int capacity;
} Solver;

static Instance *createInstance(Function *function, const Fact *arguments) {
  const Body *body = &function->body;
  Instance *instance = allocate(1, sizeof *instance);
  instance->function = function;
  instance->facts = allocate(arrlenu(body->values), sizeof(Fact));
  instance->wanted = allocate(arrlenu(body->operands), sizeof(MlirType));
  instance->states = allocate(arrlenu(body->steps), sizeof(StepState));
  instance->numResults = (int)mlirFunctionTypeGetNumResults(functionSignature(function->op));
  instance->results = allocate((size_t)instance->numResults, sizeof(Fact));
  for (int i = 0; i < arrlen(body->values); ++i)
    instance->facts[i] =
        i < body->steps[0].numValues ? arguments[i] : factOfType(body->declared[i]);
  arrput(function->instances, instance);
  return instance;
}

void instanceDestroy(Instance *instance) {
  for (int i = 0; i < arrlen(instance->function->body.steps); ++i)
    free(instance->states[i].decision.message);
  free(instance->facts);
  free(instance->wanted);
  free(instance->states);
  free(instance->results);
  free(instance);
}

/// Null if there is none yet and `mayCreate` is false. A new one is put on the stack.
static Instance *findInstance(Solver *solver, Function *function, const Fact *arguments,
                              bool mayCreate) {
  int count = function->body.steps[0].numValues;
  size_t hash = 0;
  for (int i = 0; i < count; ++i) {
    const void *parts[] = {arguments[i].type.ptr, arguments[i].value.ptr, arguments[i].part.ptr};
    hash = stbds_hash_bytes(parts, sizeof parts, hash);
  }
  Instance *first = hmget(function->instanceByHash, hash);
  for (Instance *instance = first; instance; instance = instance->nextWithHash) {
    int same = 0;
    while (same < count && factsEqual(&instance->facts[same], &arguments[same]))
      ++same;
    if (same == count)
      return instance;
  }
  if (!mayCreate)
    return NULL;
  Instance *instance = createInstance(function, arguments);
  instance->nextWithHash = first;
  hmput(function->instanceByHash, hash, instance);
  solver->stepsLeft -= (size_t)minInt((int64_t)solver->stepsLeft, arrlen(function->body.steps));
  arrput(solver->stack, instance);
  return instance;
}

static MlirType argumentType(const Function *function, int argument) {
  return function->inputs ? function->inputs[argument] : function->body.declared[argument];
}

/// The instance for callers of which nothing is known.
static Instance *generalInstance(Solver *solver, Function *function) {
  int count = function->body.steps[0].numValues;
  Fact *arguments = allocate((size_t)count, sizeof *arguments);
  for (int i = 0; i < count; ++i)
    arguments[i] = factOfType(argumentType(function, i));
  Instance *instance = findInstance(solver, function, arguments, true);
  free(arguments);
  return instance;
}

MlirType returnedType(const Instance *instance, int result) {
  const Function *function = instance->function;
  return functionIsPinned(function) && !function->inputs
             ? mlirFunctionTypeGetResult(functionSignature(function->op), result)
             : instance->results[result].type;
}

/// Makes `fact` one of a value of type `declared`. False if the two conflict.
static bool conform(Fact *fact, MlirType declared) {
  if (mlirTypeEqual(fact->type, declared))
    return true;
  Shape shape = tensorShape(declared), known = tensorShape(fact->type);
  bool agrees = shapeMerge(&shape, &known);
  MlirType type = agrees && typeIsRefinable(declared) ? shapeToType(&shape, declared) : declared;
  if (!mlirTypeEqual(type, fact->type))
    *fact = factOfType(type);
  return agrees;
}

static Site siteOf(Solver *solver, Instance *instance, int position) {
  const Body *body = &instance->function->body;
  const Step *step = &body->steps[position];
  if (step->numOperands > solver->capacity) {
    free(solver->facts);
    solver->capacity = step->numOperands;
    solver->facts = allocate((size_t)solver->capacity, sizeof(Fact));
  }
  for (int i = 0; i < step->numOperands; ++i)
    solver->facts[i] = instance->facts[body->operands[step->firstOperand + i]];
  return (Site){step->op,
                step->rule,
                step->numOperands,
                step->numValues,
                solver->facts,
                instance->wanted + step->firstOperand,
                instance->facts + step->firstValue,
                &instance->states[position].decision,
                .isSureToVerify = false};
}

/// Whether the numbers that a function is given can tell anything of a shape.
static bool usesNumbers(const Function *function) {
  MlirType signature = functionSignature(function->op);
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumResults(signature); ++i) {
    MlirType type = mlirFunctionTypeGetResult(signature, i);
    if (typeHoldsIntegers(type) || typeIsTs(type))
      return true;
  }
  return function->isDynamic;
}

/// False if the callee must be solved first.
static bool solveCall(Solver *solver, Site *site, Function *callee, StepState *state) {
  state->callee = NULL;
  if (callee->isRecursive)
    return true;
  bool keepsNumbers = usesNumbers(callee), isFromShape = false;
  for (int i = 0; i < site->numOperands; ++i) {
    Fact argument = site->operands[i];
    if (!conform(&argument, argumentType(callee, i))) {
      contradict(site, "argument %d differs from input-shapes", i);
      site->decision->problem = PROBLEM_FATAL;
      return true;
    }
    isFromShape |= argument.isFromShape;
    argument.isFromShape = false;
    solver->facts[i] =
        keepsNumbers && !mlirTypeIsAFloat(argument.type) ? argument : factOfType(argument.type);
  }
  bool isAffordable = solver->stepsLeft >= arrlenu(callee->body.steps);
  Instance *instance = findInstance(solver, callee, solver->facts, isAffordable);
  state->callee = instance = instance ? instance : generalInstance(solver, callee);
  if (instance->position < arrlen(callee->body.steps))
    return false;
  const Instance *target = functionIsPinned(callee) ? callee->root : instance;
  for (int i = 0; i < site->numOperands; ++i)
    site->wanted[i] = target->facts[i].type;
  for (int i = 0; i < site->numResults; ++i) {
    site->results[i] = instance->results[i];
    conform(&site->results[i], returnedType(target, i));
    site->results[i].isFromShape |= isFromShape;
  }
  return true;
}

int skipDeadBlocks(const Instance *instance, int position) {
  const Step *steps = instance->function->body.steps;
  while (position < arrlen(steps) && steps[position].kind == STEP_BLOCK &&
         steps[position].parent >= 0) {
    const Decision *decision = &instance->states[steps[position].parent].decision;
    if (decision->action != ACTION_INLINE || decision->choice == steps[position].region)
      break;
    position = steps[position].next;
  }
  return position;
}

/// The last `count` values or operands of several steps, which must all agree.
typedef struct {
  Instance *instance;
  int count;
  /// Null types until something flows in.
  Fact *facts;
} Channel;

static int lastOperands(const Channel *channel, int position) {
  const Step *step = &channel->instance->function->body.steps[position];
  return step->firstOperand + step->numOperands - channel->count;
}

static int lastValues(const Channel *channel, int position) {
  const Step *step = &channel->instance->function->body.steps[position];
  return step->firstValue + step->numValues - channel->count;
}

static void joinInto(Channel *channel, int index, const Fact *fact) {
  if (mlirTypeIsNull(channel->facts[index].type))
    channel->facts[index] = *fact;
  else
    factJoin(&channel->facts[index], fact);
}

static void flowFrom(Channel *channel, int position) {
  const int *operands = channel->instance->function->body.operands;
  for (int i = 0, first = lastOperands(channel, position); i < channel->count; ++i)
    joinInto(channel, i, &channel->instance->facts[operands[first + i]]);
}

/// What the channel says of a value at one of its ends.
static Fact carried(const Channel *channel, int index, MlirType declared) {
  Fact fact =
      mlirTypeIsNull(channel->facts[index].type) ? factOfType(declared) : channel->facts[index];
  conform(&fact, declared);
  return fact;
}

/// Returns whether that changed anything.
static bool flowTo(Channel *channel, int position) {
  bool changed = false;
  for (int i = 0, value = lastValues(channel, position); i < channel->count; ++i, ++value) {
    Fact fact = carried(channel, i, channel->instance->function->body.declared[value]);
    changed |= !factsEqual(&channel->instance->facts[value], &fact);
    channel->instance->facts[value] = fact;
  }
  return changed;
}

static void wantChannelTypes(Channel *channel, int position) {
  const Body *body = &channel->instance->function->body;
  for (int i = 0, slot = lastOperands(channel, position); i < channel->count; ++i, ++slot) {
    channel->instance->wanted[slot] =
        carried(channel, i, body->declared[body->operands[slot]]).type;
  }
}

static bool inMask(unsigned mask, int region) { return mask >> minInt(region, 31) & 1; }

#define FOR_EACH_LIVE_BLOCK(block, instance, position)                                             \
  for (int block = skipDeadBlocks(instance, (position) + 1);                                       \
       (instance)->function->body.steps[block].kind == STEP_BLOCK;                                 \
       block = skipDeadBlocks(instance, (instance)->function->body.steps[block].next))

/// Visits the terminators that leave the regions in `mask`.
static void forEachYield(Channel *channel, int position, unsigned mask,
                         void (*visit)(Channel *, int)) {
  const Step *steps = channel->instance->function->body.steps;
  FOR_EACH_LIVE_BLOCK (block, channel->instance, position)
    if (inMask(mask, steps[block].region) &&
        mlirOperationGetNumSuccessors(steps[steps[block].lastOp].op) == 0)
      visit(channel, steps[block].lastOp);
}

static bool flowToRegions(Channel *channel, int position, unsigned mask) {
  const Step *steps = channel->instance->function->body.steps;
  bool changed = false;
  FOR_EACH_LIVE_BLOCK (block, channel->instance, position)
    if (inMask(mask, steps[block].region) && steps[block].isEntry)
      changed |= flowTo(channel, block);
  return changed;
}

static Channel openChannel(Instance *instance, int count) {
  return (Channel){instance, count, allocate((size_t)count, sizeof(Fact))};
}

/// What enters the op's regions: its operands, joined with all that a loop has seen before, and
/// with `afterRound` what it yields. Returns whether that widened.
static bool solveEntering(Instance *instance, int position, bool afterRound) {
  const Step *step = &instance->function->body.steps[position];
  const Flow *flow = step->rule->flow;
  StepState *state = &instance->states[position];
  Channel channel = openChannel(instance, flow->exitFrom ? step[1].numValues : step->numValues);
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
  const Step *step = &instance->function->body.steps[position];
  const Flow *flow = step->rule->flow;
  Channel channel = openChannel(instance, step->numValues);
  forEachYield(&channel, position, flow->exitFrom, flowFrom);
  forEachYield(&channel, position, flow->exitFrom, wantChannelTypes);
  flowToRegions(&channel, position, flow->exitTo);
  flowTo(&channel, position);
  free(channel.facts);
}

/// A branch is decided only where that is our business: by a shape, or for the sake of one.
static void chooseRegion(Site *site) {
  const Flow *flow = site->rule->flow;
  site->decision->action = ACTION_RETYPE;
  if (!flow->choose || factInteger(site->operands) == NO_INTEGER)
    return;
  bool concernsShapes = site->operands[0].isFromShape;
  for (int i = 0; i < site->numResults; ++i)
    concernsShapes |= typeIsDynamic(site->results[i].type) || typeIsTs(site->results[i].type);
  if (concernsShapes) {
    site->decision->action = ACTION_INLINE;
    site->decision->choice = flow->choose(site->op, factInteger(site->operands));
  }
}

static void solveReturns(Instance *instance) {
  const Step *steps = instance->function->body.steps;
  Channel channel = {instance, instance->numResults, instance->results};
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

/// Solves one step, and returns the next: the same one if a callee must come first.
static int solveStep(Solver *solver, Instance *instance, int position) {
  const Step *steps = instance->function->body.steps, *step = &steps[position];
  const Flow *flow = step->kind == STEP_OP ? step->rule->flow
                     : step->parent >= 0   ? steps[step->parent].rule->flow
                                           : NULL;
  if (step->kind == STEP_OP) {
    Site site = siteOf(solver, instance, position);
    applyShapeRule(&site);
    if (step->callee && !solveCall(solver, &site, step->callee, &instance->states[position]))
      return position;
    if (flow)
      chooseRegion(&site);
    if (flow && flow->enterTo)
      solveEntering(instance, position, false);
  } else if (flow && step->kind == STEP_BLOCK) {
    if (inMask(flow->exitTo, step->region))
      solveLeaving(instance, step->parent);
  } else if (flow) {
    if (flow->loopFrom && solveEntering(instance, step->parent, true))
      return step->parent + 1;
    if (flow->exitFrom)
      solveLeaving(instance, step->parent);
  }
  return position + 1;
}

static void solveStack(Solver *solver) {
  while (arrlen(solver->stack)) {
    Instance *instance = arrlast(solver->stack);
    if (instance->position < arrlen(instance->function->body.steps)) {
      instance->position =
          skipDeadBlocks(instance, solveStep(solver, instance, instance->position));
    } else {
      solveReturns(instance);
      arrsetlen(solver->stack, arrlenu(solver->stack) - 1);
    }
  }
}

void solveShapes(CallGraph *graph) {
  MlirContext context = mlirOperationGetContext(graph->module);
  MlirDiagnosticHandlerID handler = probesBegin(context);
  Solver solver = {.stepsLeft = MAX_GROWTH * graph->numSteps + SPARE_STEPS,
                   .facts = allocate(1, sizeof(Fact)),
                   .capacity = 1};
  for (size_t i = 0; i < arrlenu(graph->functions); ++i) {
    Function *function = graph->functions[i];
    if (functionIsPinned(function)) {
      function->root = generalInstance(&solver, function);
      solveStack(&solver);
    }
  }
  arrfree(solver.stack);
  free(solver.facts);
  probesEnd(context, handler);
}
