// Runs the reductions of a nest.

#include "passes/eval/lazy/matrix_product.h"
#include "passes/eval/lazy/nest.h"
#include "passes/eval/lazy/recurrence.h"
#include "passes/eval/tiles/fold.h"
#include "passes/eval/tiles/reduce.h"

static bool isTrace(const Variable *variable) { return variable->initial == NO_REGISTER; }

/// Memory for a trace, or with the first values of another variable.
static Buffer *startVariable(const Recurrence *recurrence, const Variable *variable) {
  if (!isTrace(variable))
    return recurrenceStart(recurrence, variable->initial);
  Builder *builder = recurrence->builder;
  int64_t points =
      programPointsOn(&builder->program, recurrence->sequential | recurrence->parallel);
  return engineCanAfford(builder->engine, points) || engineFail(builder->engine, REASON_WORK)
             ? engineAllocate(builder->engine, points * sizeOf(builder, variable->update))
             : NULL;
}

/// Numbers the carries of `program` by their places in the recurrence.
static void renumberCarries(const Recurrence *recurrence, Program *program) {
  for (ptrdiff_t r = 0; r < arrlen(program->code); ++r) {
    if (program->code[r].opcode != OP_CARRY)
      continue;
    uint8_t place = 0;
    while (instructionAt(recurrence->builder, recurrence->variables[place].carry)->parameter !=
           program->code[r].parameter)
      ++place;
    program->code[r].parameter = place;
  }
}

/// Takes any body.
static bool reduceByStepping(const Recurrence *recurrence) {
  Builder *builder = recurrence->builder;
  size_t count = (size_t)recurrence->count;
  Buffer **buffers = allocate(count, sizeof(Buffer *));
  Register *updates = allocate(count, sizeof(Register));
  Carried *carried = allocate(count, sizeof(Carried));
  bool isReduced = true;
  for (size_t i = 0; isReduced && i < count; ++i) {
    const Variable *variable = &recurrence->variables[i];
    const Instruction *update = instructionAt(builder, updates[i] = variable->update);
    if (!update->dependsOnCarry || update->opcode == OP_CARRY)
      updates[i] =
          emitLanes(builder, OP_COPY, update->size, 0, updates[i], variable->carry, NO_REGISTER);
    isReduced = (buffers[i] = startVariable(recurrence, variable)) != NULL;
  }
  if (isReduced) {
    Reduction reduction = {.carried = carried, .numCarried = recurrence->count};
    Program *program =
        recurrenceProgram(recurrence, updates, recurrence->count, &reduction.numSequential);
    renumberCarries(recurrence, program);
    for (size_t i = 0; i < count; ++i)
      carried[i] = (Carried){updates[i], buffers[i]->data, isTrace(&recurrence->variables[i])};
    reduction.program = program;
    isReduced = reduce(builder->engine, &reduction);
    programRelease(program);
  }
  for (size_t i = 0; i < count; ++i) {
    Variable *variable = &recurrence->variables[i];
    int size = sizeOf(builder, variable->update);
    if (isReduced)
      variable->result =
          recurrenceLoad(recurrence, (Access){.buffer = buffers[i]}, size, size, isTrace(variable));
    bufferRelease(buffers[i]);
  }
  free(carried);
  free(updates);
  free(buffers);
  return isReduced;
}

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
        llabs(program->accesses[load->access].strides[inner]) > WIDEST_STRIDE * load->size)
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

static bool runRecurrence(const Recurrence *recurrence) {
  bool mayEmitSteps = canEmitSteps(recurrence);
  Status status = mayEmitSteps ? reduceByUnrolling(recurrence) : STATUS_RETRY;
  if (status.code == CODE_RETRY)
    status = reduceAsFold(recurrence);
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

/// Drops the instructions from `first` on.
static void truncateProgram(Program *program, Register first) {
  if (first == arrlen(program->code))
    return;
  while (arrlen(program->accesses) > program->code[first].access)
    bufferRelease(arrpop(program->accesses).buffer);
  arrsetlen(program->code, first);
}

Status nestCheckpoint(Nest *nest, Register first, Register *live, int count) {
  Builder *builder = &nest->builder;
  Program *program = &builder->program;
  if (builder->reason)
    return staysFor(builder->reason);
  Recurrence traces = {.builder = builder};
  for (Register r = 0; r < arrlen(program->code); ++r) {
    bool isChecked = program->code[r].opcode == OP_REQUIRE;
    if (program->code[r].dependsOnCarry && (isChecked || r >= first))
      return STATUS_RETRY;
    traces.parallel |= isChecked ? program->code[r].axes : 0;
  }
  for (int i = 0; i < count; ++i)
    if (live[i] != NO_REGISTER && program->code[live[i]].dependsOnCarry)
      return STATUS_RETRY;
  if (count >= UINT8_MAX || (builder->waiver && program->code[*builder->waiver].dependsOnCarry))
    return STATUS_RETRY;
  // What has no operands costs nothing to emit again. A last trace makes sure that there is one.
  traces.variables = allocate((size_t)count + 1, sizeof(Variable));
  int *places = allocate((size_t)count, sizeof(int));
  for (int i = 0; i <= count; ++i) {
    Register r = i < count ? live[i] : traces.count ? NO_REGISTER : emitConstant(builder, 1, 0);
    if (r == NO_REGISTER || (i < count && (r < first || program->code[r].operands[0] < 0)))
      continue;
    traces.parallel |= program->code[r].axes;
    Register carry =
        emitAccess(builder, OP_CARRY, sizeOf(builder, r), traces.count, NO_REGISTER, NULL);
    traces.variables[traces.count++] = (Variable){carry, NO_REGISTER, r, NO_REGISTER};
    if (i < count)
      places[i] = traces.count;
  }
  bool isStored = reduceByStepping(&traces);
  Program sources = {.rank = program->rank};
  for (int i = 0; isStored && i < count; ++i) {
    Register r = places[i] ? traces.variables[places[i] - 1].result : live[i];
    if (live[i] >= first)
      programAppend(&sources, program->code[r], program->accesses + program->code[r].access);
  }
  truncateProgram(program, first);
  for (int i = 0, next = 0; isStored && i < count; ++i)
    if (live[i] >= first) {
      const Instruction *source = &sources.code[next++];
      live[i] = emitInstruction(builder, *source, sources.accesses + source->access);
    }
  programClear(&sources);
  free(places);
  free(traces.variables);
  return engineStatus(builder->engine, isStored);
}

bool nestHoldsAnywhere(Nest *nest, Register condition, bool *holds) {
  const Program *whole = &nest->builder.program;
  int order[MAX_AXES], rank = programListAxes(whole, whole->code[condition].axes, order, 0);
  Program *program = programExtract(whole, &condition, 1, false, order, rank);
  programMergeAxes(program, -1);
  *holds = false;
  bool isFound = runFold(nest->builder.engine, &(Fold){.program = program,
                                                       .numSequential = program->rank,
                                                       .opcode = OP_OR,
                                                       .results = (char *)holds});
  programRelease(program);
  return isFound;
}
