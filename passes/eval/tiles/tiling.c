#include "passes/eval/tiles/tiling.h"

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
  for (int axis; (axis = fastestAxis(program, access, covered)) >= 0; covered |= 1U << axis) {
    int64_t stride = llabs(access->strides[axis]);
    if (stride >= llabs(access->strides[inner]) || stride > RUN_BYTES / 2)
      return;
    int64_t room = MOST_ROWS / (productOf(tile, program->rank) / tile[axis]);
    tile[axis] =
        maxInt(tile[axis], minInt(program->extents[axis], minInt(RUN_BYTES / stride, room)));
  }
}

/// Widens `tile` along an axis on which a product's rows share their right-hand factors. Returns
/// the lanes that the tile should have.
static int64_t coverRows(const Program *program, const Access *pair, int inner, int64_t *tile) {
  enum { SHALLOW_COLUMNS = 1024, DEEP_COLUMNS = 256 };
  const Access *right = pair[0].strides[inner] ? &pair[0] : &pair[1];
  bool isShallow = right->depth <= SHALLOW_DOT && right->strides[inner] < right->depthStride;
  int64_t rows = isShallow ? DOT_ROWS : DEEP_DOT_ROWS;
  for (int axis = inner - 1; axis >= 0; --axis)
    if (!right->strides[axis] && program->extents[axis] > 1) {
      tile[axis] = maxInt(tile[axis], minInt(program->extents[axis], rows));
      break;
    }
  return rows * (isShallow ? SHALLOW_COLUMNS : DEEP_COLUMNS);
}

void chooseTile(const Program *program, int64_t *tile) {
  int rank = program->rank, inner = rank - 1;
  while (inner > 0 && program->extents[inner] == 1)
    --inner;
  for (int axis = 0; axis < rank; ++axis)
    tile[axis] = 1;
  int64_t lanes = 0;
  for (ptrdiff_t r = 0; inner > 0 && r < arrlen(program->code); ++r) {
    const Instruction *instruction = &program->code[r];
    if (instruction->opcode == OP_LOAD)
      coverRun(program, &program->accesses[instruction->access], inner, tile);
    else if (instruction->opcode == OP_DOT)
      lanes =
          maxInt(lanes, coverRows(program, &program->accesses[instruction->access], inner, tile));
  }
  bool isSquare = productOf(tile, rank) > 1;
  growTile(tile, program->extents, rank, lanes ? lanes : isSquare ? 8 * TILE_LANES : TILE_LANES);
}
