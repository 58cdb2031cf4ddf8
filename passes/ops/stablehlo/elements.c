#include "passes/ops/stablehlo/elements.h"

#include "passes/ops/interpreter/control_flow.h"
#include "passes/ops/interpreter/loops.h"

bool elementsBegin(Elements *elements, Call *call) {
  size_t count = (size_t)call->numOperands;
  *elements = (Elements){.call = call,
                         .data = allocate(count, sizeof(Buffer *)),
                         .arguments = allocate(2 * count, sizeof(Value *)),
                         .results = allocate(count, sizeof(Value *))};
  for (int i = 0; i < call->numOperands; ++i) {
    if (!mlirTypeIsARankedTensor(operandType(call->op, i)) || !call->operands[i]->size)
      return engineFail(call->engine, REASON_UNSUPPORTED_TYPE);
    if (!engineCharge(call->engine, shapeElements(&call->operands[i]->shape), WEIGHT_SCALAR))
      return false;
    elements->data[i] = valueCopyToBuffer(call->engine, call->operands[i]);
    if (!elements->data[i])
      return false;
  }
  return true;
}

bool elementsEnd(Elements *elements, bool succeeded) {
  Call *call = elements->call;
  for (int i = 0; i < call->numOperands; ++i) {
    const Value *own = call->operands[i];
    if (succeeded && i < call->numResults)
      call->results[i] = valueOfMemory(&own->shape, own->size, elements->data[i], 0);
    bufferRelease(elements->data[i]);
  }
  for (CompiledRegion *region = elements->regions;
       region < elements->regions + COUNT_OF(elements->regions); ++region) {
    for (ptrdiff_t i = 0; i < arrlen(region->programs); ++i) {
      tileRunnerDestroy(&region->runners[i]);
      programRelease(region->programs[i]);
    }
    arrfree(region->runners);
    arrfree(region->programs);
    bufferRelease(region->memory);
  }
  free(elements->data);
  freeValues(elements->arguments, 2L * call->numOperands);
  freeValues(elements->results, call->numOperands);
  return succeeded;
}

char *elementAt(const Elements *elements, int operand, int64_t position) {
  return elements->data[operand]->data + position * elements->call->operands[operand]->size;
}

Value *scalarAt(const Elements *elements, int operand, int64_t position) {
  int size = elements->call->operands[operand]->size;
  Lane lane = {0};
  memcpy(lane.bytes, elementAt(elements, operand, position), (size_t)size);
  return valueOfSplat(&(Shape){0}, size, lane);
}

/// The lanes that a compiled region takes at once, and the memory for one argument or result.
enum { RUN_LANES = 256, RUN_BYTES = RUN_LANES * MAX_LANE_SIZE };

static void compileOnScalars(Elements *elements, intptr_t r) {
  Call *call = elements->call;
  CompiledRegion *region = &elements->regions[r];
  region->isTried = true;
  MlirOperation last = exitOfRegion(call->op, r);
  MlirBlock block = mlirOperationGetBlock(last);
  intptr_t numArguments = mlirBlockGetNumArguments(block);
  intptr_t numResults = mlirOperationGetNumOperands(last);
  Buffer *memory = engineAllocate(call->engine, numArguments * RUN_BYTES);
  if (!memory)
    return;
  memset(memory->data, 0, (size_t)numArguments * RUN_BYTES);
  Nest nest;
  nestInit(&nest, call->engine, &(Shape){1, {RUN_LANES}});
  nest.runsLater = true;
  Scalar *scalars = allocate((size_t)(numArguments + numResults), sizeof(Scalar));
  for (intptr_t i = 0; i < numArguments; ++i) {
    int size = elementOf(mlirValueGetType(mlirBlockGetArgument(block, i))).size;
    Access access = {.buffer = memory, .offset = i * RUN_BYTES, .strides = {size}};
    scalars[i] = definedScalar(emitAccess(&nest.builder, OP_LOAD, size, 0, NO_REGISTER, &access));
  }
  Status status = compileBlock(call->evaluator, &nest, block, scalars, scalars + numArguments);
  for (intptr_t i = 0; isOk(status) && i < numResults; ++i) {
    Register root = useScalar(&nest.builder, scalars[numArguments + i]);
    arrput(region->programs, programEndingWith(&nest.builder.program, root, true, (int[]){0}, 1));
    arrput(region->runners, (TileRunner){0});
    tileRunnerPrepare(&region->runners[i], call->engine->kernels, region->programs[i], RUN_LANES);
  }
  region->memory = isOk(status) && !nest.builder.reason ? bufferRetain(memory) : NULL;
  bufferRelease(memory);
  free(scalars);
  nestDestroy(&nest);
}

/// Null if the region needs the interpreter.
static const CompiledRegion *compiledRegion(Elements *elements, intptr_t r) {
  if (!elements->regions[r].isTried)
    compileOnScalars(elements, r);
  return elements->regions[r].memory ? &elements->regions[r] : NULL;
}

/// Computes `count` lanes of one result from the arguments in the region's memory.
static bool runResult(Engine *engine, const CompiledRegion *region, ptrdiff_t result, int64_t count,
                      char *out) {
  const Program *program = region->programs[result];
  // How many steps there will be is not known ahead, as in an open loop.
  ++engine->openLoops;
  bool isCharged = engineCharge(engine, arrlen(program->code) * count,
                                maxInt(WEIGHT_LANE, WEIGHT_SCALAR / count));
  --engine->openLoops;
  if (!isCharged)
    return false;
  Reason reason = runTile(&region->runners[result], &(Box){.rank = 1, .extents = {count}}, out,
                          (int64_t[]){programResult(program)->size});
  return !reason || engineFail(engine, reason);
}

static bool runCompiled(Elements *elements, const CompiledRegion *region) {
  for (int64_t i = 0; i < 2L * elements->call->numOperands && elements->arguments[i]; ++i)
    memcpy(region->memory->data + i * RUN_BYTES, elements->arguments[i]->splat.bytes,
           MAX_LANE_SIZE);
  for (ptrdiff_t i = 0; i < arrlen(region->programs); ++i) {
    Lane lane = {{0}};
    if (!runResult(elements->call->engine, region, i, 1, (char *)lane.bytes))
      return false;
    elements->results[i] =
        valueOfSplat(&(Shape){0}, programResult(region->programs[i])->size, lane);
  }
  return true;
}

bool runOnScalars(Elements *elements, intptr_t r) {
  Call *call = elements->call;
  const CompiledRegion *region = compiledRegion(elements, r);
  releaseValues(elements->results, call->numOperands);
  ++call->evaluator->repeats;
  bool succeeded = region ? runCompiled(elements, region)
                          : runRegion(call->evaluator, regionOf(call, r), elements->arguments,
                                      elements->results);
  --call->evaluator->repeats;
  releaseValues(elements->arguments, 2L * call->numOperands);
  return succeeded;
}

static bool combineScalars(Elements *elements, int64_t target, int firstSource, int64_t source) {
  int count = elements->call->numResults;
  for (int i = 0; i < count; ++i) {
    elements->arguments[i] = scalarAt(elements, i, target);
    elements->arguments[count + i] = scalarAt(elements, firstSource + i, source);
  }
  if (!runOnScalars(elements, 0))
    return false;
  for (int i = 0; i < count; ++i)
    memcpy(elementAt(elements, i, target), elements->results[i]->splat.bytes,
           (size_t)elements->results[i]->size);
  return true;
}

bool combineRuns(Elements *elements, int64_t target, int firstSource, int64_t source,
                 int64_t length) {
  const CompiledRegion *region = compiledRegion(elements, 0);
  int64_t count = elements->call->numResults;
  bool succeeded = true;
  for (int64_t at = 0; succeeded && !region && at < length; ++at)
    succeeded = combineScalars(elements, target + at, firstSource, source + at);
  for (int64_t at = 0; succeeded && region && at < length; at += RUN_LANES) {
    int64_t lanes = minInt(RUN_LANES, length - at);
    for (int i = 0; i < count; ++i) {
      size_t bytes = (size_t)(lanes * elements->call->operands[i]->size);
      memcpy(region->memory->data + (int64_t)i * RUN_BYTES, elementAt(elements, i, target + at),
             bytes);
      memcpy(region->memory->data + (count + i) * RUN_BYTES,
             elementAt(elements, firstSource + i, source + at), bytes);
    }
    for (int i = 0; succeeded && i < count; ++i)
      succeeded =
          runResult(elements->call->engine, region, i, lanes, elementAt(elements, i, target + at));
  }
  return succeeded;
}

bool keepsFirstOperands(const Call *call) {
  bool keeps = call->numResults > 0 && call->numResults <= call->numOperands;
  for (int i = 0; keeps && i < call->numResults; ++i)
    keeps = mlirTypeEqual(operandType(call->op, i), resultType(call->op, i)) &&
            shapesAreEqual(&call->operands[i]->shape, &call->operands[0]->shape);
  return keeps;
}

bool isSet(const Call *call, const char *name) {
  MlirAttribute flag = opAttribute(call->op, name);
  return flag.ptr && mlirAttributeIsABool(flag) && mlirBoolAttrGetValue(flag);
}
