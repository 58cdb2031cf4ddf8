// LLVM's algorithms on text.

#ifndef PRERUN_BRIDGE_TEXT_H
#define PRERUN_BRIDGE_TEXT_H

#include "mlir-c/Support.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The Levenshtein distance, or more than `most` if it is past that. `most` is not 0.
unsigned bridgeEditDistance(MlirStringRef a, MlirStringRef b, unsigned most);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_BRIDGE_TEXT_H
