// Scratch functions: each holds a copy of one op, takes the op's data as arguments, and returns its
// results. A lowering then sees no weight, and ops that differ only in their data share a function.

#ifndef PRERUN_OPS_INTERPRETER_SCRATCH_H
#define PRERUN_OPS_INTERPRETER_SCRATCH_H

#include "mlir-c/Diagnostics.h"
#include "passes/ops/table.h"

#include <pthread.h>

/// A detached func.func. It takes over `block`, appends `copy` to that, and returns its results.
MlirOperation createScratchFunction(const char *name, MlirBlock block, MlirOperation copy);

/// Whether `op` is copied into the scratch functions of its users: it gives no tensor or number.
bool opIsInlined(MlirOperation op);

/// An op with its regions, the ops that are inlined for it, and the types that it has in the IR.
typedef struct {
  /// Two ops have the same key if they would have the same function. Null unless `reason` is none.
  MlirAttribute key;
  /// Why the op can have no function.
  Reason reason;
  /// The values that become the function's arguments, as an stb_ds array that the caller frees.
  MlirValue *inputs;
} ScratchForm;

ScratchForm scratchFormOf(MlirOperation op);

/// The function for an op whose form has a key.
MlirOperation buildScratchFunction(const char *name, MlirOperation op);

/// Between these calls, the diagnostics of this thread are dropped. It must not move meanwhile.
typedef struct {
  MlirContext context;
  pthread_t thread;
  MlirDiagnosticHandlerID handler;
} Silence;
void silenceBegin(Silence *silence, MlirContext context);
void silenceEnd(const Silence *silence);

#endif // PRERUN_OPS_INTERPRETER_SCRATCH_H
