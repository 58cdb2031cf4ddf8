#include "passes/eval/tiles/dot_choice.h"

#include "passes/eval/tiles/matrices.h"

#include <float.h>

enum { BF16_DIGITS = 8 };

static double numberOf(uint32_t bits) {
  float number;
  memcpy(&number, &bits, sizeof number);
  return number;
}

/// The smallest magnitude that is not 0, if there is one.
static double leastOf(const FloatRange *range) {
  return range->belowLeast == UINT32_MAX ? DBL_MAX : numberOf(range->belowLeast + 1);
}

static int digitsOf(const FloatRange *range) {
  return FLT_MANT_DIG - __builtin_ctz(range->anyBits | 1U << (FLT_MANT_DIG - 1));
}

static FloatRange rangeOf(const Kernels *kernels, Plane lanes, int64_t rows, int64_t columns) {
  // Each row ends with a reduction across a vector, so adjacent rows go as one.
  if (lanes.row == columns * lanes.column)
    return kernels->dot.rangeOfLanes(lanes, 1, rows * columns);
  return kernels->dot.rangeOfLanes(lanes, lanes.row ? rows : 1, columns);
}

static FloatRange rangeOfDense(const Kernels *kernels, const char *lanes, int64_t count) {
  return kernels->dot.rangeOfLanes((Plane){.data = (char *)lanes}, 1, count);
}

static bool areNormalBFloats(const FloatRange *range) {
  return digitsOf(range) <= BF16_DIGITS && leastOf(range) >= FLT_MIN;
}

// A NaN fails each comparison with `most`.

static bool productsAreExact(const FloatRange *left, const FloatRange *right) {
  return digitsOf(left) + digitsOf(right) <= FLT_MANT_DIG &&
         leastOf(left) * leastOf(right) >= FLT_MIN &&
         numberOf(left->most) * numberOf(right->most) <= FLT_MAX;
}

/// Every sum is then a multiple of a number far above the subnormals.
static bool nothingIsTiny(const FloatRange *start, const FloatRange *left,
                          const FloatRange *right) {
  return leastOf(start) >= DOT_LEAST_IN_RANGE && leastOf(right) >= DOT_LEAST_IN_RANGE &&
         leastOf(left) * leastOf(right) >= DOT_LEAST_IN_RANGE;
}

static bool sumsStayInRange(DotKind kind, int64_t depth, const FloatRange *start,
                            const FloatRange *left, const FloatRange *right) {
  // With rounding, a term may move a sum twice as far as its size. The limits leave that room.
  double reach =
      numberOf(start->most) + (double)depth * numberOf(left->most) * numberOf(right->most);
  return !start->hasNegativeZero && reach <= (kind == DOT_F16 ? 0x1.fp14 : DOT_MOST_IN_RANGE / 4) &&
         numberOf(right->most) <= DOT_MOST_IN_RANGE && nothingIsTiny(start, left, right);
}

bool mayHaveFasterKind(const Kernels *kernels, DotKind kind, const char *const first[2]) {
  if (kind != DOT_F32)
    return kind == DOT_I32 || kind == DOT_BF16 || kind == DOT_F16;
  int digits = 0;
  for (int i = 0; i < 2; ++i) {
    FloatRange range = first[i] ? rangeOfDense(kernels, first[i], 1) : (FloatRange){0};
    digits += digitsOf(&range);
  }
  return kernels->dot.kernels[DOT_F32_FUSED] && digits <= FLT_MANT_DIG;
}

LeftFactors examineLeftFactors(const Kernels *kernels, DotKind kind, const char *lanes,
                               int64_t rows, int64_t depth) {
  if (kind == DOT_I32)
    return (LeftFactors){
        .mayPair = kernels->dot.areShort((Plane){.data = (char *)lanes}, 1, rows * depth)};
  FloatRange range = rangeOfDense(kernels, lanes, rows * depth);
  return (LeftFactors){range, kind == DOT_F32 && kernels->dot.kernels[DOT_F32_PAIRS] &&
                                  depth % 2 == 0 && areNormalBFloats(&range)};
}

void pairLeftFactors(const Kernels *kernels, DotKind kind, const char *lanes, int64_t count,
                     char *pairs) {
  if (kind == DOT_I32)
    kernels->lanes[OP_ZERO_EXTEND][sizeClass(sizeof(int32_t))][sizeClass(sizeof(int16_t))](
        pairs, lanes, NULL, NULL, count, 0);
  else
    kernels->dot.pairBFloats(pairs, lanes, count / 2);
}

static void examineRightFactors(const Kernels *kernels, DotKind kind, const Matrix *matrix,
                                RightFactors *factors) {
  if (factors->areExamined)
    return;
  Plane lanes = {0};
  matrixIsPlane(matrix, sizeof(float), &lanes);
  factors->areExamined = true;
  if (kind == DOT_I32)
    factors->areShort = kernels->dot.areShort(lanes, matrix->rows.count, matrix->columns.count);
  else
    factors->range = rangeOf(kernels, lanes, matrix->rows.count, matrix->columns.count);
}

DotKind chooseDotKind(const Kernels *kernels, DotKind kind, const LeftFactors *left,
                      RightFactors *right, const Dot *dot) {
  int64_t depth = dot->right.rows.count, columns = dot->right.columns.count;
  if (kind == DOT_I32 ? !left->mayPair : digitsOf(&left->range) == FLT_MANT_DIG)
    return kind;
  examineRightFactors(kernels, kind, &dot->right, right);
  if (kind == DOT_I32)
    return right->areShort ? DOT_I32_PAIRS : kind;
  if (kind == DOT_F32 && !productsAreExact(&left->range, &right->range))
    return kind;
  if (kind == DOT_F32 && !(left->mayPair && areNormalBFloats(&right->range)))
    return DOT_F32_FUSED;
  FloatRange start = rangeOf(kernels, dot->start, dot->rows, columns);
  if (kind == DOT_F32)
    return nothingIsTiny(&start, &left->range, &right->range) ? DOT_F32_PAIRS : DOT_F32_FUSED;
  if (!sumsStayInRange(kind, depth, &start, &left->range, &right->range))
    return kind;
  return kind == DOT_F16 ? DOT_F16_IN_RANGE : DOT_BF16_IN_RANGE;
}
