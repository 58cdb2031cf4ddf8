#include "passes/transforms/sink/inline.h"

#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"
#include "passes/transforms/sink/calls.h"

/// A call's own attributes may tell the compiler where or how to run it.
static bool canInline(SinkRound *round, MlirOperation call, MlirOperation callee) {
  CallGraph *graph = &round->purity.calls;
  return callsOwnFunction(call, callee) && isInternal(round, callee) &&
         !graph->nodes[callGraphFind(graph, callee)].isRecursive &&
         !mlirOperationGetNumDiscardableAttributes(call) && !opAttribute(call, "no_inline").ptr &&
         !opAttribute(callee, "no_inline").ptr && soleTerminator(callee, 0).ptr;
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

void inlineWorkOnArguments(SinkRound *round, HiddenWork *const *works) {
  if (!round->willHoist || !opTableModelDialect() || !opTableConverters())
    return;
  CallGraph *graph = &round->purity.calls;
  MlirOperation *calls = NULL;
  for (ptrdiff_t f = 0; f < hmlen(graph->nodes); ++f)
    for (ptrdiff_t c = 0; works[f] && !graph->nodes[f].calls && c < hmlen(works[f]->calls); ++c) {
      MlirOperation call = works[f]->calls[c].key;
      MlirOperation callee = calleeOf(call, round->rewriter.analyses.symbols);
      if (*round->budget <= 0 || !canInline(round, call, callee) ||
          !worksOnArgument(round, call, callee, works[f]->calls[c].value))
        continue;
      FOR_EACH_NESTED_OP (op, callee)
        --*round->budget;
      arrput(calls, call);
    }
  for (ptrdiff_t i = 0; i < arrlen(calls); ++i)
    inlineCall(round, calls[i]);
  arrfree(calls);
}
