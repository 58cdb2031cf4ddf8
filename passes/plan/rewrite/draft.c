#include "passes/plan/rewrite/draft.h"

#include "passes/ops/roles.h"

void draftKeep(Draft *draft) { arrfree(draft->ops); }

void draftWithdraw(Draft *draft) {
  while (arrlen(draft->ops))
    mlirOperationDestroy(arrpop(draft->ops));
  arrfree(draft->ops);
}

MlirValue draftAdd(Draft *draft, MlirOperation op) {
  arrput(draft->ops, insertBefore(draft->anchor, op));
  return mlirOperationGetResult(op, 0);
}

MlirValue draftOp(Draft *draft, const char *name, int numOperands, const MlirValue *operands,
                  MlirType result) {
  return draftAdd(draft, createOp(name, draft->location, numOperands, operands, result, 0, NULL));
}

MlirValue draftOpWith(Draft *draft, const char *name, int numOperands, const MlirValue *operands,
                      MlirType result, MlirNamedAttribute attribute) {
  return draftAdd(draft,
                  createOp(name, draft->location, numOperands, operands, result, 1, &attribute));
}

MlirValue draftEmpty(Draft *draft, int rank, const int64_t *shape, MlirType element) {
  return draftOp(draft, "tensor.empty", 0, NULL,
                 mlirRankedTensorTypeGet(rank, shape, element, mlirAttributeGetNull()));
}

MlirValue draftEmptyLike(Draft *draft, MlirValue value) {
  MlirType type = mlirValueGetType(value), index = mlirIndexTypeGet(mlirTypeGetContext(type));
  MlirValue sizes[PRERUN_MAX_RANK];
  int numSizes = 0;
  MlirOperation op = definingOp(value);
  for (int d = 0; d < mlirShapedTypeGetRank(type); ++d) {
    if (!mlirShapedTypeIsDynamicDim(type, d))
      continue;
    if (opRowOf(op)->copy == COPY_FILL && !mlirOperationGetNumRegions(op)) {
      sizes[numSizes] = mlirOperationGetOperand(op, numSizes + 1);
      ++numSizes;
      continue;
    }
    MlirValue dimension = draftNumber(draft, index, d);
    sizes[numSizes++] = draftOp(draft, "tensor.dim", 2, (MlirValue[]){value, dimension}, index);
  }
  return draftOp(draft, "tensor.empty", numSizes, sizes, type);
}

/// The reassociation that puts all the dimensions in one group.
static MlirNamedAttribute oneGroup(MlirContext context, int64_t rank) {
  MlirAttribute dimensions[PRERUN_MAX_RANK];
  for (int d = 0; d < rank; ++d)
    dimensions[d] = mlirIntegerAttrGet(mlirIntegerTypeGet(context, 64), d);
  MlirAttribute group = mlirArrayAttrGet(context, rank, dimensions);
  return namedAttribute("reassociation", mlirArrayAttrGet(context, 1, &group));
}

MlirValue draftFlatten(Draft *draft, MlirValue value) {
  MlirType type = mlirValueGetType(value);
  int64_t elements = typeElementCount(type);
  MlirType flat =
      mlirRankedTensorTypeGet(1, &elements, elementTypeOf(type), mlirAttributeGetNull());
  return draftOpWith(draft, "tensor.collapse_shape", 1, &value, flat,
                     oneGroup(mlirTypeGetContext(type), mlirShapedTypeGetRank(type)));
}

MlirValue draftReshape(Draft *draft, MlirValue value, int rank, const int64_t *shape) {
  MlirType own = mlirValueGetType(value);
  MlirType type = mlirRankedTensorTypeGet(rank, shape, elementTypeOf(own), mlirAttributeGetNull());
  if (mlirTypeEqual(own, type))
    return value;
  bool isScalar = !mlirShapedTypeGetRank(own);
  MlirValue flat = mlirShapedTypeGetRank(own) <= 1 ? value : draftFlatten(draft, value);
  if (rank == 1 && !isScalar)
    return flat;
  MlirContext context = mlirTypeGetContext(type);
  MlirNamedAttribute attributes[] = {
      isScalar ? namedAttribute("reassociation", mlirArrayAttrGet(context, 0, NULL))
               : oneGroup(context, rank),
      namedAttribute("static_output_shape", mlirDenseI64ArrayGet(context, rank, shape))};
  return draftAdd(draft, createOp("tensor.expand_shape", draft->location, 1, &flat, type,
                                  COUNT_OF(attributes), attributes));
}

MlirValue draftTosaShape(Draft *draft, int rank, const int64_t *extents) {
  MlirContext context = mlirLocationGetContext(draft->location);
  int64_t values[PRERUN_MAX_RANK];
  for (int d = 0; d < rank; ++d)
    values[d] = maxInt(extents[d], -1);
  MlirType list = mlirRankedTensorTypeGet(1, (int64_t[]){rank}, mlirIndexTypeGet(context),
                                          mlirAttributeGetNull());
  char *text = formatText("!tosa.shape<%d>", rank);
  MlirType type = mlirTypeParseGet(context, ref(text));
  free(text);
  return draftOpWith(draft, "tosa.const_shape", 0, NULL, type,
                     namedAttribute("values", mlirDenseElementsAttrInt64Get(list, rank, values)));
}

MlirValue draftTosaReshape(Draft *draft, MlirValue value, int rank, const int64_t *shape) {
  MlirType own = mlirValueGetType(value);
  MlirType type = mlirRankedTensorTypeGet(rank, shape, elementTypeOf(own), mlirAttributeGetNull());
  if (mlirTypeEqual(own, type))
    return value;
  return draftOp(draft, "tosa.reshape", 2, (MlirValue[]){value, draftTosaShape(draft, rank, shape)},
                 type);
}

MlirValue draftTosaTranspose(Draft *draft, MlirValue value, const int32_t *order) {
  MlirType own = mlirValueGetType(value);
  int64_t shape[PRERUN_MAX_RANK], rank = mlirShapedTypeGetRank(own);
  for (int d = 0; d < rank; ++d)
    shape[d] = mlirShapedTypeGetDimSize(own, order[d]);
  return draftOpWith(
      draft, "tosa.transpose", 1, &value,
      mlirRankedTensorTypeGet(rank, shape, elementTypeOf(own), mlirAttributeGetNull()),
      namedAttribute("perms", mlirDenseI32ArrayGet(mlirTypeGetContext(own), rank, order)));
}

MlirValue draftNumber(Draft *draft, MlirType type, double number) {
  MlirAttribute value = mlirTypeIsAFloat(type)
                            ? mlirFloatAttrDoubleGet(mlirTypeGetContext(type), type, number)
                            : mlirIntegerAttrGet(type, (int64_t)number);
  return draftOpWith(draft, "arith.constant", 0, NULL, type, namedAttribute("value", value));
}

MlirNamedAttribute iteratorTypes(MlirContext context, int numLoops, unsigned reductions) {
  MlirAttribute parallel = mlirAttributeParseGet(context, ref("#linalg.iterator_type<parallel>"));
  MlirAttribute kinds[PRERUN_MAX_RANK] = {parallel};
  for (int loop = 0; loop < numLoops; ++loop)
    kinds[loop] = reductions >> loop & 1
                      ? mlirAttributeParseGet(context, ref("#linalg.iterator_type<reduction>"))
                      : parallel;
  return namedAttribute("iterator_types", mlirArrayAttrGet(context, numLoops, kinds));
}

MlirBlock draftGeneric(Draft *draft, const MappedValue *inputs, int numInputs,
                       MlirValue destination) {
  MlirType type = mlirValueGetType(destination);
  MlirContext context = mlirTypeGetContext(type);
  intptr_t rank = mlirShapedTypeGetRank(type);
  MappedValue *operands = allocate((size_t)numInputs + 1, sizeof(MappedValue));
  MlirBlock body = mlirBlockCreate(0, NULL, NULL);
  for (int i = 0; i <= numInputs; ++i) {
    operands[i] = i < numInputs
                      ? inputs[i]
                      : (MappedValue){destination, mlirAffineMapMultiDimIdentityGet(context, rank)};
    mlirBlockAddArgument(body, elementTypeOf(mlirValueGetType(operands[i].value)), draft->location);
  }
  MlirNamedAttribute iterators = iteratorTypes(context, (int)rank, 0);

  MlirRegion region = mlirRegionCreate();
  mlirRegionAppendOwnedBlock(region, body);
  MlirOperationState state = mlirOperationStateGet(ref("linalg.generic"), draft->location);
  mlirOperationStateAddOperands(&state, 1, &destination);
  mlirOperationStateAddResults(&state, 1, &type);
  mlirOperationStateAddAttributes(&state, 1, &iterators);
  mlirOperationStateAddOwnedRegions(&state, 1, &region);
  MlirOperation generic = mlirOperationCreate(&state);
  genericSetOperands(generic, operands, numInputs + 1);
  draftAdd(draft, generic);
  free(operands);
  return body;
}

MlirValue appendScalarOp(MlirBlock body, const char *name, MlirValue first, MlirValue second,
                         MlirType result) {
  MlirLocation location = mlirOperationGetLocation(mlirBlockGetParentOperation(body));
  MlirOperation op = createOp(name, location, mlirValueIsNull(second) ? 1 : 2,
                              (MlirValue[]){first, second}, result, 0, NULL);
  mlirBlockAppendOwnedOperation(body, op);
  return mlirOperationGetResult(op, 0);
}

MlirValue appendYield(MlirBlock body, MlirValue element) {
  MlirOperation generic = mlirBlockGetParentOperation(body);
  mlirBlockAppendOwnedOperation(body, createOp("linalg.yield", mlirOperationGetLocation(generic), 1,
                                               &element, (MlirType){NULL}, 0, NULL));
  return mlirOperationGetResult(generic, 0);
}
