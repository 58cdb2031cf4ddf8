// One walk of a function gives values their origins. Where it meets work, it goes back over the
// values that the work rests on, and marks them as wanted. A callee is walked once for each
// provenance of its arguments.

#include "passes/transforms/sink/search.h"

#include "capi/bridge/bufferization.h"
#include "capi/core/data_type.h"
#include "capi/core/marks.h"
#include "passes/ops/literal.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"
#include "passes/plan/plan.h"
#include "passes/plan/report_links.h"
#include "passes/transforms/sink/blocks.h"
#include "passes/transforms/sink/calls.h"
#include "passes/transforms/sink/cloning.h"
#include "passes/transforms/sink/loops.h"
#include "passes/transforms/sink/stack_ops.h"

enum { MOST_NESTED_CALLS = 64, MOST_VISITS = 1 << 22 };

void searchDestroy(HiddenSearch *search) {
  for (ptrdiff_t i = 0; i < shlen(search->found); ++i) {
    HiddenWork *work = search->found[i].value;
    hmfree(work->values);
    hmfree(work->ops);
    hmfree(work->calls);
    hmfree(work->opaqueCalls);
    free(work);
    free(search->found[i].key);
  }
  shfree(search->found);
}

static uint8_t bitsOfValue(MlirValue value) {
  return (uint8_t)elementOf(builtinTypeOf(mlirValueGetType(value))).bits;
}

static bool isHidden(HiddenWork *work, MlirValue value) {
  return work && hmgeti(work->values, value) >= 0;
}

Provenance provenanceOf(SinkRound *round, HiddenWork *work, MlirValue value) {
  if (isHidden(work, value))
    return hmgetp(work->values, value)->provenance;
  return isKnownConstant(&round->rewriter, value) ? (Provenance){FROM_WEIGHT, bitsOfValue(value)}
                                                  : (Provenance){0};
}

static bool isWeightOrLayer(Provenance provenance) {
  return provenance.origin == FROM_WEIGHT || provenance.origin == FROM_LAYER;
}

static void addValue(HiddenWork *work, MlirValue value, Provenance provenance, MlirValue source) {
  MlirValue first = isHidden(work, source) ? hmgetp(work->values, source)->first : source;
  if (provenance.origin)
    hmputs(work->values,
           ((HiddenValue){value, provenance, source, first.ptr ? first : source, false}));
}

static void pushReads(MlirValue **pending, MlirOperation op) {
  FOR_EACH_NESTED_OP (inner, op)
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(inner); ++i)
      if (!operandIsUnread(inner, i))
        arrput(*pending, mlirOperationGetOperand(inner, i));
}

/// Takes over the stb_ds array.
static void wantAll(HiddenWork *work, MlirValue *pending) {
  while (arrlen(pending)) {
    MlirValue value = arrpop(pending);
    if (!isHidden(work, value) || isWanted(work, value))
      continue;
    HiddenValue *hidden = hmgetp(work->values, value);
    hidden->isWanted = true;
    MlirOperation op = definingOp(value);
    if (hidden->source.ptr)
      arrput(pending, hidden->source);
    else if (op.ptr && (hmgeti(work->calls, op) < 0 || hidden->provenance.origin == FROM_LAYER))
      pushReads(&pending, op);
  }
  arrfree(pending);
}

static void want(HiddenWork *work, MlirValue value) {
  MlirValue *pending = NULL;
  arrput(pending, value);
  wantAll(work, pending);
}

static void wantReads(HiddenWork *work, MlirOperation op) {
  MlirValue *pending = NULL;
  pushReads(&pending, op);
  wantAll(work, pending);
}

bool opChooses(MlirOperation op) {
  const OpRow *row = opRowOf(op);
  if (row->arithmetic == ARITHMETIC_SELECT)
    return mlirOperationGetNumOperands(op) == 3 && mlirOperationGetNumResults(op) == 1 &&
           !bridgeOpIsStructured(mlirOperationGetParentOperation(op));
  return mlirOperationGetNumOperands(op) &&
         (row->chooseSuccessor ? mlirOperationGetNumSuccessors(op) > 1
                               : opFlow(op) && opFlow(op)->choose);
}

/// With `work`, hidden weights count too.
static bool involvesWeights(SinkRound *round, HiddenWork *work, MlirOperation op) {
  // The arms of a select have been computed before it, from whatever weights.
  if (opRowOf(op)->arithmetic == ARITHMETIC_SELECT)
    return countElements(mlirOperationGetResult(op, 0)) > 1 &&
           (definingOp(mlirOperationGetOperand(op, 1)).ptr ||
            definingOp(mlirOperationGetOperand(op, 2)).ptr ||
            provenanceOf(round, work, mlirOperationGetOperand(op, 1)).origin ||
            provenanceOf(round, work, mlirOperationGetOperand(op, 2)).origin);
  MlirOperation scope = opRowOf(op)->chooseSuccessor ? mlirOperationGetParentOperation(op) : op;
  FOR_EACH_NESTED_OP (inner, scope) {
    MlirOperation callee = calleeOf(inner, round->rewriter.analyses.symbols);
    if (callee.ptr && functionHasBody(callee))
      return true;
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(inner); ++i) {
      MlirValue operand = mlirOperationGetOperand(inner, i);
      if (countElements(operand) > 1 && isWeightOrLayer(provenanceOf(round, work, operand)))
        return true;
    }
  }
  return false;
}

bool choiceInvolvesWeights(SinkRound *round, MlirOperation op) {
  return involvesWeights(round, NULL, op);
}

static void visitChoice(HiddenSearch *search, HiddenWork *work, MlirOperation op) {
  MlirValue selector = mlirOperationGetOperand(op, 0);
  if (!search->round->willFold || countElements(selector) != 1 ||
      provenanceOf(search->round, work, selector).origin != FROM_WEIGHT ||
      (!isHidden(work, selector) && opRowOf(op)->chooseSuccessor) ||
      !involvesWeights(search->round, work, op))
    return;
  wantReads(work, op);
}

static void visitLoop(SinkRound *round, HiddenWork *work, MlirOperation loop) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(loop); ++i) {
    MlirValue initial = initialValueOf(loop, i);
    Provenance provenance = initial.ptr ? provenanceOf(round, work, initial) : (Provenance){0};
    LoopVariable carried;
    if (!isWeightOrLayer(provenance) || !findUnchanged(loop, i, &carried))
      continue;
    for (int c = 0; c < carried.numCopies; ++c)
      addValue(work, carried.copies[c], provenance, initial);
  }
}

static void visitBlock(SinkRound *round, HiddenWork *work, MlirBlock block) {
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); ++i) {
    MlirValue argument = mlirBlockGetArgument(block, i), source = soleIncoming(argument, NULL);
    if (source.ptr && provenanceOf(round, work, source).origin == FROM_WEIGHT)
      addValue(work, argument, provenanceOf(round, work, source), source);
  }
}

static void visitResults(SinkRound *round, HiddenWork *work, MlirOperation call,
                         MlirOperation callee, HiddenWork *inner) {
  MlirOperation exit = soleTerminator(callee, 0);
  for (intptr_t i = 0; exit.ptr && bridgeOpIsReturn(exit) && i < mlirOperationGetNumResults(call);
       ++i) {
    MlirValue returned = mlirOperationGetOperand(exit, i), source = {NULL};
    if (mlirValueIsABlockArgument(returned))
      source = mlirOperationGetOperand(call, mlirBlockArgumentGetArgNumber(returned));
    Provenance provenance =
        source.ptr ? provenanceOf(round, work, source) : provenanceOf(round, inner, returned);
    if (isWeightOrLayer(provenance))
      addValue(work, mlirOperationGetResult(call, i), provenance, source);
  }
}

static HiddenWork *searchCallee(HiddenSearch *search, HiddenWork *work, MlirOperation call,
                                MlirOperation callee) {
  SinkRound *round = search->round;
  intptr_t count = mlirOperationGetNumOperands(call);
  Provenance *given = allocate((size_t)count, sizeof(Provenance));
  for (intptr_t i = 0; i < count; ++i) {
    Provenance provenance = provenanceOf(round, work, mlirOperationGetOperand(call, i));
    given[i] = isWeightOrLayer(provenance) ? provenance : given[i];
  }
  HiddenWork *inner = searchFunction(search, callee, given);
  free(given);
  return inner;
}

static void visitCall(HiddenSearch *search, HiddenWork *work, MlirOperation call,
                      MlirOperation callee) {
  SinkRound *round = search->round;
  HiddenWork *inner = searchCallee(search, work, call, callee);
  hmput(work->calls, call, inner);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(call); ++i)
    if (isWanted(inner, mlirBlockGetArgument(opBlock(callee, 0), i)) &&
        canSpecialise(round, call, i))
      want(work, mlirOperationGetOperand(call, i));
  visitResults(round, work, call, callee, inner);
}

/// Why nothing would be gained from `op` as a step whose largest input is `main`.
static Reason reasonToStay(SinkRound *round, MlirOperation op, MlirValue main, Provenance source) {
  MlirValue result = mlirOperationGetResult(op, 0);
  CopyKind copy = copyKindOf(op);
  int64_t elements = countElements(result);
  bool isCheap = opIsView(op) || opHas(op, TRAIT_GIVES_ELEMENT | TRAIT_GIVES_EXTENT) ||
                 (elements <= 1 && countElements(main) <= 1);
  // In a dialect such as StableHLO a view is a new tensor, and a scalar is a tensor too.
  if (opHidesConstant(op) || (isCheap && (source.origin == FROM_LAYER || !opTableModelDialect())))
    return REASON_VIEW;
  if (round->rewriter.session->options.maxGrowth == UNLIMITED_GROWTH)
    return REASON_NONE;
  if (copy == COPY_FILL)
    return REASON_FILL;
  if (opHas(op, TRAIT_BROADCASTS) || (copy && elements > countElements(main)))
    return REASON_BROADCAST;
  MlirType type = builtinTypeOf(mlirValueGetType(result));
  bool widens = !copy && bitsOfValue(result) > source.bits && elements >= countElements(main);
  return widens && typeHasStaticShape(type) && isLargeTensor(type) ? REASON_WIDENING : REASON_NONE;
}

/// False unless all that `op` reads are weights and layers.
static bool visitWouldBeStep(SinkRound *round, HiddenWork *work, MlirOperation op) {
  MlirValue *reads = readsOfPureOp(round, op), main = {NULL};
  Provenance result = {FROM_WEIGHT, 0};
  bool isConstant = reads != NULL;
  for (ptrdiff_t i = 0; isConstant && i < arrlen(reads); ++i) {
    Provenance own = provenanceOf(round, work, reads[i]);
    isConstant = isWeightOrLayer(own) || stepOfValue(round, reads[i]) >= 0;
    result.origin = own.origin == FROM_LAYER ? FROM_LAYER : result.origin;
    if (own.origin && (!main.ptr || countElements(reads[i]) > countElements(main))) {
      main = reads[i];
      result.bits = own.bits;
    }
  }
  arrfree(reads);
  if (!isConstant || !main.ptr)
    return false;
  Reason reason = reasonToStay(round, op, main, result);
  bool isOnLayer = result.origin == FROM_LAYER;
  if (reason != REASON_VIEW)
    hmputs(work->ops, ((HiddenOp){op, reason, isOnLayer}));
  if (!reason && (!isOnLayer || canBuildStacks()))
    wantReads(work, op);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i) {
    MlirValue value = mlirOperationGetResult(op, i);
    Provenance own = {result.origin, (uint8_t)minInt(result.bits, bitsOfValue(value))};
    addValue(work, value, own, (MlirValue){NULL});
  }
  return true;
}

static bool hasArithmetic(MlirOperation op, Arithmetic a, Arithmetic b) {
  FOR_EACH_NESTED_OP (inner, op)
    if (opRowOf(inner)->arithmetic == a || opRowOf(inner)->arithmetic == b)
      return true;
  return false;
}

/// Wants the inputs of a linalg.generic on which its body works alone, which split would lift.
static void visitBody(SinkRound *round, HiddenWork *work, const Structure *generic) {
  FOR_EACH_OP (op, generic->body) {
    bool isOnWeights = mlirOperationGetNumResults(op) && !opRowOf(op)->copy &&
                       opRowOf(op)->arithmetic != ARITHMETIC_CONVERT;
    MlirValue *inputs = NULL;
    for (intptr_t i = 0; isOnWeights && i < mlirOperationGetNumOperands(op); ++i) {
      int input = inputOfArgument(generic, mlirOperationGetOperand(op, i));
      arrput(inputs, mlirOperationGetOperand(input < 0 ? op : generic->op, input < 0 ? i : input));
      isOnWeights = provenanceOf(round, work, arrlast(inputs)).origin == FROM_WEIGHT;
    }
    isOnWeights &= inputs != NULL;
    arrfree(inputs);
    if (isOnWeights) {
      wantReads(work, generic->op);
      return;
    }
  }
}

/// Follows a product to a scale that absorb would move into its filter.
static void visitActivation(SinkRound *round, HiddenWork *work, MlirOperation op) {
  bool hasWeight = false, hasProduct = false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    ValueOrigin origin = provenanceOf(round, work, mlirOperationGetOperand(op, i)).origin;
    hasWeight |= origin == FROM_WEIGHT && !operandIsUnread(op, i);
    hasProduct |= origin == FROM_PRODUCT;
  }
  Structure structure;
  bool isStructured = hasWeight && readStructure(op, &structure);
  if (isStructured && opHas(op, TRAIT_GENERIC))
    visitBody(round, work, &structure);
  if (!hasWeight || round->rewriter.session->options.exact)
    return;
  bool contracts = opRowOf(op)->contraction ||
                   (isStructured && structure.numInputs > 1 && !isElementwise(&structure));
  if (!contracts && hasProduct && hasArithmetic(op, ARITHMETIC_MULTIPLY, ARITHMETIC_DIVIDE))
    wantReads(work, op);
  else if (contracts || (hasProduct && hasArithmetic(op, ARITHMETIC_ADD, ARITHMETIC_SUBTRACT)))
    addValue(work, mlirOperationGetResult(op, 0), (Provenance){FROM_PRODUCT, 0}, (MlirValue){NULL});
}

bool isControlFlow(MlirOperation op) {
  return opFlow(op) || (mlirOperationGetNumRegions(op) && bridgeOpIsLoop(op));
}

static bool readsHiddenValue(HiddenWork *work, MlirOperation op) {
  MlirValue *reads = NULL;
  if (hmlen(work->values))
    pushReads(&reads, op);
  bool does = false;
  for (ptrdiff_t i = 0; !does && i < arrlen(reads); ++i)
    does = isHidden(work, reads[i]);
  arrfree(reads);
  return does;
}

static void visitOp(HiddenSearch *search, HiddenWork *work, MlirOperation op) {
  SinkRound *round = search->round;
  if (opChooses(op))
    visitChoice(search, work, op);
  if (isControlFlow(op)) {
    visitLoop(round, work, op);
    return;
  }
  bool hasResults = mlirOperationGetNumResults(op), isNew = readsHiddenValue(work, op);
  if (isNew && hasResults && visitWouldBeStep(round, work, op))
    return;
  MlirOperation callee = opaqueCalleeOf(op, round->rewriter.analyses.symbols);
  if (callee.ptr) {
    HiddenWork *inner = searchCallee(search, work, op, callee);
    hmput(work->opaqueCalls, op, inner);
    return;
  }
  callee = calleeOf(op, round->rewriter.analyses.symbols);
  bool picks = opRowOf(op)->countLayers || opHas(op, TRAIT_GIVES_ELEMENT);
  Provenance stack = picks && hasResults && mlirOperationGetNumOperands(op)
                         ? provenanceOf(round, work, mlirOperationGetOperand(op, 0))
                         : (Provenance){0};
  if (callee.ptr && functionHasBody(callee))
    visitCall(search, work, op, callee);
  else if (isWeightOrLayer(stack))
    addValue(work, mlirOperationGetResult(op, 0), (Provenance){FROM_LAYER, stack.bits},
             (MlirValue){NULL});
  else if (hasResults && hmlen(work->values) && !opTableModelDialect())
    visitActivation(round, work, op);
}

/// The function's address, and then two characters per argument.
static char *describeQuestion(MlirOperation function, const Provenance *given) {
  intptr_t count = given ? functionNumArguments(function) : 0;
  while (count && !given[count - 1].origin)
    --count;
  enum { MOST_DIGITS = 24 };
  char *text = allocate(MOST_DIGITS + 2 * (size_t)count, 1);
  char *end = text + snprintf(text, MOST_DIGITS, "%p:", function.ptr);
  for (intptr_t i = 0; i < count; ++i) {
    *end++ = (char)('a' + given[i].origin);
    *end++ = (char)(1 + minInt(given[i].bits, 126));
  }
  return text;
}

HiddenWork *searchFunction(HiddenSearch *search, MlirOperation function, const Provenance *given) {
  bool isTooMuch = search->depth >= MOST_NESTED_CALLS || (given && search->visits > MOST_VISITS);
  char *key = isTooMuch ? duplicateText("") : describeQuestion(function, given);
  HiddenWork *work = shget(search->found, key);
  if (work) {
    free(key);
    return work;
  }
  work = allocate(1, sizeof(HiddenWork));
  shput(search->found, key, work);
  if (isTooMuch)
    return work;
  for (intptr_t i = 0, count = given ? functionNumArguments(function) : 0; i < count; ++i) {
    MlirValue argument = mlirBlockGetArgument(opBlock(function, 0), i);
    if (!isConstantArgument(argument))
      addValue(work, argument, given[i], (MlirValue){NULL});
  }
  ++search->depth;
  bool entersRegions = true;
  FOR_EACH_NESTED_OP_SKIPPING (op, function, !entersRegions) {
    if (mlirOperationEqual(op, function))
      continue;
    if (mlirOperationEqual(op, mlirBlockGetFirstOperation(mlirOperationGetBlock(op))))
      visitBlock(search->round, work, mlirOperationGetBlock(op));
    bool isRunTime = !isStep(search->round, op);
    entersRegions = isRunTime && isControlFlow(op);
    search->visits += given != NULL;
    if (isRunTime)
      visitOp(search, work, op);
  }
  --search->depth;
  return work;
}

/// `reason` is for the ops that have none of their own.
static void reportOps(SinkRound *round, HiddenWork *work, Reason reason) {
  if (work->isReported)
    return;
  work->isReported = true;
  Report *report = round->rewriter.session->report;
  for (const HiddenOp *hidden = work->ops; hidden < work->ops + hmlen(work->ops); ++hidden) {
    Reason own = hidden->reason ? hidden->reason : hmget(round->reasons, hidden->key);
    own = own ? own : reason ? reason : hidden->isOnLayer ? REASON_LAYER : REASON_CALLEE;
    if (reportFindStayed(report, hidden->key) < 0)
      reportAddRewritten(report, &round->rewriter.analyses, &round->purity.calls, hidden->key,
                         OUTCOME_STAYED, own);
  }
  for (ptrdiff_t i = 0; i < hmlen(work->calls); ++i) {
    Reason own = hmget(round->reasons, work->calls[i].key);
    reportOps(round, work->calls[i].value, own ? own : reason);
  }
  for (ptrdiff_t i = 0; i < hmlen(work->opaqueCalls); ++i) {
    Reason own = reasonNeverToFold(work->opaqueCalls[i].key);
    reportOps(round, work->opaqueCalls[i].value, own ? own : REASON_CALLEE);
  }
}

void reportHiddenWork(HiddenSearch *search, HiddenWork *const *works) {
  SinkRound *round = search->round;
  CallGraph *graph = &round->purity.calls;
  for (ptrdiff_t i = 0; i < hmlen(graph->nodes); ++i)
    if (works[graph->calleesFirst[i]])
      reportOps(round, works[graph->calleesFirst[i]], REASON_NONE);
  // The call graph lacks unregistered functions, so nothing in them has been followed.
  FOR_EACH_NESTED_OP (op, graph->module)
    if (opHas(op, TRAIT_FUNCTION) && callGraphFind(graph, op) < 0 && opIsFunctionLike(op))
      reportOps(round, searchFunction(search, op, NULL), REASON_NONE);
}
