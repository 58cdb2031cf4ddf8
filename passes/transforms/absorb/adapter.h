// Finds layers with low-rank adapters: x * W + s * (x * A) * B, with any number of such addends.

#ifndef PRERUN_ABSORB_ADAPTER_H
#define PRERUN_ABSORB_ADAPTER_H

#include "passes/transforms/absorb/producer.h"

/// A product of rows with one constant matrix. The rows keep their order, whatever their shape.
typedef struct {
  Producer producer;
  MlirValue rows;
  /// Its channel is the matrix's column.
  Filter filter;
  int64_t depth, width;
  /// Whether the source of the weights holds the matrix column by column.
  bool isTransposed;
} LinearMap;

typedef struct {
  /// The addition, on tensors or in a body, and the position of its other operand.
  MlirOperation sum;
  int baseOperand;
  LinearMap down, up;
  double scale;
  /// The tensors from the addend back to the result of `down`, as an stb_ds array. The first
  /// `numWide` of them come after `up`.
  MlirValue *tensors;
  ptrdiff_t numWide;
} Adapter;

typedef struct {
  LinearMap base;
  /// The last to be added comes first. An stb_ds array.
  Adapter *adapters;
  /// The cast to half precision that alone reads the last sum, or null.
  MlirOperation finalCast;
  /// Why it cannot be merged, if so.
  Reason reason;
} AdaptedLayer;

/// An stb_ds array.
AdaptedLayer *findAdaptedLayers(Rewriter *rewriter);
void adaptedLayerDestroy(AdaptedLayer *layer);

/// A form of the layer's input whose one dynamic extent equals that of the adapter's tensor at this
/// position, with the dimension that has it. Null if there is none.
MlirValue inputWithSameExtent(const Adapter *adapter, ptrdiff_t position, int *dimension);

#endif // PRERUN_ABSORB_ADAPTER_H
