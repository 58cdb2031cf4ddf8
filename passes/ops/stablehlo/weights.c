#include "capi/core/data_type.h"
#include "passes/ops/stablehlo/stablehlo.h"

/// A constant may have a quantised type, while its attribute holds the storage integers.
static MlirType constantType(MlirAttribute *value, MlirType stored, MlirType wanted) {
  bool fits = mlirAttributeIsAElements(*value) && mlirTypeIsARankedTensor(stored);
  return fits ? withElementType(stored, elementTypeOf(wanted)) : (MlirType){NULL};
}

static const WeightForm weights = {"stablehlo.constant", "value", .constantType = constantType};

/// A constant in the place of a sharded value would lie whole on every device.
static Reason reasonToStay(MlirOperation op) {
  bool isSharded = mlirOperationGetNumDiscardableAttributes(op) &&
                   (opAttribute(op, "mhlo.sharding").ptr || opAttribute(op, "sdy.sharding").ptr);
  return isSharded ? REASON_SHARDED : REASON_NONE;
}

/// XLA and VHLO refuse a dense_resource.
const ModelDialect stablehloModel = {&weights, .holdsResources = false, .cast = "stablehlo.convert",
                                     .reasonToStay = reasonToStay};
