#include "passes/ops/weights.h"

/// Extern is the only attribute that ml_program defines.
static bool isExtern(MlirAttribute value) {
  return refEquals(mlirDialectGetNamespace(mlirAttributeGetDialect(value)), "ml_program");
}

/// The C API can make this attribute only by parsing it.
static MlirAttribute createExtern(MlirType type, __attribute__((unused)) MlirStringRef key,
 __attribute__((unused)) MlirAttribute like) {
  char *typeText = typeToText(type), *text = formatText("#ml_program.extern<%s>", typeText);
  MlirAttribute attribute = mlirAttributeParseGet(mlirTypeGetContext(type), ref(text));
  free(text);
  free(typeText);
  return attribute;
}

const WeightForm mlProgramWeights = {.global = "ml_program.global",
                                     .load = "ml_program.global_load",
                                     .immutableLoad = "ml_program.global_load_const",
                                     .store = "ml_program.global_store",
                                     .value = "value",
                                     .type = "type",
                                     .isMutable = "is_mutable",
                                     .reference = "global",
                                     .isExtern = isExtern,
                                     .createExtern = createExtern};
