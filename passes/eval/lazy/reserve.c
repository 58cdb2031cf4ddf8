#include "passes/eval/lazy/reserve.h"

/// The user data of a buffer of which values see only a box. Memory outside it may be written
/// whoever holds the buffer.
typedef struct {
  Buffer *memory;
  int64_t capacity[MAX_AXES], strides[MAX_AXES];
  Box used;
} Reserve;

static void releaseReserve(Buffer *buffer) {
  Reserve *reserve = buffer->userData;
  bufferRelease(reserve->memory);
  free(reserve);
}

static Reserve *reserveOf(const Piece *piece) {
  const Buffer *buffer = piece->program->accesses->buffer;
  return buffer->destroy == releaseReserve ? buffer->userData : NULL;
}

/// The solid view of computed memory that makes up most of the tensor but not all, or null.
static const Piece *findCore(const PiecewiseTensor *piecewise) {
  int64_t elements = shapeElements(&piecewise->frame);
  const Piece *core = NULL;
  for (const Piece *piece = piecewise->pieces; piece <= &arrlast(piecewise->pieces); ++piece) {
    const Program *program = piece->program;
    int64_t own = productOf(program->extents, program->rank);
    if (own > elements / 2 && own < elements && programIsView(program) &&
        program->accesses->buffer->isWritable && productOf(piece->steps, program->rank) == 1)
      core = piece;
    else if (core && piecesOverlap(core, piece))
      core = NULL;
  }
  return core;
}

/// Whether the core is all that its reserve holds, and the frame fits around it. `*frame` gets the
/// place of that in the reserve.
static bool fitsAround(const Reserve *reserve, const Piece *core, Box *frame) {
  const Access *access = core->program->accesses;
  const Box *used = &reserve->used;
  bool fits = used->rank == frame->rank &&
              access->offset == offsetOfPoint(used->origin, reserve->strides, used->rank);
  for (int d = 0; fits && d < frame->rank; ++d) {
    frame->origin[d] = used->origin[d] - core->offsets[d];
    fits = core->program->extents[d] == used->extents[d] &&
           (used->extents[d] == 1 || access->strides[d] == reserve->strides[d]) &&
           frame->origin[d] >= 0 && frame->origin[d] + frame->extents[d] <= reserve->capacity[d];
  }
  return fits && reserve->strides[frame->rank - 1] == core->program->code->size;
}

/// Computes one box of the tensor into `memory`, where that box starts, with `strides`.
static bool writeBox(Engine *engine, const PiecewiseTensor *piecewise, const Box *box, char *memory,
                     const int64_t *strides) {
  int64_t elements = productOf(box->extents, box->rank), dense[MAX_AXES];
  int size = programResult(piecewise->pieces->program)->size;
  if (!elements || !engineCharge(engine, elements, WEIGHT_LANE))
    return !elements;
  bool isDense = boxIsDense(box, strides, size);
  Buffer *staging = isDense ? NULL : engineAllocate(engine, elements * size);
  if (!isDense && !staging)
    return false;
  Piece *pieces = NULL;
  for (ptrdiff_t i = 0; i < arrlen(piecewise->pieces); ++i) {
    arrput(pieces, piecewise->pieces[i]);
    for (int d = 0; d < box->rank; ++d)
      pieces[i].offsets[d] -= box->origin[d];
  }
  MaterialiseJob job = {.whole = boxOfExtents(box->rank, box->extents),
                        .pieces = pieces,
                        .numPieces = arrlen(pieces),
                        .memory = staging ? staging->data : memory};
  bool isWritten = engineCheck(engine, materialise(engine, &job, 1, (MaterialiseSink){0}));
  denseStrides(dense, box->extents, box->rank, size);
  if (isWritten && staging)
    copyBox(engine->kernels, box, size, memory, strides, staging->data, dense);
  arrfree(pieces);
  bufferRelease(staging);
  return isWritten;
}

/// Writes the slabs before and after the core in each dimension. `memory` is the frame's start.
static bool writeBorder(Engine *engine, const PiecewiseTensor *piecewise, const Piece *core,
                        char *memory, const int64_t *strides) {
  Box slab = boxOfExtents(piecewise->frame.rank, piecewise->frame.extents);
  for (int d = 0; d < slab.rank; ++d) {
    int64_t start = core->offsets[d], end = start + core->program->extents[d];
    for (int side = 0; side < 2; ++side) {
      slab.origin[d] = side ? end : 0;
      slab.extents[d] = side ? piecewise->frame.extents[d] - end : start;
      if (!writeBox(engine, piecewise, &slab,
                    memory + offsetOfPoint(slab.origin, strides, slab.rank), strides))
        return false;
    }
    slab.origin[d] = start;
    slab.extents[d] = end - start;
  }
  return true;
}

/// A reserve for the frame, whose origin it sets. A tensor gets room only when it grows for the
/// second time, and then on the sides on which it grew.
static Buffer *allocateReserve(Engine *engine, const Piece *core, Box *frame) {
  bool grows[MAX_AXES][2];
  int64_t numSides = 0;
  for (int d = 0; d < frame->rank; ++d) {
    int64_t after = frame->extents[d] - core->offsets[d] - core->program->extents[d];
    numSides += grows[d][0] = reserveOf(core) && core->offsets[d];
    numSides += grows[d][1] = reserveOf(core) && after;
  }
  Reserve reserve = {0};
  for (int d = 0; d < frame->rank; ++d) {
    int64_t room = numSides ? frame->extents[d] / (2 * numSides) : 0;
    frame->origin[d] = grows[d][0] * room;
    reserve.capacity[d] = frame->origin[d] + frame->extents[d] + grows[d][1] * room;
  }
  int size = core->program->code->size;
  denseStrides(reserve.strides, reserve.capacity, frame->rank, size);
  reserve.memory = engineAllocate(engine, productOf(reserve.capacity, frame->rank) * size);
  if (!reserve.memory)
    return NULL;
  Reserve *own = allocate(1, sizeof(Reserve));
  *own = reserve;
  Buffer *buffer = bufferBorrow(own->memory->data, own->memory->size, releaseReserve, own);
  buffer->isWritable = true;
  return buffer;
}

Status computeAroundCore(Engine *engine, const PiecewiseTensor *piecewise, Program **view) {
  const Piece *core = findCore(piecewise);
  if (!core || !engineCanAfford(engine, shapeElements(&piecewise->frame)))
    return STATUS_RETRY;
  const Program *program = core->program;
  const Access *from = program->accesses;
  Box frame = boxOfExtents(piecewise->frame.rank, piecewise->frame.extents);
  bool isInPlace = reserveOf(core) && fitsAround(reserveOf(core), core, &frame);
  Access to = {.buffer =
                   isInPlace ? bufferRetain(from->buffer) : allocateReserve(engine, core, &frame)};
  if (!to.buffer)
    return engine->status;
  Reserve *reserve = to.buffer->userData;
  memcpy(to.strides, reserve->strides, sizeof to.strides);
  to.offset = offsetOfPoint(frame.origin, to.strides, frame.rank);
  char *memory = to.buffer->data + to.offset;
  Box whole = boxOfExtents(frame.rank, frame.extents);
  bool isWritten = isInPlace ? writeBorder(engine, piecewise, core, memory, to.strides)
                             : writeBox(engine, piecewise, &whole, memory, to.strides);
  if (isWritten) {
    reserve->used = frame;
    int order[MAX_AXES], rank = 0;
    for (int d = 0; d < frame.rank; ++d)
      if (frame.extents[d] > 1)
        order[rank++] = d;
    Program *full = programOfView(frame.rank, frame.extents, program->code->size, &to);
    *view = programExtract(full, &(Register){0}, 1, false, order, rank);
    programMergeAxes(*view, -1);
    programRelease(full);
  }
  bufferRelease(to.buffer);
  return engineStatus(engine, isWritten);
}
