#include "passes/eval/tiles/sort.h"

typedef struct {
  uint64_t key;
  int64_t position;
} Entry;

static void sortByInsertion(Entry *entries, int64_t count) {
  for (int64_t i = 1; i < count; ++i) {
    Entry entry = entries[i];
    int64_t at = i;
    for (; at && entries[at - 1].key > entry.key; --at)
      entries[at] = entries[at - 1];
    entries[at] = entry;
  }
}

/// A stable radix sort, from the lowest byte up. Returns whichever array holds the result.
static Entry *sortEntries(Entry *entries, Entry *spare, int64_t count, int keySize) {
  enum { FEWEST_BY_RADIX = 48, DIGITS = 256 };
  if (count < FEWEST_BY_RADIX) {
    sortByInsertion(entries, count);
    return entries;
  }
  for (int shift = 0; shift < 8 * keySize; shift += 8) {
    int64_t places[DIGITS] = {0};
    for (int64_t i = 0; i < count; ++i)
      ++places[entries[i].key >> shift & (DIGITS - 1)];
    if (places[entries->key >> shift & (DIGITS - 1)] == count)
      continue;
    for (int64_t digit = 0, start = 0; digit < DIGITS; ++digit) {
      start += places[digit];
      places[digit] = start - places[digit];
    }
    for (int64_t i = 0; i < count; ++i)
      spare[places[entries[i].key >> shift & (DIGITS - 1)]++] = entries[i];
    Entry *sorted = spare;
    spare = entries;
    entries = sorted;
  }
  return entries;
}

static bool tiesDiffer(const Entry *entries, int64_t count, Column column) {
  for (int64_t i = 1; i < count; ++i)
    if (entries[i].key == entries[i - 1].key &&
        memcmp(column.data + entries[i].position * column.size,
               column.data + entries[i - 1].position * column.size, (size_t)column.size) != 0)
      return true;
  return false;
}

typedef struct {
  Engine *engine;
  const Sorting *sorting;
  atomic_int_fast64_t nextLine;
  atomic_int reason;
} Lines;

/// `room` holds two entries, and an offset, for each element of a line.
static Reason sortLine(const Lines *lines, int64_t line, char *room) {
  const Sorting *sorting = lines->sorting;
  const Kernels *kernels = lines->engine->kernels;
  int64_t count = sorting->length, stride = sorting->stride;
  int64_t first = line / stride * stride * count + line % stride;
  Entry *entries = (Entry *)room, *spare = entries + count;
  int64_t *offsets = (int64_t *)(spare + count), keySize = sorting->keys.size;
  for (int64_t i = 0; i < count; ++i)
    entries[i] = (Entry){0, first + i * stride};
  kernels->copy[sizeClass(sorting->keys.size)](
      (Plane){room, 0, sizeof(Entry)},
      (Plane){sorting->keys.data + first * keySize, 0, stride * keySize}, 1, count);
  const Entry *sorted = sortEntries(entries, spare, count, sorting->keys.size);
  // An entry is as large as any element.
  char *moved = (char *)(sorted == entries ? spare : entries);
  for (int c = 0; c < sorting->numColumns; ++c) {
    Column column = sorting->columns[c];
    if (!sorting->isStable && tiesDiffer(sorted, count, column))
      return REASON_UNSPECIFIED;
    for (int64_t i = 0; i < count; ++i)
      offsets[i] = sorted[i].position * column.size;
    kernels->gather[sizeClass(column.size)](moved, column.data, 0, offsets, count);
    kernels->copy[sizeClass(column.size)](
        (Plane){column.data + first * column.size, 0, stride * column.size},
        (Plane){moved, 0, column.size}, 1, count);
  }
  return REASON_NONE;
}

static void sortSomeLines(void *userData) {
  enum { BATCHES = 64, BYTES_PER_ELEMENT = 2 * sizeof(Entry) + sizeof(int64_t) };
  Lines *lines = userData;
  int64_t numLines = lines->sorting->numLines, batch = divideRoundingUp(numLines, BATCHES);
  Buffer *room =
      bufferAllocateFor((size_t)lines->sorting->length * BYTES_PER_ELEMENT, MEMORY_FOR_VALUE);
  Reason reason = room ? REASON_NONE : REASON_MEMORY;
  for (int64_t first; !reason && (first = atomic_fetch_add(&lines->nextLine, batch)) < numLines;)
    for (int64_t line = first; !reason && line < minInt(first + batch, numLines); ++line)
      reason = engineIsCancelled(lines->engine) ? REASON_WORK : sortLine(lines, line, room->data);
  if (reason)
    atomic_store(&lines->reason, (int)reason);
  bufferRelease(room);
}

bool sortLines(Engine *engine, const Sorting *sorting) {
  enum { ELEMENTS_WORTH_A_THREAD = 1 << 13 };
  int64_t elements = sorting->numLines * sorting->length;
  if (!engineCharge(engine, elements, sorting->keys.size * (int64_t)WEIGHT_SCALAR) ||
      !engineAccepts(engine, elements))
    return false;
  Lines lines = {.engine = engine, .sorting = sorting};
  engineRunWorkers(engine, minInt(sorting->numLines, elements / ELEMENTS_WORTH_A_THREAD),
                   sortSomeLines, &lines);
  return !lines.reason || engineFail(engine, (Reason)lines.reason);
}
