#include "passes/transforms/fold/small_results.h"

#include "capi/parameters/writer.h"
#include "passes/transforms/fold/identical.h"

/// Where each result goes in the buffer, and then where the last ends. The others take no room.
static int64_t *layOut(const Result *results) {
  enum { MOST_BYTES = 16 << 20 };
  int64_t *offsets = allocate(arrlenu(results) + 1, sizeof(int64_t));
  for (ptrdiff_t i = 0; i < arrlen(results); ++i) {
    const Value *value = results[i].value;
    bool isSmall = results[i].form == FORM_EXPORTED && offsets[i] < MOST_BYTES &&
                   valueBytes(value) <= LARGEST_BATCHED_TENSOR && !valueDenseData(value);
    int64_t lanes = isSmall ? divideRoundingUp(valueBytes(value), MAX_LANE_SIZE) : 0;
    offsets[i + 1] = offsets[i] + lanes * MAX_LANE_SIZE;
  }
  return offsets;
}

static Status computeInto(Engine *engine, Result *results, const int64_t *offsets, Buffer *buffer) {
  Piece *pieces = allocateUninitialised(arrlenu(results) * sizeof(Piece));
  MaterialiseJob *jobs = NULL;
  for (ptrdiff_t i = 0; i < arrlen(results); ++i)
    if (offsets[i + 1] > offsets[i]) {
      arrput(jobs, valueMaterialiseJob(results[i].value, &pieces[i]));
      arrlast(jobs).memory = buffer->data + offsets[i];
    }
  Status status = materialiseResults(engine, jobs, arrlenu(jobs), (MaterialiseSink){0});
  arrfree(jobs);
  free(pieces);
  for (ptrdiff_t i = 0; isOk(status) && i < arrlen(results); ++i)
    if (offsets[i + 1] > offsets[i]) {
      Value *recipe = results[i].value;
      results[i].value = valueOfMemory(&recipe->shape, recipe->size, buffer, offsets[i]);
      valueRelease(recipe);
    }
  return status;
}

Status computeSmallExportedResults(Engine *engine, Result *results) {
  int64_t *offsets = layOut(results), size = offsets[arrlen(results)];
  Buffer *buffer = size && !engine->declinesLargeJobs ? bufferAllocate((size_t)size) : NULL;
  Status status = buffer ? computeInto(engine, results, offsets, buffer) : STATUS_OK;
  bufferRelease(buffer);
  free(offsets);
  return status;
}
