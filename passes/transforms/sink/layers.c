#include "passes/transforms/sink/layers.h"

#include "capi/bridge/control_flow.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"
#include "passes/transforms/sink/cloning.h"
#include "passes/transforms/sink/search.h"
#include "passes/transforms/sink/steps.h"

static bool readBound(SinkRound *round, BridgeBound bound, int64_t *number) {
  if (!bound.attribute.ptr)
    return evaluateInteger(round, bound.value, number);
  *number = mlirIntegerAttrGetValueInt(bound.attribute);
  return true;
}

/// The bounds must not be negative, so that it does not matter whether the loop reads them as
/// signed.
static bool readCounter(SinkRound *round, MlirValue value, LayerIndex *index) {
  BridgeBound bounds[3];
  int64_t first = 0, end = 0, step = 0;
  if (!bridgeCounterGetBounds(value, bounds) || !readBound(round, bounds[0], &first) ||
      !readBound(round, bounds[1], &end) || !readBound(round, bounds[2], &step) || first < 0 ||
      end <= first || step <= 0)
    return false;
  *index = (LayerIndex){value, first, step, divideRoundingUp(end - first, step), true};
  return true;
}

static int64_t countLayersAt(SinkRound *round, MlirOperation op, intptr_t operand) {
  MlirOperation callee = calleeOf(op, round->rewriter.analyses.symbols);
  if (callee.ptr && functionHasBody(callee)) {
    MlirValue argument = mlirBlockGetArgument(opBlock(callee, 0), operand);
    if (!valueHasOneUse(argument))
      return 0;
    op = mlirOpOperandGetOwner(mlirValueGetFirstUse(argument));
    operand = mlirOpOperandGetOperandNumber(mlirValueGetFirstUse(argument));
    if (!mlirBlockEqual(mlirOperationGetBlock(op), opBlock(callee, 0)))
      return 0;
  }
  return opRowOf(op)->countLayers ? opRowOf(op)->countLayers(op, operand) : 0;
}

LayerIndex readPick(SinkRound *round, MlirOperation op) {
  LayerIndex index = {.step = 1};
  if (mlirOperationIsNull(op) || mlirOperationGetNumResults(op) != 1 ||
      !(opRowOf(op)->countLayers || bridgeOpIsCall(op)))
    return index;
  MlirValue *reads = readsOfPureOp(round, op);
  int numAtRunTime = 0;
  for (ptrdiff_t i = 0; i < arrlen(reads); ++i)
    if (stepOfValue(round, reads[i]) < 0) {
      index.value = reads[i];
      ++numAtRunTime;
    }
  arrfree(reads);
  for (intptr_t i = 0; numAtRunTime == 1 && i < mlirOperationGetNumOperands(op); ++i)
    if (mlirValueEqual(mlirOperationGetOperand(op, i), index.value))
      index.count = maxInt(index.count, countLayersAt(round, op, i));
  return index;
}

static LayerOp *layerOpOf(LayerOp **ops, MlirValue value) {
  MlirOperation op = definingOp(value);
  return op.ptr ? hmgetp_null(*ops, op) : NULL;
}

/// A counter is the better index, as it tells which layers are read and serves any arithmetic on
/// it. A slice's own offset is for where there is none, or the loop reads a layer many times.
static bool chooseIndex(SinkRound *round, LayerOp **ops, LayerOp *own) {
  for (ptrdiff_t i = 0; i < arrlen(own->reads); ++i) {
    const LayerOp *source = layerOpOf(ops, own->reads[i]);
    if (source && source->readsWeight) {
      own->index = source->index;
      return true;
    }
  }
  for (ptrdiff_t i = 0; !own->index.value.ptr && i < arrlen(own->reads); ++i) {
    const LayerOp *source = layerOpOf(ops, own->reads[i]);
    if (source)
      own->index = source->index;
    else
      readCounter(round, own->reads[i], &own->index);
  }
  LayerIndex pick = readPick(round, own->key);
  if (pick.count && (!own->index.value.ptr || own->index.count > pick.count))
    own->index = pick;
  // A function that picks a layer may hold the stack itself.
  own->readsWeight = pick.count > 0;
  return own->index.value.ptr;
}

static bool dependsOnlyOnIndex(SinkRound *round, LayerOp **ops, LayerOp *own) {
  for (ptrdiff_t i = 0; i < arrlen(own->reads); ++i) {
    MlirValue value = own->reads[i];
    // Where offsets are clamped, one that is out of range must come to the same layer everywhere.
    bool isClamped = opTableModelDialect();
    if (mlirValueEqual(value, own->index.value)) {
      if (isClamped && readPick(round, own->key).count != own->index.count)
        return false;
      continue;
    }
    if (stepOfValue(round, value) >= 0) {
      own->readsWeight |= valueIsTensor(value) && isKnownConstant(&round->rewriter, value);
      continue;
    }
    const LayerOp *source = layerOpOf(ops, value);
    if (!source || !mlirValueEqual(source->index.value, own->index.value) ||
        source->index.isCounter != own->index.isCounter ||
        (isClamped && source->index.count != own->index.count))
      return false;
    own->readsWeight |= source->readsWeight;
    own->index.count = minInt(own->index.count, source->index.count);
  }
  return true;
}

LayerOp *findLayerOps(SinkRound *round, MlirOperation function) {
  LayerOp *ops = NULL;
  bool entersRegions = true;
  FOR_EACH_NESTED_OP_SKIPPING (op, function, !entersRegions) {
    entersRegions = mlirOperationEqual(op, function) || (!isStep(round, op) && isControlFlow(op));
    if (entersRegions || isStep(round, op) || mlirOperationGetNumResults(op) != 1 ||
        mlirTypeIsAMemRef(resultType(op, 0)) || !typeHasStaticShape(resultType(op, 0)))
      continue;
    LayerOp own = {.key = op, .reads = readsOfPureOp(round, op)};
    if (chooseIndex(round, &ops, &own) && dependsOnlyOnIndex(round, &ops, &own))
      hmputs(ops, own);
    else
      arrfree(own.reads);
  }
  return ops;
}

void layerOpsDestroy(LayerOp *ops) {
  for (ptrdiff_t i = 0; i < hmlen(ops); ++i)
    arrfree(ops[i].reads);
  hmfree(ops);
}
