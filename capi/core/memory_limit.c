#include "capi/core/memory_limit.h"

#include "capi/core/cgroup.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  /// This much is granted without measuring, so that a small model never pays for a measurement.
  UNMEASURED_BYTES = 4 << 20,
  LEAST_MARGIN = 16 << 20,
  /// For the chunks that threads hold during an export.
  EXPORT_BYTES = 128 << 20
};
static const double secondsUntilStale = 0.1;

static struct {
  pthread_mutex_t lock;
  /// The sentinel of a circular list of all reservations.
  MemoryReservation blocks;
  /// The bytes that were free at the last measurement, and the bytes granted since then.
  int64_t room, granted;
  /// The bytes kept out of `room` for the IR, the threads, and the file pages that are in use.
  int64_t margin;
  /// An upper bound on the size of any reserved block.
  int64_t largest;
  double measuredAt;
  /// Whether a new measurement may find more room.
  bool hasReleased;
  bool (*printsText)(void);
} memory = {.lock = PTHREAD_MUTEX_INITIALIZER,
            .blocks = {.previous = &memory.blocks, .next = &memory.blocks},
            .room = UNMEASURED_BYTES};

void memoryKeepRoomForText(bool (*printsText)(void)) { memory.printsText = printsText; }

/// The process's resident memory, without mapped files.
static int64_t heldBytes(int64_t pageSize) {
  char text[128] = "", *rest;
  int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (file >= 0) {
    (void)!pread(file, text, sizeof text - 1, 0);
    close(file);
  }
  // The first three fields count all pages, resident pages, and resident pages of files.
  (void)!strtoll(text, &rest, 10);
  int64_t resident = strtoll(rest, &rest, 10);
  return (resident - strtoll(rest, NULL, 10)) * pageSize;
}

static int64_t untouchedBytes(MemoryReservation *block, int64_t pageSize) {
  if (block->isResident)
    return 0;
  size_t skew = (uintptr_t)block->data % (size_t)pageSize, size = block->size + skew;
  int64_t count = divideRoundingUp((int64_t)size, pageSize), untouched = count;
  unsigned char *isResident = allocate((size_t)count, 1);
  if (mincore(block->data - skew, size, isResident) == 0)
    for (int64_t i = 0; i < count; ++i)
      untouched -= isResident[i] & 1;
  free(isResident);
  block->isResident = untouched == 0;
  return untouched * pageSize;
}

static void measure(void) {
  int64_t pageSize = sysconf(_SC_PAGESIZE), machine = sysconf(_SC_PHYS_PAGES) * pageSize;
  int64_t untouched = 0;
  memory.largest = 0;
  for (MemoryReservation *block = memory.blocks.next; block != &memory.blocks;
       block = block->next) {
    untouched += untouchedBytes(block, pageSize);
    memory.largest = maxInt(memory.largest, (int64_t)block->size);
  }
  int64_t held = heldBytes(pageSize);
  memory.margin = machine / 4;
  memory.room = machine - memory.margin - held;
  MemoryBound *bounds = cgroupReadBounds(machine);
  for (ptrdiff_t i = 0; i < arrlen(bounds); ++i) {
    int64_t margin = maxInt(bounds[i].limit / 8, LEAST_MARGIN);
    memory.room = minInt(memory.room, bounds[i].limit - margin - maxInt(bounds[i].used, held));
    memory.margin = minInt(memory.margin, margin);
  }
  arrfree(bounds);
  memory.room -= untouched;
  memory.granted = 0;
  memory.hasReleased = false;
  memory.measuredAt = monotonicSeconds();
}

/// The bytes that must stay free after a block is granted. Negative for required memory, which may
/// also use most of the margin.
static int64_t roomToLeave(int64_t size, MemoryNeed need) {
  if (need == MEMORY_REQUIRED)
    return -memory.margin / 4 * 3;
  if (need == MEMORY_OPTIONAL)
    return EXPORT_BYTES;
  if (!memory.printsText || !memory.printsText())
    return 0;
  // The module is printed after the threads have finished, so printing may use half of the margin.
  return maxInt(saturatingMultiply(maxInt(memory.largest, size), 4) - memory.margin / 2, 0);
}

static bool fits(int64_t size, MemoryNeed need) {
  return memory.room - memory.granted - size >= roomToLeave(size, need);
}

static bool isStale(void) { return monotonicSeconds() - memory.measuredAt > secondsUntilStale; }

bool memoryReserve(MemoryReservation *reservation, char *data, size_t size, MemoryNeed need) {
  int64_t bytes = (int64_t)size;
  pthread_mutex_lock(&memory.lock);
  if (fits(bytes, need) ? memory.granted + bytes > UNMEASURED_BYTES && isStale()
                        : memory.hasReleased || isStale())
    measure();
  bool isGranted = fits(bytes, need);
  if (isGranted) {
    memory.granted += bytes;
    memory.largest = maxInt(memory.largest, bytes);
    *reservation = (MemoryReservation){data, size, false, &memory.blocks, memory.blocks.next};
    memory.blocks.next = reservation->next->previous = reservation;
  }
  pthread_mutex_unlock(&memory.lock);
  return isGranted;
}

void memoryRelease(MemoryReservation *reservation) {
  pthread_mutex_lock(&memory.lock);
  reservation->previous->next = reservation->next;
  reservation->next->previous = reservation->previous;
  memory.hasReleased = true;
  pthread_mutex_unlock(&memory.lock);
}
