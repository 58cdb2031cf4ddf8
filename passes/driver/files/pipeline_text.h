// Finds the files that Prerun's passes name on a command line.

#ifndef PRERUN_DRIVER_FILES_PIPELINE_TEXT_H
#define PRERUN_DRIVER_FILES_PIPELINE_TEXT_H

#include "passes/driver/files/conflicts.h"

/// `text` is a pipeline, or a flag such as "--prerun=exact". It need not be valid. The passes are
/// numbered from `*numPasses` on.
void addUsesInText(FileUse **uses, MlirStringRef text, int *numPasses);

#endif // PRERUN_DRIVER_FILES_PIPELINE_TEXT_H
