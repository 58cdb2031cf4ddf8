// Cuts in two each constant linalg.generic that narrows a weight and widens it again.

#ifndef PRERUN_REORDER_ROUND_TRIPS_H
#define PRERUN_REORDER_ROUND_TRIPS_H

#include "passes/plan/session.h"

MUST_USE Status cutRoundTrips(Session *session);

#endif // PRERUN_REORDER_ROUND_TRIPS_H
