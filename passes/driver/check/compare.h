// Judges whether the answers after a run are those before it.

#ifndef PRERUN_DRIVER_CHECK_COMPARE_H
#define PRERUN_DRIVER_CHECK_COMPARE_H

#include "passes/driver/check/calls.h"

/// Fails, with a located error, unless both sides run, their answers can tell a fault, and they
/// agree. Adds the differences to the report, which says whether rounding may cause any.
MUST_USE Status compareAnswers(Calls *calls, Report *report);

#endif // PRERUN_DRIVER_CHECK_COMPARE_H
