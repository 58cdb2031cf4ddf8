#include "passes/ops/affine/evaluation.h"

#include "mlir-c/IntegerSet.h"
#include "passes/ops/interpreter/control_flow.h"

/// The map's results, combined with `opcode`. NO_REGISTER if it has none.
static Register emitCombined(Builder *builder, MlirAffineMap map, Opcode opcode, int indexBits,
                             const Register *inputs) {
  Register combined = NO_REGISTER;
  for (intptr_t i = 0; i < mlirAffineMapGetNumResults(map); ++i) {
    Register result = emitAffineExpression(builder, mlirAffineMapGetResult(map, i), indexBits,
                                           inputs, inputs + mlirAffineMapGetNumDims(map));
    combined = i ? emitBinary(builder, opcode, combined, result) : result;
  }
  return combined;
}

Register applyMap(ScalarOp *op) {
  MlirAffineMap map = mlirAffineMapAttrGetValue(opAttribute(op->op, "map"));
  intptr_t count = mlirOperationGetNumOperands(op->op);
  Register *inputs = allocate((size_t)count, sizeof(Register));
  for (intptr_t i = 0; i < count; ++i)
    inputs[i] = op->operands[i].value;
  Register result = emitCombined(op->builder, map, op->opcode, op->indexBits, inputs);
  free(inputs);
  return result;
}

/// The first `count` operands, in an array that the caller frees.
static Register *useOperands(const BodyOp *op, int count) {
  Register *inputs = allocate((size_t)count, sizeof(Register));
  for (int i = 0; i < count; ++i)
    inputs[i] = useScalar(op->builder, op->operands[i]);
  return inputs;
}

Status compileAffineIf(BodyOp *op) {
  Builder *builder = op->builder;
  int indexBits = op->evaluator->indexBits;
  if (indexBits > HELD_INDEX_BITS)
    return STATUS_RETRY;
  MlirIntegerSet set = mlirIntegerSetAttrGetValue(opAttribute(op->op, "condition"));
  Register *inputs = useOperands(op, op->numOperands), holds = emitConstant(builder, 1, 1);
  for (intptr_t i = 0; i < mlirIntegerSetGetNumConstraints(set); ++i) {
    Register value = emitAffineExpression(builder, mlirIntegerSetGetConstraint(set, i), indexBits,
                                          inputs, inputs + mlirIntegerSetGetNumDims(set));
    int outcomes = mlirIntegerSetIsConstraintEq(set, i) ? EQUAL : EQUAL | GREATER;
    holds =
        emitBoth(builder, holds, emitCompareWith(builder, OP_COMPARE_SIGNED, outcomes, value, 0));
  }
  free(inputs);
  return compileBranch(op, holds);
}

Status compileAffineFor(BodyOp *op) {
  Builder *builder = op->builder;
  int indexBits = op->evaluator->indexBits;
  MlirAffineMap from = mlirAffineMapAttrGetValue(opAttribute(op->op, "lowerBoundMap"));
  MlirAffineMap to = mlirAffineMapAttrGetValue(opAttribute(op->op, "upperBoundMap"));
  if (!mlirAffineMapGetNumResults(from) || !mlirAffineMapGetNumResults(to))
    return STATUS_RETRY;
  Register *inputs = useOperands(op, op->numOperands - op->numResults);
  Register lower = emitCombined(builder, from, OP_MAX_SIGNED, indexBits, inputs);
  Register upper =
      emitCombined(builder, to, OP_MIN_SIGNED, indexBits, inputs + mlirAffineMapGetNumInputs(from));
  free(inputs);
  uint64_t step = (uint64_t)mlirIntegerAttrGetValueInt(opAttribute(op->op, "step"));
  return compileCountedLoop(op, lower, upper, emitConstant(builder, sizeof(int64_t), step));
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
