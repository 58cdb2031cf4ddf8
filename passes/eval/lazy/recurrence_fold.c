// Rewrites a step to `x = op(x, element)`, which has kernels of its own.

#include "passes/eval/lazy/recurrence.h"
#include "passes/eval/tiles/fold.h"
#include "prerun-c/DataType.h"

typedef struct {
  Builder *builder;
  Register carry;
  /// The 16-bit float type to which each step rounds, if it has one. The fold then works on f32.
  bool isNarrow;
  int narrowType;
  Opcode opcode;
} FoldMatch;

static bool isAnyOrder(const FoldMatch *match, int size) {
  return match->builder->engine->kernels->foldEachRow[match->opcode][sizeClass(size)];
}

static bool isRunningValue(const FoldMatch *match, Register r) {
  const Instruction *instruction = instructionAt(match->builder, r);
  return match->isNarrow
             ? instruction->opcode == OP_DECODE && instruction->parameter == match->narrowType &&
                   instruction->operands[0] == match->carry
             : r == match->carry;
}

static Register matchElement(FoldMatch *match, Register update);

/// A step that is skipped under a condition combines the identity.
static Register matchSelect(FoldMatch *match, Instruction select) {
  Builder *builder = match->builder;
  bool skipsIfTrue = select.operands[1] == match->carry;
  if (instructionAt(builder, select.operands[0])->dependsOnCarry ||
      select.operands[2 - skipsIfTrue] != match->carry)
    return NO_REGISTER;
  Register element = matchElement(match, select.operands[1 + skipsIfTrue]);
  if (element == NO_REGISTER)
    return NO_REGISTER;
  int size = sizeOf(builder, element);
  Register identity = emitConstant(builder, size, identityOf(match->opcode, size));
  return emitSelect(builder, select.operands[0], skipsIfTrue ? identity : element,
                    skipsIfTrue ? element : identity);
}

static Register matchBinary(FoldMatch *match, Instruction binary) {
  Builder *builder = match->builder;
  bool subtracts = binary.opcode == OP_SUBTRACT || binary.opcode == OP_FLOAT_SUBTRACT;
  Opcode opcode = !subtracts ? binary.opcode : binary.opcode == OP_SUBTRACT ? OP_ADD : OP_FLOAT_ADD;
  if (!builder->engine->kernels->fold[opcode][sizeClass(binary.size)])
    return NO_REGISTER;
  bool isSwapped = !subtracts && instructionAt(builder, binary.operands[1])->dependsOnCarry;
  Register running = binary.operands[isSwapped], element = binary.operands[!isSwapped];
  if (instructionAt(builder, element)->dependsOnCarry ||
      (match->isNarrow && !isNarrowNumber(builder, element, match->narrowType)))
    return NO_REGISTER;
  if (subtracts)
    element = opcode == OP_ADD
                  ? emitBinary(builder, OP_SUBTRACT, emitConstant(builder, binary.size, 0), element)
                  : emitUnary(builder, OP_FLOAT_NEGATE, element);
  if (isRunningValue(match, running)) {
    match->opcode = opcode;
    return element;
  }
  Register earlier = match->isNarrow ? NO_REGISTER : matchElement(match, running);
  return earlier != NO_REGISTER && !match->isNarrow && match->opcode == opcode &&
                 isAnyOrder(match, binary.size)
             ? emitBinary(builder, opcode, earlier, element)
             : NO_REGISTER;
}

/// What `update` combines with the carry, or NO_REGISTER.
static Register matchElement(FoldMatch *match, Register update) {
  Instruction instruction = *instructionAt(match->builder, update);
  if (instruction.opcode == OP_SELECT)
    return matchSelect(match, instruction);
  if (instruction.opcode != OP_ENCODE)
    return matchBinary(match, instruction);
  match->isNarrow = true;
  match->narrowType = instruction.parameter;
  return instruction.size == 2
             ? matchBinary(match, *instructionAt(match->builder, instruction.operands[0]))
             : NO_REGISTER;
}

/// An integer of an odd width is masked after each sum or product, but once at the end will do.
/// Returns the mask, and takes it off `*update`.
static Register splitMask(const Builder *builder, Register *update) {
  const Instruction *masking = instructionAt(builder, *update);
  if (masking->opcode != OP_AND || !isConstant(builder, masking->operands[1]))
    return NO_REGISTER;
  uint64_t mask = constantBits(builder, masking->operands[1]);
  Opcode opcode = instructionAt(builder, masking->operands[0])->opcode;
  if (mask & (mask + 1) || (opcode != OP_ADD && opcode != OP_MULTIPLY))
    return NO_REGISTER;
  *update = masking->operands[0];
  return masking->operands[1];
}

/// A requirement on the running value needs every step's.
static bool requiresCarry(const Program *program) {
  for (ptrdiff_t r = 0; r < arrlen(program->code); ++r)
    if (program->code[r].opcode == OP_REQUIRE && program->code[r].dependsOnCarry)
      return true;
  return false;
}

Status reduceAsFold(const Recurrence *recurrence) {
  Builder *builder = recurrence->builder;
  Variable *variable = recurrence->variables;
  if (recurrence->count != 1 || variable->initial == NO_REGISTER ||
      requiresCarry(&builder->program))
    return STATUS_RETRY;
  FoldMatch match = {.builder = builder, .carry = variable->carry};
  Register update = variable->update, initial = variable->initial;
  Register mask = splitMask(builder, &update), element = matchElement(&match, update);
  if (element == NO_REGISTER)
    return STATUS_RETRY;
  Fold fold = {.opcode = match.opcode};
  const ReductionKernels *kernels = &builder->engine->kernels->reduction;
  if (match.isNarrow && match.opcode == OP_FLOAT_ADD)
    fold.kernel = kernels->roundingSum[match.narrowType != PRERUN_FLOAT16];
  if (match.isNarrow && match.opcode == OP_FLOAT_MULTIPLY)
    fold.kernel = kernels->roundingProduct[match.narrowType != PRERUN_FLOAT16];
  int size = sizeOf(builder, element);
  if (match.isNarrow)
    initial =
        emitLanes(builder, OP_DECODE, size, match.narrowType, initial, NO_REGISTER, NO_REGISTER);
  Buffer *results = recurrenceStart(recurrence, initial);
  if (!results)
    return builder->engine->status;
  Program *program = recurrenceProgram(recurrence, &element, 1, &fold.numSequential);
  fold.program = program;
  fold.results = results->data;
  bool isFolded = runFold(builder->engine, &fold);
  Register result = recurrenceLoad(recurrence, (Access){.buffer = results}, size, size, false);
  if (match.isNarrow)
    result = emitLanes(builder, OP_ENCODE, sizeOf(builder, variable->carry), match.narrowType,
                       result, NO_REGISTER, NO_REGISTER);
  variable->result = mask == NO_REGISTER ? result : emitBinary(builder, OP_AND, result, mask);
  programRelease(program);
  bufferRelease(results);
  return engineStatus(builder->engine, isFolded);
}
