// The operands that give a tensor's dynamic extents, as in tensor.empty and tensor.extract_slice.

#include "capi/bridge/queries.h"
#include "passes/ops/shapes/rules.h"

#define SEGMENTS "operandSegmentSizes"
enum { MAX_SEGMENTS = 8 };

MlirType sizedType(MlirOperation op, const SizeOperands *sizes) {
  return sizes->describesOperand ? operandType(op, 0) : resultType(op, 0);
}

static bool isDynamicEntry(MlirAttribute list, intptr_t index) {
  return mlirShapedTypeIsDynamicSize(mlirDenseI64ArrayGetElement(list, index));
}

int findSizeOperands(MlirOperation op, const SizeOperands *sizes, MlirType declared, int *first,
                     int *dimensions) {
  *first = sizes->first;
  int count = (int)mlirOperationGetNumOperands(op) - *first;
  if (sizes->segment >= 0) {
    MlirAttribute segments = opAttribute(op, SEGMENTS);
    for (int i = 0; i < sizes->segment; ++i)
      *first += mlirDenseI32ArrayGetElement(segments, i);
    count = mlirDenseI32ArrayGetElement(segments, sizes->segment);
  }
  // A slice may drop dimensions, but only static ones, so the dynamic ones still come in order.
  PartialShape shape = tensorShape(declared);
  MlirAttribute list =
      sizes->attribute ? opAttribute(op, sizes->attribute) : mlirAttributeGetNull();
  int listed = sizes->attribute ? (int)mlirDenseArrayGetNumElements(list) : -1;
  int start = sizes->listsLastDimensions ? shape.rank - listed : 0, found = 0;
  for (int d = start; d < shape.rank && found < count; ++d)
    if (start + listed == shape.rank ? isDynamicEntry(list, d - start)
                                     : shape.extents[d] == UNKNOWN)
      dimensions[found++] = d;
  return found;
}

bool mergeSizeOperands(Site *site, PartialShape *shape) {
  const SizeOperands *sizes = site->rule->sizes;
  int first, dimensions[MAX_SHAPE_RANK];
  int count = findSizeOperands(site->op, sizes, sizedType(site->op, sizes), &first, dimensions);
  for (int i = 0; i < count; ++i)
    if (!mergeSize(site, shape, dimensions[i], factInteger(&site->operands[first + i])))
      return false;
  return true;
}

static void fillSizeList(MlirOperation op, const char *name, const int64_t *extents, int count) {
  MlirAttribute list = opAttribute(op, name);
  intptr_t length = mlirDenseArrayGetNumElements(list);
  int64_t *entries = allocate((size_t)length, sizeof *entries);
  for (intptr_t i = 0, next = 0; i < length; ++i) {
    entries[i] = mlirDenseI64ArrayGetElement(list, i);
    if (!isDynamicEntry(list, i) || next == count)
      continue;
    if (extents[next] != UNKNOWN)
      entries[i] = extents[next];
    ++next;
  }
  mlirOperationSetInherentAttributeByName(
      op, ref(name), mlirDenseI64ArrayGet(mlirOperationGetContext(op), length, entries));
  free(entries);
}

static void shrinkSegment(MlirOperation op, int segment, int by) {
  MlirAttribute old = opAttribute(op, SEGMENTS);
  int32_t lengths[MAX_SEGMENTS];
  int count = (int)mlirDenseArrayGetNumElements(old);
  for (int i = 0; i < count; ++i)
    lengths[i] = mlirDenseI32ArrayGetElement(old, i) - (i == segment ? by : 0);
  mlirOperationSetInherentAttributeByName(
      op, ref(SEGMENTS), mlirDenseI32ArrayGet(mlirOperationGetContext(op), count, lengths));
}

void dropStaticSizes(MlirOperation op, const SizeOperands *sizes, MlirType declared) {
  int first, dimensions[MAX_SHAPE_RANK], numDropped = 0;
  int count = findSizeOperands(op, sizes, declared, &first, dimensions);
  PartialShape shape = tensorShape(sizedType(op, sizes));
  int64_t extents[MAX_SHAPE_RANK];
  bool *drop = allocate((size_t)mlirOperationGetNumOperands(op), sizeof *drop);
  for (int i = 0; i < count; ++i) {
    extents[i] = shape.extents[dimensions[i]];
    drop[first + i] = extents[i] != UNKNOWN;
    numDropped += drop[first + i];
  }
  if (numDropped) {
    bridgeOpEraseOperands(op, drop);
    if (sizes->attribute)
      fillSizeList(op, sizes->attribute, extents, count);
    if (sizes->segment >= 0)
      shrinkSegment(op, sizes->segment, numDropped);
  }
  free(drop);
}
