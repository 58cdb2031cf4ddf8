// Runs the reductions of a nest.

#include "passes/eval/lazy/matrix_product.h"
#include "passes/eval/lazy/nest.h"
#include "passes/eval/lazy/recurrence.h"

static bool canEmitSteps(const Recurrence *recurrence) {
  const Program *program = &recurrence->builder->program;
  bool can = !programHas(program, OP_REQUIRE);
  for (int i = 0; i < recurrence->count; ++i)
    can &= !isTrace(&recurrence->variables[i]);
  for (Register r = 0; r < recurrenceEnd(recurrence); ++r)
    can &= program->code[r].opcode != OP_DOT || !(program->code[r].axes & recurrence->sequential);
  return can;
}

/// Whether a load reads short rows, of which each step would take every so many elements. One
/// transposition of them all is faster.
static bool readsShortRows(const Recurrence *recurrence) {
  enum { WIDEST_STRIDE = 4 };
  const Program *program = &recurrence->builder->program;
  int inner = 31 - __builtin_clz(recurrence->parallel);
  for (Register r = 0; r < recurrenceEnd(recurrence); ++r) {
    const Instruction *load = &program->code[r];
    if (load->opcode == OP_LOAD && load->axes & recurrence->sequential &&
        llabs(program->accesses[load->access].strides[inner]) > WIDEST_STRIDE * (int64_t)load->size)
      return true;
  }
  return false;
}

/// A few steps, as of a pooling window, become a recipe, which needs no temporary.
static Status reduceByUnrolling(const Recurrence *recurrence) {
  enum { MOST_INSTRUCTIONS = 160, FEWEST_RESULTS = 1 << 10 };
  const Program *program = &recurrence->builder->program;
  int64_t steps = programPointsOn(program, recurrence->sequential), perStep = 0;
  for (Register r = 0; r < recurrenceEnd(recurrence); ++r)
    perStep += program->code[r].opcode != OP_CARRY &&
               (program->code[r].dependsOnCarry || program->code[r].axes & recurrence->sequential);
  if (steps > MOST_INSTRUCTIONS / maxInt(perStep * recurrence->count, 1) ||
      programPointsOn(program, recurrence->parallel) < FEWEST_RESULTS || readsShortRows(recurrence))
    return STATUS_RETRY;
  for (int64_t step = 0; step < steps; ++step)
    emitStep(recurrence, emitConstant(recurrence->builder, sizeof(int64_t), (uint64_t)step));
  return STATUS_OK;
}

/// Reading a window where it lies takes a temporary, but far fewer calls than unrolling does. That
/// pays once a window has many elements for each byte of its result.
static bool isLargeWindow(const Recurrence *recurrence) {
  enum { STEPS_PER_BYTE = 4 };
  return programPointsOn(&recurrence->builder->program, recurrence->sequential) >=
         STEPS_PER_BYTE * (int64_t)sizeOf(recurrence->builder, recurrence->variables->carry);
}

static bool runRecurrence(const Recurrence *recurrence) {
  bool mayEmitSteps = canEmitSteps(recurrence);
  Status status = isLargeWindow(recurrence) ? reduceAsFold(recurrence, true) : STATUS_RETRY;
  if (status.code == CODE_RETRY && mayEmitSteps)
    status = reduceByUnrolling(recurrence);
  if (status.code == CODE_RETRY)
    status = reduceAsFold(recurrence, false);
  if (status.code == CODE_RETRY)
    status = reduceAsScan(recurrence);
  if (status.code == CODE_RETRY && mayEmitSteps)
    status = reduceAsSelection(recurrence);
  return status.code == CODE_RETRY ? reduceByStepping(recurrence) : isOk(status);
}

static int rootOf(const int *parents, int i) {
  while (parents[i] != i)
    i = parents[i];
  return i;
}

/// Joins the variables that read each other into trees. Requirements are checked in one run, so
/// they join all.
static void joinVariables(const Recurrence *all, int *parents) {
  const Program *program = &all->builder->program;
  bool joinsAll = programHas(program, OP_REQUIRE);
  for (int i = 0; i < all->count; ++i)
    parents[i] = joinsAll ? 0 : i;
  // Per register that depends on a carry: one of those variables.
  int *sources = allocate(arrlenu(program->code), sizeof(int));
  for (ptrdiff_t r = 0; r < arrlen(program->code); ++r) {
    const Instruction *instruction = &program->code[r];
    sources[r] = instruction->opcode == OP_CARRY ? instruction->parameter : -1;
    for (int i = 0; i < 3 && instruction->operands[i] != NO_REGISTER; ++i) {
      int source = sources[instruction->operands[i]];
      if (source >= 0 && sources[r] >= 0)
        parents[rootOf(parents, source)] = rootOf(parents, sources[r]);
      sources[r] = source >= 0 ? source : sources[r];
    }
  }
  for (int i = 0; i < all->count; ++i)
    if (sources[all->variables[i].update] >= 0)
      parents[rootOf(parents, i)] = rootOf(parents, sources[all->variables[i].update]);
  free(sources);
}

/// Runs each group of variables that needs no other by itself, so that each gets its best way.
static bool runGroups(const Recurrence *all) {
  int *parents = allocate((size_t)all->count, sizeof(int));
  joinVariables(all, parents);
  Recurrence group = *all;
  group.variables = allocate((size_t)all->count, sizeof(Variable));
  bool isReduced = true, hasRequirements = programHas(&all->builder->program, OP_REQUIRE);
  for (int root = 0; isReduced && root < all->count; ++root) {
    group.count = 0;
    for (int i = 0; i < all->count; ++i)
      if (rootOf(parents, i) == root)
        group.variables[group.count++] = all->variables[i];
    if (group.count == 1 && isTrace(group.variables) && !hasRequirements)
      group.variables->result = group.variables->update;
    else if (group.count)
      isReduced = runRecurrence(&group);
    for (int i = 0, next = 0; i < all->count; ++i)
      if (rootOf(parents, i) == root)
        all->variables[i].result = group.variables[next++].result;
  }
  free(group.variables);
  free(parents);
  return isReduced;
}

/// Leaves the builder with only what the results need, and so without the requirements, which have
/// been checked.
static void keepOnlyResults(Builder *builder, Register *results, int count) {
  int order[MAX_AXES], rank = programListAxes(&builder->program, ~0U, order, 0);
  Program *kept = programExtract(&builder->program, results, count, false, order, rank);
  Program before = builder->program;
  builder->program.code = kept->code;
  builder->program.accesses = kept->accesses;
  kept->code = before.code;
  kept->accesses = before.accesses;
  programRelease(kept);
}

bool nestReduce(Nest *nest, AxisSet sequentialLoops, const Register *initial, NestResult *results,
                int numResults) {
  Builder *builder = &nest->builder;
  if (builder->reason)
    return engineFail(builder->engine, builder->reason);
  Recurrence all = {builder, nestAxesOfLoops(nest, sequentialLoops), .count = numResults};
  Register product = numResults == 1
                         ? emitMatrixProduct(builder, all.sequential, *initial, results->element)
                         : NO_REGISTER;
  if (product != NO_REGISTER) {
    results->element = product;
    return true;
  }
  // Results that nothing tells apart are computed once, so a splat stays a splat.
  for (ptrdiff_t r = 0; r < arrlen(builder->program.code); ++r)
    all.parallel |= builder->program.code[r].axes & ~all.sequential;
  all.variables = allocate((size_t)numResults, sizeof(Variable));
  for (int i = 0; i < numResults; ++i)
    all.variables[i] = (Variable){nestCarry(nest, i, sizeOf(builder, results[i].element)),
                                  initial[i], results[i].element, initial[i]};
  bool isReduced = runGroups(&all);
  Register *elements = allocate((size_t)numResults, sizeof(Register));
  for (int i = 0; i < numResults; ++i)
    elements[i] = all.variables[i].result;
  if (isReduced)
    keepOnlyResults(builder, elements, numResults);
  for (int i = 0; i < numResults; ++i)
    results[i].element = elements[i];
  free(elements);
  free(all.variables);
  return isReduced;
}

Register nestCarry(Nest *nest, int result, int size) {
  const Program *program = &nest->builder.program;
  for (Register r = 0; r < arrlen(program->code); ++r)
    if (program->code[r].opcode == OP_CARRY && program->code[r].parameter == result)
      return r;
  return emitAccess(&nest->builder, OP_CARRY, size, result, NO_REGISTER, NULL);
}
