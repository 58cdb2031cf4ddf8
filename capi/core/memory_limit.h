// Keeps tensor data within the memory of the machine and of the process's container. malloc alone
// cannot do that: Linux overcommits, and kills the process when it touches too many pages.

#ifndef PRERUN_CORE_MEMORY_LIMIT_H
#define PRERUN_CORE_MEMORY_LIMIT_H

#include "capi/core/support.h"

/// How badly a block is needed. A block that is needed less must leave more memory free.
typedef enum {
  /// Without it, the run may fail.
  MEMORY_REQUIRED,
  /// Without it, an op is not folded.
  MEMORY_FOR_VALUE,
  /// Without it, the data goes to disk.
  MEMORY_OPTIONAL
} MemoryNeed;

/// The record of a block of the heap. It must not move while it is reserved.
typedef struct MemoryReservation {
  char *data;
  size_t size;
  /// Whether all its pages have been touched, so that the kernel counts them as used.
  bool isResident;
  struct MemoryReservation *previous, *next;
} MemoryReservation;

/// Whether the block, which is allocated but not yet touched, fits beside all that the process
/// holds or has reserved. Both functions are thread-safe.
bool memoryReserve(MemoryReservation *reservation, char *data, size_t size, MemoryNeed need);
void memoryRelease(MemoryReservation *reservation);

/// MLIR prints a constant through two copies in hex, which take four times its size. While
/// `printsText` returns true, each value must leave enough memory to print the largest block.
void memoryKeepRoomForText(bool (*printsText)(void));

#endif // PRERUN_CORE_MEMORY_LIMIT_H
