#include "passes/eval/tiles/materialise.h"

#include "passes/eval/tiles/tile.h"
#include "passes/eval/tiles/tiling.h"
#include "passes/eval/tiles/write_queue.h"

/// A chunk is long enough to make a write efficient, and short enough to stay in cache until then
/// and to leave every thread some.
enum { SMALLEST_CHUNK_BYTES = 128 << 10, CHUNK_BYTES = 2 << 20, LARGEST_CHUNK_BYTES = 8 << 20 };

typedef struct {
  int64_t chunk[MAX_AXES];
  /// One past this job's last chunk, counting from the first job's first.
  int64_t end;
} JobPlan;

typedef struct {
  const Engine *engine;
  const MaterialiseJob *jobs;
  const JobPlan *plans;
  size_t numJobs;
  MaterialiseSink sink;
  WriteQueue queue;
  atomic_int_fast64_t nextChunk;
  atomic_bool stopped;
  /// The failure in the earliest chunk, as chunk * NUM_REASONS + reason, so that the reason is the
  /// same on any count of threads.
  atomic_int_fast64_t firstReason;
} Materialisation;

Piece pieceOfProgram(Program *program) {
  Piece piece = {.program = program};
  for (int axis = 0; axis < MAX_AXES; ++axis)
    piece.steps[axis] = 1;
  return piece;
}

/// The time that all of a program takes, in lanes of a simple loop.
static int64_t programEffort(const Program *program) {
  return saturatingMultiply(productOf(program->extents, program->rank), programWeight(program)) /
         WEIGHT_LANE;
}

static int64_t bytesIn(const MaterialiseJob *job, const int64_t *extents) {
  return productOf(extents, job->whole.rank) * materialiseJobElementSize(job);
}

/// Fills in the chunk, and returns the job's effort.
static int64_t planJob(const MaterialiseJob *job, int64_t bytes, int64_t *chunk) {
  const Program *main = job->pieces->program;
  int64_t effort = 0, mainEffort = 0;
  for (ptrdiff_t i = 0; i < job->numPieces; ++i) {
    int64_t own = programEffort(job->pieces[i].program);
    effort = saturatingAdd(effort, own);
    if (own > mainEffort) {
      main = job->pieces[i].program;
      mainEffort = own;
    }
  }
  int rank = job->whole.rank, size = materialiseJobElementSize(job);
  chooseTile(main, chunk);
  // Whole rows of tiles, where they are not too long, are a single run in the file.
  for (int axis = 0; axis < rank; ++axis)
    if (chunk[axis] > 1) {
      int64_t rowBytes = saturatingMultiply(
          productOf(job->whole.extents + axis + 1, rank - axis - 1), chunk[axis] * size);
      bytes = maxInt(bytes, minInt(rowBytes, bytes * (LARGEST_CHUNK_BYTES / CHUNK_BYTES)));
      break;
    }
  growTile(chunk, job->whole.extents, rank, bytes / size);
  return effort;
}

/// The points of `piece` that land in `chunk`. False if there are none.
static bool intersect(const Piece *piece, const Box *chunk, Box *points) {
  points->rank = chunk->rank;
  for (int axis = 0; axis < chunk->rank; ++axis) {
    int64_t start = chunk->origin[axis] - piece->offsets[axis], step = piece->steps[axis];
    int64_t first = maxInt(0, divideRoundingUp(start, step));
    int64_t end =
        minInt(piece->program->extents[axis], divideRoundingUp(start + chunk->extents[axis], step));
    if (first >= end)
      return false;
    points->origin[axis] = first;
    points->extents[axis] = end - first;
  }
  return true;
}

/// `out` is the chunk's first element, or null.
static Reason materialisePiece(const Materialisation *state, TileRunner *runner, const Piece *piece,
                               const Box *chunk, char *out, const int64_t *outStrides) {
  Box points;
  if (!intersect(piece, chunk, &points))
    return REASON_NONE;
  int64_t extents[MAX_AXES], strides[MAX_AXES], start = 0;
  for (int axis = 0; axis < chunk->rank; ++axis) {
    strides[axis] = outStrides[axis] * piece->steps[axis];
    start += (piece->offsets[axis] - chunk->origin[axis]) * outStrides[axis];
  }
  chooseTile(piece->program, extents);
  Box tile = boxPart(&points, extents, 0);
  tileRunnerPrepare(runner, state->engine->kernels, piece->program,
                    productOf(tile.extents, tile.rank));
  Reason reason;
  do {
    if (engineIsCancelled(state->engine))
      return REASON_WORK;
    reason = runTile(runner, &tile,
                     out ? out + (start + offsetOfPoint(tile.origin, strides, tile.rank)) : NULL,
                     strides);
  } while (!reason && boxNextPart(&tile, &points, extents));
  return reason;
}

static void recordFailure(Materialisation *state, int64_t index, Reason reason) {
  int_fast64_t failure = index * NUM_REASONS + reason;
  int_fast64_t known = atomic_load(&state->firstReason);
  while (failure < known && !atomic_compare_exchange_weak(&state->firstReason, &known, failure)) {
  }
  atomic_store(&state->stopped, true);
}

static Reason materialisePieces(const Materialisation *state, TileRunner *runner,
                                const MaterialiseJob *job, const Box *chunk, char *out,
                                const int64_t *outStrides) {
  Reason reason = REASON_NONE;
  for (ptrdiff_t i = 0; !reason && i < job->numPieces; ++i)
    reason = materialisePiece(state, runner, &job->pieces[i], chunk, out, outStrides);
  return reason;
}

static Reason materialiseChunk(Materialisation *state, TileRunner *runner,
                               const MaterialiseJob *job, const Box *box) {
  int size = materialiseJobElementSize(job);
  Chunk chunk = {.job = job, .box = *box};
  denseStrides(chunk.strides, job->whole.extents, box->rank, size);
  int64_t start = offsetOfPoint(box->origin, chunk.strides, box->rank);
  if (job->memory || !state->sink.write)
    return materialisePieces(state, runner, job, box, job->memory ? job->memory + start : NULL,
                             chunk.strides);

  const char *source = job->numPieces == 1 ? programDenseData(job->pieces->program) : NULL;
  if (source) {
    chunk.data = source + start;
  } else {
    denseStrides(chunk.strides, box->extents, box->rank, size);
    chunk.staging = writeQueueStaging(&state->queue);
    Reason reason = chunk.staging ? materialisePieces(state, runner, job, box, chunk.staging->data,
                                                      chunk.strides)
                                  : REASON_MEMORY;
    if (reason) {
      bufferRelease(chunk.staging);
      return reason;
    }
    chunk.data = chunk.staging->data;
  }
  if (!writeQueuePost(&state->queue, &chunk))
    atomic_store(&state->stopped, true);
  return REASON_NONE;
}

static void materialiseChunks(void *userData) {
  Materialisation *state = userData;
  TileRunner runner = {0};
  for (size_t job = 0; !atomic_load(&state->stopped);) {
    int64_t index = atomic_fetch_add(&state->nextChunk, 1);
    while (job < state->numJobs && index >= state->plans[job].end)
      ++job;
    if (job == state->numJobs)
      break;
    Box chunk = boxPart(&state->jobs[job].whole, state->plans[job].chunk,
                        index - (job ? state->plans[job - 1].end : 0));
    Reason reason = engineIsCancelled(state->engine)
                        ? REASON_WORK
                        : materialiseChunk(state, &runner, &state->jobs[job], &chunk);
    if (reason)
      recordFailure(state, index, reason);
    else if (state->sink.advance)
      state->sink.advance(state->sink.progress, bytesIn(&state->jobs[job], chunk.extents));
  }
  tileRunnerDestroy(&runner);
}

Status materialise(Engine *engine, const MaterialiseJob *jobs, size_t numJobs,
                   MaterialiseSink sink) {
  enum { EFFORT_WORTH_A_THREAD = 1 << 18, FEWEST_CHUNKS = 32, MOST_STAGED_BYTES = 64 << 20 };
  int64_t bytes = 0;
  for (size_t i = 0; i < numJobs; ++i)
    bytes = saturatingAdd(bytes, bytesIn(&jobs[i], jobs[i].whole.extents));
  int64_t chunkBytes = maxInt(SMALLEST_CHUNK_BYTES, minInt(CHUNK_BYTES, bytes / FEWEST_CHUNKS));
  JobPlan *plans = allocate(numJobs, sizeof(JobPlan));
  int64_t numChunks = 0, effort = 0, largestChunk = 0;
  for (size_t i = 0; i < numJobs; ++i) {
    effort = saturatingAdd(effort, planJob(&jobs[i], chunkBytes, plans[i].chunk));
    largestChunk = maxInt(largestChunk, bytesIn(&jobs[i], plans[i].chunk));
    plans[i].end = numChunks += boxCountParts(&jobs[i].whole, plans[i].chunk);
  }
  if (!engineAccepts(engine, effort)) {
    free(plans);
    return engine->status;
  }
  Materialisation state = {.engine = engine,
                           .jobs = jobs,
                           .plans = plans,
                           .numJobs = numJobs,
                           .sink = sink,
                           .firstReason = INT64_MAX};
  writeQueueInit(&state.queue, sink, largestChunk);
  int64_t workers = minInt(numChunks, effort / EFFORT_WORTH_A_THREAD);
  // Each holds a chunk on the heap, and a machine may have many cores.
  if (sink.write)
    workers = minInt(workers, MOST_STAGED_BYTES / maxInt(largestChunk, CHUNK_BYTES));
  engineRunWorkers(engine, workers, materialiseChunks, &state);
  writeQueueDestroy(&state.queue);
  free(plans);
  if (state.firstReason != INT64_MAX)
    return staysFor((Reason)(state.firstReason % NUM_REASONS));
  return STATUS_OK;
}

Status materialiseResults(Engine *engine, const MaterialiseJob *jobs, size_t numJobs,
                          MaterialiseSink sink) {
  Status status = materialise(engine, jobs, numJobs, sink);
  // Values may have been left out, so nothing of the run may be stored.
  if (engineIsCancelled(engine))
    return errorOfCancelledRun(mlirLocationUnknownGet(engine->context));
  return failed(status) && engine->hasDeferredChecks ? STATUS_RETRY : status;
}

/// For a program so small that planning its chunks would take longer than running it.
static bool materialiseAsOneTile(Engine *engine, const Program *program, char *memory) {
  Box whole = boxOfExtents(program->rank, program->extents);
  int64_t strides[MAX_AXES];
  denseStrides(strides, whole.extents, whole.rank, programResult(program)->size);
  TileRunner runner = {0};
  tileRunnerPrepare(&runner, engine->kernels, program, productOf(whole.extents, whole.rank));
  Reason reason = runTile(&runner, &whole, memory, strides);
  tileRunnerDestroy(&runner);
  return !reason || engineFail(engine, reason);
}

bool materialiseProgram(Engine *engine, Program *program, char *memory) {
  if (productOf(program->extents, program->rank) <= TILE_LANES / 4 && !programHas(program, OP_DOT))
    return materialiseAsOneTile(engine, program, memory);
  Piece piece = pieceOfProgram(program);
  MaterialiseJob job = {boxOfExtents(program->rank, program->extents), &piece, 1, memory, 0};
  return engineCheck(engine, materialise(engine, &job, 1, (MaterialiseSink){0}));
}

bool materialiseTable(Engine *engine, Program *program, const int *order, Access *table) {
  int size = programResult(program)->size;
  int64_t strides[MAX_AXES];
  denseStrides(strides, program->extents, program->rank, size);
  for (int axis = 0; axis < program->rank; ++axis)
    table->strides[order[axis]] = strides[axis];
  programMergeAxes(program, -1);
  table->buffer = engineAllocate(engine, productOf(program->extents, program->rank) * size);
  return table->buffer && materialiseProgram(engine, program, table->buffer->data);
}
