#include "passes/absorb/proposal.h"

#include "passes/absorb/range.h"
#include "passes/analysis/roles.h"

typedef struct {
  int numScaling, numShifting;
  bool divides, scaleVaries;
} Tally;

static Tally tallyLinks(const Chain *chain) {
  Tally tally = {0};
  for (const Link *link = chain->links; link < chain->links + arrlen(chain->links); ++link) {
    tally.numScaling += linkScales(link);
    tally.numShifting += linkShifts(link);
    tally.divides |= link->kind == LINK_DIVIDE;
    tally.scaleVaries |= !linkShifts(link) && link->spread.inValue.count;
  }
  return tally;
}

static MlirType elementOfChain(const Chain *chain) {
  return elementTypeOf(resultType(chain->links->op, 0));
}

static void startDrafts(Trial *trial, Proposal *proposal) {
  Chain *chain = proposal->chain;
  proposal->draft = proposal->checks =
      (Draft){chain->end, mlirOperationGetLocation(chain->end), NULL};
  draftTerms(&proposal->draft, trial->rewriter, chain);
  for (const Link *link = chain->links; link < chain->links + arrlen(chain->links); ++link) {
    Structure generic;
    if (!linkIsScalar(link)) {
      trialNote(trial, link->term, CHANGE_LOSES_USE);
    } else if (link->kind != LINK_NEGATE &&
               readStructure(mlirOperationGetParentOperation(link->op), &generic) &&
               inputOfArgument(&generic, link->term) >= 0 && valueHasOneUse(link->term)) {
      trialNote(trial, mlirOperationGetOperand(generic.op, inputOfArgument(&generic, link->term)),
                CHANGE_LOSES_USE);
    }
  }
}

static void proposeScale(Trial *trial, Proposal *proposal, const Layout *layout, ChangeKind kind) {
  proposal->scale = draftScale(&proposal->draft, proposal->chain, layout);
  proposal->smallestFactor = draftSmallestFactor(&proposal->checks, proposal->chain, layout);
  trialNote(trial, proposal->scale, kind);
  trialNote(trial, proposal->smallestFactor, CHANGE_WATCHED);
}

static void proposeShift(Trial *trial, Proposal *proposal, const Spread *bias,
                         const Layout *layout) {
  proposal->shift = draftShift(&proposal->draft, proposal->chain, bias, layout);
  trialNote(trial, proposal->shift, CHANGE_GAINS_USE);
}

/// TOSA broadcasts only between tensors of one rank.
static Layout layoutAtEnd(const Chain *chain, const Axes *axes) {
  if (!isTosaOp(chain->end))
    return compactLayout(axes, elementOfChain(chain));
  return (Layout){(int)mlirShapedTypeGetRank(resultType(chain->end, 0)), *axes,
                  elementOfChain(chain)};
}

static void proposeShiftAtEnd(Trial *trial, Proposal *proposal) {
  proposal->shiftAxes = proposal->chain->channel;
  Layout layout = layoutAtEnd(proposal->chain, &proposal->shiftAxes);
  proposeShift(trial, proposal, NULL, &layout);
}

bool proposeMerging(Trial *trial, Proposal *proposal) {
  const Chain *chain = proposal->chain;
  Tally tally = tallyLinks(chain);
  ptrdiff_t numOps = (tally.numScaling > 0) + (tally.numShifting > 0);
  if (arrlen(chain->links) < 2 || (arrlen(chain->links) == numOps && !tally.divides))
    return false;
  startDrafts(trial, proposal);
  if (tally.numScaling) {
    proposal->scaleAxes = tally.scaleVaries ? chain->channel : (Axes){0};
    Layout layout = layoutAtEnd(chain, &proposal->scaleAxes);
    proposeScale(trial, proposal, &layout, CHANGE_GAINS_USE);
  }
  if (tally.numShifting)
    proposeShiftAtEnd(trial, proposal);
  return true;
}

static bool hasOtherUsers(MlirValue value, MlirOperation next) {
  FOR_EACH_USE (use, value) {
    if (!mlirOperationEqual(mlirOpOperandGetOwner(use), next))
      return true;
  }
  return false;
}

/// The producer has to move down to where the terms are known. Ops that take its shape meanwhile
/// can take it from its destination, but only until a copy changes it.
static bool canMoveToEnd(const Chain *chain, const Producer *producer) {
  MlirValue value = chain->start;
  bool hasProducersShape = !isTosaOp(producer->op);
  for (const Hop *hop = chain->hops; hop < chain->hops + arrlen(chain->hops); ++hop) {
    if (hop->kind != HOP_LEAVE && !hasProducersShape && hasOtherUsers(value, hop->op))
      return false;
    Structure generic;
    if (hop->kind == HOP_COPY)
      hasProducersShape = false;
    for (int i = 0;
         hop->kind == HOP_LEAVE && readStructure(hop->op, &generic) && i < generic.numInputs; ++i)
      if (mlirValueEqual(mlirOperationGetOperand(hop->op, i), value))
        hasProducersShape &= matchesResultLayout(&generic, i);
    if (hop->kind != HOP_ENTER)
      value = mlirOperationGetResult(hop->op, 0);
  }
  return true;
}

static bool isZero(Rewriter *rewriter, MlirValue value) {
  MlirAttribute number = uniformAttribute(rewriter, value);
  if (!mlirAttributeIsNull(number) && mlirAttributeIsADenseElements(number))
    number = mlirDenseElementsAttrGetSplatValue(number);
  return !mlirAttributeIsNull(number) && mlirAttributeIsAFloat(number) &&
         mlirFloatAttrGetValueDouble(number) == 0;
}

/// Finds the old bias, and the axes of the new one.
static bool findBias(Rewriter *rewriter, const Producer *producer, Axes channel, Spread *bias,
                     Axes *axes) {
  MlirValue value = mlirOperationGetOperand(producer->op, producer->bias);
  if (!mlirTypeIsARankedTensor(mlirValueGetType(value)) || !axesIntoBias(producer, &channel) ||
      !findNarrowestSpread(rewriter, value, bias))
    return false;
  *axes = channel.count ? channel : bias->inValue;
  if (!axes->count && isTosaOp(producer->op) && typeHasStaticShape(mlirValueGetType(value)))
    *axes = axesOfType(mlirValueGetType(value));
  return !bias->inValue.count || axesAreEqual(axes, &bias->inValue);
}

static void proposeWeights(Trial *trial, Proposal *proposal) {
  const Filter *filter = &proposal->filter;
  MlirValue old = mlirOperationGetOperand(proposal->producer.op, filter->operand);
  Layout layout = compactLayout(&filter->channel, workingTypeOf(elementOfChain(proposal->chain)));
  proposeScale(trial, proposal, &layout, CHANGE_WATCHED);
  proposal->scaledWeights = draftScaledWeights(&proposal->draft, filter, old, proposal->scale);
  trialNote(trial, proposal->scaledWeights, CHANGE_GAINS_USE);
  trialNote(trial, filter->weights.source, CHANGE_WATCHED);
  trialNote(trial, old, CHANGE_LOSES_USE);
}

bool proposeAbsorbing(Trial *trial, Proposal *proposal) {
  Rewriter *rewriter = trial->rewriter;
  const Chain *chain = proposal->chain;
  Tally tally = tallyLinks(chain);
  Producer producer;
  if (mlirValueIsNull(chain->start) ||
      !readProducer(rewriter, definingOp(chain->start), &producer) ||
      (producer.bias < 0 && !tally.numScaling))
    return false;
  proposal->obstacle = REASON_OTHER_USER;
  if (chain->isStartShared || !canMoveToEnd(chain, &producer))
    return false;
  proposal->obstacle = REASON_NO_FILTER;
  Axes channel, biasAxes;
  Spread bias;
  if (!chainChannelAtStart(chain, &channel) ||
      (tally.numScaling &&
       !findFilter(rewriter, &producer, tally.scaleVaries ? &channel : &(Axes){0},
                   &proposal->filter)) ||
      (producer.bias >= 0 && !findBias(rewriter, &producer, channel, &bias, &biasAxes)))
    return false;

  proposal->obstacle = REASON_NONE;
  proposal->producer = producer;
  startDrafts(trial, proposal);
  if (tally.numScaling)
    proposeWeights(trial, proposal);
  bool hasBias = producer.bias >= 0 && !isZero(rewriter, bias.source);
  if (producer.bias < 0 && tally.numShifting) {
    proposeShiftAtEnd(trial, proposal);
  } else if (hasBias || tally.numShifting) {
    proposal->shiftAxes = biasAxes;
    Layout layout = compactLayout(&biasAxes, elementOfChain(chain));
    layout.rank = isTosaOp(producer.op) ? 1 : layout.rank;
    proposeShift(trial, proposal, hasBias ? &bias : NULL, &layout);
    trialNote(trial, mlirOperationGetOperand(producer.op, producer.bias), CHANGE_LOSES_USE);
  }
  return true;
}

/// Hoist may compute a merged chain's numbers, unchecked. A producer changes only on known values.
static Reason judgeValue(Trial *trial, const Proposal *proposal, MlirValue value, bool *isKnown) {
  *isKnown = !mlirValueIsNull(value) && !trialFailure(trial, value);
  if (mlirValueIsNull(value))
    return REASON_NONE;
  return *isKnown || !isAbsorbing(proposal) ? trialVerdict(trial, value)
                                            : trialFailure(trial, value);
}

Reason judgeProposal(Trial *trial, const Proposal *proposal) {
  bool knowsScale, knowsShift = false;
  MlirValue scaled = isAbsorbing(proposal) ? proposal->scaledWeights : proposal->scale;
  Reason reason = judgeValue(trial, proposal, scaled, &knowsScale);
  reason = reason ? reason : judgeValue(trial, proposal, proposal->shift, &knowsShift);
  bool followsProduct = !isAbsorbing(proposal) && !mlirValueIsNull(proposal->scale);
  if (!reason && knowsShift)
    reason = checkShift(trial, proposal->shift, followsProduct);
  // f16 overflows at ordinary sizes, so its numbers are never taken unchecked.
  else if (!reason && followsProduct && !mlirValueIsNull(proposal->shift) &&
           mlirTypeIsAF16(elementOfChain(proposal->chain)))
    reason = REASON_NO_VALUE;
  if (!reason && knowsScale)
    reason = checkScale(trial, proposal->scale, proposal->smallestFactor);
  if (!reason && knowsScale && isAbsorbing(proposal))
    reason = checkScaledWeights(trial, &proposal->filter, proposal->scale);
  return reason;
}
