// Runs a program on one tile at a time. Each instruction, or each fusion of them, is one vector
// loop over all the tile's lanes.

#ifndef PRERUN_EVAL_TILES_TILE_H
#define PRERUN_EVAL_TILES_TILE_H

#include "passes/eval/tiles/box.h"
#include "passes/eval/tiles/lookup.h"

/// A FusionStep whose memory is the lanes of an instruction, or NO_REGISTER.
typedef struct {
  FusionAction action;
  LaneFormat format;
  Register lanes;
} PlannedStep;

/// A product needs a tile that is too large for the first-level cache. What follows it runs on
/// parts of that tile which fit.
typedef enum { UP_TO_PRODUCTS = 1, AFTER_PRODUCTS = 2, EVERY_STAGE = 3 } TileStage;

/// Where an instruction's lanes are, in the tile that is running.
typedef struct {
  /// The memory that it may write.
  char *slot;
  const char *data;
  /// Null if the lanes are dense. Otherwise only their rows are, and kernels run a row at a time.
  const int64_t *strides;
  /// A load that only lane kernels read may stay where it is.
  bool mayBeStrided;
  /// If it is only ever the second operand of kernels that allow it, one lane may stand for a row.
  bool mayBeUniform, isUniform;
  /// A load that only displaces gathers stays where it is, if its rows are dense or uniform.
  bool onlyDisplaces, isUnloaded;
  /// The set of a staged runner's stages in which it runs.
  uint8_t stages;
  /// The last instruction of its fusion, or 0 if it is in none.
  Register fusionEnd;
  bool isStoredByFusion;
  /// At the end of a fusion.
  const PlannedStep *steps;
  int numSteps;
} Lanes;

typedef struct {
  void *data;
  size_t capacity;
} RunnerMemory;

/// One thread's registers. Start it zeroed; it may serve one program after another.
typedef struct {
  const Kernels *kernels;
  const Program *program;
  /// Per instruction.
  Lanes *lanes;
  char *scratch;
  /// Whether products run on the whole tile first, and the rest then a part at a time.
  bool isStaged;
  RunnerMemory plan, registers;
  LookupCache lookups;
} TileRunner;

/// Sets up for tiles of at most `lanes` points. Registers that the carried instructions of a
/// reduction read are kept to the end; others share memory.
void tileRunnerPrepare(TileRunner *runner, const Kernels *kernels, const Program *program,
                       int64_t lanes);

/// Likewise, for a caller that reads only the result. `program` must outlive the runner.
void tileRunnerPrepareWithTables(TileRunner *runner, const Kernels *kernels, const Program *program,
                                 int64_t lanes);

void tileRunnerDestroy(TileRunner *runner);

/// Runs every instruction that does not depend on a carry. If `out` is not null, the last one's
/// lanes end up there, with `outStrides`. Returns the reason of a requirement that fails.
Reason runTile(TileRunner *runner, const Box *tile, char *out, const int64_t *outStrides);

/// Runs an OP_REQUIRE, or an instruction that has a lane kernel, on the given lanes.
Reason runLanes(const TileRunner *runner, const Instruction *instruction, char *out,
                const char *const operands[3], int64_t count);

#endif // PRERUN_EVAL_TILES_TILE_H
