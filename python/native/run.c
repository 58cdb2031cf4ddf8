// A job's run, and the files that it reads and writes.

#include "capi/parameters/store.h"
#include "capi/parameters/transaction.h"
#include "python/native/claims.h"

#include <inttypes.h>

/// A line of /proc/self/maps ends in an inode and a path. An export that was mapped before it had a
/// name is listed as deleted, so an output is looked for by the inode.
static const char *findMappedPath(const FileUse *uses, char *line, char *path) {
  path[strcspn(path, "\n")] = '\0';
  while (path > line && path[-1] == ' ')
    --path;
  const char *digits = memrchr(line, ' ', (size_t)(path - line));
  uintmax_t inode = digits ? strtoumax(digits, NULL, 10) : 0;
  path += strspn(path, " ");
  for (ptrdiff_t i = 0; inode && pathEndsWith(path, " (deleted)") && i < arrlen(uses); ++i)
    if (fileStatus(uses[i].path).st_ino == inode)
      return uses[i].path;
  return path;
}

/// Arrays may be views of a file that another library has mapped, which is then an input.
static void addMappedFiles(FileUse **uses, PrerunParameterStore store) {
  uintptr_t *addresses = NULL;
  for (intptr_t i = 0; i < prerunParameterStoreGetNumParameters(store); ++i) {
    PrerunTensor tensor;
    if (prerunParameterStoreLookup(store, prerunParameterStoreGetName(store, i), &tensor))
      arrput(addresses, (uintptr_t)tensor.data);
  }
  FILE *maps = addresses ? fopen("/proc/self/maps", "re") : NULL;
  char *line = NULL;
  for (size_t capacity = 0; maps && getline(&line, &capacity, maps) > 0;) {
    char *rest, *path = strchr(line, '/');
    uintptr_t start = strtoumax(line, &rest, 16), end = strtoumax(rest + 1, NULL, 16);
    bool isRead = false;
    for (ptrdiff_t i = 0; path && !isRead && i < arrlen(addresses); ++i)
      isRead = start <= addresses[i] && addresses[i] < end;
    if (isRead)
      addUse(uses, USE_OTHER_INPUT, 0, "arrays of parameters= are views of ",
             findMappedPath(*uses, line, path));
  }
  if (maps)
    fclose(maps);
  free(line);
  arrfree(addresses);
}

/// Takes the outputs for this job, and checks that none is an input or another output.
static Status claimFiles(Job *job, const PrerunPassConfig *config, const char *modelPath,
                         const char *output) {
  FileUse *uses = NULL;
  addUse(&uses, USE_MODEL, NO_PASS, "the model ", modelPath);
  addUse(&uses, USE_STAGED_MODULE, NO_PASS, "the output ",
         strcmp(output, "-") == 0 ? "/dev/stdout" : output);
  for (intptr_t i = 0; i < config->numOptions; ++i)
    addOptionUse(&uses, 0, ref(config->options[i].name), config->options[i].value);
  bool writes = false;
  for (ptrdiff_t i = 0; i < arrlen(uses); ++i)
    writes |= uses[i].kind >= USE_TOOL_OUTPUT;
  if (writes)
    addMappedFiles(&uses, config->parameters);
  char *message = claimOutputs(job, uses) ? findToolConflict(uses, "the output ", output)
                                          : duplicateText("the run was cancelled");
  if (!message)
    message = findConflict(uses, CONFLICTS_OF_PASSES, NULL);
  freeUses(uses);
  return emitIfError(prerunJobGetLocation(job), message);
}

static Status openOutput(Job *job, const char *modelPath, const char *path) {
  FileId *inputs = NULL;
  if (*modelPath)
    arrput(inputs, fileIdOf(modelPath));
  int error = outputOpen(OUTPUT_MODULE, path, fileIdsContain(inputs, path), &job->output);
  fileIdsFree(inputs);
  return emitIfError(prerunJobGetLocation(job),
                     error ? outputDescribeError(job->output, error) : NULL);
}

static bool isCancelled(void *job) {
  return atomic_load_explicit(&((Job *)job)->isCancelled, memory_order_relaxed);
}

bool prerunJobRun(Job *job, MlirModule module, PrerunPassConfig *config, const char *modelPath,
                  const char *output) {
  MlirLocation location = prerunJobGetLocation(job);
  if (failed(claimFiles(job, config, modelPath, output)) ||
      (*output && failed(openOutput(job, modelPath, output))))
    return false;
  config->isCancelled = isCancelled;
  config->userData = job;
  MlirPass pass = prerunPassCreate(ref("prerun"), config, location);
  if (!pass.ptr)
    return false;
  job->hasRun = true;
  transactionBeginOnThread(&job->isCancelled);
  MlirPassManager manager = mlirPassManagerCreate(job->context);
  mlirPassManagerAddOwnedPass(manager, pass);
  MlirLogicalResult result = mlirPassManagerRunOnOp(manager, mlirModuleGetOperation(module));
  mlirPassManagerDestroy(manager);
  return mlirLogicalResultIsSuccess(result);
}

static Status addOutput(Job *job, MlirStringRef contents) {
  Output *output = job->output;
  int error = stagedFileWrite(&output->file, 0, contents.data, contents.length);
  if (error)
    return emitIfError(prerunJobGetLocation(job), outputDescribeError(output, error));
  job->output = NULL;
  return transactionAdd(output, prerunJobGetLocation(job));
}

bool prerunJobCommit(Job *job, MlirStringRef contents) {
  return (!job->output || isOk(addOutput(job, contents))) &&
         isOk(emitIfError(prerunJobGetLocation(job), transactionCommit()));
}
