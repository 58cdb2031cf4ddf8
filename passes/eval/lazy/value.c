#include "passes/eval/lazy/value.h"

#include "passes/eval/lazy/reserve.h"
#include "passes/eval/tiles/invariants.h"

/// Up to here, computing a value costs less than carrying its recipe along.
enum { EAGER_ELEMENTS = 256 };

bool shapeIsValid(Engine *engine, const Shape *shape) {
  int64_t bytes = MAX_LANE_SIZE;
  for (int d = 0; d < shape->rank; ++d) {
    if (shape->extents[d] < 0)
      return engineFail(engine, REASON_OUT_OF_RANGE);
    bytes = saturatingMultiply(bytes, maxInt(shape->extents[d], 1));
  }
  return bytes < INT64_MAX || engineFail(engine, REASON_WORK);
}

bool piecesOverlap(const Piece *a, const Piece *b) {
  for (int axis = 0; axis < a->program->rank; ++axis) {
    int64_t lastOfA = a->offsets[axis] + (a->program->extents[axis] - 1) * a->steps[axis];
    int64_t lastOfB = b->offsets[axis] + (b->program->extents[axis] - 1) * b->steps[axis];
    if (lastOfA < b->offsets[axis] || lastOfB < a->offsets[axis])
      return false;
  }
  return true;
}

Value *valueOfSplat(const Shape *shape, int size, Lane lane) {
  Value *value = allocate(1, sizeof(Value));
  value->references = 1;
  value->size = size;
  value->shape = *shape;
  memcpy(value->splat.bytes, lane.bytes, (size_t)size);
  return value;
}

Value *valueOfInteger(int size, int64_t integer) {
  return valueOfSplat(&(Shape){0}, size, laneOfBytes(&integer, sizeof integer));
}

Value *valueOfAttribute(MlirAttribute attribute) {
  Value *value = valueOfInteger(0, 0);
  value->attribute = attribute;
  return value;
}

Value *valueUninitialised(const Shape *shape, int size) {
  Value *value = valueOfSplat(shape, size, (Lane){{0}});
  if (shapeElements(shape))
    value->initialised = valueOfSplat(shape, 1, (Lane){{0}});
  return value;
}

Value *valueInitialisedMask(const Value *value) {
  return value->initialised ? valueRetain(value->initialised)
                            : valueOfSplat(&value->shape, 1, (Lane){{1}});
}

static void releaseRecipe(Value *value) {
  programRelease(value->program);
  value->program = NULL;
  if (!value->piecewise)
    return;
  for (ptrdiff_t i = 0; i < arrlen(value->piecewise->pieces); ++i)
    programRelease(value->piecewise->pieces[i].program);
  arrfree(value->piecewise->pieces);
  free(value->piecewise);
  value->piecewise = NULL;
}

static void becomeMemory(Value *value, Buffer *buffer, int64_t offset) {
  int64_t elements = shapeElements(&value->shape);
  Access access = {.buffer = buffer, .offset = offset, .strides = {value->size}};
  Program *view = elements > 1 ? programOfView(1, &elements, value->size, &access) : NULL;
  if (elements == 1)
    memcpy(value->splat.bytes, buffer->data + offset, (size_t)value->size);
  releaseRecipe(value);
  value->program = view;
}

Value *valueOfMemory(const Shape *shape, int size, Buffer *buffer, int64_t offset) {
  Value *value = valueOfSplat(shape, size, (Lane){{0}});
  becomeMemory(value, buffer, offset);
  return value;
}

Value *valueOfTensor(const PrerunTensor *tensor, Buffer *owner) {
  Shape shape = {.rank = tensor->rank};
  memcpy(shape.extents, tensor->shape, (size_t)tensor->rank * sizeof(int64_t));
  int size = (int)prerunDataTypeGetSize(tensor->dataType);
  if (shapeElements(&shape) > 1 && prerunTensorIsContiguous(tensor))
    return valueOfMemory(&shape, size, owner, (char *)tensor->data - owner->data);
  Lane lane = shapeElements(&shape) ? laneOfBytes(tensor->data, size) : (Lane){{0}};
  return valueOfSplat(&shape, size, lane);
}

Value *valueOfProgram(Engine *engine, const Shape *shape, Program *program) {
  const Instruction *result = programResult(program);
  Value *value = valueOfSplat(shape, result->size, result->constant);
  if (result->opcode == OP_CONSTANT) {
    programRelease(program);
    return value;
  }
  program = precomputeInvariants(engine, program);
  programMergeAxes(program, -1);
  value->program = program;
  bool mustRunNow = shapeElements(shape) <= EAGER_ELEMENTS || !programResult(program)->axes;
  return valueIf(!mustRunNow || valueCompute(engine, value), value);
}

Value *valueReshape(const Value *value, const Shape *shape) {
  Value *result = valueOfSplat(shape, value->size, value->splat);
  result->program = value->program ? programRetain(value->program) : NULL;
  if (value->piecewise) {
    result->piecewise = allocate(1, sizeof(PiecewiseTensor));
    *result->piecewise = *value->piecewise;
    result->piecewise->pieces = NULL;
    for (ptrdiff_t i = 0; i < arrlen(value->piecewise->pieces); ++i) {
      arrput(result->piecewise->pieces, value->piecewise->pieces[i]);
      programRetain(value->piecewise->pieces[i].program);
    }
  }
  if (value->initialised)
    result->initialised = valueReshape(value->initialised, shape);
  return result;
}

Value *reshapeAndRelease(Value *value, const Shape *shape) {
  Value *result = value ? valueReshape(value, shape) : NULL;
  valueRelease(value);
  return result;
}

Value *valueRetain(Value *value) {
  ++value->references;
  return value;
}

void valueRelease(Value *value) {
  if (!value || --value->references)
    return;
  releaseRecipe(value);
  valueRelease(value->initialised);
  free(value);
}

int64_t valueInteger(const Value *value, int bits) {
  uint64_t raw;
  memcpy(&raw, value->splat.bytes, sizeof raw);
  return (int64_t)(raw << (64 - bits)) >> (64 - bits);
}

MaterialiseJob valueMaterialiseJob(const Value *value, Piece *single) {
  const PiecewiseTensor *piecewise = value->piecewise;
  if (piecewise)
    return (MaterialiseJob){.whole = boxOfExtents(piecewise->frame.rank, piecewise->frame.extents),
                            .pieces = piecewise->pieces,
                            .numPieces = arrlen(piecewise->pieces)};
  *single = pieceOfProgram(value->program);
  return (MaterialiseJob){.whole = boxOfExtents(value->program->rank, value->program->extents),
                          .pieces = single,
                          .numPieces = 1};
}

static Buffer *allocateElements(Engine *engine, int64_t elements, int size) {
  if (!engineCanAfford(engine, elements)) {
    engineFail(engine, REASON_WORK);
    return NULL;
  }
  return engineAllocate(engine, elements * size);
}

/// Writes the value's pieces, from `firstPiece` on. Returns `buffer`, or releases it and returns
/// null.
static Buffer *materialiseInto(Engine *engine, const Value *value, int firstPiece, Buffer *buffer) {
  Piece single;
  MaterialiseJob job = valueMaterialiseJob(value, &single);
  job.memory = buffer->data;
  job.pieces += firstPiece;
  job.numPieces -= firstPiece;
  if (engineCheck(engine, materialise(engine, &job, 1, (MaterialiseSink){0})))
    return buffer;
  bufferRelease(buffer);
  return NULL;
}

Buffer *valueCopyToBuffer(Engine *engine, const Value *value) {
  int64_t elements = shapeElements(&value->shape);
  Buffer *buffer = allocateElements(engine, elements, value->size);
  if (!buffer || !elements)
    return buffer;
  if (valueIsSplat(value)) {
    engine->kernels->copy[sizeClass(value->size)]((Plane){buffer->data, 0, value->size},
                                                  (Plane){(char *)value->splat.bytes, 0, 0}, 1,
                                                  elements);
    return buffer;
  }
  return materialiseInto(engine, value, 0, buffer);
}

/// The background's memory, if nothing else can see it. Writing the other pieces straight into it
/// keeps a loop of insertions linear in time.
static Buffer *reusableBackground(const Value *value) {
  const PiecewiseTensor *piecewise = value->piecewise;
  if (!piecewise || !piecewise->hasBackground)
    return NULL;
  const Program *background = piecewise->pieces->program;
  char *data = programDenseData(background);
  Buffer *buffer = data ? background->accesses->buffer : NULL;
  return buffer && buffer->isWritable && buffer->data == data && background->references == 1 &&
                 atomic_load(&buffer->references) == 1
             ? buffer
             : NULL;
}

bool valueMakeDense(Engine *engine, Value *value) {
  if (value->program && value->program->rank == 1 && programDenseData(value->program))
    return true;
  Buffer *buffer = bufferRetain(reusableBackground(value));
  if (buffer)
    buffer = materialiseInto(engine, value, 1, buffer);
  else if (engineCharge(engine, shapeElements(&value->shape), WEIGHT_LANE))
    buffer = valueCopyToBuffer(engine, value);
  if (!buffer)
    return false;
  becomeMemory(value, buffer, 0);
  bufferRelease(buffer);
  return true;
}

static bool computePieces(Engine *engine, Value *value) {
  Program *view = NULL;
  Status status =
      reusableBackground(value) ? STATUS_RETRY : computeAroundCore(engine, value->piecewise, &view);
  if (status.code == CODE_RETRY)
    return valueMakeDense(engine, value);
  if (view) {
    releaseRecipe(value);
    value->program = view;
  }
  return engineCheck(engine, status);
}

bool valueCompute(Engine *engine, Value *value) {
  if (value->piecewise)
    return computePieces(engine, value);
  Program *program = value->program;
  if (!program || programIsView(program))
    return true;

  Program distinct = *program;
  AxisSet axes = 0;
  for (ptrdiff_t r = 0; r < arrlen(program->code); ++r)
    axes |= program->code[r].axes;
  for (int axis = 0; axis < program->rank; ++axis)
    if (!(axes >> axis & 1))
      distinct.extents[axis] = 1;
  Buffer *buffer =
      allocateElements(engine, productOf(distinct.extents, distinct.rank), value->size);
  bool computed = buffer && materialiseProgram(engine, &distinct, buffer->data);
  if (computed) {
    value->program = NULL;
    if (axes) {
      Access access = {.buffer = buffer};
      denseStrides(access.strides, distinct.extents, distinct.rank, value->size);
      for (int axis = 0; axis < program->rank; ++axis)
        access.strides[axis] *= axes >> axis & 1;
      value->program = programOfView(program->rank, program->extents, value->size, &access);
      programMergeAxes(value->program, -1);
    } else {
      memcpy(value->splat.bytes, buffer->data, (size_t)value->size);
    }
    programRelease(program);
  }
  bufferRelease(buffer);
  return computed;
}
