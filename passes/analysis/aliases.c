#include "passes/analysis/aliases.h"

#include "capi/core/functions.h"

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

typedef struct CalleeEntry {
  MlirOperation key;
  /// An stb_ds array.
  MlirOperation *calls;
  /// Its own calls of functions that have yet to be summarised.
  int numWaiting;
  /// One per argument, and a last one that holds for all. Null for a function without a body, or
  /// one that reaches a recursion: bufferization knows nothing of those either.
  ArgumentSummary *summaries;
  intptr_t numArguments;
} CalleeEntry;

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
    if (opIs(mlirOpOperandGetOwner(use), "func.return")) {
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

static void summarise(Aliases *aliases, CalleeEntry *callee) {
  MlirBlock entry = opBlock(callee->key, 0);
  if (mlirBlockIsNull(entry))
    return;
  Propagation propagation = {.numArguments = mlirBlockGetNumArguments(entry)};
  ArgumentSummary *summaries =
      allocate((size_t)propagation.numArguments + 1, sizeof(ArgumentSummary));
  for (intptr_t i = 0; i < propagation.numArguments; ++i)
    if (valueIsTensor(mlirBlockGetArgument(entry, i)))
      joinOrigin(&propagation, mlirBlockGetArgument(entry, i), (Origin){i, true, true});
  while (arrlen(propagation.pending))
    propagateFrom(aliases, &propagation, arrpop(propagation.pending), summaries);
  callee->summaries = summaries;
  callee->numArguments = propagation.numArguments;
  hmfree(propagation.origins);
  arrfree(propagation.pending);
}

/// Null if nothing calls the function around `op`.
static CalleeEntry *calleeAround(Aliases *aliases, MlirOperation op) {
  while (!mlirOperationIsNull(op) && !opIs(op, "func.func"))
    op = mlirOperationGetParentOperation(op);
  return hmgetp_null(aliases->callees, op);
}

/// Takes callees before their callers.
static void summariseCallees(Aliases *aliases) {
  aliases->knowsCallees = true;
  MlirOperation *calls = collectOps(aliases->module, "func.call");
  for (ptrdiff_t i = 0; i < arrlen(calls); ++i) {
    MlirOperation function = calleeOf(calls[i], aliases->symbols);
    if (hmgeti(aliases->callees, function) < 0)
      hmputs(aliases->callees, (CalleeEntry){.key = function});
    CalleeEntry *callee = hmgetp(aliases->callees, function);
    arrput(callee->calls, calls[i]);
  }
  for (ptrdiff_t i = 0; i < arrlen(calls); ++i) {
    CalleeEntry *caller = calleeAround(aliases, calls[i]);
    if (caller)
      ++caller->numWaiting;
  }
  CalleeEntry **ready = NULL;
  for (ptrdiff_t i = 0; i < hmlen(aliases->callees); ++i)
    if (!aliases->callees[i].numWaiting)
      arrput(ready, &aliases->callees[i]);
  while (arrlen(ready)) {
    CalleeEntry *callee = arrpop(ready);
    summarise(aliases, callee);
    for (ptrdiff_t i = 0; i < arrlen(callee->calls); ++i) {
      CalleeEntry *caller = calleeAround(aliases, callee->calls[i]);
      if (caller && --caller->numWaiting == 0)
        arrput(ready, caller);
    }
  }
  arrfree(ready);
  arrfree(calls);
}

static CalleeEntry *findCallee(Aliases *aliases, MlirOperation function) {
  if (!aliases->knowsCallees)
    summariseCallees(aliases);
  return hmgetp_null(aliases->callees, function);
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
  MlirOperation call = mlirOpOperandGetOwner(use), function = calleeOf(call, aliases->symbols);
  if (mlirOperationIsNull(function))
    return describeBufferUse(use);
  const CalleeEntry *callee = findCallee(aliases, function);
  intptr_t position = mlirOpOperandGetOperandNumber(use);
  BufferUse found = {0};
  if (callee && callee->summaries) {
    applySummary(&found, call, &callee->summaries[position]);
    applySummary(&found, call, &callee->summaries[callee->numArguments]);
    return found;
  }
  found.writes = !isDeclaredUnwritten(function, position);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(call); ++i)
    if (valueIsTensor(mlirOperationGetResult(call, i)))
      arrput(found.aliases,
             ((Alias){.value = mlirOperationGetResult(call, i), .isWritten = found.writes}));
  return found;
}

MlirValue aliasesCalleeArgument(Aliases *aliases, MlirOpOperand use) {
  MlirOperation function = calleeOf(mlirOpOperandGetOwner(use), aliases->symbols);
  return mlirOperationIsNull(function) || !functionHasBody(function)
             ? (MlirValue){NULL}
             : mlirBlockGetArgument(opBlock(function, 0), mlirOpOperandGetOperandNumber(use));
}

MlirOperation *aliasesCallsOf(Aliases *aliases, MlirOperation function) {
  const CalleeEntry *callee = findCallee(aliases, function);
  return callee ? callee->calls : NULL;
}

void aliasesDestroy(Aliases *aliases) {
  for (ptrdiff_t i = 0; i < hmlen(aliases->callees); ++i) {
    CalleeEntry *callee = &aliases->callees[i];
    for (intptr_t a = 0; callee->summaries && a <= callee->numArguments; ++a)
      arrfree(callee->summaries[a].returned);
    free(callee->summaries);
    arrfree(callee->calls);
  }
  hmfree(aliases->callees);
}
