// TOSA has no indexing maps. But a * b is the transpose of (b transposed) * (a transposed), with
// the same sums in the same order. That takes the transpose off the weight, and puts one on the
// other factor and one on the result.

#include "capi/core/data_type.h"
#include "passes/plan/rewrite/draft.h"
#include "passes/transforms/fuse/site.h"

/// The dimensions of each factor, and of the result.
enum { BATCH, ROWS, COLUMNS, MATMUL_RANK };

typedef struct {
  int64_t extents[MATMUL_RANK];
} Matrices;

static Matrices matricesOf(MlirType type) {
  Matrices shape;
  for (int d = 0; d < MATMUL_RANK; ++d)
    shape.extents[d] = mlirShapedTypeGetDimSize(type, d);
  return shape;
}

static Matrices transposed(Matrices shape) {
  return (Matrices){{shape.extents[BATCH], shape.extents[COLUMNS], shape.extents[ROWS]}};
}

static MlirType typeOf(Matrices shape, MlirType like) {
  return mlirRankedTensorTypeGet(MATMUL_RANK, shape.extents, elementTypeOf(like),
                                 mlirAttributeGetNull());
}

/// Whether one matrix of the weight serves the whole batch.
static bool isRepeated(const FusionSite *site) {
  return !site->layout.strides[BATCH] && site->layout.extents[BATCH] != 1;
}

static int64_t bytesAtLeast(MlirType type) {
  int64_t bytes = elementOf(type).size;
  for (int d = 0; d < MATMUL_RANK; ++d)
    bytes = saturatingMultiply(bytes, maxInt(mlirShapedTypeGetDimSize(type, d), 1));
  return bytes;
}

int64_t bytesMovedBySwap(const FusionSite *site) {
  MlirType other = operandType(site->consumer, 1 - site->operand);
  MlirType result = resultType(site->consumer, 0);
  if (!mlirTypeIsARankedTensor(other) || !mlirTypeIsARankedTensor(result))
    return -1;
  // Each matrix of the weight must lie column by column.
  const int64_t *extents = site->layout.extents, *strides = site->layout.strides;
  int64_t stride = 1;
  for (int d = ROWS; d < MATMUL_RANK; stride *= extents[d++])
    if (extents[d] <= 0 || (extents[d] != 1 && strides[d] != stride))
      return -1;
  // A tosa.reshape can infer only one extent.
  int summed = site->operand ? COLUMNS : ROWS, own = ROWS + COLUMNS - summed;
  if (isRepeated(site) &&
      (mlirShapedTypeIsDynamicDim(other, summed) || mlirShapedTypeIsDynamicDim(result, summed) ||
       (mlirShapedTypeIsDynamicDim(result, BATCH) && mlirShapedTypeIsDynamicDim(result, own))))
    return -1;
  return saturatingAdd(bytesAtLeast(other), bytesAtLeast(result));
}

static MlirValue draftMatrices(Draft *draft, MlirValue value, Matrices shape) {
  return draftTosaReshape(draft, value, MATMUL_RANK, shape.extents);
}

static MlirValue draftTranspose(Draft *draft, MlirValue value) {
  return draftTosaTranspose(draft, value, (int32_t[]){BATCH, COLUMNS, ROWS});
}

/// A matmul widens its factors to the type of its sums. If casts have done that to both, from the
/// same half-precision type, this gives the other factor as it was before. Otherwise null.
static MlirValue findNarrowFactor(const FusionSite *site) {
  MlirValue none = {NULL}, value = mlirOperationGetOperand(site->consumer, 1 - site->operand);
  MlirType wide = mlirValueGetType(value),
           narrow = elementTypeOf(mlirValueGetType(siteWeight(site)));
  int numCasts = 0, numDynamic = 0;
  for (ptrdiff_t i = 0; i < arrlen(site->links); ++i)
    numCasts += !mlirOperationIsNull(site->links[i].conversion);
  for (int d = 0; d < MATMUL_RANK; ++d)
    numDynamic += mlirShapedTypeIsDynamicDim(wide, d);
  if (numCasts != 1 || numDynamic > 1 || !mlirTypeIsAF32(elementTypeOf(wide)) ||
      (!mlirTypeIsABF16(narrow) && !mlirTypeIsAF16(narrow)))
    return none;
  CopyLink link;
  for (int depth = 0; depth < MOST_LINKS && readLink(definingOp(value), &link); ++depth) {
    value = link.input;
    if (link.kind != COPY_RESHAPE && link.kind != COPY_RETYPE)
      break;
    if (!mlirOperationIsNull(link.conversion))
      return mlirTypeEqual(elementTypeOf(mlirValueGetType(value)), narrow) ? value : none;
  }
  return none;
}

/// TOSA allows floats no other zero point.
static MlirValue draftZeroPoint(Draft *draft, MlirType element) {
  MlirType type = mlirRankedTensorTypeGet(1, (int64_t[]){1}, element, mlirAttributeGetNull());
  MlirAttribute zero = mlirFloatAttrDoubleGet(mlirTypeGetContext(type), element, 0);
  return draftOpWith(draft, "tosa.const", 0, NULL, type,
                     namedAttribute("values", mlirDenseElementsAttrSplatGet(type, zero)));
}

/// The transpose of the operand, from the weight as it lies.
static MlirValue draftWeight(Draft *draft, const FusionSite *site, bool keepsCasts) {
  const int64_t *extents = site->layout.extents;
  Matrices shape = {{isRepeated(site) ? 1 : extents[BATCH], extents[COLUMNS], extents[ROWS]}};
  MlirValue weight = draftMatrices(draft, siteWeight(site), shape);
  for (ptrdiff_t i = arrlen(site->links) - 1; keepsCasts && i >= 0; --i)
    if (!mlirOperationIsNull(site->links[i].conversion))
      weight =
          draftOp(draft, "tosa.cast", 1, &weight, typeOf(shape, resultType(site->links[i].op, 0)));
  return weight;
}

/// One matrix with the rows of the whole batch.
static Matrices stacked(Matrices shape) {
  int64_t batch = shape.extents[BATCH], rows = shape.extents[ROWS];
  return (Matrices){
      {1,
       minInt(batch, rows) < 0 ? mlirShapedTypeGetDynamicSize() : saturatingMultiply(batch, rows),
       shape.extents[COLUMNS]}};
}

MlirOperation swapFactors(Rewriter *rewriter, const FusionSite *site) {
  MlirOperation op = site->consumer;
  Draft draft = {op, mlirOperationGetLocation(op), NULL};
  MlirValue other = mlirOperationGetOperand(op, 1 - site->operand);
  MlirType type = resultType(op, 0);
  bool isWeightFirst = site->operand == 0, stacks = isRepeated(site);

  MlirValue narrow = findNarrowFactor(site);
  MlirValue zeroPoints[] = {mlirOperationGetOperand(op, 2), mlirOperationGetOperand(op, 3)};
  if (!mlirValueIsNull(narrow)) {
    rewriterRelease(rewriter, other);
    rewriterRelease(rewriter, zeroPoints[0]);
    rewriterRelease(rewriter, zeroPoints[1]);
    other = draftMatrices(&draft, narrow, matricesOf(mlirValueGetType(other)));
    zeroPoints[0] = zeroPoints[1] = draftZeroPoint(&draft, elementTypeOf(mlirValueGetType(other)));
  }

  // A weight that is repeated meets the batch as one matrix, stacked while its own dimension is
  // the rows.
  if (isWeightFirst)
    other = draftTranspose(&draft, other);
  if (stacks)
    other = draftMatrices(&draft, other, stacked(matricesOf(mlirValueGetType(other))));
  if (!isWeightFirst)
    other = draftTranspose(&draft, other);
  Matrices whole = isWeightFirst ? transposed(matricesOf(type)) : matricesOf(type);
  Matrices product = stacks ? stacked(whole) : whole;

  MlirValue weight = draftWeight(&draft, site, mlirValueIsNull(narrow));
  MlirValue operands[] = {isWeightFirst ? other : weight, isWeightFirst ? weight : other,
                          zeroPoints[1], zeroPoints[0]};
  MlirOperation swapped = insertBefore(op, mlirOperationClone(op));
  mlirOperationSetOperands(swapped, COUNT_OF(operands), operands);
  MlirValue result = mlirOperationGetResult(swapped, 0);
  mlirValueSetType(result, typeOf(isWeightFirst ? product : transposed(product), type));

  if (!isWeightFirst)
    result = draftTranspose(&draft, result);
  result = draftMatrices(&draft, result, whole);
  if (isWeightFirst)
    result = draftTranspose(&draft, result);
  draftKeep(&draft);
  rewriterRelease(rewriter, mlirOperationGetOperand(op, site->operand));
  mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, 0), result);
  mlirOperationDestroy(op);
  return definingOp(result);
}
