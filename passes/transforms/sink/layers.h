// Finds the ops of a function whose results depend only on weights and on one run-time index, such
// as the counter of a loop over a stack of layers. An index can take few enough values to list.

#ifndef PRERUN_SINK_LAYERS_H
#define PRERUN_SINK_LAYERS_H

#include "passes/transforms/sink/round.h"

/// The values of an index: `count` of them, from `first` on.
typedef struct {
  MlirValue value;
  int64_t first, step, count;
  /// Whether it is a loop's counter, and so takes them all. If not, it is the offset of a slice.
  bool isCounter;
} LayerIndex;

/// The offset by which `op` picks one layer of a constant stack, if that is all that it reads at
/// run time. It is a slice, or the call of a function that holds one. Otherwise the count is 0.
LayerIndex readPick(SinkRound *round, MlirOperation op);

typedef struct {
  MlirOperation key;
  /// Its `count` is the least that the slices behind the op allow.
  LayerIndex index;
  /// False for arithmetic on the index alone.
  bool readsWeight;
  /// An stb_ds array, from readsOfPureOp.
  MlirValue *reads;
} LayerOp;

/// An stb_ds map, in which each op comes after those that it uses. Each has one result.
LayerOp *findLayerOps(SinkRound *round, MlirOperation function);
void layerOpsDestroy(LayerOp *ops);

#endif // PRERUN_SINK_LAYERS_H
