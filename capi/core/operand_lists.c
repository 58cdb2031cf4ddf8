#include "capi/core/operand_lists.h"

static void shrinkOperandSegments(MlirOperation op, const bool *isErased) {
  MlirAttribute before = opAttribute(op, "operandSegmentSizes");
  if (mlirAttributeIsNull(before) || !mlirAttributeIsADenseI32Array(before))
    return;
  intptr_t count = mlirDenseArrayGetNumElements(before), operand = 0;
  int32_t *sizes = allocate((size_t)count, sizeof(int32_t));
  for (intptr_t s = 0; s < count; ++s)
    for (int32_t left = mlirDenseI32ArrayGetElement(before, s);
         left > 0 && operand < mlirOperationGetNumOperands(op); --left)
      sizes[s] += !isErased[operand++];
  mlirOperationSetAttributeByName(op, ref("operandSegmentSizes"),
                                  mlirDenseI32ArrayGet(mlirOperationGetContext(op), count, sizes));
  free(sizes);
}

void eraseOperands(MlirOperation op, const bool *erase) {
  shrinkOperandSegments(op, erase);
  bridgeOpEraseOperands(op, erase);
}

void appendCallOperands(MlirOperation call, const MlirValue *added) {
  intptr_t count = mlirOperationGetNumOperands(call);
  MlirValue *operands = NULL;
  for (intptr_t i = 0; i < count + arrlen(added); ++i)
    arrput(operands, i < count ? mlirOperationGetOperand(call, i) : added[i - count]);
  mlirOperationSetOperands(call, arrlen(operands), operands);
  if (!mlirAttributeIsNull(opAttribute(call, "arg_attrs")))
    extendArgumentAttributes(call, arrlen(operands), NULL);
  arrfree(operands);
}

void eraseListedAttributes(MlirOperation op, const char *name, const bool *erase, intptr_t count) {
  MlirAttribute before = opAttribute(op, name), *kept = NULL;
  if (mlirAttributeIsNull(before) || !mlirAttributeIsAArray(before))
    return;
  for (intptr_t i = 0; i < mlirArrayAttrGetNumElements(before); ++i)
    if (i >= count || !erase[i])
      arrput(kept, mlirArrayAttrGetElement(before, i));
  mlirOperationSetAttributeByName(
      op, ref(name), mlirArrayAttrGet(mlirOperationGetContext(op), arrlen(kept), kept));
  arrfree(kept);
}

void extendArgumentAttributes(MlirOperation op, intptr_t count, const MlirAttribute *added) {
  MlirContext context = mlirOperationGetContext(op);
  MlirAttribute before = opAttribute(op, "arg_attrs"), *all = NULL;
  for (intptr_t i = 0; i < count + arrlen(added); ++i) {
    MlirAttribute own = i < count ? dictionaryAt(before, i) : added[i - count];
    arrput(all, mlirAttributeIsNull(own) ? mlirDictionaryAttrGet(context, 0, NULL) : own);
  }
  mlirOperationSetAttributeByName(op, ref("arg_attrs"),
                                  mlirArrayAttrGet(context, arrlen(all), all));
  arrfree(all);
}
