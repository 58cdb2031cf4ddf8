// Rewrites a step to `x = op(x, element)`, which has kernels of its own.

#include "passes/eval/lazy/recurrence.h"
#include "passes/eval/tiles/fold.h"
#include "passes/eval/tiles/sweep.h"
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

/// Runs `fold` on `element`, and sets the variable's result.
static Status foldElements(const Recurrence *recurrence, SimpleReduction fold, Register element,
                           Register initial, bool onlyInPlace) {
  Builder *builder = recurrence->builder;
  int size = sizeOf(builder, element);
  if (onlyInPlace && instructionAt(builder, element)->opcode != OP_LOAD)
    return STATUS_RETRY;
  Program *program = recurrenceProgram(recurrence, &element, 1, &fold.numSequential);
  bool applies = !onlyInPlace || foldsInPlace(program, fold.numSequential);
  Buffer *results = applies ? recurrenceStart(recurrence, initial) : NULL;
  fold.program = program;
  fold.results = results ? results->data : NULL;
  bool isFolded = results && runFold(builder->engine, &fold);
  if (isFolded)
    recurrence->variables->result =
        recurrenceLoad(recurrence, (Access){.buffer = results}, size, size, false);
  programRelease(program);
  bufferRelease(results);
  return applies ? engineStatus(builder->engine, isFolded) : STATUS_RETRY;
}

static Register emitCoding(Builder *builder, Opcode opcode, int type, Register r) {
  return emitLanes(builder, opcode, opcode == OP_DECODE ? sizeof(float) : sizeof(uint16_t), type, r,
                   NO_REGISTER, NO_REGISTER);
}

/// The extreme of floats is found among their bits as they are stored, with no conversion.
static Status foldExtreme(const Recurrence *recurrence, const FoldMatch *match, Register element,
                          bool onlyInPlace) {
  Builder *builder = recurrence->builder;
  Variable *variable = recurrence->variables;
  StoredFloat stored = storedFloatOf(builder, element, true);
  int size = sizeOf(builder, stored.bits);
  SimpleReduction fold = {.opcode = match->opcode,
                          .order = floatOrderOf(match->opcode, size, stored.infinity)};
  if (stored.isMagnitude)
    fold.order.mask >>= 65 - 8 * size;
  if (size == sizeOf(builder, variable->carry))
    return foldElements(recurrence, fold, stored.bits, variable->initial, onlyInPlace);
  TRY(foldElements(recurrence, fold, stored.bits,
                   emitConstant(builder, size, lastInOrder(fold.order, size)), onlyInPlace));
  Register found = variable->result, initial = variable->initial;
  if (match->isNarrow)
    found = emitBinary(builder, match->opcode, found,
                       emitCoding(builder, OP_DECODE, match->narrowType, initial));
  else
    found = emitBinary(builder, match->opcode, initial,
                       emitCoding(builder, OP_DECODE, stored.type, found));
  variable->result =
      match->isNarrow ? emitCoding(builder, OP_ENCODE, match->narrowType, found) : found;
  return STATUS_OK;
}

Status reduceAsFold(const Recurrence *recurrence, bool onlyInPlace) {
  Builder *builder = recurrence->builder;
  Variable *variable = recurrence->variables;
  if (recurrence->count != 1 || isTrace(variable) || requiresCarry(&builder->program))
    return STATUS_RETRY;
  FoldMatch match = {.builder = builder, .carry = variable->carry};
  Register update = variable->update, initial = variable->initial;
  Register mask = splitMask(builder, &update), element = matchElement(&match, update);
  if (element == NO_REGISTER)
    return STATUS_RETRY;
  if (isFloatExtreme(match.opcode))
    return foldExtreme(recurrence, &match, element, onlyInPlace);
  SimpleReduction fold = {.opcode = match.opcode};
  if (match.isNarrow) {
    const ReductionKernels *kernels = &builder->engine->kernels->reduction;
    fold.kernel = (match.opcode == OP_FLOAT_ADD
                       ? kernels->roundingSum
                       : kernels->roundingProduct)[match.narrowType != PRERUN_FLOAT16];
    initial = emitCoding(builder, OP_DECODE, match.narrowType, initial);
  }
  TRY(foldElements(recurrence, fold, element, initial, onlyInPlace));
  if (match.isNarrow)
    variable->result = emitCoding(builder, OP_ENCODE, match.narrowType, variable->result);
  if (mask != NO_REGISTER)
    variable->result = emitBinary(builder, OP_AND, variable->result, mask);
  return STATUS_OK;
}

static bool scanElements(const Recurrence *recurrence, SimpleReduction fold, Variable *sum,
                         Variable *trace) {
  Builder *builder = recurrence->builder;
  int size = programResult(fold.program)->size;
  Buffer *sums = recurrenceAllocateTrace(recurrence, size);
  Buffer *results = sums ? recurrenceStart(recurrence, sum->initial) : NULL;
  fold.results = results ? results->data : NULL;
  bool isScanned = results && runScan(builder->engine, &fold, sums->data);
  if (isScanned) {
    sum->result = recurrenceLoad(recurrence, (Access){.buffer = results}, size, size, false);
    // The rows are as the results of the same recurrence with its axes exchanged.
    Recurrence byRows = {builder, recurrence->parallel, recurrence->sequential, NULL, 0};
    trace->result = recurrenceLoad(&byRows, (Access){.buffer = sums}, size, size, true);
  }
  bufferRelease(results);
  bufferRelease(sums);
  return isScanned;
}

Status reduceAsScan(const Recurrence *recurrence) {
  enum { FEWEST_ACROSS = 8 };
  Builder *builder = recurrence->builder;
  if (recurrence->count != 2 || requiresCarry(&builder->program))
    return STATUS_RETRY;
  Variable *sum = &recurrence->variables[isTrace(recurrence->variables)];
  Variable *trace = &recurrence->variables[!isTrace(recurrence->variables)];
  if (isTrace(sum) || !isTrace(trace) || trace->update != sum->update)
    return STATUS_RETRY;
  FoldMatch match = {.builder = builder, .carry = sum->carry};
  Register element = matchElement(&match, sum->update);
  if (element == NO_REGISTER || match.isNarrow ||
      (match.opcode != OP_ADD && match.opcode != OP_FLOAT_ADD))
    return STATUS_RETRY;
  SimpleReduction fold = {.opcode = match.opcode};
  Program *program = recurrenceProgram(recurrence, &element, 1, &fold.numSequential);
  fold.program = program;
  Status status = STATUS_RETRY;
  if (programPointsOn(&builder->program, recurrence->parallel) < FEWEST_ACROSS ||
      stepsRunAlongRows(program, fold.numSequential))
    status = engineStatus(builder->engine, scanElements(recurrence, fold, sum, trace));
  programRelease(program);
  return status;
}
