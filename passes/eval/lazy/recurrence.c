#include "passes/eval/lazy/recurrence.h"

#include "passes/eval/lazy/nest.h"
#include "passes/eval/tiles/fold.h"
#include "passes/eval/tiles/invariants.h"
#include "passes/eval/tiles/materialise.h"
#include "prerun-c/DataType.h"

#include <math.h>

Register recurrenceEnd(const Recurrence *recurrence) {
  Register end = 0;
  for (const Variable *v = recurrence->variables; v < recurrence->variables + recurrence->count;
       ++v)
    end = (Register)maxInt(end, maxInt(v->update, v->carry) + 1);
  return end;
}

Program *recurrenceProgram(const Recurrence *recurrence, Register *roots, int numRoots,
                           int *split) {
  const Program *whole = &recurrence->builder->program;
  int order[MAX_AXES], numSequential = programListAxes(whole, recurrence->sequential, order, 0);
  int rank = programListAxes(whole, recurrence->parallel, order, numSequential);
  Program *program =
      whole->code[*roots].dependsOnCarry
          ? programExtract(whole, roots, numRoots, true, order, rank)
          : precomputeInvariants(recurrence->builder->engine,
                                 programEndingWith(whole, *roots, true, order, rank));
  *split = programMergeAxes(program, numSequential);
  return program;
}

Buffer *recurrenceStart(const Recurrence *recurrence, Register initial) {
  const Builder *builder = recurrence->builder;
  int order[MAX_AXES], rank = programListAxes(&builder->program, recurrence->parallel, order, 0);
  Program *program = programExtract(&builder->program, &initial, 1, false, order, rank);
  Access table = {0};
  bool isStarted = engineCharge(builder->engine, productOf(program->extents, rank), WEIGHT_LANE) &&
                   materialiseTable(builder->engine, program, order, &table);
  programRelease(program);
  bufferRelease(isStarted ? NULL : table.buffer);
  return isStarted ? table.buffer : NULL;
}

Buffer *recurrenceAllocateTrace(const Recurrence *recurrence, int size) {
  Engine *engine = recurrence->builder->engine;
  int64_t points =
      programPointsOn(&recurrence->builder->program, recurrence->sequential | recurrence->parallel);
  return engineCanAfford(engine, points) || engineFail(engine, REASON_WORK)
             ? engineAllocate(engine, points * size)
             : NULL;
}

Register recurrenceLoad(const Recurrence *recurrence, Access access, int size, int64_t stride,
                        bool isTrace) {
  const Program *program = &recurrence->builder->program;
  int order[MAX_AXES];
  int rank = programListAxes(program, isTrace ? recurrence->sequential : 0, order, 0);
  rank = programListAxes(program, recurrence->parallel, order, rank);
  for (; rank-- > 0; stride *= program->extents[order[rank]])
    access.strides[order[rank]] = stride;
  return emitAccess(recurrence->builder, OP_LOAD, size, 0, NO_REGISTER, &access);
}

bool isNarrowNumber(Builder *builder, Register r, int type) {
  Instruction instruction = *instructionAt(builder, r);
  if (instruction.opcode == OP_CONSTANT) {
    int size = (int)prerunDataTypeGetSize((PrerunDataType)type);
    Register encoded = emitLanes(builder, OP_ENCODE, size, type, r, NO_REGISTER, NO_REGISTER);
    Register decoded =
        emitLanes(builder, OP_DECODE, instruction.size, type, encoded, NO_REGISTER, NO_REGISTER);
    return constantBits(builder, decoded) == constantBits(builder, r);
  }
  if (instruction.opcode == OP_DECODE)
    return instruction.parameter == type;
  // One of two such numbers. Only one operand may go deeper, which keeps this linear.
  Register a = instruction.operands[0], b = instruction.operands[1];
  return isFloatExtreme(instruction.opcode) &&
         (instructionAt(builder, a)->operands[1] == NO_REGISTER ||
          instructionAt(builder, b)->operands[1] == NO_REGISTER) &&
         isNarrowNumber(builder, a, type) && isNarrowNumber(builder, b, type);
}

static bool isMagnitudeOf(const Builder *builder, const Instruction *instruction) {
  return instruction->opcode == OP_FLOAT_ABS ||
         (instruction->opcode == OP_AND && isConstant(builder, instruction->operands[1]) &&
          constantBits(builder, instruction->operands[1]) ==
              UINT64_MAX >> (65 - 8 * instruction->size));
}

StoredFloat storedFloatOf(Builder *builder, Register r, bool takesMagnitude) {
  StoredFloat stored = {.bits = r};
  for (;;) {
    const Instruction *own = instructionAt(builder, stored.bits);
    if (takesMagnitude && isMagnitudeOf(builder, own))
      stored.isMagnitude = true;
    else if (own->opcode == OP_DECODE &&
             (own->parameter == PRERUN_FLOAT16 || own->parameter == PRERUN_BFLOAT16))
      stored.type = own->parameter;
    else
      break;
    stored.bits = own->operands[0];
  }
  int size = sizeOf(builder, stored.bits);
  Register infinity = emitFloat(builder, (int)maxInt(size, sizeof(float)), INFINITY);
  if (size == 2)
    infinity = emitLanes(builder, OP_ENCODE, size, stored.type, infinity, NO_REGISTER, NO_REGISTER);
  stored.infinity = constantBits(builder, infinity);
  return stored;
}

Register *noReplacements(Register end) {
  Register *replacements = allocate((size_t)end, sizeof(Register));
  for (Register r = 0; r < end; ++r)
    replacements[r] = NO_REGISTER;
  return replacements;
}

/// An index, load or gather, at `positions` on the sequential axes.
static Register emitAccessAt(const Recurrence *recurrence, const Instruction *instruction,
                             const Register *positions) {
  Builder *builder = recurrence->builder;
  Access access = builder->program.accesses[instruction->access];
  Register displacement = instruction->opcode == OP_GATHER
                              ? instruction->operands[0]
                              : emitConstant(builder, sizeof(int64_t), 0);
  for (int axis = 0; axis < builder->program.rank; ++axis) {
    if (!(recurrence->sequential >> axis & 1) || !access.strides[axis])
      continue;
    Register moved =
        emitWithConstant(builder, OP_MULTIPLY, positions[axis], (uint64_t)access.strides[axis]);
    displacement = emitBinary(builder, OP_ADD, displacement, moved);
    access.strides[axis] = 0;
  }
  if (instruction->opcode != OP_INDEX)
    return emitAccess(builder, OP_GATHER, instruction->size, 0, displacement, &access);
  return emitBinary(builder, OP_ADD, displacement,
                    emitAccess(builder, OP_INDEX, instruction->size, 0, NO_REGISTER, &access));
}

static Register emitCopy(const Recurrence *recurrence, const Register *replacements, Register r,
                         const Register *positions) {
  Builder *builder = recurrence->builder;
  Instruction instruction = *instructionAt(builder, r);
  bool isChanged = false;
  for (int i = 0; i < 3 && instruction.operands[i] != NO_REGISTER; ++i) {
    isChanged |= replacements[instruction.operands[i]] != instruction.operands[i];
    instruction.operands[i] = replacements[instruction.operands[i]];
  }
  if (positions && accessesOf(instruction.opcode) && instruction.axes & recurrence->sequential)
    return emitAccessAt(recurrence, &instruction, positions);
  if (!isChanged)
    return r;
  // A running maximum need not be rounded between two steps.
  Instruction source = *instructionAt(builder, instruction.operands[0]);
  if (instruction.opcode == OP_DECODE && source.opcode == OP_ENCODE && source.size == 2 &&
      source.parameter == instruction.parameter &&
      isNarrowNumber(builder, source.operands[0], source.parameter))
    return source.operands[0];
  Access accesses[2];
  for (int i = 0; i < accessesOf(instruction.opcode); ++i)
    accesses[i] = builder->program.accesses[instruction.access + i];
  return emitInstruction(builder, instruction, accesses);
}

void emitCopies(const Recurrence *recurrence, Register *replacements, Register end,
                const Register *positions) {
  for (Register r = 0; r < end; ++r)
    if (replacements[r] == NO_REGISTER)
      replacements[r] = emitCopy(recurrence, replacements, r, positions);
}

void emitStep(const Recurrence *recurrence, Register step) {
  Builder *builder = recurrence->builder;
  Register positions[MAX_AXES], end = recurrenceEnd(recurrence);
  int axes[MAX_AXES], rank = programListAxes(&builder->program, recurrence->sequential, axes, 0);
  while (--rank > 0) {
    uint64_t extent = (uint64_t)builder->program.extents[axes[rank]];
    positions[axes[rank]] = emitWithConstant(builder, OP_REMAINDER_UNSIGNED, step, extent);
    step = emitWithConstant(builder, OP_DIVIDE_UNSIGNED, step, extent);
  }
  positions[axes[0]] = step;
  Register *replacements = noReplacements(end);
  for (int i = 0; i < recurrence->count; ++i)
    replacements[recurrence->variables[i].carry] = recurrence->variables[i].result;
  emitCopies(recurrence, replacements, end, positions);
  for (int i = 0; i < recurrence->count; ++i)
    recurrence->variables[i].result = replacements[recurrence->variables[i].update];
  free(replacements);
}
