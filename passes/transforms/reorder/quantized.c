#include "passes/transforms/reorder/quantized.h"

#include "mlir-c/Dialect/Quant.h"

/// How many neighbours along the dimension share a scale.
static int64_t blockSizeOf(MlirType tensor, int dimension) {
  MlirType type = elementTypeOf(tensor);
  if (mlirTypeIsAUniformQuantizedPerAxisType(type) &&
      mlirUniformQuantizedPerAxisTypeGetQuantizedDimension(type) == dimension)
    return 1;
  for (intptr_t i = 0; mlirTypeIsAUniformQuantizedSubChannelType(type) &&
                       i < mlirUniformQuantizedSubChannelTypeGetNumBlockSizes(type);
       ++i)
    if (mlirUniformQuantizedSubChannelTypeGetQuantizedDimension(type, i) == dimension)
      return mlirUniformQuantizedSubChannelTypeGetBlockSize(type, i);
  return mlirShapedTypeGetDimSize(tensor, dimension);
}

/// 0 for a type that is not uniform.
static int64_t countScales(MlirType type) {
  if (mlirTypeIsAUniformQuantizedPerAxisType(type))
    return mlirUniformQuantizedPerAxisTypeGetNumDims(type);
  if (mlirTypeIsAUniformQuantizedSubChannelType(type))
    return mlirElementsAttrGetNumElements(mlirUniformQuantizedSubChannelTypeGetScales(type));
  return mlirTypeIsAUniformQuantizedType(type);
}

bool readScaleMap(MlirType tensor, IndexMap *map) {
  *map = (IndexMap){0};
  int64_t stride = countScales(elementTypeOf(tensor));
  for (int d = 0; d < mlirShapedTypeGetRank(tensor); ++d) {
    int64_t extent = mlirShapedTypeGetDimSize(tensor, d), size = blockSizeOf(tensor, d);
    if (size <= 0 || extent % size || stride % (extent / size))
      return false;
    stride /= extent / size;
    if (!indexMapAppend(map, extent / size, stride) || !indexMapAppend(map, size, 0))
      return false;
  }
  return stride == 1;
}

/// Where entry `n` of the new table lies in the old one. Padding repeats the last scale.
static int64_t oldPosition(const WeightExpression *expression, const IndexMap *scales, int64_t n) {
  int64_t point[PRERUN_MAX_RANK] = {0}, position = scales->offset;
  const Axes *loops = &expression->loops;
  for (int loop = loops->count - 1; loop >= 0; --loop) {
    if (!scales->strides[loops->dimensions[loop]])
      continue;
    point[loops->dimensions[loop]] += n % loops->extents[loop] * stepOfLoop(expression, loop);
    n /= loops->extents[loop];
  }
  for (int i = 0; i < scales->rank; ++i)
    position += minInt(point[i], scales->extents[i] - 1) * scales->strides[i];
  return position;
}

static MlirAttribute entryAt(MlirAttribute table, int64_t position) {
  MlirType type = mlirAttributeGetType(table);
  uint64_t point[PRERUN_MAX_RANK];
  for (int64_t d = mlirShapedTypeGetRank(type) - 1; d >= 0; --d) {
    point[d] = (uint64_t)(position % mlirShapedTypeGetDimSize(type, d));
    position /= mlirShapedTypeGetDimSize(type, d);
  }
  return mlirElementsAttrGetValue(table, mlirShapedTypeGetRank(type), point);
}

static void readEntry(MlirType type, int64_t position, double *scale, int64_t *zeroPoint) {
  if (mlirTypeIsAUniformQuantizedPerAxisType(type)) {
    *scale = mlirUniformQuantizedPerAxisTypeGetScale(type, position);
    *zeroPoint = mlirUniformQuantizedPerAxisTypeGetZeroPoint(type, position);
    return;
  }
  MlirAttribute zero = entryAt(mlirUniformQuantizedSubChannelTypeGetZeroPoints(type), position);
  *scale = mlirFloatAttrGetValueDouble(
      entryAt(mlirUniformQuantizedSubChannelTypeGetScales(type), position));
  *zeroPoint = mlirQuantizedTypeIsSigned(type) ? mlirIntegerAttrGetValueSInt(zero)
                                               : (int64_t)mlirIntegerAttrGetValueUInt(zero);
}

/// The new scales and zero points. A dimension of `shape` is that of the tensor, or 1.
typedef struct {
  int rank, numVarying;
  int32_t varying[PRERUN_MAX_RANK];
  int64_t shape[PRERUN_MAX_RANK], count;
  double *scales;
  int64_t *zeroPoints;
} ScaleTable;

static MlirAttribute tableAttribute(const ScaleTable *table, MlirType element) {
  MlirAttribute *entries = allocate((size_t)table->count, sizeof(MlirAttribute));
  for (int64_t n = 0; n < table->count; ++n)
    entries[n] = mlirTypeIsAFloat(element) ? mlirFloatAttrDoubleGet(mlirTypeGetContext(element),
                                                                    element, table->scales[n])
                                           : mlirIntegerAttrGet(element, table->zeroPoints[n]);
  MlirAttribute attribute = mlirDenseElementsAttrGet(
      mlirRankedTensorTypeGet(table->rank, table->shape, element, mlirAttributeGetNull()),
      table->count, entries);
  free(entries);
  return attribute;
}

static MlirType typeWithTable(MlirType old, ScaleTable *table) {
  unsigned flags = mlirQuantizedTypeGetFlags(old);
  MlirType storage = mlirQuantizedTypeGetStorageType(old);
  MlirType expressed = mlirQuantizedTypeGetExpressedType(old);
  int64_t low = mlirQuantizedTypeGetStorageTypeMin(old);
  int64_t high = mlirQuantizedTypeGetStorageTypeMax(old);
  if (!table->numVarying)
    return mlirUniformQuantizedTypeGet(flags, storage, expressed, *table->scales,
                                       *table->zeroPoints, low, high);
  if (table->numVarying == 1)
    return mlirUniformQuantizedPerAxisTypeGet(flags, storage, expressed, table->count,
                                              table->scales, table->zeroPoints, *table->varying,
                                              low, high);
  int64_t blockSizes[PRERUN_MAX_RANK];
  for (int i = 0; i < table->numVarying; ++i)
    blockSizes[i] = 1;
  return mlirUniformQuantizedSubChannelTypeGet(
      flags, storage, expressed, tableAttribute(table, expressed), tableAttribute(table, storage),
      table->numVarying, table->varying, blockSizes, low, high);
}

MlirType movedQuantizedType(const WeightExpression *expression, const ExpressionTerm *cast,
                            MlirType element) {
  if (mlirTypeIsAUniformQuantizedType(element))
    return element;
  ScaleTable table = {.count = 1};
  for (int loop = 0; loop < expression->loops.count; ++loop) {
    if (!loopIsAlong(expression, loop, cast->axes))
      continue;
    bool varies = loopIsAlong(expression, loop, indexMapVaryingAxes(&cast->scales));
    table.count *= table.shape[table.rank] = varies ? expression->loops.extents[loop] : 1;
    if (table.shape[table.rank] > 1)
      table.varying[table.numVarying++] = table.rank;
    ++table.rank;
  }
  table.scales = allocate((size_t)table.count, sizeof(double));
  table.zeroPoints = allocate((size_t)table.count, sizeof(int64_t));
  for (int64_t n = 0; n < table.count; ++n)
    readEntry(element, oldPosition(expression, &cast->scales, n), &table.scales[n],
              &table.zeroPoints[n]);
  MlirType type = typeWithTable(element, &table);
  free(table.scales);
  free(table.zeroPoints);
  return type;
}
