#include "passes/ops/roles.h"

#include "capi/core/data_type.h"
#include "capi/core/functions.h"
#include "mlir-c/AffineExpr.h"
#include "mlir-c/Dialect/Linalg.h"
#include "passes/ops/interpreter/scratch.h"
#include "passes/ops/literal.h"
#include "passes/ops/model_dialect.h"

bool structuredOpOverwritesAll(MlirOperation op, intptr_t output) {
  MlirAffineMap map = mlirAffineMapAttrGetValue(
      mlirArrayAttrGetElement(mlirLinalgGetIndexingMapsAttribute(op), output));
  if (mlirAffineMapIsPermutation(map))
    return true;
  // A loop that runs no times writes nothing.
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
    if (!typeHasStaticShape(operandType(op, i)) || !typeElementCount(operandType(op, i)))
      return false;
  for (intptr_t d = 0; d < mlirAffineMapGetNumResults(map); ++d) {
    MlirAffineExpr subscript = mlirAffineMapGetResult(map, d);
    bool isOwnLoop = mlirAffineExprIsADim(subscript);
    for (intptr_t earlier = 0; earlier < d; ++earlier)
      isOwnLoop &= !mlirAffineExprEqual(subscript, mlirAffineMapGetResult(map, earlier));
    if (!isOwnLoop && mlirShapedTypeGetDimSize(operandType(op, output), d) != 1)
      return false;
  }
  return true;
}

bool isUnreadByBody(MlirOperation op, intptr_t operand) {
  MlirBlock body = opBlock(op, 0);
  bool isOutput = operand >= mlirOperationGetNumOperands(op) - mlirOperationGetNumResults(op);
  return (operand >= mlirBlockGetNumArguments(body) ||
          !valueIsUsed(mlirBlockGetArgument(body, operand))) &&
         operandHasStaticShape(op, operand) &&
         (!isOutput || structuredOpOverwritesAll(op, operand));
}

bool valueMustBeLiteral(MlirValue value) {
  FOR_EACH_USE (use, value) {
    if (operandMustBeLiteral(mlirOpOperandGetOwner(use), mlirOpOperandGetOperandNumber(use)))
      return true;
  }
  return false;
}

/// The operand that a structured op only yields, or a scalar from outside its body. Null if the op
/// computes.
static MlirValue yieldedOperand(MlirOperation op) {
  MlirBlock body = opBlock(op, 0);
  MlirOperation yield = mlirBlockGetTerminator(body);
  if (mlirOperationGetNumResults(op) != 1 ||
      !mlirOperationEqual(mlirBlockGetFirstOperation(body), yield))
    return (MlirValue){NULL};
  MlirValue element = mlirOperationGetOperand(yield, 0);
  return mlirValueIsABlockArgument(element) && mlirBlockEqual(blockOfValue(element), body)
             ? mlirOperationGetOperand(op, mlirBlockArgumentGetArgNumber(element))
             : element;
}

CopyKind copyKindOf(MlirOperation op) {
  CopyKind kind = opRowOf(op)->copy;
  if (kind == COPY_CONVERT &&
      !mlirTypeEqual(elementTypeOf(operandType(op, 0)), elementTypeOf(resultType(op, 0))))
    return COPY_NONE;
  if (kind || mlirOperationIsNull(op) || !mlirOperationGetNumRegions(op) ||
      !bridgeOpIsStructured(op))
    return kind;
  MlirValue source = yieldedOperand(op);
  if (mlirValueIsNull(source))
    return COPY_NONE;
  if (!mlirTypeIsAShaped(mlirValueGetType(source)))
    return COPY_FILL;
  return mlirValueEqual(source, mlirOperationGetOperand(op, 0)) ? COPY_BY_MAPS : COPY_NONE;
}

/// The tensor from which a structured op without inputs picks each element of its result, if that
/// is of the same type. Otherwise null.
static MlirValue rearrangedTensor(MlirOperation op) {
  if (!bridgeOpIsStructured(op) || mlirOperationGetNumOperands(op) != 1)
    return (MlirValue){NULL};
  MlirOperation read =
      definingOp(mlirOperationGetOperand(mlirBlockGetTerminator(opBlock(op, 0)), 0));
  bool picks =
      opHas(read, TRAIT_GIVES_ELEMENT) && mlirTypeEqual(operandType(read, 0), resultType(op, 0));
  return picks ? mlirOperationGetOperand(read, 0) : (MlirValue){NULL};
}

CopyKind copyKindOfFunction(MlirOperation function) {
  MlirOperation exit = mlirBlockGetTerminator(opBlock(function, 0));
  if (mlirOperationGetNumOperands(exit) != 1)
    return COPY_NONE;
  // Walks back from the result. Views of views are a view, and any other copy makes a new tensor.
  CopyKind whole = COPY_RESHAPE;
  MlirValue value = mlirOperationGetOperand(exit, 0);
  while (mlirValueIsAOpResult(value)) {
    MlirOperation op = definingOp(value);
    // A lowering works on signless integers, and casts to and from them.
    if (opHas(op, TRAIT_REINTERPRETS) && mlirOperationGetNumOperands(op) == 1 &&
        mlirTypeEqual(signlessType(operandType(op, 0)), signlessType(resultType(op, 0)))) {
      value = mlirOperationGetOperand(op, 0);
      continue;
    }
    CopyKind kind = copyKindOf(op);
    value = kind ? mlirOperationGetOperand(op, 0) : rearrangedTensor(op);
    if (kind == COPY_FILL || mlirValueIsNull(value))
      return kind;
    if (whole != COPY_OTHER && (!opIsView(op) || kind == COPY_SLICE))
      whole = opIsView(op) ? COPY_SLICE : COPY_OTHER;
  }
  return mlirBlockArgumentGetArgNumber(value) ? COPY_NONE : whole;
}

bool useIsLookup(MlirOpOperand use) {
  MlirOperation user = mlirOpOperandGetOwner(use);
  return !mlirOpOperandGetOperandNumber(use) &&
         (opHas(user, TRAIT_GIVES_ELEMENT) || opIs(user, "torch.aten.embedding"));
}

MlirOperation calleeByRow(MlirOperation op, BridgeSymbolCache *symbols) {
  const char *attribute = opRowOf(op)->callee;
  if (!attribute)
    return calleeOf(op, symbols);
  MlirOperation callee = bridgeSymbolCacheLookup(symbols, op, opAttribute(op, attribute));
  if (!opIs(callee, "func.func") || mlirOperationGetNumRegions(op))
    return (MlirOperation){NULL};
  // Nothing has verified an unregistered op.
  MlirType type = functionSignature(callee);
  bool fits = mlirFunctionTypeGetNumInputs(type) == mlirOperationGetNumOperands(op) &&
              mlirFunctionTypeGetNumResults(type) == mlirOperationGetNumResults(op);
  for (intptr_t i = 0; fits && i < mlirOperationGetNumOperands(op); ++i)
    fits = mlirTypeEqual(mlirFunctionTypeGetInput(type, i), operandType(op, i));
  return fits ? callee : (MlirOperation){NULL};
}

static bool hasDimensions(MlirType type) {
  return mlirTypeIsARankedTensor(type) && mlirShapedTypeGetRank(type);
}

MlirOperation opaqueCalleeOf(MlirOperation op, BridgeSymbolCache *symbols) {
  MlirOperation callee = {NULL};
  if (mlirOperationGetNumRegions(op) == 1 && reasonNeverToFold(op) == REASON_SHARDED)
    callee = op;
  else if (!opRowOf(op)->rule.run)
    callee = bridgeSymbolCacheLookup(symbols, op, opAttribute(op, "callee"));
  if (!callee.ptr || !mlirOperationGetNumRegions(callee) || !functionHasBody(callee) ||
      functionNumArguments(callee) != mlirOperationGetNumOperands(op))
    return (MlirOperation){NULL};
  // The body of a sharded reduction takes elements instead.
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
    if (hasDimensions(operandType(op, i)) &&
        !hasDimensions(mlirValueGetType(mlirBlockGetArgument(opBlock(callee, 0), i))))
      return (MlirOperation){NULL};
  return callee;
}

bool opHidesConstant(MlirOperation op) {
  if (opIsInlined(op) || opHas(op, TRAIT_BRIDGES))
    return true;
  if (copyKindOf(op) != COPY_RETYPE || opHas(op, TRAIT_FRONT_END))
    return false;
  MlirType type = resultType(op, 0);
  bool keepsElements = mlirTypeEqual(elementTypeOf(operandType(op, 0)), elementTypeOf(type));
  return !mlirTypeEqual(storedTypeOf(type), elementTypeOf(type)) ||
         (keepsElements && !typeHasStaticShape(type));
}
