// The loops are of scf and not of linalg, so that they need no pass that hoisting does not already.

#include "passes/transforms/hoist/same_bits.h"

#include "passes/ops/emit.h"
#include "passes/ops/literal.h"
#include "passes/transforms/hoist/pre_run.h"

static MlirType bitType(MlirOperation anchor) {
  return mlirIntegerTypeGet(mlirOperationGetContext(anchor), 1);
}

static MlirValue insertBool(MlirOperation anchor, bool value) {
  return insertLiteral(anchor, mlirOperationGetLocation(anchor),
                       mlirBoolAttrGet(mlirOperationGetContext(anchor), value), bitType(anchor),
                       false);
}

static MlirValue insertSignless(MlirOperation anchor, MlirValue scalar) {
  MlirType type = mlirValueGetType(scalar);
  if (mlirTypeIsAIndex(type))
    return scalar;
  bool isFloat = mlirTypeIsAFloat(type);
  unsigned bits = isFloat ? mlirFloatTypeGetWidth(type) : mlirIntegerTypeGetWidth(type);
  return insertCast(anchor, isFloat ? "arith.bitcast" : "builtin.unrealized_conversion_cast",
                    mlirOperationGetLocation(anchor), scalar,
                    mlirIntegerTypeGet(mlirTypeGetContext(type), bits));
}

/// `access` is an stb_ds array of a place for the tensor, and then the indices.
static MlirValue insertSameElement(MlirOperation anchor, const MlirValue *pair, MlirValue *access) {
  enum { PREDICATE_EQUAL };
  MlirValue bits[2];
  for (int i = 0; i < 2; ++i) {
    MlirValue element = access[0] = pair[i];
    if (valueIsTensor(element))
      element = emitBefore(anchor, "tensor.extract", arrlen(access), access,
                           elementTypeOf(mlirValueGetType(element)), NULL);
    bits[i] = insertSignless(anchor, element);
  }
  MlirType wide = mlirIntegerTypeGet(mlirOperationGetContext(anchor), 64);
  MlirNamedAttribute equal = namedAttribute("predicate", mlirIntegerAttrGet(wide, PREDICATE_EQUAL));
  return emitBefore(anchor, "arith.cmpi", 2, bits, bitType(anchor), &equal);
}

/// Loops over the dimensions that `access` has no index for yet.
static MlirValue insertLoops(MlirOperation anchor, const MlirValue *pair, MlirValue **access) {
  MlirType type = mlirValueGetType(*pair), bit = bitType(anchor);
  intptr_t dimension = arrlen(*access) - 1;
  if (!valueIsTensor(*pair) || dimension == mlirShapedTypeGetRank(type))
    return insertSameElement(anchor, pair, *access);
  MlirValue operands[4] = {emitIndex(anchor, 0)};
  operands[1] = emitIndex(anchor, mlirShapedTypeGetDimSize(type, dimension));
  operands[2] = emitIndex(anchor, 1);
  operands[3] = insertBool(anchor, true);
  MlirLocation location = mlirOperationGetLocation(anchor);
  MlirRegion region = createBody("scf.yield", location);
  MlirBlock body = mlirRegionGetFirstBlock(region);
  MlirOperationState state = mlirOperationStateGet(ref("scf.for"), location);
  mlirOperationStateAddOperands(&state, COUNT_OF(operands), operands);
  mlirOperationStateAddResults(&state, 1, &bit);
  mlirOperationStateAddOwnedRegions(&state, 1, &region);
  MlirOperation loop = insertBefore(anchor, mlirOperationCreate(&state));

  MlirOperation yield = mlirBlockGetFirstOperation(body);
  arrput(*access, mlirBlockAddArgument(body, mlirValueGetType(*operands), location));
  MlirValue both[] = {mlirBlockAddArgument(body, bit, location), insertLoops(yield, pair, access)};
  MlirValue soFar = emitBefore(yield, "arith.andi", 2, both, bit, NULL);
  mlirOperationSetOperands(yield, 1, &soFar);
  return mlirOperationGetResult(loop, 0);
}

MlirValue insertSameBits(MlirOperation anchor, MlirValue a, MlirValue b) {
  if (mlirTypeIsAComplex(elementTypeOf(mlirValueGetType(a))))
    return insertBool(anchor, false);
  MlirValue *access = NULL;
  arrput(access, a);
  MlirValue same = insertLoops(anchor, (MlirValue[]){a, b}, &access);
  arrfree(access);
  return same;
}
