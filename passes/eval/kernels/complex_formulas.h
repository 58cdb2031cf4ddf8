// The complex functions, written once for both part types. The file that includes this first
// defines Part, a type Wide with more bits, its WideExponential, and its functions as WIDE(Name).

#ifndef PRERUN_EVAL_KERNELS_COMPLEX_FORMULAS_H
#define PRERUN_EVAL_KERNELS_COMPLEX_FORMULAS_H

#include "passes/eval/libm.h"

#define ADD WIDE(Add)
#define SUBTRACT WIDE(Subtract)
#define MULTIPLY WIDE(Multiply)
#define DIVIDE WIDE(Divide)
#define ROUNDED WIDE(Rounded)
#define CONSTANT(x) WIDE(Of)(splat(x))
#define TIMES(x, factor) WIDE(Scale)(x, splat(factor))
#define TIMES_SIGN_OF(x, sign) WIDE(Scale)(x, timesSignOf(splat(1), ROUNDED(sign)))

/// (re + i im) * 2^exponent. The exponent keeps the steps of a formula within range.
typedef struct {
  Wide re, im;
  Doubles exponent;
} Complex;

ALWAYS_INLINE Complex complexOf(Wide re, Wide im) { return (Complex){re, im, splat(0)}; }

ALWAYS_INLINE Complex choose(Mask mask, Complex a, Complex b) {
  return (Complex){WIDE(Pick)(mask, a.re, b.re), WIDE(Pick)(mask, a.im, b.im),
                   pick(mask, a.exponent, b.exponent)};
}

ALWAYS_INLINE Doubles largerPart(Complex z) {
  return atLeast(magnitude(ROUNDED(z.re)), magnitude(ROUNDED(z.im)));
}

/// The same number, with parts that can be squared. Its exponent changes by an even number.
ALWAYS_INLINE Complex balanced(Complex z) {
  Doubles size = largerPart(z);
  Mask isExtreme = (size > 0x1p200) | ((size < 0x1p-200) & (size > 0));
  if (!any(isExtreme))
    return z;
  Doubles shift = pick(isExtreme, 2 * nearestInteger(clamp(exponentOf(size), 1000) / 2), splat(0));
  Doubles factor = powerOfTwo(-shift);
  return (Complex){WIDE(Scale)(z.re, factor), WIDE(Scale)(z.im, factor), z.exponent + shift};
}

/// The same number, with an exponent of 0.
ALWAYS_INLINE Complex flattened(Complex z) {
  if (!any(z.exponent != 0))
    return z;
  return complexOf(WIDE(TimesPowerOfTwo)(z.re, z.exponent),
                   WIDE(TimesPowerOfTwo)(z.im, z.exponent));
}

ALWAYS_INLINE Wide norm(Complex z) { return ADD(MULTIPLY(z.re, z.re), MULTIPLY(z.im, z.im)); }

ALWAYS_INLINE Complex product(Complex a, Complex b) {
  a = balanced(a);
  b = balanced(b);
  return (Complex){SUBTRACT(MULTIPLY(a.re, b.re), MULTIPLY(a.im, b.im)),
                   ADD(MULTIPLY(a.re, b.im), MULTIPLY(a.im, b.re)), a.exponent + b.exponent};
}

ALWAYS_INLINE Complex quotient(Complex a, Complex b) {
  b = balanced(b);
  Complex above = product(a, (Complex){b.re, TIMES(b.im, -1), -b.exponent});
  Wide below = norm(b);
  return (Complex){DIVIDE(above.re, below), DIVIDE(above.im, below), above.exponent};
}

static inline Complex inverse(Complex z) {
  return quotient(complexOf(CONSTANT(1), CONSTANT(0)), z);
}

ALWAYS_INLINE Complex modulus(Complex z) {
  z = balanced(z);
  return (Complex){WIDE(Sqrt)(norm(z)), CONSTANT(0), z.exponent};
}

static inline Complex direction(Complex z) {
  z = balanced(z);
  Wide size = modulus(z).re;
  return complexOf(DIVIDE(z.re, size), DIVIDE(z.im, size));
}

/// The exponent must be even.
static inline Complex root(Complex z) {
  z = balanced(z);
  Wide larger = WIDE(Sqrt)(TIMES(ADD(TIMES_SIGN_OF(z.re, z.re), modulus(z).re), 0.5));
  Wide smaller = DIVIDE(TIMES_SIGN_OF(z.im, z.im), TIMES(larger, 2));
  Mask isLeft = ROUNDED(z.re) < 0;
  return (Complex){WIDE(Pick)(isLeft, smaller, larger),
                   TIMES_SIGN_OF(WIDE(Pick)(isLeft, larger, smaller), z.im), z.exponent / 2};
}

static inline Complex logarithm(Complex z) {
  z = balanced(z);
  Wide square = norm(z), size = TIMES(WIDE(Log)(square, 2 * z.exponent), 0.5);
  return complexOf(WIDE(Pick)(ROUNDED(square) > 0, size, CONSTANT(NAN)), WIDE(Atan2)(z.im, z.re));
}

static inline Complex logarithmOfOnePlus(Complex z) {
  Complex result = logarithm(complexOf(ADD(z.re, CONSTANT(1)), z.im));
  Mask isSmall = largerPart(z) < 0.125;
  if (any(isSmall)) {
    Wide excess = ADD(TIMES(z.re, 2), norm(z));
    result.re = WIDE(Pick)(isSmall, TIMES(WIDE(SmallLog1p)(excess), 0.5), result.re);
  }
  return result;
}

static inline Complex exponential(Complex z) {
  WideExponential e = WIDE(SplitExponential)(z.re);
  Wide size = ADD(e.excess, CONSTANT(1)), sine, cosine;
  WIDE(SineAndCosine)(z.im, &sine, &cosine);
  return (Complex){MULTIPLY(size, cosine), MULTIPLY(size, sine), e.exponent};
}

/// exp(x) - 1, divided by 2^*exponent. That is 1 unless exp(x) dwarfs the 1. `*whole` is exp(x),
/// divided likewise.
ALWAYS_INLINE Wide realExpm1(Wide x, Wide *whole, Doubles *exponent) {
  WideExponential e = WIDE(SplitExponential)(x);
  Doubles kept = atMost(e.exponent, splat(100));
  *exponent = e.exponent - kept;
  *whole = WIDE(TimesPowerOfTwo)(ADD(e.excess, CONSTANT(1)), kept);
  return WIDE(Pick)(kept == 0, e.excess, SUBTRACT(*whole, CONSTANT(1)));
}

static inline Complex exponentialLessOne(Complex z) {
  Doubles exponent;
  Wide whole, excess = realExpm1(z.re, &whole, &exponent), sine, cosine;
  WIDE(SineAndCosine)(z.im, &sine, &cosine);
  Wide versine =
      WIDE(Pick)(ROUNDED(cosine) > 0, DIVIDE(MULTIPLY(sine, sine), ADD(CONSTANT(1), cosine)),
                 SUBTRACT(CONSTANT(1), cosine));
  return (Complex){SUBTRACT(MULTIPLY(excess, cosine), versine), MULTIPLY(whole, sine), exponent};
}

/// The circular functions of one real number, and the hyperbolic ones of another over 2^exponent.
typedef struct {
  Wide sin, cos, sinh, cosh;
  Doubles exponent;
} Factors;

static inline Factors factorsOf(Wide circular, Wide hyperbolic) {
  Factors f;
  WIDE(SineAndCosine)(circular, &f.sin, &f.cos);
  Wide whole, excess = realExpm1(TIMES_SIGN_OF(hyperbolic, hyperbolic), &whole, &f.exponent);
  Wide sinh = TIMES(ADD(excess, DIVIDE(excess, whole)), 0.5);
  f.cosh = SUBTRACT(whole, sinh);
  f.sinh = TIMES_SIGN_OF(sinh, hyperbolic);
  return f;
}

static inline Complex complexSine(Complex z) {
  Factors f = factorsOf(z.re, z.im);
  return (Complex){MULTIPLY(f.sin, f.cosh), MULTIPLY(f.cos, f.sinh), f.exponent};
}

static inline Complex complexCosine(Complex z) {
  Factors f = factorsOf(z.re, z.im);
  return (Complex){MULTIPLY(f.cos, f.cosh), TIMES(MULTIPLY(f.sin, f.sinh), -1), f.exponent};
}

static inline Complex tangent(Complex z) {
  Factors f = factorsOf(z.re, z.im);
  Wide below = ADD(MULTIPLY(f.cos, f.cos), MULTIPLY(f.sinh, f.sinh));
  return complexOf(WIDE(TimesPowerOfTwo)(DIVIDE(MULTIPLY(f.sin, f.cos), below), -2 * f.exponent),
                   DIVIDE(MULTIPLY(f.sinh, f.cosh), below));
}

ALWAYS_INLINE Complex swapped(Complex z) { return (Complex){z.im, z.re, z.exponent}; }

static inline Complex raised(Complex base, const void *exponents) {
  Mask n;
  memcpy(&n, exponents, sizeof n);
  Complex result = complexOf(CONSTANT(1), CONSTANT(0));
  for (Bits rest = integerMagnitude(n); any(rest != 0); rest >>= 1, base = product(base, base))
    result = choose((rest & 1) != 0, product(result, base), result);
  return any(n < 0) ? choose(n < 0, inverse(result), result) : result;
}

static inline Complex angleOf(Complex y, Complex x) {
  Complex up = complexOf(SUBTRACT(x.re, y.im), ADD(x.im, y.re));
  Complex down = complexOf(ADD(x.re, y.im), SUBTRACT(x.im, y.re));
  // x^2 + y^2 as a product, which does not cancel. The logarithm does, near 0.
  Complex turned = logarithm(quotient(up, root(product(up, down))));
  Complex angle = complexOf(turned.im, TIMES(turned.re, -1));
  Mask isSmall = largerPart(angle) < 0x1p-16;
  if (!any(isSmall))
    return angle;
  Complex t = flattened(quotient(y, x)), cube = flattened(product(t, product(t, t)));
  Complex series = complexOf(SUBTRACT(t.re, DIVIDE(cube.re, CONSTANT(3))),
                             SUBTRACT(t.im, DIVIDE(cube.im, CONSTANT(3))));
  return choose(isSmall, series, angle);
}

#define EVEN(i) (2 * (i))
#define ODD(i) (2 * (i) + 1)
#define FIRST_PAIRS(i) ((i) / 2 + (i) % 2 * WIDTH)
#define LAST_PAIRS(i) FIRST_PAIRS((i) + WIDTH)

/// Adds to `isSpecial` the lanes that are not finite, and those that are 0 if that matters.
ALWAYS_INLINE Complex loadComplex(const void *lanes, int64_t i, bool isZeroSpecial,
                                  Mask *isSpecial) {
  Doubles a = LOAD_PARTS(lanes, 2 * i), b = LOAD_PARTS(lanes, 2 * i + WIDTH);
  Doubles re = __builtin_shufflevector(a, b, EACH_LANE(EVEN));
  Doubles im = __builtin_shufflevector(a, b, EACH_LANE(ODD));
  *isSpecial |= ~(isFinite(re) & isFinite(im));
  if (isZeroSpecial)
    *isSpecial |= (re == 0) & (im == 0);
  return complexOf(WIDE(Of)(re), WIDE(Of)(im));
}

ALWAYS_INLINE Complex apply(ComplexFunction function, const void *first, const void *second,
                            int64_t i, Mask *isSpecial) {
  Complex z = loadComplex(first, i, function == COMPLEX_POW, isSpecial);
#define W loadComplex(second, i, false, isSpecial)
  switch (function) {
  case COMPLEX_MUL:
    return product(z, W);
  case COMPLEX_DIV:
    return quotient(z, W);
  case COMPLEX_ABS:
    return modulus(z);
  case COMPLEX_ATAN2:
    return angleOf(z, W);
  case COMPLEX_COS:
    return complexCosine(z);
  case COMPLEX_EXP:
    return exponential(z);
  case COMPLEX_EXPM1:
    return exponentialLessOne(z);
  case COMPLEX_LOG:
    return logarithm(z);
  case COMPLEX_LOG1P:
    return logarithmOfOnePlus(z);
  case COMPLEX_POW:
    return exponential(flattened(product(W, logarithm(z))));
  case COMPLEX_POWI:
    return raised(z, (const S64 *)second + i);
  case COMPLEX_RSQRT:
    return inverse(root(z));
  case COMPLEX_SIGN:
    return direction(z);
  case COMPLEX_SIN:
    return complexSine(z);
  case COMPLEX_SQRT:
    return root(z);
  case COMPLEX_TAN:
    return tangent(z);
  case COMPLEX_TANH:
    return swapped(tangent(swapped(z)));
  case COMPLEX_NONE:
    break;
  }
  return z;
}

ALWAYS_INLINE int64_t secondSizeOf(int function) {
  return function == COMPLEX_POWI ? sizeof(int64_t) : 2 * sizeof(Part);
}

/// A formula gives a NaN at a pole, and wherever else it cannot tell. The C library takes those
/// lanes, and the ones that are not finite.
static void complexVectors(LANE_PARAMETERS) {
  for (int64_t i = 0; i < count; i += WIDTH) {
    Mask isSpecial = {0};
    Complex result = flattened(apply((ComplexFunction)parameter, first, second, i, &isSpecial));
    Doubles re = ROUNDED(result.re), im = ROUNDED(result.im);
    STORE_PARTS(to, 2 * i, __builtin_shufflevector(re, im, EACH_LANE(FIRST_PAIRS)));
    STORE_PARTS(to, 2 * i + WIDTH, __builtin_shufflevector(re, im, EACH_LANE(LAST_PAIRS)));
    for (int rest = bitsOfMask(isSpecial | (re != re) | (im != im)); rest; rest &= rest - 1) {
      int64_t lane = i + __builtin_ctz((unsigned)rest);
      FROM_LIBRARY((Part *)to + 2 * lane, (const Part *)first + 2 * lane,
                   second ? (const char *)second + lane * secondSizeOf(parameter) : NULL, NULL, 1,
                   parameter);
    }
  }
}

static void complexLanes(LANE_PARAMETERS) {
  runOnVectors(complexVectors, to, first, second, count, 2 * sizeof(Part), secondSizeOf(parameter),
               parameter);
}

#endif // PRERUN_EVAL_KERNELS_COMPLEX_FORMULAS_H
