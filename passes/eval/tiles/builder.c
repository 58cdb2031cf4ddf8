#include "passes/eval/tiles/builder.h"

#include "prerun-c/DataType.h"

/// How far back to look for an equal instruction. It keeps a long body linear in time.
enum { SEARCH_WINDOW = 128 };

uint64_t constantBits(const Builder *builder, Register r) {
  uint64_t bits;
  memcpy(&bits, instructionAt(builder, r)->constant.bytes, sizeof bits);
  return bits;
}

static Register findOrAppend(Builder *builder, Instruction instruction, const Access *accesses) {
  const Program *program = &builder->program;
  size_t accessBytes = (size_t)accessesOf(instruction.opcode) * sizeof(Access);
  Register count = (Register)arrlen(program->code);
  for (Register r = count - 1; r >= 0 && r >= count - SEARCH_WINDOW; --r) {
    const Instruction *other = &program->code[r];
    if (other->opcode == instruction.opcode && other->size == instruction.size &&
        other->parameter == instruction.parameter &&
        memcmp(other->operands, instruction.operands, sizeof other->operands) == 0 &&
        memcmp(&other->constant, &instruction.constant, sizeof(Lane)) == 0 &&
        (!accesses || !accessBytes ||
         memcmp(&program->accesses[other->access], accesses, accessBytes) == 0))
      return r;
  }
  return programAppend(&builder->program, instruction, accesses);
}

Register emitLane(Builder *builder, int size, Lane lane) {
  Instruction constant = instructionOf(OP_CONSTANT, size, 0, NO_REGISTER, NO_REGISTER, NO_REGISTER);
  memcpy(constant.constant.bytes, lane.bytes, (size_t)size);
  return findOrAppend(builder, constant, NULL);
}

Register emitConstant(Builder *builder, int size, uint64_t bits) {
  return emitLane(builder, size, laneOfBytes(&bits, sizeof bits));
}

Register emitFloat(Builder *builder, int size, double value) {
  float single = (float)value;
  const void *bytes = size == sizeof single ? (const void *)&single : &value;
  return emitLane(builder, size, laneOfBytes(bytes, size));
}

static bool isUniform(const Builder *builder, const Access *access) {
  for (int axis = 0; axis < builder->program.rank; ++axis)
    if (access->strides[axis])
      return false;
  return true;
}

Register emitAccess(Builder *builder, Opcode opcode, int size, int parameter, Register operand,
                    const Access *accesses) {
  if (opcode == OP_INDEX && isUniform(builder, accesses))
    return emitConstant(builder, size, (uint64_t)accesses->offset);
  if (opcode == OP_LOAD && isUniform(builder, accesses))
    return emitLane(builder, size, laneOfBytes(accesses->buffer->data + accesses->offset, size));
  // Once a requirement has failed, the displacement may point anywhere.
  if (opcode == OP_GATHER && isConstant(builder, operand) && !builder->reason) {
    Access displaced = *accesses;
    displaced.offset += (int64_t)constantBits(builder, operand);
    return emitAccess(builder, OP_LOAD, size, 0, NO_REGISTER, &displaced);
  }
  return findOrAppend(
      builder, instructionOf(opcode, size, parameter, operand, NO_REGISTER, NO_REGISTER), accesses);
}

bool asLinear(const Builder *builder, Register r, Access *form) {
  const Instruction *instruction = instructionAt(builder, r);
  if (instruction->opcode == OP_INDEX)
    *form = builder->program.accesses[instruction->access];
  else if (instruction->opcode == OP_CONSTANT && instruction->size == sizeof(int64_t))
    *form = (Access){.offset = (int64_t)constantBits(builder, r)};
  else
    return false;
  return true;
}

/// Keeps index arithmetic linear, so that an extract at such an index is a view.
static Register combineLinear(Builder *builder, Opcode opcode, Register a, Register b) {
  Access sum, term;
  if ((opcode != OP_ADD && opcode != OP_SUBTRACT && opcode != OP_MULTIPLY) ||
      !asLinear(builder, a, &sum) || !asLinear(builder, b, &term))
    return NO_REGISTER;
  int64_t factor = opcode == OP_SUBTRACT ? -1 : 1;
  if (opcode == OP_MULTIPLY) {
    if (!isConstant(builder, a) && !isConstant(builder, b))
      return NO_REGISTER;
    factor = isConstant(builder, a) ? sum.offset : term.offset;
    if (isConstant(builder, b))
      term = sum;
    sum = (Access){0};
  }
  sum.offset = wrappingMultiplyAdd(sum.offset, term.offset, factor);
  for (int axis = 0; axis < builder->program.rank; ++axis)
    sum.strides[axis] = wrappingMultiplyAdd(sum.strides[axis], term.strides[axis], factor);
  return emitAccess(builder, OP_INDEX, sizeof(int64_t), 0, NO_REGISTER, &sum);
}

/// An unsigned comparison with a constant need not extend its other operand, if the constant is a
/// positive number of that size: either way, a lane with its top bit set is the larger.
static Register compareUnextended(Builder *builder, int outcomes, Register a, Register b) {
  const Instruction *extension = instructionAt(builder, a);
  if ((extension->opcode != OP_ZERO_EXTEND && extension->opcode != OP_SIGN_EXTEND) ||
      !isConstant(builder, b))
    return NO_REGISTER;
  Register source = extension->operands[0];
  int size = sizeOf(builder, source);
  if (size > extension->size || constantBits(builder, b) >> (8 * size - 1))
    return NO_REGISTER;
  return emitCompareWith(builder, OP_COMPARE_UNSIGNED, outcomes, source, constantBits(builder, b));
}

/// A product with sums of a narrow type holds them decoded already.
static Register narrowSumsBefore(const Builder *builder, const Instruction *encoding, int type) {
  if (encoding->opcode != OP_ENCODE || encoding->parameter != type)
    return NO_REGISTER;
  const Instruction *source = instructionAt(builder, encoding->operands[0]);
  bool isSame = (source->parameter == DOT_BF16 && type == PRERUN_BFLOAT16) ||
                (source->parameter == DOT_F16 && type == PRERUN_FLOAT16);
  return source->opcode == OP_DOT && isSame ? encoding->operands[0] : NO_REGISTER;
}

/// Only identities that hold for every bit pattern, so none on floats.
static Register simplify(Builder *builder, Opcode opcode, int size, int parameter, Register a,
                         Register b, Register c) {
  const Instruction *first = instructionAt(builder, a);
  switch (opcode) {
  case OP_SELECT:
    return b == c ? b : !isConstant(builder, a) ? NO_REGISTER : constantBits(builder, a) ? b : c;
  case OP_COMPARE_UNSIGNED:
    return compareUnextended(builder, parameter, a, b);
  case OP_DECODE:
    return narrowSumsBefore(builder, first, parameter);
  case OP_FIRST:
  case OP_SECOND:
    return first->opcode == OP_PAIR ? first->operands[opcode == OP_SECOND] : NO_REGISTER;
  case OP_ZERO_EXTEND:
  case OP_SIGN_EXTEND:
  case OP_FLOAT_TO_FLOAT:
    return first->size == size ? a : NO_REGISTER;
  case OP_ADD:
  case OP_OR:
    if (isConstant(builder, a) && constantBits(builder, a) == 0)
      return b;
    __attribute__((fallthrough));
  case OP_SUBTRACT:
  case OP_SHIFT_LEFT:
  case OP_SHIFT_RIGHT_SIGNED:
  case OP_SHIFT_RIGHT_UNSIGNED:
    if (isConstant(builder, b) && constantBits(builder, b) == 0)
      return a;
    __attribute__((fallthrough));
  default:
    return combineLinear(builder, opcode, a, b);
  }
}

Register emitLanes(Builder *builder, Opcode opcode, int size, int parameter, Register a, Register b,
                   Register c) {
  Instruction instruction = instructionOf(opcode, size, parameter, a, b, c);
  const void *constants[3] = {NULL, NULL, NULL};
  bool allConstant = true;
  for (int i = 0; i < 3 && instruction.operands[i] != NO_REGISTER; ++i) {
    allConstant &= isConstant(builder, instruction.operands[i]);
    constants[i] = instructionAt(builder, instruction.operands[i])->constant.bytes;
  }
  LaneKernel *kernel =
      builder->engine->kernels->lanes[opcode][sizeClass(sizeOf(builder, a))][sizeClass(size)];
  if (allConstant && kernel) {
    Lane lane = {{0}};
    kernel(lane.bytes, constants[0], constants[1], constants[2], 1, parameter);
    return emitLane(builder, size, lane);
  }
  // The operand that varies less goes second, where a kernel may take it as uniform.
  if (builder->engine->kernels->fold[opcode][sizeClass(size)] &&
      __builtin_popcount(instructionAt(builder, a)->axes) <
          __builtin_popcount(instructionAt(builder, b)->axes))
    instruction = instructionOf(opcode, size, parameter, b, a, c);
  Register simpler = simplify(builder, opcode, size, parameter, a, b, c);
  return simpler != NO_REGISTER ? simpler : findOrAppend(builder, instruction, NULL);
}

void emitRequirement(Builder *builder, Register condition, Reason reason) {
  if (builder->waiver && !(isConstant(builder, condition) && constantBits(builder, condition)))
    condition = emitBinary(builder, OP_OR, condition, *builder->waiver);
  if (!isConstant(builder, condition))
    findOrAppend(builder,
                 instructionOf(OP_REQUIRE, 1, (int)reason, condition, NO_REGISTER, NO_REGISTER),
                 NULL);
  else if (!constantBits(builder, condition) && !builder->reason)
    builder->reason = reason;
}

Register emitInstruction(Builder *builder, Instruction instruction, const Access *accesses) {
  const Register *operands = instruction.operands;
  if (instruction.opcode == OP_CONSTANT)
    return emitLane(builder, instruction.size, instruction.constant);
  if (accessesOf(instruction.opcode))
    return emitAccess(builder, instruction.opcode, instruction.size, instruction.parameter,
                      operands[0], accesses);
  return emitLanes(builder, instruction.opcode, instruction.size, instruction.parameter,
                   operands[0], operands[1], operands[2]);
}
