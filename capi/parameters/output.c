#include "capi/parameters/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

Output *outputCreate(OutputKind kind, const char *path, char *target) {
  Output *output = allocate(1, sizeof(Output));
  *output = (Output){.kind = kind,
                     .path = duplicateText(path),
                     .target = target,
                     .file.descriptor = -1,
                     .destination = -1,
                     .backupCopy.descriptor = -1};
  return output;
}

/// Creates a file that will be copied, not renamed: beside the target if possible, or in memory.
static int createScratch(const Output *output, StagedFile *file) {
  if (output->method == PUBLISH_IN_PLACE && stagedFileCreate(file, output->target, 0) == 0)
    return 0;
  stagedFileDrop(file);
  file->descriptor = memfd_create("prerun", MFD_CLOEXEC);
  return file->descriptor < 0 ? errno : 0;
}

/// Whether a rename would fail, or would hide the new contents from a caller who has the file open,
/// as Python's NamedTemporaryFile does. A write lease is refused if another process has it open.
static bool mustWriteInPlace(int descriptor) {
  struct statx status;
  if (statx(descriptor, "", AT_EMPTY_PATH, 0, &status) == 0 &&
      status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
    return true;
  // A broken lease sends SIGIO, which would end the process. SIGURG is ignored.
  fcntl(descriptor, F_SETSIG, SIGURG);
  if (fcntl(descriptor, F_SETLEASE, F_WRLCK) != 0)
    return errno == EAGAIN || errno == EACCES;
  fcntl(descriptor, F_SETLEASE, F_UNLCK);
  return false;
}

static int openExisting(Output *output, bool isRegular) {
  bool isOpenHere = fileIsOpenInThisProcess(output->path);
  output->destination = open(output->path, (isRegular ? O_RDWR : O_WRONLY) | O_CLOEXEC);
  if (output->destination < 0)
    return errno;
  // An input is never written in place, since a kill would lose it.
  if (isRegular &&
      (output->replacesInput || (!isOpenHere && !mustWriteInPlace(output->destination)))) {
    int error = stagedFileCreate(&output->file, output->target, 0);
    if (output->replacesInput || (error != EACCES && error != EPERM)) {
      close(output->destination);
      output->destination = -1;
      return error;
    }
  }
  output->method = isRegular ? PUBLISH_IN_PLACE : PUBLISH_TO_STREAM;
  return createScratch(output, &output->file);
}

int outputOpen(OutputKind kind, const char *path, bool replacesInput, Output **opened) {
  Output *output = *opened = outputCreate(kind, path, pathResolve(path));
  output->replacesInput = replacesInput;
  if (strcmp(path, "-") == 0) {
    output->method = PUBLISH_TO_STREAM;
    output->destination = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    return output->destination < 0 ? errno : createScratch(output, &output->file);
  }
  struct stat status;
  if (stat(path, &status) == 0)
    return openExisting(output, S_ISREG(status.st_mode));
  return errno == ENOENT && *pathFileName(path) ? stagedFileCreate(&output->file, output->target, 0)
                                                : errno;
}

int outputSync(Output *output, bool mustSync) {
  output->replaces = output->method == PUBLISH_IN_PLACE ||
                     (output->method == PUBLISH_BY_RENAME && access(output->target, F_OK) == 0);
  output->syncs = output->replaces || mustSync;
  if (!output->syncs || output->method != PUBLISH_BY_RENAME)
    return 0;
  int error = output->checkpoint.path ? 0 : fileSync(output->file.descriptor);
  for (ptrdiff_t i = 0; !error && i < arrlen(output->checkpoint.shards); ++i)
    error = fileSync(output->checkpoint.shards[i].descriptor);
  return error;
}

/// Writes all of the file `from` at the position of `to`.
static int append(int from, int to) {
  char chunk[1 << 16];
  ssize_t size;
  for (off_t offset = 0; (size = pread(from, chunk, sizeof chunk, offset)) > 0;) {
    ssize_t written = write(to, chunk, (size_t)size);
    if (written < 0 && errno != EINTR)
      return errno;
    offset += maxInt(written, 0);
  }
  return size < 0 ? errno : 0;
}

static int overwrite(int from, int to) {
  if (ftruncate(to, 0) != 0 || lseek(to, 0, SEEK_SET) != 0)
    return errno;
  int error = append(from, to);
  return error ? error : fileSync(to);
}

static int backUpByCopy(Output *output, bool clearsPath) {
  int error = createScratch(output, &output->backupCopy);
  if (!error)
    error = append(output->destination, output->backupCopy.descriptor);
  if (error || !clearsPath)
    return error;
  output->hasChangedTarget = true;
  return ftruncate(output->destination, 0) == 0 ? fileSync(output->destination) : errno;
}

static int backUpByRename(Output *output, bool clearsPath) {
  output->backupPath = temporaryPathBeside(output->target);
  if (!clearsPath && link(output->target, output->backupPath) == 0)
    return 0;
  if (rename(output->target, output->backupPath) != 0)
    return errno;
  output->hasChangedTarget = true;
  syncFolderOf(output->target);
  return 0;
}

int outputBackUp(Output *output, bool clearsPath) {
  if (!output->replaces || output->hasChangedTarget)
    return 0;
  return output->method == PUBLISH_IN_PLACE ? backUpByCopy(output, clearsPath)
                                            : backUpByRename(output, clearsPath);
}

int outputPublish(Output *output) {
  if (output->method == PUBLISH_TO_STREAM)
    return append(output->file.descriptor, output->destination);
  if (output->method == PUBLISH_IN_PLACE) {
    output->hasChangedTarget = true;
    return overwrite(output->file.descriptor, output->destination);
  }
  int error = output->checkpoint.path
                  ? checkpointPlaceShards(&output->checkpoint, &output->file, output->syncs)
                  : 0;
  if (error)
    return error;
  if (output->backupPath)
    stagedFileTakePermissions(&output->file, output->backupPath);
  error = stagedFilePublish(&output->file, output->target);
  output->hasChangedTarget |= !error;
  if (!error && output->syncs)
    syncFolderOf(output->target);
  return error;
}

int outputUndo(Output *output) {
  int error = 0;
  if (output->hasChangedTarget && output->method == PUBLISH_IN_PLACE)
    error = overwrite(output->backupCopy.descriptor, output->destination);
  else if (output->hasChangedTarget &&
           (output->backupPath ? rename(output->backupPath, output->target)
                               : unlink(output->target)) != 0)
    error = errno;
  if (!error && output->backupPath)
    unlink(output->backupPath);
  if (!error)
    checkpointRemoveShards(&output->checkpoint);
  return error;
}

void outputFinish(Output *output) {
  if (output->backupPath)
    unlink(output->backupPath);
  if (output->checkpoint.path)
    checkpointFinish(&output->checkpoint, output->syncs);
}

void outputDestroy(Output *output) {
  if (!output)
    return;
  if (output->destination >= 0)
    close(output->destination);
  stagedFileDrop(&output->file);
  stagedFileDrop(&output->backupCopy);
  checkpointFree(&output->checkpoint);
  free(output->backupPath);
  free(output->target);
  free(output->path);
  free(output);
}

char *outputDescribeError(const Output *output, int error) {
  static const char *const names[] = {[OUTPUT_REPORT] = "the report",
                                      [OUTPUT_EXPORT] = "parameter file",
                                      [OUTPUT_MODULE] = "output file"};
  return formatText("cannot write %s '%s': %s", names[output->kind], output->path, strerror(error));
}
