#include "passes/transforms/sink/inline.h"

#include "capi/core/marks.h"
#include "passes/ops/func/function.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"
#include "passes/transforms/sink/calls.h"

/// Whether the body means the same in a caller, or twice in one. There a loop would grow the stack,
/// an argument may not be an affine symbol, and a buffer may not be restricted to one tensor.
static bool isPortable(MlirOperation callee) {
  static const char *const bound[] = {"memref.alloca", "llvm.alloca", "affine.",
                                      "bufferization.to_tensor"};
  FOR_EACH_NESTED_OP (op, callee)
    for (size_t i = 0; i < COUNT_OF(bound); ++i)
      if (refStartsWith(opName(op), bound[i]))
        return false;
  for (intptr_t i = 0; i < functionNumArguments(callee); ++i)
    if (isConstantArgument(mlirBlockGetArgument(opBlock(callee, 0), i)))
      return false;
  return !mlirOperationGetNumDiscardableAttributes(callee);
}

/// Attributes of the call or the callee may tell the compiler where or how to run it.
static bool canInline(SinkRound *round, MlirOperation call, MlirOperation callee) {
  CallGraph *graph = &round->purity.calls;
  MlirOperation exit = soleTerminator(callee, 0);
  return callsOwnFunction(call, callee) &&
         !graph->nodes[callGraphFind(graph, callee)].isRecursive &&
         !mlirOperationGetNumDiscardableAttributes(call) && !opAttribute(call, "no_inline").ptr &&
         !opAttribute(callee, "no_inline").ptr && exit.ptr && bridgeOpIsReturn(exit) &&
         (opTableModelDialect() ? isInternal(round, callee) : isPortable(callee));
}

static bool worksOnArgument(SinkRound *round, MlirOperation call, MlirOperation callee,
                            HiddenWork *work) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(call); ++i)
    if (isWanted(work, mlirBlockGetArgument(opBlock(callee, 0), i)) &&
        weightRestsOnArgument(round, mlirOperationGetOperand(call, i)))
      return true;
  return false;
}

static void inlineCall(SinkRound *round, MlirOperation call) {
  MlirOperation copy = mlirOperationClone(calleeOf(call, round->rewriter.analyses.symbols));
  replaceByBlock(call, 0, soleTerminator(copy, 0));
  mlirOperationDestroy(copy);
  arrput(round->dead, call);
  round->rewriter.hasChanged = true;
}

static bool canBeHoistedFrom(const CallNode *node) {
  return !opAttribute(node->key, HOISTED_ATTRIBUTE).ptr &&
         (!opTableModelDialect() || (opTableConverters() && !node->calls));
}

void inlineWorkOnArguments(SinkRound *round, HiddenWork *const *works) {
  CallGraph *graph = &round->purity.calls;
  MlirOperation *calls = NULL;
  // A function whose own calls are inlined is copied only in a later round.
  bool *changes = allocate(hmlenu(graph->nodes), sizeof(bool));
  for (ptrdiff_t i = 0; round->willHoist && i < hmlen(graph->nodes); ++i) {
    int f = graph->calleesFirst[i];
    if (!works[f] || !canBeHoistedFrom(&graph->nodes[f]))
      continue;
    for (ptrdiff_t c = 0; *round->budget > 0 && c < hmlen(works[f]->calls); ++c) {
      MlirOperation call = works[f]->calls[c].key;
      MlirOperation callee = calleeOf(call, round->rewriter.analyses.symbols);
      if (!worksOnArgument(round, call, callee, works[f]->calls[c].value) ||
          !canInline(round, call, callee) || changes[callGraphFind(graph, callee)])
        continue;
      FOR_EACH_NESTED_OP (op, callee)
        --*round->budget;
      arrput(calls, call);
      changes[f] = true;
    }
  }
  for (ptrdiff_t i = 0; i < arrlen(calls); ++i)
    inlineCall(round, calls[i]);
  arrfree(calls);
  free(changes);
}
