#include "passes/transforms/gpu/attributes.h"

#include "capi/core/op_fold.h"

void appendEntries(MlirNamedAttribute **entries, MlirAttribute dictionary) {
  intptr_t count = mlirDictionaryAttrGetNumElements(dictionary);
  for (intptr_t i = 0; i < count; ++i)
    arrput(*entries, mlirDictionaryAttrGetElement(dictionary, i));
}

/// Puts equal names together, in their order in the array.
static int compareEntries(const void *left, const void *right) {
  const MlirNamedAttribute *a = *(const MlirNamedAttribute *const *)left;
  const MlirNamedAttribute *b = *(const MlirNamedAttribute *const *)right;
  if (a->name.ptr != b->name.ptr)
    return (uintptr_t)a->name.ptr < (uintptr_t)b->name.ptr ? -1 : 1;
  return (a > b) - (a < b);
}

/// Returns how many entries are left.
static size_t dropOverridden(MlirNamedAttribute *entries) {
  size_t count = arrlenu(entries), kept = 0;
  MlirNamedAttribute **sorted = allocate(count, sizeof *sorted);
  for (size_t i = 0; i < count; ++i)
    sorted[i] = &entries[i];
  qsort(sorted, count, sizeof *sorted, compareEntries);
  for (size_t i = 1; i < count; ++i)
    if (sorted[i - 1]->name.ptr == sorted[i]->name.ptr)
      sorted[i - 1]->attribute = mlirAttributeGetNull();
  free(sorted);
  for (size_t i = 0; i < count; ++i)
    if (!mlirAttributeIsNull(entries[i].attribute))
      entries[kept++] = entries[i];
  return kept;
}

MlirAttribute dictionaryTake(MlirContext context, MlirNamedAttribute *entries) {
  intptr_t count = arrlen(entries) > 1 ? (intptr_t)dropOverridden(entries) : arrlen(entries);
  MlirAttribute dictionary = mlirDictionaryAttrGet(context, count, entries);
  arrfree(entries);
  return dictionary;
}

bool readInteger(MlirAttribute attribute, int64_t *value) {
  if (mlirAttributeIsNull(attribute) || !mlirAttributeIsAInteger(attribute))
    return false;
  MlirType type = mlirAttributeGetType(attribute);
  if (!mlirTypeIsAIndex(type) &&
      (!mlirIntegerTypeIsSignless(type) || mlirIntegerTypeGetWidth(type) > 64))
    return false;
  *value = mlirIntegerAttrGetValueInt(attribute);
  return true;
}

bool readConstantInteger(MlirValue value, int64_t *integer) {
  return readInteger(knownValueOf(value).value, integer);
}
