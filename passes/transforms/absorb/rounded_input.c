#include "passes/transforms/absorb/rounded_input.h"

#include "passes/ops/roles.h"
#include "passes/transforms/absorb/casts.h"

#include <math.h>

typedef struct {
  Rewriter *rewriter;
  MlirType half;
  int stepsLeft;
} RoundingSearch;

/// Adding zero and multiplying by a power of two are exact.
static bool hasExactTerm(Rewriter *rewriter, MlirOperation op, bool multiplies) {
  for (intptr_t i = 0; i < 2; ++i) {
    double number = uniformScale(rewriter, mlirOperationGetOperand(op, i));
    if (number == 0 || (multiplies && fabs(frexp(number, &(int){0})) == 0.5))
      return true;
  }
  return false;
}

static bool rounds(Rewriter *rewriter, MlirOperation op) {
  Arithmetic kind = opRowOf(op)->arithmetic;
  if (kind >= ARITHMETIC_ADD && kind <= ARITHMETIC_DIVIDE)
    return !hasExactTerm(rewriter, op, kind >= ARITHMETIC_MULTIPLY);
  return kind == ARITHMETIC_POWER || opHas(op, TRAIT_INEXACT);
}

/// `isNarrowed` tells whether the value is cast to half precision on its way to the layer.
static bool search(RoundingSearch *state, MlirValue value, bool isNarrowed) {
  MlirType element = elementTypeOf(mlirValueGetType(value));
  bool isHalf = mlirTypeEqual(element, state->half);
  isNarrowed |= isHalf;
  if (--state->stepsLeft < 0)
    return false;
  if (inputBehind(value).ptr)
    return search(state, inputBehind(value), isNarrowed);
  MlirOperation op = definingOp(value);
  if (op.ptr && bridgeOpIsStructured(op)) {
    MlirOperation yield = mlirBlockGetTerminator(opBlock(op, 0));
    return search(state, mlirOperationGetOperand(yield, mlirOpResultGetResultNumber(value)),
                  isNarrowed);
  }
  if (!op.ptr || bridgeOpIsCall(op))
    return isNarrowed && !isHalf;
  if (rounds(state->rewriter, op))
    return isNarrowed;
  bool hasSource = false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    MlirValue operand = mlirOperationGetOperand(op, i);
    if (!mlirTypeIsAFloat(elementTypeOf(mlirValueGetType(operand))) || operandIsUnread(op, i) ||
        isKnownConstant(state->rewriter, inputBehind(operand).ptr ? inputBehind(operand) : operand))
      continue;
    if (!search(state, operand, isNarrowed))
      return false;
    hasSource = true;
  }
  return hasSource;
}

bool carriesRounding(Rewriter *rewriter, MlirValue value, MlirType half) {
  enum { MOST_STEPS = 128 };
  return search(&(RoundingSearch){rewriter, half, MOST_STEPS}, value, false);
}
