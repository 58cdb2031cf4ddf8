#include "passes/transforms/gpu/buffer_uses.h"

#include "capi/bridge/newer_api.h"
#include "capi/core/functions.h"
#include "passes/ops/table.h"
#include "passes/transforms/gpu/origins.h"
#include "passes/transforms/gpu/synchronization.h"

typedef struct {
  bool happens;
  /// The first op of the function's entry block that holds an escape, or null.
  MlirOperation first;
} Escape;

struct BufferUses {
  const SymbolScope *scope;
  /// A buffer leads to its views, and to the arguments that receive it.
  FlagGraph buffers;
  struct {
    const void *key;
    Escape value;
  } *escapes;
  struct {
    void *key;
    bool value;
  } *openKernels;
};

/// The argument that receives this operand of a call or a launch, or null if it has no known one.
static MlirValue receiverOf(const BufferUses *uses, MlirOperation op, intptr_t operand) {
  MlirOperation callee = calledFunction(uses->scope, op);
  if (opIs(op, "gpu.launch_func")) {
    Launch launch = launchOf(op);
    operand -= launch.arguments;
    if (operand >= 0 && operand < launch.numArguments)
      callee = scopeLookup(uses->scope, op, opAttribute(op, "kernel"));
  }
  if (mlirOperationIsNull(callee) || !opIsFunctionLike(callee))
    return (MlirValue){NULL};
  MlirBlock body = opBlock(callee, 0);
  return !mlirBlockIsNull(body) && operand < mlirBlockGetNumArguments(body)
             ? mlirBlockGetArgument(body, operand)
             : (MlirValue){NULL};
}

/// For an op that neither makes a view of the operand nor passes it to a known function.
static unsigned directUse(MlirOperation op, intptr_t operand) {
  if (opHas(op, TRAIT_GIVES_EXTENT))
    return 0;
  bool reads = false, writes = false;
  bridgeOpGetEffects(op, operand, &reads, &writes);
  // An op that takes an address and does not access it wants the address itself.
  bool escapes = (!reads && !writes) || opDefinesType(op, typeMayBeAddress);
  return (reads ? USE_READS : 0U) | (writes ? USE_WRITES : 0U) | (escapes ? USE_ESCAPES : 0U) |
         (isAtomicOrVolatile(op) ? USE_SYNCHRONIZES : 0U);
}

static unsigned visitBuffer(const void *buffer, void *userData) {
  BufferUses *uses = userData;
  unsigned bits = 0;
  FOR_EACH_USE (use, (MlirValue){buffer}) {
    MlirOperation op = mlirOpOperandGetOwner(use);
    intptr_t operand = mlirOpOperandGetOperandNumber(use);
    MlirValue target = viewOfOperand(op, operand);
    if (mlirValueIsNull(target))
      target = receiverOf(uses, op, operand);
    if (mlirValueIsNull(target))
      bits |= directUse(op, operand);
    else
      flagGraphAddEdge(&uses->buffers, target.ptr);
  }
  return bits;
}

BufferUses *bufferUsesCreate(const SymbolScope *scope) {
  BufferUses *uses = allocate(1, sizeof *uses);
  uses->scope = scope;
  uses->buffers = (FlagGraph){.visit = visitBuffer, .userData = uses};
  return uses;
}

void bufferUsesDestroy(BufferUses *uses) {
  flagGraphDestroy(&uses->buffers);
  hmfree(uses->escapes);
  hmfree(uses->openKernels);
  free(uses);
}

unsigned usesOfBuffer(BufferUses *uses, MlirValue buffer) {
  return flagGraphGet(&uses->buffers, buffer.ptr);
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
      if (!(bits & USE_ESCAPES))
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
  if (opDefinesType(op, typeMayBeAddress) || opHas(op, TRAIT_SYNCHRONISES) ||
      opIs(op, "gpu.launch_func"))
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
