// Which element of one tensor goes with each element of another. Both are taken in row-major order,
// so a reshape of either changes nothing.

#ifndef PRERUN_REORDER_INDEX_MAP_H
#define PRERUN_REORDER_INDEX_MAP_H

#include "passes/plan/rewrite/axes.h"

/// The point (i0, i1, ...) of a box goes with the element offset + i0 * strides[0] + ...
/// No extent is 1. Unused entries are zero.
typedef struct {
  int64_t rank, offset, extents[PRERUN_MAX_RANK], strides[PRERUN_MAX_RANK];
} IndexMap;

/// A ranked tensor with a static shape, some elements and no encoding.
bool isStaticTensor(MlirType type);

/// From the axes to a tensor that has them in this order.
IndexMap indexMapOfAxes(const Axes *axes);

/// Adds an innermost dimension, which is joined with the one before if one stride serves both.
/// False past PRERUN_MAX_RANK.
bool indexMapAppend(IndexMap *map, int64_t extent, int64_t stride);

/// From the result of a copy or an elementwise op to an operand. Both are static tensors. False if
/// strides cannot say it.
bool readIndexMap(MlirOperation op, int operand, IndexMap *map);

/// A bit for each dimension along which the element changes.
unsigned indexMapVaryingAxes(const IndexMap *map);

/// A request to cut a dimension in two, of which the second has `extent`.
typedef struct {
  int axis;
  int64_t extent;
} AxisCut;

/// `first` and then `second`, over the box of `first`. False if strides cannot say that. If they
/// might over a finer box, it also sets `*cut`.
bool indexMapCompose(const IndexMap *first, const IndexMap *second, IndexMap *both, AxisCut *cut);

/// A map as a reshape to `shape`, a slice and a transpose. The slice has the map's varying axes, by
/// falling stride, and may end with one more dimension of extent 1.
typedef struct {
  int numAxes, rank;
  int64_t shape[PRERUN_MAX_RANK], offsets[PRERUN_MAX_RANK], sizes[PRERUN_MAX_RANK];
  /// For each varying axis, in the map's order: its dimension in the slice.
  int permutation[PRERUN_MAX_RANK];
} SliceWindow;

/// `elements` are those of the tensor that the map leads to. False if no such ops give the map.
bool indexMapAsWindow(const IndexMap *map, int64_t elements, SliceWindow *window);

#endif // PRERUN_REORDER_INDEX_MAP_H
