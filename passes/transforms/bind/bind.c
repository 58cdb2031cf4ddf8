#include "passes/transforms/bind/bind.h"

#include "capi/core/attribute_data.h"
#include "capi/parameters/files.h"
#include "capi/parameters/store.h"
#include "capi/parameters/writer.h"
#include "mlir-c/Diagnostics.h"
#include "passes/analysis/symbol_uses.h"
#include "passes/ops/literal.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"
#include "passes/plan/copies.h"
#include "passes/transforms/bind/signatures.h"

#define HOW_TO_NAME_WEIGHTS                                                                        \
  "name the weights with param-names=, with prerun.param or as #ml_program.extern globals"

/// A weight that needs a value: an extern global, or else a function argument.
typedef struct {
  /// The global, or the function.
  MlirOperation owner;
  /// Null for a global.
  MlirValue argument;
  MlirStringRef name;
  MlirType type;
  MlirLocation location;
  MlirAttribute value;
  /// Whether the export will write it out and make it an extern global again.
  bool awaitsExport;
} ModelParameter;

typedef struct {
  Session *session;
  BridgeSymbolCache *symbols;
  /// Counted on first use, since only models with extern globals need it.
  SymbolUses *symbolUses;
  bool hasCountedUses;
  MlirOperation *ops;
  ModelParameter *parameters;
  Signatures signatures;
  /// The resources made so far, by name and type, so that two uses of a parameter share one.
  struct {
    MlirAttribute key;
    MlirAttribute value;
  } *values;
} Binder;

static Binder binderCreate(Session *session) {
  return (Binder){.session = session,
                  .symbols = bridgeSymbolCacheCreate(),
                  .ops = collectOps(session->module, NULL)};
}

static void binderDestroy(Binder *binder) {
  bridgeSymbolCacheDestroy(binder->symbols);
  signaturesDestroy(&binder->signatures);
  hmfree(binder->symbolUses);
  hmfree(binder->values);
  arrfree(binder->ops);
  arrfree(binder->parameters);
}

static bool isReferenced(Binder *binder, MlirOperation symbol) {
  if (!binder->hasCountedUses)
    binder->symbolUses = countSymbolUses(binder->session->module, binder->symbols);
  binder->hasCountedUses = true;
  return hmget(binder->symbolUses, symbol) != 0;
}

static void findGlobal(Binder *binder, MlirOperation global) {
  PrerunTensor unused;
  if (isReferenced(binder, global) ||
      prerunParameterStoreLookup(binder->session->parameters, globalKey(global), &unused))
    arrput(binder->parameters, ((ModelParameter){.owner = global,
                                                 .name = globalKey(global),
                                                 .type = globalType(global),
                                                 .location = mlirOperationGetLocation(global)}));
}

static void findArguments(Binder *binder, MlirOperation function) {
  for (intptr_t i = 0, count = functionNumArguments(function); i < count; ++i) {
    MlirValue argument = mlirBlockGetArgument(opBlock(function, 0), i);
    MlirAttribute name = argumentParameterName(argument);
    if (mlirAttributeIsNull(name))
      continue;
    signaturesRemoveArgument(&binder->signatures, argument);
    arrput(binder->parameters, ((ModelParameter){.owner = function,
                                                 .argument = argument,
                                                 .name = mlirStringAttrGetValue(name),
                                                 .type = builtinTypeOf(mlirValueGetType(argument)),
                                                 .location = mlirValueGetLocation(argument)}));
  }
}

static Status checkHasConstant(const ModelParameter *parameter) {
  MlirType type = parameter->type;
  if (!mlirTypeIsAShaped(type) || mlirTypeIsATensor(type) ||
      (mlirTypeIsAVector(type) && !mlirVectorTypeIsScalable(type)))
    return STATUS_OK;
  char *text = typeToText(type);
  errorAt(parameter->location, "parameter '%.*s' cannot be bound, as no constant has type %s",
          REF_ARGS(parameter->name), text);
  free(text);
  return STATUS_ERROR;
}

static Status fetchValue(Binder *binder, ModelParameter *parameter) {
  Session *session = binder->session;
  PrerunTensor tensor;
  Buffer *owner;
  TRY(checkHasConstant(parameter));
  TRY(storeFetch(session->parameters, parameter->name, parameter->type, parameter->location,
                 &tensor, &owner));
  MlirType type = literalType(parameter->type, tensor.rank, tensor.shape);
  bool isVector = mlirTypeIsAVector(parameter->type);
  bool mayBeResource =
      !isVector && isLargeTensor(type) &&
      (mlirValueIsNull(parameter->argument) || !valueMustBeLiteral(parameter->argument));
  bool isInModule = opIsModule(mlirOperationGetParentOperation(parameter->owner));
  parameter->awaitsExport = mayBeResource && isInModule && isExporting(&session->options) &&
                            writerAcceptsType(type) &&
                            mlirTypeEqual(elementTypeOf(type), elementTypeOf(parameter->type));
  if (!parameter->awaitsExport && !(mayBeResource && lowersAsResource(type))) {
    parameter->value = attributeFromData(type, tensor.data, false);
    if (isVector)
      parameter->value = mlirDenseElementsAttrReshapeGet(parameter->value, parameter->type);
    return STATUS_OK;
  }
  MlirAttribute key = mlirStringAttrTypedGet(type, parameter->name);
  parameter->value = hmget(binder->values, key);
  if (mlirAttributeIsNull(parameter->value))
    parameter->value =
        (parameter->awaitsExport ? attributeFromMisalignedBuffer
                                 : attributeFromBuffer)(type, parameter->name, tensor.data, owner);
  if (mlirAttributeIsNull(parameter->value))
    return errorAt(parameter->location, "no memory for parameter '%.*s'",
                   REF_ARGS(parameter->name));
  hmput(binder->values, key, parameter->value);
  hmput(session->parameterNames, parameter->value, parameter->name);
  return STATUS_OK;
}

static void replaceByLiteral(MlirValue value, MlirOperation anchor, MlirAttribute attribute) {
  if (!valueIsUsed(value))
    return;
  MlirValue literal = insertLiteral(anchor, mlirValueGetLocation(value), attribute,
                                    mlirValueGetType(value), feedsFrontEnd(value));
  // A global was read-only already.
  if (mlirValueIsABlockArgument(value))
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
    bool value;
  } *inlined = NULL;
  for (ptrdiff_t i = 0; i < arrlen(binder->parameters); ++i) {
    const ModelParameter *parameter = &binder->parameters[i];
    if (!mlirValueIsNull(parameter->argument))
      continue;
    globalSetValue(parameter->owner, parameter->value);
    if (!parameter->awaitsExport)
      hmput(inlined, parameter->owner, true);
  }
  for (ptrdiff_t i = 0; hmlen(inlined) && i < arrlen(binder->ops); ++i) {
    MlirOperation load = binder->ops[i], global = loadedImmutableGlobal(load, binder->symbols);
    if (mlirOperationIsNull(global) || hmgeti(inlined, global) < 0)
      continue;
    replaceByLiteral(mlirOperationGetResult(load, 0), load, globalValue(global));
    mlirOperationDestroy(load);
    --hmget(binder->symbolUses, global);
  }
  for (ptrdiff_t i = 0; i < arrlen(binder->parameters); ++i) {
    MlirOperation global = binder->parameters[i].owner;
    if (opIsGlobal(global) && symbolIsPrivate(global) && !hmget(binder->symbolUses, global))
      mlirOperationDestroy(global);
  }
  hmfree(inlined);
}

/// Whether the store has the parameter. Its key is the last of the strings in <"scope"::"key">.
static bool storeHasForeignKey(PrerunParameterStore store, MlirAttribute parameter) {
  char *text = attributeToText(parameter), *scope = strstr(text, "\"::\"");
  const char *quote = strchr(scope ? scope + 1 : text, '"');
  PrerunTensor unused;
  bool hasKey =
      quote && prerunParameterStoreLookup(
                   store, mlirStringRefCreate(quote + 1, strcspn(quote + 1, "\"")), &unused);
  free(text);
  return hasKey;
}

static Status refuseForeign(MlirOperation op, const char *consequence) {
  char *text = attributeToText(foreignParameterOf(op));
  errorAt(mlirOperationGetLocation(op), "%s is another tool's parameter, %s", text, consequence);
  free(text);
  return STATUS_ERROR;
}

/// A foreign parameter that the store lacks is left to its own tool.
static Status checkNoneIsForeign(const Binder *binder) {
  for (ptrdiff_t i = 0; i < arrlen(binder->ops); ++i) {
    MlirAttribute foreign = foreignParameterOf(binder->ops[i]);
    if (!mlirAttributeIsNull(foreign) && storeHasForeignKey(binder->session->parameters, foreign))
      return refuseForeign(binder->ops[i], "which Prerun cannot bind; " HOW_TO_NAME_WEIGHTS);
  }
  return STATUS_OK;
}

/// The value of BOUND_ATTRIBUTE for this run's parameters. It has no folder, so that any spelling
/// of the path gives the same.
static MlirAttribute boundMark(const Session *session) {
  return mlirStringAttrGet(mlirOperationGetContext(session->module),
                           ref(pathFileName(session->options.parameters)));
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

/// For a run that has nothing to bind. That is a mistake, unless the store or the module is empty,
/// or these parameters have been bound before.
static Status checkUnused(const Binder *binder) {
  const Session *session = binder->session;
  const char *path = session->options.parameters;
  if (!prerunParameterStoreGetNumParameters(session->parameters) ||
      mlirOperationIsNull(mlirBlockGetFirstOperation(opBlock(session->module, 0))) ||
      mlirAttributeEqual(opAttribute(session->module, BOUND_ATTRIBUTE), boundMark(session)) ||
      session->wasFileBoundBefore)
    return STATUS_OK;
  char *message = formatText("none of the tensors of %s is used: %s",
                             *path ? path : "the parameter store", explainUnused(binder));
  bool isDoubtful = !isExporting(&session->options) && mayHaveSiblings(session, session->module);
  (isDoubtful ? bridgeEmitWarning : mlirEmitError)(mlirOperationGetLocation(session->module),
                                                   message);
  free(message);
  return isDoubtful ? STATUS_OK : STATUS_ERROR;
}

static Status bindAll(Binder *binder) {
  Session *session = binder->session;
  for (ptrdiff_t i = 0; i < arrlen(binder->ops); ++i)
    if (opIsExternGlobal(binder->ops[i]))
      findGlobal(binder, binder->ops[i]);
    else if (opIsFunctionLike(binder->ops[i]) && functionHasBody(binder->ops[i]))
      findArguments(binder, binder->ops[i]);
  if (!arrlen(binder->parameters)) {
    TRY(checkUnused(binder));
    return checkNoneIsForeign(binder);
  }
  TRY(checkNoneIsForeign(binder));
  TRY(signaturesCheck(&binder->signatures, binder->ops, binder->symbols));
  for (ptrdiff_t i = 0; i < arrlen(binder->parameters); ++i)
    TRY(fetchValue(binder, &binder->parameters[i]));
  for (ptrdiff_t i = arrlen(binder->parameters) - 1; i >= 0; --i)
    if (!mlirValueIsNull(binder->parameters[i].argument))
      bindArgument(&binder->parameters[i]);
  signaturesApply(&binder->signatures);
  bindGlobals(binder);
  session->hasBoundParameters = true;
  mlirOperationSetDiscardableAttributeByName(session->module, ref(BOUND_ATTRIBUTE),
                                             boundMark(session));
  return STATUS_OK;
}

Status bindParameters(Session *session) {
  const char *path = session->options.parameters;
  session->parameters = *path ? prerunParameterStoreCreate() : session->options.config.parameters;
  if (*path)
    TRY(statusOf(prerunParameterStoreAddFile(session->parameters, ref(path),
                                             mlirOperationGetLocation(session->module))));
  Status status = STATUS_OK;
  if (!prerunParameterStoreIsNull(session->parameters)) {
    Binder binder = binderCreate(session);
    status = bindAll(&binder);
    binderDestroy(&binder);
  }
  if (isOk(status) && session->options.folds)
    mlirOperationRemoveDiscardableAttributeByName(session->module, ref(BOUND_ATTRIBUTE));
  return status;
}

Status checkNoExterns(Session *session) {
  Binder binder = binderCreate(session);
  Status status = STATUS_OK;
  for (ptrdiff_t i = 0; isOk(status) && i < arrlen(binder.ops); ++i) {
    MlirOperation op = binder.ops[i];
    if (opIsExternGlobal(op) && isReferenced(&binder, op))
      status =
          errorAt(mlirOperationGetLocation(op),
                  "parameter '%.*s' has no value, so the export would lack it; give parameters=",
                  REF_ARGS(globalKey(op)));
    else if (!mlirAttributeIsNull(foreignParameterOf(op)) &&
             (isReferenced(&binder, op) || opIsUsed(op)))
      status = refuseForeign(op, "so the export would lack it");
  }
  binderDestroy(&binder);
  return status;
}
