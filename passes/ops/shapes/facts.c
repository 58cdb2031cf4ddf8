#include "passes/ops/shapes/facts.h"

#include "capi/bridge/queries.h"

bool typeIsRefinable(MlirType type) {
  return mlirTypeIsAUnrankedTensor(type) ||
         (mlirTypeIsARankedTensor(type) && mlirShapedTypeGetRank(type) <= MAX_SHAPE_RANK);
}

bool typeIsEmpty(MlirType type) {
  const int64_t *extents;
  for (intptr_t d = bridgeTypeGetShape(type, &extents); d-- > 0;)
    if (extents[d] == 0)
      return mlirTypeIsATensor(type);
  return false;
}

MlirType typeWithDynamicZeros(MlirType type) {
  PartialShape shape = tensorShape(type);
  for (int d = 0; d < shape.rank; ++d)
    if (shape.extents[d] == 0)
      shape.extents[d] = UNKNOWN;
  return shapeToType(&shape, type);
}

static bool isTosaShape(MlirType type) {
  return refEquals(mlirDialectGetNamespace(mlirTypeGetDialect(type)), "tosa");
}

bool typeHoldsIntegers(MlirType type) {
  if (!mlirTypeIsARankedTensor(type))
    return typeIsMachineInteger(type) || isTosaShape(type);
  return mlirShapedTypeGetRank(type) <= 1 && mlirShapedTypeHasStaticShape(type) &&
         typeElementCount(type) <= MAX_SHAPE_RANK && typeIsMachineInteger(elementTypeOf(type));
}

static bool isFollowed(MlirType type, MlirAttribute value) {
  if (mlirAttributeIsNull(value))
    return false;
  if (mlirAttributeIsAInteger(value) || mlirAttributeIsAFloat(value))
    return mlirTypeEqual(mlirAttributeGetType(value), type) &&
           (typeIsMachineInteger(type) || mlirTypeIsAFloat(type));
  if (mlirAttributeIsADenseElements(value))
    return typeHoldsIntegers(type) && typeHoldsIntegers(mlirAttributeGetType(value));
  return typeIsTs(type) && attributeIsShape(value);
}

Fact factOfConstant(MlirType type, MlirAttribute value) {
  return (Fact){.type = type, .value = isFollowed(type, value) ? value : mlirAttributeGetNull()};
}

bool factsEqual(const Fact *a, const Fact *b) {
  return a->type.ptr == b->type.ptr && a->value.ptr == b->value.ptr && a->part.ptr == b->part.ptr &&
         a->isFromShape == b->isFromShape;
}

void factJoin(Fact *fact, const Fact *other) {
  Fact joined = {.type = fact->type, .isFromShape = fact->isFromShape || other->isFromShape};
  Integers ours, theirs;
  if (!mlirTypeEqual(fact->type, other->type) || typeIsTs(fact->type)) {
    PartialShape shape = factShape(fact), otherShape = factShape(other);
    shapeJoin(&shape, &otherShape);
    if (mlirTypeIsATensor(fact->type))
      joined.type = shapeToType(&shape, fact->type);
    else if (mlirAttributeIsNull(fact->value) || fact->value.ptr != other->value.ptr)
      factSetShapeValue(&joined, &shape);
    else
      joined.value = fact->value;
  } else if (fact->value.ptr == other->value.ptr && fact->part.ptr == other->part.ptr) {
    joined.value = fact->value;
    joined.part = fact->part;
  } else if (factIntegers(fact, &ours) && factIntegers(other, &theirs)) {
    for (int i = 0; i < ours.count; ++i)
      if (i >= theirs.count || ours.items[i] != theirs.items[i])
        ours.items[i] = NO_INTEGER;
    factSetIntegers(&joined, &ours);
  }
  *fact = joined;
}

bool factConform(Fact *fact, MlirType declared) {
  if (mlirTypeEqual(fact->type, declared))
    return true;
  PartialShape shape = tensorShape(declared), known = tensorShape(fact->type);
  bool agrees = shapeMerge(&shape, &known);
  MlirType type = agrees && typeIsRefinable(declared) ? shapeToType(&shape, declared) : declared;
  if (!mlirTypeEqual(type, fact->type))
    *fact = factOfType(type);
  return agrees;
}

int64_t factInteger(const Fact *fact) {
  return !mlirAttributeIsNull(fact->value) && mlirAttributeIsAInteger(fact->value)
             ? mlirIntegerAttrGetValueInt(fact->value)
             : NO_INTEGER;
}

static int64_t elementAt(MlirAttribute dense, int index) {
  uint64_t position = (uint64_t)index;
  intptr_t rank = mlirShapedTypeGetRank(mlirAttributeGetType(dense));
  return mlirIntegerAttrGetValueInt(mlirElementsAttrGetValue(dense, rank, &position));
}

bool factIntegers(const Fact *fact, Integers *integers) {
  integers->count = 0;
  if (!typeHoldsIntegers(fact->type))
    return false;
  bool isDense = !mlirAttributeIsNull(fact->value) && mlirAttributeIsADenseElements(fact->value);
  bool hasPart = !mlirAttributeIsNull(fact->part);
  if (!isDense && !hasPart && isTosaShape(fact->type))
    return false;
  integers->count = (int)(isDense   ? mlirElementsAttrGetNumElements(fact->value)
                          : hasPart ? mlirDenseArrayGetNumElements(fact->part)
                                    : typeElementCount(fact->type));
  for (int i = 0; i < integers->count; ++i)
    integers->items[i] = isDense   ? elementAt(fact->value, i)
                         : hasPart ? mlirDenseI64ArrayGetElement(fact->part, i)
                                   : factInteger(fact);
  return true;
}

void factSetIntegers(Fact *fact, const Integers *integers) {
  MlirContext context = mlirTypeGetContext(fact->type);
  MlirType type = fact->type;
  const int64_t count = integers->count;
  if (isTosaShape(type))
    type = mlirRankedTensorTypeGet(1, &count, mlirIndexTypeGet(context), mlirAttributeGetNull());
  if (!typeHoldsIntegers(type) || typeElementCount(type) != count)
    return;
  MlirAttribute elements[MAX_SHAPE_RANK];
  int numKnown = 0;
  for (int i = 0; i < count; ++i)
    if (integers->items[i] != NO_INTEGER)
      elements[numKnown++] = mlirIntegerAttrGet(elementTypeOf(type), integers->items[i]);
  if (numKnown == count)
    fact->value =
        typeIsMachineInteger(type) ? elements[0] : mlirDenseElementsAttrGet(type, count, elements);
  else if (numKnown)
    fact->part = mlirDenseI64ArrayGet(context, count, integers->items);
}

void factSetInteger(Fact *fact, int64_t value) {
  Integers one = {1, {value}};
  factSetIntegers(fact, &one);
}

PartialShape factShape(const Fact *fact) {
  if (mlirTypeIsATensor(fact->type))
    return tensorShape(fact->type);
  return shapeOfAttribute(mlirAttributeIsNull(fact->value) ? fact->part : fact->value);
}

void factSetShapeValue(Fact *fact, const PartialShape *known) {
  if (known->rank != UNKNOWN)
    *(shapeIsStatic(known) ? &fact->value : &fact->part) =
        shapeToAttribute(known, mlirTypeGetContext(fact->type));
}

MlirOperation factMaterialize(const Fact *fact, MlirLocation location) {
  if (typeIsTs(fact->type) || isTosaShape(fact->type))
    return bridgeDialectMaterializeConstant(mlirTypeGetDialect(fact->type), fact->value, fact->type,
                                            location);
  MlirNamedAttribute value = namedAttribute("value", fact->value);
  return createOp("arith.constant", location, 0, NULL, fact->type, 1, &value);
}
