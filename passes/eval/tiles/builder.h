// Builds a program, and folds as it goes: scalars and splats never become instructions that run.

#ifndef PRERUN_EVAL_TILES_BUILDER_H
#define PRERUN_EVAL_TILES_BUILDER_H

#include "passes/eval/tiles/program.h"

typedef struct {
  Engine *engine;
  /// Its rank and extents are set before the first instruction. programClear frees it.
  Program program;
  /// The reason of the first requirement that is already known to fail.
  Reason reason;
  /// If not null, requirements are waived where this is 1, as in a branch that is not taken.
  const Register *waiver;
} Builder;

/// Adds `instruction`, or returns an earlier or simpler equal.
Register emitInstruction(Builder *builder, Instruction instruction, const Access *accesses);

Register emitLane(Builder *builder, int size, Lane lane);

/// Keeps the low `size` bytes of `bits`.
Register emitConstant(Builder *builder, int size, uint64_t bits);

/// An f32 or f64 constant.
Register emitFloat(Builder *builder, int size, double value);

/// OP_LOAD, OP_INDEX or OP_CARRY without an operand; OP_GATHER or OP_DOT with one.
Register emitAccess(Builder *builder, Opcode opcode, int size, int parameter, Register operand,
                    const Access *accesses);

/// Any opcode that has a lane kernel. Unused operands are NO_REGISTER.
Register emitLanes(Builder *builder, Opcode opcode, int size, int parameter, Register a, Register b,
                   Register c);

static inline const Instruction *instructionAt(const Builder *builder, Register r) {
  return &builder->program.code[r];
}

static inline int sizeOf(const Builder *builder, Register r) {
  return instructionAt(builder, r)->size;
}

static inline bool isConstant(const Builder *builder, Register r) {
  return instructionAt(builder, r)->opcode == OP_CONSTANT;
}

/// The low 8 bytes of a constant.
uint64_t constantBits(const Builder *builder, Register r);

static inline Register emitUnary(Builder *builder, Opcode opcode, Register a) {
  return emitLanes(builder, opcode, sizeOf(builder, a), 0, a, NO_REGISTER, NO_REGISTER);
}

static inline Register emitBinary(Builder *builder, Opcode opcode, Register a, Register b) {
  return emitLanes(builder, opcode, sizeOf(builder, a), 0, a, b, NO_REGISTER);
}

static inline Register emitWithConstant(Builder *builder, Opcode opcode, Register a,
                                        uint64_t bits) {
  return emitBinary(builder, opcode, a, emitConstant(builder, sizeOf(builder, a), bits));
}

static inline Register emitConversion(Builder *builder, Opcode opcode, int size, Register a) {
  return emitLanes(builder, opcode, size, 0, a, NO_REGISTER, NO_REGISTER);
}

static inline Register emitCompare(Builder *builder, Opcode opcode, int outcomes, Register a,
                                   Register b) {
  return emitLanes(builder, opcode, 1, outcomes, a, b, NO_REGISTER);
}

/// Compares `a` with an integer constant.
static inline Register emitCompareWith(Builder *builder, Opcode opcode, int outcomes, Register a,
                                       uint64_t bits) {
  return emitCompare(builder, opcode, outcomes, a, emitConstant(builder, sizeOf(builder, a), bits));
}

static inline Register emitBoth(Builder *builder, Register a, Register b) {
  return emitBinary(builder, OP_AND, a, b);
}

static inline Register emitSelect(Builder *builder, Register condition, Register a, Register b) {
  return emitLanes(builder, OP_SELECT, sizeOf(builder, a), 0, condition, a, b);
}

/// Makes the program fail with `reason` unless `condition` holds at every point.
void emitRequirement(Builder *builder, Register condition, Reason reason);

/// Whether `r` is a 64-bit integer that is linear in the point, and if so its form.
bool asLinear(const Builder *builder, Register r, Access *form);

#endif // PRERUN_EVAL_TILES_BUILDER_H
