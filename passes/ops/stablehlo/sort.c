// Evaluates stablehlo.sort, and checks that its comparator allows only one result.

#include "passes/ops/stablehlo/sort_keys.h"

/// Asks the comparator about the elements at two positions.
static bool comesBefore(Elements *elements, int64_t a, int64_t b, bool *does) {
  for (int i = 0; i < elements->call->numOperands; ++i) {
    elements->arguments[2L * i] = scalarAt(elements, i, a);
    elements->arguments[2L * i + 1] = scalarAt(elements, i, b);
  }
  if (!runOnScalars(elements, 0))
    return false;
  *does = valueInteger(elements->results[0], 1);
  return true;
}

/// A merge sort, since qsort is not stable and may crash on a comparator that is no order. `spare`
/// has room for `count` positions.
static bool sortPositions(Elements *elements, int64_t *positions, int64_t *spare, int64_t count) {
  int64_t half = count / 2, left = 0, right = half;
  if (count < 2)
    return true;
  if (!sortPositions(elements, positions, spare, half) ||
      !sortPositions(elements, positions + half, spare, count - half))
    return false;
  for (int64_t i = 0; i < count; ++i) {
    bool takesRight = left == half;
    if (left < half && right < count &&
        !comesBefore(elements, positions[right], positions[left], &takesRight))
      return false;
    spare[i] = positions[takesRight ? right++ : left++];
  }
  memcpy(positions, spare, (size_t)count * sizeof(int64_t));
  return true;
}

/// Neighbours that differ may tie only in a stable sort. Ties must also be transitive, which they
/// are not if the comparator meets a NaN without ordering it.
static bool requireOneOrder(Elements *elements, const int64_t *positions, int64_t count) {
  Call *call = elements->call;
  for (int64_t i = 1, firstOfRun = 0; i < count; ++i) {
    bool differs = false, isBefore = false, isAfter = false, followsFirst = false;
    for (int operand = 0; operand < call->numOperands; ++operand)
      differs |= memcmp(elementAt(elements, operand, positions[i - 1]),
                        elementAt(elements, operand, positions[i]),
                        (size_t)call->operands[operand]->size) != 0;
    if (differs && !comesBefore(elements, positions[i - 1], positions[i], &isBefore))
      return false;
    firstOfRun = isBefore ? i : firstOfRun;
    if (!differs || isBefore)
      continue;
    if (!comesBefore(elements, positions[i], positions[firstOfRun], &isAfter) ||
        !comesBefore(elements, positions[firstOfRun], positions[i], &followsFirst))
      return false;
    if (isAfter || followsFirst || !isSet(call, "is_stable"))
      return engineFail(call->engine, REASON_UNSPECIFIED);
  }
  return true;
}

static bool sortAll(Elements *elements, int dimension) {
  Call *call = elements->call;
  const Shape *shape = &call->operands[0]->shape;
  int64_t count = shape->extents[dimension];
  int64_t stride = productOf(shape->extents + dimension + 1, shape->rank - dimension - 1);
  Status status = sortByKeys(elements, count, stride);
  if (status.code != CODE_RETRY)
    return engineCheck(call->engine, status);
  // The positions of one line, and after them room for as many positions or elements.
  Buffer *room = engineAllocate(
      call->engine, saturatingMultiply(count, (int64_t)(sizeof(int64_t) + sizeof(Lane))));
  if (!room)
    return false;
  int64_t *positions = (int64_t *)room->data;
  char *spare = (char *)(positions + count);
  bool succeeded = true;
  for (int64_t line = 0; succeeded && count && line < shapeElements(shape) / count; ++line) {
    int64_t first = line / stride * stride * count + line % stride;
    for (int64_t i = 0; i < count; ++i)
      positions[i] = first + i * stride;
    succeeded = sortPositions(elements, positions, positions + count, count) &&
                requireOneOrder(elements, positions, count);
    for (int operand = 0; succeeded && operand < call->numOperands; ++operand) {
      int64_t size = call->operands[operand]->size;
      for (int64_t i = 0; i < count; ++i)
        memcpy(spare + i * size, elementAt(elements, operand, positions[i]), (size_t)size);
      for (int64_t i = 0; i < count; ++i)
        memcpy(elementAt(elements, operand, first + i * stride), spare + i * size, (size_t)size);
    }
  }
  bufferRelease(room);
  return succeeded;
}

bool runStablehloSort(Call *call) {
  MlirAttribute given = opAttribute(call->op, "dimension");
  if (call->numOperands != call->numResults || !keepsFirstOperands(call) ||
      (given.ptr &&
       !(mlirAttributeIsAInteger(given) && elementOf(mlirAttributeGetType(given)).bits)))
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  int64_t rank = call->operands[0]->shape.rank;
  int64_t dimension = given.ptr ? mlirIntegerAttrGetValueSInt(given) : -1;
  if (dimension < -rank || dimension >= rank)
    return engineFail(call->engine, REASON_OUT_OF_RANGE);
  MlirType *arguments = NULL, *results = NULL;
  for (int i = 0; i < 2 * call->numOperands; ++i)
    arrput(arguments, rankZeroType(elementTypeOf(operandType(call->op, i / 2))));
  arrput(results, rankZeroType(mlirIntegerTypeGet(call->engine->context, 1)));
  if (!requireRegion(call, 0, arguments, results))
    return false;
  Elements elements;
  return elementsEnd(&elements, elementsBegin(&elements, call) &&
                                    sortAll(&elements, (int)((dimension + rank) % rank)));
}
