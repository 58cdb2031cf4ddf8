#include "passes/transforms/bind/bind.h"

#include "capi/core/data_type.h"
#include "passes/ops/literal.h"
#include "passes/ops/roles.h"
#include "passes/plan/copies.h"
#include "passes/transforms/bind/binder.h"

static void replaceByLiteral(MlirValue value, MlirOperation anchor, MlirAttribute attribute) {
  if (!valueIsUsed(value))
    return;
  MlirValue literal = insertLiteral(anchor, mlirValueGetLocation(value), attribute,
                                    mlirValueGetType(value), feedsFrontEnd(value));
  markNewConstant(literal);
  mlirValueReplaceAllUsesOfWith(value, keepAttributesOf(value, literal, anchor));
}

static void bindArgument(const ModelParameter *parameter) {
  MlirOperation anchor = mlirBlockGetFirstOperation(mlirBlockArgumentGetOwner(parameter->argument));
  replaceByLiteral(parameter->argument, anchor, parameter->value);
}

/// Stock passes cannot lower a load of an immutable global, so those become constants.
static void bindGlobals(Binder *binder) {
  struct {
    MlirOperation key;
    MlirStringRef value;
  } *inlined = NULL;
  for (ptrdiff_t i = 0; i < arrlen(binder->parameters); ++i) {
    const ModelParameter *parameter = &binder->parameters[i];
    if (!isGlobalParameter(parameter))
      continue;
    globalSetValue(parameter->owner, parameter->value);
    if (!parameter->awaitsExport)
      hmput(inlined, parameter->owner, parameter->name);
  }
  for (ptrdiff_t i = 0; hmlen(inlined) && i < arrlen(binder->ops); ++i) {
    MlirOperation load = binder->ops[i], global = loadedImmutableGlobal(load, binder->symbols);
    if (mlirOperationIsNull(global) || hmgeti(inlined, global) < 0)
      continue;
    replaceByLiteral(mlirOperationGetResult(load, 0), load, globalValue(global));
    reportNameLiteral(binder->session->report, globalValue(global), mlirOperationGetLocation(load),
                      hmget(inlined, global));
    mlirOperationDestroy(load);
    --hmget(binder->symbolUses, global);
  }
  for (ptrdiff_t i = 0; i < arrlen(binder->parameters); ++i) {
    MlirOperation global = binder->parameters[i].owner;
    if (isGlobalParameter(&binder->parameters[i]) && symbolIsPrivate(global) &&
        !hmget(binder->symbolUses, global))
      mlirOperationDestroy(global);
  }
  hmfree(inlined);
}

static MlirStringRef internText(MlirContext context, const char *text) {
  return mlirIdentifierStr(mlirIdentifierGet(context, ref(text ? text : "")));
}

static void describeInReport(const Binder *binder, Report *report) {
  PrerunParameterStore store = binder->session->parameters;
  MlirContext context = report->context = mlirOperationGetContext(binder->session->module);
  for (ptrdiff_t i = 0; i < arrlen(binder->wanted); ++i) {
    const WantedTensor *tensor = &binder->wanted[i];
    Match match = binder->matching.matches[i];
    bool isConverted = match.kind && storeFit(store, match.position, tensor->type) == FIT_CONVERTED;
    if (match.kind ? match.kind == MATCH_NAME && !isConverted : tensor->isOptional)
      continue;
    StoreEntry entry = match.kind ? storeEntryAt(store, match.position) : (StoreEntry){0};
    PrerunDataType stored = entry.tensor ? entry.tensor->dataType : PRERUN_UNDEFINED;
    arrput(
        report->parameters,
        ((PrerunReportParameter){.name = internText(context, tensor->name),
                                 .storedName = internText(context, entry.name),
                                 .file = internText(context, entry.file),
                                 .match = matchKindName(match.kind),
                                 .storedType = stored,
                                 .type = isConverted ? elementOf(tensor->type).storage : stored}));
  }
}

/// Leaves in the model the parameters that were not found.
static void keepFoundParameters(Binder *binder) {
  size_t numFound = 0;
  for (ptrdiff_t i = 0; i < arrlen(binder->parameters); ++i) {
    ModelParameter parameter = binder->parameters[i];
    if (!binder->matching.matches[parameter.wanted].kind)
      continue;
    if (!mlirValueIsNull(parameter.argument))
      signaturesRemoveArgument(&binder->signatures, parameter.argument);
    binder->parameters[numFound++] = parameter;
  }
  arrsetlen(binder->parameters, numFound);
}

static Status bindAll(Binder *binder) {
  Session *session = binder->session;
  findParameters(binder);
  bool needsAny = false;
  for (ptrdiff_t i = 0; i < arrlen(binder->parameters); ++i) {
    bool isNeeded = !binder->wanted[binder->parameters[i].wanted].isOptional;
    needsAny |= isNeeded;
    if (isNeeded)
      TRY(checkHasConstant(&binder->parameters[i]));
  }
  TRY(matchParameters(binder));
  keepFoundParameters(binder);
  if (session->report)
    describeInReport(binder, session->report);
  if (!arrlen(binder->parameters) && !needsAny)
    TRY(checkUnused(binder));
  if (!arrlen(binder->parameters))
    return STATUS_OK;
  TRY(signaturesCheck(&binder->signatures, binder->ops, binder->symbols));
  Status status = STATUS_OK;
  for (ptrdiff_t i = 0; i < arrlen(binder->parameters); ++i) {
    TRY(checkHasConstant(&binder->parameters[i]));
    status = firstFailure(status, fetchValue(binder, &binder->parameters[i]));
  }
  TRY(status);
  for (ptrdiff_t i = arrlen(binder->parameters) - 1; i >= 0; --i) {
    const ModelParameter *parameter = &binder->parameters[i];
    if (!mlirValueIsNull(parameter->argument))
      bindArgument(parameter);
    else if (parameter->attributeName.ptr)
      mlirOperationSetAttributeByName(parameter->owner, mlirIdentifierStr(parameter->attributeName),
                                      parameter->value);
  }
  signaturesApply(&binder->signatures);
  bindGlobals(binder);
  session->hasBoundParameters = true;
  mlirOperationSetDiscardableAttributeByName(session->module, ref(BOUND_ATTRIBUTE),
                                             boundMark(session));
  return STATUS_OK;
}

Status bindParameters(Session *session) {
  const Options *options = &session->options;
  MlirLocation location = mlirOperationGetLocation(session->module);
  if (!prerunParameterStoreIsNull(options->config.parameters))
    session->parameters = storeCreateView(options->config.parameters);
  else if (*options->rename && !*options->parameters)
    return errorAt(location, "rename= needs parameters=");
  Status status = STATUS_OK;
  if (!prerunParameterStoreIsNull(session->parameters)) {
    Binder binder = binderCreate(session);
    status = bindAll(&binder);
    binderDestroy(&binder);
  }
  if (isOk(status) && options->folds)
    mlirOperationRemoveDiscardableAttributeByName(session->module, ref(BOUND_ATTRIBUTE));
  return status;
}
