// Turns a nest's instructions into values.

#include "passes/eval/lazy/nest.h"
#include "passes/eval/tiles/invariants.h"

NestResult nestResultOverLoops(const Nest *nest, Register element) {
  NestResult result = {.element = element, .shape = nest->loops};
  for (int loop = 0; loop < nest->loops.rank; ++loop)
    result.loopOfDimension[loop] = loop;
  return result;
}

AxisSet nestAxesOfLoops(const Nest *nest, AxisSet loops) {
  AxisSet axes = 0;
  for (int axis = 0; axis < nest->builder.program.rank; ++axis)
    axes |= (loops >> nest->loopOfAxis[axis] & 1) << axis;
  return axes;
}

static bool chargeProgram(Engine *engine, const Program *program) {
  for (ptrdiff_t r = 0; r < arrlen(program->code); ++r) {
    const Instruction *instruction = &program->code[r];
    if (instruction->opcode == OP_CONSTANT || instruction->opcode == OP_LOAD)
      continue;
    int64_t steps = programPointsOn(program, instruction->axes);
    int64_t weight = instructionWeight(program, instruction);
    if (instruction->opcode == OP_DOT) {
      steps = saturatingMultiply(steps, program->accesses[instruction->access].depth);
      weight /= program->accesses[instruction->access].depth;
    }
    if (!engineCharge(engine, steps, weight))
      return false;
  }
  return true;
}

/// The requirements alone, on the axes that they vary along. Null if there are none.
static Program *extractRequirements(const Program *program) {
  AxisSet axes = 0;
  bool any = false;
  for (ptrdiff_t r = 0; r < arrlen(program->code); ++r)
    if (program->code[r].opcode == OP_REQUIRE) {
      any = true;
      axes |= program->code[r].axes;
    }
  if (!any)
    return NULL;
  int order[MAX_AXES];
  Program *checks =
      programExtract(program, NULL, 0, true, order, programListAxes(program, axes, order, 0));
  programMergeAxes(checks, -1);
  return checks;
}

/// Moves `root` to the end, unless a later instruction reads it.
static bool moveToEnd(Program *program, Register root) {
  Instruction *code = program->code, moved = code[root];
  Register last = (Register)arrlen(code) - 1;
  for (Register r = root + 1; r <= last; ++r)
    for (int i = 0; i < 3; ++i)
      if (code[r].operands[i] == root)
        return false;
  for (Register r = root; r < last; ++r) {
    code[r] = code[r + 1];
    for (int i = 0; i < 3; ++i)
      code[r].operands[i] -= code[r].operands[i] > root;
  }
  code[last] = moved;
  return true;
}

Program *programEndingWith(const Program *program, Register root, bool keepRequirements,
                           const int *order, int rank) {
  Program *extracted = programExtract(program, &root, 1, keepRequirements, order, rank);
  // Accesses keep their order, and a constant at the end would be taken for the whole program.
  bool mayMove = root == arrlen(extracted->code) - 1 || extracted->code[root].opcode >= OP_COPY;
  if (!mayMove || !moveToEnd(extracted, root))
    programAppend(
        extracted,
        instructionOf(OP_COPY, extracted->code[root].size, 0, root, NO_REGISTER, NO_REGISTER),
        NULL);
  return extracted;
}

static Program *extractResult(const Nest *nest, const NestResult *result, bool keepRequirements) {
  const Program *program = &nest->builder.program;
  int order[MAX_AXES], rank = 0;
  for (int d = 0; d < result->shape.rank; ++d)
    if (result->loopOfDimension[d] >= 0)
      rank = programListAxes(program, nestAxesOfLoops(nest, 1U << result->loopOfDimension[d]),
                             order, rank);
  return programEndingWith(program, result->element, keepRequirements, order, rank);
}

static bool defersChecks(const Nest *nest) {
  enum { FEWEST_DEFERRED = 1 << 14 };
  return nest->mayDeferChecks && shapeElements(&nest->loops) >= FEWEST_DEFERRED;
}

/// Whether checking apart would read the inputs twice for nothing, or do most of the work twice.
static bool checksRunWithResult(const Nest *nest, const Program *checks) {
  const Program *program = &nest->builder.program;
  return productOf(checks->extents, checks->rank) == shapeElements(&nest->loops) &&
         (defersChecks(nest) || (programWeight(checks) >= programWeight(program) / 2 &&
                                 programWeight(checks) > 4L * WEIGHT_LANE));
}

bool nestFinish(Nest *nest, const NestResult *results, int numResults, Value **values) {
  Builder *builder = &nest->builder;
  Engine *engine = builder->engine;
  if (builder->reason)
    return engineFail(engine, builder->reason);
  Program *checks = extractRequirements(&builder->program);
  // A constant becomes a splat, which has no place for checks.
  bool together = checks && numResults == 1 && !isConstant(builder, results->element) &&
                  checksRunWithResult(nest, checks);
  bool holds = !checks || together || chargeProgram(engine, checks);
  if (holds && checks && !together) {
    checks = precomputeInvariants(engine, checks);
    holds = materialiseProgram(engine, checks, NULL);
  }
  programRelease(checks);

  for (int i = 0; holds && i < numResults; ++i) {
    const Instruction *element = instructionAt(builder, results[i].element);
    if (element->opcode == OP_CONSTANT) {
      values[i] = valueOfSplat(&results[i].shape, element->size, element->constant);
      continue;
    }
    Program *program = extractResult(nest, &results[i], together);
    holds = chargeProgram(engine, program);
    if (holds)
      holds = (values[i] = valueOfProgram(engine, &results[i].shape, program)) != NULL;
    else
      programRelease(program);
  }
  if (!holds || !together)
    return holds;
  if (!defersChecks(nest))
    return valueCompute(engine, *values);
  engine->hasDeferredChecks = true;
  return true;
}

Value *nestFinishOne(Nest *nest, Register element) {
  NestResult result = nestResultOverLoops(nest, element);
  Value *value = NULL;
  if (element != NO_REGISTER)
    nestFinish(nest, &result, 1, &value);
  nestDestroy(nest);
  return value;
}

bool nestRequire(Nest *nest, Register condition, Reason reason) {
  if (condition != NO_REGISTER)
    emitRequirement(&nest->builder, condition, reason);
  bool holds = condition != NO_REGISTER && nestFinish(nest, NULL, 0, NULL);
  nestDestroy(nest);
  return holds;
}
