#include "passes/transforms/absorb/producer.h"

#include "passes/analysis/purity.h"
#include "passes/ops/roles.h"

/// The user of a value with one use, or null.
static MlirOperation soleUser(MlirValue value) {
  return valueHasOneUse(value) ? mlirOpOperandGetOwner(mlirValueGetFirstUse(value))
                               : (MlirOperation){NULL};
}

static bool isOnlyUsedBy(MlirValue value, MlirOperation op) {
  return mlirOperationEqual(soleUser(value), op);
}

/// A factor that is not simply an input, such as one that is widened first, cannot be the filter.
static bool readMultiplyAdd(const Structure *structure, Producer *producer) {
  MlirValue total = mlirBlockGetArgument(structure->body, structure->numInputs);
  MlirOperation sum = definingOp(yieldedValue(structure));
  if (!opIs(sum, "arith.addf") || !isOnlyUsedBy(total, sum) ||
      mlirOperationIsNull(soleUser(yieldedValue(structure))))
    return false;
  MlirValue product =
      mlirOperationGetOperand(sum, mlirValueEqual(mlirOperationGetOperand(sum, 0), total));
  MlirOperation multiply = definingOp(product);
  if (!opIs(multiply, "arith.mulf") || !isOnlyUsedBy(product, sum))
    return false;
  for (int side = 0; side < 2; ++side) {
    MlirValue factor = mlirOperationGetOperand(multiply, side);
    producer->factors[side] =
        isOnlyUsedBy(factor, multiply) ? inputOfArgument(structure, factor) : -1;
  }
  producer->bias = structure->numInputs;
  return true;
}

bool readProducer(Rewriter *rewriter, MlirOperation op, Producer *producer) {
  static const char *const convolutions[] = {"tosa.conv2d", "tosa.conv3d", "tosa.depthwise_conv2d",
                                             "tosa.transpose_conv2d"};
  Structure structure;
  for (size_t i = 0; i < COUNT_OF(convolutions); ++i)
    if (opIs(op, convolutions[i])) {
      *producer = (Producer){op, {-1, 1}, 2, mlirTypeAttrGetValue(opAttribute(op, "acc_type"))};
      return true;
    }
  *producer = (Producer){op, {0, 1}, -1, elementTypeOf(resultType(op, 0))};
  return opIs(op, "tosa.matmul") ||
         (readStructure(op, &structure) && mlirOperationGetNumResults(op) == 1 &&
          readMultiplyAdd(&structure, producer) && opIsRemovable(op, rewriter->survey.symbols));
}

static bool isLastDimension(const Producer *producer, const Axes *channel) {
  return channel->count == 1 &&
         channel->dimensions[0] == mlirShapedTypeGetRank(resultType(producer->op, 0)) - 1;
}

bool axesIntoBias(const Producer *producer, Axes *channel) {
  if (!isTosaOp(producer->op) || !channel->count)
    return true;
  bool fits = isLastDimension(producer, channel);
  channel->dimensions[0] = 0;
  return fits;
}

/// TOSA's ops have no maps, so their layouts are spelled out.
static bool axesIntoFactor(const Producer *producer, int operand, Axes *channel) {
  MlirOperation op = producer->op;
  Structure structure;
  if (readStructure(op, &structure))
    return axesIntoLoops(channel, operandMap(&structure, structure.numInputs)) &&
           axesOutOfLoops(channel, operandMap(&structure, operand));
  // [N, H, C] times [N, C, W] is [N, H, W].
  if (opIs(op, "tosa.matmul"))
    return axesFind(channel, operand == 0 ? 2 : 1) < 0;
  if (!channel->count || !opIs(op, "tosa.depthwise_conv2d"))
    return axesIntoBias(producer, channel);
  // A filter of [KH, KW, C, M] gives C * M channels.
  Axes both = {0};
  for (int d = 2; d < 4; ++d)
    axesAppend(&both, d, mlirShapedTypeGetDimSize(operandType(op, operand), d));
  bool fits = isLastDimension(producer, channel) && typeHasStaticShape(operandType(op, operand)) &&
              axesElements(&both) == axesElements(channel);
  *channel = both;
  return fits;
}

static bool hasAxes(const Spread *weights, const Axes *channel) {
  for (int i = 0; i < channel->count; ++i) {
    int axis = axesFind(&weights->inValue, channel->dimensions[i]);
    if (axis < 0 || weights->inValue.extents[axis] != channel->extents[i])
      return false;
  }
  return true;
}

static bool readFilter(Rewriter *rewriter, const Producer *producer, Filter *filter) {
  MlirValue value = mlirOperationGetOperand(producer->op, filter->operand);
  MlirType type = mlirValueGetType(value);
  if (!mlirTypeIsARankedTensor(type) ||
      !mlirTypeEqual(elementTypeOf(type), elementTypeOf(resultType(producer->op, 0))) ||
      !axesIntoFactor(producer, filter->operand, &filter->channel) ||
      !findSpread(rewriter, value, &filter->weights))
    return false;
  if (hasAxes(&filter->weights, &filter->channel))
    return true;
  filter->weights = (Spread){value, axesOfType(type), axesOfType(type)};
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
