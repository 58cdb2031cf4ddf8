// Writes a module's large constants to a parameter file or store, and leaves extern globals.

#ifndef PRERUN_FOLD_EXPORT_H
#define PRERUN_FOLD_EXPORT_H

#include "passes/plan/dead_code.h"
#include "passes/transforms/fold/results.h"

typedef struct Export Export;

/// Writes the exported results, which it gives their names in the file, and the constants and
/// globals that are not dead. Identical tensors share a name. It does not change the IR. It may ask
/// for a retry. After any failure, no file has changed and `*written` is not set.
MUST_USE Status exportWrite(Session *session, Engine *engine, DeadCode *dead, ExportPlaces *places, Result *results,
                            Export **written);

/// Inserts before the op of `place` a load of an exported result, with the casts to its type.
MlirValue exportInsertLoad(Export *export, MlirValue place, const Result *result);

/// Puts loads in the place of the exported constants, makes the globals extern, gives the module
/// its fingerprint, and frees `export`.
void exportFinish(Export *export);

#endif // PRERUN_FOLD_EXPORT_H
