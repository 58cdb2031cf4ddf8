// linalg.pack is a pad, a reshape and a transpose; linalg.unpack undoes them.

#include "passes/eval/ops/rule.h"

typedef struct {
  /// The plain tensor, rounded up to whole tiles.
  Shape padded;
  /// The same, with each tiled dimension split into its tiles and their extent.
  Shape split;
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
        packing->split.extents[packing->split.rank++] = tile = tiles[i];
      }
    packing->padded.extents[d] = count * tile;
    if (count * tile < plain->extents[d])
      return engineFail(call->engine, REASON_OUT_OF_RANGE);
  }
  return true;
}

static bool runPack(Call *call) {
  Value *source = call->operands[0];
  bool hasPadding = mlirDenseI32ArrayGetElement(opAttribute(call->op, "operandSegmentSizes"), 2);
  Packing packing;
  if (!readPacking(call, &source->shape, &call->operands[1]->shape, 2 + hasPadding, &packing))
    return false;
  if (!hasPadding && !shapesAreEqual(&packing.padded, &source->shape))
    return engineFail(call->engine, REASON_OUT_OF_RANGE);
  Value *padding =
      valueOfSplat(&packing.padded, source->size, (hasPadding ? call->operands[2] : source)->splat);
  Slice inner = sliceOfShape(&source->shape);
  Value *padded = valueInsert(call->engine, padding, source, &inner);
  valueRelease(padding);
  if (!padded)
    return false;
  Value *split = valueReshape(padded, &packing.split);
  valueRelease(padded);
  setResult(call, valueTranspose(call->engine, split, packing.splitOfPacked));
  valueRelease(split);
  return call->results[0] != NULL;
}

static bool runUnpack(Call *call) {
  Value *source = call->operands[0];
  Packing packing;
  if (!readPacking(call, &call->operands[1]->shape, &source->shape, 2, &packing))
    return false;
  int packedOfSplit[PRERUN_MAX_RANK];
  for (int d = 0; d < source->shape.rank; ++d)
    packedOfSplit[packing.splitOfPacked[d]] = d;
  Value *split = valueTranspose(call->engine, source, packedOfSplit);
  if (!split)
    return false;
  Value *padded = valueReshape(split, &packing.padded);
  valueRelease(split);
  Slice inner = sliceOfShape(&call->operands[1]->shape);
  setResult(call, valueSlice(call->engine, padded, &inner));
  valueRelease(padded);
  return call->results[0] != NULL;
}

const Rule packingRules[] = {
    {"linalg.pack", runPack, MOVES_ELEMENTS},
    {"linalg.unpack", runUnpack, MOVES_ELEMENTS},
    {0},
};
