#include "passes/transforms/refine/specialize.h"

#include "capi/core/functions.h"
#include "passes/transforms/refine/rewrite.h"

/// Whether a block runs whenever the op that holds it does.
static Certainty certaintyOfBlock(const Instance *instance, const BodyStep *block) {
  if (!block->isEntry)
    return MAY_NOT_RUN;
  if (block->parent < 0 || instance->states[block->parent].decision.action == ACTION_INLINE)
    return SURE_TO_RUN;
  const BodyStep *owner = &instance->function->body.steps[block->parent];
  const Flow *flow = owner->rule->flow;
  if (!flow || block->region != 0 || !flow->runsFirstRegion)
    return MAY_NOT_RUN;
  if (!flow->rounds)
    return SURE_TO_RUN;
  const int *bounds = instance->function->body.operands + owner->firstOperand;
  Rounds rounds = flow->rounds(owner->op, factInteger(&instance->facts[bounds[0]]),
                               factInteger(&instance->facts[bounds[1]]));
  return rounds == ROUNDS_NONE   ? MAY_NOT_RUN
         : rounds == ROUNDS_SOME ? SURE_TO_RUN
                                 : RUNS_IF_LOOPS_DO;
}

static void warnOnce(Warnings **warnings, MlirLocation location, const char *message) {
  MlirLocation key = mlirLocationNameGet(mlirLocationGetContext(location), ref(message), location);
  if (hmgeti(*warnings, key) >= 0)
    return;
  hmputs(*warnings, (Warnings){key});
  bridgeEmitWarning(location, message);
}

/// An op that may never run, or that only its verifier objects to, stays dynamic with a warning,
/// unless `warnings` is null.
static Status report(MlirOperation op, const Decision *decision, Certainty certainty,
                     bool hasInputs, Warnings **warnings) {
  MlirLocation location = mlirOperationGetLocation(op);
  // A loop that reads an empty tensor is likely to be one that has no round.
  bool isCertain = certainty >= (decision->hasEmptyOperand ? SURE_TO_RUN : RUNS_IF_LOOPS_DO);
  if (decision->problem == PROBLEM_FATAL ||
      (isCertain && (decision->problem == PROBLEM_CONTRADICTION || hasInputs)))
    return errorAt(location, "%s", decision->message);
  if (warnings)
    warnOnce(warnings, location, decision->message);
  return STATUS_OK;
}

/// Marks the instances that this one calls. Stops at the first error, as others follow from it.
static Status followCalls(Instance *instance, bool hasInputs, Warnings **warnings) {
  const BodyStep *steps = instance->function->body.steps;
  Certainty *certainties = allocate(arrlenu(steps), sizeof *certainties);
  Status status = STATUS_OK;
  FOR_EACH_LIVE_STEP (position, instance) {
    const BodyStep *step = &steps[position];
    const StepState *state = &instance->states[position];
    Certainty certainty = step->parent < 0 ? instance->certainty : certainties[step->parent];
    if (step->kind == BODY_BLOCK)
      certainty = (Certainty)minInt(certainty, certaintyOfBlock(instance, step));
    certainties[position] = certainty;
    if (state->decision.problem && isOk(status))
      status = report(step->op, &state->decision, certainty, hasInputs,
                      instance->needsBody ? warnings : NULL);
    if (state->callee) {
      state->callee->isReached = true;
      state->callee->certainty = (Certainty)maxInt(state->callee->certainty, certainty);
      state->callee->needsBody |= instance->needsBody && !functionIsPinned(step->callee);
    }
  }
  free(certainties);
  return status;
}

static Status markInstances(RefinedModule *module, Warnings **warnings) {
  bool hasInputs = false;
  for (size_t i = 0; i < arrlenu(module->functions); ++i)
    hasInputs |= module->functions[i]->inputs != NULL;
  for (size_t i = arrlenu(module->functions); i-- > 0;) {
    RefinedFunction *function = module->functions[i];
    if (function->root) {
      function->root->isReached = function->root->needsBody = true;
      if (function->isPublic || function->inputs)
        function->root->certainty = SURE_TO_RUN;
    }
    for (size_t k = 0; k < arrlenu(function->instances); ++k)
      if (function->instances[k]->isReached)
        TRY(followCalls(function->instances[k], hasInputs, warnings));
  }
  return STATUS_OK;
}

/// All that the rewrite of an instance depends on, as an stb_ds array.
static uintptr_t *describeRewrite(const Instance *instance) {
  uintptr_t *words = NULL;
  FOR_EACH_LIVE_STEP (position, instance) {
    const BodyStep *step = &instance->function->body.steps[position];
    const StepState *state = &instance->states[position];
    arrput(words, state->decision.action);
    arrput(words, (uintptr_t)state->decision.choice);
    arrput(words, (uintptr_t)calledVersion(state));
    for (int i = 0; i < step->numOperands; ++i)
      arrput(words, (uintptr_t)instance->wanted[step->firstOperand + i].ptr);
    for (int i = 0; i < step->numValues; ++i) {
      const Fact *fact = &instance->facts[step->firstValue + i];
      arrput(words, (uintptr_t)fact->type.ptr);
      arrput(words, (uintptr_t)(becomesConstant(step, fact) ? fact->value.ptr : NULL));
    }
  }
  return words;
}

/// Instances that differ only in facts which change nothing share a version. Returns the versions.
static Instance **chooseVersions(RefinedFunction *function) {
  Instance **versions = NULL;
  struct {
    size_t key;
    Instance *version;
    uintptr_t *words;
  } *byHash = NULL;
  for (size_t i = 0; i < arrlenu(function->instances); ++i) {
    Instance *instance = function->instances[i];
    if (!instance->needsBody)
      continue;
    uintptr_t *words = arrlen(function->instances) > 1 ? describeRewrite(instance) : NULL;
    size_t size = arrlenu(words) * sizeof *words;
    size_t hash = words ? stbds_hash_bytes(words, size, 0) : 0;
    typeof(byHash) seen = hmgetp_null(byHash, hash);
    bool isSame = words && seen && arrlenu(seen->words) == arrlenu(words) &&
                  memcmp(seen->words, words, size) == 0;
    instance->version = isSame ? seen->version : instance;
    if (!isSame)
      arrput(versions, instance);
    if (seen)
      arrfree(seen->words);
    hmputs(byHash, ((typeof(*byHash)){hash, instance->version, words}));
  }
  for (ptrdiff_t i = 0; i < hmlen(byHash); ++i)
    arrfree(byHash[i].words);
  hmfree(byHash);
  return versions;
}

/// A copy of `function` after `previous`, called NAME_1, NAME_2 and so on.
static MlirOperation cloneFunction(MlirSymbolTable symbols, MlirOperation function,
                                   MlirOperation previous, size_t *suffix) {
  MlirOperation clone = mlirOperationClone(function);
  mlirOperationSetInherentAttributeByName(clone, ref("sym_name"),
                                          nameForCopy(symbols, function, suffix));
  mlirBlockInsertOwnedOperationAfter(mlirOperationGetBlock(previous), previous, clone);
  mlirSymbolTableInsert(symbols, clone);
  return clone;
}

static void rewriteVersions(RefinedModule *module, MlirSymbolTable symbols,
                            RefinedFunction *function) {
  Instance **versions = chooseVersions(function);
  size_t suffix = 1;
  for (size_t i = 0; i < arrlenu(versions); ++i)
    versions[i]->op =
        i ? cloneFunction(symbols, function->op, versions[i - 1]->op, &suffix) : function->op;
  for (size_t i = 0; i < arrlenu(versions); ++i) {
    FlatBody body = i ? bodyCreate(versions[i]->op) : function->body;
    module->numCopiedSteps += i ? arrlenu(body.steps) : 0;
    rewriteFunction(versions[i], &body);
    if (i)
      bodyDestroy(&body);
  }
  // Its only calls were in branches that are gone.
  if (!versions)
    mlirSymbolTableErase(symbols, function->op);
  arrfree(versions);
}

Status specialize(RefinedModule *module, Warnings **warnings) {
  TRY(markInstances(module, warnings));
  MlirSymbolTable symbols = mlirSymbolTableCreate(module->op);
  for (size_t i = 0; i < arrlenu(module->functions); ++i)
    rewriteVersions(module, symbols, module->functions[i]);
  mlirSymbolTableDestroy(symbols);
  return STATUS_OK;
}
