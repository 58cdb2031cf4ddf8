// The rules for the integers that ops compute, as far as they are known, that several dialects
// share.

#include "passes/ops/shapes/common.h"
#include "passes/ops/shapes/probe.h"

#include <inttypes.h>

static void inheritOrigin(Site *site) {
  for (int i = 0; i < site->numOperands; ++i)
    site->results[0].isFromShape |= site->operands[i].isFromShape;
}

void setIntegers(Site *site, const Integers *integers) {
  factSetIntegers(site->results, integers);
  inheritOrigin(site);
}

void inferConstant(Site *site) {
  MlirType type = site->results[0].type;
  if (!mlirTypeIsAShaped(type) || typeHoldsIntegers(type))
    site->results[0] = factOfConstant(type, bridgeOpGetConstantValue(site->op));
}

enum { MAX_FOLDED_OPERANDS = 16 };

/// Each lane is folded as a splat, so that one unknown element does not hide the others.
static void foldLanes(Site *site, MlirAttribute *constants) {
  Integers result = {.count = (int)typeElementCount(site->results[0].type)};
  for (int lane = 0; lane < result.count; ++lane) {
    result.items[lane] = NO_INTEGER;
    int numKnown = 0;
    for (Integers operand; numKnown < site->numOperands; ++numKnown) {
      Fact splat = factOfType(site->wanted[numKnown]);
      if (!factIntegers(&site->operands[numKnown], &operand) || operand.count != result.count)
        return;
      int64_t item = operand.items[lane];
      for (int i = 0; i < operand.count; ++i)
        operand.items[i] = item;
      factSetIntegers(&splat, &operand);
      constants[numKnown] = splat.value;
      if (mlirAttributeIsNull(splat.value))
        break;
    }
    if (numKnown < site->numOperands)
      continue;
    Fact folded = factOfConstant(site->results[0].type, probeFold(site, constants));
    Integers lanes;
    if (factIntegers(&folded, &lanes))
      result.items[lane] = lanes.items[0];
  }
  setIntegers(site, &result);
}

void inferByFolder(Site *site) {
  if (site->numResults != 1 || site->numOperands > MAX_FOLDED_OPERANDS)
    return;
  MlirAttribute constants[MAX_FOLDED_OPERANDS];
  MlirType type = site->results[0].type;
  bool isTensor = mlirTypeIsAShaped(type), hasGaps = false;
  if (isTensor && !typeHoldsIntegers(type))
    return;
  for (int i = 0; i < site->numOperands; ++i) {
    constants[i] = site->operands[i].value;
    hasGaps |= mlirAttributeIsNull(constants[i]);
    if (mlirAttributeIsNull(constants[i]) &&
        (!isTensor || mlirAttributeIsNull(site->operands[i].part)))
      return;
  }
  if (hasGaps) {
    foldLanes(site, constants);
    return;
  }
  site->results[0] = factOfConstant(type, probeFold(site, constants));
  inheritOrigin(site);
}

void inferSelectValue(Site *site) {
  if (mlirTypeIsAShaped(site->operands[0].type)) {
    inferByFolder(site);
    return;
  }
  int64_t condition = factInteger(&site->operands[0]);
  Fact chosen = site->operands[condition ? 1 : 2];
  if (condition == NO_INTEGER)
    factJoin(&chosen, &site->operands[2]);
  if (mlirTypeEqual(chosen.type, site->results[0].type))
    site->results[0] = chosen;
  inheritOrigin(site);
}

void inferAssert(Site *site) {
  int64_t condition = factInteger(&site->operands[0]);
  if (condition == NO_INTEGER || !site->operands[0].isFromShape)
    return;
  if (condition)
    site->decision->action = ACTION_ERASE;
  else
    contradict(site, "for these shapes it fails with \"%.*s\"",
               REF_ARGS(mlirStringAttrGetValue(opAttribute(site->op, "msg"))));
}

/// An answer is ours to fold only if the declared type did not give it.
static void setFromShape(Site *site, const Integers *integers) {
  setIntegers(site, integers);
  site->results[0].isFromShape |= typeIsDynamic(operandType(site->op, 0));
}

static int64_t extentAsInteger(int64_t extent) { return extent == UNKNOWN ? NO_INTEGER : extent; }

void inferExtent(Site *site, int64_t dimension) {
  PartialShape shape = tensorShape(site->operands[0].type);
  if (dimension == NO_INTEGER || shape.rank == UNKNOWN)
    return;
  if (dimension >= 0 && dimension < shape.rank)
    setFromShape(site, &(Integers){1, {extentAsInteger(shape.extents[dimension])}});
  else if (mlirTypeIsAUnrankedTensor(operandType(site->op, 0)))
    contradict(site, "there is no dimension %" PRId64, dimension);
}

void inferRank(Site *site) {
  setFromShape(site, &(Integers){1, {extentAsInteger(tensorShape(site->operands[0].type).rank)}});
}

void inferExtents(Site *site) {
  PartialShape shape = tensorShape(site->operands[0].type);
  Integers extents = {.count = shape.rank};
  for (int d = 0; d < shape.rank; ++d)
    extents.items[d] = extentAsInteger(shape.extents[d]);
  if (shape.rank != UNKNOWN)
    setFromShape(site, &extents);
}

/// For any op whose elements are those of its operands, one after another.
static void inferJoined(Site *site, int numOperands) {
  Integers all = {.count = 0}, part;
  for (int i = 0; i < numOperands; ++i) {
    if (!factIntegers(&site->operands[i], &part) || all.count + part.count > MAX_SHAPE_RANK)
      return;
    memcpy(all.items + all.count, part.items, (size_t)part.count * sizeof(int64_t));
    all.count += part.count;
  }
  setIntegers(site, &all);
}

void inferAllJoined(Site *site) { inferJoined(site, site->numOperands); }

void inferSameElements(Site *site) { inferJoined(site, 1); }

void setSlice(Site *site, int64_t start, int64_t count, int64_t stride) {
  Integers source, slice = {.count = 0};
  if (!factIntegers(&site->operands[0], &source) || count < 0 || count > source.count ||
      stride < 0 || stride > source.count)
    return;
  for (int64_t at = start; slice.count < count; at += stride) {
    if (at < 0 || at >= source.count)
      return;
    slice.items[slice.count++] = source.items[at];
  }
  setIntegers(site, &slice);
}

/// The one index of an op on a tensor of rank 0 or 1, which follows `numOthers` operands.
int64_t soleIndex(const Site *site, int numOthers) {
  return site->numOperands > numOthers ? factInteger(&site->operands[numOthers]) : 0;
}

void inferExtract(Site *site) { setSlice(site, soleIndex(site, 1), 1, 1); }
