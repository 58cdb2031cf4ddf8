#include "passes/eval/engine.h"

#include "capi/core/threads.h"

/// Work whose amount follows from shapes may take a minute or two on one core, since an op that
/// needs more is refused before it starts. That covers the products of the largest real weights.
static const int64_t defaultWeightedWork = (int64_t)WEIGHT_DOT << 42;
/// Interpreted steps and open loops are known to be too many only once they have run. They count
/// this many times over, and so end after a few seconds.
enum { UNFORESEEN_WORK = 32 };
static const int64_t defaultLargestValue = (int64_t)1 << 34;
static const size_t heapBeforeSpilling = (size_t)256 << 20;

void engineInit(Engine *engine, MlirContext context, EngineLimits limits) {
  *engine = (Engine){.context = context, .kernels = kernelsForThisMachine(), .limits = limits};
  // An embedder that was linked with -ffast-math flushes denormals.
  fegetenv(&engine->callersMode);
  fesetenv(FE_DFL_ENV);
}

void engineDestroy(Engine *engine) { fesetenv(&engine->callersMode); }

Status errorOfCancelledRun(MlirLocation location) {
  return errorAt(location, "the run was cancelled");
}

static int64_t workLimit(const Engine *engine) {
  return engine->limits.maxWork < 0 ? defaultWeightedWork : engine->limits.maxWork;
}

static int64_t workOf(const Engine *engine, int64_t steps, int64_t weight) {
  if (engine->limits.limitsOnlyOpenLoops && !engine->openLoops)
    return 0;
  if (engine->limits.maxWork >= 0)
    return steps;
  bool isForeseen = weight < WEIGHT_INTERPRETED && !engine->openLoops;
  return saturatingMultiply(saturatingMultiply(steps, weight), isForeseen ? 1 : UNFORESEEN_WORK);
}

static bool decline(Engine *engine) {
  engine->hasDeclined = true;
  return engineFail(engine, REASON_WORK);
}

bool engineCharge(Engine *engine, int64_t steps, int64_t weight) {
  if (engine->openLoops && engine->declinesOpenLoops)
    return decline(engine);
  engine->workDone = saturatingAdd(engine->workDone, workOf(engine, steps, weight));
  return (engine->workDone <= workLimit(engine) && !engineIsCancelled(engine)) ||
         engineFail(engine, REASON_WORK);
}

bool engineAccepts(Engine *engine, int64_t steps) {
  enum { LARGEST_SMALL_JOB = 1 << 20 };
  return !engine->declinesLargeJobs || steps <= LARGEST_SMALL_JOB || decline(engine);
}

bool engineForeseeRepeats(Engine *engine, int64_t since, int64_t times) {
  int64_t coming = saturatingMultiply(engine->workDone - since, times);
  return saturatingAdd(engine->workDone, coming) <= workLimit(engine) ||
         engineFail(engine, REASON_WORK);
}

bool engineCanAfford(const Engine *engine, int64_t elements) {
  return engine->limits.limitsOnlyOpenLoops ||
         elements <= (engine->limits.maxWork < 0 ? defaultLargestValue : engine->limits.maxWork);
}

typedef struct {
  Engine *engine;
  Buffer *memory;
} CountedBuffer;

static void releaseCounted(Buffer *buffer) {
  CountedBuffer *counted = buffer->userData;
  counted->engine->heapBytes -= buffer->size;
  bufferRelease(counted->memory);
  free(counted);
}

static Buffer *allocateCounted(Engine *engine, size_t size, MemoryNeed need) {
  Buffer *memory = bufferAllocateFor(size, need);
  if (!memory)
    return NULL;
  CountedBuffer *counted = allocate(1, sizeof(CountedBuffer));
  *counted = (CountedBuffer){engine, memory};
  engine->heapBytes += size;
  Buffer *buffer = bufferBorrow(memory->data, size, releaseCounted, counted);
  buffer->isWritable = true;
  return buffer;
}

bool engineHasRoom(const Engine *engine, int64_t bytes) {
  return engine->limits.spillFolder && engine->heapBytes + (size_t)bytes <= heapBeforeSpilling;
}

Buffer *engineAllocate(Engine *engine, int64_t bytes) {
  enum { SMALLEST_COUNTED = 1 << 12, SMALLEST_FILE = 1 << 16 };
  size_t size = (size_t)bytes;
  bool maySpill = engine->limits.spillFolder && size >= SMALLEST_COUNTED;
  Buffer *buffer = NULL;
  if (!maySpill)
    buffer = bufferAllocateFor(size, MEMORY_FOR_VALUE);
  else if (size < SMALLEST_FILE)
    buffer = allocateCounted(engine, size, MEMORY_FOR_VALUE);
  else if (engineHasRoom(engine, bytes))
    buffer = allocateCounted(engine, size, MEMORY_OPTIONAL);
  if (!buffer && maySpill)
    buffer = bufferAllocateOnDisk(size, engine->limits.spillFolder);
  if (!buffer)
    engineFail(engine, REASON_MEMORY);
  return buffer;
}

typedef struct {
  void (*worker)(void *);
  void *userData;
} Workers;

static void runInDefaultMode(void *userData) {
  const Workers *workers = userData;
  fenv_t before;
  fegetenv(&before);
  fesetenv(FE_DFL_ENV);
  workers->worker(workers->userData);
  fesetenv(&before);
}

void engineRunWorkers(Engine *engine, int64_t most, void (*worker)(void *), void *userData) {
  if (most > 1)
    runOnThreads(engine->context, most, runInDefaultMode, &(Workers){worker, userData});
  else
    worker(userData);
}
