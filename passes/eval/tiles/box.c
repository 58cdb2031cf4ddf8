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

void planeWalkStart(PlaneWalk *walk, const Box *box, const int64_t *const *strides,
                    int numOperands) {
  // Two leading axes of extent 1, so that there is always a plane.
  walk->numOperands = numOperands;
  walk->rank = 2;
  for (int axis = 0; axis < 2; ++axis) {
    walk->extents[axis] = 1;
    for (int i = 0; i < numOperands; ++i)
      walk->strides[i][axis] = walk->offsets[i] = 0;
  }
  for (int axis = 0; axis < box->rank; ++axis) {
    int64_t extent = box->extents[axis];
    if (extent == 1)
      continue;
    bool continues = walk->rank > 2;
    for (int i = 0; i < numOperands; ++i)
      continues &=
          walk->strides[i][walk->rank - 1] == wrappingMultiplyAdd(0, strides[i][axis], extent);
    if (continues)
      walk->extents[walk->rank - 1] *= extent;
    else
      walk->extents[walk->rank++] = extent;
    for (int i = 0; i < numOperands; ++i)
      walk->strides[i][walk->rank - 1] = strides[i][axis];
  }
  memset(walk->point, 0, sizeof walk->point);
}

bool planeWalkNext(PlaneWalk *walk) {
  for (int axis = walk->rank - 3; axis >= 2; --axis) {
    bool advances = walk->point[axis] + 1 < walk->extents[axis];
    int64_t steps = advances ? 1 : -walk->point[axis];
    walk->point[axis] += steps;
    for (int i = 0; i < walk->numOperands; ++i)
      walk->offsets[i] = wrappingMultiplyAdd(walk->offsets[i], steps, walk->strides[i][axis]);
    if (advances)
      return true;
  }
  return false;
}

static void moveToRows(int64_t *perAxis, int axis, int rank) {
  int64_t moved = perAxis[axis];
  for (; axis < rank - 2; ++axis)
    perAxis[axis] = perAxis[axis + 1];
  perAxis[axis] = moved;
}

/// The axis for the rows of a copy: one along which the source is dense, for a transpose, unless
/// the plane would be too small to pay for a call.
static int chooseRows(const PlaneWalk *walk, const int64_t *fromStrides, int size) {
  enum { SMALLEST_PLANE = 64 };
  int column = walk->rank - 1, row = column - 1, longest = row;
  for (int axis = 2; axis < column; ++axis) {
    row = fromStrides[axis] == size && fromStrides[column] != size ? axis : row;
    longest = walk->extents[axis] > walk->extents[longest] ? axis : longest;
  }
  return walk->extents[row] * walk->extents[column] < SMALLEST_PLANE ? longest : row;
}

enum { MOST_RUNS = 512 };

/// Some axes that together are dense in one operand, and where their points are in the other.
typedef struct {
  int64_t count, offsets[MOST_RUNS];
} DenseSide;

/// Moves to `side` the axis of `walk` that continues it in `operand`, if there is one.
static bool extendSide(DenseSide *side, PlaneWalk *walk, int operand, int size) {
  for (int axis = 2; axis < walk->rank; ++axis) {
    int64_t count = side->count * walk->extents[axis];
    if (count == side->count || count > MOST_RUNS ||
        walk->strides[operand][axis] != side->count * size)
      continue;
    for (int64_t i = side->count; i < count; ++i)
      side->offsets[i] = side->offsets[i - side->count] + walk->strides[!operand][axis];
    side->count = count;
    walk->extents[axis] = 1;
    return true;
  }
  return false;
}

/// A transpose whose dense axes are short, such as a filter's window, joins several on each side.
/// False if that does not serve.
static bool transposeJoinedAxes(const Kernels *kernels, PlaneWalk walk, int size, char *to,
                                const char *from) {
  enum { LONG_RUN_BYTES = 128 };
  DenseSide sides[2];
  int numAxes = 0;
  for (int i = 0; i < 2; ++i) {
    sides[i].count = 1;
    sides[i].offsets[0] = 0;
    if (!extendSide(&sides[i], &walk, i, size))
      return false;
  }
  for (int before = -1; numAxes > before;) {
    before = numAxes;
    int shorter = sides[1].count < sides[0].count;
    for (int i = 0; i < 2 && numAxes == before; ++i)
      numAxes += sides[shorter ^ i].count * size < LONG_RUN_BYTES &&
                 extendSide(&sides[shorter ^ i], &walk, shorter ^ i, size);
  }
  if (!numAxes)
    return false;
  // The walk's own plane is now a point.
  walk.rank += 2;
  bool isDone;
  do
    isDone = kernels->transpose[sizeClass(size)](
        (Runs){to + walk.offsets[0], sides[1].count, 0, sides[1].offsets},
        (Runs){(char *)from + walk.offsets[1], sides[0].count, 0, sides[0].offsets});
  while (isDone && planeWalkNext(&walk));
  return isDone;
}

void copyBox(const Kernels *kernels, const Box *box, int size, char *to, const int64_t *toStrides,
             const char *from, const int64_t *fromStrides) {
  PlaneWalk walk;
  planeWalkStart(&walk, box, (const int64_t *[]){toStrides, fromStrides}, 2);
  // A dense run that fills a lane moves as one element.
  int column = walk.rank - 1;
  int64_t run = walk.extents[column] * size;
  if (column > 1 && run <= MAX_LANE_SIZE && !(run & (run - 1)) && walk.strides[0][column] == size &&
      walk.strides[1][column] == size) {
    size = (int)run;
    --walk.rank;
  }
  // Beside the two leading axes, it needs three.
  if (walk.rank > 4 && walk.strides[1][walk.rank - 1] != size &&
      transposeJoinedAxes(kernels, walk, size, to, from))
    return;
  int row = chooseRows(&walk, walk.strides[1], size);
  moveToRows(walk.extents, row, walk.rank);
  for (int i = 0; i < 2; ++i)
    moveToRows(walk.strides[i], row, walk.rank);
  do
    kernels->copy[sizeClass(size)](planeWalkPlane(&walk, 0, to), planeWalkPlane(&walk, 1, from),
                                   planeWalkRows(&walk), planeWalkColumns(&walk));
  while (planeWalkNext(&walk));
}
