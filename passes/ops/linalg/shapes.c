#include "passes/ops/linalg/shapes.h"

#include "mlir-c/AffineExpr.h"
#include "mlir-c/AffineMap.h"
#include "mlir-c/Dialect/Linalg.h"

#include <inttypes.h>

/// Merges the extents of the loops with those of the dimensions that they index directly, both
/// ways. Returns the first dimension that disagrees, or -1.
static int matchLoops(MlirAffineMap map, PartialShape *shape, int64_t *loops) {
  for (int d = 0; d < shape->rank; ++d) {
    MlirAffineExpr index = mlirAffineMapGetResult(map, d);
    if (!mlirAffineExprIsADim(index))
      continue;
    int64_t *loop = &loops[mlirAffineDimExprGetPosition(index)];
    if (!mergeExtent(loop, shape->extents[d]))
      return d;
    shape->extents[d] = *loop;
  }
  return -1;
}

void inferStructured(Site *site) {
  acceptOperands(site);
  MlirAttribute maps = mlirLinalgGetIndexingMapsAttribute(site->op);
  intptr_t numLoops =
      mlirAffineMapGetNumDims(mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, 0)));
  int64_t *loops = allocate((size_t)numLoops, sizeof *loops);
  for (intptr_t i = 0; i < numLoops; ++i)
    loops[i] = UNKNOWN;
  site->isSureToVerify = true;
  // The first round learns the loops, and the second hands them to every operand.
  for (int turn = 0; turn < 2 * site->numOperands; ++turn) {
    int i = turn % site->numOperands;
    PartialShape shape = operandShape(site, i);
    if (shape.rank == UNKNOWN) {
      site->isSureToVerify &= !mlirTypeIsAShaped(site->operands[i].type);
      continue;
    }
    MlirAffineMap map = mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, i));
    site->isSureToVerify &= mlirAffineMapIsProjectedPermutation(map);
    int d = matchLoops(map, &shape, loops);
    if (d >= 0) {
      contradict(site, "dimension %d of operand %d differs from another that its loop indexes", d,
                 i);
      break;
    }
    if (turn >= site->numOperands && typeIsDynamic(site->wanted[i]))
      wantShape(site, i, &shape);
  }
  bool neverRuns = false;
  for (intptr_t i = 0; i < numLoops; ++i)
    neverRuns |= loops[i] == 0;
  free(loops);
  for (int i = 0; i < site->numResults; ++i)
    site->results[i].type = site->wanted[site->numOperands - site->numResults + i];
  if (neverRuns && site->numResults)
    forwardOperands(site, site->numOperands - site->numResults);
}

/// Relates dimension `d` of the plain tensor to its number of tiles. With `isExact` the tiles hold
/// nothing else; otherwise it is for the op's verifier to say how much padding is too much.
static bool matchTiles(Site *site, int d, int64_t extent, int64_t tile, int64_t *count,
                       bool isExact) {
  if (tile == 0)
    return contradict(site, "the tiles of dimension %d are empty", d);
  if (tile == UNKNOWN || extent == UNKNOWN)
    return true;
  int64_t needed = divideRoundingUp(extent, tile);
  if (isExact && extent % tile)
    return contradict(
        site, "tiles of %" PRId64 " do not divide dimension %d, and it has no padding value", tile,
        d);
  if (isExact ? mergeExtent(count, needed) : *count == UNKNOWN || *count >= needed)
    return true;
  return contradict(site, "dimension %d takes %" PRId64 " tiles of %" PRId64 ", not %" PRId64, d,
                    needed, tile, *count);
}

/// The position of `item` in a list of i64, or -1.
static int findInList(MlirAttribute list, int64_t item) {
  for (int i = 0; !mlirAttributeIsNull(list) && i < mlirDenseArrayGetNumElements(list); ++i)
    if (mlirDenseI64ArrayGetElement(list, i) == item)
      return i;
  return -1;
}

static bool matchPacking(Site *site, PartialShape *plain, PartialShape *packed, bool isExact) {
  MlirAttribute order = opAttribute(site->op, "outer_dims_perm");
  MlirAttribute tiled = opAttribute(site->op, "inner_dims_pos");
  for (int d = 0; d < plain->rank; ++d) {
    int moved = findInList(order, d), tile = findInList(tiled, d);
    int64_t *outer = &packed->extents[moved < 0 ? d : moved];
    if (tile >= 0) {
      if (!matchTiles(site, d, plain->extents[d], packed->extents[plain->rank + tile], outer,
                      isExact))
        return false;
    } else if (mergeExtent(outer, plain->extents[d])) {
      plain->extents[d] = *outer;
    } else {
      return contradict(site, "dimension %d is not tiled, yet changes its size", d);
    }
  }
  return true;
}

static void inferPacking(Site *site, bool packs) {
  acceptOperands(site);
  bool isExact =
      packs && !mlirDenseI32ArrayGetElement(opAttribute(site->op, "operandSegmentSizes"), 2);
  PartialShape source = operandShape(site, 0), destination = operandShape(site, 1);
  PartialShape *plain = packs ? &source : &destination, *packed = packs ? &destination : &source;
  if (!mergeSizeOperands(site, packed) || !matchPacking(site, plain, packed, isExact))
    return;
  wantShape(site, 0, &source);
  wantShape(site, 1, &destination);
  site->results[0].type = site->wanted[1];
  if (typeIsEmpty(site->wanted[1]))
    forwardOperands(site, 1);
}

void inferPack(Site *site) { inferPacking(site, true); }
void inferUnpack(Site *site) { inferPacking(site, false); }
