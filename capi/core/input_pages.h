// A page of a mapped file counts as the process's memory from its first read until it is unmapped.
// Those who stream through an input therefore release its pages behind them.

#ifndef PRERUN_CORE_INPUT_PAGES_H
#define PRERUN_CORE_INPUT_PAGES_H

#include "capi/core/buffer.h"

/// A fault maps the aligned window of this size around it, or else a whole huge page.
enum { FAULT_WINDOW = 64 << 10 };

/// Takes over a read-only mapping of a file, and unmaps it on the last release.
Buffer *bufferOfInputFile(const void *data, size_t size);

/// Maps the pages of these bytes, by reading some. A write from pages that are not mapped falls
/// back to small copies.
void faultInPages(const char *data, size_t size);

/// Says that these bytes will not be read again soon. They stay readable, and in the page cache.
/// It does nothing unless they lie in a buffer of the function above. Thread-safe.
void releaseInputPages(const void *data, size_t size);

#endif // PRERUN_CORE_INPUT_PAGES_H
