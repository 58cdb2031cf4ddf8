#include "passes/eval/tiles/product.h"

#include "passes/eval/tiles/tiling.h"

/// A strip of the right-hand factors stays in the first-level cache, and a band of the left-hand
/// ones in the second. The band's rows are an odd count of lines apart, to use every cache set.
enum { STRIP_BYTES = 16 << 10, BAND_DEPTH_BYTES = 1 << 10, BAND_ROW_BYTES = BAND_DEPTH_BYTES + 64 };
_Static_assert(STRIP_BYTES + DEEP_DOT_ROWS * BAND_ROW_BYTES <= PRODUCT_SCRATCH_BYTES, "");

/// sum[rows][columns] = start + left[rows][depth] * right[depth][columns]
typedef struct {
  DotKernel *dot;
  CopyKernel *copy;
  Plane sum, left, right;
  const char *start;
  int64_t rows, columns, depth;
} Product;

static Product partOf(Product whole, int64_t row, int64_t column, int64_t k) {
  Product part = whole;
  part.sum = planeFrom(whole.sum, row, column);
  part.start = k ? part.sum.data : whole.start + (part.sum.data - whole.sum.data);
  part.left = planeFrom(whole.left, row, k);
  part.right = planeFrom(whole.right, k, column);
  part.rows -= row;
  part.columns -= column;
  part.depth -= k;
  return part;
}

static void multiply(const Product *product) {
  product->dot(product->sum, product->start, product->left, product->right, product->rows,
               product->columns, product->depth);
}

static void multiplyByStrips(Product band, int64_t width, char *scratch) {
  int64_t size = band.sum.column;
  if (band.columns > width) {
    Plane packed = {scratch + STRIP_BYTES, BAND_ROW_BYTES, size};
    band.copy(packed, band.left, band.rows, band.depth);
    band.left = packed;
  }
  for (int64_t column = 0; column < band.columns; column += width) {
    Product strip = partOf(band, 0, column, 0);
    strip.columns = minInt(strip.columns, width);
    Plane packed = {scratch, strip.columns * size, size};
    band.copy(packed, strip.right, strip.depth, strip.columns);
    strip.right = packed;
    multiply(&strip);
  }
}

static void multiplyInCache(const Kernels *kernels, Product product, char *scratch) {
  int64_t size = product.sum.column;
  // Copying pays only for factors that are used often, or that the kernel cannot read.
  if (product.right.column == size && product.depth <= SHALLOW_DOT) {
    multiply(&product);
    return;
  }
  int64_t depth = minInt(STRIP_BYTES / kernels->dot.stripBytes, BAND_DEPTH_BYTES / size);
  for (int64_t row = 0; row < product.rows; row += DEEP_DOT_ROWS)
    for (int64_t k = 0; k < product.depth; k += depth) {
      Product band = partOf(product, row, 0, k);
      band.rows = minInt(band.rows, DEEP_DOT_ROWS);
      band.depth = minInt(band.depth, depth);
      multiplyByStrips(band, kernels->dot.stripBytes / size, scratch);
    }
}

void runProduct(const Kernels *kernels, const Instruction *instruction, const Access *pair,
                const Box *tile, const char *start, char *out, char *scratch) {
  int size = instruction->size, column = boxColumnAxis(tile);
  bool swap = pair[0].strides[column] != 0;
  const Access *left = &pair[swap], *right = &pair[!swap];
  Product product = {.dot = kernels->dot.kernels[instruction->parameter == OP_FLOAT_ADD][size == 8],
                     .copy = kernels->copy[sizeClass(size)],
                     .rows = 1,
                     .columns = 1,
                     .depth = left->depth};

  // The kernel takes a column axis on which `left` is fixed, and a row axis on which `right` is.
  Box outer = *tile;
  if (tile->rank && !left->strides[column]) {
    product.columns = outer.extents[column];
    outer.extents[column] = 1;
  }
  int row = 0;
  for (int axis = 0; axis < tile->rank; ++axis)
    if (!right->strides[axis] && outer.extents[axis] > product.rows)
      product.rows = outer.extents[row = axis];
  if (product.rows > 1)
    outer.extents[row] = 1;

  int64_t sumStrides[MAX_AXES] = {0}, point[MAX_AXES] = {0};
  denseStrides(sumStrides, tile->extents, tile->rank, size);
  do {
    int64_t at = offsetOfPoint(point, sumStrides, tile->rank);
    product.sum = (Plane){out + at, sumStrides[row], size};
    product.start = start + at;
    product.left = (Plane){left->buffer->data + boxStartIn(tile, left) +
                               offsetOfPoint(point, left->strides, tile->rank),
                           left->strides[row], left->depthStride};
    product.right = (Plane){right->buffer->data + boxStartIn(tile, right) +
                                offsetOfPoint(point, right->strides, tile->rank),
                            right->depthStride, right->strides[column]};
    multiplyInCache(kernels, product, scratch);
  } while (nextPoint(point, outer.extents, tile->rank));
}
