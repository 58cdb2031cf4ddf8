// Evaluates stablehlo.select_and_scatter. StableHLO's own lowering takes only windows that do not
// overlap, and leaves some elements unwritten.

#include "passes/ops/stablehlo/elements.h"

enum { OPERAND, SOURCE, INITIAL };
enum { SELECT, SCATTER };

typedef struct {
  int64_t sizes[PRERUN_MAX_RANK], strides[PRERUN_MAX_RANK], lowPadding[PRERUN_MAX_RANK];
} Window;

/// Sums and products of numbers up to this cannot overflow.
static bool isModest(int64_t number) { return number >= -INT32_MAX && number <= INT32_MAX; }

/// An attribute that is left out means ones.
static bool readPositiveList(const Call *call, const char *name, int64_t *list) {
  MlirAttribute given = opAttribute(call->op, name);
  int rank = call->operands[OPERAND]->shape.rank;
  bool fits = !given.ptr ||
              (mlirAttributeIsADenseI64Array(given) && mlirDenseArrayGetNumElements(given) == rank);
  for (int d = 0; fits && d < rank; ++d) {
    list[d] = given.ptr ? mlirDenseI64ArrayGetElement(given, d) : 1;
    fits = list[d] > 0 && isModest(list[d]);
  }
  return fits;
}

static bool readWindow(const Call *call, Window *window) {
  const Shape *source = &call->operands[SOURCE]->shape;
  MlirAttribute padding = opAttribute(call->op, "padding");
  bool fits = source->rank == call->operands[OPERAND]->shape.rank &&
              readPositiveList(call, "window_dimensions", window->sizes) &&
              readPositiveList(call, "window_strides", window->strides) &&
              (!padding.ptr || (mlirAttributeIsADenseIntElements(padding) &&
                                elementOf(mlirAttributeGetType(padding)).storage == PRERUN_INT64 &&
                                mlirElementsAttrGetNumElements(padding) == 2L * source->rank));
  for (int d = 0; fits && d < source->rank; ++d) {
    window->lowPadding[d] = padding.ptr ? mlirDenseElementsAttrGetInt64Value(padding, 2L * d) : 0;
    fits = isModest(window->lowPadding[d]) && isModest(source->extents[d]);
  }
  return fits;
}

/// Sets `*chosen` to the position that the window at `place` selects, or -1 if it is all padding.
static bool selectIn(Elements *elements, const Window *window, const int64_t *place,
                     int64_t *chosen) {
  const Shape *shape = &elements->call->operands[OPERAND]->shape;
  int64_t offset[PRERUN_MAX_RANK] = {0};
  *chosen = -1;
  if (!engineCharge(elements->call->engine, productOf(window->sizes, shape->rank), WEIGHT_SCALAR))
    return false;
  do {
    int64_t position = 0;
    for (int d = 0; position >= 0 && d < shape->rank; ++d) {
      int64_t at = place[d] * window->strides[d] + offset[d] - window->lowPadding[d];
      position = at < 0 || at >= shape->extents[d] ? -1 : position * shape->extents[d] + at;
    }
    if (position < 0 || *chosen < 0) {
      *chosen = maxInt(*chosen, position);
      continue;
    }
    elements->arguments[0] = scalarAt(elements, OPERAND, *chosen);
    elements->arguments[1] = scalarAt(elements, OPERAND, position);
    if (!runOnScalars(elements, SELECT))
      return false;
    *chosen = valueInteger(elements->results[0], 1) ? *chosen : position;
  } while (nextPoint(offset, window->sizes, shape->rank));
  return true;
}

/// All windows select before any scatters, since the result takes the operand's memory.
static bool selectAndScatter(Elements *elements, const Window *window) {
  Call *call = elements->call;
  const Shape *source = &call->operands[SOURCE]->shape;
  size_t size = (size_t)call->operands[OPERAND]->size;
  int64_t count = shapeElements(source), place[PRERUN_MAX_RANK] = {0};
  Buffer *room = engineAllocate(call->engine, count * (int64_t)sizeof(int64_t));
  if (!room)
    return false;
  int64_t *chosen = (int64_t *)room->data;
  bool succeeded = true;
  for (int64_t i = 0; succeeded && i < count; ++i, nextPoint(place, source->extents, source->rank))
    succeeded = selectIn(elements, window, place, &chosen[i]);
  for (int64_t i = 0; i < shapeElements(&call->operands[OPERAND]->shape); ++i)
    memcpy(elementAt(elements, OPERAND, i), elementAt(elements, INITIAL, 0), size);
  for (int64_t i = 0; succeeded && i < count; ++i) {
    if (chosen[i] < 0)
      continue;
    elements->arguments[0] = scalarAt(elements, OPERAND, chosen[i]);
    elements->arguments[1] = scalarAt(elements, SOURCE, i);
    succeeded = runOnScalars(elements, SCATTER);
    if (succeeded)
      memcpy(elementAt(elements, OPERAND, chosen[i]), elements->results[0]->splat.bytes, size);
  }
  bufferRelease(room);
  return succeeded;
}

static bool requireBinaryRegion(Call *call, intptr_t r, MlirType operand, MlirType result) {
  MlirType *arguments = NULL, *results = NULL;
  arrput(arguments, rankZeroType(operand));
  arrput(arguments, rankZeroType(operand));
  arrput(results, rankZeroType(result));
  return requireRegion(call, r, arguments, results);
}

bool runStablehloSelectAndScatter(Call *call) {
  Window window = {0};
  if (call->numOperands != 3 || call->numResults != 1 || !keepsFirstOperands(call) ||
      !readWindow(call, &window))
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  MlirType element = elementTypeOf(resultType(call->op, 0));
  if (!mlirTypeEqual(elementTypeOf(operandType(call->op, SOURCE)), element) ||
      !mlirTypeEqual(operandType(call->op, INITIAL), rankZeroType(element)))
    return engineFail(call->engine, REASON_UNSUPPORTED_TYPE);
  Combiner combiner = combinerOf(call->op, SCATTER);
  if (!isCommutative(combiner))
    return engineFail(call->engine, REASON_UNSPECIFIED);
  if (!requireBinaryRegion(call, SELECT, element, mlirIntegerTypeGet(call->engine->context, 1)) ||
      !requireBinaryRegion(call, SCATTER, element, element) ||
      !requireIdentity(call, INITIAL, combiner))
    return false;
  Elements elements;
  return elementsEnd(&elements,
                     elementsBegin(&elements, call) && selectAndScatter(&elements, &window));
}
