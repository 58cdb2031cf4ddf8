// The two ways in that are a whole process: as mlir-opt's plugin, and as prerun-opt.

#include "capi/bridge/tool.h"
#include "capi/core/memory_limit.h"
#include "capi/core/module_reader.h"
#include "capi/core/module_writer.h"
#include "capi/parameters/transaction.h"
#include "passes/driver/files/guard.h"
#include "passes/driver/files/pipeline_text.h"
#include "passes/driver/help.h"
#include "prerun-c/Passes.h"
#include "prerun-c/TsDialect.h"

#include <signal.h>
#include <unistd.h>

/// mlir-opt's options that name a file, apart from its input and its output.
static const struct {
  const char *name;
  UseKind kind;
} fileOptions[] = {{"irdl-file", USE_OTHER_INPUT},
                   {"mlir-generate-reproducer", USE_TOOL_OUTPUT},
                   {"mlir-pass-pipeline-crash-reproducer", USE_TOOL_OUTPUT},
                   {"remarks-output-file", USE_TOOL_OUTPUT},
                   {"log-actions-to", USE_TOOL_OUTPUT},
                   {"profile-actions-to", USE_TOOL_OUTPUT},
                   {"info-output-file", USE_TOOL_OUTPUT}};

static bool isPrerunOpt;

/// Of prerun-opt, until the transaction takes it.
static Output *module;
static bool streamsModule;

static bool isStandardStream(const char *path) { return strcmp(path, "-") == 0; }

static const char *inputPath(void) {
  const char *path = bridgeToolGetOption(BRIDGE_TOOL_INPUT);
  return isStandardStream(path) ? "/dev/stdin" : path;
}

/// --verify-diagnostics succeeds without printing the parts of the input that fail.
static bool mayReplaceInput(void) {
  return isPrerunOpt && !bridgeToolHasOption("verify-diagnostics");
}

static void addToolUses(FileUse **uses) {
  addUse(uses, USE_MODEL, NO_PASS, "the model ", inputPath());
  const char *output = bridgeToolGetOption("o");
  if (isStandardStream(output))
    addUse(uses, USE_TOOL_OUTPUT, NO_PASS, "", "/dev/stdout");
  else
    addUse(uses, mayReplaceInput() ? USE_STAGED_MODULE : USE_TOOL_OUTPUT, NO_PASS, "-o ", output);
  for (size_t i = 0; i < COUNT_OF(fileOptions); ++i) {
    const char *path = bridgeToolGetOption(fileOptions[i].name);
    char *prefix = formatText("--%s=", fileOptions[i].name);
    addUse(uses, fileOptions[i].kind, NO_PASS, prefix, isStandardStream(path) ? "" : path);
    free(prefix);
  }
}

/// A reproducer holds its pipeline in a resource at its end.
static void addReproducerUses(FileUse **uses, int *numPasses) {
  struct stat status;
  Buffer *file = fileMap(inputPath(), &status, (MlirLocation){NULL});
  MlirStringRef key = ref("mlir_reproducer");
  const char *resource = file ? memmem(file->data, file->size, key.data, key.length) : NULL;
  if (resource)
    addUsesInText(uses, mlirStringRefCreate(resource, (size_t)(file->data + file->size - resource)),
                  numPasses);
  bufferRelease(file);
}

/// `arguments` may have passes as flags.
static FileUse *findCommandLineUses(const char *const *arguments, size_t count) {
  FileUse *uses = NULL;
  int numPasses = 0;
  addToolUses(&uses);
  const char *pipeline = bridgeToolGetOption("pass-pipeline");
  addUsesInText(&uses, ref(pipeline), &numPasses);
  for (size_t i = 0; i < count && !*pipeline; ++i)
    addUsesInText(&uses, ref(arguments[i][0] == '-' ? arguments[i] : ""), &numPasses);
  if (bridgeToolHasOption("run-reproducer"))
    addReproducerUses(&uses, &numPasses);
  return uses;
}

/// Prints and frees the message of an error. A null one means success.
static Status printIfError(char *message) {
  if (!message)
    return STATUS_OK;
  fprintf(stderr, "error: %s\n", message);
  free(message);
  return STATUS_ERROR;
}

/// mlir-opt empties its output before it builds a pass, so only an exit is early enough.
static void exitOnConflict(void) {
  FileUse *uses = findCommandLineUses(NULL, 0);
  char *message = findToolConflict(uses, "-o ", bridgeToolGetOption("o"));
  // A pass gives its error a location, but by then an earlier output is gone.
  struct stat earlier;
  if (!message && stat(bridgeToolGetOption("o"), &earlier) == 0 && S_ISREG(earlier.st_mode))
    message = findConflict(uses, CONFLICTS_OF_PASSES, NULL);
  if (failed(printIfError(message)))
    _Exit(EXIT_FAILURE);
  freeUses(uses);
}

/// The plugin is loaded midway through the command line, so it checks again at each later option.
static void watchCommandLine(void) {
  bridgeToolWatchOption(BRIDGE_TOOL_INPUT, exitOnConflict);
  bridgeToolWatchOption("o", exitOnConflict);
  bridgeToolWatchOption("pass-pipeline", exitOnConflict);
  for (size_t i = 0; i < COUNT_OF(fileOptions); ++i)
    bridgeToolWatchOption(fileOptions[i].name, exitOnConflict);
  exitOnConflict();
}

static bool printsText(void) { return !bridgeToolHasOption("emit-bytecode"); }

static bool splitsInput(void) { return bridgeToolHasOption("split-input-file"); }

static void registerPasses(void) {
  guardToolFiles(addToolUses, splitsInput);
  removeTemporariesOnSignal(bridgeToolRemoveOnSignal);
  memoryKeepRoomForText(printsText);
  prerunRegisterPasses();
  if (!isPrerunOpt)
    watchCommandLine();
}

static void registerDialects(MlirDialectRegistry registry) {
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__ts__(), registry);
}

const BridgePlugin bridgePlugin = {"Prerun", PRERUN_VERSION, registerPasses, registerDialects};

static bool replacesInput(const char *path) {
  FileId input = fileIdOf(inputPath()), output = fileIdOf(path);
  bool replaces = !isStandardStream(path) && fileIdEquals(&input, &output);
  free(output.path);
  free(input.path);
  return replaces;
}

/// A stream gets the module as it is printed, unless that would put it on disk before its export.
static bool isStreamed(const Output *output, const FileUse *uses) {
  bool exports = false;
  for (ptrdiff_t i = 0; i < arrlen(uses); ++i)
    exports |= uses[i].kind == USE_EXPORT;
  struct stat status;
  return output->method == PUBLISH_TO_STREAM &&
         !(exports && fstat(output->destination, &status) == 0 && S_ISREG(status.st_mode));
}

static int openOutput(const char *path, const char *const *arguments, size_t count) {
  // A write past the limit on file size is then an error, and not a crash.
  signal(SIGXFSZ, SIG_IGN);
  FileUse *uses = findCommandLineUses(arguments, count);
  int descriptor = -1;
  if (isOk(printIfError(findToolConflict(uses, "-o ", bridgeToolGetOption("o"))))) {
    int error = outputOpen(OUTPUT_MODULE, path, replacesInput(path), &module);
    streamsModule = isStreamed(module, uses);
    if (isOk(printIfError(error ? outputDescribeError(module, error) : NULL)))
      descriptor = streamsModule ? module->destination : module->file.descriptor;
  }
  freeUses(uses);
  return descriptor;
}

static MlirLogicalResult closeOutput(int error, bool isEmpty) {
  if (error)
    return logicalResult(printIfError(outputDescribeError(module, error)));
  // The pipeline has failed, as --verify-diagnostics expected.
  if (isEmpty)
    transactionDiscard();
  // The unchanged model must not take the place of an earlier export's module.
  bool keepsEarlier = dryRunKeptAnExport() && module->method != PUBLISH_TO_STREAM &&
                      access(module->target, F_OK) == 0;
  if (keepsEarlier)
    fprintf(stderr, "prerun-opt: note: a dry run leaves '%s' as it was, to match its export\n",
            module->target);
  if (!streamsModule && !keepsEarlier) {
    Status status = transactionAdd(module, (MlirLocation){NULL});
    module = NULL;
    if (failed(status))
      return logicalResult(status);
  }
  return logicalResult(printIfError(transactionCommit()));
}

static MlirModule readModule(MlirContext context, MlirStringRef source, const char *name,
                             bool isMapped, BridgeExternalResources *external) {
  // It is never released, since the mapping is not ours to remove. The leak checker must still
  // find it, so the compiler may not drop the variable.
  static Buffer *volatile input;
  input = isMapped ? bufferOfInputFile(source.data, source.length)
                   : bufferBorrow(source.data, source.length, NULL, NULL);
  return moduleRead(context, input, name, external);
}

static bool asksForHelp(int argc, char **argv) {
  for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; ++i)
    if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-help") == 0 ||
        strcmp(argv[i], "-h") == 0)
      return true;
  return false;
}

int prerunOptMain(int argc, char **argv) {
  if (asksForHelp(argc, argv)) {
    printHelp(stdout);
    return EXIT_SUCCESS;
  }
  isPrerunOpt = true;
  transactionBegin();
  int status =
      bridgeOptMain(argc, argv, "mlir-opt with Prerun built in\n",
                    (BridgeToolFiles){openOutput, closeOutput, readModule, moduleWriteToFile});
  transactionDiscard();
  outputDestroy(module);
  module = NULL;
  return status;
}
