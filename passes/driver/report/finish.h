// Measures the model before and after the stages, and completes the report. Without a report,
// neither function does anything.

#ifndef PRERUN_DRIVER_REPORT_FINISH_H
#define PRERUN_DRIVER_REPORT_FINISH_H

#include "passes/plan/session.h"

/// Comes before the first stage, and again after each that only declares weights or finds shapes.
/// It measures again if that can tell more.
void reportMeasureBefore(Session *session);

/// Comes after the last stage and growthFinish.
void reportFinish(Session *session);

#endif // PRERUN_DRIVER_REPORT_FINISH_H
