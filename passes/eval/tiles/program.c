#include "passes/eval/tiles/program.h"

#include <math.h>

int64_t productOf(const int64_t *extents, int rank) {
  int64_t product = 1;
  for (int axis = 0; axis < rank; ++axis)
    product = saturatingMultiply(product, extents[axis]);
  return product;
}

void denseStrides(int64_t *strides, const int64_t *extents, int rank, int64_t size) {
  for (int axis = rank - 1; axis >= 0; --axis) {
    strides[axis] = size;
    size = saturatingMultiply(size, extents[axis]);
  }
}

Program *programCreate(int rank, const int64_t *extents) {
  Program *program = allocate(1, sizeof(Program));
  program->references = 1;
  program->rank = rank;
  memcpy(program->extents, extents, (size_t)rank * sizeof(int64_t));
  return program;
}

Program *programRetain(Program *program) {
  ++program->references;
  return program;
}

void accessRelease(const Access *access) {
  bufferRelease(access->buffer);
  bufferRelease(access->factor);
}

void programClear(Program *program) {
  for (ptrdiff_t i = 0; i < arrlen(program->accesses); ++i)
    accessRelease(&program->accesses[i]);
  arrfree(program->accesses);
  arrfree(program->code);
}

void programRelease(Program *program) {
  if (!program || --program->references)
    return;
  programClear(program);
  free(program);
}

static void findDependences(const Program *program, Instruction *instruction) {
  instruction->axes = 0;
  instruction->dependsOnCarry = instruction->opcode == OP_CARRY;
  for (int i = 0; i < 3 && instruction->operands[i] != NO_REGISTER; ++i) {
    instruction->axes |= program->code[instruction->operands[i]].axes;
    instruction->dependsOnCarry |= program->code[instruction->operands[i]].dependsOnCarry;
  }
  for (int i = 0; i < accessesOf(instruction->opcode); ++i)
    for (int axis = 0; axis < program->rank; ++axis)
      if (program->accesses[instruction->access + i].strides[axis] && program->extents[axis] > 1)
        instruction->axes |= 1U << axis;
}

Register programAppend(Program *program, Instruction instruction, const Access *accesses) {
  instruction.access = (int32_t)arrlen(program->accesses);
  for (int i = 0; accesses && i < accessesOf(instruction.opcode); ++i) {
    bufferRetain(accesses[i].buffer);
    bufferRetain(accesses[i].factor);
    arrput(program->accesses, accesses[i]);
  }
  findDependences(program, &instruction);
  arrput(program->code, instruction);
  return (Register)arrlen(program->code) - 1;
}

Program *programOfView(int rank, const int64_t *extents, int size, const Access *access) {
  Program *program = programCreate(rank, extents);
  programAppend(program, instructionOf(OP_LOAD, size, 0, NO_REGISTER, NO_REGISTER, NO_REGISTER),
                access);
  return program;
}

Program *programExtract(const Program *program, Register *roots, int numRoots,
                        bool keepRequirements, const int *order, int rank) {
  Register count = (Register)arrlen(program->code);
  // First a mark that the instruction is needed, then its new position.
  Register *moved = allocate((size_t)count, sizeof(Register));
  for (int i = 0; i < numRoots; ++i)
    moved[roots[i]] = true;
  for (Register r = count - 1; r >= 0; --r) {
    const Instruction *instruction = &program->code[r];
    moved[r] |= keepRequirements && instruction->opcode == OP_REQUIRE;
    for (int i = 0; moved[r] && i < 3 && instruction->operands[i] != NO_REGISTER; ++i)
      moved[instruction->operands[i]] = true;
  }

  int64_t extents[MAX_AXES];
  for (int axis = 0; axis < rank; ++axis)
    extents[axis] = order[axis] < 0 ? 1 : program->extents[order[axis]];
  Program *result = programCreate(rank, extents);
  for (Register r = 0; r < count; ++r) {
    if (!moved[r])
      continue;
    Instruction instruction = program->code[r];
    for (int i = 0; i < 3 && instruction.operands[i] != NO_REGISTER; ++i)
      instruction.operands[i] = moved[instruction.operands[i]];
    Access accesses[2];
    for (int i = 0; i < accessesOf(instruction.opcode); ++i) {
      const Access *before = &program->accesses[instruction.access + i];
      accesses[i] = *before;
      for (int axis = 0; axis < MAX_AXES; ++axis)
        accesses[i].strides[axis] =
            axis < rank && order[axis] >= 0 ? before->strides[order[axis]] : 0;
    }
    moved[r] = programAppend(result, instruction, accesses);
  }
  for (int i = 0; i < numRoots; ++i)
    roots[i] = moved[roots[i]];
  free(moved);
  return result;
}

static bool continuesAxis(const Program *program, int outer, int inner) {
  for (ptrdiff_t i = 0; i < arrlen(program->accesses); ++i) {
    const int64_t *strides = program->accesses[i].strides;
    if (strides[outer] != wrappingMultiplyAdd(0, strides[inner], program->extents[inner]))
      return false;
  }
  return true;
}

int programMergeAxes(Program *program, int boundary) {
  int rank = 0, newBoundary = -1;
  for (int axis = 0; axis < program->rank; ++axis) {
    if (axis == boundary)
      newBoundary = rank;
    if (rank > 0 && axis != boundary && continuesAxis(program, rank - 1, axis))
      program->extents[rank - 1] *= program->extents[axis];
    else
      program->extents[rank++] = program->extents[axis];
    for (ptrdiff_t i = 0; i < arrlen(program->accesses); ++i)
      program->accesses[i].strides[rank - 1] = program->accesses[i].strides[axis];
  }
  if (rank < program->rank) {
    for (ptrdiff_t i = 0; i < arrlen(program->accesses); ++i)
      for (int axis = rank; axis < program->rank; ++axis)
        program->accesses[i].strides[axis] = 0;
    program->rank = rank;
    for (ptrdiff_t r = 0; r < arrlen(program->code); ++r)
      findDependences(program, &program->code[r]);
  }
  return newBoundary < 0 ? rank : newBoundary;
}

char *programDenseData(const Program *program) {
  if (!programIsView(program))
    return NULL;
  int64_t strides[MAX_AXES];
  denseStrides(strides, program->extents, program->rank, program->code->size);
  for (int axis = 0; axis < program->rank; ++axis)
    if (program->extents[axis] > 1 && program->accesses->strides[axis] != strides[axis])
      return NULL;
  return program->accesses->buffer->data + program->accesses->offset;
}

bool programHas(const Program *program, Opcode opcode) {
  for (ptrdiff_t r = 0; r < arrlen(program->code); ++r)
    if (program->code[r].opcode == opcode)
      return true;
  return false;
}

int programListAxes(const Program *program, AxisSet axes, int *order, int count) {
  for (int axis = 0; axis < program->rank; ++axis)
    if (axes >> axis & 1)
      order[count++] = axis;
  return count;
}

int64_t programPointsOn(const Program *program, AxisSet axes) {
  int64_t points = 1;
  for (int axis = 0; axis < program->rank; ++axis)
    if (axes >> axis & 1)
      points = saturatingMultiply(points, program->extents[axis]);
  return points;
}

bool programReads(const Program *program, const Buffer *buffer) {
  for (ptrdiff_t i = 0; i < arrlen(program->accesses); ++i)
    if (program->accesses[i].buffer == buffer)
      return true;
  return false;
}

int64_t instructionWeight(const Program *program, const Instruction *instruction) {
  Opcode opcode = instruction->opcode;
  if (opcode == OP_CONSTANT || opcode == OP_CARRY)
    return 0;
  static const int64_t termWeights[] = {[DOT_I32] = 1,         [DOT_I64] = 4,        [DOT_F32] = 1,
                                        [DOT_F64] = 2,         [DOT_BF16] = 4,       [DOT_F16] = 4,
                                        [DOT_COMPLEX_F32] = 4, [DOT_COMPLEX_F64] = 8};
  if (opcode == OP_DOT)
    return saturatingMultiply(program->accesses[instruction->access].depth,
                              termWeights[instruction->parameter] * WEIGHT_DOT);
  bool divides = opcode >= OP_DIVIDE_UNSIGNED && opcode <= OP_REMAINDER_SIGNED;
  return divides || opcode == OP_POWER || opcode == OP_FLOAT_POWER_INTEGER ||
                 opcode == OP_FLOAT_LIBM || opcode == OP_COMPLEX_LIBM
             ? WEIGHT_SCALAR
             : WEIGHT_LANE;
}

int64_t programWeight(const Program *program) {
  int64_t weight = 0;
  for (ptrdiff_t r = 0; r < arrlen(program->code); ++r)
    weight = saturatingAdd(weight, instructionWeight(program, &program->code[r]));
  return weight;
}

int64_t programCostOfPart(const Program *program, int64_t points) {
  // Even one row of a product reads a whole factor, which takes as long as this many rows do.
  enum { ROWS_PER_FACTOR = 8 };
  int64_t whole = productOf(program->extents, program->rank);
  if (points >= whole || !programHas(program, OP_DOT))
    return points;
  int64_t row = minInt(points, (int64_t)sqrt((double)whole));
  return minInt(whole, saturatingAdd(points, ROWS_PER_FACTOR * row));
}
