// Runs a program on one tile at a time, each instruction as one vector loop over all its lanes.

#ifndef PRERUN_EVAL_TILES_TILE_H
#define PRERUN_EVAL_TILES_TILE_H

#include "passes/eval/tiles/box.h"
#include "passes/eval/tiles/lookup.h"

/// Where an instruction's lanes are, in the tile that is running.
typedef struct {
  /// The memory that it may write.
  char *slot;
  const char *data;
  /// A load that only lane kernels read may stay where it is, and they then run a row at a time.
  bool mayBeStrided, isStrided;
  int64_t rowStride;
  /// If it is only ever the second operand of kernels that allow it, one lane may stand for a row.
  bool mayBeUniform, isUniform;
  /// A load that only displaces gathers stays where it is, if its rows are dense or uniform.
  bool onlyDisplaces, isUnloaded;
  /// The set of a staged runner's stages in which it runs.
  uint8_t stages;
} Lanes;

/// One thread's registers. Start it zeroed; it may serve one program after another.
typedef struct {
  const Kernels *kernels;
  const Program *program;
  /// Per instruction.
  Lanes *lanes;
  char *scratch;
  /// Whether products run on the whole tile first, and the rest then a part at a time.
  bool isStaged;
  void *memory;
  size_t capacity;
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
