#include "passes/ops/weights.h"

#include "capi/core/attribute_data.h"
#include "passes/ops/model_dialect.h"

extern const WeightForm tosaWeights, complexWeights, arithWeights, mlProgramWeights, ireeWeights;

/// A new constant is of the first dialect here that can hold its value.
static const WeightForm *const forms[] = {&tosaWeights, &complexWeights, &arithWeights,
                                          &mlProgramWeights, &ireeWeights};

/// Globals of other dialects are assumed to mark their mutability as the known ones do.
static const WeightForm unknownForm = {.isMutable = "is_mutable"};

/// The first letter tells nearly all dialects apart. `prefix` may be null.
static bool mayStartWith(MlirStringRef name, const char *prefix) {
  return prefix && name.length && *name.data == *prefix;
}

/// The form that has `op` as its global, or with `isConstant` as its constant.
static const WeightForm *findForm(MlirOperation op, bool isConstant) {
  MlirStringRef own = mlirOperationIsNull(op) ? ref("") : opName(op);
  for (size_t i = 0; i < COUNT_OF(forms); ++i) {
    const char *name = isConstant ? forms[i]->constant : forms[i]->global;
    if (mayStartWith(own, name) && refEquals(own, name))
      return forms[i];
  }
  return &unknownForm;
}

static const WeightForm *formOfConstant(MlirOperation op) {
  const ModelDialect *model = opRowOf(op)->model;
  return model && opIs(op, model->weights->constant) ? model->weights : findForm(op, true);
}

/// Nothing has verified an op in generic form.
bool opIsWeightConstant(MlirOperation op) {
  return formOfConstant(op) != &unknownForm && mlirOperationGetNumResults(op) == 1 &&
         !mlirOperationGetNumOperands(op);
}

const char *weightConstantAttribute(MlirOperation op) { return formOfConstant(op)->constantValue; }

MlirOperation createConstant(MlirLocation location, MlirAttribute value, MlirType wanted,
                             bool isForFrontEnd) {
  // The search ends at arith, whose constant holds anything.
  for (const WeightForm *const *form = forms;; ++form) {
    if (!(*form)->constantType || ((*form)->isForFrontEnd && !isForFrontEnd))
      continue;
    MlirType type = (*form)->constantType(&value, attributeValueType(value), wanted);
    if (mlirTypeIsNull(type))
      continue;
    MlirNamedAttribute named = namedAttribute((*form)->constantValue, value);
    return createOp((*form)->constant, location, 0, NULL, type, 1, &named);
  }
}

static const WeightForm *formOf(MlirOperation global) { return findForm(global, false); }

bool opIsGlobal(MlirOperation op) {
  const WeightForm *form = formOf(op);
  MlirAttribute type = form->type ? opAttribute(op, form->type) : mlirAttributeGetNull();
  return !mlirAttributeIsNull(type) && mlirAttributeIsAType(type) && symbolName(op).length;
}

/// Null unless `op` loads or stores a global.
static const WeightForm *formOfAccess(MlirOperation op) {
  MlirStringRef name = mlirOperationIsNull(op) ? ref("") : opName(op);
  for (size_t i = 0; i < COUNT_OF(forms); ++i)
    if (mayStartWith(name, forms[i]->global) && refStartsWith(name, forms[i]->global) &&
        !refEquals(name, forms[i]->global))
      return forms[i];
  return NULL;
}

/// The maps and sets are those of stb_ds.
struct ModelWeights {
  const WeightForm *formOfNewGlobals;
  bool usesGlobals;
  /// Each value that names a parameter, in the module's order, and the other way round.
  struct {
    MlirAttribute key;
    MlirStringRef value;
  } *names;
  struct {
    MlirIdentifier key;
    MlirAttribute value;
  } *values;
  /// The globals whose keys are not their symbols' names.
  struct {
    MlirOperation key;
    MlirStringRef value;
  } *keys;
  /// The names of the globals that are stored to, or whose address is taken.
  struct {
    MlirIdentifier key;
  } *written;
  /// The extern value of each type, where that has no name. It is slow to make.
  struct {
    MlirType key;
    MlirAttribute value;
  } *externs;
};

/// What a global or a constant op holds. Null for any other op.
static MlirAttribute heldValue(MlirOperation op) {
  if (opIsGlobal(op))
    return globalValue(op);
  return opIsWeightConstant(op) ? opAttribute(op, weightConstantAttribute(op))
                                : mlirAttributeGetNull();
}

/// IREE also takes its parameters in the globals of ml_program.
static bool readName(MlirAttribute value, ParameterName *name) {
  return !mlirAttributeIsNull(value) && ireeWeights.readName(value, name);
}

static void noteAccess(ModelWeights *weights, MlirOperation op, const WeightForm *form) {
  MlirAttribute symbol = opAttribute(op, form->reference);
  if (form->hasInitializers && !opIs(op, form->load) && symbol.ptr &&
      mlirAttributeIsASymbolRef(symbol))
    hmputs(weights->written,
           (typeof(*weights->written)){mlirIdentifierGet(
               mlirOperationGetContext(op), mlirSymbolRefAttrGetLeafReference(symbol))});
}

typedef struct {
  MlirOperation op;
  ParameterName name;
} NamedWeight;

/// The store has one space of names, so a key that several scopes have is qualified.
static void nameParameters(ModelWeights *weights, MlirContext context, const NamedWeight *found) {
  // Per key: its scope, or no text at all if it has several.
  struct {
    MlirIdentifier key;
    MlirStringRef value;
  } *scopes = NULL;
  for (ptrdiff_t i = 0; i < arrlen(found); ++i) {
    MlirIdentifier key = mlirIdentifierGet(context, found[i].name.key);
    MlirStringRef scope = hmgeti(scopes, key) < 0 ? found[i].name.scope : hmget(scopes, key);
    hmput(scopes, key, mlirStringRefEqual(scope, found[i].name.scope) ? scope : (MlirStringRef){0});
  }
  for (ptrdiff_t i = 0; i < arrlen(found); ++i) {
    ParameterName own = found[i].name;
    MlirIdentifier name = mlirIdentifierGet(context, own.key);
    if (!hmget(scopes, name).data) {
      char *text = formatText("%.*s::%.*s", REF_ARGS(own.scope), REF_ARGS(own.key));
      name = mlirIdentifierGet(context, ref(text));
      free(text);
    }
    MlirAttribute value = heldValue(found[i].op);
    hmput(weights->names, value, mlirIdentifierStr(name));
    hmput(weights->values, name, value);
    if (opIsGlobal(found[i].op))
      hmput(weights->keys, found[i].op, mlirIdentifierStr(name));
  }
  hmfree(scopes);
}

ModelWeights *modelWeightsCreate(MlirOperation module) {
  ModelWeights *weights = allocate(1, sizeof(ModelWeights));
  NamedWeight *found = NULL;
  bool isIree = false;
  FOR_EACH_NESTED_OP (op, module) {
    // The ops of IREE's that matter here have at most one operand.
    if (mlirOperationGetNumOperands(op) > 1)
      continue;
    const WeightForm *access = formOfAccess(op);
    if (access)
      noteAccess(weights, op, access);
    if (mlirOperationGetNumOperands(op))
      continue;
    NamedWeight named = {.op = op};
    if (readName(heldValue(op), &named.name))
      arrput(found, named);
    weights->usesGlobals |= opIsGlobal(op);
    isIree |= opIs(op, ireeWeights.global) || opHas(op, TRAIT_FUNCTION | TRAIT_INITIALIZER);
  }
  isIree |= found != NULL;
  weights->usesGlobals |= isIree;
  weights->formOfNewGlobals = isIree ? &ireeWeights : &mlProgramWeights;
  nameParameters(weights, mlirOperationGetContext(module), found);
  arrfree(found);
  return weights;
}

void modelWeightsDestroy(ModelWeights *weights) {
  if (!weights)
    return;
  hmfree(weights->names);
  hmfree(weights->values);
  hmfree(weights->keys);
  hmfree(weights->written);
  hmfree(weights->externs);
  free(weights);
}

bool modelUsesGlobals(void) { return opTableWeights()->usesGlobals; }

bool modelHasInitializers(void) {
  return opTableWeights() && opTableWeights()->formOfNewGlobals->hasInitializers;
}

bool modelHasValueSemantics(void) { return opTableModelDialect() || modelHasInitializers(); }

bool typeMayBeExtern(MlirType type) {
  const WeightForm *form = opTableWeights()->formOfNewGlobals;
  return !form->mayBeExtern || form->mayBeExtern(type);
}

MlirStringRef parameterNameOf(MlirAttribute value) {
  ModelWeights *weights = opTableWeights();
  ptrdiff_t found = weights && weights->names ? hmgeti(weights->names, value) : -1;
  return found < 0 ? ref("") : weights->names[found].value;
}

MlirStringRef externConstantName(MlirOperation op) {
  return modelHasInitializers() && !opIsGlobal(op) ? parameterNameOf(heldValue(op)) : ref("");
}

MlirStringRef globalKey(MlirOperation global) {
  ModelWeights *weights = opTableWeights();
  ptrdiff_t found = weights && weights->keys ? hmgeti(weights->keys, global) : -1;
  return found < 0 ? symbolName(global) : weights->keys[found].value;
}

MlirType globalType(MlirOperation global) {
  return mlirTypeAttrGetValue(opAttribute(global, formOf(global)->type));
}

MlirAttribute globalValue(MlirOperation global) {
  return opAttribute(global, formOf(global)->value);
}

void globalSetValue(MlirOperation global, MlirAttribute value) {
  mlirOperationSetAttributeByName(global, ref(formOf(global)->value), value);
}

bool globalIsMutable(MlirOperation global) {
  const WeightForm *form = formOf(global);
  if (!mlirAttributeIsNull(opAttribute(global, form->isMutable)))
    return true;
  ModelWeights *weights = form->hasInitializers ? opTableWeights() : NULL;
  if (!weights)
    return form->hasInitializers;
  MlirIdentifier name = mlirIdentifierGet(mlirOperationGetContext(global), symbolName(global));
  return mlirAttributeIsNull(globalValue(global)) || hmgeti(weights->written, name) >= 0;
}

bool opIsExternGlobal(MlirOperation op) {
  MlirAttribute value = opIsGlobal(op) ? globalValue(op) : mlirAttributeGetNull();
  return !mlirAttributeIsNull(value) &&
         (parameterNameOf(value).length || (formOf(op)->isExtern && formOf(op)->isExtern(value)));
}

void globalMakeExtern(MlirOperation global, MlirStringRef source) {
  ModelWeights *weights = opTableWeights();
  const WeightForm *form = weights->formOfNewGlobals;
  MlirType type = globalType(global);
  MlirStringRef key = globalKey(global);
  if (!form->readName) {
    if (hmgeti(weights->externs, type) < 0)
      hmput(weights->externs, type, form->createExtern(type, key, mlirAttributeGetNull()));
    globalSetValue(global, hmget(weights->externs, type));
    return;
  }
  MlirIdentifier name = mlirIdentifierGet(mlirTypeGetContext(type), source);
  MlirAttribute like = hmget(weights->values, name);
  if (mlirAttributeIsNull(like) && hmlen(weights->names))
    like = weights->names[0].key;
  MlirAttribute value = form->createExtern(type, key, like);
  hmput(weights->names, value, key);
  globalSetValue(global, value);
}

MlirOperation createGlobal(MlirLocation location, MlirStringRef name, MlirType type,
                           bool isMutable) {
  ModelWeights *weights = opTableWeights();
  const WeightForm *form = weights->formOfNewGlobals;
  MlirContext context = mlirTypeGetContext(type);
  MlirNamedAttribute attributes[] = {
      namedAttribute("sym_name", mlirStringAttrGet(context, name)),
      namedAttribute("sym_visibility", mlirStringAttrGet(context, ref("private"))),
      namedAttribute(form->type, mlirTypeAttrGet(type)),
      namedAttribute(form->isMutable, mlirUnitAttrGet(context))};
  MlirOperation global =
      createOp(form->global, location, 0, NULL, (MlirType){NULL}, isMutable ? 4 : 3, attributes);
  // It may lie where an erased global did.
  (void)hmdel(weights->keys, global);
  return global;
}

static MlirNamedAttribute referenceTo(MlirOperation global) {
  return namedAttribute(
      formOf(global)->reference,
      mlirFlatSymbolRefAttrGet(mlirOperationGetContext(global), symbolName(global)));
}

MlirValue emitLoad(MlirOperation anchor, MlirLocation location, MlirOperation global) {
  const WeightForm *form = formOf(global);
  const char *name =
      globalIsMutable(global) || !form->immutableLoad ? form->load : form->immutableLoad;
  MlirNamedAttribute symbol = referenceTo(global);
  MlirOperation load = createOp(name, location, 0, NULL, globalType(global), 1, &symbol);
  return mlirOperationGetResult(insertBefore(anchor, load), 0);
}

void emitStore(MlirOperation anchor, MlirLocation location, MlirOperation global, MlirValue value) {
  MlirNamedAttribute symbol = referenceTo(global);
  insertBefore(anchor,
               createOp(formOf(global)->store, location, 1, &value, (MlirType){NULL}, 1, &symbol));
}

bool opAccessesGlobal(MlirOperation op) { return formOfAccess(op) != NULL; }

bool opIsImmutableLoad(MlirOperation op) {
  const WeightForm *form = formOfAccess(op);
  return form && form->immutableLoad && opIs(op, form->immutableLoad);
}

MlirOperation accessedGlobal(MlirOperation op, BridgeSymbolCache *symbols) {
  const WeightForm *form = formOfAccess(op);
  bool isLoad = form && (opIs(op, form->load) || opIsImmutableLoad(op));
  if (!form || (!isLoad && !opIs(op, form->store)) || mlirOperationGetNumResults(op) != isLoad ||
      mlirOperationGetNumOperands(op) != !isLoad)
    return (MlirOperation){NULL};
  MlirOperation global = bridgeSymbolCacheLookup(symbols, op, opAttribute(op, form->reference));
  bool fits =
      opIsGlobal(global) && (!isLoad || mlirTypeEqual(resultType(op, 0), globalType(global)));
  return fits ? global : (MlirOperation){NULL};
}

MlirOperation loadedImmutableGlobal(MlirOperation op, BridgeSymbolCache *symbols) {
  MlirOperation global = accessedGlobal(op, symbols);
  bool isLoaded = !mlirOperationIsNull(global) && mlirOperationGetNumResults(op);
  return isLoaded && !globalIsMutable(global) ? global : (MlirOperation){NULL};
}

MlirOperation isolatedOpAround(MlirOperation op) {
  do
    op = mlirOperationGetParentOperation(op);
  while (!bridgeOpIsIsolatedFromAbove(op));
  return op;
}

/// No interface tells what an attribute of an unknown dialect is, so this goes by its name.
static bool isForeignParameter(MlirAttribute attribute) {
  if (!mlirAttributeIsAOpaque(attribute) &&
      (mlirAttributeIsAElements(attribute) ||
       refEquals(mlirDialectGetNamespace(mlirAttributeGetDialect(attribute)), "builtin")))
    return false;
  // The text is #dialect.name<...> or #dialect<name ...>.
  char *text = attributeToText(attribute), *name = text + strcspn(text, ".<");
  name += *name != '\0';
  name[strcspn(name, "<\" ")] = '\0';
  bool isParameter = strstr(name, "param") != NULL;
  free(text);
  return isParameter;
}

bool opOnlyHoldsElements(MlirOperation op) {
  MlirAttribute value = heldValue(op);
  return value.ptr && mlirAttributeIsAElements(value) &&
         !mlirOperationGetNumDiscardableAttributes(op) && mlirOperationGetTypeID(op).ptr;
}

MlirAttribute foreignParameterOf(MlirOperation op) {
  if (opOnlyHoldsElements(op) || parameterNameOf(heldValue(op)).length)
    return mlirAttributeGetNull();
  // Whatever it is called, only its own tool can turn an opaque value into a weight.
  if (opIsGlobal(op) && !globalIsMutable(op)) {
    MlirAttribute value = globalValue(op);
    if (!mlirAttributeIsNull(value) && mlirAttributeIsAOpaque(value))
      return value;
  }
  bool mayHoldValue = !mlirOperationGetNumOperands(op) && !mlirOperationGetNumRegions(op) &&
                      (symbolName(op).length || bridgeOpHasUnknownEffects(op));
  return mayHoldValue ? opFindAttribute(op, isForeignParameter) : mlirAttributeGetNull();
}

MlirOperation valueHolderOf(MlirOperation op, BridgeSymbolCache *symbols) {
  MlirOperation global =
      bridgeSymbolCacheLookup(symbols, op, opFindAttribute(op, mlirAttributeIsASymbolRef));
  return mlirOperationIsNull(global) || globalIsMutable(global) ? op : global;
}

static MlirStringRef resourceKey(MlirAttribute attribute) {
  if (!mlirAttributeIsADenseResourceElements(attribute))
    return ref("");
  // The printer gives this one key to every resource that it leaves out.
  MlirStringRef key = bridgeResourceGetName(attribute);
  return refEquals(key, "__elided__") ? ref("") : key;
}

bool valueFindSource(MlirValue value, BridgeSymbolCache *symbols, ParameterSource *source) {
  *source = (ParameterSource){.name = ref("")};
  MlirOperation op = definingOp(value);
  if (mlirOperationIsNull(op)) {
    MlirAttribute name = argumentParameterName(value);
    if (mlirAttributeIsNull(name))
      return false;
    source->name = mlirStringAttrGetValue(name);
    return true;
  }
  if (opIsConstant(op)) {
    source->attribute = opConstantValue(op);
    if (mlirAttributeIsNull(source->attribute))
      return false;
    source->name = parameterNameOf(source->attribute);
    if (!source->name.length)
      source->name = resourceKey(source->attribute);
    return true;
  }
  source->global = loadedImmutableGlobal(op, symbols);
  if (mlirOperationIsNull(source->global))
    return false;
  source->name = globalKey(source->global);
  if (!opIsExternGlobal(source->global))
    source->attribute = globalValue(source->global);
  return true;
}

bool opLooksConstant(MlirOperation op, BridgeSymbolCache *symbols) {
  MlirOperation holder = valueHolderOf(op, symbols);
  char *name = refToText(opName(op));
  bool isNamedSo = strcasestr(name, ".const") || strcasestr(name, ".iota");
  free(name);
  return isNamedSo || !mlirAttributeIsNull(opAttribute(holder, "value")) ||
         !mlirAttributeIsNull(opFindAttribute(holder, mlirAttributeIsAElements)) ||
         !mlirAttributeIsNull(foreignParameterOf(holder));
}
