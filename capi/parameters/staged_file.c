#include "capi/parameters/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

char *temporaryPathBeside(const char *path) {
  uint64_t unique = (uint64_t)getpid();
  (void)!getrandom(&unique, sizeof unique, 0);
  return formatText("%.*s.prerun-%016" PRIx64 ".tmp", (int)(pathFileName(path) - path), path,
                    unique);
}

static void (*removeOnSignal)(const char *path);

void removeTemporariesOnSignal(void (*remove)(const char *path)) { removeOnSignal = remove; }

int fileSync(int descriptor) {
  // Some file systems have nothing to sync.
  return fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
}

static int openInFolderOf(const char *path, int flags) {
  char *folder = pathBeside(path, ".");
  int descriptor = open(folder, flags | O_CLOEXEC, 0666);
  free(folder);
  return descriptor;
}

int openFolderOf(const char *path) { return openInFolderOf(path, O_RDONLY | O_DIRECTORY); }

void syncFolderOf(const char *path) {
  int descriptor = openFolderOf(path);
  if (descriptor < 0)
    return;
  fsync(descriptor);
  close(descriptor);
}

static int reserve(int descriptor, int64_t size) {
  // Past this limit the kernel would send SIGXFSZ.
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)size > limit.rlim_cur)
    return EFBIG;
  // There, reserving allocates every page, on one thread.
  struct statfs system;
  if (fstatfs(descriptor, &system) == 0 && system.f_type == TMPFS_MAGIC &&
      (int64_t)system.f_bavail > size / system.f_bsize)
    return ftruncate(descriptor, size) == 0 ? 0 : errno;
  while (size > 0 && fallocate(descriptor, 0, 0, size) != 0) {
    if (errno == EOPNOTSUPP)
      return ftruncate(descriptor, size) == 0 ? 0 : errno;
    if (errno != EINTR)
      return errno;
  }
  return 0;
}

int stagedFileCreate(StagedFile *file, const char *path, int64_t size) {
  *file = (StagedFile){.descriptor = -1};
  // A nameless file needs a file system that has them, and /proc to name it later.
  if (access(OPEN_FILES_FOLDER, X_OK) == 0)
    file->descriptor = openInFolderOf(path, O_TMPFILE | O_RDWR);
  if (file->descriptor < 0) {
    char *temporaryPath = temporaryPathBeside(path);
    if (removeOnSignal)
      removeOnSignal(temporaryPath);
    file->descriptor = open(temporaryPath, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    if (file->descriptor < 0) {
      int error = errno;
      free(temporaryPath);
      return error;
    }
    file->temporaryPath = temporaryPath;
  }
  int error = reserve(file->descriptor, size);
  file->mapping = error ? NULL : outputMappingCreate(file->descriptor, size);
  return error;
}

int stagedFileWrite(const StagedFile *file, int64_t offset, const void *data, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t written =
        pwrite(file->descriptor, (const char *)data + done, size - done, offset + (int64_t)done);
    if (written > 0)
      done += (size_t)written;
    else if (written == 0 || errno != EINTR)
      return written == 0 ? EIO : errno;
  }
  if (file->mapping)
    outputMappingEnd(file->mapping, offset, size);
  return 0;
}

int stagedFileRead(const StagedFile *file, int64_t offset, void *data, size_t size) {
  return pread(file->descriptor, data, size, offset) == (ssize_t)size ? 0 : EIO;
}

char *stagedFilePath(const StagedFile *file) {
  return file->temporaryPath ? duplicateText(file->temporaryPath)
                             : formatText(OPEN_FILES_FOLDER "/%d", file->descriptor);
}

/// A link cannot replace a file, so a nameless file first gets a temporary name.
static int giveName(StagedFile *file, const char *path) {
  char *source = stagedFilePath(file);
  char *name = temporaryPathBeside(path);
  int error = linkat(AT_FDCWD, source, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
  free(source);
  if (error)
    free(name);
  else
    file->temporaryPath = name;
  return error;
}

void stagedFileTakePermissions(const StagedFile *file, const char *path) {
  struct stat earlier;
  if (stat(path, &earlier) != 0)
    return;
  fchmod(file->descriptor, earlier.st_mode & 0777);
  // Only root may give a file away, but a member of the group may keep that.
  if (fchown(file->descriptor, earlier.st_uid, earlier.st_gid) != 0)
    (void)!fchown(file->descriptor, (uid_t)-1, earlier.st_gid);
}

int stagedFilePublish(StagedFile *file, const char *path) {
  outputMappingDestroy(file->mapping);
  file->mapping = NULL;
  stagedFileTakePermissions(file, path);
  int error = file->temporaryPath ? 0 : giveName(file, path);
  // A network file system reports a failed write only now.
  if (close(file->descriptor) != 0 && !error)
    error = errno;
  file->descriptor = -1;
  if (error || !file->temporaryPath)
    return error;
  if (rename(file->temporaryPath, path) != 0)
    return errno;
  free(file->temporaryPath);
  file->temporaryPath = NULL;
  return 0;
}

void stagedFileDrop(StagedFile *file) {
  if (file->descriptor >= 0)
    close(file->descriptor);
  if (file->temporaryPath)
    unlink(file->temporaryPath);
  free(file->temporaryPath);
  outputMappingDestroy(file->mapping);
  *file = (StagedFile){.descriptor = -1};
}
