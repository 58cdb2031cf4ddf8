// Every step keeps the elements in row-major order. So each activation is a matrix with a row for
// each token, and no extent but the last has to be known.

#include "passes/transforms/absorb/adapter.h"

#include "passes/analysis/in_place.h"
#include "passes/ops/literal.h"
#include "passes/plan/plan.h"
#include "passes/transforms/absorb/bypass.h"
#include "passes/transforms/absorb/casts.h"
#include "passes/transforms/absorb/chain.h"
#include "passes/transforms/absorb/rounded_input.h"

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
  /// Whether both half-precision types occur.
  bool mixesHalves;
  /// Whether the value that it has reached is subtracted.
  bool isNegated;
} SumPath;

typedef struct {
  Rewriter *rewriter;
  AdaptedLayer *layer;
  SumPath path;
  int sumsLeft;
  /// The results of the sums that need no search of their own.
  ValueSet **taken;
} LayerSearch;

/// Goes back over copies and casts. `tensors` is null on the way to the base.
static MlirValue skipCopies(MlirValue value, SumPath *path, MlirValue **tensors) {
  for (int step = 0;; ++step) {
    MlirType element = elementTypeOf(mlirValueGetType(value));
    if (isHalfFloat(element)) {
      path->roundsTwice |= path->hasOtherAddend;
      path->mixesHalves |= path->half.ptr && !mlirTypeEqual(path->half, element);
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
    if (kind != ARITHMETIC_MULTIPLY && kind != ARITHMETIC_DIVIDE && kind != ARITHMETIC_NEGATE)
      break;
    int side = 0;
    double term =
        kind == ARITHMETIC_NEGATE ? -1 : uniformScale(rewriter, mlirOperationGetOperand(op, 1));
    if (isnan(term) && kind == ARITHMETIC_MULTIPLY)
      term = uniformScale(rewriter, mlirOperationGetOperand(op, side++));
    if (isnan(term) || !keepsType(op, side))
      break;
    adapter->scale = kind == ARITHMETIC_DIVIDE ? adapter->scale / term : adapter->scale * term;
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
         uniformScale(rewriter, mlirOperationGetOperand(producer->op, producer->bias)) == 0;
}

/// A named op such as linalg.add can be bypassed only as a whole.
static bool canBypass(MlirOperation sum, int baseOperand) {
  MlirOperation owner = opOnTensors(sum);
  Structure named;
  if (mlirOperationEqual(owner, sum) || opHas(owner, TRAIT_GENERIC))
    return true;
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

/// Adds the adapter to the layer, if `value` is its second product and it is like those before.
/// Otherwise destroys it. `path` has led to that product.
static bool addAdapter(LayerSearch *search, MlirValue value, SumPath path, Adapter adapter) {
  Rewriter *rewriter = search->rewriter;
  Adapter **adapters = &search->layer->adapters;
  bool isAdapter = readLinearMap(rewriter, value, &adapter.up);
  if (isAdapter && !startsFromZero(rewriter, &adapter.up.producer))
    adapter.baseOperand = NO_OPERAND;
  if (adapter.baseOperand == NO_OPERAND)
    arrfree(adapter.tensors);
  adapter.numWide = arrlen(adapter.tensors);
  path.hasOtherAddend = false;
  isAdapter = isAdapter &&
              readLinearMap(rewriter, skipScales(rewriter, adapter.up.rows, &path, &adapter),
                            &adapter.down) &&
              adapter.down.width == adapter.up.depth &&
              startsFromZero(rewriter, &adapter.down.producer) &&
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

static bool isSum(MlirOperation op) {
  return opRowOf(op)->arithmetic == ARITHMETIC_ADD ||
         opRowOf(op)->arithmetic == ARITHMETIC_SUBTRACT;
}

/// Goes back to where the search had `count` adapters. A search from any but the first of those
/// that it drops would fail in the same way.
static void backtrack(LayerSearch *search, ptrdiff_t count, SumPath path) {
  Adapter **adapters = &search->layer->adapters;
  while (arrlen(*adapters) > count) {
    Adapter last = arrpop(*adapters);
    if (arrlen(*adapters) && last.baseOperand != NO_OPERAND)
      hmputs(*search->taken, (ValueSet){mlirOperationGetResult(last.sum, 0)});
    arrfree(last.tensors);
  }
  search->path = path;
}

/// Adds the adapters that `value` is the sum of, or none if it is anything else. A product may also
/// start from another value. `first` has their sum, and the scale so far.
static bool addAddend(LayerSearch *search, Adapter first, MlirValue value, int depth) {
  enum { DEEPEST_SUM = 4 };
  SumPath before = search->path;
  ptrdiff_t numBefore = arrlen(search->layer->adapters);
  while (value.ptr) {
    Adapter adapter = first;
    SumPath path = search->path;
    path.hasOtherAddend = false;
    value = skipScales(search->rewriter, value, &path, &adapter);
    MlirOperation op = definingOp(value);
    first = (Adapter){adapter.sum, NO_OPERAND, .scale = adapter.scale};
    if (isSum(op) && depth < DEEPEST_SUM && arrlen(search->layer->adapters) == numBefore) {
      arrfree(adapter.tensors);
      path.hasOtherAddend = before.hasOtherAddend;
      search->path = path;
      Adapter second = first;
      second.scale *= opRowOf(op)->arithmetic == ARITHMETIC_SUBTRACT ? -1 : 1;
      if (keepsType(op, 0) && keepsType(op, 1) &&
          addAddend(search, second, mlirOperationGetOperand(op, 1), depth + 1) &&
          addAddend(search, first, mlirOperationGetOperand(op, 0), depth + 1))
        return true;
      backtrack(search, numBefore, before);
      break;
    }
    if (!addAdapter(search, value, path, adapter))
      break;
    value = destinationOf(op);
  }
  return arrlen(search->layer->adapters) > numBefore;
}

/// An adapter that `sum` adds or subtracts at the point that the search has reached.
static Adapter beginAdapter(const LayerSearch *search, MlirOperation sum, int baseOperand,
                            bool isSubtracted) {
  return (Adapter){sum, baseOperand, .scale = isSubtracted != search->path.isNegated ? -1 : 1};
}

/// Goes on to operand `side` of the sum.
static MlirValue enterSide(LayerSearch *search, MlirOperation sum, int side) {
  search->path.isNegated ^= side && opRowOf(sum)->arithmetic == ARITHMETIC_SUBTRACT;
  return mlirOperationGetOperand(sum, side);
}

/// If `op` adds an adapter to another value, adds that to the layer and returns the value: operand
/// `side` of a sum, or with side 0 the destination of a product. Otherwise null.
static MlirValue passAdapter(LayerSearch *search, MlirOperation op, int side) {
  MlirValue none = {NULL};
  if (!isSum(op)) {
    Adapter adapter = beginAdapter(search, op, NO_OPERAND, false);
    return !side && readsDestination(op) && mlirOperationGetNumResults(op) == 1 &&
                   addAdapter(search, mlirOperationGetResult(op, 0), search->path, adapter)
               ? destinationOf(op)
               : none;
  }
  bool subtracts = opRowOf(op)->arithmetic == ARITHMETIC_SUBTRACT;
  int baseOperand = !(subtracts && side) && canBypass(op, side) ? side : NO_OPERAND;
  if (!keepsType(op, 0) || !keepsType(op, 1) ||
      !addAddend(search, beginAdapter(search, op, baseOperand, subtracts && !side),
                 mlirOperationGetOperand(op, !side), 0))
    return none;
  search->path.hasOtherAddend |= arrlast(search->layer->adapters).baseOperand == NO_OPERAND;
  return enterSide(search, op, side);
}

/// The base's sums may start from further adapters.
static bool readBase(LayerSearch *search, MlirValue value) {
  AdaptedLayer *layer = search->layer;
  if (!readLinearMap(search->rewriter, value, &layer->base))
    return false;
  MlirValue start = destinationOf(layer->base.producer.op);
  if (start.ptr && !isKnownConstant(search->rewriter, start))
    addAddend(search, beginAdapter(search, layer->base.producer.op, NO_OPERAND, false), start, 0);
  return arrlen(layer->adapters) && fitsLayer(&layer->base, &layer->base, layer->adapters);
}

/// Goes back over adapters, and over other addends such as a bias.
static bool findBase(LayerSearch *search, MlirValue value) {
  MlirOperation op = {NULL};
  for (MlirValue next = value; next.ptr;) {
    value = skipCopies(next, &search->path, NULL);
    op = definingOp(value);
    next = op.ptr ? passAdapter(search, op, 0) : (MlirValue){NULL};
    if (!next.ptr && isSum(op))
      next = passAdapter(search, op, 1);
  }
  if (!isSum(op))
    return readBase(search, value);
  search->path.hasOtherAddend = true;
  SumPath before = search->path;
  ptrdiff_t count = arrlen(search->layer->adapters);
  for (int side = 0; side < 2 && --search->sumsLeft >= 0; ++side) {
    if (keepsType(op, side) && findBase(search, enterSide(search, op, side)))
      return true;
    backtrack(search, count, before);
  }
  return false;
}

/// `last` must add an adapter, or be a base that starts from one.
static bool findLayer(LayerSearch *search, MlirOperation last) {
  for (int side = 0; side < 2; ++side) {
    MlirValue rest = passAdapter(search, last, side);
    if (rest.ptr && findBase(search, rest))
      return true;
    backtrack(search, 0, (SumPath){0});
  }
  return !isSum(last) && readBase(search, mlirOperationGetResult(last, 0));
}

/// A quick test, which most sums of a product's body and most products fail.
static bool mayEndLayer(Rewriter *rewriter, MlirOperation op) {
  if (isSum(op))
    return opHas(opOnTensors(op), TRAIT_GENERIC) || !readsDestination(opOnTensors(op));
  return mlirOperationGetNumRegions(op) && mlirOperationGetNumResults(op) == 1 &&
         readsDestination(op) &&
         !isKnownConstant(rewriter,
                          mlirOperationGetOperand(op, mlirOperationGetNumOperands(op) - 1));
}

/// The half-precision type that the weights have, or have been widened from. Otherwise null.
static MlirType halfTypeOfWeights(MlirValue value) {
  for (int step = 0; value.ptr && step < MOST_STEPS; ++step) {
    MlirType element = elementTypeOf(mlirValueGetType(value));
    if (isHalfFloat(element))
      return element;
    MlirOperation op = definingOp(value);
    value = !op.ptr               ? inputBehind(value)
            : isCastFromHalf(op)  ? mlirOperationGetOperand(op, 0)
            : copiedValue(op).ptr ? copiedValue(op)
                                  : sameElementsBefore(value);
  }
  return (MlirType){NULL};
}

/// Merged weights in the type of the sums leave one rounding to half precision, which is no worse
/// only if the original's last step rounds to that type too. A rounding on the way comes to take in
/// the updates, which could overflow f16, and in each step of a sum costs more than the original.
/// Weights in half precision add an error that only an inexact input has too.
static Reason judgePath(Rewriter *rewriter, AdaptedLayer *layer, const SumPath *path,
                        CarriedTensors **carried) {
  const LinearMap *base = &layer->base;
  MlirType sums = elementTypeOf(resultType(base->producer.op, 0));
  MlirValue result = mlirOperationGetResult(layer->adapters->sum, 0);
  if (path->isShared)
    return REASON_OTHER_USER;
  for (const Adapter *own = layer->adapters; own < layer->adapters + arrlen(layer->adapters); ++own)
    if (own->baseOperand == NO_OPERAND && !destinationOf(own->up.producer.op).ptr)
      return REASON_UNSUPPORTED_OP;
  MlirOperation cast = findNextCast(rewriter, result);
  if (cast.ptr && !resultMustStayInPlace(carried, mlirOperationGetResult(opOnTensors(cast), 0)))
    layer->finalCast = cast;
  if (path->mixesHalves || (path->half.ptr && !isRoundedTo(result, layer->finalCast, path->half)))
    return REASON_PRECISION;

  MlirValue weights = base->filter.weights.source;
  MlirType half = halfTypeOfWeights(weights);
  bool canBeWide = !path->roundsTwice && (mlirTypeIsAF32(sums) || mlirTypeIsAF64(sums)) &&
                   (!filterIsNarrow(&base->producer, &base->filter) ||
                    canWidenFilter(&base->producer, &base->filter));
  bool canBeNarrow =
      half.ptr && mlirTypeIsAF32(sums) && isRoundedTo(result, layer->finalCast, half) &&
      (!path->roundsTwice || mlirTypeIsABF16(half)) && carriesRounding(rewriter, base->rows, half);
  bool mayStoreWide = rewriter->session->options.maxGrowth == UNLIMITED_GROWTH ||
                      !isLargeTensor(withElementType(mlirValueGetType(weights), sums));
  if (canBeNarrow && !(canBeWide && mayStoreWide))
    layer->narrow = half;
  return canBeWide || canBeNarrow ? REASON_NONE : REASON_PRECISION;
}

AdaptedLayer *findAdaptedLayers(Rewriter *rewriter) {
  AdaptedLayer *layers = NULL;
  ValueSet *taken = NULL;
  CarriedTensors *carried = NULL;
  for (ptrdiff_t i = arrlen(rewriter->analyses.runTimeOps) - 1; i >= 0; --i) {
    MlirOperation sum = rewriter->analyses.runTimeOps[i];
    if (!mayEndLayer(rewriter, sum) || setContains(&taken, mlirOperationGetResult(sum, 0)))
      continue;
    AdaptedLayer layer = {0};
    LayerSearch search = {rewriter, &layer, .sumsLeft = MOST_SUMS, .taken = &taken};
    bool isFound = findLayer(&search, sum);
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
    for (Adapter *own = layer.adapters; own < layer.adapters + arrlen(layer.adapters); ++own) {
      own->scale = search.path.isNegated ? -own->scale : own->scale;
      hmputs(taken, (ValueSet){mlirOperationGetResult(own->sum, 0)});
      hmputs(taken, (ValueSet){mlirOperationGetResult(own->up.producer.op, 0)});
    }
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
