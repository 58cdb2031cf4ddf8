#include "passes/plan/dead_code.h"

#include "passes/analysis/purity.h"

enum { DEAD = -1 };

static bool isRemovedStep(DeadCode *code, MlirOperation op) {
  int s = code->graph && mlirOperationGetNumResults(op)
              ? constantsFindStep(&code->graph->constants, mlirOperationGetResult(op, 0))
              : -1;
  return s >= 0 && stepIsRemoved(code->graph, s);
}

static bool isDead(DeadCode *code, MlirOperation op) {
  return hmget(code->usesLeft, op) == DEAD || isRemovedStep(code, op);
}

bool deadCodeContains(DeadCode *code, MlirOperation op) {
  while (!mlirOperationIsNull(op) && !isDead(code, op))
    op = mlirOperationGetParentOperation(op);
  return !mlirOperationIsNull(op);
}

bool deadCodeUsesOnly(DeadCode *code, MlirValue value) {
  FOR_EACH_USE (use, value) {
    if (!deadCodeContains(code, mlirOpOperandGetOwner(use)))
      return false;
  }
  return true;
}

static void releaseValue(DeadCode *code, MlirValue value) {
  MlirOperation op = definingOp(value);
  if (mlirOperationIsNull(op))
    return;
  if (hmgeti(code->usesLeft, op) < 0) {
    if (deadCodeContains(code, op))
      return;
    int64_t count = 0;
    for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
      count += valueCountUses(mlirOperationGetResult(op, i));
    hmput(code->usesLeft, op, count);
  }
  int64_t *uses = &hmgetp(code->usesLeft, op)->value;
  *uses -= *uses != DEAD;
  if (*uses == 0 && opIsRemovable(op, code->symbols))
    arrput(code->doomed, op);
}

static void releaseSymbols(DeadCode *code, MlirOperation user) {
  MlirOperation *symbols = collectReferencedSymbols(user, code->symbols);
  if (symbols && !code->symbolUses)
    code->symbolUses = countSymbolUses(code->module, code->symbols);
  for (ptrdiff_t i = 0; i < arrlen(symbols); ++i)
    if (--hmget(code->symbolUses, symbols[i]) == 0 && symbolIsPrivate(symbols[i]))
      arrput(code->doomed, symbols[i]);
  arrfree(symbols);
}

static bool mayReferToSymbol(MlirOperation op) {
  return opRowOf(op)->callee || opAccessesGlobal(op) || bridgeOpIsCall(op);
}

/// An op inside `root` that is dead itself has released its own uses already.
static void releaseUses(DeadCode *code, MlirOperation root) {
  FOR_EACH_NESTED_OP_SKIPPING (op, root, op.ptr != root.ptr && isDead(code, op)) {
    if (op.ptr != root.ptr && isDead(code, op))
      continue;
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
      releaseValue(code, mlirOperationGetOperand(op, i));
    if (mayReferToSymbol(op))
      releaseSymbols(code, op);
  }
}

static void markDead(DeadCode *code, MlirOperation op) {
  hmput(code->usesLeft, op, DEAD);
  arrput(code->dead, op);
}

/// Marks the doomed ops as dead, and in turn those that only they used.
static void buryDoomed(DeadCode *code) {
  while (arrlen(code->doomed)) {
    MlirOperation op = arrpop(code->doomed);
    if (deadCodeContains(code, op))
      continue;
    markDead(code, op);
    releaseUses(code, op);
  }
}

void deadCodeAdd(DeadCode *code, MlirOperation op) {
  arrput(code->doomed, op);
  buryDoomed(code);
}

/// The inputs of most steps are still just their operands, and tell without a search which are
/// removed.
static void releaseInputs(DeadCode *code, const Step *step) {
  const Constants *constants = &code->graph->constants;
  if (mlirOperationGetNumRegions(step->op) ||
      step->numInputs != mlirOperationGetNumOperands(step->op)) {
    releaseUses(code, step->op);
    return;
  }
  for (int i = 0; i < step->numInputs; ++i) {
    const StepInput *input = &constants->inputs[step->firstInput + i];
    MlirValue operand = mlirOperationGetOperand(step->op, i);
    if (!mlirValueEqual(operand, constants->values[input->value].value) ||
        !stepIsRemoved(code->graph, input->step))
      releaseValue(code, operand);
  }
  if (mayReferToSymbol(step->op))
    releaseSymbols(code, step->op);
}

void deadCodeAddRemovedSteps(DeadCode *code, WorkGraph *graph) {
  const Step *steps = graph->constants.steps;
  code->graph = graph;
  // All are dead from the start, so that the uses among them need no counting.
  for (int s = graph->numSteps - 1; s >= 0; --s)
    if (stepIsRemoved(graph, s) && steps[s].numValues)
      arrput(code->dead, steps[s].op);
    else if (stepIsRemoved(graph, s))
      markDead(code, steps[s].op);
  for (int s = graph->numSteps - 1; s >= 0; --s)
    if (stepIsRemoved(graph, s)) {
      releaseInputs(code, &steps[s]);
      buryDoomed(code);
    }
}

void deadCodeErase(DeadCode *code) {
  for (ptrdiff_t i = 0; i < arrlen(code->dead); ++i)
    bridgeOpDropReferences(code->dead[i]);
  // An op is never added after one around it, so this order takes inner ops first.
  for (ptrdiff_t i = 0; i < arrlen(code->dead); ++i)
    mlirOperationDestroy(code->dead[i]);
  arrfree(code->dead);
  code->graph = NULL;
}

void deadCodeDestroy(DeadCode *code) {
  hmfree(code->usesLeft);
  hmfree(code->symbolUses);
  arrfree(code->doomed);
  arrfree(code->dead);
}
