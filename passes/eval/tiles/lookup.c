#include "passes/eval/tiles/lookup.h"

#include "capi/core/data_type.h"
#include "passes/eval/tiles/tile.h"
#include "passes/eval/tiles/tiling.h"

/// Costs are times per lane. A simple vector loop costs the bytes of its widest lane.
enum { COST_OF_LOOKUP = 24, COST_OF_DIVISION = 12, COST_OF_NARROW_FORMAT = 20 };

/// Each entry of a table must serve this many points.
enum { FEWEST_USES = 8 };

static int costOf(const Program *program, const Instruction *instruction) {
  Opcode opcode = instruction->opcode;
  int size = (int)maxInt(instruction->size, program->code[instruction->operands[0]].size);
  if (opcode == OP_GATHER || instructionWeight(program, instruction) > WEIGHT_LANE)
    return COST_OF_LOOKUP;
  if (opcode == OP_FLOAT_DIVIDE || opcode == OP_FLOAT_SQRT)
    return COST_OF_DIVISION;
  bool converts = opcode == OP_DECODE || opcode == OP_ENCODE;
  bool isNative =
      instruction->parameter == PRERUN_FLOAT16 || instruction->parameter == PRERUN_BFLOAT16;
  return converts && !isNative ? COST_OF_NARROW_FORMAT : size;
}

/// How a register is a function of one narrow register, its key.
typedef struct {
  /// NO_REGISTER if it has none. A narrow register with no earlier key is its own.
  Register key;
  int cost;
  /// Whether anything reads it other than work on the same key.
  bool isNeeded;
  /// A gather ends a function, since some keys may be out of its range.
  bool isGathered;
} Function;

/// Whether it is a gather whose displacement alone says where it reads.
static bool readsOneTable(const Program *program, const Instruction *instruction) {
  bool isFixed = instruction->opcode == OP_GATHER;
  for (int axis = 0; isFixed && axis < program->rank; ++axis)
    isFixed = !program->accesses[instruction->access].strides[axis];
  return isFixed;
}

static Function functionOf(const Program *program, const Function *functions, Register r) {
  const Instruction *instruction = &program->code[r];
  Function own = {.key = instruction->size <= 2 ? r : NO_REGISTER}, derived = {.key = NO_REGISTER};
  if (instruction->opcode < OP_COPY && !readsOneTable(program, instruction))
    return own;
  for (int i = 0; i < 3 && instruction->operands[i] != NO_REGISTER; ++i) {
    const Function *operand = &functions[instruction->operands[i]];
    if (program->code[instruction->operands[i]].opcode == OP_CONSTANT)
      continue;
    if (operand->key == NO_REGISTER || operand->isGathered ||
        (derived.key != NO_REGISTER && derived.key != operand->key))
      return own;
    derived.key = operand->key;
    derived.cost = (int)maxInt(derived.cost, operand->cost);
  }
  derived.cost += costOf(program, instruction);
  derived.isGathered = instruction->opcode == OP_GATHER;
  return derived;
}

static int64_t entriesFor(const Instruction *key) { return (int64_t)1 << 8 * key->size; }

static bool isWorthATable(const Program *program, const Function *function) {
  if (!function->isNeeded || function->key == NO_REGISTER || function->cost <= COST_OF_LOOKUP)
    return false;
  const Instruction *key = &program->code[function->key];
  return programPointsOn(program, key->axes) >= FEWEST_USES * entriesFor(key);
}

/// A copy whose instructions may be replaced. It borrows the buffers.
static Program draftOf(const Program *program) {
  Program draft = {.rank = program->rank};
  memcpy(draft.extents, program->extents, sizeof draft.extents);
  for (ptrdiff_t r = 0; r < arrlen(program->code); ++r)
    arrput(draft.code, program->code[r]);
  for (ptrdiff_t i = 0; i < arrlen(program->accesses); ++i)
    arrput(draft.accesses, program->accesses[i]);
  return draft;
}

static void replaceByAccess(Program *draft, Register r, Opcode opcode, Register operand,
                            Access access) {
  draft->code[r] = instructionOf(opcode, draft->code[r].size, 0, operand, NO_REGISTER, NO_REGISTER);
  draft->code[r].access = (int32_t)arrlen(draft->accesses);
  arrput(draft->accesses, access);
}

/// Turns the draft into what `root` needs of it.
static Program *finishDraft(Program *draft, Register root, bool keepRequirements) {
  int order[MAX_AXES], rank = programListAxes(draft, ~0U, order, 0);
  Program *result = programExtract(draft, &root, 1, keepRequirements, order, rank);
  arrfree(draft->code);
  arrfree(draft->accesses);
  return result;
}

/// Null if there is no room.
static Buffer *tabulate(const Kernels *kernels, const Program *program, Register r, Register key) {
  int64_t entries = entriesFor(&program->code[key]), size = program->code[r].size;
  Buffer *table = bufferAllocateFor((size_t)(entries * size), MEMORY_OPTIONAL);
  if (!table)
    return NULL;
  // A key of one byte reads the low byte of each.
  uint16_t *patterns = allocateUninitialised((size_t)entries * sizeof(uint16_t));
  for (int64_t i = 0; i < entries; ++i)
    patterns[i] = (uint16_t)i;
  Buffer *keys = bufferBorrow(patterns, (size_t)entries * sizeof(uint16_t), NULL, NULL);
  Program draft = draftOf(program);
  draft.rank = 1;
  draft.extents[0] = entries;
  replaceByAccess(&draft, key, OP_LOAD, NO_REGISTER,
                  (Access){.buffer = keys, .strides = {sizeof(uint16_t)}});
  Program *function = finishDraft(&draft, r, false);

  TileRunner runner = {0};
  Box tile = {.rank = 1, .extents = {minInt(entries, TILE_LANES)}};
  tileRunnerPrepare(&runner, kernels, function, tile.extents[0]);
  for (; tile.origin[0] < entries; tile.origin[0] += tile.extents[0])
    runTile(&runner, &tile, table->data + tile.origin[0] * size, &size);
  tileRunnerDestroy(&runner);
  programRelease(function);
  bufferRelease(keys);
  free(patterns);
  return table;
}

/// The program's requirements keep out the keys that would read outside the gather's buffer.
static Buffer *tabulateGather(const Kernels *kernels, const Program *program, Register r,
                              Register key) {
  const Instruction *gather = &program->code[r];
  const Access *access = &program->accesses[gather->access];
  int64_t entries = entriesFor(&program->code[key]);
  Buffer *displacements = tabulate(kernels, program, gather->operands[0], key);
  Buffer *table =
      displacements ? bufferAllocateFor((size_t)(entries * gather->size), MEMORY_OPTIONAL) : NULL;
  if (table) {
    uint64_t *positions = (uint64_t *)displacements->data;
    for (int64_t i = 0; i < entries; ++i) {
      uint64_t position = positions[i] + (uint64_t)access->offset;
      positions[i] = position <= access->buffer->size - gather->size ? position : 0;
    }
    kernels->gather[sizeClass(gather->size)](table->data, access->buffer->data, 0, positions,
                                             entries);
  }
  bufferRelease(displacements);
  return table;
}

static Program *rewrite(const Kernels *kernels, const Program *program) {
  enum { MOST_TABLES = 16 };
  Register count = (Register)arrlen(program->code);
  Function *functions = allocate((size_t)count, sizeof(Function));
  for (Register r = 0; r < count; ++r) {
    functions[r] = functionOf(program, functions, r);
    const Register *operands = program->code[r].operands;
    for (int i = 0; i < 3 && operands[i] != NO_REGISTER; ++i)
      functions[operands[i]].isNeeded |= functions[operands[i]].key != functions[r].key;
  }
  functions[count - 1].isNeeded = true;

  Program draft = draftOf(program);
  Buffer *tables[MOST_TABLES];
  int numTables = 0;
  for (Register r = 0; r < count && numTables < MOST_TABLES; ++r) {
    Register key = functions[r].key;
    if (!isWorthATable(program, &functions[r]))
      continue;
    Buffer *table = (functions[r].isGathered ? tabulateGather : tabulate)(kernels, program, r, key);
    if (!table)
      continue;
    replaceByAccess(&draft, r, OP_GATHER, key, (Access){.buffer = table});
    tables[numTables++] = table;
  }
  free(functions);
  Program *result = finishDraft(&draft, count - 1, true);
  for (int i = 0; i < numTables; ++i)
    bufferRelease(tables[i]);
  return result;
}

const Program *withLookupTables(LookupCache *cache, const Kernels *kernels,
                                const Program *program) {
  if (programIsView(program) ||
      productOf(program->extents, program->rank) < (int64_t)FEWEST_USES * TILE_LANES)
    return program;
  for (int i = 0; i < LOOKUP_CACHE_SIZE; ++i)
    if (cache->originals[i] == program)
      return cache->rewritten[i];
  int i = cache->next++ % LOOKUP_CACHE_SIZE;
  programRelease(cache->rewritten[i]);
  cache->originals[i] = program;
  return cache->rewritten[i] = rewrite(kernels, program);
}

void lookupCacheDestroy(LookupCache *cache) {
  for (int i = 0; i < LOOKUP_CACHE_SIZE; ++i)
    programRelease(cache->rewritten[i]);
}
