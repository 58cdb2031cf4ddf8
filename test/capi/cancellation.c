// RUN: test-cancellation
// A run that is cancelled, at whichever point, fails and stores no wrong value.

#include "support/embedding.h"

static Weights weights;

static bool hasRunOut(void *questionsLeft) { return --*(atomic_int *)questionsLeft < 0; }

int main(void) {
  MlirContext context = createTestContext();
  PrerunParameterStore parameters = lendWeights(&weights, mlirLocationUnknownGet(context));
  int numCancelled = 0;
  for (int allowed = 0;; allowed += 1 + allowed / 8, ++numCancelled) {
    atomic_int questionsLeft = allowed;
    PrerunPassConfig config = {.parameters = parameters,
                               .exported = prerunParameterStoreCreate(),
                               .isCancelled = hasRunOut,
                               .userData = &questionsLeft};
    MlirModule module = parseModule(context, embeddedModel);
    bool hasRun = mlirLogicalResultIsSuccess(runPass("prerun", &config, module));
    CHECK(hasRun == (questionsLeft >= 0));
    if (!hasRun)
      CHECK_ERROR("the run was cancelled");
    CHECK(mlirOperationVerify(mlirModuleGetOperation(module)));
    if (hasRun || prerunParameterStoreGetNumParameters(config.exported))
      checkExported(config.exported);
    mlirModuleDestroy(module);
    prerunParameterStoreDestroy(config.exported);
    if (hasRun)
      break;
  }
  CHECK(numCancelled > 10);
  mlirContextDestroy(context);
  prerunParameterStoreDestroy(parameters);
  return finishChecks();
}
