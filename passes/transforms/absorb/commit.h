// Carries out a proposal that its trial accepted.

#ifndef PRERUN_ABSORB_COMMIT_H
#define PRERUN_ABSORB_COMMIT_H

#include "passes/transforms/absorb/proposal.h"

/// The proposals of one trial may be committed in any order, as each reads operands afresh.
void commitProposal(Rewriter *rewriter, Proposal *proposal);

#endif // PRERUN_ABSORB_COMMIT_H
