#include "passes/ops/lookups.h"

#include "capi/core/data_type.h"
#include "capi/core/functions.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"

/// The shorter of two extents, of which one that is not positive is not known.
static int64_t shorter(int64_t a, int64_t b) { return b > 0 && (a <= 0 || b < a) ? b : a; }

static int64_t arrayElementOr(MlirAttribute array, intptr_t index, int64_t otherwise) {
  return array.ptr && mlirAttributeIsADenseI64Array(array) &&
                 index < mlirDenseArrayGetNumElements(array)
             ? mlirDenseI64ArrayGetElement(array, index)
             : otherwise;
}

/// Whether the op's operand gives indices along this dimension of its first.
static bool indexes(MlirOperation op, intptr_t operand, intptr_t dimension, int64_t extent) {
  if (opHas(op, TRAIT_GIVES_ELEMENT))
    return dimension == operand - 1;
  if (operand != 1)
    return false;
  if (opIs(op, "stablehlo.gather"))
    return extent > 1 && arrayElementOr(opAttribute(op, "slice_sizes"), dimension, 0) == 1;
  if (opIs(op, "tensor.gather"))
    return dimension == opArrayElement(op, "gather_dims", 0);
  return opIs(op, "tosa.gather") ? dimension == 1 : opIs(op, "torch.aten.embedding") && !dimension;
}

static int64_t extentIndexedBy(MlirOperation op, intptr_t operand) {
  const int64_t *extents;
  intptr_t rank = bridgeTypeGetShape(builtinTypeOf(operandType(op, 0)), &extents);
  int64_t shortest = 0;
  for (intptr_t d = 0; d < rank; ++d)
    if (indexes(op, operand, d, extents[d]))
      shortest = shorter(shortest, extents[d]);
  return shortest;
}

/// An stb_ds set, which grows while it is walked.
typedef struct {
  MlirValue key;
} ReachedValue;

/// A truth value ends the search: a mask is no index, though it may choose one.
static void reach(ReachedValue **reached, MlirValue value) {
  Element element = elementOf(builtinTypeOf(mlirValueGetType(value)));
  if (element.kind == ELEMENT_INTEGER && element.bits > 1)
    hmputs(*reached, (ReachedValue){value});
}

static void followUse(ReachedValue **reached, MlirOperation user, intptr_t operand,
                      BridgeSymbolCache *symbols) {
  MlirOperation callee = calleeByRow(user, symbols);
  bool isStructured = bridgeOpIsStructured(user);
  MlirBlock body = isStructured ? opBlock(user, 0)
                   : callee.ptr ? opBlock(callee, 0)
                                : (MlirBlock){NULL};
  if (body.ptr && operand < mlirBlockGetNumArguments(body))
    reach(reached, mlirBlockGetArgument(body, operand));
  if (isStructured || opHas(user, TRAIT_GIVES_EXTENT))
    return;
  MlirOperation giver = opIsBodyYield(user) ? mlirOperationGetParentOperation(user) : user;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(giver); ++i)
    reach(reached, mlirOperationGetResult(giver, i));
}

int64_t shortestTableIndexedBy(MlirValue value, BridgeSymbolCache *symbols) {
  ReachedValue *reached = NULL;
  reach(&reached, value);
  int64_t shortest = 0;
  for (ptrdiff_t i = 0; i < hmlen(reached); ++i)
    FOR_EACH_USE (use, reached[i].key) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      intptr_t operand = mlirOpOperandGetOperandNumber(use);
      int64_t extent = extentIndexedBy(user, operand);
      shortest = shorter(shortest, extent);
      if (!extent)
        followUse(&reached, user, operand, symbols);
    }
  hmfree(reached);
  return shortest;
}
