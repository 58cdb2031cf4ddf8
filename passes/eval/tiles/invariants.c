#include "passes/eval/tiles/invariants.h"

#include "passes/eval/tiles/materialise.h"

enum { FEWEST_POINTS = 1 << 13, FEWEST_REPEATS = 8, LARGEST_TABLE = 1 << 22 };

static bool isWorthATable(const Program *program, const Instruction *instruction) {
  int64_t points = programPointsOn(program, instruction->axes);
  return instruction->operands[0] != NO_REGISTER && points <= LARGEST_TABLE &&
         points <= productOf(program->extents, program->rank) / FEWEST_REPEATS;
}

static bool replaceByTable(Engine *engine, Program *program, Register r, bool isChecked) {
  int order[MAX_AXES], rank = programListAxes(program, program->code[r].axes, order, 0);
  Register root = r;
  Program *part = programExtract(program, &root, 1, false, order, rank);
  // A gather is safe only once the requirements on its indices have held.
  Access table = {0};
  bool isSafe = isChecked || !programHas(part, OP_GATHER);
  if (isSafe)
    part = precomputeInvariants(engine, part);
  bool isReplaced = isSafe && materialiseTable(engine, part, order, &table);
  programRelease(part);
  if (isReplaced) {
    Instruction *instruction = &program->code[r];
    *instruction = (Instruction){.opcode = OP_LOAD,
                                 .size = instruction->size,
                                 .operands = {NO_REGISTER, NO_REGISTER, NO_REGISTER},
                                 .axes = instruction->axes,
                                 .access = (int32_t)arrlen(program->accesses)};
    arrput(program->accesses, table);
  }
  return isReplaced;
}

Program *precomputeInvariants(Engine *engine, Program *program) {
  if (productOf(program->extents, program->rank) < FEWEST_POINTS)
    return program;
  bool isChecked = !programHas(program, OP_REQUIRE), anyReplaced = false;
  for (ptrdiff_t user = 0; user < arrlen(program->code); ++user) {
    if (isWorthATable(program, &program->code[user]) && program->code[user].opcode != OP_REQUIRE)
      continue;
    for (int i = 0; i < 3 && program->code[user].operands[i] != NO_REGISTER; ++i) {
      Register operand = program->code[user].operands[i];
      if (isWorthATable(program, &program->code[operand]))
        anyReplaced |= replaceByTable(engine, program, operand, isChecked);
    }
  }
  if (!anyReplaced)
    return program;
  int order[MAX_AXES];
  Register last = (Register)arrlen(program->code) - 1;
  Program *trimmed =
      programExtract(program, &last, 1, true, order, programListAxes(program, ~0U, order, 0));
  programRelease(program);
  return trimmed;
}
