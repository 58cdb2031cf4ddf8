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

void addArgumentAttributes(MlirOperation function, const char *name, const MlirAttribute *values,
                           intptr_t count) {
  MlirContext context = mlirOperationGetContext(function);
  MlirAttribute before = opAttribute(function, "arg_attrs");
  MlirAttribute *after = allocate((size_t)count, sizeof(MlirAttribute));
  for (intptr_t i = 0; i < count; ++i) {
    MlirNamedAttribute *entries = NULL;
    MlirAttribute own = dictionaryAt(before, i);
    own = mlirAttributeIsNull(own) ? mlirDictionaryAttrGet(context, 0, NULL) : own;
    for (intptr_t j = 0; j < mlirDictionaryAttrGetNumElements(own); ++j) {
      MlirNamedAttribute entry = mlirDictionaryAttrGetElement(own, j);
      if (mlirAttributeIsNull(values[i]) || !refEquals(mlirIdentifierStr(entry.name), name))
        arrput(entries, entry);
    }
    if (!mlirAttributeIsNull(values[i]))
      arrput(entries, namedAttribute(name, values[i]));
    after[i] = mlirDictionaryAttrGet(context, arrlen(entries), entries);
    arrfree(entries);
  }
  mlirOperationSetAttributeByName(function, ref("arg_attrs"),
                                  mlirArrayAttrGet(context, count, after));
  free(after);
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
