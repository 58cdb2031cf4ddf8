#include "capi/parameters/kernel_copy.h"

#include "capi/core/input_pages.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

/// The size of the blocks in which the kernel should copy, or 0 if it should not. Where it can
/// neither clone nor ask a server, it goes through a pipe, which takes twice as long as a write.
static int64_t blockToCopy(int descriptor) {
  struct statfs system;
  if (fstatfs(descriptor, &system) != 0)
    return 0;
  switch ((uint32_t)system.f_type) {
  case EXT4_SUPER_MAGIC:
  case TMPFS_MAGIC:
  case OVERLAYFS_SUPER_MAGIC:
    return 0;
  case XFS_SUPER_MAGIC:
  case BTRFS_SUPER_MAGIC:
    return system.f_bsize;
  default:
    return 1;
  }
}

/// Returns the number of bytes that it has copied.
static int64_t copyRange(const FileId *input, off_t from, int descriptor, off_t to, int64_t size) {
  int source = open(input->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (source < 0)
    return 0;
  // The path may lead to another file by now.
  FileId opened = {.path = input->path};
  bool isSame = fstat(source, &opened.status) == 0 && fileIdEquals(&opened, input);
  int64_t done = 0;
  for (ssize_t part = 1; isSame && part > 0 && done < size; done += maxInt(part, 0))
    part = copy_file_range(source, &from, descriptor, &to, (size_t)(size - done), 0);
  close(source);
  return done;
}

int stagedFileCopy(const StagedFile *file, int64_t offset, const char *data, size_t size,
                   const FileId *input, int64_t inputOffset) {
  int64_t block = blockToCopy(file->descriptor);
  if (!block || block > (int64_t)size || (offset - inputOffset) % block) {
    faultInPages(data, size);
    return stagedFileWrite(file, offset, data, size);
  }
  int64_t head = (block - offset % block) % block;
  int64_t copied = copyRange(input, inputOffset + head, file->descriptor, offset + head,
                             ((int64_t)size - head) / block * block);
  if (file->mapping)
    outputMappingEnd(file->mapping, offset + head, (size_t)copied);
  int64_t rest = head + copied;
  int error = stagedFileWrite(file, offset, data, (size_t)head);
  return error ? error : stagedFileWrite(file, offset + rest, data + rest, size - (size_t)rest);
}
