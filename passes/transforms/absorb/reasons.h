// Why rewrites that share the growth budget were refused, from one trial to the next.

#ifndef PRERUN_ABSORB_REASONS_H
#define PRERUN_ABSORB_REASONS_H

#include "capi/core/ir.h"
#include "capi/core/reason.h"

/// An entry of an stb_ds map, from an op that stands for a rewrite.
typedef struct {
  MlirOperation key;
  Reason value;
  /// Whether it lost the budget to rewrites that may yet be refused themselves.
  bool isProvisional;
} RewriteReason;

void reasonAdd(RewriteReason **reasons, MlirOperation op, Reason reason);

/// For trial number `round`, in which `tooLarge`, an stb_ds array, did not fit and the rest of
/// `numTried` passed. If none passed, the provisional refusals are taken back.
void refuseForGrowth(RewriteReason **reasons, const MlirOperation *tooLarge, ptrdiff_t numTried,
                     int round);

#endif // PRERUN_ABSORB_REASONS_H
