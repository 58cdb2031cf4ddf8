#include "passes/ops/interpreter/stored_floats.h"

#include "capi/core/attribute_data.h"
#include "passes/eval/scalar/floats.h"
#include "passes/ops/interpreter/rule.h"

#include <math.h>

/// Starts a nest over `source`, which is not empty, and gives its element as an f32 or f64.
static Register loadWide(Nest *nest, Engine *engine, const PrerunTensor *source, Buffer *owner) {
  Value *stored = valueOfTensor(source, owner);
  Register lane = nestLoadWhole(nest, engine, stored, true);
  valueRelease(stored);
  return lane == NO_REGISTER ? lane
                             : decodeFloat(&nest->builder, lane, dataTypeElement(source->dataType));
}

/// The smallest number that rounds to infinity. That of f64 is infinity itself.
static double overflowThreshold(PrerunDataType type) {
  const FloatFormat *format = dataTypeFloatFormat(type);
  return ldexp(2 - ldexp(1, -format->mantissaBits - 1), format->bias);
}

static void startEngine(Engine *engine, MlirType type) {
  engineInit(engine, mlirTypeGetContext(type), (EngineLimits){.maxWork = INT64_MAX});
}

bool conversionMayOverflow(PrerunDataType source, MlirType type) {
  return overflowThreshold(elementOf(type).storage) < overflowThreshold(source);
}

bool conversionOverflows(const PrerunTensor *source, Buffer *owner, MlirType type) {
  Engine engine;
  startEngine(&engine, type);
  double threshold = overflowThreshold(elementOf(type).storage);
  bool overflows = false;
  if (conversionMayOverflow(source->dataType, type) && prerunTensorGetNumElements(source)) {
    Nest nest;
    Builder *builder = &nest.builder;
    Register fits = loadWide(&nest, &engine, source, owner);
    if (fits != NO_REGISTER) {
      Register magnitude = emitUnary(builder, OP_FLOAT_ABS, fits);
      fits = emitBinary(builder, OP_OR, compareFloatWith(builder, LESS, magnitude, threshold),
                        compareFloatWith(builder, EQUAL | UNORDERED, magnitude, INFINITY));
    }
    overflows = !nestRequire(&nest, fits, REASON_RANGE);
  }
  engineDestroy(&engine);
  return overflows;
}

static Value *convertedValue(Engine *engine, const PrerunTensor *source, Buffer *owner,
                             MlirType type) {
  // Reading a weight is not an op's work, so max-work does not limit it.
  int64_t maxWork = engine->limits.maxWork, workDone = engine->workDone;
  engine->limits.maxWork = INT64_MAX;
  Nest nest;
  ScalarOp rounding = {.builder = &nest.builder, .poison = NO_REGISTER};
  Register wide = loadWide(&nest, engine, source, owner);
  Value *value = nestFinishOne(
      &nest, wide == NO_REGISTER ? wide : roundFloat(&rounding, wide, elementOf(type)));
  engine->limits.maxWork = maxWork;
  engine->workDone = workDone;
  return value;
}

Value *valueOfStoredTensor(Engine *engine, const PrerunTensor *source, Buffer *owner,
                           MlirType type) {
  bool isConverted = source->dataType != elementOf(type).storage;
  if (isConverted && prerunTensorGetNumElements(source))
    return convertedValue(engine, source, owner, type);
  Value *value = valueOfTensor(source, owner);
  value->size = elementOf(type).size;
  return value;
}

Buffer *convertFloats(const PrerunTensor *source, Buffer *owner, MlirType type) {
  if (!prerunTensorGetNumElements(source))
    return bufferRetain(owner);
  Engine engine;
  startEngine(&engine, type);
  Value *value = convertedValue(&engine, source, owner, type);
  Buffer *converted = value ? valueCopyToBuffer(&engine, value) : NULL;
  valueRelease(value);
  engineDestroy(&engine);
  return converted;
}

Status attributeReadValue(Engine *engine, MlirAttribute attribute, MlirLocation location,
                          Value **value) {
  PrerunTensor tensor;
  Buffer *owner = resourceGetSource(attribute, &tensor);
  if (owner) {
    *value = convertedValue(engine, &tensor, owner, mlirAttributeGetType(attribute));
    return engineStatus(engine, *value != NULL);
  }
  TRY(attributeReadData(attribute, location, &tensor, &owner));
  *value = valueOfTensor(&tensor, owner);
  bufferRelease(owner);
  return STATUS_OK;
}
