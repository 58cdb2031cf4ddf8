// Runs every step of a recurrence.

#include "passes/eval/lazy/recurrence.h"
#include "passes/eval/tiles/reduce.h"

/// Numbers the carries of `program` by their places in the recurrence.
static void renumberCarries(const Recurrence *recurrence, Program *program) {
  for (ptrdiff_t r = 0; r < arrlen(program->code); ++r) {
    if (program->code[r].opcode != OP_CARRY)
      continue;
    uint8_t place = 0;
    while (instructionAt(recurrence->builder, recurrence->variables[place].carry)->parameter !=
           program->code[r].parameter)
      ++place;
    program->code[r].parameter = place;
  }
}

bool reduceByStepping(const Recurrence *recurrence) {
  Builder *builder = recurrence->builder;
  size_t count = (size_t)recurrence->count;
  Buffer **buffers = allocate(count, sizeof(Buffer *));
  Register *updates = allocate(count, sizeof(Register));
  Carried *carried = allocate(count, sizeof(Carried));
  bool isReduced = true;
  for (size_t i = 0; isReduced && i < count; ++i) {
    const Variable *variable = &recurrence->variables[i];
    const Instruction *update = instructionAt(builder, updates[i] = variable->update);
    if (!update->dependsOnCarry || update->opcode == OP_CARRY)
      updates[i] =
          emitLanes(builder, OP_COPY, update->size, 0, updates[i], variable->carry, NO_REGISTER);
    buffers[i] = isTrace(variable)
                     ? recurrenceAllocateTrace(recurrence, sizeOf(builder, updates[i]))
                     : recurrenceStart(recurrence, variable->initial);
    isReduced = buffers[i] != NULL;
  }
  if (isReduced) {
    Reduction reduction = {.carried = carried, .numCarried = recurrence->count};
    Program *program =
        recurrenceProgram(recurrence, updates, recurrence->count, &reduction.numSequential);
    renumberCarries(recurrence, program);
    for (size_t i = 0; i < count; ++i)
      carried[i] = (Carried){updates[i], buffers[i]->data, isTrace(&recurrence->variables[i])};
    reduction.program = program;
    isReduced = reduce(builder->engine, &reduction);
    programRelease(program);
  }
  for (size_t i = 0; i < count; ++i) {
    Variable *variable = &recurrence->variables[i];
    int size = sizeOf(builder, variable->update);
    if (isReduced)
      variable->result =
          recurrenceLoad(recurrence, (Access){.buffer = buffers[i]}, size, size, isTrace(variable));
    bufferRelease(buffers[i]);
  }
  free(carried);
  free(updates);
  free(buffers);
  return isReduced;
}
