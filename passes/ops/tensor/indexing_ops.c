// The tensor dialect's ops that read or write at computed positions.

#include "passes/eval/lazy/scatter.h"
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

/// Starts a nest over the first dimensions of `all`, and gives the indices in `whole` that each
/// point stands for.
static bool startIndexing(Nest *nest, Engine *engine, const Coordinates *at, int rank,
                          Register *indices) {
  Shape loops = at->all;
  loops.rank = at->numBatch + rank;
  nestInit(nest, engine, &loops);
  Subscript subscripts[PRERUN_MAX_RANK];
  identitySubscripts(subscripts, at->numBatch);
  subscripts[at->numBatch] = (Subscript){0};
  if (!nestAdmit(nest, at->indices, subscripts, false))
    return false;
  for (int d = 0; d < rank; ++d)
    indices[d] = nestIndex(nest, at->numBatch + d);
  for (int i = 0; i < at->numCoordinates; ++i) {
    subscripts[at->numBatch].origin = i;
    Register index = nestLoad(nest, at->indices, subscripts);
    indices[at->dimensions[i]] = emitSigned64(&nest->builder, index, at->indexType);
  }
  return true;
}

static Value *gatherSlices(Engine *engine, const Coordinates *at) {
  if (!shapeElements(&at->all))
    return valueUninitialised(&at->all, at->whole->size);
  Nest nest;
  Register indices[PRERUN_MAX_RANK];
  bool isStarted = startIndexing(&nest, engine, at, at->slice.rank, indices);
  return nestFinishOne(&nest, isStarted ? nestExtract(&nest, at->whole, indices) : NO_REGISTER);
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

bool runScatter(Call *call) {
  Engine *engine = call->engine;
  Coordinates at;
  if (!readCoordinates(call, 1, "scatter_dims", &at))
    return false;
  if (shapeElements(&call->operands[0]->shape) != shapeElements(&at.all))
    return engineFail(engine, REASON_OUT_OF_RANGE);
  if (!shapeElements(&at.all))
    return setResult(call, valueRetain(at.whole));
  // The dimensions after the last that is named move as runs.
  Shape runs = at.whole->shape;
  runs.rank = 0;
  for (int i = 0; i < at.numCoordinates; ++i)
    runs.rank = (int)maxInt(runs.rank, at.dimensions[i] + 1);
  Nest nest;
  Register indices[PRERUN_MAX_RANK];
  bool isStarted = startIndexing(&nest, engine, &at, runs.rank, indices);
  Value *positions =
      nestFinishOne(&nest, isStarted ? emitPosition(&nest.builder, &runs, indices) : NO_REGISTER);
  return setResult(call, scatterDistinct(engine, at.whole, positions, call->operands[0]));
}
