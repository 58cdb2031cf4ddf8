// Offers the passes by name: to MLIR's registry, and to an embedder with its options and stores.

#include "passes/driver/plugin.h"

#include "capi/bridge/lowering.h"
#include "passes/driver/options.h"

#include <pthread.h>

MlirStringRef prerunGetPassName(intptr_t index) {
  return ref(index >= 0 && index < prerunGetNumPasses() ? passTable[index].argument : "");
}

const BridgePass *findPass(MlirStringRef name) {
  for (intptr_t i = 0; i < prerunGetNumPasses(); ++i)
    if (refEquals(name, passTable[i].argument))
      return &passTable[i];
  return NULL;
}

static void registerAll(void) {
  bridgeRegisterLoweringPasses();
  for (intptr_t i = 0; i < prerunGetNumPasses(); ++i)
    bridgePassRegister(&passTable[i]);
}

void prerunRegisterPasses(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, registerAll);
}

static Status setOption(const BridgePass *pass, PrerunPassOption option, MlirLocation location,
                        const char **values) {
  if (!option.name || !option.value)
    return errorAt(location, "an option of pass '%s' lacks its name or value", pass->argument);
  ptrdiff_t i = findOption(pass, option.name);
  if (i < 0)
    return errorAt(location, "pass '%s' has no option '%s'", pass->argument, option.name);
  if (pass->options[i]->isFlag && strcmp(option.value, "true") != 0 &&
      strcmp(option.value, "false") != 0)
    return errorAt(location, "%s=%s is not true or false", option.name, option.value);
  values[i] = option.value;
  return STATUS_OK;
}

/// A store stands for an option, which the pass must have and must not be given too.
static Status checkStore(const BridgePass *pass, const char *const *values,
                         const BridgePassOption *option, PrerunParameterStore store,
                         MlirLocation location) {
  if (prerunParameterStoreIsNull(store))
    return STATUS_OK;
  ptrdiff_t i = findOption(pass, option->name);
  if (i < 0)
    return errorAt(location, "pass '%s' takes no store for '%s'", pass->argument, option->name);
  return values[i] ? errorAt(location, "'%s' is given as both a file and a store", option->name)
                   : STATUS_OK;
}

static Status readConfig(const BridgePass *pass, const PrerunPassConfig *config,
                         MlirLocation location, const char **values) {
  for (intptr_t i = 0; i < config->numOptions; ++i)
    TRY(setOption(pass, config->options[i], location, values));
  if (config->onReport && findOption(pass, reportOption.name) < 0)
    return errorAt(location, "pass '%s' makes no report", pass->argument);
  if (config->numLowerings && findOption(pass, lowerWithOption.name) < 0)
    return errorAt(location, "pass '%s' takes no lowerings", pass->argument);
  if (config->exported.ptr && config->exported.ptr == config->parameters.ptr)
    return errorAt(location, "a pass cannot export to the store that it reads");
  TRY(checkStore(pass, values, &parametersOption, config->parameters, location));
  return checkStore(pass, values, &exportOption, config->exported, location);
}

MlirPass prerunPassCreate(MlirStringRef name, const PrerunPassConfig *config,
                          MlirLocation location) {
  MlirPass created = {NULL};
  const BridgePass *pass = findPass(name);
  if (!pass) {
    errorAt(location, "Prerun has no pass '%.*s'", REF_ARGS(name));
    return created;
  }
  prerunRegisterPasses();
  size_t numOptions = 0;
  while (pass->options[numOptions])
    ++numOptions;
  const char **values = allocate(numOptions, sizeof *values);
  if (!config || isOk(readConfig(pass, config, location, values)))
    created = bridgePassCreate(pass, values, config, config ? sizeof *config : 0);
  free(values);
  return created;
}
