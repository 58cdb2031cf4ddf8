// Finds whether the threads that run a function may synchronise or communicate. An op is taken to
// do so unless its effects show that it only computes, or loads and stores in the plain way.

#ifndef PRERUN_GPU_SYNCHRONIZATION_H
#define PRERUN_GPU_SYNCHRONIZATION_H

#include "passes/transforms/gpu/flag_graph.h"
#include "passes/transforms/gpu/launches.h"

enum {
  /// With other threads of the same launch, as at a barrier or a shuffle.
  SYNCS_WITHIN_LAUNCH = 1,
  /// With any running code, other launches and the host included, as through a flag in memory.
  SYNCS_WITH_ANYONE = 2,
};

typedef struct {
  const SymbolScope *scope;
  FlagGraph functions;
} Synchronization;

/// Valid until the IR changes. `analysis` must stay where it is, and `scope` must outlive it.
void synchronizationInit(Synchronization *analysis, const SymbolScope *scope);
void synchronizationDestroy(Synchronization *analysis);

/// The SYNCS_ flags of a function and of all that it calls.
unsigned synchronizationOf(Synchronization *analysis, MlirOperation function);

/// Whether `op` makes an atomic or volatile access. No effect or interface tells.
bool isAtomicOrVolatile(MlirOperation op);

#endif // PRERUN_GPU_SYNCHRONIZATION_H
