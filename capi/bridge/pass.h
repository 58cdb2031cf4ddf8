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
  /// The same, for the dialects that depend on its options. `values` is as for `run`.
  void (*addOptionDialects)(const struct BridgePass *pass, const char *const *values,
                            MlirDialectRegistry registry);
  /// `values` has one text per option, which is null if it was not given, and empty if false.
  MlirLogicalResult (*run)(const struct BridgePass *pass, MlirOperation module,
                           const char *const *values);
  /// Whatever `run` needs to tell apart the passes that share it.
  const void *userData;
  /// Is called for each pass of a pipeline in turn, before any runs. May be null. The result goes
  /// to `retract` once the pass and its clones are gone, or are about to declare again.
  void *(*declare)(const struct BridgePass *pass, MlirContext context, const char *const *values);
  void (*retract)(void *declaration);
  /// Set only in the copy of the table that `run` and `declare` receive: what bridgePassCreate was
  /// given, and what `declare` returned.
  const void *attachment;
  void *declaration;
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
