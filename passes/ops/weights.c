#include "passes/ops/weights.h"

#include "capi/core/attribute_data.h"
#include "passes/ops/table.h"

extern const WeightForm tosaWeights, complexWeights, arithWeights, mlProgramWeights;

/// A new constant is of the first dialect here that can hold its value.
static const WeightForm *const forms[] = {&tosaWeights, &complexWeights, &arithWeights,
                                          &mlProgramWeights};

static const WeightForm *const formOfNewGlobals = &mlProgramWeights;

/// Globals of other dialects are assumed to mark their mutability as the known ones do.
static const WeightForm unknownForm = {.isMutable = "is_mutable"};

/// The form that has `op` as its global, or with `isConstant` as its constant.
static const WeightForm *findForm(MlirOperation op, bool isConstant) {
  for (size_t i = 0; i < COUNT_OF(forms); ++i) {
    const char *name = isConstant ? forms[i]->constant : forms[i]->global;
    if (name && opIs(op, name))
      return forms[i];
  }
  return &unknownForm;
}

bool opIsWeightConstant(MlirOperation op) { return findForm(op, true) != &unknownForm; }

MlirOperation createConstant(MlirLocation location, MlirAttribute value, MlirType wanted,
                             bool isForFrontEnd) {
  // The search ends at arith, whose constant holds anything.
  for (const WeightForm *const *form = forms;; ++form) {
    if (!(*form)->constant || ((*form)->isForFrontEnd && !isForFrontEnd))
      continue;
    MlirType type = (*form)->constantType(&value, attributeValueType(value), wanted);
    if (mlirTypeIsNull(type))
      continue;
    MlirNamedAttribute named = namedAttribute((*form)->constantValue, value);
    return createOp((*form)->constant, location, 0, NULL, type, 1, &named);
  }
}

static const WeightForm *formOf(MlirOperation global) { return findForm(global, false); }

bool opIsGlobal(MlirOperation op) { return formOf(op) != &unknownForm; }

MlirStringRef globalKey(MlirOperation global) { return formOf(global)->key(global); }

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
  return !mlirAttributeIsNull(opAttribute(global, formOf(global)->isMutable));
}

bool opIsExternGlobal(MlirOperation op) {
  return opIsGlobal(op) && !mlirAttributeIsNull(globalValue(op)) &&
         formOf(op)->isExtern(globalValue(op));
}

MlirAttribute createExternValue(MlirOperation global) {
  return formOf(global)->createExtern(globalType(global));
}

MlirOperation createGlobal(MlirLocation location, MlirStringRef name, MlirType type,
                           bool isMutable) {
  MlirContext context = mlirTypeGetContext(type);
  MlirNamedAttribute attributes[] = {
      namedAttribute("sym_name", mlirStringAttrGet(context, name)),
      namedAttribute("sym_visibility", mlirStringAttrGet(context, ref("private"))),
      namedAttribute(formOfNewGlobals->type, mlirTypeAttrGet(type)),
      namedAttribute(formOfNewGlobals->isMutable, mlirUnitAttrGet(context))};
  return createOp(formOfNewGlobals->global, location, 0, NULL, (MlirType){NULL}, isMutable ? 4 : 3,
                  attributes);
}

static MlirNamedAttribute referenceTo(MlirOperation global) {
  return namedAttribute(
      formOf(global)->reference,
      mlirFlatSymbolRefAttrGet(mlirOperationGetContext(global), symbolName(global)));
}

MlirValue emitLoad(MlirOperation anchor, MlirLocation location, MlirOperation global) {
  const char *name = globalIsMutable(global) ? formOf(global)->load : formOf(global)->immutableLoad;
  MlirNamedAttribute symbol = referenceTo(global);
  MlirOperation load = createOp(name, location, 0, NULL, globalType(global), 1, &symbol);
  return mlirOperationGetResult(insertBefore(anchor, load), 0);
}

void emitStore(MlirOperation anchor, MlirLocation location, MlirOperation global, MlirValue value) {
  MlirNamedAttribute symbol = referenceTo(global);
  insertBefore(anchor,
               createOp(formOf(global)->store, location, 1, &value, (MlirType){NULL}, 1, &symbol));
}

/// Null unless `op` loads or stores a global.
static const WeightForm *formOfAccess(MlirOperation op) {
  for (size_t i = 0; !mlirOperationIsNull(op) && i < COUNT_OF(forms); ++i)
    if (forms[i]->global && refStartsWith(opName(op), forms[i]->global) && !opIsGlobal(op))
      return forms[i];
  return NULL;
}

bool opAccessesGlobal(MlirOperation op) { return formOfAccess(op) != NULL; }

bool opIsImmutableLoad(MlirOperation op) {
  const WeightForm *form = formOfAccess(op);
  return form && opIs(op, form->immutableLoad);
}

MlirOperation accessedGlobal(MlirOperation op, BridgeSymbolCache *symbols) {
  const WeightForm *form = formOfAccess(op);
  if (!form || (!opIs(op, form->immutableLoad) && !opIs(op, form->load) && !opIs(op, form->store)))
    return (MlirOperation){NULL};
  MlirOperation global = bridgeSymbolCacheLookup(symbols, op, opAttribute(op, form->reference));
  return opIsGlobal(global) ? global : (MlirOperation){NULL};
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

MlirAttribute foreignParameterOf(MlirOperation op) {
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
