// Checks the `prerun.` attributes of a module. They belong to no dialect, so no verifier does.

#include "passes/transforms/bind/bind.h"

#include "capi/core/functions.h"

#include <strings.h>

typedef enum { ON_OP, ON_ARGUMENT, ON_DECLARED_ARGUMENT, ON_RESULT_OR_OPERAND } Place;

/// Other spellings of the prefix count, so that they are reported.
static bool hasOurPrefix(MlirStringRef name) {
  static const char *const prefixes[] = {"prerun.", "pre_run.", "pre-run."};
  for (size_t i = 0; i < COUNT_OF(prefixes); ++i)
    if (name.length >= strlen(prefixes[i]) &&
        strncasecmp(name.data, prefixes[i], strlen(prefixes[i])) == 0)
      return true;
  return false;
}

static bool isLeftByPass(MlirStringRef name) {
  return refEquals(name, BOUND_ATTRIBUTE) || refEquals(name, HOISTED_ATTRIBUTE) ||
         refEquals(name, RUNS_ONCE_ATTRIBUTE) || refEquals(name, FINGERPRINT_ATTRIBUTE);
}

static Status checkMark(MlirNamedAttribute mark, Place place, MlirLocation location) {
  MlirStringRef name = mlirIdentifierStr(mark.name);
  MlirAttribute value = mark.attribute;
  if (!hasOurPrefix(name) || (place == ON_OP && isLeftByPass(name)))
    return STATUS_OK;
  if (place == ON_ARGUMENT && refEquals(name, PREPARED_ARGUMENT_ATTRIBUTE))
    return STATUS_OK;
  bool isConst = refEquals(name, CONST_ARGUMENT_ATTRIBUTE);
  if (!isConst && !refEquals(name, PARAMETER_ARGUMENT_ATTRIBUTE))
    return errorAt(location, "unknown attribute %.*s: a function's argument takes %s or %s",
                   REF_ARGS(name), PARAMETER_ARGUMENT_ATTRIBUTE, CONST_ARGUMENT_ATTRIBUTE);
  if (place == ON_OP || place == ON_RESULT_OR_OPERAND)
    return errorAt(location, "%.*s has no meaning here: it belongs on a function's argument",
                   REF_ARGS(name));
  if (isConst && !mlirAttributeIsAUnit(value) && !mlirAttributeIsABool(value))
    return errorAt(location, "%s takes no value, or true or false", CONST_ARGUMENT_ATTRIBUTE);
  if (!isConst && !(mlirAttributeIsAString(value) && mlirStringAttrGetValue(value).length))
    return errorAt(location, "%s must be a string, the parameter's name",
                   PARAMETER_ARGUMENT_ATTRIBUTE);
  bool isOff = mlirAttributeIsABool(value) && !mlirBoolAttrGetValue(value);
  if (place == ON_ARGUMENT || isOff)
    return STATUS_OK;
  return errorAt(location, "%.*s cannot be bound in a declaration: the function has no body",
                 REF_ARGS(name));
}

/// `dictionary` may be null.
static Status checkDictionary(MlirAttribute dictionary, Place place, MlirLocation location) {
  Status status = STATUS_OK;
  intptr_t count =
      mlirAttributeIsNull(dictionary) ? 0 : mlirDictionaryAttrGetNumElements(dictionary);
  for (intptr_t i = 0; i < count; ++i)
    status = firstFailure(status,
                          checkMark(mlirDictionaryAttrGetElement(dictionary, i), place, location));
  return status;
}

/// For a list with a dictionary per argument or result.
static Status checkList(MlirOperation op, const char *name, Place place) {
  MlirAttribute list = opAttribute(op, name);
  if (mlirAttributeIsNull(list) || !mlirAttributeIsAArray(list))
    return STATUS_OK;
  Status status = STATUS_OK;
  for (intptr_t i = 0; i < mlirArrayAttrGetNumElements(list); ++i) {
    bool hasValue = place == ON_ARGUMENT && i < mlirBlockGetNumArguments(opBlock(op, 0));
    status = firstFailure(
        status,
        checkDictionary(dictionaryAt(list, i), place,
                        hasValue ? mlirValueGetLocation(mlirBlockGetArgument(opBlock(op, 0), i))
                                 : mlirOperationGetLocation(op)));
  }
  return status;
}

static MlirWalkResult checkOp(MlirOperation op, void *userData) {
  Status *status = userData;
  if (mlirOperationGetNumDiscardableAttributes(op))
    *status = firstFailure(*status, checkDictionary(bridgeOpGetDiscardableAttributes(op), ON_OP,
                                                    mlirOperationGetLocation(op)));
  bool isFunction = opIsFunctionLike(op);
  if (!isFunction && !bridgeOpIsCall(op))
    return MlirWalkResultAdvance;
  Place place = !isFunction           ? ON_RESULT_OR_OPERAND
                : functionHasBody(op) ? ON_ARGUMENT
                                      : ON_DECLARED_ARGUMENT;
  *status = firstFailure(*status, checkList(op, "arg_attrs", place));
  *status = firstFailure(*status, checkList(op, "res_attrs", ON_RESULT_OR_OPERAND));
  return MlirWalkResultAdvance;
}

Status checkMarks(MlirOperation module) {
  Status status = STATUS_OK;
  mlirOperationWalk(module, checkOp, &status, MlirWalkPreOrder);
  return status;
}
