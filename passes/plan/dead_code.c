#include "passes/plan/dead_code.h"

#include "passes/analysis/purity.h"

enum { DEAD = -1 };

typedef struct {
  DeadCode *code;
  /// The op that is dying, and those that will.
  MlirOperation root, *doomed;
} Release;

static bool isDead(DeadCode *code, MlirOperation op) { return hmget(code->usesLeft, op) == DEAD; }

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

static int64_t countUses(MlirOperation op) {
  int64_t uses = 0;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i) {
    FOR_EACH_USE (use, mlirOperationGetResult(op, i)) {
      ++uses;
    }
  }
  return uses;
}

static void releaseValue(Release *release, MlirValue value) {
  DeadCode *code = release->code;
  MlirOperation op = definingOp(value);
  if (mlirOperationIsNull(op))
    return;
  ptrdiff_t found = hmgeti(code->usesLeft, op);
  if (found < 0) {
    if (deadCodeContains(code, mlirOperationGetParentOperation(op)))
      return;
    hmput(code->usesLeft, op, countUses(op));
    found = hmgeti(code->usesLeft, op);
  }
  int64_t *uses = &code->usesLeft[found].value;
  if (*uses == DEAD)
    return;
  --*uses;
  if (*uses == 0 && opIsRemovable(op, code->symbols))
    arrput(release->doomed, op);
}

static void releaseSymbols(Release *release, MlirOperation user) {
  DeadCode *code = release->code;
  if (!code->knowsSymbolUses)
    code->symbolUses = countSymbolUses(code->module, code->symbols);
  code->knowsSymbolUses = true;
  MlirOperation *symbols = collectReferencedSymbols(user, code->symbols);
  for (ptrdiff_t i = 0; i < arrlen(symbols); ++i)
    if (--hmget(code->symbolUses, symbols[i]) == 0 && symbolIsPrivate(symbols[i]))
      arrput(release->doomed, symbols[i]);
  arrfree(symbols);
}

static MlirWalkResult releaseUses(MlirOperation op, void *userData) {
  Release *release = userData;
  if (!mlirOperationEqual(op, release->root) && isDead(release->code, op))
    return MlirWalkResultSkip;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
    releaseValue(release, mlirOperationGetOperand(op, i));
  if (opIs(op, "func.call") || opAccessesGlobal(op))
    releaseSymbols(release, op);
  return MlirWalkResultAdvance;
}

static void markDead(DeadCode *code, MlirOperation op) {
  hmput(code->usesLeft, op, DEAD);
  arrput(code->dead, op);
}

/// Releases what the dead `op` uses, and in turn what dies of that.
static void releaseFrom(DeadCode *code, MlirOperation op) {
  Release release = {code, op, NULL};
  mlirOperationWalk(op, releaseUses, &release, MlirWalkPreOrder);
  while (arrlen(release.doomed)) {
    release.root = arrpop(release.doomed);
    if (deadCodeContains(code, release.root))
      continue;
    markDead(code, release.root);
    mlirOperationWalk(release.root, releaseUses, &release, MlirWalkPreOrder);
  }
  arrfree(release.doomed);
}

void deadCodeAdd(DeadCode *code, MlirOperation op) {
  if (deadCodeContains(code, op))
    return;
  markDead(code, op);
  releaseFrom(code, op);
}

void deadCodeAddRemovedSteps(DeadCode *code, const WorkGraph *graph) {
  // All are marked first, so that the uses among them need no counting.
  for (int s = graph->numSteps - 1; s >= 0; --s)
    if (stepIsRemoved(graph, s))
      markDead(code, graph->constants.steps[s].op);
  for (ptrdiff_t i = 0, count = arrlen(code->dead); i < count; ++i)
    releaseFrom(code, code->dead[i]);
}

void deadCodeErase(DeadCode *code) {
  for (ptrdiff_t i = 0; i < arrlen(code->dead); ++i)
    bridgeOpDropReferences(code->dead[i]);
  // An op is never added after one around it, so this order takes inner ops first.
  for (ptrdiff_t i = 0; i < arrlen(code->dead); ++i)
    mlirOperationDestroy(code->dead[i]);
  arrfree(code->dead);
}

void deadCodeDestroy(DeadCode *code) {
  hmfree(code->usesLeft);
  hmfree(code->symbolUses);
  arrfree(code->dead);
}
