#include "passes/absorb/commit.h"

#include "passes/analysis/purity.h"
#include "passes/analysis/roles.h"
#include "passes/literal.h"

typedef struct {
  MlirOperation op;
  int operand;
} Use;

/// Hands the uses that take only the shape of `value`, apart from those by `except`, to another.
static void redirectShapeUses(MlirValue value, MlirOperation except, MlirValue other) {
  Use *uses = NULL;
  FOR_EACH_USE (use, value) {
    if (!mlirOperationEqual(mlirOpOperandGetOwner(use), except) && usesOnlyShape(use))
      arrput(uses, ((Use){mlirOpOperandGetOwner(use), (int)mlirOpOperandGetOperandNumber(use)}));
  }
  for (ptrdiff_t i = 0; i < arrlen(uses); ++i)
    mlirOperationSetOperand(uses[i].op, uses[i].operand, other);
  arrfree(uses);
}

/// What a linalg op with one result writes into. Null for another op.
static MlirValue destinationOf(MlirOperation op) {
  Structure structure;
  return readStructure(op, &structure) ? mlirOperationGetOperand(op, structure.numInputs)
                                       : (MlirValue){NULL};
}

/// A tensor with the type and shape of one that has a spread, without the work of spreading it.
static MlirValue draftBlankLike(Draft *draft, MlirValue spread) {
  MlirOperation op = definingOp(spread);
  if (typeHasStaticShape(mlirValueGetType(spread)) || opIs(op, "tensor.splat"))
    return draftEmptyLike(draft, spread);
  if (!mlirValueIsNull(destinationOf(op)))
    return destinationOf(op);
  MlirValue source = draftBlankLike(draft, copiedValue(op));
  MlirOperation copy = insertBefore(draft->anchor, mlirOperationClone(op));
  mlirOperationSetOperand(copy, 0, source);
  return mlirOperationGetResult(copy, 0);
}

/// An op that wrote over the result must not come to write over the input, which may be the
/// caller's.
static void bypass(Rewriter *rewriter, MlirOperation op, MlirValue replacement) {
  MlirValue result = mlirOperationGetResult(op, 0);
  if (!mlirValueIsNull(destinationOf(op)))
    redirectShapeUses(result, op, destinationOf(op));
  rewriterRelease(rewriter, result);
  mlirValueReplaceAllUsesOfWith(result, replacement);
}

static void bypassIfIdle(Rewriter *rewriter, MlirOperation op) {
  Structure generic;
  if (!readStructure(op, &generic) || mlirOperationGetNumResults(op) != 1)
    return;
  int input = inputOfArgument(&generic, yieldedValue(&generic));
  if (input >= 0 && matchesResultLayout(&generic, input) &&
      opIsRemovable(op, rewriter->survey.symbols))
    bypass(rewriter, op, mlirOperationGetOperand(op, input));
}

/// Repeats a compact tensor along `axes` of a tensor with the type and shape of `old`.
static MlirValue draftBroadcast(Draft *draft, MlirValue compact, const Axes *axes, MlirValue old) {
  MlirType type = mlirValueGetType(old);
  int rank = (int)mlirShapedTypeGetRank(type);
  Axes own = axesOfType(type), compacted = axesCompacted(axes);
  if (mlirTypeEqual(mlirValueGetType(compact), type) && axesAreEqual(axes, &compacted) &&
      axesAreEqual(axes, &own))
    return compact;
  MappedValue input = {compact, mapOfAxes(mlirTypeGetContext(type), rank, axes)};
  MlirBlock body = draftGeneric(draft, &input, 1, draftBlankLike(draft, old));
  return appendYield(body, mlirBlockGetArgument(body, 0));
}

static void changeProducer(Rewriter *rewriter, Proposal *proposal) {
  const Producer *producer = &proposal->producer;
  const Filter *filter = &proposal->filter;
  if (!mlirValueIsNull(proposal->scaledWeights)) {
    MlirValue old = mlirOperationGetOperand(producer->op, filter->operand);
    rewriterSetOperand(rewriter, producer->op, filter->operand,
                       mlirValueEqual(old, filter->weights.source)
                           ? proposal->scaledWeights
                           : draftBroadcast(&proposal->draft, proposal->scaledWeights,
                                            &filter->weights.inValue, old));
  }
  if (producer->bias >= 0 && !mlirValueIsNull(proposal->shift)) {
    MlirValue old = mlirOperationGetOperand(producer->op, producer->bias);
    rewriterSetOperand(rewriter, producer->op, producer->bias,
                       isTosaOp(producer->op) ? proposal->shift
                                              : draftBroadcast(&proposal->draft, proposal->shift,
                                                               &proposal->shiftAxes, old));
  }
}

/// The new operands stand just before the chain's end, so all that leads there moves after them.
static void absorbIntoProducer(Rewriter *rewriter, Proposal *proposal) {
  const Chain *chain = proposal->chain;
  MlirOperation op = proposal->producer.op;
  Draft early = {op, mlirOperationGetLocation(op), NULL};
  MlirValue shape = isTosaOp(op) ? chain->start : draftBlankLike(&early, destinationOf(op));
  rewriterRelease(rewriter, shape);
  draftKeep(&early);
  changeProducer(rewriter, proposal);
  for (const Hop *hop = chain->hops; hop < chain->hops + arrlen(chain->hops); ++hop) {
    if (hop->kind == HOP_LEAVE)
      continue;
    redirectShapeUses(mlirOperationGetResult(op, 0), hop->op, shape);
    mlirOperationMoveBefore(op, chain->end);
    op = hop->op;
  }
}

typedef struct {
  const char *scalarOp, *tosaOp;
  MlirValue term;
  const Axes *axes;
} Tail;

static MlirValue addScalarTail(MlirOperation link, const Tail *tail, MlirValue x) {
  MlirOperation generic = mlirOperationGetParentOperation(link);
  MlirLocation location = mlirOperationGetLocation(link);
  int numLoops = (int)mlirArrayAttrGetNumElements(opAttribute(generic, "iterator_types"));
  MappedValue input = {tail->term, mapOfAxes(mlirOperationGetContext(link), numLoops, tail->axes)};
  MlirValue operands[] = {x, genericAddInput(generic, input, location)};
  MlirOperation op = createOp(tail->scalarOp, location, 2, operands, mlirValueGetType(x), 0, NULL);
  return mlirOperationGetResult(insertBefore(link, op), 0);
}

static MlirValue addTosaTail(Draft *draft, const Tail *tail, MlirValue x) {
  MlirValue operands[3] = {x, tail->term};
  bool takesShift = strcmp(tail->tosaOp, "tosa.mul") == 0;
  if (takesShift) {
    MlirType byte = mlirIntegerTypeGet(mlirLocationGetContext(draft->location), 8);
    MlirType type = mlirRankedTensorTypeGet(1, (int64_t[]){1}, byte, mlirAttributeGetNull());
    operands[2] = insertLiteral(draft->anchor, draft->location,
                                mlirDenseElementsAttrUInt8SplatGet(type, 0), type, true);
  }
  return draftOp(draft, tail->tosaOp, 2 + takesShift, operands, mlirValueGetType(x));
}

static MlirValue addGenericTails(Draft *draft, const Tail *tails, int numTails, MlirValue x) {
  MlirType type = mlirValueGetType(x);
  MlirContext context = mlirTypeGetContext(type);
  int rank = (int)mlirShapedTypeGetRank(type);
  MappedValue inputs[3] = {{x, mlirAffineMapMultiDimIdentityGet(context, rank)}};
  for (int i = 0; i < numTails; ++i)
    inputs[i + 1] = (MappedValue){tails[i].term, mapOfAxes(context, rank, tails[i].axes)};
  MlirBlock body = draftGeneric(draft, inputs, numTails + 1, draftEmptyLike(draft, x));
  MlirValue element = mlirBlockGetArgument(body, 0);
  for (int i = 0; i < numTails; ++i)
    element = appendScalarOp(body, tails[i].scalarOp, element, mlirBlockGetArgument(body, i + 1),
                             elementTypeOf(type));
  return appendYield(body, element);
}

/// Applies to `x` what no producer has taken, in the style of the last link.
static MlirValue addTails(Proposal *proposal, const Link *last, MlirValue x) {
  Tail tails[2];
  int numTails = 0;
  if (!isAbsorbing(proposal) && !mlirValueIsNull(proposal->scale))
    tails[numTails++] = (Tail){"arith.mulf", "tosa.mul", proposal->scale, &proposal->scaleAxes};
  if ((!isAbsorbing(proposal) || proposal->producer.bias < 0) && !mlirValueIsNull(proposal->shift))
    tails[numTails++] = (Tail){"arith.addf", "tosa.add", proposal->shift, &proposal->shiftAxes};
  if (numTails && !linkIsScalar(last) && !isTosaOp(last->op))
    return addGenericTails(&proposal->draft, tails, numTails, x);
  for (int i = 0; i < numTails; ++i)
    x = linkIsScalar(last) ? addScalarTail(last->op, &tails[i], x)
                           : addTosaTail(&proposal->draft, &tails[i], x);
  return x;
}

void commitProposal(Rewriter *rewriter, Proposal *proposal) {
  const Chain *chain = proposal->chain;
  if (isAbsorbing(proposal))
    absorbIntoProducer(rewriter, proposal);
  for (const Link *link = chain->links; link < chain->links + arrlen(chain->links); ++link) {
    MlirValue x = mlirOperationGetOperand(link->op, link->operand);
    if (link == &arrlast(chain->links))
      x = addTails(proposal, link, x);
    rewriterReport(rewriter, link->op, isAbsorbing(proposal) ? OUTCOME_ABSORBED : OUTCOME_MERGED,
                   proposal->obstacle);
    if (linkIsScalar(link)) {
      MlirOperation generic = mlirOperationGetParentOperation(link->op);
      rewriterReplaceScalar(rewriter, link->op, x);
      bypassIfIdle(rewriter, generic);
    } else {
      bypass(rewriter, link->op, x);
    }
  }
  draftKeep(&proposal->draft);
}
