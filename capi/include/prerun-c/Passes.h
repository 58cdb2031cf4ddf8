// Prerun's passes, for a program that embeds them.

#ifndef PRERUN_C_PASSES_H
#define PRERUN_C_PASSES_H

#include "prerun-c/Parameters.h"
#include "prerun-c/Report.h"

#include "mlir-c/Pass.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Makes every Prerun pass known to mlirParsePassPipeline. Only the first call does anything, and
/// that must not come while another thread parses a pipeline.
PRERUN_CAPI_EXPORTED void prerunRegisterPasses(void);

/// The passes, by the names that a pipeline gives them. The text is static, and empty if `index` is
/// out of range.
PRERUN_CAPI_EXPORTED intptr_t prerunGetNumPasses(void);
PRERUN_CAPI_EXPORTED MlirStringRef prerunGetPassName(intptr_t index);

/// An option as the command line names it, such as {"max-growth", "1MiB"}. The value needs no
/// quotes. That of a flag is "true" or "false".
typedef struct PrerunPassOption {
  const char *name;
  const char *value;
} PrerunPassOption;

/// Teaches Prerun a dialect, through the lowering that the dialect's makers wrote.
typedef struct PrerunLowering {
  /// The dialect's namespace, such as "stablehlo". The ops of all dialects that have the same
  /// `lower` and `userData` come in one module.
  const char *dialect;
  /// `scratch` has a public func.func for each distinct op. This turns their bodies into ops that
  /// Prerun evaluates, and keeps their names. It returns `scratch`, changed in place, or a new
  /// module of the same context, which Prerun destroys. If it returns null, Prerun calls it again
  /// on parts, to find the ops that fail. It is called on the thread that runs the pass.
  MlirModule (*lower)(MlirModule scratch, void *userData);
  void *userData;
} PrerunLowering;

/// Whatever is zero is not given. The stores and `userData` must outlive the pass's last run.
typedef struct PrerunPassConfig {
  const PrerunPassOption *options;
  intptr_t numOptions;
  /// Takes the place of `parameters=`. Several passes may read one store at once.
  PrerunParameterStore parameters;
  /// Takes the place of `export=`: a run adds all of its tensors to this store, or fails and adds
  /// none, as when a name is taken. They outlive the context, and a parameter that passes through
  /// unchanged is shared, not copied. Several passes may add to one store while nothing reads it.
  PrerunParameterStore exported;
  /// Is called after each run that succeeds, on its thread. The report lives until it returns.
  void (*onReport)(PrerunReport report, void *userData);
  void *userData;
  /// As `lower-with=`, for dialects that no registered pipeline lowers. The array must outlive the
  /// pass's last run.
  const PrerunLowering *lowerings;
  intptr_t numLowerings;
  /// Is asked often, with `userData`, and by several threads at once. Once it is true it must stay
  /// so, and the run soon fails. The module is then valid, but may be partly optimised.
  bool (*isCancelled)(void *userData);
} PrerunPassConfig;

/// The pass of that name, such as "prerun", which runs on builtin.module. The caller gives it to a
/// pass manager. `config` may be null, and is copied. Calls prerunRegisterPasses.
///
/// `ptr` is null, after an error at `location`, if there is no such pass or it does not take a part
/// of `config`. The text of an option is checked when the pass runs.
PRERUN_CAPI_EXPORTED MlirPass prerunPassCreate(MlirStringRef name, const PrerunPassConfig *config,
                                               MlirLocation location);

/// The whole of `prerun-opt`: mlir-opt with Prerun built in. Returns the exit status. The process
/// should then exit, since signals are left blocked. Only the shared library has it.
PRERUN_CAPI_EXPORTED int prerunOptMain(int argc, char **argv);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_C_PASSES_H
