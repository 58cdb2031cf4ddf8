#include "passes/analysis/aliases.h"

/// How a value in a function may alias the function's arguments.
typedef struct {
  /// The count of the arguments stands for several of them.
  intptr_t argument;
  bool mayBeWhole, mayBeUnwritten;
} Origin;

typedef struct {
  intptr_t result;
  Origin origin;
} ReturnedAlias;

typedef struct {
  /// An stb_ds array.
  ReturnedAlias *returned;
  bool writes, needsWritableCopy;
} ArgumentSummary;

typedef struct FunctionSummary {
  /// One per argument, and a last one that holds for all. Null for a function without a body, or
  /// one that reaches a recursion: bufferization knows nothing of those either.
  ArgumentSummary *arguments;
  intptr_t numArguments;
  bool reachesRecursion;
} FunctionSummary;

typedef struct {
  struct {
    MlirValue key;
    Origin value;
  } *origins;
  MlirValue *pending;
  intptr_t numArguments;
} Propagation;

/// An origin changes at most four times, so the propagation is linear.
static void joinOrigin(Propagation *propagation, MlirValue value, Origin origin) {
  ptrdiff_t found = hmgeti(propagation->origins, value);
  if (found >= 0) {
    Origin old = propagation->origins[found].value;
    origin.argument = origin.argument == old.argument ? old.argument : propagation->numArguments;
    origin.mayBeWhole |= old.mayBeWhole;
    origin.mayBeUnwritten |= old.mayBeUnwritten;
    if (origin.argument == old.argument && origin.mayBeWhole == old.mayBeWhole &&
        origin.mayBeUnwritten == old.mayBeUnwritten)
      return;
  }
  hmput(propagation->origins, value, origin);
  arrput(propagation->pending, value);
}

static void propagateFrom(Aliases *aliases, Propagation *propagation, MlirValue value,
                          ArgumentSummary *summaries) {
  Origin origin = hmget(propagation->origins, value);
  ArgumentSummary *summary = &summaries[origin.argument];
  FOR_EACH_USE (use, value) {
    if (bridgeOpIsReturn(mlirOpOperandGetOwner(use))) {
      arrput(summary->returned, ((ReturnedAlias){mlirOpOperandGetOperandNumber(use), origin}));
      continue;
    }
    BufferUse own = aliasesDescribeUse(aliases, use);
    summary->writes |= own.writes;
    summary->needsWritableCopy |= own.needsWritableCopy && origin.mayBeUnwritten;
    for (const Alias *alias = own.aliases; alias < own.aliases + arrlen(own.aliases); ++alias)
      joinOrigin(propagation, alias->value,
                 (Origin){origin.argument, origin.mayBeWhole && alias->isWhole,
                          origin.mayBeUnwritten && !alias->isWritten});
    arrfree(own.aliases);
  }
}

static FunctionSummary summarise(Aliases *aliases, MlirBlock entry) {
  Propagation propagation = {.numArguments = mlirBlockGetNumArguments(entry)};
  ArgumentSummary *summaries =
      allocate((size_t)propagation.numArguments + 1, sizeof(ArgumentSummary));
  for (intptr_t i = 0; i < propagation.numArguments; ++i)
    if (valueIsTensor(mlirBlockGetArgument(entry, i)))
      joinOrigin(&propagation, mlirBlockGetArgument(entry, i), (Origin){i, true, true});
  while (arrlen(propagation.pending))
    propagateFrom(aliases, &propagation, arrpop(propagation.pending), summaries);
  hmfree(propagation.origins);
  arrfree(propagation.pending);
  return (FunctionSummary){summaries, propagation.numArguments, false};
}

static void summariseCallees(Aliases *aliases) {
  const CallGraph *graph = &aliases->calls;
  FunctionSummary *all = aliases->summaries = allocate(hmlenu(graph->nodes), sizeof *all);
  for (ptrdiff_t i = 0; i < arrlen(graph->calleesFirst); ++i) {
    int f = graph->calleesFirst[i];
    const CallNode *node = &graph->nodes[f];
    all[f].reachesRecursion = node->isRecursive;
    for (ptrdiff_t c = 0; c < arrlen(node->callees); ++c)
      all[f].reachesRecursion |= all[node->callees[c]].reachesRecursion;
    if (node->calls && !all[f].reachesRecursion && functionHasBody(node->key))
      all[f] = summarise(aliases, opBlock(node->key, 0));
  }
}

static void applySummary(BufferUse *found, MlirOperation call, const ArgumentSummary *summary) {
  found->writes |= summary->writes;
  found->needsWritableCopy |= summary->needsWritableCopy;
  for (ptrdiff_t i = 0; i < arrlen(summary->returned); ++i) {
    const ReturnedAlias *returned = &summary->returned[i];
    arrput(found->aliases, ((Alias){.value = mlirOperationGetResult(call, returned->result),
                                    .isWhole = returned->origin.mayBeWhole,
                                    .isWritten = !returned->origin.mayBeUnwritten}));
  }
}

static bool isDeclaredUnwritten(MlirOperation function, intptr_t argument) {
  MlirAttribute access = functionArgumentAttribute(function, argument, "bufferization.access");
  return !mlirAttributeIsNull(access) && mlirAttributeIsAString(access) &&
         (refEquals(mlirStringAttrGetValue(access), "read") ||
          refEquals(mlirStringAttrGetValue(access), "none"));
}

BufferUse aliasesDescribeUse(Aliases *aliases, MlirOpOperand use) {
  MlirOperation call = mlirOpOperandGetOwner(use);
  int f = callGraphFind(&aliases->calls, calleeOf(call, aliases->calls.symbols));
  if (f < 0)
    return describeBufferUse(use);
  if (!aliases->summaries)
    summariseCallees(aliases);
  const FunctionSummary *callee = &aliases->summaries[f];
  intptr_t position = mlirOpOperandGetOperandNumber(use);
  BufferUse found = {0};
  if (callee->arguments) {
    assert(position < callee->numArguments);
    applySummary(&found, call, &callee->arguments[position]);
    applySummary(&found, call, &callee->arguments[callee->numArguments]);
    return found;
  }
  found.writes = !isDeclaredUnwritten(aliases->calls.nodes[f].key, position);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(call); ++i)
    if (valueIsTensor(mlirOperationGetResult(call, i)))
      arrput(found.aliases,
             ((Alias){.value = mlirOperationGetResult(call, i), .isWritten = found.writes}));
  return found;
}

MlirValue aliasesCalleeArgument(Aliases *aliases, MlirOpOperand use) {
  MlirOperation function = calleeOf(mlirOpOperandGetOwner(use), aliases->calls.symbols);
  return mlirOperationIsNull(function) || !functionHasBody(function)
             ? (MlirValue){NULL}
             : mlirBlockGetArgument(opBlock(function, 0), mlirOpOperandGetOperandNumber(use));
}

void aliasesDestroy(Aliases *aliases) {
  for (ptrdiff_t f = 0; aliases->summaries && f < hmlen(aliases->calls.nodes); ++f) {
    FunctionSummary *callee = &aliases->summaries[f];
    for (intptr_t a = 0; callee->arguments && a <= callee->numArguments; ++a)
      arrfree(callee->arguments[a].returned);
    free(callee->arguments);
  }
  free(aliases->summaries);
  callGraphDestroy(&aliases->calls);
}
