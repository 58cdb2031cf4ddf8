#include "passes/eval/lazy/views.h"

Slice sliceOfShape(const Shape *shape) {
  Slice slice = {.shape = *shape};
  for (int d = 0; d < shape->rank; ++d)
    slice.steps[d] = 1;
  return slice;
}

/// The tensor of `shape` whose element at each point is that of `value` at `subscripts`.
static Value *valueView(Engine *engine, Value *value, const Shape *shape,
                        const Subscript *subscripts) {
  if (!shapeIsValid(engine, shape))
    return NULL;
  if (!shapeElements(shape))
    return valueUninitialised(shape, value->size);
  Nest nest;
  nestInit(&nest, engine, shape);
  bool isAdmitted = nestAdmit(&nest, value, subscripts, false);
  Value *view = nestFinishOne(&nest, isAdmitted ? nestLoad(&nest, value, subscripts) : NO_REGISTER);
  if (!view || !value->initialised)
    return view;
  view->initialised = valueView(engine, value->initialised, shape, subscripts);
  return valueIf(view->initialised != NULL, view);
}

bool valueIsConcatenation(const Value *value) {
  const PiecewiseTensor *piecewise = value->piecewise;
  if (!piecewise || value->initialised || !shapesAreEqual(&piecewise->frame, &value->shape))
    return false;
  int64_t covered = 0;
  for (const Piece *piece = piecewise->pieces; piece <= &arrlast(piecewise->pieces); ++piece) {
    covered = saturatingAdd(covered, productOf(piece->program->extents, value->shape.rank));
    if (productOf(piece->steps, value->shape.rank) != 1)
      return false;
  }
  return covered == shapeElements(&value->shape);
}

/// The program of the piece of a concatenation that is exactly `slice`, or null.
static const Program *findPiece(const Value *value, const Slice *slice) {
  size_t bytes = (size_t)value->shape.rank * sizeof(int64_t);
  const Piece *pieces = valueIsConcatenation(value) ? value->piecewise->pieces : NULL;
  for (ptrdiff_t i = 0; i < arrlen(pieces); ++i)
    if (memcmp(pieces[i].offsets, slice->offsets, bytes) == 0 &&
        memcmp(pieces[i].steps, slice->steps, bytes) == 0 &&
        memcmp(pieces[i].program->extents, slice->shape.extents, bytes) == 0)
      return pieces[i].program;
  return NULL;
}

static Value *valueOfPiece(Engine *engine, const Program *piece, const Shape *shape) {
  int order[MAX_AXES], rank = 0;
  for (int d = 0; d < shape->rank; ++d)
    if (shape->extents[d] > 1)
      order[rank++] = d;
  Register last = (Register)arrlen(piece->code) - 1;
  return valueOfProgram(engine, shape, programExtract(piece, &last, 1, false, order, rank));
}

Value *valueSlice(Engine *engine, Value *value, const Slice *slice) {
  const Program *piece = findPiece(value, slice);
  if (piece)
    return valueOfPiece(engine, piece, &slice->shape);
  Subscript subscripts[PRERUN_MAX_RANK];
  bool isWhole = shapesAreEqual(&slice->shape, &value->shape);
  for (int d = 0; d < value->shape.rank; ++d) {
    subscripts[d] = (Subscript){.origin = slice->offsets[d]};
    subscripts[d].steps[d] = slice->shape.extents[d] > 1 ? slice->steps[d] : 0;
    isWhole &= slice->offsets[d] == 0 && slice->steps[d] == 1;
  }
  return isWhole ? valueRetain(value) : valueView(engine, value, &slice->shape, subscripts);
}

Value *valueTranspose(Engine *engine, Value *value, const int *permutation) {
  Subscript subscripts[PRERUN_MAX_RANK];
  Shape shape = {.rank = value->shape.rank};
  for (int d = 0; d < shape.rank; ++d) {
    shape.extents[d] = value->shape.extents[permutation[d]];
    subscripts[permutation[d]] = (Subscript){0};
    subscripts[permutation[d]].steps[d] = 1;
  }
  return valueView(engine, value, &shape, subscripts);
}

Register nestLoadWhole(Nest *nest, Engine *engine, Value *value, bool mayCutLoops) {
  Subscript subscripts[PRERUN_MAX_RANK];
  identitySubscripts(subscripts, value->shape.rank);
  nestInit(nest, engine, &value->shape);
  nest->mayCutLoops = mayCutLoops;
  return nestAdmit(nest, value, subscripts, true) ? nestLoad(nest, value, subscripts) : NO_REGISTER;
}

Program *valueAsProgram(Engine *engine, Value *value) {
  Nest nest;
  Register element = nestLoadWhole(&nest, engine, value, false);
  int order[MAX_AXES];
  for (int d = 0, axis = 0; d < value->shape.rank; ++d)
    order[d] = value->shape.extents[d] > 1 ? axis++ : -1;
  Program *program = element == NO_REGISTER ? NULL
                                            : programExtract(&nest.builder.program, &element, 1,
                                                             false, order, value->shape.rank);
  nestDestroy(&nest);
  return program;
}

bool valueRequireInitialised(Engine *engine, Value *value) {
  if (!value->initialised)
    return true;
  Nest nest;
  Register isInitialised = nestLoadWhole(&nest, engine, value->initialised, true);
  bool holds = nestRequire(&nest, isInitialised, REASON_UNINITIALISED);
  if (holds) {
    valueRelease(value->initialised);
    value->initialised = NULL;
  }
  return holds;
}

Slice sliceOfPoint(int rank, const int64_t *point) {
  Slice slice = {.shape.rank = rank};
  for (int d = 0; d < rank; ++d) {
    slice.shape.extents[d] = slice.steps[d] = 1;
    slice.offsets[d] = point[d];
  }
  return slice;
}

Value *valueElement(Engine *engine, Value *value, const int64_t *point) {
  Slice slice = sliceOfPoint(value->shape.rank, point);
  Value *part = valueSlice(engine, value, &slice);
  Value *element = part && valueRequireInitialised(engine, part) && valueCompute(engine, part)
                       ? valueOfSplat(&(Shape){0}, part->size, part->splat)
                       : NULL;
  valueRelease(part);
  return element;
}

static void requireBelow(Builder *builder, Register index, int64_t extent) {
  Access linear;
  if (!asLinear(builder, index, &linear) ||
      !staysInside(linear.offset, linear.strides, builder->program.extents, builder->program.rank,
                   extent))
    emitRequirement(builder,
                    emitCompareWith(builder, OP_COMPARE_UNSIGNED, LESS, index, (uint64_t)extent),
                    REASON_OUT_OF_RANGE);
}

Register emitPosition(Builder *builder, const Shape *shape, const Register *indices) {
  Register position = emitConstant(builder, sizeof(int64_t), 0);
  for (int d = 0; d < shape->rank; ++d) {
    requireBelow(builder, indices[d], shape->extents[d]);
    position = emitWithConstant(builder, OP_MULTIPLY, position, (uint64_t)shape->extents[d]);
    position = emitBinary(builder, OP_ADD, position, indices[d]);
  }
  return position;
}

Register nestExtract(Nest *nest, Value *value, const Register *indices) {
  Builder *builder = &nest->builder;
  if (!shapeElements(&value->shape)) {
    engineFail(builder->engine, REASON_OUT_OF_RANGE);
    return NO_REGISTER;
  }
  Program *view =
      valueRequireInitialised(builder->engine, value) && valueCompute(builder->engine, value)
          ? valueAsProgram(builder->engine, value)
          : NULL;
  if (!view)
    return NO_REGISTER;

  // Linear indices go into the strides; only the others are computed per lane.
  const Access source = view->accesses ? *view->accesses : (Access){0};
  Access access = {.buffer = source.buffer, .offset = source.offset}, linear;
  Register displacement = emitConstant(builder, sizeof(int64_t), 0);
  for (int d = 0; d < value->shape.rank; ++d) {
    int64_t extent = value->shape.extents[d];
    if (asLinear(builder, indices[d], &linear) &&
        staysInside(linear.offset, linear.strides, builder->program.extents, builder->program.rank,
                    extent)) {
      access.offset += linear.offset * source.strides[d];
      for (int axis = 0; axis < builder->program.rank; ++axis)
        access.strides[axis] += linear.strides[axis] * source.strides[d];
      continue;
    }
    requireBelow(builder, indices[d], extent);
    displacement =
        emitBinary(builder, OP_ADD, displacement,
                   emitWithConstant(builder, OP_MULTIPLY, indices[d], (uint64_t)source.strides[d]));
  }
  // A step of a reduction does not know its point, so it needs the whole displacement.
  if (instructionAt(builder, displacement)->dependsOnCarry) {
    linear = access;
    linear.buffer = NULL;
    displacement =
        emitBinary(builder, OP_ADD, displacement,
                   emitAccess(builder, OP_INDEX, sizeof(int64_t), 0, NO_REGISTER, &linear));
    access = (Access){.buffer = source.buffer};
  }
  Register element = source.buffer
                         ? emitAccess(builder, OP_GATHER, value->size, 0, displacement, &access)
                         : emitLane(builder, value->size, programResult(view)->constant);
  programRelease(view);
  return element;
}
