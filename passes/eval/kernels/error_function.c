// erf and erfc, from their Taylor series at the nearest node of a table. SLEEF's erfc is bound only
// to 1.5 ULP, and both of its functions take four times as long.

#include "passes/eval/kernels/double_double.h"
#include "passes/eval/libm.h"

#include <pthread.h>

#define NODES_PER_UNIT 128

/// erfc rounds to 0 from 27.3 on.
enum { LAST_ARGUMENT = 28, NUM_NODES = (LAST_ARGUMENT + 1) * NODES_PER_UNIT };

/// The table holds its numbers times 2^SHIFT, so that none underflows.
enum { SHIFT = 512 };
#define SCALED_ONE 0x1p512

/// erfc at a node, and the rate at which it falls there.
enum { VALUE_HIGH, VALUE_LOW, SLOPE_HIGH, SLOPE_LOW, NUM_COLUMNS };
static double table[NUM_NODES][NUM_COLUMNS];

/// The integral of exp(-2 x t - t^2) over t from 0 to d.
static DoubleDouble longIntegral(Doubles x, double d) {
  enum { TERMS = 24 };
  DoubleDouble before = ddConstant(0, 0), term = ddConstant(d, 0), sum = term;
  for (int n = 1; n < TERMS; ++n) {
    DoubleDouble next =
        ddAdd(ddMultiply(term, ddOf(-2 * d * x)), ddScale(before, splat(-2 * d * d)));
    before = term;
    term = ddDivide(next, ddConstant(n, 0));
    sum = ddAdd(sum, ddDivide(term, ddConstant(n + 1, 0)));
  }
  return sum;
}

/// Sums the falls between nodes from the far end, where erfc is nothing, so that none cancels.
static void fillTable(void) {
  const DoubleDouble twoOverRootPi = ddConstant(M_2_SQRTPI, 0x1.1ae3a914fed8p-56);
  DoubleDouble value = ddConstant(0, 0);
  for (int first = NUM_NODES - WIDTH; first >= 0; first -= WIDTH) {
    Doubles x = splat(0);
    for (int i = 0; i < WIDTH; ++i)
      x[i] = (double)(first + i) / NODES_PER_UNIT;
    LongExponential e = ddSplitExponential(ddOf(-x * x));
    DoubleDouble slope =
        ddScale(ddMultiply(significandOf(e), twoOverRootPi), powerOfTwo(e.exponent + SHIFT));
    DoubleDouble fall = ddMultiply(slope, longIntegral(x, 1. / NODES_PER_UNIT));
    for (int i = WIDTH - 1; i >= 0; --i) {
      value = ddAdd(value, ddConstant(fall.high[i], fall.low[i]));
      const double row[] = {value.high[0], value.low[0], slope.high[i], slope.low[i]};
      memcpy(table[first + i], row, sizeof row);
    }
  }
  table[0][VALUE_HIGH] = SCALED_ONE;
  table[0][VALUE_LOW] = 0;
}

/// erfc(x) is value - slope * step * (1 + tail).
typedef struct {
  DoubleDouble value, slope;
  Doubles step, tail;
} Expansion;

/// The low bits of `rounded` count the nodes.
ALWAYS_INLINE Doubles readColumn(Doubles rounded, int column) {
#define ENTRY(i) table[(uint32_t)((Bits)rounded)[i]][column]
  return (Doubles){EACH_LANE(ENTRY)};
}

/// The series is longIntegral's, in f64 and divided by its first term.
ALWAYS_INLINE Expansion expand(Doubles x, int terms) {
  x = atMost(magnitude(x), splat(LAST_ARGUMENT));
  Doubles rounded = pick(x == x, x, splat(0)) + ROUNDER / NODES_PER_UNIT;
  Doubles node = rounded - ROUNDER / NODES_PER_UNIT, d = x - node;
  // Each term is kept times n!, which saves a division.
  Doubles a = -2 * d * node, b = -2 * d * d, before = splat(1), term = a, tail = a / 2;
  double factorial = 2;
#pragma GCC unroll 16
  for (int n = 2; n < terms; ++n) {
    Doubles next = fused(a, term, b * (double)(n - 1) * before);
    before = term;
    term = next;
    factorial *= n + 1;
    tail = fused(term, splat(1 / factorial), tail);
  }
  return (Expansion){{readColumn(rounded, VALUE_HIGH), readColumn(rounded, VALUE_LOW)},
                     {readColumn(rounded, SLOPE_HIGH), readColumn(rounded, SLOPE_LOW)},
                     d,
                     tail};
}

/// It needs no table, and in f32 it has reached 1 by the end of the polynomial's range.
ALWAYS_INLINE Doubles shortErf(Doubles x) {
  x = clamp(x, 3.924);
  return M_2_SQRTPI * x * POLYNOMIAL(x * x, SHORT_ERF);
}

/// start - erfc(|x|), to 30 bits.
ALWAYS_INLINE Doubles shortDifference(Doubles start, Doubles x) {
  Expansion e = expand(x, 6);
  return (start * SCALED_ONE - e.value.high + e.slope.high * e.step * (1 + e.tail)) / SCALED_ONE;
}

ALWAYS_INLINE Doubles longDifference(Doubles start, Doubles x) {
  Expansion e = expand(x, 13);
  DoubleDouble base = normalised(start * SCALED_ONE, -e.value.high);
  DoubleDouble fall = exactProduct(e.slope.high, e.step), sum = exactSum(base.high, fall.high);
  Doubles small = (sum.low + base.low - e.value.low) + (fall.low + e.slope.low * e.step);
  return (sum.high + (small + fall.high * e.tail)) / SCALED_ONE;
}

#define ERFC(difference) magnitude(difference(pick(x < 0, splat(2), splat(0)), x))

#define KERNEL_WITH_TABLE(name, F, expression)                                                     \
  VECTOR_KERNEL(name##F##FromTable, F, F, expression)                                              \
  static void name##F(LANE_PARAMETERS) {                                                           \
    pthread_once(&tableIsFilled, fillTable);                                                       \
    name##F##FromTable(to, first, NULL, NULL, count, 0);                                           \
  }

static pthread_once_t tableIsFilled = PTHREAD_ONCE_INIT;
VECTOR_KERNEL(erfF32, F32, F32, shortErf(x))
KERNEL_WITH_TABLE(erf, F64, timesSignOf(longDifference(splat(1), x), x))
KERNEL_WITH_TABLE(erfc, F32, ERFC(shortDifference))
KERNEL_WITH_TABLE(erfc, F64, ERFC(longDifference))

DEFINE_ADDER(addErrorFunctionKernels) {
  ADD_FUNCTION_KERNELS(erf, )
  ADD_FUNCTION_KERNELS(erfc, )
}
