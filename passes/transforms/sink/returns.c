// The caller uses its own operand, if the callee only hands that back, or else a copy of the steps
// that give the result. An internal callee then stops returning what no call uses, or the model
// would hold the weight next to its folded form.

#include "passes/transforms/sink/returns.h"

#include "capi/core/operand_lists.h"
#include "passes/ops/roles.h"
#include "passes/transforms/sink/calls.h"
#include "passes/transforms/sink/cloning.h"
#include "passes/transforms/sink/movable.h"
#include "passes/transforms/sink/steps.h"

typedef struct {
  /// A call's result, and a constant of the caller or the callee that it equals.
  MlirValue result, weight;
  MlirOperation callee;
  bool isCalleesOwn;
} Returned;

static Returned *findReturned(SinkRound *round, HiddenWork *work, Returned *found) {
  for (ptrdiff_t v = 0; v < hmlen(work->values); ++v) {
    const HiddenValue *hidden = &work->values[v];
    MlirOperation call = definingOp(hidden->key);
    if (!hidden->isWanted || !call.ptr || hmgeti(work->calls, call) < 0)
      continue;
    MlirOperation callee = calleeOf(call, round->rewriter.analyses.symbols);
    if (!callsOwnFunction(call, callee))
      continue;
    MlirValue weight = hidden->first.ptr
                           ? hidden->first
                           : mlirOperationGetOperand(soleTerminator(callee, 0),
                                                     mlirOpResultGetResultNumber(hidden->key));
    if (stepOfValue(round, weight) >= 0)
      arrput(found, ((Returned){hidden->key, weight, callee, !hidden->first.ptr}));
  }
  return found;
}

/// Null if the weight cannot leave the callee.
static MlirValue copyToCaller(Movability *movability, const Returned *returned) {
  SinkRound *round = movability->round;
  if (*round->budget <= 0 || reasonNotToMove(movability, returned->weight) ||
      restsOnArgument(round, returned->weight))
    return (MlirValue){NULL};
  MlirOperation call = definingOp(returned->result);
  Draft draft = {mlirOperationGetNextInBlock(call), mlirOperationGetLocation(call), NULL};
  if (mlirOperationIsNull(draft.anchor))
    return (MlirValue){NULL};
  ValueCopy *copies = NULL;
  int *steps = stepsBehind(round, &returned->weight, 1);
  draftSteps(round, &draft, steps, &copies);
  spendSteps(round, steps);
  MlirValue copy = hmget(copies, returned->weight);
  draftKeep(&draft);
  hmfree(copies);
  arrfree(steps);
  return copy;
}

static void eraseFunctionResults(MlirOperation function, const bool *erase) {
  MlirType signature = functionSignature(function), *types = NULL;
  intptr_t numInputs = mlirFunctionTypeGetNumInputs(signature);
  intptr_t numResults = mlirFunctionTypeGetNumResults(signature);
  for (intptr_t i = 0; i < numInputs; ++i)
    arrput(types, mlirFunctionTypeGetInput(signature, i));
  for (intptr_t i = 0; i < numResults; ++i)
    if (!erase[i])
      arrput(types, mlirFunctionTypeGetResult(signature, i));
  signature = mlirFunctionTypeGet(mlirOperationGetContext(function), numInputs, types,
                                  arrlen(types) - numInputs, types ? types + numInputs : NULL);
  mlirOperationSetAttributeByName(function, ref("function_type"), mlirTypeAttrGet(signature));
  eraseListedAttributes(function, "res_attrs", erase, numResults);
  eraseOperands(soleTerminator(function, 0), erase);
  arrfree(types);
}

/// `erase` has the results that some call no longer uses. Arguments that were only returned go too.
static void shrinkSignature(SinkRound *round, MlirOperation function, bool *erase) {
  MlirOperation *calls = callGraphCallsOf(&round->purity.calls, function);
  MlirOperation exit = soleTerminator(function, 0);
  bool *arguments = allocate((size_t)functionNumArguments(function), sizeof(bool)), any = false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(exit); ++i) {
    for (ptrdiff_t c = 0; erase[i] && c < arrlen(calls); ++c)
      erase[i] = bridgeOpIsCall(calls[c]) && !isStep(round, calls[c]) &&
                 !valueIsUsed(mlirOperationGetResult(calls[c], i));
    MlirValue returned = mlirOperationGetOperand(exit, i);
    if (erase[i] && mlirValueIsABlockArgument(returned))
      arguments[mlirBlockArgumentGetArgNumber(returned)] = valueHasOneUse(returned);
    any |= erase[i];
  }
  if (any) {
    eraseFunctionResults(function, erase);
    bridgeFunctionEraseArguments(function, arguments);
  }
  for (ptrdiff_t c = 0; any && c < arrlen(calls); ++c) {
    eraseCallOperands(calls[c], arguments);
    eraseListedAttributes(calls[c], "res_attrs", erase, mlirOperationGetNumResults(calls[c]));
    eraseResults(calls[c], erase);
  }
  free(arguments);
}

void forwardReturnedWeights(SinkRound *round, HiddenWork *const *works) {
  Returned *found = NULL;
  for (ptrdiff_t f = 0; f < hmlen(round->purity.calls.nodes); ++f)
    found = works[f] ? findReturned(round, works[f], found) : found;
  MlirValue *weights = NULL;
  for (ptrdiff_t i = 0; i < arrlen(found); ++i)
    if (found[i].isCalleesOwn)
      arrput(weights, found[i].weight);
  Movability movability = {.round = round};
  judgeValues(&movability, weights);
  struct {
    MlirOperation key;
    bool *value;
  } *unused = NULL;
  for (Returned *each = found; isOk(round->status) && each < found + arrlen(found); ++each) {
    MlirValue weight = each->isCalleesOwn ? copyToCaller(&movability, each) : each->weight;
    if (!weight.ptr)
      continue;
    markAsReadOnly(round, weight);
    mlirValueReplaceAllUsesOfWith(each->result, weight);
    round->rewriter.hasChanged = true;
    size_t count = (size_t)mlirOperationGetNumResults(definingOp(each->result));
    if (!isInternal(round, each->callee))
      continue;
    if (hmgeti(unused, each->callee) < 0)
      hmput(unused, each->callee, allocate(count, sizeof(bool)));
    hmget(unused, each->callee)[mlirOpResultGetResultNumber(each->result)] = true;
  }
  for (ptrdiff_t i = 0; i < hmlen(unused); ++i) {
    shrinkSignature(round, unused[i].key, unused[i].value);
    free(unused[i].value);
  }
  hmfree(unused);
  hmfree(movability.reasons);
  arrfree(weights);
  arrfree(found);
}
