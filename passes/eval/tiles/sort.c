#include "passes/eval/tiles/sort.h"

/// Up to 32 bits of a key, above the element's position in its line.
typedef uint64_t Entry;
enum { POSITION_BITS = 32, KEY_BYTES = 4 };

static int64_t positionOf(Entry entry) { return (uint32_t)entry; }

/// Each entry goes after those that are less, or equal in their keys and earlier.
static void sortByCounting(const Entry *entries, Entry *sorted, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    int64_t place = 0;
    Entry first = entries[i] >> POSITION_BITS << POSITION_BITS, last = first | UINT32_MAX;
    for (int64_t j = 0; j < count; ++j)
      place += j < i ? entries[j] <= last : entries[j] < first;
    sorted[place] = entries[i];
  }
}

/// A stable radix sort, from the lowest byte of the keys up. Returns whichever array holds the
/// result.
static Entry *sortEntries(Entry *entries, Entry *spare, int64_t count) {
  enum { FEWEST_BY_RADIX = 40, DIGITS = 256 };
  if (count < FEWEST_BY_RADIX) {
    sortByCounting(entries, spare, count);
    return spare;
  }
  uint32_t places[KEY_BYTES][DIGITS] = {{0}};
  for (int64_t i = 0; i < count; ++i)
    for (int byte = 0; byte < KEY_BYTES; ++byte)
      ++places[byte][entries[i] >> (POSITION_BITS + 8 * byte) & (DIGITS - 1)];
  for (int byte = 0; byte < KEY_BYTES; ++byte) {
    int shift = POSITION_BITS + 8 * byte;
    uint32_t *own = places[byte];
    if (own[*entries >> shift & (DIGITS - 1)] == count)
      continue;
    for (uint32_t digit = 0, start = 0; digit < DIGITS; ++digit) {
      start += own[digit];
      own[digit] = start - own[digit];
    }
    for (int64_t i = 0; i < count; ++i)
      spare[own[entries[i] >> shift & (DIGITS - 1)]++] = entries[i];
    Entry *sorted = spare;
    spare = entries;
    entries = sorted;
  }
  return entries;
}

/// Puts the positions of a line in `order`, by the low half of each key and then by the high one.
/// `room` holds two entries for each.
static void findOrder(const uint64_t *keys, int keySize, int64_t count, Entry *room,
                      int64_t *order) {
  for (int64_t i = 0; i < count; ++i)
    order[i] = i;
  for (int byte = 0; byte < keySize; byte += KEY_BYTES) {
    for (int64_t i = 0; i < count; ++i)
      room[i] = keys[order[i]] >> 8 * byte << POSITION_BITS | (Entry)order[i];
    const Entry *sorted = sortEntries(room, room + count, count);
    for (int64_t i = 0; i < count; ++i)
      order[i] = positionOf(sorted[i]);
  }
}

typedef struct {
  Engine *engine;
  const Sorting *sorting;
  /// A batch is some neighbouring lines, which are moved together. They lie `lineStride` elements
  /// apart within a group.
  int64_t linesPerBatch, linesPerGroup, lineStride, numBatches;
  atomic_int_fast64_t nextBatch;
  atomic_int reason;
} Lines;

/// One thread's arrays, each with an item for every element of a batch.
typedef struct {
  uint64_t *keys;
  int64_t *order, *offsets;
  /// Its items are as large as any element, and as two entries.
  char *moved;
} SortMemory;

static bool tiesDiffer(const SortMemory *memory, int64_t count, int64_t length, int size) {
  for (int64_t first = 0; first < count; first += length) {
    const uint64_t *keys = memory->keys + first;
    for (int64_t i = first + 1; i < first + length; ++i)
      if (keys[memory->order[i]] == keys[memory->order[i - 1]] &&
          memcmp(memory->moved + i * size, memory->moved + (i - 1) * size, (size_t)size) != 0)
        return true;
  }
  return false;
}

static Reason sortBatch(const Lines *lines, int64_t batch, const SortMemory *memory) {
  const Sorting *sorting = lines->sorting;
  const Kernels *kernels = lines->engine->kernels;
  int64_t length = sorting->length, stride = sorting->stride;
  int64_t batchesPerGroup = divideRoundingUp(lines->linesPerGroup, lines->linesPerBatch);
  int64_t line = batch % batchesPerGroup * lines->linesPerBatch;
  int64_t numLines = minInt(lines->linesPerBatch, lines->linesPerGroup - line),
          count = numLines * length;
  int64_t first =
      batch / batchesPerGroup * lines->linesPerGroup * length + line * lines->lineStride;
  int size = sorting->keys.size;
  kernels->copy[sizeClass(size)](
      (Plane){memory->moved, length * size, size},
      (Plane){sorting->keys.data + first * size, lines->lineStride * size, stride * size}, numLines,
      length);
  kernels->lanes[OP_ZERO_EXTEND][sizeClass(size)][sizeClass(sizeof(uint64_t))](
      memory->keys, memory->moved, NULL, NULL, count, 0);
  for (int64_t at = 0; at < count; at += length)
    findOrder(memory->keys + at, size, length, (Entry *)memory->moved, memory->order + at);
  for (int c = 0; c < sorting->numColumns; ++c) {
    size = sorting->columns[c].size;
    Plane own = {sorting->columns[c].data + first * size, lines->lineStride * size, stride * size};
    for (int64_t row = 0, i = 0; row < numLines; ++row)
      for (; i < (row + 1) * length; ++i)
        memory->offsets[i] = row * own.row + memory->order[i] * own.column;
    kernels->gather[sizeClass(size)](memory->moved, own.data, 0, memory->offsets, count);
    if (!sorting->isStable && tiesDiffer(memory, count, length, size))
      return REASON_UNSPECIFIED;
    kernels->copy[sizeClass(size)](own, (Plane){memory->moved, length * size, size}, numLines,
                                   length);
  }
  return REASON_NONE;
}

static void sortSomeLines(void *userData) {
  Lines *lines = userData;
  int64_t count = lines->linesPerBatch * lines->sorting->length;
  Buffer *room =
      bufferAllocateFor((size_t)count * (3 * sizeof(int64_t) + MAX_LANE_SIZE), MEMORY_FOR_VALUE);
  if (!room) {
    atomic_store(&lines->reason, REASON_MEMORY);
    return;
  }
  int64_t *items = (int64_t *)room->data;
  SortMemory memory = {(uint64_t *)items, items + count, items + 2 * count,
                       (char *)(items + 3 * count)};
  for (int64_t batch; !atomic_load(&lines->reason) &&
                      (batch = atomic_fetch_add(&lines->nextBatch, 1)) < lines->numBatches;) {
    Reason reason =
        engineIsCancelled(lines->engine) ? REASON_WORK : sortBatch(lines, batch, &memory);
    if (reason)
      atomic_store(&lines->reason, (int)reason);
  }
  bufferRelease(room);
}

bool sortLines(Engine *engine, const Sorting *sorting) {
  enum { ELEMENTS_WORTH_A_THREAD = 1 << 13, ELEMENTS_PER_BATCH = 1 << 13 };
  int64_t elements = sorting->numLines * sorting->length;
  if (sorting->length > UINT32_MAX)
    return engineFail(engine, REASON_LIMIT);
  if (!engineCharge(engine, elements, sorting->keys.size * (int64_t)WEIGHT_SCALAR) ||
      !engineAccepts(engine, elements))
    return false;
  bool areRows = sorting->stride == 1;
  Lines lines = {.engine = engine,
                 .sorting = sorting,
                 .linesPerGroup = areRows ? sorting->numLines : sorting->stride,
                 .lineStride = areRows ? sorting->length : 1};
  lines.linesPerBatch =
      minInt(lines.linesPerGroup, divideRoundingUp(ELEMENTS_PER_BATCH, sorting->length));
  lines.numBatches = sorting->numLines / lines.linesPerGroup *
                     divideRoundingUp(lines.linesPerGroup, lines.linesPerBatch);
  engineRunWorkers(engine, minInt(lines.numBatches, elements / ELEMENTS_WORTH_A_THREAD),
                   sortSomeLines, &lines);
  return !lines.reason || engineFail(engine, (Reason)lines.reason);
}
