#include "passes/transforms/absorb/chain.h"

#include "passes/analysis/in_place.h"
#include "passes/analysis/purity.h"
#include "passes/ops/roles.h"

typedef struct {
  Rewriter *rewriter;
  ValueSet **excluded;
  /// The results of the links that have a chain.
  ValueSet *taken;
  CarriedTensors *carried;
  /// For each linalg.generic that has been looked into.
  struct {
    MlirOperation key;
    KnownScalars *value;
  } *bodies;
} ChainSearch;

static bool isAffineArithmetic(MlirOperation op) {
  return opRowOf(op)->arithmetic >= ARITHMETIC_ADD && opRowOf(op)->arithmetic <= ARITHMETIC_NEGATE;
}

/// Formats below 16 bits have too few digits for a scale to be rounded once more.
static bool isSupportedFloat(MlirType type) {
  return mlirTypeIsAF32(type) || mlirTypeIsAF16(type) || mlirTypeIsABF16(type) ||
         mlirTypeIsAF64(type);
}

static bool readElementwiseGeneric(MlirOperation op, Structure *generic) {
  return opHas(op, TRAIT_GENERIC) && readStructure(op, generic) && isElementwise(generic);
}

static bool findInputBroadcastSource(Rewriter *rewriter, const Structure *structure, int input,
                                     BroadcastSource *broadcast) {
  return findNarrowestBroadcastSource(rewriter, mlirOperationGetOperand(structure->op, input),
                                      broadcast) &&
         axesIntoLoops(&broadcast->inValue, operandMap(structure, input));
}

static bool findScalarTerm(ChainSearch *search, const Structure *generic, MlirValue scalar,
                           BroadcastSource *broadcast) {
  int input = inputOfArgument(generic, scalar);
  if (input >= 0)
    return findInputBroadcastSource(search->rewriter, generic, input, broadcast);
  MlirOperation op = definingOp(scalar);
  *broadcast = (BroadcastSource){.source = scalar};
  if (mlirOperationIsNull(op) || !mlirBlockEqual(mlirOperationGetBlock(op), generic->body))
    return isKnownConstant(search->rewriter, scalar);
  if (hmgeti(search->bodies, generic->op) < 0) {
    KnownScalars *all = findKnownScalars(search->rewriter, generic, &(ValueSet *){NULL});
    hmput(search->bodies, generic->op, all);
  }
  const KnownScalar *known = lookUpScalar(&hmget(search->bodies, generic->op), scalar);
  if (known)
    *broadcast = (BroadcastSource){.inValue = axesOfScalar(generic, known)};
  return known && !known->mayTrap;
}

/// TOSA would also broadcast x, even along a dynamic dimension.
static bool findTensorTerm(Rewriter *rewriter, MlirValue tensor, MlirType result,
                           BroadcastSource *broadcast) {
  if (!findNarrowestBroadcastSource(rewriter, tensor, broadcast))
    return false;
  for (int i = 0; i < broadcast->inValue.count; ++i)
    if (mlirShapedTypeGetDimSize(result, broadcast->inValue.dimensions[i]) !=
        broadcast->inValue.extents[i])
      return false;
  return true;
}

/// The arithmetic of a named op such as linalg.add, if that is all of its body.
static MlirOperation soleScalarOp(const Structure *named) {
  MlirOperation op = mlirBlockGetFirstOperation(named->body);
  bool isAlone = mlirOperationEqual(op, definingOp(yieldedValue(named))) &&
                 opIsBodyYield(mlirOperationGetNextInBlock(op));
  return isAlone && isElementwise(named) ? op : (MlirOperation){NULL};
}

/// Reads the link with x as operand `side` of `arithmetic`. `loops` is the op that this lies in.
static bool readSide(ChainSearch *search, MlirOperation arithmetic, const Structure *loops,
                     int side, Link *link) {
  bool isNamed = !mlirOperationEqual(arithmetic, link->op), hasTerm = link->kind != LINK_NEGATE;
  MlirValue x = mlirOperationGetOperand(arithmetic, side);
  link->operand = isNamed ? inputOfArgument(loops, x) : side;
  if (link->operand < 0 || (isNamed && !matchesResultLayout(loops, link->operand)) ||
      !mlirTypeEqual(operandType(link->op, link->operand), resultType(link->op, 0)))
    return false;
  if (!hasTerm)
    return true;
  link->term = mlirOperationGetOperand(arithmetic, 1 - side);
  if (!loops)
    return findTensorTerm(search->rewriter, link->term, resultType(link->op, 0), &link->broadcast);
  if (!findScalarTerm(search, loops, link->term, &link->broadcast))
    return false;
  if (isNamed && inputOfArgument(loops, link->term) >= 0)
    link->term = mlirOperationGetOperand(link->op, inputOfArgument(loops, link->term));
  return !isNamed || axesOutOfLoops(&link->broadcast.inValue, operandMap(loops, loops->numInputs));
}

static bool readLink(ChainSearch *search, MlirOperation op, Link *link) {
  if (mlirOperationGetNumResults(op) != 1 ||
      !(isAffineArithmetic(op) || mlirOperationGetNumRegions(op)))
    return false;
  MlirValue result = mlirOperationGetResult(op, 0);
  MlirType type = mlirValueGetType(result);
  bool isScalar = !mlirTypeIsAShaped(type), isNamed = mlirOperationGetNumRegions(op);
  if (!isSupportedFloat(elementTypeOf(type)) || !valueIsUsed(result) ||
      (!isScalar &&
       (!mlirTypeIsARankedTensor(type) || mlirShapedTypeGetRank(type) > PRERUN_MAX_RANK)))
    return false;
  Structure loops;
  if (isNamed && (opHas(op, TRAIT_GENERIC) || !readStructure(op, &loops)))
    return false;
  MlirOperation arithmetic = isNamed ? soleScalarOp(&loops) : op;
  if (mlirOperationIsNull(arithmetic))
    return false;
  *link = (Link){.op = op, .kind = (LinkKind)opRowOf(arithmetic)->arithmetic};
  if (!isAffineArithmetic(arithmetic) || setContains(search->excluded, result) ||
      setContains(&search->taken, result) ||
      (isScalar && !readElementwiseGeneric(mlirOperationGetParentOperation(op), &loops)))
    return false;
  // Absorbing would give the result another destination.
  MlirOperation owner = isScalar ? mlirOperationGetParentOperation(op) : op;
  if (resultMustStayInPlace(&search->carried, mlirOperationGetResult(owner, 0)))
    return false;
  // Weight-only work within a body is for split.
  if (isScalar && findScalarTerm(search, &loops, result, &(BroadcastSource){0}))
    return false;
  const Structure *around = isScalar || isNamed ? &loops : NULL;
  if (readSide(search, arithmetic, around, 0, link))
    return true;
  link->kind = link->kind == LINK_SUBTRACT ? LINK_SUBTRACT_FROM : link->kind;
  return link->kind != LINK_DIVIDE && link->kind != LINK_NEGATE &&
         readSide(search, arithmetic, around, 1, link);
}

bool usesOnlyShape(MlirOpOperand use) {
  MlirOperation op = mlirOpOperandGetOwner(use);
  int operand = (int)mlirOpOperandGetOperandNumber(use);
  Structure structure;
  if (!mlirTypeIsATensor(operandType(op, operand)))
    return false;
  if (!readStructure(op, &structure))
    return opHas(op, TRAIT_GIVES_EXTENT);
  return !valueIsUsed(mlirBlockGetArgument(structure.body, operand)) &&
         (operand < structure.numInputs || visitsEachOnce(&structure, operand));
}

/// The one use that reads the value's elements, or null.
static MlirOpOperand soleReader(MlirValue value) {
  MlirOpOperand reader = {NULL};
  FOR_EACH_USE (use, value) {
    if (usesOnlyShape(use))
      continue;
    if (!mlirOpOperandIsNull(reader))
      return (MlirOpOperand){NULL};
    reader = use;
  }
  return reader;
}

/// Arithmetic must not move past a copy that enlarges.
static bool isPlainCopy(MlirOperation op, MlirValue of) {
  Structure structure;
  if (mlirValueIsNull(of) || !mlirTypeIsATensor(mlirValueGetType(of)) ||
      !mlirValueEqual(copiedValue(op), of))
    return false;
  return readStructure(op, &structure)
             ? visitsEachOnce(&structure, inputOfArgument(&structure, yieldedValue(&structure)))
             : copyKindOf(op) != COPY_TILE;
}

static bool carry(Axes *axes, const Hop *hop, Direction direction) {
  if (hop->kind == HOP_LINK || hop->kind == HOP_COPY)
    return hop->kind == HOP_LINK || axesThroughCopy(axes, hop->op, direction);
  return (hop->kind == HOP_ENTER) == (direction == TO_RESULT) ? axesIntoLoops(axes, hop->map)
                                                              : axesOutOfLoops(axes, hop->map);
}

bool chainChannelAtStart(const Chain *chain, Axes *channel) {
  *channel = chain->channel;
  for (ptrdiff_t i = arrlen(chain->hops) - 1; i >= 0; --i)
    if (!carry(channel, &chain->hops[i], TO_OPERAND))
      return false;
  return true;
}

static MlirOperation opInBlock(const Link *link) {
  return linkIsScalar(link) ? mlirOperationGetParentOperation(link->op) : link->op;
}

/// Walks back from the first link.
static void findStart(Chain *chain, const Link *first) {
  MlirValue value = mlirOperationGetOperand(first->op, first->operand);
  MlirBlock block = mlirOperationGetBlock(opInBlock(first));
  Structure generic;
  if (linkIsScalar(first) && readStructure(opInBlock(first), &generic)) {
    int input = inputOfArgument(&generic, value);
    if (input < 0 || !visitsEachOnce(&generic, input))
      return;
    chain->isStartShared = mlirOpOperandIsNull(soleReader(value));
    arrput(chain->hops, ((Hop){HOP_ENTER, generic.op, operandMap(&generic, input)}));
    value = mlirOperationGetOperand(generic.op, input);
  }
  for (;;) {
    MlirOperation op = definingOp(value);
    if (mlirOperationIsNull(op) || !mlirBlockEqual(mlirOperationGetBlock(op), block))
      break;
    chain->start = value;
    chain->isStartShared = chain->isStartShared || mlirOpOperandIsNull(soleReader(value));
    if (chain->isStartShared || !isPlainCopy(op, copiedValue(op)))
      break;
    arrput(chain->hops, ((Hop){.kind = HOP_COPY, .op = op}));
    value = copiedValue(op);
  }
  for (ptrdiff_t i = 0, j = arrlen(chain->hops) - 1; i < j; ++i, --j) {
    Hop hop = chain->hops[i];
    chain->hops[i] = chain->hops[j];
    chain->hops[j] = hop;
  }
}

/// The way on from a value to another with the same elements. Null if `use` is not one.
static MlirValue findHop(ChainSearch *search, MlirValue value, MlirOpOperand use, Hop *hop) {
  MlirOperation user = mlirOpOperandGetOwner(use);
  int operand = (int)mlirOpOperandGetOperandNumber(use);
  Structure generic;
  if (opIsBodyYield(user)) {
    if (!readStructure(mlirOperationGetParentOperation(user), &generic) ||
        mlirOperationGetNumResults(generic.op) != 1 ||
        !opIsRemovable(generic.op, search->rewriter->analyses.symbols))
      return (MlirValue){NULL};
    *hop = (Hop){HOP_LEAVE, generic.op, operandMap(&generic, generic.numInputs)};
    return mlirOperationGetResult(generic.op, 0);
  }
  *hop = (Hop){.kind = HOP_COPY, .op = user};
  if (isPlainCopy(user, value))
    return mlirOperationGetResult(user, 0);
  if (!readElementwiseGeneric(user, &generic) || !visitsEachOnce(&generic, operand))
    return (MlirValue){NULL};
  *hop = (Hop){HOP_ENTER, user, operandMap(&generic, operand)};
  return mlirBlockGetArgument(generic.body, operand);
}

/// Follows the last link's result to the next link, adding hops and carrying `channel` along.
static bool findNextLink(ChainSearch *search, Chain *chain, Axes *channel, Link *link) {
  bool hasChannel = true;
  for (MlirValue value = mlirOperationGetResult(arrlast(chain->links).op, 0);;) {
    MlirOpOperand use = soleReader(value);
    if (mlirOpOperandIsNull(use) ||
        !mlirBlockEqual(mlirOperationGetBlock(mlirOpOperandGetOwner(use)), blockOfValue(value)))
      return false;
    if (readLink(search, mlirOpOperandGetOwner(use), link) &&
        link->operand == (int)mlirOpOperandGetOperandNumber(use))
      break;
    Hop hop;
    value = findHop(search, value, use, &hop);
    if (mlirValueIsNull(value))
      return false;
    arrput(chain->hops, hop);
    hasChannel = hasChannel && carry(channel, &hop, TO_RESULT);
  }
  const Axes *own = &link->broadcast.inValue;
  chain->isCutShort = !hasChannel || (channel->count && own->count && !axesAreEqual(channel, own));
  return !chain->isCutShort;
}

static Chain growChain(ChainSearch *search, Link link) {
  Chain chain = {0};
  Axes channel = {0};
  size_t numHops;
  findStart(&chain, &link);
  do {
    hmputs(search->taken, (ValueSet){mlirOperationGetResult(link.op, 0)});
    arrput(chain.links, link);
    if (!linkIsScalar(&link))
      arrput(chain.hops, ((Hop){.kind = HOP_LINK, .op = link.op}));
    chain.channel = channel = channel.count ? channel : link.broadcast.inValue;
    chain.end = opInBlock(&link);
    numHops = arrlenu(chain.hops);
  } while (findNextLink(search, &chain, &channel, &link));
  arrsetlen(chain.hops, numHops);
  return chain;
}

Chain *findChains(Rewriter *rewriter, ValueSet **excluded) {
  ChainSearch search = {.rewriter = rewriter, .excluded = excluded};
  Chain *chains = NULL;
  for (ptrdiff_t i = 0; i < arrlen(rewriter->analyses.runTimeOps); ++i) {
    Link link;
    if (readLink(&search, rewriter->analyses.runTimeOps[i], &link))
      arrput(chains, growChain(&search, link));
  }
  hmfree(search.carried);
  for (ptrdiff_t i = 0; i < hmlen(search.bodies); ++i)
    hmfree(search.bodies[i].value);
  hmfree(search.bodies);
  hmfree(search.taken);
  return chains;
}

void chainDestroy(Chain *chain) {
  arrfree(chain->links);
  arrfree(chain->hops);
}
