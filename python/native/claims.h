// Makes jobs that write the same file take turns. Otherwise one's module could be left beside the
// other's export.

#ifndef PRERUN_PYTHON_CLAIMS_H
#define PRERUN_PYTHON_CLAIMS_H

#include "passes/driver/files/conflicts.h"
#include "python/native/job.h"

/// Waits until no other job holds an output among `uses`, and holds them all. False if the job is
/// cancelled first.
bool claimOutputs(const Job *job, const FileUse *uses);
void releaseOutputs(const Job *job);

#endif // PRERUN_PYTHON_CLAIMS_H
