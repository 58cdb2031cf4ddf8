// IREE's weights: a util.global or a flow.tensor.constant whose value is an attribute such as
// #flow.parameter.named<"scope"::"key">. The C API has no access to its parts but through its text.

#include "capi/core/data_type.h"
#include "passes/ops/weights.h"

#define MNEMONIC "parameter.named<"

static MlirStringRef dialectOf(MlirAttribute attribute) {
  return mlirAttributeIsAOpaque(attribute)
             ? mlirOpaqueAttrGetDialectNamespace(attribute)
             : mlirDialectGetNamespace(mlirAttributeGetDialect(attribute));
}

static const char *skipSpace(const char *text) { return text + strspn(text, " \t\r\n"); }

/// Reads the string literal at `*text`, and moves past it.
static bool readString(MlirContext context, const char **text, MlirStringRef *string) {
  const char *start = skipSpace(*text), *end = start + 1;
  if (*start != '"')
    return false;
  for (; *end != '"'; end += *end == '\\' && end[1] ? 2 : 1)
    if (!*end)
      return false;
  MlirAttribute literal =
      mlirAttributeParseGet(context, mlirStringRefCreate(start, (size_t)(end + 1 - start)));
  if (mlirAttributeIsNull(literal))
    return false;
  *string = mlirStringAttrGetValue(literal);
  *text = skipSpace(end + 1);
  return true;
}

static bool readName(MlirAttribute value, ParameterName *name) {
  MlirStringRef dialect = dialectOf(value);
  if (!refEquals(dialect, "flow") && !refEquals(dialect, "stream"))
    return false;
  MlirContext context = mlirAttributeGetContext(value);
  bool isOpaque = mlirAttributeIsAOpaque(value);
  char *text = isOpaque ? refToText(mlirOpaqueAttrGetData(value)) : attributeToText(value);
  const char *at = isOpaque ? text : text + strlen("#.") + dialect.length;
  *name = (ParameterName){.scope = ref("")};
  bool isNamed = refStartsWith(ref(at), MNEMONIC);
  if (isNamed) {
    at += strlen(MNEMONIC);
    isNamed = readString(context, &at, &name->key);
  }
  if (isNamed && refStartsWith(ref(at), "::")) {
    at += strlen("::");
    name->scope = name->key;
    isNamed = readString(context, &at, &name->key);
  }
  free(text);
  return isNamed && name->key.length;
}

static char *quote(MlirContext context, MlirStringRef text) {
  return attributeToText(mlirStringAttrGet(context, text));
}

/// Without an example, it is spelt as iree-turbine does.
static MlirAttribute createExtern(MlirType type, MlirStringRef key, MlirAttribute like) {
  MlirContext context = mlirTypeGetContext(type);
  ParameterName example = {.scope = ref("model")};
  MlirStringRef dialect = like.ptr && readName(like, &example) ? dialectOf(like) : ref("flow");
  if (like.ptr && mlirStringRefEqual(example.key, key) &&
      mlirTypeEqual(mlirAttributeGetType(like), type))
    return like;
  char *scopeText = quote(context, example.scope), *keyText = quote(context, key);
  char *typeText = typeToText(type);
  char *text = formatText("#%.*s." MNEMONIC "%s%s%s> : %s", REF_ARGS(dialect),
                          example.scope.length ? scopeText : "", example.scope.length ? "::" : "",
                          keyText, typeText);
  MlirAttribute attribute = mlirAttributeParseGet(context, ref(text));
  free(text);
  free(typeText);
  free(keyText);
  free(scopeText);
  return attribute;
}

/// IREE narrows f64 and index in the module, and not in a file. It also packs narrow floats in a
/// way of its own.
static bool mayBeExtern(MlirType type) {
  MlirType element = elementTypeOf(type);
  if (mlirTypeIsAComplex(element))
    element = mlirComplexTypeGetElementType(element);
  return !mlirTypeIsAF64(element) && !mlirTypeIsAIndex(element) &&
         (elementOf(element).bits >= 8 || mlirTypeIsAInteger(element));
}

const WeightForm ireeWeights = {.constant = "flow.tensor.constant",
                                .constantValue = "value",
                                .global = "util.global",
                                .load = "util.global.load",
                                .store = "util.global.store",
                                .value = "initial_value",
                                .type = "type",
                                .isMutable = "is_mutable",
                                .reference = "global",
                                .hasInitializers = true,
                                .readName = readName,
                                .createExtern = createExtern,
                                .mayBeExtern = mayBeExtern};
