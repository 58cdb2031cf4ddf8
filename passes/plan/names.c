#include "passes/plan/names.h"

bool namesTake(Names *names, MlirStringRef name) {
  MlirIdentifier key = mlirIdentifierGet(names->context, name);
  if (hmgeti(names->taken, key) >= 0)
    return false;
  hmput(names->taken, key, 0);
  return true;
}

MlirStringRef namesTakeLike(Names *names, MlirStringRef wanted) {
  MlirIdentifier stem = mlirIdentifierGet(names->context, wanted), name = stem;
  while (!namesTake(names, mlirIdentifierStr(name))) {
    char *text = formatText("%.*s_%d", REF_ARGS(wanted), ++hmget(names->taken, stem));
    name = mlirIdentifierGet(names->context, ref(text));
    free(text);
  }
  return mlirIdentifierStr(name);
}

void namesDestroy(Names *names) { hmfree(names->taken); }

MlirStringRef nameOfAttribute(Session *session, MlirAttribute attribute) {
  if (mlirAttributeIsNull(attribute) || !mlirAttributeIsADenseResourceElements(attribute))
    return ref("");
  MlirStringRef parameter = hmget(session->parameterNames, attribute);
  return parameter.data ? parameter : bridgeResourceGetName(attribute);
}
