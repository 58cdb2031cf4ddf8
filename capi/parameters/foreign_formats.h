// Recognises the weight formats that Prerun does not read or write, so that an error can name them.

#ifndef PRERUN_PARAMETERS_FOREIGN_FORMATS_H
#define PRERUN_PARAMETERS_FOREIGN_FORMATS_H

#include "capi/core/support.h"

/// These return false after an error that names the format and lists what is supported. For an
/// input, it also says how to convert.
bool checkInputExtension(const char *path, MlirLocation location);
bool checkOutputExtension(const char *path, MlirLocation location);

/// `bytes` is the whole file.
bool checkInputMagic(const char *path, MlirStringRef bytes, MlirLocation location);

#endif // PRERUN_PARAMETERS_FOREIGN_FORMATS_H
