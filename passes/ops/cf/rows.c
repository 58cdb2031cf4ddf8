#include "passes/ops/interpreter/rule.h"
#include "passes/ops/shapes/common.h"

static intptr_t chooseOnly(__attribute__((unused)) MlirOperation op,
                           __attribute__((unused)) int64_t selector) {
  return 0;
}

static intptr_t chooseByCondition(MlirOperation op, int64_t condition) {
  return chooseBranch(op, condition);
}

/// Successor 0 is the default.
static intptr_t chooseCase(MlirOperation op, int64_t selector) {
  MlirAttribute cases = opAttribute(op, "case_values");
  for (uint64_t i = 0; i + 1 < (uint64_t)mlirOperationGetNumSuccessors(op); ++i)
    if (mlirIntegerAttrGetValueInt(mlirElementsAttrGetValue(cases, 1, &i)) == selector)
      return (intptr_t)i + 1;
  return 0;
}

const OpRow cfRows[] = {
    {"cf.assert", .scalar = {emitAssertion, OP_REQUIRE, 0}, .traits = TRAIT_ASSERTS,
     .shapes.inferValues = inferAssert},
    {"cf.br", .chooseSuccessor = chooseOnly},
    {"cf.cond_br", .chooseSuccessor = chooseByCondition},
    {"cf.switch", .chooseSuccessor = chooseCase},
    {"cf.", .traits = 0},
};
