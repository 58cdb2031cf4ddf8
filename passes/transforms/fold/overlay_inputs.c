#include "passes/transforms/fold/overlay_inputs.h"

#include "capi/parameters/store.h"
#include "passes/ops/roles.h"

static bool hasBase(const Session *session) {
  return session->options.overlay && !prerunParameterStoreIsNull(session->parameters);
}

void markInput(Session *session, MlirAttribute attribute) {
  if (hasBase(session) && hmgeti(session->parameterNames, attribute) >= 0)
    storeMarkInput(session->parameters, hmget(session->parameterNames, attribute));
}

static void noteReference(MlirAttribute reference, void *hasReference) {
  (void)reference;
  *(bool *)hasReference = true;
}

/// Marks the weights in the step's op and its regions. Returns whether it may call a function.
static bool markWeightsOf(Session *session, const Step *step, BridgeSymbolCache *symbols) {
  bool mayCall = false;
  FOR_EACH_NESTED_OP (op, step->op) {
    ParameterSource source;
    if (mlirOperationGetNumResults(op) == 1 &&
        valueFindSource(mlirOperationGetResult(op, 0), symbols, &source))
      markInput(session, source.attribute);
    else
      bridgeOpWalkSymbolReferences(op, noteReference, &mayCall);
  }
  return mayCall;
}

void markFoldedParameters(Session *session, const WorkGraph *graph, BridgeSymbolCache *symbols) {
  if (!hasBase(session))
    return;
  // What an earlier pass has folded is not known, nor what a function that was called has read.
  bool mayHaveReadAny = !session->hasBoundParameters || session->wasFileBoundBefore;
  bool *isRead = allocate((size_t)graph->numSteps, sizeof(bool));
  for (int s = graph->numSteps - 1; s >= 0; --s) {
    const Step *step = &graph->constants.steps[s];
    if (!isRead[s] && !stepIsRemoved(graph, s))
      continue;
    FOR_EACH_INPUT (input, &graph->constants, step)
      isRead[input->step] |= input->isRead;
    mayHaveReadAny |= markWeightsOf(session, step, symbols);
  }
  free(isRead);
  if (mayHaveReadAny)
    storeMarkAllInputs(session->parameters);
}

void markCopiedTensors(Session *session, const ExportedTensor *tensors) {
  for (ptrdiff_t i = 0; i < arrlen(tensors); ++i)
    if (!tensors[i].isInBase)
      markInput(session, tensors[i].attribute);
}
