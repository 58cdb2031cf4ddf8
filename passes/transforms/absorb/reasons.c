#include "passes/transforms/absorb/reasons.h"

#include "passes/plan/trial.h"

void reasonAdd(RewriteReason **reasons, MlirOperation op, Reason reason) {
  hmputs(*reasons, ((RewriteReason){op, reason, false}));
}

void refuseForGrowth(RewriteReason **reasons, const MlirOperation *tooLarge, ptrdiff_t numTried,
                     int round) {
  bool hasAnyPassed = arrlen(tooLarge) < numTried;
  for (RewriteReason *own = *reasons; tooLarge && !hasAnyPassed && own < *reasons + hmlen(*reasons);
       ++own)
    if (own->isProvisional)
      *own = (RewriteReason){.key = own->key};
  // Late refusals are final, so that the trials come to an end.
  for (ptrdiff_t i = 0; i < arrlen(tooLarge); ++i)
    hmputs(*reasons,
           ((RewriteReason){tooLarge[i], REASON_GROWTH, hasAnyPassed && round < MOST_TRIALS / 2}));
}
