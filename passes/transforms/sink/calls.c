// A call that passes weights gets a callee that holds those weights, and the steps that give them,
// in place of its arguments:
//
//   %w = constant                      %y = call @layer(%x)
//   %y = call @layer(%w, %x)     ->
//   func private @layer(%w, %x)        func private @layer(%x) { %w = constant ...
//
// Only the weights that hidden work rests on move, and calls that pass the same share a callee.
// The index of a layer cannot be copied, and becomes a new argument. Each round goes one call
// deeper.

#include "passes/transforms/sink/calls.h"

#include "capi/bridge/bufferization.h"
#include "capi/core/marks.h"
#include "capi/core/operand_lists.h"
#include "passes/analysis/symbol_uses.h"
#include "passes/ops/func/function.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"
#include "passes/transforms/sink/cloning.h"
#include "passes/transforms/sink/layers.h"
#include "passes/transforms/sink/movable.h"
#include "passes/transforms/sink/steps.h"

/// Calls that pass the same weights to the same function.
typedef struct {
  /// The function and the weights, as text.
  char *key;
  MlirOperation callee;
  /// An stb_ds array.
  MlirOperation *calls;
  /// Per operand: whether it moves into the callee.
  bool *moves;
} Version;

typedef struct {
  SinkRound *round;
  HiddenSearch *search;
  CallGraph *graph;
  Movability movability;
  /// It shares its constants with the round.
  WorkGraph numbering;
  /// An stb_ds map.
  Version *versions;
  /// An stb_ds set of the calls in them.
  struct {
    MlirOperation key;
  } *changing;
} Specialiser;

static MlirOperation calleeIn(SinkRound *round, MlirOperation call) {
  return calleeOf(call, round->rewriter.analyses.symbols);
}

bool isInternal(SinkRound *round, MlirOperation function) {
  CallGraph *graph = &round->purity.calls;
  return !hostMayCall(function) && !callGraphIsAddressTaken(graph, callGraphFind(graph, function));
}

/// Whether the function recurses only by calling itself, and passes the argument on unchanged.
static bool recursionKeeps(CallGraph *graph, int f, intptr_t argument) {
  const CallNode *node = &graph->nodes[f];
  for (ptrdiff_t i = 0; i < arrlen(node->callees); ++i)
    if (node->callees[i] != f && graph->nodes[node->callees[i]].isRecursive)
      return false;
  for (ptrdiff_t c = 0; c < arrlen(node->calls); ++c)
    if (node->callers[c] == f &&
        (!bridgeOpIsCall(node->calls[c]) ||
         !mlirValueEqual(mlirOperationGetOperand(node->calls[c], argument),
                         mlirBlockGetArgument(opBlock(node->key, 0), argument))))
      return false;
  return true;
}

bool callsOwnFunction(MlirOperation call, MlirOperation callee) {
  // The linker may replace a function that has a linkage.
  return opIsFuncFunction(callee) && functionHasBody(callee) && !reasonNeverToFold(call) &&
         mlirAttributeIsAFlatSymbolRef(bridgeCallGetCallee(call)) &&
         opIsModule(mlirOperationGetParentOperation(callee)) &&
         !opAttribute(callee, "llvm.linkage").ptr;
}

bool canSpecialise(SinkRound *round, MlirOperation call, intptr_t argument) {
  CallGraph *graph = &round->purity.calls;
  MlirOperation callee = calleeIn(round, call);
  int f = callGraphFind(graph, callee);
  // A function that has been hoisted from has a state.
  return f >= 0 && callsOwnFunction(call, callee) && !opAttribute(callee, HOISTED_ATTRIBUTE).ptr &&
         !opAttribute(callee, RUNS_ONCE_ATTRIBUTE).ptr &&
         (!graph->nodes[f].isRecursive || recursionKeeps(graph, f, argument));
}

/// The op that picks `value`, or what that is a view of, from a constant stack. Otherwise null.
static MlirOperation pickBehind(SinkRound *round, MlirValue value) {
  MlirOperation op = definingOp(value);
  while (opIsView(op) && mlirOperationGetNumOperands(op) == 1)
    op = definingOp(mlirOperationGetOperand(op, 0));
  return readPick(round, op).count ? op : (MlirOperation){NULL};
}

/// Adds the constants that have to move for `operand` to: itself, or those that its pick takes.
/// False if it is neither constant nor picked.
static bool addWeightsBehind(SinkRound *round, MlirValue operand, MlirValue **weights) {
  if (stepOfValue(round, operand) >= 0) {
    arrput(*weights, operand);
    return true;
  }
  MlirOperation pick = pickBehind(round, operand);
  for (intptr_t i = 0; pick.ptr && i < mlirOperationGetNumOperands(pick); ++i)
    if (stepOfValue(round, mlirOperationGetOperand(pick, i)) >= 0)
      arrput(*weights, mlirOperationGetOperand(pick, i));
  return pick.ptr;
}

bool weightComesAtRunTime(SinkRound *round, MlirValue value) {
  MlirValue *weights = NULL;
  addWeightsBehind(round, value, &weights);
  int *steps = stepsBehind(round, weights, arrlen(weights));
  bool does = false;
  for (ptrdiff_t i = 0; !does && i < arrlen(steps); ++i)
    does = reasonForNoValue(round, &constantsOf(round)->steps[steps[i]]);
  arrfree(steps);
  arrfree(weights);
  return does;
}

static bool wantsArgument(HiddenWork *work, MlirOperation callee, intptr_t i) {
  return isWanted(work, mlirBlockGetArgument(opBlock(callee, 0), i));
}

static void judgeOperands(Specialiser *specialiser, HiddenWork *const *works) {
  SinkRound *round = specialiser->round;
  MlirValue *weights = NULL;
  for (ptrdiff_t f = 0; f < hmlen(specialiser->graph->nodes); ++f)
    for (ptrdiff_t c = 0; works[f] && c < hmlen(works[f]->calls); ++c) {
      MlirOperation call = works[f]->calls[c].key, callee = calleeIn(round, call);
      for (intptr_t i = 0; i < mlirOperationGetNumOperands(call); ++i)
        if (wantsArgument(works[f]->calls[c].value, callee, i))
          addWeightsBehind(round, mlirOperationGetOperand(call, i), &weights);
    }
  judgeValues(&specialiser->movability, weights);
  arrfree(weights);
}

static Reason reasonForOperand(Specialiser *specialiser, HiddenWork *work, MlirOperation call,
                               intptr_t i) {
  SinkRound *round = specialiser->round;
  MlirValue operand = mlirOperationGetOperand(call, i), *weights = NULL;
  // A call that picks a layer, and is itself about to change, is copied in a later round.
  MlirOperation pick = pickBehind(round, operand);
  if (hmgeti(specialiser->changing, pick) >= 0 || !addWeightsBehind(round, operand, &weights))
    return provenanceOf(round, work, operand).origin == FROM_LAYER ? REASON_LAYER : REASON_CALLEE;
  int f = callGraphFind(specialiser->graph, calleeIn(round, call));
  // The callee's calls of itself would need the index of the layer too.
  bool addsArguments = specialiser->graph->nodes[f].isRecursive && stepOfValue(round, operand) < 0;
  Reason reason = addsArguments || !canSpecialise(round, call, i) ? REASON_CALLEE : REASON_NONE;
  for (ptrdiff_t w = 0; !reason && w < arrlen(weights); ++w)
    reason = reasonNotToMove(&specialiser->movability, weights[w]);
  arrfree(weights);
  // Only inlining serves such a weight. A callee would fill its globals on its first call, which
  // several threads may make at once.
  if (!reason && weightComesAtRunTime(round, operand))
    return *round->budget > 0 ? REASON_CALLEE : REASON_CODE_SIZE;
  return reason;
}

/// Per operand: whether work rests on it, given only the weights that can move. Null if on none.
static bool *chooseOperands(Specialiser *specialiser, HiddenWork *work, MlirOperation call) {
  SinkRound *round = specialiser->round;
  MlirOperation callee = calleeIn(round, call);
  intptr_t count = mlirOperationGetNumOperands(call);
  Provenance *given = allocate((size_t)count, sizeof(Provenance));
  bool anyMoves = false;
  for (intptr_t i = 0; i < count; ++i) {
    if (!wantsArgument(hmget(work->calls, call), callee, i))
      continue;
    Reason reason = reasonForOperand(specialiser, work, call, i);
    if (reason)
      hmput(round->reasons, call, reason);
    else
      given[i] = provenanceOf(round, work, mlirOperationGetOperand(call, i));
    anyMoves |= !reason;
  }
  HiddenWork *inner = anyMoves ? searchFunction(specialiser->search, callee, given) : NULL;
  bool *moves = NULL;
  for (intptr_t i = 0; inner && i < count; ++i)
    if (given[i].origin && wantsArgument(inner, callee, i)) {
      moves = moves ? moves : allocate((size_t)count, sizeof(bool));
      moves[i] = true;
    }
  free(given);
  return moves;
}

static char *describeVersion(Specialiser *specialiser, MlirOperation call, const bool *moves) {
  SinkRound *round = specialiser->round;
  if (!specialiser->numbering.steps)
    specialiser->numbering = workGraphCreate(*constantsOf(round), round->rewriter.analyses.symbols);
  TextBuilder text;
  textBegin(&text);
  fprintf(text.file, "%p", calleeIn(round, call).ptr);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(call); ++i) {
    MlirValue operand = mlirOperationGetOperand(call, i);
    int v = moves[i] ? constantsFind(constantsOf(round), operand) : -1;
    if (v >= 0)
      fprintf(text.file, " %td=%d", i, specialiser->numbering.values[v].original);
    else if (moves[i])
      fprintf(text.file, " %td:%p", i, operand.ptr);
  }
  return textEnd(&text);
}

/// Whether the call joins a version.
static bool considerCall(Specialiser *specialiser, HiddenWork *work, MlirOperation call) {
  SinkRound *round = specialiser->round;
  bool *moves = chooseOperands(specialiser, work, call);
  if (!moves)
    return false;
  Version version = {describeVersion(specialiser, call, moves), calleeIn(round, call), NULL, moves};
  ptrdiff_t found = shgeti(specialiser->versions, version.key);
  if (found < 0 && *round->budget > 0) {
    if (arrlen(callGraphCallsOf(specialiser->graph, version.callee)) > 1 ||
        !isInternal(round, version.callee))
      FOR_EACH_NESTED_OP (op, version.callee)
        --*round->budget;
    arrput(version.calls, call);
    shputs(specialiser->versions, version);
    return true;
  }
  free(version.key);
  free(moves);
  if (found >= 0)
    arrput(specialiser->versions[found].calls, call);
  else
    hmput(round->reasons, call, REASON_CODE_SIZE);
  return found >= 0;
}

/// A function waits for the next round if it gets weights in this one, since it may be copied.
static void findVersions(Specialiser *specialiser, HiddenWork *const *works) {
  CallGraph *graph = specialiser->graph;
  bool *waits = allocate(hmlenu(graph->nodes), sizeof(bool));
  for (ptrdiff_t i = hmlen(graph->nodes) - 1; i >= 0; --i) {
    int f = graph->calleesFirst[i];
    for (ptrdiff_t c = 0; !waits[f] && works[f] && c < hmlen(works[f]->calls); ++c) {
      MlirOperation call = works[f]->calls[c].key;
      if (!considerCall(specialiser, works[f], call))
        continue;
      hmputs(specialiser->changing, (typeof(*specialiser->changing)){call});
      waits[callGraphFind(graph, calleeIn(specialiser->round, call))] = true;
    }
    for (ptrdiff_t c = 0; waits[f] && c < arrlen(graph->nodes[f].callees); ++c)
      waits[graph->nodes[f].callees[c]] = true;
  }
  free(waits);
}

static void setCallee(MlirOperation call, MlirOperation callee) {
  mlirOperationSetAttributeByName(
      call, ref("callee"),
      mlirFlatSymbolRefAttrGet(mlirOperationGetContext(call), symbolName(callee)));
}

/// The calls in `function` of the one named as `original` is, as an stb_ds array.
static MlirOperation *recursiveCalls(MlirOperation function, MlirOperation original) {
  MlirOperation *calls = NULL;
  MlirAttribute name =
      mlirFlatSymbolRefAttrGet(mlirOperationGetContext(function), symbolName(original));
  FOR_EACH_NESTED_OP (op, function)
    if (bridgeOpIsCall(op) && mlirAttributeEqual(bridgeCallGetCallee(op), name))
      arrput(calls, op);
  return calls;
}

static void copyCallee(Version *version, MlirSymbolTable table, size_t *suffix) {
  MlirOperation original = version->callee;
  MlirOperation copy = version->callee = mlirOperationClone(original);
  mlirOperationSetAttributeByName(copy, ref("sym_name"), nameForCopy(table, original, suffix));
  mlirOperationSetAttributeByName(copy, ref("sym_visibility"),
                                  mlirStringAttrGet(mlirOperationGetContext(copy), ref("private")));
  mlirOperationRemoveAttributeByName(copy, ref("llvm.emit_c_interface"));
  mlirSymbolTableInsert(table, insertBefore(original, copy));
  MlirOperation *own = recursiveCalls(copy, original);
  for (ptrdiff_t c = 0; c < arrlen(own); ++c)
    setCallee(own[c], copy);
  for (ptrdiff_t c = 0; c < arrlen(version->calls); ++c)
    setCallee(version->calls[c], copy);
  arrfree(own);
}

/// Per function of the call graph.
typedef struct {
  ptrdiff_t callsTaken;
  size_t suffix;
} CalleeUse;

/// The version with the last calls of an internal function keeps it, and each other gets a copy.
static void giveOwnCallees(Specialiser *specialiser) {
  CallGraph *graph = specialiser->graph;
  CalleeUse *uses = allocate(hmlenu(graph->nodes), sizeof(CalleeUse));
  bool *isKept = allocate(shlenu(specialiser->versions), sizeof(bool));
  for (int f = 0; f < hmlen(graph->nodes); ++f)
    for (ptrdiff_t c = 0; c < arrlen(graph->nodes[f].callers); ++c)
      uses[f].callsTaken += graph->nodes[f].callers[c] == f;
  for (ptrdiff_t v = 0; v < shlen(specialiser->versions); ++v) {
    const Version *version = &specialiser->versions[v];
    int f = callGraphFind(graph, version->callee);
    uses[f].callsTaken += arrlen(version->calls);
    isKept[v] = uses[f].callsTaken == arrlen(graph->nodes[f].calls) &&
                isInternal(specialiser->round, version->callee);
  }
  struct {
    MlirOperation key;
    MlirSymbolTable value;
  } *tables = NULL;
  for (ptrdiff_t v = 0; v < shlen(specialiser->versions); ++v) {
    Version *version = &specialiser->versions[v];
    MlirOperation module = mlirOperationGetParentOperation(version->callee);
    if (isKept[v])
      continue;
    if (hmgeti(tables, module) < 0)
      hmput(tables, module, mlirSymbolTableCreate(module));
    copyCallee(version, hmget(tables, module), &uses[callGraphFind(graph, version->callee)].suffix);
  }
  for (ptrdiff_t i = 0; i < hmlen(tables); ++i)
    mlirSymbolTableDestroy(tables[i].value);
  hmfree(tables);
  free(isKept);
  free(uses);
}

void eraseCallOperands(MlirOperation call, const bool *erase) {
  eraseListedAttributes(call, "arg_attrs", erase, mlirOperationGetNumOperands(call));
  eraseOperands(call, erase);
}

/// What gives the operands of a call that move. All are stb_ds arrays.
typedef struct {
  /// The steps, and then the slices and views of layers, each after those that it uses.
  int *steps;
  MlirOperation *layerOps;
  /// What the callee has to be passed in their place.
  MlirValue *arguments;
} Sources;

static Sources findSources(SinkRound *round, MlirOperation call, const bool *moves) {
  Sources sources = {0};
  MlirValue *weights = NULL;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(call); ++i) {
    MlirValue value = mlirOperationGetOperand(call, i);
    if (!moves[i])
      continue;
    addWeightsBehind(round, value, &weights);
    if (stepOfValue(round, value) >= 0)
      continue;
    MlirOperation pick = pickBehind(round, value), *views = NULL;
    for (MlirOperation op; !mlirOperationEqual(op = definingOp(value), pick);
         value = mlirOperationGetOperand(op, 0))
      arrput(views, op);
    arrput(sources.arguments, readPick(round, pick).value);
    arrput(sources.layerOps, pick);
    while (arrlen(views))
      arrput(sources.layerOps, arrpop(views));
    arrfree(views);
  }
  sources.steps = stepsBehind(round, weights, arrlen(weights));
  arrfree(weights);
  return sources;
}

static void sourcesDestroy(Sources *sources) {
  arrfree(sources->steps);
  arrfree(sources->layerOps);
  arrfree(sources->arguments);
}

/// Adds an argument to `function` for each of `values` that `*copies` lacks. Returns those.
static MlirValue *appendArguments(MlirOperation function, const MlirValue *values,
                                  ValueCopy **copies) {
  MlirBlock entry = opBlock(function, 0);
  MlirValue *added = NULL;
  for (ptrdiff_t i = 0; i < arrlen(values); ++i) {
    if (hmgeti(*copies, values[i]) >= 0)
      continue;
    MlirValue argument =
        mlirBlockAddArgument(entry, mlirValueGetType(values[i]), mlirValueGetLocation(values[i]));
    hmput(*copies, values[i], argument);
    arrput(added, values[i]);
  }
  if (!added)
    return NULL;
  functionFollowBody(function);
  extendArgumentAttributes(function, mlirBlockGetNumArguments(entry), NULL);
  return added;
}

/// Gives the callee the weights that `call` passes. Returns what its new arguments stand for.
static MlirValue *fillCallee(SinkRound *round, const Version *version, MlirOperation call) {
  MlirOperation callee = version->callee;
  MlirBlock entry = opBlock(callee, 0);
  Sources sources = findSources(round, call, version->moves);
  ValueCopy *copies = NULL;
  MlirValue *added = appendArguments(callee, sources.arguments, &copies);
  Draft draft = {mlirBlockGetFirstOperation(entry), mlirOperationGetLocation(callee), NULL};
  draftSteps(round, &draft, sources.steps, &copies);
  for (ptrdiff_t i = 0; i < arrlen(sources.layerOps); ++i)
    if (hmgeti(copies, mlirOperationGetResult(sources.layerOps[i], 0)) < 0)
      copyOp(round, &draft, sources.layerOps[i], &copies);
  bool *erase = allocate((size_t)mlirBlockGetNumArguments(entry), sizeof(bool));
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(call); ++i) {
    MlirValue operand = mlirOperationGetOperand(call, i), argument = mlirBlockGetArgument(entry, i);
    erase[i] = version->moves[i];
    if (!erase[i])
      continue;
    markAsReadOnly(round, hmget(copies, operand));
    mlirValueReplaceAllUsesOfWith(argument, hmget(copies, operand));
  }
  bridgeFunctionEraseArguments(callee, erase);
  free(erase);
  draftKeep(&draft);
  hmfree(copies);
  sourcesDestroy(&sources);
  return added;
}

static void rewriteVersion(SinkRound *round, const Version *version) {
  MlirOperation *own = recursiveCalls(version->callee, version->callee);
  for (ptrdiff_t c = 0; c < arrlen(own); ++c)
    eraseCallOperands(own[c], version->moves);
  arrfree(own);
  MlirValue *added = fillCallee(round, version, version->calls[0]);
  for (ptrdiff_t c = 0; c < arrlen(version->calls); ++c) {
    MlirOperation call = version->calls[c];
    Sources sources = findSources(round, call, version->moves);
    spendSteps(round, sources.steps);
    for (ptrdiff_t i = 0; i < arrlen(sources.layerOps); ++i)
      arrput(round->spent, sources.layerOps[i]);
    sourcesDestroy(&sources);
    eraseCallOperands(call, version->moves);
    appendCallOperands(call, added);
  }
  arrfree(added);
}

void specialiseCallees(HiddenSearch *search, HiddenWork *const *works) {
  SinkRound *round = search->round;
  Specialiser specialiser = {round, search, &round->purity.calls, .movability.round = round};
  judgeOperands(&specialiser, works);
  if (isOk(round->status))
    findVersions(&specialiser, works);
  giveOwnCallees(&specialiser);
  for (ptrdiff_t v = 0; v < shlen(specialiser.versions); ++v) {
    Version *version = &specialiser.versions[v];
    rewriteVersion(round, version);
    round->rewriter.hasChanged = true;
    free(version->key);
    free(version->moves);
    arrfree(version->calls);
  }
  shfree(specialiser.versions);
  hmfree(specialiser.changing);
  hmfree(specialiser.movability.reasons);
  specialiser.numbering.constants = (Constants){0};
  workGraphDestroy(&specialiser.numbering);
}
