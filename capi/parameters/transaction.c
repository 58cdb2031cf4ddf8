// Several files cannot be replaced atomically, and a module must never lie beside an export that is
// not its own. So the earlier module is moved away first, then the reports and exports are
// published, and the new module comes last. A kill in between leaves no module at all.

#include "capi/parameters/transaction.h"

#include "capi/parameters/folder_locks.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

typedef struct {
  pthread_mutex_t lock;
  bool isOpen;
  /// Set only in that of a thread.
  const atomic_bool *isCancelled;
  /// An stb_ds array, sorted by kind.
  Output **outputs;
} Transaction;

static Transaction ofProcess = {.lock = PTHREAD_MUTEX_INITIALIZER};
static _Thread_local Transaction ofThread = {.lock = PTHREAD_MUTEX_INITIALIZER};

/// An stb_ds array of the outputs that transactionHold keeps back, and whether it does.
static _Thread_local Output **held;
static _Thread_local bool isHolding;

static Transaction *current(void) { return ofThread.isCancelled ? &ofThread : &ofProcess; }

/// Null if `error` is 0, and otherwise its message. The steps below return such a message too.
static char *messageFor(const Output *output, int error) {
  return error ? outputDescribeError(output, error) : NULL;
}

/// Writing to a stream may block, so a report goes there before signals are blocked.
static bool goesFirst(const Output *output) {
  return output->method == PUBLISH_TO_STREAM && output->kind == OUTPUT_REPORT;
}

/// The slow steps, which change no file and which a signal may interrupt.
static char *prepareAll(Output **outputs, size_t count) {
  // If the module replaces the input, the export may have the only copy of the input's weights.
  bool mustSync = outputs[count - 1]->replacesInput;
  char *message = NULL;
  for (size_t i = 0; !message && i < count; ++i)
    message = messageFor(outputs[i], outputSync(outputs[i], mustSync));
  for (size_t i = 0; !message && i < count; ++i)
    if (goesFirst(outputs[i]))
      message = messageFor(outputs[i], outputPublish(outputs[i]));
  return message;
}

static char *replaceAll(Output **outputs, size_t count) {
  Output *last = outputs[count - 1];
  bool hasExport = false;
  for (size_t i = 0; i < count; ++i)
    hasExport |= outputs[i]->kind == OUTPUT_EXPORT;
  // A module that is the input stays until the end. It cannot depend on the export, because an
  // export never overwrites an input's weights.
  bool movesModule = hasExport && last->kind == OUTPUT_MODULE && !last->replacesInput;
  char *message = movesModule ? messageFor(last, outputBackUp(last, true)) : NULL;
  for (size_t i = 0; !message && i < count; ++i) {
    // Nothing can fail after the last rename, so it needs no backup.
    if (outputs[i] != last || last->method != PUBLISH_BY_RENAME)
      message = messageFor(outputs[i], outputBackUp(outputs[i], false));
    if (!message && !goesFirst(outputs[i]))
      message = messageFor(outputs[i], outputPublish(outputs[i]));
  }
  return message;
}

/// Restores the earlier files, and adds to `message` each one that could not be restored. The
/// earlier module is restored only if all the others were.
static char *undoAll(Output **outputs, size_t count, char *message) {
  bool isWhole = true;
  for (size_t i = 0; i < count; ++i) {
    const Output *output = outputs[i];
    bool mayReturn = isWhole || output->kind != OUTPUT_MODULE || !output->hasChangedTarget;
    if (mayReturn && outputUndo(outputs[i]) == 0)
      continue;
    isWhole = false;
    char *longer = output->backupPath ? formatText("%s; the earlier '%s' is now '%s'", message,
                                                   output->path, output->backupPath)
                                      : formatText("%s; '%s' could not be put back as it was",
                                                   message, output->path);
    free(message);
    message = longer;
  }
  return message;
}

static char *publishLocked(Output **outputs, size_t count, bool blocksSignals) {
  char *message = prepareAll(outputs, count);
  if (message)
    return message;
  if (current()->isCancelled && *current()->isCancelled)
    return duplicateText("the run was cancelled");
  if (blocksSignals) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
  }
  message = replaceAll(outputs, count);
  if (message)
    return undoAll(outputs, count, message);
  for (size_t i = 0; i < count; ++i)
    outputFinish(outputs[i]);
  return NULL;
}

/// Two runs that publish to one path at once would mix their shards, or a module with the other's
/// export. So each locks the folders of its exports.
static char *publishAll(Output **outputs, size_t count, bool blocksSignals) {
  int *folders = allocate(count, sizeof(int));
  size_t numFolders = 0;
  for (size_t i = 0; i < count; ++i) {
    int folder = outputs[i]->kind == OUTPUT_EXPORT ? openFolderOf(outputs[i]->target) : -1;
    if (folder >= 0)
      folders[numFolders++] = folder;
  }
  lockFolders(folders, numFolders);
  char *message = publishLocked(outputs, count, blocksSignals);
  unlockFolders(folders, numFolders);
  free(folders);
  return message;
}

void transactionBegin(void) { current()->isOpen = true; }

void transactionBeginOnThread(const atomic_bool *isCancelled) {
  ofThread.isCancelled = isCancelled;
  transactionBegin();
}

void transactionEndOnThread(void) {
  if (ofThread.isCancelled)
    transactionDiscard();
  ofThread.isCancelled = NULL;
}

Status transactionAdd(Output *output, MlirLocation location) {
  if (isHolding) {
    arrput(held, output);
    return STATUS_OK;
  }
  if (!current()->isOpen) {
    Status status = emitIfError(location, publishAll(&output, 1, false));
    outputDestroy(output);
    return status;
  }
  pthread_mutex_lock(&current()->lock);
  arrput(current()->outputs, output);
  Output **outputs = current()->outputs;
  for (size_t i = arrlenu(outputs) - 1; i > 0 && outputs[i - 1]->kind > output->kind; --i) {
    outputs[i] = outputs[i - 1];
    outputs[i - 1] = output;
  }
  pthread_mutex_unlock(&current()->lock);
  return STATUS_OK;
}

void transactionHold(void) { isHolding = true; }

Status transactionRelease(Status status, MlirLocation location) {
  isHolding = false;
  for (ptrdiff_t i = 0; i < arrlen(held); ++i)
    if (isOk(status))
      status = transactionAdd(held[i], location);
    else
      outputDestroy(held[i]);
  arrfree(held);
  return status;
}

static const Output *findExportAmong(Output **outputs, const char *wanted) {
  const Output *found = NULL;
  for (ptrdiff_t i = 0; i < arrlen(outputs) && !found; ++i) {
    char *target = pathResolve(outputs[i]->target);
    if (outputs[i]->kind == OUTPUT_EXPORT && strcmp(wanted, target) == 0)
      found = outputs[i];
    free(target);
  }
  return found;
}

/// The export that waits to be published at `path`, or null.
static const Output *findExport(const char *path) {
  char *wanted = pathResolve(path);
  const Output *found = findExportAmong(held, wanted);
  pthread_mutex_lock(&current()->lock);
  found = found ? found : findExportAmong(current()->outputs, wanted);
  pthread_mutex_unlock(&current()->lock);
  free(wanted);
  return found;
}

char *transactionReadParameterFile(ParameterListing *listing, const char *path) {
  if (pathIsFolder(path)) {
    char **found = NULL, *error = findCheckpoint(path, &found);
    error = error ? error : transactionReadParameterFile(listing, *found);
    freeTextArray(found);
    return error;
  }
  const Output *export = findExport(path);
  if (!export)
    return readParameterFile(listing, path, NULL);
  const Checkpoint *checkpoint = &export->checkpoint;
  metadataMerge(&listing->indexMetadata,
                checkpoint->path ? checkpoint->listing.indexMetadata : NULL);
  char *error = NULL;
  for (ptrdiff_t i = 0; !error && i < (checkpoint->path ? arrlen(checkpoint->shards) : 1); ++i) {
    char *stagedPath = stagedFilePath(checkpoint->path ? &checkpoint->shards[i] : &export->file);
    error = readParameterFile(listing, path, stagedPath);
    free(stagedPath);
  }
  return error;
}

void transactionDiscard(void) {
  for (ptrdiff_t i = 0; i < arrlen(current()->outputs); ++i)
    outputDestroy(current()->outputs[i]);
  arrfree(current()->outputs);
}

char *transactionCommit(void) {
  size_t count = arrlenu(current()->outputs);
  char *message = count ? publishAll(current()->outputs, count, true) : NULL;
  transactionDiscard();
  current()->isOpen = false;
  return message;
}
