// Scatter and sort, which StableHLO's makers do not lower. Both work on copies of their operands in
// memory, and run their region on one element at a time.

#include "passes/ops/interpreter/control_flow.h"
#include "passes/ops/stablehlo/stablehlo.h"

#include <ctype.h>

/// The operands of a call in row-major memory, with room for the values that its region exchanges.
typedef struct {
  Call *call;
  Buffer **data;
  Value **arguments, **results;
} Elements;

static bool elementsBegin(Elements *elements, Call *call) {
  size_t count = (size_t)call->numOperands;
  *elements = (Elements){call, allocate(count, sizeof(Buffer *)),
                         allocate(2 * count, sizeof(Value *)), allocate(count, sizeof(Value *))};
  for (int i = 0; i < call->numOperands; ++i) {
    if (!mlirTypeIsARankedTensor(operandType(call->op, i)) || !call->operands[i]->size)
      return engineFail(call->engine, REASON_UNSUPPORTED_TYPE);
    if (!engineCharge(call->engine, shapeElements(&call->operands[i]->shape), WEIGHT_SCALAR) ||
        !(elements->data[i] = valueCopyToBuffer(call->engine, call->operands[i])))
      return false;
  }
  return true;
}

/// If the work succeeded, the memory of the first operands becomes the results.
static bool elementsEnd(Elements *elements, bool succeeded) {
  Call *call = elements->call;
  for (int i = 0; i < call->numOperands; ++i) {
    const Value *own = call->operands[i];
    if (succeeded && i < call->numResults)
      call->results[i] = valueOfMemory(&own->shape, own->size, elements->data[i], 0);
    bufferRelease(elements->data[i]);
  }
  free(elements->data);
  freeValues(elements->arguments, 2L * call->numOperands);
  freeValues(elements->results, call->numOperands);
  return succeeded;
}

static char *elementAt(const Elements *elements, int operand, int64_t position) {
  return elements->data[operand]->data + position * elements->call->operands[operand]->size;
}

static Value *scalarAt(const Elements *elements, int operand, int64_t position) {
  int size = elements->call->operands[operand]->size;
  Lane lane = {0};
  memcpy(lane.bytes, elementAt(elements, operand, position), (size_t)size);
  return valueOfSplat(&(Shape){0}, size, lane);
}

/// Runs the region on `arguments`, which it releases.
static bool runOnScalars(Elements *elements) {
  Call *call = elements->call;
  releaseValues(elements->results, call->numOperands);
  ++call->evaluator->repeats;
  bool succeeded =
      runRegion(call->evaluator, regionOf(call, 0), elements->arguments, elements->results);
  --call->evaluator->repeats;
  releaseValues(elements->arguments, 2L * call->numOperands);
  return succeeded;
}

static MlirType scalarTypeOf(MlirType element) {
  return mlirRankedTensorTypeGet(0, NULL, element, mlirAttributeGetNull());
}

/// Whether the first operands have one shape, and the results their types.
static bool keepsFirstOperands(const Call *call) {
  bool keeps = call->numResults > 0 && call->numResults <= call->numOperands;
  for (int i = 0; keeps && i < call->numResults; ++i)
    keeps = mlirTypeEqual(operandType(call->op, i), resultType(call->op, i)) &&
            shapesAreEqual(&call->operands[i]->shape, &call->operands[0]->shape);
  return keeps;
}

static bool isSet(const Call *call, const char *name) {
  MlirAttribute flag = opAttribute(call->op, name);
  return flag.ptr && mlirAttributeIsABool(flag) && mlirBoolAttrGetValue(flag);
}

/// A list of dimensions, which are distinct.
typedef struct {
  int count, items[PRERUN_MAX_RANK];
  unsigned mask;
} Dimensions;

/// Reads `name = [1, 2]` or `name = 1` from the text of an attribute such as #stablehlo.scatter,
/// which has no other accessor in generic form. A list that is left out is empty.
static bool readDimensions(const char *text, const char *name, int rank, Dimensions *list) {
  *list = (Dimensions){0};
  const char *at = strstr(text, name);
  if (!at)
    return true;
  at += strlen(name) + strspn(at + strlen(name), " =");
  bool isList = *at == '[';
  for (char *end; isdigit((unsigned char)*(at += strspn(at, "[, "))); at = end) {
    long item = strtol(at, &end, 10);
    if (item >= rank || list->mask >> item & 1)
      return false;
    list->items[list->count++] = (int)item;
    list->mask |= 1U << item;
    if (!isList)
      return true;
  }
  return *at == ']';
}

/// The names are those of the specification.
typedef struct {
  const Shape *inputs, *indices, *updates;
  Dimensions window, inserted, inputBatching, indexBatching, toOperand;
  /// The rank of the indices if each is a scalar.
  int vector;
  /// Per dimension of the inputs: the dimension of the updates that walks it, or -1.
  int windowOfInput[PRERUN_MAX_RANK];
  /// Per dimension of the indices: the dimension of the updates that walks it, or -1.
  int updateOfIndex[PRERUN_MAX_RANK];
} ScatterLayout;

static bool readScatterDimensions(MlirOperation op, ScatterLayout *layout) {
  MlirAttribute numbers = opAttribute(op, "scatter_dimension_numbers");
  if (mlirAttributeIsNull(numbers))
    return false;
  char *text = attributeToText(numbers);
  int rank = layout->inputs->rank, indexRank = layout->indices->rank;
  Dimensions vector;
  bool isRead =
      indexRank < PRERUN_MAX_RANK &&
      readDimensions(text, "update_window_dims", layout->updates->rank, &layout->window) &&
      readDimensions(text, "inserted_window_dims", rank, &layout->inserted) &&
      readDimensions(text, "input_batching_dims", rank, &layout->inputBatching) &&
      readDimensions(text, "scatter_indices_batching_dims", indexRank, &layout->indexBatching) &&
      readDimensions(text, "scatter_dims_to_operand_dims", rank, &layout->toOperand) &&
      readDimensions(text, "index_vector_dim", indexRank + 1, &vector);
  layout->vector = isRead && vector.count ? vector.items[0] : 0;
  free(text);
  return isRead;
}

/// False if the dimension numbers do not fit the shapes.
static bool pairDimensions(ScatterLayout *layout) {
  int next = 0;
  for (int d = 0; d < layout->inputs->rank; ++d) {
    bool isWalked = !((layout->inserted.mask | layout->inputBatching.mask) >> d & 1);
    if (isWalked && next == layout->window.count)
      return false;
    layout->windowOfInput[d] = isWalked ? layout->window.items[next++] : -1;
  }
  int u = 0;
  for (int d = 0; d < layout->indices->rank; ++d) {
    layout->updateOfIndex[d] = -1;
    if (d == layout->vector)
      continue;
    while (u < layout->updates->rank && layout->window.mask >> u & 1)
      ++u;
    if (u == layout->updates->rank || layout->updates->extents[u] != layout->indices->extents[d])
      return false;
    layout->updateOfIndex[d] = u++;
  }
  bool hasVector = layout->vector < layout->indices->rank;
  return next == layout->window.count &&
         layout->updates->rank == next + layout->indices->rank - hasVector &&
         layout->toOperand.count == (hasVector ? layout->indices->extents[layout->vector] : 1) &&
         layout->inputBatching.count == layout->indexBatching.count &&
         !(layout->indexBatching.mask >> layout->vector & 1);
}

/// An index, clamped so that sums with it cannot overflow.
static int64_t indexAt(const Elements *elements, int operand, int64_t position) {
  const int64_t far = INT64_MAX / 4;
  MlirType type = elementTypeOf(operandType(elements->call->op, operand));
  uint64_t bits = 0, sign = (uint64_t)1 << (elementOf(type).bits - 1);
  memcpy(&bits, elementAt(elements, operand, position), elementOf(type).size);
  return maxInt(-far, minInt(far, (int64_t)((bits ^ sign) - sign)));
}

enum { TARGET_OUTSIDE = -1, TARGET_UNSPECIFIED = -2 };

/// The position in the inputs for the update at `point`. Of a window that lies only partly inside,
/// the specification writes that part and XLA nothing.
static int64_t findTarget(const Elements *elements, const ScatterLayout *layout,
                          const int64_t *point) {
  int64_t start[PRERUN_MAX_RANK] = {0}, target = 0;
  for (int k = 0; k < layout->toOperand.count; ++k) {
    int64_t position = 0;
    for (int d = 0; d < layout->indices->rank; ++d)
      position = position * layout->indices->extents[d] +
                 (d == layout->vector ? k : point[layout->updateOfIndex[d]]);
    start[layout->toOperand.items[k]] = indexAt(elements, elements->call->numResults, position);
  }
  for (int k = 0; k < layout->inputBatching.count; ++k)
    start[layout->inputBatching.items[k]] +=
        point[layout->updateOfIndex[layout->indexBatching.items[k]]];
  bool isWhollyInside = true;
  for (int d = 0; d < layout->inputs->rank; ++d) {
    int u = layout->windowOfInput[d];
    int64_t at = start[d] + (u < 0 ? 0 : point[u]), extent = layout->inputs->extents[d];
    if (at < 0 || at >= extent)
      return TARGET_OUTSIDE;
    isWhollyInside &= start[d] >= 0 && (u < 0 || start[d] + layout->updates->extents[u] <= extent);
    target = target * extent + at;
  }
  return isWhollyInside ? target : TARGET_UNSPECIFIED;
}

static bool applyUpdate(Elements *elements, Combiner combiner, int64_t target, int64_t update) {
  int count = elements->call->numResults;
  for (int i = 0; combiner != COMBINE_REPLACE && i < count; ++i) {
    elements->arguments[i] = scalarAt(elements, i, target);
    elements->arguments[count + i] = scalarAt(elements, count + 1 + i, update);
  }
  if (combiner != COMBINE_REPLACE && !runOnScalars(elements))
    return false;
  for (int i = 0; i < count; ++i)
    memcpy(elementAt(elements, i, target),
           combiner == COMBINE_REPLACE ? elementAt(elements, count + 1 + i, update)
                                       : (char *)elements->results[i]->splat.bytes,
           (size_t)elements->call->operands[i]->size);
  return true;
}

static bool scatterAll(Elements *elements, const ScatterLayout *layout) {
  Call *call = elements->call;
  Combiner combiner = combinerOf(call->op);
  // The updates of one element come in any order.
  bool mayRepeat = !isSet(call, "unique_indices") && combiner != COMBINE_OTHER &&
                   combiner != COMBINE_CHOOSE && combiner != COMBINE_REPLACE;
  Buffer *isWritten = engineAllocate(call->engine, shapeElements(layout->inputs));
  if (!isWritten)
    return false;
  memset(isWritten->data, 0, (size_t)shapeElements(layout->inputs));
  int64_t point[PRERUN_MAX_RANK] = {0};
  bool succeeded = true;
  for (int64_t update = 0; succeeded && update < shapeElements(layout->updates); ++update) {
    int64_t target = findTarget(elements, layout, point);
    nextPoint(point, layout->updates->extents, layout->updates->rank);
    if (target == TARGET_OUTSIDE)
      continue;
    if (target == TARGET_UNSPECIFIED || (isWritten->data[target] && !mayRepeat)) {
      succeeded = engineFail(call->engine, REASON_UNSPECIFIED);
    } else {
      isWritten->data[target] = true;
      succeeded = applyUpdate(elements, combiner, target, update);
    }
  }
  bufferRelease(isWritten);
  return succeeded;
}

/// The operands are the inputs, the indices, and an update for each input.
bool runStablehloScatter(Call *call) {
  int count = call->numResults;
  if (call->numOperands != 2 * count + 1 || !keepsFirstOperands(call))
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  ScatterLayout layout = {.inputs = &call->operands[0]->shape,
                          .indices = &call->operands[count]->shape,
                          .updates = &call->operands[count + 1]->shape};
  bool fits = mlirTypeIsAInteger(elementTypeOf(operandType(call->op, count))) &&
              readScatterDimensions(call->op, &layout) && pairDimensions(&layout);
  MlirType *arguments = NULL, *results = NULL;
  for (int i = 0; i < 2 * count; ++i) {
    MlirType element = elementTypeOf(resultType(call->op, i % count));
    int update = count + 1 + i % count;
    fits &= mlirTypeEqual(elementTypeOf(operandType(call->op, update)), element) &&
            shapesAreEqual(&call->operands[update]->shape, layout.updates);
    arrput(arguments, scalarTypeOf(element));
    if (i < count)
      arrput(results, scalarTypeOf(element));
  }
  if (!requireRegion(call, 0, arguments, results) || !fits)
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  if (!requireSmallIndices(call, count, count + 1))
    return false;
  Elements elements;
  return elementsEnd(&elements, elementsBegin(&elements, call) && scatterAll(&elements, &layout));
}

/// Asks the comparator about the elements at two positions.
static bool comesBefore(Elements *elements, int64_t a, int64_t b, bool *does) {
  for (int i = 0; i < elements->call->numOperands; ++i) {
    elements->arguments[2L * i] = scalarAt(elements, i, a);
    elements->arguments[2L * i + 1] = scalarAt(elements, i, b);
  }
  if (!runOnScalars(elements))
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
  // The positions of one line, and after them room for as many positions or elements.
  Buffer *room = engineAllocate(
      call->engine, saturatingMultiply(count, (int64_t)(sizeof(int64_t) + sizeof(Lane))));
  if (!room)
    return false;
  int64_t *positions = (int64_t *)(void *)room->data;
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
    arrput(arguments, scalarTypeOf(elementTypeOf(operandType(call->op, i / 2))));
  arrput(results, scalarTypeOf(mlirIntegerTypeGet(call->engine->context, 1)));
  if (!requireRegion(call, 0, arguments, results))
    return false;
  Elements elements;
  return elementsEnd(&elements, elementsBegin(&elements, call) &&
                                    sortAll(&elements, (int)((dimension + rank) % rank)));
}
