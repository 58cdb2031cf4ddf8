// Several files cannot change at once. So the earlier module goes first and the new one comes last,
// and in between there is no module to meet the wrong export.

#include "capi/parameters/transaction.h"

#include <pthread.h>
#include <signal.h>

static struct {
  pthread_mutex_t lock;
  bool isOpen;
  /// An stb_ds array, sorted by kind.
  Output **outputs;
} transaction = {.lock = PTHREAD_MUTEX_INITIALIZER};

/// The first failure, after which no step is taken.
typedef struct {
  const Output *output;
  int error;
} Failure;

/// A stream may block, so one that takes a report is written while a signal can still end the run.
static bool goesFirst(const Output *output) {
  return output->method == PUBLISH_TO_STREAM && output->kind == OUTPUT_REPORT;
}

static Failure sealAll(Output **outputs, size_t count) {
  // The export may have the only copy of the weights that the input held.
  bool mustSync = outputs[count - 1]->replacesInput;
  Failure failure = {0};
  for (size_t i = 0; !failure.error && i < count; ++i)
    failure = (Failure){outputs[i], outputSeal(outputs[i], mustSync)};
  for (size_t i = 0; !failure.error && i < count; ++i)
    if (goesFirst(outputs[i]))
      failure = (Failure){outputs[i], outputPublish(outputs[i])};
  return failure;
}

static bool hasExport(Output *const *outputs, size_t count) {
  for (size_t i = 0; i < count; ++i)
    if (outputs[i]->kind == OUTPUT_EXPORT)
      return true;
  return false;
}

static Failure switchAll(Output **outputs, size_t count) {
  Output *last = outputs[count - 1];
  Failure failure = {0};
  // An input stays to the end. Its weights are not the export, which may not overwrite them.
  if (last->kind == OUTPUT_MODULE && !last->replacesInput && hasExport(outputs, count))
    failure = (Failure){last, outputKeepEarlier(last, true)};
  for (size_t i = 0; !failure.error && i < count; ++i) {
    Output *output = outputs[i];
    // Nothing can fail after the last rename, so that is never undone.
    if (output != last || output->method != PUBLISH_BY_RENAME)
      failure = (Failure){output, outputKeepEarlier(output, false)};
    if (!failure.error && !goesFirst(output))
      failure = (Failure){output, outputPublish(output)};
  }
  return failure;
}

/// The earlier module comes back only if its export has. Otherwise, this adds to the message.
static char *undoAll(Output **outputs, size_t count, char *message) {
  bool isWhole = true;
  for (size_t i = 0; i < count; ++i) {
    const Output *output = outputs[i];
    bool mayReturn = isWhole || output->kind != OUTPUT_MODULE || !output->hasChangedTarget;
    if (mayReturn && outputUndo(outputs[i]) == 0)
      continue;
    isWhole = false;
    char *longer = output->earlierPath ? formatText("%s; the earlier '%s' is now '%s'", message,
                                                    output->path, output->earlierPath)
                                       : formatText("%s; '%s' could not be put back as it was",
                                                    message, output->path);
    free(message);
    message = longer;
  }
  return message;
}

/// Returns null or a message.
static char *publishAll(Output **outputs, size_t count, bool blocksSignals) {
  Failure failure = sealAll(outputs, count);
  if (failure.error)
    return outputDescribeError(failure.output, failure.error);
  if (blocksSignals) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
  }
  failure = switchAll(outputs, count);
  if (failure.error)
    return undoAll(outputs, count, outputDescribeError(failure.output, failure.error));
  for (size_t i = 0; i < count; ++i)
    outputFinish(outputs[i]);
  return NULL;
}

void transactionBegin(void) { transaction.isOpen = true; }

static void hold(Output *output) {
  pthread_mutex_lock(&transaction.lock);
  arrput(transaction.outputs, output);
  Output **outputs = transaction.outputs;
  for (size_t i = arrlenu(outputs) - 1; i > 0 && outputs[i - 1]->kind > output->kind; --i) {
    outputs[i] = outputs[i - 1];
    outputs[i - 1] = output;
  }
  pthread_mutex_unlock(&transaction.lock);
}

bool transactionAdd(Output *output, MlirLocation location) {
  if (transaction.isOpen) {
    hold(output);
    return true;
  }
  char *message = publishAll(&output, 1, false);
  bool isPublished = !message || errorAt(location, "%s", message);
  free(message);
  outputDestroy(output);
  return isPublished;
}

const Output *transactionFindExport(const char *path) {
  const Output *found = NULL;
  pthread_mutex_lock(&transaction.lock);
  for (ptrdiff_t i = 0; i < arrlen(transaction.outputs) && !found; ++i) {
    const Output *output = transaction.outputs[i];
    char *wanted = pathResolve(path), *target = pathResolve(output->target);
    if (output->kind == OUTPUT_EXPORT && strcmp(wanted, target) == 0)
      found = output;
    free(target);
    free(wanted);
  }
  pthread_mutex_unlock(&transaction.lock);
  return found;
}

void transactionDiscard(void) {
  for (ptrdiff_t i = 0; i < arrlen(transaction.outputs); ++i)
    outputDestroy(transaction.outputs[i]);
  arrfree(transaction.outputs);
}

char *transactionCommit(void) {
  size_t count = arrlenu(transaction.outputs);
  char *message = count ? publishAll(transaction.outputs, count, true) : NULL;
  transactionDiscard();
  transaction.isOpen = false;
  return message;
}
