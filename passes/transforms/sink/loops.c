// A loop's state is its last operands, its results, the last arguments of its regions, and the last
// operands of the terminators that pass it on.

#include "passes/transforms/sink/loops.h"

#include "capi/core/operand_lists.h"
#include "passes/ops/model_dialect.h"
#include "passes/transforms/sink/cloning.h"

static bool passesState(MlirOperation loop, intptr_t region) {
  return (opFlow(loop)->loopFrom | opFlow(loop)->exitFrom) >> minInt(region, 31) & 1;
}

/// Null if the op, which may be null, has too few.
static MlirValue operandFromEnd(MlirOperation op, intptr_t distance) {
  intptr_t at = op.ptr ? mlirOperationGetNumOperands(op) - distance : -1;
  return at < 0 ? (MlirValue){NULL} : mlirOperationGetOperand(op, at);
}

MlirValue initialValueOf(MlirOperation op, intptr_t position) {
  const Flow *flow = opFlow(op);
  if (!flow || !flow->loopFrom || mlirOperationGetNumRegions(op) > 2 || reasonNeverToFold(op))
    return (MlirValue){NULL};
  return operandFromEnd(op, mlirOperationGetNumResults(op) - position);
}

/// Whether `value` is `a` or `b`, perhaps after inner loops and branches have passed it on.
static bool repeats(MlirValue value, MlirValue a, MlirValue b, int *effort);

static bool findUnchangedWithin(MlirOperation loop, intptr_t position, LoopVariable *carried,
                                int *effort) {
  MlirValue initial = initialValueOf(loop, position);
  intptr_t distance = mlirOperationGetNumResults(loop) - position;
  *carried = (LoopVariable){{mlirOperationGetResult(loop, position)}, 1};
  if (!initial.ptr || !mlirTypeEqual(mlirValueGetType(initial), resultType(loop, position)))
    return false;
  for (intptr_t r = 0; r < mlirOperationGetNumRegions(loop); ++r) {
    MlirOperation exit = soleTerminator(loop, r);
    intptr_t at = exit.ptr ? mlirBlockGetNumArguments(opBlock(loop, r)) - distance : -1;
    if (at < 0)
      return false;
    MlirValue argument = mlirBlockGetArgument(opBlock(loop, r), at);
    carried->copies[carried->numCopies++] = argument;
    if (!mlirTypeEqual(mlirValueGetType(argument), mlirValueGetType(initial)) ||
        (passesState(loop, r) &&
         !repeats(operandFromEnd(exit, distance), argument, initial, effort)))
      return false;
  }
  return true;
}

static bool everyArmRepeats(MlirOperation branch, intptr_t position, MlirValue a, MlirValue b,
                            int *effort) {
  intptr_t distance = mlirOperationGetNumResults(branch) - position;
  for (intptr_t r = 0; r < mlirOperationGetNumRegions(branch); ++r)
    if (!repeats(operandFromEnd(soleTerminator(branch, r), distance), a, b, effort))
      return false;
  return mlirOperationGetNumRegions(branch);
}

static bool repeats(MlirValue value, MlirValue a, MlirValue b, int *effort) {
  if (mlirValueEqual(value, a) || mlirValueEqual(value, b))
    return true;
  MlirOperation op = value.ptr ? definingOp(value) : (MlirOperation){NULL};
  const Flow *flow = opFlow(op);
  if (!flow || --*effort < 0)
    return false;
  intptr_t position = mlirOpResultGetResultNumber(value);
  if (flow->exitFrom && !flow->enterTo && !reasonNeverToFold(op))
    return everyArmRepeats(op, position, a, b, effort);
  LoopVariable inner;
  return findUnchangedWithin(op, position, &inner, effort) &&
         repeats(initialValueOf(op, position), a, b, effort);
}

bool findUnchanged(MlirOperation loop, intptr_t position, LoopVariable *carried) {
  int effort = 256;
  return findUnchangedWithin(loop, position, carried, &effort);
}

/// `erase` has a flag for each of the last `count` operands.
static void eraseLastOperands(MlirOperation op, const bool *erase, intptr_t count) {
  intptr_t total = mlirOperationGetNumOperands(op);
  bool *all = allocate((size_t)total, sizeof(bool));
  for (intptr_t i = maxInt(count - total, 0); i < count; ++i)
    all[total - count + i] = erase[i];
  eraseOperands(op, all);
  free(all);
}

/// Of a branch, it erases only the results and what its arms yield for them.
static void eraseState(MlirOperation loop, const bool *erase) {
  bool isLoop = opFlow(loop)->loopFrom;
  intptr_t count = mlirOperationGetNumResults(loop);
  for (intptr_t r = 0; r < mlirOperationGetNumRegions(loop); ++r) {
    if (passesState(loop, r))
      eraseLastOperands(soleTerminator(loop, r), erase, count);
    intptr_t first = mlirBlockGetNumArguments(opBlock(loop, r)) - count;
    for (intptr_t i = count - 1; isLoop && i >= 0; --i)
      if (erase[i])
        mlirBlockEraseArgument(opBlock(loop, r), (unsigned)(first + i));
  }
  if (isLoop)
    eraseLastOperands(loop, erase, count);
  eraseResults(loop, erase);
}

static bool isWantedAnywhere(HiddenWork *work, const LoopVariable *carried) {
  for (int c = 0; c < carried->numCopies; ++c)
    if (isWanted(work, carried->copies[c]))
      return true;
  return false;
}

/// An entry of an stb_ds map: per position of a loop's state, whether it goes.
typedef struct {
  MlirOperation key;
  bool *value;
} Shrinking;

/// Has the inner loops and branches that pass `value` on let go of it too, or the model would hold
/// the weight next to its folded form.
static void releaseInner(Shrinking **loops, MlirValue value, MlirValue initial);

static void release(Shrinking **loops, MlirOperation op, intptr_t position, MlirValue initial) {
  intptr_t count = mlirOperationGetNumResults(op);
  if (hmgeti(*loops, op) < 0)
    hmput(*loops, op, allocate((size_t)count, sizeof(bool)));
  if (hmget(*loops, op)[position])
    return;
  hmget(*loops, op)[position] = true;
  bool isLoop = opFlow(op)->loopFrom;
  if (isLoop)
    releaseInner(loops, initialValueOf(op, position), initial);
  for (intptr_t r = 0; r < mlirOperationGetNumRegions(op); ++r) {
    MlirBlock block = opBlock(op, r);
    if (isLoop)
      mlirValueReplaceAllUsesOfWith(
          mlirBlockGetArgument(block, mlirBlockGetNumArguments(block) - count + position), initial);
    if (passesState(op, r))
      releaseInner(loops, operandFromEnd(soleTerminator(op, r), count - position), initial);
  }
  mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, position), initial);
}

static void releaseInner(Shrinking **loops, MlirValue value, MlirValue initial) {
  if (!mlirValueEqual(value, initial) && mlirValueIsAOpResult(value))
    release(loops, definingOp(value), mlirOpResultGetResultNumber(value), initial);
}

void forwardCarriedWeights(SinkRound *round, HiddenWork *work) {
  Shrinking *loops = NULL;
  // The values are in the order of the text, so a weight passes a whole nest or row of loops.
  for (ptrdiff_t v = 0; v < hmlen(work->values); ++v) {
    MlirValue result = work->values[v].key;
    MlirOperation loop = definingOp(result);
    if (!work->values[v].source.ptr || !opFlow(loop))
      continue;
    intptr_t position = mlirOpResultGetResultNumber(result);
    MlirValue initial = initialValueOf(loop, position);
    bool isReachable = stepOfValue(round, initial) >= 0 ||
                       (work->values[v].provenance.origin == FROM_LAYER &&
                        mlirValueIsAOpResult(initial) && !opFlow(definingOp(initial)));
    LoopVariable carried;
    if (!isReachable || !findUnchanged(loop, position, &carried) ||
        !isWantedAnywhere(work, &carried))
      continue;
    markAsReadOnly(round, initial);
    release(&loops, loop, position, initial);
  }
  for (ptrdiff_t i = 0; i < hmlen(loops); ++i) {
    eraseState(loops[i].key, loops[i].value);
    free(loops[i].value);
    round->rewriter.hasChanged = true;
  }
  hmfree(loops);
}
