#include "passes/eval/kernels.h"

#include "passes/eval/isa.h"
#include "passes/eval/lanes.h"

#include <pthread.h>

#define ISA_VARIABLE "PRERUN_ISA"

/// Each file of kernels/ has an adder in each build.
typedef void Adder(Kernels *kernels);
#define ADDERS(isa)                                                                                \
  addIntegerKernels_##isa, addDivisionKernels_##isa, addFloatKernels_##isa,                        \
      addConversionKernels_##isa, addMovementKernels_##isa, addDotKernels_##isa,                   \
      addMatrixCopyKernels_##isa, addReductionKernels_##isa, addTranscendentalKernels_##isa,       \
      addPowerKernels_##isa, addTrigonometricKernels_##isa, addSingleComplexKernels_##isa,         \
      addDoubleComplexKernels_##isa, addErrorFunctionKernels_##isa, addFusionKernels_##isa,        \
      addRoundingKernels_##isa
#define DECLARE_BUILD(isa)                                                                         \
  Adder ADDERS(isa);                                                                               \
  static Adder *const isa##Build[] = {ADDERS(isa)};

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

Status checkIsaLimit(MlirLocation location) {
  if (widestAllowedIsa() != ISA_UNKNOWN)
    return STATUS_OK;
  return errorAt(location, ISA_VARIABLE "=%s is not baseline, avx2 or avx512",
                 getenv(ISA_VARIABLE));
}

static Kernels chosen;

static void libmF32(LANE_PARAMETERS) {
  chosen.libm[parameter][0](to, first, second, NULL, count, 0);
}
static void libmF64(LANE_PARAMETERS) {
  chosen.libm[parameter][1](to, first, second, NULL, count, 0);
}

static void choose(void) {
  Adder *const *build = baselineBuild;
#ifdef __x86_64__
  Isa limit = widestAllowedIsa();
  if (limit >= ISA_AVX2 && __builtin_cpu_supports("x86-64-v3"))
    build = limit >= ISA_AVX512 && __builtin_cpu_supports("x86-64-v4") ? avx512Build : avx2Build;
#endif
  Kernels *kernels = &chosen;
  LANES(OP_FLOAT_LIBM, F32, F32) = libmF32;
  LANES(OP_FLOAT_LIBM, F64, F64) = libmF64;
  for (size_t i = 0; i < COUNT_OF(baselineBuild); ++i)
    build[i](kernels);
}

const Kernels *kernelsForThisMachine(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, choose);
  return &chosen;
}
