#include "passes/ops/tosa/shapes.h"

#include "passes/ops/emit.h"
#include "passes/ops/shapes/probe.h"
#include "passes/ops/tosa/extents.h"

void inferTosaMul(Site *site) {
  acceptOperands(site);
  inferBroadcast(site, 2);
}

/// Upstream asks even an unranked input for its extents.
void inferTosaPool(Site *site) {
  if (mlirTypeIsAUnrankedTensor(site->operands[0].type))
    acceptOperands(site);
  else
    inferByInterface(site);
}

/// Upstream infers nothing for an extent that the slice leaves empty.
void inferTosaSlice(Site *site) {
  inferByInterface(site);
  Integers start, size;
  PartialShape source = operandShape(site, 0);
  if (site->decision->problem || !factIntegers(&site->operands[1], &start) ||
      !factIntegers(&site->operands[2], &size) || start.count != source.rank ||
      size.count != source.rank)
    return;
  PartialShape shape = shapeOfRank(source.rank);
  for (int d = 0; d < source.rank; ++d)
    if (size.items[d] == 0 ||
        (size.items[d] == -1 && start.items[d] >= 0 && start.items[d] == source.extents[d]))
      shape.extents[d] = 0;
  refineResult(site, 0, &shape);
}

void inferTosaPad(Site *site) {
  inferByInterface(site);
  MlirType result = site->results[0].type, element = elementTypeOf(result);
  bool canSplat = mlirTypeIsAFloat(element) ||
                  (mlirTypeIsAInteger(element) && mlirIntegerTypeIsSignless(element));
  bool isKnown = mlirTypeIsARankedTensor(result) && !mlirAttributeIsNull(site->operands[1].value) &&
                 mlirTypeIsARankedTensor(site->operands[2].type);
  if (typeIsEmpty(site->operands[0].type) && canSplat && isKnown && probeVerifies(site))
    site->decision->action = ACTION_REPLACE;
}

void inferTosaDim(Site *site) {
  inferExtent(site, mlirIntegerAttrGetValueInt(opAttribute(site->op, "axis")));
  site->results[0].isFromShape = true;
}

void inferTosaConcat(Site *site) {
  inferAllJoined(site);
  site->results[0].isFromShape = true;
}

void inferTosaSliceShape(Site *site) {
  Integers start, size;
  if (factIntegers(&site->operands[1], &start) && factIntegers(&site->operands[2], &size))
    setSlice(site, start.items[0], size.items[0], 1);
  site->results[0].isFromShape = true;
}

void inferTosaElementwise(Site *site) {
  Integers a, b;
  if (!factIntegers(&site->operands[0], &a) ||
      !factIntegers(&site->operands[site->numOperands - 1], &b) || a.count != b.count)
    return;
  for (int i = 0; i < a.count; ++i)
    if (a.items[i] == NO_INTEGER || b.items[i] == NO_INTEGER ||
        !applyTosaShapeOp(site->op, a.items[i], b.items[i], &a.items[i]))
      a.items[i] = NO_INTEGER;
  setIntegers(site, &a);
  site->results[0].isFromShape = true;
}

MlirValue emitTosaPadExtent(MlirOperation op, const MlirValue *operands, int dimension) {
  MlirAttribute value = bridgeOpGetConstantValue(definingOp(operands[1]));
  Fact fact = factOfConstant(mlirValueGetType(operands[1]), value);
  Integers padding;
  factIntegers(&fact, &padding);
  MlirValue extent = emitExtent(op, operands[0], dimension);
  for (int side = 0; side < 2; ++side)
    extent = emitSum(op, extent, emitIndex(op, padding.items[2 * dimension + side]));
  return extent;
}
