#include "passes/eval/lazy/matrix_product.h"

/// Gives `access` the sequential axes as its depth. False unless they form a single run.
static bool moveStepsToDepth(const Program *program, AxisSet sequential, Access *access) {
  access->depth = 1;
  for (int axis = MAX_AXES - 1; axis >= 0; --axis) {
    if (!(sequential >> axis & 1))
      continue;
    if (access->depth == 1)
      access->depthStride = access->strides[axis];
    if (access->strides[axis] != access->depthStride * access->depth)
      return false;
    access->depth *= program->extents[axis];
    access->strides[axis] = 0;
  }
  return true;
}

Register emitMatrixProduct(Builder *builder, AxisSet sequential, Register initial,
                           Register update) {
  const Program *program = &builder->program;
  const Instruction *code = program->code, *add = &code[update];
  if (programHas(program, OP_REQUIRE) || (add->opcode != OP_ADD && add->opcode != OP_FLOAT_ADD) ||
      (add->size != 4 && add->size != 8) ||
      !builder->engine->kernels->dot.kernels[add->opcode == OP_FLOAT_ADD][add->size == 8])
    return NO_REGISTER;
  int carry = code[add->operands[1]].opcode == OP_CARRY;
  const Instruction *product = &code[add->operands[!carry]];
  if (code[add->operands[carry]].opcode != OP_CARRY ||
      product->opcode != (add->opcode == OP_ADD ? OP_MULTIPLY : OP_FLOAT_MULTIPLY))
    return NO_REGISTER;
  Access factors[2];
  for (int i = 0; i < 2; ++i) {
    const Instruction *load = &code[product->operands[i]], *other = &code[product->operands[!i]];
    if (load->opcode != OP_LOAD || !(load->axes & ~other->axes & ~sequential))
      return NO_REGISTER;
    factors[i] = program->accesses[load->access];
    if (!moveStepsToDepth(program, sequential, &factors[i]))
      return NO_REGISTER;
  }
  return emitAccess(builder, OP_DOT, add->size, add->opcode, initial, factors);
}
