// Hosts the models `first` and `second` of exports.py, each of which gives an element of a weight.

#undef NDEBUG

#include "prerun-c/Runtime.h"

#include <assert.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

float first(int64_t i), second(int64_t i);
PrerunModel *first_parameters(void), *second_parameters(void);

/// The runtime has functions of these names too.
void stbds_arrgrowf(void) { abort(); }
void allocate(void) { abort(); }

static void *callSecond(void *unused) {
  assert(second(1) == 17);
  return unused;
}

static void expectError(const char *paths, const char *message) {
  char *error = prerunRuntimeLoad(first_parameters(), paths);
  assert(error && strstr(error, message));
  free(error);
}

int main(void) {
  expectError("absent.safetensors", "No such file");
  assert(!prerunRuntimeLoad(first_parameters(), "copy.safetensors"));
  assert(first(1) == 1017);
  expectError("second.safetensors", "is not this module's export");
  assert(first(2) == 1034);

  pthread_t threads[8];
  for (int i = 0; i < 8; ++i)
    pthread_create(&threads[i], NULL, callSecond, NULL);
  for (int i = 0; i < 8; ++i)
    pthread_join(threads[i], NULL);

  prerunRuntimeUnload(first_parameters());
  assert(first(1) == 1017);
  assert(!prerunRuntimeLoad(first_parameters(), NULL));
  assert(first(0) == 1000);
  prerunRuntimeUnload(first_parameters());
  prerunRuntimeUnload(second_parameters());
  return 0;
}
