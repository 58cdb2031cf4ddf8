// A chain is a run of arithmetic with constants, such as a batch norm, and amounts to
// y * scale + shift. If y = x * w + b comes from a convolution or matmul, the producer, then
// x * (w * scale) + (b * scale + shift) gives the same but for rounding, and the chain can go.
//
// The new operands are drafted, and a trial evaluates them. A chain whose numbers would lose too
// much, or whose operands would not be stored, is refused, and the others are tried again.

#include "passes/transforms/absorb/absorb.h"

#include "passes/plan/growth.h"
#include "passes/plan/report_links.h"
#include "passes/transforms/absorb/commit.h"
#include "passes/transforms/absorb/merge.h"
#include "passes/transforms/absorb/reasons.h"
#include "passes/transforms/absorb/sensitivity.h"

typedef struct {
  Rewriter rewriter;
  Trial trial;
  /// The results of links that must stay as they are.
  ValueSet *excluded;
  /// The results of the first links of the chains whose filter would be rounded in half precision.
  ValueSet *widened;
  /// By first link: why its chain stays.
  RewriteReason *reasons;
  /// Found when the first chain needs them.
  ValueSet *sensitive;
  bool knowsSensitive;
  /// Whether absorbing has left a chain on other axes next to a producer, or has changed what a
  /// chain that did not fit would cost.
  bool mayFindMore;
} Absorb;

static bool feedsSensitiveOp(Absorb *absorb, const Chain *chain) {
  if (!absorb->knowsSensitive)
    absorb->sensitive = findSensitiveValues(&absorb->rewriter);
  absorb->knowsSensitive = true;
  return setContains(&absorb->sensitive, mlirOperationGetResult(arrlast(chain->links).op, 0));
}

static Proposal *proposeAll(Absorb *absorb, Chain *chains) {
  Proposal *proposals = NULL;
  for (Chain *chain = chains; chain < chains + arrlen(chains); ++chain) {
    Proposal proposal;
    Reason reason = hmget(absorb->reasons, chain->links->op);
    if (reason || !readProposal(&absorb->rewriter, chain, &proposal, &reason))
      continue;
    if (!reason && feedsSensitiveOp(absorb, chain))
      reason = REASON_SENSITIVE;
    if (reason) {
      reasonAdd(&absorb->reasons, chain->links->op, reason);
      continue;
    }
    proposal.widensFilter =
        setContains(&absorb->widened, mlirOperationGetResult(chain->links->op, 0));
    draftProposal(&absorb->trial, &proposal);
    arrput(proposals, proposal);
  }
  return proposals;
}

/// A term without a value stops only its own link, and the links before it may still be absorbed.
static bool excludeLinksWithoutValues(Absorb *absorb, const Chain *chain) {
  bool excludedAny = false;
  for (const Link *link = chain->links; link < chain->links + arrlen(chain->links); ++link) {
    Reason reason = link->kind == LINK_NEGATE
                        ? REASON_NONE
                        : trialEvalReason(&absorb->trial, link->broadcast.source);
    if (!reason)
      continue;
    rewriterReport(&absorb->rewriter, link->op, OUTCOME_STAYED, reason);
    hmputs(absorb->excluded, (ValueSet){mlirOperationGetResult(link->op, 0)});
    excludedAny = true;
  }
  return excludedAny;
}

static void refuse(Absorb *absorb, const Proposal *proposal, Reason reason) {
  if (reason == REASON_PRECISION && proposal->scales && !proposal->widensFilter &&
      canWidenFilter(&proposal->producer, &proposal->filter))
    hmputs(absorb->widened, (ValueSet){mlirOperationGetResult(proposal->chain->links->op, 0)});
  else if (!excludeLinksWithoutValues(absorb, proposal->chain))
    reasonAdd(&absorb->reasons, proposal->chain->links->op, reason);
}

/// A proposal that does not fit waits for the next round if others fail in any case, since those
/// may have taken the budget.
static bool review(Absorb *absorb, const Proposal *proposals, int round) {
  MlirOperation *tooLarge = NULL;
  bool hasOtherReason = false;
  for (const Proposal *proposal = proposals; proposal < proposals + arrlen(proposals); ++proposal) {
    Reason reason = judgeProposal(&absorb->trial, proposal);
    if (reason == REASON_GROWTH) {
      arrput(tooLarge, proposal->chain->links->op);
    } else if (reason) {
      refuse(absorb, proposal, reason);
      hasOtherReason = true;
    }
  }
  if (!hasOtherReason)
    refuseForGrowth(&absorb->reasons, tooLarge, arrlen(proposals), round);
  bool isAccepted = !hasOtherReason && !tooLarge;
  arrfree(tooLarge);
  return isAccepted;
}

static void reportStayingChains(Absorb *absorb, const Chain *chains) {
  Rewriter *rewriter = &absorb->rewriter;
  for (const Chain *chain = chains; chain < chains + arrlen(chains); ++chain) {
    Reason reason = hmget(absorb->reasons, chain->links->op);
    for (ptrdiff_t i = 0; reason && i < arrlen(chain->links); ++i) {
      rewriterReport(rewriter, chain->links[i].op, OUTCOME_STAYED, reason);
      if (reason != REASON_NO_FILTER && chain->start.ptr)
        reportAddLayer(rewriter->session->report, &rewriter->analyses, chain->links[i].op,
                       definingOp(chain->start));
    }
  }
}

/// Proposes, tries and, if all pass, commits.
static Status runRound(Absorb *absorb, int round, bool isLastSweep, bool *isAccepted) {
  Chain *chains = findChains(&absorb->rewriter, &absorb->excluded);
  Proposal *proposals = proposeAll(absorb, chains);
  Status status = trialRun(&absorb->trial);
  *isAccepted = isOk(status) && review(absorb, proposals, round);
  trialReset(&absorb->trial);
  for (ptrdiff_t i = 0; *isAccepted && !isLastSweep && i < arrlen(proposals); ++i)
    absorb->mayFindMore |= proposals[i].chain->isCutShort;
  for (ptrdiff_t i = 0; *isAccepted && !isLastSweep && proposals && i < hmlen(absorb->reasons); ++i)
    absorb->mayFindMore |= absorb->reasons[i].value == REASON_GROWTH;
  // Another sweep would meet the same chains.
  if (*isAccepted && !absorb->mayFindMore)
    reportStayingChains(absorb, chains);
  for (ptrdiff_t i = 0; i < arrlen(proposals); ++i)
    if (*isAccepted)
      commitProposal(&absorb->rewriter, &proposals[i]);
    else
      draftWithdraw(&proposals[i].draft);
  for (ptrdiff_t i = 0; i < arrlen(chains); ++i)
    chainDestroy(&chains[i]);
  arrfree(chains);
  arrfree(proposals);
  return status;
}

Status absorbScales(Session *session) {
  enum { MOST_CHAINS_PER_PRODUCER = 8 };
  Status status = STATUS_OK;
  bool mayFindMore = !session->options.exact;
  for (int sweep = 1; isOk(status) && mayFindMore; ++sweep) {
    GrowthBudget before = session->growth;
    Absorb absorb = {.rewriter = rewriterCreate(session), .trial = {.rewriter = &absorb.rewriter}};
    bool isAccepted = false;
    for (int round = 0; isOk(status) && !isAccepted && round < MOST_TRIALS; ++round)
      status = runRound(&absorb, round, sweep >= MOST_CHAINS_PER_PRODUCER, &isAccepted);
    mayFindMore = absorb.mayFindMore;
    hmfree(absorb.excluded);
    hmfree(absorb.widened);
    hmfree(absorb.reasons);
    hmfree(absorb.sensitive);
    trialDestroy(&absorb.trial);
    if (mayFindMore)
      growthForgetRefusals(session, &before);
    rewriterFinish(&absorb.rewriter);
    if (isOk(status) && !mayFindMore)
      status = mergeRemainingAdapters(session, &mayFindMore);
  }
  return status;
}
