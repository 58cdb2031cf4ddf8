// A dequantised weight is wider than its source, so the growth rule does not store it, nor a
// transpose of it. But the elementwise ops give the same bits in any order. With the transpose on
// the narrow weight and on its scales, the fold stores those in their final layout.
//
// A first trial says which copies would stay. Each is drafted anew, and takes the place of the old
// one for a second trial, which says whether the new copies would go.

#include "passes/transforms/reorder/reorder.h"

#include "capi/core/data_type.h"
#include "passes/analysis/in_place.h"
#include "passes/ops/literal.h"
#include "passes/ops/roles.h"
#include "passes/plan/trial.h"
#include "passes/transforms/reorder/rebuild.h"

typedef struct {
  WeightExpression expression;
  /// Its entry among the candidates.
  MlirValue *candidate;
  Draft draft;
  MlirValue replacement, *copies;
} CopyMove;

typedef struct {
  Rewriter rewriter;
  Trial trial;
  /// The results of the copies to move, in order. One that is refused becomes null.
  MlirValue *candidates;
  /// The constants that are not worth storing, and those whose ops leave the per-call path.
  ValueSet *staying, *removed;
  CarriedTensors *carried;
  CopyMove *moves;
} Reordering;

/// The large results of ops that move elements, where those have been widened.
static MlirValue *findWidenedCopies(const Constants *constants) {
  MlirValue *copies = NULL;
  bool *isWidened = allocate(arrlenu(constants->steps), sizeof(bool));
  for (ptrdiff_t s = 0; s < arrlen(constants->steps); ++s) {
    const Step *step = &constants->steps[s];
    if (step->kind != STEP_WORK || step->numValues != 1)
      continue;
    MlirValue result = constants->values[step->firstValue].value;
    if (!valueIsTensor(result))
      continue;
    MlirType element = elementTypeOf(mlirValueGetType(result));
    FOR_EACH_INPUT (input, constants, step) {
      MlirValue value = constants->values[input->value].value;
      MlirType own = elementTypeOf(mlirValueGetType(value));
      isWidened[s] |=
          isWidened[input->step] || (!mlirTypeEqual(own, element) && valueIsTensor(value) &&
                                     elementOf(own).bits < elementOf(element).bits);
    }
    if (isWidened[s] && opMovesElements(step->op) && isLargeTensor(mlirValueGetType(result)))
      arrput(copies, result);
  }
  free(isWidened);
  return copies;
}

/// Drops the copies that end a longer run of ops that stay than an expression can hold.
static void dropDeepCandidates(Reordering *pass) {
  Constants *constants = &pass->rewriter.analyses.constants;
  int *depths = allocate(arrlenu(constants->steps), sizeof(int));
  for (ptrdiff_t s = 0; s < arrlen(constants->steps); ++s) {
    const Step *step = &constants->steps[s];
    if (!step->numValues || !setContains(&pass->staying, constants->values[step->firstValue].value))
      continue;
    FOR_EACH_INPUT (input, constants, step) {
      depths[s] = (int)maxInt(depths[s], input->isRead ? depths[input->step] + 1 : 0);
    }
  }
  for (ptrdiff_t i = 0; i < arrlen(pass->candidates); ++i)
    if (depths[constantsFindStep(constants, pass->candidates[i])] > MOST_VISITS)
      pass->candidates[i] = (MlirValue){NULL};
  free(depths);
}

static Status findWhatStays(Reordering *pass) {
  for (ptrdiff_t i = 0; i < arrlen(pass->candidates); ++i)
    trialNote(&pass->trial, pass->candidates[i], CHANGE_QUERIED);
  Status status = trialRun(&pass->trial);
  const ConstantValue *values = pass->rewriter.analyses.constants.values;
  for (ptrdiff_t v = 0; isOk(status) && v < arrlen(values); ++v) {
    Reason reason = trialPlanReason(&pass->trial, values[v].value);
    if (reason == REASON_WIDENING || reason == REASON_BROADCAST || reason == REASON_GROWTH ||
        reason == REASON_VIEW)
      hmputs(pass->staying, (ValueSet){values[v].value});
    else if (!reason && !opHidesConstant(definingOp(values[v].value)))
      hmputs(pass->removed, (ValueSet){values[v].value});
  }
  trialReset(&pass->trial);
  return status;
}

static MlirValue oldResult(const CopyMove *move) {
  return mlirOperationGetResult(move->expression.root, 0);
}

static void refuse(const CopyMove *move) { *move->candidate = (MlirValue){NULL}; }

/// An entry of an stb_ds map: whether a widened weight would go. Many moves may share one.
typedef struct {
  MlirValue key;
  bool value;
} WideWeight;

static bool losesAllUses(Reordering *pass, MlirValue value, ValueSet **visited) {
  FOR_EACH_USE (use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (!mlirOperationGetNumResults(user) ||
        (!setContains(visited, mlirOperationGetResult(user, 0)) &&
         !setContains(&pass->removed, mlirOperationGetResult(user, 0))))
      return false;
  }
  return true;
}

/// Whether the per-call path would no longer compute the widened weight in its old layout.
static bool leavesNothing(Reordering *pass, const CopyMove *move, ValueSet **visited,
                          WideWeight **goes) {
  for (ptrdiff_t i = 0; i < arrlen(move->expression.wide); ++i) {
    MlirValue value = move->expression.wide[i];
    if (hmgeti(*goes, value) < 0)
      hmput(*goes, value, losesAllUses(pass, value, visited));
    if (!hmget(*goes, value))
      return false;
  }
  return true;
}

/// Last first, so that a run of copies moves as one. False if some move had to be refused.
static bool findMoves(Reordering *pass) {
  ValueSet *visited = NULL;
  for (ptrdiff_t i = arrlen(pass->candidates) - 1; i >= 0; --i) {
    MlirValue value = pass->candidates[i];
    CopyMove move = {.candidate = &pass->candidates[i]};
    if (!setContains(&pass->staying, value) || setContains(&visited, value) ||
        resultMustStayInPlace(&pass->carried, value) ||
        !readExpression(&pass->rewriter, &pass->staying, definingOp(value), &move.expression))
      continue;
    for (ptrdiff_t n = 0; n < arrlen(move.expression.visited); ++n)
      hmputs(visited, (ValueSet){move.expression.visited[n]});
    arrput(pass->moves, move);
  }
  bool isSettled = true;
  WideWeight *goes = NULL;
  for (const CopyMove *move = pass->moves; move < pass->moves + arrlen(pass->moves); ++move)
    if (!leavesNothing(pass, move, &visited, &goes)) {
      refuse(move);
      isSettled = false;
    }
  hmfree(goes);
  hmfree(visited);
  return isSettled;
}

static bool copiesWouldGo(Trial *trial, const CopyMove *move) {
  for (ptrdiff_t i = 0; i < arrlen(move->copies); ++i) {
    Reason reason = trialPlanReason(trial, move->copies[i]);
    if (reason && reason != REASON_VIEW)
      return false;
  }
  return true;
}

/// Keeps all the moves, or withdraws them all and refuses those that failed.
static Status tryMoves(Reordering *pass, bool *isAccepted) {
  CopyMove *end = pass->moves + arrlen(pass->moves);
  for (CopyMove *move = pass->moves; move < end; ++move) {
    MlirOperation root = move->expression.root;
    move->draft = (Draft){root, mlirOperationGetLocation(root), NULL};
    move->replacement =
        draftExpression(&move->draft, &pass->rewriter, &move->expression, &move->copies);
    for (ptrdiff_t i = 0; i < arrlen(move->copies); ++i)
      trialNote(&pass->trial, move->copies[i], CHANGE_QUERIED);
  }
  // The uses are really replaced for the trial. Noting a change of use would not do, since a user
  // may itself be a constant op.
  for (const CopyMove *move = pass->moves; move < end; ++move)
    mlirValueReplaceAllUsesOfWith(oldResult(move), move->replacement);
  Status status = trialRun(&pass->trial);
  *isAccepted = isOk(status);
  for (const CopyMove *move = pass->moves; isOk(status) && move < end; ++move)
    if (!copiesWouldGo(&pass->trial, move)) {
      refuse(move);
      *isAccepted = false;
    }
  trialReset(&pass->trial);
  for (const CopyMove *move = pass->moves; !*isAccepted && move < end; ++move)
    mlirValueReplaceAllUsesOfWith(move->replacement, oldResult(move));
  for (CopyMove *move = pass->moves; move < end; ++move)
    (*isAccepted ? draftKeep : draftWithdraw)(&move->draft);
  return status;
}

static void releaseOldOps(Reordering *pass) {
  ValueSet *gone = NULL;
  for (const CopyMove *move = pass->moves; move < pass->moves + arrlen(pass->moves); ++move) {
    rewriterRelease(&pass->rewriter, oldResult(move));
    hmputs(gone, (ValueSet){oldResult(move)});
    for (ptrdiff_t i = 0; i < arrlen(move->expression.wide); ++i)
      hmputs(gone, (ValueSet){move->expression.wide[i]});
  }
  for (ptrdiff_t i = 0; i < arrlen(pass->candidates); ++i)
    if (setContains(&gone, pass->candidates[i]))
      rewriterReport(&pass->rewriter, definingOp(pass->candidates[i]), OUTCOME_MOVED, REASON_NONE);
  hmfree(gone);
}

static Status moveCandidates(Reordering *pass) {
  Status status = findWhatStays(pass);
  dropDeepCandidates(pass);
  bool isAccepted = false;
  for (int round = 0; isOk(status) && !isAccepted && round < MOST_TRIALS; ++round) {
    if (findMoves(pass))
      status = tryMoves(pass, &isAccepted);
    if (isAccepted)
      releaseOldOps(pass);
    for (ptrdiff_t i = 0; i < arrlen(pass->moves); ++i) {
      expressionDestroy(&pass->moves[i].expression);
      arrfree(pass->moves[i].copies);
    }
    arrfree(pass->moves);
  }
  return status;
}

/// It repeats, since the copies after a pack can follow only once that has moved.
Status reorderCopies(Session *session) {
  Status status = STATUS_OK;
  bool hasChanged = !opTableModelDialect();
  for (int sweep = 0; isOk(status) && hasChanged && sweep < MOST_TRIALS; ++sweep) {
    session->analyses = analysisCacheTake(&session->analyses, session->module);
    MlirValue *candidates = findWidenedCopies(&session->analyses.constants);
    if (!candidates)
      break;
    Reordering pass = {.rewriter = rewriterCreate(session),
                       .trial = {.rewriter = &pass.rewriter},
                       .candidates = candidates};
    status = moveCandidates(&pass);
    hasChanged = pass.rewriter.hasChanged;
    arrfree(pass.candidates);
    hmfree(pass.staying);
    hmfree(pass.removed);
    hmfree(pass.carried);
    trialDestroy(&pass.trial);
    rewriterFinish(&pass.rewriter);
  }
  return status;
}
