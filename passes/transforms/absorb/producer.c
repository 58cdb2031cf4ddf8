#include "passes/transforms/absorb/producer.h"

#include "passes/analysis/purity.h"
#include "passes/ops/roles.h"
#include "passes/transforms/absorb/casts.h"

/// The user of a value with one use, or null.
static MlirOperation soleUser(MlirValue value) {
  return valueHasOneUse(value) ? mlirOpOperandGetOwner(mlirValueGetFirstUse(value))
                               : (MlirOperation){NULL};
}

static bool isOnlyUsedBy(MlirValue value, MlirOperation op) {
  return mlirOperationEqual(soleUser(value), op);
}

/// A factor that is not an input, or one widened from half precision, cannot be the filter.
static bool readMultiplyAdd(const Structure *structure, Producer *producer) {
  MlirValue total = mlirBlockGetArgument(structure->body, structure->numInputs);
  MlirOperation sum = definingOp(yieldedValue(structure));
  if (opRowOf(sum)->arithmetic != ARITHMETIC_ADD || !isOnlyUsedBy(total, sum) ||
      mlirOperationIsNull(soleUser(yieldedValue(structure))))
    return false;
  MlirValue product =
      mlirOperationGetOperand(sum, mlirValueEqual(mlirOperationGetOperand(sum, 0), total));
  MlirOperation multiply = definingOp(product);
  if (opRowOf(multiply)->arithmetic != ARITHMETIC_MULTIPLY || !isOnlyUsedBy(product, sum))
    return false;
  for (int side = 0; side < 2; ++side) {
    MlirValue factor = mlirOperationGetOperand(multiply, side);
    MlirOperation user = multiply;
    if (isOnlyUsedBy(factor, user) && isCastFromHalf(definingOp(factor))) {
      user = definingOp(factor);
      factor = mlirOperationGetOperand(user, 0);
    }
    producer->factors[side] = isOnlyUsedBy(factor, user) ? inputOfArgument(structure, factor) : -1;
  }
  producer->bias = structure->numInputs;
  return true;
}

bool readProducer(Rewriter *rewriter, MlirOperation op, Producer *producer) {
  const Contraction *layout = opRowOf(op)->contraction;
  Structure structure;
  *producer = (Producer){.op = op, .sums = elementTypeOf(resultType(op, 0))};
  if (!layout)
    return readStructure(op, &structure) && mlirOperationGetNumResults(op) == 1 &&
           readMultiplyAdd(&structure, producer) && opIsRemovable(op, rewriter->analyses.symbols);
  memcpy(producer->factors, layout->factors, sizeof layout->factors);
  producer->bias = layout->bias;
  if (layout->accumulator)
    producer->sums = mlirTypeAttrGetValue(opAttribute(op, layout->accumulator));
  return true;
}

static bool isLastDimension(const Producer *producer, const Axes *channel) {
  return channel->count == 1 &&
         channel->dimensions[0] == mlirShapedTypeGetRank(resultType(producer->op, 0)) - 1;
}

bool axesIntoBias(const Producer *producer, Axes *channel) {
  if (!opIsFrontEnd(producer->op) || !channel->count)
    return true;
  bool fits = isLastDimension(producer, channel);
  channel->dimensions[0] = 0;
  return fits;
}

static bool axesIntoFactor(const Producer *producer, int operand, Axes *channel) {
  MlirOperation op = producer->op;
  Structure structure;
  if (readStructure(op, &structure))
    return axesIntoLoops(channel, operandMap(&structure, structure.numInputs)) &&
           axesOutOfLoops(channel, operandMap(&structure, operand));
  const Contraction *layout = opRowOf(op)->contraction;
  if (!layout->numChannels)
    return axesFind(channel, layout->lacks[operand]) < 0;
  if (!channel->count)
    return true;
  bool fits = isLastDimension(producer, channel);
  channel->dimensions[0] = layout->firstChannel;
  if (layout->numChannels == 1)
    return fits;
  Axes inFilter = {0};
  MlirType filter = operandType(op, operand);
  for (int d = layout->firstChannel; d < layout->firstChannel + layout->numChannels; ++d)
    axesAppend(&inFilter, d, mlirShapedTypeGetDimSize(filter, d));
  fits = fits && typeHasStaticShape(filter) && axesElements(&inFilter) == axesElements(channel);
  *channel = inFilter;
  return fits;
}

static bool hasAxes(const BroadcastSource *weights, const Axes *channel) {
  for (int i = 0; i < channel->count; ++i) {
    int axis = axesFind(&weights->inValue, channel->dimensions[i]);
    if (axis < 0 || weights->inValue.extents[axis] != channel->extents[i])
      return false;
  }
  return true;
}

bool filterIsNarrow(const Producer *producer, const Filter *filter) {
  return isHalfFloat(elementTypeOf(operandType(producer->op, filter->operand))) &&
         mlirTypeIsAF32(elementTypeOf(resultType(producer->op, 0)));
}

bool canWidenFilter(const Producer *producer, const Filter *filter) {
  return filterIsNarrow(producer, filter) && !opIsFrontEnd(producer->op) &&
         mlirValueEqual(filter->weights.source,
                        mlirOperationGetOperand(producer->op, filter->operand));
}

void producerSetFilter(Rewriter *rewriter, const Producer *producer, const Filter *filter,
                       MlirValue value) {
  MlirType element = elementTypeOf(mlirValueGetType(value));
  if (!mlirTypeEqual(element, elementTypeOf(operandType(producer->op, filter->operand)))) {
    MlirValue argument = mlirBlockGetArgument(opBlock(producer->op, 0), filter->operand);
    MlirOperation cast = soleUser(argument);
    mlirValueSetType(argument, element);
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(cast, 0), argument);
    mlirOperationDestroy(cast);
  }
  rewriterSetOperand(rewriter, producer->op, filter->operand, value);
}

static bool readFilter(Rewriter *rewriter, const Producer *producer, Filter *filter) {
  MlirValue value = mlirOperationGetOperand(producer->op, filter->operand);
  MlirType type = mlirValueGetType(value);
  if (!mlirTypeIsARankedTensor(type) ||
      !(mlirTypeEqual(elementTypeOf(type), elementTypeOf(resultType(producer->op, 0))) ||
        filterIsNarrow(producer, filter)) ||
      !axesIntoFactor(producer, filter->operand, &filter->channel) ||
      !findBroadcastSource(rewriter, value, &filter->weights))
    return false;
  if (hasAxes(&filter->weights, &filter->channel))
    return true;
  filter->weights = (BroadcastSource){value, axesOfType(type), axesOfType(type)};
  return typeHasStaticShape(type) && isKnownConstant(rewriter, value) &&
         hasAxes(&filter->weights, &filter->channel);
}

bool findFilter(Rewriter *rewriter, const Producer *producer, const Axes *channel, Filter *filter) {
  for (int side = 1; side >= 0; --side) {
    *filter = (Filter){.operand = producer->factors[side], .channel = *channel};
    if (filter->operand >= 0 && readFilter(rewriter, producer, filter))
      return true;
  }
  return false;
}
