// Merges low-rank adapters into the weights of their layers. This changes rounding.

#ifndef PRERUN_ABSORB_MERGE_H
#define PRERUN_ABSORB_MERGE_H

#include "passes/plan/session.h"

/// Does nothing with `exact=true`.
MUST_USE Status mergeAdapters(Session *session);

#endif // PRERUN_ABSORB_MERGE_H
