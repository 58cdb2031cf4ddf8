#include "capi/core/op_fold.h"

#include "capi/core/attribute_data.h"
#include "capi/core/data_type.h"
#include "capi/core/tensor.h"

KnownValue knownValueOf(MlirValue value) {
  MlirOperation source = definingOp(value);
  bool isConstant = !mlirOperationIsNull(source) && bridgeOpIsConstantLike(source);
  return (KnownValue){mlirValueGetType(value),
                      isConstant ? bridgeOpGetConstantValue(source) : mlirAttributeGetNull()};
}

static bool holdsElements(MlirType type) {
  return mlirTypeIsAShaped(type) || elementOf(type).kind != ELEMENT_NONE;
}

/// Larger tensors are for the evaluator: an attribute is never freed.
#define MAX_FOLDED_ELEMENTS 65536

static bool isSmall(MlirType type) {
  return typeHasStaticShape(type) && typeElementCount(type) <= MAX_FOLDED_ELEMENTS;
}

/// One call's arguments, with the memory that they point to.
typedef struct {
  PrerunArgument *operands;
  PrerunArgument *outputs;
  Buffer **owners;
  /// Whether the kernel needs the elements of an operand that could not be read.
  bool lacksData;
} FolderCall;

static FolderCall beginCall(const PrerunOpDescriptor *descriptor, MlirOperation op,
                            const KnownValue *operands, const KnownValue *results) {
  intptr_t numOperands = mlirOperationGetNumOperands(op);
  intptr_t numResults = mlirOperationGetNumResults(op);
  FolderCall call = {.operands =
                         allocate((size_t)(numOperands + numResults), sizeof(PrerunArgument))};
  call.outputs = call.operands + numOperands;
  for (intptr_t i = 0; i < numResults; ++i)
    call.outputs[i].type = results[i].type;
  for (intptr_t i = 0; i < numOperands; ++i) {
    PrerunArgument *argument = &call.operands[i];
    argument->type = operands[i].type;
    if (!holdsElements(argument->type)) {
      argument->attribute = operands[i].value;
      continue;
    }
    tensorOfType(argument->type, &argument->tensor);
    if (descriptorReadsOnlyShape(descriptor, op, i))
      continue;
    if (isSmall(argument->type))
      arrput(call.owners, attributeReadRowMajor(operands[i].value, &argument->tensor));
    call.lacksData |= !argument->tensor.data;
  }
  return call;
}

static void endCall(FolderCall *call) {
  for (size_t i = 0; i < arrlenu(call->owners); ++i)
    bufferRelease(call->owners[i]);
  arrfree(call->owners);
  free(call->operands);
}

Status descriptorInferTypes(const PrerunOpDescriptor *descriptor, MlirOperation op,
                            const KnownValue *operands, KnownValue *results) {
  const PrerunOpRunTimeInfo *runTime = &descriptor->runTime;
  if (!runTime->shapeFunction)
    return staysFor(REASON_NO_VALUE);
  FolderCall call = beginCall(descriptor, op, operands, results);
  Status status = descriptorCall(descriptor, runTime->shapeFunction, runTime->shapeParameters, op,
                                 call.operands, call.outputs);
  for (intptr_t i = 0; isOk(status) && i < mlirOperationGetNumResults(op); ++i)
    results[i].type = call.outputs[i].type;
  endCall(&call);
  return status;
}

/// Whether each operand, `except` aside, is known as far as the kernel reads it.
static bool operandsAreKnown(const PrerunOpDescriptor *descriptor, MlirOperation op,
                             const KnownValue *operands, intptr_t except) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    bool isKnown = descriptorReadsOnlyShape(descriptor, op, i)
                       ? typeHasStaticShape(operands[i].type)
                       : !mlirAttributeIsNull(operands[i].value);
    if (!isKnown && i != except)
      return false;
  }
  return true;
}

static bool allocateOutputs(FolderCall *call, intptr_t count) {
  for (PrerunArgument *output = call->outputs; output != call->outputs + count; ++output) {
    if (!holdsElements(output->type))
      continue;
    MlirType element = elementTypeOf(output->type);
    if (!isSmall(output->type) || mlirTypeIsAMemRef(output->type) ||
        !mlirTypeEqual(storedTypeOf(element), element) ||
        !tensorOfType(output->type, &output->tensor))
      return false;
    Buffer *buffer = bufferAllocate((size_t)tensorByteSize(&output->tensor));
    if (!buffer)
      return false;
    arrput(call->owners, buffer);
    output->tensor.data = buffer->data;
  }
  return true;
}

Status descriptorFold(const PrerunOpDescriptor *descriptor, MlirOperation op,
                      const KnownValue *operands, KnownValue *results) {
  const PrerunOpRunTimeInfo *runTime = &descriptor->runTime;
  if (!runTime->kernel || !operandsAreKnown(descriptor, op, operands, -1))
    return staysFor(REASON_NO_VALUE);
  intptr_t numResults = mlirOperationGetNumResults(op);
  FolderCall call = beginCall(descriptor, op, operands, results);
  Status status = staysFor(REASON_NO_VALUE);
  if (!call.lacksData && allocateOutputs(&call, numResults))
    status = descriptorCall(descriptor, runTime->kernel, runTime->kernelParameters, op,
                            call.operands, call.outputs);
  for (intptr_t i = 0; isOk(status) && i < numResults; ++i) {
    const PrerunArgument *output = &call.outputs[i];
    results[i].value = holdsElements(results[i].type)
                           ? attributeFromData(results[i].type, output->tensor.data, false)
                           : output->attribute;
    if (mlirAttributeIsNull(results[i].value))
      status = staysFor(REASON_NO_VALUE);
  }
  endCall(&call);
  return status;
}

intptr_t descriptorProvenView(const PrerunOpDescriptor *descriptor, MlirOperation op,
                              const KnownValue *operands, MlirType resultType) {
  if (mlirOperationGetNumResults(op) != 1 || !descriptor->outputs[0].viewOf)
    return -1;
  intptr_t viewed = descriptorOperandOfInput(
      descriptor, op, prerunOpDescriptorFindInput(descriptor, ref(descriptor->outputs[0].viewOf)));
  KnownValue result = {resultType, {NULL}};
  // The op's check must hold if its inferred result type is the operand's own type.
  bool holds = viewed >= 0 && operandsAreKnown(descriptor, op, operands, viewed) &&
               isOk(descriptorInferTypes(descriptor, op, operands, &result)) &&
               mlirTypeEqual(result.type, operands[viewed].type);
  return holds ? viewed : -1;
}
