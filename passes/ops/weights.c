#include "passes/ops/weights.h"

#include "capi/core/attribute_data.h"
#include "passes/ops/model_dialect.h"

extern const WeightForm tosaWeights, complexWeights, arithWeights, mlProgramWeights, ireeWeights;

/// A new constant is of the first dialect here that can hold its value.
static const WeightForm *const forms[] = {&tosaWeights, &complexWeights, &arithWeights,
                                          &mlProgramWeights, &ireeWeights};

/// Globals of other dialects are assumed to mark their mutability as the known ones do.
static const WeightForm unknownForm = {.isMutable = "is_mutable"};

/// The forms in which an op of some name is the constant, the global, or a load or a store.
typedef struct {
  MlirIdentifier name;
  const WeightForm *constant, *global, *access;
  bool isLoad, isImmutableLoad, isStore;
} OpForms;

static bool isNamed(MlirStringRef own, const char *name) { return name && refEquals(own, name); }

static OpForms findForms(MlirIdentifier name) {
  OpForms found = {name, &unknownForm, &unknownForm, NULL, false, false, false};
  MlirStringRef own = name.ptr ? mlirIdentifierStr(name) : ref("");
  for (size_t i = 0; i < COUNT_OF(forms); ++i) {
    const WeightForm *form = forms[i];
    if (isNamed(own, form->constant))
      found.constant = form;
    else if (isNamed(own, form->global))
      found.global = form;
    else if (form->global && refStartsWith(own, form->global))
      found.access = form;
    found.isImmutableLoad |= isNamed(own, form->immutableLoad);
    found.isLoad |= found.isImmutableLoad || isNamed(own, form->load);
    found.isStore |= isNamed(own, form->store);
  }
  return found;
}

/// The maps and sets are those of stb_ds.
struct ModelWeights {
  MlirContext context;
  /// A direct-mapped cache, since nearly every walk asks about each op.
  OpForms recent[64];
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

/// `op` may be null.
static OpForms formsOf(MlirOperation op) {
  MlirIdentifier name = op.ptr ? mlirOperationGetName(op) : (MlirIdentifier){NULL};
  ModelWeights *weights = opTableWeights();
  if (!weights)
    return findForms(name);
  OpForms *recent = &weights->recent[(uintptr_t)name.ptr / 8 % COUNT_OF(weights->recent)];
  if (recent->name.ptr == name.ptr && recent->global)
    return *recent;
  // Another context could end, and a later one reuse its identifiers.
  if (op.ptr && !mlirContextEqual(mlirOperationGetContext(op), weights->context))
    return findForms(name);
  return *recent = findForms(name);
}

static const WeightForm *formOfConstant(MlirOperation op) {
  const ModelDialect *model = opRowOf(op)->model;
  return model && opIs(op, model->weights->constant) ? model->weights : formsOf(op).constant;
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

static const WeightForm *formOf(MlirOperation global) { return formsOf(global).global; }

bool opIsGlobal(MlirOperation op) {
  const WeightForm *form = formOf(op);
  if (!form->type || !symbolName(op).length)
    return false;
  // The verifier has seen to the type of a registered one.
  if (mlirOperationGetTypeID(op).ptr)
    return true;
  MlirAttribute type = opAttribute(op, form->type);
  return !mlirAttributeIsNull(type) && mlirAttributeIsAType(type);
}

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

ModelWeights *modelWeightsCreate(MlirContext context) {
  ModelWeights *weights = allocate(1, sizeof(ModelWeights));
  weights->context = context;
  return weights;
}

void modelWeightsRead(ModelWeights *weights, MlirOperation module) {
  NamedWeight *found = NULL;
  bool isIree = false;
  FOR_EACH_NESTED_OP (op, module) {
    // The ops of IREE's that matter here have at most one operand.
    if (mlirOperationGetNumOperands(op) > 1)
      continue;
    const WeightForm *access = formsOf(op).access;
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
  nameParameters(weights, weights->context, found);
  arrfree(found);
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

static bool isExternValue(MlirOperation global, MlirAttribute value) {
  const WeightForm *form = formOf(global);
  return value.ptr && (parameterNameOf(value).length || (form->isExtern && form->isExtern(value)));
}

bool opIsExternGlobal(MlirOperation op) {
  return opIsGlobal(op) && isExternValue(op, globalValue(op));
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
  if (weights->keys)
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

bool opAccessesGlobal(MlirOperation op) { return formsOf(op).access != NULL; }

bool opIsImmutableLoad(MlirOperation op) { return formsOf(op).isImmutableLoad; }

MlirOperation accessedGlobal(MlirOperation op, BridgeSymbolCache *symbols) {
  OpForms own = formsOf(op);
  const WeightForm *form = own.access;
  bool isLoad = own.isLoad;
  if (!form || (!isLoad && !own.isStore) || mlirOperationGetNumResults(op) != isLoad ||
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
  bool hasInputs = mlirOperationGetNumOperands(op) || mlirOperationGetNumRegions(op);
  if ((hasInputs && !opIsGlobal(op)) || opOnlyHoldsElements(op) ||
      parameterNameOf(heldValue(op)).length)
    return mlirAttributeGetNull();
  // Whatever it is called, only its own tool can turn an opaque value into a weight.
  if (opIsGlobal(op) && !globalIsMutable(op)) {
    MlirAttribute value = globalValue(op);
    if (!mlirAttributeIsNull(value) && mlirAttributeIsAOpaque(value))
      return value;
  }
  bool mayHoldValue = !hasInputs && (symbolName(op).length || bridgeOpHasUnknownEffects(op));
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
  MlirAttribute held = globalValue(source->global);
  if (!isExternValue(source->global, held))
    source->attribute = held;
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
