#include "passes/transforms/fold/export.h"

#include "capi/core/attribute_data.h"
#include "capi/core/data_type.h"
#include "capi/parameters/store.h"
#include "capi/parameters/writer.h"
#include "passes/analysis/symbol_uses.h"
#include "passes/ops/interpreter/stored_floats.h"
#include "passes/ops/literal.h"
#include "passes/ops/roles.h"
#include "passes/plan/fingerprints.h"
#include "passes/plan/names.h"
#include "passes/transforms/fold/export_fingerprint.h"
#include "passes/transforms/fold/identical.h"
#include "passes/transforms/fold/overlay_inputs.h"
#include "passes/transforms/fold/small_results.h"

/// A constant or a global whose data is exported under `name`.
typedef struct {
  MlirOperation op;
  MlirAttribute attribute;
  MlirStringRef name;
  /// The parameter that its data came from, or empty.
  MlirStringRef source;
  /// Whether it is a global that nothing but loads refers to, so that another can take its place.
  bool isReplaceable;
} Holder;

typedef struct {
  MlirOperation module;
  MlirIdentifier name;
} GlobalKey;

struct Export {
  Session *session;
  Engine *engine;
  DeadCode *dead;
  ExportPlaces *places;
  Names names;
  /// stb_ds maps: the names that several symbols have, in different modules; and for an overlay the
  /// names in the inputs, each with whether a new global may still take it.
  struct {
    MlirIdentifier key;
    bool value;
  } *repeatedNames, *baseNames;
  /// The ops that hold exported data now.
  Holder *globals, *constants;
  ExportedTensor *tensors;
  /// The tensors that loads of the same elements may share, and those by attribute.
  ContentSet shared;
  AttributeName *written;
  /// For the fingerprint: a hash of what stays in the module.
  uint64_t moduleHash;
  /// Empty if the module and the file get none.
  char *fingerprint;
  /// An stb_ds map from a global that gives way to another to the name of that one.
  struct {
    MlirOperation key;
    MlirStringRef value;
  } *replaced;
  /// The exported globals, old and new.
  struct {
    GlobalKey key;
    MlirOperation value;
  } *loadable;
  /// Per module, the last global that was added.
  struct {
    MlirOperation key;
    MlirOperation value;
  } *lastAdded;
};

/// Whether the attribute has all its elements at hand, and they are worth a place in the file.
static bool holdsExportableData(Export *export, MlirOperation op, MlirAttribute attribute) {
  MlirStringRef blob;
  if (mlirAttributeIsNull(attribute))
    return false;
  bool hasData =
      mlirAttributeIsADenseElements(attribute)
          ? !mlirDenseElementsAttrIsSplat(attribute)
          : mlirAttributeIsADenseResourceElements(attribute) &&
                (bridgeResourceGetBytes(attribute, &blob) || resourceIsDeferred(attribute));
  return hasData && canExport(export->places, op, mlirAttributeGetType(attribute));
}

static MlirIdentifier identifierOf(const Export *export, MlirStringRef name) {
  return mlirIdentifierGet(export->engine->context, name);
}

static MlirWalkResult findHolders(MlirOperation op, void *userData) {
  Export *export = userData;
  bool isGlobal = opIsGlobal(op);
  MlirOperation parent = mlirOperationGetParentOperation(op);
  bool mayBeSymbol = isGlobal || (!mlirOperationIsNull(parent) && bridgeOpIsSymbolTable(parent));
  if (mayBeSymbol && !namesTake(&export->names, symbolName(op)))
    hmput(export->repeatedNames, identifierOf(export, symbolName(op)), true);
  // A new global has its key as its symbol, so both kinds of names are in one space.
  MlirStringRef key = isGlobal ? globalKey(op) : externConstantName(op);
  if (key.length && !mlirStringRefEqual(key, symbolName(op)) && !namesTake(&export->names, key))
    hmput(export->repeatedNames, identifierOf(export, key), true);
  if (deadCodeContains(export->dead, op))
    return MlirWalkResultAdvance;
  Holder holder = {.op = op};
  if (isGlobal)
    holder = (Holder){op, globalValue(op), .name = key, .source = key};
  else if (opIsWeightConstant(op))
    holder.attribute = opConstantValue(op);
  if (!holdsExportableData(export, op, holder.attribute) ||
      (isGlobal ? !writerAcceptsName(holder.name)
                : valueMustBeLiteral(mlirOperationGetResult(op, 0))))
    export->moduleHash = hashOp(op, export->moduleHash);
  else if (isGlobal)
    arrput(export->globals, holder);
  else
    arrput(export->constants, holder);
  return MlirWalkResultAdvance;
}

/// No new tensor of an overlay may have the name of one in its base.
static void reserveBaseNames(Export *export) {
  PrerunParameterStore base = export->session->parameters;
  for (intptr_t i = 0; i < prerunParameterStoreGetNumParameters(base); ++i) {
    MlirStringRef name = prerunParameterStoreGetName(base, i);
    if (hmgeti(export->baseNames, identifierOf(export, name)) < 0)
      hmput(export->baseNames, identifierOf(export, name), namesTake(&export->names, name));
  }
}

/// Appends a tensor without a name. It takes over `value`.
static void addTensor(Export *export, MlirType type, Value *value, MlirAttribute attribute) {
  arrput(export->tensors, ((ExportedTensor){.type = type, .value = value, .attribute = attribute}));
}

static Status addAttribute(Export *export, const Holder *holder) {
  Value *value;
  TRY(attributeReadValue(export->engine, holder->attribute, mlirOperationGetLocation(holder->op),
                         &value));
  addTensor(export, mlirAttributeGetType(holder->attribute), value, holder->attribute);
  return STATUS_OK;
}

/// Drops the last tensor if an earlier one is identical, and gives that one's name. Otherwise the
/// name is empty, and later tensors may share the last.
static Status shareLastTensor(Export *export, MlirStringRef *name) {
  const ExportedTensor *last = &arrlast(export->tensors);
  ptrdiff_t number = arrlen(export->tensors) - 1;
  TRY(contentSetFindOrAdd(&export->shared, export->engine, last->type, last->value, &number));
  *name = export->tensors[number].name;
  if (number == arrlen(export->tensors) - 1)
    return STATUS_OK;
  if (!mlirAttributeEqual(last->attribute, export->tensors[number].attribute)) {
    markInput(export->session, last->attribute);
    markInput(export->session, export->tensors[number].attribute);
  }
  valueRelease(arrpop(export->tensors).value);
  return STATUS_OK;
}

/// For an overlay: the name under which the inputs have the last tensor, which the model may know
/// as `name`. Empty if they lack it, or have it in another type. The elements are compared, since
/// an earlier pass may have bound or changed the parameter.
static Status findInBase(Export *export, MlirStringRef name, MlirStringRef *stored) {
  PrerunParameterStore base = export->session->parameters;
  const ExportedTensor *last = &arrlast(export->tensors);
  PrerunTensor tensor;
  Buffer *owner;
  *stored = ref("");
  if (!export->session->options.overlay || !name.length ||
      failed(storeFetch(base, name, last->type, (MlirLocation){NULL}, &tensor, &owner)) ||
      tensor.dataType != elementOf(last->type).storage)
    return STATUS_OK;
  Value *value = valueOfTensor(&tensor, owner);
  bool areSame;
  Status status = valuesAreIdentical(export->engine, value, last->value, &areSame);
  valueRelease(value);
  if (areSame)
    *stored = mlirIdentifierStr(identifierOf(export, storeStoredName(base, name)));
  return status;
}

static MlirStringRef takeName(Export *export, MlirStringRef wanted, const char *otherwise) {
  return namesTakeLike(&export->names,
                       wanted.length && writerAcceptsName(wanted) ? wanted : ref(otherwise));
}

/// Gives the last tensor the name `stored` that it has in the base, if no symbol has that name.
static bool leaveToBase(Export *export, MlirStringRef stored) {
  if (!stored.length || !hmget(export->baseNames, identifierOf(export, stored)))
    return false;
  hmput(export->baseNames, identifierOf(export, stored), false);
  arrlast(export->tensors).name = stored;
  arrlast(export->tensors).isInBase = true;
  return true;
}

static GlobalKey keyOf(MlirOperation user, MlirStringRef name) {
  return (GlobalKey){moduleAround(user), mlirIdentifierGet(mlirOperationGetContext(user), name)};
}

/// Whether a load by the global's name can stand for any constant with its elements, in any module.
static bool isLoadable(Export *export, const Holder *global) {
  return !globalIsMutable(global->op) &&
         !hmget(export->repeatedNames, identifierOf(export, global->name)) &&
         mlirTypeEqual(globalType(global->op), mlirAttributeGetType(global->attribute));
}

static void findReplaceableGlobals(Export *export) {
  MlirOperation module = export->session->module;
  BridgeSymbolCache *symbols = export->dead->symbols;
  SymbolUses *otherUses = countSymbolUses(module, symbols);
  FOR_EACH_NESTED_OP (op, module) {
    MlirOperation global = loadedImmutableGlobal(op, symbols);
    if (!mlirOperationIsNull(global))
      --hmget(otherUses, global);
  }
  for (ptrdiff_t i = 0; i < arrlen(export->globals); ++i) {
    Holder *global = &export->globals[i];
    global->isReplaceable =
        isLoadable(export, global) && symbolIsPrivate(global->op) && !hmget(otherUses, global->op);
  }
  hmfree(otherUses);
}

/// Adds the global's tensor, and sets `*name` to the one that its loads are to read. That is the
/// global's own, unless an earlier tensor is identical or an overlay's base decides.
static Status addGlobal(Export *export, const Holder *global, MlirStringRef *name) {
  TRY(addAttribute(export, global));
  *name = ref("");
  if (global->isReplaceable)
    TRY(shareLastTensor(export, name));
  if (name->length)
    return STATUS_OK;
  MlirStringRef stored;
  TRY(findInBase(export, global->name, &stored));
  ExportedTensor *tensor = &arrlast(export->tensors);
  tensor->name = global->name;
  tensor->isInBase = mlirStringRefEqual(stored, global->name);
  bool wouldShadow = hmgeti(export->baseNames, identifierOf(export, global->name)) >= 0;
  if (global->isReplaceable && !tensor->isInBase && !leaveToBase(export, stored) && wouldShadow)
    tensor->name = takeName(export, global->name, "constant");
  *name = tensor->name;
  if (global->isReplaceable || !isLoadable(export, global))
    return STATUS_OK;
  // It keeps its own tensor, which later ones may share.
  ptrdiff_t number = arrlen(export->tensors) - 1;
  return contentSetFindOrAdd(&export->shared, export->engine, tensor->type, tensor->value, &number);
}

/// If two globals in different modules have the same name but different data, the second is not
/// exported.
static Status addGlobals(Export *export) {
  struct {
    MlirIdentifier key;
    MlirAttribute value;
  } *byName = NULL;
  if (export->globals)
    findReplaceableGlobals(export);
  Status status = STATUS_OK;
  ptrdiff_t kept = 0;
  for (ptrdiff_t i = 0; isOk(status) && i < arrlen(export->globals); ++i) {
    Holder global = export->globals[i];
    GlobalKey key = keyOf(global.op, global.name);
    MlirAttribute earlier = hmget(byName, key.name);
    MlirStringRef name = global.name;
    if (mlirAttributeIsNull(earlier))
      status = addGlobal(export, &global, &name);
    else if (!mlirAttributeEqual(earlier, global.attribute))
      continue;
    hmput(byName, key.name, global.attribute);
    if (isLoadable(export, &global))
      hmput(export->written, global.attribute, name);
    if (!mlirStringRefEqual(name, global.name)) {
      hmput(export->replaced, global.op, name);
      continue;
    }
    export->globals[kept++] = global;
    if (isLoadable(export, &global))
      hmput(export->loadable, key, global.op);
  }
  arrsetlen(export->globals, (size_t)kept);
  hmfree(byName);
  return status;
}

static Status addConstant(Export *export, Holder *constant) {
  TRY(addAttribute(export, constant));
  TRY(shareLastTensor(export, &constant->name));
  if (constant->name.length)
    return STATUS_OK;
  MlirStringRef wanted = constant->source, stored;
  TRY(findInBase(export, wanted, &stored));
  if (!leaveToBase(export, stored))
    arrlast(export->tensors).name = takeName(export, wanted, "constant");
  constant->name = arrlast(export->tensors).name;
  return STATUS_OK;
}

static Status addConstants(Export *export) {
  for (ptrdiff_t i = 0; i < arrlen(export->constants); ++i) {
    Holder *constant = &export->constants[i];
    constant->source = nameOfAttribute(export->session, constant->attribute);
    constant->name = hmget(export->written, constant->attribute);
    if (constant->name.length)
      continue;
    TRY(addConstant(export, constant));
    hmput(export->written, constant->attribute, constant->name);
  }
  return STATUS_OK;
}

static Status addResults(Export *export, Result *results) {
  TRY(computeSmallExportedResults(export->engine, results));
  for (ptrdiff_t i = 0; i < arrlen(results); ++i) {
    Result *result = &results[i];
    if (result->form != FORM_EXPORTED)
      continue;
    MlirStringRef name;
    addTensor(export, result->type, valueRetain(result->value), mlirAttributeGetNull());
    TRY(shareLastTensor(export, &name));
    if (!name.length)
      name = arrlast(export->tensors).name = takeName(export, result->name, "folded");
    result->name = name;
  }
  return STATUS_OK;
}

static void exportDestroy(Export *export) {
  for (ptrdiff_t i = 0; i < arrlen(export->tensors); ++i)
    valueRelease(export->tensors[i].value);
  arrfree(export->tensors);
  arrfree(export->globals);
  arrfree(export->constants);
  contentSetDestroy(&export->shared);
  hmfree(export->repeatedNames);
  hmfree(export->baseNames);
  hmfree(export->written);
  hmfree(export->replaced);
  hmfree(export->loadable);
  hmfree(export->lastAdded);
  namesDestroy(&export->names);
  free(export->fingerprint);
  free(export);
}

/// Which tensors are identical depends on the weights, so the names that are read count too.
static ModuleDigest digestModule(const Export *export, const Result *results) {
  uint64_t hash = export->moduleHash;
  for (ptrdiff_t i = 0; i < arrlen(export->constants); ++i)
    hash = hashBytes(export->constants[i].name.data, export->constants[i].name.length, hash);
  for (ptrdiff_t i = 0; i < hmlen(export->replaced); ++i)
    hash = hashBytes(export->replaced[i].value.data, export->replaced[i].value.length, hash);
  for (ptrdiff_t i = 0; i < arrlen(results); ++i)
    hash = hashResult(&results[i], hash);
  return (ModuleDigest){hash, arrlen(results) > 0};
}

static Status gatherAndWrite(Export *export, Result *results) {
  Session *session = export->session;
  if (session->options.overlay && prerunParameterStoreIsNull(session->parameters))
    return errorAt(mlirOperationGetLocation(session->module), "overlay needs parameters=");
  mlirOperationWalk(session->module, findHolders, export, MlirWalkPreOrder);
  if (session->options.overlay)
    reserveBaseNames(export);
  TRY(addGlobals(export));
  TRY(addConstants(export));
  TRY(addResults(export, results));
  markCopiedTensors(session, export->tensors);
  return writeExportedTensors(session, export->engine, export->tensors,
                              digestModule(export, results), &export->fingerprint);
}

Status exportWrite(Session *session, Engine *engine, DeadCode *dead, ExportPlaces *places,
                   Result *results, Export **written) {
  Export *export = allocate(1, sizeof(Export));
  *export = (Export){.session = session,
                     .engine = engine,
                     .dead = dead,
                     .places = places,
                     .names.context = engine->context};
  Status status = gatherAndWrite(export, results);
  if (isOk(status))
    *written = export;
  else
    exportDestroy(export);
  if (status.code != CODE_STAYS)
    return status;
  const char *path = session->options.exportPath;
  return errorAt(mlirOperationGetLocation(session->module),
                 "there is not enough memory to write '%s'", *path ? path : "the export");
}

/// `tensor` gives the name and the source, and `type` is that of its data.
static MlirValue insertLoad(Export *export, MlirValue place, const Holder *tensor, MlirType type) {
  MlirOperation anchor = definingOp(place);
  MlirLocation location = mlirOperationGetLocation(anchor);
  GlobalKey key = keyOf(anchor, tensor->name);
  if (hmgeti(export->loadable, key) < 0) {
    MlirOperation global =
        createGlobal(location, tensor->name, globalTypeFor(type, mlirValueGetType(place)), false);
    globalMakeExtern(global, tensor->source);
    mlirBlockInsertOwnedOperationAfter(opBlock(key.module, 0), hmget(export->lastAdded, key.module),
                                       global);
    hmput(export->lastAdded, key.module, global);
    hmput(export->loadable, key, global);
  }
  return insertCasts(anchor, location, emitLoad(anchor, location, hmget(export->loadable, key)),
                     mlirValueGetType(place));
}

MlirValue exportInsertLoad(Export *export, MlirValue place, const Result *result) {
  return insertLoad(export, place, &(Holder){.name = result->name, .source = result->source},
                    result->type);
}

static void replaceByLoad(Export *export, const Holder *holder, MlirType type) {
  MlirValue before = mlirOperationGetResult(holder->op, 0);
  mlirValueReplaceAllUsesOfWith(before, insertLoad(export, before, holder, type));
  mlirOperationDestroy(holder->op);
}

static void replaceGlobals(Export *export) {
  Holder *loads = NULL;
  BridgeSymbolCache *symbols = bridgeSymbolCacheCreate();
  FOR_EACH_NESTED_OP (op, export->session->module) {
    MlirOperation global = loadedImmutableGlobal(op, symbols);
    MlirStringRef name = hmget(export->replaced, global);
    if (name.length)
      arrput(loads, ((Holder){op, .name = name, .source = globalKey(global)}));
  }
  bridgeSymbolCacheDestroy(symbols);
  for (ptrdiff_t i = 0; i < arrlen(loads); ++i)
    replaceByLoad(export, &loads[i], resultType(loads[i].op, 0));
  for (ptrdiff_t i = 0; i < hmlen(export->replaced); ++i)
    mlirOperationDestroy(export->replaced[i].key);
  arrfree(loads);
}

void exportFinish(Export *export) {
  for (ptrdiff_t i = 0; i < arrlen(export->globals); ++i)
    globalMakeExtern(export->globals[i].op, export->globals[i].source);
  if (export->replaced)
    replaceGlobals(export);
  for (ptrdiff_t i = 0; i < arrlen(export->constants); ++i) {
    const Holder *constant = &export->constants[i];
    replaceByLoad(export, constant, mlirAttributeGetType(constant->attribute));
  }
  // With nothing bound and nothing exported, the module still needs any earlier export.
  if (export->tensors || export->session->hasBoundParameters)
    setFingerprint(export->session->module, export->fingerprint);
  exportDestroy(export);
}
