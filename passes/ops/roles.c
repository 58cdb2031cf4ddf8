#include "passes/ops/roles.h"

#include "capi/bridge/queries.h"
#include "capi/core/data_type.h"
#include "capi/core/op_descriptor.h"
#include "capi/core/op_fold.h"
#include "mlir-c/AffineExpr.h"
#include "mlir-c/Dialect/Linalg.h"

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

static bool readsStaticExtent(MlirOperation dim, intptr_t operand) {
  MlirType type = operandType(dim, operand);
  if (!mlirTypeIsARankedTensor(type))
    return false;
  MlirAttribute value = knownValueOf(mlirOperationGetOperand(dim, 1)).value;
  if (mlirAttributeIsNull(value) || !mlirAttributeIsAInteger(value))
    return typeHasStaticShape(type);
  int64_t d = mlirIntegerAttrGetValueInt(value);
  return d >= 0 && d < mlirShapedTypeGetRank(type) && !mlirShapedTypeIsDynamicDim(type, d);
}

static bool hasRank(MlirOperation op, intptr_t operand) {
  return mlirTypeIsARankedTensor(operandType(op, operand));
}

static bool isStaticTensor(MlirOperation op, intptr_t operand) {
  return hasRank(op, operand) && typeHasStaticShape(operandType(op, operand));
}

static bool isUnreadByBody(MlirOperation op, intptr_t operand) {
  MlirBlock body = opBlock(op, 0);
  bool isOutput = operand >= mlirOperationGetNumOperands(op) - mlirOperationGetNumResults(op);
  return (operand >= mlirBlockGetNumArguments(body) ||
          !valueIsUsed(mlirBlockGetArgument(body, operand))) &&
         isStaticTensor(op, operand) && (!isOutput || structuredOpOverwritesAll(op, operand));
}

static bool isDestination(MlirOperation op, intptr_t operand) {
  return operand == 1 && isStaticTensor(op, operand);
}

static bool isUnreadByKernel(MlirOperation op, intptr_t operand) {
  return isStaticTensor(op, operand) &&
         descriptorReadsOnlyShape(prerunOpDescriptorLookup(opName(op)), op, operand);
}

UnreadTest *unreadTestFor(MlirOperation op) {
  static const struct {
    const char *name;
    UnreadTest *test;
  } ops[] = {
      {"tensor.rank", hasRank},         {"tensor.dim", readsStaticExtent},
      {"tosa.dim", isStaticTensor},     {"linalg.pack", isDestination},
      {"linalg.unpack", isDestination}, {"linalg.softmax", isDestination},
  };
  for (size_t i = 0; i < COUNT_OF(ops); ++i)
    if (opIs(op, ops[i].name))
      return ops[i].test;
  if (bridgeOpIsStructured(op))
    return isUnreadByBody;
  return prerunOpDescriptorLookup(opName(op)) ? isUnreadByKernel : NULL;
}

bool operandMustBeLiteral(MlirOperation op, intptr_t operand) {
  static const struct {
    const char *name;
    intptr_t firstLiteral;
  } ops[] = {
      {"tosa.avg_pool2d", 1}, {"tosa.conv2d", 3},  {"tosa.conv3d", 3}, {"tosa.depthwise_conv2d", 3},
      {"tosa.matmul", 2},     {"tosa.mul", 2},     {"tosa.negate", 1}, {"tosa.transpose_conv2d", 3},
      {"tosa.pad", 1},        {"tosa.rescale", 1},
  };
  for (size_t i = 0; operand > 0 && isTosaOp(op) && i < COUNT_OF(ops); ++i)
    if (opIs(op, ops[i].name))
      return operand >= ops[i].firstLiteral;
  return false;
}

bool valueMustBeLiteral(MlirValue value) {
  FOR_EACH_USE (use, value) {
    if (operandMustBeLiteral(mlirOpOperandGetOwner(use), mlirOpOperandGetOperandNumber(use)))
      return true;
  }
  return false;
}

static Role roleOfStructured(MlirOperation op) {
  MlirBlock body = opBlock(op, 0);
  MlirOperation yield = mlirBlockGetTerminator(body);
  if (opIs(op, "linalg.fill"))
    return ROLE_FILL;
  if (mlirOperationGetNumResults(op) != 1 ||
      !mlirOperationEqual(mlirBlockGetFirstOperation(body), yield))
    return ROLE_COMPUTE;
  MlirValue element = mlirOperationGetOperand(yield, 0);
  if (!mlirValueIsABlockArgument(element) ||
      !mlirBlockEqual(mlirBlockArgumentGetOwner(element), body) ||
      !mlirTypeIsAShaped(operandType(op, mlirBlockArgumentGetArgNumber(element))))
    return ROLE_FILL;
  return mlirBlockArgumentGetArgNumber(element) == 0 ? ROLE_COPY : ROLE_COMPUTE;
}

Role roleOf(MlirOperation op) {
  static const struct {
    const char *name;
    Role role;
  } ops[] = {
      {"tensor.splat", ROLE_FILL},          {"tensor.extract_slice", ROLE_SLICE},
      {"tosa.slice", ROLE_SLICE},           {"tensor.expand_shape", ROLE_COPY},
      {"tensor.collapse_shape", ROLE_COPY}, {"tensor.reshape", ROLE_COPY},
      {"tosa.reshape", ROLE_COPY},          {"tosa.transpose", ROLE_COPY},
      {"tosa.identity", ROLE_COPY},         {"tosa.tile", ROLE_COPY},
      {"tosa.reverse", ROLE_COPY},
  };
  if (bridgeOpIsStructured(op))
    return roleOfStructured(op);
  if (opIs(op, "tensor.cast") || opIs(op, "quant.scast")) {
    MlirType type = resultType(op, 0);
    bool isQuantised = !mlirTypeEqual(storedTypeOf(type), elementTypeOf(type));
    return isQuantised || (opIs(op, "tensor.cast") && !typeHasStaticShape(type)) ? ROLE_RETYPE
                                                                                 : ROLE_COPY;
  }
  MlirStringRef name = opName(op);
  for (size_t i = 0; i < COUNT_OF(ops); ++i)
    if (refEquals(name, ops[i].name))
      return ops[i].role;
  return ROLE_COMPUTE;
}

bool opIsView(MlirOperation op) {
  if (bridgeOpIsStructured(op))
    return false;
  Role role = roleOf(op);
  return role == ROLE_COPY ? !isTosaOp(op) || opIs(op, "tosa.reshape") || opIs(op, "tosa.identity")
                           : role == ROLE_SLICE || role == ROLE_RETYPE;
}

bool opIsReinterpretation(MlirOperation op) {
  return opIs(op, "tensor.bitcast") || opIs(op, "builtin.unrealized_conversion_cast");
}

bool tosaOpMayWrite(MlirOperation op, intptr_t operand) {
  return (operand == 0 && opIs(op, "tosa.scatter")) || !bridgeOpHasNoOwnEffect(op);
}
