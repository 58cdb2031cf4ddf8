// flock would wait for ever under a user's own `flock FOLDER prerun-opt ...`, so these are record
// locks. A folder can take only shared ones, so a run takes one and then looks for any other's.

#include "capi/parameters/folder_locks.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static int compareFolders(const void *first, const void *second) {
  struct stat a, b;
  fstat(*(const int *)first, &a);
  fstat(*(const int *)second, &b);
  if (a.st_dev != b.st_dev)
    return a.st_dev < b.st_dev ? -1 : 1;
  return (a.st_ino > b.st_ino) - (a.st_ino < b.st_ino);
}

static void setLock(int folder, short type) {
  fcntl(folder, F_OFD_SETLK, &(struct flock){.l_type = type});
}

static bool tryLock(int folder) {
  setLock(folder, F_RDLCK);
  struct flock other = {.l_type = F_WRLCK};
  if (fcntl(folder, F_OFD_GETLK, &other) != 0 || other.l_type == F_UNLCK)
    return true;
  setLock(folder, F_UNLCK);
  return false;
}

/// Two runs that saw each other's lock must not try again in step.
static void pauseBriefly(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  nanosleep(&(struct timespec){.tv_nsec = now.tv_nsec % 1009 * 2000}, NULL);
}

void lockFolders(int *folders, size_t count) {
  // All runs take their folders in one order, so that none waits for another that waits for it.
  qsort(folders, count, sizeof(int), compareFolders);
  for (size_t i = 0; i < count; ++i)
    if (i == 0 || compareFolders(&folders[i - 1], &folders[i]) != 0)
      while (!tryLock(folders[i]))
        pauseBriefly();
}

void unlockFolders(const int *folders, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    // Closing is not enough if another thread has forked meanwhile.
    setLock(folders[i], F_UNLCK);
    close(folders[i]);
  }
}
