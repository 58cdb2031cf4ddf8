// A shared mapping of a new file. A write holds the file's lock while it allocates pages and copies
// into them, so one thread at a time can do it. Any number of threads can fill a mapping.

#ifndef PRERUN_PARAMETERS_OUTPUT_MAPPING_H
#define PRERUN_PARAMETERS_OUTPUT_MAPPING_H

#include "capi/core/buffer.h"

/// Its functions are thread-safe, and take a range of the file.
typedef struct OutputMapping OutputMapping;

/// Null if the file is small, or its file system would ask a disk or a server for each new page.
OutputMapping *outputMappingCreate(int descriptor, int64_t size);

/// Accepts null.
void outputMappingDestroy(OutputMapping *mapping);

char *outputMappingData(const OutputMapping *mapping);

/// Makes a range writable. Returns 0 or an errno value, where a store would raise SIGBUS.
int outputMappingBegin(OutputMapping *mapping, int64_t offset, size_t size);

/// Counts a range as complete, however it was written, and releases the pages that now are.
void outputMappingEnd(OutputMapping *mapping, int64_t offset, size_t size);

/// Allocates the pages of a range ahead of a write, which then holds the lock only to copy.
void outputMappingPrefault(OutputMapping *mapping, int64_t offset, size_t size);

#endif // PRERUN_PARAMETERS_OUTPUT_MAPPING_H
