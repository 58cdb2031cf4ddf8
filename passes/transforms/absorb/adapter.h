// Finds layers with low-rank adapters: x * W + s * (x * A) * B, with any number of such addends.
// They may be added, subtracted, or accumulated through a product's destination.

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

enum { NO_OPERAND = -1 };

typedef struct {
  /// The op that adds it: arithmetic on tensors or in a body, or one of the products.
  MlirOperation sum;
  /// The operand that `sum` can give way to. If that is NO_OPERAND, `up` gives way to its
  /// destination instead.
  int baseOperand;
  LinearMap down, up;
  double scale;
  /// The tensors that go, back to the result of `down`, as an stb_ds array. The first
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
  /// The half-precision type that the merged weights are rounded to, or null.
  MlirType narrow;
  /// Whether its numbers have passed their checks, in an earlier trial.
  bool isAccurate;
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
