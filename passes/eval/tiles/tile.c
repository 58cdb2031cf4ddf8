#include "passes/eval/tiles/tile.h"

#include "passes/eval/tiles/tiling.h"

enum { CACHE_LINE = 64, PANEL_BYTES = 32 << 10 };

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
    if (instruction->opcode == OP_CONSTANT)
      lastReader[r] = count;
  }
  for (Register r = 0; r < count; ++r) {
    const Instruction *instruction = &program->code[r];
    bool needsOwn = instruction->opcode == OP_CONSTANT || instruction->dependsOnCarry;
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

void tileRunnerPrepare(TileRunner *runner, const Kernels *kernels, const Program *program,
                       int64_t lanes) {
  size_t count = arrlenu(program->code), widest = 1, panelBytes = 0;
  for (size_t r = 0; r < count; ++r) {
    const Instruction *instruction = &program->code[r];
    widest = instruction->size > widest ? instruction->size : widest;
    if (instruction->opcode == OP_DOT)
      panelBytes = PANEL_BYTES + (size_t)lanes * SHALLOW_DOT * sizeof(double);
  }
  // An odd count of lines, so that the slots do not compete for the same cache sets.
  size_t slotBytes = (((size_t)lanes * widest / CACHE_LINE + 1) | 1) * CACHE_LINE;
  int *slots = allocate(count, sizeof(int));
  size_t registerBytes = (size_t)assignSlots(program, slots) * slotBytes;
  size_t needed = 2 * count * sizeof(char *) + CACHE_LINE + registerBytes + panelBytes;
  if (needed > runner->capacity) {
    free(runner->memory);
    runner->memory = allocateUninitialised(needed);
    runner->capacity = needed;
  }
  runner->kernels = kernels;
  runner->program = program;
  runner->slots = runner->memory;
  runner->lanes = (const char **)runner->slots + count;
  char *first = (char *)(runner->lanes + count);
  first += CACHE_LINE - (uintptr_t)first % CACHE_LINE;
  runner->panel = first + registerBytes;
  for (size_t r = 0; r < count; ++r) {
    const Instruction *instruction = &program->code[r];
    runner->lanes[r] = runner->slots[r] = first + (size_t)slots[r] * slotBytes;
    if (instruction->opcode == OP_CONSTANT)
      kernels->copy[sizeClass(instruction->size)](
          (Plane){runner->slots[r], 0, instruction->size},
          (Plane){(char *)instruction->constant.bytes, 0, 0}, 1, lanes);
  }
  free(slots);
}

void tileRunnerDestroy(TileRunner *runner) { free(runner->memory); }

static int64_t startOf(const Access *access, const Box *tile) {
  return wrappingMultiplyAdd(access->offset, 1,
                             offsetOfPoint(tile->origin, access->strides, tile->rank));
}

/// The innermost axis along which the tile extends, or else 0.
static int columnAxis(const Box *tile) {
  int axis = tile->rank - 1;
  while (axis > 0 && tile->extents[axis] == 1)
    --axis;
  return axis < 0 ? 0 : axis;
}

static void runIndex(const Access *access, const Box *tile, char *out) {
  int axis = columnAxis(tile);
  int64_t columns = tile->rank ? tile->extents[axis] : 1, point[MAX_AXES] = {0};
  uint64_t step = (uint64_t)access->strides[axis];
  do {
    uint64_t index =
        (uint64_t)startOf(access, tile) + (uint64_t)offsetOfPoint(point, access->strides, axis);
    for (int64_t i = 0; i < columns; ++i, index += step, out += sizeof index)
      memcpy(out, &index, sizeof index);
  } while (nextPoint(point, tile->extents, axis));
}

static void runGather(const TileRunner *runner, const Instruction *instruction,
                      const Access *access, const Box *tile, char *out) {
  int axis = columnAxis(tile), size = instruction->size;
  int64_t columns = tile->rank ? tile->extents[axis] : 1, point[MAX_AXES] = {0};
  const char *offsets = runner->lanes[instruction->operands[0]];
  bool movesWholeRows = !(runner->program->code[instruction->operands[0]].axes >> axis & 1);
  do {
    char *row = access->buffer->data +
                (startOf(access, tile) + offsetOfPoint(point, access->strides, axis));
    if (movesWholeRows) {
      int64_t offset;
      memcpy(&offset, offsets, sizeof offset);
      runner->kernels->copy[sizeClass(size)](
          (Plane){out, 0, size}, (Plane){row + offset, 0, access->strides[axis]}, 1, columns);
    } else {
      runner->kernels->gather[sizeClass(size)](out, row, access->strides[axis], offsets, columns);
    }
    out += columns * size;
    offsets += columns * (int64_t)sizeof(int64_t);
  } while (nextPoint(point, tile->extents, axis));
}

static void runDot(const TileRunner *runner, const Instruction *instruction, const Access *pair,
                   const Box *tile, char *out) {
  int size = instruction->size, column = columnAxis(tile);
  memcpy(out, runner->lanes[instruction->operands[0]],
         (size_t)(productOf(tile->extents, tile->rank) * size));
  bool swap = pair[0].strides[column] != 0;
  const Access *left = &pair[swap], *right = &pair[!swap];

  // The kernel takes a column axis on which `left` is fixed, and a row axis on which `right` is.
  Box outer = *tile;
  int64_t sumStrides[MAX_AXES] = {0}, rows = 1, columns = 1;
  denseStrides(sumStrides, tile->extents, tile->rank, size);
  if (tile->rank && !left->strides[column]) {
    columns = outer.extents[column];
    outer.extents[column] = 1;
  }
  int row = 0;
  for (int axis = 0; axis < tile->rank; ++axis)
    if (!right->strides[axis] && outer.extents[axis] > rows)
      rows = outer.extents[row = axis];
  if (rows > 1)
    outer.extents[row] = 1;

  int64_t point[MAX_AXES] = {0}, panelDepth = maxInt(SHALLOW_DOT, PANEL_BYTES / (columns * size));
  do {
    Plane sum = {out + offsetOfPoint(point, sumStrides, tile->rank), sumStrides[row], size};
    int64_t leftAt = startOf(left, tile) + offsetOfPoint(point, left->strides, tile->rank);
    int64_t rightAt = startOf(right, tile) + offsetOfPoint(point, right->strides, tile->rank);
    for (int64_t k = 0; k < left->depth; k += panelDepth) {
      int64_t depth = minInt(panelDepth, left->depth - k);
      Plane factors = {right->buffer->data + rightAt + k * right->depthStride, right->depthStride,
                       right->strides[column]};
      // Few factors stay in cache where they are.
      if (factors.column != size || left->depth > SHALLOW_DOT) {
        Plane panel = {runner->panel, columns * size, size};
        runner->kernels->copy[sizeClass(size)](panel, factors, depth, columns);
        factors = panel;
      }
      runner->kernels->dot[instruction->parameter][sizeClass(size)](
          sum,
          (Plane){left->buffer->data + leftAt + k * left->depthStride, left->strides[row],
                  left->depthStride},
          factors, rows, columns, depth);
    }
  } while (nextPoint(point, outer.extents, tile->rank));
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
  if (instruction->opcode == OP_FLOAT_LIBM && firstSize == sizeof(float) &&
      runner->kernels->libmF32[instruction->parameter])
    kernel = runner->kernels->libmF32[instruction->parameter];
  kernel(out, operands[0], operands[1], operands[2], count, instruction->parameter);
  return REASON_NONE;
}

Reason runTile(TileRunner *runner, const Box *tile, char *out, const int64_t *outStrides) {
  const Program *program = runner->program;
  Register last = (Register)arrlen(program->code) - 1;
  int64_t count = productOf(tile->extents, tile->rank), strides[MAX_AXES];
  int outSize = program->code[last].size;
  for (Register r = 0; r <= last; ++r) {
    const Instruction *instruction = &program->code[r];
    if (instruction->opcode == OP_CONSTANT || instruction->dependsOnCarry)
      continue;
    char *to = r == last && out && boxIsDense(tile, outStrides, outSize) ? out : runner->slots[r];
    runner->lanes[r] = to;
    if (!accessesOf(instruction->opcode)) {
      const char *operands[3] = {NULL, NULL, NULL};
      for (int i = 0; i < 3 && instruction->operands[i] != NO_REGISTER; ++i)
        operands[i] = runner->lanes[instruction->operands[i]];
      Reason reason = runLanes(runner, instruction, to, operands, count);
      if (reason)
        return reason;
      continue;
    }
    const Access *access = &program->accesses[instruction->access];
    if (instruction->opcode == OP_INDEX) {
      runIndex(access, tile, to);
    } else if (instruction->opcode == OP_GATHER) {
      runGather(runner, instruction, access, tile, to);
    } else if (instruction->opcode == OP_DOT) {
      runDot(runner, instruction, access, tile, to);
    } else if (boxIsDense(tile, access->strides, instruction->size)) {
      runner->lanes[r] = access->buffer->data + startOf(access, tile);
    } else {
      denseStrides(strides, tile->extents, tile->rank, instruction->size);
      copyBox(runner->kernels, tile, instruction->size, to, strides,
              access->buffer->data + startOf(access, tile), access->strides);
    }
  }
  if (out && runner->lanes[last] != out) {
    denseStrides(strides, tile->extents, tile->rank, outSize);
    copyBox(runner->kernels, tile, outSize, out, outStrides, runner->lanes[last], strides);
  }
  return REASON_NONE;
}
