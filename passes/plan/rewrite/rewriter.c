#include "passes/plan/rewrite/rewriter.h"

#include "capi/core/data_type.h"
#include "passes/analysis/entry.h"
#include "passes/analysis/purity.h"
#include "passes/plan/dead_code.h"
#include "passes/plan/report_links.h"
#include "passes/plan/rewrite/structure.h"

static MlirWalkResult collectRunTimeOp(MlirOperation op, void *userData) {
  Rewriter *rewriter = userData;
  if (mlirOperationGetNumResults(op) &&
      constantsFind(&rewriter->analyses.constants, mlirOperationGetResult(op, 0)) >= 0)
    return MlirWalkResultSkip;
  if (mlirOperationGetNumRegions(op) && !mlirAttributeIsNull(opAttribute(op, RUNS_ONCE_ATTRIBUTE)))
    return MlirWalkResultSkip;
  arrput(rewriter->analyses.runTimeOps, op);
  return MlirWalkResultAdvance;
}

Rewriter rewriterCreate(Session *session) {
  Rewriter rewriter = {.session = session,
                       .analyses = analysisCacheTake(&session->analyses, session->module)};
  if (!rewriter.analyses.runTimeOps)
    mlirOperationWalk(session->module, collectRunTimeOp, &rewriter, MlirWalkPreOrder);
  return rewriter;
}

static void removeIdleInputs(Rewriter *rewriter, MlirOperation generic, const MlirValue *idle) {
  MappedValue *operands = collectMappedOperands(generic);
  ptrdiff_t numInputs = arrlen(operands) - mlirOperationGetNumResults(generic);
  bool *removes = allocate(arrlenu(operands), sizeof(bool));
  for (ptrdiff_t i = 0; i < arrlen(idle); ++i) {
    intptr_t position = mlirBlockArgumentGetArgNumber(idle[i]);
    removes[position] = position < numInputs && !valueIsUsed(idle[i]);
  }
  genericRemoveInputs(generic, removes);
  for (ptrdiff_t i = 0; i < numInputs; ++i)
    if (removes[i])
      rewriterRelease(rewriter, operands[i].value);
  free(removes);
  arrfree(operands);
}

void rewriterFinish(Rewriter *rewriter) {
  for (ptrdiff_t i = 0; i < hmlen(rewriter->idleArguments); ++i) {
    removeIdleInputs(rewriter, rewriter->idleArguments[i].key, rewriter->idleArguments[i].value);
    arrfree(rewriter->idleArguments[i].value);
  }
  hmfree(rewriter->idleArguments);
  DeadCode dead = {.module = rewriter->session->module, .symbols = rewriter->analyses.symbols};
  for (ptrdiff_t i = 0; i < arrlen(rewriter->released); ++i)
    if (!opIsUsed(rewriter->released[i]) &&
        opIsRemovable(rewriter->released[i], rewriter->analyses.symbols))
      deadCodeAdd(&dead, rewriter->released[i]);
  deadCodeErase(&dead);
  deadCodeDestroy(&dead);
  arrfree(rewriter->released);
  if (rewriter->hasChanged)
    analysisCacheDestroy(&rewriter->analyses);
  rewriter->session->analyses = rewriter->analyses;
}

bool isKnownConstant(Rewriter *rewriter, MlirValue value) {
  const Constants *constants = &rewriter->analyses.constants;
  int position = constantsFind(&rewriter->analyses.constants, value);
  return position >= 0 && constants->steps[constants->values[position].step].kind != STEP_EMPTY;
}

void rewriterRelease(Rewriter *rewriter, MlirValue value) {
  rewriter->hasChanged = true;
  if (mlirValueIsAOpResult(value))
    arrput(rewriter->released, definingOp(value));
}

void rewriterSetOperand(Rewriter *rewriter, MlirOperation op, int operand, MlirValue value) {
  rewriterRelease(rewriter, mlirOperationGetOperand(op, operand));
  mlirOperationSetOperand(op, operand, value);
}

static void noteIdleArgument(Rewriter *rewriter, MlirOperation generic, MlirValue argument) {
  MlirValue *idle = hmget(rewriter->idleArguments, generic);
  arrput(idle, argument);
  hmput(rewriter->idleArguments, generic, idle);
}

void rewriterReplaceScalar(Rewriter *rewriter, MlirOperation op, MlirValue replacement) {
  rewriter->hasChanged = true;
  MlirBlock body = mlirOperationGetBlock(op);
  MlirOperation generic = mlirBlockGetParentOperation(body), *unused = NULL;
  mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, 0), replacement);
  arrput(unused, op);
  while (arrlen(unused)) {
    op = arrpop(unused);
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
      MlirValue operand = mlirOperationGetOperand(op, i);
      MlirOperation source = definingOp(operand);
      // One use goes at a time, so that an operand that is given twice falls unused once.
      mlirOperationSetOperand(op, i, replacement);
      if (valueIsUsed(operand))
        continue;
      if (mlirOperationIsNull(source)) {
        if (mlirBlockEqual(mlirBlockArgumentGetOwner(operand), body))
          noteIdleArgument(rewriter, generic, operand);
      } else if (!mlirBlockEqual(mlirOperationGetBlock(source), body)) {
        rewriterRelease(rewriter, operand);
      } else if (!opIsUsed(source) && opIsRemovable(source, rewriter->analyses.symbols)) {
        arrput(unused, source);
      }
    }
    mlirOperationDestroy(op);
  }
  arrfree(unused);
}

void rewriterReport(Rewriter *rewriter, MlirOperation op, OpOutcome outcome, Reason reason) {
  reportAddRewritten(rewriter->session->report, &rewriter->analyses, NULL, op, outcome, reason);
}
