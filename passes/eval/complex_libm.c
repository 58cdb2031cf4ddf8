// The complex functions from the C library. They serve only poles, infinities and NaNs, whose
// results C fixes.

#include "passes/eval/libm.h"

#include "passes/eval/lanes.h"

#include <complex.h>
#include <math.h>

typedef double WiderF32;
typedef long double WiderF64;

// The types that pairs of f32 and of f64 are computed in.
typedef double complex ComplexF32;
typedef long double complex ComplexF64;

#define RETURN_IN_CASE(name, value)                                                                \
  case COMPLEX_##name:                                                                             \
    return value;

/// The functions that C lacks, and the kernel. `l` is the suffix of libm's names for the type.
#define COMPLEX_KERNEL(F, l)                                                                       \
  static inline Complex##F pair##F(Wider##F real, Wider##F imaginary) {                            \
    return __builtin_complex(real, imaginary);                                                     \
  }                                                                                                \
  static Complex##F expm1##F(Complex##F z) {                                                       \
    Wider##F x = creal##l(z), y = cimag##l(z), half = sin##l(y / 2);                               \
    if (!(fabs##l(x) < 1))                                                                         \
      return cexp##l(z) - 1;                                                                       \
    return pair##F(expm1##l(x) * cos##l(y) - 2 * half * half, exp##l(x) * sin##l(y));              \
  }                                                                                                \
  static Complex##F log1p##F(Complex##F z) {                                                       \
    Wider##F x = creal##l(z), y = cimag##l(z);                                                     \
    if (!(cabs##l(z) < 0.5F))                                                                      \
      return clog##l(1 + z);                                                                       \
    return pair##F(log1p##l(x * (2 + x) + y * y) / 2, atan2##l(y, 1 + x));                         \
  }                                                                                                \
  static Complex##F atan2##F(Complex##F y, Complex##F x) {                                         \
    Complex##F turned = pair##F(-cimag##l(y), creal##l(y));                                        \
    /* x^2 + y^2 as a product, which does not cancel. The logarithm does, near 0. */               \
    Complex##F angle = clog##l((x + turned) / csqrt##l((x + turned) * (x - turned)));              \
    return cabs##l(angle) < 0.5F ? catan##l(y / x) : pair##F(cimag##l(angle), -creal##l(angle));   \
  }                                                                                                \
  static Complex##F powi##F(Complex##F base, int64_t exponent) {                                   \
    Complex##F result = 1;                                                                         \
    for (int64_t rest = exponent; rest; rest /= 2, base *= base)                                   \
      if (rest & 1)                                                                                \
        result *= base;                                                                            \
    return exponent < 0 ? 1 / result : result;                                                     \
  }                                                                                                \
  ALWAYS_INLINE Complex##F load##F(const void *lanes, int64_t i) {                                 \
    return pair##F(((const F *)lanes)[2 * i], ((const F *)lanes)[2 * i + 1]);                      \
  }                                                                                                \
  ALWAYS_INLINE Complex##F apply##F(ComplexFunction function, Complex##F z, const void *second,    \
                                    int64_t i) {                                                   \
    switch (function) {                                                                            \
      FOR_EACH_COMPLEX_FUNCTION(RETURN_IN_CASE, F, l)                                              \
    case COMPLEX_NONE:                                                                             \
      break;                                                                                       \
    }                                                                                              \
    return z;                                                                                      \
  }                                                                                                \
  void complexLibm##F(LANE_PARAMETERS) {                                                           \
    F *out = to;                                                                                   \
    for (int64_t i = 0; i < count; ++i) {                                                          \
      Complex##F result = apply##F((ComplexFunction)parameter, load##F(first, i), second, i);      \
      out[2 * i] = (F)creal##l(result);                                                            \
      out[2 * i + 1] = (F)cimag##l(result);                                                        \
    }                                                                                              \
  }
COMPLEX_KERNEL(F32, )
COMPLEX_KERNEL(F64, l)
