// Evaluates stablehlo.scatter, as its specification defines it.

#include "passes/ops/stablehlo/dimensions.h"
#include "passes/ops/stablehlo/elements.h"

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
  Element index;
  /// The part of the inputs that holds every target.
  Slice reach;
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
  assert(layout->vector >= 0);
  bool hasVector = layout->vector < layout->indices->rank;
  return next == layout->window.count &&
         layout->updates->rank == next + layout->indices->rank - hasVector &&
         layout->toOperand.count == (hasVector ? layout->indices->extents[layout->vector] : 1) &&
         layout->inputBatching.count == layout->indexBatching.count &&
         !(layout->indexBatching.mask >> layout->vector & 1);
}

/// An index, clamped so that sums with it cannot overflow.
static int64_t indexAt(const char *indices, Element type, int64_t position) {
  const int64_t far = INT64_MAX / 4;
  uint64_t bits = 0, sign = (uint64_t)1 << (type.bits - 1);
  const unsigned char *bytes = (const unsigned char *)indices + position * type.size;
  for (int i = 0; i < type.size; ++i)
    bits |= (uint64_t)bytes[i] << 8 * i;
  return maxInt(-far, minInt(far, (int64_t)((bits ^ sign) - sign)));
}

enum { TARGET_OUTSIDE = -1, TARGET_UNSPECIFIED = -2 };

/// The position in the reach for the update at `point`. Of a window that lies only partly inside,
/// the specification writes that part and XLA nothing.
static int64_t findTarget(const Elements *elements, const ScatterLayout *layout,
                          const int64_t *point) {
  int64_t start[PRERUN_MAX_RANK] = {0}, target = 0;
  for (int k = 0; k < layout->toOperand.count; ++k) {
    int64_t position = 0;
    for (int d = 0; d < layout->indices->rank; ++d)
      position = position * layout->indices->extents[d] +
                 (d == layout->vector ? k : point[layout->updateOfIndex[d]]);
    start[layout->toOperand.items[k]] =
        indexAt(elements->data[elements->call->numResults]->data, layout->index, position);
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
    target = target * layout->reach.shape.extents[d] + at - layout->reach.offsets[d];
  }
  return isWhollyInside ? target : TARGET_UNSPECIFIED;
}

static bool applyUpdates(Elements *elements, Combiner combiner, int64_t target, int64_t update,
                         int64_t length) {
  int count = elements->call->numResults;
  if (combiner != COMBINE_REPLACE)
    return combineRuns(elements, target, count + 1, update, length);
  for (int i = 0; i < count; ++i)
    memcpy(elementAt(elements, i, target), elementAt(elements, count + 1 + i, update),
           (size_t)(length * elements->call->operands[i]->size));
  return true;
}

/// Whether each row of the updates goes to consecutive elements, which are all inside or all
/// outside the inputs.
static bool movesWholeRows(const ScatterLayout *layout) {
  int d = layout->inputs->rank - 1, u = layout->updates->rank - 1;
  assert(d < PRERUN_MAX_RANK);
  return d >= 0 && u >= 0 && layout->windowOfInput[d] == u && !(layout->toOperand.mask >> d & 1) &&
         layout->updates->extents[u] <= layout->inputs->extents[d];
}

static bool scatterAll(Elements *elements, const ScatterLayout *layout) {
  Call *call = elements->call;
  Combiner combiner = combinerOf(call->op, 0);
  // The updates of one element come in any order.
  bool mayRepeat = !isSet(call, "unique_indices") && isCommutative(combiner);
  Buffer *isWritten = engineAllocate(call->engine, shapeElements(&layout->reach.shape));
  if (!isWritten)
    return false;
  memset(isWritten->data, 0, (size_t)shapeElements(&layout->reach.shape));
  int64_t point[PRERUN_MAX_RANK] = {0};
  int rank = layout->updates->rank - movesWholeRows(layout);
  int64_t length = productOf(layout->updates->extents + rank, layout->updates->rank - rank);
  int64_t numUpdates = shapeElements(layout->updates);
  bool succeeded = true;
  for (int64_t update = 0; succeeded && update < numUpdates; update += length) {
    int64_t target = findTarget(elements, layout, point);
    nextPoint(point, layout->updates->extents, rank);
    if (target == TARGET_OUTSIDE)
      continue;
    // Whole rows start at the same column, so two that overlap have the same first element.
    if (target == TARGET_UNSPECIFIED || (isWritten->data[target] && !mayRepeat)) {
      succeeded = engineFail(call->engine, REASON_UNSPECIFIED);
    } else {
      isWritten->data[target] = true;
      succeeded = applyUpdates(elements, combiner, target, update, length);
    }
  }
  bufferRelease(isWritten);
  return succeeded;
}

/// Narrows the reach to the windows, if they are few. A loop that sets one row in each trip then
/// copies only that row.
static bool narrowReach(Call *call, ScatterLayout *layout) {
  enum { MOST_INDICES = 256 };
  const Shape *indices = layout->indices;
  int64_t count = shapeElements(indices);
  if (count > MOST_INDICES || !count || !shapeElements(layout->inputs))
    return true;
  Buffer *buffer = valueCopyToBuffer(call->engine, call->operands[call->numResults]);
  if (!buffer)
    return false;
  int64_t run =
      productOf(indices->extents + layout->vector + 1, indices->rank - layout->vector - 1);
  for (int k = 0; k < layout->toOperand.count; ++k) {
    int d = layout->toOperand.items[k], u = layout->windowOfInput[d];
    int64_t extent = layout->inputs->extents[d], first = extent - 1, end = 0;
    for (int64_t i = 0; i < count; ++i) {
      if (i / run % layout->toOperand.count != k)
        continue;
      int64_t start = indexAt(buffer->data, layout->index, i);
      first = minInt(first, maxInt(start, 0));
      end = maxInt(end, minInt(start + (u < 0 ? 1 : layout->updates->extents[u]), extent));
    }
    if (layout->inputBatching.mask >> d & 1)
      continue;
    layout->reach.offsets[d] = first;
    layout->reach.shape.extents[d] = maxInt(end - first, 1);
  }
  bufferRelease(buffer);
  return true;
}

static bool scatterInReach(Call *call, const ScatterLayout *layout) {
  Call part = *call;
  part.operands = allocate((size_t)call->numOperands + (size_t)call->numResults, sizeof(Value *));
  part.results = part.operands + call->numOperands;
  bool succeeded = true;
  for (int i = 0; succeeded && i < call->numOperands; ++i) {
    part.operands[i] = i < call->numResults
                           ? valueSlice(call->engine, call->operands[i], &layout->reach)
                           : valueRetain(call->operands[i]);
    succeeded = part.operands[i] != NULL;
  }
  Elements elements;
  succeeded = succeeded && elementsEnd(&elements, elementsBegin(&elements, &part) &&
                                                      scatterAll(&elements, layout));
  for (int i = 0; succeeded && i < call->numResults; ++i) {
    call->results[i] = valueRetain(call->operands[i]);
    succeeded = valueInsert(call->engine, &call->results[i], part.results[i], &layout->reach);
  }
  freeValues(part.operands, call->numOperands + call->numResults);
  return succeeded;
}

/// The operands are the inputs, the indices, and an update for each input.
bool runStablehloScatter(Call *call) {
  int count = call->numResults;
  if (call->numOperands != 2 * count + 1 || !keepsFirstOperands(call))
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  ScatterLayout layout = {.inputs = &call->operands[0]->shape,
                          .indices = &call->operands[count]->shape,
                          .updates = &call->operands[count + 1]->shape,
                          .index = elementOf(operandType(call->op, count))};
  bool fits = mlirTypeIsAInteger(elementTypeOf(operandType(call->op, count))) &&
              readScatterDimensions(call->op, &layout) && pairDimensions(&layout);
  MlirType *arguments = NULL, *results = NULL;
  for (int i = 0; i < 2 * count; ++i) {
    MlirType element = elementTypeOf(resultType(call->op, i % count));
    int update = count + 1 + i % count;
    fits &= mlirTypeEqual(elementTypeOf(operandType(call->op, update)), element) &&
            shapesAreEqual(&call->operands[update]->shape, layout.updates);
    arrput(arguments, rankZeroType(element));
    if (i < count)
      arrput(results, rankZeroType(element));
  }
  if (!requireRegion(call, 0, arguments, results) || !fits)
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  if (!requireSmallIndices(call, count, count + 1))
    return false;
  layout.reach = sliceOfShape(layout.inputs);
  return narrowReach(call, &layout) && scatterInReach(call, &layout);
}
