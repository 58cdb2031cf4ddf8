#include "passes/transforms/absorb/refusals.h"

#include "passes/plan/trial.h"

void refusalAdd(Refusal **refusals, MlirOperation op, Reason reason) {
  hmputs(*refusals, ((Refusal){op, reason, false}));
}

void refuseForGrowth(Refusal **refusals, const MlirOperation *tooLarge, ptrdiff_t numTried,
                     int round) {
  bool hasAnyPassed = arrlen(tooLarge) < numTried;
  for (Refusal *own = *refusals; tooLarge && !hasAnyPassed && own < *refusals + hmlen(*refusals);
       ++own)
    if (own->isProvisional)
      *own = (Refusal){.key = own->key};
  // Late refusals are final, so that the trials come to an end.
  for (ptrdiff_t i = 0; i < arrlen(tooLarge); ++i)
    hmputs(*refusals,
           ((Refusal){tooLarge[i], REASON_GROWTH, hasAnyPassed && round < MOST_TRIALS / 2}));
}
