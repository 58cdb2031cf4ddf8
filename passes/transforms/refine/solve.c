// Shape refinement is a forward data-flow analysis. A fact is what is known of a value: its most
// exact type and, for small integers, its contents. The solver takes a function's ops in order, and
// each op's shape rule turns the facts of its operands into those of its results. A loop goes round
// until the facts of what it carries stop widening. A call solves its callee for the facts of these
// arguments, which is an instance of the callee, and calls with the same facts share one.
//
// For example, if %x is known to be a tensor<2x8xf32>:
//
//   %n = tensor.dim %x, %c0                      the integer 2
//   %e = tensor.empty(%n) : tensor<?xf32>        tensor<2xf32>
//   %r = call @f(%e)                             what @f returns for a tensor<2xf32>
//
// Instances wait on an explicit stack, so a long chain of calls needs no recursion.

#include "passes/transforms/refine/solve.h"

#include "capi/bridge/data_layout.h"
#include "capi/core/functions.h"
#include "passes/ops/shapes/probe.h"
#include "passes/transforms/refine/channels.h"

typedef struct {
  size_t stepsLeft;
  bool hasRunOut;
  int64_t indexWidth;
  /// The instances that are being solved, callers first.
  Instance **stack;
  /// An stb_ds array: scratch for one op's operands.
  Fact *facts;
} Solver;

static Instance *createInstance(RefinedFunction *function, const Fact *arguments) {
  const FlatBody *body = &function->body;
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
static Instance *findInstance(Solver *solver, RefinedFunction *function, const Fact *arguments,
                              bool mayCreate) {
  int count = function->body.steps[0].numValues;
  size_t hash = 0;
  for (int i = 0; i < count; ++i) {
    const void *parts[] = {arguments[i].type.ptr, arguments[i].value.ptr, arguments[i].part.ptr};
    hash = stbds_hash_bytes(parts, sizeof parts, hash);
  }
  // An instance that collides takes the next hash.
  for (Instance *instance; (instance = hmget(function->instanceByHash, hash)); ++hash) {
    int same = 0;
    while (same < count && factsEqual(&instance->facts[same], &arguments[same]))
      ++same;
    if (same == count)
      return instance;
  }
  if (!mayCreate)
    return NULL;
  Instance *instance = createInstance(function, arguments);
  hmput(function->instanceByHash, hash, instance);
  solver->stepsLeft -= (size_t)minInt((int64_t)solver->stepsLeft, arrlen(function->body.steps));
  arrput(solver->stack, instance);
  return instance;
}

static MlirType argumentType(const RefinedFunction *function, int argument) {
  return function->inputs ? function->inputs[argument] : function->body.declared[argument];
}

/// The instance for callers of which nothing is known.
static Instance *generalInstance(Solver *solver, RefinedFunction *function) {
  int count = function->body.steps[0].numValues;
  Fact *arguments = allocate((size_t)count, sizeof *arguments);
  for (int i = 0; i < count; ++i)
    arguments[i] = factOfType(argumentType(function, i));
  Instance *instance = findInstance(solver, function, arguments, true);
  free(arguments);
  return instance;
}

MlirType returnedType(const Instance *instance, int result) {
  const RefinedFunction *function = instance->function;
  return functionIsPinned(function) && !function->inputs
             ? mlirFunctionTypeGetResult(functionSignature(function->op), result)
             : instance->results[result].type;
}

static Site siteOf(Solver *solver, Instance *instance, int position) {
  const FlatBody *body = &instance->function->body;
  const BodyStep *step = &body->steps[position];
  // The spare element keeps the array from being null.
  arrsetlen(solver->facts, (size_t)step->numOperands + 1);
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
                solver->indexWidth,
                .isSureToVerify = false};
}

/// Whether the numbers that a function is given can tell anything of a shape.
static bool usesNumbers(const RefinedFunction *function) {
  MlirType signature = functionSignature(function->op);
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumResults(signature); ++i) {
    MlirType type = mlirFunctionTypeGetResult(signature, i);
    if (typeHoldsIntegers(type) || typeIsTs(type))
      return true;
  }
  return function->isDynamic;
}

/// False if the callee must be solved first.
static bool solveCall(Solver *solver, Site *site, RefinedFunction *callee, StepState *state) {
  state->callee = NULL;
  if (callee->isRecursive)
    return true;
  bool keepsNumbers = usesNumbers(callee), isFromShape = false;
  for (int i = 0; i < site->numOperands; ++i) {
    Fact argument = site->operands[i];
    if (!factConform(&argument, argumentType(callee, i))) {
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
  solver->hasRunOut |= !instance;
  state->callee = instance = instance ? instance : generalInstance(solver, callee);
  if (instance->position < arrlen(callee->body.steps))
    return false;
  const Instance *target = functionIsPinned(callee) ? callee->root : instance;
  for (int i = 0; i < site->numOperands; ++i)
    site->wanted[i] = target->facts[i].type;
  for (int i = 0; i < site->numResults; ++i) {
    site->results[i] = instance->results[i];
    factConform(&site->results[i], returnedType(target, i));
    site->results[i].isFromShape |= isFromShape;
  }
  return true;
}

int skipDeadBlocks(const Instance *instance, int position) {
  const BodyStep *steps = instance->function->body.steps;
  while (position < arrlen(steps) && steps[position].kind == BODY_BLOCK &&
         steps[position].parent >= 0) {
    const Decision *decision = &instance->states[steps[position].parent].decision;
    if (decision->action == ACTION_INLINE ? decision->choice == steps[position].region
                                          : decision->action != ACTION_FORWARD)
      break;
    position = steps[position].next;
  }
  return position;
}

/// A branch is decided only if its condition comes from a shape, or its results have dynamic ones.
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

/// A loop over an empty tensor, whose body need not make sense for it.
static bool shapesLeaveNoRound(const Site *site) {
  const Flow *flow = site->rule->flow;
  const Fact *bounds = site->operands;
  return flow->rounds && (bounds[0].isFromShape || bounds[1].isFromShape) &&
         flow->rounds(site->op, factInteger(&bounds[0]), factInteger(&bounds[1])) == ROUNDS_NONE;
}

/// Solves one step, and returns the next: the same one if a callee must come first.
static int solveStep(Solver *solver, Instance *instance, int position) {
  const BodyStep *step = &instance->function->body.steps[position];
  if (step->kind != BODY_OP)
    return solveRegionBoundary(instance, position);
  if (instance->states[position].isSettled)
    return position + 1;
  Site site = siteOf(solver, instance, position);
  applyShapeRule(&site);
  if (step->callee && !solveCall(solver, &site, step->callee, &instance->states[position]))
    return position;
  if (step->rule->flow && shapesLeaveNoRound(&site)) {
    forwardOperands(&site, site.numOperands - site.numResults);
    return step->next;
  }
  if (step->rule->flow) {
    chooseRegion(&site);
    enterRegions(instance, position);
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

bool solveShapes(RefinedModule *module, int64_t spareSteps) {
  MlirContext context = mlirOperationGetContext(module->op);
  MlirDiagnosticHandlerID handler = probesBegin(context);
  Solver solver = {.stepsLeft = spareSteps ? module->numSteps + (size_t)spareSteps : 0,
                   .indexWidth = bridgeOpGetIndexBitwidth(module->op)};
  for (size_t i = 0; i < arrlenu(module->functions); ++i) {
    RefinedFunction *function = module->functions[i];
    if (functionIsPinned(function)) {
      function->root = generalInstance(&solver, function);
      solveStack(&solver);
    }
  }
  arrfree(solver.stack);
  arrfree(solver.facts);
  probesEnd(context, handler);
  return !solver.hasRunOut;
}
