// Threads that each have a context, with its own thread pool, and that read one store.
// RUN: test-several_contexts

#include "support/embedding.h"

#include <pthread.h>

enum { NUM_THREADS = 4, NUM_RUNS = 3 };

static PrerunParameterStore parameters;

static void *compile(__attribute__((unused)) void *unused) {
  for (int run = 0; run < NUM_RUNS; ++run) {
    MlirContext context = createTestContext();
    mlirContextEnableMultithreading(context, true);
    MlirModule module = parseModule(context, embeddedModel);
    PrerunPassConfig config = {.parameters = parameters, .exported = prerunParameterStoreCreate()};
    CHECK_SUCCEEDS(runPass("prerun", &config, module));
    mlirModuleDestroy(module);
    mlirContextDestroy(context);
    checkExported(config.exported);
    prerunParameterStoreDestroy(config.exported);
  }
  return NULL;
}

int main(void) {
  static Weights weights;
  parameters = lendWeights(&weights, (MlirLocation){NULL});
  pthread_t threads[NUM_THREADS];
  for (int i = 0; i < NUM_THREADS; ++i)
    CHECK(pthread_create(&threads[i], NULL, compile, NULL) == 0);
  for (int i = 0; i < NUM_THREADS; ++i)
    pthread_join(threads[i], NULL);
  prerunParameterStoreDestroy(parameters);
  CHECK_EQUAL(weights.numLoans, 0);
  return finishChecks();
}
