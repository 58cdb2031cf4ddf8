#include "passes/plan/rewrite/broadcast_source.h"

#include "capi/core/data_type.h"
#include "passes/ops/roles.h"
#include "passes/ops/weights.h"

#include <math.h>

/// Bounds on one search, which keep the passes linear in the ops.
enum { MOST_COPIES = 16, MOST_ARITHMETIC = 16 };

/// The constant's attribute if it holds a single number, however often. Otherwise null.
static MlirAttribute uniformAttribute(Rewriter *rewriter, MlirValue value) {
  ParameterSource source;
  if (!valueFindSource(value, rewriter->analyses.symbols, &source) ||
      mlirAttributeIsNull(source.attribute))
    return mlirAttributeGetNull();
  if (mlirAttributeIsADenseElements(source.attribute) &&
      mlirDenseElementsAttrIsSplat(source.attribute))
    return source.attribute;
  return mlirTypeIsAShaped(mlirValueGetType(value)) ? mlirAttributeGetNull() : source.attribute;
}

double uniformFloat(Rewriter *rewriter, MlirValue value) {
  MlirAttribute number = uniformAttribute(rewriter, value);
  if (!mlirAttributeIsNull(number) && mlirAttributeIsADenseElements(number))
    number = mlirDenseElementsAttrGetSplatValue(number);
  if (!mlirAttributeIsNull(number) && mlirAttributeIsAInteger(number) &&
      elementOf(mlirAttributeGetType(number)).kind == ELEMENT_INTEGER)
    return (double)mlirIntegerAttrGetValueSInt(number);
  return !mlirAttributeIsNull(number) && mlirAttributeIsAFloat(number)
             ? mlirFloatAttrGetValueDouble(number)
             : (double)NAN;
}

static bool search(Rewriter *rewriter, MlirValue value, BroadcastSource *broadcast, int *budget);

/// Without a budget, these are all of the value's axes.
static Axes varyingAxes(Rewriter *rewriter, MlirValue value, int *budget) {
  Axes all = axesOfType(mlirValueGetType(value)), varying = {0};
  MlirOperation op = definingOp(value);
  if (!budget || !all.count)
    return all;
  if (!mlirAttributeIsNull(uniformAttribute(rewriter, value)))
    return varying;
  if (!opHas(op, TRAIT_ELEMENTWISE) || !mlirOperationGetNumOperands(op) || --*budget < 0)
    return all;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    BroadcastSource operand;
    if (operandMustBeLiteral(op, i))
      continue;
    if (!search(rewriter, mlirOperationGetOperand(op, i), &operand, budget) ||
        operand.inValue.count > 1 ||
        (varying.count && operand.inValue.count && !axesAreEqual(&varying, &operand.inValue)))
      return all;
    varying = operand.inValue.count ? operand.inValue : varying;
  }
  return varying;
}

static bool canBeSource(Rewriter *rewriter, MlirValue value) {
  MlirType type = mlirValueGetType(value);
  if (mlirTypeIsAShaped(type) &&
      (!mlirTypeIsARankedTensor(type) || !typeHasStaticShape(type) || !typeElementCount(type) ||
       mlirShapedTypeGetRank(type) > PRERUN_MAX_RANK))
    return false;
  return isKnownConstant(rewriter, value);
}

/// Of equally small sources it takes the nearest, so that a transpose before a broadcast is folded.
/// But the narrowest search takes the farthest vector, which all that reshape it then share.
static bool search(Rewriter *rewriter, MlirValue value, BroadcastSource *broadcast, int *budget) {
  MlirOperation copies[MOST_COPIES];
  int64_t fewest = INT64_MAX;
  bool hasVector = false;
  for (int depth = 0; depth < MOST_COPIES && !mlirValueIsNull(value) && fewest > 1; ++depth) {
    if (canBeSource(rewriter, value)) {
      BroadcastSource found = {.source = value, .inSource = varyingAxes(rewriter, value, budget)};
      found.inValue = found.inSource;
      bool isBetter = axesElements(&found.inSource) < fewest ||
                      (budget && axesElements(&found.inSource) == fewest &&
                       found.inSource.count == 1 && hasVector);
      for (int i = depth - 1; isBetter && i >= 0; --i)
        isBetter = axesThroughCopy(&found.inValue, copies[i], TO_RESULT);
      if (isBetter) {
        *broadcast = found;
        fewest = axesElements(&found.inSource);
        hasVector = found.inSource.count == 1;
      }
    }
    copies[depth] = definingOp(value);
    value = copiedValue(copies[depth]);
  }
  return fewest < INT64_MAX;
}

bool findBroadcastSource(Rewriter *rewriter, MlirValue value, BroadcastSource *broadcast) {
  return search(rewriter, value, broadcast, NULL);
}

bool findNarrowestBroadcastSource(Rewriter *rewriter, MlirValue value, BroadcastSource *broadcast) {
  int budget = MOST_ARITHMETIC;
  return search(rewriter, value, broadcast, &budget);
}

MlirAffineMap mapOfSource(const BroadcastSource *broadcast, int numLoops,
                          const MlirAffineExpr *subscripts) {
  MlirType type = mlirValueGetType(broadcast->source);
  MlirContext context = mlirTypeGetContext(type);
  int rank = mlirTypeIsAShaped(type) ? (int)mlirShapedTypeGetRank(type) : 0;
  MlirAffineExpr all[PRERUN_MAX_RANK];
  for (int d = 0; d < rank; ++d) {
    int axis = axesFind(&broadcast->inSource, d);
    all[d] = axis < 0 ? mlirAffineConstantExprGet(context, 0) : subscripts[axis];
  }
  return mlirAffineMapGet(context, numLoops, 0, rank, all);
}
