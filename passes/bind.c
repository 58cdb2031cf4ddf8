#include "passes/bind.h"

#include "capi/core/attribute_data.h"
#include "capi/core/functions.h"
#include "capi/parameters/store.h"
#include "capi/parameters/writer.h"
#include "passes/analysis/roles.h"
#include "passes/analysis/symbol_uses.h"
#include "passes/literal.h"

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
} Parameter;

typedef struct {
  Session *session;
  BridgeSymbolCache *symbols;
  /// Counted at the first extern global, as only those need it.
  SymbolUses *symbolUses;
  bool hasCountedUses;
  MlirOperation *ops;
  Parameter *parameters;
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
  arrput(binder->parameters, ((Parameter){.global = global,
                                          .name = symbolName(global),
                                          .type = mlirTypeAttrGetValue(opAttribute(global, "type")),
                                          .location = mlirOperationGetLocation(global)}));
}

static void findArguments(Binder *binder, MlirOperation function) {
  MlirBlock entry = opBlock(function, 0);
  for (intptr_t i = 0; !mlirBlockIsNull(entry) && i < mlirBlockGetNumArguments(entry); ++i) {
    MlirValue argument = mlirBlockGetArgument(entry, i);
    MlirAttribute name = argumentParameterName(argument);
    if (mlirAttributeIsNull(name))
      continue;
    arrput(binder->parameters, ((Parameter){.argument = argument,
                                            .name = mlirStringAttrGetValue(name),
                                            .type = mlirValueGetType(argument),
                                            .location = mlirValueGetLocation(argument)}));
  }
}

static bool fetchValue(Binder *binder, Parameter *parameter) {
  Session *session = binder->session;
  PrerunTensor tensor;
  Buffer *owner;
  if (!storeFetch(session->parameters, parameter->name, parameter->type, parameter->location,
                  &tensor, &owner))
    return false;
  MlirType type = literalType(parameter->type, tensor.rank, tensor.shape);
  bool mayBeResource = isLargeTensor(type) && (mlirValueIsNull(parameter->argument) ||
                                               !valueMustBeLiteral(parameter->argument));
  parameter->awaitsExport = mayBeResource && isExporting(&session->options) &&
                            writerAcceptsType(type) &&
                            mlirTypeEqual(elementTypeOf(type), elementTypeOf(parameter->type));
  if (!parameter->awaitsExport && !(mayBeResource && lowersAsResource(type))) {
    parameter->value = attributeFromData(type, tensor.data, false);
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
  if (valueIsUsed(value))
    mlirValueReplaceAllUsesOfWith(value,
                                  insertLiteral(anchor, mlirValueGetLocation(value), attribute,
                                                mlirValueGetType(value), feedsTosa(value)));
}

/// An entry of an stb_ds map: per function, which arguments leave it.
typedef struct {
  MlirOperation key;
  bool *value;
} Departures;

static Departures *findDepartures(const Binder *binder) {
  Departures *departures = NULL;
  for (ptrdiff_t i = 0; i < arrlen(binder->parameters); ++i) {
    MlirValue argument = binder->parameters[i].argument;
    if (mlirValueIsNull(argument))
      continue;
    MlirBlock entry = mlirBlockArgumentGetOwner(argument);
    MlirOperation function = mlirBlockGetParentOperation(entry);
    if (!hmget(departures, function))
      hmput(departures, function, allocate((size_t)mlirBlockGetNumArguments(entry), sizeof(bool)));
    hmget(departures, function)[mlirBlockArgumentGetArgNumber(argument)] = true;
  }
  return departures;
}

/// A signature can change only if every reference to the function is a call.
static bool checkOnlyCalled(const Binder *binder, const Departures *departures) {
  SymbolSet *taken =
      hmlen(departures) ? findAddressesTaken(binder->session->module, binder->symbols) : NULL;
  bool isOnlyCalled = true;
  for (ptrdiff_t i = 0; isOnlyCalled && i < hmlen(departures); ++i)
    if (hmgeti(taken, departures[i].key) >= 0)
      isOnlyCalled =
          errorAt(mlirOperationGetLocation(departures[i].key),
                  "the parameters of @%.*s cannot leave its signature, as its address is taken",
                  REF_ARGS(symbolName(departures[i].key)));
  hmfree(taken);
  return isOnlyCalled;
}

static void eraseCallOperands(MlirOperation call, const bool *leaves) {
  MlirAttribute before = opAttribute(call, "arg_attrs"), *kept = NULL;
  if (!mlirAttributeIsNull(before)) {
    for (intptr_t i = 0; i < mlirArrayAttrGetNumElements(before); ++i)
      if (i < mlirOperationGetNumOperands(call) && !leaves[i])
        arrput(kept, mlirArrayAttrGetElement(before, i));
    mlirOperationSetAttributeByName(
        call, ref("arg_attrs"),
        mlirArrayAttrGet(mlirOperationGetContext(call), arrlen(kept), kept));
    arrfree(kept);
  }
  bridgeOpEraseOperands(call, leaves);
}

static void bindArguments(Binder *binder, Departures *departures) {
  for (ptrdiff_t i = arrlen(binder->parameters) - 1; i >= 0; --i) {
    const Parameter *parameter = &binder->parameters[i];
    if (!mlirValueIsNull(parameter->argument))
      replaceByLiteral(parameter->argument,
                       mlirBlockGetFirstOperation(mlirBlockArgumentGetOwner(parameter->argument)),
                       parameter->value);
  }
  for (ptrdiff_t i = 0; hmlen(departures) && i < arrlen(binder->ops); ++i) {
    MlirOperation callee = calleeOf(binder->ops[i], binder->symbols);
    if (!mlirOperationIsNull(callee) && hmget(departures, callee))
      eraseCallOperands(binder->ops[i], hmget(departures, callee));
  }
  for (ptrdiff_t i = 0; i < hmlen(departures); ++i)
    bridgeFunctionEraseArguments(departures[i].key, departures[i].value);
}

/// Stock passes cannot lower a load of an immutable global, so those become constants.
static void bindGlobals(Binder *binder) {
  struct {
    MlirOperation key;
    MlirAttribute value;
  } *inlined = NULL;
  for (ptrdiff_t i = 0; i < arrlen(binder->parameters); ++i) {
    const Parameter *parameter = &binder->parameters[i];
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

static bool bindAll(Binder *binder) {
  for (ptrdiff_t i = 0; i < arrlen(binder->ops); ++i)
    if (isExternGlobal(binder->ops[i]))
      findGlobal(binder, binder->ops[i]);
    else if (opIs(binder->ops[i], "func.func"))
      findArguments(binder, binder->ops[i]);
  for (ptrdiff_t i = 0; i < arrlen(binder->parameters); ++i)
    if (!fetchValue(binder, &binder->parameters[i]))
      return false;
  Departures *departures = findDepartures(binder);
  bool canBind = checkOnlyCalled(binder, departures);
  if (canBind) {
    bindArguments(binder, departures);
    bindGlobals(binder);
  }
  for (ptrdiff_t i = 0; i < hmlen(departures); ++i)
    free(departures[i].value);
  hmfree(departures);
  return canBind;
}

bool bindParameters(Session *session) {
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
  hmfree(binder.symbolUses);
  hmfree(binder.values);
  arrfree(binder.ops);
  arrfree(binder.parameters);
  return isBound;
}

bool checkNoExterns(MlirOperation module, const char *why) {
  MlirOperation *globals = collectOps(module, "ml_program.global");
  BridgeSymbolCache *symbols = bridgeSymbolCacheCreate();
  SymbolUses *uses = NULL;
  bool isCounted = false, hasNone = true;
  for (ptrdiff_t i = 0; hasNone && i < arrlen(globals); ++i) {
    if (!globalIsExtern(globals[i]))
      continue;
    uses = isCounted ? uses : countSymbolUses(module, symbols);
    isCounted = true;
    if (hmget(uses, globals[i]))
      hasNone = errorAt(mlirOperationGetLocation(globals[i]), "parameter '%.*s' has no value, %s",
                        REF_ARGS(symbolName(globals[i])), why);
  }
  hmfree(uses);
  bridgeSymbolCacheDestroy(symbols);
  arrfree(globals);
  return hasNone;
}
