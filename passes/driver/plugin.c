#include "passes/driver/plugin.h"

#include "capi/bridge/lowering.h"
#include "capi/core/support.h"
#include "passes/driver/pipeline.h"
#include "passes/transforms/gpu/copy_attributes.h"
#include "passes/transforms/lower_ts/lower_ts.h"
#include "passes/transforms/refine/refine.h"
#include "prerun-c/Passes.h"

#include <pthread.h>

static const BridgePass *const passes[] = {
    &prerunPass, &constPropagatePass,      &foldPass,    &splitPass,        &absorbPass,
    &hoistPass,  &copyAttributesToGpuPass, &lowerTsPass, &refineShapesPass, NULL,
};

intptr_t prerunGetNumPasses(void) { return (intptr_t)COUNT_OF(passes) - 1; }

MlirStringRef prerunGetPassName(intptr_t index) {
  return ref(index >= 0 && index < prerunGetNumPasses() ? passes[index]->argument : "");
}

const BridgePass *findPass(MlirStringRef name) {
  const BridgePass *const *pass = passes;
  while (*pass && !refEquals(name, (*pass)->argument))
    ++pass;
  return *pass;
}

static void registerAll(void) {
  bridgeRegisterLoweringPasses();
  for (const BridgePass *const *pass = passes; *pass; ++pass)
    bridgePassRegister(*pass);
}

void prerunRegisterPasses(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, registerAll);
}
