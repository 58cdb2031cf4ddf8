#include "passes/transforms/bind/nearest.h"

#include "capi/bridge/text.h"

/// Past this many differing bytes, two names are simply far apart.
enum { LONGEST_COMPARED = 64 };

size_t sharedStart(MlirStringRef a, MlirStringRef b) {
  size_t count = 0;
  while (count < a.length && count < b.length && a.data[count] == b.data[count])
    ++count;
  return count;
}

size_t sharedEnd(MlirStringRef a, MlirStringRef b) {
  size_t count = 0;
  while (count < a.length && count < b.length &&
         a.data[a.length - 1 - count] == b.data[b.length - 1 - count])
    ++count;
  return count;
}

static MlirStringRef textOf(const IndexedName *name) {
  return mlirStringRefCreate(name->name, name->length);
}

static int compareStarts(const void *first, const void *second) {
  return strcmp(((const IndexedName *)first)->name, ((const IndexedName *)second)->name);
}

static int compareEnds(const void *first, const void *second) {
  MlirStringRef a = textOf(first), b = textOf(second);
  size_t shared = sharedEnd(a, b);
  if (shared == a.length || shared == b.length)
    return (a.length > b.length) - (a.length < b.length);
  return a.data[a.length - 1 - shared] - b.data[b.length - 1 - shared];
}

NameIndex nameIndexCreate(PrerunParameterStore store) {
  NameIndex index = {.store = store};
  const StoreSource *sources = storeSources(store);
  for (ptrdiff_t s = 0; s < arrlen(sources); ++s) {
    const char *name;
    json_t *position;
    json_object_foreach (sources[s].names, name, position) {
      IndexedName entry = {name, strlen(name), (ptrdiff_t)json_integer_value(position)};
      arrput(index.byStart, entry);
      arrput(index.byEnd, entry);
    }
  }
  if (index.byStart && index.byEnd) {
    qsort(index.byStart, arrlenu(index.byStart), sizeof(IndexedName), compareStarts);
    qsort(index.byEnd, arrlenu(index.byEnd), sizeof(IndexedName), compareEnds);
  }
  return index;
}

void nameIndexDestroy(NameIndex *index) {
  arrfree(index->byStart);
  arrfree(index->byEnd);
}

/// The edit distance, or more than `most`. Bytes that are only added count for little, since names
/// mostly differ by whole components.
static size_t distance(MlirStringRef a, MlirStringRef b, size_t most) {
  size_t start = sharedStart(a, b);
  a = mlirStringRefCreate(a.data + start, a.length - start);
  b = mlirStringRefCreate(b.data + start, b.length - start);
  size_t end = sharedEnd(a, b);
  a.length -= end;
  b.length -= end;
  size_t longer = a.length > b.length ? a.length : b.length;
  if (!a.length || !b.length)
    return (longer + 7) / 8;
  if (longer > LONGEST_COMPARED)
    return longer;
  return bridgeEditDistance(a, b, (unsigned)(most < longer ? most + 1 : longer));
}

static ptrdiff_t findPlace(const IndexedName *sorted, const IndexedName *name,
                           int (*compare)(const void *, const void *)) {
  ptrdiff_t low = 0;
  for (ptrdiff_t high = arrlen(sorted); low < high;) {
    ptrdiff_t middle = low + (high - low) / 2;
    if (compare(&sorted[middle], name) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

const IndexedName *nameIndexFindNearest(const NameIndex *index, const WantedTensor *tensor,
                                        const bool *isUsed, ptrdiff_t reach) {
  enum { PENALTY = 2 };
  const IndexedName own = {tensor->name, strlen(tensor->name), -1}, *best = NULL;
  size_t least = SIZE_MAX;
  for (int isByEnd = 0; isByEnd < 2; ++isByEnd) {
    const IndexedName *sorted = isByEnd ? index->byEnd : index->byStart;
    ptrdiff_t place = findPlace(sorted, &own, isByEnd ? compareEnds : compareStarts);
    for (ptrdiff_t i = maxInt(place - reach, 0); i < minInt(place + reach, arrlen(sorted)); ++i) {
      size_t cost = distance(textOf(&own), textOf(&sorted[i]), least);
      cost += isUsed[sorted[i].position] ? PENALTY : 0;
      if (cost < least && !storeFit(index->store, sorted[i].position, tensor->type))
        cost += PENALTY;
      best = cost < least ? &sorted[i] : best;
      least = cost < least ? cost : least;
    }
  }
  return best;
}
