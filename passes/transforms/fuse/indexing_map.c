// A linalg op reads a weight in any order by a change of its indexing map. The loops and the body
// stay, and so do the sums and their order. The op keeps its name if that can have the new map.
// Otherwise a contraction becomes a linalg.contract, and any other op a linalg.generic.

#include "capi/core/data_type.h"
#include "passes/ops/roles.h"
#include "passes/plan/rewrite/draft.h"
#include "passes/transforms/fuse/site.h"

static bool isFloatExtension(MlirOperation conversion) {
  Element from = elementOf(operandType(conversion, 0)), to = elementOf(resultType(conversion, 0));
  return from.kind == ELEMENT_FLOAT && to.kind == ELEMENT_FLOAT && from.bits < to.bits;
}

bool bodyCanConvert(const CopyLink *link) {
  return !opIsFrontEnd(link->conversion) || isFloatExtension(link->conversion);
}

/// The operand's dimension for each of the weight's. The weight keeps its shape if it differs only
/// by extents of 1 that the operand has too.
static Axes chooseDimensions(const FusionSite *site) {
  Axes strided = axesInWeightOrder(&site->layout), chosen = {0};
  MlirType weight = mlirValueGetType(siteWeight(site));
  Axes own = axesOfType(weight);
  if (!axesHaveSameExtents(&own, &strided))
    return strided;
  for (int unit = 0; chosen.count < mlirShapedTypeGetRank(weight); ++chosen.count) {
    int axis = axesFind(&own, chosen.count);
    while (axis < 0 && unit < site->layout.rank && site->layout.extents[unit] != 1)
      ++unit;
    if (axis < 0 && unit == site->layout.rank)
      return strided;
    chosen.dimensions[chosen.count] = axis < 0 ? unit++ : strided.dimensions[axis];
    chosen.extents[chosen.count] = axis < 0 ? 1 : strided.extents[axis];
  }
  return chosen;
}

/// Where a cast hid an extent of the weight, it could contradict the other operands.
static bool fitsLoops(const Structure *consumer, int operand, const Axes *dimensions) {
  for (int i = 0; i < dimensions->count; ++i) {
    int d = dimensions->dimensions[i], loop = loopOfSubscript(operandMap(consumer, operand), d);
    if (mlirShapedTypeIsDynamicDim(operandType(consumer->op, operand), d) &&
        (loop < 0 ||
         (consumer->extents[loop] >= 0 && consumer->extents[loop] != dimensions->extents[i])))
      return false;
  }
  return true;
}

/// Whether a matmul's factor keeps all its dimensions, and its batch in place.
static bool staysMatrix(const Axes *dimensions, int rank) {
  for (int i = 0; i < dimensions->count && i < rank - 2; ++i)
    if (dimensions->dimensions[i] != i)
      return false;
  return dimensions->count == rank;
}

/// A named contraction casts its factors to the type of its sums, which may be the conversion.
static bool canStayNamed(const FusionSite *site, const Structure *consumer, MlirAffineMap map) {
  if (!opHas(consumer->op, TRAIT_CONTRACTS) || !mlirAffineMapIsProjectedPermutation(map))
    return false;
  bool hasTypeOfSums = mlirTypeEqual(elementTypeOf(operandType(consumer->op, site->operand)),
                                     elementTypeOf(resultType(consumer->op, 0)));
  for (const CopyLink *link = site->links; link < site->links + arrlen(site->links); ++link)
    if (link->conversion.ptr && (!hasTypeOfSums || !isFloatExtension(link->conversion)))
      return false;
  // Only a batch loop may leave a factor.
  unsigned batch = loopsOfMap(operandMap(consumer, 1 - site->operand)) &
                   loopsOfMap(operandMap(consumer, consumer->numInputs));
  return !(loopsOfMap(operandMap(consumer, site->operand)) & ~loopsOfMap(map) & ~batch);
}

/// Moves the operands, the body and the user's attributes to a new op, and erases the old one.
static MlirOperation replaceOp(const Structure *old, const char *name, MlirNamedAttribute own) {
  MlirOperationState state = mlirOperationStateGet(ref(name), mlirOperationGetLocation(old->op));
  int numResults = old->numOperands - old->numInputs;
  for (int i = 0; i < numResults; ++i)
    mlirOperationStateAddResults(&state, 1, (MlirType[]){resultType(old->op, i)});
  for (int i = 0; i < old->numOperands; ++i)
    mlirOperationStateAddOperands(&state, 1, (MlirValue[]){mlirOperationGetOperand(old->op, i)});
  for (intptr_t i = 0; i < mlirOperationGetNumDiscardableAttributes(old->op); ++i) {
    MlirNamedAttribute attribute = mlirOperationGetDiscardableAttribute(old->op, i);
    if (!refEquals(mlirIdentifierStr(attribute.name), "linalg.memoized_indexing_maps"))
      mlirOperationStateAddAttributes(&state, 1, &attribute);
  }
  if (!mlirAttributeIsNull(own.attribute))
    mlirOperationStateAddAttributes(&state, 1, &own);
  MlirRegion region = mlirRegionCreate();
  mlirRegionTakeBody(region, mlirOperationGetRegion(old->op, 0));
  mlirOperationStateAddOwnedRegions(&state, 1, &region);
  MlirOperation op = insertBefore(old->op, mlirOperationCreate(&state));
  for (int i = 0; i < numResults; ++i)
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(old->op, i),
                                  mlirOperationGetResult(op, i));
  mlirOperationDestroy(old->op);
  return op;
}

static MlirOperation chooseOp(const FusionSite *site, const Structure *consumer,
                              const Axes *dimensions, MlirAffineMap map) {
  MlirOperation op = consumer->op;
  if (opHas(op, TRAIT_GENERIC))
    return op;
  if (!canStayNamed(site, consumer, map)) {
    unsigned parallel = 0;
    for (int i = consumer->numInputs; i < consumer->numOperands; ++i)
      parallel |= loopsOfMap(operandMap(consumer, i));
    return replaceOp(consumer, "linalg.generic",
                     iteratorTypes(mlirOperationGetContext(op), consumer->numLoops, ~parallel));
  }
  if (mlirOperationHasInherentAttributeByName(op, ref("indexing_maps")) &&
      staysMatrix(dimensions, site->layout.rank) && site->layout.rank == consumer->numLoops - 1)
    return op;
  return replaceOp(consumer, "linalg.contract",
                   (MlirNamedAttribute){mlirIdentifierGet(mlirOperationGetContext(op), ref("cast")),
                                        opAttribute(op, "cast")});
}

/// Gives the body an argument with the weight's own element type, and converts it there.
static void convertInBody(const FusionSite *site, MlirBlock body) {
  MlirValue argument = mlirBlockGetArgument(body, site->operand);
  for (const CopyLink *link = site->links; link < site->links + arrlen(site->links); ++link) {
    if (mlirOperationIsNull(link->conversion))
      continue;
    MlirType wide = mlirValueGetType(argument);
    MlirOperation conversion = opIsFrontEnd(link->conversion)
                                   ? createOp("arith.extf", mlirOperationGetLocation(link->op), 1,
                                              &argument, wide, 0, NULL)
                                   : mlirOperationClone(link->conversion);
    mlirBlockInsertOwnedOperation(body, 0, conversion);
    mlirValueSetType(mlirOperationGetResult(conversion, 0), wide);
    mlirValueReplaceAllUsesOfWith(argument, mlirOperationGetResult(conversion, 0));
    mlirOperationSetOperand(conversion, 0, argument);
    mlirValueSetType(argument, elementTypeOf(mlirValueGetType(link->input)));
  }
}

MlirOperation readThroughMap(Rewriter *rewriter, const FusionSite *site) {
  Structure consumer;
  Axes dimensions = chooseDimensions(site);
  if (!readStructure(site->consumer, &consumer) ||
      !fitsLoops(&consumer, site->operand, &dimensions))
    return (MlirOperation){NULL};
  MlirAffineExpr subscripts[PRERUN_MAX_RANK];
  for (int i = 0; i < dimensions.count; ++i)
    subscripts[i] =
        mlirAffineMapGetResult(operandMap(&consumer, site->operand), dimensions.dimensions[i]);
  MlirAffineMap map = mlirAffineMapGet(mlirOperationGetContext(consumer.op), consumer.numLoops, 0,
                                       dimensions.count, subscripts);
  MappedValue *operands = collectMappedOperands(consumer.op);
  operands[site->operand].map = map;
  MlirOperation op = {NULL};
  if (loopsAreBounded(operands)) {
    Draft draft = {consumer.op, mlirOperationGetLocation(arrlast(site->links).op), NULL};
    rewriterRelease(rewriter, operands[site->operand].value);
    operands[site->operand].value =
        draftReshape(&draft, siteWeight(site), dimensions.count, dimensions.extents);
    draftKeep(&draft);
    op = chooseOp(site, &consumer, &dimensions, map);
    genericSetOperands(op, operands, consumer.numOperands);
    convertInBody(site, consumer.body);
  }
  arrfree(operands);
  return op;
}
