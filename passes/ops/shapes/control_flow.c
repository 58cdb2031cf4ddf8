// How values pass through the loops and branches of scf, affine and TOSA.

#include "passes/ops/shapes/rules.h"

enum { FIRST = 1, SECOND = 2 };
#define EVERY (~0U)

static int chooseBranch(MlirOperation op, int64_t condition) {
  (void)op;
  return condition ? 0 : 1;
}

/// The default is region 0.
static int chooseCase(MlirOperation op, int64_t selector) {
  MlirAttribute cases = opAttribute(op, "cases");
  for (int i = 0; i < mlirDenseArrayGetNumElements(cases); ++i)
    if (mlirDenseI64ArrayGetElement(cases, i) == selector)
      return i + 1;
  return 0;
}

static Rounds roundsOfFor(MlirOperation op, int64_t from, int64_t to) {
  if (from == NO_INTEGER || to == NO_INTEGER)
    return ROUNDS_UNKNOWN;
  bool isUnsigned = !mlirAttributeIsNull(opAttribute(op, "unsignedCmp"));
  return (isUnsigned ? (uint64_t)from < (uint64_t)to : from < to) ? ROUNDS_SOME : ROUNDS_NONE;
}

#define FLOW(...)                                                                                  \
  .flow = &(const Flow) { __VA_ARGS__ }

const ShapeRule shapeFlowRules[] = {
    {"affine.for", FLOW(.enterTo = FIRST, .loopFrom = FIRST, .absorbsCasts = true)},
    {"affine.if", FLOW(.exitFrom = EVERY)},
    {"scf.execute_region", FLOW(.exitFrom = FIRST, .runsFirstRegion = true)},
    {"scf.for", FLOW(.enterTo = FIRST, .loopFrom = FIRST, .runsFirstRegion = true,
                     .absorbsCasts = true, .rounds = roundsOfFor)},
    {"scf.forall", FLOW(.enterTo = FIRST, .updatesInPlace = true)},
    {"scf.if", FLOW(.exitFrom = EVERY, .choose = chooseBranch)},
    {"scf.index_switch", FLOW(.exitFrom = EVERY, .choose = chooseCase)},
    {"scf.while", FLOW(.enterTo = FIRST, .loopFrom = SECOND, .exitFrom = FIRST, .exitTo = SECOND,
                       .runsFirstRegion = true)},
    {"tosa.cond_if", FLOW(.enterTo = EVERY, .exitFrom = EVERY)},
    {"tosa.while_loop", FLOW(.enterTo = EVERY, .loopFrom = SECOND, .runsFirstRegion = true)},
    {.name = NULL},
};
