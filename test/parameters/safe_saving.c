// RUN: rm -rf %t && mkdir %t && cd %t && test-safe_saving
// Saving never loses a weight. The program stands in for the C library's file functions, so that it
// can stop the process, or fill the disk, at each step in turn.

// The fortified open is an inline function, which could not be defined here.
#undef _FORTIFY_SOURCE

#include "prerun-c/Parameters.h"
#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define INDEX "m.safetensors.index.json"
#define THREE_SHARDS                                                                               \
  "m-00001-of-00003.safetensors m-00002-of-00003.safetensors m-00003-of-00003.safetensors "

enum { TENSORS = 3, SAVED = 0, REFUSED = 1, KILLED = 2, UNDISTURBED = 3 };

static MlirLocation location;
static struct {
  /// The step at which the fault comes, counting down. 0 for none.
  int step;
  bool kills, hasCome;
  /// As on FAT: no hard links, no nameless files and no reserving of space.
  bool isPlainFileSystem;
} fault;

static bool stepFails(void) {
  if (fault.step > 0)
    fault.hasCome = --fault.step == 0;
  if (fault.hasCome && fault.kills)
    _exit(KILLED);
  errno = ENOSPC;
  return fault.hasCome;
}

static bool isUnsupported(void) {
  errno = EOPNOTSUPP;
  return fault.isPlainFileSystem;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int open(const char *path, int flags, ...) {
  bool isNameless = (flags & O_TMPFILE) == O_TMPFILE, creates = isNameless || flags & O_CREAT;
  va_list list;
  va_start(list, flags);
  mode_t mode = creates ? va_arg(list, mode_t) : 0;
  va_end(list);
  if ((isNameless && isUnsupported()) || (creates && stepFails()))
    return -1;
  return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

int fallocate(int file, int mode, off_t offset, off_t size) {
  return isUnsupported() || stepFails() ? -1
                                        : (int)syscall(SYS_fallocate, file, mode, offset, size);
}

ssize_t pwrite(int file, const void *data, size_t size, off_t offset) {
  // Short writes, as a nearly full disk gives.
  return stepFails() ? -1 : syscall(SYS_pwrite64, file, data, size > 1 ? size - 1 : size, offset);
}

int linkat(int fromFolder, const char *from, int toFolder, const char *to, int flags) {
  return isUnsupported() || stepFails()
             ? -1
             : (int)syscall(SYS_linkat, fromFolder, from, toFolder, to, flags);
}

int link(const char *from, const char *to) { return linkat(AT_FDCWD, from, AT_FDCWD, to, 0); }

int rename(const char *from, const char *to) {
  return stepFails() ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char *path) {
  // A full disk does not keep a file from being removed.
  if (fault.kills)
    stepFails();
  return unlinkat(AT_FDCWD, path, 0);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static const char *const names[TENSORS] = {"a", "b", "c"};

/// Saves three tensors that each hold the byte `version`.
static MlirLogicalResult save(const char *path, char version, int64_t shardSize) {
  PrerunParameterStore store = prerunParameterStoreCreate();
  PrerunTensor tensor = prerunTensorGet(PRERUN_INT8, 0, NULL, &version);
  for (int i = 0; i < TENSORS; ++i)
    prerunParameterStoreAddTensor(store, text(names[i]), &tensor, NULL, NULL, location);
  MlirLogicalResult result = prerunParameterStoreSave(store, text(path), shardSize, location);
  prerunParameterStoreDestroy(store);
  return result;
}

/// The version that all the tensors have, or 0 if there is no such file.
static int versionAt(const char *path) {
  if (access(path, F_OK) != 0)
    return 0;
  PrerunParameterStore store = prerunParameterStoreCreate();
  CHECK_SUCCEEDS(prerunParameterStoreAddFile(store, text(path), location));
  int version = 0;
  for (int i = 0; i < TENSORS; ++i) {
    PrerunTensor tensor;
    if (CHECK(prerunParameterStoreLookup(store, text(names[i]), &tensor))) {
      CHECK(i == 0 || *(unsigned char *)tensor.data == version);
      version = *(unsigned char *)tensor.data;
    }
  }
  prerunParameterStoreDestroy(store);
  return version;
}

static int saveWithFault(const char *path, int step, bool kills) {
  pid_t child = fork();
  if (child == 0) {
    fault.step = step, fault.kills = kills;
    bool isSaved = mlirLogicalResultIsSuccess(save(path, 2, 1));
    if (!isSaved && !CHECK_ERROR("No space left on device"))
      abort();
    _exit(!fault.hasCome ? UNDISTURBED : isSaved ? SAVED : REFUSED);
  }
  int status = 0;
  CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
  return WIFEXITED(status) ? WEXITSTATUS(status) : UNDISTURBED;
}

/// `earlierShardSize` is 0 if there is nothing to replace.
static void checkEveryStep(const char *path, int64_t earlierShardSize, bool kills) {
  int earlier = earlierShardSize ? 1 : 0, step = 0, outcome;
  do {
    enterNewFolder();
    if (earlier)
      CHECK_SUCCEEDS(save(path, 1, earlierShardSize));
    MlirStringRef listing = listFolder();
    char *before = strndup(listing.data, listing.length);
    outcome = saveWithFault(path, ++step, kills);
    int version = versionAt(path);
    CHECK(version == (outcome == REFUSED ? earlier : 2) ||
          (outcome == KILLED && version == earlier));
    if (outcome == REFUSED)
      CHECK_TEXT(listFolder(), before);
    free(before);
    CHECK_SUCCEEDS(save(path, 3, 1));
    CHECK_EQUAL(versionAt(path), 3);
  } while (outcome != UNDISTURBED);
  CHECK(step > 5);
}

static void checkShardNames(void) {
  enterNewFolder();
  for (char version = 1; version <= 3; ++version) {
    CHECK_SUCCEEDS(save(INDEX, version, 1));
    CHECK_TEXT(listFolder(), THREE_SHARDS INDEX " ");
  }
  CHECK_SUCCEEDS(save(INDEX, 4, 2));
  CHECK_TEXT(listFolder(), "m-00001-of-00002.safetensors m-00002-of-00002.safetensors " INDEX " ");

  // Two indexes with one stem keep out of each other's way.
  for (char version = 5; version <= 6; ++version)
    CHECK_SUCCEEDS(save("m.index.json", version, 2));
  CHECK(versionAt(INDEX) == 4 && versionAt("m.index.json") == 6);

  enterNewFolder();
  CHECK_SUCCEEDS(save("theirs.safetensors", 1, 1));
  writeText(INDEX, "{\"weight_map\":{\"a\":\"theirs.safetensors\"}}");
  CHECK_SUCCEEDS(save(INDEX, 2, 1));
  CHECK_EQUAL(versionAt("theirs.safetensors"), 1);
}

static void checkInputsAreKept(void) {
  enterNewFolder();
  CHECK_SUCCEEDS(save(INDEX, 1, 1));
  CHECK(link(INDEX, "hard.json") == 0 && symlink("m-00002-of-00003.safetensors", "soft") == 0);
  PrerunParameterStore store = prerunParameterStoreCreate();
  CHECK_SUCCEEDS(prerunParameterStoreAddFile(store, text("hard.json"), location));
  const char *inputs[] = {INDEX, "./m-00001-of-00003.safetensors", "soft"};
  for (int i = 0; i < 3; ++i)
    CHECK_FAILS(prerunParameterStoreSave(store, text(inputs[i]), 1, location),
                "it is one of the input files");

  // The earlier index is now only a copy of the input's, but its shards are the input's own.
  CHECK(unlink(INDEX) == 0);
  writeText(INDEX, "{\"weight_map\":{\"a\":\"m-00001-of-00003.safetensors\"}}");
  CHECK_SUCCEEDS(prerunParameterStoreSave(store, text(INDEX), 2, location));
  CHECK(versionAt("hard.json") == 1 && versionAt(INDEX) == 1);
  prerunParameterStoreDestroy(store);
}

static mode_t modeOf(const char *path) {
  struct stat status = {0};
  CHECK(lstat(path, &status) == 0);
  return status.st_mode;
}

static void checkTargets(void) {
  enterNewFolder();
  CHECK(mkdir("folder", 0777) == 0 && mkfifo("pipe", 0666) == 0 &&
        symlink("gone", "dangling") == 0);
  CHECK_FAILS(save("folder", 1, 1), "'folder': it exists and is not a regular file");
  CHECK_FAILS(save("pipe", 1, 1), "not a regular file");
  CHECK_FAILS(save("dangling", 1, 1), "not a regular file");
  CHECK_FAILS(save("absent/out", 1, 1), "'absent/out': No such file");
  CHECK_FAILS(save("absent/" INDEX, 1, 1), "No such file");
  CHECK_FAILS(save("absent/", 1, 1), "No such file");
  CHECK_FAILS(save("", 1, 1), "No such file");
  CHECK_FAILS(save("out.json", 1, 1), "must end in '.index.json'");

  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_FSIZE, &limit) == 0);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){16, limit.rlim_max});
  MlirLogicalResult result = save("out", 1, 1);
  setrlimit(RLIMIT_FSIZE, &limit);
  CHECK_FAILS(result, "'out': File too large");
  CHECK_TEXT(listFolder(), "dangling folder pipe ");

  umask(022);
  CHECK_SUCCEEDS(save("folder/a file", 1, 1));
  CHECK_EQUAL(modeOf("folder/a file"), S_IFREG | 0644);
  CHECK(chmod("folder/a file", 0600) == 0 && symlink("folder/a file", "link") == 0);
  CHECK_SUCCEEDS(save("link", 2, 1));
  CHECK(S_ISLNK(modeOf("link")) && versionAt("folder/a file") == 2);
  CHECK_EQUAL(modeOf("folder/a file"), S_IFREG | 0600);
}

int main(void) {
  MlirContext context = mlirContextCreateWithThreading(false);
  mlirContextAttachDiagnosticHandler(context, recordDiagnostic, &checkDiagnostics, NULL);
  location = mlirLocationUnknownGet(context);
  checkShardNames();
  checkInputsAreKept();
  checkTargets();
  for (int variant = 0; variant < 4; ++variant) {
    bool kills = variant & 1;
    fault.isPlainFileSystem = variant & 2;
    checkEveryStep("single.safetensors", 1, kills);
    for (int64_t earlierShardSize = 0; earlierShardSize <= 2; ++earlierShardSize)
      checkEveryStep(INDEX, earlierShardSize, kills);
  }
  mlirContextDestroy(context);
  return finishChecks();
}
