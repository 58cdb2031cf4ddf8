#include "passes/transforms/lower_ts/lower_ts.h"

#include "capi/bridge/queries.h"
#include "capi/core/op_fold.h"
#include "passes/transforms/lower_ts/runtime.h"

#include "mlir-c/Dialect/Arith.h"
#include "mlir-c/Dialect/ControlFlow.h"
#include "mlir-c/Dialect/Func.h"
#include "mlir-c/Dialect/LLVM.h"
#include "mlir-c/Dialect/SCF.h"
#include "mlir-c/Dialect/Tensor.h"
#include "mlir-c/Dialect/Vector.h"

static MlirValue emitConstant(MlirOperation op, MlirAttribute value) {
  MlirNamedAttribute attribute = namedAttribute("value", value);
  return emitBefore(op, "arith.constant", 0, NULL, mlirAttributeGetType(value), &attribute);
}

static MlirValue emitShape(MlirOperation op, const PartialShape *shape) {
  return emitConstant(op, shapeVector(shape, mlirOperationGetContext(op)));
}

static MlirValue emitShapeOfTensor(Runtime *runtime, MlirOperation op, MlirValue tensor) {
  PartialShape shape = tensorShape(mlirValueGetType(tensor));
  if (shape.rank == UNKNOWN)
    return runtimeShapeOfUnranked(runtime, op, tensor);
  MlirContext context = mlirOperationGetContext(op);
  MlirType index = mlirIndexTypeGet(context), i64 = mlirIntegerTypeGet(context, 64);
  MlirValue vector = emitShape(op, &shape);
  for (int d = 0; d < shape.rank; ++d) {
    if (shape.extents[d] != UNKNOWN)
      continue;
    MlirValue query[] = {tensor, emitConstant(op, mlirIntegerAttrGet(index, d))};
    MlirValue size = emitBefore(op, "tensor.dim", 2, query, index, NULL);
    MlirValue update[] = {emitBefore(op, "arith.index_cast", 1, &size, i64, NULL), vector};
    int64_t lane = shape.rank - 1 - d;
    MlirNamedAttribute position =
        namedAttribute("static_position", mlirDenseI64ArrayGet(context, 1, &lane));
    vector = emitBefore(op, "vector.insert", 2, update, mlirValueGetType(vector), &position);
  }
  return vector;
}

static MlirValue lowerInput(Runtime *runtime, MlirOperation op,
                            const PrerunOpDescriptor *descriptor, intptr_t input) {
  intptr_t operand = descriptorOperandOfInput(descriptor, op, input);
  if (operand >= 0) {
    MlirValue value = mlirOperationGetOperand(op, operand);
    return mlirTypeIsATensor(mlirValueGetType(value)) ? emitShapeOfTensor(runtime, op, value)
                                                      : value;
  }
  MlirAttribute attribute = descriptorInputAttribute(&descriptor->inputs[input], op);
  PartialShape shape = shapeOfAttribute(attribute);
  return attributeIsShape(attribute) ? emitShape(op, &shape) : emitConstant(op, attribute);
}

/// A view's check, of its second input against its first, has been made. Its result type may claim
/// more, and a cast would take that on trust.
static MlirValue lowerView(Runtime *runtime, MlirOperation op, const PrerunOpDescriptor *descriptor,
                           MlirValue *inputs) {
  MlirValue tensor = mlirOperationGetOperand(op, 0);
  MlirType type = resultType(op, 0);
  PartialShape known = tensorShape(mlirValueGetType(tensor)), claimed = tensorShape(type);
  PartialShape asserted = shapeOfAttribute(descriptorInputAttribute(&descriptor->inputs[1], op));
  bool isFeasible = shapeMerge(&known, &asserted);
  PartialShape both = known;
  if (isFeasible && !(shapeMerge(&both, &claimed) && shapesEqual(&both, &known))) {
    inputs[1] = emitShape(op, &claimed);
    runtimeCallOp(runtime, op, descriptor, inputs);
  }
  return mlirTypeEqual(mlirValueGetType(tensor), type)
             ? tensor
             : emitBefore(op, "tensor.cast", 1, &tensor, type, NULL);
}

static MlirValue lowerOp(Runtime *runtime, MlirOperation op, const PrerunOpDescriptor *descriptor) {
  if (descriptor->isConstant) {
    PartialShape shape = shapeOfAttribute(bridgeOpGetConstantValue(op));
    return emitShape(op, &shape);
  }
  MlirValue *inputs = allocate((size_t)descriptor->numInputs + 1, sizeof *inputs);
  for (intptr_t i = 0; i < descriptor->numInputs; ++i)
    inputs[i] = lowerInput(runtime, op, descriptor, i);
  MlirValue result =
      tsRunTimeBody(descriptor) ? runtimeCallOp(runtime, op, descriptor, inputs) : inputs[0];
  if (descriptor->numOutputs && descriptor->outputs[0].viewOf)
    result = lowerView(runtime, op, descriptor, inputs);
  free(inputs);
  return result;
}

static MlirOperation nearestSymbolTable(MlirOperation op) {
  do
    op = mlirOperationGetParentOperation(op);
  while (!bridgeOpIsSymbolTable(op));
  return op;
}

MlirLogicalResult runLowerTs(const BridgePass *pass, MlirOperation module,
                             const char *const *values) {
  (void)pass, (void)values;
  struct {
    const void *key;
    Runtime *value;
  } *runtimes = NULL;
  MlirOperation *ops = collectOps(module, NULL);
  for (size_t i = 0; i < arrlenu(ops); ++i) {
    const PrerunOpDescriptor *descriptor = tsDescriptorOf(ops[i]);
    if (!descriptor)
      continue;
    MlirOperation symbolTable = nearestSymbolTable(ops[i]);
    const void *key = symbolTable.ptr;
    if (hmgeti(runtimes, key) < 0) {
      Runtime *runtime = runtimeCreate(symbolTable);
      hmput(runtimes, key, runtime);
    }
    MlirValue result = lowerOp(hmget(runtimes, key), ops[i], descriptor);
    if (descriptor->numOutputs)
      mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(ops[i], 0), result);
    mlirOperationDestroy(ops[i]);
  }
  arrfree(ops);

  Status status = STATUS_OK;
  for (ptrdiff_t i = 0; i < hmlen(runtimes); ++i)
    status = firstFailure(status, runtimeFinish(runtimes[i].value));
  hmfree(runtimes);
  MlirContext context = mlirOperationGetContext(module);
  MlirType types[] = {prerunTsShapeTypeGet(context), prerunTsPartialShapeTypeGet(context)};
  bridgeOpReplaceTypes(module, types, COUNT_OF(types), shapeVectorType(context));
  return logicalResult(status);
}

void addLowerTsDialects(MlirDialectRegistry registry) {
  const MlirDialectHandle dialects[] = {
      mlirGetDialectHandle__ts__(),     mlirGetDialectHandle__arith__(),
      mlirGetDialectHandle__cf__(),     mlirGetDialectHandle__func__(),
      mlirGetDialectHandle__llvm__(),   mlirGetDialectHandle__scf__(),
      mlirGetDialectHandle__tensor__(), mlirGetDialectHandle__vector__()};
  for (size_t i = 0; i < COUNT_OF(dialects); ++i)
    mlirDialectHandleInsertDialect(dialects[i], registry);
}
