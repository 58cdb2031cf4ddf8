// Merges low-rank adapters into the weights of their layers. This changes rounding.

#ifndef PRERUN_ABSORB_MERGE_H
#define PRERUN_ABSORB_MERGE_H

#include "passes/plan/session.h"

/// Does nothing with `exact=true`.
MUST_USE Status mergeAdapters(Session *session);

/// The same after absorbing, which may have taken a scale for each channel out of the way. It does
/// not report again the adapters that stay.
MUST_USE Status mergeUncoveredAdapters(Session *session, bool *hasMerged);

#endif // PRERUN_ABSORB_MERGE_H
