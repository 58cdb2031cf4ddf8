// Cuts in two each constant linalg.generic that narrows a weight and widens it again.

#ifndef PRERUN_REORDER_ROUND_TRIPS_H
#define PRERUN_REORDER_ROUND_TRIPS_H

#include "passes/plan/session.h"

/// It comes before the other rewrites, whose trials must see that the weight stays narrow.
MUST_USE Status cutRoundTrips(Session *session);

#endif // PRERUN_REORDER_ROUND_TRIPS_H
