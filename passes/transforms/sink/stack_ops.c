#include "passes/transforms/sink/stack_ops.h"

#include "passes/ops/literal.h"
#include "passes/ops/model_dialect.h"

/// Null for upstream's ops.
static const StackOps *ownOps(void) {
  return opTableModelDialect() ? opTableModelDialect()->stackOps : NULL;
}

bool canBuildStacks(void) { return !opTableModelDialect() || ownOps(); }

MlirValue draftInteger(Draft *draft, MlirType type, int64_t number) {
  MlirAttribute attribute = mlirIntegerAttrGet(elementTypeOf(type), number);
  if (mlirTypeIsATensor(type))
    attribute = mlirDenseElementsAttrSplatGet(type, attribute);
  MlirValue literal = insertLiteral(draft->anchor, draft->location, attribute, type, false);
  arrput(draft->ops, definingOp(literal));
  return literal;
}

/// The type of `count` layers. It sets `shape` to its extents.
static MlirType typeOfStack(MlirType layer, int64_t count, int64_t *shape) {
  intptr_t rank = mlirShapedTypeGetRank(layer);
  shape[0] = count;
  for (intptr_t d = 0; d < rank; ++d)
    shape[d + 1] = mlirShapedTypeGetDimSize(layer, d);
  return mlirRankedTensorTypeGet(rank + 1, shape, elementTypeOf(layer), mlirAttributeGetNull());
}

MlirValue draftStack(Draft *draft, const MlirValue *layers) {
  const StackOps *own = ownOps();
  int64_t shape[PRERUN_MAX_RANK];
  MlirType layer = mlirValueGetType(layers[0]), one = typeOfStack(layer, 1, shape);
  MlirValue *parts = NULL;
  for (ptrdiff_t i = 0; i < arrlen(layers); ++i)
    arrput(parts, own ? draftOp(draft, own->reshape, 1, &layers[i], one)
                      : draftReshape(draft, layers[i], (int)mlirShapedTypeGetRank(one), shape));
  MlirAttribute axis = mlirIntegerAttrGet(mlirIntegerTypeGet(mlirTypeGetContext(one), 64), 0);
  MlirValue stack = draftOpWith(draft, own ? own->concat : "tensor.concat", (int)arrlen(parts),
                                parts, typeOfStack(layer, arrlen(parts), shape),
                                namedAttribute(own ? own->concatAxis : "dim", axis));
  arrfree(parts);
  return stack;
}

/// The position in the new stack of the layer for the present value of the index.
static MlirValue draftPosition(Draft *draft, const LayerIndex *index) {
  MlirValue at = index->value;
  MlirType own = mlirValueGetType(at), type = mlirIndexTypeGet(mlirTypeGetContext(own));
  if (!mlirTypeEqual(own, type))
    at = draftOp(draft, "arith.index_cast", 1, &at, type);
  if (index->first)
    at = draftOp(draft, "arith.subi", 2, (MlirValue[]){at, draftInteger(draft, type, index->first)},
                 type);
  if (index->step != 1)
    at = draftOp(draft, "arith.divui", 2, (MlirValue[]){at, draftInteger(draft, type, index->step)},
                 type);
  return at;
}

MlirValue draftPick(Draft *draft, MlirValue stack, const LayerIndex *index, MlirType type) {
  MlirContext context = mlirTypeGetContext(type);
  int64_t sizes[PRERUN_MAX_RANK], strides[PRERUN_MAX_RANK];
  MlirType one = typeOfStack(type, 1, sizes);
  int rank = (int)mlirShapedTypeGetRank(one);
  MlirAttribute extents = mlirDenseI64ArrayGet(context, rank, sizes);
  const StackOps *own = ownOps();
  MlirValue operands[PRERUN_MAX_RANK + 1] = {stack,
                                             own ? index->value : draftPosition(draft, index)};
  if (own) {
    MlirValue zero = draftInteger(draft, mlirValueGetType(index->value), 0);
    for (int d = 1; d < rank; ++d)
      operands[d + 1] = zero;
    MlirValue slice = draftOpWith(draft, own->slice, rank + 1, operands, one,
                                  namedAttribute(own->sliceSizes, extents));
    return draftOp(draft, own->reshape, 1, &slice, type);
  }
  int64_t offsets[PRERUN_MAX_RANK] = {mlirShapedTypeGetDynamicSize()};
  for (int d = 0; d < rank; ++d)
    strides[d] = 1;
  MlirNamedAttribute attributes[] = {
      namedAttribute("static_offsets", mlirDenseI64ArrayGet(context, rank, offsets)),
      namedAttribute("static_sizes", extents),
      namedAttribute("static_strides", mlirDenseI64ArrayGet(context, rank, strides)),
      namedAttribute("operandSegmentSizes",
                     mlirDenseI32ArrayGet(context, 4, (int32_t[]){1, 1, 0, 0}))};
  MlirOperation slice = createOp("tensor.extract_slice", draft->location, 2, operands, type,
                                 COUNT_OF(attributes), attributes);
  arrput(draft->ops, insertBefore(draft->anchor, slice));
  return mlirOperationGetResult(slice, 0);
}
