#include "passes/transforms/absorb/chain.h"

#include "passes/analysis/in_place.h"
#include "passes/analysis/purity.h"
#include "passes/ops/roles.h"
#include "passes/transforms/absorb/bypass.h"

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
  /// The op whose body held the last link on scalars, or none.
  Structure around;
} ChainSearch;

static bool isAffineArithmetic(MlirOperation op) {
  return opRowOf(op)->arithmetic >= ARITHMETIC_ADD && opRowOf(op)->arithmetic <= ARITHMETIC_NEGATE;
}

/// Formats below 16 bits have too few digits for a scale to be rounded once more.
static bool isSupportedFloat(MlirType type) {
  return mlirTypeIsAF32(type) || isHalfFloat(type) || mlirTypeIsAF64(type);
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
      setContains(&search->taken, result))
    return false;
  MlirOperation owner = opOnTensors(op);
  if (isScalar && !mlirOperationEqual(owner, search->around.op)) {
    if (!readElementwiseGeneric(owner, &loops))
      return false;
    search->around = loops;
  }
  if (isScalar)
    loops = search->around;
  // Absorbing would give the result another destination.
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
  if (!readStructureAt(op, operand, &structure))
    return opHas(op, TRAIT_GIVES_EXTENT);
  return !valueIsUsed(mlirBlockGetArgument(structure.body, operand)) &&
         (operand < structure.numInputs || visitsEachOnce(&structure, operand));
}

MlirOpOperand soleReader(MlirValue value) {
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
  if (hop->kind != HOP_ENTER && hop->kind != HOP_LEAVE)
    return hop->kind != HOP_COPY || axesThroughCopy(axes, hop->op, direction);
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

/// All the casts before a chain go to or from one half-precision type.
static bool takeCast(MlirOperation op, MlirType *half) {
  MlirType own = halfTypeOfCast(op);
  if (mlirTypeIsNull(own) || (half->ptr && !mlirTypeEqual(own, *half)))
    return false;
  *half = own;
  return true;
}

/// Walks back from a scalar over casts, and out of the body. Null, with nothing changed, unless
/// that leads to an input. With `isYielded`, the walk has come from the generic's result.
static MlirValue leaveBackwards(Chain *chain, const Structure *generic, MlirValue scalar,
                                bool isYielded) {
  MlirType half = chain->half;
  bool isShared = mlirOpOperandIsNull(soleReader(scalar));
  while (takeCast(definingOp(scalar), &half)) {
    scalar = mlirOperationGetOperand(definingOp(scalar), 0);
    isShared |= mlirOpOperandIsNull(soleReader(scalar));
  }
  int input = inputOfArgument(generic, scalar);
  if (input < 0 || !visitsEachOnce(generic, input))
    return (MlirValue){NULL};
  chain->half = half;
  chain->isStartShared |= isShared;
  if (isYielded)
    arrput(chain->hops, ((Hop){HOP_LEAVE, generic->op, operandMap(generic, generic->numInputs)}));
  arrput(chain->hops, ((Hop){HOP_ENTER, generic->op, operandMap(generic, input)}));
  return mlirOperationGetOperand(generic->op, input);
}

/// Null unless the op is a copy or a cast, or a generic with nothing but casts.
static MlirValue stepBackwards(Rewriter *rewriter, Chain *chain, MlirOperation op) {
  MlirValue copied = copiedValue(op);
  bool isCopy = isPlainCopy(op, copied);
  if (isCopy || takeCast(op, &chain->half)) {
    arrput(chain->hops, ((Hop){.kind = isCopy ? HOP_COPY : HOP_CAST, .op = op}));
    return isCopy ? copied : mlirOperationGetOperand(op, 0);
  }
  Structure generic;
  if (!opHas(op, TRAIT_GENERIC) || mlirOperationGetNumResults(op) != 1 ||
      !halfTypeOfCast(mlirBlockGetFirstOperation(opBlock(op, 0))).ptr ||
      !readElementwiseGeneric(op, &generic) || !opIsRemovable(op, rewriter->analyses.symbols))
    return (MlirValue){NULL};
  return leaveBackwards(chain, &generic, yieldedValue(&generic), true);
}

/// Walks back from the first link.
static void findStart(Rewriter *rewriter, Chain *chain, const Link *first) {
  MlirValue value = mlirOperationGetOperand(first->op, first->operand);
  MlirBlock block = mlirOperationGetBlock(opOnTensors(first->op));
  Structure generic;
  if (linkIsScalar(first) && readStructure(opOnTensors(first->op), &generic))
    value = leaveBackwards(chain, &generic, value, false);
  while (!mlirValueIsNull(value) && mlirValueIsAOpResult(value) &&
         mlirBlockEqual(blockOfValue(value), block)) {
    chain->start = value;
    chain->isStartShared = chain->isStartShared || mlirOpOperandIsNull(soleReader(value));
    if (chain->isStartShared)
      break;
    value = stepBackwards(rewriter, chain, definingOp(value));
  }
  for (ptrdiff_t i = 0, j = arrlen(chain->hops) - 1; i < j; ++i, --j) {
    Hop hop = chain->hops[i];
    chain->hops[i] = chain->hops[j];
    chain->hops[j] = hop;
  }
}

/// The way on from a value to another with the same elements. Null if `use` is not one.
static MlirValue findHop(Rewriter *rewriter, MlirValue value, MlirOpOperand use, Hop *hop) {
  MlirOperation user = mlirOpOperandGetOwner(use);
  int operand = (int)mlirOpOperandGetOperandNumber(use);
  Structure generic;
  if (opIsBodyYield(user)) {
    if (!readStructure(mlirOperationGetParentOperation(user), &generic) ||
        mlirOperationGetNumResults(generic.op) != 1 ||
        !opIsRemovable(generic.op, rewriter->analyses.symbols))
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

/// The sole reader, if it lies in the value's block.
static MlirOpOperand soleReaderInBlock(MlirValue value) {
  MlirOpOperand use = soleReader(value);
  return mlirOpOperandIsNull(use) ||
                 mlirBlockEqual(mlirOperationGetBlock(mlirOpOperandGetOwner(use)),
                                blockOfValue(value))
             ? use
             : (MlirOpOperand){NULL};
}

MlirOperation findNextCast(Rewriter *rewriter, MlirValue value) {
  while (!mlirValueIsNull(value)) {
    MlirOpOperand use = soleReaderInBlock(value);
    if (mlirOpOperandIsNull(use))
      break;
    if (halfTypeOfCast(mlirOpOperandGetOwner(use)).ptr)
      return mlirOpOperandGetOwner(use);
    value = findHop(rewriter, value, use, &(Hop){0});
  }
  return (MlirOperation){NULL};
}

/// Follows the last link's result to the next link, adding hops and carrying `channel` along.
static bool findNextLink(ChainSearch *search, Chain *chain, Axes *channel, Link *link) {
  bool hasChannel = true;
  for (MlirValue value = mlirOperationGetResult(arrlast(chain->links).op, 0);;) {
    MlirOpOperand use = soleReaderInBlock(value);
    if (mlirOpOperandIsNull(use))
      return false;
    if (halfTypeOfCast(mlirOpOperandGetOwner(use)).ptr) {
      MlirOperation cast = mlirOpOperandGetOwner(use);
      if (!resultMustStayInPlace(&search->carried, mlirOperationGetResult(opOnTensors(cast), 0)))
        chain->finalCast = cast;
      chain->isCutShort = true;
      return false;
    }
    if (readLink(search, mlirOpOperandGetOwner(use), link) &&
        link->operand == (int)mlirOpOperandGetOperandNumber(use))
      break;
    Hop hop;
    value = findHop(search->rewriter, value, use, &hop);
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
  findStart(search->rewriter, &chain, &link);
  do {
    hmputs(search->taken, (ValueSet){mlirOperationGetResult(link.op, 0)});
    arrput(chain.links, link);
    if (!linkIsScalar(&link))
      arrput(chain.hops, ((Hop){.kind = HOP_LINK, .op = link.op}));
    chain.channel = channel = channel.count ? channel : link.broadcast.inValue;
    chain.end = opOnTensors(link.op);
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
