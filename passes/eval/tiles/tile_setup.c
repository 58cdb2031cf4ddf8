// Sets a TileRunner up for a program: its stages, its fusions and the memory of its registers.

#include "passes/eval/tiles/fusions.h"
#include "passes/eval/tiles/product.h"
#include "passes/eval/tiles/tiling.h"

static bool outlastsStage(const Instruction *instruction) {
  return instruction->opcode == OP_CONSTANT || instruction->opcode == OP_DOT;
}

/// After which instruction the slot of `operand` is free, as far as `reader` goes. A fusion runs at
/// its end, a block at a time, so the memory that it uses is all in use until then.
static Register lastUseBy(const Lanes *lanes, Register reader, Register operand) {
  bool isInRegisters = lanes[operand].fusionEnd && !lanes[operand].isStoredByFusion;
  return lanes[reader].fusionEnd && !isInRegisters ? lanes[reader].fusionEnd : reader;
}

/// Gives each instruction a slot, reusing those whose last reader has run. Returns their number.
static int assignSlots(const Program *program, const Lanes *lanes, int *slots) {
  Register count = (Register)arrlen(program->code);
  Register *lastUse = allocate(4 * (size_t)count + 1, sizeof(Register));
  // Lists of the registers whose last use is the same, each by its position plus one.
  Register *next = lastUse + count, *firstFreed = next + count;
  int *unused = firstFreed + count + 1, numUnused = 0, numSlots = 0;
  for (Register r = 0; r < count; ++r) {
    const Instruction *instruction = &program->code[r];
    for (int i = 0; i < 3 && instruction->operands[i] != NO_REGISTER; ++i) {
      Register operand = instruction->operands[i];
      lastUse[operand] = (Register)maxInt(
          lastUse[operand], instruction->dependsOnCarry ? count : lastUseBy(lanes, r, operand));
    }
  }
  for (Register r = 0; r < count; ++r) {
    const Instruction *instruction = &program->code[r];
    bool needsOwn = outlastsStage(instruction) || instruction->dependsOnCarry;
    slots[r] = numUnused && !needsOwn ? unused[--numUnused] : numSlots++;
    Register end = outlastsStage(instruction) || !lastUse[r] ? count : lastUse[r];
    next[r] = firstFreed[end];
    firstFreed[end] = r + 1;
    for (Register freed = firstFreed[r]; freed; freed = next[freed - 1])
      unused[numUnused++] = slots[freed - 1];
  }
  free(lastUse);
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

/// Keeps the runner's memory if it is large enough.
static void *reserve(RunnerMemory *memory, size_t size) {
  if (size > memory->capacity) {
    free(memory->data);
    *memory = (RunnerMemory){allocateUninitialised(size), size};
  }
  return memory->data;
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
  runner->kernels = kernels;
  runner->program = program;
  runner->lanes =
      reserve(&runner->plan, count * (sizeof(Lanes) + sizeof(int) +
                                      MOST_STEPS_PER_INSTRUCTION * sizeof(PlannedStep)));
  int *slots = (int *)(runner->lanes + count);
  findLooseOperands(kernels, program, runner->lanes);
  runner->isStaged = findStages(program, runner->lanes);
  if (kernels->fusion.run && lanes >= kernels->fusion.blockLanes)
    planFusions(program, runner->lanes, (PlannedStep *)(slots + count));
  // An odd count of lines, so that the slots do not compete for the same cache sets.
  size_t slotBytes = (((size_t)lanes * widest / CACHE_LINE + 1) | 1) * CACHE_LINE;
  size_t registerBytes = (size_t)assignSlots(program, runner->lanes, slots) * slotBytes;
  char *first = reserve(&runner->registers, CACHE_LINE + registerBytes + scratchBytes);
  first += CACHE_LINE - (uintptr_t)first % CACHE_LINE;
  runner->scratch = first + registerBytes;
  if (scratchBytes)
    resetProductScratch(runner->scratch);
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
}

void tileRunnerPrepareWithTables(TileRunner *runner, const Kernels *kernels, const Program *program,
                                 int64_t lanes) {
  tileRunnerPrepare(runner, kernels, withLookupTables(&runner->lookups, kernels, program), lanes);
}

void tileRunnerDestroy(TileRunner *runner) {
  lookupCacheDestroy(&runner->lookups);
  free(runner->plan.data);
  free(runner->registers.data);
}
