#include "passes/transforms/fold/identical.h"

#include "capi/parameters/fingerprint.h"
#include "passes/plan/dry_run.h"

/// Whole tensors are read a slab at a time.
enum { SLAB_BYTES = 8 << 20 };

/// Whether a dry run leaves the elements unread. It then knows the value only by its address.
static bool isUnread(const Engine *engine, const Value *value) {
  return engine->declinesLargeJobs && shapeElements(&value->shape) > DRY_RUN_MOST_ELEMENTS;
}

/// A small value may still take so long that a dry run declines it.
static Status okIfDeclined(const Engine *engine, Status status) {
  return engine->hasDeclined && status.reason == REASON_WORK ? STATUS_OK : status;
}

/// The longest box of `frame` that is a run of at most `count` elements from position `first`.
static Box boxOfRun(const Box *frame, int64_t first, int64_t count) {
  Box box = {.rank = frame->rank};
  bool coversInner = true;
  for (int axis = frame->rank - 1; axis >= 0; --axis) {
    int64_t extent = frame->extents[axis];
    box.origin[axis] = first % extent;
    box.extents[axis] = coversInner ? minInt(count, extent - box.origin[axis]) : 1;
    first /= extent;
    count /= extent;
    coversInner &= box.extents[axis] == extent && count > 0;
  }
  return box;
}

/// Adds to the stb_ds array the jobs that put `size` bytes of the value, from `start`, in `memory`.
static void addRangeJobs(MaterialiseJob **jobs, const Value *value, int64_t start, int64_t size,
                         char *memory) {
  Piece single;
  MaterialiseJob all = valueMaterialiseJob(value, &single);
  for (int64_t done = 0; done < size;) {
    Box box = boxOfRun(&all.whole, (start + done) / value->size, (size - done) / value->size);
    Piece *pieces = allocateUninitialised((size_t)all.numPieces * sizeof(Piece));
    for (ptrdiff_t i = 0; i < all.numPieces; ++i) {
      pieces[i] = all.pieces[i];
      for (int axis = 0; axis < box.rank; ++axis)
        pieces[i].offsets[axis] -= box.origin[axis];
    }
    arrput(*jobs, ((MaterialiseJob){boxOfExtents(box.rank, box.extents), pieces, all.numPieces,
                                    memory + done, 0}));
    done += productOf(box.extents, box.rank) * value->size;
  }
}

/// Frees the jobs.
static Status runJobs(Engine *engine, MaterialiseJob *jobs) {
  Status status = materialiseResults(engine, jobs, arrlenu(jobs), (MaterialiseSink){0});
  for (ptrdiff_t i = 0; i < arrlen(jobs); ++i)
    free((void *)jobs[i].pieces);
  arrfree(jobs);
  return status;
}

/// Hashes `count` runs of the sample, from `first` on.
static Status hashRuns(Engine *engine, const Value *value, int first, int count, uint64_t *hash) {
  int64_t size = valueBytes(value);
  assert(size >= SAMPLE_BYTES && !valueIsSplat(value));
  const char *data = valueDenseData(value);
  *hash = (uintptr_t)(data ? data : (const char *)value);
  if (isUnread(engine, value))
    return STATUS_OK;
  _Alignas(MAX_LANE_SIZE) char runs[SAMPLE_RUNS][SAMPLE_RUN_BYTES];
  MaterialiseJob *jobs = NULL;
  for (int i = 0; i < count; ++i) {
    int64_t start = sampleRunStart(size, first + i);
    if (data)
      memcpy(runs[i], data + start, SAMPLE_RUN_BYTES);
    else
      addRangeJobs(&jobs, value, start, SAMPLE_RUN_BYTES, runs[i]);
  }
  Status status = jobs ? runJobs(engine, jobs) : STATUS_OK;
  if (isOk(status))
    *hash = hashBytes(runs, (size_t)count * SAMPLE_RUN_BYTES, 0);
  // Each run has mapped up to a huge page.
  Piece single;
  MaterialiseJob all = valueMaterialiseJob(value, &single);
  materialiseJobReleaseInputs(&all);
  return okIfDeclined(engine, status);
}

Status valueHashSample(Engine *engine, const Value *value, uint64_t *hash) {
  return hashRuns(engine, value, 0, SAMPLE_RUNS, hash);
}

/// Start it with `value`, and zeros otherwise. Release `buffer` at the end.
typedef struct {
  const Value *value;
  Buffer *buffer;
  /// The slab that was read last.
  const char *data;
  size_t size;
} SlabReader;

static Status readSlab(Engine *engine, SlabReader *reader, int64_t start) {
  const Value *value = reader->value;
  reader->size = (size_t)minInt(SLAB_BYTES, valueBytes(value) - start);
  if (valueDenseData(value)) {
    reader->data = valueDenseData(value) + start;
    return STATUS_OK;
  }
  reader->buffer = reader->buffer ? reader->buffer : bufferAllocate(reader->size);
  if (!reader->buffer)
    return staysFor(REASON_MEMORY);
  reader->data = reader->buffer->data;
  MaterialiseJob *jobs = NULL;
  addRangeJobs(&jobs, value, start, (int64_t)reader->size, reader->buffer->data);
  return runJobs(engine, jobs);
}

Status valuesAreIdentical(Engine *engine, const Value *a, const Value *b, bool *areSame) {
  *areSame = true;
  if (valueDenseData(a) && valueDenseData(a) == valueDenseData(b))
    return STATUS_OK;
  *areSame = !isUnread(engine, a) && !isUnread(engine, b);
  SlabReader first = {.value = a}, second = {.value = b};
  Status status = STATUS_OK;
  for (int64_t start = 0; *areSame && start < valueBytes(a); start += SLAB_BYTES) {
    status = readSlab(engine, &first, start);
    if (isOk(status))
      status = readSlab(engine, &second, start);
    assert(failed(status) || (first.data && second.data));
    *areSame = isOk(status) && memcmp(first.data, second.data, first.size) == 0;
  }
  bufferRelease(first.buffer);
  bufferRelease(second.buffer);
  return okIfDeclined(engine, status);
}

static Status valueHashWhole(Engine *engine, const Value *value, uint64_t *hash) {
  if (isUnread(engine, value))
    return STATUS_OK;
  SlabReader reader = {.value = value};
  Status status = STATUS_OK;
  for (int64_t start = 0; isOk(status) && start < valueBytes(value); start += SLAB_BYTES) {
    status = readSlab(engine, &reader, start);
    if (isOk(status))
      *hash = hashBytes(reader.data, reader.size, *hash);
  }
  bufferRelease(reader.buffer);
  return okIfDeclined(engine, status);
}

/// Adds `content` if its key is new. Otherwise it compares the elements.
static Status findOrAdd(KnownContent **map, Engine *engine, KnownContent *content,
                        bool *isSettled) {
  const KnownContent *known = hmgetp_null(*map, content->key);
  *isSettled = !known;
  if (!known) {
    hmputs(*map, *content);
    return STATUS_OK;
  }
  TRY(valuesAreIdentical(engine, known->value, content->value, isSettled));
  if (*isSettled)
    content->number = known->number;
  return STATUS_OK;
}

static Status findOrAddBySample(ContentSet *set, Engine *engine, KnownContent *content) {
  bool isSettled;
  TRY(valueHashSample(engine, content->value, &content->key.hash));
  TRY(findOrAdd(&set->bySample, engine, content, &isSettled));
  if (isSettled)
    return STATUS_OK;
  // Many sparse tensors may share a sample, and comparing each with each would be quadratic.
  TRY(valueHashWhole(engine, content->value, &content->key.hash));
  return findOrAdd(&set->byWhole, engine, content, &isSettled);
}

Status contentSetFindOrAdd(ContentSet *set, Engine *engine, MlirType type, const Value *value,
                           ptrdiff_t *number) {
  KnownContent content = {.key.type = type, .value = value, .number = *number};
  // The ends of a tensor are often padding.
  TRY(hashRuns(engine, value, SAMPLE_RUNS / 2, 1, &content.key.hash));
  KnownContent *known = hmgetp_null(set->byRun, content.key);
  if (!known) {
    hmputs(set->byRun, content);
    return STATUS_OK;
  }
  if (!known->isSampled) {
    known->isSampled = true;
    KnownContent first = *known;
    TRY(findOrAddBySample(set, engine, &first));
  }
  TRY(findOrAddBySample(set, engine, &content));
  *number = content.number;
  return STATUS_OK;
}

void contentSetDestroy(ContentSet *set) {
  hmfree(set->byRun);
  hmfree(set->bySample);
  hmfree(set->byWhole);
}
