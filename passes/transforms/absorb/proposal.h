// What is to become of one chain: drafted, judged by a trial, and then carried out or withdrawn.

#ifndef PRERUN_ABSORB_PROPOSAL_H
#define PRERUN_ABSORB_PROPOSAL_H

#include "passes/plan/trial.h"
#include "passes/transforms/absorb/formula.h"

/// Values that the chain has no need of are null.
typedef struct {
  Chain *chain;
  Producer producer;
  bool scales, shifts;
  /// What the sums start from now. Its source is null if that is zero.
  BroadcastSource oldBias;
  Filter filter;
  /// Whether a filter in half precision is to be stored in f32, the type of its sums. The caller
  /// sets it before the draft.
  bool widensFilter;
  /// Where the new bias lies in the producer's operand.
  Axes biasAxes;

  Draft draft;
  MlirValue scale, scaledWeights, bias;
  /// A shift that is added after the sums, along the chain's channel.
  MlirValue addend;
} Proposal;

/// Fills in all but the draft. False if the chain follows no producer, or has nothing to give it.
/// Otherwise `*reason` tells why the producer cannot take it, if so.
bool readProposal(Rewriter *rewriter, Chain *chain, Proposal *proposal, Reason *reason);

/// Drafts the new operands, and notes the changes in the trial.
void draftProposal(Trial *trial, Proposal *proposal);

/// Why the trial refuses the proposal, if it does.
Reason judgeProposal(Trial *trial, const Proposal *proposal);

#endif // PRERUN_ABSORB_PROPOSAL_H
