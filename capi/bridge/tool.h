// mlir-opt's side of the bridge: its plugin entry points and its main function.

#ifndef PRERUN_BRIDGE_TOOL_H
#define PRERUN_BRIDGE_TOOL_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// What a tool gains by loading this library.
typedef struct BridgePlugin {
  const char *name;
  const char *version;
  /// Both may be called more than once.
  void (*registerPasses)(void);
  void (*registerDialects)(MlirDialectRegistry registry);
} BridgePlugin;

/// Defined by the library that links the bridge.
extern const BridgePlugin bridgePlugin;

/// The input file on the tool's command line, once that is parsed. Empty if there is none.
const char *bridgeToolGetInputPath(void);

/// mlir-opt with every upstream dialect and pass, and `bridgePlugin`. Returns the exit status.
int bridgeOptMain(int argc, char **argv, const char *toolName);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_BRIDGE_TOOL_H
