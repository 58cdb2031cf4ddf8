// A call that passes weights gets a callee of its own, which holds those weights, and the steps
// that give them, in place of its arguments:
//
//   %w = constant                      %y = call @layer(%x)
//   %y = call @layer(%w, %x)     ->
//   func private @layer(%w, %x)        func private @layer(%x) { %w = constant ...
//
// That is done only where the callee does some work on them alone. Each round goes one call deeper.

#include "passes/transforms/sink/sink.h"

#include "capi/core/attribute_data.h"
#include "capi/core/data_type.h"
#include "passes/analysis/purity.h"
#include "passes/ops/func/function.h"
#include "passes/ops/literal.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"

typedef struct {
  MlirOperation op, callee;
  /// Per operand: whether it moves into the callee.
  bool *moves;
  /// The steps behind those operands, in their order, as an stb_ds array.
  int *steps;
} WeightCall;

typedef struct {
  AnalysisCache analyses;
  Purity purity;
  /// Per step: whether it can be copied into another function.
  bool *canMove;
  /// How many more ops may be looked at or copied. Calls that fan out would have no bound.
  int64_t *budget;
  /// An stb_ds array.
  WeightCall *calls;
  /// Whether it looks for the calls to inline.
  bool inlines;
} Sinking;

static bool isInside(MlirValue value, MlirOperation op) {
  return opIsWithin(mlirBlockGetParentOperation(blockOfValue(value)), op);
}

/// A step does not read its run-time operands, so zeros can stand in for them.
static bool hasZeros(MlirType type) {
  return mlirTypeIsARankedTensor(type) && typeHasStaticShape(type) &&
         elementOf(type).kind != ELEMENT_NONE &&
         mlirTypeEqual(storedTypeOf(type), elementTypeOf(type));
}

static MlirValue insertZeros(MlirOperation anchor, MlirType type) {
  static const uint64_t zero[2];
  return insertLiteral(anchor, mlirOperationGetLocation(anchor),
                       attributeFromData(type, zero, true), type, false);
}

/// A step cannot move if it rests on an argument.
static void findMovableSteps(Sinking *sinking) {
  Constants *constants = &sinking->analyses.constants;
  sinking->canMove = allocate(arrlenu(constants->steps), sizeof(bool));
  for (int s = 0; s < arrlen(constants->steps); ++s) {
    const Step *step = &constants->steps[s];
    bool canMove = step->kind != STEP_ARGUMENT;
    FOR_EACH_NESTED_OP (op, step->op)
      for (intptr_t i = 0; canMove && i < mlirOperationGetNumOperands(op); ++i) {
        MlirValue operand = mlirOperationGetOperand(op, i);
        int source = constantsFindStep(constants, operand);
        canMove = source >= 0 ? sinking->canMove[source]
                              : isInside(operand, step->op) || hasZeros(mlirValueGetType(operand));
      }
    sinking->canMove[s] = canMove;
  }
}

/// Null unless `op` calls a function that only this module's calls can reach.
static MlirOperation changeableCallee(Sinking *sinking, MlirOperation op) {
  CallGraph *graph = &sinking->purity.calls;
  MlirOperation callee = calleeOf(op, graph->symbols);
  int f = callGraphFind(graph, callee);
  bool can = f >= 0 && opIsFuncFunction(callee) && functionHasBody(callee) &&
             symbolIsPrivate(callee) && !graph->nodes[f].isRecursive && !reasonNeverToFold(op) &&
             opIsModule(mlirOperationGetParentOperation(callee)) &&
             !callGraphIsAddressTaken(graph, f);
  return can ? callee : (MlirOperation){NULL};
}

/// Whether the function uses no argument but these.
static bool readsOnly(MlirOperation function, const bool *arguments) {
  for (intptr_t i = 0; i < functionNumArguments(function); ++i)
    if (!arguments[i] && valueIsUsed(mlirBlockGetArgument(opBlock(function, 0), i)))
      return false;
  return true;
}

/// Whether some op would fold if the arguments set in `given` were constant. It clears those that
/// only the per-call path would use.
static bool worksOn(Sinking *sinking, MlirOperation function, bool *given, int depth) {
  enum { MOST_CALLS = 64 };
  // Per value that would be constant: the argument that it is, or -1.
  struct {
    MlirValue key;
    intptr_t value;
  } *known = NULL;
  for (intptr_t i = 0; i < functionNumArguments(function); ++i) {
    MlirValue argument = mlirBlockGetArgument(opBlock(function, 0), i);
    if (given[i])
      hmput(known, argument, i);
    given[i] = false;
  }
  bool works = false;
  FOR_EACH_NESTED_OP_SKIPPING (op, function, depth == MOST_CALLS || *sinking->budget < 0) {
    intptr_t count = mlirOperationGetNumOperands(op), numNew = 0, numConstant = 0;
    bool *isConstant = allocate((size_t)count, sizeof(bool));
    for (intptr_t i = 0; i < count; ++i) {
      MlirValue operand = mlirOperationGetOperand(op, i);
      bool isNew = hmgeti(known, operand) >= 0;
      numNew += isNew;
      numConstant += isConstant[i] =
          isNew || constantsFindStep(&sinking->analyses.constants, operand) >= 0;
    }
    --*sinking->budget;
    MlirOperation callee = numNew ? changeableCallee(sinking, op) : (MlirOperation){NULL};
    bool wouldFold = numNew && mlirOperationGetNumResults(op) &&
                     (numConstant == count || (callee.ptr && readsOnly(callee, isConstant))) &&
                     opIsPure(&sinking->purity, op);
    bool passesOn = !wouldFold && callee.ptr && worksOn(sinking, callee, isConstant, depth + 1);
    // A broadcast would stay anyway.
    works |= passesOn || (wouldFold && !opHas(op, TRAIT_BROADCASTS) && !opHidesConstant(op));
    for (intptr_t i = 0; (wouldFold || passesOn) && i < count; ++i) {
      MlirValue operand = mlirOperationGetOperand(op, i);
      ptrdiff_t found = hmgeti(known, operand);
      if (isConstant[i] && found >= 0 && known[found].value >= 0)
        given[known[found].value] = true;
    }
    for (intptr_t i = 0; wouldFold && i < mlirOperationGetNumResults(op); ++i) {
      MlirValue result = mlirOperationGetResult(op, i);
      hmput(known, result, -1);
    }
    free(isConstant);
  }
  hmfree(known);
  return works;
}

static int compareSteps(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static int *stepsBehind(Constants *constants, const WeightCall *call) {
  struct {
    intptr_t key;
  } *found = NULL;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(call->op); ++i)
    if (call->moves[i])
      hmputs(found,
             (typeof(*found)){constantsFindStep(constants, mlirOperationGetOperand(call->op, i))});
  int *steps = NULL;
  for (ptrdiff_t i = 0; i < hmlen(found); ++i) {
    arrput(steps, (int)found[i].key);
    FOR_EACH_INPUT (input, constants, &constants->steps[arrlast(steps)]) {
      hmputs(found, (typeof(*found)){input->step});
    }
  }
  hmfree(found);
  if (steps)
    qsort(steps, arrlenu(steps), sizeof(int), compareSteps);
  return steps;
}

/// A call's own attributes may tell the compiler where or how to run it.
static bool canInline(MlirOperation call, MlirOperation callee) {
  return !mlirOperationGetNumDiscardableAttributes(call) && !opAttribute(call, "no_inline").ptr &&
         !opAttribute(callee, "no_inline").ptr &&
         mlirBlockIsNull(mlirBlockGetNextInRegion(opBlock(callee, 0)));
}

static void considerCall(Sinking *sinking, MlirOperation op) {
  WeightCall call = {op, changeableCallee(sinking, op), NULL, NULL};
  if (mlirOperationIsNull(call.callee) || (sinking->inlines && !canInline(op, call.callee)))
    return;
  bool anyMoves = false;
  call.moves = allocate((size_t)mlirOperationGetNumOperands(op), sizeof(bool));
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    int s = constantsFindStep(&sinking->analyses.constants, mlirOperationGetOperand(op, i));
    call.moves[i] = s >= 0 && (sinking->inlines || sinking->canMove[s]);
    anyMoves |= call.moves[i] && sinking->canMove[s] != sinking->inlines;
  }
  if (anyMoves && worksOn(sinking, call.callee, call.moves, 0))
    call.steps = stepsBehind(&sinking->analyses.constants, &call);
  *sinking->budget -= arrlen(call.steps);
  if (call.steps)
    arrput(sinking->calls, call);
  else
    free(call.moves);
}

static bool isStep(Sinking *sinking, MlirOperation op) {
  return mlirOperationGetNumResults(op) &&
         constantsFindStep(&sinking->analyses.constants, mlirOperationGetResult(op, 0)) >= 0;
}

/// A function waits for the next round if it gets weights in this one, since it may be copied.
static void findCalls(Sinking *sinking) {
  CallGraph *graph = &sinking->purity.calls;
  int count = callGraphBuild(graph);
  bool *waits = allocate((size_t)count, sizeof(bool));
  for (int i = count - 1; i >= 0; --i) {
    int f = graph->calleesFirst[i];
    MlirOperation function = graph->nodes[f].key;
    ptrdiff_t first = arrlen(sinking->calls);
    bool isCalledByOps = !symbolIsPrivate(function);
    for (ptrdiff_t c = 0; c < arrlen(graph->nodes[f].calls); ++c)
      isCalledByOps |= !isStep(sinking, graph->nodes[f].calls[c]);
    if (!waits[f] && isCalledByOps && !(sinking->inlines && graph->nodes[f].calls))
      FOR_EACH_NESTED_OP_SKIPPING (op, function, isStep(sinking, op))
        if (!isStep(sinking, op))
          considerCall(sinking, op);
    for (ptrdiff_t c = first; c < arrlen(sinking->calls); ++c)
      waits[callGraphFind(graph, sinking->calls[c].callee)] = true;
    for (ptrdiff_t c = 0; waits[f] && c < arrlen(graph->nodes[f].callees); ++c)
      waits[graph->nodes[f].callees[c]] = true;
  }
  free(waits);
}

/// Copies the steps to the top of the callee, and adds the originals to `*copied`.
static void moveOperands(Sinking *sinking, const WeightCall *call, int **copied) {
  Constants *constants = &sinking->analyses.constants;
  MlirBlock entry = opBlock(call->callee, 0);
  MlirOperation anchor = mlirBlockGetFirstOperation(entry);
  struct {
    MlirValue key;
    MlirValue value;
  } *copies = NULL;
  const int *steps = call->steps;
  for (ptrdiff_t s = 0; s < arrlen(steps); ++s) {
    MlirOperation original = constants->steps[steps[s]].op;
    MlirOperation copy = insertBefore(anchor, mlirOperationClone(original));
    FOR_EACH_NESTED_OP (op, copy) {
      for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
        MlirValue operand = mlirOperationGetOperand(op, i), own = hmget(copies, operand);
        if (!isInside(operand, copy))
          mlirOperationSetOperand(op, i,
                                  own.ptr ? own : insertZeros(copy, mlirValueGetType(operand)));
      }
    }
    for (intptr_t i = 0; i < mlirOperationGetNumResults(copy); ++i) {
      MlirValue result = mlirOperationGetResult(original, i);
      hmput(copies, result, mlirOperationGetResult(copy, i));
    }
    arrput(*copied, steps[s]);
  }
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(call->op); ++i) {
    MlirValue operand = mlirOperationGetOperand(call->op, i);
    if (call->moves[i])
      mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(entry, i), hmget(copies, operand));
  }
  bridgeFunctionEraseArguments(call->callee, call->moves);
  bridgeOpEraseOperands(call->op, call->moves);
  // They were by position.
  mlirOperationRemoveAttributeByName(call->op, ref("arg_attrs"));
  hmfree(copies);
}

/// Per function that calls of this round go to.
typedef struct {
  MlirOperation key;
  ptrdiff_t callsLeft;
  size_t suffix;
} CalleeUse;

/// The last call of a function keeps it, and each other call gets a copy.
static void giveOwnCallees(Sinking *sinking) {
  CalleeUse *uses = NULL;
  struct {
    MlirOperation key;
    MlirSymbolTable value;
  } *tables = NULL;
  for (WeightCall *call = sinking->calls; call < sinking->calls + arrlen(sinking->calls); ++call) {
    MlirOperation function = call->callee, module = mlirOperationGetParentOperation(function);
    if (hmgeti(uses, function) < 0)
      hmputs(uses, ((CalleeUse){function,
                                arrlen(callGraphCallsOf(&sinking->purity.calls, function)), 0}));
    CalleeUse *use = hmgetp(uses, function);
    if (--use->callsLeft == 0)
      continue;
    if (hmgeti(tables, module) < 0)
      hmput(tables, module, mlirSymbolTableCreate(module));
    MlirAttribute name = nameForCopy(hmget(tables, module), function, &use->suffix);
    call->callee = insertBefore(function, mlirOperationClone(function));
    mlirOperationSetAttributeByName(call->callee, ref("sym_name"), name);
    mlirSymbolTableInsert(hmget(tables, module), call->callee);
    mlirOperationSetAttributeByName(
        call->op, ref("callee"),
        mlirFlatSymbolRefAttrGet(mlirOperationGetContext(module), symbolName(call->callee)));
  }
  for (ptrdiff_t i = 0; i < hmlen(tables); ++i)
    mlirSymbolTableDestroy(tables[i].value);
  hmfree(tables);
  hmfree(uses);
}

static void rewriteCalls(Sinking *sinking) {
  giveOwnCallees(sinking);
  int *copied = NULL;
  for (ptrdiff_t c = 0; c < arrlen(sinking->calls); ++c)
    moveOperands(sinking, &sinking->calls[c], &copied);
  if (copied)
    qsort(copied, arrlenu(copied), sizeof(int), compareSteps);
  for (ptrdiff_t i = arrlen(copied) - 1; i >= 0; --i) {
    MlirOperation op = sinking->analyses.constants.steps[copied[i]].op;
    if ((!i || copied[i] != copied[i - 1]) && !opIsUsed(op))
      mlirOperationDestroy(op);
  }
  arrfree(copied);
}

static void inlineCalls(Sinking *sinking) {
  giveOwnCallees(sinking);
  for (WeightCall *call = sinking->calls; call < sinking->calls + arrlen(sinking->calls); ++call) {
    MlirBlock body = opBlock(call->callee, 0);
    MlirOperation exit = mlirBlockGetTerminator(body);
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(call->op); ++i)
      mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(body, i),
                                    mlirOperationGetOperand(call->op, i));
    for (intptr_t i = 0; i < mlirOperationGetNumResults(call->op); ++i)
      mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(call->op, i),
                                    mlirOperationGetOperand(exit, i));
    while (!mlirOperationEqual(mlirBlockGetFirstOperation(body), exit))
      mlirOperationMoveBefore(mlirBlockGetFirstOperation(body), call->op);
    mlirOperationDestroy(call->op);
    mlirOperationDestroy(call->callee);
  }
}

/// Whether it changed the module.
static bool runRound(Session *session, bool inlines, int64_t *budget) {
  Sinking sinking = {analysisCacheTake(&session->analyses, session->module), .budget = budget, .inlines = inlines};
  sinking.purity =
      (Purity){.calls = {.module = session->module, .symbols = sinking.analyses.symbols},
               .trustsConverters = true};
  findMovableSteps(&sinking);
  findCalls(&sinking);
  bool changes = sinking.calls != NULL;
  if (changes) {
    (inlines ? inlineCalls : rewriteCalls)(&sinking);
    analysisCacheDestroy(&sinking.analyses);
  }
  session->analyses = sinking.analyses;
  for (ptrdiff_t c = 0; c < arrlen(sinking.calls); ++c) {
    free(sinking.calls[c].moves);
    arrfree(sinking.calls[c].steps);
  }
  arrfree(sinking.calls);
  free(sinking.canMove);
  purityDestroy(&sinking.purity);
  return changes;
}

static void runRounds(Session *session, bool inlines) {
  enum { MOST_ROUNDS = 64, MOST_OPS = 1 << 22 };
  if (!opTableModelDialect() || !opTableConverters())
    return;
  int64_t budget = MOST_OPS;
  for (int round = 0; round < MOST_ROUNDS && budget > 0 && runRound(session, inlines, &budget);)
    ++round;
}

Status sinkWeights(Session *session) {
  runRounds(session, false);
  return STATUS_OK;
}

void inlineWorkOnArguments(Session *session) {
  runRounds(session, true);
  // Hoisting changes the module without taking these.
  analysisCacheDestroy(&session->analyses);
}
