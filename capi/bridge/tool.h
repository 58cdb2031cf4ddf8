// mlir-opt's side of the bridge: its plugin entry points and its main function.

#ifndef PRERUN_BRIDGE_TOOL_H
#define PRERUN_BRIDGE_TOOL_H

#include "capi/bridge/module_io.h"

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

/// Stands for the input file among the names of options.
#define BRIDGE_TOOL_INPUT ""

/// The text of the tool's option, as far as its command line is parsed. Empty if there is none.
const char *bridgeToolGetOption(const char *name);
bool bridgeToolHasOption(const char *name);

/// Calls `onChange` whenever that option gets a text. The input gets its own after all the others.
void bridgeToolWatchOption(const char *name, void (*onChange)(void));

/// Removes the file if a signal or a fatal error ends the tool.
void bridgeToolRemoveOnSignal(const char *path);

/// Takes the place of mlir-opt's own handling of -o, and, unless a flag needs them, of its reader
/// and its writer.
typedef struct BridgeToolFiles {
  /// Is given -o, and the command line with its response files expanded. Returns the descriptor to
  /// print to, which stays the callee's, or -1 to fail.
  int (*open)(const char *path, const char *const *arguments, size_t count);
  /// Is called if all else has succeeded, with the errno value of a failed write.
  MlirLogicalResult (*close)(int error, bool isEmpty);
  /// `source` lives as long as the process, and may be a mapping of the file. Null after an error.
  MlirModule (*read)(MlirContext context, MlirStringRef source, const char *name, bool isMapped,
                     BridgeExternalResources *external);
  /// Null flags ask for bytecode. Returns 0 or an errno value.
  int (*write)(MlirModule module, MlirOpPrintingFlags flags, BridgeExternalResources *external,
               int descriptor);
} BridgeToolFiles;

/// mlir-opt with every upstream dialect and pass, and `bridgePlugin`. Returns the exit status.
int bridgeOptMain(int argc, char **argv, const char *toolName, BridgeToolFiles files);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_BRIDGE_TOOL_H
