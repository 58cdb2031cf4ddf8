#include "passes/eval/tiles/tile.h"

#include "passes/eval/tiles/fusions.h"
#include "passes/eval/tiles/product.h"
#include "passes/eval/tiles/tiling.h"

static void runIndex(const Kernels *kernels, const Access *access, const Box *tile, char *out) {
  PlaneWalk walk;
  planeWalkStart(&walk, tile, (const int64_t *[]){access->strides}, 1);
  int64_t rows = planeWalkRows(&walk), columns = planeWalkColumns(&walk);
  const int64_t *steps = walk.strides[0] + walk.rank - 2;
  do {
    kernels->index(out, wrappingMultiplyAdd(boxStartIn(tile, access), 1, walk.offsets[0]), steps[0],
                   steps[1], rows, columns);
    out += rows * columns * (int64_t)sizeof(int64_t);
  } while (planeWalkNext(&walk));
}

/// Each row of `offsets` is dense, or has one value.
static void gatherPlane(const Kernels *kernels, int size, Plane to, Plane from, Plane offsets,
                        int64_t rows, int64_t columns) {
  if (!offsets.column && from.column == size) {
    kernels->gatherRows(to, from, offsets, rows, columns * size);
    return;
  }
  for (int64_t row = 0; row < rows; ++row) {
    Plane out = planeFrom(to, row, 0), in = planeFrom(from, row, 0);
    const char *own = planeFrom(offsets, row, 0).data;
    int64_t first;
    memcpy(&first, own, sizeof first);
    if (offsets.column)
      kernels->gather[sizeClass(size)](out.data, in.data, in.column, own, columns);
    else
      kernels->copy[sizeClass(size)](out, (Plane){in.data + first, 0, in.column}, 1, columns);
  }
}

static void runGather(const TileRunner *runner, const Instruction *instruction,
                      const Access *access, const Box *tile, char *out) {
  const Instruction *operand = &runner->program->code[instruction->operands[0]];
  const Lanes *lanes = &runner->lanes[instruction->operands[0]];
  int size = instruction->size;
  if (operand->size <= 2) {
    runner->kernels->lookUp[sizeClass(operand->size)][sizeClass(size)](
        out, lanes->data, access->buffer->data, NULL, productOf(tile->extents, tile->rank), 0);
    return;
  }
  int64_t outStrides[MAX_AXES], laneStrides[MAX_AXES];
  denseStrides(outStrides, tile->extents, tile->rank, size);
  for (int axis = 0; axis < tile->rank; ++axis)
    laneStrides[axis] = operand->axes >> axis & 1 ? outStrides[axis] / size * operand->size : 0;
  const int64_t *strides[] = {outStrides, access->strides,
                              lanes->isUnloaded ? runner->program->accesses[operand->access].strides
                                                : laneStrides};
  PlaneWalk walk;
  planeWalkStart(&walk, tile, strides, COUNT_OF(strides));
  const char *first = access->buffer->data + boxStartIn(tile, access);
  do
    gatherPlane(runner->kernels, size, planeWalkPlane(&walk, 0, out),
                planeWalkPlane(&walk, 1, first), planeWalkPlane(&walk, 2, lanes->data),
                planeWalkRows(&walk), planeWalkColumns(&walk));
  while (planeWalkNext(&walk));
}

Reason runLanes(const TileRunner *runner, const Instruction *instruction, char *out,
                const char *const operands[3], int64_t count) {
  if (instruction->opcode == OP_REQUIRE)
    return operands[0] && memchr(operands[0], 0, (size_t)count) ? (Reason)instruction->parameter
                                                                : REASON_NONE;
  int firstSize = runner->program->code[instruction->operands[0]].size;
  LaneKernel *kernel =
      runner->kernels
          ->lanes[instruction->opcode][sizeClass(firstSize)][sizeClass(instruction->size)];
  if (operands[1] && runner->lanes[instruction->operands[1]].isUniform)
    kernel = runner->kernels->withUniform[instruction->opcode][sizeClass(firstSize)];
  kernel(out, operands[0], operands[1], operands[2], count, instruction->parameter);
  return REASON_NONE;
}

/// A tile as planes of rows that are long enough for a kernel each. A row may span several axes.
typedef struct {
  const Box *tile;
  /// The first axis of a row. Rows follow each other along `axis`, and planes on the axes before
  /// it.
  int split, axis;
  /// Of the rows in a plane, of the lanes in a row, and of those in the tile.
  int64_t count, length, lanes;
} Rows;

enum { SHORTEST_ROW = 96 };

/// Rows take in further axes until they have `wanted` lanes.
static Rows rowsOf(const Box *tile, int64_t wanted) {
  Rows rows = {.tile = tile, .split = tile->rank, .count = 1, .length = 1};
  while (rows.split > 0 && (rows.length < wanted || tile->extents[rows.split - 1] == 1))
    rows.length *= tile->extents[--rows.split];
  rows.lanes = rows.length * productOf(tile->extents, rows.split);
  if (rows.split) {
    rows.axis = rows.split - 1;
    rows.count = tile->extents[rows.axis];
  }
  return rows;
}

/// Whether `strides` lay each row out with `size` bytes from lane to lane.
static bool rowsHaveStep(const Rows *rows, const int64_t *strides, int64_t size) {
  for (int axis = rows->tile->rank - 1; axis >= rows->split; --axis) {
    if (rows->tile->extents[axis] > 1 && strides[axis] != size)
      return false;
    size *= rows->tile->extents[axis];
  }
  return rows->length >= SHORTEST_ROW;
}

/// Goes through the planes. If no operand has strides, the whole tile is one row.
typedef struct {
  Rows rows;
  int64_t point[MAX_AXES], firstLane;
} RowWalk;

static void rowWalkStart(RowWalk *walk, const Rows *rows, bool isStrided) {
  walk->rows = isStrided ? *rows : (Rows){rows->tile, .count = 1, .length = rows->lanes};
  walk->firstLane = 0;
  for (int axis = 0; axis < walk->rows.axis; ++axis)
    walk->point[axis] = 0;
}

static bool rowWalkNext(RowWalk *walk) {
  walk->firstLane += walk->rows.count * walk->rows.length;
  return walk->rows.axis && nextPoint(walk->point, walk->rows.tile->extents, walk->rows.axis);
}

static Plane rowWalkPlane(const RowWalk *walk, const TileRunner *runner, Register r) {
  const Lanes *lanes = &runner->lanes[r];
  char *data = (char *)lanes->data;
  if (lanes->strides)
    return (Plane){.data = data + offsetOfPoint(walk->point, lanes->strides, walk->rows.axis),
                   .row = lanes->strides[walk->rows.axis]};
  int64_t size = lanes->isUniform ? 0 : runner->program->code[r].size;
  return (Plane){.data = data + walk->firstLane * size, .row = walk->rows.length * size};
}

static void runLoad(const TileRunner *runner, const Access *access, int size, const Rows *rows,
                    Lanes *lanes) {
  const Box *tile = rows->tile;
  const char *first = access->buffer->data + boxStartIn(tile, access);
  bool isDense = boxIsDense(tile, access->strides, size);
  int64_t step = access->strides[boxColumnAxis(tile)];
  lanes->isUniform = lanes->mayBeUniform && rowsHaveStep(rows, access->strides, 0);
  if (lanes->isUniform ||
      (!isDense && lanes->mayBeStrided && rowsHaveStep(rows, access->strides, size)))
    lanes->strides = access->strides;
  lanes->isUnloaded = lanes->onlyDisplaces && (step == 0 || step == size);
  if (isDense || lanes->strides || lanes->isUnloaded) {
    lanes->data = first;
    return;
  }
  int64_t strides[MAX_AXES];
  denseStrides(strides, tile->extents, tile->rank, size);
  copyBox(runner->kernels, tile, size, (char *)lanes->data, strides, first, access->strides);
}

static Reason runKernel(const TileRunner *runner, Register r, const Rows *rows) {
  const Instruction *instruction = &runner->program->code[r];
  const Register *operands = instruction->operands;
  const char *whole[3] = {NULL, NULL, NULL};
  int numOperands = 0;
  bool isStrided = runner->lanes[r].strides;
  for (; numOperands < 3 && operands[numOperands] != NO_REGISTER; ++numOperands) {
    whole[numOperands] = runner->lanes[operands[numOperands]].data;
    isStrided |= runner->lanes[operands[numOperands]].strides != NULL;
  }
  if (!isStrided)
    return runLanes(runner, instruction, (char *)runner->lanes[r].data, whole, rows->lanes);
  RowWalk walk;
  rowWalkStart(&walk, rows, true);
  Reason reason = REASON_NONE;
  do {
    Plane out = rowWalkPlane(&walk, runner, r), in[3];
    for (int i = 0; i < numOperands; ++i)
      in[i] = rowWalkPlane(&walk, runner, operands[i]);
    for (int64_t row = 0; !reason && row < walk.rows.count; ++row) {
      const char *inRow[3] = {NULL, NULL, NULL};
      for (int i = 0; i < numOperands; ++i)
        inRow[i] = in[i].data + row * in[i].row;
      reason = runLanes(runner, instruction, out.data + row * out.row, inRow, walk.rows.length);
    }
  } while (!reason && rowWalkNext(&walk));
  return reason;
}

static void runFusion(const TileRunner *runner, const Lanes *end, const Rows *rows) {
  FusionStep steps[LONGEST_FUSION * MOST_STEPS_PER_INSTRUCTION];
  bool isStrided = false;
  for (int i = 0; i < end->numSteps; ++i) {
    const PlannedStep *step = &end->steps[i];
    const Lanes *lanes = step->lanes == NO_REGISTER ? &(Lanes){0} : &runner->lanes[step->lanes];
    steps[i] = (FusionStep){.operation = FUSION_OPERATION(
                                step->action, lanes->isUniform ? LANES_UNIFORM : step->format),
                            .data = end->slot};
    isStrided |= lanes->strides != NULL;
  }
  RowWalk walk;
  rowWalkStart(&walk, rows, isStrided);
  do {
    for (int i = 0; i < end->numSteps; ++i)
      if (end->steps[i].lanes != NO_REGISTER) {
        Plane plane = rowWalkPlane(&walk, runner, end->steps[i].lanes);
        steps[i].data = plane.data;
        steps[i].rowStride = plane.row;
      }
    runner->kernels->fusion.run(steps, end->numSteps, walk.rows.count, walk.rows.length);
  } while (rowWalkNext(&walk));
}

static void runAccess(const TileRunner *runner, Register r, const Rows *rows) {
  const Program *program = runner->program;
  const Instruction *instruction = &program->code[r];
  const Access *access = &program->accesses[instruction->access];
  char *to = (char *)runner->lanes[r].data;
  if (instruction->opcode == OP_INDEX)
    runIndex(runner->kernels, access, rows->tile, to);
  else if (instruction->opcode == OP_GATHER)
    runGather(runner, instruction, access, rows->tile, to);
  else if (instruction->opcode == OP_DOT)
    runProduct(runner->kernels, program, instruction, rows->tile,
               runner->lanes[instruction->operands[0]].data, to, runner->scratch);
  else
    runLoad(runner, access, instruction->size, rows, &runner->lanes[r]);
}

/// Lets the last instruction write straight to `out`, if it can.
static void placeResult(const Instruction *last, Lanes *lanes, const Rows *rows, const char *out,
                        const int64_t *outStrides) {
  if (boxIsDense(rows->tile, outStrides, last->size)) {
    lanes->data = out;
  } else if (!accessesOf(last->opcode) && rowsHaveStep(rows, outStrides, last->size)) {
    lanes->data = out;
    lanes->strides = outStrides;
  }
}

static Reason runStage(TileRunner *runner, TileStage stage, const Box *tile, char *out,
                       const int64_t *outStrides) {
  const Program *program = runner->program;
  Register last = (Register)arrlen(program->code) - 1;
  Rows rows = rowsOf(tile, maxInt(SHORTEST_ROW, runner->kernels->fusion.blockLanes));
  bool runsFusions = rows.length >= runner->kernels->fusion.blockLanes;
  for (Register r = 0; r <= last; ++r) {
    const Instruction *instruction = &program->code[r];
    Lanes *lanes = &runner->lanes[r];
    if (instruction->opcode == OP_CONSTANT || instruction->dependsOnCarry ||
        !(lanes->stages & stage))
      continue;
    lanes->data = lanes->slot;
    lanes->strides = NULL;
    if (r == last && out)
      placeResult(instruction, lanes, &rows, out, outStrides);
    Reason reason = REASON_NONE;
    if (accessesOf(instruction->opcode))
      runAccess(runner, r, &rows);
    else if (!runsFusions || !lanes->fusionEnd)
      reason = runKernel(runner, r, &rows);
    else if (lanes->fusionEnd == r)
      runFusion(runner, lanes, &rows);
    if (reason)
      return reason;
  }
  if (out && runner->lanes[last].data != out) {
    int size = program->code[last].size;
    int64_t strides[MAX_AXES];
    denseStrides(strides, tile->extents, tile->rank, size);
    copyBox(runner->kernels, tile, size, out, outStrides, runner->lanes[last].data, strides);
  }
  return REASON_NONE;
}

Reason runTile(TileRunner *runner, const Box *tile, char *out, const int64_t *outStrides) {
  if (!runner->isStaged || !out)
    return runStage(runner, EVERY_STAGE, tile, out, outStrides);
  const Program *program = runner->program;
  int64_t extents[MAX_AXES];
  for (int axis = 0; axis < tile->rank; ++axis)
    extents[axis] = 1;
  growTile(extents, tile->extents, tile->rank, TILE_LANES);
  Box part = boxPart(tile, extents, 0);
  int64_t origin = offsetOfPoint(tile->origin, outStrides, tile->rank);
  Reason reason = runStage(runner, UP_TO_PRODUCTS, tile, NULL, NULL);
  while (!reason) {
    reason =
        runStage(runner, AFTER_PRODUCTS, &part,
                 out + (offsetOfPoint(part.origin, outStrides, tile->rank) - origin), outStrides);
    for (ptrdiff_t r = 0; r < arrlen(program->code); ++r)
      if (program->code[r].opcode == OP_DOT)
        runner->lanes[r].data += productOf(part.extents, part.rank) * program->code[r].size;
    if (!boxNextPart(&part, tile, extents))
      break;
  }
  return reason;
}
