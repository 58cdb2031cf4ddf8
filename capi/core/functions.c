#include "capi/core/functions.h"

bool opIsFunctionLike(MlirOperation op) {
  return mlirOperationGetNumRegions(op) &&
         (bridgeFunctionGetNumArguments(op) >= 0 ||
          (symbolName(op).length && !mlirAttributeIsNull(opAttribute(op, "function_type"))));
}

intptr_t functionNumArguments(MlirOperation function) {
  intptr_t count = bridgeFunctionGetNumArguments(function);
  return count >= 0 ? count : mlirBlockGetNumArguments(opBlock(function, 0));
}

MlirAttribute argumentAttributesWith(MlirOperation function, intptr_t index, const char *name,
                                     MlirAttribute value, bool (*drops)(MlirStringRef)) {
  MlirAttribute own = dictionaryAt(opAttribute(function, "arg_attrs"), index);
  MlirNamedAttribute *entries = NULL;
  for (intptr_t i = 0; own.ptr && i < mlirDictionaryAttrGetNumElements(own); ++i) {
    MlirNamedAttribute entry = mlirDictionaryAttrGetElement(own, i);
    MlirStringRef key = mlirIdentifierStr(entry.name);
    if (!(value.ptr && refEquals(key, name)) && !(drops && drops(key)))
      arrput(entries, entry);
  }
  if (!mlirAttributeIsNull(value))
    arrput(entries, namedAttribute(name, value));
  own = mlirDictionaryAttrGet(mlirOperationGetContext(function), arrlen(entries), entries);
  arrfree(entries);
  return own;
}

void addArgumentAttributes(MlirOperation function, const char *name, const MlirAttribute *values,
                           intptr_t count) {
  MlirContext context = mlirOperationGetContext(function);
  MlirAttribute *after = allocate((size_t)count, sizeof(MlirAttribute));
  for (intptr_t i = 0; i < count; ++i)
    after[i] = argumentAttributesWith(function, i, name, values[i], NULL);
  mlirOperationSetAttributeByName(function, ref("arg_attrs"),
                                  mlirArrayAttrGet(context, count, after));
  free(after);
}

void functionFollowBody(MlirOperation function) {
  MlirType before = functionSignature(function);
  intptr_t numInputs = mlirBlockGetNumArguments(opBlock(function, 0));
  intptr_t numResults = mlirFunctionTypeGetNumResults(before);
  MlirType *types = allocate((size_t)(numInputs + numResults), sizeof(MlirType));
  for (intptr_t i = 0; i < numInputs; ++i)
    types[i] = mlirValueGetType(mlirBlockGetArgument(opBlock(function, 0), i));
  for (intptr_t i = 0; i < numResults; ++i)
    types[numInputs + i] = mlirFunctionTypeGetResult(before, i);
  MlirType after = mlirFunctionTypeGet(mlirOperationGetContext(function), numInputs, types,
                                       numResults, types + numInputs);
  mlirOperationSetAttributeByName(function, ref("function_type"), mlirTypeAttrGet(after));
  free(types);
}

MlirOperation calleeOf(MlirOperation op, BridgeSymbolCache *symbols) {
  if (!bridgeOpIsCall(op) || mlirOperationGetNumRegions(op) || bridgeOpIsTerminator(op))
    return (MlirOperation){NULL};
  MlirOperation callee = bridgeSymbolCacheLookup(symbols, op, bridgeCallGetCallee(op));
  return bridgeCallMatches(op, callee) ? callee : (MlirOperation){NULL};
}

MlirAttribute nameForCopy(MlirSymbolTable table, MlirOperation function, size_t *suffix) {
  MlirAttribute name = mlirAttributeGetNull();
  while (mlirAttributeIsNull(name)) {
    char *text = formatText("%.*s_%zu", REF_ARGS(symbolName(function)), (*suffix)++);
    if (mlirOperationIsNull(mlirSymbolTableLookup(table, ref(text))))
      name = mlirStringAttrGet(mlirOperationGetContext(function), ref(text));
    free(text);
  }
  return name;
}
