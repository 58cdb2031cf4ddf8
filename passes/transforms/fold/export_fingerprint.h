// Computes the fingerprint that an export shares with its module. It covers the name, size and
// sample of each exported tensor, and all that the weights may have changed in the module: the data
// that stays inline, the arity of the ops, and which tensor each place reads. So two modules with
// one fingerprint can run with each other's exports. The fold computes it, and later passes keep
// it.

#ifndef PRERUN_FOLD_EXPORT_FINGERPRINT_H
#define PRERUN_FOLD_EXPORT_FINGERPRINT_H

#include "passes/transforms/fold/export_tensors.h"
#include "passes/transforms/fold/results.h"

/// Each continues `hash`, so that the order counts. The op is one that stays as it is.
uint64_t hashOp(MlirOperation op, uint64_t hash);
uint64_t hashResult(const Result *result, uint64_t hash);

/// The text is empty if nothing will carry it. Its length does not depend on the samples. The
/// caller frees it.
char *fingerprintOfExport(const Session *session, const ExportedTensor *tensors,
                          ModuleDigest module);

#endif // PRERUN_FOLD_EXPORT_FINGERPRINT_H
