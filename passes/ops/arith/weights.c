#include "passes/ops/literal.h"

/// A scalar integer constant must be signless.
static MlirType constantType(MlirAttribute *value, MlirType stored,
                             __attribute__((unused)) MlirType wanted) {
  if (!mlirTypeIsAInteger(stored) || mlirIntegerTypeIsSignless(stored))
    return stored;
  int64_t number = mlirIntegerTypeIsSigned(stored) ? mlirIntegerAttrGetValueSInt(*value)
                                                   : (int64_t)mlirIntegerAttrGetValueUInt(*value);
  *value = mlirIntegerAttrGet(signlessType(stored), number);
  return signlessType(stored);
}

const WeightForm arithWeights = {"arith.constant", "value", .constantType = constantType};
