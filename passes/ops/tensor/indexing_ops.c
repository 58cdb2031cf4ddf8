// The tensor dialect's ops that read or write at computed positions.

#include "passes/ops/tensor/evaluation.h"

static void readPoint(const Call *call, int first, int64_t *point) {
  for (int i = first; i < call->numOperands; ++i)
    point[i - first] = operandInteger(call, i);
}

bool runExtract(Call *call) {
  int64_t point[PRERUN_MAX_RANK];
  readPoint(call, 1, point);
  return setResult(call, valueElement(call->engine, call->operands[0], point));
}

bool runInsert(Call *call) {
  int64_t point[PRERUN_MAX_RANK];
  readPoint(call, 2, point);
  Slice slice = sliceOfPoint(call->numOperands - 2, point);
  return setResult(call, valueRetain(call->operands[1])) &&
         valueInsert(call->engine, call->results, call->operands[0], &slice);
}

/// The indices of a gather or scatter are a batch of coordinates, in their last dimension. Each
/// coordinate picks a slice of `whole` that has extent 1 in the dimensions that it names.
typedef struct {
  Value *whole, *indices;
  Element indexType;
  int numBatch, numCoordinates;
  int64_t dimensions[PRERUN_MAX_RANK];
  Shape slice;
  /// The batch, then the slice.
  Shape all;
} Coordinates;

static bool readCoordinates(Call *call, int wholeOperand, const char *attribute, Coordinates *to) {
  to->whole = call->operands[wholeOperand];
  to->indices = call->operands[wholeOperand + 1];
  to->indexType = elementOf(operandType(call->op, wholeOperand + 1));
  to->numBatch = to->indices->shape.rank - 1;
  to->numCoordinates = readMixedList(call, attribute, NULL, to->dimensions);
  to->slice = to->whole->shape;
  if (to->numBatch < 0 || to->numBatch + to->slice.rank > PRERUN_MAX_RANK)
    return engineFail(call->engine, REASON_LIMIT);
  if (to->indices->shape.extents[to->numBatch] != to->numCoordinates)
    return engineFail(call->engine, REASON_OUT_OF_RANGE);
  for (int i = 0; i < to->numCoordinates; ++i)
    to->slice.extents[to->dimensions[i]] = 1;
  to->all = to->indices->shape;
  to->all.rank = to->numBatch + to->slice.rank;
  memcpy(to->all.extents + to->numBatch, to->slice.extents,
         (size_t)to->slice.rank * sizeof(int64_t));
  return shapeIsValid(call->engine, &to->all) && valueRequireInitialised(call->engine, to->indices);
}

static Value *gatherSlices(Engine *engine, const Coordinates *at) {
  if (!shapeElements(&at->all))
    return valueUninitialised(&at->all, at->whole->size);
  Nest nest;
  nestInit(&nest, engine, &at->all);
  Subscript subscripts[PRERUN_MAX_RANK];
  identitySubscripts(subscripts, at->numBatch);
  subscripts[at->numBatch] = (Subscript){0};
  Register element = NO_REGISTER, indices[PRERUN_MAX_RANK];
  if (nestAdmit(&nest, at->indices, subscripts, false)) {
    for (int d = 0; d < at->slice.rank; ++d)
      indices[d] = nestIndex(&nest, at->numBatch + d);
    for (int i = 0; i < at->numCoordinates; ++i) {
      subscripts[at->numBatch].origin = i;
      Register index = nestLoad(&nest, at->indices, subscripts);
      indices[at->dimensions[i]] = emitSigned64(&nest.builder, index, at->indexType);
    }
    element = nestExtract(&nest, at->whole, indices);
  }
  return nestFinishOne(&nest, element);
}

bool runGather(Call *call) {
  Coordinates at;
  if (!readCoordinates(call, 0, "gather_dims", &at))
    return false;
  Shape shape = at.all;
  if (mlirShapedTypeGetRank(resultType(call->op, 0)) != shape.rank)
    for (int i = at.numCoordinates - 1; i >= 0; --i) {
      int64_t d = at.numBatch + at.dimensions[i];
      memmove(shape.extents + d, shape.extents + d + 1,
              (size_t)(--shape.rank - d) * sizeof(int64_t));
    }
  return setResult(call, reshapeAndRelease(gatherSlices(call->engine, &at), &shape));
}

/// Where the coordinate at `point` in the batch puts its slice.
static bool findTarget(Engine *engine, const Coordinates *at, int64_t *point, Slice *target) {
  *target = sliceOfShape(&at->slice);
  for (int i = 0; i < at->numCoordinates; ++i) {
    point[at->numBatch] = i;
    Value *index = valueElement(engine, at->indices, point);
    if (!index)
      return false;
    target->offsets[at->dimensions[i]] = valueInteger(index, at->indexType.bits);
    valueRelease(index);
  }
  point[at->numBatch] = 0;
  return true;
}

bool runScatter(Call *call) {
  Engine *engine = call->engine;
  Coordinates at;
  if (!readCoordinates(call, 1, "scatter_dims", &at))
    return false;
  if (shapeElements(&call->operands[0]->shape) != shapeElements(&at.all))
    return engineFail(engine, REASON_OUT_OF_RANGE);
  setResult(call, valueRetain(at.whole));
  if (!shapeElements(&at.all))
    return true;

  Value *slices = valueReshape(call->operands[0], &at.all);
  Slice source = sliceOfShape(&at.all), target;
  for (int d = 0; d < at.numBatch; ++d)
    source.shape.extents[d] = 1;
  int64_t spans[PRERUN_MAX_RANK];
  denseStrides(spans, at.whole->shape.extents, at.slice.rank, 1);
  struct {
    int64_t key;
    bool value;
  } *taken = NULL;
  do {
    Value *part = NULL;
    if (engineCharge(engine, 1, WEIGHT_INTERPRETED) &&
        findTarget(engine, &at, source.offsets, &target))
      part = valueSlice(engine, slices, &source);
    // The op promises that no two coordinates are the same.
    int64_t position = part ? offsetOfPoint(target.offsets, spans, at.slice.rank) : 0;
    bool isNew = part && (!hmget(taken, position) || engineFail(engine, REASON_POISON));
    hmput(taken, position, true);
    valueInsert(engine, call->results, isNew ? part : NULL, &target);
    valueRelease(part);
  } while (call->results[0] && nextPoint(source.offsets, at.all.extents, at.numBatch));
  hmfree(taken);
  valueRelease(slices);
  return call->results[0] != NULL;
}
