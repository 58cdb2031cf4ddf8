// Exports tensors to an embedder's parameter store, in place of a file.

#ifndef PRERUN_FOLD_EXPORT_STORE_H
#define PRERUN_FOLD_EXPORT_STORE_H

#include "capi/parameters/writer.h"
#include "passes/eval/lazy/value.h"
#include "passes/plan/session.h"

/// Adds every value under its layout's name, or none after an error or if the engine must start
/// over. `attributes` has, per value, the attribute that it was read from, or null.
bool exportToStore(Session *session, Engine *engine, const ParameterLayout *layouts,
                   Value *const *values, const MlirAttribute *attributes, size_t count);

#endif // PRERUN_FOLD_EXPORT_STORE_H
