#include "passes/transforms/fuse/layout.h"

/// With every stride 0.
static StridedView shapeOf(MlirType type) {
  StridedView layout = {.rank = (int)mlirShapedTypeGetRank(type)};
  for (int d = 0; d < layout.rank; ++d)
    layout.extents[d] = mlirShapedTypeGetDimSize(type, d);
  return layout;
}

StridedView layoutOfWeight(MlirType type) {
  StridedView layout = shapeOf(type);
  int64_t stride = 1;
  for (int d = layout.rank - 1; d >= 0; --d) {
    layout.strides[d] = layout.extents[d] == 1 ? 0 : stride;
    stride = saturatingMultiply(stride, layout.extents[d]);
  }
  return layout;
}

/// A run is a stretch of dimensions that one stride describes. The innermost comes first.
static StridedView findRuns(const StridedView *layout) {
  StridedView runs = {0};
  for (int d = layout->rank - 1; d >= 0; --d) {
    int64_t extent = layout->extents[d];
    int last = runs.rank - 1;
    if (extent == 1)
      continue;
    if (last < 0 || layout->strides[d] != runs.strides[last] * maxInt(runs.extents[last], 0)) {
      runs.extents[runs.rank] = extent;
      runs.strides[runs.rank++] = layout->strides[d];
    } else {
      runs.extents[last] = minInt(extent, runs.extents[last]) < 0
                               ? -1
                               : saturatingMultiply(extent, runs.extents[last]);
    }
  }
  return runs;
}

/// Cuts the runs into the new dimensions, from the innermost.
static bool reshape(const StridedView *from, StridedView *to) {
  StridedView runs = findRuns(from);
  int run = 0;
  for (int d = to->rank - 1; d >= 0; --d) {
    int64_t extent = to->extents[d];
    // What is left only repeats, however it is cut.
    if (run == runs.rank || (run == runs.rank - 1 && !runs.strides[run]))
      return true;
    if (extent == 1)
      continue;
    if (extent <= 0 || runs.extents[run] <= 0 || runs.extents[run] % extent)
      return false;
    to->strides[d] = runs.strides[run];
    runs.strides[run] *= extent;
    runs.extents[run] /= extent;
    run += runs.extents[run] == 1;
  }
  return run == runs.rank || (run == runs.rank - 1 && !runs.strides[run]);
}

static bool moveDimensions(const StridedView *from, StridedView *to, const CopyLink *link) {
  for (int d = 0; d < from->rank; ++d) {
    int target = link->kind == COPY_BY_MAPS ? link->targets[d] : d;
    if (!from->strides[d])
      continue;
    // Only a tile can give a dimension another extent.
    bool isSame = target >= 0 && (to->extents[target] == from->extents[d] ||
                                  (to->extents[target] < 0 && link->kind != COPY_TILE));
    if (!isSame || to->strides[target])
      return false;
    to->extents[target] = from->extents[d];
    to->strides[target] = from->strides[d];
  }
  return true;
}

bool layoutThroughLink(StridedView *layout, const CopyLink *link) {
  StridedView from = *layout;
  *layout = shapeOf(resultType(link->op, 0));
  return link->kind == COPY_RESHAPE ? reshape(&from, layout) : moveDimensions(&from, layout, link);
}

Axes axesInWeightOrder(const StridedView *layout) {
  Axes axes = {0};
  for (int d = 0; d < layout->rank; ++d) {
    if (!layout->strides[d])
      continue;
    int at = axes.count++;
    for (; at && layout->strides[axes.dimensions[at - 1]] < layout->strides[d]; --at) {
      axes.dimensions[at] = axes.dimensions[at - 1];
      axes.extents[at] = axes.extents[at - 1];
    }
    axes.dimensions[at] = d;
    axes.extents[at] = layout->extents[d];
  }
  return axes;
}
