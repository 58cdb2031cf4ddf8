// Computes the fingerprint that an export shares with its module. It covers the name, type and
// sample of each exported tensor, and the data that stays inline, which came from the same
// checkpoint. It does not cover the ops, so later passes are free to change those.

#ifndef PRERUN_FOLD_EXPORT_FINGERPRINT_H
#define PRERUN_FOLD_EXPORT_FINGERPRINT_H

#include "passes/transforms/fold/export_tensors.h"
#include "passes/transforms/fold/results.h"

/// For data that stays inline. The attribute may be null, or of any kind.
uint64_t hashOfAttribute(MlirAttribute attribute);
uint64_t hashOfResult(const Result *result);

/// `inlineHash` is the sum of those hashes. The text is empty if no file will carry it. The caller
/// frees it.
char *fingerprintOfExport(const Session *session, const ExportedTensor *tensors,
                          uint64_t inlineHash, bool hasFolded);

#endif // PRERUN_FOLD_EXPORT_FINGERPRINT_H
