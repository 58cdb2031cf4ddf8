#include "passes/eval/tiles/box.h"

Box boxOfExtents(int rank, const int64_t *extents) {
  Box box = {.rank = rank};
  for (int axis = 0; axis < rank; ++axis)
    box.extents[axis] = extents[axis];
  return box;
}

int64_t boxCountParts(const Box *whole, const int64_t *part) {
  int64_t count = 1;
  for (int axis = 0; axis < whole->rank; ++axis)
    count *= divideRoundingUp(whole->extents[axis], part[axis]);
  return count;
}

Box boxPart(const Box *whole, const int64_t *part, int64_t index) {
  Box box = *whole;
  for (int axis = whole->rank - 1; axis >= 0; --axis) {
    int64_t count = index ? divideRoundingUp(whole->extents[axis], part[axis]) : 1;
    int64_t start = index % count * part[axis];
    index /= count;
    box.origin[axis] += start;
    box.extents[axis] = minInt(part[axis], whole->extents[axis] - start);
  }
  return box;
}

bool boxNextPart(Box *box, const Box *whole, const int64_t *part) {
  for (int axis = whole->rank - 1; axis >= 0; --axis) {
    int64_t end = whole->origin[axis] + whole->extents[axis];
    bool advances = box->origin[axis] + part[axis] < end;
    box->origin[axis] = advances ? box->origin[axis] + part[axis] : whole->origin[axis];
    box->extents[axis] = minInt(part[axis], end - box->origin[axis]);
    if (advances)
      return true;
  }
  return false;
}

bool nextPoint(int64_t *point, const int64_t *extents, int rank) {
  for (int axis = rank - 1; axis >= 0; --axis) {
    if (++point[axis] < extents[axis])
      return true;
    point[axis] = 0;
  }
  return false;
}

int64_t offsetOfPoint(const int64_t *point, const int64_t *strides, int rank) {
  int64_t offset = 0;
  for (int axis = 0; axis < rank; ++axis)
    offset = wrappingMultiplyAdd(offset, point[axis], strides[axis]);
  return offset;
}

int64_t boxStartIn(const Box *box, const Access *access) {
  return wrappingMultiplyAdd(access->offset, 1,
                             offsetOfPoint(box->origin, access->strides, box->rank));
}

int boxColumnAxis(const Box *box) {
  int axis = box->rank - 1;
  while (axis > 0 && box->extents[axis] == 1)
    --axis;
  return axis < 0 ? 0 : axis;
}

bool boxIsDense(const Box *box, const int64_t *strides, int size) {
  int64_t expected = size;
  for (int axis = box->rank - 1; axis >= 0; --axis) {
    if (box->extents[axis] > 1 && strides[axis] != expected)
      return false;
    expected *= box->extents[axis];
  }
  return true;
}

void copyBox(const Kernels *kernels, const Box *box, int size, char *to, const int64_t *toStrides,
             const char *from, const int64_t *fromStrides) {
  // Two leading axes of extent 1, so that there is always a plane.
  int64_t extents[MAX_AXES + 2] = {1, 1}, out[MAX_AXES + 2] = {0}, in[MAX_AXES + 2] = {0};
  int rank = 2;
  for (int axis = 0; axis < box->rank; ++axis) {
    int64_t extent = box->extents[axis];
    if (extent == 1)
      continue;
    if (rank > 2 && out[rank - 1] == toStrides[axis] * extent &&
        in[rank - 1] == fromStrides[axis] * extent)
      extents[rank - 1] *= extent;
    else
      extents[rank++] = extent;
    out[rank - 1] = toStrides[axis];
    in[rank - 1] = fromStrides[axis];
  }

  int column = rank - 1, row = rank - 2;
  for (int axis = 2; axis < column && in[column] != size; ++axis)
    if (in[axis] == size)
      row = axis;
  int64_t rows = extents[row], columns = extents[column];
  extents[row] = 1;
  int64_t point[MAX_AXES + 2] = {0};
  do
    kernels->copy[sizeClass(size)](
        (Plane){to + offsetOfPoint(point, out, column), out[row], out[column]},
        (Plane){(char *)from + offsetOfPoint(point, in, column), in[row], in[column]}, rows,
        columns);
  while (nextPoint(point, extents, column));
}
