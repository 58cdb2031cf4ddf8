#include "passes/ops/stablehlo/sort_keys.h"

#include "passes/eval/tiles/sort.h"
#include "passes/ops/interpreter/loops.h"

/// The comparator's result, with its first elements along axis 0 and its second along `axis`.
static Register emitComparator(const Elements *elements, Nest *nest, int axis) {
  Call *call = elements->call;
  Scalar *arguments = allocate(2 * (size_t)call->numOperands, sizeof(Scalar)), result;
  for (int i = 0; i < 2 * call->numOperands; ++i) {
    Access access = {.buffer = elements->data[i / 2]};
    int size = call->operands[i / 2]->size;
    access.strides[i % 2 ? axis : 0] = size;
    arguments[i] =
        definedScalar(emitAccess(&nest->builder, OP_LOAD, size, 0, NO_REGISTER, &access));
  }
  Status status = compileBlock(call->evaluator, nest, opBlock(call->op, 0), arguments, &result);
  free(arguments);
  return isOk(status) ? useScalar(&nest->builder, result) : NO_REGISTER;
}

/// An unsigned integer that orders as `key` does under `comparison`. A float must be a number.
static Register emitRank(Builder *builder, Register key, Opcode comparison) {
  int size = sizeOf(builder, key);
  uint64_t sign = (uint64_t)1 << (8 * size - 1);
  if (comparison == OP_COMPARE_FLOAT) {
    emitRequirement(builder, emitCompare(builder, comparison, EQUAL, key, key), REASON_UNSPECIFIED);
    Register magnitude = emitWithConstant(builder, OP_AND, key, ~sign);
    key = emitSelect(builder, emitCompareWith(builder, OP_COMPARE_SIGNED, LESS, key, 0),
                     emitBinary(builder, OP_SUBTRACT, emitConstant(builder, size, 0), magnitude),
                     magnitude);
  }
  return comparison == OP_COMPARE_UNSIGNED ? key : emitWithConstant(builder, OP_XOR, key, sign);
}

/// Unsigned keys in whose rising order the comparator puts the elements, or NO_REGISTER.
static Register findKeys(const Elements *elements, Nest *nest) {
  Builder *builder = &nest->builder;
  Register apart = emitComparator(elements, nest, 1);
  Register together = apart == NO_REGISTER ? apart : emitComparator(elements, nest, 0);
  if (together == NO_REGISTER || builder->reason || programHas(&builder->program, OP_REQUIRE))
    return NO_REGISTER;
  Instruction test = *instructionAt(builder, apart), same = *instructionAt(builder, together);
  int outcomes = test.parameter & (LESS | EQUAL | GREATER);
  if (test.opcode < OP_COMPARE_UNSIGNED || test.opcode > OP_COMPARE_FLOAT ||
      (outcomes != LESS && outcomes != GREATER))
    return NO_REGISTER;
  // Each side reads one of the two elements, and both are the same function of it.
  bool isSwapped = instructionAt(builder, test.operands[0])->axes != 1;
  Register key = test.operands[isSwapped];
  if (instructionAt(builder, key)->axes != 1 ||
      instructionAt(builder, test.operands[!isSwapped])->axes != 2 || same.opcode != test.opcode ||
      same.operands[0] != same.operands[1])
    return NO_REGISTER;
  key = emitRank(builder, key, test.opcode);
  return (outcomes == LESS) != isSwapped ? key : emitWithConstant(builder, OP_XOR, key, UINT64_MAX);
}

Status sortByKeys(Elements *elements, int64_t count, int64_t stride) {
  Call *call = elements->call;
  int64_t total = shapeElements(&call->operands[0]->shape);
  if (count < 2 || !total)
    return STATUS_RETRY;
  Nest nest;
  nestInit(&nest, call->engine, &(Shape){2, {total, total}});
  nest.runsLater = true;
  Register key = findKeys(elements, &nest);
  Program *program = key == NO_REGISTER
                         ? NULL
                         : programEndingWith(&nest.builder.program, key, true, (int[]){0}, 1);
  nestDestroy(&nest);
  if (!program)
    return STATUS_RETRY;
  Column keys = {.size = programResult(program)->size};
  Buffer *memory = engineAllocate(call->engine, total * keys.size);
  bool hasKeys = memory && materialiseProgram(call->engine, program, keys.data = memory->data);
  programRelease(program);
  Column *columns = allocate((size_t)call->numOperands, sizeof(Column));
  for (int i = 0; i < call->numOperands; ++i)
    columns[i] = (Column){elements->data[i]->data, call->operands[i]->size};
  Sorting sorting = {keys,  columns, call->numOperands,       total / count,
                     count, stride,  isSet(call, "is_stable")};
  Status status = hasKeys ? engineStatus(call->engine, sortLines(call->engine, &sorting))
                  : call->engine->status.reason == REASON_UNSPECIFIED ? STATUS_RETRY
                                                                      : call->engine->status;
  free(columns);
  bufferRelease(memory);
  return status;
}
