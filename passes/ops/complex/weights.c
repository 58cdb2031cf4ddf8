#include "passes/ops/weights.h"

static MlirType constantType(__attribute__((unused)) MlirAttribute *value, MlirType stored,
                             __attribute__((unused)) MlirType wanted) {
  return mlirTypeIsAComplex(stored) ? stored : (MlirType){NULL};
}

const WeightForm complexWeights = {"complex.constant", "value", .constantType = constantType};
