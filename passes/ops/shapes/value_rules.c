// Shape arithmetic: the integers and shapes that ops compute, as far as they are known.

#include "capi/bridge/queries.h"
#include "passes/ops/shapes/probe.h"
#include "passes/ops/tosa/extents.h"

#include <inttypes.h>

static void inheritOrigin(Site *site) {
  for (int i = 0; i < site->numOperands; ++i)
    site->results[0].isFromShape |= site->operands[i].isFromShape;
}

static void setIntegers(Site *site, const Integers *integers) {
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

static void inferSelect(Site *site) {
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

static void inferAssert(Site *site) {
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

static void inferExtent(Site *site, int64_t dimension) {
  PartialShape shape = tensorShape(site->operands[0].type);
  if (dimension == NO_INTEGER || shape.rank == UNKNOWN)
    return;
  if (dimension >= 0 && dimension < shape.rank)
    setFromShape(site, &(Integers){1, {extentAsInteger(shape.extents[dimension])}});
  else if (mlirTypeIsAUnrankedTensor(operandType(site->op, 0)))
    contradict(site, "there is no dimension %" PRId64, dimension);
}

static void inferDim(Site *site) { inferExtent(site, factInteger(&site->operands[1])); }

static void inferRank(Site *site) {
  setFromShape(site, &(Integers){1, {extentAsInteger(tensorShape(site->operands[0].type).rank)}});
}

static void inferExtents(Site *site) {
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

static void inferAllJoined(Site *site) { inferJoined(site, site->numOperands); }
static void inferSameElements(Site *site) { inferJoined(site, 1); }

static void setSlice(Site *site, int64_t start, int64_t count, int64_t stride) {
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
static int64_t soleIndex(const Site *site, int numOthers) {
  return site->numOperands > numOthers ? factInteger(&site->operands[numOthers]) : 0;
}

static void inferExtract(Site *site) { setSlice(site, soleIndex(site, 1), 1, 1); }

static void inferInsert(Site *site) {
  Integers items;
  int64_t index = soleIndex(site, 2);
  if (!factIntegers(&site->operands[1], &items) || index < 0 || index >= items.count)
    return;
  items.items[index] = factInteger(&site->operands[0]);
  setIntegers(site, &items);
}

static void inferExtractSlice(Site *site) {
  if (tensorShape(site->operands[0].type).rank != 1)
    return;
  const char *const names[] = {"static_offsets", "static_sizes", "static_strides"};
  int64_t range[3];
  for (int i = 0, operand = 1; i < 3; ++i) {
    range[i] = mlirDenseI64ArrayGetElement(opAttribute(site->op, names[i]), 0);
    if (mlirShapedTypeIsDynamicSize(range[i]))
      range[i] = factInteger(&site->operands[operand++]);
  }
  setSlice(site, range[0], range[1], range[2]);
}

// TOSA needs its shapes as constants, so every one that is known is folded.

static void inferTosaDim(Site *site) {
  inferExtent(site, mlirIntegerAttrGetValueInt(opAttribute(site->op, "axis")));
  site->results[0].isFromShape = true;
}

static void inferTosaConcat(Site *site) {
  inferAllJoined(site);
  site->results[0].isFromShape = true;
}

static void inferTosaSlice(Site *site) {
  Integers start, size;
  if (factIntegers(&site->operands[1], &start) && factIntegers(&site->operands[2], &size))
    setSlice(site, start.items[0], size.items[0], 1);
  site->results[0].isFromShape = true;
}

static void inferTosaElementwise(Site *site) {
  Integers a, b;
  if (!factIntegers(&site->operands[0], &a) ||
      !factIntegers(&site->operands[site->numOperands - 1], &b) || a.count != b.count)
    return;
  for (int i = 0; i < a.count; ++i)
    if (a.items[i] == NO_INTEGER || b.items[i] == NO_INTEGER ||
        !applyTosaShapeOp(site->op, a.items[i], b.items[i], &a.items[i]))
      a.items[i] = NO_INTEGER;
  setIntegers(site, &a);
  site->results[0].isFromShape = true;
}

/// Besides these, every op of arith and of index is folded.
const ShapeRule shapeArithmeticRules[] = {
    {"affine.apply", .inferValues = inferByFolder},
    {"affine.max", .inferValues = inferByFolder},
    {"affine.min", .inferValues = inferByFolder},
    {"arith.select", .inferValues = inferSelect},
    {"cf.assert", .inferValues = inferAssert},
    {"math.absi", .inferValues = inferByFolder},
    {"math.ceil", .inferValues = inferByFolder},
    {"math.floor", .inferValues = inferByFolder},
    {"shape.get_extent", .inferValues = inferExtract},
    {"shape.shape_of", .inferValues = inferExtents},
    {"tensor.cast", .inferValues = inferSameElements},
    {"tensor.collapse_shape", .inferValues = inferSameElements},
    {"tensor.concat", .inferValues = inferAllJoined},
    {"tensor.dim", .inferValues = inferDim},
    {"tensor.expand_shape", .inferValues = inferSameElements},
    {"tensor.extract", .inferValues = inferExtract},
    {"tensor.extract_slice", .inferValues = inferExtractSlice},
    {"tensor.from_elements", .inferValues = inferAllJoined},
    {"tensor.insert", .inferValues = inferInsert},
    {"tensor.rank", .inferValues = inferRank},
    {"tensor.reshape", .inferValues = inferSameElements},
    {"tosa.add_shape", .inferValues = inferTosaElementwise},
    {"tosa.concat_shape", .inferValues = inferTosaConcat},
    {"tosa.dim", .inferValues = inferTosaDim},
    {"tosa.div_ceil_shape", .inferValues = inferTosaElementwise},
    {"tosa.div_floor_shape", .inferValues = inferTosaElementwise},
    {"tosa.exp2_shape", .inferValues = inferTosaElementwise},
    {"tosa.log2_ceil_shape", .inferValues = inferTosaElementwise},
    {"tosa.log2_floor_shape", .inferValues = inferTosaElementwise},
    {"tosa.max_shape", .inferValues = inferTosaElementwise},
    {"tosa.min_shape", .inferValues = inferTosaElementwise},
    {"tosa.mod_shape", .inferValues = inferTosaElementwise},
    {"tosa.mul_shape", .inferValues = inferTosaElementwise},
    {"tosa.slice_shape", .inferValues = inferTosaSlice},
    {"tosa.sub_shape", .inferValues = inferTosaElementwise},
    {.name = NULL},
};
