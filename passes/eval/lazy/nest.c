// Brings operands into a nest.

#include "passes/eval/lazy/nest.h"

/// A longer recipe is computed before it is read, so that a chain of ops takes linear time. To copy
/// an instruction takes as long as to run it on some hundreds of elements, so a small tensor's
/// limit is lower.
static int64_t longestRecipe(int64_t elements) {
  enum { LEAST = 8, MOST = 64, ELEMENTS_PER_INSTRUCTION = 256 };
  return maxInt(LEAST, minInt(MOST, elements / ELEMENTS_PER_INSTRUCTION));
}

void identitySubscripts(Subscript *subscripts, int rank) {
  for (int d = 0; d < rank; ++d) {
    subscripts[d] = (Subscript){0};
    subscripts[d].steps[d] = 1;
  }
}

void nestInit(Nest *nest, Engine *engine, const Shape *loops) {
  *nest = (Nest){.builder = {.engine = engine}, .loops = *loops, .mayCutLoops = true};
  Program *program = &nest->builder.program;
  for (int loop = 0; loop < loops->rank; ++loop)
    if (loops->extents[loop] > 1) {
      nest->loopOfAxis[program->rank] = loop;
      nest->stepOfAxis[program->rank] = 1;
      program->extents[program->rank++] = loops->extents[loop];
    }
}

void nestDestroy(Nest *nest) { programClear(&nest->builder.program); }

bool staysInside(int64_t origin, const int64_t *steps, const int64_t *counts, int rank,
                 int64_t extent) {
  int64_t lowest = origin, highest = origin, reach;
  for (int i = 0; i < rank; ++i) {
    int64_t *end = steps[i] < 0 ? &lowest : &highest;
    if (__builtin_mul_overflow(steps[i], counts[i] - 1, &reach) ||
        __builtin_add_overflow(*end, reach, end))
      return false;
  }
  return lowest >= 0 && highest < extent;
}

/// Makes sure that an axis of `loop` has `step`.
static bool cutLoop(Nest *nest, int loop, int64_t step) {
  Program *program = &nest->builder.program;
  int axis = 0;
  while (nest->loopOfAxis[axis] != loop || nest->stepOfAxis[axis] > step)
    ++axis;
  int64_t inner = step / nest->stepOfAxis[axis];
  if (step == nest->stepOfAxis[axis])
    return true;
  if (!nest->mayCutLoops || program->rank == MAX_AXES || step % nest->stepOfAxis[axis] ||
      program->extents[axis] % inner)
    return false;
  for (int later = program->rank++; later > axis; --later) {
    program->extents[later] = program->extents[later - 1];
    nest->loopOfAxis[later] = nest->loopOfAxis[later - 1];
    nest->stepOfAxis[later] = nest->stepOfAxis[later - 1];
  }
  program->extents[axis] /= inner;
  nest->stepOfAxis[axis] = step;
  program->extents[axis + 1] = inner;
  return true;
}

enum { FIXED = -1, NO_SINGLE_LOOP = -2 };

/// The loop that runs over just this dimension, one step at a time.
static int loopCovering(const Nest *nest, const Subscript *subscript, int64_t extent) {
  int found = FIXED;
  for (int loop = 0; loop < nest->loops.rank; ++loop) {
    if (!subscript->steps[loop] || nest->loops.extents[loop] == 1)
      continue;
    if (subscript->steps[loop] != 1 || nest->loops.extents[loop] != extent)
      return NO_SINGLE_LOOP;
    found = loop;
  }
  return found;
}

/// Cuts the loops so that each axis of the nest moves linearly through the value's own axes.
static bool alignAxes(Nest *nest, const Value *value, const Subscript *subscripts) {
  const Program *program = value->program;
  int64_t axisSpans[MAX_AXES], dimensionSpans[PRERUN_MAX_RANK];
  denseStrides(axisSpans, program->extents, program->rank, 1);
  denseStrides(dimensionSpans, value->shape.extents, value->shape.rank, 1);
  for (int axis = 0; axis + 1 < program->rank; ++axis)
    for (int d = 0; d < value->shape.rank; ++d) {
      int64_t cut = axisSpans[axis], span = dimensionSpans[d], extent = value->shape.extents[d];
      if (maxInt(cut, span) % minInt(cut, span))
        return false;
      if (cut <= span || cut >= span * extent)
        continue;
      int loop = loopCovering(nest, &subscripts[d], extent);
      if (loop == NO_SINGLE_LOOP || (loop != FIXED && !cutLoop(nest, loop, cut / span)))
        return false;
    }
  return true;
}

/// Whether keeping its elements takes less time than computing them again. A shallow product gains
/// little, so it is kept only in an export, which bounds the memory that this takes.
static bool isWorthKeeping(const Engine *engine, const Value *value) {
  enum { LEAST_WEIGHT_OF_PRODUCT = 64 * WEIGHT_DOT };
  int64_t weight = programWeight(value->program);
  return weight >= WEIGHT_SCALAR ||
         (weight >= LEAST_WEIGHT_OF_PRODUCT && programHas(value->program, OP_DOT) &&
          engineHasRoom(engine, valueBytes(value)));
}

static bool isWorthComputingFirst(const Nest *nest, Value *value, bool isReadOnce) {
  int64_t points = shapeElements(&nest->loops), elements = shapeElements(&value->shape);
  value->pointsRead = saturatingAdd(value->pointsRead, programCostOfPart(value->program, points));
  bool isReadAgain = value->pointsRead / 2 >= elements;
  return arrlen(value->program->code) > longestRecipe(elements) ||
         (points > elements && !isReadOnce) ||
         (isReadAgain && isWorthKeeping(nest->builder.engine, value));
}

bool nestAdmit(Nest *nest, Value *value, const Subscript *subscripts, bool isReadOnce) {
  Engine *engine = nest->builder.engine;
  for (int d = 0; d < value->shape.rank; ++d)
    if (!staysInside(subscripts[d].origin, subscripts[d].steps, nest->loops.extents,
                     nest->loops.rank, value->shape.extents[d]))
      return engineFail(engine, REASON_OUT_OF_RANGE);
  if (valueIsSplat(value))
    return true;
  if ((value->piecewise || isWorthComputingFirst(nest, value, isReadOnce)) &&
      !valueCompute(engine, value))
    return false;
  return valueIsSplat(value) || alignAxes(nest, value, subscripts) || valueMakeDense(engine, value);
}

/// The point of `value`'s program that each point of the nest reads: origin + moves * point.
typedef struct {
  int64_t origin[MAX_AXES];
  int64_t moves[MAX_AXES][MAX_AXES];
} AxisMap;

static void mapAxes(const Nest *nest, const Value *value, const Subscript *subscripts,
                    AxisMap *map) {
  const Program *program = value->program;
  int64_t axisSpans[MAX_AXES], dimensionSpans[PRERUN_MAX_RANK], first = 0;
  denseStrides(axisSpans, program->extents, program->rank, 1);
  denseStrides(dimensionSpans, value->shape.extents, value->shape.rank, 1);
  for (int d = 0; d < value->shape.rank; ++d)
    first += subscripts[d].origin * dimensionSpans[d];
  for (int own = 0; own < program->rank; ++own)
    map->origin[own] = first / axisSpans[own] % program->extents[own];

  for (int axis = 0; axis < nest->builder.program.rank; ++axis) {
    memset(map->moves[axis], 0, sizeof map->moves[axis]);
    for (int d = 0; d < value->shape.rank; ++d) {
      int64_t step = subscripts[d].steps[nest->loopOfAxis[axis]];
      if (!step)
        continue;
      int64_t span = nest->stepOfAxis[axis] * dimensionSpans[d];
      int own = 0;
      while (own + 1 < program->rank && axisSpans[own] > span)
        ++own;
      map->moves[axis][own] += step * (span / axisSpans[own]);
    }
  }
}

Register nestLoad(Nest *nest, const Value *value, const Subscript *subscripts) {
  Builder *builder = &nest->builder;
  const Program *program = value->program;
  if (!program)
    return emitLane(builder, value->size, value->splat);
  AxisMap map;
  mapAxes(nest, value, subscripts, &map);

  Register *copies = allocate(arrlenu(program->code), sizeof(Register)), last = NO_REGISTER;
  for (ptrdiff_t r = 0; r < arrlen(program->code); ++r) {
    Instruction instruction = program->code[r];
    for (int i = 0; i < 3 && instruction.operands[i] != NO_REGISTER; ++i)
      instruction.operands[i] = copies[instruction.operands[i]];
    Access accesses[2];
    for (int i = 0; i < accessesOf(instruction.opcode); ++i) {
      const Access *own = &program->accesses[instruction.access + i];
      accesses[i] = *own;
      memset(accesses[i].strides, 0, sizeof own->strides);
      accesses[i].offset = wrappingMultiplyAdd(
          own->offset, 1, offsetOfPoint(map.origin, own->strides, program->rank));
      for (int axis = 0; axis < builder->program.rank; ++axis)
        accesses[i].strides[axis] = offsetOfPoint(map.moves[axis], own->strides, program->rank);
    }
    last = copies[r] = emitInstruction(builder, instruction, accesses);
  }
  free(copies);
  return last;
}

Register nestIndex(Nest *nest, int loop) {
  Access counter = {0};
  for (int axis = 0; axis < nest->builder.program.rank; ++axis)
    if (nest->loopOfAxis[axis] == loop)
      counter.strides[axis] = nest->stepOfAxis[axis];
  return emitAccess(&nest->builder, OP_INDEX, sizeof(int64_t), 0, NO_REGISTER, &counter);
}
