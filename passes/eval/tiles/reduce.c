#include "passes/eval/tiles/reduce.h"

#include "passes/eval/tiles/tile.h"
#include "passes/eval/tiles/tiling.h"

typedef struct {
  const Engine *engine;
  const Reduction *reduction;
  /// The program that runs, and where its two kinds of axes start.
  const Program *program;
  int firstParallel, firstSequential, numParallel;
  /// Dense in the results, and consecutive in the steps.
  int64_t tile[MAX_AXES];
  /// Cuts the program into tasks: all steps of one tile of results.
  int64_t task[MAX_AXES];
  int64_t numTasks;
  /// If the whole step is `carry = op(carry, folded)`: that op's kernel.
  FoldKernel *fold;
  Register folded;
  /// If not null, the program with its steps last, for a `fold` that takes a row per result.
  Program *byRows;
  atomic_int_fast64_t nextTask;
  atomic_int reason;
} Reducing;

static void findFoldKernel(Reducing *reducing) {
  const Reduction *reduction = reducing->reduction;
  const Instruction *code = reduction->program->code, *update = &code[reduction->updates[0]];
  int numCarried = 0;
  for (ptrdiff_t r = 0; r < arrlen(code); ++r)
    numCarried += code[r].dependsOnCarry;
  FoldKernel *fold = reducing->engine->kernels->fold[update->opcode][sizeClass(update->size)];
  if (reduction->numResults != 1 || numCarried != 2 || !fold)
    return;
  reducing->folded = update->operands[code[update->operands[0]].dependsOnCarry];
  if (!code[reducing->folded].dependsOnCarry)
    reducing->fold = fold;
}

/// Whether some input is denser along the steps than along the results.
static bool stepsRunAlongRows(const Program *program, int split) {
  for (ptrdiff_t i = 0; i < arrlen(program->accesses); ++i) {
    const Access *access = &program->accesses[i];
    int fastest = access->buffer ? fastestAxis(program, access, 0) : -1;
    if (fastest >= 0 && fastest < split && access->strides[program->rank - 1])
      return true;
  }
  return false;
}

/// Sorts `axes` so that the program's first load reads its memory from start to end.
static void sortByStride(const Program *program, int *axes, int count) {
  const Access *load = program->accesses;
  while (!load->buffer)
    ++load;
  for (int i = 1; i < count; ++i)
    for (int j = i; j && llabs(load->strides[axes[j - 1]]) < llabs(load->strides[axes[j]]); --j) {
      int outer = axes[j];
      axes[j] = axes[j - 1];
      axes[j - 1] = outer;
    }
}

/// Where the order of the steps does not matter, long rows need no transposing.
static void tryFoldingByRows(Reducing *reducing) {
  enum { SHORTEST_ROW = 64 };
  const Reduction *reduction = reducing->reduction;
  const Program *program = reduction->program;
  const Instruction *update = &program->code[reduction->updates[0]];
  FoldKernel *fold =
      reducing->engine->kernels->foldEachRow[update->opcode][sizeClass(update->size)];
  int split = reduction->numSequential, order[MAX_AXES];
  if (!reducing->fold || !fold || productOf(program->extents, split) < SHORTEST_ROW ||
      !stepsRunAlongRows(program, split) || programHas(program, OP_REQUIRE))
    return;
  for (int axis = 0; axis < program->rank; ++axis)
    order[axis] = (axis + split) % program->rank;
  int numParallel = program->rank - split;
  sortByStride(program, order + numParallel, split);
  reducing->fold = fold;
  reducing->byRows = programExtract(program, &reducing->folded, 1, false, order, program->rank);
  reducing->program = reducing->byRows;
  reducing->firstParallel = 0;
  reducing->numParallel = reducing->firstSequential =
      programMergeAxes(reducing->byRows, numParallel);
}

static void chooseTiles(Reducing *reducing) {
  enum { LANES_ACROSS_ROWS = 32, LANES_ALONG_ROWS = TILE_LANES / 4 };
  const Program *program = reducing->program;
  int numParallel = reducing->numParallel, numSequential = program->rank - numParallel;
  int64_t *tile = reducing->tile;
  for (int axis = 0; axis < program->rank; ++axis)
    tile[axis] = 1;
  if (reducing->byRows) {
    growTile(tile, program->extents, program->rank, 2L * TILE_LANES);
  } else {
    growTile(tile + numSequential, program->extents + numSequential, numParallel,
             stepsRunAlongRows(program, numSequential) ? LANES_ACROSS_ROWS : LANES_ALONG_ROWS);
    growTile(tile, program->extents, numSequential,
             2L * TILE_LANES / productOf(tile, program->rank));
  }
  memcpy(reducing->task, program->extents, sizeof reducing->task);
  for (int axis = 0; axis < numParallel; ++axis)
    reducing->task[reducing->firstParallel + axis] = tile[reducing->firstParallel + axis];
}

/// The lanes of `r` in one step of the tile.
static const char *lanesInStep(const TileRunner *runner, Register r, int64_t firstLane) {
  const Instruction *instruction = &runner->program->code[r];
  return runner->lanes[r].data + (instruction->dependsOnCarry ? 0 : firstLane * instruction->size);
}

/// `firstResult` is the position of the tile's `count` results.
static Reason runSteps(const Reduction *reduction, TileRunner *runner, int64_t firstResult,
                       int64_t count, int64_t steps) {
  const Instruction *code = reduction->program->code;
  for (int64_t firstLane = 0; firstLane < steps * count; firstLane += count) {
    for (Register r = 0; r < arrlen(code); ++r) {
      if (code[r].opcode == OP_CARRY) {
        runner->lanes[r].data = reduction->results[code[r].parameter] + firstResult * code[r].size;
      } else if (code[r].dependsOnCarry) {
        const char *operands[3] = {NULL, NULL, NULL};
        for (int i = 0; i < 3 && code[r].operands[i] != NO_REGISTER; ++i)
          operands[i] = lanesInStep(runner, code[r].operands[i], firstLane);
        Reason reason = runLanes(runner, &code[r], runner->lanes[r].slot, operands, count);
        if (reason)
          return reason;
      }
    }
    for (int i = 0; i < reduction->numResults; ++i) {
      int size = code[reduction->updates[i]].size;
      memcpy(reduction->results[i] + firstResult * size,
             lanesInStep(runner, reduction->updates[i], firstLane), (size_t)(count * size));
    }
  }
  return REASON_NONE;
}

static Reason runTask(const Reducing *reducing, TileRunner *runner, const Box *task) {
  const Reduction *reduction = reducing->reduction;
  const Program *program = reducing->program;
  int split = reducing->firstParallel, numParallel = reducing->numParallel;
  int64_t strides[MAX_AXES];
  denseStrides(strides, program->extents + split, numParallel, 1);
  int64_t firstResult = offsetOfPoint(task->origin + split, strides, numParallel);
  int64_t count = productOf(task->extents + split, numParallel);
  Box tile = boxPart(task, reducing->tile, 0);
  Reason reason;
  do {
    int64_t steps =
        productOf(tile.extents + reducing->firstSequential, program->rank - numParallel);
    reason = engineIsCancelled(reducing->engine) ? REASON_WORK : runTile(runner, &tile, NULL, NULL);
    if (!reason && reducing->fold)
      reducing->fold(reduction->results[0] + firstResult * program->code[reducing->folded].size,
                     runner->lanes[reducing->folded].data, count, steps);
    else if (!reason)
      reason = runSteps(reduction, runner, firstResult, count, steps);
  } while (!reason && boxNextPart(&tile, task, reducing->tile));
  return reason;
}

static void runTasks(void *userData) {
  enum { BATCHES = 64 };
  Reducing *reducing = userData;
  const Program *program = reducing->program;
  Box whole = boxOfExtents(program->rank, program->extents);
  TileRunner runner = {0};
  tileRunnerPrepare(&runner, reducing->engine->kernels, program,
                    productOf(reducing->tile, program->rank));
  // Neighbouring tasks go to one thread, so that it reads its input in long runs.
  int64_t batch = maxInt(1, reducing->numTasks / BATCHES), index = 0, end = 0;
  for (; !atomic_load(&reducing->reason); ++index) {
    if (index == end)
      end = (index = atomic_fetch_add(&reducing->nextTask, batch)) + batch;
    if (index >= reducing->numTasks)
      break;
    Box task = boxPart(&whole, reducing->task, index);
    Reason reason = runTask(reducing, &runner, &task);
    if (reason)
      atomic_store(&reducing->reason, (int)reason);
  }
  tileRunnerDestroy(&runner);
}

static bool chargeSteps(Engine *engine, const Reducing *reducing) {
  const Program *program = reducing->reduction->program;
  int64_t points = productOf(program->extents, program->rank);
  int64_t lanes = productOf(reducing->tile + reducing->firstParallel, reducing->numParallel);
  for (ptrdiff_t r = 0; r < arrlen(program->code); ++r) {
    const Instruction *instruction = &program->code[r];
    int64_t weight = instructionWeight(program, instruction);
    // A step on few lanes takes as long as a scalar one.
    if (weight && instruction->dependsOnCarry && !reducing->byRows)
      weight += (reducing->fold ? WEIGHT_SCALAR / 4 : WEIGHT_SCALAR) / lanes;
    if (instruction->opcode != OP_LOAD && weight && !engineCharge(engine, points, weight))
      return false;
  }
  return true;
}

bool reduce(Engine *engine, const Reduction *reduction) {
  enum { POINTS_WORTH_A_THREAD = 1 << 16 };
  Reducing reducing = {.engine = engine,
                       .reduction = reduction,
                       .program = reduction->program,
                       .firstParallel = reduction->numSequential,
                       .numParallel = reduction->program->rank - reduction->numSequential};
  findFoldKernel(&reducing);
  tryFoldingByRows(&reducing);
  chooseTiles(&reducing);
  bool isAffordable = chargeSteps(engine, &reducing);
  if (isAffordable) {
    Box whole = boxOfExtents(reducing.program->rank, reducing.program->extents);
    reducing.numTasks = boxCountParts(&whole, reducing.task);
    int64_t threads = productOf(whole.extents, whole.rank) / POINTS_WORTH_A_THREAD;
    engineRunWorkers(engine, minInt(reducing.numTasks, threads), runTasks, &reducing);
  }
  programRelease(reducing.byRows);
  return isAffordable && (!reducing.reason || engineFail(engine, (Reason)reducing.reason));
}
