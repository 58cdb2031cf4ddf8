#include "passes/ops/trip_count.h"

#include "capi/bridge/control_flow.h"
#include "passes/ops/table.h"

#include <math.h>

bool readIntegerAttribute(MlirAttribute attribute, int64_t *number) {
  if (mlirAttributeIsADenseIntElements(attribute) && mlirDenseElementsAttrIsSplat(attribute))
    attribute = mlirDenseElementsAttrGetSplatValue(attribute);
  if (!mlirAttributeIsAInteger(attribute))
    return false;
  MlirType type = mlirAttributeGetType(attribute);
  if (mlirTypeIsAInteger(type) && mlirIntegerTypeGetWidth(type) > 64)
    return false;
  *number = mlirIntegerAttrGetValueSInt(attribute);
  return true;
}

static bool readBound(BridgeBound bound, double *number) {
  int64_t integer = 0;
  if (bound.value.ptr && opIsConstant(definingOp(bound.value)))
    bound.attribute = opConstantValue(definingOp(bound.value));
  bool isKnown = bound.attribute.ptr && readIntegerAttribute(bound.attribute, &integer);
  *number = (double)integer;
  return isKnown;
}

/// The bounds are the lower one, the upper one and the step.
static double countSteps(const BridgeBound bounds[3]) {
  double lower, upper, step;
  if (!readBound(bounds[0], &lower) || !readBound(bounds[1], &upper) ||
      !readBound(bounds[2], &step) || step <= 0)
    return -1;
  return fmax(ceil((upper - lower) / step), 0);
}

/// An operand of the op that ends a block, or null.
static MlirValue exitOperand(MlirBlock block, intptr_t operand) {
  MlirOperation last = blockLastOp(block);
  return last.ptr && operand < mlirOperationGetNumOperands(last)
             ? mlirOperationGetOperand(last, operand)
             : (MlirValue){NULL};
}

/// Null unless the value, which may be null, comes from an op with two operands.
static MlirOperation binaryOpOf(MlirValue value) {
  MlirOperation op = value.ptr ? definingOp(value) : (MlirOperation){NULL};
  return op.ptr && mlirOperationGetNumOperands(op) == 2 ? op : (MlirOperation){NULL};
}

/// For an op that tells whether one operand is less than the other: the position of the lesser.
/// Otherwise -1.
static int findLesserOperand(MlirOperation op) {
  enum { SIGNED_LESS = 2, UNSIGNED_LESS = 6 };
  if (opIs(op, "arith.cmpi")) {
    int64_t predicate = mlirIntegerAttrGetValueInt(opAttribute(op, "predicate"));
    return predicate == SIGNED_LESS || predicate == UNSIGNED_LESS ? 0 : -1;
  }
  if (!opIs(op, "stablehlo.compare") || !opAttribute(op, "comparison_direction").ptr)
    return opIs(op, "tosa.greater") ? 1 : -1;
  char *direction = attributeToText(opAttribute(op, "comparison_direction"));
  int lesser = strstr(direction, "LT") ? 0 : strstr(direction, "GT") ? 1 : -1;
  free(direction);
  return lesser;
}

static double countWhileTrips(MlirOperation loop) {
  MlirBlock test = opBlock(loop, 0), body = opBlock(loop, 1);
  MlirOperation comparison = binaryOpOf(exitOperand(test, 0));
  int lesser = findLesserOperand(comparison);
  if (lesser < 0 || !body.ptr)
    return -1;
  MlirValue counter = mlirOperationGetOperand(comparison, lesser);
  if (!mlirValueIsABlockArgument(counter) || !mlirBlockEqual(blockOfValue(counter), test))
    return -1;
  intptr_t position = mlirBlockArgumentGetArgNumber(counter);
  bool passesValues = opFlow(loop)->exitTo != 0;
  if (position >= mlirOperationGetNumOperands(loop) || position >= mlirBlockGetNumArguments(body) ||
      (passesValues && exitOperand(test, position + 1).ptr != counter.ptr))
    return -1;
  MlirOperation sum = binaryOpOf(exitOperand(body, position));
  if (!opIs(sum, "arith.addi") && !opIs(sum, "stablehlo.add") && !opIs(sum, "tosa.add"))
    return -1;
  for (int i = 0; i < 2; ++i)
    if (mlirValueEqual(mlirOperationGetOperand(sum, i), mlirBlockGetArgument(body, position)))
      return countSteps((BridgeBound[]){{.value = mlirOperationGetOperand(loop, position)},
                                        {.value = mlirOperationGetOperand(comparison, !lesser)},
                                        {.value = mlirOperationGetOperand(sum, !i)}});
  return -1;
}

double tripCountOf(MlirOperation loop) {
  MlirBlock block = opBlock(loop, 0);
  if (mlirBlockIsNull(block))
    return -1;
  if (mlirOperationGetNumRegions(loop) == 2 && opFlow(loop))
    return countWhileTrips(loop);
  // The counters come first among the arguments.
  double trips = -1;
  BridgeBound bounds[3];
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(block) &&
                       bridgeCounterGetBounds(mlirBlockGetArgument(block, i), bounds);
       ++i) {
    double steps = countSteps(bounds);
    if (steps < 0)
      return -1;
    trips = i ? fmin(trips * steps, 0x1p100) : steps;
  }
  return trips;
}
