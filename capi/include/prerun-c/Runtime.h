// libprerun_runtime, which maps the weights of a model that went through prerun-lower-parameters.
// It needs no MLIR or LLVM. A host need not call it: a model maps its files on its first call, and
// if that fails, prints why and ends the process with status 1.
//
// For each entry point NAME, the compiled model has a function that gives its handle:
//
//   PrerunModel *NAME_parameters(void);

#ifndef PRERUN_C_RUNTIME_H
#define PRERUN_C_RUNTIME_H

#define PRERUN_RUNTIME_EXPORTED __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/// Lives in the compiled model. All its entry points share one.
typedef struct PrerunModel PrerunModel;

/// Maps the model's weights from `paths`, a list as `parameters=` takes. If that is null, they come
/// from $PRERUN_PARAMETERS_NAME, $PRERUN_PARAMETERS, or the paths that the model was lowered with.
///
/// Returns null, or an error message that the caller passes to free(). After an error, the model
/// keeps the weights that it had. If it has some, this replaces them as prerunRuntimeUnload does.
PRERUN_RUNTIME_EXPORTED char *prerunRuntimeLoad(PrerunModel *model, const char *paths);

/// Unmaps the weights, and forgets the values of mutable ones. The model must not be running, and
/// a result that is a view of a weight becomes invalid. A later call of the model maps them again.
PRERUN_RUNTIME_EXPORTED void prerunRuntimeUnload(PrerunModel *model);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_C_RUNTIME_H
