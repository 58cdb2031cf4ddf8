// Has the kernel copy an untouched tensor from its input file. A file system that clones then
// shares the blocks, and a network file system has its server copy them.

#ifndef PRERUN_PARAMETERS_KERNEL_COPY_H
#define PRERUN_PARAMETERS_KERNEL_COPY_H

#include "capi/parameters/file_id.h"
#include "capi/parameters/staged_file.h"

/// A shorter range is not worth opening its file for.
enum { SMALLEST_KERNEL_COPY = 128 << 10 };

/// As stagedFileWrite, for data that is mapped from `input` at `inputOffset`. It writes whatever
/// the kernel cannot copy, or would copy more slowly.
int stagedFileCopy(const StagedFile *file, int64_t offset, const char *data, size_t size,
                   const FileId *input, int64_t inputOffset);

#endif // PRERUN_PARAMETERS_KERNEL_COPY_H
