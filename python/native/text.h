// Lets MLIR print to a stdio stream.

#ifndef PRERUN_PYTHON_TEXT_H
#define PRERUN_PYTHON_TEXT_H

#include "capi/core/support.h"

static inline void writeToFile(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

#endif // PRERUN_PYTHON_TEXT_H
