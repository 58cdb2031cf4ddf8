#include "passes/eval/tiles/tile.h"

#include "passes/eval/tiles/product.h"
#include "passes/eval/tiles/tiling.h"

enum { CACHE_LINE = 64 };

/// A product needs a tile that is too large for the first-level cache. What follows it runs on
/// parts of that tile which fit.
typedef enum { UP_TO_PRODUCTS = 1, AFTER_PRODUCTS = 2, EVERY_STAGE = 3 } TileStage;

static bool outlastsStage(const Instruction *instruction) {
  return instruction->opcode == OP_CONSTANT || instruction->opcode == OP_DOT;
}

/// Gives each instruction a slot, reusing those whose last reader has run. Returns their number.
static int assignSlots(const Program *program, int *slots) {
  Register count = (Register)arrlen(program->code);
  Register *lastReader = allocate(2 * (size_t)count, sizeof(Register));
  int *unused = lastReader + count, numUnused = 0, numSlots = 0;
  for (Register r = 0; r < count; ++r) {
    const Instruction *instruction = &program->code[r];
    for (int i = 0; i < 3 && instruction->operands[i] != NO_REGISTER; ++i) {
      Register *last = &lastReader[instruction->operands[i]];
      *last = instruction->dependsOnCarry || *last == count ? count : r;
    }
    if (outlastsStage(instruction))
      lastReader[r] = count;
  }
  for (Register r = 0; r < count; ++r) {
    const Instruction *instruction = &program->code[r];
    bool needsOwn = outlastsStage(instruction) || instruction->dependsOnCarry;
    slots[r] = numUnused && !needsOwn ? unused[--numUnused] : numSlots++;
    for (int i = 0; i < 3 && instruction->operands[i] != NO_REGISTER; ++i)
      if (lastReader[instruction->operands[i]] == r) {
        lastReader[instruction->operands[i]] = count;
        unused[numUnused++] = slots[instruction->operands[i]];
      }
  }
  free(lastReader);
  return numSlots;
}

/// Finds the loads and constants that need not be laid out as dense lanes.
static void findLooseOperands(const Kernels *kernels, const Program *program, Lanes *lanes) {
  Register last = (Register)arrlen(program->code) - 1;
  // A reduction reads its registers as they lie.
  bool isReduction = programHas(program, OP_CARRY);
  for (Register r = 0; r <= last; ++r) {
    const Instruction *instruction = &program->code[r];
    bool isLoose = r < last && !isReduction;
    lanes[r] = (Lanes){.mayBeStrided = isLoose,
                       .mayBeUniform = isLoose,
                       .onlyDisplaces = isLoose && instruction->size == sizeof(int64_t)};
    bool takesUniform = kernels->withUniform[instruction->opcode][sizeClass(instruction->size)];
    for (int i = 0; i < 3 && instruction->operands[i] != NO_REGISTER; ++i) {
      Lanes *operand = &lanes[instruction->operands[i]];
      operand->mayBeStrided &= !accessesOf(instruction->opcode);
      operand->mayBeUniform &= takesUniform && i == 1;
      operand->onlyDisplaces &= instruction->opcode == OP_GATHER;
    }
  }
}

/// Returns whether to use them. Parts are too low for a transposed load, and a requirement must
/// keep its place before the gather that it guards.
static bool findStages(const Program *program, Lanes *lanes) {
  Register last = (Register)arrlen(program->code) - 1;
  bool pays = programHas(program, OP_DOT) && program->code[last].opcode != OP_DOT &&
              !programHas(program, OP_CARRY) && !programHas(program, OP_REQUIRE);
  for (Register r = last; r >= 0; --r) {
    const Instruction *instruction = &program->code[r];
    if (!lanes[r].stages || instruction->opcode == OP_DOT)
      lanes[r].stages = instruction->opcode == OP_DOT ? UP_TO_PRODUCTS : AFTER_PRODUCTS;
    for (int i = 0; i < 3 && instruction->operands[i] != NO_REGISTER; ++i)
      lanes[instruction->operands[i]].stages |= lanes[r].stages;
    if (pays && instruction->opcode == OP_LOAD && instruction->axes)
      pays = fastestAxis(program, &program->accesses[instruction->access], 0) ==
             31 - __builtin_clz(instruction->axes);
  }
  return pays;
}

void tileRunnerPrepare(TileRunner *runner, const Kernels *kernels, const Program *program,
                       int64_t lanes) {
  size_t count = arrlenu(program->code), widest = 1, scratchBytes = 0;
  for (size_t r = 0; r < count; ++r) {
    const Instruction *instruction = &program->code[r];
    widest = instruction->size > widest ? instruction->size : widest;
    if (instruction->opcode == OP_DOT)
      scratchBytes = PRODUCT_SCRATCH_BYTES;
  }
  // An odd count of lines, so that the slots do not compete for the same cache sets.
  size_t slotBytes = (((size_t)lanes * widest / CACHE_LINE + 1) | 1) * CACHE_LINE;
  int *slots = allocate(count, sizeof(int));
  size_t registerBytes = (size_t)assignSlots(program, slots) * slotBytes;
  size_t needed = count * sizeof(Lanes) + CACHE_LINE + registerBytes + scratchBytes;
  if (needed > runner->capacity) {
    free(runner->memory);
    runner->memory = allocateUninitialised(needed);
    runner->capacity = needed;
  }
  runner->kernels = kernels;
  runner->program = program;
  runner->lanes = runner->memory;
  findLooseOperands(kernels, program, runner->lanes);
  runner->isStaged = findStages(program, runner->lanes);
  char *first = (char *)(runner->lanes + count);
  first += CACHE_LINE - (uintptr_t)first % CACHE_LINE;
  runner->scratch = first + registerBytes;
  for (size_t r = 0; r < count; ++r) {
    const Instruction *instruction = &program->code[r];
    Lanes *own = &runner->lanes[r];
    own->data = own->slot = first + (size_t)slots[r] * slotBytes;
    if (instruction->opcode != OP_CONSTANT)
      continue;
    own->isUniform = own->mayBeUniform;
    kernels->copy[sizeClass(instruction->size)]((Plane){own->slot, 0, instruction->size},
                                                (Plane){(char *)instruction->constant.bytes, 0, 0},
                                                1, own->isUniform ? 1 : lanes);
  }
  free(slots);
}

void tileRunnerPrepareWithTables(TileRunner *runner, const Kernels *kernels, const Program *program,
                                 int64_t lanes) {
  tileRunnerPrepare(runner, kernels, withLookupTables(&runner->lookups, kernels, program), lanes);
}

void tileRunnerDestroy(TileRunner *runner) {
  lookupCacheDestroy(&runner->lookups);
  free(runner->memory);
}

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

/// A tile as rows that are long enough for a kernel each.
typedef struct {
  /// 0 if it has other axes as well, or if its rows are short.
  int64_t count;
  int64_t length;
  int axis, columnAxis;
} Rows;

static Rows rowsOf(const Box *tile, int64_t lanes) {
  enum { SHORTEST_ROW = 96 };
  int column = boxColumnAxis(tile), axis = column ? column - 1 : 0;
  while (axis > 0 && tile->extents[axis] == 1)
    --axis;
  if (!tile->rank || tile->extents[column] < SHORTEST_ROW)
    return (Rows){.columnAxis = column};
  int64_t length = tile->extents[column], count = axis < column ? tile->extents[axis] : 1;
  return (Rows){count * length == lanes ? count : 0, length, axis, column};
}

static void runLoad(const TileRunner *runner, const Access *access, int size, const Box *tile,
                    const Rows *rows, Lanes *lanes, char *to) {
  const char *first = access->buffer->data + boxStartIn(tile, access);
  int64_t step = access->strides[rows->columnAxis];
  bool isDense = boxIsDense(tile, access->strides, size);
  lanes->isUniform = rows->count && lanes->mayBeUniform && step == 0;
  lanes->isStrided =
      lanes->isUniform || (rows->count && lanes->mayBeStrided && step == size && !isDense);
  lanes->rowStride = access->strides[rows->axis];
  lanes->isUnloaded = lanes->onlyDisplaces && (step == 0 || step == size);
  if (isDense || lanes->isStrided || lanes->isUnloaded) {
    lanes->data = first;
    return;
  }
  int64_t strides[MAX_AXES];
  denseStrides(strides, tile->extents, tile->rank, size);
  copyBox(runner->kernels, tile, size, to, strides, first, access->strides);
}

/// `toRow` is the stride of the rows of `to`, or 0 if they are dense.
static Reason runKernel(const TileRunner *runner, const Instruction *instruction, const Rows *rows,
                        int64_t count, char *to, int64_t toRow) {
  const char *operands[3] = {NULL, NULL, NULL};
  int64_t rowStrides[3] = {0};
  bool isByRows = toRow;
  for (int i = 0; i < 3 && instruction->operands[i] != NO_REGISTER; ++i) {
    const Lanes *lanes = &runner->lanes[instruction->operands[i]];
    operands[i] = lanes->data;
    isByRows |= lanes->isStrided;
    if (lanes->isStrided || lanes->isUniform)
      rowStrides[i] = lanes->rowStride;
    else
      rowStrides[i] = rows->length * runner->program->code[instruction->operands[i]].size;
  }
  if (!isByRows)
    return runLanes(runner, instruction, to, operands, count);
  toRow = toRow ? toRow : rows->length * instruction->size;
  Reason reason = REASON_NONE;
  for (int64_t row = 0; !reason && row < rows->count; ++row) {
    const char *inRow[3] = {NULL, NULL, NULL};
    for (int i = 0; i < 3 && operands[i]; ++i)
      inRow[i] = operands[i] + row * rowStrides[i];
    reason = runLanes(runner, instruction, to + row * toRow, inRow, rows->length);
  }
  return reason;
}

static Reason runStage(TileRunner *runner, TileStage stage, const Box *tile, char *out,
                       const int64_t *outStrides) {
  const Program *program = runner->program;
  Register last = (Register)arrlen(program->code) - 1;
  int64_t count = productOf(tile->extents, tile->rank);
  int outSize = program->code[last].size;
  Rows rows = rowsOf(tile, count);
  for (Register r = 0; r <= last; ++r) {
    const Instruction *instruction = &program->code[r];
    Opcode opcode = instruction->opcode;
    if (opcode == OP_CONSTANT || instruction->dependsOnCarry || !(runner->lanes[r].stages & stage))
      continue;
    bool isDirect = r == last && out && boxIsDense(tile, outStrides, outSize);
    bool isDirectByRows = r == last && out && !isDirect && !accessesOf(opcode) && rows.count &&
                          outStrides[rows.columnAxis] == outSize;
    char *to = isDirect || isDirectByRows ? out : runner->lanes[r].slot;
    runner->lanes[r].data = to;
    if (!accessesOf(opcode)) {
      Reason reason = runKernel(runner, instruction, &rows, count, to,
                                isDirectByRows ? outStrides[rows.axis] : 0);
      if (reason)
        return reason;
      continue;
    }
    const Access *access = &program->accesses[instruction->access];
    if (opcode == OP_INDEX)
      runIndex(runner->kernels, access, tile, to);
    else if (opcode == OP_GATHER)
      runGather(runner, instruction, access, tile, to);
    else if (opcode == OP_DOT)
      runProduct(runner->kernels, program, instruction, tile,
                 runner->lanes[instruction->operands[0]].data, to, runner->scratch);
    else
      runLoad(runner, access, instruction->size, tile, &rows, &runner->lanes[r], to);
  }
  if (out && runner->lanes[last].data != out) {
    int64_t strides[MAX_AXES];
    denseStrides(strides, tile->extents, tile->rank, outSize);
    copyBox(runner->kernels, tile, outSize, out, outStrides, runner->lanes[last].data, strides);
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
