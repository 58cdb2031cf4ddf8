// Finds the mistakes in what a run was given to bind.

#include "passes/transforms/bind/binder.h"

#include "mlir-c/Diagnostics.h"
#include "passes/ops/weights.h"
#include "passes/plan/fingerprints.h"
#include "passes/transforms/bind/problems.h"

#define HOW_TO_NAME_WEIGHTS                                                                        \
  "name the weights with param-names=, with prerun.param or as #ml_program.extern globals"

MlirAttribute boundMark(const Session *session) {
  const StoreSource *sources = storeSources(session->parameters);
  TextBuilder names;
  textBegin(&names);
  for (ptrdiff_t i = 0; *session->options.parameters && i < arrlen(sources); ++i)
    fprintf(names.file, "%s%s", i ? "," : "", pathFileName(sources[i].path));
  char *text = textEnd(&names);
  MlirAttribute mark = mlirStringAttrGet(mlirOperationGetContext(session->module), ref(text));
  free(text);
  return mark;
}

static bool wasBoundBefore(const Session *session) {
  return mlirAttributeEqual(opAttribute(session->module, BOUND_ATTRIBUTE), boundMark(session)) ||
         session->wasFileBoundBefore;
}

static const char *explainUnused(const Binder *binder) {
  if (!mlirAttributeIsNull(opAttribute(binder->session->module, BOUND_ATTRIBUTE)))
    return "an earlier pass has bound the model's parameters from another source";
  for (ptrdiff_t i = 0; i < arrlen(binder->ops); ++i)
    if (!mlirAttributeIsNull(foreignParameterOf(binder->ops[i])))
      return "the model's weights are another tool's parameters; " HOW_TO_NAME_WEIGHTS;
  return HOW_TO_NAME_WEIGHTS ", or give no parameters if the model holds its weights already";
}

/// Whether the pass may run on other modules too, which may use the parameters.
static bool mayHaveSiblings(const Session *session, MlirOperation module) {
  MlirOperation parent = mlirOperationGetParentOperation(module);
  if (mlirOperationIsNull(parent))
    return session->isInputSplit;
  return !mlirOperationEqual(mlirBlockGetFirstOperation(mlirOperationGetBlock(module)), module) ||
         !mlirOperationIsNull(mlirOperationGetNextInBlock(module)) ||
         mayHaveSiblings(session, parent);
}

/// For what was given in vain. It is only a warning if another module may use it.
static Status reportUnused(const Session *session, const char *message) {
  bool isDoubtful = !isExporting(&session->options) && mayHaveSiblings(session, session->module);
  (isDoubtful ? bridgeEmitWarning : mlirEmitError)(mlirOperationGetLocation(session->module),
                                                   message);
  return isDoubtful ? STATUS_OK : STATUS_ERROR;
}

Status checkUnused(const Binder *binder) {
  const Session *session = binder->session;
  const char *path = session->options.parameters;
  if (!prerunParameterStoreGetNumParameters(session->parameters) ||
      mlirOperationIsNull(mlirBlockGetFirstOperation(opBlock(session->module, 0))) ||
      wasBoundBefore(session))
    return STATUS_OK;
  char *message = formatText("none of the tensors of %s is used: %s",
                             *path ? path : "the parameter store", explainUnused(binder));
  Status status = reportUnused(session, message);
  free(message);
  return status;
}

/// Stripped resources may have nothing to do with the checkpoint. They are required of it only if
/// it has one of them, or if nothing else uses it. Returns whether any tensor was found.
static bool excuseUnrelatedResources(Binder *binder) {
  bool hasResource = false, hasOther = wasBoundBefore(binder->session), hasAny = false;
  for (ptrdiff_t i = 0; i < arrlen(binder->wanted); ++i) {
    bool isFound = binder->matching.matches[i].kind != MATCH_NONE;
    hasAny |= isFound;
    hasResource |= isFound && binder->wanted[i].isResourceKey;
    hasOther |= isFound && !binder->wanted[i].isResourceKey;
  }
  hasOther |= !prerunParameterStoreGetNumParameters(binder->session->parameters);
  for (ptrdiff_t i = 0; hasOther && !hasResource && i < arrlen(binder->wanted); ++i)
    binder->wanted[i].isOptional |= binder->wanted[i].isResourceKey;
  return hasAny;
}

Status matchParameters(Binder *binder) {
  const Session *session = binder->session;
  const char *rename = session->options.rename;
  const Matching *matching = &binder->matching;
  MlirLocation location = mlirOperationGetLocation(session->module);
  binder->matching = matchNames(session->parameters, binder->wanted, rename);
  if (matching->error)
    return errorAt(location, "%s", matching->error);
  // After an earlier pass, the model has only the names that were left for run time.
  bool isRepeated = wasBoundBefore(session);
  if (matching->unusedRule && !isRepeated)
    TRY(reportUnused(session, matching->unusedRule));
  // If nothing at all is found, the checkpoint is more likely wrong than meant to be so.
  bool isRelevant = excuseUnrelatedResources(binder) || isRepeated ||
                    !prerunParameterStoreGetNumParameters(session->parameters) ||
                    mayHaveSiblings(session, session->module);
  TRY(checkMatches(session->parameters, binder->wanted, matching, rename,
                   session->options.hoist && isRelevant && (!matching->brokenRule || isRepeated)));
  if (matching->brokenRule && !isRepeated)
    return errorAt(location, "%s", matching->brokenRule);
  // An overlay may have taken the place of all of an adapter, which is still one of its inputs.
  bool mayBeUnused = isRepeated || fingerprintAround(session->module).length;
  return matching->unusedSource && !mayBeUnused ? reportUnused(session, matching->unusedSource)
                                                : STATUS_OK;
}

Status checkNoExterns(Session *session) {
  bool leavesMissing = session->options.hoist && !prerunParameterStoreIsNull(session->parameters);
  Binder binder = binderCreate(session);
  Status status = STATUS_OK;
  for (ptrdiff_t i = 0; isOk(status) && i < arrlen(binder.ops); ++i) {
    MlirOperation op = binder.ops[i];
    MlirStringRef name = opIsExternGlobal(op) ? globalKey(op) : externConstantName(op);
    MlirAttribute foreign = foreignParameterOf(op);
    if (((!name.length || leavesMissing) && !foreign.ptr) ||
        !(isReferenced(&binder, op) || opIsUsed(op)))
      continue;
    MlirLocation location = mlirOperationGetLocation(op);
    char *text = foreign.ptr ? attributeToText(foreign) : NULL;
    status =
        text
            ? errorAt(location, "%s is another tool's parameter, so the export would lack it", text)
            : errorAt(
                  location,
                  "parameter '%.*s' has no value, so the export would lack it; give parameters=",
                  REF_ARGS(name));
    free(text);
  }
  binderDestroy(&binder);
  return status;
}
