// x * W + s * (x * A) * B is x * (W + s * A * B) but for rounding. The new weights are drafted, and
// a trial says whether they would be stored. Only the fold computes them, as it writes them out:
// the checks in merge_accuracy.c read W, A and B, and keep none of the result.

#include "passes/transforms/absorb/merge.h"

#include "capi/bridge/newer_api.h"
#include "passes/ops/emit.h"
#include "passes/plan/dry_run.h"
#include "passes/plan/growth.h"
#include "passes/plan/report_links.h"
#include "passes/transforms/absorb/adapter.h"
#include "passes/transforms/absorb/bypass.h"
#include "passes/transforms/absorb/formula.h"
#include "passes/transforms/absorb/merge_accuracy.h"
#include "passes/transforms/absorb/reasons.h"
#include "passes/transforms/absorb/sensitivity.h"

typedef struct {
  AdaptedLayer *layer;
  Draft draft;
  /// The value to store, and that or its widening, to take the place of the source of the old
  /// weights. Both have that source's shape.
  MlirValue stored, weights;
} LayerMerge;

static MlirValue matrixOperand(const LinearMap *map) {
  return mlirOperationGetOperand(map->producer.op, map->filter.operand);
}

/// Reads the matrix at the given loops of a generic.
static MappedValue draftMatrix(Draft *draft, const LinearMap *map, int numLoops, int row,
                               int column) {
  Axes axes = {2, {row, column}, {map->depth, map->width}};
  if (map->isTransposed)
    axes = (Axes){2, {column, row}, {map->width, map->depth}};
  return (MappedValue){draftReshape(draft, map->filter.weights.source, 2, axes.extents),
                       mapOfAxes(mlirLocationGetContext(draft->location), numLoops, &axes)};
}

/// A * B, laid out as `like`.
static MappedValue draftUpdate(Draft *draft, const AdaptedLayer *layer, const Adapter *adapter,
                               MappedValue like) {
  enum { RANK_LOOP = 2, NUM_LOOPS };
  MlirType element = mergeTypeOf(layer),
           type = withElementType(mlirValueGetType(like.value), element);
  MlirContext context = mlirTypeGetContext(type);
  int row = layer->base.isTransposed;
  MlirValue zero = draftNumber(draft, element, 0);
  MlirValue empty = draftOp(draft, "tensor.empty", 0, NULL, type);
  MappedValue operands[3] = {draftMatrix(draft, &adapter->down, NUM_LOOPS, row, RANK_LOOP)};
  operands[1] = draftMatrix(draft, &adapter->up, NUM_LOOPS, RANK_LOOP, !row);
  operands[2] = (MappedValue){appendYield(draftGeneric(draft, NULL, 0, empty), zero),
                              mapOfAxes(context, NUM_LOOPS, &(Axes){2, {0, 1}, {0}})};
  MlirBlock body = draftGeneric(draft, operands, 2, operands[2].value);
  MlirOperation generic = mlirBlockGetParentOperation(body);
  genericSetOperands(generic, operands, 3);
  mlirOperationSetInherentAttributeByName(
      generic, ref("iterator_types"), iteratorTypes(context, NUM_LOOPS, 1 << RANK_LOOP).attribute);
  MlirValue down = appendConversion(body, mlirBlockGetArgument(body, 0), element);
  MlirValue up = appendConversion(body, mlirBlockGetArgument(body, 1), element);
  MlirValue product = appendScalarOp(body, "arith.mulf", down, up, element);
  MlirValue sum =
      appendScalarOp(body, "arith.addf", mlirBlockGetArgument(body, 2), product, element);
  return (MappedValue){appendYield(body, sum), like.map};
}

/// The updates are summed first, so that a weight is rounded once.
static MlirValue draftMergedWeights(Draft *draft, const AdaptedLayer *layer) {
  const LinearMap *base = &layer->base;
  MlirType element = mergeTypeOf(layer), stored = layer->narrow.ptr ? layer->narrow : element;
  MappedValue old = draftMatrix(draft, base, 2, base->isTransposed, !base->isTransposed);
  MappedValue *inputs = NULL;
  arrput(inputs, old);
  for (ptrdiff_t i = 0; i < arrlen(layer->adapters); ++i)
    arrput(inputs, draftUpdate(draft, layer, &layer->adapters[i], old));
  MlirValue empty =
      draftOp(draft, "tensor.empty", 0, NULL, withElementType(mlirValueGetType(old.value), stored));
  MlirBlock body = draftGeneric(draft, inputs, (int)arrlen(inputs), empty);
  arrfree(inputs);
  MlirValue updates = {NULL};
  for (ptrdiff_t i = 0; i < arrlen(layer->adapters); ++i) {
    MlirValue scale = appendNumber(draft, body, element, layer->adapters[i].scale);
    MlirValue own =
        appendScalarOp(body, "arith.mulf", mlirBlockGetArgument(body, i + 1), scale, element);
    updates = i ? appendScalarOp(body, "arith.addf", updates, own, element) : own;
  }
  MlirValue weight = appendConversion(body, mlirBlockGetArgument(body, 0), element);
  MlirValue sum = appendScalarOp(body, "arith.addf", weight, updates, element);
  MlirValue merged = appendYield(body, appendConversion(body, sum, stored));
  const int64_t *shape;
  intptr_t rank = bridgeTypeGetShape(mlirValueGetType(base->filter.weights.source), &shape);
  // The last op tells the fold which dialect's constant to store.
  return (opIsFrontEnd(base->producer.op) ? draftTosaReshape : draftReshape)(draft, merged,
                                                                             (int)rank, shape);
}

/// Widens narrow weights on each call, if the old ones were.
static MlirValue draftWidening(Draft *draft, const AdaptedLayer *layer, MlirValue stored) {
  MlirType type = mlirValueGetType(layer->base.filter.weights.source);
  if (!layer->narrow.ptr || isHalfFloat(elementTypeOf(type)))
    return stored;
  if (opIsFrontEnd(layer->base.producer.op))
    return draftOp(draft, "tosa.cast", 1, &stored, type);
  MappedValue input = {stored, mlirAffineMapMultiDimIdentityGet(mlirTypeGetContext(type),
                                                                mlirShapedTypeGetRank(type))};
  MlirBlock body = draftGeneric(draft, &input, 1, draftOp(draft, "tensor.empty", 0, NULL, type));
  return appendYield(body,
                     appendConversion(body, mlirBlockGetArgument(body, 0), elementTypeOf(type)));
}

/// Returns what loses a use. A broadcast to a dynamic shape is no constant, so that is what it
/// reads.
static MlirValue watchOldMatrix(Trial *trial, const LinearMap *map) {
  MlirValue value = matrixOperand(map);
  while (!isKnownConstant(trial->rewriter, value) && valueHasOneUse(value))
    value = copiedValue(definingOp(value));
  trialNote(trial, map->filter.weights.source, CHANGE_WATCHED);
  return value;
}

static LayerMerge draftMerge(Trial *trial, AdaptedLayer *layer) {
  LayerMerge merge = {layer, .draft = {opOnTensors(layer->adapters->sum),
                                       mlirOperationGetLocation(layer->base.producer.op), NULL}};
  merge.stored = draftMergedWeights(&merge.draft, layer);
  merge.weights = draftWidening(&merge.draft, layer, merge.stored);
  trialNoteReplacement(trial, watchOldMatrix(trial, &layer->base), merge.stored);
  for (ptrdiff_t i = 0; i < arrlen(layer->adapters); ++i) {
    trialNote(trial, watchOldMatrix(trial, &layer->adapters[i].down), CHANGE_LOSES_USE);
    trialNote(trial, watchOldMatrix(trial, &layer->adapters[i].up), CHANGE_LOSES_USE);
  }
  return merge;
}

static Reason judgeMerge(Trial *trial, const LayerMerge *merge) {
  // What hoisting would compute cannot be checked.
  Reason reason = trialEvalReason(trial, merge->stored);
  reason = reason ? reason : trialPlanReason(trial, merge->stored);
  if (reason || merge->layer->isAccurate)
    return reason;
  reason = unlessDeclined(trial->rewriter->session, evaluatorEngine(trial->evaluator),
                          checkMergeAccuracy(trial, merge->layer));
  merge->layer->isAccurate = !reason;
  return reason;
}

/// Moves the constant ops that the merged weights need before `anchor`. An adapter's come after its
/// base. Asking MLIR for the order of two ops would number the whole block after each move.
static void moveBefore(const LayerMerge *merge, MlirOperation anchor) {
  MlirOperation *between = NULL, *late = NULL;
  for (MlirOperation op = anchor; !mlirOperationEqual(op, merge->draft.anchor);
       op = mlirOperationGetNextInBlock(op))
    arrput(between, op);
  struct {
    MlirOperation key;
  } *needed = NULL;
  hmputs(needed, (typeof(*needed)){definingOp(merge->weights)});
  while (arrlen(between)) {
    MlirOperation op = arrpop(between);
    if (hmgeti(needed, op) < 0)
      continue;
    arrput(late, op);
    FOR_EACH_NESTED_OP (inner, op)
      for (intptr_t i = 0; i < mlirOperationGetNumOperands(inner); ++i)
        hmputs(needed, (typeof(*needed)){definingOp(mlirOperationGetOperand(inner, i))});
  }
  while (arrlen(late))
    mlirOperationMoveBefore(arrpop(late), anchor);
  hmfree(needed);
  arrfree(late);
  arrfree(between);
}

/// Repeats the copies that lead from `source` to `value`, on `replacement`.
static MlirValue repeatCopies(MlirValue value, MlirValue source, MlirValue replacement,
                              MlirOperation anchor) {
  if (mlirValueEqual(value, source))
    return replacement;
  MlirValue old = copiedValue(definingOp(value));
  MlirValue input = repeatCopies(old, source, replacement, anchor);
  MlirOperation copy = insertBefore(anchor, mlirOperationClone(definingOp(value)));
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(copy); ++i)
    if (mlirValueEqual(mlirOperationGetOperand(copy, i), old))
      mlirOperationSetOperand(copy, i, input);
  return mlirOperationGetResult(copy, 0);
}

/// An op that asks the tensor for its dynamic extent would keep the adapter running.
static void askInputForExtent(Rewriter *rewriter, const Adapter *adapter, ptrdiff_t position) {
  MlirOperation *queries = NULL;
  FOR_EACH_USE (use, adapter->tensors[position]) {
    if (opHas(mlirOpOperandGetOwner(use), TRAIT_GIVES_EXTENT))
      arrput(queries, mlirOpOperandGetOwner(use));
  }
  for (ptrdiff_t i = 0; i < arrlen(queries); ++i) {
    int dimension = 0;
    mlirOperationSetOperand(queries[i], 0, inputWithSameExtent(adapter, position, &dimension));
    rewriterSetOperand(rewriter, queries[i], 1, emitIndex(queries[i], dimension));
  }
  arrfree(queries);
}

static void bypassSum(Rewriter *rewriter, MlirOperation sum, int baseOperand) {
  MlirOperation owner = opOnTensors(sum);
  MlirValue base = mlirOperationGetOperand(sum, baseOperand);
  if (!mlirOperationEqual(owner, sum) && !opHas(owner, TRAIT_GENERIC))
    bypassOp(rewriter, owner, mlirOperationGetOperand(owner, mlirBlockArgumentGetArgNumber(base)));
  else
    bypassOp(rewriter, sum, base);
}

static void removeAdapter(Rewriter *rewriter, const Adapter *adapter, MlirOperation base) {
  MlirOperation up = adapter->up.producer.op;
  Report *report = rewriter->session->report;
  reportAddAbsorbed(report, adapter->down.producer.op, base, INEXACT_MERGED);
  reportAddAbsorbed(report, up, base, INEXACT_MERGED);
  if (adapter->baseOperand != NO_OPERAND)
    reportAddAbsorbed(report, adapter->sum, base, INEXACT_MERGED);
  if (adapter->baseOperand == NO_OPERAND)
    bypassOp(rewriter, up, destinationOf(up));
  else
    bypassSum(rewriter, adapter->sum, adapter->baseOperand);
  for (ptrdiff_t i = 0; i < arrlen(adapter->tensors); ++i) {
    MlirValue tensor = adapter->tensors[i], destination = destinationOf(definingOp(tensor));
    if (!mlirValueIsNull(destination))
      redirectShapeUses(tensor, (MlirOperation){NULL}, destination);
    else
      askInputForExtent(rewriter, adapter, i);
    rewriterRelease(rewriter, tensor);
  }
}

static void commitMerge(Rewriter *rewriter, LayerMerge *merge) {
  const AdaptedLayer *layer = merge->layer;
  const LinearMap *base = &layer->base;
  moveBefore(merge, base->producer.op);
  producerSetFilter(rewriter, &base->producer, &base->filter,
                    repeatCopies(matrixOperand(base), base->filter.weights.source, merge->weights,
                                 base->producer.op));
  for (ptrdiff_t i = 0; i < arrlen(layer->adapters); ++i)
    removeAdapter(rewriter, &layer->adapters[i], base->producer.op);
  bypassRoundTrip(rewriter, layer->finalCast);
  draftKeep(&merge->draft);
}

/// Drafts, tries and, if all pass, commits.
static Status runRound(Trial *trial, AdaptedLayer *layers, RewriteReason **reasons, int round,
                       bool *isAccepted) {
  LayerMerge *merges = NULL;
  for (ptrdiff_t i = 0; i < arrlen(layers); ++i)
    if (!layers[i].reason && !hmget(*reasons, layers[i].adapters->sum))
      arrput(merges, draftMerge(trial, &layers[i]));
  Status status = trialRun(trial);
  MlirOperation *tooLarge = NULL;
  bool hasOtherReason = false;
  for (ptrdiff_t i = 0; isOk(status) && i < arrlen(merges); ++i) {
    Reason reason = judgeMerge(trial, &merges[i]);
    if (reason == REASON_GROWTH)
      arrput(tooLarge, merges[i].layer->adapters->sum);
    else
      hasOtherReason |= (merges[i].layer->reason = reason) != REASON_NONE;
  }
  // Those that are refused in any case may have taken the budget.
  if (!hasOtherReason)
    refuseForGrowth(reasons, tooLarge, arrlen(merges), round);
  *isAccepted = isOk(status) && !hasOtherReason && !tooLarge;
  arrfree(tooLarge);
  trialReset(trial);
  for (ptrdiff_t i = 0; i < arrlen(merges); ++i)
    if (*isAccepted)
      commitMerge(trial->rewriter, &merges[i]);
    else
      draftWithdraw(&merges[i].draft);
  arrfree(merges);
  return status;
}

static void reportStayingAdapters(Rewriter *rewriter, const AdaptedLayer *layer, Reason reason) {
  for (ptrdiff_t i = 0; i < arrlen(layer->adapters); ++i) {
    const Adapter *adapter = &layer->adapters[i];
    const LinearMap *maps[] = {&layer->base, &adapter->down, &adapter->up};
    rewriterReport(rewriter, adapter->sum, OUTCOME_STAYED, reason);
    for (size_t m = 0; m < COUNT_OF(maps); ++m)
      reportAddLayer(rewriter->session->report, &rewriter->analyses, adapter->sum,
                     maps[m]->producer.op);
  }
}

/// Only the last attempt, which merges nothing, tells what stays and what budget that would need.
static Status mergeAll(Session *session, bool mayBeLast, bool *hasMerged) {
  GrowthBudget before = session->growth;
  Rewriter rewriter = rewriterCreate(session);
  AdaptedLayer *layers = findAdaptedLayers(&rewriter);
  ValueSet *sensitive = layers ? findSensitiveValues(&rewriter) : NULL;
  for (AdaptedLayer *layer = layers; layer < layers + arrlen(layers); ++layer)
    if (!layer->reason && setContains(&sensitive, mlirOperationGetResult(layer->adapters->sum, 0)))
      layer->reason = REASON_SENSITIVE;
  Trial trial = {.rewriter = &rewriter};
  Status status = STATUS_OK;
  RewriteReason *reasons = NULL;
  bool isAccepted = !layers;
  for (int round = 0; isOk(status) && !isAccepted && round < MOST_TRIALS; ++round)
    status = runRound(&trial, layers, &reasons, round, &isAccepted);
  bool isLast = mayBeLast && !rewriter.hasChanged;
  for (AdaptedLayer *layer = layers; layer < layers + arrlen(layers); ++layer) {
    Reason reason = layer->reason ? layer->reason : hmget(reasons, layer->adapters->sum);
    if (isLast && reason)
      reportStayingAdapters(&rewriter, layer, reason);
    adaptedLayerDestroy(layer);
  }
  arrfree(layers);
  hmfree(sensitive);
  hmfree(reasons);
  trialDestroy(&trial);
  if (!isLast)
    growthForgetRefusals(session, &before);
  *hasMerged = rewriter.hasChanged;
  rewriterFinish(&rewriter);
  return status;
}

Status mergeAdapters(Session *session) {
  return session->options.exact ? STATUS_OK : mergeAll(session, false, &(bool){false});
}

Status mergeRemainingAdapters(Session *session, bool *hasMerged) {
  return mergeAll(session, true, hasMerged);
}
