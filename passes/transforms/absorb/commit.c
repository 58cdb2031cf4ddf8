#include "passes/transforms/absorb/commit.h"

#include "passes/ops/roles.h"
#include "passes/plan/report_links.h"
#include "passes/transforms/absorb/bypass.h"

/// A tensor with the type and shape of a broadcast, without the work of broadcasting.
static MlirValue draftBlankLike(Draft *draft, MlirValue broadcast) {
  MlirOperation op = definingOp(broadcast);
  if (typeHasStaticShape(mlirValueGetType(broadcast)) ||
      (copyKindOf(op) == COPY_FILL && !mlirOperationGetNumRegions(op)))
    return draftEmptyLike(draft, broadcast);
  if (!mlirValueIsNull(destinationOf(op)))
    return destinationOf(op);
  MlirValue source = draftBlankLike(draft, copiedValue(op));
  MlirOperation copy = insertBefore(draft->anchor, mlirOperationClone(op));
  mlirOperationSetOperand(copy, 0, source);
  return mlirOperationGetResult(copy, 0);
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
    producerSetFilter(rewriter, producer, filter,
                      mlirValueEqual(old, filter->weights.source)
                          ? proposal->scaledWeights
                          : draftBroadcast(&proposal->draft, proposal->scaledWeights,
                                           &filter->weights.inValue, old));
  }
  if (!mlirValueIsNull(proposal->bias)) {
    MlirValue old = mlirOperationGetOperand(producer->op, producer->bias);
    rewriterSetOperand(rewriter, producer->op, producer->bias,
                       opIsFrontEnd(producer->op) ? proposal->bias
                                                  : draftBroadcast(&proposal->draft, proposal->bias,
                                                                   &proposal->biasAxes, old));
  }
}

/// The new operands stand just before the chain's end, so all that leads there moves after them.
static void absorbIntoProducer(Rewriter *rewriter, Proposal *proposal) {
  const Chain *chain = proposal->chain;
  MlirOperation op = proposal->producer.op;
  Draft early = {op, mlirOperationGetLocation(op), NULL};
  MlirValue shape = opIsFrontEnd(op) ? chain->start : draftBlankLike(&early, destinationOf(op));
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

static MlirValue addInBody(MlirOperation link, MlirValue x, MlirValue addend, const Axes *axes) {
  MlirOperation generic = mlirOperationGetParentOperation(link);
  int numLoops = (int)mlirArrayAttrGetNumElements(opAttribute(generic, "iterator_types"));
  MappedValue input = {addend, mapOfAxes(mlirOperationGetContext(link), numLoops, axes)};
  MlirValue operands[] = {x, genericAddInput(generic, input, mlirOperationGetLocation(link))};
  return emitBefore(link, "arith.addf", 2, operands, mlirValueGetType(x), NULL);
}

static MlirValue addInGeneric(Draft *draft, MlirValue x, MlirValue addend, const Axes *axes) {
  MlirType type = mlirValueGetType(x);
  MlirContext context = mlirTypeGetContext(type);
  int rank = (int)mlirShapedTypeGetRank(type);
  MappedValue inputs[] = {{x, mlirAffineMapMultiDimIdentityGet(context, rank)},
                          {addend, mapOfAxes(context, rank, axes)}};
  MlirBlock body = draftGeneric(draft, inputs, 2, draftEmptyLike(draft, x));
  return appendYield(body, appendScalarOp(body, "arith.addf", mlirBlockGetArgument(body, 0),
                                          mlirBlockGetArgument(body, 1), elementTypeOf(type)));
}

/// Adds the shift that the producer has not taken, in the style of the last link.
static MlirValue addAddend(Proposal *proposal, const Link *last, MlirValue x) {
  const Axes *axes = &proposal->chain->channel;
  if (linkIsScalar(last))
    return addInBody(last->op, x, proposal->addend, axes);
  if (!opIsFrontEnd(last->op))
    return addInGeneric(&proposal->draft, x, proposal->addend, axes);
  return draftOp(&proposal->draft, "tosa.add", 2, (MlirValue[]){x, proposal->addend},
                 mlirValueGetType(x));
}

void commitProposal(Rewriter *rewriter, Proposal *proposal) {
  const Chain *chain = proposal->chain;
  absorbIntoProducer(rewriter, proposal);
  for (const Link *link = chain->links; link < chain->links + arrlen(chain->links); ++link) {
    MlirValue x = mlirOperationGetOperand(link->op, link->operand);
    if (link == &arrlast(chain->links) && !mlirValueIsNull(proposal->addend))
      x = addAddend(proposal, link, x);
    reportAddAbsorbed(rewriter->session->report, link->op, proposal->producer.op, INEXACT_ABSORBED);
    bypassOp(rewriter, link->op, x);
  }
  if (chain->half.ptr)
    bypassRoundTrip(rewriter, chain->finalCast);
  draftKeep(&proposal->draft);
}
