#include "passes/eval/lazy/matrix_product.h"

#include "passes/eval/tiles/factor.h"
#include "passes/eval/tiles/materialise.h"
#include "passes/eval/tiles/tiling.h"
#include "prerun-c/DataType.h"

/// carry + factors[0] * factors[1]
typedef struct {
  DotKind kind;
  Register factors[2];
  /// For an integer with fewer bits than its lane: the constant that clears the others.
  Register mask;
} SumOfProducts;

/// The operand of `r` if that is a cast from or to `type`, and otherwise NO_REGISTER.
static Register beforeCast(const Builder *builder, Register r, Opcode opcode, int type) {
  const Instruction *cast = r == NO_REGISTER ? NULL : instructionAt(builder, r);
  return cast && cast->opcode == opcode && cast->parameter == type ? cast->operands[0]
                                                                   : NO_REGISTER;
}

static bool isOpcode(const Builder *builder, Register r, Opcode opcode) {
  return r != NO_REGISTER && instructionAt(builder, r)->opcode == opcode;
}

/// If `r` is a sum with the carry, or with a cast of it: its other operand.
static Register termOf(const Builder *builder, Register r, Opcode add, Register *carry) {
  if (!isOpcode(builder, r, add))
    return NO_REGISTER;
  const Register *operands = instructionAt(builder, r)->operands;
  int own = instructionAt(builder, operands[1])->dependsOnCarry;
  *carry = operands[own];
  return instructionAt(builder, operands[!own])->dependsOnCarry ? NO_REGISTER : operands[!own];
}

static bool takeFactors(const Builder *builder, Register carry, Register term, Opcode multiply,
                        SumOfProducts *sum) {
  if (!isOpcode(builder, term, multiply) || !isOpcode(builder, carry, OP_CARRY))
    return false;
  memcpy(sum->factors, instructionAt(builder, term)->operands, sizeof sum->factors);
  return true;
}

static bool matchFloats(const Builder *builder, Register update, SumOfProducts *sum) {
  Register carry = NO_REGISTER, term = termOf(builder, update, OP_FLOAT_ADD, &carry);
  sum->kind = sizeOf(builder, update) == sizeof(double) ? DOT_F64 : DOT_F32;
  return takeFactors(builder, carry, term, OP_FLOAT_MULTIPLY, sum);
}

static bool matchNarrowFloats(const Builder *builder, Register update, int type,
                              SumOfProducts *sum) {
  Register carry = NO_REGISTER;
  Register term =
      termOf(builder, beforeCast(builder, update, OP_ENCODE, type), OP_FLOAT_ADD, &carry);
  term = beforeCast(builder, beforeCast(builder, term, OP_DECODE, type), OP_ENCODE, type);
  sum->kind = type == PRERUN_FLOAT16 ? DOT_F16 : DOT_BF16;
  return takeFactors(builder, beforeCast(builder, carry, OP_DECODE, type), term, OP_FLOAT_MULTIPLY,
                     sum) &&
         beforeCast(builder, sum->factors[0], OP_DECODE, type) != NO_REGISTER &&
         beforeCast(builder, sum->factors[1], OP_DECODE, type) != NO_REGISTER;
}

/// Whether `r` multiplies that part of `a` by that part of `b`, in either order.
static bool multipliesParts(const Builder *builder, Register r, Opcode partOfA, Register a,
                            Opcode partOfB, Register b) {
  for (int i = 0; i < 2 && isOpcode(builder, r, OP_FLOAT_MULTIPLY); ++i) {
    const Register *operands = instructionAt(builder, r)->operands;
    if (beforeCast(builder, operands[i], partOfA, 0) == a &&
        beforeCast(builder, operands[!i], partOfB, 0) == b)
      return true;
  }
  return false;
}

static bool matchComplex(const Builder *builder, Register update, SumOfProducts *sum) {
  if (!isOpcode(builder, update, OP_PAIR))
    return false;
  Register terms[2];
  for (int i = 0; i < 2; ++i) {
    Register carry = NO_REGISTER;
    terms[i] = termOf(builder, instructionAt(builder, update)->operands[i], OP_FLOAT_ADD, &carry);
    if (!isOpcode(builder, beforeCast(builder, carry, i ? OP_SECOND : OP_FIRST, 0), OP_CARRY) ||
        !isOpcode(builder, terms[i], i ? OP_FLOAT_ADD : OP_FLOAT_SUBTRACT))
      return false;
  }
  const Register *real = instructionAt(builder, terms[0])->operands;
  const Register *imaginary = instructionAt(builder, terms[1])->operands;
  for (int i = 0; i < 2; ++i) {
    sum->factors[i] =
        beforeCast(builder, instructionAt(builder, real[0])->operands[i], OP_FIRST, 0);
    if (!isOpcode(builder, sum->factors[i], OP_LOAD))
      return false;
  }
  sum->kind = sizeOf(builder, terms[0]) == sizeof(double) ? DOT_COMPLEX_F64 : DOT_COMPLEX_F32;
  Register a = sum->factors[0], b = sum->factors[1];
  int turn = !multipliesParts(builder, imaginary[0], OP_FIRST, a, OP_SECOND, b);
  return multipliesParts(builder, real[0], OP_FIRST, a, OP_FIRST, b) &&
         multipliesParts(builder, real[1], OP_SECOND, a, OP_SECOND, b) &&
         multipliesParts(builder, imaginary[turn], OP_FIRST, a, OP_SECOND, b) &&
         multipliesParts(builder, imaginary[!turn], OP_SECOND, a, OP_FIRST, b);
}

/// The constant by which `r` keeps the low bits of its first operand, or NO_REGISTER.
static Register maskOf(const Builder *builder, Register r) {
  Register mask =
      isOpcode(builder, r, OP_AND) ? instructionAt(builder, r)->operands[1] : NO_REGISTER;
  return isOpcode(builder, mask, OP_CONSTANT) &&
                 !(constantBits(builder, mask) & (constantBits(builder, mask) + 1))
             ? mask
             : NO_REGISTER;
}

/// The low bits of a sum depend only on those of its terms, so it may be narrowed at the end.
static bool matchIntegers(const Builder *builder, Register update, SumOfProducts *sum) {
  sum->kind = sizeOf(builder, update) == sizeof(int64_t) ? DOT_I64 : DOT_I32;
  sum->mask = maskOf(builder, update);
  if (sum->mask != NO_REGISTER)
    update = instructionAt(builder, update)->operands[0];
  Register carry = NO_REGISTER, term = termOf(builder, update, OP_ADD, &carry);
  if (sum->mask != NO_REGISTER && maskOf(builder, term) == sum->mask)
    term = instructionAt(builder, term)->operands[0];
  return takeFactors(builder, carry, term, OP_MULTIPLY, sum);
}

/// The kernel of `r`, if it computes on one varying lane and so can be a step of a factor.
static LaneKernel *stepKernel(const Builder *builder, Register r) {
  const Instruction *instruction = instructionAt(builder, r);
  const Register *operands = instruction->operands;
  const Kernels *kernels = builder->engine->kernels;
  if (accessesOf(instruction->opcode) || operands[0] == NO_REGISTER || operands[2] != NO_REGISTER ||
      sizeOf(builder, operands[0]) > LARGEST_FACTOR_LANE ||
      instructionWeight(&builder->program, instruction) > WEIGHT_LANE)
    return NULL;
  int from = sizeClass(sizeOf(builder, operands[0]));
  if (operands[1] == NO_REGISTER)
    return kernels->lanes[instruction->opcode][from][sizeClass(instruction->size)];
  return isConstant(builder, operands[1]) ? kernels->withUniform[instruction->opcode][from] : NULL;
}

/// Gives `factor` the last steps that compute `r`, at most `room`. Returns what they start from.
static Register takeSteps(const Builder *builder, Register r, int room, Factor *factor) {
  const Instruction *instruction = instructionAt(builder, r);
  LaneKernel *kernel = room ? stepKernel(builder, r) : NULL;
  if (!kernel) {
    factor->size = instruction->size;
    return r;
  }
  Register source = takeSteps(builder, instruction->operands[0], room - 1, factor);
  FactorStep *step = &factor->steps[factor->numSteps++];
  *step = (FactorStep){.kernel = kernel, .parameter = instruction->parameter};
  if (instruction->operands[1] != NO_REGISTER)
    step->constant = instructionAt(builder, instruction->operands[1])->constant;
  return source;
}

/// Gives `access` memory that holds `r`, which is computed now unless it is a load.
static bool findMemory(Builder *builder, Register r, Access *access) {
  const Instruction *instruction = instructionAt(builder, r);
  if (instruction->opcode == OP_LOAD) {
    *access = builder->program.accesses[instruction->access];
    return bufferRetain(access->buffer);
  }
  int order[MAX_AXES], rank = programListAxes(&builder->program, instruction->axes, order, 0);
  Program *part = programExtract(&builder->program, &r, 1, false, order, rank);
  int64_t elements = productOf(part->extents, rank);
  bool isComputed = engineCanAfford(builder->engine, elements) &&
                    engineCharge(builder->engine, elements, programWeight(part)) &&
                    materialiseTable(builder->engine, part, order, access);
  programRelease(part);
  return isComputed;
}

/// Gives the factors the sequential axes as their depth, merged where both allow.
static bool moveStepsToDepth(const Program *program, AxisSet sequential, Access *pair,
                             Factor *factors) {
  Box depth = {0};
  for (int axis = 0; axis < program->rank; ++axis) {
    if (!(sequential >> axis & 1))
      continue;
    int64_t extent = program->extents[axis];
    bool continues = depth.rank > 0;
    for (int i = 0; continues && i < 2; ++i)
      continues = factors[i].depthStrides[depth.rank - 1] == pair[i].strides[axis] * extent;
    if (!continues && depth.rank == MAX_DEPTH_AXES)
      return false;
    if (!continues)
      depth.extents[depth.rank++] = 1;
    depth.extents[depth.rank - 1] *= extent;
    for (int i = 0; i < 2; ++i) {
      factors[i].depthStrides[depth.rank - 1] = pair[i].strides[axis];
      pair[i].strides[axis] = 0;
    }
  }
  factors[0].depth = factors[1].depth = depth;
  pair[0].depth = pair[1].depth = productOf(depth.extents, depth.rank);
  return true;
}

/// A plain reduction is faster where no factor is shared, or the batch has tiny members, or they
/// are interleaved in a factor that is used few times. It also takes a factor that would be
/// computed ahead to be used only once.
static bool isWorthAProduct(const Builder *builder, AxisSet sequential, const Register *sources) {
  enum { FEWEST_TERMS = 64, FEWEST_INTERLEAVED_USES = 4 };
  const Program *program = &builder->program;
  const Instruction *pair[2] = {instructionAt(builder, sources[0]),
                                instructionAt(builder, sources[1])};
  AxisSet batch = pair[0]->axes & pair[1]->axes & ~sequential;
  AxisSet unbatched = (pair[0]->axes | pair[1]->axes | sequential) & ~batch;
  if (!(unbatched & ~sequential) || (batch && programPointsOn(program, unbatched) < FEWEST_TERMS))
    return false;
  for (int i = 0; i < 2; ++i) {
    int64_t uses = programPointsOn(program, pair[!i]->axes & ~pair[i]->axes & ~sequential);
    if (pair[i]->opcode != OP_LOAD
            ? uses == 1
            : uses < FEWEST_INTERLEAVED_USES &&
                  batch >> fastestAxis(program, &program->accesses[pair[i]->access], 0) & 1)
      return false;
  }
  return pair[0]->axes && pair[1]->axes;
}

/// Whether no part of that complex number is so large that a product of two could overflow.
static bool staysFarFromOverflow(Builder *builder, Register r) {
  int size = sizeOf(builder, r) / 2, order[MAX_AXES];
  Register limit = emitFloat(builder, size, size == sizeof(double) ? 0x1p511 : 0x1p63), holds[2];
  for (int i = 0; i < 2; ++i) {
    Register part = emitConversion(builder, i ? OP_SECOND : OP_FIRST, size, r);
    holds[i] =
        emitCompare(builder, OP_COMPARE_FLOAT, LESS, emitUnary(builder, OP_FLOAT_ABS, part), limit);
  }
  Register both = emitBoth(builder, holds[0], holds[1]);
  int rank = programListAxes(&builder->program, instructionAt(builder, r)->axes, order, 0);
  Program *check = programExtract(&builder->program, &both, 1, false, order, rank);
  programAppend(
      check, instructionOf(OP_REQUIRE, 1, REASON_FAULTY_CONVERSION, both, NO_REGISTER, NO_REGISTER),
      NULL);
  bool stays = materialiseProgram(builder->engine, check, NULL);
  programRelease(check);
  return stays;
}

/// A product has no place for requirements. That of a complex multiplication, that its formula is
/// near the exact value, holds unless something overflows, and is then dropped.
static bool settleRequirements(Builder *builder, const SumOfProducts *sum) {
  Program *program = &builder->program;
  if (!programHas(program, OP_REQUIRE))
    return true;
  if (sum->kind != DOT_COMPLEX_F32 && sum->kind != DOT_COMPLEX_F64)
    return false;
  AxisSet axes = program->code[sum->factors[0]].axes | program->code[sum->factors[1]].axes;
  for (ptrdiff_t r = 0; r < arrlen(program->code); ++r) {
    const Instruction *each = &program->code[r];
    if (each->opcode == OP_REQUIRE &&
        (each->parameter != REASON_FAULTY_CONVERSION || each->axes != axes || each->dependsOnCarry))
      return false;
  }
  if (!staysFarFromOverflow(builder, sum->factors[0]) ||
      !staysFarFromOverflow(builder, sum->factors[1]))
    return false;
  for (ptrdiff_t r = 0; r < arrlen(program->code); ++r)
    if (program->code[r].opcode == OP_REQUIRE)
      program->code[r] = instructionOf(OP_CONSTANT, 1, 0, NO_REGISTER, NO_REGISTER, NO_REGISTER);
  return true;
}

/// `start` and the factors have the size of the sum's lanes.
static Register emitDot(Builder *builder, AxisSet sequential, const SumOfProducts *sum,
                        Register start, Factor *factors, const Register *sources) {
  Access pair[2] = {{0}, {0}};
  bool isReady = findMemory(builder, sources[0], &pair[0]) &&
                 findMemory(builder, sources[1], &pair[1]) &&
                 moveStepsToDepth(&builder->program, sequential, pair, factors);
  for (int i = 0; isReady && i < 2; ++i) {
    isReady = (pair[i].factor = bufferAllocate(sizeof(Factor))) != NULL;
    if (isReady)
      memcpy(pair[i].factor->data, &factors[i], sizeof(Factor));
  }
  Register dot =
      isReady ? emitAccess(builder, OP_DOT, sizeOf(builder, start), (int)sum->kind, start, pair)
              : NO_REGISTER;
  accessRelease(&pair[0]);
  accessRelease(&pair[1]);
  return dot;
}

Register emitMatrixProduct(Builder *builder, AxisSet sequential, Register initial,
                           Register update) {
  SumOfProducts sum = {.mask = NO_REGISTER};
  if (!(matchFloats(builder, update, &sum) || matchComplex(builder, update, &sum) ||
        matchNarrowFloats(builder, update, PRERUN_BFLOAT16, &sum) ||
        matchNarrowFloats(builder, update, PRERUN_FLOAT16, &sum) ||
        matchIntegers(builder, update, &sum)))
    return NO_REGISTER;
  Instruction last = *instructionAt(builder, update);
  int size = last.size < sizeof(int32_t) ? (int)sizeof(int32_t) : last.size;
  Factor factors[2] = {{0}, {0}};
  Register sources[2];
  for (int i = 0; i < 2; ++i)
    sources[i] = takeSteps(builder, emitConversion(builder, OP_SIGN_EXTEND, size, sum.factors[i]),
                           MAX_FACTOR_STEPS, &factors[i]);
  if (!isWorthAProduct(builder, sequential, sources) || !settleRequirements(builder, &sum))
    return NO_REGISTER;

  bool isNarrowFloat = last.opcode == OP_ENCODE;
  Register start = emitLanes(builder, isNarrowFloat ? OP_DECODE : OP_ZERO_EXTEND, size,
                             last.parameter, initial, NO_REGISTER, NO_REGISTER);
  Register dot = emitDot(builder, sequential, &sum, start, factors, sources);
  if (dot == NO_REGISTER)
    return NO_REGISTER;
  dot = emitLanes(builder, isNarrowFloat ? OP_ENCODE : OP_ZERO_EXTEND, last.size, last.parameter,
                  dot, NO_REGISTER, NO_REGISTER);
  return sum.mask == NO_REGISTER ? dot : emitBinary(builder, OP_AND, dot, sum.mask);
}
