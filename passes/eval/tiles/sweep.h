// A sweep is one pass over the tiles of a reduction. It takes each result's steps in order, and
// different results on different threads.

#ifndef PRERUN_EVAL_TILES_SWEEP_H
#define PRERUN_EVAL_TILES_SWEEP_H

#include "passes/eval/tiles/tile.h"

/// The points of one tile: some consecutive steps of some consecutive results.
typedef struct {
  const Box *tile;
  int64_t firstResult, numResults, firstStep, numSteps;
  /// Which segment of the steps they are in, and whether they are its first.
  int64_t segment;
  bool startsSegment;
} Span;

typedef struct Sweep {
  Engine *engine;
  const Program *program;
  /// The program's axes before `split` are the steps and the others the results, so that a tile has
  /// a row of lanes per step. With `isByRows` it is the other way round.
  int split;
  bool isByRows;
  /// Set if the program is a view whose memory `visit` reads by itself. The tiles are then not run.
  bool readsInPlace;
  /// Called after each tile has run. `*scratch` is the thread's own: it starts null, and is freed
  /// at the end.
  Reason (*visit)(const struct Sweep *sweep, TileRunner *runner, const Span *span, void **scratch);
  void *userData;

  // Set by the functions that plan.
  int64_t tile[MAX_AXES], task[MAX_AXES];
  int64_t numResults, numSegments;
} Sweep;

/// Whether some input is denser along the steps, which are the axes before `split`, than along the
/// results.
bool stepsRunAlongRows(const Program *program, int split);

/// Whether vectors should run along the steps, which are the program's axes before `split`: they
/// are many, and either the results are few or some input is densest along the steps.
bool suitsRows(const Program *program, int split);

/// A copy of `program` for a sweep by rows, and its `*split`. With `mayReorder` the steps follow
/// the order of memory.
Program *programByRows(const Program *program, int *split, bool mayReorder);

/// Chooses tiles of at most `mostResults` results.
void sweepPlan(Sweep *sweep, int64_t mostResults);

/// Where the results are too few for the threads, cuts the steps into segments that run apart. The
/// cuts do not depend on the count of threads.
void sweepCutSegments(Sweep *sweep);

/// The results that a whole tile has.
int64_t sweepResultsPerTile(const Sweep *sweep);

/// Charges the program's work, with `stepWeight` more at each point, and runs it.
bool sweepRun(const Sweep *sweep, int64_t stepWeight);

/// As runLanes, for any instruction that may depend on a carry.
Reason runCarried(const TileRunner *runner, const Instruction *instruction, char *out,
                  const char *const operands[3], int64_t count);

#endif // PRERUN_EVAL_TILES_SWEEP_H
