// What the fuzzing harnesses share.

#ifndef PRERUN_TEST_FUZZ_HARNESS_H
#define PRERUN_TEST_FUZZ_HARNESS_H

#include "mlir-c/Diagnostics.h"
#include "mlir-c/IR.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const char *data, size_t size);

static inline void require(bool condition) {
  if (!condition)
    abort();
}

static inline MlirLogicalResult ignoreDiagnostic(MlirDiagnostic diagnostic, void *userData) {
  (void)diagnostic, (void)userData;
  return mlirLogicalResultSuccess();
}

/// A context that shows no errors. A context never frees an attribute, so one in so many calls
/// destroys it and returns a new one, to which `prepare`, if not null, adds dialects.
static inline MlirContext fuzzContext(void (*prepare)(MlirContext context)) {
  enum { CALLS_PER_CONTEXT = 2000 };
  static MlirContext context;
  static long numCalls;
  if (numCalls++ % CALLS_PER_CONTEXT)
    return context;
  if (!mlirContextIsNull(context))
    mlirContextDestroy(context);
  context = mlirContextCreateWithThreading(false);
  mlirContextAttachDiagnosticHandler(context, ignoreDiagnostic, NULL, NULL);
  if (prepare)
    prepare(context);
  return context;
}

#endif // PRERUN_TEST_FUZZ_HARNESS_H
