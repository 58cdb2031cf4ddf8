// Writes a module's large constants to a parameter file or store, and leaves extern globals.

#ifndef PRERUN_FOLD_EXPORT_H
#define PRERUN_FOLD_EXPORT_H

#include "passes/plan/dead_code.h"
#include "passes/transforms/fold/results.h"

/// Whether a value of this static type, defined by `op`, can come from a parameter file.
bool canExport(MlirOperation op, MlirType type);

typedef struct Export Export;

/// Writes the exported results, which it gives their names in the file, and the constants and
/// globals that are not dead. Identical tensors share a name. It does not change the IR. It may ask
/// for a retry. After any failure, no file has changed and `*written` is not set.
MUST_USE Status exportWrite(Session *session, Engine *engine, DeadCode *dead, Result *results,
                            Export **written);

/// Inserts before `anchor` a load of an exported result.
MlirValue exportInsertLoad(Export *export, MlirOperation anchor, MlirLocation location,
                           MlirStringRef name, MlirType type);

/// Puts loads in the place of the exported constants, makes the globals extern, gives the module
/// its fingerprint, and frees `export`.
void exportFinish(Export *export);

#endif // PRERUN_FOLD_EXPORT_H
