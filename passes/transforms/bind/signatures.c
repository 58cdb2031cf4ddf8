#include "passes/transforms/bind/signatures.h"

#include "passes/ops/table.h"

#define CANNOT_CHANGE "the parameters of @%.*s cannot leave its signature, as "

void signaturesRemoveArgument(Signatures *signatures, MlirValue argument) {
  MlirOperation function = mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(argument));
  if (!hmget(signatures->erased, function))
    hmput(signatures->erased, function,
          allocate((size_t)functionNumArguments(function), sizeof(bool)));
  hmget(signatures->erased, function)[mlirBlockArgumentGetArgNumber(argument)] = true;
}

static void appendReference(MlirAttribute reference, void *references) {
  arrput(*(MlirAttribute **)references, reference);
}

/// A signature can change only if every reference to the function is the callee of a call.
static Status checkReference(Signatures *signatures, MlirOperation user, MlirAttribute reference,
                             BridgeSymbolCache *symbols) {
  MlirOperation function = bridgeSymbolCacheLookup(symbols, user, reference);
  if (!hmget(signatures->erased, function) || mlirOperationEqual(function, user))
    return STATUS_OK;
  if (bridgeOpIsCall(user) && mlirAttributeEqual(bridgeCallGetCallee(user), reference) &&
      hmgeti(signatures->callees, user) < 0) {
    hmput(signatures->callees, user, function);
    return STATUS_OK;
  }
  bool takesAddress = mlirOperationGetNumResults(user) && !mlirOperationGetNumOperands(user);
  return errorAt(mlirOperationGetLocation(function), CANNOT_CHANGE "%s by '%.*s'",
                 REF_ARGS(symbolName(function)),
                 takesAddress ? "its address is taken" : "it is launched or referred to",
                 REF_ARGS(opName(user)));
}

/// Whether it is a function in generic form, none of whose results is tied to an argument by the
/// argument's position.
static bool isPlainGenericFunction(MlirOperation function) {
  MlirAttribute type = opAttribute(function, "function_type");
  MlirAttribute ties = opAttribute(function, "tied_operands");
  bool isPlain = opHas(function, TRAIT_FUNCTION) && mlirAttributeIsAType(type) &&
                 mlirTypeIsAFunction(mlirTypeAttrGetValue(type)) &&
                 (mlirAttributeIsNull(ties) || mlirAttributeIsAArray(ties));
  for (intptr_t i = 0; isPlain && ties.ptr && i < mlirArrayAttrGetNumElements(ties); ++i)
    isPlain = mlirAttributeEqual(
        mlirArrayAttrGetElement(ties, i),
        mlirIntegerAttrGet(mlirIndexTypeGet(mlirOperationGetContext(function)), -1));
  return isPlain;
}

static bool canEraseArguments(MlirOperation function, const bool *erased) {
  return bridgeFunctionGetNumArguments(function) < 0
             ? isPlainGenericFunction(function)
             : !mlirTypeIsNull(bridgeFunctionGetTypeWithout(function, erased));
}

Status signaturesCheck(Signatures *signatures, const MlirOperation *ops,
                       BridgeSymbolCache *symbols) {
  for (ptrdiff_t i = 0; i < hmlen(signatures->erased); ++i) {
    MlirOperation function = signatures->erased[i].key;
    if (!canEraseArguments(function, signatures->erased[i].value))
      return errorAt(mlirOperationGetLocation(function),
                     CANNOT_CHANGE "Prerun does not know how to change a '%.*s'",
                     REF_ARGS(symbolName(function)), REF_ARGS(opName(function)));
  }
  Status status = STATUS_OK;
  for (ptrdiff_t i = 0; isOk(status) && hmlen(signatures->erased) && i < arrlen(ops); ++i) {
    MlirAttribute *references = NULL;
    bridgeOpWalkSymbolReferences(ops[i], appendReference, (void *)&references);
    for (ptrdiff_t j = 0; isOk(status) && j < arrlen(references); ++j)
      status = checkReference(signatures, ops[i], references[j], symbols);
    arrfree(references);
  }
  return status;
}

/// Updates the op's operand counts per group. The call interface should do this, but for llvm.call
/// it does not.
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

/// Keeps at most `count` entries of the op's `arg_attrs`, less those among the `numFlags` flags.
static void eraseArgumentAttributes(MlirOperation op, intptr_t count, const bool *erased,
                                    intptr_t numFlags) {
  MlirAttribute before = opAttribute(op, "arg_attrs"), *kept = NULL;
  if (mlirAttributeIsNull(before) || !mlirAttributeIsAArray(before))
    return;
  for (intptr_t i = 0; i < count && i < mlirArrayAttrGetNumElements(before); ++i)
    if (i >= numFlags || !erased[i])
      arrput(kept, mlirArrayAttrGetElement(before, i));
  mlirOperationSetAttributeByName(
      op, ref("arg_attrs"), mlirArrayAttrGet(mlirOperationGetContext(op), arrlen(kept), kept));
  arrfree(kept);
}

static void eraseArguments(MlirOperation function, const bool *erased) {
  if (bridgeFunctionGetNumArguments(function) >= 0) {
    bridgeFunctionEraseArguments(function, erased);
    return;
  }
  intptr_t count = functionNumArguments(function);
  eraseArgumentAttributes(function, count, erased, count);
  for (intptr_t i = count - 1; i >= 0; --i)
    if (erased[i])
      mlirBlockEraseArgument(opBlock(function, 0), (unsigned)i);
  functionFollowBody(function);
}

/// A variadic call has more operands than its callee has arguments, and repeats the callee's type.
static void updateCall(MlirOperation call, MlirOperation callee, const bool *erased) {
  intptr_t count = functionNumArguments(callee);
  eraseArgumentAttributes(call, mlirOperationGetNumOperands(call), erased, count);
  if (!mlirAttributeIsNull(opAttribute(call, "var_callee_type")))
    mlirOperationSetAttributeByName(call, ref("var_callee_type"),
                                    mlirTypeAttrGet(bridgeFunctionGetTypeWithout(callee, erased)));
  bool *isErased = allocate((size_t)mlirOperationGetNumOperands(call), sizeof(bool));
  memcpy(isErased + bridgeCallGetFirstArgument(call), erased, (size_t)count * sizeof(bool));
  shrinkOperandSegments(call, isErased);
  bridgeOpEraseOperands(call, isErased);
  free(isErased);
}

void signaturesApply(Signatures *signatures) {
  for (ptrdiff_t i = 0; i < hmlen(signatures->callees); ++i) {
    MlirOperation callee = signatures->callees[i].value;
    updateCall(signatures->callees[i].key, callee, hmget(signatures->erased, callee));
  }
  for (ptrdiff_t i = 0; i < hmlen(signatures->erased); ++i)
    eraseArguments(signatures->erased[i].key, signatures->erased[i].value);
}

void signaturesDestroy(Signatures *signatures) {
  for (ptrdiff_t i = 0; i < hmlen(signatures->erased); ++i)
    free(signatures->erased[i].value);
  hmfree(signatures->erased);
  hmfree(signatures->callees);
}
