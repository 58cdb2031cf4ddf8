// Chooses the shapes of tiles, so that every access of a program reads whole cache lines.

#ifndef PRERUN_EVAL_TILES_TILING_H
#define PRERUN_EVAL_TILES_TILING_H

#include "passes/eval/tiles/program.h"

/// Lanes of a tile: a few registers of them fit in the first-level cache.
enum { TILE_LANES = 2048 };

/// The axis along which `access` moves least, apart from `skipped`, or -1 if it moves along none.
int fastestAxis(const Program *program, const Access *access, AxisSet skipped);

/// Grows `tile` toward `extents`, innermost axis first, until it has about `lanes` points.
void growTile(int64_t *tile, const int64_t *extents, int rank, int64_t lanes);

void chooseTile(const Program *program, int64_t *tile);

/// Whether the program, which then has two axes, should take its tiles a column at a time.
bool tilesRunDownColumns(const Program *program);

/// As growTile, for a `chunk` that starts as a tile and is to hold whole ones.
void growChunk(int64_t *chunk, const int64_t *extents, int rank, int64_t lanes);

/// Halves the longest side of `chunk` until it has at most `lanes` points.
void shrinkChunk(int64_t *chunk, int rank, int64_t lanes);

#endif // PRERUN_EVAL_TILES_TILING_H
