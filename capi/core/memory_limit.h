// Keeps tensor data within the memory of the machine and of the process's container. The kernel
// would grant more, and kill the process once that was touched.

#ifndef PRERUN_CORE_MEMORY_LIMIT_H
#define PRERUN_CORE_MEMORY_LIMIT_H

#include "capi/core/support.h"

/// The less a refusal costs, the more room a block must leave for the others.
typedef enum {
  /// Without it, the run may fail.
  MEMORY_REQUIRED,
  /// Without it, an op stays.
  MEMORY_FOR_VALUE,
  /// Without it, the data goes to disk.
  MEMORY_OPTIONAL
} MemoryNeed;

/// The record of a block of the heap. It must not move while it is reserved.
typedef struct Reservation {
  char *data;
  size_t size;
  /// Once it is, the kernel's figures include it.
  bool isResident;
  struct Reservation *previous, *next;
} Reservation;

/// Whether the block, which is allocated but not yet touched, fits beside all that the process
/// holds or has reserved. Both functions are thread-safe.
bool memoryReserve(Reservation *reservation, char *data, size_t size, MemoryNeed need);
void memoryRelease(Reservation *reservation);

/// MLIR prints a constant through two copies in hex, which take four times its size. While
/// `printsText` says so, each value must leave room to print the largest block.
void memoryKeepRoomForText(bool (*printsText)(void));

#endif // PRERUN_CORE_MEMORY_LIMIT_H
