// `export-as=arguments`: turns the loads of exported tensors into function arguments.

#ifndef PRERUN_FOLD_ARGUMENTS_H
#define PRERUN_FOLD_ARGUMENTS_H

#include "passes/plan/session.h"

/// Whether the run exports in this form: by the option, or by default for a model that must stay in
/// its dialect and came without globals.
bool exportsArguments(const Session *session);

/// Appends to each function the immutable extern globals that it or its callees load, sorted by
/// name. A global that some function cannot be given stays, with a warning.
void passWeightsAsArguments(MlirOperation module);

#endif // PRERUN_FOLD_ARGUMENTS_H
