// Turns a C table into an MLIR pass with options, which the C API's external passes cannot have.

#ifndef PRERUN_BRIDGE_PASS_H
#define PRERUN_BRIDGE_PASS_H

#include "mlir-c/Pass.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct BridgePassOption {
  const char *name;
  const char *description;
  /// A flag takes true, false or no value; any other option takes text.
  bool isFlag;
} BridgePassOption;

/// A pass on builtin.module. The table must live as long as the process.
typedef struct BridgePass {
  const char *argument;
  const char *description;
  /// Ended by a null pointer. Null means none.
  const BridgePassOption *const *options;
  /// Adds the dialects whose ops the pass may create. May be null.
  void (*addDependentDialects)(MlirDialectRegistry registry);
  /// `values` has one text per option, which is empty if it was not given and for a false flag.
  MlirLogicalResult (*run)(const struct BridgePass *pass, MlirOperation module,
                           const char *const *values);
  /// Set only in the copy of the table that `run` receives: what bridgePassCreate was given.
  const void *attachment;
} BridgePass;

void bridgePassRegister(const BridgePass *pass);

/// `values` has one text per option, which is null if it is not given, and "true" for a flag that
/// is set. The pass keeps a copy of the `size` bytes of `attachment`.
MlirPass bridgePassCreate(const BridgePass *pass, const char *const *values, const void *attachment,
                          size_t size);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_BRIDGE_PASS_H
