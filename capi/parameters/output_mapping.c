#include "capi/parameters/output_mapping.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>

/// A huge page's worth of the file. Releasing a part of one would unmap it all.
typedef struct {
  atomic_bool isMapped;
  _Atomic int64_t bytesDone;
} Region;

struct OutputMapping {
  Buffer *pages;
  Region *regions;
};

OutputMapping *outputMappingCreate(int descriptor, int64_t size) {
  struct statfs system;
  if (size < 4L * HUGE_PAGE || fstatfs(descriptor, &system) != 0 ||
      (system.f_type != EXT4_SUPER_MAGIC && system.f_type != XFS_SUPER_MAGIC &&
       system.f_type != OVERLAYFS_SUPER_MAGIC && system.f_type != TMPFS_MAGIC))
    return NULL;
  Buffer *pages = bufferAdoptMapping(
      mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0), (size_t)size);
  // Linux has this advice from 5.14 on.
  if (!pages || madvise(pages->data, 0, MADV_POPULATE_WRITE) != 0) {
    bufferRelease(pages);
    return NULL;
  }
  madvise(pages->data, pages->size, MADV_HUGEPAGE);
  madvise(pages->data, pages->size, MADV_RANDOM);
  OutputMapping *mapping = allocate(1, sizeof(OutputMapping));
  *mapping =
      (OutputMapping){pages, allocate((size_t)divideRoundingUp(size, HUGE_PAGE), sizeof(Region))};
  return mapping;
}

void outputMappingDestroy(OutputMapping *mapping) {
  if (!mapping)
    return;
  bufferRelease(mapping->pages);
  free(mapping->regions);
  free(mapping);
}

char *outputMappingData(const OutputMapping *mapping) { return mapping->pages->data; }

static int64_t regionSize(const OutputMapping *mapping, int64_t region) {
  return minInt(HUGE_PAGE, (int64_t)mapping->pages->size - region * HUGE_PAGE);
}

static int advise(const OutputMapping *mapping, int64_t region, int advice) {
  while (madvise(mapping->pages->data + region * HUGE_PAGE, (size_t)regionSize(mapping, region),
                 advice) != 0)
    if (errno != EINTR)
      return errno;
  return 0;
}

int outputMappingBegin(OutputMapping *mapping, int64_t offset, size_t size) {
  // Backwards, since the thread with the range before this one may be busy with the first region.
  for (int64_t i = divideRoundingUp(offset + (int64_t)size, HUGE_PAGE) - 1; i >= offset / HUGE_PAGE;
       --i) {
    int error = mapping->regions[i].isMapped ? 0 : advise(mapping, i, MADV_POPULATE_WRITE);
    if (error)
      return error == EFAULT ? ENOSPC : error;
    mapping->regions[i].isMapped = true;
  }
  return 0;
}

void outputMappingEnd(OutputMapping *mapping, int64_t offset, size_t size) {
  for (int64_t end = offset + (int64_t)size, part; offset < end; offset += part) {
    int64_t i = offset / HUGE_PAGE;
    part = minInt(end, (i + 1) * HUGE_PAGE) - offset;
    int64_t done = mapping->regions[i].bytesDone += part;
    if (done == regionSize(mapping, i) && mapping->regions[i].isMapped)
      advise(mapping, i, MADV_DONTNEED);
  }
}

void outputMappingPrefault(OutputMapping *mapping, int64_t offset, size_t size) {
  // A region that two ranges share is left to the range in which it starts.
  for (int64_t i = divideRoundingUp(offset, HUGE_PAGE); i * HUGE_PAGE < offset + (int64_t)size;
       ++i) {
    advise(mapping, i, MADV_POPULATE_READ);
    advise(mapping, i, MADV_DONTNEED);
  }
}
