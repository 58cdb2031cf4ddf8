#include "passes/transforms/sink/round.h"

#include "capi/core/attribute_data.h"
#include "capi/core/data_type.h"
#include "passes/ops/literal.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"
#include "passes/plan/copies.h"
#include "passes/plan/dead_code.h"
#include "passes/plan/dry_run.h"
#include "passes/plan/evaluate.h"

struct StepOutcome {
  bool isKnown;
  Reason reason;
};

static bool hasOnlyDeadUsers(DeadCode *code, MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    if (!deadCodeUsesOnly(code, mlirOperationGetResult(op, i)))
      return false;
  return true;
}

void roundErase(SinkRound *round) {
  if (!round->spent && !round->dead)
    return;
  // The round's own cache lacks the functions that it added.
  DeadCode code = {.module = round->rewriter.session->module, .symbols = bridgeSymbolCacheCreate()};
  for (ptrdiff_t i = 0; i < arrlen(round->dead); ++i)
    deadCodeAdd(&code, round->dead[i]);
  // An op that many share is asked about once, at its first place, when all its users have been.
  struct {
    MlirOperation key;
  } *spent = NULL;
  for (ptrdiff_t i = 0; i < arrlen(round->spent); ++i)
    hmputs(spent, (typeof(*spent)){round->spent[i]});
  for (ptrdiff_t i = hmlen(spent) - 1; i >= 0; --i)
    if (hasOnlyDeadUsers(&code, spent[i].key))
      deadCodeAdd(&code, spent[i].key);
  deadCodeErase(&code);
  for (ptrdiff_t i = 0; i < arrlen(round->deadBlocks); ++i) {
    mlirBlockDetach(round->deadBlocks[i]);
    mlirBlockDestroy(round->deadBlocks[i]);
  }
  deadCodeDestroy(&code);
  bridgeSymbolCacheDestroy(code.symbols);
  hmfree(spent);
  arrfree(round->spent);
  arrfree(round->dead);
  arrfree(round->deadBlocks);
}

void roundFinish(SinkRound *round) {
  if (round->evaluator)
    evaluatorDestroy(round->evaluator);
  roundErase(round);
  free(round->outcomes);
  hmfree(round->carried);
  hmfree(round->refusals);
  purityDestroy(&round->purity);
  rewriterFinish(&round->rewriter);
}

int64_t countElements(MlirValue value) {
  MlirType type = builtinTypeOf(mlirValueGetType(value));
  return typeHasStaticShape(type) ? typeElementCount(type) : INT64_MAX;
}

/// Whether `value` is defined in a region of `op`.
static bool valueIsInside(MlirValue value, MlirOperation op) {
  return opIsWithin(mlirBlockGetParentOperation(blockOfValue(value)), op);
}

MlirOperation soleTerminator(MlirOperation op, intptr_t region) {
  MlirBlock block = region < mlirOperationGetNumRegions(op) ? opBlock(op, region) : (MlirBlock){0};
  if (mlirBlockIsNull(block) || !mlirBlockIsNull(mlirBlockGetNextInRegion(block)))
    return (MlirOperation){NULL};
  MlirOperation last = mlirBlockGetTerminator(block);
  // MLIR does not take an unregistered op for a terminator.
  if (mlirOperationIsNull(last))
    FOR_EACH_OP (inner, block)
      last = inner;
  return opHas(last, TRAIT_TERMINATOR) ? last : (MlirOperation){NULL};
}

void replaceByBlock(MlirOperation op, intptr_t firstOperand, MlirOperation exit) {
  MlirBlock block = mlirOperationGetBlock(exit);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); ++i)
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(block, i),
                                  mlirOperationGetOperand(op, firstOperand + i));
  while (!mlirOperationEqual(mlirBlockGetFirstOperation(block), exit))
    mlirOperationMoveBefore(mlirBlockGetFirstOperation(block), op);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, i), mlirOperationGetOperand(exit, i));
}

static bool hasZeros(MlirType type) {
  return mlirTypeIsARankedTensor(type) && typeHasStaticShape(type) &&
         elementOf(type).kind != ELEMENT_NONE &&
         mlirTypeEqual(storedTypeOf(type), elementTypeOf(type));
}

/// JAX passes the symbolic sizes to every function, even to those that have no use for them.
static bool isUnread(SinkRound *round, MlirOperation op, intptr_t operand) {
  MlirOperation callee = calleeOf(op, round->rewriter.analyses.symbols);
  return callee.ptr && functionHasBody(callee) && opTableConverters()
             ? !valueIsUsed(mlirBlockGetArgument(opBlock(callee, 0), operand))
             : operandIsUnread(op, operand);
}

MlirValue *readsOfPureOp(SinkRound *round, MlirOperation op) {
  MlirValue *reads = NULL;
  bool isPure = true;
  FOR_EACH_NESTED_OP_SKIPPING (inner, op, !isPure) {
    bool isNested = !mlirOperationEqual(inner, op);
    // An op that is lowered is judged whole.
    if (!isNested || !opRowOf(op)->converter)
      isPure &= opIsPure(&round->purity, inner) && (isNested || !opHas(op, TRAIT_LOOP_INDEX));
    for (intptr_t i = 0; isPure && i < mlirOperationGetNumOperands(inner); ++i) {
      MlirValue operand = mlirOperationGetOperand(inner, i);
      bool getsZeros = isUnread(round, inner, i) && stepOfValue(round, operand) < 0 &&
                       hasZeros(mlirValueGetType(operand));
      if (!getsZeros && !(isNested && valueIsInside(operand, op)))
        arrput(reads, operand);
    }
  }
  if (!isPure)
    arrfree(reads);
  return reads;
}

static int comparePositions(const void *a, const void *b) {
  return *(const int *)a - *(const int *)b;
}

void sortPositions(int *positions) {
  if (positions)
    qsort(positions, arrlenu(positions), sizeof(int), comparePositions);
}

/// With `known`, it stops at the steps that have been evaluated.
static int *collectSteps(SinkRound *round, const MlirValue *values, ptrdiff_t count,
                         const struct StepOutcome *known) {
  const Constants *constants = constantsOf(round);
  struct {
    intptr_t key;
  } *found = NULL;
  for (ptrdiff_t i = 0; i < count; ++i)
    if (stepOfValue(round, values[i]) >= 0)
      hmputs(found, (typeof(*found)){stepOfValue(round, values[i])});
  int *steps = NULL;
  for (ptrdiff_t i = 0; i < hmlen(found); ++i) {
    if (known && known[found[i].key].isKnown)
      continue;
    arrput(steps, (int)found[i].key);
    FOR_EACH_INPUT (input, constants, &constants->steps[arrlast(steps)]) {
      hmputs(found, (typeof(*found)){input->step});
    }
  }
  hmfree(found);
  sortPositions(steps);
  return steps;
}

int *stepsBehind(SinkRound *round, const MlirValue *values, ptrdiff_t count) {
  return collectSteps(round, values, count, NULL);
}

void spendSteps(SinkRound *round, const int *steps) {
  for (ptrdiff_t i = 0; i < arrlen(steps); ++i)
    if (constantsOf(round)->steps[steps[i]].kind != STEP_ARGUMENT)
      arrput(round->spent, constantsOf(round)->steps[steps[i]].op);
}

static Reason evaluateStep(SinkRound *round, const Step *step) {
  if (step->kind == STEP_ARGUMENT || failed(round->status))
    return REASON_NO_VALUE;
  FOR_EACH_INPUT (input, constantsOf(round), step) {
    if (input->isRead && round->outcomes[input->step].reason)
      return round->outcomes[input->step].reason;
  }
  bool isAssumed = evaluatorEngine(round->evaluator)->hasDeclined;
  Status status = runOrAssume(round->evaluator, step->op, evaluatorRun, &isAssumed);
  if (status.code != CODE_ERROR)
    return status.reason;
  round->status = status;
  return REASON_NO_VALUE;
}

Reason evaluateConstant(SinkRound *round, MlirValue value) {
  const Constants *constants = constantsOf(round);
  if (!round->evaluator) {
    round->evaluator =
        evaluatorForSession(round->rewriter.session, round->rewriter.analyses.symbols);
    round->outcomes = allocate(arrlenu(constants->steps), sizeof(struct StepOutcome));
  }
  int *steps = collectSteps(round, &value, 1, round->outcomes);
  for (ptrdiff_t i = 0; i < arrlen(steps); ++i)
    round->outcomes[steps[i]] =
        (struct StepOutcome){true, evaluateStep(round, &constants->steps[steps[i]])};
  arrfree(steps);
  return round->outcomes[stepOfValue(round, value)].reason;
}

bool evaluateInteger(SinkRound *round, MlirValue value, int64_t *number) {
  MlirType type = builtinTypeOf(mlirValueGetType(value));
  Element element = elementOf(type);
  bool isInteger = mlirTypeIsAIndex(elementTypeOf(type)) || mlirTypeIsAInteger(elementTypeOf(type));
  if (stepOfValue(round, value) < 0 || !isInteger || element.kind == ELEMENT_NONE ||
      element.bits > 64 || evaluateConstant(round, value))
    return false;
  Engine *engine = evaluatorEngine(round->evaluator);
  Value *known = evaluatorLookup(round->evaluator, value);
  if (!known || known->initialised || !shapeElements(&known->shape) ||
      (shapeElements(&known->shape) == 1 && !valueCompute(engine, known)) || !valueIsSplat(known))
    return false;
  *number = valueInteger(known, element.bits);
  return true;
}

bool stepCanBeCopied(SinkRound *round, MlirOperation op) {
  FOR_EACH_NESTED_OP (inner, op)
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(inner); ++i) {
      MlirValue operand = mlirOperationGetOperand(inner, i);
      if (stepOfValue(round, operand) < 0 && !valueIsInside(operand, op) &&
          !hasZeros(mlirValueGetType(operand)))
        return false;
    }
  return true;
}

static MlirValue draftZeros(Draft *draft, MlirType type) {
  static const uint64_t zero[2];
  MlirValue zeros = insertLiteral(draft->anchor, draft->location,
                                  attributeFromData(type, zero, true), type, false);
  arrput(draft->ops, definingOp(zeros));
  return zeros;
}

void copyOp(SinkRound *round, Draft *draft, MlirOperation op, ValueCopy **copies) {
  MlirOperation copy = mlirOperationClone(op);
  FOR_EACH_NESTED_OP (inner, copy) {
    --*round->budget;
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(inner); ++i) {
      MlirValue operand = mlirOperationGetOperand(inner, i), own = hmget(*copies, operand);
      if (!valueIsInside(operand, copy))
        mlirOperationSetOperand(inner, i,
                                own.ptr ? own : draftZeros(draft, mlirValueGetType(operand)));
    }
  }
  arrput(draft->ops, insertBefore(draft->anchor, copy));
  for (intptr_t i = 0; i < mlirOperationGetNumResults(copy); ++i) {
    MlirValue result = mlirOperationGetResult(op, i);
    hmput(*copies, result, mlirOperationGetResult(copy, i));
  }
}

void markAsReadOnly(SinkRound *round, MlirValue value) {
  while (opIsView(definingOp(value)))
    value = mlirOperationGetOperand(definingOp(value), 0);
  MlirOperation op = definingOp(value);
  if (op.ptr && (opIsConstant(op) ||
                 !mlirOperationIsNull(loadedImmutableGlobal(op, round->rewriter.analyses.symbols))))
    markNewConstant(value);
}
