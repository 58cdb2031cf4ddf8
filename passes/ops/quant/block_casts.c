// quant.qcast and quant.dcast on tensors whose type has a scale per channel or per block.

#include "capi/core/attribute_data.h"
#include "mlir-c/Dialect/Quant.h"

#include "passes/ops/quant/casts.h"

/// The scales and the zero points, in tensors of the data's rank. A channel is a block of 1.
typedef struct {
  /// Per dimension, or 0 where it is not quantised.
  int64_t blockSizes[PRERUN_MAX_RANK];
  Value *scales, *zeroPoints;
  Element scaleType, zeroPointType;
  bool isZeroPointSigned;
} Parameters;

static bool readPerAxis(Engine *engine, MlirType type, int rank, Parameters *to) {
  int axis = mlirUniformQuantizedPerAxisTypeGetQuantizedDimension(type);
  if (axis < 0 || axis >= rank)
    return engineFail(engine, REASON_OUT_OF_RANGE);
  intptr_t count = mlirUniformQuantizedPerAxisTypeGetNumDims(type);
  int64_t bytes = count * F64_SIZE;
  Buffer *buffer = engineAllocate(engine, 2 * bytes);
  if (!buffer)
    return false;
  for (intptr_t i = 0; i < count; ++i) {
    double scale = mlirUniformQuantizedPerAxisTypeGetScale(type, i);
    int64_t zeroPoint = mlirUniformQuantizedPerAxisTypeGetZeroPoint(type, i);
    memcpy(buffer->data + i * F64_SIZE, &scale, sizeof scale);
    memcpy(buffer->data + bytes + i * F64_SIZE, &zeroPoint, sizeof zeroPoint);
  }
  Shape shape = {.rank = rank};
  for (int d = 0; d < rank; ++d)
    shape.extents[d] = d == axis ? count : 1;
  *to = (Parameters){.scales = valueOfMemory(&shape, F64_SIZE, buffer, 0),
                     .zeroPoints = valueOfMemory(&shape, sizeof(int64_t), buffer, bytes),
                     .scaleType = dataTypeElement(PRERUN_FLOAT64),
                     .zeroPointType = dataTypeElement(PRERUN_INT64),
                     .isZeroPointSigned = true};
  to->blockSizes[axis] = 1;
  bufferRelease(buffer);
  return true;
}

static Value *readTable(Call *call, MlirAttribute table, Element *type) {
  PrerunTensor tensor;
  Buffer *owner;
  if (failed(attributeReadData(table, mlirOperationGetLocation(call->op), &tensor, &owner))) {
    engineFail(call->engine, REASON_UNSUPPORTED_TYPE);
    return NULL;
  }
  *type = elementOf(mlirAttributeGetType(table));
  Value *value = valueOfTensor(&tensor, owner);
  bufferRelease(owner);
  return value;
}

static bool readPerBlock(Call *call, MlirType type, int rank, Parameters *to) {
  for (intptr_t i = 0; i < mlirUniformQuantizedSubChannelTypeGetNumBlockSizes(type); ++i) {
    int axis = mlirUniformQuantizedSubChannelTypeGetQuantizedDimension(type, i);
    if (axis < 0 || axis >= rank)
      return engineFail(call->engine, REASON_OUT_OF_RANGE);
    to->blockSizes[axis] = mlirUniformQuantizedSubChannelTypeGetBlockSize(type, i);
  }
  to->isZeroPointSigned = mlirQuantizedTypeIsSigned(type);
  to->scales = readTable(call, mlirUniformQuantizedSubChannelTypeGetScales(type), &to->scaleType);
  to->zeroPoints =
      readTable(call, mlirUniformQuantizedSubChannelTypeGetZeroPoints(type), &to->zeroPointType);
  return to->scales && to->zeroPoints;
}

/// Gives each dimension a loop over its blocks and one within a block, so that the parameters are
/// read through strides. `subscripts` are theirs.
static bool splitIntoBlocks(Engine *engine, const Shape *data, const Parameters *parameters,
                            Shape *loops, Subscript *subscripts) {
  const Shape *table = &parameters->scales->shape;
  if (table->rank != data->rank)
    return engineFail(engine, REASON_OUT_OF_RANGE);
  loops->rank = 0;
  for (int d = 0; d < data->rank; ++d) {
    int64_t size = parameters->blockSizes[d] ? parameters->blockSizes[d] : data->extents[d];
    int64_t count = table->extents[d];
    if (saturatingMultiply(count, size) != data->extents[d])
      return engineFail(engine, REASON_OUT_OF_RANGE);
    if (loops->rank + (count > 1) + (size > 1) > PRERUN_MAX_RANK)
      return engineFail(engine, REASON_LIMIT);
    subscripts[d] = (Subscript){0};
    if (count > 1) {
      subscripts[d].steps[loops->rank] = 1;
      loops->extents[loops->rank++] = count;
    }
    if (size > 1)
      loops->extents[loops->rank++] = size;
  }
  return true;
}

static Register castBlocks(Call *call, Nest *nest, Value *data, const Parameters *parameters,
                           const Subscript *ofBlock) {
  Builder *builder = &nest->builder;
  Subscript ofElement[PRERUN_MAX_RANK];
  identitySubscripts(ofElement, nest->loops.rank);
  if (!nestAdmit(nest, data, ofElement, true) ||
      !nestAdmit(nest, parameters->scales, ofBlock, false) ||
      !nestAdmit(nest, parameters->zeroPoints, ofBlock, false))
    return NO_REGISTER;
  Register scale =
      decodeFloat(builder, nestLoad(nest, parameters->scales, ofBlock), parameters->scaleType);
  Register zeroPoint = nestLoad(nest, parameters->zeroPoints, ofBlock);
  zeroPoint = parameters->isZeroPointSigned
                  ? emitSigned64(builder, zeroPoint, parameters->zeroPointType)
                  : emitConversion(builder, OP_ZERO_EXTEND, sizeof(int64_t), zeroPoint);
  ScalarOp cast = {.builder = builder,
                   .op = call->op,
                   .in = {nestLoad(nest, data, ofElement)},
                   .inType = {operandElement(call, 0)},
                   .outType = resultElement(call),
                   .poison = NO_REGISTER};
  Register element = emitQuantCast(&cast, scale, zeroPoint);
  return useScalar(builder, (Scalar){element, cast.poison});
}

static bool castByBlocks(Call *call, const Parameters *parameters) {
  const Shape *shape = &call->operands[0]->shape;
  Shape loops;
  Subscript ofBlock[PRERUN_MAX_RANK];
  if (!splitIntoBlocks(call->engine, shape, parameters, &loops, ofBlock))
    return false;
  Nest nest;
  nestInit(&nest, call->engine, &loops);
  nest.mayDeferChecks = call->mayDeferChecks;
  Value *data = valueReshape(call->operands[0], &loops);
  Value *cast = nestFinishOne(&nest, castBlocks(call, &nest, data, parameters, ofBlock));
  valueRelease(data);
  return setResult(call, reshapeAndRelease(cast, shape));
}

bool runQuantCast(Call *call) {
  MlirType type = quantizedTypeOf(call->op);
  const Shape *shape = &call->operands[0]->shape;
  bool isPerAxis = mlirTypeIsAUniformQuantizedPerAxisType(type);
  if (!shapeElements(shape) || !(isPerAxis || mlirTypeIsAUniformQuantizedSubChannelType(type)))
    return runElementwise(call);
  Parameters parameters = {0};
  bool succeeded = (isPerAxis ? readPerAxis(call->engine, type, shape->rank, &parameters)
                              : readPerBlock(call, type, shape->rank, &parameters)) &&
                   castByBlocks(call, &parameters);
  releaseValues((Value *[]){parameters.scales, parameters.zeroPoints}, 2);
  return succeeded;
}
