// The search goes forward from the read-only values to their aliases, and records the edges that it
// takes. Where a use needs writable memory, that need goes back along the edges to the nearest use
// that can be given a copy.
//
// Bufferization takes a call's result to be writable. A read-only value that has passed a return is
// therefore called disguised: any write to it is a fault, and the copy belongs before that return.

#include "passes/analysis/escapes.h"

#include "passes/analysis/in_place.h"
#include "passes/analysis/symbol_uses.h"
#include "passes/ops/roles.h"
#include "passes/ops/weights.h"

typedef struct {
  MlirValue value;
  /// As wide as a pointer, since a key must have no padding.
  intptr_t isDisguised;
} NodeKey;

typedef struct {
  NodeKey key;
  /// The last edge that leads here, or -1.
  ptrdiff_t lastEdge;
  bool mustBeWritable;
} Node;

typedef struct {
  ptrdiff_t from;
  MlirOpOperand use;
  /// The edge before it that leads to the same node, or -1.
  ptrdiff_t previous;
} Edge;

typedef struct {
  ReadOnlyKind kind;
  Aliases aliases;
  /// An stb_ds map, in the order of discovery.
  Node *nodes;
  Edge *edges;
  /// The nodes that must be writable, and whose edges have yet to be told.
  ptrdiff_t *pending;
  /// The answer.
  EscapingUse *escapes;
  /// These are worked out when they are first needed.
  AliasSets sets;
  struct {
    MlirOperation key;
    bool value;
  } *givesResultsAway;
} EscapeSearch;

static Node *findNode(EscapeSearch *search, MlirValue value, bool isDisguised) {
  NodeKey key = {value, isDisguised};
  if (hmgeti(search->nodes, key) < 0)
    hmputs(search->nodes, ((Node){key, -1, false}));
  return hmgetp(search->nodes, key);
}

static void addEdge(EscapeSearch *search, ptrdiff_t from, MlirOpOperand use, MlirValue to,
                    bool isDisguised) {
  Node *node = findNode(search, to, isDisguised);
  arrput(search->edges, ((Edge){from, use, node->lastEdge}));
  node->lastEdge = arrlen(search->edges) - 1;
}

/// The use needs writable memory: a copy if it can have one, or else the node itself.
static void demandWritable(EscapeSearch *search, ptrdiff_t n, MlirOpOperand use) {
  Node *node = &search->nodes[n];
  if (!node->key.isDisguised && tensorFitsBuffer(mlirValueGetType(node->key.value))) {
    hmputs(search->escapes, (EscapingUse){use});
  } else if (!node->mustBeWritable) {
    node->mustBeWritable = true;
    arrput(search->pending, n);
  }
}

/// Calls, and the loads that an export leaves, belong in a TOSA model too.
static bool isWhollyInFrontEnd(MlirOperation function) {
  bool hasFrontEnd = false, hasOther = false;
  FOR_EACH_NESTED_OP (op, function) {
    bool isAboutCalls = opIsFunctionLike(op) || bridgeOpIsCall(op) || bridgeOpIsReturn(op) ||
                        (bridgeOpIsConstantLike(op) && mlirTypeIsAFunction(resultType(op, 0)));
    hasFrontEnd |= opIsFrontEnd(op);
    hasOther |= !opIsFrontEnd(op) && !isAboutCalls && !opIsImmutableLoad(op);
  }
  return hasFrontEnd && !hasOther;
}

/// A public function without arguments is taken to give a constant that the user wants to see, and
/// one in TOSA to go to a compiler that may take nothing else. A C interface overrules both.
static bool hostMayWriteResults(MlirOperation function) {
  return functionHasCInterface(function) ||
         (hostMayCall(function) && mlirBlockGetNumArguments(opBlock(function, 0)) &&
          !isWhollyInFrontEnd(function));
}

/// Whether the function's results go to code that cannot be seen, and that may write or free them.
static bool givesResultsAway(EscapeSearch *search, MlirOperation function) {
  CallGraph *graph = &search->aliases.calls;
  if (hmgeti(search->givesResultsAway, function) < 0) {
    bool answer = callGraphIsAddressTaken(graph, callGraphFind(graph, function)) ||
                  hostMayWriteResults(function);
    hmput(search->givesResultsAway, function, answer);
  }
  return hmget(search->givesResultsAway, function);
}

static void followReturn(EscapeSearch *search, ptrdiff_t n, MlirOpOperand use) {
  MlirOperation function = mlirOperationGetParentOperation(mlirOpOperandGetOwner(use));
  if (search->kind == READ_ONLY_LOCALS)
    return;
  if (search->kind == READ_ONLY_LOADS || givesResultsAway(search, function)) {
    demandWritable(search, n, use);
    return;
  }
  MlirOperation *calls = callGraphCallsOf(&search->aliases.calls, function);
  for (ptrdiff_t i = 0; i < arrlen(calls); ++i)
    addEdge(search, n, use, mlirOperationGetResult(calls[i], mlirOpOperandGetOperandNumber(use)),
            true);
}

/// Whether the op's results may be another tensor than this operand, as those of a select may.
static bool mayChoose(MlirOperation op) {
  int tensors = 0;
  for (intptr_t i = 0; tensors < 2 && i < mlirOperationGetNumOperands(op); ++i)
    tensors += mlirTypeIsATensor(operandType(op, i));
  return tensors == 2 || bridgeOpIsTerminator(op);
}

/// Whether the use would bring read-only memory into an alias set that must be written in place.
static bool joinsPinnedSet(EscapeSearch *search, MlirOpOperand use, const BufferUse *own) {
  for (const Alias *alias = own->aliases; alias < own->aliases + arrlen(own->aliases); ++alias)
    if (!alias->isWritten && !alias->leavesLoop && !alias->isAssumed &&
        mayChoose(mlirOpOperandGetOwner(use)) &&
        aliasSetIsPinned(&search->sets, &search->aliases, alias->value))
      return true;
  return false;
}

static void followUse(EscapeSearch *search, ptrdiff_t n, MlirOpOperand use) {
  bool isDisguised = search->nodes[n].key.isDisguised;
  BufferUse own = aliasesDescribeUse(&search->aliases, use);
  bool escapes = isDisguised ? own.writes
                             : own.needsWritableCopy || (own.writes && useMustWriteInPlace(use)) ||
                                   joinsPinnedSet(search, use, &own);
  if (escapes)
    demandWritable(search, n, use);
  // What an unknown op makes of a constant is for its own compiler to keep safe.
  for (ptrdiff_t i = 0; !escapes && i < arrlen(own.aliases); ++i)
    if (!own.aliases[i].isWritten && (!own.aliases[i].isAssumed || search->kind == READ_ONLY_LOADS))
      addEdge(search, n, use, own.aliases[i].value, isDisguised);
  arrfree(own.aliases);
}

static void searchForward(EscapeSearch *search) {
  for (ptrdiff_t n = 0; n < hmlen(search->nodes); ++n) {
    FOR_EACH_USE (use, search->nodes[n].key.value) {
      if (bridgeOpIsReturn(mlirOpOperandGetOwner(use)))
        followReturn(search, n, use);
      else
        followUse(search, n, use);
    }
  }
}

static void demandBackward(EscapeSearch *search) {
  while (arrlen(search->pending)) {
    ptrdiff_t e = search->nodes[arrpop(search->pending)].lastEdge;
    for (; e >= 0; e = search->edges[e].previous)
      demandWritable(search, search->edges[e].from, search->edges[e].use);
  }
}

EscapingUse *findEscapes(MlirOperation module, const MlirValue *values, ReadOnlyKind kind) {
  EscapeSearch search = {.kind = kind,
                         .aliases.calls = {.module = module, .symbols = bridgeSymbolCacheCreate()}};
  for (ptrdiff_t i = 0; i < arrlen(values); ++i)
    if (valueIsTensor(values[i]))
      findNode(&search, values[i], false);
  searchForward(&search);
  demandBackward(&search);
  aliasesDestroy(&search.aliases);
  bridgeSymbolCacheDestroy(search.aliases.calls.symbols);
  hmfree(search.nodes);
  arrfree(search.edges);
  arrfree(search.pending);
  hmfree(search.sets.tensors);
  arrfree(search.sets.groups);
  hmfree(search.givesResultsAway);
  return search.escapes;
}
