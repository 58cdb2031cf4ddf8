#include "passes/eval/tiles/sweep.h"

#include "passes/eval/tiles/released_inputs.h"
#include "passes/eval/tiles/tiling.h"

enum { POINTS_WORTH_A_THREAD = 1 << 16, BATCHES = 64, SWEEP_LANES = 2 * TILE_LANES };

/// Some consecutive axes of the program.
typedef struct {
  int first, count;
} AxisRange;

static AxisRange axesOf(const Sweep *sweep, bool isLeading) {
  return isLeading ? (AxisRange){0, sweep->split}
                   : (AxisRange){sweep->split, sweep->program->rank - sweep->split};
}

static AxisRange stepAxes(const Sweep *sweep) { return axesOf(sweep, !sweep->isByRows); }
static AxisRange resultAxes(const Sweep *sweep) { return axesOf(sweep, sweep->isByRows); }

static int64_t pointsOn(const int64_t *extents, AxisRange axes) {
  return productOf(extents + axes.first, axes.count);
}

bool stepsRunAlongRows(const Program *program, int split) {
  int last = program->rank - 1;
  assert(last < MAX_AXES);
  for (ptrdiff_t i = 0; i < arrlen(program->accesses); ++i) {
    const Access *access = &program->accesses[i];
    // A few results side by side move as one wide element.
    bool isShort = last > 0 && last > split &&
                   llabs(access->strides[last]) <= MAX_LANE_SIZE / program->extents[last];
    int fastest = access->buffer ? fastestAxis(program, access, isShort ? 1U << last : 0) : -1;
    if (fastest >= 0 && fastest < split && access->strides[last])
      return true;
  }
  return false;
}

bool suitsRows(const Program *program, int split) {
  enum { SHORTEST_ROW = 64, FEWEST_ACROSS = 16 };
  return productOf(program->extents, split) >= SHORTEST_ROW &&
         (productOf(program->extents + split, program->rank - split) < FEWEST_ACROSS ||
          stepsRunAlongRows(program, split));
}

static const Access *firstLoad(const Program *program) {
  for (ptrdiff_t i = 0; i < arrlen(program->accesses); ++i)
    if (program->accesses[i].buffer)
      return &program->accesses[i];
  return NULL;
}

/// Sorts `axes` so that the program's first load reads its memory from start to end.
static void sortByStride(const Program *program, int *axes, int count) {
  const Access *load = firstLoad(program);
  for (int i = 1; load && i < count; ++i)
    for (int j = i; j && llabs(load->strides[axes[j - 1]]) < llabs(load->strides[axes[j]]); --j) {
      int outer = axes[j];
      axes[j] = axes[j - 1];
      axes[j - 1] = outer;
    }
}

Program *programByRows(const Program *program, int *split, bool mayReorder) {
  int order[MAX_AXES], numLeading = program->rank - *split;
  for (int axis = 0; axis < program->rank; ++axis)
    order[axis] = (axis + *split) % program->rank;
  if (mayReorder)
    sortByStride(program, order + numLeading, *split);
  Register last = (Register)arrlen(program->code) - 1;
  Program *byRows = programExtract(program, &last, 1, true, order, program->rank);
  *split = programMergeAxes(byRows, numLeading);
  return byRows;
}

static void planTileByRows(Sweep *sweep) {
  enum { MOST_INTERLEAVED = 64 };
  const Program *program = sweep->program;
  const Access *load = firstLoad(program);
  int last = sweep->split - 1;
  // Rows that are interleaved in memory are taken together, so that it is read once.
  if (load && last >= 0 && fastestAxis(program, load, 0) == last)
    sweep->tile[last] = minInt(program->extents[last], MOST_INTERLEAVED);
  // A view needs no registers, so its tiles may be larger.
  growTile(sweep->tile, program->extents, program->rank,
           (programIsView(program) ? 4 : 1) * (int64_t)SWEEP_LANES);
}

static void planTileAcross(Sweep *sweep, int64_t mostResults) {
  enum { LANES_ACROSS_ROWS = 32, FEWEST_ALONG_ROWS = 256, FEWEST_TASKS = 2 };
  enum { RUNNING_BYTES_IN_PLACE = 16 << 10, LANES_IN_PLACE = 16 * SWEEP_LANES };
  const Program *program = sweep->program;
  AxisRange steps = stepAxes(sweep), results = resultAxes(sweep);
  int64_t *tile = sweep->tile;
  int64_t lanes =
      minInt(maxInt(FEWEST_ALONG_ROWS, sweep->numResults / FEWEST_TASKS),
             sweep->readsInPlace ? RUNNING_BYTES_IN_PLACE / program->code->size : TILE_LANES);
  // Across rows, few results leave room for long runs of each row.
  if (!sweep->readsInPlace && stepsRunAlongRows(program, sweep->split))
    lanes = maxInt(LANES_ACROSS_ROWS, SWEEP_LANES / pointsOn(program->extents, steps));
  growTile(tile + results.first, program->extents + results.first, results.count,
           minInt(lanes, mostResults));
  // One step of a long row is read where it lies, while several would be copied together.
  int64_t width = pointsOn(tile, results);
  if (sweep->readsInPlace || width <= TILE_LANES / 4 || width == sweep->numResults)
    growTile(tile, program->extents, steps.count,
             (sweep->readsInPlace ? LANES_IN_PLACE : SWEEP_LANES) / width);
}

void sweepPlan(Sweep *sweep, int64_t mostResults) {
  const Program *program = sweep->program;
  AxisRange results = resultAxes(sweep);
  int64_t *tile = sweep->tile;
  sweep->numResults = pointsOn(program->extents, results);
  sweep->numSegments = 1;
  for (int axis = 0; axis < program->rank; ++axis)
    tile[axis] = 1;
  if (sweep->isByRows)
    planTileByRows(sweep);
  else
    planTileAcross(sweep, mostResults);
  memcpy(sweep->task, program->extents, sizeof sweep->task);
  memcpy(sweep->task + results.first, tile + results.first, (size_t)results.count * sizeof *tile);
}

void sweepCutSegments(Sweep *sweep) {
  enum { SHORTEST_SEGMENT = 64 };
  const Program *program = sweep->program;
  Box whole = boxOfExtents(program->rank, program->extents);
  int64_t wanted = minInt(BATCHES, productOf(whole.extents, whole.rank) / POINTS_WORTH_A_THREAD) /
                   boxCountParts(&whole, sweep->task);
  // Each segment adds a step to every result, when they are put together.
  wanted = minInt(wanted, pointsOn(whole.extents, stepAxes(sweep)) / SHORTEST_SEGMENT);
  if (wanted < 2 || !stepAxes(sweep).count)
    return;
  int axis = stepAxes(sweep).first;
  int64_t tiles = divideRoundingUp(whole.extents[axis], sweep->tile[axis]);
  sweep->task[axis] = divideRoundingUp(tiles, wanted) * sweep->tile[axis];
  sweep->numSegments = divideRoundingUp(whole.extents[axis], sweep->task[axis]);
}

int64_t sweepResultsPerTile(const Sweep *sweep) { return pointsOn(sweep->tile, resultAxes(sweep)); }

/// The row-major position on `axes` of the box's first point.
static int64_t startOn(const Sweep *sweep, const Box *box, AxisRange axes) {
  int64_t start = 0;
  for (int axis = axes.first; axis < axes.first + axes.count; ++axis)
    start = start * sweep->program->extents[axis] + box->origin[axis];
  return start;
}

static Reason runTask(const Sweep *sweep, TileRunner *runner, const Box *task, void **scratch) {
  AxisRange steps = stepAxes(sweep), results = resultAxes(sweep);
  Box tile = boxPart(task, sweep->tile, 0);
  Span span = {.tile = &tile,
               .firstResult = startOn(sweep, task, results),
               .numResults = pointsOn(task->extents, results),
               .firstStep = startOn(sweep, task, steps),
               .segment = steps.count ? task->origin[steps.first] / sweep->task[steps.first] : 0,
               .startsSegment = true};
  Reason reason;
  do {
    span.numSteps = pointsOn(tile.extents, steps);
    reason = engineIsCancelled(sweep->engine) ? REASON_WORK : REASON_NONE;
    if (!reason && !sweep->readsInPlace)
      reason = runTile(runner, &tile, NULL, NULL);
    if (!reason)
      reason = sweep->visit(sweep, runner, &span, scratch);
    span.firstStep += span.numSteps;
    span.startsSegment = false;
  } while (!reason && boxNextPart(&tile, task, sweep->tile));
  return reason;
}

typedef struct {
  const Sweep *sweep;
  Box whole;
  int64_t numTasks;
  atomic_int_fast64_t nextTask;
  atomic_int reason;
} Tasks;

static void runTasks(void *userData) {
  Tasks *tasks = userData;
  const Sweep *sweep = tasks->sweep;
  TileRunner runner = {0};
  void *scratch = NULL;
  if (!sweep->readsInPlace)
    tileRunnerPrepare(&runner, sweep->engine->kernels, sweep->program,
                      productOf(sweep->tile, sweep->program->rank));
  // Neighbouring tasks go to one thread, so that it reads its input in long runs.
  int64_t batch = maxInt(1, tasks->numTasks / BATCHES), index = 0, end = 0;
  for (; !atomic_load(&tasks->reason); ++index) {
    if (index == end)
      end = (index = atomic_fetch_add(&tasks->nextTask, batch)) + batch;
    if (index >= tasks->numTasks)
      break;
    Box task = boxPart(&tasks->whole, sweep->task, index);
    Reason reason = runTask(sweep, &runner, &task, &scratch);
    if (reason)
      atomic_store(&tasks->reason, (int)reason);
  }
  free(scratch);
  tileRunnerDestroy(&runner);
}

bool sweepRun(const Sweep *sweep, int64_t stepWeight) {
  const Program *program = sweep->program;
  int64_t points = productOf(program->extents, program->rank);
  for (ptrdiff_t r = 0; r < arrlen(program->code); ++r) {
    int64_t weight = instructionWeight(program, &program->code[r]);
    if (program->code[r].opcode != OP_LOAD && weight &&
        !engineCharge(sweep->engine, points, weight))
      return false;
  }
  if (!engineCharge(sweep->engine, points, stepWeight) || !engineAccepts(sweep->engine, points))
    return false;
  Tasks tasks = {.sweep = sweep, .whole = boxOfExtents(program->rank, program->extents)};
  tasks.numTasks = boxCountParts(&tasks.whole, sweep->task);
  engineRunWorkers(sweep->engine, minInt(tasks.numTasks, points / POINTS_WORTH_A_THREAD), runTasks,
                   &tasks);
  if (points > POINTS_WORTH_A_THREAD)
    releaseInputsOfBox(program, &tasks.whole);
  return !tasks.reason || engineFail(sweep->engine, (Reason)tasks.reason);
}

Reason runCarried(const TileRunner *runner, const Instruction *instruction, char *out,
                  const char *const operands[3], int64_t count) {
  if (instruction->opcode != OP_GATHER)
    return runLanes(runner, instruction, out, operands, count);
  const Access *table = &runner->program->accesses[instruction->access];
  runner->kernels->gather[sizeClass(instruction->size)](out, table->buffer->data + table->offset, 0,
                                                        operands[0], count);
  return REASON_NONE;
}
