#include "passes/eval/tiles/fusions.h"

#include "prerun-c/DataType.h"

/// The step that an instruction becomes. FUSION_LOAD stands for a conversion to f32, which the
/// steps that read it apply, and FUSION_STORE for one from f32.
typedef struct {
  bool fuses;
  FusionAction action;
  LaneFormat format;
} Role;

static Role fusing(FusionAction action, LaneFormat format) { return (Role){true, action, format}; }

static Role conversionOf(const Instruction *instruction, int fromSize) {
  bool isHalf = instruction->parameter == PRERUN_FLOAT16;
  bool toF32 = instruction->size == sizeof(float);
  switch (instruction->opcode) {
  case OP_DECODE:
  case OP_ENCODE:
    return (Role){isHalf || instruction->parameter == PRERUN_BFLOAT16,
                  toF32 ? FUSION_LOAD : FUSION_STORE, isHalf ? LANES_F16 : LANES_BF16};
  case OP_SIGNED_TO_FLOAT:
    return (Role){toF32 && fromSize <= 4, FUSION_LOAD,
                  fromSize == 1   ? LANES_I8
                  : fromSize == 2 ? LANES_I16
                                  : LANES_I32};
  case OP_UNSIGNED_TO_FLOAT:
    return (Role){toF32 && fromSize <= 2, FUSION_LOAD, fromSize == 1 ? LANES_U8 : LANES_U16};
  case OP_FLOAT_TO_SIGNED:
    return (Role){fromSize == sizeof(float) && instruction->size <= 4, FUSION_STORE,
                  instruction->size == 2 ? LANES_I16 : LANES_I32};
  default:
    return (Role){0};
  }
}

static Role roleOf(const Program *program, Register r) {
  static const FusionAction actions[NUM_OPCODES] = {[OP_FLOAT_ADD] = FUSION_ADD,
                                                    [OP_FLOAT_SUBTRACT] = FUSION_SUBTRACT,
                                                    [OP_FLOAT_MULTIPLY] = FUSION_MULTIPLY,
                                                    [OP_FLOAT_DIVIDE] = FUSION_DIVIDE,
                                                    [OP_FLOAT_NEGATE] = FUSION_NEGATE,
                                                    [OP_FLOAT_ABS] = FUSION_ABS,
                                                    [OP_FLOAT_SQRT] = FUSION_SQRT,
                                                    [OP_FLOAT_FLOOR] = FUSION_FLOOR,
                                                    [OP_FLOAT_CEIL] = FUSION_CEIL,
                                                    [OP_FLOAT_TRUNCATE] = FUSION_TRUNCATE,
                                                    [OP_FLOAT_ROUND_EVEN] = FUSION_ROUND_EVEN,
                                                    [OP_FLOAT_MINIMUM] = FUSION_MINIMUM,
                                                    [OP_FLOAT_MAXIMUM] = FUSION_MAXIMUM,
                                                    [OP_FLOAT_MIN_NUMBER] = FUSION_MIN_NUMBER,
                                                    [OP_FLOAT_MAX_NUMBER] = FUSION_MAX_NUMBER};
  const Instruction *instruction = &program->code[r];
  if (instruction->dependsOnCarry || instruction->operands[0] == NO_REGISTER)
    return (Role){0};
  if (actions[instruction->opcode] && instruction->size == sizeof(float))
    return fusing(actions[instruction->opcode], LANES_F32);
  return conversionOf(instruction, program->code[instruction->operands[0]].size);
}

typedef struct {
  Role role;
  /// The count of instructions for a value that nothing reads, such as the result.
  Register lastReader;
  int numReaders;
  /// Whether a step reads it that cannot convert an integer.
  bool needsFloats;
} FusedInstruction;

typedef struct {
  const Program *program;
  Lanes *lanes;
  FusedInstruction *members;
  PlannedStep *next;
  /// The fusion's last instruction, and the one whose value is in the registers.
  Register end, held;
} FusionPlanner;

static bool isInFusion(const FusionPlanner *planner, Register r) {
  return r != NO_REGISTER && planner->lanes[r].fusionEnd == planner->end;
}

static void addStep(FusionPlanner *planner, FusionAction action, LaneFormat format,
                    Register lanes) {
  *planner->next++ = (PlannedStep){action, format, lanes};
  if (action == FUSION_STORE)
    planner->lanes[lanes].isStoredByFusion = true;
}

static bool isConvertedAsRead(const FusionPlanner *planner, Register r) {
  return isInFusion(planner, r) && planner->members[r].role.action == FUSION_LOAD &&
         !planner->lanes[r].isStoredByFusion;
}

static void addReadingStep(FusionPlanner *planner, FusionAction action, Register r) {
  if (isConvertedAsRead(planner, r))
    addStep(planner, action, planner->members[r].role.format,
            planner->program->code[r].operands[0]);
  else
    addStep(planner, action, LANES_F32, r);
}

/// Stores the held value if an instruction after `position` reads it, and no memory has it.
static void saveHeld(FusionPlanner *planner, Register position) {
  Register held = planner->held;
  if (isInFusion(planner, held) && !isConvertedAsRead(planner, held) &&
      !planner->lanes[held].isStoredByFusion && planner->members[held].lastReader > position)
    addStep(planner, FUSION_STORE, LANES_F32, held);
}

static void hold(FusionPlanner *planner, Register r, Register position) {
  if (planner->held == r)
    return;
  saveHeld(planner, position);
  addReadingStep(planner, FUSION_LOAD, r);
  planner->held = r;
}

/// The instruction of the fusion that decodes what `r` encodes, if there is one.
static Register findDecoding(const FusionPlanner *planner, Register r) {
  const Instruction *code = planner->program->code;
  for (Register later = r + 1; code[r].opcode == OP_ENCODE && later <= planner->end; ++later)
    if (isInFusion(planner, later) && code[later].opcode == OP_DECODE &&
        code[later].operands[0] == r && code[later].parameter == code[r].parameter)
      return later;
  return NO_REGISTER;
}

/// A number that is encoded only to be decoded is rounded where it is.
static void planStore(FusionPlanner *planner, Register r) {
  LaneFormat format = planner->members[r].role.format;
  Register decoding = findDecoding(planner, r);
  hold(planner, planner->program->code[r].operands[0], r);
  if (decoding == NO_REGISTER || planner->members[r].numReaders > 1) {
    addStep(planner, FUSION_STORE, format, r);
    return;
  }
  saveHeld(planner, r);
  addStep(planner, FUSION_NARROW, format, NO_REGISTER);
  planner->members[decoding].role.action = FUSION_NARROW;
  planner->held = decoding;
}

static void planArithmetic(FusionPlanner *planner, Register r) {
  const Register *operands = planner->program->code[r].operands;
  FusionAction action = planner->members[r].role.action;
  bool isSwapped = operands[1] != NO_REGISTER && planner->held == operands[1];
  hold(planner, operands[isSwapped], r);
  saveHeld(planner, operands[0] == operands[1] ? r - 1 : r);
  if (isSwapped && (action == FUSION_SUBTRACT || action == FUSION_DIVIDE))
    action = action == FUSION_SUBTRACT ? FUSION_SUBTRACT_FROM : FUSION_DIVIDE_INTO;
  if (operands[1] == NO_REGISTER)
    addStep(planner, action, LANES_F32, NO_REGISTER);
  else
    addReadingStep(planner, action, operands[!isSwapped]);
  planner->held = r;
}

static void planMember(FusionPlanner *planner, Register r) {
  const FusedInstruction *member = &planner->members[r];
  FusionAction action = member->role.action;
  if (action == FUSION_STORE) {
    planStore(planner, r);
  } else if (action == FUSION_LOAD && (member->lastReader > planner->end ||
                                       (member->needsFloats && member->role.format >= LANES_I8))) {
    hold(planner, r, r);
    addStep(planner, FUSION_STORE, LANES_F32, r);
  } else if (action != FUSION_LOAD && action != FUSION_NARROW) {
    planArithmetic(planner, r);
  }
}

static bool readsMemberFrom(const FusionPlanner *planner, Register r, Register first) {
  const Register *operands = planner->program->code[r].operands;
  for (int i = 0; i < 3 && operands[i] != NO_REGISTER; ++i)
    if (operands[i] >= first && planner->members[operands[i]].role.fuses)
      return true;
  return false;
}

/// A fusion runs at its end, so it may pass over other instructions as long as none reads it.
static Register findEnd(const FusionPlanner *planner, Register first) {
  Register end = first;
  for (Register r = first + 1, length = 1;
       r < arrlen(planner->program->code) && length < LONGEST_FUSION; ++r) {
    bool fuses = planner->members[r].role.fuses;
    if (fuses ? planner->lanes[r].stages != planner->lanes[first].stages
              : readsMemberFrom(planner, r, first))
      break;
    end = fuses ? r : end;
    length += fuses;
  }
  return end;
}

static void planFusion(FusionPlanner *planner, Register first) {
  Lanes *last = &planner->lanes[planner->end];
  for (Register r = first; r <= planner->end; ++r)
    if (planner->members[r].role.fuses)
      planner->lanes[r].fusionEnd = planner->end;
  last->steps = planner->next;
  planner->held = NO_REGISTER;
  for (Register r = first; r <= planner->end; ++r)
    if (planner->members[r].role.fuses)
      planMember(planner, r);
  saveHeld(planner, planner->end);
  last->numSteps = (int)(planner->next - last->steps);
}

void planFusions(const Program *program, Lanes *lanes, PlannedStep *steps) {
  Register count = (Register)arrlen(program->code);
  FusionPlanner planner = {.program = program,
                           .lanes = lanes,
                           .members = allocate((size_t)count, sizeof(FusedInstruction)),
                           .next = steps};
  for (Register r = 0; r < count; ++r) {
    const Register *operands = program->code[r].operands;
    planner.members[r] = (FusedInstruction){roleOf(program, r), count, 0, false};
    Role *role = &planner.members[r].role;
    // A conversion reads memory. After a bitcast, its source might be only in the registers.
    if (role->fuses && role->action == FUSION_LOAD) {
      Role source = planner.members[operands[0]].role;
      role->fuses = !source.fuses || source.action == FUSION_STORE;
    }
    for (int i = 0; i < 3 && operands[i] != NO_REGISTER; ++i) {
      planner.members[operands[i]].lastReader = r;
      ++planner.members[operands[i]].numReaders;
      planner.members[operands[i]].needsFloats |= isExtreme(planner.members[r].role.action);
    }
  }
  for (Register first = 0; first < count; first = planner.end + 1) {
    planner.end = planner.members[first].role.fuses ? findEnd(&planner, first) : first;
    if (planner.end > first)
      planFusion(&planner, first);
  }
  free(planner.members);
}
