#include "passes/analysis/constants.h"

#include "passes/analysis/lowered.h"
#include "passes/analysis/purity.h"
#include "passes/ops/interpreter/scratch.h"
#include "passes/ops/roles.h"

#include <limits.h>

/// The depth that an op depends on if no op around it can be constant, as when it has an effect.
enum { OUTSIDE = -1 };

/// An op whose regions are being walked. Its own depth is its position on the stack, and the
/// blocks of its regions are one deeper.
typedef struct {
  MlirOperation op, next;
  /// The current region's blocks that are yet to come, last first, as an stb_ds array.
  MlirBlock *blocks;
  intptr_t nextRegion;
  /// The shallowest block whose run-time values the op or anything in it uses.
  int shallowestUse;
  /// The arrays' lengths when the op was entered.
  int firstStep, firstValue, firstInput;
  /// Whether it, or an op around it, is pure with all that is inside it, by its lowered form.
  bool isJudgedWhole;
} Frame;

typedef struct {
  Constants found;
  Purity purity;
  Frame *stack;
  struct {
    MlirBlock key;
    int value;
  } *depths;
  /// Per argument of a function that has been asked about: whether the function reads it.
  struct {
    MlirValue key;
    bool value;
  } *isRead;
} Walk;

int constantsFind(Constants *constants, MlirValue value) {
  ptrdiff_t found = hmgeti(constants->positions, value);
  return found < 0 ? -1 : constants->positions[found].value;
}

int constantsFindStep(Constants *constants, MlirValue value) {
  int position = constants->positions ? constantsFind(constants, value) : -1;
  return position < 0 ? -1 : constants->values[position].step;
}

void constantsDestroy(Constants *constants) {
  arrfree(constants->steps);
  arrfree(constants->values);
  arrfree(constants->inputs);
  hmfree(constants->positions);
}

static void addValue(Constants *found, MlirValue value) {
  hmput(found->positions, value, (int)arrlen(found->values));
  arrput(found->values, ((ConstantValue){value, (int)arrlen(found->steps) - 1}));
}

static void addStep(Constants *found, MlirOperation op, StepKind kind, int numValues,
                    int firstInput) {
  Step step = {op,        kind,       (int)arrlen(found->values),
               numValues, firstInput, (int)arrlen(found->inputs) - firstInput};
  arrput(found->steps, step);
}

static int depthOfValue(Walk *walk, MlirValue value) {
  MlirBlock block = blockOfValue(value);
  ptrdiff_t found = hmgeti(walk->depths, block);
  return found < 0 ? OUTSIDE : walk->depths[found].value;
}

/// Whether the op on top of the stack, or one around it, may still turn out constant.
static bool isUndecided(const Walk *walk) {
  return arrlen(walk->stack) && arrlast(walk->stack).shallowestUse != OUTSIDE;
}

/// JAX passes the symbolic sizes to every function, even to those that have no use for them.
static bool calleeReads(Walk *walk, MlirOperation call, intptr_t operand, int depth) {
  enum { MOST_CALLS = 64 };
  MlirOperation callee = calleeOf(call, walk->purity.calls.symbols);
  if (mlirOperationIsNull(callee) || !functionHasBody(callee) || depth == MOST_CALLS ||
      !operandHasStaticShape(call, operand))
    return true;
  MlirValue argument = mlirBlockGetArgument(opBlock(callee, 0), operand);
  if (hmgeti(walk->isRead, argument) >= 0)
    return hmget(walk->isRead, argument);
  hmput(walk->isRead, argument, true);
  FOR_EACH_USE (use, argument) {
    if (calleeReads(walk, mlirOpOperandGetOwner(use), mlirOpOperandGetOperandNumber(use),
                    depth + 1))
      return true;
  }
  hmput(walk->isRead, argument, false);
  return false;
}

/// Adds the inputs of an inlined step, such as the tensors of a list, to those of its user.
static void addIndirectInputs(Constants *found, int s) {
  if (!opIsInlined(found->steps[s].op))
    return;
  for (int i = 0; i < found->steps[s].numInputs; ++i) {
    StepInput input = found->inputs[found->steps[s].firstInput + i];
    input.isIndirect = true;
    if (!opIsInlined(found->steps[input.step].op))
      arrput(found->inputs, input);
  }
}

static Frame enterOp(Walk *walk, MlirOperation op) {
  Constants *found = &walk->found;
  Frame frame = {.op = op,
                 .shallowestUse = INT_MAX,
                 .firstStep = (int)arrlen(found->steps),
                 .firstValue = (int)arrlen(found->values),
                 .firstInput = (int)arrlen(found->inputs)};
  bool mattersOutside = isUndecided(walk), hasConverters = opTableConverters() != NULL;
  const OpRow *row = opRowOf(op);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    MlirValue operand = mlirOperationGetOperand(op, i);
    int position = constantsFind(found, operand);
    bool isRead = !row->isUnread || !row->isUnread(op, i);
    if (isRead && position < 0 && hasConverters)
      isRead = calleeReads(walk, op, i, 0);
    if (found->values && position >= 0) {
      arrput(found->inputs, ((StepInput){position, found->values[position].step, isRead, false}));
      if (hasConverters)
        addIndirectInputs(found, found->values[position].step);
    } else if (isRead && mattersOutside)
      frame.shallowestUse = (int)minInt(frame.shallowestUse, depthOfValue(walk, operand));
    else if (isRead) {
      frame.shallowestUse = OUTSIDE;
      return frame;
    }
  }
  frame.isJudgedWhole = mattersOutside && arrlast(walk->stack).isJudgedWhole;
  if (opHas(op, TRAIT_LOOP_INDEX))
    frame.shallowestUse = (int)arrlen(walk->stack);
  else if (!frame.isJudgedWhole && !opIsPure(&walk->purity, op))
    frame.shallowestUse = OUTSIDE;
  frame.isJudgedWhole |= row->converter && frame.shallowestUse != OUTSIDE;
  return frame;
}

static bool canBeStep(MlirOperation op) {
  // What a buffer holds can change.
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    if (mlirTypeIsAMemRef(resultType(op, i)) || mlirTypeIsAUnrankedMemRef(resultType(op, i)))
      return false;
  bool isLast = mlirOperationIsNull(mlirOperationGetNextInBlock(op));
  bool mayBeTerminator = opHas(op, TRAIT_TERMINATOR) || opRowOf(op)->converter;
  return !(isLast && mayBeTerminator) && !opHas(op, TRAIT_UPDATES_LOOP);
}

static StepKind kindOfStep(Walk *walk, MlirOperation op) {
  if (!mlirOperationGetNumOperands(op) &&
      (opHas(op, TRAIT_CONSTANT | TRAIT_INLINED) ||
       !mlirOperationIsNull(loadedImmutableGlobal(op, walk->purity.calls.symbols))))
    return STEP_ROOT;
  if (opHas(op, TRAIT_EMPTY))
    return STEP_EMPTY;
  int source = mlirOperationGetNumOperands(op) && !mlirOperationGetNumRegions(op)
                   ? constantsFindStep(&walk->found, mlirOperationGetOperand(op, 0))
                   : -1;
  return source >= 0 && walk->found.steps[source].kind == STEP_EMPTY && copyKindOf(op) ? STEP_EMPTY
                                                                                       : STEP_WORK;
}

/// Drops the steps inside a constant op, and keeps as its inputs what they use from outside.
static void absorbInnerSteps(Constants *found, const Frame *frame) {
  while (found->values && arrlen(found->values) > frame->firstValue) {
    MlirValue inner = arrpop(found->values).value;
    (void)hmdel(found->positions, inner);
  }
  arrsetlen(found->steps, (size_t)frame->firstStep);
  size_t kept = (size_t)frame->firstInput;
  for (size_t i = kept; found->inputs && i < arrlenu(found->inputs); ++i)
    if (found->inputs[i].value < frame->firstValue)
      found->inputs[kept++] = found->inputs[i];
  arrsetlen(found->inputs, kept);
}

/// `frame` is off the stack.
static void leaveOp(Walk *walk, const Frame *frame) {
  Constants *found = &walk->found;
  int depth = (int)arrlen(walk->stack);
  if (!depth)
    return;
  if (frame->shallowestUse <= depth) {
    Frame *parent = &arrlast(walk->stack);
    parent->shallowestUse = (int)minInt(parent->shallowestUse, frame->shallowestUse);
    return;
  }
  // An op inside a lowered one has no lowering of its own.
  if (!canBeStep(frame->op) || (arrlast(walk->stack).isJudgedWhole && !opIsConstant(frame->op)))
    return;
  absorbInnerSteps(found, frame);
  int numResults = (int)mlirOperationGetNumResults(frame->op);
  addStep(found, frame->op, kindOfStep(walk, frame->op), numResults, frame->firstInput);
  for (int i = 0; i < numResults; ++i)
    addValue(found, mlirOperationGetResult(frame->op, i));
}

static void enterBlock(Walk *walk, MlirBlock block) {
  if (isUndecided(walk)) {
    hmput(walk->depths, block, (int)arrlen(walk->stack));
    return;
  }
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); ++i)
    if (isConstantArgument(mlirBlockGetArgument(block, i))) {
      addStep(&walk->found, (MlirOperation){NULL}, STEP_ARGUMENT, 1,
              (int)arrlen(walk->found.inputs));
      addValue(&walk->found, mlirBlockGetArgument(block, i));
    }
}

/// The region's blocks as an stb_ds array, each before those that dominate it.
static MlirBlock *blocksInPostOrder(MlirRegion region) {
  MlirBlock entry = mlirRegionGetFirstBlock(region), *order = NULL, *reachable = NULL, *path = NULL;
  if (mlirBlockIsNull(entry))
    return NULL;
  arrput(path, entry);
  if (mlirBlockIsNull(mlirBlockGetNextInRegion(entry)))
    return path;
  // Per block that has been reached: how many of its successors are yet to be followed.
  struct {
    MlirBlock key;
    intptr_t value;
  } *left = NULL;
  hmput(left, entry, mlirBlockGetNumSuccessors(entry));
  while (arrlen(path)) {
    MlirBlock block = arrlast(path);
    intptr_t successor = --hmget(left, block);
    if (successor < 0) {
      arrput(reachable, arrpop(path));
      continue;
    }
    MlirBlock next = mlirBlockGetSuccessor(block, successor);
    if (hmgeti(left, next) < 0) {
      hmput(left, next, mlirBlockGetNumSuccessors(next));
      arrput(path, next);
    }
  }
  // Every reachable block dominates the others.
  FOR_EACH_BLOCK (block, region) {
    if (hmgeti(left, block) < 0)
      arrput(path, block);
  }
  while (arrlen(path))
    arrput(order, arrpop(path));
  for (ptrdiff_t i = 0; i < arrlen(reachable); ++i)
    arrput(order, reachable[i]);
  hmfree(left);
  arrfree(reachable);
  arrfree(path);
  return order;
}

/// The next op inside the one on top of the stack, or null at its end.
static MlirOperation nextInnerOp(Walk *walk) {
  Frame *frame = &arrlast(walk->stack);
  while (mlirOperationIsNull(frame->next)) {
    if (arrlen(frame->blocks)) {
      MlirBlock block = arrpop(frame->blocks);
      enterBlock(walk, block);
      frame->next = mlirBlockGetFirstOperation(block);
      continue;
    }
    arrfree(frame->blocks);
    if (frame->nextRegion == mlirOperationGetNumRegions(frame->op))
      return frame->next;
    frame->blocks = blocksInPostOrder(mlirOperationGetRegion(frame->op, frame->nextRegion++));
  }
  MlirOperation op = frame->next;
  frame->next = mlirOperationGetNextInBlock(op);
  return op;
}

static Constants findWith(Purity purity) {
  Walk walk = {.found.module = purity.calls.module, .purity = purity};
  arrput(walk.stack, ((Frame){.op = purity.calls.module, .shallowestUse = OUTSIDE}));
  while (arrlen(walk.stack)) {
    MlirOperation op = nextInnerOp(&walk);
    Frame frame = mlirOperationIsNull(op) ? arrpop(walk.stack) : enterOp(&walk, op);
    if (!mlirOperationIsNull(op) && mlirOperationGetNumRegions(op))
      arrput(walk.stack, frame);
    else
      leaveOp(&walk, &frame);
  }
  arrfree(walk.stack);
  hmfree(walk.depths);
  hmfree(walk.isRead);
  purityDestroy(&walk.purity);
  assert(hmlen(walk.found.positions) == arrlen(walk.found.values));
  return walk.found;
}

Constants findConstants(MlirOperation module, BridgeSymbolCache *symbols) {
  CallGraph calls = {.module = module, .symbols = symbols};
  if (opTableConverters()) {
    Constants candidates = findWith((Purity){calls, .trustsConverters = true});
    lowerCandidates(&candidates, symbols);
    constantsDestroy(&candidates);
  }
  return findWith((Purity){.calls = calls});
}

Constants findLikelyConstants(MlirOperation module, BridgeSymbolCache *symbols) {
  return findWith(
      (Purity){.calls = {.module = module, .symbols = symbols}, .trustsUnknownOps = true});
}
