// Each chain is offered to its producer. If a trial refuses that, the next one tries merging it,
// and if that is refused too, its links are barred.

#include "passes/absorb/absorb.h"

#include "passes/absorb/commit.h"

typedef struct {
  Rewriter rewriter;
  Trial trial;
  /// The results of links that must stay as they are.
  ValueSet *barred;
  /// By first link: why a trial refused to absorb its chain.
  struct {
    MlirOperation key;
    Reason value;
  } *refusals;
  /// Whether absorbing has left a chain on other axes next to a producer.
  bool hasUncovered;
} Absorb;

static Proposal *proposeAll(Absorb *absorb, Chain *chains) {
  Proposal *proposals = NULL;
  for (ptrdiff_t i = 0; i < arrlen(chains); ++i) {
    Proposal proposal = {.chain = &chains[i],
                         .obstacle = hmget(absorb->refusals, chains[i].links->op)};
    if ((!proposal.obstacle && proposeAbsorbing(&absorb->trial, &proposal)) ||
        proposeMerging(&absorb->trial, &proposal))
      arrput(proposals, proposal);
  }
  return proposals;
}

static void barLink(Absorb *absorb, const Link *link, Reason reason) {
  rewriterReport(&absorb->rewriter, link->op, OUTCOME_KEPT, reason);
  hmputs(absorb->barred, (ValueSet){mlirOperationGetResult(link->op, 0)});
}

/// A term without a value stops only its own link, and the links before it may still be absorbed.
static bool barLinksWithoutValues(Absorb *absorb, const Chain *chain) {
  bool barredAny = false;
  for (const Link *link = chain->links; link < chain->links + arrlen(chain->links); ++link) {
    Reason reason =
        link->kind == LINK_NEGATE ? REASON_NONE : trialFailure(&absorb->trial, link->spread.source);
    if (reason && !trialWouldHoist(&absorb->trial, link->spread.source)) {
      barLink(absorb, link, reason);
      barredAny = true;
    }
  }
  return barredAny;
}

static bool review(Absorb *absorb, const Proposal *proposal) {
  const Chain *chain = proposal->chain;
  Reason reason = judgeProposal(&absorb->trial, proposal);
  if (!reason || barLinksWithoutValues(absorb, chain))
    return !reason;
  if (isAbsorbing(proposal))
    hmput(absorb->refusals, chain->links->op, reason);
  for (ptrdiff_t i = 0; !isAbsorbing(proposal) && i < arrlen(chain->links); ++i)
    barLink(absorb, &chain->links[i], reason);
  return false;
}

/// A chain that is one multiplication and one addition already has no proposal to report it.
static void reportRefusals(Absorb *absorb, const Chain *chains, const Proposal *proposals) {
  const Proposal *next = proposals;
  for (const Chain *chain = chains; chain < chains + arrlen(chains); ++chain) {
    bool isProposed = next < proposals + arrlen(proposals) && next->chain == chain;
    Reason reason = isProposed ? REASON_NONE : hmget(absorb->refusals, chain->links->op);
    next += isProposed;
    for (ptrdiff_t i = 0; reason && i < arrlen(chain->links); ++i)
      rewriterReport(&absorb->rewriter, chain->links[i].op, OUTCOME_KEPT, reason);
  }
}

/// Proposes, tries and, if all pass, commits.
static bool runRound(Absorb *absorb, bool *isAccepted) {
  Chain *chains = findChains(&absorb->rewriter, &absorb->barred);
  Proposal *proposals = proposeAll(absorb, chains);
  bool isWellFormed = *isAccepted = trialRun(&absorb->trial);
  for (ptrdiff_t i = 0; isWellFormed && i < arrlen(proposals); ++i)
    *isAccepted &= review(absorb, &proposals[i]);
  trialReset(&absorb->trial);
  if (*isAccepted)
    reportRefusals(absorb, chains, proposals);
  for (ptrdiff_t i = 0; i < arrlen(proposals); ++i) {
    draftWithdraw(&proposals[i].checks);
    if (*isAccepted) {
      commitProposal(&absorb->rewriter, &proposals[i]);
      absorb->hasUncovered |= isAbsorbing(&proposals[i]) && proposals[i].chain->isCutShort;
    } else {
      draftWithdraw(&proposals[i].draft);
    }
  }
  for (ptrdiff_t i = 0; i < arrlen(chains); ++i)
    chainDestroy(&chains[i]);
  arrfree(chains);
  arrfree(proposals);
  return isWellFormed;
}

bool absorbScales(Session *session) {
  enum { MOST_CHAINS_PER_PRODUCER = 8 };
  bool isWellFormed = true, mayFindMore = !session->options.exact;
  for (int sweep = 0; isWellFormed && mayFindMore && sweep < MOST_CHAINS_PER_PRODUCER; ++sweep) {
    Absorb absorb = {.rewriter = rewriterCreate(session), .trial = {.rewriter = &absorb.rewriter}};
    bool isAccepted = false;
    for (int round = 0; isWellFormed && !isAccepted && round < MOST_TRIALS; ++round)
      isWellFormed = runRound(&absorb, &isAccepted);
    mayFindMore = absorb.hasUncovered;
    hmfree(absorb.barred);
    hmfree(absorb.refusals);
    trialDestroy(&absorb.trial);
    rewriterFinish(&absorb.rewriter);
  }
  return isWellFormed;
}
