// Finds the parameters that a model names.

#include "passes/transforms/bind/binder.h"

#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"
#include "passes/ops/weights.h"
#include "passes/transforms/bind/resource_keys.h"

Binder binderCreate(Session *session) {
  return (Binder){.session = session,
                  .symbols = bridgeSymbolCacheCreate(),
                  .ops = collectOps(session->module, NULL)};
}

void binderDestroy(Binder *binder) {
  bridgeSymbolCacheDestroy(binder->symbols);
  signaturesDestroy(&binder->signatures);
  hmfree(binder->symbolUses);
  hmfree(binder->values);
  hmfree(binder->numbers);
  matchingDestroy(&binder->matching);
  for (ptrdiff_t i = 0; i < arrlen(binder->wanted); ++i) {
    free(binder->wanted[i].name);
    free(binder->wanted[i].symbol);
  }
  arrfree(binder->wanted);
  arrfree(binder->ops);
  arrfree(binder->parameters);
}

bool isReferenced(Binder *binder, MlirOperation symbol) {
  if (!binder->hasCountedUses)
    binder->symbolUses = countSymbolUses(binder->session->module, binder->symbols);
  binder->hasCountedUses = true;
  return hmget(binder->symbolUses, symbol) != 0;
}

/// No stored name holds a NUL, so one in the model's must not end the text early.
static char *nameToText(MlirStringRef name) {
  char *text = allocate(name.length + 1, 1);
  for (size_t i = 0; i < name.length; ++i)
    text[i] = (char)(name.data[i] ? name.data[i] : '\xff');
  return text;
}

/// Returns the tensor that the parameter wants, which is optional until a caller says otherwise.
static WantedTensor *addParameter(Binder *binder, ModelParameter parameter) {
  MlirAttribute key = mlirStringAttrTypedGet(parameter.type, parameter.name);
  if (hmgeti(binder->numbers, key) < 0) {
    hmput(binder->numbers, key, arrlen(binder->wanted));
    arrput(binder->wanted, ((WantedTensor){.name = nameToText(parameter.name),
                                           .type = parameter.type,
                                           .location = parameter.location,
                                           .isOptional = true}));
  }
  parameter.wanted = hmget(binder->numbers, key);
  arrput(binder->parameters, parameter);
  return &binder->wanted[parameter.wanted];
}

static void findGlobal(Binder *binder, MlirOperation global) {
  bool isNeeded = isReferenced(binder, global);
  addParameter(binder, (ModelParameter){.owner = global,
                                        .name = globalKey(global),
                                        .type = globalType(global),
                                        .location = mlirOperationGetLocation(global)})
      ->isOptional &= !isNeeded;
}

static void findConstant(Binder *binder, MlirOperation op) {
  MlirIdentifier attribute =
      mlirIdentifierGet(mlirOperationGetContext(op), ref(weightConstantAttribute(op)));
  addParameter(binder, (ModelParameter){.owner = op,
                                        .attributeName = attribute,
                                        .name = externConstantName(op),
                                        .type = resultType(op, 0),
                                        .location = mlirOperationGetLocation(op)})
      ->isOptional &= !opIsUsed(op);
}

static void findArguments(Binder *binder, MlirOperation function) {
  for (intptr_t i = 0, count = functionNumArguments(function); i < count; ++i) {
    MlirValue argument = mlirBlockGetArgument(opBlock(function, 0), i);
    MlirAttribute name = argumentParameterName(argument);
    if (!mlirAttributeIsNull(name))
      addParameter(binder, (ModelParameter){.owner = function,
                                            .argument = argument,
                                            .name = mlirStringAttrGetValue(name),
                                            .type = builtinTypeOf(mlirValueGetType(argument)),
                                            .location = mlirValueGetLocation(argument)})
          ->isOptional = false;
  }
}

/// An elided resource has lost its key, but the global that holds it still has a name.
static void findResource(Binder *binder, MlirOperation op, MlirNamedAttribute resource) {
  MlirStringRef key = bridgeResourceGetName(resource.attribute), symbol = symbolName(op);
  MlirType type = mlirAttributeGetType(resource.attribute);
  bool isElided = isElidedKey(key);
  if ((isElided && !symbol.length) || !typeHasStaticShape(type))
    return;
  bool isGlobal = opIsGlobal(op) && mlirAttributeEqual(globalValue(op), resource.attribute) &&
                  mlirTypeEqual(globalType(op), type);
  bool isUsed = opIsGlobal(op) ? isReferenced(binder, op) : symbol.length || opIsUsed(op);
  WantedTensor *tensor = addParameter(
      binder, (ModelParameter){.owner = op,
                               .attributeName = isGlobal ? (MlirIdentifier){NULL} : resource.name,
                               .name = isElided ? symbol : key,
                               .type = type,
                               .location = mlirOperationGetLocation(op)});
  if (isElided || !tensor->isOptional)
    return;
  tensor->isOptional = !isUsed;
  tensor->isResourceKey = true;
  if (symbol.length && !tensor->symbol)
    tensor->symbol = nameToText(symbol);
}

static bool isLookedUp(MlirValue value) {
  FOR_EACH_USE (use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    bool isBridge = opHas(user, TRAIT_BRIDGES) && mlirOperationGetNumResults(user);
    if (!isBridge && useIsLookup(use))
      return true;
    if (isBridge)
      FOR_EACH_USE (bridged, mlirOperationGetResult(user, 0))
        if (useIsLookup(bridged))
          return true;
  }
  return false;
}

static void findLookupTables(Binder *binder) {
  SymbolUses *tables = NULL;
  for (ptrdiff_t i = 0; i < arrlen(binder->ops); ++i) {
    MlirOperation global = loadedImmutableGlobal(binder->ops[i], binder->symbols);
    if (global.ptr && isLookedUp(mlirOperationGetResult(binder->ops[i], 0)))
      hmput(tables, global, 1);
  }
  for (ptrdiff_t i = 0; i < arrlen(binder->parameters); ++i)
    binder->wanted[binder->parameters[i].wanted].isLookedUp |=
        hmgeti(tables, binder->parameters[i].owner) >= 0;
  hmfree(tables);
}

void findParameters(Binder *binder) {
  for (ptrdiff_t i = 0; i < arrlen(binder->ops); ++i) {
    MlirOperation op = binder->ops[i];
    if (opIsExternGlobal(op)) {
      findGlobal(binder, op);
    } else if (externConstantName(op).length) {
      findConstant(binder, op);
    } else if (!opIsFunctionLike(op)) {
      MlirNamedAttribute *resources = findStrippedResources(op);
      for (ptrdiff_t r = 0; r < arrlen(resources); ++r)
        findResource(binder, op, resources[r]);
      arrfree(resources);
    } else if (functionHasBody(op)) {
      findArguments(binder, op);
    }
  }
  if (modelHasInitializers())
    findLookupTables(binder);
  findRenumberedKeys(binder->ops, binder->wanted);
}
