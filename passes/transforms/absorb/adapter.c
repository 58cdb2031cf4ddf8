// Every step keeps the elements in row-major order. So each activation is a matrix with a row for
// each token, and no extent but the last has to be known.

#include "passes/transforms/absorb/adapter.h"

#include "passes/analysis/in_place.h"
#include "passes/transforms/absorb/bypass.h"
#include "passes/transforms/absorb/casts.h"
#include "passes/transforms/absorb/chain.h"

#include <math.h>

/// Bounds on one search, which keep the stage linear in the ops.
enum { MOST_STEPS = 32, MOST_SUMS = 64 };

/// What a walk back from the last sum has passed.
typedef struct {
  /// The half-precision type that some value has, or null.
  MlirType half;
  bool isShared;
  /// Whether an addend that is no adapter comes later.
  bool hasOtherAddend;
  /// Whether a rounding to half precision would remain, other than the last.
  bool roundsTwice;
} SumPath;

typedef struct {
  Rewriter *rewriter;
  AdaptedLayer *layer;
  SumPath path;
  int sumsLeft;
} LayerSearch;

/// Goes back over copies and casts. `tensors` may be null.
static MlirValue skipCopies(MlirValue value, SumPath *path, MlirValue **tensors) {
  for (int step = 0;; ++step) {
    MlirType element = elementTypeOf(mlirValueGetType(value));
    if (isHalfFloat(element)) {
      path->roundsTwice |=
          path->hasOtherAddend || (path->half.ptr && !mlirTypeEqual(path->half, element));
      path->half = element;
    }
    if (tensors && valueIsTensor(value))
      arrput(*tensors, value);
    path->isShared |= !valueHasOneUse(value) && mlirOpOperandIsNull(soleReader(value));
    MlirOperation op = definingOp(value);
    MlirValue before =
        halfTypeOfCast(op).ptr ? mlirOperationGetOperand(op, 0) : sameElementsBefore(value);
    if (mlirValueIsNull(before) || step == MOST_STEPS)
      return value;
    value = before;
  }
}

/// The earliest value with the same numbers.
static MlirValue originOf(MlirValue value) {
  for (int step = 0; step < MOST_STEPS; ++step) {
    MlirOperation op = definingOp(value);
    MlirValue before =
        isCastFromHalf(op) ? mlirOperationGetOperand(op, 0) : sameElementsBefore(value);
    if (mlirValueIsNull(before))
      break;
    value = before;
  }
  return value;
}

/// The input that an argument of a structured op's body comes from, or null.
static MlirValue inputBehind(MlirValue argument) {
  MlirOperation parent = mlirBlockGetParentOperation(blockOfValue(argument));
  intptr_t position = mlirBlockArgumentGetArgNumber(argument);
  return bridgeOpIsStructured(parent) &&
                 position < mlirOperationGetNumOperands(parent) - mlirOperationGetNumResults(parent)
             ? mlirOperationGetOperand(parent, position)
             : (MlirValue){NULL};
}

/// The one float that a constant holds, through copies and casts. NaN if there is none.
static double uniformScale(Rewriter *rewriter, MlirValue value, int depth) {
  MlirType element = elementTypeOf(mlirValueGetType(value));
  MlirOperation op = definingOp(value);
  bool mayBeConstant = opIsConstant(op) || isKnownConstant(rewriter, value);
  double number = mayBeConstant ? uniformFloat(rewriter, value) : (double)NAN;
  if (!isnan(number) || depth == MOST_STEPS)
    return number;
  if (opRowOf(op)->arithmetic == ARITHMETIC_CONVERT || opRowOf(op)->copy == COPY_CONVERT) {
    if (!mlirTypeIsAF32(element) && !mlirTypeIsAF64(element) && !isHalfFloat(element))
      return NAN;
    number = uniformScale(rewriter, mlirOperationGetOperand(op, 0), depth + 1);
    return mlirFloatAttrGetValueDouble(
        mlirFloatAttrDoubleGet(mlirTypeGetContext(element), element, number));
  }
  MlirValue before = mlirOperationIsNull(op) ? inputBehind(value) : copiedValue(op);
  if (mlirValueIsNull(before) && mayBeConstant)
    before = sameElementsBefore(value);
  return mlirValueIsNull(before) ? (double)NAN : uniformScale(rewriter, before, depth + 1);
}

/// TOSA would also broadcast the operand.
static bool keepsType(MlirOperation op, int operand) {
  return mlirTypeEqual(operandType(op, operand), resultType(op, 0));
}

/// Goes back over copies, casts and uniform scales.
static MlirValue skipScales(Rewriter *rewriter, MlirValue value, SumPath *path, Adapter *adapter) {
  for (int step = 0; step < MOST_STEPS; ++step) {
    value = skipCopies(value, path, &adapter->tensors);
    MlirOperation op = definingOp(value);
    Arithmetic kind = opRowOf(op)->arithmetic;
    if (kind != ARITHMETIC_MULTIPLY && kind != ARITHMETIC_DIVIDE)
      break;
    int side = 0;
    double term = uniformScale(rewriter, mlirOperationGetOperand(op, 1), 0);
    if (isnan(term) && kind == ARITHMETIC_MULTIPLY)
      term = uniformScale(rewriter, mlirOperationGetOperand(op, side++), 0);
    if (isnan(term) || !keepsType(op, side))
      break;
    adapter->scale = kind == ARITHMETIC_MULTIPLY ? adapter->scale * term : adapter->scale / term;
    value = mlirOperationGetOperand(op, side);
  }
  return value;
}

/// Whether the op sums over the last dimension of `rows`, and keeps the others. If so, this gives
/// the loops of that sum and of the result's last dimension.
static bool sumsOverRows(const Structure *structure, int rows, int loops[2]) {
  MlirAffineMap from = operandMap(structure, rows);
  MlirAffineMap to = operandMap(structure, structure->numInputs);
  int last = (int)mlirAffineMapGetNumResults(to) - 1;
  if (last < 0 || mlirAffineMapGetNumResults(from) != last + 1 || structure->numLoops != last + 2)
    return false;
  for (int d = 0; d < last; ++d)
    if (loopOfSubscript(from, d) != loopOfSubscript(to, d))
      return false;
  loops[0] = loopOfSubscript(from, last);
  loops[1] = loopOfSubscript(to, last);
  return (loopsOfMap(from) | loopsOfMap(to)) + 1 == 1U << structure->numLoops;
}

/// `side` tells which factor is the matrix.
static bool readFactors(Rewriter *rewriter, int side, LinearMap *map) {
  MlirOperation op = map->producer.op;
  int matrix = map->producer.factors[side], rows = map->producer.factors[!side];
  if (matrix < 0 || rows < 0)
    return false;
  // Of the sum and of the columns: the loops, or in TOSA the matrix's own dimensions.
  int loops[2] = {1, 2};
  Structure structure;
  bool isStructured = readStructure(op, &structure);
  MlirType type = operandType(op, matrix);
  map->rows = mlirOperationGetOperand(op, rows);
  map->filter = (Filter){.operand = matrix};
  if (!(isStructured ? sumsOverRows(&structure, rows, loops) : side == 1) ||
      !mlirTypeIsARankedTensor(type) || !mlirTypeIsAFloat(elementTypeOf(type)) ||
      !findBroadcastSource(rewriter, mlirOperationGetOperand(op, matrix), &map->filter.weights))
    return false;
  if (!axesOfType(mlirValueGetType(map->filter.weights.source)).count)
    return false;
  map->depth = isStructured ? structure.extents[loops[0]] : mlirShapedTypeGetDimSize(type, 1);
  map->width = isStructured ? structure.extents[loops[1]] : mlirShapedTypeGetDimSize(type, 2);
  const Axes *own = &map->filter.weights.inValue;
  Axes found = *own, wanted = {0};
  if (isStructured && !axesIntoLoops(&found, operandMap(&structure, matrix)))
    return false;
  int column = axesFind(&found, loops[1]);
  map->isTransposed = column == 0;
  for (int i = 0; i < 2; ++i)
    axesAppend(&wanted, loops[i ^ map->isTransposed],
               i ^ map->isTransposed ? map->width : map->depth);
  if (column >= 0)
    axesAppend(&map->filter.channel, own->dimensions[column], map->width);
  return axesAreEqual(&found, &wanted);
}

static bool readLinearMap(Rewriter *rewriter, MlirValue value, LinearMap *map) {
  return mlirValueIsAOpResult(value) && valueIsTensor(value) &&
         readProducer(rewriter, definingOp(value), &map->producer) &&
         (readFactors(rewriter, 1, map) || readFactors(rewriter, 0, map));
}

static bool startsFromZero(Rewriter *rewriter, const Producer *producer) {
  return producer->bias < 0 ||
         uniformScale(rewriter, mlirOperationGetOperand(producer->op, producer->bias), 0) == 0;
}

/// A named op such as linalg.add can be bypassed only as a whole.
static bool canBypass(MlirOperation sum, int baseOperand) {
  MlirOperation owner = opOnTensors(sum);
  Structure named;
  if (mlirOperationEqual(owner, sum) || opHas(owner, TRAIT_GENERIC))
    return keepsType(sum, baseOperand) && keepsType(sum, !baseOperand);
  if (!readStructure(owner, &named))
    return false;
  int input = inputOfArgument(&named, mlirOperationGetOperand(sum, baseOperand));
  return input >= 0 && matchesResultLayout(&named, input) &&
         mlirOperationEqual(definingOp(yieldedValue(&named)), sum);
}

static bool fitsLayer(const LinearMap *first, const LinearMap *last, const Adapter *adapter) {
  return first->depth == adapter->down.depth && last->width == adapter->up.width &&
         mlirValueEqual(originOf(first->rows), originOf(adapter->down.rows));
}

/// The one dynamic dimension, or -1. `*others` is the product of the other extents.
static int soleDynamicDimension(MlirType type, int64_t *others) {
  int found = -1, count = 0;
  *others = 1;
  for (int d = 0; mlirTypeIsARankedTensor(type) && d < mlirShapedTypeGetRank(type); ++d)
    if (mlirShapedTypeIsDynamicDim(type, d)) {
      found = d;
      ++count;
    } else {
      *others = saturatingMultiply(*others, mlirShapedTypeGetDimSize(type, d));
    }
  return count == 1 && *others ? found : -1;
}

MlirValue inputWithSameExtent(const Adapter *adapter, ptrdiff_t position, int *dimension) {
  int64_t width = position < adapter->numWide ? adapter->up.width : adapter->down.width, own, other;
  MlirValue input = adapter->down.rows;
  if (soleDynamicDimension(mlirValueGetType(adapter->tensors[position]), &own) < 0 || own % width)
    return (MlirValue){NULL};
  for (int step = 0; input.ptr && step < MOST_STEPS; ++step, input = sameElementsBefore(input)) {
    *dimension = soleDynamicDimension(mlirValueGetType(input), &other);
    if (*dimension >= 0 && other == saturatingMultiply(own / width, adapter->down.depth))
      return input;
  }
  return (MlirValue){NULL};
}

/// Whether the ops that take only the shape of one of the adapter's tensors can do without it.
static bool canGiveUpShape(const Adapter *adapter, ptrdiff_t position) {
  MlirValue tensor = adapter->tensors[position];
  if (valueHasOneUse(tensor) || !mlirValueIsNull(destinationOf(definingOp(tensor))))
    return true;
  FOR_EACH_USE (use, tensor) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    int64_t d;
    if (usesOnlyShape(use) && !(opHas(user, TRAIT_GIVES_EXTENT) &&
                                readLiteralInteger(mlirOperationGetOperand(user, 1), &d) &&
                                d == soleDynamicDimension(mlirValueGetType(tensor), &(int64_t){0})))
      return false;
  }
  return !mlirValueIsNull(inputWithSameExtent(adapter, position, &(int){0}));
}

/// Adds the sum's other operand to the layer, if that is an adapter like those before.
static bool addAdapter(LayerSearch *search, MlirOperation sum, int baseOperand) {
  Rewriter *rewriter = search->rewriter;
  Adapter adapter = {sum, baseOperand, .scale = 1}, **adapters = &search->layer->adapters;
  SumPath path = search->path;
  path.hasOtherAddend = false;
  MlirValue value = mlirOperationGetOperand(sum, !baseOperand);
  bool isAdapter =
      readLinearMap(rewriter, skipScales(rewriter, value, &path, &adapter), &adapter.up);
  adapter.numWide = arrlen(adapter.tensors);
  isAdapter = isAdapter &&
              readLinearMap(rewriter, skipScales(rewriter, adapter.up.rows, &path, &adapter),
                            &adapter.down) &&
              adapter.down.width == adapter.up.depth &&
              startsFromZero(rewriter, &adapter.up.producer) &&
              startsFromZero(rewriter, &adapter.down.producer) && canBypass(sum, baseOperand) &&
              (!arrlen(*adapters) || fitsLayer(&adapter.down, &adapter.up, *adapters));
  if (!isAdapter) {
    arrfree(adapter.tensors);
    return false;
  }
  for (ptrdiff_t i = 0; i < arrlen(adapter.tensors); ++i)
    path.isShared |= !canGiveUpShape(&adapter, i);
  path.hasOtherAddend = search->path.hasOtherAddend;
  search->path = path;
  arrput(*adapters, adapter);
  return true;
}

static bool findBaseInSum(LayerSearch *search, MlirOperation sum);

static bool findBase(LayerSearch *search, MlirValue value) {
  AdaptedLayer *layer = search->layer;
  value = skipCopies(value, &search->path, NULL);
  if (opRowOf(definingOp(value))->arithmetic == ARITHMETIC_ADD)
    return findBaseInSum(search, definingOp(value));
  return readLinearMap(search->rewriter, value, &layer->base) &&
         fitsLayer(&layer->base, &layer->base, layer->adapters);
}

/// The last sum must add an adapter. Earlier ones may add anything, such as a bias.
static bool findBaseInSum(LayerSearch *search, MlirOperation sum) {
  Adapter **adapters = &search->layer->adapters;
  SumPath before = search->path;
  ptrdiff_t numBefore = arrlen(*adapters);
  for (int side = 0; side < 2 && --search->sumsLeft >= 0; ++side) {
    bool isAdapter = addAdapter(search, sum, side);
    search->path.hasOtherAddend |= !isAdapter;
    if (arrlen(*adapters) && keepsType(sum, side) &&
        findBase(search, mlirOperationGetOperand(sum, side)))
      return true;
    while (arrlen(*adapters) > numBefore) {
      Adapter last = arrpop(*adapters);
      arrfree(last.tensors);
    }
    search->path = before;
  }
  return false;
}

/// The merged weights have the type of the sums, and so the answer is rounded to half precision
/// once. That is no worse only if the original's last step rounds it to that type too.
static Reason judgePath(Rewriter *rewriter, AdaptedLayer *layer, const SumPath *path,
                        CarriedTensors **carried) {
  const LinearMap *base = &layer->base;
  MlirType sums = elementTypeOf(resultType(base->producer.op, 0));
  MlirValue result = mlirOperationGetResult(layer->adapters->sum, 0);
  if (path->isShared)
    return REASON_OTHER_USER;
  if (!(mlirTypeIsAF32(sums) || mlirTypeIsAF64(sums)) || path->roundsTwice ||
      (filterIsNarrow(&base->producer, &base->filter) &&
       !canWidenFilter(&base->producer, &base->filter)))
    return REASON_PRECISION;
  MlirOperation cast = findNextCast(rewriter, result);
  if (cast.ptr && !resultMustStayInPlace(carried, mlirOperationGetResult(opOnTensors(cast), 0)))
    layer->finalCast = cast;
  return path->half.ptr && !isRoundedTo(result, layer->finalCast, path->half) ? REASON_PRECISION
                                                                              : REASON_NONE;
}

AdaptedLayer *findAdaptedLayers(Rewriter *rewriter) {
  AdaptedLayer *layers = NULL;
  ValueSet *taken = NULL;
  CarriedTensors *carried = NULL;
  for (ptrdiff_t i = arrlen(rewriter->analyses.runTimeOps) - 1; i >= 0; --i) {
    MlirOperation sum = rewriter->analyses.runTimeOps[i];
    if (opRowOf(sum)->arithmetic != ARITHMETIC_ADD || readsDestination(opOnTensors(sum)) ||
        setContains(&taken, mlirOperationGetResult(sum, 0)))
      continue;
    AdaptedLayer layer = {0};
    LayerSearch search = {rewriter, &layer, .sumsLeft = MOST_SUMS};
    bool isFound = findBaseInSum(&search, sum);
    for (ptrdiff_t n = 0; isFound && n < arrlen(layer.adapters); ++n) {
      MlirOperation owner = opOnTensors(layer.adapters[n].sum);
      isFound = mlirBlockEqual(mlirOperationGetBlock(owner),
                               mlirOperationGetBlock(layer.base.producer.op)) &&
                !resultMustStayInPlace(&carried, mlirOperationGetResult(owner, 0));
    }
    if (!isFound) {
      adaptedLayerDestroy(&layer);
      continue;
    }
    for (ptrdiff_t n = 0; n < arrlen(layer.adapters); ++n)
      hmputs(taken, (ValueSet){mlirOperationGetResult(layer.adapters[n].sum, 0)});
    layer.reason = judgePath(rewriter, &layer, &search.path, &carried);
    arrput(layers, layer);
  }
  hmfree(taken);
  hmfree(carried);
  return layers;
}

void adaptedLayerDestroy(AdaptedLayer *layer) {
  for (ptrdiff_t i = 0; i < arrlen(layer->adapters); ++i)
    arrfree(layer->adapters[i].tensors);
  arrfree(layer->adapters);
}
