// The functions of complex numbers with f32 parts, computed in f64.

#include "passes/eval/kernels/series.h"

#define Part F32
#define LOAD_PARTS loadF32
#define STORE_PARTS storeF32
#define FROM_LIBRARY complexLibmF32

typedef struct {
  Doubles exponent, excess;
} PlainExponential;

#define Wide Doubles
#define WideExponential PlainExponential
#define WIDE(name) plain##name
#define plainOf(x) (x)
#define plainRounded(x) (x)
#define plainAdd(a, b) ((a) + (b))
#define plainSubtract(a, b) ((a) - (b))
#define plainMultiply(a, b) ((a) * (b))
#define plainDivide(a, b) ((a) / (b))
#define plainScale plainMultiply
#define plainTimesPowerOfTwo timesPowerOfTwo
#define plainPick pick
#define plainSqrt squareRoot
#define plainSmallLog1p shortLog1p
#define plainLog(x, shift) (SLEEF(log, u35, x) + (shift) * M_LN2)
#define plainAtan2(y, x) SLEEF(atan2, u35, y, x)

ALWAYS_INLINE WideExponential plainSplitExponential(Doubles x) {
  x = clamp(x, 400);
  Doubles n = nearestInteger(x * M_LOG2E);
  return (WideExponential){n, shortExpm1(x - n * M_LN2)};
}

ALWAYS_INLINE void plainSineAndCosine(Doubles x, Doubles *sine, Doubles *cosine) {
  *sine = SLEEF(sin, u35, x);
  *cosine = SLEEF(cos, u35, x);
}

#include "passes/eval/kernels/complex_formulas.h"

DEFINE_ADDER(addSingleComplexKernels) { LANES(OP_COMPLEX_LIBM, U64, U64) = complexLanes; }
