#include "passes/ops/linalg/packing_ops.h"

typedef struct {
  /// The plain tensor, rounded up to whole tiles.
  Shape padded;
  /// The same, with each tiled dimension split into its tiles and their extent.
  Shape split;
  /// Per plain dimension, or 0 where it is not tiled.
  int64_t tiles[PRERUN_MAX_RANK];
  /// Packed dimension d is split dimension splitOfPacked[d].
  int splitOfPacked[PRERUN_MAX_RANK];
} Packing;

/// The dynamic tile sizes are the last operands.
static bool readPacking(Call *call, const Shape *plain, const Shape *packed, int firstTile,
                        Packing *packing) {
  int64_t outerOrder[PRERUN_MAX_RANK], tiled[PRERUN_MAX_RANK], tiles[PRERUN_MAX_RANK];
  int numTiles = readMixedList(call, "inner_dims_pos", NULL, tiled);
  readMixedList(call, "static_inner_tiles", &firstTile, tiles);
  if (readMixedList(call, "outer_dims_perm", NULL, outerOrder) == 0)
    for (int d = 0; d < plain->rank; ++d)
      outerOrder[d] = d;

  int outerOfPlain[PRERUN_MAX_RANK] = {0};
  for (int d = 0; d < plain->rank; ++d)
    outerOfPlain[outerOrder[d]] = d;
  *packing = (Packing){.padded.rank = plain->rank};
  for (int d = 0; d < plain->rank; ++d) {
    int64_t count = packed->extents[outerOfPlain[d]], tile = 1;
    packing->splitOfPacked[outerOfPlain[d]] = packing->split.rank;
    packing->split.extents[packing->split.rank++] = count;
    for (int i = 0; i < numTiles; ++i)
      if (tiled[i] == d) {
        if (tiles[i] <= 0 || tiles[i] != packed->extents[plain->rank + i])
          return engineFail(call->engine, REASON_OUT_OF_RANGE);
        packing->splitOfPacked[plain->rank + i] = packing->split.rank;
        packing->split.extents[packing->split.rank++] = packing->tiles[d] = tile = tiles[i];
      }
    packing->padded.extents[d] = count * tile;
    if (count * tile < plain->extents[d])
      return engineFail(call->engine, REASON_OUT_OF_RANGE);
  }
  return true;
}

/// One box of the plain tensor, packed into `*packed`. In each dimension of `remainders` the box is
/// the last, partial tile; in the others it is all the whole tiles.
static bool packBox(Engine *engine, const Packing *packing, Value *plain, unsigned remainders,
                    Value **packed) {
  Slice box = sliceOfShape(&plain->shape), target = sliceOfShape(&packing->split);
  for (int d = 0, at = 0; d < plain->shape.rank; at += 1 + (packing->tiles[d++] != 0)) {
    int64_t tile = maxInt(packing->tiles[d], 1), whole = plain->shape.extents[d] / tile;
    box.shape.extents[d] = whole * tile;
    target.shape.extents[at] = whole;
    if (remainders >> d & 1) {
      box.offsets[d] = whole * tile;
      target.offsets[at] = whole;
      target.shape.extents[at] = 1;
      target.shape.extents[at + 1] = box.shape.extents[d] = plain->shape.extents[d] % tile;
    }
  }
  if (!shapeElements(&box.shape))
    return true;
  Value *split = reshapeAndRelease(valueSlice(engine, plain, &box), &target.shape);
  Value *moved = split ? valueTranspose(engine, split, packing->splitOfPacked) : NULL;
  Slice place = sliceOfShape(moved ? &moved->shape : &target.shape);
  for (int d = 0; d < place.shape.rank; ++d)
    place.offsets[d] = target.offsets[packing->splitOfPacked[d]];
  bool isPacked = valueInsert(engine, packed, moved, &place);
  releaseValues((Value *[]){split, moved}, 2);
  return isPacked;
}

bool runPack(Call *call) {
  Value *source = call->operands[0];
  const Shape *shape = &call->operands[1]->shape;
  bool hasPadding = mlirDenseI32ArrayGetElement(opAttribute(call->op, "operandSegmentSizes"), 2);
  Packing packing;
  if (!readPacking(call, &source->shape, shape, 2 + hasPadding, &packing))
    return false;
  if (!hasPadding && !shapesAreEqual(&packing.padded, &source->shape))
    return engineFail(call->engine, REASON_OUT_OF_RANGE);
  unsigned uneven = 0;
  for (int d = 0; d < source->shape.rank; ++d) {
    // To pad past the last tile is undefined.
    int64_t padding = packing.padded.extents[d] - source->shape.extents[d];
    if (padding >= maxInt(packing.tiles[d], 1))
      return engineFail(call->engine, REASON_OUT_OF_RANGE);
    uneven |= padding ? 1U << d : 0;
  }
  setResult(call,
            valueOfSplat(shape, source->size, (hasPadding ? call->operands[2] : source)->splat));
  // Each subset of the uneven dimensions, so that the padded tensor is never written out.
  unsigned remainders = 0;
  do {
    if (!packBox(call->engine, &packing, source, remainders, call->results))
      return false;
    remainders = (remainders - uneven) & uneven;
  } while (remainders);
  return true;
}

bool runUnpack(Call *call) {
  Value *source = call->operands[0];
  Packing packing;
  if (!readPacking(call, &call->operands[1]->shape, &source->shape, 2, &packing))
    return false;
  int packedOfSplit[PRERUN_MAX_RANK];
  for (int d = 0; d < source->shape.rank; ++d)
    packedOfSplit[packing.splitOfPacked[d]] = d;
  Value *padded =
      reshapeAndRelease(valueTranspose(call->engine, source, packedOfSplit), &packing.padded);
  Slice inner = sliceOfShape(&call->operands[1]->shape);
  bool isUnpacked = padded && setResult(call, valueSlice(call->engine, padded, &inner));
  valueRelease(padded);
  return isUnpacked;
}
