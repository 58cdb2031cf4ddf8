#include "passes/eval/tiles/materialise.h"

#include "passes/eval/tiles/released_inputs.h"
#include "passes/eval/tiles/tile.h"
#include "passes/eval/tiles/tiling.h"
#include "passes/eval/tiles/write_queue.h"

/// A chunk is long enough to make a write efficient, and short enough to stay in cache until then
/// and to leave every thread some.
enum { SMALLEST_CHUNK_BYTES = 128 << 10, CHUNK_BYTES = 2 << 20, LARGEST_CHUNK_BYTES = 8 << 20 };

/// In lanes of a simple loop.
enum { EFFORT_WORTH_A_THREAD = 1 << 18 };

/// As many as one writer keeps up with.
enum { THREADS_FOR_ONE_WRITER = 3 };

typedef struct {
  int64_t chunk[MAX_AXES];
  /// How many points the first chunk lacks. Only a job of one axis has any.
  int64_t lead;
  /// One past this job's last chunk, counting from the first job's first.
  int64_t end;
  _Atomic int64_t numUnfinished;
} JobPlan;

/// The jobs that go to one shard, or else all the jobs.
typedef struct {
  size_t firstJob;
  _Atomic int64_t nextChunk;
  int64_t end;
  WriteQueue queue;
} Stream;

typedef struct {
  const Engine *engine;
  const MaterialiseJob *jobs;
  JobPlan *plans;
  /// An stb_ds array.
  Stream *streams;
  atomic_size_t numWorkers;
  MaterialiseSink sink;
  /// Whether chunks are computed straight into a mapping of the file, where it has one.
  bool writesInPlace;
  bool releasesInputs;
  atomic_bool hasFailedWrite;
  /// The failure in the earliest chunk, as chunk * NUM_REASONS + reason. Earlier chunks still run,
  /// so that the reason is the same on any count of threads.
  atomic_int_fast64_t firstReason;
} Materialisation;

Piece pieceOfProgram(Program *program) {
  Piece piece = {.program = program};
  for (int axis = 0; axis < MAX_AXES; ++axis)
    piece.steps[axis] = 1;
  return piece;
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

/// The time that the job's part of the piece takes, in lanes of a simple loop.
static int64_t pieceEffort(const MaterialiseJob *job, const Piece *piece) {
  Box part;
  int64_t points = intersect(piece, &job->whole, &part) ? productOf(part.extents, part.rank) : 0;
  return saturatingMultiply(programCostOfPart(piece->program, points),
                            programWeight(piece->program)) /
         WEIGHT_LANE;
}

static int64_t bytesIn(const MaterialiseJob *job, const int64_t *extents) {
  return productOf(extents, job->whole.rank) * materialiseJobElementSize(job);
}

static int64_t jobEffort(const MaterialiseJob *job) {
  int64_t effort = 0;
  for (ptrdiff_t i = 0; i < job->numPieces; ++i)
    effort = saturatingAdd(effort, pieceEffort(job, &job->pieces[i]));
  return effort;
}

static int64_t chooseChunkBytes(int64_t bytes, int64_t threads) {
  enum { FEWEST_CHUNKS = 32, CHUNKS_PER_THREAD = 8, MOST_STAGED_BYTES = 64 << 20 };
  int64_t share = bytes / maxInt(FEWEST_CHUNKS, CHUNKS_PER_THREAD * threads);
  // Each thread may hold a chunk on the heap, so more threads get smaller chunks.
  int64_t most = minInt(CHUNK_BYTES, MOST_STAGED_BYTES / threads);
  return (int64_t)1 << (63 - __builtin_clzll(
                                 (uint64_t)maxInt(SMALLEST_CHUNK_BYTES, minInt(most, share))));
}

/// Memory that already holds the job's elements in order, or null.
static const char *denseSourceOf(const MaterialiseJob *job) {
  return job->numPieces == 1 ? programDenseData(job->pieces->program) : NULL;
}

/// Makes the chunks end where their size divides the place in the file. The page cache then takes
/// each as one large page instead of several small ones, which is a third faster.
static void alignChunks(const MaterialiseJob *job, const ParameterWriter *writer, JobPlan *plan) {
  if (job->whole.rank == 1 && job->whole.extents[0] > 2 * plan->chunk[0])
    plan->lead = writerElementsBefore(writer, job->sinkIndex) % plan->chunk[0];
}

/// What the chunks cover, together with the lead.
static Box chunkedBox(const MaterialiseJob *job, const JobPlan *plan) {
  Box box = job->whole;
  box.extents[0] += plan->lead;
  return box;
}

static Box chunkAt(const MaterialiseJob *job, const JobPlan *plan, int64_t index) {
  Box whole = chunkedBox(job, plan), chunk = boxPart(&whole, plan->chunk, index);
  if (index)
    chunk.origin[0] -= plan->lead;
  else
    chunk.extents[0] -= plan->lead;
  return chunk;
}

static void chooseChunk(const MaterialiseJob *job, int64_t bytes, int64_t *chunk) {
  const Program *main = job->pieces->program;
  int64_t mainEffort = 0;
  for (ptrdiff_t i = 0; i < job->numPieces; ++i) {
    int64_t own = pieceEffort(job, &job->pieces[i]);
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
      int64_t most = bytes * (LARGEST_CHUNK_BYTES / CHUNK_BYTES), parts = 1;
      // Scattered writes cost a transpose more than reading one cache line at a time does.
      while (rowBytes / parts > most)
        parts *= 2;
      if (chunk[axis] / parts * size >= CACHE_LINE && !programHas(main, OP_DOT)) {
        chunk[axis] /= parts;
        rowBytes /= parts;
      }
      bytes = maxInt(bytes, minInt(rowBytes, most));
      break;
    }
  growChunk(chunk, job->whole.extents, rank, bytes / size);
}

static void releaseInputs(const MaterialiseJob *job, const Box *box,
                          void (*release)(const Program *program, const Box *points)) {
  Box points;
  for (ptrdiff_t i = 0; i < job->numPieces; ++i)
    if (intersect(&job->pieces[i], box, &points))
      release(job->pieces[i].program, &points);
}

void materialiseJobReleaseInputs(const MaterialiseJob *job) {
  releaseInputs(job, &job->whole, releaseInputsOfBox);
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
  tileRunnerPrepareWithTables(runner, state->engine->kernels, piece->program,
                              productOf(tile.extents, tile.rank));
  Box first = points;
  if (tilesRunDownColumns(piece->program))
    first.extents[1] = tile.extents[1];
  Box column = first;
  do {
    tile = boxPart(&column, extents, 0);
    do {
      char *to = out ? out + (start + offsetOfPoint(tile.origin, strides, tile.rank)) : NULL;
      Reason reason =
          engineIsCancelled(state->engine) ? REASON_WORK : runTile(runner, &tile, to, strides);
      if (reason)
        return reason;
    } while (boxNextPart(&tile, &column, extents));
  } while (boxNextPart(&column, &points, first.extents));
  return REASON_NONE;
}

static void recordFailure(Materialisation *state, int64_t index, Reason reason) {
  int_fast64_t failure = index * NUM_REASONS + reason;
  int_fast64_t known = atomic_load(&state->firstReason);
  while (failure < known && !atomic_compare_exchange_weak(&state->firstReason, &known, failure)) {
  }
}

static Reason materialisePieces(const Materialisation *state, TileRunner *runner,
                                const MaterialiseJob *job, const Box *chunk, char *out,
                                const int64_t *outStrides) {
  Reason reason = REASON_NONE;
  for (ptrdiff_t i = 0; !reason && i < job->numPieces; ++i)
    reason = materialisePiece(state, runner, &job->pieces[i], chunk, out, outStrides);
  return reason;
}

static Reason materialiseInPlace(Materialisation *state, TileRunner *runner, const Chunk *chunk,
                                 char *out) {
  if (!forEachRun(state->sink.writer, chunk, RUN_BEGIN_IN_PLACE)) {
    state->hasFailedWrite = true;
    return REASON_NONE;
  }
  Reason reason = materialisePieces(state, runner, chunk->job, &chunk->box, out, chunk->strides);
  forEachRun(state->sink.writer, chunk, RUN_END_IN_PLACE);
  return reason;
}

static Reason materialiseChunk(Materialisation *state, TileRunner *runner, WriteQueue *queue,
                               const MaterialiseJob *job, const Box *box) {
  int size = materialiseJobElementSize(job);
  Chunk chunk = {.job = job, .box = *box};
  denseStrides(chunk.strides, job->whole.extents, box->rank, size);
  int64_t start = offsetOfPoint(box->origin, chunk.strides, box->rank);
  if (job->memory || !state->sink.writer)
    return materialisePieces(state, runner, job, box, job->memory ? job->memory + start : NULL,
                             chunk.strides);

  char *mapped = state->writesInPlace ? writerMemory(state->sink.writer, job->sinkIndex) : NULL;
  if (mapped) {
    chunk.data = mapped + start;
    return materialiseInPlace(state, runner, &chunk, mapped + start);
  }
  const char *source = denseSourceOf(job);
  if (source) {
    chunk.data = source + start;
  } else {
    denseStrides(chunk.strides, box->extents, box->rank, size);
    chunk.staging = writeQueueStaging(queue);
    Reason reason = chunk.staging ? materialisePieces(state, runner, job, box, chunk.staging->data,
                                                      chunk.strides)
                                  : REASON_MEMORY;
    if (reason) {
      bufferRelease(chunk.staging);
      return reason;
    }
    chunk.data = chunk.staging->data;
  }
  if (!writeQueuePost(queue, &chunk))
    state->hasFailedWrite = true;
  return REASON_NONE;
}

/// A large job releases what it can as it goes, and any job releases the rest at its end.
static void finishChunk(Materialisation *state, size_t j, const Box *chunk) {
  const MaterialiseJob *job = &state->jobs[j];
  if (state->sink.advance)
    state->sink.advance(state->sink.progress, bytesIn(job, chunk->extents));
  if (!state->releasesInputs)
    return;
  if (--state->plans[j].numUnfinished == 0)
    materialiseJobReleaseInputs(job);
  else if (bytesIn(job, job->whole.extents) > LARGEST_CHUNK_BYTES)
    releaseInputs(job, chunk, releaseOwnInputsOfBox);
}

static void materialiseStream(Materialisation *state, TileRunner *runner, Stream *stream) {
  size_t j = stream->firstJob;
  for (int64_t index; (index = stream->nextChunk++) < stream->end &&
                      index < state->firstReason / NUM_REASONS && !state->hasFailedWrite;) {
    while (index >= state->plans[j].end)
      ++j;
    const MaterialiseJob *job = &state->jobs[j];
    Box chunk = chunkAt(job, &state->plans[j], index - (j ? state->plans[j - 1].end : 0));
    Reason reason = engineIsCancelled(state->engine)
                        ? REASON_WORK
                        : materialiseChunk(state, runner, &stream->queue, job, &chunk);
    if (reason)
      recordFailure(state, index, reason);
    else
      finishChunk(state, j, &chunk);
  }
}

/// Each thread starts on another shard, so that their writes do not wait for one lock.
static void materialiseStreams(void *userData) {
  Materialisation *state = userData;
  TileRunner runner = {0};
  size_t count = arrlenu(state->streams), first = state->numWorkers++;
  for (size_t i = 0; i < count; ++i)
    materialiseStream(state, &runner, &state->streams[(first + i) % count]);
  tileRunnerDestroy(&runner);
}

/// Cuts the jobs into chunks and streams, and returns the number of chunks.
static int64_t planChunks(Materialisation *state, size_t numJobs, int64_t chunkBytes,
                          int64_t chunkEffort) {
  ParameterWriter *writer = state->sink.writer;
  int64_t numChunks = 0, largestChunk = 0;
  for (size_t i = 0; i < numJobs; ++i) {
    const MaterialiseJob *job = &state->jobs[i];
    JobPlan *plan = &state->plans[i];
    if (i == 0 || (writer && writerShardOf(writer, job->sinkIndex) !=
                                 writerShardOf(writer, job[-1].sinkIndex)))
      arrput(state->streams, ((Stream){.firstJob = i, .nextChunk = numChunks}));
    bool isWritten = writer && !job->memory, isStaged = isWritten && !denseSourceOf(job);
    chooseChunk(job, isWritten && !isStaged ? CHUNK_BYTES : chunkBytes, plan->chunk);
    // A small result may take long, as a deep product does, and is then shared among the threads.
    int64_t shares = jobEffort(job) / chunkEffort;
    if (shares > 1)
      shrinkChunk(plan->chunk, job->whole.rank,
                  divideRoundingUp(productOf(job->whole.extents, job->whole.rank), shares));
    if (isWritten)
      alignChunks(job, writer, plan);
    if (isStaged)
      largestChunk = maxInt(largestChunk, bytesIn(job, plan->chunk));
    Box whole = chunkedBox(job, plan);
    plan->numUnfinished = boxCountParts(&whole, plan->chunk);
    arrlast(state->streams).end = plan->end = numChunks += plan->numUnfinished;
  }
  for (ptrdiff_t i = 0; i < arrlen(state->streams); ++i)
    writeQueueInit(&state->streams[i].queue, writer, largestChunk);
  return numChunks;
}

Status materialise(Engine *engine, const MaterialiseJob *jobs, size_t numJobs,
                   MaterialiseSink sink) {
  int64_t bytes = 0, effort = 0;
  for (size_t i = 0; i < numJobs; ++i) {
    bytes = saturatingAdd(bytes, bytesIn(&jobs[i], jobs[i].whole.extents));
    effort = saturatingAdd(effort, jobEffort(&jobs[i]));
  }
  if (!engineAccepts(engine, effort))
    return engine->status;
  int64_t threads =
      maxInt(1, minInt(effort / EFFORT_WORTH_A_THREAD, mlirContextGetNumThreads(engine->context)));
  Materialisation state = {.engine = engine,
                           .jobs = jobs,
                           .plans = allocate(numJobs, sizeof(JobPlan)),
                           .sink = sink,
                           .releasesInputs = bytes > SMALLEST_CHUNK_BYTES,
                           .firstReason = INT64_MAX};
  int64_t numChunks = planChunks(&state, numJobs, chooseChunkBytes(bytes, threads),
                                 maxInt(EFFORT_WORTH_A_THREAD, effort / threads));
  // A mapping takes a third more processor time than writes do, but has no lock to wait for.
  state.writesInPlace = threads > THREADS_FOR_ONE_WRITER * arrlen(state.streams);
  engineRunWorkers(engine, minInt(numChunks, threads), materialiseStreams, &state);
  for (ptrdiff_t i = 0; i < arrlen(state.streams); ++i)
    writeQueueDestroy(&state.streams[i].queue);
  arrfree(state.streams);
  free(state.plans);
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
