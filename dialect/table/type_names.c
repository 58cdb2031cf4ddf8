// What the `typeName` of an input, an output and an attribute means.

#include "dialect/table/loaded.h"

MlirStringRef nextAlternative(const char **rest) {
  const char *start = *rest ? *rest : "any";
  const char *bar = strstr(start, " | ");
  *rest = bar ? bar + strlen(" | ") : NULL;
  return bar ? mlirStringRefCreate(start, (size_t)(bar - start)) : ref(start);
}

bool typeNameHasImplied(const char *typeName) {
  MlirStringRef first = nextAlternative(&typeName);
  return !refEquals(first, "any") && !refEquals(first, "tensor");
}

bool typeNameIsFixed(const char *typeName) {
  return typeNameHasImplied(typeName) && !strstr(typeName, " | ");
}

bool typeSetAllows(const TypeSet *set, MlirType type) {
  for (int i = 0; i < set->numTypes; ++i)
    if (mlirTypeEqual(set->types[i], type))
      return true;
  return set->allowsAny || (set->allowsTensors && mlirTypeIsATensor(type));
}

static bool isScalar(MlirAttribute attribute) {
  return mlirAttributeIsAInteger(attribute) || mlirAttributeIsAFloat(attribute);
}

static bool isAnything(MlirAttribute attribute) { return !mlirAttributeIsNull(attribute); }

typedef bool (*AttributeTest)(MlirAttribute);

static AttributeTest findAttributeKind(const char *typeName) {
  static const struct {
    const char *name;
    AttributeTest test;
  } kinds[] = {{"any", isAnything},
               {"array", mlirAttributeIsAArray},
               {"elements", mlirAttributeIsAElements},
               {"scalar", isScalar},
               {"string", mlirAttributeIsAString},
               {"type", mlirAttributeIsAType}};
  for (size_t i = 0; i < COUNT_OF(kinds); ++i)
    if (strcmp(typeName ? typeName : "any", kinds[i].name) == 0)
      return kinds[i].test;
  return NULL;
}

bool isAttributeKind(const char *typeName) { return findAttributeKind(typeName) != NULL; }

static bool holdsDataType(MlirAttribute attribute, PrerunDataType dataType) {
  if (mlirAttributeIsAArray(attribute)) {
    for (intptr_t i = 0; i < mlirArrayAttrGetNumElements(attribute); ++i) {
      MlirAttribute element = mlirArrayAttrGetElement(attribute, i);
      if (!isScalar(element) || !holdsDataType(element, dataType))
        return false;
    }
    return true;
  }
  if (!isScalar(attribute) && !mlirAttributeIsAElements(attribute))
    return false;
  // By type, so that si64 is not taken for i64: equal values must be equal attributes.
  MlirType type = elementTypeOf(mlirAttributeGetType(attribute));
  return prerunDataTypeFromType(type, (MlirLocation){NULL}) == dataType &&
         !(mlirTypeIsAInteger(type) && mlirIntegerTypeIsSigned(type));
}

bool attributeMatches(const PrerunOpAttributeInfo *info, MlirAttribute attribute) {
  return findAttributeKind(info->typeName)(attribute) &&
         (info->dataType == PRERUN_UNDEFINED || holdsDataType(attribute, info->dataType));
}

char *describeAttributeKind(const PrerunOpAttributeInfo *info) {
  MlirStringRef element = prerunDataTypeGetName(info->dataType);
  const char *kind = info->typeName ? info->typeName : "any";
  return info->dataType == PRERUN_UNDEFINED ? formatText("%s", kind)
                                            : formatText("%s of %.*s", kind, REF_ARGS(element));
}

intptr_t countRequiredOutputs(const PrerunOpDescriptor *descriptor) {
  intptr_t count = 0;
  while (count < descriptor->numOutputs && !descriptor->outputs[count].optional)
    ++count;
  return count;
}

MlirType impliedResultType(const LoadedOp *loaded, intptr_t output, const MlirType *inputTypes) {
  const char *viewOf = loaded->descriptor->outputs[output].viewOf;
  return viewOf ? inputTypes[prerunOpDescriptorFindInput(loaded->descriptor, ref(viewOf))]
                : loaded->outputs[output].implied;
}
