#include "capi/parameters/file_id.h"

#include "capi/parameters/paths.h"

#include <dirent.h>
#include <limits.h>
#include <unistd.h>

char *pathResolveFolder(const char *path) {
  char *folder = pathBeside(path, "."), *real = realpath(folder, NULL);
  char *resolved =
      real ? formatText("%s/%s", real[1] ? real : "", pathFileName(path)) : duplicateText(path);
  free(real);
  free(folder);
  return resolved;
}

char *pathResolve(const char *path) {
  // realpath would follow the links at the end of the path only if they lead to a file.
  enum { MOST_LINKS = 40 };
  char *followed = duplicateText(path), link[PATH_MAX];
  for (int i = 0; i < MOST_LINKS; ++i) {
    ssize_t length = readlink(followed, link, sizeof link - 1);
    if (length < 0)
      break;
    link[length] = '\0';
    char *next = link[0] == '/' ? duplicateText(link) : pathBeside(followed, link);
    free(followed);
    followed = next;
  }
  char *resolved = pathResolveFolder(followed);
  free(followed);
  return resolved;
}

struct stat fileStatus(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 ? status : (struct stat){0};
}

FileId fileIdOf(const char *path) { return (FileId){pathResolve(path), fileStatus(path)}; }

FileId fileIdCopy(const FileId *id) { return (FileId){duplicateText(id->path), id->status}; }

void fileIdsFree(FileId *ids) {
  for (ptrdiff_t i = 0; i < arrlen(ids); ++i)
    free(ids[i].path);
  arrfree(ids);
}

static bool haveSameInode(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool fileIdEquals(const FileId *a, const FileId *b) {
  return fileIdExists(a) && fileIdExists(b) ? haveSameInode(&a->status, &b->status)
                                            : strcmp(a->path, b->path) == 0;
}

bool fileIdsContain(const FileId *ids, const char *path) {
  FileId id = fileIdOf(path);
  bool isFound = false;
  for (ptrdiff_t i = 0; i < arrlen(ids) && !isFound; ++i)
    isFound = fileIdEquals(&ids[i], &id);
  free(id.path);
  return isFound;
}

bool fileIsOpenInThisProcess(const char *path) {
  struct stat file = fileStatus(path), other;
  DIR *open = S_ISREG(file.st_mode) ? opendir(OPEN_FILES_FOLDER) : NULL;
  if (!open)
    return false;
  bool isOpen = false;
  for (const struct dirent *entry = readdir(open); entry && !isOpen; entry = readdir(open)) {
    char *link = formatText(OPEN_FILES_FOLDER "/%s", entry->d_name);
    isOpen = stat(link, &other) == 0 && haveSameInode(&file, &other);
    free(link);
  }
  closedir(open);
  return isOpen;
}
