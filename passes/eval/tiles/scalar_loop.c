// An accumulator machine: an op takes its first operand from a register of the host, where the op
// before it left its result.

#include "passes/eval/tiles/scalar_loop.h"

#include "passes/eval/lanes.h"
#include "prerun-c/DataType.h"

/// There is an accumulator of each kind.
typedef enum { KIND_INTEGER, KIND_SINGLE, KIND_DOUBLE, KIND_NONE } Kind;

/// The loads are in the order of the kinds. An action on doubles follows the same on singles.
typedef enum {
  DO_LOAD_INTEGER,
  DO_LOAD_SINGLE,
  DO_LOAD_DOUBLE,
  DO_NEXT_STEP,
  DO_KERNEL,
  DO_REQUIRE,
  DO_KEEP,
  DO_SIGN_EXTEND,
  DO_SELECT,
  DO_ADD,
  DO_SUBTRACT,
  DO_MULTIPLY,
  DO_AND,
  DO_OR,
  DO_XOR,
  DO_SHIFT_LEFT,
  DO_SHIFT_RIGHT,
  DO_MIN,
  DO_MAX,
  DO_COMPARE,
  DO_ADD_SINGLE,
  DO_ADD_DOUBLE,
  DO_SUBTRACT_SINGLE,
  DO_SUBTRACT_DOUBLE,
  DO_MULTIPLY_SINGLE,
  DO_MULTIPLY_DOUBLE,
  DO_DIVIDE_SINGLE,
  DO_DIVIDE_DOUBLE,
  DO_COMPARE_SINGLE,
  DO_COMPARE_DOUBLE,
  DO_WIDEN,
  DO_NARROW,
  DO_DECODE_BFLOAT,
  DO_ENCODE_BFLOAT
} ScalarOpcode;

/// Every value is held in 64 bits, zero-extended. It is at `cells[step & stepMask]`.
typedef struct {
  uint64_t *cells;
  int64_t stepMask;
} Cells;

typedef struct {
  ScalarOpcode action;
  int parameter;
  /// The bits of the result, and the sign of the operands if they are signed.
  uint64_t mask, sign;
  /// The operands, of which most actions read only the second.
  Cells in[3], out;
  const Instruction *instruction;
} ScalarInstruction;

struct ScalarLoop {
  const Reduction *reduction;
  /// Per instruction, and then per carried value. Those that no link reads have no cells.
  Cells *places, *carried;
  ScalarInstruction *links;
  /// Where every step but the first starts.
  const ScalarInstruction *again;
  bool isSettled;
};

static inline uint64_t integerAt(Cells place, int64_t step) {
  return place.cells[step & place.stepMask];
}

static inline float singleAt(Cells place, int64_t step) {
  return *(const F32 *)&place.cells[step & place.stepMask];
}

static inline double doubleAt(Cells place, int64_t step) {
  return *(const F64 *)&place.cells[step & place.stepMask];
}

#define HAS_OUTCOME(x, y)                                                                          \
  ((link->parameter & (((x) < (y)) * LESS | ((x) == (y)) * EQUAL | ((x) > (y)) * GREATER |         \
                       !((x) <= (y) || (x) >= (y)) * UNORDERED)) != 0)

#define INTEGER_ACTION(action, expression)                                                         \
  case action: {                                                                                   \
    __attribute__((unused)) uint64_t y = integerAt(link->in[1], step);                             \
    *out = x = (expression) & link->mask;                                                          \
    break;                                                                                         \
  }

#define FLOAT_ACTIONS(action, operator)                                                            \
  case action##_SINGLE:                                                                            \
    *out = bitsOfF32(single = single operator singleAt(link->in[1], step));                        \
    break;                                                                                         \
  case action##_DOUBLE:                                                                            \
    *out = bitsOfF64(wide = wide operator doubleAt(link->in[1], step));                            \
    break;

static void runKernel(const TileRunner *runner, const ScalarInstruction *link, int64_t step,
                      uint64_t *out) {
  const char *operands[3] = {NULL, NULL, NULL};
  for (int i = 0; i < 3 && link->instruction->operands[i] != NO_REGISTER; ++i)
    operands[i] = (const char *)&link->in[i].cells[step & link->in[i].stepMask];
  uint64_t result = 0;
  runCarried(runner, link->instruction, (char *)&result, operands, 1);
  *out = result;
}

static Reason runLinks(const ScalarLoop *loop, const TileRunner *runner, int64_t steps) {
  uint64_t x = 0;
  float single = 0;
  double wide = 0;
  int64_t step = 0;
  for (const ScalarInstruction *next = loop->links;;) {
    const ScalarInstruction *link = next++;
    uint64_t *out = &link->out.cells[step & link->out.stepMask];
    switch (link->action) {
    case DO_LOAD_INTEGER:
      x = integerAt(link->in[0], step);
      break;
    case DO_LOAD_SINGLE:
      single = singleAt(link->in[0], step);
      break;
    case DO_LOAD_DOUBLE:
      wide = doubleAt(link->in[0], step);
      break;
    case DO_NEXT_STEP:
      if (++step == steps)
        return REASON_NONE;
      next = loop->again;
      break;
    case DO_KERNEL:
      runKernel(runner, link, step, out);
      // They hold nothing now, and so need not be saved over the call.
      x = 0, single = 0, wide = 0;
      break;
    case DO_REQUIRE:
      if (!x)
        return (Reason)link->parameter;
      break;
      INTEGER_ACTION(DO_KEEP, x)
      INTEGER_ACTION(DO_SIGN_EXTEND, (x ^ link->sign) - link->sign)
      INTEGER_ACTION(DO_SELECT, (y & -x) | (integerAt(link->in[2], step) & (x - 1)))
      INTEGER_ACTION(DO_ADD, x + y)
      INTEGER_ACTION(DO_SUBTRACT, x - y)
      INTEGER_ACTION(DO_MULTIPLY, x * y)
      INTEGER_ACTION(DO_AND, x & y)
      INTEGER_ACTION(DO_OR, x | y)
      INTEGER_ACTION(DO_XOR, x ^ y)
      INTEGER_ACTION(DO_SHIFT_LEFT, x << y % 64)
      INTEGER_ACTION(DO_SHIFT_RIGHT, ((x ^ link->sign) >> y % 64) - (link->sign >> y % 64))
      INTEGER_ACTION(DO_MIN, (x ^ link->sign) < (y ^ link->sign) ? x : y)
      INTEGER_ACTION(DO_MAX, (x ^ link->sign) > (y ^ link->sign) ? x : y)
      INTEGER_ACTION(DO_COMPARE, (uint64_t)HAS_OUTCOME(x ^ link->sign, y ^ link->sign))
      INTEGER_ACTION(DO_COMPARE_SINGLE, (uint64_t)HAS_OUTCOME(single, singleAt(link->in[1], step)))
      INTEGER_ACTION(DO_COMPARE_DOUBLE, (uint64_t)HAS_OUTCOME(wide, doubleAt(link->in[1], step)))
      FLOAT_ACTIONS(DO_ADD, +)
      FLOAT_ACTIONS(DO_SUBTRACT, -)
      FLOAT_ACTIONS(DO_MULTIPLY, *)
      FLOAT_ACTIONS(DO_DIVIDE, /)
    case DO_WIDEN:
      *out = bitsOfF64(wide = single);
      break;
    case DO_NARROW:
      *out = bitsOfF32(single = (float)wide);
      break;
    case DO_DECODE_BFLOAT:
      *out = bitsOfF32(single = fromBitsF32((uint32_t)x << 16));
      break;
      INTEGER_ACTION(DO_ENCODE_BFLOAT, roundToBFloat(bitsOfF32(single)))
    default:
      __builtin_unreachable();
    }
  }
}

/// How the machine does an opcode. Any that is not listed calls its lane kernel.
typedef struct {
  ScalarOpcode action;
  bool isSigned, readsFloat, givesFloat, commutes;
} Translation;

static const Translation translations[NUM_OPCODES] = {
    [OP_REQUIRE] = {.action = DO_REQUIRE},
    [OP_COPY] = {.action = DO_KEEP},
    [OP_ZERO_EXTEND] = {.action = DO_KEEP},
    [OP_SIGN_EXTEND] = {.action = DO_SIGN_EXTEND, .isSigned = true},
    [OP_SELECT] = {.action = DO_SELECT},
    [OP_ADD] = {.action = DO_ADD, .commutes = true},
    [OP_SUBTRACT] = {.action = DO_SUBTRACT},
    [OP_MULTIPLY] = {.action = DO_MULTIPLY, .commutes = true},
    [OP_AND] = {.action = DO_AND, .commutes = true},
    [OP_OR] = {.action = DO_OR, .commutes = true},
    [OP_XOR] = {.action = DO_XOR, .commutes = true},
    [OP_SHIFT_LEFT] = {.action = DO_SHIFT_LEFT},
    [OP_SHIFT_RIGHT_UNSIGNED] = {.action = DO_SHIFT_RIGHT},
    [OP_SHIFT_RIGHT_SIGNED] = {.action = DO_SHIFT_RIGHT, .isSigned = true},
    [OP_MIN_UNSIGNED] = {.action = DO_MIN, .commutes = true},
    [OP_MIN_SIGNED] = {.action = DO_MIN, .isSigned = true, .commutes = true},
    [OP_MAX_UNSIGNED] = {.action = DO_MAX, .commutes = true},
    [OP_MAX_SIGNED] = {.action = DO_MAX, .isSigned = true, .commutes = true},
    [OP_COMPARE_UNSIGNED] = {.action = DO_COMPARE},
    [OP_COMPARE_SIGNED] = {.action = DO_COMPARE, .isSigned = true},
    [OP_COMPARE_FLOAT] = {.action = DO_COMPARE_SINGLE, .readsFloat = true},
    [OP_FLOAT_ADD] = {.action = DO_ADD_SINGLE,
                      .readsFloat = true,
                      .givesFloat = true,
                      .commutes = true},
    [OP_FLOAT_SUBTRACT] = {.action = DO_SUBTRACT_SINGLE, .readsFloat = true, .givesFloat = true},
    [OP_FLOAT_MULTIPLY] = {.action = DO_MULTIPLY_SINGLE,
                           .readsFloat = true,
                           .givesFloat = true,
                           .commutes = true},
    [OP_FLOAT_DIVIDE] = {.action = DO_DIVIDE_SINGLE, .readsFloat = true, .givesFloat = true},
    [OP_FLOAT_TO_FLOAT] = {.action = DO_WIDEN, .readsFloat = true, .givesFloat = true},
    [OP_DECODE] = {.action = DO_DECODE_BFLOAT, .givesFloat = true},
    [OP_ENCODE] = {.action = DO_ENCODE_BFLOAT, .readsFloat = true},
};

static Kind kindOf(bool isFloat, int size) {
  return !isFloat ? KIND_INTEGER : size == sizeof(float) ? KIND_SINGLE : KIND_DOUBLE;
}

typedef struct {
  ScalarLoop *loop;
  ScalarInstruction *end;
  /// The cells whose value the last link left in an accumulator, and in which.
  const uint64_t *held;
  Kind heldKind;
} Assembler;

static void addLink(Assembler *assembler, ScalarInstruction link, Kind reads, Kind gives) {
  for (int i = 1; i < 3; ++i)
    link.in[i] = link.in[i].cells ? link.in[i] : link.in[0];
  if (reads != KIND_NONE && (assembler->held != link.in[0].cells || assembler->heldKind != reads))
    *assembler->end++ =
        (ScalarInstruction){.action = (ScalarOpcode)reads, .in = {link.in[0]}, .out = link.out};
  *assembler->end++ = link;
  assembler->held = link.out.cells;
  assembler->heldKind = gives;
}

static void addInstruction(Assembler *assembler, const Instruction *code, Register r) {
  const Instruction *instruction = &code[r];
  const Cells *places = assembler->loop->places;
  Translation translation = translations[instruction->opcode];
  int size = code[instruction->operands[0]].size;
  Kind reads = kindOf(translation.readsFloat, size);
  ScalarInstruction link = {.action = translation.action + (reads == KIND_DOUBLE),
                            .parameter = instruction->parameter,
                            .mask = UINT64_MAX >> (64 - 8 * instruction->size),
                            .sign = (uint64_t)translation.isSigned << (8 * size - 1),
                            .out = places[r],
                            .instruction = instruction};
  for (int i = 0; i < 3 && instruction->operands[i] != NO_REGISTER; ++i)
    link.in[i] = places[instruction->operands[i]];
  // The operand that is ready last goes in the accumulator.
  if (translation.commutes && link.in[0].cells != assembler->held &&
      code[instruction->operands[1]].dependsOnCarry) {
    link.in[0] = link.in[1];
    link.in[1] = places[instruction->operands[0]];
  }
  bool isCoding = instruction->opcode == OP_DECODE || instruction->opcode == OP_ENCODE;
  if (translation.action && (!isCoding || instruction->parameter == PRERUN_BFLOAT16)) {
    addLink(assembler, link, reads, kindOf(translation.givesFloat, instruction->size));
    return;
  }
  link.action = DO_KERNEL;
  addLink(assembler, link, KIND_NONE, KIND_NONE);
}

/// Whether an update may be computed straight into the place of its carried value.
static bool mayOverwrite(const Reduction *reduction, int carried) {
  const Instruction *code = reduction->program->code;
  for (Register r = reduction->carried[carried].update + 1; r < arrlen(code); ++r)
    for (int i = 0; i < 3 && code[r].operands[i] != NO_REGISTER; ++i)
      if (code[code[r].operands[i]].opcode == OP_CARRY &&
          code[code[r].operands[i]].parameter == carried)
        return false;
  return true;
}

/// Gives out cells from `*unused`: one, or with `isPerStep` one for each of the `steps`.
static Cells takeCells(uint64_t **unused, bool isPerStep, int64_t steps) {
  Cells place = {*unused, isPerStep ? -1 : 0};
  *unused += isPerStep ? steps : 1;
  return place;
}

static void assignPlaces(ScalarLoop *loop, uint64_t *cells, int64_t steps) {
  const Reduction *reduction = loop->reduction;
  const Instruction *code = reduction->program->code;
  for (int i = 0; i < reduction->numCarried; ++i) {
    loop->carried[i] = takeCells(&cells, reduction->carried[i].isTrace, steps);
    if (!reduction->carried[i].isTrace && mayOverwrite(reduction, i))
      loop->places[reduction->carried[i].update] = loop->carried[i];
  }
  for (Register r = 0; r < arrlen(code); ++r) {
    if (!code[r].dependsOnCarry)
      continue;
    if (code[r].opcode == OP_CARRY)
      loop->places[r] = loop->carried[code[r].parameter];
    else if (!loop->places[r].cells)
      loop->places[r] = takeCells(&cells, false, steps);
    for (int i = 0; i < 3 && code[r].operands[i] != NO_REGISTER; ++i)
      if (!loop->places[code[r].operands[i]].cells)
        loop->places[code[r].operands[i]] =
            takeCells(&cells, code[code[r].operands[i]].axes != 0, steps);
  }
}

static void assemble(ScalarLoop *loop) {
  const Reduction *reduction = loop->reduction;
  const Instruction *code = reduction->program->code;
  Assembler assembler = {.loop = loop, .end = loop->links, .heldKind = KIND_NONE};
  for (Register r = 0; r < arrlen(code); ++r)
    if (code[r].dependsOnCarry && code[r].opcode != OP_CARRY)
      addInstruction(&assembler, code, r);
  for (int i = 0; i < reduction->numCarried; ++i) {
    ScalarInstruction copy = {.action = DO_KEEP,
                              .mask = UINT64_MAX,
                              .in = {loop->places[reduction->carried[i].update]},
                              .out = loop->carried[i]};
    if (copy.in[0].cells != copy.out.cells)
      addLink(&assembler, copy, KIND_INTEGER, KIND_INTEGER);
  }
  *assembler.end = (ScalarInstruction){.action = DO_NEXT_STEP, .out = loop->carried[0]};
  const ScalarInstruction *first = loop->links;
  bool isHeld = assembler.heldKind != KIND_NONE &&
                first->action == (ScalarOpcode)assembler.heldKind &&
                first->in[0].cells == assembler.held;
  loop->again = first + isHeld;
}

ScalarLoop *scalarLoopCreate(const Reduction *reduction, int64_t steps) {
  const Instruction *code = reduction->program->code;
  size_t numPlaces = arrlenu(code) + (size_t)reduction->numCarried, numLinks = 2 * numPlaces + 1;
  size_t numPerStep = 0;
  for (int i = 0; i < reduction->numCarried; ++i)
    numPerStep += reduction->carried[i].isTrace;
  for (ptrdiff_t r = 0; r < arrlen(code); ++r)
    numPerStep += !code[r].dependsOnCarry && code[r].axes;
  ScalarLoop *loop = allocate(1, sizeof(ScalarLoop) + numLinks * sizeof(ScalarInstruction) +
                                     numPlaces * sizeof(Cells) +
                                     (numPlaces + numPerStep * (size_t)steps) * sizeof(uint64_t));
  loop->reduction = reduction;
  loop->links = (ScalarInstruction *)(loop + 1);
  loop->places = (Cells *)(loop->links + numLinks);
  loop->carried = loop->places + arrlen(code);
  assignPlaces(loop, (uint64_t *)(loop->places + numPlaces), steps);
  assemble(loop);
  return loop;
}

Reason scalarLoopRun(ScalarLoop *loop, const TileRunner *runner, const Span *span,
                     int64_t numResults) {
  const Reduction *reduction = loop->reduction;
  const Instruction *code = reduction->program->code;
  for (Register r = 0; r < arrlen(code); ++r)
    if (!code[r].dependsOnCarry && loop->places[r].cells)
      runner->kernels->lanes[OP_ZERO_EXTEND][sizeClass(code[r].size)][sizeClass(sizeof(uint64_t))](
          loop->places[r].cells, runner->lanes[r].data, NULL, NULL,
          loop->places[r].stepMask ? span->numSteps : 1, 0);
  for (int i = 0; i < reduction->numCarried; ++i) {
    int size = code[reduction->carried[i].update].size;
    memcpy(loop->carried[i].cells, reduction->carried[i].memory + span->firstResult * size,
           reduction->carried[i].isTrace ? 0 : (size_t)size);
  }
  Reason reason = runLinks(loop, runner, span->numSteps);
  loop->isSettled = true;
  for (int i = 0; i < reduction->numCarried; ++i) {
    const Carried *carried = &reduction->carried[i];
    int size = code[carried->update].size;
    Plane rows = {carried->memory + span->firstResult * size, 0, numResults * size};
    loop->isSettled &=
        !carried->isTrace && memcmp(rows.data, loop->carried[i].cells, (size_t)size) == 0;
    runner->kernels->copy[sizeClass(size)](
        planeFrom(rows, 0, carried->isTrace ? span->firstStep : 0),
        (Plane){(char *)loop->carried[i].cells, 0, sizeof(uint64_t)}, 1,
        carried->isTrace ? span->numSteps : 1);
  }
  return reason;
}

bool scalarLoopIsSettled(const ScalarLoop *loop) { return loop->isSettled; }
