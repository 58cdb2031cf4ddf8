// Pairs kernels with the functions that launch them.

#ifndef PRERUN_GPU_LAUNCHES_H
#define PRERUN_GPU_LAUNCHES_H

#include "capi/bridge/queries.h"
#include "capi/core/ir.h"

/// Where a gpu.launch_func keeps its operands: the first position of each group.
typedef struct {
  MlirOperation op;
  intptr_t grid;
  intptr_t block;
  /// Negative for a launch without clusters.
  intptr_t cluster;
  intptr_t arguments;
  intptr_t numArguments;
} Launch;

Launch launchOf(MlirOperation op);

static inline MlirValue launchArgument(const Launch *launch, intptr_t index) {
  return mlirOperationGetOperand(launch->op, launch->arguments + index);
}

/// One host's launches of one kernel. The arrays here and below are stb_ds arrays.
typedef struct {
  /// Null for launches outside any function.
  MlirOperation host;
  /// Empty if the host and the kernel are paired only because there are no others.
  Launch *launches;
  /// Left for the pass to fill: all the attributes that the kernel is to have for this host.
  MlirAttribute attributes;
} Caller;

typedef struct {
  MlirOperation op;
  Caller *callers;
  /// Something other than a host's launch names it, and may run it with any operands.
  bool hasOtherUsers;
} Kernel;

/// Looks symbols up without leaving `root`, since passes may be running on what is outside it.
typedef struct {
  MlirOperation root;
  BridgeSymbolCache *cache;
} SymbolScope;

/// The op that `reference` names in the nearest symbol table around `user` that has it, or null.
MlirOperation scopeLookup(const SymbolScope *scope, MlirOperation user, MlirAttribute reference);

/// Null unless `op` is a direct call of a function that has a body.
MlirOperation calledFunction(const SymbolScope *scope, MlirOperation op);

/// Finds each gpu.func that has a host, in the order of first launch. Fails, with an error, on a
/// launch that does not fit its kernel. Either way the caller destroys `kernels`.
MUST_USE Status findKernels(const SymbolScope *scope, Kernel **kernels);
void destroyKernels(Kernel *kernels);

#endif // PRERUN_GPU_LAUNCHES_H
