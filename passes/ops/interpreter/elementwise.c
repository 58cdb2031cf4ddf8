// Scalar ops, on scalars or on each element of tensors.

#include "passes/ops/interpreter/by_pieces.h"
#include "passes/ops/interpreter/loops.h"

static bool findCommonShape(Call *call, Shape *shape) {
  bool found = false;
  shape->rank = 0;
  for (int i = 0; i < call->numOperands; ++i) {
    if (!call->operands[i]->size)
      return engineFail(call->engine, REASON_UNSUPPORTED_TYPE);
    if (!mlirTypeIsAShaped(operandType(call->op, i)))
      continue;
    if (found && !shapesAreEqual(shape, &call->operands[i]->shape))
      return engineFail(call->engine, REASON_OUT_OF_RANGE);
    *shape = call->operands[i]->shape;
    found = true;
  }
  return true;
}

static bool compileOnElements(Call *call, Nest *nest, Scalar *scalars, NestResult *results) {
  Subscript subscripts[PRERUN_MAX_RANK];
  identitySubscripts(subscripts, nest->loops.rank);
  for (int i = 0; i < call->numOperands; ++i)
    if (!nestAdmit(nest, call->operands[i], subscripts, true))
      return false;
  for (int i = 0; i < call->numOperands; ++i)
    scalars[i] = definedScalar(nestLoad(nest, call->operands[i], subscripts));
  Scalar *elements = scalars + call->numOperands;
  Status status = compileScalarOp(call->evaluator, nest, call->op, scalars, elements);
  if (failed(status))
    return engineCheck(call->engine,
                       status.code == CODE_RETRY ? staysFor(REASON_UNSUPPORTED_OP) : status);
  for (int i = 0; i < call->numResults; ++i)
    results[i] = nestResultOverLoops(nest, useScalar(&nest->builder, elements[i]));
  return nestFinish(nest, results, call->numResults, call->results);
}

bool runElementwise(Call *call) {
  // A scalar condition picks a whole operand, whatever its shape or type.
  if (call->row->arithmetic == ARITHMETIC_SELECT && !mlirTypeIsAShaped(operandType(call->op, 0)))
    return setResult(call, valueRetain(call->operands[operandInteger(call, 0) ? 1 : 2]));
  Shape shape;
  if (!findCommonShape(call, &shape))
    return false;
  if (!shapeElements(&shape)) {
    for (int i = 0; i < call->numResults; ++i)
      call->results[i] = valueUninitialised(&shape, elementOf(resultType(call->op, i)).size);
    return true;
  }
  int joined = findConcatenation(call);
  if (joined >= 0)
    return runByPieces(call, joined, &shape, NULL, runElementwise);
  Scalar *scalars = allocate((size_t)call->numOperands + (size_t)call->numResults, sizeof(Scalar));
  NestResult *results = allocate((size_t)call->numResults, sizeof(NestResult));
  Nest nest;
  nestInit(&nest, call->engine, &shape);
  nest.mayDeferChecks = call->mayDeferChecks;
  bool succeeded = compileOnElements(call, &nest, scalars, results);
  nestDestroy(&nest);
  free(results);
  free(scalars);
  return succeeded;
}
