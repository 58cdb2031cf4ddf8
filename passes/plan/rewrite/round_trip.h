// Finds where the body of a linalg.generic narrows a weight and widens it again, as one that
// quantises and dequantises does. The growth rule sees only tensors, so the narrow scalar must
// become one to be stored.

#ifndef PRERUN_PLAN_REWRITE_ROUND_TRIP_H
#define PRERUN_PLAN_REWRITE_ROUND_TRIP_H

#include "passes/plan/rewrite/scalars.h"

/// The narrowest known result through which alone the body reads some wider weight, and that it
/// then widens. Null if there is none that the growth rule would keep narrow.
MlirValue findRoundTrip(const Session *session, const Structure *generic, KnownScalars **known);

#endif // PRERUN_PLAN_REWRITE_ROUND_TRIP_H
