#include "passes/eval/tiles/chains.h"

#include "prerun-c/DataType.h"

/// The step that an instruction becomes. CHAIN_LOAD stands for a conversion to f32, which the steps
/// that read it apply, and CHAIN_STORE for one from f32.
typedef struct {
  bool isLink;
  ChainAction action;
  LaneFormat format;
} Role;

static Role linkOf(ChainAction action, LaneFormat format) { return (Role){true, action, format}; }

static Role conversionOf(const Instruction *instruction, int fromSize) {
  bool isHalf = instruction->parameter == PRERUN_FLOAT16;
  bool toF32 = instruction->size == sizeof(float);
  switch (instruction->opcode) {
  case OP_DECODE:
  case OP_ENCODE:
    return (Role){isHalf || instruction->parameter == PRERUN_BFLOAT16,
                  toF32 ? CHAIN_LOAD : CHAIN_STORE, isHalf ? LANES_F16 : LANES_BF16};
  case OP_SIGNED_TO_FLOAT:
    return (Role){toF32 && fromSize <= 4, CHAIN_LOAD,
                  fromSize == 1   ? LANES_I8
                  : fromSize == 2 ? LANES_I16
                                  : LANES_I32};
  case OP_UNSIGNED_TO_FLOAT:
    return (Role){toF32 && fromSize <= 2, CHAIN_LOAD, fromSize == 1 ? LANES_U8 : LANES_U16};
  case OP_FLOAT_TO_SIGNED:
    return (Role){fromSize == sizeof(float) && instruction->size <= 4, CHAIN_STORE,
                  instruction->size == 2 ? LANES_I16 : LANES_I32};
  default:
    return (Role){0};
  }
}

static bool isExtreme(ChainAction action) {
  return action >= CHAIN_MINIMUM && action <= CHAIN_MAX_NUMBER;
}

static Role roleOf(const Program *program, Register r) {
  static const ChainAction actions[NUM_OPCODES] = {[OP_FLOAT_ADD] = CHAIN_ADD,
                                                   [OP_FLOAT_SUBTRACT] = CHAIN_SUBTRACT,
                                                   [OP_FLOAT_MULTIPLY] = CHAIN_MULTIPLY,
                                                   [OP_FLOAT_DIVIDE] = CHAIN_DIVIDE,
                                                   [OP_FLOAT_NEGATE] = CHAIN_NEGATE,
                                                   [OP_FLOAT_ABS] = CHAIN_ABS,
                                                   [OP_FLOAT_SQRT] = CHAIN_SQRT,
                                                   [OP_FLOAT_FLOOR] = CHAIN_FLOOR,
                                                   [OP_FLOAT_CEIL] = CHAIN_CEIL,
                                                   [OP_FLOAT_TRUNCATE] = CHAIN_TRUNCATE,
                                                   [OP_FLOAT_ROUND_EVEN] = CHAIN_ROUND_EVEN,
                                                   [OP_FLOAT_MINIMUM] = CHAIN_MINIMUM,
                                                   [OP_FLOAT_MAXIMUM] = CHAIN_MAXIMUM,
                                                   [OP_FLOAT_MIN_NUMBER] = CHAIN_MIN_NUMBER,
                                                   [OP_FLOAT_MAX_NUMBER] = CHAIN_MAX_NUMBER};
  const Instruction *instruction = &program->code[r];
  if (instruction->dependsOnCarry || instruction->operands[0] == NO_REGISTER)
    return (Role){0};
  if (actions[instruction->opcode] && instruction->size == sizeof(float))
    return linkOf(actions[instruction->opcode], LANES_F32);
  return conversionOf(instruction, program->code[instruction->operands[0]].size);
}

typedef struct {
  Role role;
  /// The count of instructions for a value that nothing reads, such as the result.
  Register lastReader;
  int numReaders;
  /// Whether a step reads it that cannot convert an integer.
  bool needsFloats;
} Candidate;

typedef struct {
  const Program *program;
  Lanes *lanes;
  Candidate *links;
  PlannedStep *next;
  /// The chain's last instruction, and the one whose value is in the registers.
  Register end, held;
} ChainPlanner;

static bool isInChain(const ChainPlanner *planner, Register r) {
  return r != NO_REGISTER && planner->lanes[r].chainEnd == planner->end;
}

static void addStep(ChainPlanner *planner, ChainAction action, LaneFormat format, Register lanes) {
  *planner->next++ = (PlannedStep){action, format, lanes};
  if (action == CHAIN_STORE)
    planner->lanes[lanes].isStoredByChain = true;
}

static bool isConvertedAsRead(const ChainPlanner *planner, Register r) {
  return isInChain(planner, r) && planner->links[r].role.action == CHAIN_LOAD &&
         !planner->lanes[r].isStoredByChain;
}

static void addReadingStep(ChainPlanner *planner, ChainAction action, Register r) {
  if (isConvertedAsRead(planner, r))
    addStep(planner, action, planner->links[r].role.format, planner->program->code[r].operands[0]);
  else
    addStep(planner, action, LANES_F32, r);
}

/// Stores the held value if an instruction after `position` reads it, and no memory has it.
static void saveHeld(ChainPlanner *planner, Register position) {
  Register held = planner->held;
  if (isInChain(planner, held) && !isConvertedAsRead(planner, held) &&
      !planner->lanes[held].isStoredByChain && planner->links[held].lastReader > position)
    addStep(planner, CHAIN_STORE, LANES_F32, held);
}

static void hold(ChainPlanner *planner, Register r, Register position) {
  if (planner->held == r)
    return;
  saveHeld(planner, position);
  addReadingStep(planner, CHAIN_LOAD, r);
  planner->held = r;
}

/// The instruction of the chain that decodes what `r` encodes, if there is one.
static Register findDecoding(const ChainPlanner *planner, Register r) {
  const Instruction *code = planner->program->code;
  for (Register later = r + 1; code[r].opcode == OP_ENCODE && later <= planner->end; ++later)
    if (isInChain(planner, later) && code[later].opcode == OP_DECODE &&
        code[later].operands[0] == r && code[later].parameter == code[r].parameter)
      return later;
  return NO_REGISTER;
}

/// A number that is encoded only to be decoded is rounded where it is.
static void planStore(ChainPlanner *planner, Register r) {
  LaneFormat format = planner->links[r].role.format;
  Register decoding = findDecoding(planner, r);
  hold(planner, planner->program->code[r].operands[0], r);
  if (decoding == NO_REGISTER || planner->links[r].numReaders > 1) {
    addStep(planner, CHAIN_STORE, format, r);
    return;
  }
  saveHeld(planner, r);
  addStep(planner, CHAIN_NARROW, format, NO_REGISTER);
  planner->links[decoding].role.action = CHAIN_NARROW;
  planner->held = decoding;
}

static void planArithmetic(ChainPlanner *planner, Register r) {
  const Register *operands = planner->program->code[r].operands;
  ChainAction action = planner->links[r].role.action;
  bool isSwapped = operands[1] != NO_REGISTER && planner->held == operands[1];
  hold(planner, operands[isSwapped], r);
  saveHeld(planner, operands[0] == operands[1] ? r - 1 : r);
  if (isSwapped && (action == CHAIN_SUBTRACT || action == CHAIN_DIVIDE))
    action = action == CHAIN_SUBTRACT ? CHAIN_SUBTRACT_FROM : CHAIN_DIVIDE_INTO;
  if (operands[1] == NO_REGISTER)
    addStep(planner, action, LANES_F32, NO_REGISTER);
  else
    addReadingStep(planner, action, operands[!isSwapped]);
  planner->held = r;
}

static void planLink(ChainPlanner *planner, Register r) {
  const Candidate *link = &planner->links[r];
  ChainAction action = link->role.action;
  if (action == CHAIN_STORE) {
    planStore(planner, r);
  } else if (action == CHAIN_LOAD && (link->lastReader > planner->end ||
                                      (link->needsFloats && link->role.format >= LANES_I8))) {
    hold(planner, r, r);
    addStep(planner, CHAIN_STORE, LANES_F32, r);
  } else if (action != CHAIN_LOAD && action != CHAIN_NARROW) {
    planArithmetic(planner, r);
  }
}

static bool readsLinkFrom(const ChainPlanner *planner, Register r, Register first) {
  const Register *operands = planner->program->code[r].operands;
  for (int i = 0; i < 3 && operands[i] != NO_REGISTER; ++i)
    if (operands[i] >= first && planner->links[operands[i]].role.isLink)
      return true;
  return false;
}

/// A chain runs at its end, so it may pass over other instructions as long as none reads it.
static Register findEnd(const ChainPlanner *planner, Register first) {
  Register end = first;
  for (Register r = first + 1, length = 1;
       r < arrlen(planner->program->code) && length < LONGEST_CHAIN; ++r) {
    bool isLink = planner->links[r].role.isLink;
    if (isLink ? planner->lanes[r].stages != planner->lanes[first].stages
               : readsLinkFrom(planner, r, first))
      break;
    end = isLink ? r : end;
    length += isLink;
  }
  return end;
}

static void planChain(ChainPlanner *planner, Register first) {
  Lanes *last = &planner->lanes[planner->end];
  for (Register r = first; r <= planner->end; ++r)
    if (planner->links[r].role.isLink)
      planner->lanes[r].chainEnd = planner->end;
  last->steps = planner->next;
  planner->held = NO_REGISTER;
  for (Register r = first; r <= planner->end; ++r)
    if (planner->links[r].role.isLink)
      planLink(planner, r);
  saveHeld(planner, planner->end);
  last->numSteps = (int)(planner->next - last->steps);
}

void planChains(const Program *program, Lanes *lanes, PlannedStep *steps) {
  Register count = (Register)arrlen(program->code);
  ChainPlanner planner = {.program = program,
                          .lanes = lanes,
                          .links = allocate((size_t)count, sizeof(Candidate)),
                          .next = steps};
  for (Register r = 0; r < count; ++r) {
    const Register *operands = program->code[r].operands;
    planner.links[r] = (Candidate){roleOf(program, r), count, 0, false};
    for (int i = 0; i < 3 && operands[i] != NO_REGISTER; ++i) {
      planner.links[operands[i]].lastReader = r;
      ++planner.links[operands[i]].numReaders;
      planner.links[operands[i]].needsFloats |= isExtreme(planner.links[r].role.action);
    }
  }
  for (Register first = 0; first < count; first = planner.end + 1) {
    planner.end = planner.links[first].role.isLink ? findEnd(&planner, first) : first;
    if (planner.end > first)
      planChain(&planner, first);
  }
  free(planner.links);
}
