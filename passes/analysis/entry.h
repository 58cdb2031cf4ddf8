// Which function of a module the options that speak of "the entry function" mean.

#ifndef PRERUN_ANALYSIS_ENTRY_H
#define PRERUN_ANALYSIS_ENTRY_H

#include "capi/core/marks.h"

/// The function of any dialect that is named `entry`, or if that is empty the only public one with
/// a body. Null after an error, so ask only when an entry function is needed.
MlirOperation findEntry(MlirOperation module, const char *entry);

/// The same for `input-shapes=`, which can change only a func.func directly in the module.
MlirOperation findEntryFunction(MlirOperation module, const char *entry);

/// For a run that needs no entry function. Fails if `entry` is given and wrong.
MUST_USE Status checkEntryOption(MlirOperation module, const char *entry);

#endif // PRERUN_ANALYSIS_ENTRY_H
