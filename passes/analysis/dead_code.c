#include "passes/analysis/dead_code.h"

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

static void releaseValue(Release *release, MlirValue value) {
  DeadCode *code = release->code;
  MlirOperation op = definingOp(value);
  if (mlirOperationIsNull(op) || deadCodeContains(code, op))
    return;
  int64_t uses = hmget(code->usesLeft, op);
  if (!uses)
    for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i) {
      FOR_EACH_USE (use, mlirOperationGetResult(op, i)) {
        ++uses;
      }
    }
  hmput(code->usesLeft, op, uses - 1);
  if (uses == 1 && opIsRemovable(op, code->symbols))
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
  if (opIs(op, "func.call") || refStartsWith(opName(op), "ml_program.global_"))
    releaseSymbols(release, op);
  return MlirWalkResultAdvance;
}

void deadCodeAdd(DeadCode *code, MlirOperation op) {
  Release release = {.code = code};
  for (release.root = op;; release.root = arrpop(release.doomed)) {
    if (!deadCodeContains(code, release.root)) {
      hmput(code->usesLeft, release.root, DEAD);
      arrput(code->dead, release.root);
      mlirOperationWalk(release.root, releaseUses, &release, MlirWalkPreOrder);
    }
    if (!arrlen(release.doomed))
      break;
  }
  arrfree(release.doomed);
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
