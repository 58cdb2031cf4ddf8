#include "passes/eval/tiles/tiling.h"

#include "passes/eval/tiles/product.h"

int fastestAxis(const Program *program, const Access *access, AxisSet skipped) {
  int fastest = -1;
  for (int axis = 0; axis < program->rank; ++axis)
    if (!(skipped >> axis & 1) && program->extents[axis] > 1 && access->strides[axis] &&
        (fastest < 0 || llabs(access->strides[axis]) <= llabs(access->strides[fastest])))
      fastest = axis;
  return fastest;
}

void growTile(int64_t *tile, const int64_t *extents, int rank, int64_t lanes) {
  enum { WHOLE_VECTORS = 32 };
  for (int axis = rank - 1; axis >= 0; --axis) {
    int64_t room = lanes / (productOf(tile, rank) / tile[axis]);
    if (room < extents[axis] && room > WHOLE_VECTORS)
      room -= room % WHOLE_VECTORS;
    tile[axis] = maxInt(tile[axis], minInt(extents[axis], room));
    if (tile[axis] < extents[axis])
      return;
  }
}

/// Widens `tile` along the axes in which a transposed access is dense.
static void coverRun(const Program *program, const Access *access, int inner, int64_t *tile) {
  enum { RUN_BYTES = 256, MOST_ROWS = 128 };
  AxisSet covered = 0;
  // A short dense row is like one element of a transpose.
  while (inner > 0 && fastestAxis(program, access, covered) == inner &&
         llabs(access->strides[inner]) * program->extents[inner] < CACHE_LINE)
    covered |= 1U << inner--;
  for (int axis; (axis = fastestAxis(program, access, covered)) >= 0; covered |= 1U << axis) {
    int64_t stride = llabs(access->strides[axis]);
    if (stride >= llabs(access->strides[inner]) || stride > RUN_BYTES / 2)
      return;
    int64_t room = MOST_ROWS / (productOf(tile, program->rank) / tile[axis]);
    tile[axis] =
        maxInt(tile[axis], minInt(program->extents[axis], minInt(RUN_BYTES / stride, room)));
  }
}

/// Widens `tile` to about `most` points on the axes along which only `own` moves, in equal parts.
/// Their count is even, so that they share out among threads. Returns the points.
static int64_t coverSide(const Program *program, const Access *own, const Access *other,
                         int64_t most, int64_t multiple, int64_t *tile) {
  int64_t points = 1;
  for (int axis = program->rank - 1; axis >= 0 && 2 * points <= most; --axis) {
    if (!own->strides[axis] || other->strides[axis])
      continue;
    int64_t extent = program->extents[axis], parts = divideRoundingUp(extent, most / points);
    int64_t unit = points == 1 ? multiple : 1;
    int64_t even = divideRoundingUp(extent, (parts + (parts > 1 && parts % 2)) * unit) * unit;
    tile[axis] = maxInt(tile[axis], minInt(extent, even));
    points *= tile[axis];
    if (parts > 1)
      break;
  }
  return points;
}

/// Widens `tile` so that a product uses each factor that it has read many times. A shallow one
/// has a smaller tile, which stays in cache for the instructions that follow.
static void coverProduct(const Program *program, const Access *pair, int inner, int64_t *tile) {
  enum { WHOLE_STRIPS = 32, MOST_COLUMNS = 4096, LANES_IF_THIN = 1024 };
  const Access *right = &pair[!pair[0].strides[inner]], *left = &pair[right == pair];
  bool isShallow = pair->depth <= SHALLOW_PRODUCT_DEPTH;
  int64_t height = isShallow ? PRODUCT_BAND_ROWS / 4 : PRODUCT_BAND_ROWS;
  // Whole rows are one run of memory for those instructions.
  int64_t lanes = height * (isShallow && program->extents[inner] > 1024 ? 512 : 1024);
  int64_t rows = coverSide(program, left, right, height, DOT_ROWS, tile);
  int64_t columns =
      coverSide(program, right, left, minInt(lanes / rows, MOST_COLUMNS), WHOLE_STRIPS, tile);
  // With few columns, the vectors run along the rows.
  if (height * columns < LANES_IF_THIN)
    coverSide(program, left, right, LANES_IF_THIN / columns, WHOLE_STRIPS, tile);
}

/// The program's only product, if that is a shallow one of two matrices. Otherwise null.
static const Instruction *findShallowProduct(const Program *program) {
  enum { SHORTEST_SIDE = 64 };
  const Instruction *found = NULL;
  if (program->rank != 2 || minInt(program->extents[0], program->extents[1]) < SHORTEST_SIDE)
    return NULL;
  for (const Instruction *dot = program->code; dot <= programResult(program); ++dot) {
    if (dot->opcode != OP_DOT)
      continue;
    const Access *pair = &program->accesses[dot->access];
    const Access *right = &pair[!pair[0].strides[1]], *left = &pair[right == pair];
    if (found || pair->depth > SHALLOW_PRODUCT_DEPTH || right->strides[0] || left->strides[1])
      return NULL;
    found = dot;
  }
  return found;
}

bool tilesRunDownColumns(const Program *program) { return findShallowProduct(program); }

/// Its right-hand factors are kept from tile to tile, so a tile may be low enough for its sums to
/// stay in cache. So do the lines of a transposed load, for the tile below.
static void coverShallowProduct(const Program *program, const Instruction *dot, int64_t *tile) {
  enum { WHOLE_STRIPS = 32, MOST_COLUMNS = 1024 };
  int64_t most =
      minInt(MOST_COLUMNS, mostKeptColumns(program->accesses[dot->access].depth, dot->size));
  int64_t width = program->extents[1], parts = divideRoundingUp(width, most);
  tile[0] = 2L * DOT_ROWS;
  tile[1] = minInt(width, divideRoundingUp(width, parts * WHOLE_STRIPS) * WHOLE_STRIPS);
}

/// A register takes as many bytes as TILE_LANES floats do. A gather's displacements, which may
/// stand for whole rows, do not count.
static int64_t lanesFor(const Program *program) {
  int64_t widest = 1;
  for (const Instruction *each = program->code; each <= programResult(program); ++each)
    widest = maxInt(widest, each->size);
  return programHas(program, OP_GATHER) ? TILE_LANES : TILE_LANES * (int64_t)sizeof(float) / widest;
}

void chooseTile(const Program *program, int64_t *tile) {
  int rank = program->rank, inner = rank - 1;
  while (inner > 0 && program->extents[inner] == 1)
    --inner;
  for (int axis = 0; axis < rank; ++axis)
    tile[axis] = 1;
  const Instruction *shallow = findShallowProduct(program);
  if (shallow) {
    coverShallowProduct(program, shallow, tile);
    return;
  }
  for (ptrdiff_t r = 0; inner > 0 && r < arrlen(program->code); ++r) {
    const Instruction *instruction = &program->code[r];
    if (instruction->opcode == OP_LOAD)
      coverRun(program, &program->accesses[instruction->access], inner, tile);
    else if (instruction->opcode == OP_DOT)
      coverProduct(program, &program->accesses[instruction->access], inner, tile);
  }
  bool isSquare = productOf(tile, rank) > 1;
  growTile(tile, program->extents, rank, isSquare ? 8L * TILE_LANES : lanesFor(program));
}

void growChunk(int64_t *chunk, const int64_t *extents, int rank, int64_t lanes) {
  int64_t tile[MAX_AXES];
  memcpy(tile, chunk, (size_t)rank * sizeof *tile);
  growTile(chunk, extents, rank, lanes);
  for (int axis = 0; axis < rank; ++axis)
    if (chunk[axis] < extents[axis])
      chunk[axis] -= chunk[axis] % tile[axis];
}

void shrinkChunk(int64_t *chunk, int rank, int64_t lanes) {
  enum { WHOLE_VECTORS = 16 };
  while (productOf(chunk, rank) > maxInt(lanes, 1)) {
    int longest = 0;
    for (int axis = 1; axis < rank; ++axis)
      longest = chunk[axis] > chunk[longest] ? axis : longest;
    int64_t unit = chunk[longest] > WHOLE_VECTORS ? WHOLE_VECTORS : 1;
    chunk[longest] = divideRoundingUp(chunk[longest], 2 * unit) * unit;
  }
}
