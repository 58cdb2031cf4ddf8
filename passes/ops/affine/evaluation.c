#include "passes/ops/affine/evaluation.h"

#include "mlir-c/IntegerSet.h"
#include "passes/ops/interpreter/control_flow.h"

/// Combines the map's results with the rule's opcode.
Register applyMap(ScalarOp *op) {
  MlirAffineMap map = mlirAffineMapAttrGetValue(opAttribute(op->op, "map"));
  intptr_t count = mlirOperationGetNumOperands(op->op);
  Register *inputs = allocate((size_t)count, sizeof(Register));
  for (intptr_t i = 0; i < count; ++i)
    inputs[i] = op->operands[i].value;
  for (intptr_t i = 0; i < mlirAffineMapGetNumResults(map); ++i) {
    Register result =
        emitAffineExpression(op->builder, mlirAffineMapGetResult(map, i), op->indexBits, inputs,
                             inputs + mlirAffineMapGetNumDims(map));
    op->out[0] = i ? emitBinary(op->builder, op->opcode, op->out[0], result) : result;
  }
  free(inputs);
  return mlirAffineMapGetNumResults(map) ? op->out[0] : NO_REGISTER;
}

/// Evaluates `expression` on `count` operands from `first` on.
static bool applyToOperands(Call *call, MlirAffineExpr expression, intptr_t first, intptr_t count,
                            intptr_t numDimensions, int64_t *result) {
  int64_t *inputs = allocate((size_t)count, sizeof(int64_t));
  for (intptr_t i = 0; i < count; ++i)
    inputs[i] = operandInteger(call, (int)(first + i));
  bool succeeded =
      evaluateAffine(call->evaluator, expression, inputs, count, numDimensions, result);
  free(inputs);
  return succeeded;
}

bool runAffineIf(Call *call) {
  MlirIntegerSet set = mlirIntegerSetAttrGetValue(opAttribute(call->op, "condition"));
  bool holds = true;
  for (intptr_t i = 0; i < mlirIntegerSetGetNumConstraints(set); ++i) {
    int64_t value;
    if (!applyToOperands(call, mlirIntegerSetGetConstraint(set, i), 0, call->numOperands,
                         mlirIntegerSetGetNumDims(set), &value))
      return false;
    holds &= mlirIntegerSetIsConstraintEq(set, i) ? value == 0 : value >= 0;
  }
  return runBranch(call, holds, NULL);
}

/// Combines the results of a bound's map, whose operands are at `*next`, which it advances.
static bool readAffineBound(Call *call, const char *attribute, intptr_t *next,
                            int64_t (*combine)(int64_t, int64_t), int64_t *bound) {
  MlirAffineMap map = mlirAffineMapAttrGetValue(opAttribute(call->op, attribute));
  for (intptr_t i = 0; i < mlirAffineMapGetNumResults(map); ++i) {
    int64_t value;
    if (!applyToOperands(call, mlirAffineMapGetResult(map, i), *next,
                         mlirAffineMapGetNumInputs(map), mlirAffineMapGetNumDims(map), &value))
      return false;
    *bound = combine(*bound, value);
  }
  *next += mlirAffineMapGetNumInputs(map);
  return true;
}

bool runAffineFor(Call *call) {
  Range range = {INT64_MIN, INT64_MAX, mlirIntegerAttrGetValueInt(opAttribute(call->op, "step")),
                 false};
  intptr_t next = 0;
  return readAffineBound(call, "lowerBoundMap", &next, maxInt, &range.lower) &&
         readAffineBound(call, "upperBoundMap", &next, minInt, &range.upper) &&
         runCountedLoop(call, range);
}

/// A basis that is not positive is undefined, but the lowering would compute with it.
static void requirePositiveBasis(Builder *builder, MlirOperation op, const Scalar *operands,
                                 __attribute__((unused)) Scalar *results) {
  for (intptr_t i = 1; i < mlirOperationGetNumOperands(op); ++i)
    emitRequirement(
        builder,
        emitCompareWith(builder, OP_COMPARE_SIGNED, GREATER, useScalar(builder, operands[i]), 0),
        REASON_DIVISION);
}

const Lowering delinearization = {ON_ELEMENTS, .checkElements = requirePositiveBasis};
