#include "passes/ops/interpreter/body.h"
#include "passes/ops/shapes/common.h"

static intptr_t chooseOnly(__attribute__((unused)) MlirOperation op,
                           __attribute__((unused)) int64_t selector) {
  return 0;
}

static intptr_t chooseByCondition(MlirOperation op, int64_t condition) {
  return chooseBranch(op, condition);
}

static int64_t caseValue(MlirOperation op, uint64_t i) {
  return mlirIntegerAttrGetValueInt(
      mlirElementsAttrGetValue(opAttribute(op, "case_values"), 1, &i));
}

/// Successor 0 is the default.
static intptr_t chooseCase(MlirOperation op, int64_t selector) {
  for (uint64_t i = 0; i + 1 < (uint64_t)mlirOperationGetNumSuccessors(op); ++i)
    if (caseValue(op, i) == selector)
      return (intptr_t)i + 1;
  return 0;
}

static Status compileJump(BodyOp *op) {
  op->results[0] = definedScalar(emitConstant(op->builder, 1, 1));
  return STATUS_OK;
}

static Status compileCondition(BodyOp *op) {
  op->results[0] = op->results[1] = op->operands[0];
  op->results[1].value = emitNot(op->builder, op->operands[0].value);
  return STATUS_OK;
}

static Status compileCases(BodyOp *op) {
  Builder *builder = op->builder;
  Scalar selector = op->operands[0];
  Register wide = emitSigned64(builder, selector.value, elementOf(operandType(op->op, 0)));
  Register isLeft = emitConstant(builder, 1, 1);
  for (uint64_t i = 0; i + 1 < (uint64_t)mlirOperationGetNumSuccessors(op->op); ++i) {
    Register matches =
        emitCompareWith(builder, OP_COMPARE_UNSIGNED, EQUAL, wide, (uint64_t)caseValue(op->op, i));
    op->results[i + 1] = definedScalar(emitBoth(builder, isLeft, matches));
    isLeft = emitBoth(builder, isLeft, emitNot(builder, matches));
  }
  op->results[0] = (Scalar){isLeft, selector.poison};
  return STATUS_OK;
}

const OpRow cfRows[] = {
    {"cf.assert", .scalar = {emitAssertion, OP_REQUIRE, 0}, .traits = TRAIT_ASSERTS,
     .shapes.inferValues = inferAssert},
    {"cf.br", .chooseSuccessor = chooseOnly, .compile = compileJump},
    {"cf.cond_br", .chooseSuccessor = chooseByCondition, .compile = compileCondition},
    {"cf.switch", .chooseSuccessor = chooseCase, .compile = compileCases},
    {"cf.", .traits = 0},
};
