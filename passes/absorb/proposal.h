// What is to become of one chain: drafted, judged by a trial, and then carried out or withdrawn.

#ifndef PRERUN_ABSORB_PROPOSAL_H
#define PRERUN_ABSORB_PROPOSAL_H

#include "passes/absorb/formula.h"
#include "passes/rewrite/trial.h"

/// Values that the chain has no need of are null.
typedef struct {
  Chain *chain;
  /// `checks` holds what only the trial needs.
  Draft draft, checks;
  MlirValue scale, smallestFactor, shift;
  /// Its op is null if the chain is only to be merged into a multiplication and an addition.
  Producer producer;
  /// For a merged chain: why it is not absorbed, if there is a producer.
  Reason obstacle;
  Filter filter;
  MlirValue scaledWeights;
  /// Where the scale and the shift lie: in the producer's bias if that takes the shift, or else as
  /// the last link sees them.
  Axes scaleAxes, shiftAxes;
} Proposal;

/// These draft ops and note changes in the trial, or give false if there is nothing to gain. The
/// first may then set the obstacle.
bool proposeAbsorbing(Trial *trial, Proposal *proposal);
bool proposeMerging(Trial *trial, Proposal *proposal);

/// Why the trial refuses the proposal, if it does.
Reason judgeProposal(Trial *trial, const Proposal *proposal);

static inline bool isAbsorbing(const Proposal *proposal) {
  return !mlirOperationIsNull(proposal->producer.op);
}

#endif // PRERUN_ABSORB_PROPOSAL_H
