#include "passes/plan/rewrite/round_trip.h"

#include "capi/core/data_type.h"
#include "passes/ops/literal.h"
#include "passes/plan/plan.h"

/// Keeps the search linear in the body's ops.
enum { MOST_CANDIDATES = 16 };

static int bitsOf(MlirValue scalar) { return elementOf(mlirValueGetType(scalar)).bits; }

static bool isWidenedToLarge(const Structure *generic, KnownScalars **known, MlirValue value) {
  Axes axes = axesOfScalar(generic, lookUpScalar(known, value));
  FOR_EACH_USE (use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (mlirOperationGetNumResults(user) != 1)
      continue;
    MlirValue wide = mlirOperationGetResult(user, 0);
    if (lookUpScalar(known, wide) && bitsOf(wide) > bitsOf(value) &&
        saturatingMultiply(axesElements(&axes), elementOf(mlirValueGetType(wide)).size) >=
            SMALL_VALUE_BYTES)
      return true;
  }
  return false;
}

/// Whether `narrow` is made from a wider input with as many elements, and could take its place.
static bool replacesWiderWeight(KnownScalars **known, MlirValue narrow) {
  unsigned loops = lookUpScalar(known, narrow)->loops;
  // An stb_ds set of the scalars with those loops that lead to it. It grows while it is walked.
  ValueSet *sources = NULL;
  hmputs(sources, (ValueSet){narrow});
  bool hasWiderInput = false, isOnlyUser = true;
  for (ptrdiff_t i = 0; i < hmlen(sources); ++i) {
    MlirOperation op = definingOp(sources[i].key);
    hasWiderInput |= !op.ptr && bitsOf(sources[i].key) > bitsOf(narrow);
    for (intptr_t n = 0; op.ptr && n < mlirOperationGetNumOperands(op); ++n) {
      const KnownScalar *operand = lookUpScalar(known, mlirOperationGetOperand(op, n));
      if (operand && operand->loops == loops)
        hmputs(sources, (ValueSet){mlirOperationGetOperand(op, n)});
    }
  }
  for (ptrdiff_t i = 1; i < hmlen(sources); ++i)
    FOR_EACH_USE (use, sources[i].key) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      isOnlyUser &= mlirOperationGetNumResults(user) == 1 &&
                    setContains(&sources, mlirOperationGetResult(user, 0));
    }
  hmfree(sources);
  return hasWiderInput && isOnlyUser;
}

MlirValue findRoundTrip(const Session *session, const Structure *generic, KnownScalars **known) {
  MlirValue best = {NULL};
  int triesLeft = session->options.maxGrowth == UNLIMITED_GROWTH ? 0 : MOST_CANDIDATES;
  for (ptrdiff_t i = 0; triesLeft && i < hmlen(*known); ++i) {
    MlirValue value = (*known)[i].key;
    if (!mlirValueIsAOpResult(value) || (best.ptr && bitsOf(value) > bitsOf(best)) ||
        !isWidenedToLarge(generic, known, value))
      continue;
    --triesLeft;
    if (replacesWiderWeight(known, value))
      best = value;
  }
  return best;
}
