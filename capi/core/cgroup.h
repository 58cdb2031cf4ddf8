// The memory limits that Linux's control groups, of either version, put on this process.

#ifndef PRERUN_CORE_CGROUP_H
#define PRERUN_CORE_CGROUP_H

#include <stdint.h>

typedef struct {
  int64_t limit;
  /// The bytes that all the group's processes use, apart from the file cache that the kernel can
  /// drop.
  int64_t used;
} MemoryBound;

/// An stb_ds array with an entry for the process's group and each ancestor whose limit is below
/// `ceiling`.
MemoryBound *cgroupReadBounds(int64_t ceiling);

#endif // PRERUN_CORE_CGROUP_H
