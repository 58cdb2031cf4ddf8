#include "passes/ops/interpreter/scan.h"

#include <assert.h>
#include <math.h>

static Shape broadcastShape(Value *const *values, int count) {
  Shape shape = {0};
  for (int i = 0; i < count; ++i)
    shape.rank = (int)maxInt(shape.rank, values[i]->shape.rank);
  for (int i = 0; i < count; ++i) {
    int64_t *extents = shape.extents + shape.rank - values[i]->shape.rank;
    for (int d = 0; d < values[i]->shape.rank; ++d)
      extents[d] = maxInt(extents[d], values[i]->shape.extents[d]);
  }
  return shape;
}

/// With a `result`, the last of the values is that call's.
static Builder *beginOn(Scan *scan, Engine *engine, Value *const *values, int count, Call *result) {
  assert(count <= MAX_SCANNED);
  scan->call = result;
  Shape loops = broadcastShape(values, count);
  Subscript subscripts[MAX_SCANNED][PRERUN_MAX_RANK];
  nestInit(&scan->nest, engine, &loops);
  Builder *builder = &scan->nest.builder;
  for (int i = 0; !builder->reason && i < count; ++i) {
    const Shape *shape = &values[i]->shape;
    for (int d = 0; d < shape->rank; ++d) {
      subscripts[i][d] = (Subscript){0};
      subscripts[i][d].steps[d + loops.rank - shape->rank] = shape->extents[d] > 1;
    }
    // The scan is never the only reader, so a costly recipe is computed now, and only once.
    if (!result)
      valueExpectReader(values[i]);
    if (!valueRequireInitialised(engine, values[i]) ||
        !nestAdmit(&scan->nest, values[i], subscripts[i], false))
      builder->reason = engine->status.reason;
  }
  for (int i = 0; i < count; ++i)
    scan->elements[i] = builder->reason ? emitConstant(builder, values[i]->size, 0)
                                        : nestLoad(&scan->nest, values[i], subscripts[i]);
  return builder;
}

Builder *scanBegin(Scan *scan, Engine *engine, Value *const *values, int count) {
  return beginOn(scan, engine, values, count, NULL);
}

Builder *scanBeginOnOperands(Scan *scan, Call *call, int count) {
  Value *result = call->results[0], *values[MAX_SCANNED];
  if (!call->mayDeferChecks || !result->program || programIsView(result->program) ||
      programHas(result->program, OP_REQUIRE) || result->initialised)
    return scanBegin(scan, call->engine, call->operands, count);
  assert(count < MAX_SCANNED);
  memcpy(values, call->operands, (size_t)count * sizeof *values);
  values[count] = result;
  Builder *builder = beginOn(scan, call->engine, values, count + 1, call);
  scan->result = scan->elements[count];
  return builder;
}

bool scanRequire(Scan *scan, Register condition, Reason reason) {
  if (!scan->call)
    return nestRequire(&scan->nest, condition, reason);
  emitRequirement(&scan->nest.builder, condition, reason);
  scan->nest.mayDeferChecks = true;
  Value *checked = nestFinishOne(&scan->nest, scan->result);
  valueRelease(scan->call->results[0]);
  return setResult(scan->call, checked);
}

/// Ends the scan with the greatest value of the unsigned integer `lane`.
static bool findGreatest(Scan *scan, Register lane, uint64_t *greatest) {
  Builder *builder = &scan->nest.builder;
  NestResult result = {.element = lane};
  bool isFound = true;
  if (builder->reason || !isConstant(builder, lane)) {
    int size = sizeOf(builder, lane);
    Register zero = emitConstant(builder, size, 0);
    Register carry = nestCarry(&scan->nest, 0, size);
    result.element = emitBinary(builder, OP_MAX_UNSIGNED, carry, lane);
    isFound = nestReduce(&scan->nest, (1U << scan->nest.loops.rank) - 1, &zero, &result, 1);
  }
  *greatest = isFound ? constantBits(builder, result.element) : 0;
  nestDestroy(&scan->nest);
  return isFound;
}

bool scanTest(Scan *scan, Register condition, bool *holds) {
  uint64_t fails;
  bool isTested = findGreatest(scan, emitNot(&scan->nest.builder, condition), &fails);
  *holds = isTested && !fails;
  return isTested;
}

bool scanDistance(Engine *engine, Value *value, Element type, int64_t origin, int64_t *distance) {
  Scan scan;
  Builder *builder = scanBegin(&scan, engine, &value, 1);
  // A magnitude fits its own lane, unsigned. A difference needs a wider one.
  Register wide = origin ? emitSigned64(builder, scan.elements[0], type)
                         : signExtendInteger(builder, scan.elements[0], type);
  Register difference = emitWithConstant(builder, OP_SUBTRACT, wide, (uint64_t)origin);
  uint64_t greatest;
  bool isFound = findGreatest(&scan, emitUnary(builder, OP_ABS, difference), &greatest);
  *distance = greatest > INT64_MAX ? INT64_MAX : (int64_t)greatest;
  return isFound;
}

Register emitFloatTest(Builder *builder, Register lane, Element type, int outcomes, double number) {
  return compareFloatWith(builder, outcomes, decodeFloat(builder, lane, type), number);
}

Register emitMagnitudeTest(Builder *builder, Register lane, Element type, int outcomes,
                           double number) {
  Register magnitude = emitUnary(builder, OP_FLOAT_ABS, decodeFloat(builder, lane, type));
  return compareFloatWith(builder, outcomes, magnitude, number);
}

bool requireFiniteOperand(Call *call, int i, Reason reason) {
  Element type = elementOf(operandType(call->op, i));
  if (type.kind != ELEMENT_FLOAT)
    return true;
  Scan scan;
  Builder *builder = scanBegin(&scan, call->engine, &call->operands[i], 1);
  return nestRequire(&scan.nest, emitMagnitudeTest(builder, scan.elements[0], type, LESS, INFINITY),
                     reason);
}

bool requireNoLeastInteger(Call *call, Reason reason) {
  Scan scan;
  Builder *builder = scanBeginOnOperands(&scan, call, 1);
  uint64_t least = (uint64_t)1 << (operandElement(call, 0).bits - 1);
  return scanRequire(&scan, emitDiffers(builder, scan.elements[0], least), reason);
}

Register emitDiffers(Builder *builder, Register lane, uint64_t bits) {
  return emitCompareWith(builder, OP_COMPARE_UNSIGNED, LESS | GREATER, lane, bits);
}

Register scanExtract(Scan *scan, Value *table, Register index) {
  Builder *builder = &scan->nest.builder;
  Register entry = builder->reason ? NO_REGISTER : nestExtract(&scan->nest, table, &index);
  if (entry == NO_REGISTER && !builder->reason)
    builder->reason = builder->engine->status.reason;
  return builder->reason ? emitConstant(builder, table->size, 0) : entry;
}
