#include "capi/core/ir.h"

bool typeHasStaticShape(MlirType type) {
  const int64_t *extents;
  intptr_t rank = bridgeTypeGetShape(type, &extents);
  for (intptr_t d = 0; d < rank; ++d)
    if (extents[d] < 0)
      return false;
  return rank >= 0;
}

int64_t typeElementCount(MlirType type) {
  const int64_t *extents;
  int64_t count = 1;
  for (intptr_t d = 0, rank = bridgeTypeGetShape(type, &extents); d < rank; ++d)
    count = saturatingMultiply(count, extents[d]);
  return count;
}

MlirType withElementType(MlirType tensor, MlirType element) {
  if (!mlirTypeIsARankedTensor(tensor))
    return mlirUnrankedTensorTypeGet(element);
  const int64_t *extents;
  intptr_t rank = bridgeTypeGetShape(tensor, &extents);
  return mlirRankedTensorTypeGet(rank, extents, element, mlirRankedTensorTypeGetEncoding(tensor));
}

int valueCountUses(MlirValue value) {
  int count = 0;
  FOR_EACH_USE (use, value)
    ++count;
  return count;
}

bool opIsUsed(MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    if (valueIsUsed(mlirOperationGetResult(op, i)))
      return true;
  return false;
}

static MlirStringRef textAttribute(MlirOperation op, const char *name) {
  MlirAttribute text = opAttribute(op, name);
  return !mlirAttributeIsNull(text) && mlirAttributeIsAString(text) ? mlirStringAttrGetValue(text)
                                                                    : ref("");
}

MlirStringRef symbolName(MlirOperation op) { return textAttribute(op, "sym_name"); }

bool symbolIsPublic(MlirOperation op) {
  MlirStringRef visibility = textAttribute(op, "sym_visibility");
  return visibility.length == 0 || refEquals(visibility, "public");
}

bool symbolIsPrivate(MlirOperation op) {
  return refEquals(textAttribute(op, "sym_visibility"), "private");
}

MlirAttribute opFindAttribute(MlirOperation op, bool (*test)(MlirAttribute)) {
  const MlirAttribute parts[] = {bridgeOpGetProperties(op), bridgeOpGetDiscardableAttributes(op)};
  for (size_t p = 0; p < COUNT_OF(parts); ++p) {
    if (!mlirAttributeIsADictionary(parts[p]))
      continue;
    for (intptr_t i = 0; i < mlirDictionaryAttrGetNumElements(parts[p]); ++i)
      if (test(mlirDictionaryAttrGetElement(parts[p], i).attribute))
        return mlirDictionaryAttrGetElement(parts[p], i).attribute;
  }
  return mlirAttributeGetNull();
}

MlirAttribute dictionaryAt(MlirAttribute array, intptr_t index) {
  if (mlirAttributeIsNull(array) || !mlirAttributeIsAArray(array) ||
      index >= mlirArrayAttrGetNumElements(array))
    return mlirAttributeGetNull();
  MlirAttribute element = mlirArrayAttrGetElement(array, index);
  return mlirAttributeIsADictionary(element) ? element : mlirAttributeGetNull();
}

MlirAttribute functionArgumentAttribute(MlirOperation function, intptr_t index, const char *name) {
  MlirAttribute own = dictionaryAt(opAttribute(function, "arg_attrs"), index);
  return mlirAttributeIsNull(own) ? own : mlirDictionaryAttrGetElementByName(own, ref(name));
}

MlirNamedAttribute namedAttribute(const char *name, MlirAttribute value) {
  return mlirNamedAttributeGet(mlirIdentifierGet(mlirAttributeGetContext(value), ref(name)), value);
}

MlirOperation createOp(const char *name, MlirLocation location, intptr_t numOperands,
                       const MlirValue *operands, MlirType result, intptr_t numAttributes,
                       const MlirNamedAttribute *attributes) {
  MlirOperationState state = mlirOperationStateGet(ref(name), location);
  if (numOperands)
    mlirOperationStateAddOperands(&state, numOperands, operands);
  if (!mlirTypeIsNull(result))
    mlirOperationStateAddResults(&state, 1, &result);
  if (numAttributes)
    mlirOperationStateAddAttributes(&state, numAttributes, attributes);
  return mlirOperationCreate(&state);
}

MlirOperation insertBefore(MlirOperation anchor, MlirOperation op) {
  mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(anchor), anchor, op);
  return op;
}

MlirValue emitBefore(MlirOperation anchor, const char *name, intptr_t numOperands,
                     const MlirValue *operands, MlirType result,
                     const MlirNamedAttribute *attribute) {
  MlirOperation op =
      insertBefore(anchor, createOp(name, mlirOperationGetLocation(anchor), numOperands, operands,
                                    result, attribute != NULL, attribute));
  return mlirTypeIsNull(result) ? (MlirValue){NULL} : mlirOperationGetResult(op, 0);
}

bool opDefinesType(MlirOperation op, bool (*test)(MlirType)) {
  for (intptr_t i = 0, count = mlirOperationGetNumResults(op); i < count; ++i)
    if (test(resultType(op, i)))
      return true;
  for (intptr_t r = 0; r < mlirOperationGetNumRegions(op); ++r)
    FOR_EACH_BLOCK (block, mlirOperationGetRegion(op, r))
      for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); ++i)
        if (test(mlirValueGetType(mlirBlockGetArgument(block, i))))
          return true;
  return false;
}

MlirOperation blockLastOp(MlirBlock block) {
  MlirOperation last = mlirBlockGetTerminator(block);
  if (mlirOperationIsNull(last))
    FOR_EACH_OP (op, block)
      last = op;
  return last;
}

bool opIsWithin(MlirOperation op, MlirOperation ancestor) {
  while (!mlirOperationIsNull(op) && !mlirOperationEqual(op, ancestor))
    op = mlirOperationGetParentOperation(op);
  return !mlirOperationIsNull(op);
}

/// The first op in `block` or a later block of `region`, or else in a later region of the same op.
static MlirOperation firstOpFrom(MlirRegion region, MlirBlock block) {
  while (!mlirRegionIsNull(region)) {
    for (; !mlirBlockIsNull(block); block = mlirBlockGetNextInRegion(block))
      if (!mlirOperationIsNull(mlirBlockGetFirstOperation(block)))
        return mlirBlockGetFirstOperation(block);
    region = mlirRegionGetNextInOperation(region);
    block = mlirRegionIsNull(region) ? block : mlirRegionGetFirstBlock(region);
  }
  return (MlirOperation){NULL};
}

MlirOperation nextNestedOp(MlirOperation root, MlirOperation op, bool skipsRegions) {
  MlirOperation next = {NULL};
  if (!skipsRegions && mlirOperationGetNumRegions(op))
    next = firstOpFrom(mlirOperationGetRegion(op, 0), opBlock(op, 0));
  for (; !next.ptr && op.ptr != root.ptr; op = mlirOperationGetParentOperation(op)) {
    next = mlirOperationGetNextInBlock(op);
    if (next.ptr)
      return next;
    MlirBlock block = mlirOperationGetBlock(op);
    next = firstOpFrom(mlirBlockGetParentRegion(block), mlirBlockGetNextInRegion(block));
  }
  return next;
}

MlirOperation *collectOps(MlirOperation root, const char *name) {
  MlirOperation *ops = NULL;
  FOR_EACH_NESTED_OP (op, root)
    if (!name || opIs(op, name))
      arrput(ops, op);
  return ops;
}

void eraseResults(MlirOperation op, const bool *erase) {
  MlirOperationState state = mlirOperationStateGet(opName(op), mlirOperationGetLocation(op));
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
    mlirOperationStateAddOperands(&state, 1, (MlirValue[]){mlirOperationGetOperand(op, i)});
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    if (!erase[i])
      mlirOperationStateAddResults(&state, 1, (MlirType[]){resultType(op, i)});
  for (intptr_t r = 0; r < mlirOperationGetNumRegions(op); ++r)
    mlirOperationStateAddOwnedRegions(&state, 1, (MlirRegion[]){mlirRegionCreate()});
  MlirOperation smaller = insertBefore(op, mlirOperationCreate(&state));
  bridgeOpSetAttributes(smaller, bridgeOpGetAttributes(op));
  for (intptr_t r = 0; r < mlirOperationGetNumRegions(op); ++r)
    mlirRegionTakeBody(mlirOperationGetRegion(smaller, r), mlirOperationGetRegion(op, r));
  for (intptr_t i = 0, kept = 0; i < mlirOperationGetNumResults(op); ++i)
    if (!erase[i])
      mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, i),
                                    mlirOperationGetResult(smaller, kept++));
  mlirOperationDestroy(op);
}
