// RUN: rm -rf %t && mkdir %t && cd %t && test-interrupted_runs
// prerun-opt's outputs appear together. The program stands in for the C library's file functions,
// so that it can fail, interrupt or kill a run at each step in turn.

// The fortified open is an inline function, which could not be defined here.
#undef _FORTIFY_SOURCE

#include "prerun-c/Passes.h"
#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define INDEX "e.index.json"

typedef enum { FAILS, INTERRUPTS, KILLS } Fault;

/// Shared with the child that runs the tool.
static struct {
  Fault fault;
  /// The step at which the fault comes, counting down.
  int step;
  bool lacksNamelessFiles;
  int numFileSyncs, numFolderSyncs;
} *state;

static bool stepFails(void) {
  if (!state || --state->step != 0)
    return false;
  if (state->fault != FAILS)
    raise(state->fault == KILLS ? SIGKILL : SIGINT);
  errno = ENOSPC;
  return state->fault == FAILS;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int open(const char *path, int flags, ...) {
  bool isNameless = (flags & O_TMPFILE) == O_TMPFILE;
  va_list list;
  va_start(list, flags);
  mode_t mode = isNameless || flags & O_CREAT ? va_arg(list, mode_t) : 0;
  va_end(list);
  errno = EOPNOTSUPP;
  return isNameless && state && state->lacksNamelessFiles
             ? -1
             : (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

int fsync(int file) {
  struct stat status;
  bool isFolder = fstat(file, &status) == 0 && S_ISDIR(status.st_mode);
  ++*(isFolder ? &state->numFolderSyncs : &state->numFileSyncs);
  return !isFolder && stepFails() ? -1 : 0;
}

int link(const char *from, const char *to) {
  return stepFails() ? -1 : linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int rename(const char *from, const char *to) {
  return stepFails() ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/// Both the name and the bytes of the model's one weight tell the version.
static void writeModel(char version) {
  FILE *file = fopen("m.mlir", "w");
  if (!CHECK(file != NULL))
    exit(EXIT_FAILURE);
  fprintf(file, "ml_program.global public @version%c(dense<\"0x00", version);
  for (int i = 1; i < 1024; ++i)
    fprintf(file, "%02x", version);
  fputs("\"> : tensor<1024xi8>) : tensor<1024xi8>\n", file);
  CHECK(fclose(file) == 0);
}

static bool runTool(const char *export, const char *output) {
  pid_t child = fork();
  if (child == 0) {
    char flag[100];
    snprintf(flag, sizeof flag, "--prerun-fold=export=%s report=r.json", export);
    char *arguments[] = {"prerun-opt", "m.mlir", flag, "-o", (char *)output, NULL};
    signal(SIGINT, SIG_DFL);
    _exit(prerunOptMain(5, arguments));
  }
  int status = 1;
  CHECK(waitpid(child, &status, 0) == child);
  return status == 0;
}

/// Empty if there is no such file. Lives until the next call.
static MlirStringRef readFile(const char *path) {
  static char bytes[4096];
  FILE *file = fopen(path, "rb");
  size_t size = file ? fread(bytes, 1, sizeof bytes - 1, file) : 0;
  if (file)
    fclose(file);
  bytes[size] = '\0';
  return mlirStringRefCreate(bytes, size);
}

static char versionOfModule(const char *path) {
  const char *name = strstr(readFile(path).data, "@version");
  return name ? name[strlen("@version")] : '\0';
}

static char versionOfExport(const char *path) {
  char shard[64];
  const char *name = strcmp(path, INDEX) == 0 ? strstr(readFile(path).data, "e-00001") : NULL;
  MlirStringRef bytes = readFile(name && sscanf(name, "%63[^\"]", shard) == 1 ? shard : path);
  return bytes.length > 1024 ? bytes.data[bytes.length - 1] : '\0';
}

/// Of the names and bytes of all files in the folder.
static uint64_t hashFolder(void) {
  uint64_t hash = 0;
  MlirStringRef listing = listFolder();
  char *names = strndup(listing.data, listing.length);
  for (char *name = strtok(names, " "); name; name = strtok(NULL, " ")) {
    MlirStringRef parts[] = {text(name), readFile(name)};
    for (int i = 0; i < 2; ++i)
      for (size_t j = 0; j < parts[i].length; ++j)
        hash = hash * 1000003 + (unsigned char)parts[i].data[j];
  }
  free(names);
  return hash;
}

static void checkEveryStep(Fault fault, const char *export, const char *output) {
  int step = 0;
  bool isInPlace = strcmp(output, "m.mlir") == 0, hasEarlier = false;
  do {
    if (!hasEarlier) {
      enterNewFolder();
      writeModel('1');
      state->step = 0;
      CHECK(runTool(export, "out.mlir"));
      writeModel('2');
    }
    uint64_t before = hashFolder();
    state->fault = fault, state->step = ++step;
    bool succeeded = runTool(export, output);
    char module = versionOfModule(output), weights = versionOfExport(export);
    hasEarlier = hashFolder() == before;
    if (succeeded)
      CHECK(module == '2' && weights == '2' && !strstr(listFolder().data, ".tmp"));
    else if (fault != KILLS)
      CHECK(hasEarlier);
    else if (isInPlace)
      CHECK(module == '2' && (weights == '2' || !strstr(readFile(output).data, "extern")));
    else
      CHECK(weights && (!module || module == weights));
  } while (state->step <= 0);
  CHECK(step > 5);
}

static void checkSyncs(const char *export, int numFiles) {
  enterNewFolder();
  writeModel('1');
  state->step = state->numFileSyncs = state->numFolderSyncs = 0;
  CHECK(runTool(export, "out.mlir"));
  CHECK_EQUAL(state->numFileSyncs + state->numFolderSyncs, 0);
  CHECK(runTool(export, "out.mlir"));
  CHECK_EQUAL(state->numFileSyncs, numFiles);
  CHECK(state->numFolderSyncs >= numFiles);
}

int main(void) {
  state = mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  checkSyncs("e.st", 3);
  // The index is written twice.
  checkSyncs(INDEX, 5);
  checkEveryStep(FAILS, INDEX, "out.mlir");
  checkEveryStep(KILLS, INDEX, "out.mlir");
  checkEveryStep(KILLS, "e.st", "m.mlir");
  state->lacksNamelessFiles = true;
  checkEveryStep(INTERRUPTS, "e.st", "out.mlir");
  return finishChecks();
}
