// Exports tensors to an embedder's parameter store, in place of a file.

#ifndef PRERUN_FOLD_EXPORT_STORE_H
#define PRERUN_FOLD_EXPORT_STORE_H

#include "capi/parameters/writer.h"
#include "passes/eval/lazy/value.h"
#include "passes/plan/session.h"

/// Runs each job, and adds its tensor under its layout's name. It adds none if it fails, which may
/// ask for a retry. `attributes` has, per job, the attribute that it reads, or null. It changes
/// `layouts` and `jobs`. `metadata` is as for storeMerge.
MUST_USE Status exportToStore(Session *session, Engine *engine, ParameterLayout *layouts,
                              MaterialiseJob *jobs, const MlirAttribute *attributes, size_t count,
                              const char *metadata);

#endif // PRERUN_FOLD_EXPORT_STORE_H
