// Merges low-rank adapters into the weights of their layers. This changes rounding.

#ifndef PRERUN_ABSORB_MERGE_H
#define PRERUN_ABSORB_MERGE_H

#include "passes/plan/session.h"

/// Does nothing with `exact=true`.
MUST_USE Status mergeAdapters(Session *session);

/// Tries again, as absorbing may uncover an adapter, and split may free the weight that it would
/// have had to copy. If it merges none, it reports those that stay, which mergeAdapters does not.
MUST_USE Status mergeRemainingAdapters(Session *session, bool *hasMerged);

#endif // PRERUN_ABSORB_MERGE_H
