// The distinct tensors of an export, and writing them to its file or store.

#ifndef PRERUN_FOLD_EXPORT_TENSORS_H
#define PRERUN_FOLD_EXPORT_TENSORS_H

#include "passes/eval/lazy/value.h"
#include "passes/plan/session.h"

typedef struct {
  /// In the file. The context owns the text.
  MlirStringRef name;
  MlirType type;
  /// A reference to its elements, and the attribute that has them, which is null for a result.
  Value *value;
  MlirAttribute attribute;
  /// Set by writeExportedTensors.
  uint64_t sampleHash;
  /// For an overlay: whether the inputs have it under `name`, so that it is not written.
  bool isInBase;
} ExportedTensor;

/// The module's share of the fingerprint.
typedef struct {
  uint64_t hash;
  bool hasFolded;
} ModuleDigest;

/// Writes the tensors of an stb_ds array. `*fingerprint` starts null, and the caller frees it. It
/// goes into the metadata, unless it is empty. It may ask for a retry. After any failure, no file
/// or store has changed.
MUST_USE Status writeExportedTensors(Session *session, Engine *engine, ExportedTensor *tensors,
                                     ModuleDigest module, char **fingerprint);

#endif // PRERUN_FOLD_EXPORT_TENSORS_H
