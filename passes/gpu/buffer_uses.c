#include "passes/gpu/buffer_uses.h"

#include "capi/bridge/newer_api.h"
#include "passes/gpu/attributes.h"
#include "passes/gpu/origins.h"

typedef struct {
  const void *key;
  unsigned bits;
  /// The nodes that this one is a view or a parameter of, as an stb_ds array.
  ptrdiff_t *sources;
} Node;

typedef struct {
  bool happens;
  /// The first op of the function's entry block that holds an escape, or null.
  MlirOperation first;
} Escape;

struct BufferUses {
  const SymbolScope *scope;
  /// Nothing is deleted from this map, so its indices last and follow the order of insertion.
  Node *nodes;
  struct {
    const void *key;
    Escape value;
  } *escapes;
  struct {
    void *key;
    bool value;
  } *openKernels;
};

BufferUses *bufferUsesCreate(const SymbolScope *scope) {
  BufferUses *uses = allocate(1, sizeof *uses);
  uses->scope = scope;
  return uses;
}

void bufferUsesDestroy(BufferUses *uses) {
  for (ptrdiff_t i = 0; i < hmlen(uses->nodes); ++i)
    arrfree(uses->nodes[i].sources);
  hmfree(uses->nodes);
  hmfree(uses->escapes);
  hmfree(uses->openKernels);
  free(uses);
}

/// The argument that receives this operand of a call or a launch, or null if it has no known one.
static MlirValue receiverOf(const BufferUses *uses, MlirOperation op, intptr_t operand) {
  MlirOperation callee = {NULL};
  if (opIs(op, "func.call")) {
    callee = scopeLookup(uses->scope, op, opAttribute(op, "callee"));
  } else if (opIs(op, "gpu.launch_func")) {
    Launch launch = launchOf(op);
    operand -= launch.arguments;
    if (operand >= 0 && operand < launch.numArguments)
      callee = scopeLookup(uses->scope, op, opAttribute(op, "kernel"));
  }
  if (!opIs(callee, "func.func") && !opIs(callee, "gpu.func"))
    return (MlirValue){NULL};
  MlirBlock body = opBlock(callee, 0);
  return !mlirBlockIsNull(body) && operand < mlirBlockGetNumArguments(body)
             ? mlirBlockGetArgument(body, operand)
             : (MlirValue){NULL};
}

/// Whether a result of `op`, or an argument of one of its blocks, may be an address.
static bool definesAddress(MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    if (typeMayBeAddress(resultType(op, i)))
      return true;
  for (intptr_t r = 0; r < mlirOperationGetNumRegions(op); ++r)
    FOR_EACH_BLOCK (block, mlirOperationGetRegion(op, r))
      for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); ++i)
        if (typeMayBeAddress(mlirValueGetType(mlirBlockGetArgument(block, i))))
          return true;
  return false;
}

static bool synchronizes(MlirOperation op) {
  MlirStringRef name = opName(op);
  int64_t ordering;
  return memmem(name.data, name.length, "atomic", strlen("atomic")) || opIs(op, "llvm.cmpxchg") ||
         !mlirAttributeIsNull(opAttribute(op, "volatile_")) ||
         (readInteger(opAttribute(op, "ordering"), &ordering) && ordering != 0);
}

/// For an op that neither makes a view of the operand nor passes it to a known function.
static unsigned directUse(MlirOperation op, intptr_t operand) {
  if (opIs(op, "memref.dim") || opIs(op, "memref.rank"))
    return 0;
  bool reads = false, writes = false;
  bridgeOpGetEffects(op, operand, &reads, &writes);
  // An op that takes an address and does not access it wants the address itself.
  bool escapes = (!reads && !writes) || definesAddress(op);
  return (reads ? UseReads : 0U) | (writes ? UseWrites : 0U) | (escapes ? UseEscapes : 0U) |
         (synchronizes(op) ? UseSynchronizes : 0U);
}

static ptrdiff_t nodeOf(BufferUses *uses, MlirValue value) {
  if (hmgeti(uses->nodes, value.ptr) < 0)
    hmputs(uses->nodes, (Node){.key = value.ptr});
  return hmgeti(uses->nodes, value.ptr);
}

/// Adds `bits` to a node and to all that flows into it.
static void addUse(BufferUses *uses, ptrdiff_t index, unsigned bits) {
  ptrdiff_t *pending = NULL;
  arrput(pending, index);
  while (arrlen(pending)) {
    Node *node = &uses->nodes[arrpop(pending)];
    if ((node->bits & bits) == bits)
      continue;
    node->bits |= bits;
    for (ptrdiff_t i = 0; i < arrlen(node->sources); ++i)
      arrput(pending, node->sources[i]);
  }
  arrfree(pending);
}

unsigned usesOfBuffer(BufferUses *uses, MlirValue buffer) {
  ptrdiff_t next = hmlen(uses->nodes);
  ptrdiff_t start = nodeOf(uses, buffer);
  for (; next < hmlen(uses->nodes); ++next) {
    FOR_EACH_USE (use, (MlirValue){uses->nodes[next].key}) {
      MlirOperation op = mlirOpOperandGetOwner(use);
      intptr_t operand = mlirOpOperandGetOperandNumber(use);
      MlirValue target = viewOfOperand(op, operand);
      if (mlirValueIsNull(target))
        target = receiverOf(uses, op, operand);
      if (mlirValueIsNull(target)) {
        addUse(uses, next, directUse(op, operand));
        continue;
      }
      ptrdiff_t index = nodeOf(uses, target);
      arrput(uses->nodes[index].sources, next);
      addUse(uses, next, uses->nodes[index].bits);
    }
  }
  return uses->nodes[start].bits;
}

/// The op of the function's `entry` block that is or holds `op`. Null if `op` is in a later block.
static MlirOperation ancestorIn(MlirBlock entry, MlirOperation op) {
  MlirOperation function = mlirBlockGetParentOperation(entry);
  while (!mlirOperationEqual(mlirOperationGetParentOperation(op), function))
    op = mlirOperationGetParentOperation(op);
  return mlirBlockEqual(mlirOperationGetBlock(op), entry) ? op : (MlirOperation){NULL};
}

static Escape findEscape(BufferUses *uses, MlirValue argument) {
  Escape escape = {0};
  MlirValue *pending = NULL;
  arrput(pending, argument);
  while (arrlen(pending)) {
    MlirValue value = arrpop(pending);
    FOR_EACH_USE (use, value) {
      MlirOperation op = mlirOpOperandGetOwner(use);
      intptr_t operand = mlirOpOperandGetOperandNumber(use);
      MlirValue view = viewOfOperand(op, operand);
      if (!mlirValueIsNull(view)) {
        arrput(pending, view);
        continue;
      }
      MlirValue receiver = receiverOf(uses, op, operand);
      unsigned bits =
          mlirValueIsNull(receiver) ? directUse(op, operand) : usesOfBuffer(uses, receiver);
      if (!(bits & UseEscapes))
        continue;
      escape.happens = true;
      MlirOperation at = ancestorIn(mlirBlockArgumentGetOwner(argument), op);
      if (!mlirOperationIsNull(at) &&
          (mlirOperationIsNull(escape.first) || mlirOperationIsBeforeInBlock(at, escape.first)))
        escape.first = at;
    }
  }
  arrfree(pending);
  return escape;
}

bool escapesBefore(BufferUses *uses, MlirValue argument, MlirOperation launch) {
  if (hmgeti(uses->escapes, argument.ptr) < 0) {
    Escape found = findEscape(uses, argument);
    hmput(uses->escapes, argument.ptr, found);
  }
  Escape escape = hmget(uses->escapes, argument.ptr);
  // Only the entry block is sure to run once and in order. Any region or later block may loop.
  MlirOperation at = ancestorIn(mlirBlockArgumentGetOwner(argument), launch);
  if (mlirOperationIsNull(at))
    return escape.happens;
  if (mlirOperationEqual(escape.first, at))
    return !mlirOperationEqual(at, launch);
  return !mlirOperationIsNull(escape.first) && mlirOperationIsBeforeInBlock(escape.first, at);
}

static bool mayFindAddress(MlirOperation op) {
  if (opGivesIndependentBuffer(op) || !mlirValueIsNull(viewOfOperand(op, 0)))
    return false;
  if (definesAddress(op) || opIs(op, "llvm.inline_asm") || opIs(op, "gpu.launch_func"))
    return true;
  // Barriers and shuffles list no effects, but touch no memory that they are not given.
  return !refStartsWith(opName(op), "gpu.") && !bridgeOpHasNoOwnEffect(op) &&
         !bridgeOpGetEffects(op, -1, NULL, NULL);
}

bool mayUseEscapedAddress(BufferUses *uses, MlirOperation kernel) {
  if (hmgeti(uses->openKernels, kernel.ptr) < 0) {
    MlirOperation *ops = collectOps(kernel, NULL);
    bool isOpen = false;
    // The kernel comes first. Its later blocks take only addresses that its ops already have.
    for (ptrdiff_t i = 1; i < arrlen(ops) && !isOpen; ++i)
      isOpen = mayFindAddress(ops[i]);
    arrfree(ops);
    hmput(uses->openKernels, kernel.ptr, isOpen);
  }
  return hmget(uses->openKernels, kernel.ptr);
}
