// A job's context and its diagnostics.

#include "python/native/job.h"

#include "capi/parameters/transaction.h"
#include "mlir-c/RegisterEverything.h"
#include "passes/driver/plugin.h"
#include "prerun-c/TsDialect.h"
#include "python/native/claims.h"

#include <llvm/Config/llvm-config.h>
#include <pthread.h>

const char *prerunPythonGetVersion(void) { return PRERUN_VERSION; }
int prerunPythonGetMlirVersion(void) { return LLVM_VERSION_MAJOR; }

bool prerunPythonGetOption(intptr_t index, const char **name, const char **description,
                           bool *isFlag) {
  const BridgePassOption *const *option = findPass(ref("prerun"))->options;
  for (; *option && index > 0; --index)
    ++option;
  if (!*option)
    return false;
  *name = (*option)->name;
  *description = (*option)->description;
  *isFlag = (*option)->isFlag;
  return true;
}

static void printDiagnostic(MlirDiagnostic diagnostic, FILE *out) {
  static const char *const severities[] = {[MlirDiagnosticError] = "error",
                                           [MlirDiagnosticWarning] = "warning",
                                           [MlirDiagnosticNote] = "note",
                                           [MlirDiagnosticRemark] = "remark"};
  MlirLocation location = mlirDiagnosticGetLocation(diagnostic);
  if (mlirLocationIsAFileLineColRange(location)) {
    MlirStringRef file = mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location));
    fprintf(out, "%.*s:%d:%d: ", REF_ARGS(file), mlirLocationFileLineColRangeGetStartLine(location),
            mlirLocationFileLineColRangeGetStartColumn(location));
  } else if (!mlirLocationEqual(location,
                                mlirLocationUnknownGet(mlirLocationGetContext(location)))) {
    mlirLocationPrint(location, writeToStream, out);
    fputs(": ", out);
  }
  fprintf(out, "%s: ", severities[mlirDiagnosticGetSeverity(diagnostic)]);
  mlirDiagnosticPrint(diagnostic, writeToStream, out);
  for (intptr_t i = 0; i < mlirDiagnosticGetNumNotes(diagnostic); ++i) {
    fputc('\n', out);
    printDiagnostic(mlirDiagnosticGetNote(diagnostic, i), out);
  }
}

static MlirLogicalResult passOnDiagnostic(MlirDiagnostic diagnostic, void *userData) {
  const Job *job = userData;
  TextBuilder builder;
  textBegin(&builder);
  printDiagnostic(diagnostic, builder.file);
  char *text = textEnd(&builder);
  job->onDiagnostic(mlirDiagnosticGetSeverity(diagnostic), text);
  free(text);
  return mlirLogicalResultSuccess();
}

static MlirDialectRegistry registry;

static void registerEverything(void) {
  mlirRegisterAllPasses();
  prerunRegisterPasses();
  registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__ts__(), registry);
}

Job *prerunJobCreate(JobDiagnosticCallback onDiagnostic, const char *blobPrefix) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, registerEverything);
  Job *job = allocate(1, sizeof(Job));
  job->context = mlirContextCreateWithRegistry(registry, true);
  job->onDiagnostic = onDiagnostic;
  job->blobPrefix = duplicateText(blobPrefix);
  mlirContextSetAllowUnregisteredDialects(job->context, true);
  mlirContextAttachDiagnosticHandler(job->context, passOnDiagnostic, job, NULL);
  return job;
}

void prerunJobDestroy(Job *job) {
  for (ptrdiff_t i = 0; i < arrlen(job->lent); ++i)
    bufferRelease(job->lent[i]);
  arrfree(job->lent);
  transactionEndOnThread();
  outputDestroy(job->output);
  releaseOutputs(job);
  if (job->context.ptr)
    mlirContextDestroy(job->context);
  free(job->blobPrefix);
  free(job);
}

MlirLocation prerunJobGetLocation(Job *job) { return mlirLocationUnknownGet(job->context); }

void prerunJobCancel(Job *job) { job->isCancelled = true; }
