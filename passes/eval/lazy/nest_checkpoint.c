// Computes the values of a nest that is still being built, as a loop in its body needs.

#include "passes/eval/lazy/nest.h"
#include "passes/eval/lazy/recurrence.h"
#include "passes/eval/tiles/fold.h"

/// Drops the instructions from `first` on.
static void truncateProgram(Program *program, Register first) {
  if (first == arrlen(program->code))
    return;
  while (arrlen(program->accesses) > program->code[first].access) {
    Access last = arrpop(program->accesses);
    accessRelease(&last);
  }
  arrsetlen(program->code, first);
}

static bool canCheckpoint(const Nest *nest, Register first, const Register *live, int count) {
  const Instruction *code = nest->builder.program.code;
  const Register *waiver = nest->builder.waiver;
  bool can = !nest->runsLater && count < UINT8_MAX && !(waiver && code[*waiver].dependsOnCarry);
  for (Register r = 0; r < arrlen(code); ++r)
    can &= !code[r].dependsOnCarry || (r < first && code[r].opcode != OP_REQUIRE);
  for (int i = 0; i < count; ++i)
    can &= live[i] == NO_REGISTER || !code[live[i]].dependsOnCarry;
  return can;
}

static void addTrace(Recurrence *traces, Register r) {
  Builder *builder = traces->builder;
  traces->parallel |= instructionAt(builder, r)->axes;
  Register carry =
      emitAccess(builder, OP_CARRY, sizeOf(builder, r), traces->count, NO_REGISTER, NULL);
  traces->variables[traces->count++] = (Variable){carry, NO_REGISTER, r, NO_REGISTER};
}

/// Checks the requirements, and replaces each of `live` from `first` on by an instruction without
/// operands. They are computed together, as the traces of a single step.
static bool computeLive(Builder *builder, Register first, Register *live, int count) {
  const Program *program = &builder->program;
  Recurrence traces = {builder, .variables = allocate((size_t)count + 1, sizeof(Variable))};
  for (Register r = 0; r < arrlen(program->code); ++r)
    traces.parallel |= program->code[r].opcode == OP_REQUIRE ? program->code[r].axes : 0;
  for (int i = 0; i < count; ++i)
    if (live[i] >= first && program->code[live[i]].operands[0] != NO_REGISTER)
      addTrace(&traces, live[i]);
  int numLive = traces.count;
  if (!numLive)
    addTrace(&traces, emitConstant(builder, 1, 0));
  bool isComputed = reduceByStepping(&traces);
  for (int i = 0, next = 0; isComputed && i < count && next < numLive; ++i)
    if (live[i] == traces.variables[next].update)
      live[i] = traces.variables[next++].result;
  free(traces.variables);
  return isComputed;
}

Status nestCheckpoint(Nest *nest, Register first, Register *live, int count) {
  Builder *builder = &nest->builder;
  Program *program = &builder->program;
  if (builder->reason)
    return staysFor(builder->reason);
  if (!canCheckpoint(nest, first, live, count))
    return STATUS_RETRY;
  if (!computeLive(builder, first, live, count))
    return builder->engine->status;
  Program kept = {.rank = program->rank};
  for (int i = 0; i < count; ++i)
    if (live[i] >= first)
      programAppend(&kept, program->code[live[i]],
                    program->accesses + program->code[live[i]].access);
  truncateProgram(program, first);
  const Instruction *next = kept.code;
  for (int i = 0; i < count; ++i)
    if (live[i] >= first) {
      live[i] = emitInstruction(builder, *next, kept.accesses + next->access);
      ++next;
    }
  programClear(&kept);
  return STATUS_OK;
}

bool nestHoldsAnywhere(Nest *nest, Register condition, bool *holds) {
  const Program *whole = &nest->builder.program;
  int order[MAX_AXES], rank = programListAxes(whole, whole->code[condition].axes, order, 0);
  Program *program = programExtract(whole, &condition, 1, false, order, rank);
  programMergeAxes(program, -1);
  *holds = false;
  bool isFound = runFold(nest->builder.engine, &(SimpleReduction){.program = program,
                                                                  .numSequential = program->rank,
                                                                  .opcode = OP_OR,
                                                                  .results = (char *)holds});
  programRelease(program);
  return isFound;
}
