// MLIR does not tell a pass which pipeline it is in. But a pass manager initialises all its passes
// on one thread before it runs any, so those that declare their files in a row are one pipeline.

#include "passes/files/guard.h"

#include "capi/core/globals.h"
#include "capi/core/ir.h"
#include "capi/parameters/files.h"
#include "capi/parameters/foreign_formats.h"
#include "capi/parameters/store.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

typedef struct {
  MlirContext context;
  pthread_t thread;
  uint64_t pipeline;
  /// Whether some pass of the pipeline has run.
  bool hasStarted;
  FileUse *uses;
} Declaration;

static struct {
  pthread_mutex_t lock;
  /// Of the passes that exist, in the order of their pipelines.
  Declaration **declarations;
  uint64_t numPipelines;
  /// Null outside a tool.
  void (*addToolUses)(FileUse **uses);
  /// The paths that the tool has exported to.
  FileId *exports;
} guard = {.lock = PTHREAD_MUTEX_INITIALIZER};

void guardToolFiles(void (*addToolUses)(FileUse **uses)) { guard.addToolUses = addToolUses; }

/// In a tool, a pipeline that a pass starts as it runs is part of the whole.
static uint64_t findPipeline(MlirContext context) {
  for (ptrdiff_t i = 0; i < arrlen(guard.declarations); ++i) {
    const Declaration *other = guard.declarations[i];
    if (mlirContextEqual(other->context, context) &&
        (guard.addToolUses || (!other->hasStarted && pthread_equal(other->thread, pthread_self()))))
      return other->pipeline;
  }
  return ++guard.numPipelines;
}

/// Their position in the pipeline is left for addPipelineUses to set.
static FileUse *findUses(const BridgePass *pass, const char *const *values) {
  FileUse *uses = NULL;
  for (size_t i = 0; pass->options[i]; ++i)
    addOptionUse(&uses, 0, ref(pass->options[i]->name), optionText(pass, values, pass->options[i]));
  const PrerunPassConfig *config = pass->attachment;
  const FileId *files = config ? storeFiles(config->parameters) : NULL;
  for (ptrdiff_t i = 0; i < arrlen(files); ++i)
    addUse(&uses, USE_OTHER_INPUT, 0, "the store's ", files[i].path);
  return uses;
}

void *declareFiles(const BridgePass *pass, MlirContext context, const char *const *values) {
  Declaration *declaration = allocate(1, sizeof(Declaration));
  *declaration = (Declaration){.context = context, .thread = pthread_self()};
  declaration->uses = findUses(pass, values);
  pthread_mutex_lock(&guard.lock);
  declaration->pipeline = findPipeline(context);
  arrput(guard.declarations, declaration);
  pthread_mutex_unlock(&guard.lock);
  return declaration;
}

void retractFiles(void *declaration) {
  pthread_mutex_lock(&guard.lock);
  for (ptrdiff_t i = arrlen(guard.declarations) - 1; i >= 0; --i)
    if (guard.declarations[i] == declaration)
      arrdel(guard.declarations, (size_t)i);
  if (!arrlen(guard.declarations))
    arrfree(guard.declarations);
  pthread_mutex_unlock(&guard.lock);
  freeUses(((Declaration *)declaration)->uses);
  free(declaration);
}

/// Adds the uses of the whole pipeline, and returns the position in it of `running`.
static int addPipelineUses(FileUse **uses, const BridgePass *running, const char *const *values) {
  Declaration *own = running->declaration;
  int position = 0;
  pthread_mutex_lock(&guard.lock);
  // An embedder may have added files to its store since the pipeline's first run.
  freeUses(own->uses);
  own->uses = findUses(running, values);
  for (int pass = 0; pass < arrlen(guard.declarations); ++pass) {
    Declaration *member = guard.declarations[pass];
    if (member->pipeline != own->pipeline)
      continue;
    member->hasStarted = true;
    position = member == own ? pass : position;
    for (ptrdiff_t i = 0; i < arrlen(member->uses); ++i) {
      const FileUse *use = &member->uses[i];
      arrput(*uses,
             ((FileUse){use->kind, pass, refToText(ref(use->path)), refToText(ref(use->label))}));
    }
  }
  pthread_mutex_unlock(&guard.lock);
  return position;
}

static void addModelUse(FileUse **uses, MlirLocation location) {
  if (!mlirLocationIsAFileLineColRange(location))
    return;
  char *source = refToText(mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location)));
  addUse(uses, USE_MODEL, NO_PASS, "the model ", source);
  free(source);
}

static MlirWalkResult findMarkedArgument(MlirOperation op, void *isFound) {
  MlirAttribute lists = opAttribute(op, "arg_attrs");
  bool isArray = !mlirAttributeIsNull(lists) && mlirAttributeIsAArray(lists);
  for (intptr_t i = 0; isArray && i < mlirArrayAttrGetNumElements(lists); ++i) {
    MlirAttribute list = mlirArrayAttrGetElement(lists, i);
    *(bool *)isFound |=
        mlirAttributeIsADictionary(list) && !mlirAttributeIsNull(mlirDictionaryAttrGetElementByName(
                                                list, ref(PARAMETER_ARGUMENT_ATTRIBUTE)));
  }
  return MlirWalkResultAdvance;
}

/// Whether arguments will still be parameters after this pass, or become so in `reader`.
static bool leavesArguments(const Session *session, const FileUse *uses, const FileUse *reader) {
  const Options *options = &session->options;
  bool leaves = false;
  if (!*options->parameters && prerunParameterStoreIsNull(options->config.parameters)) {
    leaves = *options->paramNames;
    mlirOperationWalk(session->module, findMarkedArgument, &leaves, MlirWalkPreOrder);
  }
  for (ptrdiff_t i = 0; i < arrlen(uses); ++i)
    leaves |= uses[i].pass == reader->pass && uses[i].kind == USE_OTHER_INPUT;
  return leaves;
}

/// A later pass may read this one's export. But if it has arguments to bind, which the export
/// cannot hold, then it means the file that is there now.
static char *findLostWeights(const Session *session, const FileUse *uses, int pass) {
  for (ptrdiff_t i = 0; i < arrlen(uses); ++i)
    for (ptrdiff_t j = 0; uses[i].pass == pass && j < arrlen(uses); ++j)
      if (readsExport(&uses[j], &uses[i]) && access(uses[j].path, F_OK) == 0 &&
          leavesArguments(session, uses, &uses[j]))
        return formatText("%s would overwrite an input: %s", uses[i].label, uses[j].label);
  return NULL;
}

static bool checkConflicts(Session *session, const BridgePass *running, const char *const *values) {
  MlirLocation location = mlirOperationGetLocation(session->module);
  FileUse *uses = NULL;
  int pass = addPipelineUses(&uses, running, values);
  addModelUse(&uses, location);
  if (guard.addToolUses)
    guard.addToolUses(&uses);
  char *message = findConflict(uses, CONFLICTS_OF_PASSES, &session->inputFiles);
  message = message ? message : findLostWeights(session, uses, pass);
  bool isFree = !message || errorAt(location, "%s", message);
  free(message);
  freeUses(uses);
  return isFree;
}

static bool checkReportPath(const char *path, MlirLocation location) {
  char *folder = pathBeside(path, ".");
  bool mayWrite = faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0 ||
                  (errno == ENOENT && faccessat(AT_FDCWD, folder, W_OK, AT_EACCESS) == 0) ||
                  errorAt(location, "cannot write the report '%s': %s", path, strerror(errno));
  free(folder);
  return mayWrite;
}

static bool claimExport(const char *path) {
  pthread_mutex_lock(&guard.lock);
  bool isFree = !fileIdsContain(guard.exports, path);
  // By its path alone, since the file there will change.
  arrput(guard.exports, (FileId){.path = pathResolve(path)});
  pthread_mutex_unlock(&guard.lock);
  return isFree;
}

static bool checkExportPath(const char *path, MlirLocation location) {
  if (strcmp(path, "-") == 0)
    return errorAt(location, "export=- is not a file: weights cannot go to standard output");
  if (!checkOutputExtension(path, location))
    return false;
  if (!guard.addToolUses)
    return true;
  // Whatever has the file open would go on writing to the one that is replaced.
  if (fileIsOpenInThisProcess(path))
    return errorAt(location, "export=%s is also the tool's input or output", path);
  return claimExport(path) ||
         errorAt(location, "export=%s would overwrite what this invocation exported before", path);
}

bool checkFiles(Session *session, const BridgePass *pass, const char *const *values) {
  const char *export = session->options.exportPath, *report = session->options.report;
  MlirLocation location = mlirOperationGetLocation(session->module);
  return checkConflicts(session, pass, values) &&
         (!*report || strcmp(report, "-") == 0 || checkReportPath(report, location)) &&
         (!*export || checkExportPath(export, location));
}
