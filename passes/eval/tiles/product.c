// Any contraction is a batch of matrix products. The axes along which only the left-hand factor
// moves count the rows, those of the right-hand one the columns, and the rest the batch.

#include "passes/eval/tiles/product.h"

#include "passes/eval/tiles/factor.h"
#include "passes/eval/tiles/tiling.h"

#include <float.h>

/// A band of the left-hand factors and a panel of the right-hand ones fit the second-level cache.
enum { BAND_BYTES = PRODUCT_BAND_ROWS * DOT_MOST_DEPTH * 4, PANEL_BYTES = 128 << 10 };

/// The kernels read a little past the end of their factors.
typedef struct {
  char panel[PANEL_BYTES + WIDEST_STRIP_BYTES];
  char band[BAND_BYTES + WIDEST_STRIP_BYTES];
  char shortBand[BAND_BYTES / 2 + WIDEST_STRIP_BYTES];
  char staging[BAND_BYTES / 4 * LARGEST_FACTOR_LANE];
  char sums[2 * BAND_BYTES];
} Scratch;
_Static_assert(sizeof(Scratch) <= PRODUCT_SCRATCH_BYTES && (int)PANEL_BYTES <= BAND_BYTES, "");

/// The rows or the columns, and the factor that moves along them.
typedef struct {
  const Factor *factor;
  const char *data;
  Box box;
  int64_t strides[MAX_AXES], sumStrides[MAX_AXES];
  /// The extents of a band or a panel.
  int64_t part[MAX_AXES];
} Side;

typedef struct {
  const Kernels *kernels;
  DotKind kind;
  int size;
  Scratch *scratch;
  Side *left, *right;
  int64_t depthPart[MAX_AXES];
  /// Whether the factors are used often enough to be worth a look for a faster kernel.
  bool isSurveyed;
  const char *start;
  char *sum;
} Product;

/// Some rows of the left-hand factors, at some depths.
typedef struct {
  Box rows, depth;
  bool isFirst;
  Plane lanes;
  FloatRange range;
  /// Whether the scratch memory has them as i16 too.
  bool isShort;
} Band;

static int64_t pointsIn(const Box *box) { return productOf(box->extents, box->rank); }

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

/// A NaN fails each of these comparisons.
static bool productsAreExact(const FloatRange *left, const FloatRange *right) {
  return digitsOf(left) + digitsOf(right) <= FLT_MANT_DIG &&
         leastOf(left) * leastOf(right) >= FLT_MIN &&
         numberOf(left->most) * numberOf(right->most) <= FLT_MAX;
}

static bool sumsStayInRange(const Product *product, const Dot *dot, const FloatRange *left,
                            const FloatRange *right) {
  FloatRange start = EMPTY_FLOAT_RANGE;
  for (int64_t row = 0; row < dot->rows; ++row)
    product->kernels->dot.extendRange(&start, planeFrom(dot->start, row, 0).data, dot->columns);
  // With rounding, a term may move a sum twice as far as its size. The limits leave that room.
  double reach =
      numberOf(start.most) + (double)dot->depth * numberOf(left->most) * numberOf(right->most);
  return !start.hasNegativeZero && reach <= (product->kind == DOT_F16 ? 0x1.fp14 : 0x1p126) &&
         leastOf(&start) >= DOT_LEAST_IN_RANGE &&
         leastOf(left) * leastOf(right) >= DOT_LEAST_IN_RANGE;
}

/// The fastest kernel that gives the product's bits for these factors.
static DotKind chooseKind(const Product *product, const Band *band, const Dot *dot) {
  const DotKernels *kernels = &product->kernels->dot;
  int64_t count = dot->depth * dot->columns;
  if (product->kind == DOT_I32)
    return band->isShort && kernels->areShort(dot->right.data, count) ? DOT_I32_PAIRS : DOT_I32;
  if (digitsOf(&band->range) == FLT_MANT_DIG)
    return product->kind;
  FloatRange right = EMPTY_FLOAT_RANGE;
  kernels->extendRange(&right, dot->right.data, count);
  if (product->kind == DOT_F32)
    return productsAreExact(&band->range, &right) ? DOT_F32_FUSED : DOT_F32;
  if (!sumsStayInRange(product, dot, &band->range, &right))
    return product->kind;
  return product->kind == DOT_F16 ? DOT_F16_IN_RANGE : DOT_BF16_IN_RANGE;
}

static void readBand(const Product *product, Band *band) {
  const Kernels *kernels = product->kernels;
  const Side *left = product->left;
  Scratch *scratch = product->scratch;
  Matrix part =
      matrixOf(left->data, &band->rows, left->strides, &band->depth, left->factor->depthStrides);
  band->lanes = (Plane){scratch->band, pointsIn(&band->depth) * product->size, product->size};
  readFactor(kernels, left->factor, &part, product->size, scratch->band, scratch->staging);
  if (!product->isSurveyed)
    return;
  int64_t count = pointsIn(&part.box);
  band->range = EMPTY_FLOAT_RANGE;
  if (product->kind != DOT_I32)
    kernels->dot.extendRange(&band->range, scratch->band, count);
  band->isShort = product->kind == DOT_I32 && kernels->dot.areShort(scratch->band, count);
  if (band->isShort)
    kernels->lanes[OP_ZERO_EXTEND][sizeClass(sizeof(int32_t))][sizeClass(sizeof(int16_t))](
        scratch->shortBand, scratch->band, NULL, NULL, count, 0);
}

static Plane readPanel(const Product *product, const Band *band, const Box *columns) {
  const Side *right = product->right;
  Matrix part =
      matrixOf(right->data, &band->depth, right->factor->depthStrides, columns, right->strides);
  Plane panel = {product->scratch->panel, pointsIn(columns) * product->size, product->size};
  bool mayStay = !right->factor->numSteps && !product->isSurveyed &&
                 pointsIn(&band->rows) <= DOT_FEW_ROWS &&
                 panel.row % product->kernels->dot.stripBytes == 0;
  if (!mayStay || !matrixIsPlane(&part, product->size, &panel))
    readFactor(product->kernels, right->factor, &part, product->size, panel.data,
               product->scratch->staging);
  return panel;
}

static void multiplyPanel(const Product *product, const Band *band, const Box *columns) {
  const Kernels *kernels = product->kernels;
  int size = product->size;
  Dot dot = {.left = band->lanes,
             .right = readPanel(product, band, columns),
             .rows = pointsIn(&band->rows),
             .columns = pointsIn(columns),
             .depth = pointsIn(&band->depth)};
  Matrix sum = matrixOf(product->sum, &band->rows, product->left->sumStrides, columns,
                        product->right->sumStrides);
  Matrix start = sum;
  if (band->isFirst)
    start.data = (char *)product->start + (sum.data - product->sum);
  bool isInPlace = matrixIsPlane(&sum, size, &dot.sum) && matrixIsPlane(&start, size, &dot.start);
  if (!isInPlace) {
    dot.start = dot.sum = (Plane){product->scratch->sums, dot.columns * size, size};
    gatherMatrix(kernels, &start, size, dot.start.data);
  }
  DotKind kind = product->isSurveyed ? chooseKind(product, band, &dot) : product->kind;
  if (kind == DOT_I32_PAIRS)
    dot.left = (Plane){product->scratch->shortBand, dot.left.row / 2, sizeof(int16_t)};
  kernels->dot.kernels[kind](&dot);
  if (!isInPlace)
    scatterMatrix(kernels, &sum, size, dot.sum.data);
}

static void multiplyMatrices(const Product *product) {
  const Side *left = product->left, *right = product->right;
  const Box *depth = &left->factor->depth;
  Band band = {.rows = boxPart(&left->box, left->part, 0),
               .depth = boxPart(depth, product->depthPart, 0)};
  Box columns = boxPart(&right->box, right->part, 0);
  // After its last part, each box is back at its first.
  do {
    band.isFirst = true;
    do {
      readBand(product, &band);
      do
        multiplyPanel(product, &band, &columns);
      while (boxNextPart(&columns, &right->box, right->part));
      band.isFirst = false;
    } while (boxNextPart(&band.depth, depth, product->depthPart));
  } while (boxNextPart(&band.rows, &left->box, left->part));
}

/// Sets `part` to at most that many consecutive points of `box`, and returns their count.
static int64_t cutBox(const Box *box, int64_t most, int64_t *part) {
  for (int axis = 0; axis < box->rank; ++axis)
    part[axis] = 1;
  growTile(part, box->extents, box->rank, most);
  return productOf(part, box->rank);
}

static void chooseParts(Product *product) {
  enum { STREAMED_PANEL_BYTES = 32 << 10, STREAMED_ROWS = 8, STREAMED_COLUMNS = 32 };
  Side *left = product->left, *right = product->right;
  const Factor *factor = right->factor;
  int64_t size = product->size, rows = cutBox(&left->box, PRODUCT_BAND_ROWS, left->part);
  int64_t depth = BAND_BYTES / PRODUCT_BAND_ROWS / size, lanes = PANEL_BYTES / size;
  // With few rows, the time goes into reading the right-hand factors, which is best in long runs.
  if (rows <= DOT_FEW_ROWS) {
    bool isByRows = right->box.rank && right->strides[right->box.rank - 1] == factor->size;
    lanes = isByRows ? STREAMED_PANEL_BYTES / size : lanes;
    depth = isByRows ? minInt(depth, maxInt(STREAMED_ROWS, lanes / pointsIn(&right->box)))
                     : lanes / STREAMED_COLUMNS;
  }
  depth = cutBox(&factor->depth, depth, product->depthPart);
  cutBox(&right->box, minInt(lanes / depth, (int64_t)sizeof product->scratch->sums / size / rows),
         right->part);

  bool isNarrow = product->kind == DOT_BF16 || product->kind == DOT_F16;
  bool hasFaster = product->kind == DOT_I32 ||
                   (product->kind == DOT_F32 && product->kernels->dot.kernels[DOT_F32_FUSED]);
  product->isSurveyed = isNarrow || (hasFaster && rows > DOT_FEW_ROWS);
}

/// The sums that the kernel works out, those that only fill up a strip included.
static int64_t paddedSums(const Product *product, const Side *rows, const Side *columns) {
  int64_t width = product->kernels->dot.stripBytes / product->size;
  return pointsIn(&rows->box) * divideRoundingUp(pointsIn(&columns->box), width) * width;
}

void runProduct(const Kernels *kernels, const Instruction *instruction, const Access *pair,
                const Box *tile, const char *start, char *out, char *scratch) {
  Side sides[2] = {{.factor = factorOf(&pair[0])}, {.factor = factorOf(&pair[1])}};
  int64_t sumStrides[MAX_AXES], point[MAX_AXES] = {0};
  denseStrides(sumStrides, tile->extents, tile->rank, instruction->size);
  Box batch = *tile;
  int last = 0;
  for (int axis = 0; axis < tile->rank; ++axis) {
    int i = pair[1].strides[axis] != 0;
    Side *side = &sides[i];
    if (tile->extents[axis] == 1 || pair[!i].strides[axis] ||
        side->box.rank == MAX_AXES - MAX_DEPTH_AXES)
      continue;
    side->strides[side->box.rank] = pair[i].strides[axis];
    side->sumStrides[side->box.rank] = sumStrides[axis];
    side->box.extents[side->box.rank++] = tile->extents[axis];
    batch.extents[axis] = 1;
    last = i;
  }

  // The vectors run along the tile's last axis, unless most of their lanes would be idle.
  Product product = {.kernels = kernels,
                     .kind = (DotKind)instruction->parameter,
                     .size = instruction->size,
                     .scratch = (Scratch *)scratch};
  last ^= 2 * paddedSums(&product, &sides[last], &sides[!last]) <
          paddedSums(&product, &sides[!last], &sides[last]);
  product.left = &sides[!last];
  product.right = &sides[last];
  chooseParts(&product);
  do {
    for (int i = 0; i < 2; ++i)
      sides[i].data = pair[i].buffer->data + (boxStartIn(tile, &pair[i]) +
                                              offsetOfPoint(point, pair[i].strides, tile->rank));
    int64_t at = offsetOfPoint(point, sumStrides, tile->rank);
    product.start = start + at;
    product.sum = out + at;
    multiplyMatrices(&product);
  } while (nextPoint(point, batch.extents, tile->rank));
}
