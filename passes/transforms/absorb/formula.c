#include "passes/transforms/absorb/formula.h"

static const MlirValue noValue = {NULL};

Layout compactLayout(const Axes *axes, MlirType element) {
  return (Layout){axes->count, axesCompacted(axes), element};
}

MlirType workingTypeOf(MlirType element) {
  return isNarrowFloat(element) ? mlirF32TypeGet(mlirTypeGetContext(element)) : element;
}

void draftTerms(Draft *draft, Rewriter *rewriter, Chain *chain) {
  Structure generic = {0};
  KnownScalars *known = NULL;
  for (Link *link = chain->links; link < chain->links + arrlen(chain->links); ++link) {
    if (link->kind == LINK_NEGATE || !mlirValueIsNull(link->broadcast.source))
      continue;
    MlirOperation parent = mlirOperationGetParentOperation(link->op);
    if (!mlirOperationEqual(parent, generic.op) && readStructure(parent, &generic)) {
      hmfree(known);
      known = findKnownScalars(rewriter, &generic, &(ValueSet *){NULL});
    }
    link->broadcast.source = liftScalar(draft, &generic, &known, link->term).value;
    link->broadcast.inSource = axesOfType(mlirValueGetType(link->broadcast.source));
  }
  hmfree(known);
}

/// Reads a broadcast constant along the axes of `layout`, however its source cuts them up.
static MappedValue readAlong(Draft *draft, BroadcastSource broadcast, const Layout *layout) {
  MlirContext context = mlirTypeGetContext(layout->element);
  const Axes *loops = &layout->axes;
  MlirAffineExpr subscripts[PRERUN_MAX_RANK];
  for (int i = 0; i < loops->count; ++i)
    subscripts[i] = mlirAffineDimExprGet(context, loops->dimensions[i]);
  if (broadcast.inSource.count && !axesHaveSameExtents(&broadcast.inSource, loops)) {
    if (broadcast.inSource.count > 1) {
      broadcast.source = draftFlatten(draft, broadcast.source);
      broadcast.inSource = axesOfType(mlirValueGetType(broadcast.source));
    }
    for (int i = 1; i < loops->count; ++i) {
      MlirAffineExpr extent = mlirAffineConstantExprGet(context, loops->extents[i]);
      subscripts[0] =
          mlirAffineAddExprGet(mlirAffineMulExprGet(subscripts[0], extent), subscripts[i]);
    }
  }
  return (MappedValue){broadcast.source, mapOfSource(&broadcast, layout->rank, subscripts)};
}

static MlirValue draftDestination(Draft *draft, const Layout *layout) {
  int64_t shape[PRERUN_MAX_RANK] = {0};
  for (int d = 0; d < layout->rank; ++d) {
    int axis = axesFind(&layout->axes, d);
    shape[d] = axis < 0 ? 1 : layout->axes.extents[axis];
  }
  return draftEmpty(draft, layout->rank, shape, layout->element);
}

MlirValue appendConversion(MlirBlock body, MlirValue value, MlirType type) {
  MlirType own = mlirValueGetType(value);
  if (mlirTypeEqual(own, type))
    return value;
  bool widens = mlirFloatTypeGetWidth(own) < mlirFloatTypeGetWidth(type);
  return appendScalarOp(body, widens ? "arith.extf" : "arith.truncf", value, noValue, type);
}

MlirValue appendNumber(Draft *draft, MlirBlock body, MlirType type, double number) {
  MlirNamedAttribute value =
      namedAttribute("value", mlirFloatAttrDoubleGet(mlirTypeGetContext(type), type, number));
  MlirOperation op = createOp("arith.constant", draft->location, 0, NULL, type, 1, &value);
  mlirBlockAppendOwnedOperation(body, op);
  return mlirOperationGetResult(op, 0);
}

typedef enum { SCALE, SHIFT } Formula;

static bool readsTerm(Formula formula, const Link *link) {
  return link->kind != LINK_NEGATE && (formula == SHIFT || !linkShifts(link));
}

/// The scale and the shift both go through the chain as x does, but the scale skips additions.
static MlirValue appendLink(MlirBlock body, const Link *link, MlirValue x, MlirValue term) {
  static const char *const names[] = {[LINK_ADD] = "arith.addf",
                                      [LINK_SUBTRACT] = "arith.subf",
                                      [LINK_MULTIPLY] = "arith.mulf",
                                      [LINK_SUBTRACT_FROM] = "arith.subf",
                                      [LINK_DIVIDE] = "arith.divf"};
  MlirType type = mlirValueGetType(x);
  if (mlirValueIsNull(term))
    return linkScales(link) ? appendScalarOp(body, "arith.negf", x, noValue, type) : x;
  return link->kind == LINK_SUBTRACT_FROM ? appendScalarOp(body, names[link->kind], term, x, type)
                                          : appendScalarOp(body, names[link->kind], x, term, type);
}

static MlirValue draftFormula(Draft *draft, Formula formula, const Chain *chain,
                              const BroadcastSource *bias, const Layout *layout) {
  const Link *end = chain->links + arrlen(chain->links);
  MappedValue *inputs = NULL;
  if (bias)
    arrput(inputs, readAlong(draft, *bias, layout));
  for (const Link *link = chain->links; link < end; ++link)
    if (readsTerm(formula, link))
      arrput(inputs, readAlong(draft, link->broadcast, layout));
  MlirBlock body =
      draftGeneric(draft, inputs, (int)arrlen(inputs), draftDestination(draft, layout));
  arrfree(inputs);

  MlirType type = workingTypeOf(layout->element);
  intptr_t next = 0;
  MlirValue x = bias ? appendConversion(body, mlirBlockGetArgument(body, next++), type)
                     : appendNumber(draft, body, type, formula != SHIFT);
  for (const Link *link = chain->links; link < end; ++link) {
    MlirValue term = readsTerm(formula, link)
                         ? appendConversion(body, mlirBlockGetArgument(body, next++), type)
                         : noValue;
    x = appendLink(body, link, x, term);
  }
  return appendYield(body, appendConversion(body, x, layout->element));
}

MlirValue draftScale(Draft *draft, const Chain *chain, const BroadcastSource *bias,
                     const Layout *layout) {
  return draftFormula(draft, SCALE, chain, bias, layout);
}

MlirValue draftShift(Draft *draft, const Chain *chain, const BroadcastSource *bias,
                     const Layout *layout) {
  return draftFormula(draft, SHIFT, chain, bias, layout);
}

MlirValue draftScaledWeights(Draft *draft, const Filter *filter, MlirValue old, MlirValue scale,
                             MlirType element) {
  const BroadcastSource *weights = &filter->weights;
  MlirType type = mlirValueGetType(old), working = elementTypeOf(mlirValueGetType(scale));
  MlirContext context = mlirTypeGetContext(type);
  Layout layout = {(int)mlirShapedTypeGetRank(type), weights->inValue, element};
  Axes channel = filter->channel;
  if (!mlirValueEqual(weights->source, old)) {
    layout = compactLayout(&weights->inValue, layout.element);
    for (int i = 0; i < channel.count; ++i)
      channel.dimensions[i] = axesFind(&weights->inValue, channel.dimensions[i]);
  }
  MappedValue inputs[] = {readAlong(draft, *weights, &layout),
                          {scale, mapOfAxes(context, layout.rank, &channel)}};
  MlirBlock body = draftGeneric(draft, inputs, 2, draftDestination(draft, &layout));
  MlirValue weight = appendConversion(body, mlirBlockGetArgument(body, 0), working);
  MlirValue product =
      appendScalarOp(body, "arith.mulf", weight, mlirBlockGetArgument(body, 1), working);
  return appendYield(body, appendConversion(body, product, layout.element));
}
