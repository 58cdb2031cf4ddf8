// Any contraction is a batch of matrix products. The axes along which only the left-hand factor
// moves count the rows, those of the right-hand one the columns, and the rest the batch. A band is
// some rows of the left-hand factors at some depths, and a panel is some columns of the right-hand
// ones at those depths.

#include "passes/eval/tiles/product.h"

#include "capi/core/input_pages.h"
#include "passes/eval/tiles/dot_choice.h"
#include "passes/eval/tiles/factor.h"
#include "passes/eval/tiles/tiling.h"

/// A band and a panel fit the second-level cache.
enum { BAND_ROW_BYTES = DOT_MOST_DEPTH, BAND_BYTES = PRODUCT_BAND_ROWS * BAND_ROW_BYTES };
enum { PANEL_BYTES = 128 << 10, SUMS_BYTES = 768 << 10, LONGEST_LINE = 4096 };

typedef int64_t LineTable[LONGEST_LINE];

/// The right-hand factors of a shallow product, which the tiles below the first use again.
typedef struct {
  /// Null if there are none.
  const Access *access;
  const char *data;
  LineAxes axes;
  /// Its data is null until it has been read.
  Matrix panel;
  RightFactors factors;
  /// The kind that they are packed for, or NUM_DOT_KINDS.
  DotKind packedFor;
} KeptPanel;

typedef struct {
  char panel[PANEL_BYTES], packed[2 * PANEL_BYTES];
  char band[PRODUCT_BAND_ROWS * DOT_BAND_PITCH], pairs[PRODUCT_BAND_ROWS * DOT_BAND_PITCH];
  char staging[BAND_BYTES / 4 * LARGEST_FACTOR_LANE];
  char windows[BAND_BYTES], sums[SUMS_BYTES];
  LineTable columns, sumColumns;
  int64_t rows[PRODUCT_BAND_ROWS], sumRows[PRODUCT_BAND_ROWS];
  int64_t leftDepths[BAND_ROW_BYTES], rightDepths[BAND_ROW_BYTES], stepOffsets[BAND_ROW_BYTES];
  int64_t rowOffsets[PRODUCT_BAND_ROWS];
  KeptPanel kept;
} Scratch;
_Static_assert(sizeof(Scratch) <= PRODUCT_SCRATCH_BYTES && (int)PANEL_BYTES <= BAND_BYTES, "");

/// The rows or the columns, and the factor that moves along them.
typedef struct {
  const Access *access;
  const Factor *factor;
  /// Where the factor is at the tile's first point.
  char *data;
  LineAxes axes, sumAxes, depthAxes;
  int64_t count;
  /// If not empty, the elements that each member of the batch reads. They are turned into lanes
  /// ahead, and the axes then describe those.
  struct {
    int64_t offset, count;
  } span;
} Side;

typedef struct {
  const Kernels *kernels;
  DotKind kind;
  /// Of a sum, and of a factor as the kernel takes it.
  int size, factorSize;
  Scratch *scratch;
  Side *left, *right;
  int64_t depth;
  Box batch;
  int64_t sumStrides[MAX_AXES];
  char *sum;
  /// Where the sums start. If `hasOneStart`, all of its lanes are the same.
  char *start;
  bool hasOneStart;
  Prefetch prefetch;

  // Set by planParts.
  int64_t bandDepth, panelColumns, columnsAtOnce;
  /// Whether the factors are used often enough to be worth a look for a faster kernel.
  bool isExamined;
  /// Whether the kernel reads that factor where it lies, if it is laid out suitably.
  bool leftStays, rightMayStay;
  /// Whether it takes the columns a run at a time, although that leaves lanes idle.
  bool rightStaysInRuns;
  /// Null unless all the right-hand factors are one panel, which is worth keeping.
  KeptPanel *kept;
} Product;

/// The rows and columns whose sums are finished together, at the depths of one band.
typedef struct {
  Matrix left, right, sum;
  const int64_t *rowOffsets, *stepOffsets;
} Section;

static bool needsNoSteps(const Product *product, const Side *side) {
  return !side->factor->numSteps || side->span.count || product->kind == DOT_I32_QUADS;
}

static void readMatrix(const Product *product, const Side *side, const Matrix *part, char *to) {
  if (needsNoSteps(product, side))
    gatherMatrix(product->kernels, part, product->factorSize, to);
  else
    readFactor(product->kernels, side->factor, part, product->size, to, product->scratch->staging);
}

static const int64_t *evenOffsets(int64_t count, int64_t origin, int64_t step, int64_t *table) {
  return lineOffsets(&(Line){.count = count, .origin = origin, .step = step}, table);
}

/// Rows longer than the pitch, which only a product of few rows has, stay dense.
static int64_t pitchOfRows(int64_t bytes) { return maxInt(bytes, DOT_BAND_PITCH); }

static void moveToDepth(const Product *product, Section *section, int64_t first) {
  Scratch *scratch = product->scratch;
  int64_t depth = minInt(product->bandDepth, product->depth - first);
  int64_t rows = section->left.rows.count;
  Line depths = lineOf(&product->left->depthAxes, first, depth, scratch->leftDepths);
  section->left.columns = depths;
  section->right.rows = lineOf(&product->right->depthAxes, first, depth, scratch->rightDepths);
  int64_t terms = termsPerStep(product->kind), steps = divideRoundingUp(depth, terms);
  if (product->leftStays) {
    section->rowOffsets = lineOffsets(&section->left.rows, scratch->rowOffsets);
    for (int64_t step = 0; step < steps; ++step)
      scratch->stepOffsets[step] = lineAt(&depths, step * terms);
    section->stepOffsets = scratch->stepOffsets;
    return;
  }
  section->rowOffsets =
      evenOffsets(rows, 0, pitchOfRows(depth * product->factorSize), scratch->rowOffsets);
  section->stepOffsets = evenOffsets(steps, 0, product->size, scratch->stepOffsets);
}

static Matrix readPanel(const Product *product, const Matrix *part) {
  bool isSuitable = product->rightStaysInRuns ||
                    (lineIsOneRun(&part->columns) && !(product->isExamined && part->rows.offsets));
  if (product->rightMayStay && isSuitable)
    return *part;
  char *panel = product->scratch->panel;
  readMatrix(product, product->right, part, panel);
  return denseMatrix(panel, part->rows.count, part->columns.count, product->factorSize);
}

/// Moves dense rows apart, to the pitch of a band.
static void spreadRows(char *band, int64_t rows, int64_t bytes) {
  for (int64_t row = rows - 1; row > 0; --row)
    memmove(band + row * pitchOfRows(bytes), band + row * bytes, (size_t)bytes);
}

static void multiplyBand(Product *product, const Section *section, Plane start, Plane sum) {
  const Kernels *kernels = product->kernels;
  Scratch *scratch = product->scratch;
  Dot dot = {.rowOffsets = section->rowOffsets,
             .stepOffsets = section->stepOffsets,
             .rows = section->left.rows.count,
             .isLeftCold = product->leftStays && product->depth > SHALLOW_PRODUCT_DEPTH,
             .prefetch = &product->prefetch};
  int64_t depth = section->left.columns.count;
  dot.isLeftABand =
      !product->leftStays && pitchOfRows(depth * product->factorSize) == DOT_BAND_PITCH;
  if (!product->leftStays)
    readMatrix(product, product->left, &section->left, scratch->band);
  LeftFactors left = {0};
  if (product->isExamined)
    left = examineLeftFactors(kernels, product->kind, scratch->band, dot.rows, depth);
  if (left.mayPair) {
    assert(dot.isLeftABand);
    pairLeftFactors(kernels, product->kind, scratch->band, dot.rows * depth, scratch->pairs);
    spreadRows(scratch->pairs, dot.rows, depth * product->factorSize / 2);
  }
  if (!product->leftStays)
    spreadRows(scratch->band, dot.rows, depth * product->factorSize);

  Matrix part = section->right;
  for (int64_t first = 0; first < section->right.columns.count; first += product->panelColumns) {
    part.columns = linePart(&section->right.columns, first,
                            minInt(product->panelColumns, section->right.columns.count - first));
    KeptPanel *right = product->kept ? product->kept : &(KeptPanel){.packedFor = NUM_DOT_KINDS};
    if (!right->panel.data)
      right->panel = readPanel(product, &part);
    dot.right = right->panel;
    dot.start = planeFrom(start, 0, first);
    dot.sum = planeFrom(sum, 0, first);
    DotKind kind = product->isExamined
                       ? chooseDotKind(kernels, product->kind, &left, &right->factors, &dot)
                       : product->kind;
    dot.packed = product->kept ? scratch->packed : NULL;
    dot.isPacked = right->packedFor == kind;
    right->packedFor = kind;
    bool isPaired = termsPerStep(kind) == 2;
    dot.left = isPaired ? scratch->pairs : product->leftStays ? section->left.data : scratch->band;
    kernels->dot.kernels[kind](&dot);
    dot.isLeftCold = false;
  }
}

/// `section` is at its first depth, and is there again afterwards. `at` is its place in the sums.
static void multiplyMatrices(Product *product, Section *section, int64_t at) {
  int size = product->size;
  Plane start = {product->start, 0, size};
  Plane sum = {product->scratch->sums, section->sum.columns.count * size, size};
  section->sum.data = product->start + at;
  if (!product->hasOneStart && !matrixIsPlane(&section->sum, size, &start)) {
    start = sum;
    gatherMatrix(product->kernels, &section->sum, size, start.data);
  }
  section->sum.data = product->sum + at;
  bool isInPlace = matrixIsPlane(&section->sum, size, &sum);
  for (int64_t next = product->bandDepth;; next += product->bandDepth, start = sum) {
    multiplyBand(product, section, start, sum);
    if (product->bandDepth < product->depth)
      moveToDepth(product, section, next < product->depth ? next : 0);
    if (next >= product->depth)
      break;
  }
  if (!isInPlace)
    scatterMatrix(product->kernels, &section->sum, size, sum.data);
}

/// All members of the batch have one layout, so they share a section.
static void multiplyBatch(Product *product, int64_t firstRow, int64_t firstColumn) {
  const Side *left = product->left, *right = product->right;
  Scratch *scratch = product->scratch;
  int64_t rows = minInt(PRODUCT_BAND_ROWS, left->count - firstRow);
  int64_t columns = minInt(product->columnsAtOnce, right->count - firstColumn);
  Section section = {.left.rows = lineOf(&left->axes, firstRow, rows, scratch->rows),
                     .right.columns = lineOf(&right->axes, firstColumn, columns, scratch->columns),
                     .sum.rows = lineOf(&left->sumAxes, firstRow, rows, scratch->sumRows),
                     .sum.columns =
                         lineOf(&right->sumAxes, firstColumn, columns, scratch->sumColumns)};
  moveToDepth(product, &section, 0);
  int64_t point[MAX_AXES] = {0};
  int rank = product->batch.rank;
  do {
    section.left.data = left->data + offsetOfPoint(point, left->access->strides, rank);
    section.right.data = right->data + offsetOfPoint(point, right->access->strides, rank);
    if (right->span.count) {
      char *lanes = scratch->windows;
      runFactorSteps(right->factor, section.right.data + right->span.offset, right->span.count,
                     product->size, lanes);
      section.right.data = lanes - right->span.offset / right->factor->size * product->size;
    }
    multiplyMatrices(product, &section, offsetOfPoint(point, product->sumStrides, rank));
  } while (nextPoint(point, product->batch.extents, rank));
}

/// About how many cycles a matrix product takes with the vectors along `columns`.
static double costOfProduct(const Product *product, const Side *rows, const Side *columns) {
  int64_t width = product->kernels->dot.vectorBytes / product->size;
  double height = (double)rows->count, length = (double)columns->count;
  double depth = (double)product->depth;
  double cost = height * depth * (double)divideRoundingUp(columns->count, width) / 2 /
                termsPerStep(product->kind);
  cost += (double)divideRoundingUp(rows->count, PRODUCT_BAND_ROWS) * depth * length *
          costOfMatrixCopy(&columns->depthAxes, &columns->axes);
  if (!needsNoSteps(product, rows))
    cost += height * depth * costOfMatrixCopy(&rows->axes, &rows->depthAxes);
  if (lineAxesRun(&columns->sumAxes) < columns->count)
    cost += 2 * height * length * costOfMatrixCopy(&rows->sumAxes, &columns->sumAxes);
  return cost;
}

/// The size of the fewest parts of at most `most` that are about equal.
static int64_t evenPart(int64_t whole, int64_t most, int64_t multiple) {
  return minInt(most, divideRoundingUp(whole, divideRoundingUp(whole, most) * multiple) * multiple);
}

/// Whether that factor's runs would keep at least half of a vector's lanes busy.
static bool runsFillVectors(const Product *product, const Side *side) {
  return 2 * lineAxesRun(&side->axes) * product->size >= product->kernels->dot.vectorBytes;
}

enum { STRIP = 32 };

static int64_t panelColumnsFor(int64_t lanes, int64_t depth) {
  return maxInt(STRIP, lanes / depth / STRIP * STRIP);
}

static void planParts(Product *product) {
  enum { STREAMED_PANEL_BYTES = 32 << 10, STREAMED_ROWS = 8, WIDE = 256 };
  const Side *left = product->left, *right = product->right;
  int64_t size = product->factorSize, rows = minInt(left->count, PRODUCT_BAND_ROWS);
  int64_t depth = BAND_ROW_BYTES / size, lanes = PANEL_BYTES / size;
  bool isFew = rows <= DOT_FEW_ROWS, isByRows = lineAxesRun(&right->axes) > 1;
  // With few rows, the time goes into reading the right-hand factors, which is best in long runs.
  if (isFew) {
    lanes = isByRows ? STREAMED_PANEL_BYTES / size : lanes;
    depth = isByRows ? minInt(depth, maxInt(STREAMED_ROWS, lanes / right->count / 4 * 4))
                     : minInt(BAND_ROW_BYTES, lanes / STRIP);
    depth = product->depth <= STRIP ? STRIP : depth;
  }
  product->bandDepth = evenPart(product->depth, depth, 4);
  product->panelColumns = panelColumnsFor(lanes, product->bandDepth);
  product->columnsAtOnce = minInt(LONGEST_LINE, SUMS_BYTES / product->size / rows / STRIP * STRIP);

  const char *first[2] = {left->factor->numSteps ? NULL : left->data,
                          right->factor->numSteps ? NULL : right->data};
  product->isExamined = !isFew && (product->kind != DOT_F32 || right->count >= STRIP) &&
                        mayHaveFasterKind(product->kernels, product->kind, first);
  // A copy pays if it is read for many columns, or if the original would crowd a few cache sets.
  bool isShallow = product->depth <= SHALLOW_PRODUCT_DEPTH;
  product->leftStays = needsNoSteps(product, left) && !product->isExamined &&
                       lineAxesRun(&left->depthAxes) % termsPerStep(product->kind) == 0 &&
                       (right->count < WIDE || left->depthAxes.rank > 1);
  product->rightMayStay =
      needsNoSteps(product, right) && (isFew || isShallow || right->count <= 2L * STRIP);
  product->rightStaysInRuns = isFew && product->rightMayStay && product->kind != DOT_I32_QUADS &&
                              runsFillVectors(product, right);
  if (product->rightStaysInRuns && right->axes.rank > 1)
    product->panelColumns = product->columnsAtOnce;
}

int64_t mostKeptColumns(int64_t depth, int size) {
  return panelColumnsFor(PANEL_BYTES / size, divideRoundingUp(depth, 4) * 4);
}

static void findKeptPanel(Product *product) {
  const Side *right = product->right;
  KeptPanel *kept = &product->scratch->kept;
  if (product->depth > minInt(product->bandDepth, DOT_MOST_KEPT_DEPTH) ||
      right->count >
          minInt(mostKeptColumns(product->depth, product->size), product->columnsAtOnce) ||
      product->left->count <= DOT_FEW_ROWS || product->left->count > PRODUCT_BAND_ROWS / 2 ||
      product->kind == DOT_I32_QUADS ||
      productOf(product->batch.extents, product->batch.rank) > 1) {
    kept->access = NULL;
    return;
  }
  if (kept->access != right->access || kept->data != right->data ||
      !lineAxesAreEqual(&kept->axes, &right->axes))
    *kept = (KeptPanel){right->access, right->data, right->axes, .packedFor = NUM_DOT_KINDS};
  assert(right->count <= product->panelColumns);
  product->kept = kept;
  // Rows are read far faster than the strips that cross them.
  product->rightMayStay = false;
}

void resetProductScratch(char *scratch) { ((Scratch *)scratch)->kept.access = NULL; }

/// Where windows overlap and few rows share them, as in a depthwise convolution, the steps of a
/// factor would otherwise run many times on each element.
static void convertWindowsAhead(const Product *product, const Side *rows, Side *columns) {
  enum { FEWEST_READS = 2 };
  LineAxes *both[] = {&columns->axes, &columns->depthAxes};
  int64_t size = columns->factor->size, offset = 0, count = 1;
  for (int i = 0; i < 2; ++i)
    for (int axis = 0; axis < both[i]->rank; ++axis) {
      if (both[i]->strides[axis] % size)
        return;
      int64_t reach = both[i]->strides[axis] * (both[i]->extents[axis] - 1);
      offset += minInt(reach, 0);
      count += llabs(reach) / size;
    }
  if (!columns->factor->numSteps || rows->count > DOT_FEW_ROWS ||
      count * FEWEST_READS > columns->count * product->depth || count * product->size > BAND_BYTES)
    return;
  columns->span.offset = offset;
  columns->span.count = count;
  for (int i = 0; i < 2; ++i) {
    both[i]->size = product->size;
    for (int axis = 0; axis < both[i]->rank; ++axis)
      both[i]->strides[axis] = both[i]->strides[axis] / size * product->size;
  }
}

static bool isSignedByte(const Kernels *kernels, const Factor *factor) {
  return factor->numSteps == 1 &&
         factor->steps->kernel == kernels->lanes[OP_SIGN_EXTEND][0][sizeClass(sizeof(int32_t))] &&
         factor->size == 1;
}

static Side sideOf(const Access *access, const Box *tile, int sumSize) {
  const Factor *factor = factorOf(access);
  Side side = {.access = access,
               .factor = factor,
               .data = access->buffer->data + boxStartIn(tile, access),
               .axes.size = factor->size,
               .sumAxes.size = sumSize,
               .depthAxes.size = factor->size,
               .count = 1};
  for (int axis = 0; axis < factor->depth.rank; ++axis)
    lineAxesAdd(&side.depthAxes, factor->depth.extents[axis], factor->depthStrides[axis]);
  return side;
}

/// What the tile will load in the way of whole rows, such as the weight that an adapter is added
/// to. Memory would otherwise be idle during the product, and the core during the load.
static Prefetch matrixLoadOf(const Program *program, const Box *tile, int64_t lanesInVector) {
  for (ptrdiff_t r = 0; r < arrlen(program->code); ++r) {
    if (program->code[r].opcode != OP_LOAD)
      continue;
    const Access *load = &program->accesses[program->code[r].access];
    int inner = fastestAxis(program, load, 0);
    int outer = inner < 0 ? inner : fastestAxis(program, load, 1U << inner);
    if (outer < 0 || load->strides[inner] != program->code[r].size)
      continue;
    Prefetch rows = {load->buffer->data + boxStartIn(tile, load),
                     tile->extents[outer],
                     tile->extents[inner] * load->strides[inner],
                     load->strides[outer],
                     0,
                     lanesInVector * load->strides[inner]};
    // A prefetch does nothing on a page that is not mapped yet.
    for (int64_t row = rows.rows - 1; row >= 0;
         row -= divideRoundingUp(FAULT_WINDOW, llabs(rows.rowStride)))
      (void)*(const volatile char *)(rows.data + row * rows.rowStride);
    return rows;
  }
  return (Prefetch){0};
}

void runProduct(const Kernels *kernels, const Program *program, const Instruction *instruction,
                const Box *tile, const char *start, char *out, char *scratch) {
  const Access *pair = &program->accesses[instruction->access];
  int size = instruction->size;
  Side sides[2] = {sideOf(&pair[0], tile, size), sideOf(&pair[1], tile, size)};
  Product product = {.kernels = kernels,
                     .kind = (DotKind)instruction->parameter,
                     .size = size,
                     .factorSize = size,
                     .scratch = (Scratch *)scratch,
                     .depth = pair->depth,
                     .batch = *tile,
                     .sum = out,
                     .start = (char *)start,
                     .hasOneStart = program->code[instruction->operands[0]].opcode == OP_CONSTANT,
                     .prefetch = matrixLoadOf(program, tile, kernels->dot.vectorBytes / size)};
  denseStrides(product.sumStrides, tile->extents, tile->rank, size);
  for (int axis = 0; axis < tile->rank; ++axis) {
    int i = pair[1].strides[axis] != 0;
    if (pair[!i].strides[axis])
      continue;
    lineAxesAdd(&sides[i].axes, tile->extents[axis], pair[i].strides[axis]);
    lineAxesAdd(&sides[i].sumAxes, tile->extents[axis], product.sumStrides[axis]);
    sides[i].count *= tile->extents[axis];
    product.batch.extents[axis] = 1;
  }

  int longer = sides[1].count > sides[0].count;
  convertWindowsAhead(&product, &sides[!longer], &sides[longer]);
  if (product.kind == DOT_I32 && !sides[longer].span.count && kernels->dot.kernels[DOT_I32_QUADS] &&
      isSignedByte(kernels, sides[0].factor) && isSignedByte(kernels, sides[1].factor)) {
    product.kind = DOT_I32_QUADS;
    product.factorSize = 1;
  }
  int right = sides[longer].span.count ? longer
                                       : costOfProduct(&product, &sides[0], &sides[1]) <=
                                             costOfProduct(&product, &sides[1], &sides[0]);
  product.left = &sides[!right];
  product.right = &sides[right];
  planParts(&product);
  findKeptPanel(&product);
  for (int64_t row = 0; row < product.left->count; row += PRODUCT_BAND_ROWS)
    for (int64_t column = 0; column < product.right->count; column += product.columnsAtOnce)
      multiplyBatch(&product, row, column);
}
