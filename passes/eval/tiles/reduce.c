#include "passes/eval/tiles/reduce.h"

#include "passes/eval/tiles/tile.h"
#include "passes/eval/tiles/tiling.h"

typedef struct {
  const Kernels *kernels;
  const Reduction *reduction;
  /// Dense in the results, and consecutive in the steps.
  int64_t tile[MAX_AXES];
  /// Cuts the program into tasks: all steps of one tile of results.
  int64_t task[MAX_AXES];
  int64_t numTasks;
  /// If the whole step is `carry = op(carry, folded)`: that op's kernel.
  FoldKernel *fold;
  Register folded;
  atomic_int_fast64_t nextTask;
  atomic_int reason;
} Reducing;

static void findFoldKernel(Reducing *reducing) {
  const Reduction *reduction = reducing->reduction;
  const Instruction *code = reduction->program->code, *update = &code[reduction->updates[0]];
  int numCarried = 0;
  for (ptrdiff_t r = 0; r < arrlen(code); ++r)
    numCarried += code[r].dependsOnCarry;
  FoldKernel *fold = reducing->kernels->fold[update->opcode][sizeClass(update->size)];
  if (reduction->numResults != 1 || numCarried != 2 || !fold)
    return;
  reducing->folded = update->operands[code[update->operands[0]].dependsOnCarry];
  if (!code[reducing->folded].dependsOnCarry)
    reducing->fold = fold;
}

static void chooseTiles(Reducing *reducing) {
  enum { LANES_ACROSS_ROWS = 32, LANES_ALONG_ROWS = TILE_LANES / 4 };
  const Program *program = reducing->reduction->program;
  int split = reducing->reduction->numSequential;
  int64_t lanes = LANES_ALONG_ROWS;
  for (ptrdiff_t i = 0; i < arrlen(program->accesses); ++i) {
    const Access *access = &program->accesses[i];
    int fastest = access->buffer ? fastestAxis(program, access, 0) : -1;
    if (fastest >= 0 && fastest < split && access->strides[program->rank - 1])
      lanes = LANES_ACROSS_ROWS;
  }
  for (int axis = 0; axis < program->rank; ++axis)
    reducing->tile[axis] = 1;
  growTile(reducing->tile + split, program->extents + split, program->rank - split, lanes);
  growTile(reducing->tile, program->extents, split,
           2L * TILE_LANES / productOf(reducing->tile, program->rank));
  for (int axis = 0; axis < program->rank; ++axis)
    reducing->task[axis] = axis < split ? program->extents[axis] : reducing->tile[axis];
}

/// The lanes of `r` in one step of the tile.
static const char *lanesInStep(const TileRunner *runner, Register r, int64_t firstLane) {
  const Instruction *instruction = &runner->program->code[r];
  return runner->lanes[r] + (instruction->dependsOnCarry ? 0 : firstLane * instruction->size);
}

/// `firstResult` is the position of the tile's `count` results.
static Reason runSteps(const Reduction *reduction, TileRunner *runner, int64_t firstResult,
                       int64_t count, int64_t steps) {
  const Instruction *code = reduction->program->code;
  for (int64_t firstLane = 0; firstLane < steps * count; firstLane += count) {
    for (Register r = 0; r < arrlen(code); ++r) {
      if (code[r].opcode == OP_CARRY) {
        runner->lanes[r] = reduction->results[code[r].parameter] + firstResult * code[r].size;
      } else if (code[r].dependsOnCarry) {
        const char *operands[3] = {NULL, NULL, NULL};
        for (int i = 0; i < 3 && code[r].operands[i] != NO_REGISTER; ++i)
          operands[i] = lanesInStep(runner, code[r].operands[i], firstLane);
        Reason reason = runLanes(runner, &code[r], runner->slots[r], operands, count);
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
  const Program *program = reduction->program;
  int split = reduction->numSequential, numParallel = program->rank - split;
  int64_t strides[MAX_AXES];
  denseStrides(strides, program->extents + split, numParallel, 1);
  int64_t firstResult = offsetOfPoint(task->origin + split, strides, numParallel);
  int64_t count = productOf(task->extents + split, numParallel);
  Box tile = boxPart(task, reducing->tile, 0);
  Reason reason;
  do {
    int64_t steps = productOf(tile.extents, split);
    reason = runTile(runner, &tile, NULL, NULL);
    if (!reason && reducing->fold)
      reducing->fold(reduction->results[0] + firstResult * program->code[reducing->folded].size,
                     runner->lanes[reducing->folded], count, steps);
    else if (!reason)
      reason = runSteps(reduction, runner, firstResult, count, steps);
  } while (!reason && boxNextPart(&tile, task, reducing->tile));
  return reason;
}

static void runTasks(void *userData) {
  Reducing *reducing = userData;
  const Program *program = reducing->reduction->program;
  Box whole = boxOfExtents(program->rank, program->extents);
  TileRunner runner = {0};
  tileRunnerPrepare(&runner, reducing->kernels, program, productOf(reducing->tile, program->rank));
  for (int64_t index; !atomic_load(&reducing->reason) &&
                      (index = atomic_fetch_add(&reducing->nextTask, 1)) < reducing->numTasks;) {
    Box task = boxPart(&whole, reducing->task, index);
    Reason reason = runTask(reducing, &runner, &task);
    if (reason)
      atomic_store(&reducing->reason, (int)reason);
  }
  tileRunnerDestroy(&runner);
}

bool reduce(Engine *engine, const Reduction *reduction) {
  enum { POINTS_WORTH_A_THREAD = 1 << 16 };
  const Program *program = reduction->program;
  Reducing reducing = {.kernels = engine->kernels, .reduction = reduction};
  findFoldKernel(&reducing);
  chooseTiles(&reducing);

  int split = reduction->numSequential;
  int64_t points = productOf(program->extents, program->rank);
  int64_t lanes = productOf(reducing.tile + split, program->rank - split);
  for (ptrdiff_t r = 0; r < arrlen(program->code); ++r) {
    const Instruction *instruction = &program->code[r];
    int64_t weight = instructionWeight(program, instruction);
    // A step on few lanes takes as long as a scalar one.
    if (weight && instruction->dependsOnCarry)
      weight += (reducing.fold ? WEIGHT_SCALAR / 4 : WEIGHT_SCALAR) / lanes;
    bool isStep = instruction->opcode != OP_LOAD && weight;
    if (isStep && !engineCharge(engine, points, weight))
      return false;
  }
  if (!engineCanAfford(engine, points))
    return engineFail(engine, REASON_WORK);

  Box whole = boxOfExtents(program->rank, program->extents);
  reducing.numTasks = boxCountParts(&whole, reducing.task);
  engineRunWorkers(engine, minInt(reducing.numTasks, points / POINTS_WORTH_A_THREAD), runTasks,
                   &reducing);
  return !reducing.reason || engineFail(engine, (Reason)reducing.reason);
}
