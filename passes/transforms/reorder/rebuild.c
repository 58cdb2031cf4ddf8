// Each term becomes a tensor with a dimension for each loop along which it changes. A front end
// broadcasts only between tensors of one rank, so its ops also get the other loops, with extent 1.

#include "passes/transforms/reorder/rebuild.h"

#include "capi/core/data_type.h"
#include "mlir-c/Dialect/Quant.h"
#include "passes/ops/literal.h"
#include "passes/ops/roles.h"
#include "passes/plan/rewrite/broadcast_source.h"
#include "passes/transforms/reorder/quantized.h"

#include <math.h>

typedef struct {
  Draft *draft;
  const WeightExpression *expression;
  /// Whether the new copies are TOSA's.
  bool isTosa;
  /// One for each term.
  MlirValue *values;
  MlirValue **copies;
} Rebuilder;

/// Its rank is at least 1.
static MlirType typeAlong(const WeightExpression *expression, unsigned axes, bool hasAllLoops,
                          MlirType element) {
  int64_t shape[PRERUN_MAX_RANK] = {1}, rank = 0;
  for (int loop = 0; loop < expression->loops.count; ++loop)
    if (hasAllLoops || loopIsAlong(expression, loop, axes))
      shape[rank++] = loopIsAlong(expression, loop, axes) ? expression->loops.extents[loop] : 1;
  return mlirRankedTensorTypeGet(maxInt(rank, 1), shape, elementTypeOf(element),
                                 mlirAttributeGetNull());
}

static MlirValue reshape(Rebuilder *builder, MlirValue value, int64_t rank, const int64_t *shape) {
  return (builder->isTosa ? draftTosaReshape : draftReshape)(builder->draft, value, (int)rank,
                                                             shape);
}

static MlirValue reshapeLike(Rebuilder *builder, MlirValue value, MlirType type) {
  const int64_t *shape;
  intptr_t rank = bridgeTypeGetShape(type, &shape);
  return reshape(builder, value, rank, shape);
}

static MlirValue noteCopy(Rebuilder *builder, MlirValue copy) {
  arrput(*builder->copies, copy);
  return copy;
}

static MlirValue slice(Rebuilder *builder, MlirValue value, const SliceWindow *window) {
  Draft *draft = builder->draft;
  MlirContext context = mlirLocationGetContext(draft->location);
  MlirType type = mlirRankedTensorTypeGet(
      window->rank, window->sizes, elementTypeOf(mlirValueGetType(value)), mlirAttributeGetNull());
  if (mlirTypeEqual(type, mlirValueGetType(value)))
    return value;
  if (builder->isTosa) {
    MlirValue starts = draftTosaShape(draft, window->rank, window->offsets);
    MlirValue operands[] = {value, starts, draftTosaShape(draft, window->rank, window->sizes)};
    return noteCopy(builder, draftOp(draft, "tosa.slice", 3, operands, type));
  }
  int64_t steps[PRERUN_MAX_RANK];
  for (int d = 0; d < window->rank; ++d)
    steps[d] = 1;
  MlirNamedAttribute attributes[] = {
      namedAttribute("static_offsets",
                     mlirDenseI64ArrayGet(context, window->rank, window->offsets)),
      namedAttribute("static_sizes", mlirDenseI64ArrayGet(context, window->rank, window->sizes)),
      namedAttribute("static_strides", mlirDenseI64ArrayGet(context, window->rank, steps)),
      namedAttribute("operandSegmentSizes",
                     mlirDenseI32ArrayGet(context, 4, (int32_t[]){1, 0, 0, 0}))};
  return noteCopy(builder, draftAdd(draft, createOp("tensor.extract_slice", draft->location, 1,
                                                    &value, type, 4, attributes)));
}

static MlirValue transpose(Rebuilder *builder, MlirValue value, const SliceWindow *window) {
  MlirType type = mlirValueGetType(value);
  int64_t shape[PRERUN_MAX_RANK];
  Axes source = {.count = window->numAxes};
  bool permutes = false;
  for (int d = 0; d < window->numAxes; ++d) {
    shape[d] = window->sizes[window->permutation[d]];
    source.dimensions[window->permutation[d]] = d;
    permutes |= window->permutation[d] != d;
  }
  if (!permutes)
    return value;
  if (builder->isTosa)
    return noteCopy(builder, draftTosaTranspose(builder->draft, value, window->permutation));
  MappedValue input = {value, mapOfAxes(mlirTypeGetContext(type), source.count, &source)};
  MlirValue empty = draftEmpty(builder->draft, source.count, shape, elementTypeOf(type));
  MlirBlock body = draftGeneric(builder->draft, &input, 1, empty);
  return noteCopy(builder, appendYield(body, mlirBlockGetArgument(body, 0)));
}

static bool lacksZero(MlirType type) {
  const FloatFormat *format = dataTypeFloatFormat(elementOf(type).storage);
  return format && format->specials == FLOAT_EXPONENT_ONLY;
}

/// `value` has a dimension for each of `axes`.
static MlirValue pack(Rebuilder *builder, MlirValue value, unsigned axes) {
  const WeightExpression *expression = builder->expression;
  Draft *draft = builder->draft;
  int64_t order[PRERUN_MAX_RANK], tiled[PRERUN_MAX_RANK], tiles[PRERUN_MAX_RANK];
  int rank = 0, numTiles = 0;
  bool permutes = false;
  for (int loop = 0; loop < expression->loops.count; ++loop) {
    if (!loopIsAlong(expression, loop, axes))
      continue;
    int dimension = __builtin_popcount(axes & ((1U << expression->loops.dimensions[loop]) - 1));
    if (loop < expression->axes.count) {
      permutes |= dimension != rank;
      order[rank++] = dimension;
    } else {
      tiled[numTiles] = dimension;
      tiles[numTiles++] = expression->loops.extents[loop];
    }
  }
  if (!permutes && !numTiles)
    return value;
  MlirType type = typeAlong(expression, axes, false, mlirValueGetType(value));
  MlirContext context = mlirTypeGetContext(type);
  MlirValue operands[3] = {value, draftOp(draft, "tensor.empty", 0, NULL, type)};
  bool pads = axes & expression->padded;
  if (pads)
    operands[2] = draftNumber(draft, elementTypeOf(type), lacksZero(type));
  MlirNamedAttribute attributes[] = {
      namedAttribute("outer_dims_perm", mlirDenseI64ArrayGet(context, rank, order)),
      namedAttribute("inner_dims_pos", mlirDenseI64ArrayGet(context, numTiles, tiled)),
      namedAttribute("static_inner_tiles", mlirDenseI64ArrayGet(context, numTiles, tiles)),
      namedAttribute("operandSegmentSizes",
                     mlirDenseI32ArrayGet(context, 4, (int32_t[]){1, 1, pads, 0}))};
  return noteCopy(builder, draftAdd(draft, createOp("linalg.pack", draft->location, 2 + pads,
                                                    operands, type, 4, attributes)));
}

/// A quantised tensor is moved as its integers.
static MlirValue draftStored(Rebuilder *builder, const ExpressionTerm *term) {
  MlirValue value = term->value;
  MlirType type = mlirValueGetType(value);
  if (mlirTypeIsAQuantizedType(elementTypeOf(type)))
    value = draftOp(builder->draft, "quant.scast", 1, &value,
                    signlessType(withElementType(type, storedTypeOf(type))));
  SliceWindow window;
  indexMapAsWindow(&term->map, typeElementCount(type), &window);
  value = slice(builder, reshape(builder, value, window.rank, window.shape), &window);
  value = reshape(builder, value, maxInt(window.numAxes, 1), window.sizes);
  return pack(builder, transpose(builder, value, &window), term->axes);
}

static MlirValue inputOf(Rebuilder *builder, int term, bool hasAllLoops) {
  MlirValue value = builder->values[term];
  return reshapeLike(builder, value,
                     typeAlong(builder->expression, builder->expression->terms[term].axes,
                               hasAllLoops, mlirValueGetType(value)));
}

/// How a generic over the loops along `all` reads the term.
static MappedValue mappedInput(Rebuilder *builder, int term, unsigned all) {
  const WeightExpression *expression = builder->expression;
  MlirContext context = mlirOperationGetContext(expression->root);
  MlirAffineExpr subscripts[PRERUN_MAX_RANK] = {mlirAffineConstantExprGet(context, 0)};
  int numLoops = 0, rank = 0;
  for (int loop = 0; loop < expression->loops.count; ++loop) {
    if (loopIsAlong(expression, loop, expression->terms[term].axes))
      subscripts[rank++] = mlirAffineDimExprGet(context, numLoops);
    numLoops += loopIsAlong(expression, loop, all);
  }
  return (MappedValue){
      inputOf(builder, term, false),
      mlirAffineMapGet(context, maxInt(numLoops, 1), 0, maxInt(rank, 1), subscripts)};
}

/// `arguments` has the new scalar for each input.
static MlirValue copyBody(const Structure *old, const MlirValue *arguments, MlirBlock body) {
  struct {
    MlirValue key, value;
  } *copies = NULL;
  for (int i = 0; i < old->numInputs; ++i)
    hmput(copies, mlirBlockGetArgument(old->body, i), arguments[i]);
  FOR_EACH_OP (op, old->body) {
    MlirOperation copy = mlirOperationClone(op);
    mlirBlockAppendOwnedOperation(body, copy);
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
      if (hmgeti(copies, mlirOperationGetOperand(op, i)) >= 0)
        mlirOperationSetOperand(copy, i, hmget(copies, mlirOperationGetOperand(op, i)));
    for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
      hmput(copies, mlirOperationGetResult(op, i), mlirOperationGetResult(copy, i));
  }
  hmfree(copies);
  return mlirOperationGetResult(mlirBlockGetParentOperation(body), 0);
}

static MlirOperation cloneOn(MlirOperation op, const MlirValue *operands, MlirType result) {
  MlirOperation copy = mlirOperationClone(op);
  mlirOperationSetOperands(copy, mlirOperationGetNumOperands(op), operands);
  mlirValueSetType(mlirOperationGetResult(copy, 0), result);
  return copy;
}

static MlirValue draftAsGeneric(Rebuilder *builder, const ExpressionTerm *term) {
  MlirOperation op = definingOp(term->value);
  MappedValue inputs[MOST_TERM_INPUTS];
  int numTensors = 0;
  for (int i = 0; i < term->numInputs; ++i)
    if (term->inputs[i] >= 0)
      inputs[numTensors++] = mappedInput(builder, term->inputs[i], term->axes);
  MlirType type = typeAlong(builder->expression, term->axes, false, resultType(op, 0));
  MlirBlock body = draftGeneric(builder->draft, inputs, numTensors,
                                draftOp(builder->draft, "tensor.empty", 0, NULL, type));
  MlirValue scalars[MOST_TERM_INPUTS] = {0};
  for (int i = 0, next = 0; i < term->numInputs; ++i)
    scalars[i] =
        term->inputs[i] < 0 ? mlirOperationGetOperand(op, i) : mlirBlockGetArgument(body, next++);
  Structure structure;
  if (readStructure(op, &structure))
    return copyBody(&structure, scalars, body);
  MlirOperation scalar = cloneOn(op, scalars, elementTypeOf(type));
  mlirBlockAppendOwnedOperation(body, scalar);
  return appendYield(body, mlirOperationGetResult(scalar, 0));
}

/// An op on tensors remains one, unless it would need a broadcast before it.
static MlirValue draftComputed(Rebuilder *builder, const ExpressionTerm *term) {
  const WeightExpression *expression = builder->expression;
  MlirOperation op = definingOp(term->value);
  bool isFrontEnd = opIsFrontEnd(op), needsMaps = mlirOperationGetNumRegions(op);
  for (int i = 0; !isFrontEnd && i < term->numInputs; ++i)
    needsMaps |= term->inputs[i] >= 0 && expression->terms[term->inputs[i]].axes != term->axes;
  if (needsMaps)
    return draftAsGeneric(builder, term);
  MlirValue operands[MOST_TERM_INPUTS] = {0};
  for (int i = 0; i < term->numInputs; ++i)
    operands[i] = term->inputs[i] < 0 ? mlirOperationGetOperand(op, i)
                                      : inputOf(builder, term->inputs[i], isFrontEnd);
  MlirType element = elementTypeOf(operandType(op, 0));
  if (mlirTypeIsAQuantizedType(element))
    operands[0] = draftOp(builder->draft, "quant.scast", 1, operands,
                          withElementType(mlirValueGetType(operands[0]),
                                          movedQuantizedType(expression, term, element)));
  MlirType type = typeAlong(expression, term->axes, isFrontEnd, resultType(op, 0));
  return draftAdd(builder->draft, cloneOn(op, operands, type));
}

/// Whether nothing but conversions is applied, so that a stored zero gives +0.
static bool keepsZero(const WeightExpression *expression) {
  for (ptrdiff_t i = 0; i < arrlen(expression->terms); ++i) {
    const ExpressionTerm *term = &expression->terms[i];
    MlirOperation op = definingOp(term->value);
    Structure structure;
    if (lacksZero(mlirValueGetType(term->value)))
      return false;
    if (term->isStored)
      continue;
    if (readStructure(op, &structure))
      op = definingOp(yieldedValue(&structure));
    if (term->numInputs != 1 ||
        (opRowOf(op)->arithmetic != ARITHMETIC_CONVERT && opRowOf(op)->copy != COPY_CONVERT) ||
        (bridgeOpIsStructured(definingOp(term->value)) &&
         inputOfArgument(&structure, mlirOperationGetOperand(op, 0)) < 0))
      return false;
  }
  return true;
}

/// Makes the body that `yield` ends give `padding` past the end of the axis.
static void selectPadding(const WeightExpression *expression, int axis, MlirOperation yield,
                          MlirValue padding) {
  MlirContext context = mlirOperationGetContext(yield);
  MlirType index = mlirIndexTypeGet(context), i64 = mlirIntegerTypeGet(context, 64);
  Draft inBody = {yield, mlirOperationGetLocation(yield), NULL};
  MlirValue counters[2];
  for (int loop = 0; loop < expression->loops.count; ++loop)
    if (expression->loops.dimensions[loop] == axis)
      counters[loop >= expression->axes.count] =
          draftOpWith(&inBody, "linalg.index", 0, NULL, index,
                      namedAttribute("dim", mlirIntegerAttrGet(i64, loop)));
  MlirValue tile = draftNumber(&inBody, index, (double)expression->tiles[axis]);
  counters[0] = draftOp(&inBody, "arith.muli", 2, (MlirValue[]){counters[0], tile}, index);
  MlirValue position = draftOp(&inBody, "arith.addi", 2, counters, index);
  MlirValue end = draftNumber(&inBody, index, (double)expression->axes.extents[axis]);
  enum { UNSIGNED_LESS = 6 };
  MlirValue isInside = draftOpWith(
      &inBody, "arith.cmpi", 2, (MlirValue[]){position, end}, mlirIntegerTypeGet(context, 1),
      namedAttribute("predicate", mlirIntegerAttrGet(i64, UNSIGNED_LESS)));
  MlirValue choices[] = {isInside, mlirOperationGetOperand(yield, 0), padding};
  mlirOperationSetOperand(yield, 0,
                          draftOp(&inBody, "arith.select", 3, choices, mlirValueGetType(padding)));
  draftKeep(&inBody);
}

/// A padded zero need not dequantise to the padding, as with a zero point or a negative scale.
static MlirValue restorePadding(Rebuilder *builder, Rewriter *rewriter, MlirValue value) {
  const WeightExpression *expression = builder->expression;
  if (!mlirDenseI32ArrayGetElement(opAttribute(expression->root, "operandSegmentSizes"), 2))
    return value;
  MlirValue padding = mlirOperationGetOperand(expression->root, 2);
  double number = uniformFloat(rewriter, padding);
  if (number == 0 && !signbit(number) && keepsZero(expression))
    return value;
  if (!opHas(definingOp(value), TRAIT_GENERIC)) {
    MappedValue input = {value, mlirAffineMapMultiDimIdentityGet(mlirValueGetContext(value),
                                                                 expression->loops.count)};
    MlirBlock body = draftGeneric(builder->draft, &input, 1, draftEmptyLike(builder->draft, value));
    value = appendYield(body, mlirBlockGetArgument(body, 0));
  }
  for (int axis = 0; axis < expression->axes.count; ++axis)
    if (expression->padded >> axis & 1)
      selectPadding(expression, axis, mlirBlockGetTerminator(opBlock(definingOp(value), 0)),
                    padding);
  return value;
}

MlirValue draftExpression(Draft *draft, Rewriter *rewriter, const WeightExpression *expression,
                          MlirValue **copies) {
  Rebuilder builder = {draft, expression, opIsFrontEnd(expression->root),
                       allocate(arrlenu(expression->terms), sizeof(MlirValue)), copies};
  MlirValue value = {NULL};
  for (ptrdiff_t i = 0; i < arrlen(expression->terms); ++i) {
    const ExpressionTerm *term = &expression->terms[i];
    value = (term->isStored ? draftStored : draftComputed)(&builder, term);
    builder.values[i] = value;
  }
  if (expression->padded)
    value = restorePadding(&builder, rewriter, value);
  free(builder.values);
  return reshapeLike(&builder, value, resultType(expression->root, 0));
}
