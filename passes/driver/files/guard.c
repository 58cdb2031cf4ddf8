// MLIR does not tell a pass which pipeline it is in. But a pass manager initialises all its passes
// on one thread before it runs any, so those that declare their files in a row are one pipeline.

#include "passes/driver/files/guard.h"

#include "capi/parameters/files.h"
#include "capi/parameters/store.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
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
  bool (*splitsInput)(void);
  /// The paths that the tool has exported or reported to, and those that it has bound weights from.
  FileId *written, *bound;
  atomic_bool dryRunKeptAnExport, hasRealRun;
} guard = {.lock = PTHREAD_MUTEX_INITIALIZER};

void guardToolFiles(void (*addToolUses)(FileUse **uses), bool (*splitsInput)(void)) {
  guard.addToolUses = addToolUses;
  guard.splitsInput = splitsInput;
}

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
  for (ptrdiff_t i = 0; i < arrlen(uses); ++i)
    uses[i].needsExport = strcmp(pass->argument, "prerun-lower-parameters") == 0;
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
      arrput(*uses, ((FileUse){use->kind, pass, duplicateText(use->path), duplicateText(use->label),
                               use->needsExport}));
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

/// Records the path, and returns false if it was recorded before. Only paths are compared, since
/// the files themselves get replaced.
static bool claim(FileId **claimed, const char *path) {
  pthread_mutex_lock(&guard.lock);
  bool isFree = !fileIdsContain(*claimed, path);
  if (isFree && guard.addToolUses)
    arrput(*claimed, (FileId){.path = pathResolve(path)});
  pthread_mutex_unlock(&guard.lock);
  return isFree;
}

void noteFileIsBound(const char *path) { claim(&guard.bound, path); }

bool dryRunKeptAnExport(void) { return guard.dryRunKeptAnExport && !guard.hasRealRun; }

static Status checkWritable(const char *noun, const char *path, MlirLocation location) {
  struct stat status;
  bool exists = stat(path, &status) == 0;
  char *folder = pathBeside(path, ".");
  int error = faccessat(AT_FDCWD, exists ? path : folder, W_OK, AT_EACCESS) == 0 ? 0 : errno;
  free(folder);
  if (error || (exists && S_ISDIR(status.st_mode)))
    return errorAt(location, "cannot write the %s '%s': %s", noun, path,
                   strerror(error ? error : EISDIR));
  return STATUS_OK;
}

static Status checkReportPath(const char *path, MlirLocation location) {
  TRY(checkWritable("report", path, location));
  struct stat status;
  if ((stat(path, &status) == 0 && !S_ISREG(status.st_mode)) || claim(&guard.written, path))
    return STATUS_OK;
  return errorAt(location, "report=%s would overwrite what this invocation reported before", path);
}

static Status checkExportPath(const char *path, MlirLocation location) {
  if (strcmp(path, "-") == 0)
    return errorAt(location, "export=- is not a file: weights cannot go to standard output");
  TRY(checkOutputExtension(path, location));
  if (!guard.addToolUses)
    return STATUS_OK;
  // Whatever has the file open would go on writing to the one that is replaced.
  if (fileIsOpenInThisProcess(path))
    return errorAt(location, "export=%s is also the tool's input or output", path);
  if (claim(&guard.written, path))
    return STATUS_OK;
  return errorAt(location, "export=%s would overwrite what this invocation exported before", path);
}

Status checkFiles(Session *session, const BridgePass *pass, const char *const *values) {
  const char *export = session->options.exportPath, *report = session->options.report;
  MlirLocation location = mlirOperationGetLocation(session->module);
  session->isInTool = guard.addToolUses != NULL;
  session->isInputSplit = session->isInTool && guard.splitsInput();
  pthread_mutex_lock(&guard.lock);
  session->wasFileBoundBefore =
      *session->options.parameters && fileIdsContain(guard.bound, session->options.parameters);
  pthread_mutex_unlock(&guard.lock);

  FileUse *uses = NULL;
  int position = addPipelineUses(&uses, pass, values);
  addModelUse(&uses, location);
  if (guard.addToolUses)
    guard.addToolUses(&uses);
  char *message = findConflict(uses, CONFLICTS_OF_PASSES, &session->inputFiles);
  for (ptrdiff_t i = 0; i < arrlen(uses); ++i)
    if (uses[i].pass == position && uses[i].kind == USE_EXPORT) {
      session->isExportReadLater = isPassedOn(uses, &uses[i]);
      session->isExportBoundLater = isBoundLater(uses, &uses[i]);
    }
  Status status = emitIfError(location, message);
  freeUses(uses);
  TRY(status);
  if (*report && strcmp(report, "-") != 0)
    TRY(checkReportPath(report, location));
  if (!session->options.dryRun)
    guard.hasRealRun = true;
  else if (access(export, F_OK) == 0)
    guard.dryRunKeptAnExport = true;
  else if (*export)
    TRY(checkWritable("export", export, location));
  return *export ? checkExportPath(export, location) : STATUS_OK;
}
