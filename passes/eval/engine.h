// What one evaluation may use (kernels, threads, memory, work), and why it last failed.

#ifndef PRERUN_EVAL_ENGINE_H
#define PRERUN_EVAL_ENGINE_H

#include "capi/core/buffer.h"
#include "capi/core/status.h"
#include "passes/eval/kernels.h"

#include <fenv.h>

typedef struct {
  /// Scalar steps allowed for one op. Negative for the default, which weighs steps by their time.
  int64_t maxWork;
  /// Whether work is free outside the loops that have no known count of trips.
  bool limitsOnlyOpenLoops;
  /// If not null, temporaries past a fixed amount of heap go to nameless files in this folder.
  const char *spillFolder;
  /// As in PrerunPassConfig. May be null.
  bool (*isCancelled)(void *userData);
  void *userData;
} EngineLimits;

/// Used from one thread, which it puts in the default floating-point mode until it is destroyed.
typedef struct {
  MlirContext context;
  const Kernels *kernels;
  EngineLimits limits;
  int64_t workDone;
  /// How many running loops have no known count of trips. Their work has a smaller budget.
  int openLoops;
  size_t heapBytes;
  /// Why the last rule or builder failed.
  Status status;
  /// Whether some value is to check its requirements only as it is stored.
  bool hasDeferredChecks;
  /// Whether large jobs are declined, as in a dry run.
  bool declinesLargeJobs;
  /// Whether open loops are declined too, since on stand-in values they may never end.
  bool declinesOpenLoops;
  /// Whether a job has been declined since the caller cleared this.
  bool hasDeclined;
  fenv_t callersMode;
} Engine;

void engineInit(Engine *engine, MlirContext context, EngineLimits limits);

/// With a spill folder, the engine's buffers must have been released.
void engineDestroy(Engine *engine);

/// Long loops ask this, on any thread, and then fail as if their work budget were spent.
static inline bool engineIsCancelled(const Engine *engine) {
  return engine->limits.isCancelled && engine->limits.isCancelled(engine->limits.userData);
}

/// Emits the error with which a cancelled run fails.
Status errorOfCancelledRun(MlirLocation location);

/// Records the reason. Returns false, so that a caller can return it.
static inline bool engineFail(Engine *engine, Reason reason) {
  engine->status = staysFor(reason);
  return false;
}

/// Records a failure in the same way. True if there is none.
static inline bool engineCheck(Engine *engine, Status status) {
  if (failed(status))
    engine->status = status;
  return isOk(status);
}

/// Turns what a rule or builder returned into a status.
static inline Status engineStatus(const Engine *engine, bool succeeded) {
  assert(succeeded || failed(engine->status));
  return succeeded ? STATUS_OK : engine->status;
}

/// The time of a step, in eighths of that of one lane in a simple vector loop.
typedef enum {
  WEIGHT_DOT = 1,
  WEIGHT_LANE = 8,
  WEIGHT_SCALAR = 256,
  WEIGHT_INTERPRETED = 32768
} Weight;

/// Spends `steps` of the budget, or fails if they are not left.
bool engineCharge(Engine *engine, int64_t steps, int64_t weight);

/// Comes before a job that runs about `steps` lanes of a simple loop. One that is declined fails as
/// if the budget were spent.
bool engineAccepts(Engine *engine, int64_t steps);

/// Fails at once if the work since `workDone` was `since` could not be done that many more times.
bool engineForeseeRepeats(Engine *engine, int64_t since, int64_t times);

/// Whether a value of that many elements could be written out within a whole budget.
bool engineCanAfford(const Engine *engine, int64_t elements);

/// Whether the heap is bounded by spilling, and has room for that many more bytes.
bool engineHasRoom(const Engine *engine, int64_t bytes);

/// Uninitialised, or null on failure.
Buffer *engineAllocate(Engine *engine, int64_t bytes);

/// Runs `worker` on up to `most` threads at once, each in the default floating-point mode. Some may
/// never start, so each must go on until no work is left.
void engineRunWorkers(Engine *engine, int64_t most, void (*worker)(void *), void *userData);

#endif // PRERUN_EVAL_ENGINE_H
