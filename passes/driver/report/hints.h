// What would fold an op that stayed.

#ifndef PRERUN_DRIVER_REPORT_HINTS_H
#define PRERUN_DRIVER_REPORT_HINTS_H

#include "passes/plan/report.h"

/// Sets `option` and `hint`, once the entry's inputs have theirs. `weight` is the first that it
/// depends on, or null.
void addHint(const Report *report, ReportEntry *entry, const ReportWeight *weight);

#endif // PRERUN_DRIVER_REPORT_HINTS_H
