#include "passes/analysis/buffer_use.h"

#include "capi/bridge/bufferization.h"
#include "capi/core/data_type.h"
#include "passes/ops/roles.h"

typedef struct {
  MlirOpOperand use;
  MlirOperation op;
  intptr_t position;
  MlirType type;
  BufferUse found;
} Query;

static void addAlias(MlirValue value, bool isWhole, void *query) {
  if (!mlirValueIsNull(value) && valueIsTensor(value))
    arrput(((Query *)query)->found.aliases, ((Alias){.value = value, .isWhole = isWhole}));
}

static void markWritten(BufferUse *found) {
  found->writes = true;
  for (ptrdiff_t i = 0; i < arrlen(found->aliases); ++i)
    found->aliases[i].isWritten = true;
}

/// Control flow passes on an op's last operands. So where no interface tells, a list of `count`
/// values is matched with the operands from the end. Negative if the operand has no match.
static intptr_t matchingPosition(const Query *query, intptr_t count) {
  return count - (mlirOperationGetNumOperands(query->op) - query->position);
}

static MlirValue ifOfSameType(const Query *query, MlirValue value) {
  return mlirTypeEqual(mlirValueGetType(value), query->type) ? value : (MlirValue){NULL};
}

static MlirValue matchingResult(const Query *query, MlirOperation op) {
  intptr_t position = matchingPosition(query, mlirOperationGetNumResults(op));
  return position < 0 ? (MlirValue){NULL}
                      : ifOfSameType(query, mlirOperationGetResult(op, position));
}

static MlirValue matchingArgument(const Query *query, MlirBlock block) {
  intptr_t position =
      mlirBlockIsNull(block) ? -1 : matchingPosition(query, mlirBlockGetNumArguments(block));
  return position < 0 ? (MlirValue){NULL}
                      : ifOfSameType(query, mlirBlockGetArgument(block, position));
}

/// Whether a structured op leaves some elements of an output as they were, and reads none.
static bool overwritesPart(MlirOpOperand use) {
  MlirOperation op = mlirOpOperandGetOwner(use);
  BridgeBufferAccess access;
  return bridgeOpIsStructured(op) && bridgeUseGetBufferAccess(use, &access, NULL, NULL) &&
         access.writes && !access.reads &&
         !structuredOpOverwritesAll(op, mlirOpOperandGetOperandNumber(use));
}

/// Bufferization takes every loop to write what it carries, and ties that to the loop's result.
static void describeLoopEntry(Query *query) {
  BufferUse *found = &query->found;
  BridgeBufferAccess access;
  if (!bridgeUseGetBufferAccess(query->use, &access, addAlias, query))
    addAlias(matchingResult(query, query->op), true, query);
  markWritten(found);
  MlirBlock body = opBlock(query->op, 0);
  MlirValue carried = matchingArgument(query, body);
  if (mlirValueIsNull(carried))
    return;
  FOR_EACH_USE (use, carried) {
    found->needsWritableCopy |= overwritesPart(use);
  }
  MlirOperation yield = mlirBlockGetTerminator(body);
  intptr_t position =
      mlirOperationIsNull(yield) ? -1 : matchingPosition(query, mlirOperationGetNumOperands(yield));
  // The canonicaliser takes a tensor out of a loop that only hands it on.
  bool isHandedOn =
      position >= 0 && mlirValueEqual(mlirOperationGetOperand(yield, position), carried);
  for (ptrdiff_t i = 0; i < arrlen(found->aliases); ++i) {
    found->aliases[i].isWhole = true;
    found->aliases[i].isWritten = !isHandedOn;
  }
}

/// A loop's own arguments are left out: each has its buffer from the loop's entry.
static void describeTerminator(Query *query) {
  MlirOperation parent = mlirOperationGetParentOperation(query->op);
  if (!bridgeUseVisitSuccessorInputs(query->use, addAlias, query))
    addAlias(matchingResult(query, parent), true, query);
  if (mlirOperationGetNumSuccessors(query->op) || !bridgeOpIsLoop(parent))
    return;
  Alias *aliases = query->found.aliases;
  size_t kept = 0;
  for (ptrdiff_t i = 0; i < arrlen(aliases); ++i)
    if (mlirValueIsAOpResult(aliases[i].value))
      aliases[kept++] = (Alias){.value = aliases[i].value, .leavesLoop = true};
  arrsetlen(query->found.aliases, kept);
}

static bool describeByModel(Query *query) {
  BridgeBufferAccess access;
  if (!bridgeUseGetBufferAccess(query->use, &access, addAlias, query))
    return false;
  if (!access.writes)
    return true;
  markWritten(&query->found);
  query->found.needsWritableCopy =
      !access.reads && (!query->found.aliases || overwritesPart(query->use));
  return true;
}

static bool describeByDestination(Query *query) {
  if (!bridgeOpIsDestinationStyle(query->op))
    return false;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(query->op); ++i)
    if (bridgeOpGetTiedOperand(query->op, i) == query->position) {
      addAlias(mlirOperationGetResult(query->op, i), true, query);
      markWritten(&query->found);
    }
  return true;
}

static bool describeByRegions(Query *query) {
  if (!mlirOperationGetNumRegions(query->op))
    return false;
  if (!bridgeUseVisitSuccessorInputs(query->use, addAlias, query))
    for (intptr_t i = 0; i < mlirOperationGetNumRegions(query->op); ++i)
      addAlias(matchingArgument(query, opBlock(query->op, i)), true, query);
  return query->found.aliases || opIsFrontEnd(query->op);
}

/// convert-elementwise-to-linalg writes a result over the first operand of its type.
static void addElementwiseDestination(Query *query) {
  for (intptr_t i = 0; i < query->position; ++i)
    if (mlirTypeEqual(operandType(query->op, i), query->type))
      return;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(query->op); ++i) {
    MlirValue result = ifOfSameType(query, mlirOperationGetResult(query->op, i));
    if (mlirValueIsNull(result))
      continue;
    query->found.writes = true;
    arrput(query->found.aliases, ((Alias){.value = result, .isWhole = true, .isWritten = true}));
  }
}

/// For ops that are lowered to others before bufferization.
static bool describeByRole(Query *query) {
  MlirOperation op = query->op;
  if (opIsView(op) || opHas(op, TRAIT_REINTERPRETS)) {
    if (query->position < mlirOperationGetNumResults(op))
      addAlias(mlirOperationGetResult(op, query->position), copyKindOf(op) != COPY_SLICE, query);
    return true;
  }
  query->found.writes = (query->position == 0 && opHas(op, TRAIT_WRITES_OPERAND)) ||
                        (opIsFrontEnd(op) && !bridgeOpHasNoOwnEffect(op));
  return opIsFrontEnd(op) || bridgeOpKeepsShape(op);
}

static void assumeTheWorst(Query *query) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(query->op); ++i)
    addAlias(mlirOperationGetResult(query->op, i), true, query);
  for (ptrdiff_t i = 0; i < arrlen(query->found.aliases); ++i)
    query->found.aliases[i].isAssumed = true;
  query->found.writes = query->found.aliases || !bridgeOpHasNoOwnEffect(query->op);
}

BufferUse describeBufferUse(MlirOpOperand use) {
  MlirOperation op = mlirOpOperandGetOwner(use);
  intptr_t position = mlirOpOperandGetOperandNumber(use);
  Query query = {use, op, position, operandType(op, position), {0}};
  if (bridgeOpIsTerminator(op))
    describeTerminator(&query);
  else if (bridgeOpIsLoop(op))
    describeLoopEntry(&query);
  else if (!describeByModel(&query) && !describeByDestination(&query) &&
           !describeByRegions(&query) && !describeByRole(&query))
    assumeTheWorst(&query);
  if (!opIsFrontEnd(op) && bridgeOpKeepsShape(op))
    addElementwiseDestination(&query);
  return query.found;
}

bool tensorFitsBuffer(MlirType type) {
  return mlirTypeIsARankedTensor(type) &&
         mlirAttributeIsNull(mlirRankedTensorTypeGetEncoding(type)) &&
         mlirTypeEqual(storedTypeOf(type), elementTypeOf(type));
}

bool useMustWriteInPlace(MlirOpOperand use) {
  BridgeBufferAccess access;
  return !opRowOf(mlirOpOperandGetOwner(use))->scalar.emit &&
         bridgeUseGetBufferAccess(use, &access, NULL, NULL) && access.writes &&
         access.mustBeInPlace;
}
