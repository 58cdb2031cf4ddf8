#include "passes/eval/tiles/render.h"

#include "passes/eval/tiles/outbox.h"
#include "passes/eval/tiles/tile.h"
#include "passes/eval/tiles/tiling.h"

/// A chunk is long enough to make a write efficient, and short enough to stay in cache until then
/// and to leave every thread some.
enum { SMALLEST_CHUNK_BYTES = 128 << 10, CHUNK_BYTES = 2 << 20, LARGEST_CHUNK_BYTES = 8 << 20 };

typedef struct {
  int64_t chunk[MAX_AXES];
  /// One past this job's last chunk, counting from the first job's first.
  int64_t end;
} JobPlan;

typedef struct {
  const Kernels *kernels;
  const RenderJob *jobs;
  const JobPlan *plans;
  size_t numJobs;
  RenderSink sink;
  Outbox outbox;
  atomic_int_fast64_t nextChunk;
  atomic_bool stopped;
  /// The failure in the earliest chunk, as chunk * NUM_REASONS + reason, so that the reason is the
  /// same on any count of threads.
  atomic_int_fast64_t firstFailure;
} Rendering;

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

/// Fills in the chunk, and returns the job's effort.
static int64_t planJob(const RenderJob *job, int64_t bytes, int64_t *chunk) {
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
  int rank = job->whole.rank, size = renderJobElementSize(job);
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
static Reason renderPiece(const Rendering *rendering, TileRunner *runner, const Piece *piece,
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
  tileRunnerPrepare(runner, rendering->kernels, piece->program, productOf(tile.extents, tile.rank));
  Reason reason;
  do
    reason = runTile(runner, &tile,
                     out ? out + (start + offsetOfPoint(tile.origin, strides, tile.rank)) : NULL,
                     strides);
  while (!reason && boxNextPart(&tile, &points, extents));
  return reason;
}

static void recordFailure(Rendering *rendering, int64_t index, Reason reason) {
  int_fast64_t failure = index * NUM_REASONS + reason;
  int_fast64_t known = atomic_load(&rendering->firstFailure);
  while (failure < known &&
         !atomic_compare_exchange_weak(&rendering->firstFailure, &known, failure)) {
  }
  atomic_store(&rendering->stopped, true);
}

static Reason renderPieces(const Rendering *rendering, TileRunner *runner, const RenderJob *job,
                           const Box *chunk, char *out, const int64_t *outStrides) {
  Reason reason = REASON_NONE;
  for (ptrdiff_t i = 0; !reason && i < job->numPieces; ++i)
    reason = renderPiece(rendering, runner, &job->pieces[i], chunk, out, outStrides);
  return reason;
}

static Reason renderChunk(Rendering *rendering, TileRunner *runner, const RenderJob *job,
                          const Box *chunk) {
  int size = renderJobElementSize(job);
  Parcel parcel = {.job = job, .chunk = *chunk};
  denseStrides(parcel.strides, job->whole.extents, chunk->rank, size);
  int64_t start = offsetOfPoint(chunk->origin, parcel.strides, chunk->rank);
  if (job->memory || !rendering->sink.write)
    return renderPieces(rendering, runner, job, chunk, job->memory ? job->memory + start : NULL,
                        parcel.strides);

  const char *source = job->numPieces == 1 ? programDenseData(job->pieces->program) : NULL;
  if (source) {
    parcel.data = source + start;
  } else {
    denseStrides(parcel.strides, chunk->extents, chunk->rank, size);
    parcel.staging = outboxStaging(&rendering->outbox);
    Reason reason = parcel.staging ? renderPieces(rendering, runner, job, chunk,
                                                  parcel.staging->data, parcel.strides)
                                   : REASON_MEMORY;
    if (reason) {
      bufferRelease(parcel.staging);
      return reason;
    }
    parcel.data = parcel.staging->data;
  }
  if (!outboxPost(&rendering->outbox, &parcel))
    atomic_store(&rendering->stopped, true);
  return REASON_NONE;
}

static void renderChunks(void *userData) {
  Rendering *rendering = userData;
  TileRunner runner = {0};
  for (size_t job = 0; !atomic_load(&rendering->stopped);) {
    int64_t index = atomic_fetch_add(&rendering->nextChunk, 1);
    while (job < rendering->numJobs && index >= rendering->plans[job].end)
      ++job;
    if (job == rendering->numJobs)
      break;
    Box chunk = boxPart(&rendering->jobs[job].whole, rendering->plans[job].chunk,
                        index - (job ? rendering->plans[job - 1].end : 0));
    Reason reason = renderChunk(rendering, &runner, &rendering->jobs[job], &chunk);
    if (reason)
      recordFailure(rendering, index, reason);
    else if (rendering->sink.advance)
      rendering->sink.advance(rendering->sink.progress,
                              productOf(chunk.extents, chunk.rank) *
                                  renderJobElementSize(&rendering->jobs[job]));
  }
  tileRunnerDestroy(&runner);
}

bool render(Engine *engine, const RenderJob *jobs, size_t numJobs, RenderSink sink) {
  enum { EFFORT_WORTH_A_THREAD = 1 << 18, FEWEST_CHUNKS = 32, MOST_STAGED_BYTES = 64 << 20 };
  int64_t bytes = 0;
  for (size_t i = 0; i < numJobs; ++i)
    bytes = saturatingAdd(bytes, productOf(jobs[i].whole.extents, jobs[i].whole.rank) *
                                     renderJobElementSize(&jobs[i]));
  int64_t chunkBytes = maxInt(SMALLEST_CHUNK_BYTES, minInt(CHUNK_BYTES, bytes / FEWEST_CHUNKS));
  JobPlan *plans = allocate(numJobs, sizeof(JobPlan));
  int64_t numChunks = 0, effort = 0, largestChunk = 0;
  for (size_t i = 0; i < numJobs; ++i) {
    effort = saturatingAdd(effort, planJob(&jobs[i], chunkBytes, plans[i].chunk));
    largestChunk = maxInt(largestChunk, productOf(plans[i].chunk, jobs[i].whole.rank) *
                                            renderJobElementSize(&jobs[i]));
    plans[i].end = numChunks += boxCountParts(&jobs[i].whole, plans[i].chunk);
  }
  Rendering rendering = {.kernels = engine->kernels,
                         .jobs = jobs,
                         .plans = plans,
                         .numJobs = numJobs,
                         .sink = sink,
                         .firstFailure = INT64_MAX};
  outboxInit(&rendering.outbox, sink, largestChunk);
  int64_t workers = minInt(numChunks, effort / EFFORT_WORTH_A_THREAD);
  // Each holds a chunk on the heap, and a machine may have many cores.
  if (sink.write)
    workers = minInt(workers, MOST_STAGED_BYTES / maxInt(largestChunk, CHUNK_BYTES));
  engineRunWorkers(engine, workers, renderChunks, &rendering);
  outboxDestroy(&rendering.outbox);
  free(plans);
  if (rendering.firstFailure != INT64_MAX)
    return engineFail(engine, (Reason)(rendering.firstFailure % NUM_REASONS));
  return !rendering.stopped;
}

bool renderResults(Engine *engine, const RenderJob *jobs, size_t numJobs, RenderSink sink) {
  engine->reason = REASON_NONE;
  render(engine, jobs, numJobs, sink);
  engine->mustStartOver |= engine->hasDeferredChecks && engine->reason;
  return !engine->mustStartOver;
}

/// Planning would take longer than running.
static bool renderAsOneTile(Engine *engine, const Program *program, char *memory) {
  Box whole = boxOfExtents(program->rank, program->extents);
  int64_t strides[MAX_AXES];
  denseStrides(strides, whole.extents, whole.rank, programResult(program)->size);
  TileRunner runner = {0};
  tileRunnerPrepare(&runner, engine->kernels, program, productOf(whole.extents, whole.rank));
  Reason reason = runTile(&runner, &whole, memory, strides);
  tileRunnerDestroy(&runner);
  return !reason || engineFail(engine, reason);
}

bool renderProgram(Engine *engine, Program *program, char *memory) {
  if (productOf(program->extents, program->rank) <= TILE_LANES / 4 && !programHas(program, OP_DOT))
    return renderAsOneTile(engine, program, memory);
  Piece piece = pieceOfProgram(program);
  RenderJob job = {boxOfExtents(program->rank, program->extents), &piece, 1, memory, 0};
  return render(engine, &job, 1, (RenderSink){0});
}

bool renderTable(Engine *engine, Program *program, const int *order, Access *table) {
  int size = programResult(program)->size;
  int64_t strides[MAX_AXES];
  denseStrides(strides, program->extents, program->rank, size);
  for (int axis = 0; axis < program->rank; ++axis)
    table->strides[order[axis]] = strides[axis];
  programMergeAxes(program, -1);
  table->buffer = engineAllocate(engine, productOf(program->extents, program->rank) * size);
  return table->buffer && renderProgram(engine, program, table->buffer->data);
}
