#include "capi/core/placeholders.h"

#include <inttypes.h>
#include <sys/random.h>

MlirAttribute resourceWithoutBlob(MlirType type, MlirStringRef key) {
  // The C API can make one only by parsing it.
  MlirContext context = mlirTypeGetContext(type);
  char *keyText = attributeToText(mlirStringAttrGet(context, key)), *typeText = typeToText(type);
  char *text = formatText("dense_resource<%s> : %s", keyText, typeText);
  MlirAttribute resource = mlirAttributeParseGet(context, ref(text));
  free(text);
  free(typeText);
  free(keyText);
  return resource;
}

char *randomPlaceholderPrefix(void) {
  uint64_t unique = 0;
  (void)!getrandom(&unique, sizeof unique, 0);
  return formatText("data_%016" PRIx64 "_", unique);
}

MlirAttribute placeholderCreate(MlirType type, const char *prefix, ptrdiff_t number) {
  char *key = formatText("%s%td", prefix, number);
  MlirAttribute placeholder = resourceWithoutBlob(type, ref(key));
  free(key);
  return placeholder;
}

ptrdiff_t placeholderNumber(MlirAttribute attribute, const char *prefix) {
  if (!mlirAttributeIsADenseResourceElements(attribute) ||
      !refStartsWith(bridgeResourceGetName(attribute), prefix))
    return -1;
  // MLIR adds a suffix to a key that the context has seen.
  char *key = refToText(bridgeResourceGetName(attribute));
  ptrdiff_t number = strtol(key + strlen(prefix), NULL, 10);
  free(key);
  return number;
}

static bool setInherent(MlirOperation op, MlirNamedAttribute old, MlirAttribute attribute) {
  MlirStringRef name = mlirIdentifierStr(old.name);
  mlirOperationSetAttributeByName(op, name, attribute);
  if (mlirAttributeEqual(mlirOperationGetAttributeByName(op, name), attribute))
    return true;
  mlirOperationSetAttributeByName(op, name, old.attribute);
  return false;
}

ptrdiff_t opReplaceAttributes(MlirOperation op, AttributeReplacer replace, void *userData) {
  enum { INHERENT, DISCARDABLE, NUM_PARTS };
  const MlirAttribute parts[] = {bridgeOpGetProperties(op), bridgeOpGetDiscardableAttributes(op)};
  ptrdiff_t numReplaced = 0;
  for (int p = 0; p < NUM_PARTS; ++p) {
    intptr_t count =
        mlirAttributeIsADictionary(parts[p]) ? mlirDictionaryAttrGetNumElements(parts[p]) : 0;
    for (intptr_t i = 0; i < count; ++i) {
      MlirNamedAttribute named = mlirDictionaryAttrGetElement(parts[p], i);
      MlirAttribute other = replace(named.attribute, userData);
      if (mlirAttributeIsNull(other))
        continue;
      if (p == DISCARDABLE)
        mlirOperationSetDiscardableAttributeByName(op, mlirIdentifierStr(named.name), other);
      numReplaced += p == DISCARDABLE || setInherent(op, named, other);
    }
  }
  return numReplaced;
}
