#include "passes/driver/check/calls.h"

#include "capi/core/functions.h"
#include "passes/analysis/entry.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"

static bool runsOnce(MlirOperation op) { return opAttribute(op, RUNS_ONCE_ATTRIBUTE).ptr; }

static MlirValue argumentOf(MlirOperation function, intptr_t index) {
  return mlirBlockGetArgument(opBlock(function, 0), index);
}

/// The position of the result of @NAME_pre_run that the argument takes, or -1.
static int64_t preparedPosition(MlirOperation function, intptr_t index) {
  MlirAttribute position = functionArgumentAttribute(function, index, PREPARED_ARGUMENT_ATTRIBUTE);
  return position.ptr && mlirAttributeIsAInteger(position) ? mlirIntegerAttrGetValueInt(position)
                                                           : -1;
}

/// The function whose results `function` takes as arguments, or null. It is the last before it that
/// runs once.
static MlirOperation findPreparer(MlirOperation function) {
  bool takesResults = false;
  for (intptr_t i = 0; i < functionNumArguments(function); ++i)
    takesResults |= preparedPosition(function, i) >= 0;
  MlirOperation found = {NULL};
  for (MlirOperation op = mlirBlockGetFirstOperation(mlirOperationGetBlock(function));
       takesResults && !mlirOperationEqual(op, function); op = mlirOperationGetNextInBlock(op))
    if (opIsFunctionLike(op) && functionHasBody(op) && runsOnce(op))
      found = op;
  return found;
}

static bool isPublicFunction(MlirOperation op) {
  return opIsFunctionLike(op) && functionHasBody(op) && symbolIsPublic(op) && !runsOnce(op);
}

/// An stb_ds array of the ops of the module, and of its nested modules, that pass the test.
static MlirOperation *listSymbols(MlirOperation module, bool (*test)(MlirOperation)) {
  MlirOperation *symbols = NULL;
  FOR_EACH_NESTED_OP_SKIPPING (op, module, opIsFunctionLike(op))
    if (test(op))
      arrput(symbols, op);
  return symbols;
}

/// Takes out of the stb_ds array the first symbol with the name of `like`. Null if there is none.
static MlirOperation takeNamesake(MlirOperation *symbols, MlirOperation like) {
  for (ptrdiff_t i = 0; i < arrlen(symbols); ++i) {
    MlirOperation symbol = symbols[i];
    if (symbol.ptr && mlirStringRefEqual(symbolName(symbol), symbolName(like))) {
      symbols[i].ptr = NULL;
      return symbol;
    }
  }
  return (MlirOperation){NULL};
}

static void sortArguments(CheckedEntry *entry, MlirOperation function) {
  for (intptr_t i = 0; function.ptr && i < functionNumArguments(function); ++i) {
    MlirValue argument = argumentOf(function, i);
    if (argumentParameterName(argument).ptr || preparedPosition(function, i) >= 0)
      continue;
    if (runsOnce(function) || isConstantArgument(argument))
      arrput(entry->weights, argument);
    else
      arrput(entry->inputs, argument);
  }
}

/// An entry of an stb_ds set.
typedef struct {
  MlirValue key;
} InputDependent;

static bool readsAny(MlirOperation root, InputDependent **values) {
  FOR_EACH_NESTED_OP (op, root)
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
      MlirValue operand = mlirOperationGetOperand(op, i);
      if (hmgeti(*values, operand) >= 0 && !opHas(op, TRAIT_GIVES_EXTENT) &&
          !operandIsUnread(op, i))
        return true;
    }
  return false;
}

static void observeResults(Calls *calls, const CheckedEntry *entry) {
  MlirOperation function = entry->functions[BEFORE];
  Observed observed = {.ops = {function, entry->functions[AFTER]}};
  InputDependent *dependent = NULL;
  for (ptrdiff_t i = 0; i < arrlen(entry->inputs); ++i) {
    hmputs(dependent, (InputDependent){entry->inputs[i]});
    observed.hasGivenInputs |= inputIsGiven(&calls->inputs, entry->inputs[i]);
  }
  FOR_EACH_OP (op, opBlock(function, 0)) {
    bool reads = readsAny(op, &dependent);
    for (intptr_t i = 0; reads && i < mlirOperationGetNumResults(op); ++i)
      hmputs(dependent, (InputDependent){mlirOperationGetResult(op, i)});
  }
  MlirOperation exit = findExit(function);
  bool isOneBlock = mlirBlockEqual(mlirOperationGetBlock(exit), opBlock(function, 0));
  for (; observed.result < mlirOperationGetNumOperands(exit); ++observed.result) {
    MlirValue returned = mlirOperationGetOperand(exit, observed.result);
    observed.type = builtinTypeOf(mlirValueGetType(returned));
    observed.readsInputs = isOneBlock ? hmgeti(dependent, returned) >= 0 : entry->inputs != NULL;
    arrput(calls->observed, observed);
  }
  hmfree(dependent);
}

/// A global that the run has removed was one that nothing read.
static void observeGlobals(Calls *calls) {
  const Execution *before = &calls->executions[BEFORE];
  MlirOperation *after = listSymbols(calls->executions[AFTER].module, opIsGlobal);
  struct {
    MlirOperation key;
  } *stored = NULL;
  FOR_EACH_NESTED_OP (op, before->module) {
    MlirOperation global = accessedGlobal(op, before->symbols);
    if (!global.ptr || mlirOperationGetNumResults(op) || hmgeti(stored, global) >= 0)
      continue;
    hmputs(stored, (typeof(*stored)){global});
    Observed observed = {{global, takeNamesake(after, global)},
                         .result = -1,
                         .type = builtinTypeOf(globalType(global))};
    if (observed.ops[AFTER].ptr)
      arrput(calls->observed, observed);
  }
  hmfree(stored);
  arrfree(after);
}

static Status addEntry(Calls *calls, MlirOperation before, MlirOperation after) {
  MlirLocation location = mlirOperationGetLocation(before);
  MlirOperation exit = findExit(before), newExit = after.ptr ? findExit(after) : after;
  if (!exit.ptr)
    return errorAt(location, "check cannot run @%.*s, as it does not know how that returns",
                   REF_ARGS(symbolName(before)));
  if (!newExit.ptr || mlirOperationGetNumOperands(newExit) != mlirOperationGetNumOperands(exit))
    return errorAt(location, "check failed: the run has lost @%.*s, or one of its results",
                   REF_ARGS(symbolName(before)));
  CheckedEntry entry = {.functions = {before, after}};
  sortArguments(&entry, findPreparer(before));
  sortArguments(&entry, before);
  arrput(calls->entries, entry);
  observeResults(calls, &entry);
  return STATUS_OK;
}

Status callsPrepare(Calls *calls, const char *entry) {
  MlirOperation *functions[NUM_SIDES];
  for (int side = 0; side < NUM_SIDES; ++side) {
    MlirOperation module = calls->executions[side].module;
    functions[side] =
        *entry ? findEntries(module, "entry", entry) : listSymbols(module, isPublicFunction);
  }
  Status status = *entry && !functions[AFTER] ? STATUS_ERROR : STATUS_OK;
  for (ptrdiff_t i = 0; isOk(status) && i < arrlen(functions[BEFORE]); ++i)
    status =
        addEntry(calls, functions[BEFORE][i], takeNamesake(functions[AFTER], functions[BEFORE][i]));
  arrfree(functions[BEFORE]);
  arrfree(functions[AFTER]);
  TRY(status);
  observeGlobals(calls);
  if (calls->entries && calls->observed)
    return STATUS_OK;
  return errorAt(mlirOperationGetLocation(calls->executions[BEFORE].module),
                 "check has nothing to compare, as no %s function gives a result; name one that "
                 "does with entry=NAME",
                 *entry ? "entry" : "public");
}

void callsDestroy(Calls *calls) {
  for (ptrdiff_t i = 0; i < arrlen(calls->entries); ++i) {
    arrfree(calls->entries[i].inputs);
    arrfree(calls->entries[i].weights);
  }
  arrfree(calls->entries);
  arrfree(calls->observed);
  hmfree(calls->unbound);
}

/// One call of an entry function, with that of its @NAME_pre_run if it takes that one's results.
typedef struct {
  Calls *calls;
  const CheckedEntry *entry;
  CheckSide side;
  int number;
  /// How many of the entry's inputs and weights have been passed.
  ptrdiff_t numInputs, numWeights;
  /// An stb_ds array.
  Value **prepared;
} Invocation;

/// A parameter that comes at run time is an argument like any other, and so can be seeded.
static Status passParameter(const Invocation *invocation, MlirValue argument, Value **value) {
  Calls *calls = invocation->calls;
  MlirAttribute name = argumentParameterName(argument);
  Status status = executionReadWeight(
      &calls->executions[invocation->side], mlirStringAttrGetValue(name),
      builtinTypeOf(mlirValueGetType(argument)), mlirValueGetLocation(argument), value);
  if (status.reason != REASON_NO_VALUE)
    return status;
  if (invocation->side == BEFORE && hmgeti(calls->unbound, name) < 0)
    hmput(calls->unbound, name, argument);
  MlirValue original = hmget(calls->unbound, name);
  return original.ptr ? inputValue(&calls->inputs, original, true, 0, value) : status;
}

static Status passArgument(Invocation *invocation, MlirOperation function, intptr_t index,
                           Value **value) {
  const CheckedEntry *entry = invocation->entry;
  MlirValue argument = argumentOf(function, index);
  if (argumentParameterName(argument).ptr)
    return passParameter(invocation, argument, value);
  int64_t position = preparedPosition(function, index);
  if (position >= 0 && position < arrlen(invocation->prepared)) {
    *value = valueRetain(invocation->prepared[position]);
    return STATUS_OK;
  }
  bool isWeight = runsOnce(function) || isConstantArgument(argument);
  const MlirValue *originals = isWeight ? entry->weights : entry->inputs;
  ptrdiff_t next = isWeight ? invocation->numWeights++ : invocation->numInputs++;
  if (position >= 0 || next >= arrlen(originals))
    return errorAt(mlirValueGetLocation(argument), "check has no value for argument %td of @%.*s",
                   index, REF_ARGS(symbolName(function)));
  return inputValue(&invocation->calls->inputs, originals[next], isWeight, invocation->number,
                    value);
}

static Status callFunction(Invocation *invocation, MlirOperation function, Value ***results) {
  Execution *execution = &invocation->calls->executions[invocation->side];
  Value **arguments = NULL;
  for (intptr_t i = 0; i < functionNumArguments(function); ++i) {
    arrput(arguments, NULL);
    Status status = passArgument(invocation, function, i, &arrlast(arguments));
    if (failed(status)) {
      freeValueArray(arguments);
      execution->failedOp = function;
      return status;
    }
  }
  return executionCall(execution, function, arguments, results);
}

/// Gives a value for each of `observed`.
static Status callAll(Calls *calls, CheckSide side, int number, Value ***values) {
  for (ptrdiff_t i = 0; i < arrlen(calls->entries); ++i) {
    Invocation invocation = {calls, &calls->entries[i], side, .number = number};
    MlirOperation function = calls->entries[i].functions[side], preparer = findPreparer(function);
    Status status =
        preparer.ptr ? callFunction(&invocation, preparer, &invocation.prepared) : STATUS_OK;
    if (isOk(status))
      status = callFunction(&invocation, function, values);
    freeValueArray(invocation.prepared);
    TRY(status);
  }
  for (ptrdiff_t i = 0; i < arrlen(calls->observed); ++i) {
    if (calls->observed[i].result >= 0)
      continue;
    arrput(*values, NULL);
    calls->executions[side].failedOp = calls->observed[i].ops[side];
    TRY(executionReadGlobal(&calls->executions[side], calls->observed[i].ops[side],
                            &arrlast(*values)));
  }
  assert(arrlen(*values) == arrlen(calls->observed));
  return STATUS_OK;
}

Status callsRun(Calls *calls, CheckSide side, uint32_t perturbation, Answer **answers) {
  Execution *execution = &calls->executions[side];
  Status status = executionRestart(execution, perturbation);
  for (int number = 0; isOk(status) && number < calls->numCalls; ++number) {
    Value **values = NULL;
    status = callAll(calls, side, number, &values);
    for (ptrdiff_t i = 0; isOk(status) && i < arrlen(values); ++i) {
      execution->failedOp = calls->observed[i].ops[side];
      status = answerOfValue(calls->inputs.engine, values[i], calls->observed[i].type,
                             arraddnptr(*answers, 1));
    }
    freeValueArray(values);
  }
  return status;
}
