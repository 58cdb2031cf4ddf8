#include "passes/eval/kernels.h"

#include "passes/eval/isa.h"
#include "passes/eval/libm.h"

#include <pthread.h>

#define ISA_VARIABLE "PRERUN_ISA"

#define DECLARE_BUILD(isa)                                                                         \
  void addIntegerKernels_##isa(Kernels *kernels);                                                  \
  void addFloatKernels_##isa(Kernels *kernels);                                                    \
  void addConversionKernels_##isa(Kernels *kernels);                                               \
  void addMovementKernels_##isa(Kernels *kernels);                                                 \
  void addDotKernels_##isa(Kernels *kernels);                                                      \
  void addTranscendentalKernels_##isa(Kernels *kernels);                                           \
  static void addKernels_##isa(Kernels *kernels) {                                                 \
    addIntegerKernels_##isa(kernels);                                                              \
    addFloatKernels_##isa(kernels);                                                                \
    addConversionKernels_##isa(kernels);                                                           \
    addMovementKernels_##isa(kernels);                                                             \
    addDotKernels_##isa(kernels);                                                                  \
    addTranscendentalKernels_##isa(kernels);                                                       \
  }

DECLARE_BUILD(baseline)
#ifdef __x86_64__
DECLARE_BUILD(avx2)
DECLARE_BUILD(avx512)
#endif

typedef enum { ISA_UNKNOWN, ISA_BASELINE, ISA_AVX2, ISA_AVX512 } Isa;

static Isa widestAllowedIsa(void) {
  const char *limit = getenv(ISA_VARIABLE);
  if (!limit || !*limit || strcmp(limit, "avx512") == 0)
    return ISA_AVX512;
  if (strcmp(limit, "avx2") == 0)
    return ISA_AVX2;
  return strcmp(limit, "baseline") == 0 ? ISA_BASELINE : ISA_UNKNOWN;
}

bool checkIsaLimit(MlirLocation location) {
  return widestAllowedIsa() != ISA_UNKNOWN ||
         errorAt(location, ISA_VARIABLE "=%s is not baseline, avx2 or avx512",
                 getenv(ISA_VARIABLE));
}

static Kernels chosen;

static void choose(void) {
  addLibmKernels(&chosen);
#ifdef __x86_64__
  Isa limit = widestAllowedIsa();
  bool avx2 = limit >= ISA_AVX2 && __builtin_cpu_supports("x86-64-v3");
  bool avx512 = limit >= ISA_AVX512 && __builtin_cpu_supports("x86-64-v4");
  if (avx2) {
    (avx512 ? addKernels_avx512 : addKernels_avx2)(&chosen);
    return;
  }
#endif
  addKernels_baseline(&chosen);
}

const Kernels *kernelsForThisMachine(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, choose);
  return &chosen;
}
