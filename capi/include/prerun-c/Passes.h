// Prerun's passes, for a program that embeds them.

#ifndef PRERUN_C_PASSES_H
#define PRERUN_C_PASSES_H

#include "prerun-c/Support.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Makes every Prerun pass known to mlirParsePassPipeline. May be called more than once, but not
/// while another thread parses a pipeline.
PRERUN_CAPI_EXPORTED void prerunRegisterPasses(void);

/// The whole of `prerun-opt`: mlir-opt with Prerun built in. Returns the exit status.
PRERUN_CAPI_EXPORTED int prerunOptMain(int argc, char **argv);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_C_PASSES_H
