#include "passes/transforms/absorb/proposal.h"

#include "passes/ops/roles.h"
#include "passes/plan/dry_run.h"
#include "passes/transforms/absorb/accuracy.h"
#include "passes/transforms/absorb/weights.h"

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
  bool hasProducersShape = !opIsFrontEnd(producer->op);
  for (const Hop *hop = chain->hops; hop < chain->hops + arrlen(chain->hops); ++hop) {
    if (hop->kind != HOP_LEAVE && !hasProducersShape && hasOtherUsers(value, hop->op))
      return false;
    Structure generic;
    if (hop->kind == HOP_COPY || hop->kind == HOP_CAST)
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

/// Finds the old bias, and the axes of the new one.
static bool findBias(Rewriter *rewriter, const Producer *producer, Axes channel,
                     BroadcastSource *bias, Axes *axes) {
  MlirValue value = mlirOperationGetOperand(producer->op, producer->bias);
  if (!mlirTypeIsARankedTensor(mlirValueGetType(value)) || !axesIntoBias(producer, &channel) ||
      !findNarrowestBroadcastSource(rewriter, value, bias))
    return false;
  *axes = channel.count ? channel : bias->inValue;
  if (!axes->count && opIsFrontEnd(producer->op) && typeHasStaticShape(mlirValueGetType(value)))
    *axes = axesOfType(mlirValueGetType(value));
  return !bias->inValue.count || axesAreEqual(axes, &bias->inValue);
}

static MlirType resultElementOf(const Proposal *proposal) {
  return elementTypeOf(resultType(proposal->producer.op, 0));
}

static MlirType filterElementOf(const Proposal *proposal) {
  return !proposal->scales || proposal->widensFilter
             ? resultElementOf(proposal)
             : elementTypeOf(operandType(proposal->producer.op, proposal->filter.operand));
}

/// Narrow sums that started from the shift would round each product to the shift's last digit, and
/// a result narrower than the chain would be rounded with the shift in it.
static bool biasCanTakeShift(const Proposal *proposal) {
  return proposal->producer.bias >= 0 && !isNarrowFloat(proposal->producer.sums) &&
         (!isNarrowFloat(resultElementOf(proposal)) ||
          isNarrowFloat(elementOfChain(proposal->chain)));
}

static bool shiftsBias(const Proposal *proposal) {
  return proposal->shifts && biasCanTakeShift(proposal);
}

/// If f32 sums are rounded to half precision on their way to the chain, absorbing moves that
/// rounding to the chain's end. That is no worse only if the answer is rounded there anyway.
static bool addsRounding(const Proposal *proposal) {
  const Chain *chain = proposal->chain;
  return chain->half.ptr && !isNarrowFloat(resultElementOf(proposal)) &&
         ((proposal->shifts && !shiftsBias(proposal)) ||
          !isRoundedTo(mlirOperationGetResult(arrlast(chain->links).op, 0), chain->finalCast,
                       chain->half));
}

static const BroadcastSource *oldBiasOf(const Proposal *proposal) {
  return mlirValueIsNull(proposal->oldBias.source) ? NULL : &proposal->oldBias;
}

static Reason findOperands(Rewriter *rewriter, Proposal *proposal, bool scaleVaries) {
  const Chain *chain = proposal->chain;
  const Producer *producer = &proposal->producer;
  if ((!proposal->scales && !biasCanTakeShift(proposal)) || addsRounding(proposal))
    return REASON_PRECISION;
  if (chain->isStartShared || !canMoveToEnd(chain, producer))
    return REASON_OTHER_USER;
  Axes channel;
  if (!chainChannelAtStart(chain, &channel) ||
      (proposal->scales &&
       !findFilter(rewriter, producer, scaleVaries ? &channel : &(Axes){0}, &proposal->filter)) ||
      (producer->bias >= 0 &&
       !findBias(rewriter, producer, channel, &proposal->oldBias, &proposal->biasAxes)))
    return REASON_NO_FILTER;
  if (oldBiasOf(proposal) && uniformFloat(rewriter, proposal->oldBias.source) == 0)
    proposal->oldBias = (BroadcastSource){0};
  return REASON_NONE;
}

bool readProposal(Rewriter *rewriter, Chain *chain, Proposal *proposal, Reason *reason) {
  *proposal = (Proposal){.chain = chain};
  bool scaleVaries = false;
  for (const Link *link = chain->links; link < chain->links + arrlen(chain->links); ++link) {
    proposal->scales |= linkScales(link);
    proposal->shifts |= linkShifts(link);
    scaleVaries |= !linkShifts(link) && link->broadcast.inValue.count;
  }
  if (mlirValueIsNull(chain->start) ||
      !readProducer(rewriter, definingOp(chain->start), &proposal->producer) ||
      (proposal->producer.bias < 0 && !proposal->scales))
    return false;
  *reason = findOperands(rewriter, proposal, scaleVaries);
  // A lone op after a product of two activations, such as attention's scale, is not worth a report.
  return *reason != REASON_NO_FILTER || arrlen(chain->links) > 1;
}

static void noteTerms(Trial *trial, const Chain *chain) {
  for (const Link *link = chain->links; link < chain->links + arrlen(chain->links); ++link) {
    trialNote(trial, link->broadcast.source, CHANGE_WATCHED);
    if (!linkIsScalar(link))
      trialNote(trial, link->term, CHANGE_LOSES_USE);
    else if (link->kind != LINK_NEGATE && valueHasOneUse(link->term))
      trialNote(trial, inputBehind(link->term), CHANGE_LOSES_USE);
  }
}

static void draftWeights(Trial *trial, Proposal *proposal) {
  const Filter *filter = &proposal->filter;
  MlirValue old = mlirOperationGetOperand(proposal->producer.op, filter->operand);
  Layout layout = compactLayout(&filter->channel, workingTypeOf(elementOfChain(proposal->chain)));
  proposal->scale = draftScale(&proposal->draft, proposal->chain, NULL, &layout);
  proposal->scaledWeights =
      draftScaledWeights(&proposal->draft, filter, old, proposal->scale, filterElementOf(proposal));
  trialNote(trial, proposal->scale, CHANGE_WATCHED);
  trialNoteReplacement(trial, old, proposal->scaledWeights);
  trialNote(trial, filter->weights.source, CHANGE_WATCHED);
}

static void draftBias(Trial *trial, Proposal *proposal) {
  const Producer *producer = &proposal->producer;
  Layout layout = compactLayout(&proposal->biasAxes, resultElementOf(proposal));
  layout.rank = opIsFrontEnd(producer->op) ? 1 : layout.rank;
  proposal->bias = (shiftsBias(proposal) ? draftShift : draftScale)(
      &proposal->draft, proposal->chain, oldBiasOf(proposal), &layout);
  trialNote(trial, proposal->oldBias.source, CHANGE_WATCHED);
  trialNote(trial, proposal->bias, CHANGE_GAINS_USE);
  trialNote(trial, mlirOperationGetOperand(producer->op, producer->bias), CHANGE_LOSES_USE);
}

static void draftAddend(Trial *trial, Proposal *proposal) {
  const Chain *chain = proposal->chain;
  Layout layout = compactLayout(&chain->channel, elementOfChain(chain));
  // TOSA broadcasts only between tensors of one rank.
  if (opIsFrontEnd(chain->end))
    layout = (Layout){(int)mlirShapedTypeGetRank(resultType(chain->end, 0)), chain->channel,
                      layout.element};
  proposal->addend = draftShift(&proposal->draft, chain, NULL, &layout);
  trialNote(trial, proposal->addend, CHANGE_GAINS_USE);
}

void draftProposal(Trial *trial, Proposal *proposal) {
  Chain *chain = proposal->chain;
  proposal->draft = (Draft){chain->end, mlirOperationGetLocation(chain->end), NULL};
  draftTerms(&proposal->draft, trial->rewriter, chain);
  noteTerms(trial, chain);
  if (proposal->scales)
    draftWeights(trial, proposal);
  if (oldBiasOf(proposal) || shiftsBias(proposal))
    draftBias(trial, proposal);
  if (proposal->shifts && !shiftsBias(proposal))
    draftAddend(trial, proposal);
}

Reason judgeProposal(Trial *trial, const Proposal *proposal) {
  const MlirValue stored[] = {proposal->scaledWeights, proposal->bias, proposal->addend};
  for (size_t i = 0; i < COUNT_OF(stored); ++i) {
    if (mlirValueIsNull(stored[i]))
      continue;
    // What hoisting would compute cannot be checked.
    Reason reason = trialEvalReason(trial, stored[i]);
    reason = reason ? reason : trialPlanReason(trial, stored[i]);
    if (reason)
      return reason;
  }
  ChainTargets targets = {filterElementOf(proposal), resultElementOf(proposal),
                          elementOfChain(proposal->chain), shiftsBias(proposal)};
  Reason reason = checkChainAccuracy(trial, proposal->chain, oldBiasOf(proposal), &targets);
  if (!reason && proposal->scales)
    reason =
        checkScaledWeights(trial, &proposal->filter, proposal->scale, targets.filter, targets.bias);
  return unlessDeclined(trial->rewriter->session, evaluatorEngine(trial->evaluator), reason);
}
