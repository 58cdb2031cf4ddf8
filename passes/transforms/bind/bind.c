#include "passes/transforms/bind/bind.h"

#include "capi/core/attribute_data.h"
#include "capi/core/functions.h"
#include "capi/parameters/files.h"
#include "capi/parameters/store.h"
#include "capi/parameters/writer.h"
#include "mlir-c/Diagnostics.h"
#include "passes/analysis/symbol_uses.h"
#include "passes/driver/files/guard.h"
#include "passes/ops/literal.h"
#include "passes/ops/roles.h"
#include "passes/plan/copies.h"
#include "passes/transforms/bind/marks.h"
#include "passes/transforms/bind/signatures.h"

#define HOW_TO_NAME_WEIGHTS                                                                        \
  "name the weights with param-names=, with prerun.param or as #ml_program.extern globals"

/// An extern global, or else an argument.
typedef struct {
  MlirOperation global;
  MlirValue argument;
  MlirStringRef name;
  MlirType type;
  MlirLocation location;
  MlirAttribute value;
  /// Whether it remains a global, to be extern again once it is exported.
  bool awaitsExport;
} ModelParameter;

typedef struct {
  Session *session;
  BridgeSymbolCache *symbols;
  /// Counted at the first extern global, as only those need it.
  SymbolUses *symbolUses;
  bool hasCountedUses;
  MlirOperation *ops;
  ModelParameter *parameters;
  Signatures signatures;
  /// By name and type, so that a parameter that is used twice is still one.
  struct {
    MlirAttribute key;
    MlirAttribute value;
  } *values;
} Binder;

static bool isExternGlobal(MlirOperation op) {
  return opIs(op, "ml_program.global") && globalIsExtern(op);
}

static void findGlobal(Binder *binder, MlirOperation global) {
  if (!binder->hasCountedUses)
    binder->symbolUses = countSymbolUses(binder->session->module, binder->symbols);
  binder->hasCountedUses = true;
  PrerunTensor unused;
  if (!hmget(binder->symbolUses, global) &&
      !prerunParameterStoreLookup(binder->session->parameters, symbolName(global), &unused))
    return;
  arrput(binder->parameters,
         ((ModelParameter){.global = global,
                           .name = symbolName(global),
                           .type = mlirTypeAttrGetValue(opAttribute(global, "type")),
                           .location = mlirOperationGetLocation(global)}));
}

static void findArguments(Binder *binder, MlirOperation function) {
  for (intptr_t i = 0, count = functionNumArguments(function); i < count; ++i) {
    MlirValue argument = mlirBlockGetArgument(opBlock(function, 0), i);
    MlirAttribute name = argumentParameterName(argument);
    if (mlirAttributeIsNull(name))
      continue;
    signaturesRemoveArgument(&binder->signatures, argument);
    arrput(binder->parameters, ((ModelParameter){.argument = argument,
                                                 .name = mlirStringAttrGetValue(name),
                                                 .type = mlirValueGetType(argument),
                                                 .location = mlirValueGetLocation(argument)}));
  }
}

static MlirOperation ownerOf(const ModelParameter *parameter) {
  return mlirValueIsNull(parameter->argument)
             ? parameter->global
             : mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(parameter->argument));
}

static bool checkHasConstant(const ModelParameter *parameter) {
  MlirType type = parameter->type;
  if (!mlirTypeIsAShaped(type) || mlirTypeIsATensor(type) ||
      (mlirTypeIsAVector(type) && !mlirVectorTypeIsScalable(type)))
    return true;
  char *text = typeToText(type);
  errorAt(parameter->location, "parameter '%.*s' cannot be bound, as no constant has type %s",
          REF_ARGS(parameter->name), text);
  free(text);
  return false;
}

static bool fetchValue(Binder *binder, ModelParameter *parameter) {
  Session *session = binder->session;
  PrerunTensor tensor;
  Buffer *owner;
  if (!checkHasConstant(parameter) ||
      !storeFetch(session->parameters, parameter->name, parameter->type, parameter->location,
                  &tensor, &owner))
    return false;
  MlirType type = literalType(parameter->type, tensor.rank, tensor.shape);
  bool isVector = mlirTypeIsAVector(parameter->type);
  bool mayBeResource =
      !isVector && isLargeTensor(type) &&
      (mlirValueIsNull(parameter->argument) || !valueMustBeLiteral(parameter->argument));
  bool isInModule = opIsModule(mlirOperationGetParentOperation(ownerOf(parameter)));
  parameter->awaitsExport = mayBeResource && isInModule && isExporting(&session->options) &&
                            writerAcceptsType(type) &&
                            mlirTypeEqual(elementTypeOf(type), elementTypeOf(parameter->type));
  if (!parameter->awaitsExport && !(mayBeResource && lowersAsResource(type))) {
    parameter->value = attributeFromData(type, tensor.data, false);
    if (isVector)
      parameter->value = mlirDenseElementsAttrReshapeGet(parameter->value, parameter->type);
    return true;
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
  return true;
}

static void replaceByLiteral(MlirValue value, MlirOperation anchor, MlirAttribute attribute) {
  if (!valueIsUsed(value))
    return;
  MlirValue literal = insertLiteral(anchor, mlirValueGetLocation(value), attribute,
                                    mlirValueGetType(value), feedsFrontEnd(value));
  // A global was read-only already.
  if (mlirValueIsABlockArgument(value))
    markNewConstant(literal);
  mlirValueReplaceAllUsesOfWith(value, literal);
}

/// A dialect such as llvm or spirv has a constant op of its own, and cannot translate arith's.
static void bindArgument(const ModelParameter *parameter) {
  MlirOperation anchor = mlirBlockGetFirstOperation(mlirBlockArgumentGetOwner(parameter->argument));
  MlirOperation own = {NULL};
  if (valueIsUsed(parameter->argument) && !mlirTypeIsATensor(parameter->type))
    own = bridgeDialectMaterializeConstant(bridgeOpGetDialect(ownerOf(parameter)), parameter->value,
                                           parameter->type, parameter->location);
  if (mlirOperationIsNull(own))
    replaceByLiteral(parameter->argument, anchor, parameter->value);
  else
    mlirValueReplaceAllUsesOfWith(parameter->argument,
                                  mlirOperationGetResult(insertBefore(anchor, own), 0));
}

/// Stock passes cannot lower a load of an immutable global, so those become constants.
static void bindGlobals(Binder *binder) {
  struct {
    MlirOperation key;
    MlirAttribute value;
  } *inlined = NULL;
  for (ptrdiff_t i = 0; i < arrlen(binder->parameters); ++i) {
    const ModelParameter *parameter = &binder->parameters[i];
    if (mlirOperationIsNull(parameter->global))
      continue;
    mlirOperationSetAttributeByName(parameter->global, ref("value"), parameter->value);
    if (!parameter->awaitsExport)
      hmput(inlined, parameter->global, parameter->value);
  }
  for (ptrdiff_t i = 0; hmlen(inlined) && i < arrlen(binder->ops); ++i) {
    MlirOperation load = binder->ops[i], global = loadedImmutableGlobal(load, binder->symbols);
    if (mlirOperationIsNull(global) || hmgeti(inlined, global) < 0)
      continue;
    replaceByLiteral(mlirOperationGetResult(load, 0), load, hmget(inlined, global));
    mlirOperationDestroy(load);
    --hmget(binder->symbolUses, global);
  }
  for (ptrdiff_t i = 0; i < arrlen(binder->parameters); ++i) {
    MlirOperation global = binder->parameters[i].global;
    if (!mlirOperationIsNull(global) && symbolIsPrivate(global) &&
        !hmget(binder->symbolUses, global))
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

static bool refuseForeign(MlirOperation op, const char *consequence) {
  char *text = attributeToText(foreignParameterOf(op));
  errorAt(mlirOperationGetLocation(op), "%s is another tool's parameter, %s", text, consequence);
  free(text);
  return false;
}

/// A foreign parameter that the store lacks is left to its own tool.
static bool checkNoneIsForeign(const Binder *binder) {
  for (ptrdiff_t i = 0; i < arrlen(binder->ops); ++i) {
    MlirAttribute foreign = foreignParameterOf(binder->ops[i]);
    if (!mlirAttributeIsNull(foreign) && storeHasForeignKey(binder->session->parameters, foreign))
      return refuseForeign(binder->ops[i], "which Prerun cannot bind; " HOW_TO_NAME_WEIGHTS);
  }
  return true;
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
static bool mayHaveSiblings(MlirOperation module) {
  MlirOperation parent = mlirOperationGetParentOperation(module);
  if (mlirOperationIsNull(parent))
    return toolSplitsInput();
  return !mlirOperationEqual(mlirBlockGetFirstOperation(mlirOperationGetBlock(module)), module) ||
         !mlirOperationIsNull(mlirOperationGetNextInBlock(module)) || mayHaveSiblings(parent);
}

/// For a run that has nothing to bind. That is a mistake, unless the store or the module is empty,
/// or these parameters have been bound before.
static bool checkUnused(const Binder *binder) {
  const Session *session = binder->session;
  const char *path = session->options.parameters;
  if (!prerunParameterStoreGetNumParameters(session->parameters) ||
      mlirOperationIsNull(mlirBlockGetFirstOperation(opBlock(session->module, 0))) ||
      mlirAttributeEqual(opAttribute(session->module, BOUND_ATTRIBUTE), boundMark(session)) ||
      (*path && toolHasBoundFile(path)))
    return true;
  char *message = formatText("none of the tensors of %s is used: %s",
                             *path ? path : "the parameter store", explainUnused(binder));
  bool isDoubtful = !isExporting(&session->options) && mayHaveSiblings(session->module);
  (isDoubtful ? bridgeEmitWarning : mlirEmitError)(mlirOperationGetLocation(session->module),
                                                   message);
  free(message);
  return isDoubtful;
}

static bool bindAll(Binder *binder) {
  Session *session = binder->session;
  for (ptrdiff_t i = 0; i < arrlen(binder->ops); ++i)
    if (isExternGlobal(binder->ops[i]))
      findGlobal(binder, binder->ops[i]);
    else if (opIsFunctionLike(binder->ops[i]) && functionHasBody(binder->ops[i]))
      findArguments(binder, binder->ops[i]);
  if (!arrlen(binder->parameters))
    return checkUnused(binder) && checkNoneIsForeign(binder);
  if (!checkNoneIsForeign(binder) ||
      !signaturesCheck(&binder->signatures, binder->ops, binder->symbols))
    return false;
  for (ptrdiff_t i = 0; i < arrlen(binder->parameters); ++i)
    if (!fetchValue(binder, &binder->parameters[i]))
      return false;
  for (ptrdiff_t i = arrlen(binder->parameters) - 1; i >= 0; --i)
    if (!mlirValueIsNull(binder->parameters[i].argument))
      bindArgument(&binder->parameters[i]);
  signaturesApply(&binder->signatures);
  bindGlobals(binder);
  if (*session->options.parameters)
    noteFileIsBound(session->options.parameters);
  mlirOperationSetDiscardableAttributeByName(session->module, ref(BOUND_ATTRIBUTE),
                                             boundMark(session));
  return true;
}

static bool openAndBind(Session *session) {
  const char *path = session->options.parameters;
  session->parameters = *path ? prerunParameterStoreCreate() : session->options.config.parameters;
  if (prerunParameterStoreIsNull(session->parameters))
    return true;
  if (*path && mlirLogicalResultIsFailure(prerunParameterStoreAddFile(
                   session->parameters, ref(path), mlirOperationGetLocation(session->module))))
    return false;
  Binder binder = {.session = session,
                   .symbols = bridgeSymbolCacheCreate(),
                   .ops = collectOps(session->module, NULL)};
  bool isBound = bindAll(&binder);
  bridgeSymbolCacheDestroy(binder.symbols);
  signaturesDestroy(&binder.signatures);
  hmfree(binder.symbolUses);
  hmfree(binder.values);
  arrfree(binder.ops);
  arrfree(binder.parameters);
  return isBound;
}

bool bindParameters(Session *session) {
  if (!openAndBind(session))
    return false;
  if (session->options.folds)
    mlirOperationRemoveDiscardableAttributeByName(session->module, ref(BOUND_ATTRIBUTE));
  return true;
}

bool checkNoExterns(MlirOperation module, const char *why) {
  MlirOperation *ops = collectOps(module, NULL);
  BridgeSymbolCache *symbols = bridgeSymbolCacheCreate();
  SymbolUses *uses = NULL;
  bool isCounted = false, hasNone = true;
  for (ptrdiff_t i = 0; hasNone && i < arrlen(ops); ++i) {
    bool isExtern = isExternGlobal(ops[i]);
    if (!isExtern && mlirAttributeIsNull(foreignParameterOf(ops[i])))
      continue;
    uses = isCounted ? uses : countSymbolUses(module, symbols);
    isCounted = true;
    if (!hmget(uses, ops[i]) && !opIsUsed(ops[i]))
      continue;
    hasNone = isExtern
                  ? errorAt(mlirOperationGetLocation(ops[i]), "parameter '%.*s' has no value, %s",
                            REF_ARGS(symbolName(ops[i])), why)
                  : refuseForeign(ops[i], "so the export would lack it");
  }
  hmfree(uses);
  bridgeSymbolCacheDestroy(symbols);
  arrfree(ops);
  return hasNone;
}
