#include "passes/transforms/fold/export.h"

#include "capi/core/attribute_data.h"
#include "capi/core/data_type.h"
#include "capi/core/tensor.h"
#include "capi/parameters/writer.h"
#include "passes/ops/interpreter/stored_floats.h"
#include "passes/ops/literal.h"
#include "passes/ops/roles.h"
#include "passes/plan/names.h"
#include "passes/plan/progress.h"
#include "passes/transforms/fold/export_store.h"

#include <unistd.h>

/// A constant or a global whose data is exported under `name`.
typedef struct {
  MlirOperation op;
  MlirAttribute attribute;
  MlirStringRef name;
} Holder;

typedef struct {
  MlirOperation module;
  MlirIdentifier name;
} GlobalKey;

struct Export {
  Session *session;
  Engine *engine;
  DeadCode *dead;
  Names names;
  /// The ops that hold exported data now.
  Holder *globals, *constants;
  /// Parallel arrays, with an entry per tensor in the file. A result has a null attribute.
  ParameterLayout *layouts;
  Value **values;
  MlirAttribute *attributes;
  /// The name under which a constant's attribute is written.
  AttributeName *written;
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
  /// The value of an extern global of each type, which is slow to make.
  struct {
    MlirType key;
    MlirAttribute value;
  } *externs;
};

/// The module whose symbols `op` sees, or null if that is another kind of symbol table.
static MlirOperation moduleAround(MlirOperation op) {
  do
    op = mlirOperationGetParentOperation(op);
  while (!mlirOperationIsNull(op) && !bridgeOpIsSymbolTable(op));
  return opIsModule(op) ? op : (MlirOperation){NULL};
}

bool canExport(MlirOperation op, MlirType type) {
  return isLargeTensor(type) && mlirAttributeIsNull(mlirRankedTensorTypeGetEncoding(type)) &&
         writerAcceptsType(type) && !mlirOperationIsNull(moduleAround(op));
}

/// Whether the attribute has all its elements at hand, and they are worth a place in the file.
static bool holdsExportableData(MlirOperation op, MlirAttribute attribute) {
  MlirStringRef blob;
  if (mlirAttributeIsNull(attribute))
    return false;
  bool hasData =
      mlirAttributeIsADenseElements(attribute)
          ? !mlirDenseElementsAttrIsSplat(attribute)
          : mlirAttributeIsADenseResourceElements(attribute) &&
                (bridgeResourceGetBytes(attribute, &blob) || resourceIsDeferred(attribute));
  return hasData && canExport(op, mlirAttributeGetType(attribute));
}

static MlirWalkResult findHolders(MlirOperation op, void *userData) {
  Export *export = userData;
  bool isGlobal = opIsGlobal(op);
  MlirOperation parent = mlirOperationGetParentOperation(op);
  if (isGlobal || (!mlirOperationIsNull(parent) && bridgeOpIsSymbolTable(parent)))
    namesTake(&export->names, symbolName(op));
  if (!isGlobal && !opIsWeightConstant(op))
    return MlirWalkResultAdvance;
  Holder holder = isGlobal ? (Holder){op, globalValue(op), globalKey(op)}
                           : (Holder){op, .attribute = bridgeOpGetConstantValue(op)};
  if (!holdsExportableData(op, holder.attribute) || deadCodeContains(export->dead, op))
    return MlirWalkResultAdvance;
  if (isGlobal && writerAcceptsName(holder.name))
    arrput(export->globals, holder);
  else if (!isGlobal && !valueMustBeLiteral(mlirOperationGetResult(op, 0)))
    arrput(export->constants, holder);
  return MlirWalkResultAdvance;
}

static void addTensor(Export *export, MlirStringRef name, MlirType type, Value *value,
                      MlirAttribute attribute) {
  ParameterLayout layout = {.name = name};
  tensorOfType(type, &layout.tensor);
  arrput(export->layouts, layout);
  arrput(export->values, value);
  arrput(export->attributes, attribute);
}

static Status addAttribute(Export *export, const Holder *holder) {
  MlirLocation location = mlirOperationGetLocation(holder->op);
  PrerunTensor tensor;
  Value *value;
  Status status = attributeReadValue(export->engine, holder->attribute, location, &value);
  if (status.code == CODE_STAYS)
    return errorAt(location, "no memory to export '%.*s'", REF_ARGS(holder->name));
  TRY(status);
  addTensor(export, holder->name, mlirAttributeGetType(holder->attribute), value,
            holder->attribute);
  // An untouched parameter keeps its signedness, which a signless type does not tell.
  MlirStringRef parameter = hmget(export->session->parameterNames, holder->attribute);
  if (parameter.data &&
      prerunParameterStoreLookup(export->session->parameters, parameter, &tensor) &&
      dataTypeIsUnsigned(tensor.dataType))
    arrlast(export->layouts).tensor.dataType = tensor.dataType;
  return STATUS_OK;
}

static GlobalKey keyOf(MlirOperation user, MlirStringRef name) {
  return (GlobalKey){moduleAround(user), mlirIdentifierGet(mlirOperationGetContext(user), name)};
}

/// Globals are exported under their own names. If two in different modules have the same name but
/// different data, the second is not exported.
static Status addGlobals(Export *export) {
  struct {
    MlirIdentifier key;
    MlirAttribute value;
  } *byName = NULL;
  Status status = STATUS_OK;
  ptrdiff_t kept = 0;
  for (ptrdiff_t i = 0; isOk(status) && i < arrlen(export->globals); ++i) {
    Holder global = export->globals[i];
    GlobalKey key = keyOf(global.op, global.name);
    MlirAttribute earlier = hmget(byName, key.name);
    if (mlirAttributeIsNull(earlier))
      status = addAttribute(export, &global);
    else if (!mlirAttributeEqual(earlier, global.attribute))
      continue;
    hmput(byName, key.name, global.attribute);
    export->globals[kept++] = global;
    bool hasOwnType = mlirTypeEqual(globalType(global.op), mlirAttributeGetType(global.attribute));
    if (!globalIsMutable(global.op) && hasOwnType &&
        mlirOperationEqual(key.module, export->session->module)) {
      hmput(export->loadable, key, global.op);
      hmput(export->written, global.attribute, global.name);
    }
  }
  arrsetlen(export->globals, (size_t)kept);
  hmfree(byName);
  return status;
}

static MlirStringRef takeName(Export *export, MlirStringRef wanted, const char *otherwise) {
  return namesTakeLike(&export->names,
                       wanted.length && writerAcceptsName(wanted) ? wanted : ref(otherwise));
}

static Status addConstants(Export *export) {
  for (ptrdiff_t i = 0; i < arrlen(export->constants); ++i) {
    Holder *constant = &export->constants[i];
    constant->name = hmget(export->written, constant->attribute);
    if (constant->name.length)
      continue;
    constant->name =
        takeName(export, nameOfAttribute(export->session, constant->attribute), "constant");
    hmput(export->written, constant->attribute, constant->name);
    TRY(addAttribute(export, constant));
  }
  return STATUS_OK;
}

static bool writeRun(void *writer, size_t index, int64_t offset, const void *data, size_t size) {
  return writerWrite(writer, index, offset, data, size) == 0;
}

static void prepareRun(void *writer, size_t index, int64_t offset, size_t size) {
  writerPrepare(writer, index, offset, size);
}

/// A later pass that reads the export's path may mean the file that is there now. That is safe to
/// replace only if the export has all of its tensors, as it does when a command is run again.
static Status checkNoTensorIsLost(const Export *export) {
  const char *path = export->session->options.exportPath;
  if (!export->session->isExportReadLater || access(path, F_OK) != 0)
    return STATUS_OK;
  MlirLocation location = mlirOperationGetLocation(export->session->module);
  PrerunParameterStore earlier = prerunParameterStoreCreate();
  Status status = statusOf(prerunParameterStoreAddFile(earlier, ref(path), location));
  intptr_t numKept = 0;
  PrerunTensor tensor;
  for (ptrdiff_t i = 0; i < arrlen(export->layouts); ++i)
    numKept += prerunParameterStoreLookup(earlier, export->layouts[i].name, &tensor);
  if (isOk(status) && numKept < prerunParameterStoreGetNumParameters(earlier))
    status = errorAt(location,
                     "export=%s would overwrite an input: a later pass has it as parameters=, and "
                     "the export lacks some of its tensors",
                     path);
  prerunParameterStoreDestroy(earlier);
  return status;
}

static Status writeFile(Export *export, Engine *engine, MaterialiseJob *jobs, int64_t bytes) {
  TRY(checkNoTensorIsLost(export));
  Session *session = export->session;
  size_t count = arrlenu(export->layouts);
  ParameterWriter *writer =
      writerOpen(session->options.exportPath, export->layouts, count, session->parameters,
                 mlirOperationGetLocation(session->module));
  if (!writer)
    return STATUS_ERROR;
  writerSpare(writer, session->inputFiles);
  Progress progress;
  progressStart(&progress, "exporting", bytes, PROGRESS_BYTES);
  Status status = materialiseResults(
      engine, jobs, count,
      (MaterialiseSink){writeRun, prepareRun, writer, progressAdvance, &progress});
  progressFinish(&progress);
  if (isOk(status))
    return writerCommit(writer);
  writerDiscard(writer);
  if (status.reason != REASON_MEMORY)
    return status;
  return errorAt(mlirOperationGetLocation(session->module),
                 "there is not enough memory to write '%s'", session->options.exportPath);
}

static Status writeTensors(Export *export, Engine *engine) {
  Session *session = export->session;
  size_t count = arrlenu(export->layouts);
  int64_t bytes = 0;
  Piece *pieces = allocate(count, sizeof(Piece));
  MaterialiseJob *jobs = allocate(count, sizeof(MaterialiseJob));
  for (size_t i = 0; i < count; ++i) {
    bytes = saturatingAdd(bytes, tensorByteSize(&export->layouts[i].tensor));
    jobs[i] = valueMaterialiseJob(export->values[i], &pieces[i]);
    jobs[i].sinkIndex = i;
  }
  Status status = *session->options.exportPath ? writeFile(export, engine, jobs, bytes)
                                               : exportToStore(session, engine, export->layouts,
                                                               jobs, export->attributes, count);
  free(jobs);
  free(pieces);
  if (isOk(status) && session->report) {
    session->report->totals.numExported += (int64_t)count;
    session->report->totals.exportedBytes += bytes;
  }
  return status;
}

static void exportDestroy(Export *export) {
  for (ptrdiff_t i = 0; i < arrlen(export->values); ++i)
    valueRelease(export->values[i]);
  arrfree(export->values);
  arrfree(export->attributes);
  arrfree(export->layouts);
  arrfree(export->globals);
  arrfree(export->constants);
  hmfree(export->written);
  hmfree(export->loadable);
  hmfree(export->lastAdded);
  hmfree(export->externs);
  namesDestroy(&export->names);
  free(export);
}

Status exportWrite(Session *session, Engine *engine, DeadCode *dead, Result *results,
                   Export **written) {
  Export *export = allocate(1, sizeof(Export));
  *export = (Export){
      .session = session, .engine = engine, .dead = dead, .names.context = engine->context};
  mlirOperationWalk(session->module, findHolders, export, MlirWalkPreOrder);
  Status status = addGlobals(export);
  if (isOk(status))
    status = addConstants(export);
  for (ptrdiff_t i = 0; isOk(status) && i < arrlen(results); ++i)
    if (results[i].form == FORM_EXPORTED) {
      results[i].name = takeName(export, results[i].name, "folded");
      addTensor(export, results[i].name, results[i].type, valueRetain(results[i].value),
                mlirAttributeGetNull());
    }
  if (isOk(status))
    status = writeTensors(export, engine);
  if (isOk(status))
    *written = export;
  else
    exportDestroy(export);
  return status;
}

static void makeExtern(Export *export, MlirOperation global) {
  MlirType type = globalType(global);
  if (hmgeti(export->externs, type) < 0)
    hmput(export->externs, type, createExternValue(global));
  globalSetValue(global, hmget(export->externs, type));
}

MlirValue exportInsertLoad(Export *export, MlirOperation anchor, MlirLocation location,
                           MlirStringRef name, MlirType type) {
  GlobalKey key = keyOf(anchor, name);
  if (hmgeti(export->loadable, key) < 0) {
    MlirOperation global = createGlobal(location, name, type, false);
    makeExtern(export, global);
    mlirBlockInsertOwnedOperationAfter(opBlock(key.module, 0), hmget(export->lastAdded, key.module),
                                       global);
    hmput(export->lastAdded, key.module, global);
    hmput(export->loadable, key, global);
  }
  return emitLoad(anchor, location, hmget(export->loadable, key));
}

void exportFinish(Export *export) {
  for (ptrdiff_t i = 0; i < arrlen(export->globals); ++i)
    makeExtern(export, export->globals[i].op);
  for (ptrdiff_t i = 0; i < arrlen(export->constants); ++i) {
    const Holder *constant = &export->constants[i];
    MlirLocation location = mlirOperationGetLocation(constant->op);
    MlirValue before = mlirOperationGetResult(constant->op, 0);
    MlirValue load = exportInsertLoad(export, constant->op, location, constant->name,
                                      mlirAttributeGetType(constant->attribute));
    mlirValueReplaceAllUsesOfWith(
        before, insertCasts(constant->op, location, load, mlirValueGetType(before)));
    mlirOperationDestroy(constant->op);
  }
  exportDestroy(export);
}
