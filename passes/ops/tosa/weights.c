#include "capi/bridge/newer_api.h"
#include "capi/core/data_type.h"
#include "passes/ops/literal.h"

/// A tosa.const may have a quantised type, while its attribute holds the storage integers.
static MlirType constantType(MlirAttribute *value, MlirType stored, MlirType wanted) {
  MlirType element = elementTypeOf(stored);
  bool isUnsignedStorage = !mlirTypeEqual(element, elementTypeOf(wanted)) &&
                           !mlirTypeEqual(element, signlessType(element));
  bool fits = mlirAttributeIsAElements(*value) && typeElementCount(stored) &&
              elementOf(stored).kind != ELEMENT_COMPLEX && !mlirTypeIsAIndex(element) &&
              (BRIDGE_TOSA_TAKES_UNSIGNED_STORAGE || !isUnsignedStorage);
  return fits ? withElementType(stored, elementTypeOf(wanted)) : (MlirType){NULL};
}

const WeightForm tosaWeights = {"tosa.const", "values", .isForFrontEnd = true,
                                .constantType = constantType};
