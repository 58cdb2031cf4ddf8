#include "passes/transforms/bind/signatures.h"

#include "capi/core/operand_lists.h"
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

static void eraseArguments(MlirOperation function, const bool *erased) {
  if (bridgeFunctionGetNumArguments(function) >= 0) {
    bridgeFunctionEraseArguments(function, erased);
    return;
  }
  intptr_t count = functionNumArguments(function);
  eraseListedAttributes(function, "arg_attrs", erased, count);
  for (intptr_t i = count - 1; i >= 0; --i)
    if (erased[i])
      mlirBlockEraseArgument(opBlock(function, 0), (unsigned)i);
  functionFollowBody(function);
}

/// A variadic call has more operands than its callee has arguments, and repeats the callee's type.
static void updateCall(MlirOperation call, MlirOperation callee, const bool *erased) {
  intptr_t count = functionNumArguments(callee);
  eraseListedAttributes(call, "arg_attrs", erased, count);
  if (!mlirAttributeIsNull(opAttribute(call, "var_callee_type")))
    mlirOperationSetAttributeByName(call, ref("var_callee_type"),
                                    mlirTypeAttrGet(bridgeFunctionGetTypeWithout(callee, erased)));
  bool *isErased = allocate((size_t)mlirOperationGetNumOperands(call), sizeof(bool));
  memcpy(isErased + bridgeCallGetFirstArgument(call), erased, (size_t)count * sizeof(bool));
  eraseOperands(call, isErased);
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
